//! Cuts one loop of a structured op in two.

use handhold_dialects::affine::AppliedMap;
use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::Structured;
use handhold_dialects::tensor::InsertSlice;
use handhold_ir::affine::AffineMap;
use handhold_ir::{OpId, Result, Rewriter, Use, require};

use super::Tileable;
use super::structured::StructuredTiling;
use crate::build::{Build, d};

/// Computes `part` of `op`, and has `op` start from the outcome.
fn peel_part(rewriter: &mut Rewriter, op: OpId, part: &Slice) -> Result<OpId> {
    let tiled = StructuredTiling.tile(rewriter, op, part)?;
    for (number, &value) in tiled.values.iter().enumerate() {
        let (position, init) = (
            StructuredTiling.result_position(rewriter, op, number, part),
            Use::new(op, rewriter.init_range(op).start + number),
        );
        let updated = InsertSlice::new(rewriter, value, rewriter.operand(init), &position).result(rewriter);
        rewriter.set_operand(init, updated);
    }
    Ok(tiled.ops[0])
}

pub(super) fn check_loop(rewriter: &Rewriter, op: Structured, position: usize) -> Result {
    require!(position < op.loop_count(rewriter), rewriter, op, "has no dimension {position}");
    Ok(())
}

/// Replaces `op` by its iterations before `point` in loop `position`, and by the rest. With no rest, it stays as it is.
pub fn split(rewriter: &mut Rewriter, op: Structured, position: usize, point: Index) -> Result<(OpId, Option<OpId>)> {
    check_loop(rewriter, op, position)?;
    crate::shapes::check_sizes(rewriter, op.0, &[point])?;
    rewriter.attempt(|rewriter| {
        rewriter.focus(op);
        // An `affine.apply` may hold a constant, and a tile of size 0 would stand for the whole loop.
        let known = AppliedMap::with_indices(AffineMap::identity(1), &[point]).composed(rewriter).map.as_constant();
        let is_positive = known.is_none_or(|point| point > 0);
        require!(is_positive, rewriter, op, "can only be split at a positive point");
        let mut part = Slice::at_origin(StructuredTiling.domain(rewriter, op.0));
        let point = rewriter.min(&[d(0), d(1)], &[point, part.sizes[position]]);
        let rest = rewriter.apply(d(0) - d(1), &[part.sizes[position], point]);
        if rest == Index::ZERO {
            return Ok((op.0, None));
        }
        part.sizes[position] = point;
        let first = peel_part(rewriter, op.0, &part)?;
        (part.offsets[position], part.sizes[position]) = (rewriter.apply(d(0), &[point]), rest);
        let second = peel_part(rewriter, op.0, &part)?;
        let results = if rewriter.results(op.0).is_empty() { Vec::new() } else { op.inits(rewriter).to_vec() };
        rewriter.replace_op(op, &results);
        Ok((first, Some(second)))
    })
}
