//! How far the generated cases reach.

use std::collections::{BTreeMap, BTreeSet};

use handhold::interp::{Interpreter, Observer, PlannedStep, StepReport};
use handhold::ir::Result;

use crate::case::Said;

#[derive(Default, Debug)]
pub struct Statistics {
    /// Scripts that ran.
    pub scripts: usize,
    /// Of those, the ones that changed the payload in three steps or more.
    pub deep: usize,
    /// Injected faults that touched a tracked op.
    pub faults: usize,
    /// Stale uses that `check` called certain, and that a run then reported.
    pub confirmed: usize,
    /// Scripts on which both Handhold and `mlir-opt` gave a verdict.
    pub compared: usize,
    /// Times that a changed function was evaluated and compared with its original.
    pub validated: usize,
    /// For each code, the scripts that gave it.
    pub findings: BTreeMap<&'static str, usize>,
    ran: BTreeSet<&'static str>,
}

/// Notes what one run did.
#[derive(Default)]
pub(crate) struct Recorder {
    pub(crate) running: &'static str,
    ran: Vec<&'static str>,
    changes: usize,
    /// Of silenceable findings, which a script may suppress.
    codes: BTreeSet<&'static str>,
}

impl Observer for Recorder {
    fn before_step(&mut self, _: &mut Interpreter, step: &PlannedStep) -> Result {
        self.running = step.name;
        self.ran.push(step.name);
        Ok(())
    }

    fn after_step(&mut self, run: &mut Interpreter, report: &mut StepReport) -> Result {
        self.changes += usize::from(report.watch.is_some_and(|watch| !run.ir.changes(watch).is_empty()));
        self.codes.extend(report.failure.as_ref().and_then(|failure| failure.diagnostic().code));
        Ok(())
    }
}

impl Statistics {
    pub(crate) fn add(&mut self, mut recorder: Recorder, said: &Said) {
        self.scripts += 1;
        self.deep += usize::from(recorder.changes >= 3);
        self.ran.extend(recorder.ran);
        recorder.codes.extend(said.errors.iter().chain(&said.warnings).filter_map(|finding| finding.code));
        recorder.codes.into_iter().for_each(|code| *self.findings.entry(code).or_default() += 1);
    }

    pub(crate) fn report(&self, steps: impl Iterator<Item = &'static str>) -> String {
        let Statistics { scripts, faults, confirmed, compared, validated, findings, .. } = self;
        let (deep, never): (usize, Vec<&str>) =
            (100 * self.deep / scripts.max(&1), steps.filter(|step| !self.ran.contains(step)).collect());
        format!(
            "{scripts} scripts, {deep}% of which changed the payload in three steps or more\n\
             {faults} faults caught, {confirmed} certain uses confirmed, {compared} scripts compared with mlir-opt, {validated} functions validated\n\
             findings: {findings:?}\nnever ran: {never:?}"
        )
    }
}
