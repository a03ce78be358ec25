//! The static check: what can be said of a script without its payload.
//!
//! It runs the script on abstract handles. `heap` holds what is known of each, `steps` works out how each op's results
//! relate to its operands, and `flow` follows includes, loops, branches and matchers. What is certain whenever the
//! handle is not empty is an error; what depends on the payload is a warning. Nothing is assumed of an unknown op.

mod flow;
mod heap;
mod kinds;
mod lints;
mod overlap;
mod relatives;
mod steps;

use std::collections::BTreeMap;

use handhold_interp::Origin;
use handhold_interp::ops::callable::NamedSequence;
use handhold_ir::{Diagnostic, Ir, Loc, OpId, verify_fields, verify_ops};
use indexmap::IndexMap;

/// What a team says of one of its own ops.
#[derive(Clone, Default, Debug)]
pub struct OpDeclaration {
    /// The positions of the operands that it consumes.
    pub consumes: Vec<usize>,
    /// Where the ops of each result come from. The last entry goes for any further results.
    pub results: Vec<Origin>,
}

#[derive(Clone, Default, Debug)]
pub struct Settings {
    pub ops: BTreeMap<String, OpDeclaration>,
    /// Named sequences that are run from outside, besides `__transform_main`.
    pub entry_points: Vec<String>,
}

#[derive(Default, Debug)]
pub struct Report {
    /// In the order of the text.
    pub findings: Vec<Diagnostic>,
    /// Named sequences and top-level transform ops.
    pub scripts: usize,
    /// The ops that nothing is known of, and the sequences that are only declared, with how often each is used.
    pub unknown: BTreeMap<String, usize>,
}

/// One finding for each place and code: the gravest, and of those the first.
#[derive(Default)]
struct Findings(IndexMap<(Loc, Option<&'static str>), Diagnostic>);

impl Findings {
    fn add(&mut self, finding: Diagnostic) {
        let kept = self.0.entry((finding.loc, finding.code)).or_insert_with(|| finding.clone());
        if finding.severity > kept.severity {
            *kept = finding;
        }
    }

    /// For the errors of the parser and the verifier.
    fn add_invalid(&mut self, mut error: Diagnostic) {
        error.code.get_or_insert("invalid-script");
        self.add(error);
    }
}

/// The named sequences and top-level transform ops in a skimmed module.
pub fn scripts_in(ir: &Ir, module: OpId) -> Vec<OpId> {
    let is_module = |op: OpId| ir.is::<handhold_ir::builtin::Module>(op);
    ir.pre_order(module).into_iter().filter(|&op| !is_module(op) && ir.parent_op(op).is_some_and(is_module)).collect()
}

/// Checks the scripts in a module that [`skim`](handhold_ir::syntax::skim) gave, along with `syntax_errors`.
pub fn check(ir: &Ir, module: OpId, syntax_errors: Vec<Diagnostic>, settings: &Settings) -> Report {
    let (mut findings, mut report) = (Findings::default(), Report::default());
    let (scripts, malformed) = (scripts_in(ir, module), verify_fields(ir, module));
    report.scripts = scripts.len();
    let (is_whole, is_readable) = (syntax_errors.is_empty(), malformed.is_empty());
    syntax_errors.into_iter().chain(malformed).for_each(|error| findings.add_invalid(error));
    if is_readable {
        for op in ir.pre_order(module) {
            // A sequence that did not parse is not there for others to name.
            let errors =
                verify_ops(ir, &[op]).err().filter(|error| is_whole || error.code != Some("unresolved-symbol"));
            errors.into_iter().for_each(|error| findings.add_invalid(error));
            lints::count_unknown(ir, op, settings, &mut findings, &mut report);
            lints::check_op(ir, op, &mut findings);
        }
        NamedSequence::all_in(ir, module)
            .into_iter()
            .flat_map(|sequence| sequence.warnings(ir))
            .for_each(|warning| findings.add(warning));
        lints::find_unreachable(ir, &scripts, settings, &mut findings);
        flow::analyse(ir, &scripts, settings, &mut findings);
    }
    report.findings = findings.0.into_values().collect();
    report.findings.sort_by_key(|finding| finding.loc.position());
    report
}
