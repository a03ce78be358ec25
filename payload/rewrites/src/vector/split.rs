//! Splits a transfer that may be out of bounds into a fast and a slow path.

use handhold_dialects::affine::Min;
use handhold_dialects::arith::IntPredicate;
use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::Fill;
use handhold_dialects::vector::facts::Transfer;
use handhold_dialects::vector::{TransferRead, TransferWrite, TypeCast};
use handhold_dialects::{memref, scf};
use handhold_ir::affine::AffineMap;
use handhold_ir::{Attr, DYNAMIC, OpId, Rewriter, Type, ValueId};

use super::transfers::{all_of, choose, fill_region, on_transfers, stack_buffer};
use crate::Pattern;
use crate::arithmetic::not;
use crate::build::{Build, d};
use crate::edit::{replace, when};

pub static BY_TRANSFERS: &[Pattern] =
    &on_transfers("split-transfer", |rewriter, op| split(rewriter, op, SlowPath::Transfer));
pub static BY_COPIES: &[Pattern] = &on_transfers("split-transfer", |rewriter, op| split(rewriter, op, SlowPath::Copy));
pub static FORCE_IN_BOUNDS: &[Pattern] =
    &on_transfers("assume-transfer-in-bounds", |rewriter, op| split(rewriter, op, SlowPath::Unreachable));

/// What becomes of the transfers that may be out of bounds.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum SlowPath {
    /// They go through a buffer on the stack, by a transfer.
    Transfer,
    /// They go through a buffer on the stack, by a copy.
    Copy,
    /// There are known to be none.
    Unreachable,
}

/// Tests whether the transfer is in bounds. `None` if constants show that it is.
fn is_inside(rewriter: &mut Rewriter, transfer: &Transfer) -> Option<ValueId> {
    let mut fits = None;
    for (dim, &lanes) in transfer.vector_type.shape().iter().enumerate().filter(|&(dim, _)| !transfer.in_bounds[dim]) {
        let (end, extent) =
            (rewriter.apply(d(0) + lanes, &[transfer.indices[dim].into()]), rewriter.dim(transfer.base, dim));
        if end.constant(rewriter).zip(extent.constant(rewriter)).is_none_or(|(end, extent)| end > extent) {
            let (end, extent) = (rewriter.index_value(end), rewriter.index_value(extent));
            let test = rewriter.compare(IntPredicate::Sle, end, extent);
            fits = all_of(rewriter, &Vec::from_iter(fits.into_iter().chain([test])));
        }
    }
    fits
}

/// Makes a transfer that may be out of bounds one that is not, from either its memref or a buffer that stands in.
fn split(rewriter: &mut Rewriter, op: OpId, slow_path: SlowPath) -> Option<()> {
    let transfer = Transfer::of(rewriter, op).filter(|transfer| transfer.mask.is_none() && !transfer.is_complete())?;
    let (Transfer { base, indices, vector_type: ty, .. }, read) = (transfer.clone(), rewriter.cast::<TransferRead>(op));
    when(transfer.map.is_minor_identity() && !rewriter.is::<scf::If>(rewriter.parent_op(op)?))?;
    let redirect = |rewriter: &mut Rewriter, base: ValueId, indices: &[ValueId]| match (read, vec![true; ty.rank()]) {
        (Some(read), all) => read.edit(rewriter).base(base).indices(indices).in_bounds(&all).update(rewriter),
        (None, all) => TransferWrite(op).edit(rewriter).base(base).indices(indices).in_bounds(&all).update(rewriter),
    };
    if slow_path == SlowPath::Unreachable {
        redirect(rewriter, base, &indices);
        return Some(());
    }
    let buffer_type = Type::memref(ty.shape(), ty.element());
    let common = common_type(rewriter.ty(base), buffer_type).filter(|_| !ty.is_scalable())?;
    let (fits, buffer) = (is_inside(rewriter, &transfer)?, stack_buffer(rewriter, op, buffer_type, Some(32))?);
    let origin = vec![rewriter.index_value(0); ty.rank()];
    let as_vector = |rewriter: &mut Rewriter| {
        TypeCast::build().source(buffer).result(Type::memref(&[], ty)).create(rewriter).result(rewriter)
    };
    let types = [&[common][..], &rewriter.types(&indices)].concat();
    let view = choose(rewriter, fits, &types, |rewriter, fits| {
        match read.filter(|_| !fits) {
            Some(read) if slow_path == SlowPath::Copy => {
                Fill::new(rewriter, read.padding(rewriter), buffer).ok()?;
                let [outside, inside] = overlap(rewriter, &transfer, buffer);
                memref::Copy::build().source(outside).target(inside).create(rewriter);
            }
            Some(read) => {
                let (vector, cell) = (read.edit(rewriter).create(rewriter).vector(rewriter), as_vector(rewriter));
                memref::Store::build().value(vector).memref(cell).indices(&[]).create(rewriter);
            }
            None => {}
        }
        let (chosen, indices) = if fits { (base, &indices[..]) } else { (buffer, &origin[..]) };
        Some([&[cast(rewriter, chosen, common)], indices].concat())
    })?;
    if read.is_some() {
        redirect(rewriter, view[0], &view[1..]);
        return Some(());
    }
    let write = TransferWrite(op);
    write.edit(rewriter).base(view[0]).indices(&view[1..]).in_bounds(&vec![true; ty.rank()]).create(rewriter);
    let overruns = not(rewriter, fits);
    let copy_back = scf::If::build().condition(overruns).create(rewriter);
    fill_region(rewriter, rewriter.regions(copy_back.0)[0], |rewriter| {
        if slow_path == SlowPath::Copy {
            let [outside, inside] = overlap(rewriter, &transfer, buffer);
            memref::Copy::build().source(inside).target(outside).create(rewriter);
        } else {
            let cell = as_vector(rewriter);
            let vector = memref::Load::build().memref(cell).indices(&[]).create(rewriter).result(rewriter);
            write.edit(rewriter).vector(vector).create(rewriter);
        }
        Some(Vec::new())
    })?;
    replace(rewriter, op, &[])
}

/// A type that both can be cast to.
fn common_type(a: Type, b: Type) -> Option<Type> {
    when(a.is_memref() && a.rank() == b.rank() && a.element() == b.element())?;
    if memref::cast_is_valid(a, b) {
        return Some(a);
    }
    let ((a_strides, a_offset), (b_strides, b_offset)) = (a.strides_and_offset()?, b.strides_and_offset()?);
    let join = |a: &[i64], b: &[i64]| Vec::from_iter(a.iter().zip(b).map(|(&a, &b)| if a == b { a } else { DYNAMIC }));
    let layout = Attr::strided(&join(&a_strides, &b_strides), join(&[a_offset], &[b_offset])[0]);
    Some(Type::memref_with(&join(a.shape(), b.shape()), a.element(), Some(layout), None))
}

fn cast(rewriter: &mut Rewriter, mut buffer: ValueId, ty: Type) -> ValueId {
    let own = rewriter.ty(buffer);
    if own.memory_space() != ty.memory_space() {
        let moved = Type::memref_with(own.shape(), own.element(), own.layout(), ty.memory_space());
        buffer = memref::MemorySpaceCast::build().source(buffer).result(moved).create(rewriter).result(rewriter);
    }
    rewriter.cast_memref(buffer, ty)
}

/// Views of what is in bounds of `transfer`: in its memref, and in `buffer`.
fn overlap(rewriter: &mut Rewriter, transfer: &Transfer, buffer: ValueId) -> [ValueId; 2] {
    let size = |(dim, &lanes): (usize, &i64)| {
        let (extent, most) = (rewriter.dim_value(transfer.base, dim), rewriter.index_value(lanes));
        let map = AffineMap::new(3, 0, [d(0) - d(1), d(2)]);
        let min = Min::build().map(map).operands(&[extent, transfer.indices[dim], most]);
        Index::Dynamic(min.create(rewriter).result(rewriter))
    };
    let sizes: Vec<Index> = transfer.vector_type.shape().iter().enumerate().map(size).collect();
    let outside = rewriter.slice(transfer.base, &Slice::new(Index::from_values(&transfer.indices), sizes.clone()));
    [outside, rewriter.slice(buffer, &Slice::at_origin(sizes))]
}
