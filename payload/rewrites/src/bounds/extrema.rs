//! Replaces an `affine.min` or `affine.max` by the one result that is known to win.

use handhold_dialects::affine::{AppliedMap, Apply, Max, Min};
use handhold_ir::{Op, OpDef, OpId, Rewriter};

use super::{Facts, Quantity, Term};

pub fn is_extremum(def: &'static OpDef) -> bool {
    def == Min::def() || def == Max::def()
}

/// Knows what `assume` says, and what constants and `affine.apply` ops compute.
/// Gives the new op, if a result always wins.
pub fn decide_extremum(rewriter: &mut Rewriter, op: OpId, assume: impl FnOnce(&mut Facts)) -> Option<Apply> {
    decide_extremum_knowing(rewriter, op, &|ir, quantity| ir.defined_by::<Apply>(quantity.value()).is_none(), assume)
}

/// As [`decide_extremum`], but also looks at the definition of each quantity that `is_opaque` does not accept.
pub fn decide_extremum_knowing(
    rewriter: &mut Rewriter,
    op: OpId,
    is_opaque: &dyn Fn(&handhold_ir::Ir, Quantity) -> bool,
    assume: impl FnOnce(&mut Facts),
) -> Option<Apply> {
    let (applied, is_min, ir) = (AppliedMap::of(rewriter, op), rewriter.is::<Min>(op), &**rewriter);
    let is_free = |quantity| is_opaque(ir, quantity);
    let mut facts = Facts::stopping_at(ir, &is_free);
    assume(&mut facts);
    let terms: Vec<Term> = applied.map.results().iter().map(|&result| facts.expr(result, &applied)).collect();
    let beats =
        |own: &Term, other: &Term| if is_min { facts.proves(other, own, 0) } else { facts.proves(own, other, 0) };
    let winner = terms.iter().position(|own| terms.iter().all(|other| beats(own, other)))?;
    let AppliedMap { map, operands } =
        AppliedMap { map: applied.map.with_results([applied.map.results()[winner]]), ..applied }.canonical(ir);
    rewriter.focus(op);
    let new = Apply::build().map(map).operands(&operands).create(rewriter);
    rewriter.replace_op_with(op, new);
    Some(new)
}
