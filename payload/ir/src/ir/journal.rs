//! The one record of every change, and exact rollback from it.
//!
//! The journal records only while a watch or a transaction is open. When the last one closes, its entries are dropped
//! and the slots of what was erased are freed.

use super::{BlockId, Ir, List, OpId, RegionId, Use, UseId, ValueDef, ValueId};
use crate::{Dict, Loc, OpDef, Type};

/// One step of an edit, with what it takes to undo it.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    /// The op, its results and its uses of other values came to be.
    OpCreated(OpId),
    OpInserted(OpId),
    /// The op left `block`, where it stood before `next`, to be moved or erased.
    OpRemoved {
        op: OpId,
        block: BlockId,
        next: Option<OpId>,
    },
    /// The op and its results are gone. Each nested op has an entry of its own, before its parent's.
    OpErased {
        op: OpId,
        notified: bool,
        /// Whether a result still had a use.
        was_used: bool,
        actor: Option<&'static str>,
    },
    /// A notice, which changes nothing: `heir` takes the place of the op, and [`Ir::replacements`] that of its results.
    OpReplaced {
        op: OpId,
        values: List,
        heir: Option<OpId>,
    },
    /// A notice, which changes nothing: the changes before it were those of this pattern.
    Rewrote(&'static str),
    OpRenamed {
        op: OpId,
        old: &'static OpDef,
    },
    AttrsSet {
        op: OpId,
        old: Dict,
    },
    LocSet {
        op: OpId,
        old: Loc,
    },
    SuccessorsSet {
        op: OpId,
        old: List,
    },
    /// Stands between the `UseDropped` of each old operand and the `UseAdded` of each new one.
    OperandsSet {
        op: OpId,
        old: List,
    },
    UseAdded(Use),
    UseDropped {
        at: Use,
        value: ValueId,
        previous: Option<UseId>,
    },
    TypeSet {
        value: ValueId,
        old: Type,
    },
    ArgumentAdded {
        block: BlockId,
        index: usize,
    },
    ArgumentErased {
        block: BlockId,
        index: usize,
        value: ValueId,
    },
    PlaceholderCreated(ValueId),
    RegionCreated(RegionId),
    BlockCreated(BlockId),
    BlockInserted {
        block: BlockId,
        region: RegionId,
        position: usize,
    },
    BlockRemoved {
        block: BlockId,
        region: RegionId,
        position: usize,
    },
    /// The block and its arguments are gone.
    BlockErased(BlockId),
}

/// The room that an empty journal keeps, in entries. What one large step took is better used by whatever comes next.
const KEPT_ROOM: usize = 1 << 14;

#[derive(Default)]
pub(super) struct Journal {
    changes: Vec<Change>,
    readers: usize,
    revision: u64,
    pub(super) actor: Option<&'static str>,
}

/// A reader's position in the journal. Hand it back with [`Ir::unwatch`].
#[must_use]
#[derive(Debug)]
pub struct Watch(usize);

/// Changes that can still be taken back. Transactions nest, and end in the reverse order of their beginning.
#[must_use]
#[derive(Debug)]
pub struct Transaction(Watch);

impl Ir {
    /// A number that differs whenever the IR may.
    pub(crate) fn revision(&self) -> u64 {
        self.journal.revision
    }

    #[inline]
    pub(crate) fn record(&mut self, change: Change) {
        self.journal.revision += 1;
        if self.journal.readers > 0 {
            self.journal.changes.push(change);
        }
    }

    /// For a change that sets something aside. With no reader, that is freed at once.
    pub(super) fn record_or_reclaim(&mut self, change: Change) {
        self.record(change);
        if self.journal.readers == 0 {
            self.reclaim(change);
        }
    }

    pub(crate) fn note_replacement(&mut self, op: OpId, values: &[ValueId], heir: Option<OpId>) {
        let values = self.value_lists.store(values);
        self.record_or_reclaim(Change::OpReplaced { op, values, heir });
    }

    /// The `values` of a [`Change::OpReplaced`].
    pub fn replacements(&self, values: List) -> &[ValueId] {
        &self.value_lists[values]
    }

    pub fn watch(&mut self) -> Watch {
        self.journal.readers += 1;
        Watch(self.journal.changes.len())
    }

    /// What has changed since the watch began or last caught up.
    pub fn changes(&self, watch: &Watch) -> &[Change] {
        self.journal.changes.get(watch.0..).unwrap_or_default()
    }

    /// The op that a change is to, or that holds the block or value that it is to.
    pub fn subject_of(&self, change: &Change) -> Option<OpId> {
        match *change {
            Change::OpCreated(op)
            | Change::OpInserted(op)
            | Change::OpRemoved { op, .. }
            | Change::OpErased { op, .. }
            | Change::OpReplaced { op, .. }
            | Change::OpRenamed { op, .. }
            | Change::AttrsSet { op, .. }
            | Change::LocSet { op, .. }
            | Change::SuccessorsSet { op, .. }
            | Change::OperandsSet { op, .. }
            | Change::UseAdded(Use { op, .. })
            | Change::UseDropped { at: Use { op, .. }, .. } => Some(op),
            Change::TypeSet { value, .. } => self.value_owner(value),
            Change::ArgumentAdded { block, .. } | Change::ArgumentErased { block, .. } | Change::BlockErased(block) => {
                self.block_owner(block)
            }
            Change::BlockInserted { region, .. } | Change::BlockRemoved { region, .. } => self.region_owner(region),
            Change::Rewrote(_) | Change::PlaceholderCreated(_) | Change::RegionCreated(_) | Change::BlockCreated(_) => {
                None
            }
        }
    }

    pub fn catch_up(&self, watch: &mut Watch) {
        watch.0 = self.journal.changes.len();
    }

    pub fn unwatch(&mut self, _watch: Watch) {
        self.journal.readers -= 1;
        if self.journal.readers == 0 {
            while let Some(change) = self.journal.changes.pop() {
                self.reclaim(change);
            }
            self.journal.changes.shrink_to(KEPT_ROOM);
        }
    }

    /// Names the pattern or pass that makes the next changes, for the entries that assign blame. Returns the last one.
    pub fn set_actor(&mut self, actor: Option<&'static str>) -> Option<&'static str> {
        std::mem::replace(&mut self.journal.actor, actor)
    }

    pub fn note_rewrite(&mut self, pattern: &'static str) {
        self.record(Change::Rewrote(pattern));
    }

    pub fn begin(&mut self) -> Transaction {
        Transaction(self.watch())
    }

    pub fn has_changed(&self, transaction: &Transaction) -> bool {
        !self.changes(&transaction.0).is_empty()
    }

    pub fn commit(&mut self, transaction: Transaction) {
        self.unwatch(transaction.0);
    }

    /// Restores the IR as it was, IDs, locations and use order included, at the cost of what changed.
    pub fn rollback(&mut self, transaction: Transaction) {
        while self.has_changed(&transaction) {
            let Some(change) = self.journal.changes.pop() else { break };
            self.journal.revision += 1;
            self.undo(change);
        }
        self.unwatch(transaction.0);
    }

    fn undo(&mut self, change: Change) {
        match change {
            Change::OpCreated(op) => self.uncreate(op),
            Change::OpInserted(op) => self.unlink_op(op),
            Change::OpRemoved { op, block, next } => self.link_op(op, block, next),
            Change::OpErased { op, .. } => self.mark_op(op, false),
            Change::OpReplaced { values, .. } => self.value_lists.free(values),
            Change::Rewrote(_) => {}
            Change::OpRenamed { op, old } => self.ops[op].def = old,
            Change::AttrsSet { op, old } => drop(self.store_attrs(op, old)),
            Change::LocSet { op, old } => self.ops[op].loc = old,
            Change::SuccessorsSet { op, old } => {
                let new = self.store_successors(op, old);
                self.block_lists.free(new);
            }
            Change::OperandsSet { op, old } => {
                self.operand_lists.free(std::mem::replace(&mut self.ops[op].operands, old))
            }
            Change::UseAdded(at) => drop(self.unlink_use(at)),
            Change::UseDropped { at, value, previous } => {
                self.operand_lists[self.ops[at.op].operands][at.index()] = value;
                self.link_use(at, previous);
            }
            Change::TypeSet { value, old } => self.values[value].ty = old,
            Change::ArgumentAdded { block, index } => {
                let argument = self.value_lists.remove(&mut self.blocks[block].arguments, index);
                self.free_value(argument);
                self.renumber_arguments(block, index);
            }
            Change::ArgumentErased { block, index, value } => {
                self.value_lists.insert(&mut self.blocks[block].arguments, index, value);
                self.values[value].erased = false;
                self.renumber_arguments(block, index);
            }
            Change::PlaceholderCreated(value) => self.free_value(value),
            Change::RegionCreated(region) => drop(self.regions.remove(region)),
            Change::BlockCreated(block) => drop(self.blocks.remove(block)),
            Change::BlockInserted { block, region, position } => {
                self.block_lists.remove(&mut self.regions[region].blocks, position);
                self.blocks[block].region = None;
            }
            Change::BlockRemoved { block, region, position } => {
                self.block_lists.insert(&mut self.regions[region].blocks, position, block);
                self.blocks[block].region = Some(region);
            }
            Change::BlockErased(block) => self.mark_block(block, false),
        }
    }

    fn uncreate(&mut self, op: OpId) {
        for index in 0..self.operands(op).len() {
            self.unlink_use(Use::new(op, index));
        }
        let results = self.ops[op].results;
        (0..results.len()).for_each(|index| self.free_value(self.value_lists[results][index]));
        for &region in &self.region_lists[self.ops[op].regions] {
            self.regions[region].op = None;
        }
        self.free_op(op);
    }

    /// Frees the op's slot and its lists, but not what those name.
    fn free_op(&mut self, op: OpId) {
        if self.ops[op].has_successors {
            let successors = self.store_successors(op, List::default());
            self.block_lists.free(successors);
        }
        let Some(data) = self.ops.remove(op) else { return };
        self.operand_lists.free(data.operands);
        self.value_lists.free(data.results);
        self.region_lists.free(data.regions);
    }

    pub(super) fn mark_op(&mut self, op: OpId, erased: bool) {
        let data = &mut self.ops[op];
        data.erased = erased;
        for &result in &self.value_lists[data.results] {
            self.values[result].erased = erased;
        }
    }

    pub(super) fn mark_block(&mut self, block: BlockId, erased: bool) {
        let data = &mut self.blocks[block];
        data.erased = erased;
        for &argument in &self.value_lists[data.arguments] {
            self.values[argument].erased = erased;
        }
    }

    #[inline(always)]
    fn reclaim(&mut self, change: Change) {
        match change {
            Change::OpErased { op, .. } if self.ops.contains_key(op) => self.reclaim_op(op),
            Change::BlockErased(block) => {
                let arguments = self.blocks.remove(block).map(|data| data.arguments).unwrap_or_default();
                self.reclaim_values(arguments);
                self.value_lists.free(arguments);
            }
            Change::ArgumentErased { value, .. } => self.reclaim_value(value),
            Change::OpReplaced { values, .. } => self.value_lists.free(values),
            Change::OperandsSet { old, .. } => self.operand_lists.free(old),
            Change::SuccessorsSet { old, .. } => self.block_lists.free(old),
            _ => {}
        }
    }

    fn reclaim_op(&mut self, op: OpId) {
        self.unindex_symbol(op);
        self.reclaim_values(self.ops[op].results);
        for &region in &self.region_lists[self.ops[op].regions] {
            self.regions.remove(region).into_iter().for_each(|data| self.block_lists.free(data.blocks));
        }
        self.free_op(op);
    }

    fn reclaim_values(&mut self, values: List) {
        (0..values.len()).for_each(|index| self.reclaim_value(self.value_lists[values][index]));
    }

    /// A value that is still in use keeps its slot, so that the verifier can point at the use.
    fn reclaim_value(&mut self, value: ValueId) {
        if self.has_uses(value) {
            self.values[value].set_def(ValueDef::Missing);
        } else {
            self.free_value(value);
        }
    }
}
