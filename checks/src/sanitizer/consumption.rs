//! Consuming a handle invalidates its aliases and the handles to all that is nested in it, erased or not.

use std::sync::Arc;

use handhold_interp::types::{HandleKind, handle_kind};
use handhold_interp::{Access, Consumption, Entity, HandleId, Interpreter, Place, PlannedStep, Reach, Stale};
use handhold_ir::{Diagnostic, Ir, OpId, Result, ValueDef, ValueId, Walk, ensure};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

pub(super) fn consume_operands(run: &mut Interpreter, planned: &PlannedStep) -> Result {
    let Some(step) = planned.step else { return Ok(()) };
    let allows_repeats = (step.allows_repeats)(run.ir, planned.op);
    run.index_handles();
    let mut reached = Reached::default();
    for (operand, &value) in run.ir.operands(planned.op).iter().enumerate() {
        // The steps inside one that delegates are checked as they run, in the order in which they really do.
        if !allows_repeats && step.access != Access::Delegates {
            reject_overlap(run, planned, value, &reached)?;
        }
        if !planned.consumed.contains(&operand) {
            continue;
        }
        let is_handle = handle_kind(run.ir.ty(value)) != Some(HandleKind::Param);
        ensure!(is_handle, planned.loc, "unexpectedly consumed a value that is not a handle as operand #{operand}");
        if !allows_repeats {
            reject_repeats(run, planned, operand, step.is_for_each_target())?;
        }
        let mut spread = Spread {
            run,
            by: run.consumption(operand),
            reached: &mut reached,
            patience: 2 * run.handle_load() + 64,
            trails: None,
        };
        run.contents(value).entities().for_each(|entity| spread.from(entity));
        // An empty handle reaches nothing but itself.
        if let Some(id) = run.handle_id(value) {
            let by = spread.by;
            reached.entry(id).or_insert(Stale::Consumed { by, reach: None, inner: None });
        }
    }
    reached.into_iter().for_each(|(handle, cause)| run.doom(handle, cause));
    Ok(())
}

/// The handles that the step invalidates, each with the first cause.
type Reached = IndexMap<HandleId, Stale, FxBuildHasher>;

struct Spread<'a, 'run> {
    run: &'a Interpreter<'run>,
    by: Arc<Consumption>,
    reached: &'a mut Reached,
    /// How many more ops to visit before `trails` is worth making.
    patience: usize,
    /// The ops that are or hold something in a handle.
    trails: Option<FxHashSet<OpId>>,
}

impl Spread<'_, '_> {
    fn from(&mut self, consumed: Entity) {
        let ir: &Ir = self.run.ir;
        match consumed {
            Entity::Op(op) => self.through_op(op, None),
            Entity::Value(value) => {
                self.reach(consumed, None, Some(value));
                match ir.value_def(value) {
                    ValueDef::Result(op, _) => self.through_op(op, Some(value)),
                    ValueDef::Argument(block, _) => ir.ops_in(block).for_each(|op| self.through_op(op, Some(value))),
                    ValueDef::Missing => {}
                }
            }
            Entity::Param(_) | Entity::Nothing => {}
        }
    }

    fn through_op(&mut self, ancestor: OpId, through_value: Option<ValueId>) {
        let ir: &Ir = self.run.ir;
        let _never_stopped = ir.walk(ancestor, &mut |op| {
            if !self.may_lead_to_handle(op) {
                return Walk::Skip;
            }
            self.reach(op.into(), Some(ancestor), through_value);
            if self.run.may_hold_values() {
                ir.values_owned_by(op).for_each(|value| self.reach(value.into(), Some(ancestor), through_value));
            }
            Walk::Enter
        });
    }

    fn may_lead_to_handle(&mut self, op: OpId) -> bool {
        self.patience = self.patience.saturating_sub(1);
        self.patience > 0 || self.trails.get_or_insert_with(|| trails(self.run)).contains(&op)
    }

    fn reach(&mut self, entity: Entity, ancestor: Option<OpId>, through_value: Option<ValueId>) {
        let place = |entity: Entity| Place::of(self.run.ir, entity);
        for handle in self.run.holders(entity) {
            self.reached.entry(handle).or_insert_with(|| {
                let (through_value, ancestor) = (through_value.map(Entity::from), ancestor.map(Entity::from));
                let reach = Reach {
                    through_value: through_value.map(place),
                    ancestor: ancestor.map(place),
                    entity: place(entity),
                };
                Stale::Consumed { by: self.by.clone(), reach: Some(reach), inner: None }
            });
        }
    }
}

fn trails(run: &Interpreter) -> FxHashSet<OpId> {
    let (ir, mut trails): (&Ir, _) = (run.ir, FxHashSet::default());
    let held = run.handles().flat_map(|(_, handle)| handle.contents.entities()).filter(|entity| entity.exists(ir));
    for op in held.filter_map(|entity| entity.owner(ir)) {
        ir.op_and_ancestors(op).find(|&op| !trails.insert(op));
    }
    trails
}

/// An operand must not be invalidated by an earlier operand of the same step.
fn reject_overlap(run: &Interpreter, planned: &PlannedStep, value: ValueId, reached: &Reached) -> Result {
    match run.handle_id(value).and_then(|id| reached.get(&id).zip(run.handle_by_id(id))) {
        Some((cause, handle)) => Err(run.with_call_stack(cause.finding(run.ir, planned.loc, value, handle))),
        None => Ok(()),
    }
}

/// A consumed handle must not hold an entity twice, nor, if its ops go one by one, an op before one nested in it.
fn reject_repeats(run: &Interpreter, planned: &PlannedStep, operand: usize, is_in_order: bool) -> Result {
    let ir: &Ir = run.ir;
    let contents = run.contents(ir.operands(planned.op)[operand]);
    if contents.entities().nth(1).is_none() {
        return Ok(());
    }
    let error =
        |message: String| run.with_call_stack(Diagnostic::error(planned.loc, message).with_code("repeated-consume"));
    let mut seen = FxHashSet::default();
    for entity in contents.entities() {
        if !seen.insert(entity) {
            let problem = "and consumed by this operation points to a payload entity more than once";
            let noun = if entity.op().is_some() { "op" } else { "value" };
            return Err(error(format!("a handle passed as operand #{operand} {problem}"))
                .with_note(entity.loc(ir), format!("repeated target {noun}"))
                .with_help("remove the repeats first, with `transform.merge_handles deduplicate`"));
        }
        let mut ancestors = entity.op().filter(|_| is_in_order).into_iter().flat_map(|op| ir.ancestors(op));
        if let Some(ancestor) = ancestors.find(|&ancestor| seen.contains(&ancestor.into())) {
            let message =
                "transform operation consumes a handle pointing to an ancestor payload operation before its descendant";
            let danger = "the ancestor is likely erased or rewritten before the descendant is accessed, \
                          leading to undefined behavior";
            return Err(error(message.to_owned())
                .with_note(planned.loc, danger)
                .with_note(ir.loc(ancestor), "ancestor payload op")
                .with_note(entity.loc(ir), "descendant payload op"));
        }
    }
    Ok(())
}
