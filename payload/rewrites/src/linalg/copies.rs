//! Makes `linalg.copy` ops, and makes other ops of them.

use handhold_dialects::common::Slice;
use handhold_dialects::linalg::{CopyOp, Structured, create_named};
use handhold_dialects::memref;
use handhold_dialects::tensor::{ExtractSlice, InsertSlice, ParallelInsertSlice};
use handhold_ir::{Dict, Op, OpId, Result, Rewriter, Use, ValueId};

use crate::edit::when;

pub fn copy(rewriter: &mut Rewriter, source: ValueId, dest: ValueId) -> Result<Structured> {
    create_named(rewriter, CopyOp::def(), &[source], dest, Dict::EMPTY)
}

/// Has the insertion `op` insert a copy into the slice that it replaces, unless it already inserts a copy. Gives that.
pub fn copy_before_inserting(rewriter: &mut Rewriter, op: OpId) -> Option<OpId> {
    when(rewriter.is::<InsertSlice>(op) || rewriter.is::<ParallelInsertSlice>(op))?;
    let (source, dest, slice) = (rewriter.operands(op)[0], rewriter.operands(op)[1], Slice::of(rewriter, op));
    if let Some(existing) = rewriter.defined_by::<CopyOp>(source) {
        return Some(existing.0);
    }
    rewriter.focus(op);
    if rewriter.is::<ParallelInsertSlice>(op) {
        rewriter.set_before(rewriter.parent_op(op)?);
    }
    let old = ExtractSlice::of_type(rewriter, rewriter.ty(source), dest, &slice).result(rewriter);
    let new = copy(rewriter, source, old).ok()?.0;
    let copied = rewriter.results(new)[0];
    rewriter.set_operand(Use::new(op, 0), copied);
    Some(new)
}

/// Replaces a copy between memrefs of one element type by a `memref.copy`.
pub fn to_memref_copy(rewriter: &mut Rewriter, op: CopyOp) -> Option<memref::Copy> {
    let &[source, target] = rewriter.operands(op.0) else { return None };
    let (from, to) = (rewriter.ty(source), rewriter.ty(target));
    when(from.is_memref() && to.is_memref() && from.element() == to.element())?;
    rewriter.focus(op.0);
    let new = memref::Copy::build().source(source).target(target).create(rewriter);
    rewriter.replace_op_with(op, new);
    Some(new)
}
