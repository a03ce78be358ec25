//! Ops that run their regions many times.

use std::ops::Range;

use crate::{Ir, OpId, ValueId};

/// A loop. The entry block of its first region takes the induction variables, then one argument for each init.
pub struct LoopLike {
    /// The operand field with the first values of what the loop carries. Empty if it carries nothing through its block.
    pub inits: &'static str,
}

impl Ir {
    pub fn is_loop(&self, op: OpId) -> bool {
        self.def(op).interface::<LoopLike>().is_some()
    }

    /// Where the inits of a loop stand among its operands.
    pub fn loop_inits(&self, op: OpId) -> Range<usize> {
        self.def(op).interface().map_or(0..0, |LoopLike { inits }| self.field_range(op, inits))
    }

    /// Whether a bound or step of the loop `op` is computed inside `outer`.
    pub fn has_bounds_from(&self, op: OpId, outer: OpId) -> bool {
        self.operands(op)[..self.loop_inits(op).start].iter().any(|&bound| self.is_defined_inside(bound, outer))
    }

    /// The induction variables of a loop, and the block arguments that it carries.
    pub fn loop_arguments(&self, op: OpId) -> (&[ValueId], &[ValueId]) {
        let arguments = self.child_blocks(op).next().map_or(&[][..], |block| self.arguments(block));
        arguments.split_at(arguments.len().saturating_sub(self.loop_inits(op).len()))
    }

    /// The first value of `argument`, if a loop carries it.
    pub fn loop_init_of(&self, argument: ValueId) -> Option<ValueId> {
        let op = self.value_owner(argument).filter(|&op| self.is_loop(op))?;
        let position = self.loop_arguments(op).1.iter().position(|&carried| carried == argument)?;
        Some(self.operands(op)[self.loop_inits(op)][position])
    }
}
