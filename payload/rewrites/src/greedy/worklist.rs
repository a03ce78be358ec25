//! The ops that are still to be looked at, each once, the last added first.

use handhold_ir::{BlockId, Ir, OpId, ValueId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The journal must be watched while one is in use, so that no slot is reused. The IR may change only after a `pop`.
pub(super) struct Worklist {
    pub(super) scope: OpId,
    stack: Vec<OpId>,
    /// A bit for each op on the stack, by slot. Neighbours share a word, so the table stays small.
    queued: FxHashMap<usize, u64>,
    /// A block in the scope, all of whose surrounding ops are on the stack. Ops come in runs of siblings.
    surrounded: Option<BlockId>,
}

fn word_and_bit(op: OpId) -> (usize, u64) {
    (op.slot() / 64, 1 << (op.slot() % 64))
}

impl Worklist {
    pub(super) fn new(scope: OpId) -> Worklist {
        Worklist { scope, stack: Vec::new(), queued: FxHashMap::default(), surrounded: None }
    }

    /// Adds `op` and the ops around it, whose patterns may look inside them.
    pub(super) fn add(&mut self, ir: &Ir, op: OpId) {
        let Some(block) = ir.contains_op(op).then(|| ir.parent_block(op)).flatten() else { return };
        if self.surrounded == Some(block) {
            return self.push(op);
        }
        let mut chain = SmallVec::<[OpId; 8]>::new();
        for link in ir.op_and_ancestors(op) {
            if link == self.scope {
                self.surrounded = (link != op).then_some(block);
                return chain.into_iter().for_each(|op| self.push(op));
            }
            chain.push(link);
        }
    }

    /// An op that is down to one user may now be dead, or match a pattern that wants a sole use.
    pub(super) fn add_definer(&mut self, ir: &Ir, value: ValueId) {
        let mut users = ir.users(value);
        let first = users.next();
        if let Some(definer) = ir.defining_op(value).filter(|_| users.all(|user| Some(user) == first)) {
            self.add(ir, definer);
        }
    }

    fn push(&mut self, op: OpId) {
        let (word, bit) = word_and_bit(op);
        let word = self.queued.entry(word).or_default();
        if *word & bit == 0 {
            *word |= bit;
            self.stack.push(op);
        }
    }

    pub(super) fn pop(&mut self, ir: &Ir) -> Option<OpId> {
        self.surrounded = None;
        // An erased op keeps its bit, since it is never added again.
        let op = std::iter::from_fn(|| self.stack.pop()).find(|&op| ir.contains_op(op))?;
        let (word, bit) = word_and_bit(op);
        self.queued.entry(word).and_modify(|word| *word &= !bit);
        Some(op)
    }

    pub(super) fn reverse(&mut self) {
        self.stack.reverse();
    }
}
