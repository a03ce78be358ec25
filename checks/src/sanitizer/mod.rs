//! The expensive checks, as an observer of a run. Each costs what the step touched.

mod audit;
mod consumption;
mod validity;

use handhold_interp::{Access, Failure, Interpreter, Observer, PlannedStep, StepReport, StepSite};
use handhold_ir::{Diagnostic, Result, Severity, Watch};

use validity::{Listed, Validity};

#[derive(Default)]
pub struct Sanitizer {
    validity: Validity,
    listed: Listed,
    /// The running step has made changes that the journal no longer has.
    has_accepted_changes: bool,
    /// The step whose silenceable failure is on its way out, if it had changed the payload.
    dirty_failure: Option<StepSite>,
    /// Held back while a running `alternatives` may still take back what they are about.
    warnings: Vec<Diagnostic>,
    /// For each running `alternatives`, the state to go back to.
    attempts: Vec<(Validity, usize)>,
}

impl Sanitizer {
    fn flush_warnings(&mut self, run: &mut Interpreter) {
        if self.attempts.is_empty() {
            self.warnings.drain(..).for_each(|warning| run.emit(warning));
        }
    }
}

impl Observer for Sanitizer {
    fn allows_skipped_rejections(&self) -> bool {
        true
    }

    fn before_step(&mut self, run: &mut Interpreter, step: &PlannedStep) -> Result {
        if step.step.is_some_and(|step| step.access == Access::Writes) {
            self.validity.expect_valid()?;
        }
        if step.consumed.is_empty() { Ok(()) } else { consumption::consume_operands(run, step) }
    }

    /// Whatever looks wrong is left for the end of the step, which may yet put it right.
    fn accept_changes(&mut self, run: &mut Interpreter, step: &PlannedStep, watch: &Watch) -> bool {
        let is_clean = audit::is_beyond_doubt(run.ir, step, watch)
            && self.validity.verify_changes(run, watch, &mut self.listed).is_ok();
        self.has_accepted_changes |= is_clean;
        is_clean
    }

    fn after_change(&mut self, run: &mut Interpreter, report: &mut StepReport) -> Result {
        let has_accepted = std::mem::take(&mut self.has_accepted_changes);
        let Some(watch) = report.watch.filter(|watch| has_accepted || !run.ir.changes(watch).is_empty()) else {
            return Ok(());
        };
        audit::check(run, report.step, watch)?;
        self.validity.check_changes(run, watch, &mut self.listed);
        if let Some(failure) = &mut report.failure {
            failure.diagnostic_mut().help.push("the step had already changed the payload when it failed".to_owned());
            self.dirty_failure = Some(run.site());
        }
        Ok(())
    }

    fn after_step(&mut self, run: &mut Interpreter, _: &mut StepReport) -> Result {
        self.flush_warnings(run);
        Ok(())
    }

    fn on_definite_failure(&mut self, failure: &mut Failure) {
        if failure.diagnostic().code == Some(validity::CODE) {
            self.validity.blame(failure.diagnostic_mut());
        }
    }

    fn before_attempt(&mut self, _: &mut Interpreter) {
        self.attempts.push((self.validity.clone(), self.warnings.len()));
    }

    fn after_attempt(&mut self, _: &mut Interpreter, kept: bool) {
        if let Some((validity, warnings)) = self.attempts.pop().filter(|_| !kept) {
            (self.validity, self.dirty_failure) = (validity, None);
            self.warnings.truncate(warnings);
        }
    }

    fn on_suppressed(&mut self, run: &mut Interpreter, failure: &Failure) {
        let Some(site) = self.dirty_failure.take() else { return };
        let message = format!("`{}` changed the payload and then failed, and the script went on", site.short_name());
        let warning = Diagnostic::new(Severity::Warning, site.loc, message)
            .with_code("failed-but-modified")
            .with_story(site.loc, format!("{}{}", failure.diagnostic().message, site.context()))
            .with_help("run the step inside `transform.alternatives`, which takes the changes of a failure back");
        self.warnings.push(warning);
        self.flush_warnings(run);
    }

    fn finish(&mut self, run: &mut Interpreter) -> Result {
        self.validity.finish(run)
    }
}
