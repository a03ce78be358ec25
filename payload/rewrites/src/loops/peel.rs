//! Moves the first iteration of a loop, or its last and partial one, into a loop of its own.

use handhold_dialects::affine::AppliedMap;
use handhold_dialects::arith::{AddI, MaxSI, MaxUI, MinSI, MinUI, RemUI, SubI};
use handhold_dialects::scf::For;
use handhold_ir::affine::AffineMap;
use handhold_ir::{Ir, OpId, Result, Rewriter, ValueId, require};

use super::unroll::add_remainder_loop;
use crate::arithmetic::folded_binary;
use crate::bounds::exceeds_by;
use crate::bounds::extrema::{decide_extremum, is_extremum};
use crate::build::{Build, s};

fn counts_in_indices(ir: &Ir, op: For) -> bool {
    ir.ty(op.step(ir)).is_index() && !op.unsigned(ir)
}

fn spans_at_least(ir: &Ir, op: For, span: i64) -> bool {
    exceeds_by(ir, op.upper(ir), op.lower(ir), span)
}

/// Where the last whole step of a loop that does not count in signed indices ends.
fn end_of_whole_steps(rewriter: &mut Rewriter, op: For) -> ValueId {
    let [lower, upper, step] = op.bounds(rewriter);
    let greatest = if op.unsigned(rewriter) { folded_binary::<MaxUI> } else { folded_binary::<MaxSI> };
    let end = greatest(rewriter, upper, lower);
    // Even between signed bounds, the span may be too large for a signed number.
    let span = folded_binary::<SubI>(rewriter, end, lower);
    let rest = folded_binary::<RemUI>(rewriter, span, step);
    folded_binary::<SubI>(rewriter, upper, rest)
}

/// Gives the new loop, after `op`, for the iteration that does not fill a step. Minima that tell the two apart go.
pub fn peel_last(rewriter: &mut Rewriter, op: For) -> Result<For> {
    let (bounds @ [_, upper, step], rest) = (op.bounds(rewriter), (s(1) - s(0)).modulo(s(2)));
    let is_even = AppliedMap::new(AffineMap::new(0, 3, [rest]), &bounds).composed(rewriter).map.as_constant()
        == Some(0)
        || op.trip_count(rewriter) == Some(0);
    require!(
        !is_even && rewriter.constant_int(step).is_none_or(|step| step > 1),
        rewriter,
        op,
        "has no partial iteration to peel"
    );
    rewriter.focus(op);
    let is_affine = counts_in_indices(rewriter, op);
    let point = if is_affine {
        rewriter.folded_apply(AffineMap::new(0, 3, [s(1) - rest]), &bounds)
    } else {
        end_of_whole_steps(rewriter, op)
    };
    // Where the bounds are the wrong way round, that point lies before both.
    let may_be_reversed = is_affine && !spans_at_least(rewriter, op, 0);
    let start = if may_be_reversed { folded_binary::<MaxSI>(rewriter, point, op.lower(rewriter)) } else { point };
    let last = For(add_remainder_loop(rewriter, op.0));
    last.edit(rewriter).lower(start).update(rewriter);
    op.edit(rewriter).upper(point).update(rewriter);
    for (this, is_full) in [(op, true), (last, false)].into_iter().filter(|_| is_affine) {
        let (index, extrema) = (
            this.induction_var(rewriter),
            rewriter.post_order(this.0).into_iter().filter(|&inner| is_extremum(rewriter.def(inner))),
        );
        for extremum in extrema.collect::<Vec<OpId>>() {
            decide_extremum(rewriter, extremum, |facts| {
                let (end, upper) = (
                    facts.expr(s(0) + s(1), &AppliedMap::new(AffineMap::new(0, 2, []), &[index, step])),
                    facts.index(upper),
                );
                if is_full { facts.assume(&upper, &end, 0) } else { facts.assume(&end, &upper, 1) }
            });
        }
    }
    Ok(last)
}

/// Gives the new loop, before `op`, for its first iteration.
pub fn peel_first(rewriter: &mut Rewriter, op: For) -> Result<For> {
    require!(op.trip_count(rewriter).is_none_or(|trips| trips > 1), rewriter, op, "has no more than one iteration");
    let [lower, upper, step] = op.bounds(rewriter);
    rewriter.focus(op);
    let mut point = match counts_in_indices(rewriter, op) {
        true => rewriter.folded_apply(AffineMap::new(0, 2, [s(0) + s(1)]), &[lower, step]),
        false => folded_binary::<AddI>(rewriter, lower, step),
    };
    // A loop without iterations must not get a first one.
    if op.trip_count(rewriter).is_none() && (op.unsigned(rewriter) || !spans_at_least(rewriter, op, 1)) {
        let least = if op.unsigned(rewriter) { folded_binary::<MinUI> } else { folded_binary::<MinSI> };
        point = least(rewriter, point, upper);
    }
    let first = For(rewriter.clone_op(op, &mut handhold_ir::Mapping::default()));
    first.edit(rewriter).upper(point).update(rewriter);
    op.edit(rewriter).lower(point).inits(first.results(rewriter)).update(rewriter);
    Ok(first)
}
