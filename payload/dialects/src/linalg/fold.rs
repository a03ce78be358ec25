//! The folders of `linalg` ops.

use handhold_ir::interfaces::Fold;
use handhold_ir::{Attr, Folded, Ir, OpId, RegistryBuilder};

use super::{LoopIndex, OPS, Pack, Softmax, Structured, Transpose, Unpack};
use crate::common::fold_memref_casts;
use crate::common::folds::resized_splat;

pub(super) fn register(builder: &mut RegistryBuilder) {
    for def in OPS.iter().copied().flatten().map(|def| def()).filter(|def| Structured::includes(def)) {
        builder.attach_to(def, &Fold(structured));
    }
    builder.attach::<Softmax>(&Fold(fold_memref_casts));
    builder.attach::<Unpack>(&Fold(|ir, op| resized_splat(ir, op)));
    builder.attach::<Pack>(&Fold(|ir, op| {
        let element = ir.constant(Pack(op).source(ir))?.as_splat();
        Pack(op)
            .padding_value(ir)
            .is_none_or(|padding| ir.constant(padding) == element)
            .then(|| resized_splat(ir, op))?
    }));
    builder.attach::<LoopIndex>(&Fold(|ir, op| {
        let sizes = Structured::of(ir, ir.parent_op(op)?)?.static_loop_sizes(ir);
        (sizes.get(LoopIndex(op).dim(ir) as usize) == Some(&1)).then(|| Folded::to(Attr::index(0)))?
    }));
}

fn structured(ir: &mut Ir, op: OpId) -> Option<Folded> {
    match ir.cast::<Transpose>(op) {
        Some(transpose) if ir.types(ir.results(op))[..] == [ir.ty(transpose.inputs(ir))] => {
            transpose.permutation(ir).is_sorted().then(|| Folded::to(transpose.inputs(ir)))?
        }
        Some(_) => None,
        None => fold_memref_casts(ir, op),
    }
}
