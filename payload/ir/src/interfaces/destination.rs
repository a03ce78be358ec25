//! Destination-passing style: each tensor result is the new value of an init operand.

use std::ops::Range;

use crate::{Ir, OpId, Result, ValueId, require};

/// Names the operand field that holds the inits.
pub struct DestinationStyle(pub &'static str);

impl Ir {
    /// Where the inits stand among the operands. Empty for an op of another style.
    pub fn init_range(&self, op: OpId) -> Range<usize> {
        self.def(op).interface().map_or(0..0, |DestinationStyle(field)| self.field_range(op, field))
    }

    pub fn inits(&self, op: OpId) -> &[ValueId] {
        &self.operands(op)[self.init_range(op)]
    }

    /// The init whose new value `result` is.
    pub fn tied_init(&self, result: ValueId) -> Option<ValueId> {
        let op = self.defining_op(result)?;
        self.inits(op).get(self.result_number(result)?).copied()
    }

    /// The position of `value` among the results of its op.
    pub fn result_number(&self, value: ValueId) -> Option<usize> {
        self.results(self.defining_op(value)?).iter().position(|&result| result == value)
    }

    /// Checks that the inits are tensors or buffers, and that each tensor has a result of its type.
    pub fn verify_destination_style(&self, op: OpId) -> Result {
        let inits = || self.inits(op).iter().map(|&init| self.ty(init));
        require!(
            inits().all(|ty| ty.is_tensor() || ty.is_memref()),
            self,
            op,
            "expected each init to be a tensor or a memref"
        );
        let tensors = || inits().filter(|ty| ty.is_tensor());
        let (results, expected) = (self.results(op).len(), tensors().count());
        require!(
            results == expected,
            self,
            op,
            "expected the number of tensor results ({results}) to be equal to the number of output tensors ({expected})"
        );
        for (init, result) in tensors().zip(self.types(self.results(op))) {
            require!(
                init == result,
                self,
                op,
                "expected type of init ('{init}') to match type of corresponding result ('{result}')"
            );
        }
        Ok(())
    }
}
