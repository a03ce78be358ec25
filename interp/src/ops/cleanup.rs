//! The ops that tidy the inside of their targets: patterns, CSE, DCE and hoisting.

use handhold_ir::attributes::codec::I64;
use handhold_ir::{Blocks, Diagnostic, OpId, Traits, ops};
use handhold_rewrites::{PatternSet, canonicalize, cse, dce, greedy, invariants, loops};

use super::declare::{TARGET_ONLY, verify_children};
use crate::types::OP_HANDLE;
use crate::{Failure, Interpreter, Outcome, Patterns, Produced, Step, nothing};

const TO_TARGET: &str = " to $target attrs : type($target)";

/// Patterns and CSE take turns at most this often.
const MOST_CSE_ROUNDS: usize = 50;

ops! {
    ApplyPatterns = "transform.apply_patterns" {
        target: operand(OP_HANDLE), apply_cse: flag(), max_iterations: default_attr(I64, -1),
        max_num_rewrites: default_attr(I64, -1), patterns: region(Blocks::AtMostOne),
    } [.traits(Traits::NO_TERMINATOR.union(Traits::GRAPH_REGIONS)).format(" to $target $patterns attrs : type($target)")
        .verify(|ir, op| verify_children(ir, op, 0, "transform.apply_patterns.", "PatternDescriptorOpInterface"))
        .with(&Step::writes(|run, op| ApplyPatterns(op).run(run)))]

    Canonicalization = "transform.apply_patterns.canonicalization" {}
    [.format(" attrs").with(&Patterns(|ir, _, set| {
        canonicalize::add_patterns(ir.registry(), set);
        Ok(())
    }))]

    ApplyCse = "transform.apply_cse" [.with(&Step::writes_each(|run, _, target| {
        run.keep_apart_from_script(target)?;
        cse::eliminate(&mut run.rewriter(), target);
        nothing()
    }))],
    ApplyDce = "transform.apply_dce" [.with(&Step::writes_each(|run, _, target| {
        run.keep_apart_from_script(target)?;
        dce::erase_dead_ops(&mut run.rewriter(), target);
        nothing()
    }))],
    ApplyLicm = "transform.apply_licm" [.with(&Step::writes_each(|run, _, target| {
        run.expect_loop(target)?;
        invariants::hoist_invariant_ops(&mut run.rewriter(), target);
        nothing()
    }))] { target: operand(OP_HANDLE) } [.format(TO_TARGET)]

    HoistLoopInvariantSubsets = "transform.loop.hoist_loop_invariant_subsets" { target: operand(OP_HANDLE) }
    [.format(TARGET_ONLY).with(&Step::writes_each(|run, _, target| {
        run.expect_loop(target)?;
        loops::hoist_invariant_subsets(&mut run.rewriter(), target);
        nothing()
    }))]
}

impl ApplyPatterns {
    fn run(self, run: &mut Interpreter) -> Outcome {
        let mut patterns = PatternSet::default();
        for child in run.ir.children(self.0) {
            let unsupported =
                || Diagnostic::unsupported(run.ir.loc(child), format_args!("running `{}`", run.ir.name(child)));
            let Patterns(add) = run.ir.interface(child).ok_or_else(unsupported).map_err(Failure::definite)?;
            add(run.ir, child, &mut patterns).map_err(Failure::definite)?;
        }
        run.each_apart(self.target(run.ir), |run, target| self.apply(run, target, &mut patterns))
    }

    fn apply(self, run: &mut Interpreter, target: OpId, patterns: &mut PatternSet) -> Outcome<Produced> {
        run.keep_apart_from_script(target)?;
        let config = greedy::Config {
            max_sweeps: self.max_iterations(run.ir).try_into().ok(),
            max_rewrites: self.max_num_rewrites(run.ir).try_into().ok(),
            ..greedy::Config::new(run.limits)
        };
        for _ in 0..MOST_CSE_ROUNDS {
            if !greedy::rewrite_within(&mut run.rewriter(), target, patterns, &config)? {
                return Err(Failure::silenceable(Diagnostic::error(
                    run.ir.loc(target),
                    "greedy pattern application failed",
                )));
            }
            if !(self.apply_cse(run.ir) && cse::eliminate(&mut run.rewriter(), target)) {
                return nothing();
            }
        }
        Err(run.definite("fixpoint iteration did not converge"))
    }
}
