//! Warnings for steps and matchers that did nothing, however often they ran.

use handhold_interp::ops::matchers::CollectMatching;
use handhold_interp::ops::{navigation::Select, pdl::PdlMatch, search::Match};
use handhold_interp::{Access, Failure, Interpreter, Observer, OnFailure, PlannedStep, StepReport, handle_name};
use handhold_ir::{Diagnostic, OpId, Result, Severity, Watch};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// An observer that keeps, for each step and matcher, a warning until it has had an effect.
#[derive(Default)]
pub struct NoEffect(IndexMap<OpId, Option<Diagnostic>, FxBuildHasher>);

impl NoEffect {
    pub fn warnings(self) -> impl Iterator<Item = Diagnostic> {
        self.0.into_values().flatten()
    }

    fn record(&mut self, run: &Interpreter, op: OpId, is_idle: bool, message: impl FnOnce() -> String) {
        let warn = || Diagnostic::new(Severity::Warning, run.ir.loc(op), message()).with_code("no-effect");
        if is_idle {
            self.0.entry(op).or_insert_with(|| Some(warn()));
        } else {
            self.0.insert(op, None);
        }
    }
}

/// Finding nothing is a matcher's everyday work.
fn is_in_matcher(run: &Interpreter) -> bool {
    run.frames().iter().any(|frame| frame.on_failure == OnFailure::Reject)
}

impl Observer for NoEffect {
    fn allows_skipped_rejections(&self) -> bool {
        true
    }

    fn before_step(&mut self, run: &mut Interpreter, step: &PlannedStep) -> Result {
        let acts = step.step.is_some_and(|kind| {
            kind.access == Access::Writes || (kind.access == Access::Delegates && !kind.is_matcher)
        });
        if let Some(&target) =
            run.ir.operands(step.op).first().filter(|_| acts && !run.ir.is::<CollectMatching>(step.op))
        {
            let message = || format!("'{}' op does nothing: {} is empty", step.name, handle_name(run.ir, target));
            self.record(run, step.op, run.contents(target).is_empty(), message);
        }
        Ok(())
    }

    fn accept_changes(&mut self, _: &mut Interpreter, _: &PlannedStep, _: &Watch) -> bool {
        true
    }

    fn after_step(&mut self, run: &mut Interpreter, report: &mut StepReport) -> Result {
        let (ir, op) = (&*run.ir, report.step.op);
        let searches = ir.is::<Match>(op) || ir.is::<PdlMatch>(op) || ir.is::<Select>(op);
        if searches && report.failure.is_none() && !is_in_matcher(run) {
            let is_empty = ir.results(op).iter().all(|&result| run.contents(result).is_empty());
            self.record(run, op, is_empty, || format!("'{}' op found nothing", report.step.name));
        }
        Ok(())
    }

    fn after_matcher(&mut self, run: &mut Interpreter, matcher: OpId, rejection: Option<&Failure>) {
        let name = || run.ir.symbol_name(matcher).map_or("", |name| name.as_str());
        self.record(run, matcher, rejection.is_some(), || format!("the matcher @{} never matched", name()));
    }
}
