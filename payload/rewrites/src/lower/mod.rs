//! Lowers structured ops to loops, affine ops to `scf` and `arith`, and `scf` to branches.

mod affine;
mod control_flow;
mod indices;
mod loops;

pub use control_flow::SCF_TO_BRANCHES;
pub(crate) use control_flow::lower_execute_region;
pub use loops::structured_to_loops;

use crate::passes::Pass;
use crate::{PatternSet, canonicalize, greedy};

pub(crate) const PASSES: &[Pass] = &[
    Pass::new("convert-linalg-to-loops", |rewriter, op, _, limits| {
        let mut patterns = PatternSet::from(loops::PATTERNS);
        canonicalize::AFTER_LOWERING_TO_LOOPS.iter().for_each(|more| patterns.add(more));
        greedy::rewrite_within(rewriter, op, &mut patterns, &greedy::Config::new(*limits)).map(drop)
    }),
    Pass::new("lower-affine", |rewriter, op, _, _| affine::lower_within(rewriter, op)),
    Pass::new("convert-scf-to-cf", |rewriter, op, _, _| control_flow::lower_within(rewriter, op)),
];
