//! Vectorizes `tensor.pad` and `tensor.insert_slice`, alone or together with the transfers that use a pad.

use handhold_dialects::affine::Min;
use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::Fill;
use handhold_dialects::tensor::{self, ExtractSlice, InsertSlice, Pad};
use handhold_dialects::vector::facts::{Transfer, overwrites_all, splat_source};
use handhold_dialects::vector::{Extent, TransferRead, TransferWrite};
use handhold_ir::{DYNAMIC, Ir, OpId, Rewriter, ValueId};

use super::{Guard, covers, fixed, read_all, static_sizes, vector_of, write_all};
use crate::Pattern;
use crate::build::Build;
use crate::edit::{replace_with, when};
use crate::vector::build::BuildVector;

/// Has the users of a pad do its padding.
pub static PATTERNS: &[Pattern] = &[
    Pattern::on::<Pad>("pad-while-reading", |rewriter, op| for_users(rewriter, Pad(op), pad_in_read)).benefit(2),
    Pattern::on::<Pad>("write-into-what-is-padded", |rewriter, op| for_users(rewriter, Pad(op), write_unpadded))
        .benefit(2),
    Pattern::on::<Pad>("pad-while-inserting", |rewriter, op| for_users(rewriter, Pad(op), pad_in_insertion)).benefit(2),
];

pub(super) fn pad(rewriter: &mut Rewriter, op: Pad, sizes: &[Extent]) -> Option<ValueId> {
    let (result, padding) = (op.result(rewriter), op.constant_padding(rewriter)?);
    let shape = rewriter.ty(result).shape();
    // Where the result has one element, the source has either that or none.
    let starts_at_zero = |(low, &extent): (Index, &i64)| low.is(rewriter, 0) || extent == 1;
    when(covers(sizes, shape) && op.low_padding(rewriter).into_iter().zip(shape).all(starts_at_zero))?;
    let (ty, extents) = (vector_of(sizes, rewriter.ty(padding))?, crate::shapes::reify(rewriter, result)?);
    let padding = outside(rewriter, op, padding);
    let vector = read_all(rewriter, op.source(rewriter), ty, padding, Guard::Mask);
    let dest = rewriter.empty_tensor(&extents, ty.element());
    Some(write_all(rewriter, vector, dest, None, Guard::Mask))
}

/// The constant padding of `op`, as a value that is available before it.
fn outside(rewriter: &mut Rewriter, op: Pad, padding: ValueId) -> ValueId {
    rewriter
        .constant(padding)
        .filter(|_| rewriter.is_defined_inside(padding, op.0))
        .map_or(padding, |value| rewriter.constant_value(value))
}

/// The scalar that `tensor` was filled with, before any slices were put in it.
fn background(ir: &Ir, tensor: ValueId) -> Option<ValueId> {
    if let Some(fill) = ir.defined_by::<Fill>(tensor) {
        return Some(fill.value(ir)).filter(|&value| ir.ty(value) == ir.ty(tensor).element());
    }
    match ir.defined_by::<InsertSlice>(tensor) {
        Some(insert) => handhold_ir::recurse(|| background(ir, insert.dest(ir))),
        None => splat_source(ir, ir.defined_by::<TransferWrite>(tensor)?.vector(ir)),
    }
}

pub(super) fn insert_slice(rewriter: &mut Rewriter, op: InsertSlice, sizes: &[Extent]) -> Option<ValueId> {
    let (source, dest, slice) = (op.source(rewriter), op.dest(rewriter), Slice::of(rewriter, op));
    let (part, whole, padding) = (rewriter.ty(source), rewriter.ty(dest).shape(), background(rewriter, dest));
    let outer = whole.len() - part.rank();
    when(slice.has_unit_strides(rewriter) && slice.shape()[outer..] == *part.shape())?;
    let own =
        part.shape().iter().zip(&whole[outer..]).map(|(&size, &extent)| if size == DYNAMIC { extent } else { size });
    let (guard, sizes) =
        if sizes.is_empty() { (Guard::Bounds, fixed(&own.collect::<Vec<_>>())) } else { (Guard::Mask, sizes.to_vec()) };
    when(covers(&sizes, part.shape()) && (guard == Guard::Mask || part.has_static_shape() || padding.is_some()))?;
    let ty = vector_of(&sizes, part.element())?;
    // Lanes past the end of the source may be written only where that changes nothing.
    let is_filled = rewriter.defined_by::<Fill>(dest).is_some()
        || rewriter.defined_by::<TransferWrite>(dest).is_some_and(|write| overwrites_all(rewriter, write));
    let is_uniform = rewriter.defined_by::<tensor::Empty>(dest).is_some() || padding.is_some() && is_filled;
    // The guard of `write_all` counts from the origin.
    let is_guarded = |dim: usize| {
        let (lanes, offset) = (ty.shape()[dim], slice.offsets[outer + dim].constant(rewriter));
        let room = offset.and_then(|offset| whole[outer + dim].checked_sub(offset));
        lanes == part.shape()[dim] || offset == Some(0) || room.is_some_and(|room| lanes <= room)
    };
    let may_overshoot = is_uniform && (0..ty.rank()).all(is_guarded);
    let padding = padding.or_else(|| rewriter.zero(ty.element()))?;
    let vector = read_all(rewriter, source, ty, padding, guard);
    let indices = rewriter.index_values(&slice.offsets);
    if may_overshoot || ty.shape() == part.shape() {
        return Some(write_all(rewriter, vector, dest, Some(indices), guard));
    }
    let (mask, access) =
        (super::create_mask(rewriter, &slice.sizes[outer..], ty), rewriter.at_origin(dest, ty.rank(), true));
    let write = rewriter.write(&crate::vector::build::Access { indices, ..access }, vector);
    Some(rewriter.masked_value(write, Some(mask)))
}

type UserRewrite = fn(&mut Rewriter, Pad, ValueId, OpId) -> Option<()>;

/// Tries `rewrite` on each user of a pad that only pads at the far ends, with one value.
fn for_users(rewriter: &mut Rewriter, op: Pad, rewrite: UserRewrite) -> Option<()> {
    when(op.low_padding(rewriter).into_iter().all(|low| low.is(rewriter, 0)))?;
    let padding = op.constant_padding(rewriter)?;
    let padding = outside(rewriter, op, padding);
    let users: Vec<OpId> = rewriter.users(op.result(rewriter)).collect();
    let apply = |user: &OpId| {
        rewriter.contains_op(*user) && {
            rewriter.focus(*user);
            rewriter.attempt(|rewriter| rewrite(rewriter, op, padding, *user).ok_or(())).is_ok()
        }
    };
    when(users.into_iter().filter(apply).count() > 0)
}

fn pad_in_read(rewriter: &mut Rewriter, op: Pad, padding: ValueId, user: OpId) -> Option<()> {
    let (read, access) =
        (rewriter.cast::<TransferRead>(user)?, Transfer::of(rewriter, user).filter(Transfer::is_complete)?);
    read.edit(rewriter)
        .base(op.source(rewriter))
        .padding(padding)
        .in_bounds(&vec![false; access.in_bounds.len()])
        .update(rewriter);
    Some(())
}

/// Whether `tensor` is known to have these sizes.
fn has_sizes(ir: &Ir, tensor: ValueId, sizes: &[Index]) -> bool {
    if let Some(cast) = ir.defined_by::<tensor::Cast>(tensor) {
        return handhold_ir::recurse(|| has_sizes(ir, cast.source(ir), sizes));
    }
    let own = ir
        .defined_by::<ExtractSlice>(tensor)
        .map_or(Index::from_statics(ir.ty(tensor).shape()), |slice| Slice::of(ir, slice).sizes);
    let same_op = |a: ValueId, b: ValueId| {
        ir.defining_op(a).zip(ir.defining_op(b)).is_some_and(|(a, b)| {
            ir.is::<Min>(a) && (ir.def(a), ir.attrs(a), ir.operands(a)) == (ir.def(b), ir.attrs(b), ir.operands(b))
        })
    };
    let same = |(a, b): (&Index, &Index)| {
        a.equals(ir, *b) || a.as_value().zip(b.as_value()).is_some_and(|(a, b)| same_op(a, b))
    };
    own.len() == sizes.len() && own.iter().zip(sizes).all(same)
}

/// For a write into the pad whose only user cuts the padding off again.
fn write_unpadded(rewriter: &mut Rewriter, op: Pad, _: ValueId, user: OpId) -> Option<()> {
    let (write, source) = (rewriter.cast::<TransferWrite>(user)?, op.source(rewriter));
    let written = write.result(rewriter).filter(|&written| rewriter.has_one_use(written))?;
    let trim = rewriter.cast::<ExtractSlice>(rewriter.users(written).next()?)?;
    let (slice, rank) = (Slice::of(rewriter, trim), write.in_bounds(rewriter).len());
    let restores = slice.has_zero_offsets(rewriter)
        && slice.has_unit_strides(rewriter)
        && has_sizes(rewriter, source, &slice.sizes);
    when(restores && rank > 0 && rewriter.ty(trim.result(rewriter)) == rewriter.ty(source))?;
    let new = write
        .edit(rewriter)
        .base(source)
        .in_bounds(&vec![false; rank])
        .result(Some(rewriter.ty(source)))
        .create(rewriter);
    replace_with(rewriter, trim, new)?;
    replace_with(rewriter, write, new)
}

fn pad_in_insertion(rewriter: &mut Rewriter, op: Pad, padding: ValueId, user: OpId) -> Option<()> {
    let (insert, padded) = (rewriter.cast::<InsertSlice>(user)?, op.result(rewriter));
    let (slice, ty) =
        (Slice::of(rewriter, insert), vector_of(&static_sizes(rewriter.ty(padded))?, rewriter.ty(padding))?);
    let fills_innermost = slice.has_unit_strides(rewriter) && slice.shape().ends_with(ty.shape());
    when(insert.dest(rewriter) != padded && fills_innermost)?;
    let access = rewriter.at_origin(op.source(rewriter), ty.rank(), false);
    let read = rewriter.read(&access, ty, padding);
    let indices = rewriter.index_values(&slice.offsets);
    let written = write_all(rewriter, rewriter.results(read)[0], insert.dest(rewriter), Some(indices), Guard::Bounds);
    let write = rewriter.defining_op(written)?;
    TransferWrite(write).edit(rewriter).in_bounds(&vec![true; ty.rank()]).update(rewriter);
    replace_with(rewriter, insert, write)
}
