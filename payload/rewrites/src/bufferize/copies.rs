//! Makes every allocation an explicit `bufferization.alloc_tensor`, while the IR is still on tensors.

use handhold_dialects::bufferization::AllocTensor;
use handhold_dialects::tensor::Dim;
use handhold_ir::{OpId, Result, Rewriter, Type, Use, ValueId, ensure};

use super::Bufferizable;
use crate::build::{Build, dynamic_dims};
use crate::shapes::reify;
use crate::vector::with_its_mask;

#[derive(Clone, Copy, Debug)]
pub(super) enum Place {
    Operand(Use),
    Result(ValueId),
}

/// A tensor that needs a buffer of its own.
#[derive(Clone, Copy, Debug)]
pub(super) struct Copy {
    pub(super) place: Place,
    pub(super) keeps_contents: bool,
}

pub(super) fn alloc_tensor(rewriter: &mut Rewriter, ty: Type, sizes: &[ValueId]) -> ValueId {
    AllocTensor::build().dynamic_sizes(sizes).result(ty).create(rewriter).result(rewriter)
}

/// A new tensor of the sizes of `tensor`, with or without its contents.
fn duplicate(rewriter: &mut Rewriter, tensor: ValueId, keeps_contents: bool) -> Result<ValueId> {
    let ty = rewriter.ty(tensor);
    ensure!(ty.is_ranked(), rewriter.new_loc, "copying of unranked tensors is not implemented");
    if keeps_contents {
        return Ok(AllocTensor::build().copy(Some(tensor)).result(ty).create(rewriter).result(rewriter));
    }
    let sizes = dynamic_sizes(rewriter, tensor);
    Ok(alloc_tensor(rewriter, ty, &sizes))
}

pub(super) fn dynamic_sizes(rewriter: &mut Rewriter, tensor: ValueId) -> Vec<ValueId> {
    let (ty, known) =
        (rewriter.ty(tensor), if rewriter.ty(tensor).has_static_shape() { None } else { reify(rewriter, tensor) });
    let size = |dim: usize| match &known {
        Some(sizes) => rewriter.index_value(sizes[dim]),
        None => rewriter.dim_op(tensor, dim),
    };
    dynamic_dims(ty).map(size).collect()
}

pub(super) fn insert(rewriter: &mut Rewriter, copies: Vec<Copy>) -> Result {
    for Copy { place, keeps_contents } in copies {
        match place {
            Place::Operand(at) => {
                rewriter.focus(with_its_mask(rewriter, at.op));
                let copy = duplicate(rewriter, rewriter.operand(at), keeps_contents)?;
                rewriter.set_operand(at, copy);
            }
            Place::Result(value) => {
                rewriter.new_loc = rewriter.value_loc(value);
                rewriter.set_after_value(value);
                let copy = duplicate(rewriter, value, keeps_contents)?;
                let allocation = rewriter.defining_op(copy);
                rewriter.replace_uses_if(value, copy, |ir, at| Some(at.op) != allocation && !ir.is::<Dim>(at.op));
            }
        }
    }
    Ok(())
}

/// Rewrites each op that makes a new tensor as an allocation, and ops that fill it.
pub(super) fn expand_allocating_ops(rewriter: &mut Rewriter, scope: OpId) -> Result {
    for op in rewriter.post_order(scope) {
        let Some(expand) = Bufferizable::of(rewriter, op).and_then(|behaviour| behaviour.expand) else { continue };
        rewriter.focus(op);
        let new = expand(rewriter, op)?;
        rewriter.replace_op(op, &[new]);
    }
    Ok(())
}
