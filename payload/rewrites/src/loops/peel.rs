//! Moves the first iteration of a loop, or its last and partial one, into a loop of its own.

use handhold_dialects::affine::{AppliedMap, Apply};
use handhold_dialects::scf::For;
use handhold_ir::affine::{AffineExpr, AffineMap};
use handhold_ir::{Diagnostic, OpId, Result, Rewriter, ValueId, require};

use super::unroll::add_remainder_loop;
use crate::bounds::extrema::{decide_extremum, is_extremum};
use crate::build::{Build, s};

fn split_point(rewriter: &mut Rewriter, op: For, expr: AffineExpr, operands: &[ValueId]) -> Result<ValueId> {
    if !rewriter.ty(op.step(rewriter)).is_index() || op.unsigned(rewriter) {
        return Err(Diagnostic::unsupported(
            rewriter.loc(op.0),
            "peeling a loop that does not count in signed indices",
        ));
    }
    rewriter.focus(op);
    let point = Apply::build().map(AffineMap::new(0, operands.len(), [expr])).operands(operands).create(rewriter);
    Ok(rewriter.folded(point))
}

/// Gives the new loop, after `op`, for the iteration that does not fill a step. Minima that tell the two apart go.
pub fn peel_last(rewriter: &mut Rewriter, op: For) -> Result<For> {
    let (bounds @ [_, upper, step], rest) = (op.bounds(rewriter), (s(1) - s(0)).modulo(s(2)));
    let is_even =
        AppliedMap::new(AffineMap::new(0, 3, [rest]), &bounds).composed(rewriter).map.as_constant() == Some(0);
    require!(
        !is_even && rewriter.constant_int(step).is_none_or(|step| step > 1),
        rewriter,
        op,
        "has no partial iteration to peel"
    );
    let point = split_point(rewriter, op, s(1) - rest, &bounds)?;
    let last = For(add_remainder_loop(rewriter, op.0));
    last.edit(rewriter).lower(point).update(rewriter);
    op.edit(rewriter).upper(point).update(rewriter);
    for (this, is_full) in [(op, true), (last, false)] {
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
    let point = split_point(rewriter, op, s(0) + s(1), &[op.lower(rewriter), op.step(rewriter)])?;
    let first = For(rewriter.clone_op(op, &mut handhold_ir::Mapping::default()));
    first.edit(rewriter).upper(point).update(rewriter);
    op.edit(rewriter).lower(point).inits(first.results(rewriter)).update(rewriter);
    Ok(first)
}
