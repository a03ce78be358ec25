//! A set of ops that is quicker than a hashed one, for those who keep a list of its members and reuse its room.

use super::OpId;

/// A mark for each slot, which no two live ops share. It grows to the size of the IR.
#[derive(Default)]
pub struct Marks(Vec<bool>);

impl Marks {
    /// Whether `op` was not marked before.
    #[inline]
    pub fn mark(&mut self, op: OpId) -> bool {
        if op.slot() >= self.0.len() {
            self.0.resize(op.slot() + 1, false);
        }
        !std::mem::replace(&mut self.0[op.slot()], true)
    }

    /// `op` must have been marked.
    #[inline]
    pub fn unmark(&mut self, op: OpId) {
        self.0[op.slot()] = false;
    }
}
