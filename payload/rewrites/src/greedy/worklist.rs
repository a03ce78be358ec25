//! The ops that are still to be looked at, each once, the last added first.

use std::cell::Cell;

use handhold_ir::{BlockId, Ir, Marks, OpId, ValueId};
use smallvec::SmallVec;

/// The journal must be watched while one is in use, so that no slot is reused. The IR may change only after a `pop`.
pub(super) struct Worklist {
    pub(super) scope: OpId,
    stack: Vec<OpId>,
    /// The ops on the stack.
    queued: Marks,
    /// A block in the scope, all of whose surrounding ops are on the stack. Ops come in runs of siblings.
    surrounded: Option<BlockId>,
}

thread_local! {
    /// Without a mark. Making the table anew would cost the size of the IR, however small the scope.
    static SPARE_TABLE: Cell<Marks> = Cell::default();
}

impl Worklist {
    pub(super) fn new(scope: OpId) -> Worklist {
        Worklist { scope, stack: Vec::new(), queued: SPARE_TABLE.take(), surrounded: None }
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
        if self.queued.mark(op) {
            self.stack.push(op);
        }
    }

    pub(super) fn pop(&mut self, ir: &Ir) -> Option<OpId> {
        self.surrounded = None;
        let mut popped = std::iter::from_fn(|| self.stack.pop()).inspect(|&op| self.queued.unmark(op));
        popped.find(|&op| ir.contains_op(op))
    }

    pub(super) fn clear(&mut self) {
        self.surrounded = None;
        self.stack.drain(..).for_each(|op| self.queued.unmark(op));
    }

    pub(super) fn reverse(&mut self) {
        self.stack.reverse();
    }
}

impl Drop for Worklist {
    fn drop(&mut self) {
        self.clear();
        SPARE_TABLE.set(std::mem::take(&mut self.queued));
    }
}
