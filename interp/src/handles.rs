//! The handle table: what each handle holds, and which handles hold each entity.

use std::sync::Arc;

use generational_arena::{Arena, Index};
use handhold_ir::{Attr, Ir, Loc, OpId, ValueId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Stale;

/// One entry of a handle.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Entity {
    Op(OpId),
    Value(ValueId),
    Param(Attr),
    /// The place of an entry that was dropped, or a result that a step has none of for one target.
    Nothing,
}

impl Entity {
    pub fn op(self) -> Option<OpId> {
        if let Entity::Op(op) = self { Some(op) } else { None }
    }

    pub fn value(self) -> Option<ValueId> {
        if let Entity::Value(value) = self { Some(value) } else { None }
    }

    pub fn param(self) -> Option<Attr> {
        if let Entity::Param(attr) = self { Some(attr) } else { None }
    }

    /// The op itself, or the op that has the value as a result or as a block argument.
    pub fn owner(self, ir: &Ir) -> Option<OpId> {
        self.op().or_else(|| ir.value_owner(self.value()?))
    }

    /// The generation check.
    pub fn exists(self, ir: &Ir) -> bool {
        match self {
            Entity::Op(op) => ir.contains_op(op),
            Entity::Value(value) => ir.contains_value(value),
            Entity::Param(_) | Entity::Nothing => true,
        }
    }

    pub fn loc(self, ir: &Ir) -> Loc {
        match self {
            Entity::Op(op) => ir.loc(op),
            Entity::Value(value) => ir.value_loc(value),
            Entity::Param(_) | Entity::Nothing => Loc::UNKNOWN,
        }
    }
}

impl From<OpId> for Entity {
    fn from(op: OpId) -> Entity {
        Entity::Op(op)
    }
}

impl From<ValueId> for Entity {
    fn from(value: ValueId) -> Entity {
        Entity::Value(value)
    }
}

impl From<Attr> for Entity {
    fn from(attr: Attr) -> Entity {
        Entity::Param(attr)
    }
}

impl<T: Into<Entity>> From<Option<T>> for Entity {
    fn from(entity: Option<T>) -> Entity {
        entity.map_or(Entity::Nothing, T::into)
    }
}

/// What a handle holds, and why it may no longer be used. Both travel together through yields and results.
#[derive(Clone, Default, Debug)]
pub struct Contents {
    entries: SmallVec<[Entity; 1]>,
    pub stale: Option<Arc<Stale>>,
}

impl Contents {
    pub fn entities(&self) -> impl Iterator<Item = Entity> + Clone {
        self.entries.iter().copied().filter(|&entry| entry != Entity::Nothing)
    }

    pub fn len(&self) -> usize {
        self.entities().count()
    }

    pub fn is_empty(&self) -> bool {
        self.entities().next().is_none()
    }

    pub fn append(&mut self, other: Contents) {
        self.entries.extend(other.entities());
        self.stale = self.stale.take().or(other.stale);
    }
}

impl<T: Into<Entity>> FromIterator<T> for Contents {
    fn from_iter<I: IntoIterator<Item = T>>(entities: I) -> Contents {
        Contents { entries: entities.into_iter().map(T::into).collect(), stale: None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct HandleId(Index);

#[derive(Debug)]
pub struct Handle {
    pub contents: Contents,
    /// The script's value for it. A pinned handle, which the interpreter holds for later, has none.
    pub value: Option<ValueId>,
    /// How many entities it had when it was bound.
    pub bound_len: usize,
}

/// One position in one handle.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Holder {
    pub(crate) handle: HandleId,
    position: usize,
}

enum Undo {
    Entry(Holder, Entity),
    Staleness(HandleId, Option<Arc<Stale>>),
}

#[derive(Default)]
pub(crate) struct HandleTable {
    handles: Arena<Handle>,
    entry_count: usize,
    /// May list holders that are gone or have moved on; they are skipped, and swept out when a list is full.
    holders: FxHashMap<Entity, SmallVec<[Holder; 1]>>,
    /// Most scripts have no handles to values, which then need not be looked up.
    pub(crate) has_held_values: bool,
    /// Most handles end before anything is consumed or erased, so they enter `holders` only when it is next needed.
    unindexed: Vec<HandleId>,
    undo: Vec<Undo>,
    open_checkpoints: usize,
}

pub(crate) struct Checkpoint(usize);

impl HandleTable {
    pub(crate) fn insert(&mut self, contents: Contents, value: Option<ValueId>) -> HandleId {
        self.entry_count += contents.entries.len();
        let is_trackable = contents.entities().next().is_some_and(|first| first.param().is_none());
        let id = HandleId(self.handles.insert(Handle { bound_len: contents.len(), contents, value }));
        if is_trackable {
            if self.unindexed.len() == self.unindexed.capacity() {
                self.unindexed.retain(|id| self.handles.contains(id.0));
                self.unindexed.reserve(self.unindexed.len());
            }
            self.unindexed.push(id);
        }
        id
    }

    pub(crate) fn remove(&mut self, id: HandleId) -> Option<Handle> {
        self.handles.remove(id.0).inspect(|handle| self.entry_count -= handle.contents.entries.len())
    }

    pub(crate) fn get(&self, id: HandleId) -> Option<&Handle> {
        self.handles.get(id.0)
    }

    pub(crate) fn entry_count(&self) -> usize {
        self.entry_count
    }

    /// Makes [`HandleTable::holders`] complete.
    pub(crate) fn index(&mut self) {
        for handle in std::mem::take(&mut self.unindexed) {
            for position in 0..self.get(handle).map_or(0, |handle| handle.contents.entries.len()) {
                self.index_entry(Holder { handle, position });
            }
        }
    }

    fn index_entry(&mut self, holder: Holder) {
        let Some(entity) = entry(&self.handles, holder).filter(|&entity| entity != Entity::Nothing) else { return };
        self.has_held_values |= entity.value().is_some();
        let list = self.holders.entry(entity).or_default();
        if !list.is_empty() && list.len() == list.capacity() {
            list.retain(|other| self.handles.contains(other.handle.0));
            list.reserve(list.len());
        }
        list.push(holder);
    }

    /// The places that hold `entity`, in handles that may still be used.
    pub(crate) fn holders(&self, entity: Entity) -> impl Iterator<Item = Holder> {
        let is_current = move |holder: &Holder| {
            entry(&self.handles, *holder) == Some(entity) && self.handles[holder.handle.0].contents.stale.is_none()
        };
        let listed = self.may_hold(entity).then(|| self.holders.get(&entity)).flatten();
        listed.map_or(&[][..], |list| list).iter().copied().filter(is_current)
    }

    /// False only if the entity has no [`HandleTable::holders`].
    pub(crate) fn has_listed(&self, entity: Entity) -> bool {
        self.holders.contains_key(&entity)
    }

    fn may_hold(&self, entity: Entity) -> bool {
        self.has_held_values || entity.value().is_none()
    }

    /// Drops what is known of an entity that is gone for good.
    pub(crate) fn forget(&mut self, entity: Entity) {
        if self.open_checkpoints == 0 && self.may_hold(entity) {
            self.holders.remove(&entity);
        }
    }

    pub(crate) fn set_entry(&mut self, holder: Holder, entity: Entity) {
        let Some(handle) = self.handles.get_mut(holder.handle.0) else { return };
        let old = std::mem::replace(&mut handle.contents.entries[holder.position], entity);
        self.log(Undo::Entry(holder, old));
        self.index_entry(holder);
    }

    pub(crate) fn set_stale(&mut self, id: HandleId, stale: Arc<Stale>) {
        let Some(handle) = self.handles.get_mut(id.0) else { return };
        let old = handle.contents.stale.replace(stale);
        self.log(Undo::Staleness(id, old));
    }

    fn log(&mut self, undo: Undo) {
        if self.open_checkpoints > 0 {
            self.undo.push(undo);
        }
    }

    pub(crate) fn checkpoint(&mut self) -> Checkpoint {
        self.open_checkpoints += 1;
        Checkpoint(self.undo.len())
    }

    pub(crate) fn commit(&mut self, _: Checkpoint) {
        self.open_checkpoints -= 1;
        if self.open_checkpoints == 0 {
            self.undo.clear();
        }
    }

    pub(crate) fn rollback(&mut self, checkpoint: Checkpoint) {
        for undo in self.undo.drain(checkpoint.0..).rev() {
            let (Undo::Entry(Holder { handle: id, .. }, _) | Undo::Staleness(id, _)) = undo;
            let Some(handle) = self.handles.get_mut(id.0) else { continue };
            match undo {
                Undo::Entry(holder, old) => handle.contents.entries[holder.position] = old,
                Undo::Staleness(_, old) => handle.contents.stale = old,
            }
        }
        self.commit(checkpoint);
    }
}

fn entry(handles: &Arena<Handle>, holder: Holder) -> Option<Entity> {
    handles.get(holder.handle.0)?.contents.entries.get(holder.position).copied()
}
