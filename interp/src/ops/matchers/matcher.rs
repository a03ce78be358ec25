//! Tries a named sequence on an op.

use handhold_ir::{BlockId, Ir, Name, OpId};
use smallvec::SmallVec;

use super::reference;
use crate::ops::callable::NamedSequence;
use crate::ops::predicates::OperationName;
use crate::types::checks_entities;
use crate::{Contents, Handles, Interpreter, OnFailure, Outcome};

pub(super) fn body_of(run: &Interpreter, path: &[Name]) -> Outcome<BlockId> {
    let body = NamedSequence::resolve(run.ir, run.op(), path).and_then(|sequence| sequence.block(run.ir));
    body.ok_or_else(|| run.definite(format!("unresolved external symbol {}", reference(path))))
}

/// A named sequence that a step tries on one op after another.
pub(super) struct Matcher {
    block: BlockId,
    /// The names that it admits, if testing those is the first thing that it does and no observer needs to see that.
    names: Option<SmallVec<[&'static str; 4]>>,
    has_run: bool,
}

impl Matcher {
    pub(super) fn new(run: &Interpreter, path: &[Name]) -> Outcome<Matcher> {
        let (block, ir): (BlockId, &Ir) = (body_of(run, path)?, run.ir);
        let candidate = ir.arguments(block).first().copied().filter(|&argument| !checks_entities(ir.ty(argument)));
        let test = ir.first_op(block).and_then(|first| ir.cast::<OperationName>(first));
        let guard = test.filter(|test| Some(test.operand_handle(ir)) == candidate && run.may_skip_rejections());
        Ok(Matcher { block, names: guard.map(|guard| guard.op_names(ir)), has_run: false })
    }

    /// What it yields, or `None` if it turns `op` down.
    pub(super) fn try_on(
        &mut self,
        run: &mut Interpreter,
        op: OpId,
        forwarded: impl Fn(&Interpreter) -> Handles,
    ) -> Outcome<Option<Handles>> {
        let is_hopeless = self.names.as_ref().is_some_and(|names| !names.contains(&run.ir.name(op)));
        if std::mem::replace(&mut self.has_run, true) && is_hopeless {
            // The block and its test count all the same, so that an observer cannot make a run pass its limit.
            return run.spend_step().and_then(|()| run.spend_step()).map(|()| None);
        }
        let mut arguments = forwarded(run);
        arguments.insert(0, Contents::from_iter([op]));
        let outcome = run.run_block(self.block, arguments, OnFailure::Reject);
        if let Some(sequence) = run.ir.contains_block(self.block).then(|| run.ir.block_owner(self.block)).flatten() {
            run.tell(|observer, run| observer.after_matcher(run, sequence, outcome.as_ref().err()));
        }
        match outcome {
            Ok(yielded) => Ok(Some(yielded)),
            Err(failure) if failure.is_silenceable() => Ok(None),
            Err(failure) => Err(failure),
        }
    }
}
