//! The linked lists and indices under the IR. Nothing here is journaled: edits and their undoing are both built on it.

use super::{BlockId, Ir, OpId, Use, UseLink, ValueDef};
use crate::Dict;
use crate::symbols::name_among;

/// The gap between the order numbers of ops that are appended one after another.
const ORDER_STRIDE: u64 = 1 << 28;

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
        let old = std::mem::replace(&mut self.ops[op].attrs, attrs);
        self.index_symbol(op);
        old
    }

    pub(super) fn store_successors(&mut self, op: OpId, successors: Box<[BlockId]>) -> Box<[BlockId]> {
        self.unindex_branch(op);
        let old = std::mem::replace(&mut self.ops[op].nested.get_or_insert_default().successors, successors);
        self.index_branch(op);
        old
    }

    pub(super) fn index_branch(&mut self, op: OpId) {
        for &block in self.ops[op].nested.iter().flat_map(|nested| &nested.successors) {
            self.branches.entry(block).or_default().insert(op);
        }
    }

    pub(super) fn unindex_branch(&mut self, op: OpId) {
        for block in
            self.ops.get(op).and_then(|data| data.nested.as_ref()).into_iter().flat_map(|nested| &nested.successors)
        {
            if self.branches.get_mut(block).is_some_and(|ops| ops.remove(&op) && ops.is_empty()) {
                self.branches.remove(block);
            }
        }
    }

    fn index_symbol(&mut self, op: OpId) {
        if let Some(key) = self.parent_block(op).zip(name_among(self.attrs(op))) {
            self.symbols.entry(key).or_default().push(op);
        }
    }

    pub(super) fn unindex_symbol(&mut self, op: OpId) {
        let Some(key) = self.parent_block(op).zip(name_among(self.attrs(op))) else { return };
        if let Some(ops) = self.symbols.get_mut(&key) {
            ops.retain(|other| *other != op);
            if ops.is_empty() {
                self.symbols.remove(&key);
            }
        }
    }

    /// Puts `at` into its value's use list, after `previous` or else at the front.
    pub(super) fn link_use(&mut self, at: Use, previous: Option<Use>) {
        let next = self.pointer_after(previous, at).replace(at);
        if let Some(next) = next {
            self.use_link(next).previous = Some(at);
        }
        *self.use_link(at) = UseLink { previous, next };
    }

    /// Returns the use that came before `at`.
    pub(super) fn unlink_use(&mut self, at: Use) -> Option<Use> {
        let UseLink { previous, next } = *self.use_link(at);
        *self.pointer_after(previous, at) = next;
        if let Some(next) = next {
            self.use_link(next).previous = previous;
        }
        previous
    }

    fn use_link(&mut self, at: Use) -> &mut UseLink {
        &mut self.ops[at.op].use_links[at.index()]
    }

    fn pointer_after(&mut self, previous: Option<Use>, at: Use) -> &mut Option<Use> {
        match previous {
            Some(previous) => &mut self.use_link(previous).next,
            None => {
                let value = self.operand(at);
                &mut self.values[value].first_use
            }
        }
    }

    pub(super) fn renumber_arguments(&mut self, block: BlockId, from: usize) {
        for (index, &argument) in self.blocks[block].arguments.iter().enumerate().skip(from) {
            self.values[argument].def = ValueDef::Argument(block, index);
        }
    }
}
