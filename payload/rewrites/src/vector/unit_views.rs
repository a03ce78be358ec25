//! Has transfers work on a view that lacks unit dimensions of their memref.

use handhold_dialects::common::Slice;
use handhold_dialects::memref;
use handhold_dialects::vector::facts::Transfer;
use handhold_dialects::vector::{CreateMask, Mask, TransferRead, TransferWrite, UNIT, dims, with_dims};
use handhold_ir::affine::{AffineExpr, AffineMap};
use handhold_ir::{Attr, DYNAMIC, OpId, Rewriter, Type, ValueId};

use super::build::{Access, BuildVector};
use super::transfers::{on_transfers, unmasked};
use crate::Pattern;
use crate::build::{Build, d, s};
use crate::edit::{replace, replace_with, when, without};
use crate::memref::reduced_view;

pub static INNERMOST: &[Pattern] = &on_transfers("transfer-without-inner-unit-dims", without_innermost);
pub static ALL: &[Pattern] = &on_transfers("transfer-without-unit-dims", without_all);

fn without_innermost(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let transfer = unmasked(rewriter, op)?;
    let (memref, lanes) = (rewriter.ty(transfer.base), dims(transfer.vector_type));
    when(memref.is_memref() && memref.element() == transfer.vector_type.element() && lanes.len() > 1)?;
    when(transfer.mask.is_none() && transfer.map.is_minor_identity())?;
    let strides = memref.strides_and_offset()?.0;
    let inner = memref.shape().iter().zip(strides).rev().zip(lanes.iter().rev());
    let count = inner.take_while(|&((&size, stride), &lanes)| size == 1 && stride == 1 && lanes == UNIT).count();
    let (rank, kept) = (memref.rank() - count, lanes.len() - count);
    when(count > 0 && transfer.in_bounds[kept..].iter().all(|&is_in_bounds| is_in_bounds))?;

    let whole = Slice::at_origin(rewriter.dims(transfer.base));
    let access = Access {
        base: reduced_view(
            rewriter,
            transfer.base,
            &whole,
            &Vec::from_iter((0..memref.rank()).map(|dim| dim >= rank)),
        )?,
        indices: transfer.indices[..rank].to_vec(),
        map: AffineMap::minor_identity(rank, kept),
        in_bounds: transfer.in_bounds[..kept].to_vec(),
    };
    let ty = with_dims(lanes[..kept].iter().copied(), memref.element());
    let Some(read) = rewriter.cast::<TransferRead>(op) else {
        let vector = rewriter.shape_cast(TransferWrite(op).vector(rewriter), ty);
        let write = rewriter.write(&access, vector);
        return replace_with(rewriter, op, write);
    };
    let new = rewriter.read(&access, ty, read.padding(rewriter));
    let vector = rewriter.shape_cast(rewriter.results(new)[0], transfer.vector_type);
    replace(rewriter, op, &[vector])
}

fn without_all(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (old, (root, outer_mask)) = (Transfer::of(rewriter, op)?, rewriter.focus_unmasked(op));
    let (buffer, is_unit) =
        (rewriter.ty(old.base), Vec::from_iter(dims(old.vector_type).into_iter().map(|size| size == UNIT)));
    let dropped: Vec<bool> = buffer.shape().iter().map(|&size| size == 1).collect();
    let (shape, ty) = (
        without(buffer.shape(), &dropped),
        with_dims(without(&dims(old.vector_type), &is_unit), old.vector_type.element()),
    );
    when(
        buffer.is_memref()
            && buffer.element() == ty.element()
            && old.map.is_minor_identity()
            && dropped.contains(&true),
    )?;
    when(shape.len() == ty.rank() && old.indices.iter().all(|&index| rewriter.constant_int(index) == Some(0)))?;
    when(old.in_bounds.iter().all(|&is_in_bounds| is_in_bounds))?;
    when(outer_mask.is_none() || ty.rank() > 0 && Mask(root).passthru(rewriter).is_none())?;
    let own_mask = match old.mask.filter(|_| outer_mask.is_none()) {
        Some(mask) => Some(mask_without(rewriter, mask, &is_unit, ty)?),
        None => None,
    };
    let view = view_without(rewriter, old.base, &dropped)?;
    let (indices, map) = (vec![rewriter.index_value(0); shape.len()], AffineMap::identity(shape.len()));
    let in_bounds = vec![true; shape.len()];
    let narrow_mask =
        |rewriter: &mut Rewriter| outer_mask.map(|mask| rewriter.shape_cast(mask, ty.with_element(Type::i1())));
    if let Some(read) = rewriter.cast::<TransferRead>(op) {
        let mask = narrow_mask(rewriter);
        let new =
            read.edit(rewriter).base(view).indices(&indices).permutation_map(map).mask(own_mask).in_bounds(&in_bounds);
        let new = new.vector(ty).create(rewriter);
        let vector = rewriter.masked_value(new, mask);
        let result = rewriter.shape_cast(vector, old.vector_type);
        return replace(rewriter, root, &[result]);
    }
    let (vector, mask) = (rewriter.shape_cast(TransferWrite(op).vector(rewriter), ty), narrow_mask(rewriter));
    let new = TransferWrite(op).edit(rewriter).vector(vector).base(view).indices(&indices).permutation_map(map);
    let new = new.mask(own_mask).in_bounds(&in_bounds).create(rewriter);
    let new = rewriter.masked(new, mask);
    replace_with(rewriter, root, new)
}

/// A view of all of `buffer` that lacks the dimensions which `dropped` marks. MLIR writes its layout as a map.
fn view_without(rewriter: &mut Rewriter, buffer: ValueId, dropped: &[bool]) -> Option<ValueId> {
    let (ty, (strides, offset)) = (rewriter.ty(buffer), rewriter.ty(buffer).strides_and_offset()?);
    let (shape, strides) = (without(ty.shape(), dropped), without(&strides, dropped));
    let is_plain = offset == 0 && strides == Type::row_major_strides(&shape) && !strides.contains(&DYNAMIC);
    let layout = (!is_plain).then(|| layout_map(&strides, offset));
    let whole = Slice::at_origin(rewriter.dims(buffer));
    let mut view = memref::SubView::build().source(buffer).result(ty.with_shape(&shape).with_layout(layout));
    whole.store(&mut view.0);
    Some(view.create(rewriter).result(rewriter))
}

/// `mask` without the dimensions that `dropped` marks, if it is known to be set in those.
fn mask_without(rewriter: &mut Rewriter, mask: ValueId, dropped: &[bool], like: Type) -> Option<ValueId> {
    let sizes = rewriter.defined_by::<CreateMask>(mask)?.sizes(rewriter).to_vec();
    when(
        like.rank() > 0
            && sizes.iter().zip(dropped).all(|(&size, &dropped)| !dropped || rewriter.constant_int(size) == Some(1)),
    )?;
    Some(
        CreateMask::build()
            .sizes(&without(&sizes, dropped))
            .result(like.with_element(Type::i1()))
            .create(rewriter)
            .result(rewriter),
    )
}

/// A strided layout written as a map, with a symbol for each dynamic number.
fn layout_map(strides: &[i64], offset: i64) -> Attr {
    let mut symbols = 0..usize::MAX;
    let mut term =
        |number| if number == DYNAMIC { s(symbols.next().unwrap_or(0)) } else { AffineExpr::constant(number) };
    let start = term(offset);
    let address = strides.iter().enumerate().fold(start, |sum, (dim, &stride)| sum + d(dim) * term(stride));
    let address = if strides.contains(&DYNAMIC) { address } else { address.simplify() };
    Attr::map(AffineMap::new(strides.len(), symbols.start, [address]))
}
