//! Shows on a terminal where a long run is.

use std::time::Duration;

use handhold_interp::{Interpreter, Observer, PlannedStep};
use handhold_ir::Result;
use indicatif::{ProgressBar, ProgressFinish};

const QUIET_AT_FIRST: Duration = Duration::from_secs(1);

pub struct Progress {
    spinner: ProgressBar,
    steps: u64,
}

impl Progress {
    /// Nothing where standard error is not a terminal.
    pub fn on_terminal() -> Option<Progress> {
        let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        (!spinner.is_hidden()).then_some(Progress { spinner, steps: 0 })
    }
}

impl Observer for Progress {
    fn allows_skipped_rejections(&self) -> bool {
        true
    }

    fn before_step(&mut self, _: &mut Interpreter, step: &PlannedStep) -> Result {
        self.steps += 1;
        if self.spinner.elapsed() > QUIET_AT_FIRST {
            self.spinner.set_message(format!("step {}: {} at line {}", self.steps, step.name, step.loc.line()));
        }
        Ok(())
    }
}
