//! Transform ops that simplify affine minima and maxima.

use handhold_dialects::common::Index;
use handhold_ir::attributes::codec::DenseI64;
use handhold_ir::{Ir, OpId, Result, ops, require};
use handhold_rewrites::bounds::Facts;
use handhold_rewrites::bounds::extrema::{decide_extremum, is_extremum};
use handhold_rewrites::{PatternSet, canonicalize, greedy};

use crate::ops::declare::{CONSUMED, TARGET_ONLY};
use crate::types::OP_HANDLE;
use crate::{Interpreter, Outcome, Step};

ops! {
    SimplifyBounded = "transform.affine.simplify_bounded_affine_ops" [.with(&Step::writes(simplify_bounded))]
    { target: operand(CONSUMED), bounded: operands(OP_HANDLE), lower_bounds: attr(DenseI64), upper_bounds: attr(DenseI64) }
    [.verify(verify_bounds)
        .format(" $target with[{?$bounded : type($bounded)?}] within $lower_bounds and $upper_bounds attrs : type($target)")]

    SimplifyMinMax = "transform.affine.simplify_min_max_affine_ops" { target: operand(CONSUMED) } [.format(TARGET_ONLY)]
}

fn verify_bounds(ir: &Ir, op: OpId) -> Result {
    let (simplify, expected) = (SimplifyBounded(op), SimplifyBounded(op).bounded(ir).len());
    for (side, found) in [("lower", simplify.lower_bounds(ir).len()), ("upper", simplify.upper_bounds(ir).len())] {
        require!(found == expected, ir, op, "incorrect number of {side} bounds, expected {expected} but found {found}");
    }
    Ok(())
}

fn simplify_bounded(cx: &mut Interpreter, op: OpId) -> Outcome {
    let (step, ir) = (SimplifyBounded(op), &*cx.ir);
    let mut ranges = Vec::new();
    for (number, &handle) in step.bounded(ir).iter().enumerate() {
        let sizes = cx.sizes(handle)?.into_iter();
        ranges.extend(
            sizes.map(|size| [step.lower_bounds(ir)[number].into(), size, step.upper_bounds(ir)[number].into()]),
        );
    }
    let targets = cx.ops(step.target(ir));
    if let Some(&other) = targets.iter().find(|&&target| !is_extremum(ir.def(target))) {
        return Err(cx.definite("target must be affine.min or affine.max").with_note(ir.loc(other), "target op"));
    }
    let (root, config, mut rewriter) = (cx.root(), greedy::Config::new(cx.limits), cx.rewriter());
    let assume = |facts: &mut Facts| {
        for range in &ranges {
            let [lower, value, upper] = range.map(|index: Index| facts.index(index));
            facts.assume(&value, &lower, 0);
            facts.assume(&upper, &value, 1);
        }
    };
    let decided: Vec<OpId> = targets
        .into_iter()
        .map(|target| decide_extremum(&mut rewriter, target, assume).map_or(target, OpId::from))
        .collect();
    greedy::rewrite_ops(&mut rewriter, root, &decided, &mut PatternSet::from(canonicalize::AFFINE_INDICES), &config)?;
    Ok(())
}
