//! Makes handles follow what a step did, from the journal.

use std::sync::Arc;

use handhold_ir::{Change, Diagnostic, Ir, OpId, ValueId, Watch};
use smallvec::SmallVec;

use crate::handles::Holder;
use crate::{Contents, Entity, Interpreter, Outcome, Place, PlannedStep, Stale, handle_name, types};

/// A step with this attribute drops, without complaint, the ops that it replaces by none of their kind.
pub(crate) const SILENCE_TRACKING_FAILURES: &str = "transform.silence_tracking_failures";

/// How an entity went, and through which pattern or pass.
#[derive(Clone, Copy)]
enum Erasure {
    Notified(Option<&'static str>),
    Silent(Option<&'static str>),
    /// A rewriter gives no notice for a block argument, and is not at fault for that.
    OfArgument,
}

/// Whether the change replaces, erases or renames something.
fn ends_an_entity(change: &Change) -> bool {
    use Change::{ArgumentErased, BlockErased, OpErased, OpRenamed, OpReplaced};
    matches!(change, OpReplaced { .. } | OpErased { .. } | OpRenamed { .. } | ArgumentErased { .. } | BlockErased(_))
}

impl Interpreter<'_> {
    /// Returns the `lost-replacement` error, if a handle that is used later could not follow an op.
    pub(crate) fn track(
        &mut self,
        planned: &PlannedStep,
        watch: &Watch,
        results: &mut [(ValueId, Contents)],
    ) -> Outcome<Option<Diagnostic>> {
        let mut lost = None;
        if self.ir.changes(watch).iter().any(ends_an_entity) {
            if !self.frames.iter().all(|frame| self.ir.contains_op(frame.step)) {
                let error = Diagnostic::error(planned.loc, "this step erased the script that is running it");
                return Err(crate::Failure::definite(error));
            }
            // A result that holds what the step went on to replace or erase follows too, as a gathered one does.
            let mut pinned = Vec::new();
            for (_, contents) in results {
                if contents.entities().any(|entity| !entity.exists(self.ir)) {
                    pinned.push((self.pin(std::mem::take(contents))?, contents));
                }
            }
            lost = self.follow_changes(planned, watch);
            pinned.into_iter().rev().for_each(|(handle, contents)| *contents = self.unpin(handle));
        }
        self.check_growth(0).map(|()| lost)
    }

    fn follow_changes(&mut self, planned: &PlannedStep, watch: &Watch) -> Option<Diagnostic> {
        self.handles.index();
        let is_quiet = planned.step.is_some_and(|step| step.drops_lost_ops)
            || self.ir.attr(planned.op, SILENCE_TRACKING_FAILURES).is_some();
        let (mut lost, mut next) = (None, 0);
        while let Some(skipped) = self.ir.changes(watch)[next..].iter().position(|change| self.reaches_handles(change))
        {
            next += skipped + 1;
            match self.ir.changes(watch)[next - 1] {
                Change::OpReplaced { op, values, heir } => {
                    let values: SmallVec<[ValueId; 2]> = self.ir.replacements(values).into();
                    if heir.is_none() && !is_quiet && lost.is_none() {
                        lost = self.lost_replacement(op, &values);
                    }
                    self.follow(op.into(), heir.into());
                    for (index, &value) in values.iter().enumerate().take(self.ir.results(op).len()) {
                        self.follow(self.ir.results(op)[index].into(), value.into());
                    }
                }
                Change::OpErased { op, notified, actor, .. } => {
                    let erasure = if notified { Erasure::Notified(actor) } else { Erasure::Silent(actor) };
                    self.bury(op.into(), erasure);
                    for index in 0..self.ir.results(op).len() {
                        self.bury(self.ir.results(op)[index].into(), erasure);
                    }
                }
                Change::ArgumentErased { value, .. } => self.bury(value.into(), Erasure::OfArgument),
                Change::BlockErased(block) => {
                    for index in 0..self.ir.arguments(block).len() {
                        self.bury(self.ir.arguments(block)[index].into(), Erasure::OfArgument);
                    }
                }
                Change::OpRenamed { op, old } if old != self.ir.def(op) => {
                    for holder in self.holders_of(op.into()) {
                        self.changed_kind(holder, op, old.name, self.ir.name(op), false);
                    }
                }
                _ => {}
            }
        }
        lost
    }

    /// Most of what a step erases was never in a handle.
    fn reaches_handles(&self, change: &Change) -> bool {
        match *change {
            _ if self.handles.has_held_values => ends_an_entity(change),
            Change::OpReplaced { op, .. } | Change::OpErased { op, .. } | Change::OpRenamed { op, .. } => {
                self.handles.has_listed(op.into())
            }
            _ => false,
        }
    }

    fn holders_of(&self, entity: Entity) -> SmallVec<[Holder; 2]> {
        self.handles.holders(entity).collect()
    }

    fn script_value(&self, holder: Holder) -> Option<ValueId> {
        self.handles.get(holder.handle)?.value
    }

    /// With no heir, ordinary handles drop the op. Pinned ones keep it, to go stale when it is erased.
    fn follow(&mut self, old: Entity, new: Entity) {
        for holder in self.holders_of(old) {
            let ty = self.script_value(holder).map(|value| self.ir.ty(value));
            match (old, new) {
                (Entity::Op(op), Entity::Op(heir))
                    if ty.is_some_and(|ty| types::check_entity(self.ir, ty, new, self.ir.loc(op)).is_err()) =>
                {
                    self.changed_kind(holder, op, self.ir.name(op), self.ir.name(heir), true);
                }
                (_, Entity::Nothing) if ty.is_none() => {}
                _ => self.handles.set_entry(holder, new),
            }
        }
    }

    fn changed_kind(&mut self, holder: Holder, op: OpId, from: &'static str, to: &'static str, replaced: bool) {
        let stale = Stale::ChangedKind { by: self.site(), op: self.ir.loc(op), from, to, replaced };
        self.handles.set_stale(holder.handle, Arc::new(stale));
    }

    /// Ordinary handles drop what was erased with notice. All else that holds an erased entity goes stale.
    fn bury(&mut self, entity: Entity, erasure: Erasure) {
        let (notified, actor) = match erasure {
            Erasure::Notified(actor) => (true, actor),
            Erasure::Silent(actor) => (false, actor),
            Erasure::OfArgument => (true, None),
        };
        for holder in self.holders_of(entity) {
            if matches!(erasure, Erasure::Notified(_)) && self.script_value(holder).is_some() {
                self.handles.set_entry(holder, Entity::Nothing);
            } else {
                let stale = Stale::Erased { by: self.site(), entity: Place::of(self.ir, entity), notified, actor };
                self.handles.set_stale(holder.handle, Arc::new(stale));
            }
        }
        self.handles.forget(entity);
    }

    fn lost_replacement(&self, op: OpId, values: &[ValueId]) -> Option<Diagnostic> {
        let mut handles = self.handles.holders(op.into()).filter_map(|holder| self.script_value(holder));
        let (handle, user) = handles.find_map(|handle| Some((handle, self.later_use(handle)?)))?;
        let ir: &Ir = self.ir;
        let message = "tracking listener failed to find replacement op during application of this transform op";
        let mut error = Diagnostic::error(self.loc(), message).with_code("lost-replacement");
        error = match ir.heir_candidates(values).next() {
            Some(_) => error.with_note(self.loc(), "ran out of suitable replacement values"),
            None => error.with_note(self.loc(), "replacement values belong to different ops"),
        };
        error = error
            .with_note(ir.value_loc(handle), "replacement is required because this handle must be updated")
            .with_note(ir.loc(op), "[0] replaced op");
        for (index, &value) in values.iter().enumerate() {
            error = error.with_note(ir.value_loc(value), format!("[0] replacement value {index}"));
        }
        let (name, kind) = (handle_name(ir, handle), ir.name(op));
        Some(
            error
                .with_story(ir.loc(op), format!("this `{kind}` was replaced, but by no other `{kind}`"))
                .with_story(ir.value_loc(handle), format!("{name} holds it"))
                .with_story(ir.loc(user), format!("and {name} is used later, here"))
                .with_help(format!(
                    "match again after this step, or add `{{{SILENCE_TRACKING_FAILURES}}}` to drop the op"
                )),
        )
    }
}
