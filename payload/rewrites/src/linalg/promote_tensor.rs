//! Moves a tensor into an allocation of its own.

use handhold_dialects::bufferization::{AllocTensor, MaterializeInDestination};
use handhold_dialects::common::Index;
use handhold_dialects::linalg::Structured;
use handhold_ir::{Attr, Rewriter, Use, ValueId};

use crate::build::Build;

/// Has the users of a ranked tensor use a new allocation instead, with a copy of it if any of them may read it.
pub fn promote_tensor(rewriter: &mut Rewriter, tensor: ValueId, memory_space: Option<Attr>) -> Option<ValueId> {
    let ty = Some(rewriter.ty(tensor)).filter(|ty| ty.is_ranked_tensor())?;
    let uses: Vec<Use> = rewriter.uses(tensor).collect();
    let reads = |at: &Use| Structured::of(rewriter, at.op).is_none_or(|user| user.needs_contents(rewriter, at.index()));
    let is_read = uses.iter().any(reads);
    let maker = rewriter.defining_op(tensor);
    let next =
        maker.map_or_else(|| rewriter.first_op(rewriter.value_block(tensor)?), |maker| rewriter.next_op(maker))?;
    rewriter.focus(next);
    let sizes = Index::values(&rewriter.dims(tensor));
    let mut promoted = AllocTensor::build()
        .dynamic_sizes(&sizes)
        .memory_space(memory_space)
        .result(ty)
        .create(rewriter)
        .result(rewriter);
    if is_read {
        let copy = MaterializeInDestination::build().source(tensor).dest(promoted).result(Some(ty));
        promoted = copy.create(rewriter).result(rewriter)?;
    }
    uses.into_iter().for_each(|at| rewriter.set_operand(at, promoted));
    Some(promoted)
}
