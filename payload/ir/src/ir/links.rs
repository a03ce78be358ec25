//! The linked lists and indices under the IR. Nothing here is journaled: edits and their undoing are both built on it.

use std::num::NonZeroU32;

use super::{BlockId, Ir, List, OpId, Use, ValueDef, ValueId};
use crate::{Dict, Name};

/// The gap between the order numbers of ops that are appended one after another.
const ORDER_STRIDE: u64 = 1 << 28;

/// Where an operand is stored, which stays the same for as long as the journal can refer to it.
#[derive(Clone, Copy, Debug)]
pub struct UseId(NonZeroU32);

impl UseId {
    fn position(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// One operand's place in the list of its value's uses.
#[derive(Clone, Copy, Default)]
pub(super) struct UseLink {
    user: OpId,
    previous: Option<UseId>,
    next: Option<UseId>,
}

impl Ir {
    pub(super) fn link_op(&mut self, op: OpId, block: BlockId, next: Option<OpId>) {
        let previous = match next {
            Some(next) => self.ops[next].previous.replace(op),
            None => self.blocks[block].last.replace(op),
        };
        match previous {
            Some(previous) => self.ops[previous].next = Some(op),
            None => self.blocks[block].first = Some(op),
        }
        let data = &mut self.ops[op];
        (data.block, data.previous, data.next) = (Some(block), previous, next);
        self.assign_order(op);
        self.index_symbol(op);
    }

    pub(super) fn unlink_op(&mut self, op: OpId) {
        self.unindex_symbol(op);
        let data = &mut self.ops[op];
        let (Some(block), previous, next) = (data.block.take(), data.previous.take(), data.next.take()) else { return };
        match previous {
            Some(previous) => self.ops[previous].next = next,
            None => self.blocks[block].first = next,
        }
        match next {
            Some(next) => self.ops[next].previous = previous,
            None => self.blocks[block].last = previous,
        }
    }

    /// Spreads out the shortest run of ops, from `op` on, that has room for the square of its length. That keeps
    /// insertion amortized logarithmic wherever the insertions fall (Dietz and Sleator's order maintenance).
    fn assign_order(&mut self, op: OpId) {
        let low = self.ops[op].previous.map_or(0, |previous| self.ops[previous].order);
        let (mut run, mut end) = (1, self.ops[op].next);
        let step = loop {
            let Some(bound) = end else { break ORDER_STRIDE };
            let room = self.ops[bound].order - low;
            if room > run * run {
                break (room / (run + 1)).min(ORDER_STRIDE);
            }
            (run, end) = (run + 1, self.ops[bound].next);
        };
        let (mut order, mut current) = (low, Some(op));
        while let Some(op) = current.filter(|_| current != end) {
            order += step;
            self.ops[op].order = order;
            current = self.ops[op].next;
        }
    }

    pub(super) fn store_attrs(&mut self, op: OpId, attrs: Dict) -> Dict {
        self.unindex_symbol(op);
        let old = self.attrs(op);
        self.ops[op].attrs = attrs;
        self.index_symbol(op);
        old
    }

    pub(super) fn store_successors(&mut self, op: OpId, new: List) -> List {
        self.ops[op].has_successors = new.len() > 0;
        let old = if new.len() > 0 { self.successors.insert(op, new) } else { self.successors.remove(op) };
        let old = old.unwrap_or_default();
        for &block in &self.block_lists[old] {
            if self.branches.get_mut(block).is_some_and(|ops| ops.remove(&op) && ops.is_empty()) {
                self.branches.remove(block);
            }
        }
        for &block in &self.block_lists[new] {
            if let Some(ops) = self.branches.entry(block) {
                ops.or_default().insert(op);
            }
        }
        old
    }

    fn symbol_key(&self, op: OpId) -> Option<(BlockId, Name)> {
        let data = &self.ops[op];
        data.block.zip(data.attrs.symbol_name())
    }

    fn index_symbol(&mut self, op: OpId) {
        if let Some(key) = self.symbol_key(op) {
            self.symbols.entry(key).or_default().push(op);
        }
    }

    pub(super) fn unindex_symbol(&mut self, op: OpId) {
        let Some(key) = self.symbol_key(op) else { return };
        if let Some(ops) = self.symbols.get_mut(&key) {
            ops.retain(|other| *other != op);
            if ops.is_empty() {
                self.symbols.remove(&key);
            }
        }
    }

    pub(super) fn renumber_arguments(&mut self, block: BlockId, from: usize) {
        for (index, &argument) in self.value_lists[self.blocks[block].arguments].iter().enumerate().skip(from) {
            self.values[argument].set_def(ValueDef::Argument(block, index));
        }
    }
}

/// Use lists.
impl Ir {
    /// A list of operands, none of which is among its value's uses yet.
    pub(super) fn store_operands(&mut self, operands: &[ValueId]) -> List {
        let list = self.operand_lists.store(operands);
        self.use_links.resize(self.operand_lists.extent(), UseLink::default());
        list
    }

    pub(super) fn use_ids(&self, value: ValueId) -> impl Iterator<Item = UseId> + Clone {
        std::iter::successors(self.values[value].first_use, |id| self.use_links[id.position()].next)
    }

    pub(super) fn user(&self, id: UseId) -> OpId {
        self.use_links[id.position()].user
    }

    pub(super) fn use_of(&self, id: UseId) -> Use {
        let user = self.user(id);
        Use::new(user, id.position() - self.ops[user].operands.positions().start)
    }

    fn locate(&self, at: Use) -> (UseId, ValueId) {
        let list = self.ops[at.op].operands;
        let id = UseId(NonZeroU32::MIN.saturating_add((list.positions().start + at.index()) as u32));
        (id, self.operand_lists[list][at.index()])
    }

    /// Puts `at` into its value's use list, after `previous` or else at the front.
    pub(super) fn link_use(&mut self, at: Use, previous: Option<UseId>) {
        let (id, value) = self.locate(at);
        let next = self.pointer_after(previous, value).replace(id);
        if let Some(next) = next {
            self.use_links[next.position()].previous = Some(id);
        }
        self.use_links[id.position()] = UseLink { user: at.op, previous, next };
    }

    /// Returns the value, and the use that came before `at`.
    pub(super) fn unlink_use(&mut self, at: Use) -> (ValueId, Option<UseId>) {
        let (id, value) = self.locate(at);
        let UseLink { previous, next, .. } = self.use_links[id.position()];
        *self.pointer_after(previous, value) = next;
        if let Some(next) = next {
            self.use_links[next.position()].previous = previous;
        }
        (value, previous)
    }

    fn pointer_after(&mut self, previous: Option<UseId>, value: ValueId) -> &mut Option<UseId> {
        match previous {
            Some(previous) => &mut self.use_links[previous.position()].next,
            None => &mut self.values[value].first_use,
        }
    }
}
