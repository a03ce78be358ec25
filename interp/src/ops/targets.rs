//! What steps over rewrites share: ways to refuse a target, and sizes that come as parameters or as handles to ops.

use handhold_dialects::common::Index;
use handhold_dialects::linalg::Structured;
use handhold_ir::{Diagnostic, Ir, Op, OpId, ValueId};

use crate::{Entity, Failure, Interpreter, Outcome};

/// The result of `op`, if it has only one and that is an index.
pub(super) fn index_result(ir: &Ir, op: OpId) -> Option<ValueId> {
    let &[result] = ir.results(op) else { return None };
    ir.ty(result).is_index().then_some(result)
}

impl Interpreter<'_> {
    /// A silenceable failure at the running step, about `target`.
    pub(crate) fn refuse(&self, target: OpId, message: impl Into<String>) -> Failure {
        self.silenceable(message).with_note(self.ir.loc(target), "target op")
    }

    /// Reports `error` itself, and gives the failure of the step that met it, which a script may suppress.
    pub(crate) fn report_and_refuse(&mut self, error: Diagnostic, target: OpId, message: &str) -> Failure {
        let cause = Failure::from(error);
        if !cause.is_silenceable() {
            return cause;
        }
        cause.into_diagnostics().for_each(|error| self.emit(error));
        self.refuse(target, message)
    }

    pub(crate) fn wrong_kind(&self, target: OpId) -> Failure {
        self.silenceable("transform applied to the wrong op kind")
            .with_note(self.ir.loc(target), "when applied to this op")
    }

    pub(crate) fn expect_loop(&self, target: OpId) -> Outcome {
        if self.ir.is_loop(target) { Ok(()) } else { Err(self.wrong_kind(target)) }
    }

    /// The typed view of a payload op, which the step can only work on if it is a `T`.
    pub(crate) fn target<T: Op>(&self, target: OpId) -> Outcome<T> {
        self.ir.cast(target).ok_or_else(|| self.wrong_kind(target))
    }

    pub(crate) fn structured(&self, target: OpId) -> Outcome<Structured> {
        Structured::of(self.ir, target).ok_or_else(|| self.wrong_kind(target))
    }

    /// A silenceable failure at the payload op `target`.
    pub(crate) fn refuse_at(&self, target: OpId, message: impl Into<String>) -> Failure {
        Failure::silenceable(
            Diagnostic::error(self.ir.loc(target), message).with_story(self.loc(), "while running this step"),
        )
    }

    /// Makes a rewrite's refusal a definite failure at the running step.
    pub(crate) fn fatal(&self, refusal: Diagnostic) -> Failure {
        Failure::definite(Failure::from(refusal).at_step(self.loc()).diagnostic().clone())
    }

    /// The size that each entity of `handle` stands for.
    pub(crate) fn sizes(&self, handle: ValueId) -> Outcome<Vec<Index>> {
        let size = |entity: Entity| match (entity.op(), entity.param()) {
            (Some(op), _) => index_result(self.ir, op)
                .map(Index::Dynamic)
                .ok_or_else(|| self.refuse(op, "expected sizes to be produced by ops with a single index-type result")),
            (_, param) => param
                .and_then(|param| param.as_int())
                .map(Index::Static)
                .ok_or_else(|| self.definite("expected the parameter to be an integer")),
        };
        self.contents(handle).entities().map(size).collect()
    }

    /// A list whose dynamic entries are handles to one size each.
    pub(crate) fn mixed_sizes(&self, statics: &[i64], handles: &[ValueId]) -> Outcome<Vec<Index>> {
        let size = |entry: Index| match entry.as_value().map(|handle| self.sizes(handle)).transpose()?.as_deref() {
            None => Ok(entry),
            Some(&[size]) => Ok(size),
            Some(sizes) => Err(self.silenceable(format!(
                "handle must be mapped to exactly one payload op or parameter, not {}",
                sizes.len()
            ))),
        };
        Index::join(statics, handles).into_iter().map(size).collect()
    }
}
