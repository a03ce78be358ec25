//! The passes that tidy the inside of any op.

use handhold_ir::{Diagnostic, OpId, Result, Rewriter, ensure};

use super::{Pass, PassOptions};
use crate::{Limits, PatternSet, canonicalize, cse, greedy, invariants};

pub(super) const PASSES: &[Pass] = &[
    Pass {
        options: &[
            "top-down",
            "region-simplify",
            "max-iterations",
            "max-num-rewrites",
            "test-convergence",
            "disable-patterns",
            "enable-patterns",
        ],
        ..Pass::new("canonicalize", run_canonicalize)
    },
    Pass::new("cse", |rewriter, op, _, _| {
        cse::eliminate(rewriter, op);
        Ok(())
    }),
    Pass::new("loop-invariant-code-motion", |rewriter, op, _, _| {
        invariants::hoist_within(rewriter, op);
        Ok(())
    }),
];

fn run_canonicalize(rewriter: &mut Rewriter, op: OpId, options: &PassOptions, limits: &Limits) -> Result {
    let loc = rewriter.loc(op);
    if options.list("disable-patterns").chain(options.list("enable-patterns")).next().is_some() {
        return Err(Diagnostic::unsupported(loc, "choosing canonicalization patterns by name"));
    }
    let config = greedy::Config {
        top_down: options.flag("top-down", true)?,
        simplify_regions: options
            .choice("region-simplify", &[("normal", Some(true)), ("disabled", Some(false)), ("aggressive", None)])?
            .ok_or_else(|| Diagnostic::unsupported(loc, "`region-simplify=aggressive`"))?,
        merge_blocks: false,
        max_sweeps: options.value("max-iterations", 10i64)?.try_into().ok(),
        max_rewrites: options.value("max-num-rewrites", -1i64)?.try_into().ok(),
        limits: *limits,
    };
    let mut patterns = PatternSet::default();
    canonicalize::add_patterns(rewriter.registry(), &mut patterns);
    let settled = greedy::rewrite_within(rewriter, op, &mut patterns, &config)?;
    ensure!(settled || !options.flag("test-convergence", false)?, loc, "canonicalization did not converge");
    Ok(())
}
