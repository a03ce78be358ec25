//! Loop-invariant code motion.

use std::collections::VecDeque;

use handhold_ir::{Ir, OpId, Point, Rewriter, Traits};

/// Moves the pure ops of `loop_op` that depend on nothing in it to just before it.
pub fn hoist_invariant_ops(rewriter: &mut Rewriter, loop_op: OpId) {
    let mut worklist: VecDeque<OpId> = rewriter.children(loop_op).collect();
    while let Some(op) = worklist.pop_front() {
        if rewriter.parent_op(op) == Some(loop_op) && is_invariant(rewriter, op, loop_op) {
            rewriter.move_op(op, Point::Before(loop_op));
            worklist.extend(rewriter.results(op).iter().flat_map(|&result| rewriter.users(result)));
        }
    }
}

/// Hoists out of every loop in `scope`, inner ones first, so that an op leaves as many as it can.
pub(crate) fn hoist_within(rewriter: &mut Rewriter, scope: OpId) {
    for op in rewriter.post_order(scope) {
        if rewriter.is_loop(op) {
            hoist_invariant_ops(rewriter, op);
        }
    }
}

fn is_invariant(ir: &Ir, op: OpId, loop_op: OpId) -> bool {
    let varies = |value| ir.is_defined_inside(value, loop_op) && !ir.is_defined_inside(value, op);
    !ir.has(op, Traits::TERMINATOR)
        && ir.has_no_effects(op)
        && ir.is_speculatable(op)
        && !ir.any_within(op, |inner| ir.operands(inner).iter().copied().any(varies))
}
