//! A check of runs, and a check of scripts.

use handhold::checks::{Check, Method};
use handhold::interp::{Interpreter, Observer, PlannedStep, StepReport};
use handhold::ir::{Change, Diagnostic, Ir, OpId, Result, Severity, Watch};

use crate::{Identity, SwapOperands};

pub static COPIED_IDENTITY: Check = Check {
    code: "copied-identity",
    page: "# copied-identity\n\nA step made a `demo.identity`, as one does that copies it.\n",
    method: Method::Watch(|| Box::new(CopiedIdentity)),
};

struct CopiedIdentity;

fn new_identity(ir: &Ir, watch: &Watch) -> Option<OpId> {
    ir.changes(watch).iter().find_map(|change| match *change {
        Change::OpCreated(op) if ir.contains_op(op) && ir.is::<Identity>(op) => Some(op),
        _ => None,
    })
}

impl Observer for CopiedIdentity {
    /// Without this, the journal would keep all changes of a step with many targets.
    fn accept_changes(&mut self, run: &mut Interpreter, _: &PlannedStep, watch: &Watch) -> bool {
        new_identity(run.ir, watch).is_none()
    }

    fn after_change(&mut self, run: &mut Interpreter, report: &mut StepReport) -> Result {
        if let Some(op) = report.watch.and_then(|watch| new_identity(run.ir, watch)) {
            let warning = Diagnostic::new(Severity::Warning, report.step.loc, "this step makes an identity");
            run.emit(warning.with_code(COPIED_IDENTITY.code).with_story(run.ir.loc(op), "it comes from here"));
        }
        Ok(())
    }
}

pub static SWAPPED_BACK: Check = Check {
    code: "swapped-back",
    page: "# swapped-back\n\nTwo swaps in a row undo each other.\n",
    method: Method::Lint(swapped_back),
};

fn swapped_back(ir: &Ir, op: OpId) -> Vec<Diagnostic> {
    let target = |op: OpId| ir.cast::<SwapOperands>(op).map(|swap| swap.target(ir));
    let undoes = target(op).is_some() && target(op) == ir.previous_op(op).and_then(target);
    let warning = || Diagnostic::new(Severity::Warning, ir.loc(op), "this undoes the swap before it");
    Vec::from_iter(undoes.then(|| warning().with_code(SWAPPED_BACK.code)))
}
