//! Changes to what a loop carries.

use handhold_dialects::scf::{For, Forall, Yield};
use handhold_ir::{OpId, OpState, Point, Rewriter, ValueId};

/// Replaces a loop by one with its body that also carries `more`. Its terminator is the caller's to extend.
pub(crate) fn with_more_inits(rewriter: &mut Rewriter, op: OpId, more: &[ValueId]) -> OpId {
    let inits = [&rewriter.operands(op)[rewriter.loop_inits(op)], more].concat();
    let new = loop_with_inits(rewriter, op, &inits);
    let body = rewriter.body(new);
    for &init in more {
        let (ty, loc) = (rewriter.ty(init), rewriter.value_loc(init));
        rewriter.add_argument(body, ty, loc);
    }
    let kept = rewriter.results(new)[..rewriter.results(op).len()].to_vec();
    rewriter.replace_op_uses(op, &kept);
    if kept.is_empty() || rewriter.is::<Forall>(op) {
        rewriter.name_heir(op, new);
    }
    rewriter.erase_op(op);
    new
}

/// Makes a loop like `op`, just before it, that has other inits and takes over its body as it is.
pub fn loop_with_inits(rewriter: &mut Rewriter, op: OpId, inits: &[ValueId]) -> OpId {
    let mut state = OpState::of(rewriter, op);
    if let (Some(field), Some(results)) = (state.def.field_index("inits"), state.def.field_index("results")) {
        state.set_operands(field, inits);
        state.set_result_types(results, &rewriter.types(inits));
    }
    let new = state.finish(rewriter).expect("the result types of a loop are those of its inits");
    let new = rewriter.at(Point::Before(op), |rewriter| rewriter.create(new));
    rewriter.move_blocks(rewriter.regions(op)[0], rewriter.regions(new)[0]);
    new
}

/// Ends the innermost of the nested `loops` by yielding `value`, and each other by yielding the result of the next.
/// Gives the result of the outermost.
pub(crate) fn yield_through(rewriter: &mut Rewriter, loops: &[For], value: ValueId) -> ValueId {
    loops.iter().rev().fold(value, |value, level| {
        rewriter.set_end(level.body(rewriter));
        Yield::build().values(&[value]).create(rewriter);
        level.results(rewriter)[0]
    })
}
