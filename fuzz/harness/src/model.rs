//! A slow model of handle tracking, which shares no logic with the interpreter or the sanitizer.
//!
//! It keeps its own copy of every handle. Before a step it lists the whole payload, and works out by scanning every
//! copy which ones the step's consumption reaches. After the step it lists the payload again: what is no longer listed
//! is gone, and what has another name was renamed. From the journal it takes only what the rewriter *said*: its
//! notices. It then requires each real handle to equal its copy, and predicts the findings that are about the step
//! itself.

use handhold::interp::types::promised_op;
use handhold::interp::{Access, Entity, Failure, HandleId, Interpreter, Observer, PlannedStep, Stale, StepReport};
use handhold::ir::{Change, Dict, Ir, OpId, Result, ValueId, verify};
use rustc_hash::{FxHashMap as HashMap, FxHashSet as HashSet};

use crate::case::Said;

const CONSUMED: &str = "use-after-consume";
const DANGLING: &str = "dangling-handle";
const MISMATCH: &str = "op-name-mismatch";
const INVALID: &str = "invalid-payload";

/// The findings that the model predicts one by one. The others follow from the handles, which it compares.
const PREDICTED: &[&str] = &["repeated-consume", "undeclared-consume", "untracked-erase", "undeclared-write", INVALID];

#[derive(Clone)]
struct Shadow {
    value: Option<ValueId>,
    entities: Vec<Entity>,
    /// Empty while it may be used. One step can give it several reasons.
    stale: Vec<&'static str>,
}

/// Each op, with all that could change about it.
type Listing = Vec<(OpId, &'static str, Dict, Vec<ValueId>)>;

#[derive(Default)]
pub(crate) struct Model {
    handles: HashMap<HandleId, Shadow>,
    /// For each running step: the handles that it consumes, and the payload as it found it.
    running: Vec<(Vec<HandleId>, Listing)>,
    attempts: Vec<(HashMap<HandleId, Shadow>, bool, bool)>,
    is_broken: bool,
    loses_replacement: bool,
    failed_after_change: bool,
    expects_warning: bool,
    predicted: Option<&'static str>,
    disagreement: Option<String>,
}

fn list(ir: &Ir, root: OpId) -> Listing {
    ir.pre_order(root).into_iter().map(|op| (op, ir.name(op), ir.attrs(op), ir.operands(op).to_vec())).collect()
}

/// The ops in `root`, and the values that they define.
fn entities_in(ir: &Ir, root: OpId) -> HashSet<Entity> {
    ir.pre_order(root).into_iter().flat_map(|op| ir.values_owned_by(op).map(Entity::from).chain([op.into()])).collect()
}

fn reach_of(ir: &Ir, consumed: Entity) -> HashSet<Entity> {
    let roots: Vec<OpId> = match consumed.value().map(|value| (ir.defining_op(value), ir.value_block(value))) {
        Some((None, Some(block))) => ir.ops_in(block).collect(),
        Some((definer, _)) => definer.into_iter().collect(),
        None => consumed.op().into_iter().collect(),
    };
    roots.into_iter().flat_map(|root| entities_in(ir, root)).chain([consumed]).collect()
}

/// By the order of the text: a use after the running step, or anywhere in a loop that will run again.
fn is_used_later(run: &Interpreter, value: ValueId) -> bool {
    let ir: &Ir = run.ir;
    let Some(sequence) = ir.value_block(value).and_then(|block| ir.block_owner(block)) else { return false };
    let order = ir.pre_order(sequence);
    let place = |op: OpId| order.iter().position(|&other| other == op);
    let steps: Vec<_> =
        run.frames().iter().filter(|frame| frame.step != sequence && place(frame.step).is_some()).collect();
    ir.users(value).any(|user| {
        let is_in_loop =
            steps.iter().any(|frame| frame.will_repeat && user != frame.step && ir.encloses(frame.step, user));
        is_in_loop || steps.last().is_some_and(|innermost| place(user) > place(innermost.step))
    })
}

fn code_of(stale: &Stale) -> &'static str {
    match stale {
        Stale::Consumed { .. } => CONSUMED,
        Stale::Erased { .. } => DANGLING,
        Stale::ChangedKind { .. } => MISMATCH,
    }
}

impl Model {
    fn predict(&mut self, code: &'static str) {
        self.predicted.get_or_insert(code);
    }

    /// Takes over the handles that are new, and compares the others.
    fn compare(&mut self, run: &Interpreter, step: &str) {
        let mut kept = HashMap::default();
        for (id, handle) in run.handles() {
            let entities: Vec<Entity> = handle.contents.entities().collect();
            let stale = handle.contents.stale.as_deref().map(code_of);
            let shadow = self.handles.remove(&id).unwrap_or_else(|| Shadow {
                value: handle.value,
                entities: Vec::clone(&entities),
                stale: Vec::from_iter(stale),
            });
            if !stale
                .map_or(shadow.stale.is_empty() && shadow.entities == entities, |code| shadow.stale.contains(&code))
            {
                let (ours, theirs) = ((shadow.entities.len(), &shadow.stale), (entities.len(), stale));
                self.disagreement
                    .get_or_insert(format!("at `{step}`, a handle is {theirs:?}, but the model has {ours:?}"));
            }
            kept.insert(id, shadow);
        }
        self.handles = kept;
    }

    fn consume(&mut self, run: &Interpreter, step: &PlannedStep) -> Vec<HandleId> {
        let (ir, mut doomed) = (&*run.ir, Vec::new());
        let Some(kind) = step.step else { return doomed };
        let minds_repeats = !(kind.allows_repeats)(ir, step.op);
        for (operand, id) in ir.operands(step.op).iter().filter_map(|&value| run.handle_id(value)).enumerate() {
            if minds_repeats && kind.access != Access::Delegates && doomed.contains(&id) {
                self.predict(CONSUMED);
            }
            if !step.consumed.contains(&operand) {
                continue;
            }
            let held = self.handles[&id].entities.clone();
            let clashes = |earlier: Entity, later: Entity| {
                earlier == later
                    || (kind.is_for_each_target() && earlier.op().is_some() && reach_of(ir, earlier).contains(&later))
            };
            if minds_repeats
                && (0..held.len()).any(|later| (0..later).any(|earlier| clashes(held[earlier], held[later])))
            {
                self.predict("repeated-consume");
            }
            let reach: HashSet<Entity> = held
                .iter()
                .filter(|entity| entity.param().is_none())
                .flat_map(|&entity| reach_of(ir, entity))
                .collect();
            let is_reached = |shadow: &Shadow| {
                shadow.stale.is_empty() && shadow.entities.iter().any(|entity| reach.contains(entity))
            };
            doomed.extend(self.handles.iter().filter(|(_, shadow)| is_reached(shadow)).map(|(&id, _)| id).chain([id]));
        }
        doomed
    }

    fn follow(&mut self, run: &Interpreter, step: &PlannedStep, changes: &[Change], before: &Listing) {
        let ir: &Ir = run.ir;
        let (listed, mut announced) = (entities_in(ir, run.root()), HashSet::default());
        let minds_losses = step.step.is_some_and(|kind| !kind.drops_lost_ops);
        let (mut is_own_erased, mut is_other_erased) = (false, false);
        for change in changes {
            if let Change::OpErased { op, notified: true, .. } = *change {
                announced.extend(ir.results(op).iter().map(|&result| Entity::from(result)).chain([op.into()]));
            }
        }
        let renamed: Vec<Entity> =
            before.iter().filter(|&&(op, name, ..)| ir.name(op) != name).map(|&(op, ..)| op.into()).collect();
        let is_silent = changes.iter().any(|change| matches!(change, Change::OpErased { notified: false, .. }));
        for shadow in self.handles.values_mut().filter(|shadow| shadow.stale.is_empty()) {
            let value = shadow.value;
            let is_needed = || value.is_some_and(|value| is_used_later(run, value));
            for change in changes {
                let Change::OpReplaced { op, values, heir } = *change else { continue };
                let holds_it = shadow.entities.contains(&op.into());
                self.loses_replacement |=
                    holds_it && heir.is_none() && is_needed() && minds_losses && shadow.stale.is_empty();
                let promised = shadow.value.and_then(|value| promised_op(ir.ty(value)));
                if holds_it && heir.zip(promised).is_some_and(|(heir, promised)| ir.name(heir) != promised) {
                    shadow.stale.push(MISMATCH);
                }
                let heir = heir.or(shadow.value.is_none().then_some(op));
                let pairs: Vec<(Entity, Entity)> = ir
                    .results(op)
                    .iter()
                    .zip(ir.replacements(values))
                    .map(|(&old, &new)| (old.into(), new.into()))
                    .chain([(op.into(), heir.into())])
                    .collect();
                for entity in &mut shadow.entities {
                    *entity = pairs.iter().find(|(old, _)| old == entity).map_or(*entity, |&(_, new)| new);
                }
            }
            let is_droppable = shadow.value.is_some();
            shadow
                .entities
                .retain(|entity| *entity != Entity::Nothing && !(is_droppable && announced.contains(entity)));
            if shadow.entities.iter().any(|entity| entity.param().is_none() && !listed.contains(entity)) {
                shadow.stale.push(DANGLING);
                is_own_erased |= is_silent && shadow.value.is_some_and(|value| ir.operands(step.op).contains(&value));
                is_other_erased |= is_silent && is_needed();
            }
            if renamed.iter().any(|op| shadow.entities.contains(op)) {
                shadow.stale.push(MISMATCH);
            }
        }
        match (is_own_erased, is_other_erased) {
            (true, _) => self.predict("undeclared-consume"),
            (_, true) => self.predict("untracked-erase"),
            _ => {}
        }
    }

    /// How the run differed from the model, if it did.
    pub(crate) fn verdict(self, said: &Said) -> Option<String> {
        let found = said
            .errors
            .iter()
            .filter_map(|error| error.code)
            .find(|&code| PREDICTED.contains(&code) || Some(code) == self.predicted);
        // Once the payload is broken, `verify` finds that only if it is applied to the broken part.
        let predicted = self.predicted.or(found.filter(|&code| code == INVALID && self.is_broken));
        let has_warning = said.warnings.iter().any(|warning| warning.code == Some("failed-but-modified"));
        self.disagreement
            .or_else(|| {
                (found != predicted).then(|| {
                    format!(
                        "the run gave {found:?}, but the model {predicted:?}: {:?}",
                        said.errors.first().map(ToString::to_string)
                    )
                })
            })
            .or_else(|| {
                (said.errors.is_empty() && has_warning != self.expects_warning)
                    .then(|| format!("failed-but-modified is {has_warning}"))
            })
    }
}

impl Observer for Model {
    fn before_step(&mut self, run: &mut Interpreter, step: &PlannedStep) -> Result {
        self.compare(run, step.name);
        if self.is_broken && step.step.is_some_and(|kind| kind.access == Access::Writes) {
            self.predict(INVALID);
        }
        let doomed = self.consume(run, step);
        self.running.push((doomed, list(run.ir, run.root())));
        Ok(())
    }

    fn after_change(&mut self, run: &mut Interpreter, report: &mut StepReport) -> Result {
        let (doomed, before) = self.running.pop().unwrap_or_default();
        for id in doomed {
            self.handles.entry(id).and_modify(|shadow| shadow.stale.push(CONSUMED));
        }
        let Some(changes) = report.watch.map(|watch| run.ir.changes(watch)) else { return Ok(()) };
        self.follow(run, report.step, changes, &before);
        let only_reads = report.step.step.is_some_and(|kind| kind.access == Access::Reads);
        let may_have_changed = !only_reads || list(run.ir, run.root()) != before;
        if only_reads && may_have_changed {
            self.predict("undeclared-write");
        }
        self.is_broken |= may_have_changed && !verify(run.ir, run.root()).is_empty();
        self.failed_after_change |= report.failure.is_some() && !changes.is_empty();
        Ok(())
    }

    fn after_step(&mut self, run: &mut Interpreter, report: &mut StepReport) -> Result {
        self.compare(run, report.step.name);
        let mut errors = report.failure.iter().flat_map(|failure| Failure::clone(failure).into_diagnostics());
        let has_lost = errors.any(|error| error.code == Some("lost-replacement"));
        if report.watch.is_some() && has_lost != std::mem::take(&mut self.loses_replacement) {
            self.disagreement.get_or_insert(format!("at `{}`, lost-replacement is {has_lost}", report.step.name));
        }
        Ok(())
    }

    fn on_suppressed(&mut self, _: &mut Interpreter, _: &Failure) {
        self.expects_warning |= std::mem::take(&mut self.failed_after_change);
    }

    fn before_attempt(&mut self, run: &mut Interpreter) {
        self.compare(run, "transform.alternatives");
        self.attempts.push((self.handles.clone(), self.is_broken, self.expects_warning));
    }

    fn after_attempt(&mut self, _: &mut Interpreter, kept: bool) {
        if let Some((handles, is_broken, expects_warning)) = self.attempts.pop().filter(|_| !kept) {
            (self.handles, self.is_broken, self.expects_warning, self.failed_after_change) =
                (handles, is_broken, expects_warning, false);
        }
    }

    fn finish(&mut self, _: &mut Interpreter) -> Result {
        if self.is_broken {
            self.predict(INVALID);
        }
        Ok(())
    }
}
