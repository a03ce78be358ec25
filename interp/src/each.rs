//! Steps that work through their targets one by one.

use handhold_ir::{Diagnostic, OpId, Use, ValueId};
use smallvec::SmallVec;

use crate::types::{HandleKind, handle_kind};
use crate::{Contents, Entity, Failure, Interpreter, Outcome, consumes};

/// A step with many targets settles its changes whenever the journal has about this many entries.
const INSTALMENT: usize = 1 << 14;

/// What a step made of one target: an entity, or [`Entity::Nothing`], for each of its results.
pub type Produced = SmallVec<[Entity; 4]>;

/// The outcome for one target of a step that has no results.
pub fn nothing() -> Outcome<Produced> {
    Ok(Produced::new())
}

/// Lists what a step made of one target: `produced![tiled, loop]`.
#[macro_export]
macro_rules! produced {
    ($($entity:expr),* $(,)?) => { $crate::Produced::from_slice(&[$($crate::Entity::from($entity)),*]) };
}

impl Interpreter<'_> {
    /// Applies `apply` to each op of `targets`, and sets each result of the running step to what they produce.
    /// A silenceable failure on one target does not stop the others.
    pub fn each(&mut self, targets: ValueId, apply: impl FnMut(&mut Self, OpId) -> Outcome<Produced>) -> Outcome {
        self.work_through(targets, None, apply)
    }

    /// As [`Interpreter::each`], for an `apply` that keeps no payload IDs from one target to the next. What it erases
    /// can then be freed as the step goes, which bounds the memory that a step on many targets takes.
    pub(crate) fn each_apart(
        &mut self,
        targets: ValueId,
        apply: impl FnMut(&mut Self, OpId) -> Outcome<Produced>,
    ) -> Outcome {
        // Other operands would change under the step.
        let is_only_operand = self.ir.operands(self.op()).len() == 1;
        self.work_through(targets, is_only_operand.then_some(INSTALMENT), apply)
    }

    fn work_through(
        &mut self,
        targets: ValueId,
        mut instalment: Option<usize>,
        mut apply: impl FnMut(&mut Self, OpId) -> Outcome<Produced>,
    ) -> Outcome {
        let (op, step_loc) = (self.op(), self.loc());
        let mut columns: SmallVec<[Vec<Entity>; 2]> = self.ir.results(op).iter().map(|_| Vec::new()).collect();
        let mut failures = None;
        let ops = self.ops(targets);
        for (position, &target) in ops.iter().enumerate() {
            // An instalment looks at every target, so it must be at least that large.
            if instalment.is_some_and(|least| self.unsettled_changes() >= least.max(ops.len())) {
                let mut needed = columns.iter().flatten().copied().chain(ops[position..].iter().map(|&op| op.into()));
                if !(needed.all(|entity: Entity| entity.exists(self.ir)) && self.settle_early()?) {
                    instalment = None;
                }
            }
            if !self.ir.contains_op(target) {
                self.skip_erased_target(targets, target)?;
                continue;
            }
            let loc = self.ir.loc(target);
            match apply(self, target) {
                Ok(produced) => {
                    self.check_produced(&produced).map_err(|error| error.with_note(loc, "when applied to this op"))?;
                    columns.iter_mut().zip(produced).for_each(|(column, entity)| column.push(entity));
                }
                Err(failure) => failure.at_step(step_loc).gather(&mut failures)?,
            }
            self.check_growth(0)?;
        }
        self.set_results(0, columns.into_iter().map(Contents::from_iter));
        failures.map_or(Ok(()), Err)
    }

    /// A step that only reads its targets passes over one that it has erased; one that consumes them must not.
    fn skip_erased_target(&self, targets: ValueId, target: OpId) -> Outcome {
        let position = self.ir.operands(self.op()).iter().position(|&operand| operand == targets);
        if !position.is_some_and(|position| consumes(self.ir, Use::new(self.op(), position))) {
            return Ok(());
        }
        self.still_there(target).map(drop)
    }

    /// For a step that loops over its targets itself: `target`, unless the work on an earlier one has erased it.
    pub fn still_there(&self, target: OpId) -> Outcome<OpId> {
        if self.ir.contains_op(target) {
            return Ok(target);
        }
        let error =
            Diagnostic::error(self.loc(), "op has erased one of its own targets while working on an earlier one")
                .with_code("dangling-handle")
                .with_story(self.ir.loc(target), format!("this `{}` was still to be done", self.ir.name(target)));
        Err(Failure::definite(error))
    }

    fn check_produced(&self, produced: &[Entity]) -> Outcome {
        let (name, results) = (self.ir.name(self.op()), self.ir.results(self.op()));
        if produced.len() != results.len() {
            let (expected, found) = (results.len(), produced.len());
            return Err(self.definite(format!(
                "application of {name} expected to produce {expected} results (actually produced {found})."
            )));
        }
        for (index, (&entity, &result)) in produced.iter().zip(results).enumerate() {
            let expected = match (handle_kind(self.ir.ty(result)), entity) {
                (_, Entity::Nothing) | (None, _) => continue,
                (Some(HandleKind::Op), _) if entity.op().is_none() => "an Operation *",
                (Some(HandleKind::Value), _) if entity.value().is_none() => "a Value",
                (Some(HandleKind::Param), _) if entity.param().is_none() => "an Attribute",
                _ => continue,
            };
            return Err(
                self.definite(format!("application of {name} expected to produce {expected} for result #{index}"))
            );
        }
        Ok(())
    }
}
