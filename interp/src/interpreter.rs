//! Runs blocks and steps.

use std::any::Any;
use std::sync::Arc;

use handhold_ir::{BlockId, Diagnostic, Ir, OpId, Result, ValueId, Watch};
use handhold_rewrites::Limits;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::handles::HandleTable;
use crate::plan::Plan;
use crate::step::Body;
use crate::{Access, Consumption, Contents, Failure, HandleId, Observer, Outcome, Output, PlannedStep, Stale, Step};
use crate::{StepReport, types};

/// The handles that a block takes or yields.
pub type Handles = SmallVec<[Contents; 2]>;

/// What a step has set its results to.
type Results = SmallVec<[(ValueId, Contents); 2]>;

/// What a block does when one of its steps fails silenceably.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum OnFailure {
    Propagate,
    Suppress,
    /// Propagates, and takes only steps that may stand in a matcher. Failing is what a matcher is for.
    Reject,
    /// Stops, and yields what is bound by then.
    Abandon,
}

/// A block that is running.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub block: BlockId,
    /// The step that it is at.
    pub step: OpId,
    /// The step will run its own block again when that ends.
    pub will_repeat: bool,
    pub on_failure: OnFailure,
}

/// The changes of the running step that handles have yet to follow.
struct Unsettled {
    watch: Watch,
    /// Where the step's own entries start in [`Interpreter::doomed`].
    doomed: usize,
    /// The first `lost-replacement` among the changes that are settled.
    lost: Option<Diagnostic>,
}

/// One run of one script.
pub struct Interpreter<'a> {
    pub ir: &'a mut Ir,
    pub limits: Limits,
    pub(crate) output: &'a mut dyn Output,
    observers: Vec<&'a mut dyn Observer>,
    pub(crate) root: OpId,
    pub(crate) handles: HandleTable,
    pub(crate) bindings: FxHashMap<ValueId, HandleId>,
    /// The handles of the running blocks and steps, oldest first.
    pub(crate) owned: Vec<HandleId>,
    pub(crate) frames: Vec<Frame>,
    /// Results that running steps have set.
    pub(crate) results: Vec<(ValueId, Contents)>,
    /// Handles that go stale when the running steps end.
    pub(crate) doomed: Vec<(HandleId, Stale)>,
    /// The scopes of the running `alternatives`.
    pub(crate) fences: IndexSet<OpId, FxBuildHasher>,
    pub(crate) extensions: Vec<Box<dyn Any>>,
    /// A step that delegates has none.
    unsettled: Option<Unsettled>,
    plans: FxHashMap<BlockId, Arc<Plan>>,
    steps_left: u64,
    pub(crate) most_ops: usize,
}

impl<'a> Interpreter<'a> {
    /// Prepares to transform the payload under `root`.
    pub fn new(ir: &'a mut Ir, root: OpId, limits: Limits, output: &'a mut dyn Output) -> Interpreter<'a> {
        Interpreter {
            most_ops: ir.op_count().saturating_add(limits.new_ops),
            steps_left: limits.steps.saturating_mul(1 + ir.op_count() as u64 / 10_000),
            ir,
            limits,
            output,
            observers: Vec::new(),
            root,
            handles: HandleTable::default(),
            bindings: FxHashMap::default(),
            owned: Vec::new(),
            frames: Vec::new(),
            results: Vec::new(),
            doomed: Vec::new(),
            fences: IndexSet::default(),
            extensions: Vec::new(),
            unsettled: None,
            plans: FxHashMap::default(),
        }
    }

    pub fn observe(&mut self, observer: &'a mut dyn Observer) {
        self.observers.push(observer);
    }

    pub(crate) fn may_skip_rejections(&self) -> bool {
        self.observers.iter().all(|observer| observer.allows_skipped_rejections())
    }

    pub(crate) fn notify(&mut self, mut tell: impl FnMut(&mut dyn Observer, &mut Self) -> Result) -> Outcome {
        let mut observers = std::mem::take(&mut self.observers);
        let told = observers.iter_mut().try_for_each(|observer| tell(*observer, self));
        self.observers = observers;
        told.map_err(Failure::definite)
    }

    /// As `notify`, for the events that cannot end the run.
    pub(crate) fn tell(&mut self, mut tell: impl FnMut(&mut dyn Observer, &mut Self)) {
        let mut observers = std::mem::take(&mut self.observers);
        observers.iter_mut().for_each(|observer| tell(*observer, self));
        self.observers = observers;
    }

    /// Binds the arguments of `block`, runs its steps, and returns what it yields.
    pub fn run_block(&mut self, block: BlockId, arguments: Handles, on_failure: OnFailure) -> Outcome<Handles> {
        if self.frames.len() >= self.limits.call_depth {
            return Err(self.past_limit("the script nests", self.limits.call_depth, "blocks and calls", "call-depth"));
        }
        self.spend_step()?;
        let plan = self.plans.entry(block).or_insert_with(|| Arc::new(Plan::new(self.ir, block))).clone();
        let owned = self.owned.len();
        let outcome = self.bind_arguments(block, arguments).and_then(|()| {
            self.frames.push(Frame { block, step: OpId::default(), will_repeat: false, on_failure });
            let outcome =
                handhold_ir::recurse(|| plan.steps.iter().try_for_each(|step| self.run_in_frame(step, on_failure)));
            self.frames.pop();
            let outcome = outcome.or_else(|failure| {
                if on_failure == OnFailure::Abandon && failure.is_silenceable() { Ok(()) } else { Err(failure) }
            });
            outcome.map(|()| plan.yielded.iter().map(|&value| self.contents(value).clone()).collect())
        });
        self.release_from(owned);
        outcome
    }

    fn bind_arguments(&mut self, block: BlockId, arguments: Handles) -> Outcome {
        for (index, contents) in arguments.into_iter().enumerate().take(self.ir.arguments(block).len()) {
            self.bind(self.ir.arguments(block)[index], contents)?;
        }
        Ok(())
    }

    fn run_in_frame(&mut self, planned: &PlannedStep, on_failure: OnFailure) -> Outcome {
        if let Some(frame) = self.frames.last_mut() {
            (frame.step, frame.will_repeat) = (planned.op, false);
        }
        let step = self.runnable(planned, on_failure).map_err(Failure::definite)?;
        match self.run_step(planned, step) {
            Err(failure) if on_failure == OnFailure::Suppress && failure.is_silenceable() => {
                self.tell(|observer, run| observer.on_suppressed(run, &failure));
                Ok(())
            }
            outcome => outcome,
        }
    }

    fn runnable(&self, planned: &PlannedStep, on_failure: OnFailure) -> Result<&'static Step> {
        let (loc, name) = (planned.loc, planned.name);
        handhold_ir::ensure!(
            self.ir.contains_op(planned.op),
            loc,
            "an earlier step erased this op of the running script"
        );
        let in_matcher = on_failure == OnFailure::Reject;
        match planned.step {
            Some(step) if step.is_matcher || !in_matcher => Ok(step),
            None if name.starts_with("transform.") => {
                Err(Diagnostic::unsupported(loc, format_args!("running `{name}`")))
            }
            _ if in_matcher => {
                handhold_ir::bail!(loc, "expected operations in the match part to implement MatchOpInterface")
            }
            _ => Err(crate::not_a_transform_op(loc, name)),
        }
    }

    /// Checks the operands, runs the op, updates the handles, and binds the results.
    fn run_step(&mut self, planned: &PlannedStep, step: &'static Step) -> Outcome {
        let _span = tracing::debug_span!("step", op = planned.name, line = planned.loc.line()).entered();
        self.spend_step()?;
        self.check_operands(planned)?;
        let (owned, results, doomed) = (self.owned.len(), self.results.len(), self.doomed.len());
        self.notify(|observer, run| observer.before_step(run, planned))?;
        self.doom_consumed_operands(planned, doomed);

        let unsettled =
            (step.access != Access::Delegates).then(|| Unsettled { watch: self.ir.watch(), doomed, lost: None });
        let outer = std::mem::replace(&mut self.unsettled, unsettled);
        let mut failure = self.run_body(planned.op, step.body).err().map(|failure| failure.at_step(planned.loc));
        let mut unsettled = std::mem::replace(&mut self.unsettled, outer);
        self.release_from(owned);
        self.invalidate_doomed(doomed);
        let results = self.results.drain(results..).collect();

        let settled = match &mut failure {
            Some(failure) if !failure.is_silenceable() => {
                let observers = self.observers.iter_mut().filter(|_| unsettled.is_some());
                observers.for_each(|observer| observer.on_definite_failure(failure));
                Ok(())
            }
            _ => self.settle(planned, unsettled.as_mut(), results, &mut failure),
        };
        unsettled.into_iter().for_each(|unsettled| self.ir.unwatch(unsettled.watch));
        settled.and(failure.map_or(Ok(()), Err)).map_err(|failure| self.add_call_stack(failure, step))
    }

    /// Shows the observers what the step did, makes handles follow it, and binds its results.
    fn settle(
        &mut self,
        step: &PlannedStep,
        unsettled: Option<&mut Unsettled>,
        mut results: Results,
        failure: &mut Option<Failure>,
    ) -> Outcome {
        let (watch, mut lost) =
            unsettled.map_or((None, None), |Unsettled { watch, lost, .. }| (Some(&*watch), lost.take()));
        self.notify(|observer, run| {
            observer.after_change(run, &mut StepReport { step, watch, failure: failure.as_mut() })
        })?;
        if let Some(watch) = watch {
            lost = lost.or(self.track(step, watch, &mut results)?);
        }
        if let Some(lost) = lost {
            Failure::silenceable(lost).gather(failure)?;
        }
        self.bind_results(step.op, results)?;
        self.notify(|observer, run| {
            observer.after_step(run, &mut StepReport { step, watch, failure: failure.as_mut() })
        })
    }

    pub(crate) fn unsettled_changes(&self) -> usize {
        self.unsettled.as_ref().map_or(0, |unsettled| self.ir.changes(&unsettled.watch).len())
    }

    /// Makes handles follow the running step's changes so far, and lets the journal drop those, if all observers agree.
    pub(crate) fn settle_early(&mut self) -> Outcome<bool> {
        let Some(mut unsettled) = self.unsettled.take() else { return Ok(false) };
        let (step, mut is_accepted) = (PlannedStep::new(self.ir, self.op()), true);
        self.tell(|observer, run| is_accepted = is_accepted && observer.accept_changes(run, &step, &unsettled.watch));
        let mut tracked = Ok(());
        if is_accepted {
            self.invalidate_doomed(unsettled.doomed);
            tracked = self
                .track(&step, &unsettled.watch, &mut [])
                .map(|lost| unsettled.lost = unsettled.lost.take().or(lost));
            self.ir.unwatch(unsettled.watch);
            unsettled.watch = self.ir.watch();
        }
        self.unsettled = Some(unsettled);
        tracked.map(|()| is_accepted)
    }

    fn run_body(&mut self, op: OpId, body: Body) -> Outcome {
        match body {
            Body::Whole(run) => run(self, op),
            Body::Each(run) => {
                self.each_apart(self.ir.operands(op)[0], |interpreter, target| run(interpreter, op, target))
            }
        }
    }

    pub(crate) fn spend_step(&mut self) -> Outcome {
        let Some(left) = self.steps_left.checked_sub(1) else {
            return Err(self.past_limit("the script runs", self.limits.steps, "steps for each 10,000 ops", "steps"));
        };
        self.steps_left = left;
        Ok(())
    }

    /// The check that cannot be turned off: no operand is stale, and each ID still has its generation.
    fn check_operands(&self, planned: &PlannedStep) -> Outcome {
        for &value in self.ir.operands(planned.op) {
            let Some(handle) = self.handle(value) else {
                return Err(self.definite(format!("{} is not bound here", crate::handle_name(self.ir, value))));
            };
            let finding = match &handle.contents.stale {
                Some(stale) => stale.finding(self.ir, planned.loc, value, handle),
                None if handle.contents.entities().all(|entity| entity.exists(self.ir)) => continue,
                None => Diagnostic::error(planned.loc, "op uses a handle to a payload entity that no longer exists")
                    .with_code("dangling-handle")
                    .with_story(self.ir.value_loc(value), "this step erased it, and yet returned it"),
            };
            return Err(Failure::definite(self.with_call_stack(finding)));
        }
        Ok(())
    }

    /// The consumed handles themselves, where no observer has doomed them with more to say.
    fn doom_consumed_operands(&mut self, planned: &PlannedStep, first_own: usize) {
        for &operand in &planned.consumed {
            // The usual case is one operand, and that is doomed first if at all.
            let is_new = |&id: &HandleId| self.doomed.get(first_own).is_none_or(|&(first, _)| first != id);
            if let Some(id) = self.handle_id(self.ir.operands(planned.op)[operand]).filter(is_new) {
                self.doom(id, Stale::Consumed { by: self.consumption(operand), reach: None, inner: None });
            }
        }
    }

    /// The running step's consumption of one of its operands.
    pub fn consumption(&self, operand: usize) -> Arc<Consumption> {
        let handle = self.ir.source_name(self.ir.operands(self.op())[operand]);
        Arc::new(Consumption { site: self.site(), operand, handle })
    }

    /// Makes a handle stale when the running step ends. Of several causes, the first is kept.
    ///
    /// The steps inside a sequence or an include may still use the handle until one of them really consumes its ops.
    pub fn doom(&mut self, handle: HandleId, cause: Stale) {
        self.doomed.push((handle, cause));
    }

    fn invalidate_doomed(&mut self, from: usize) {
        if self.doomed.len() == from {
            return;
        }
        let (mut seen, is_alone) = (rustc_hash::FxHashSet::default(), self.doomed.len() == from + 1);
        for (id, mut cause) in self.doomed.drain(from..).filter(|&(id, _)| is_alone || seen.insert(id)) {
            if let (Stale::Consumed { inner, .. }, Some(handle)) = (&mut cause, self.handles.get(id)) {
                inner.clone_from(&handle.contents.stale);
            }
            self.handles.set_stale(id, Arc::new(cause));
        }
    }

    fn bind_results(&mut self, op: OpId, mut set: Results) -> Outcome {
        let position = |ir: &Ir, value: ValueId| match ir.value_def(value) {
            handhold_ir::ValueDef::Result(_, index) => index,
            _ => usize::MAX,
        };
        set.sort_by_key(|&(value, _)| position(self.ir, value));
        let mut set = set.into_iter().peekable();
        for index in 0..self.ir.results(op).len() {
            let result = self.ir.results(op)[index];
            let last_set = std::iter::from_fn(|| set.next_if(|&(value, _)| value == result)).last();
            self.bind(result, last_set.map(|(_, contents)| contents).unwrap_or_default())?;
        }
        Ok(())
    }

    fn bind(&mut self, value: ValueId, contents: Contents) -> Outcome {
        let (ty, loc) = (self.ir.ty(value), self.ir.value_loc(value));
        if contents.stale.is_none() && types::checks_entities(ty) {
            let mut existing = contents.entities().filter(|entity| entity.exists(self.ir));
            existing.try_for_each(|entity| types::check_entity(self.ir, ty, entity, loc)).map_err(Failure::definite)?;
        }
        let id = self.handles.insert(contents, Some(value));
        self.owned.push(id);
        self.bindings.insert(value, id);
        self.reserve_entries(0)
    }

    fn release_from(&mut self, first: usize) {
        for id in self.owned.drain(first..) {
            self.handles.remove(id);
        }
    }

    /// Runs `attempt`. If it fails, the payload and all handles are restored, at the cost of what it changed.
    /// Meanwhile the ops of `scope` have no parent.
    pub fn attempt<T>(&mut self, scope: &[OpId], attempt: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let (transaction, checkpoint, fences) = (self.ir.begin(), self.handles.checkpoint(), self.fences.len());
        self.fences.extend(scope);
        self.tell(|observer, run| observer.before_attempt(run));
        let outcome = attempt(self);
        self.fences.truncate(fences);
        if outcome.is_ok() {
            self.ir.commit(transaction);
            self.handles.commit(checkpoint);
        } else {
            self.ir.rollback(transaction);
            self.handles.rollback(checkpoint);
        }
        self.tell(|observer, run| observer.after_attempt(run, outcome.is_ok()));
        outcome
    }

    fn add_call_stack(&self, mut failure: Failure, step: &Step) -> Failure {
        let is_in_matcher = self.frames.last().is_some_and(|frame| frame.on_failure == OnFailure::Reject);
        if step.access != Access::Delegates && !(is_in_matcher && failure.is_silenceable()) {
            let diagnostic = failure.diagnostic_mut();
            *diagnostic = self.with_call_stack(diagnostic.clone());
        }
        failure
    }
}
