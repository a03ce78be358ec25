//! Folding the casts that define an op's operands into the op.

use handhold_ir::{Folded, Ir, OpId, Use};

use crate::memref::Cast;

/// For an op that takes a memref of any layout: has it take the source of each `memref.cast` from a ranked memref.
pub fn fold_memref_casts(ir: &mut Ir, op: OpId) -> Option<Folded> {
    let mut folded = None;
    for at in (0..ir.operands(op).len()).map(|index| Use::new(op, index)) {
        let source = ir.defined_by::<Cast>(ir.operand(at)).map(|cast| cast.source(ir));
        if let Some(source) = source.filter(|&source| ir.ty(source).is_ranked()) {
            ir.set_operand(at, source);
            folded = Some(Folded::InPlace);
        }
    }
    folded
}
