//! Lowers transfers to loads and stores, or to a fast and a slow path.

use handhold_dialects::arith::IntPredicate;
use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::Fill;
use handhold_dialects::vector::facts::{Transfer, masking_op};
use handhold_dialects::vector::*;
use handhold_dialects::{memref, scf};
use handhold_ir::{Attr, DYNAMIC, Ir, OpId, Point, Rewriter, Traits, Type, ValueId};

use super::build::BuildVector;
use crate::Pattern;
use crate::build::{Build, d};
use crate::edit::{replace, replace_with, when};

pub(super) const fn on_transfers(name: &'static str, rewrite: fn(&mut Rewriter, OpId) -> Option<()>) -> [Pattern; 2] {
    [Pattern::on::<TransferRead>(name, rewrite), Pattern::on::<TransferWrite>(name, rewrite)]
}

/// The patterns of a rewrite for each limit on dimensions. The last stands for no limit.
macro_rules! by_limit {
    ($name:literal, $rewrite:ident) => { by_limit!($name, $rewrite, 0 1 2 3 4 5 6 7 8) };
    ($name:literal, $rewrite:ident, $($limit:literal)+) => {
        [$(on_transfers($name, $rewrite::<$limit>),)+ on_transfers($name, $rewrite::<{ usize::MAX }>)]
    };
}
pub(super) use by_limit;

/// Makes loads and stores of the transfers with at most `most_dims` dimensions. A limit above 8 is none.
pub fn to_loads_and_stores(most_dims: usize) -> &'static [Pattern] {
    static ALL: [[Pattern; 2]; 10] = by_limit!("load or store directly", to_load_or_store);
    &ALL[most_dims.min(ALL.len() - 1)]
}

pub static SPLIT_BY_TRANSFERS: &[Pattern] =
    &on_transfers("split a transfer", |rewriter, op| split(rewriter, op, SlowPath::Transfer));
pub static SPLIT_BY_COPIES: &[Pattern] =
    &on_transfers("split a transfer", |rewriter, op| split(rewriter, op, SlowPath::Copy));
pub static FORCE_IN_BOUNDS: &[Pattern] =
    &on_transfers("assume a transfer in bounds", |rewriter, op| split(rewriter, op, SlowPath::Unreachable));

pub(super) fn unmasked(ir: &Ir, op: OpId) -> Option<Transfer> {
    Transfer::of(ir, op).filter(|_| masking_op(ir, op).is_none())
}

/// Makes a contiguous transfer of at most `MOST_DIMS` dimensions a plain or masked load or store.
fn to_load_or_store<const MOST_DIMS: usize>(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let Transfer { base, indices, map, in_bounds, mask, vector_type } = unmasked(rewriter, op)?;
    let (buffer, skipped) = (rewriter.ty(base), map.dims().checked_sub(map.results().len())?);
    when(buffer.is_memref() && buffer.has_unit_inner_stride() && vector_type.rank() <= MOST_DIMS)?;
    when(map.results().iter().zip(skipped..).all(|(result, dim)| result.as_dim().is_none_or(|own| own == dim)))?;
    let is_broadcast = |dim: usize| map.results().get(dim).is_some_and(|result| result.as_dim().is_none());
    let sizes =
        dims(vector_type).into_iter().enumerate().map(|(dim, size)| if is_broadcast(dim) { (1, false) } else { size });
    let ty = with_dims(sizes, vector_type.element());
    when(
        [ty, ty.element()].contains(&buffer.element())
            && !in_bounds.contains(&false)
            && (mask.is_none() || ty.rank() == 1),
    )?;
    let Some(read) = rewriter.cast::<TransferRead>(op) else {
        let value = TransferWrite(op).vector(rewriter);
        let store = match mask {
            Some(mask) => MaskedStore::build().base(base).indices(&indices).mask(mask).value(value).create(rewriter).0,
            None => Store::build().value(value).base(base).indices(&indices).create(rewriter).0,
        };
        return replace_with(rewriter, op, store);
    };
    let loaded = match mask {
        Some(mask) => {
            let padding = rewriter.broadcast(read.padding(rewriter), ty);
            MaskedLoad::build().base(base).indices(&indices).mask(mask).value(padding).create(rewriter).result(rewriter)
        }
        None => Load::build().base(base).indices(&indices).result(ty).create(rewriter).result(rewriter),
    };
    let result = if ty == vector_type { loaded } else { rewriter.broadcast(loaded, vector_type) };
    replace(rewriter, op, &[result])
}

/// An `scf.if` whose branches yield what `branch` makes for `true` and for `false`.
pub(super) fn choose(
    rewriter: &mut Rewriter,
    condition: ValueId,
    types: &[Type],
    has_else: bool,
    mut branch: impl FnMut(&mut Rewriter, bool) -> Option<Vec<ValueId>>,
) -> Option<Vec<ValueId>> {
    let op = scf::If::build().condition(condition).results(types).create(rewriter).0;
    for (region, holds) in [(0, true), (1, false)].into_iter().filter(|&(_, holds)| holds || has_else) {
        let block = rewriter.add_block(rewriter.regions(op)[region], &[]);
        rewriter.at(Point::End(block), |rewriter| {
            let values = branch(rewriter, holds)?;
            Some(scf::Yield::build().values(&values).create(rewriter))
        })?;
    }
    Some(rewriter.results(op).to_vec())
}

pub(super) fn all_of(rewriter: &mut Rewriter, tests: &[ValueId]) -> Option<ValueId> {
    tests.get(1..)?.iter().try_fold(tests[0], |all, &test| rewriter.arith("andi", &[all, test], Type::i1()))
}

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
    let mut fits = None;
    for dim in (0..ty.rank()).filter(|&dim| !transfer.in_bounds[dim]) {
        let (end, extent) = (rewriter.apply(d(0) + ty.shape()[dim], &[indices[dim].into()]), rewriter.dim(base, dim));
        if end.constant(rewriter).zip(extent.constant(rewriter)).is_none_or(|(end, extent)| end > extent) {
            let (end, extent) = (rewriter.index_value(end), rewriter.index_value(extent));
            let test = rewriter.compare(IntPredicate::Sle, end, extent);
            fits = all_of(rewriter, &Vec::from_iter(fits.into_iter().chain([test])));
        }
    }
    let (fits, buffer) = (fits?, stack_buffer(rewriter, op, buffer_type, Some(32))?);
    let origin = vec![rewriter.index_value(0); ty.rank()];
    let as_vector = |rewriter: &mut Rewriter| {
        TypeCast::build().source(buffer).result(Type::memref(&[], ty)).create(rewriter).result(rewriter)
    };
    let types = [&[common][..], &rewriter.types(&indices)].concat();
    let view = choose(rewriter, fits, &types, true, |rewriter, fits| {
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
        let (chosen, indices) = if fits { (base, &indices) } else { (buffer, &origin) };
        Some([&[cast(rewriter, chosen, common)], &indices[..]].concat())
    })?;
    if read.is_some() {
        redirect(rewriter, view[0], &view[1..]);
        return Some(());
    }
    let write = TransferWrite(op);
    write.edit(rewriter).base(view[0]).indices(&view[1..]).in_bounds(&vec![true; ty.rank()]).create(rewriter);
    let yes = rewriter.constant_value(Attr::bool(true));
    let overruns = rewriter.arith("xori", &[fits, yes], Type::i1())?;
    choose(rewriter, overruns, &[], false, |rewriter, _| {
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

/// Allocates at the start of the nearest allocation scope that is no sequential loop.
pub(super) fn stack_buffer(rewriter: &mut Rewriter, op: OpId, ty: Type, alignment: Option<i64>) -> Option<ValueId> {
    let scope = rewriter.ancestors(op).find(|&op| {
        rewriter.has(op, Traits::ALLOCATION_SCOPE) && !matches!(rewriter.name(op), "scf.for" | "affine.for")
    })?;
    let alloca = memref::Alloca::build().dynamic_sizes(&[]).symbols(&[]).alignment(alignment).result(ty);
    let first = rewriter.children(scope).next()?;
    Some(rewriter.at(Point::Before(first), |rewriter| alloca.create(rewriter).result(rewriter)))
}

/// Views of what is in bounds of `transfer`: in its memref, and in `buffer`.
fn overlap(rewriter: &mut Rewriter, transfer: &Transfer, buffer: ValueId) -> [ValueId; 2] {
    let size = |(dim, &lanes): (usize, &i64)| {
        let (extent, most) = (rewriter.dim_value(transfer.base, dim), rewriter.index_value(lanes));
        let map = handhold_ir::affine::AffineMap::new(3, 0, [d(0) - d(1), d(2)]);
        let min = handhold_dialects::affine::Min::build().map(map).operands(&[extent, transfer.indices[dim], most]);
        Index::Dynamic(min.create(rewriter).result(rewriter))
    };
    let sizes: Vec<Index> = transfer.vector_type.shape().iter().enumerate().map(size).collect();
    let outside = rewriter.slice(transfer.base, &Slice::new(Index::from_values(&transfer.indices), sizes.clone()));
    [outside, rewriter.slice(buffer, &Slice::at_origin(sizes))]
}
