//! Short questions about ops and blocks of any dialect.

use handhold_ir::{BlockId, Ir, OpId, Type, ValueId};

/// The type of the first result of an op that has one.
pub fn result_type(ir: &Ir, op: OpId) -> Type {
    ir.ty(ir.results(op)[0])
}

/// The operands of the terminator of a block that has one.
pub fn yielded(ir: &Ir, block: BlockId) -> &[ValueId] {
    ir.last_op(block).map_or(&[], |terminator| ir.operands(terminator))
}

/// The types of the first operand and of the first result.
pub(crate) fn end_types(ir: &Ir, op: OpId) -> (Type, Type) {
    (ir.ty(ir.operands(op)[0]), result_type(ir, op))
}
