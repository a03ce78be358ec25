//! What a running step, or an observer, may ask of the interpreter.

use std::any::Any;
use std::fmt::Display;

use handhold_ir::syntax::{PrintOptions, print};
use handhold_ir::{Attr, Diagnostic, Ir, Loc, OpId, Rewriter, Severity, Traits, ValueId};
use handhold_rewrites::Limits;
use smallvec::SmallVec;

use crate::{Contents, Entity, Failure, Frame, Handle, HandleId, Interpreter, Outcome, StepSite};

/// The op as errors quote it.
pub(crate) fn op_text(ir: &Ir, op: OpId) -> String {
    let options = PrintOptions { generic: true, local_scope: true, skip_regions: true, ..PrintOptions::default() };
    print(ir, op, &options).trim_end().to_owned()
}

/// Operands and results.
impl Interpreter<'_> {
    pub fn handle_id(&self, value: ValueId) -> Option<HandleId> {
        self.bindings.get(&value).copied()
    }

    pub fn handle_by_id(&self, id: HandleId) -> Option<&Handle> {
        self.handles.get(id)
    }

    /// The handle of a script value, if that is bound.
    pub fn handle(&self, value: ValueId) -> Option<&Handle> {
        self.handles.get(self.handle_id(value)?)
    }

    pub fn contents(&self, value: ValueId) -> &Contents {
        static EMPTY: std::sync::LazyLock<Contents> = std::sync::LazyLock::new(Contents::default);
        self.handle(value).map_or(&EMPTY, |handle| &handle.contents)
    }

    /// A copy of what each of `values` holds, to pass to a block.
    pub fn arguments(&self, values: &[ValueId]) -> crate::Handles {
        values.iter().map(|&value| self.contents(value).clone()).collect()
    }

    pub fn ops(&self, handle: ValueId) -> SmallVec<[OpId; 4]> {
        self.contents(handle).entities().filter_map(Entity::op).collect()
    }

    pub fn values(&self, handle: ValueId) -> SmallVec<[ValueId; 4]> {
        self.contents(handle).entities().filter_map(Entity::value).collect()
    }

    pub fn params(&self, handle: ValueId) -> SmallVec<[Attr; 4]> {
        self.contents(handle).entities().filter_map(Entity::param).collect()
    }

    /// The handle's op, if it holds exactly one.
    pub fn single_op(&self, handle: ValueId) -> Option<OpId> {
        let mut entities = self.contents(handle).entities();
        entities.next().filter(|_| entities.next().is_none())?.op()
    }

    /// Sets one result of the running step.
    pub fn set<T: Into<Entity>>(&mut self, result: ValueId, entities: impl IntoIterator<Item = T>) {
        self.results.push((result, entities.into_iter().collect()));
    }

    /// Sets the running step's results, from position `first` on.
    pub fn set_results(&mut self, first: usize, contents: impl IntoIterator<Item = Contents>) {
        let results = self.ir.results(self.op()).iter().skip(first).copied();
        self.results.extend(results.zip(contents));
    }

    /// Brings [`Interpreter::holders`] up to date.
    pub fn index_handles(&mut self) {
        self.handles.index();
    }

    /// The handles that hold `entity` and are not stale, as of the last [`Interpreter::index_handles`].
    pub fn holders(&self, entity: Entity) -> impl Iterator<Item = HandleId> {
        self.handles.holders(entity).map(|holder| holder.handle)
    }

    /// False only if [`Interpreter::holders`] is empty for every value, as it is in most scripts.
    pub fn may_hold_values(&self) -> bool {
        self.handles.has_held_values
    }

    /// What it costs to read all of [`Interpreter::handles`]: their number, and that of their entries.
    pub fn handle_load(&self) -> usize {
        self.owned.len() + self.handles.entry_count()
    }

    /// Every handle, bound or pinned, oldest first.
    pub fn handles(&self) -> impl Iterator<Item = (HandleId, &Handle)> {
        self.owned.iter().filter_map(|&id| Some((id, self.handles.get(id)?)))
    }
}

/// The running step and its surroundings.
impl Interpreter<'_> {
    /// The transform op that is running.
    pub fn op(&self) -> OpId {
        self.frames.last().map_or(self.root, |frame| frame.step)
    }

    pub fn loc(&self) -> Loc {
        if self.ir.contains_op(self.op()) { self.ir.loc(self.op()) } else { Loc::UNKNOWN }
    }

    /// The op that the script was applied to.
    pub fn root(&self) -> OpId {
        self.root
    }

    /// The running blocks, outermost first.
    pub fn frames(&self) -> &[Frame] {
        &self.frames
    }

    /// Says whether the running step will run its block again after the next time.
    pub fn will_repeat(&mut self, will_repeat: bool) {
        self.frames.last_mut().into_iter().for_each(|frame| frame.will_repeat = will_repeat);
    }

    pub fn site(&self) -> StepSite {
        let call = |pair: &[Frame]| {
            let callee = self.ir.block_owner(pair[1].block).filter(|&owner| self.ir.has(owner, Traits::FUNCTION))?;
            Some((self.ir.symbol_name(callee)?, self.ir.loc(pair[0].step)))
        };
        StepSite {
            loc: self.ir.loc(self.op()),
            name: self.ir.name(self.op()),
            calls: self.frames.windows(2).rev().filter_map(call).collect(),
        }
    }

    /// Adds the calls that led to the running step to the story.
    pub fn with_call_stack(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        const MOST_SHOWN: usize = 16;
        if self.frames.iter().all(|frame| self.ir.contains_op(frame.step)) {
            for (callee, from) in self.site().calls.into_iter().take(MOST_SHOWN) {
                diagnostic = diagnostic.with_story(from, format!("in @{callee}, called from here"));
            }
        }
        diagnostic
    }

    pub fn rewriter(&mut self) -> Rewriter<'_> {
        Rewriter::new(self.ir)
    }

    /// The parent of a payload op as the script sees it: the scope of a running `alternatives` has none.
    pub fn parent_op(&self, op: OpId) -> Option<OpId> {
        self.ir.parent_op(op).filter(|_| !self.fences.contains(&op))
    }

    /// State of type `T` that an extension keeps for the length of the run.
    pub fn extension<T: Any + Default>(&mut self) -> &mut T {
        if !self.extensions.iter().any(|state| state.is::<T>()) {
            self.extensions.push(Box::<T>::default());
        }
        self.extensions.iter_mut().find_map(|state| state.downcast_mut()).expect("it was just added")
    }
}

/// Diagnostics and limits.
impl Interpreter<'_> {
    pub fn emit(&mut self, diagnostic: Diagnostic) {
        self.output.diagnostic(diagnostic);
    }

    pub fn remark(&mut self, loc: Loc, message: impl Into<String>) {
        self.emit(Diagnostic::new(Severity::Remark, loc, message));
    }

    pub fn print(&mut self, text: &str) {
        self.output.print(text);
    }

    /// A silenceable failure at the running step.
    pub fn silenceable(&self, message: impl Into<String>) -> Failure {
        Failure::silenceable(Diagnostic::error(self.loc(), message))
    }

    /// A definite failure at the running step.
    pub fn definite(&self, message: impl Into<String>) -> Failure {
        Failure::definite(Diagnostic::error(self.loc(), message))
    }

    pub fn unsupported(&self, what: impl Display) -> Failure {
        Failure::definite(Diagnostic::unsupported(self.loc(), what))
    }

    /// Fails if `target` holds the running step, which rewriting it could change.
    pub(crate) fn keep_apart_from_script(&self, target: OpId) -> Outcome {
        if self.frames.iter().any(|frame| self.ir.encloses(target, frame.step)) {
            let failure = self.definite("cannot apply transform to itself (or one of its ancestors)");
            return Err(failure.with_note(self.ir.loc(target), "target payload op"));
        }
        Ok(())
    }

    /// Fails if handles may not hold `more` further entries.
    pub(crate) fn reserve_entries(&self, more: usize) -> Outcome {
        match self.handles.entry_count().saturating_add(more) > self.limits.handle_entries {
            true => Err(self.past_limit("handles would hold", self.limits.handle_entries, "entries", "handle-entries")),
            false => Ok(()),
        }
    }

    /// Fails if the payload may not grow by `more` ops.
    pub(crate) fn check_growth(&self, more: usize) -> Outcome {
        match self.ir.op_count().saturating_add(more) > self.most_ops {
            true => Err(self.past_limit("the payload would grow by", self.limits.new_ops, "ops", "new-ops")),
            false => Ok(()),
        }
    }

    pub(crate) fn past_limit(&self, what: &str, limit: impl Display, unit: &str, flag: &str) -> Failure {
        let error = Diagnostic::error(self.loc(), format!("{what} more than {limit} {unit}"));
        Failure::definite(
            error.with_code(Limits::EXCEEDED).with_help(format!("if that is meant, raise `--max-{flag}`")),
        )
    }
}
