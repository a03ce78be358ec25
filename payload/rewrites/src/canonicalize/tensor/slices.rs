//! The canonicalization patterns of the ops that read and write slices of tensors.

use handhold_dialects::common::{Index, Slice, dropped_dims};
use handhold_dialects::tensor::{Cast, ExtractSlice, InsertSlice, ParallelInsertSlice};
use handhold_ir::{DYNAMIC, Ir, OpId, Rewriter, Type, ValueId};

use crate::Pattern;
use crate::build::Build;
use crate::edit::{replace_with, replace_with_cast_op, when, without};

pub(crate) const EXTRACT: &[Pattern] = &[
    Pattern::on::<ExtractSlice>("constant-slice", constant_extraction),
    Pattern::on::<ExtractSlice>("slice-of-cast", slice_of_cast),
];

pub(crate) const INSERT: &[Pattern] = &[
    Pattern::on::<InsertSlice>("constant-slice", constant_insertion),
    Pattern::on::<InsertSlice>("insert-of-cast", insertion_of_cast),
];

pub(crate) const PARALLEL_INSERT: &[Pattern] = &[
    Pattern::on::<ParallelInsertSlice>("constant-slice", constant_insertion),
    Pattern::on::<ParallelInsertSlice>("insert-of-cast", insertion_of_cast),
];

/// The op's slice of `whole` with its constants as numbers, and the type that `part` then has.
fn folded_slice(ir: &Ir, op: OpId, whole: ValueId, part: ValueId) -> Option<(Slice, Type)> {
    let (old, part) = (Slice::of(ir, op), ir.ty(part));
    let new = Some(old.folded(ir)).filter(|new| *new != old && new.overrun(ir.ty(whole).shape()).is_none())?;
    let shape = without(&new.shape(), &dropped_dims(&old.shape(), part.shape()));
    Some((new, part.with_shape(&shape)))
}

/// The op's slice, with the sizes that `known` has for the dimensions that its part of type `part` keeps.
fn refined_slice(ir: &Ir, op: OpId, part: Type, known: Type) -> Slice {
    let mut slice = Slice::of(ir, op);
    let dropped = dropped_dims(&slice.shape(), part.shape());
    let kept = slice.sizes.iter_mut().zip(dropped).filter(|(_, dropped)| !dropped);
    kept.zip(known.shape())
        .filter(|(_, size)| **size != DYNAMIC)
        .for_each(|((size, _), &known)| *size = Index::Static(known));
    slice
}

fn has_constant_operand(ir: &Ir, op: OpId) -> bool {
    ir.operands(op).iter().any(|&operand| ir.constant_int(operand).is_some())
}

fn constant_extraction(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let source = ExtractSlice(op).source(rewriter);
    let (slice, ty) = folded_slice(rewriter, op, source, ExtractSlice(op).result(rewriter))?;
    let new = ExtractSlice::of_type(rewriter, ty, source, &slice);
    replace_with_cast_op(rewriter, op, new)
}

fn slice_of_cast(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let source = Cast::more_static_source(rewriter, ExtractSlice(op).source(rewriter))?;
    when(
        !has_constant_operand(rewriter, op) && Slice::of(rewriter, op).overrun(rewriter.ty(source).shape()).is_none(),
    )?;
    ExtractSlice(op).edit(rewriter).source(source).update(rewriter);
    Some(())
}

pub(super) fn cast_of_slice(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (part, ty) = (Cast(op).source(rewriter), rewriter.ty(Cast(op).dest(rewriter)));
    let old = rewriter
        .defined_by::<ExtractSlice>(part)
        .filter(|_| Cast(op).only_refines(rewriter) && rewriter.ty(part) != ty)?;
    let (source, slice) = (old.source(rewriter), refined_slice(rewriter, old.0, rewriter.ty(part), ty));
    when(slice.overrun(rewriter.ty(source).shape()).is_none())?;
    let new = ExtractSlice::of_type(rewriter, ty, source, &slice);
    replace_with(rewriter, op, new)
}

/// Replaces an insertion by one of its kind.
fn reinsert(rewriter: &mut Rewriter, op: OpId, source: ValueId, dest: ValueId, slice: &Slice) -> Option<()> {
    if rewriter.is::<InsertSlice>(op) {
        let new = InsertSlice::new(rewriter, source, dest, slice);
        return replace_with_cast_op(rewriter, op, new);
    }
    let new = ParallelInsertSlice::new(rewriter, source, dest, slice);
    replace_with(rewriter, op, new)
}

fn constant_insertion(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (source, dest) = (rewriter.operands(op)[0], rewriter.operands(op)[1]);
    let (slice, ty) = folded_slice(rewriter, op, dest, source)?;
    let place = if rewriter.is::<InsertSlice>(op) { op } else { rewriter.parent_op(op)? };
    let source = rewriter.at(handhold_ir::Point::Before(place), |rewriter| rewriter.cast_tensor(source, ty));
    reinsert(rewriter, op, source, dest, &slice)
}

fn insertion_of_cast(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    when(!has_constant_operand(rewriter, op))?;
    let operands = super::more_static_operands(rewriter, op)?;
    let slice = refined_slice(rewriter, op, rewriter.ty(rewriter.operands(op)[0]), rewriter.ty(operands[0]));
    when(slice.overrun(rewriter.ty(operands[1]).shape()).is_none())?;
    reinsert(rewriter, op, operands[0], operands[1], &slice)
}
