//! Whether the script may still use a handle.

use handhold_ir::{OpId, ValueId};

use crate::Interpreter;

impl Interpreter<'_> {
    /// A use of `value` that may run after the running step.
    pub fn later_use(&self, value: ValueId) -> Option<OpId> {
        let later = self.ir.users(value).filter(|&user| self.may_run_later(user, value));
        later.min_by_key(|&user| self.ir.loc(user).line())
    }

    fn may_run_later(&self, user: OpId, value: ValueId) -> bool {
        let home = self.frames.iter().rposition(|frame| Some(frame.block) == self.ir.value_block(value));
        for frame in &self.frames[home.unwrap_or(self.frames.len())..] {
            let Some(holder) = self.ir.ancestor_in_block(user, frame.block) else { return false };
            if holder != frame.step {
                return self.ir.is_before(frame.step, holder);
            }
            // A step reads its operands as it starts; what is inside it comes later only if it is still to run.
            if holder == user || frame.will_repeat {
                return holder != user;
            }
        }
        false
    }
}
