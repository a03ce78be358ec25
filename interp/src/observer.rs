//! What a run tells the world around it.

use handhold_ir::syntax::PrintOptions;
use handhold_ir::{Diagnostic, OpId, Result, Watch};

use crate::{Failure, Interpreter, PlannedStep};

/// Where a script's remarks, warnings and printed IR go.
pub trait Output {
    fn diagnostic(&mut self, diagnostic: Diagnostic);

    fn print(&mut self, text: &str);

    /// How `transform.print` writes IR, where the op does not say otherwise.
    fn print_options(&self) -> PrintOptions {
        PrintOptions::default()
    }
}

/// A step that has run.
pub struct StepReport<'a> {
    pub step: &'a PlannedStep,
    /// Reads the step's changes from the journal. A step that delegates has none of its own.
    pub watch: Option<&'a Watch>,
    pub failure: Option<&'a mut Failure>,
}

/// Watches a run. An error from any method ends the run, and no script can suppress it.
#[allow(unused_variables)]
pub trait Observer {
    /// The step's operands have passed the generation check.
    fn before_step(&mut self, run: &mut Interpreter, step: &PlannedStep) -> Result {
        Ok(())
    }

    /// A step with many targets offers its changes so far, so that the journal can drop them. If every observer returns
    /// true, the step's report has only the later ones.
    fn accept_changes(&mut self, run: &mut Interpreter, step: &PlannedStep, watch: &Watch) -> bool {
        false
    }

    /// What the step consumed is stale, but handles have not yet followed its changes, and its results are not bound.
    fn after_change(&mut self, run: &mut Interpreter, report: &mut StepReport) -> Result {
        Ok(())
    }

    /// The step is over, and its results are bound.
    fn after_step(&mut self, run: &mut Interpreter, report: &mut StepReport) -> Result {
        Ok(())
    }

    /// The running step has failed definitely, and is the first to.
    fn on_definite_failure(&mut self, failure: &mut Failure) {}

    /// The running step has tried the named sequence `matcher` on one candidate.
    fn after_matcher(&mut self, run: &mut Interpreter, matcher: OpId, rejection: Option<&Failure>) {}

    /// If every observer returns true, a matcher that starts by testing the name of its op is not run on ops of other
    /// names, but for the first op of each walk.
    fn allows_skipped_rejections(&self) -> bool {
        false
    }

    /// A branch of `alternatives` begins.
    fn before_attempt(&mut self, run: &mut Interpreter) {}

    /// The branch that began last has ended; unless it was kept, the payload and the handles are as they were.
    fn after_attempt(&mut self, run: &mut Interpreter, kept: bool) {}

    /// The script suppressed a silenceable failure, and goes on with whatever it had changed.
    fn on_suppressed(&mut self, run: &mut Interpreter, failure: &Failure) {}

    /// The script has run to its end.
    fn finish(&mut self, run: &mut Interpreter) -> Result {
        Ok(())
    }
}
