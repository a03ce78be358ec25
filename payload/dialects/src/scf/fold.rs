//! The folders of `scf` ops.

use handhold_ir::interfaces::Fold;
use handhold_ir::{Attr, Folded, Ir, RegistryBuilder, Use};

use super::If;
use crate::arith::XOrI;

pub(super) fn register(builder: &mut RegistryBuilder) {
    builder.attach::<If>(&Fold(|ir, op| swap_negated_branches(ir, If(op))));
}

fn swap_negated_branches(ir: &mut Ir, op: If) -> Option<Folded> {
    let blocks = [op.else_block(ir)?, op.then_block(ir)];
    let negation =
        ir.defined_by::<XOrI>(op.condition(ir)).filter(|xor| ir.constant(xor.rhs(ir)) == Some(Attr::bool(true)))?;
    ir.set_operand(Use::new(op.0, 0), negation.lhs(ir));
    for (position, block) in blocks.into_iter().enumerate() {
        ir.append_block(ir.regions(op.0)[position], block);
    }
    Some(Folded::InPlace)
}
