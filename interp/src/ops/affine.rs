//! Transform ops that simplify affine minima and maxima.

use handhold_dialects::affine::Apply;
use handhold_ir::attributes::codec::DenseI64;
use handhold_ir::{Ir, OpId, Result, Rewriter, ops, require};
use handhold_rewrites::bounds::extrema::{Ranges, decide_extremum_knowing, is_extremum};
use handhold_rewrites::{PatternSet, canonicalize, greedy};

use crate::ops::declare::{CONSUMED, TARGET_ONLY};
use crate::ops::targets::index_result;
use crate::types::OP_HANDLE;
use crate::{Interpreter, Outcome, Step};

ops! {
    SimplifyBounded = "transform.affine.simplify_bounded_affine_ops" [.with(&Step::writes(simplify_bounded))] {
        target: operand(CONSUMED), bounded: operands(OP_HANDLE), lower_bounds: attr(DenseI64),
        upper_bounds: attr(DenseI64),
    } [.verify(verify_bounds)
        .format(" $target with[{?$bounded : type($bounded)?}] within $lower_bounds and $upper_bounds \
            attrs : type($target)")]

    SimplifyMinMax = "transform.affine.simplify_min_max_affine_ops" [.with(&Step::writes(simplify_min_max))]
    { target: operand(CONSUMED) } [.format(TARGET_ONLY)]
}

fn verify_bounds(ir: &Ir, op: OpId) -> Result {
    let (simplify, expected) = (SimplifyBounded(op), SimplifyBounded(op).bounded(ir).len());
    for (side, found) in [("lower", simplify.lower_bounds(ir).len()), ("upper", simplify.upper_bounds(ir).len())] {
        require!(found == expected, ir, op, "incorrect number of {side} bounds, expected {expected} but found {found}");
    }
    Ok(())
}

fn simplify_bounded(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, ir) = (SimplifyBounded(op), &*run.ir);
    let mut ranges = Ranges::default();
    for (number, &handle) in step.bounded(ir).iter().enumerate() {
        for bounded in run.ops(handle) {
            let Some(value) = index_result(ir, bounded) else {
                let message = "expected bounded value handle to point to one or multiple single-result index-typed ops";
                return Err(run.definite(message).with_note(ir.loc(bounded), "multiple/non-index result"));
            };
            ranges.add(ir, step.lower_bounds(ir)[number], value, step.upper_bounds(ir)[number]);
        }
    }
    decide_each(run, extrema(run, op)?, |rewriter, target| ranges.decide(rewriter, target)).map(drop)
}

fn simplify_min_max(run: &mut Interpreter, op: OpId) -> Outcome {
    let decide = |rewriter: &mut Rewriter, target| decide_extremum_knowing(rewriter, target, &|_, _| false, |_| ());
    match decide_each(run, extrema(run, op)?, decide)? {
        true => Ok(()),
        false => Err(run.silenceable("the transform failed to simplify any of the target operations")),
    }
}

fn extrema(run: &Interpreter, op: OpId) -> Outcome<Vec<OpId>> {
    let targets = run.ops(run.ir.operands(op)[0]);
    if let Some(&other) = targets.iter().find(|&&target| !is_extremum(run.ir.def(target))) {
        return Err(run.definite("target must be affine.min or affine.max").with_note(run.ir.loc(other), "target op"));
    }
    Ok(targets.to_vec())
}

/// Tries `decide` on each target, then tidies what they have become. Says whether that changed anything.
fn decide_each(
    run: &mut Interpreter,
    targets: Vec<OpId>,
    decide: impl Fn(&mut Rewriter, OpId) -> Option<Apply>,
) -> Outcome<bool> {
    let (root, config, mut rewriter) = (run.root(), greedy::Config::new(run.limits), run.rewriter());
    let watch = rewriter.watch();
    // With the basic checks, a handle may hold a target twice.
    let mut decide =
        |target: OpId| rewriter.contains_op(target).then(|| decide(&mut rewriter, target).map_or(target, OpId::from));
    let decided: Vec<OpId> = targets.into_iter().filter_map(&mut decide).collect();
    let tidied = greedy::rewrite_ops(
        &mut rewriter,
        root,
        &decided,
        &mut PatternSet::from(canonicalize::AFFINE_INDICES),
        &config,
    );
    let has_changed = !rewriter.changes(&watch).is_empty();
    rewriter.unwatch(watch);
    Ok(tidied.map(|_| has_changed)?)
}
