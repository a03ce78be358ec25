//! The canonicalization patterns of structured ops.

pub mod fills;
pub mod relayout;

use handhold_dialects::linalg::{Broadcast, CopyOp, Generic, Structured, Transpose, create_named};
use handhold_dialects::tensor::Cast;
use handhold_ir::affine::{invert_permutation, permute};
use handhold_ir::{Attr, DYNAMIC, Dict, Op, OpId, Rewriter, ValueId};

use crate::Pattern;
use crate::build::Build;
use crate::edit::{dissolve, replace, replace_with, replace_with_cast_op, replace_with_casts, when};

pub(crate) const PATTERNS: &[Pattern] = &[
    Pattern::on_any("erase-empty-loop-nest", Structured::includes, |rewriter, op| {
        let is_empty =
            |&operand: &ValueId| rewriter.ty(operand).is_memref() && rewriter.ty(operand).shape().contains(&0);
        when(rewriter.operands(op).iter().any(is_empty)).and_then(|()| dissolve(rewriter, op, &[]))
    }),
    Pattern::on::<Cast>("cast-of-structured-op", cast_of_result),
    Pattern::on_any("infer-static-operands", Structured::includes, infer_static_operands),
    Pattern::on::<Generic>("erase-identity", erase_identity),
    Pattern::on::<Broadcast>("erase-identity", erase_identity),
    Pattern::on::<Broadcast>("broadcast-of-broadcast", broadcast_of_broadcast),
    Pattern::on::<CopyOp>("erase-self-copy", |rewriter, op| {
        let source = rewriter.operands(op)[0];
        when(source == rewriter.operands(op)[1])?;
        if rewriter.results(op).is_empty() { dissolve(rewriter, op, &[]) } else { replace(rewriter, op, &[source]) }
    }),
    Pattern::on::<Transpose>("transpose-of-transpose", |rewriter, op| {
        let earlier = rewriter.defined_by::<Transpose>(Transpose(op).inputs(rewriter))?;
        let order = permute(earlier.permutation(rewriter), Transpose(op).permutation(rewriter));
        Transpose(op).edit(rewriter).inputs(earlier.inputs(rewriter)).permutation(&order).update(rewriter);
        Some(())
    }),
    Pattern::on::<Transpose>("transpose-of-broadcast", transpose_of_broadcast),
];

/// A cast that adds static sizes to a result is applied to the init instead.
fn cast_of_result(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (result, ty) = (Cast(op).source(rewriter), rewriter.ty(Cast(op).dest(rewriter)));
    let producer = Structured::defining(rewriter, result).filter(|_| Cast(op).only_refines(rewriter))?;
    when(rewriter.parent_block(op) == rewriter.parent_block(producer.0))?;
    rewriter.focus(producer);
    let (number, mut operands) = (rewriter.result_number(result)?, rewriter.operands(producer.0).to_vec());
    let init = &mut operands[producer.inputs(rewriter).len() + number];
    *init = rewriter.cast_tensor(*init, ty);
    let new = rewriter.clone_with_operands(producer.0, &operands);
    replace_with_cast_op(rewriter, producer, new)?;
    replace(rewriter, op, &[rewriter.results(new)[number]])
}

/// A loop whose size one operand states gives it to the others.
fn infer_static_operands(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let this = Structured(op);
    when(this.has_dynamic_shape(rewriter) && this.has_tensor_semantics(rewriter))?;
    let maps = Some(this.maps(rewriter)).filter(|maps| maps.iter().all(|map| map.is_projected_permutation()))?;
    let mut sizes = vec![DYNAMIC; this.loop_count(rewriter)];
    for (operand, dim, expr) in this.indexed_dims(rewriter) {
        let size = &mut sizes[expr.as_dim()?];
        *size = if *size == DYNAMIC { rewriter.ty(operand).shape()[dim] } else { *size };
    }
    let old = rewriter.operands(op).to_vec();
    let refine = |(&operand, map): (&ValueId, handhold_ir::affine::AffineMap)| {
        let ty = rewriter.ty(operand);
        let shape =
            ty.shape().iter().zip(map.evaluate(&sizes)?).map(|(&own, known)| if own == DYNAMIC { known } else { own });
        Some(if ty.is_tensor() {
            rewriter.cast_tensor(operand, ty.with_shape(&shape.collect::<Vec<_>>()))
        } else {
            operand
        })
    };
    let operands = old.iter().zip(maps).map(refine).collect::<Option<Vec<_>>>().filter(|new| *new != old)?;
    let new = rewriter.clone_with_operands(op, &operands);
    replace_with_cast_op(rewriter, op, new)
}

/// An op that yields its operands' elements in their places is those operands.
fn erase_identity(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (this, body) = (Structured(op), Structured(op).body(rewriter));
    when(
        rewriter.first_op(body) == rewriter.last_op(body)
            && this.maps(rewriter).windows(2).all(|pair| pair[0] == pair[1]),
    )?;
    let source = |value: &ValueId| {
        Some(rewriter.operands(op)[rewriter.arguments(body).iter().position(|argument| argument == value)?])
    };
    let sources: Vec<ValueId> = this.yielded(rewriter).iter().map(source).collect::<Option<_>>()?;
    if this.has_buffer_semantics(rewriter) {
        return when(rewriter.operands(op) == [sources[0]; 2]).and_then(|()| dissolve(rewriter, op, &[]));
    }
    let is_castable = |(&source, &result): (&ValueId, &ValueId)| {
        rewriter.ty(source).is_tensor() && rewriter.ty(source).shape_is_compatible(rewriter.ty(result))
    };
    when(sources.iter().zip(rewriter.results(op)).all(is_castable))?;
    replace_with_casts(rewriter, op, &sources)
}

fn broadcast_of_broadcast(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (this, earlier) = (Broadcast(op), rewriter.defined_by::<Broadcast>(Broadcast(op).inputs(rewriter))?);
    let kept = Structured(op).maps(rewriter)[0].dim_positions()?;
    let added = earlier.dimensions(rewriter).iter().map(|&dim| kept[dim as usize] as i64);
    let mut dimensions: Vec<i64> = this.dimensions(rewriter).iter().copied().chain(added).collect();
    dimensions.sort_unstable();
    this.edit(rewriter).inputs(earlier.inputs(rewriter)).dimensions(&dimensions).update(rewriter);
    Some(())
}

/// Transposes the smaller tensor, and broadcasts after that.
fn transpose_of_broadcast(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (this, middle) = (Transpose(op), Transpose(op).inputs(rewriter));
    let earlier = rewriter.defined_by::<Broadcast>(middle).filter(|_| rewriter.has_one_use(middle))?;
    let (source, added, order) = (earlier.inputs(rewriter), earlier.dimensions(rewriter), this.permutation(rewriter));
    let inverse = invert_permutation(order);
    let dimensions: Vec<i64> = added.iter().map(|&dim| inverse[dim as usize]).collect();
    let renumber = |&dim: &i64| dim - added.iter().filter(|&&other| other < dim).count() as i64;
    let order: Vec<i64> = order.iter().filter(|dim| !added.contains(dim)).map(renumber).collect();
    let sizes = permute(&rewriter.dims(source), &order);
    let empty = rewriter.empty_tensor(&sizes, rewriter.ty(source).element());
    let transposed = Transpose::new(rewriter, source, empty, &order).ok()?.results(rewriter)[0];
    let attrs = Dict::EMPTY.with("dimensions", Attr::i64_array(&dimensions));
    let new = create_named(rewriter, Broadcast::def(), &[transposed], this.inits(rewriter), attrs).ok()?;
    replace_with(rewriter, op, new)
}
