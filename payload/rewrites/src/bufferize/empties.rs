//! Has ops that fill an empty tensor fill the tensor that their result ends up in, which saves a buffer.

use handhold_dialects::common::Slice;
use handhold_dialects::linalg::Structured;
use handhold_dialects::tensor::{Empty, ExtractSlice};
use handhold_ir::{Dominance, Ir, OpId, Rewriter, Use, ValueId};

use super::Insertion;
use super::interface::{insertion, updated_operands};
use crate::vector::with_its_mask;

/// The use of the empty tensor that the operand `at` is an updated value of, if there is one.
fn empty_behind(ir: &Ir, at: Use) -> Option<Use> {
    let init = |&at: &Use| {
        let (value, op) = (ir.operand(at), ir.defining_op(ir.operand(at))?);
        Some(Use::new(op, updated_operands(ir, op).nth(ir.result_number(value)?)?))
    };
    std::iter::successors(Some(at), init).last().filter(|&at| ir.defined_by::<Empty>(ir.operand(at)).is_some())
}

/// Where a parallel op overwrites an init with a function of an input that began as an empty tensor, that input is
/// computed into the init instead.
pub fn eliminate_empties_into_inits(rewriter: &mut Rewriter, scope: OpId) {
    let mut dominance = Dominance::default();
    for op in rewriter
        .post_order(scope)
        .into_iter()
        .filter_map(|op| Structured::of(rewriter, op))
        .filter(|op| op.is_all_parallel(rewriter))
        .collect::<Vec<_>>()
    {
        for input in 0..op.inputs(rewriter).len() {
            let Some(first) = empty_behind(rewriter, Use::new(op.0, input)) else { continue };
            let (empty, operands, maps) =
                (rewriter.operand(first), rewriter.operands(op.0).to_vec(), op.maps(rewriter));
            let mut is_available =
                |value: ValueId| rewriter.users(empty).all(|user| dominance.value_dominates(rewriter, value, user));
            let fits = |&init: &usize| {
                !op.needs_contents(rewriter, init)
                    && maps[init] == maps[input]
                    && rewriter.ty(operands[init]) == rewriter.ty(empty)
            };
            let Some(init) = rewriter
                .init_range(op.0)
                .filter(fits)
                .find(|&init| operands[init] != empty && is_available(operands[init]))
            else {
                continue;
            };
            let arguments = rewriter.arguments(op.body(rewriter)).to_vec();
            rewriter.replace_uses(empty, operands[init]);
            let filled = rewriter.operands(op.0)[input];
            rewriter.set_operand(Use::new(op.0, init), filled);
            rewriter.replace_uses(arguments[input], arguments[init]);
        }
    }
}

/// Where a tensor that began as an empty one is inserted into another, it is computed in that part of the other
/// instead.
pub fn eliminate_empties_into_slices(rewriter: &mut Rewriter, scope: OpId) {
    let mut dominance = Dominance::default();
    for op in rewriter.post_order(scope) {
        let Some(is_slice) = insertion(rewriter, op).map(|place| place == Insertion::Slice) else { continue };
        let Some(first) = empty_behind(rewriter, Use::new(op, 0)).filter(|first| first.op != op) else { continue };
        let (dest, ty) = (rewriter.operands(op)[1], rewriter.ty(rewriter.operand(first)));
        let is_available =
            rewriter.operands(op)[1..].iter().all(|&needed| dominance.value_dominates(rewriter, needed, first.op));
        if is_available && (is_slice || rewriter.ty(dest) == ty) {
            rewriter.focus(with_its_mask(rewriter, first.op));
            let part = if is_slice {
                ExtractSlice::of_type(rewriter, ty, dest, &Slice::of(rewriter, op)).result(rewriter)
            } else {
                dest
            };
            rewriter.set_operand(first, part);
        }
    }
}
