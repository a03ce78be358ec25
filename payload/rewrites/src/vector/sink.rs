//! Moves broadcasts and transpositions after elementwise ops, and extractions before them and into loads.

use handhold_dialects::arith::input_of;
use handhold_dialects::common::{Index, result_type};
use handhold_dialects::memref;
use handhold_dialects::vector::facts::position;
use handhold_dialects::vector::*;
use handhold_ir::affine::invert_permutation;
use handhold_ir::{Attr, NewOp, OpDef, OpId, Rewriter, Traits, Type, ValueId};

use super::build::BuildVector;
use crate::Pattern;
use crate::arithmetic::arith;
use crate::build::Build;
use crate::edit::{replace, replace_with, when};

pub static PATTERNS: &[Pattern] = &[
    Pattern::on_any("transpose-after-elementwise-op", is_elementwise, transpose_afterwards),
    Pattern::on_any("broadcast-after-elementwise-op", is_elementwise, broadcast_afterwards),
    Pattern::on::<Extract>("extract-before-elementwise-op", extract_first),
];

pub static MEMORY: &[Pattern] = &[
    Pattern::on::<Extract>("load-only-what-is-extracted", load_less),
    Pattern::on::<Store>("store-one-lane-of-broadcast", store_scalar),
];

pub(super) fn is_elementwise(def: &'static OpDef) -> bool {
    def.traits.contains(Traits::ELEMENTWISE) && def.result_groups.count == 1
}

/// `op` on other operands, with a result in the shape of `like`.
fn reshaped(rewriter: &mut Rewriter, op: OpId, operands: &[ValueId], like: Type) -> Option<ValueId> {
    when(like.is_vector() || !rewriter.is::<Fma>(op))?;
    let result_types = [like.with_element(result_type(rewriter, op).element())][..].into();
    let new = NewOp { operands: operands.into(), result_types, ..rewriter.parts(op) };
    let new = rewriter.create(new);
    Some(rewriter.results(new)[0])
}

fn transpose_afterwards(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let operands = rewriter.operands(op).to_vec();
    let first = operands.iter().find_map(|&operand| rewriter.defined_by::<Transpose>(operand))?;
    let (order, like) = (first.permutation(rewriter), rewriter.ty(first.source(rewriter)));
    let original = |operand: ValueId| match rewriter.defined_by::<Transpose>(operand) {
        Some(transpose) => (transpose.permutation(rewriter) == order).then(|| transpose.source(rewriter)),
        None => rewriter
            .constant(operand)
            .filter(|_| rewriter.ty(operand).is_vector())
            .map(|_| rewriter.transpose(operand, &invert_permutation(order))),
    };
    let operands = operands.into_iter().map(original).collect::<Option<Vec<_>>>()?;
    let narrow = reshaped(rewriter, op, &operands, like)?;
    let transposed = rewriter.transpose(narrow, order);
    replace(rewriter, op, &[transposed])
}

fn broadcast_afterwards(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let operands = rewriter.operands(op).to_vec();
    let like = rewriter.ty(operands.iter().find_map(|&operand| input_of::<Broadcast>(rewriter, operand))?);
    let original = |operand: ValueId| {
        let ty = like.with_element(rewriter.ty(operand).element());
        match rewriter.constant(operand).and_then(Attr::as_splat) {
            Some(lane) => Some(rewriter.constant_value(if ty.is_vector() { Attr::splat(ty, lane) } else { lane })),
            None => input_of::<Broadcast>(rewriter, operand).filter(|&source| rewriter.ty(source) == ty),
        }
    };
    let operands = operands.into_iter().map(original).collect::<Option<Vec<_>>>()?;
    let narrow = reshaped(rewriter, op, &operands, like)?;
    let broadcast = rewriter.broadcast(narrow, result_type(rewriter, op));
    replace(rewriter, op, &[broadcast])
}

fn extract_first(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let source = Extract(op).source(rewriter);
    let maker = rewriter
        .defining_op(source)
        .filter(|&maker| is_elementwise(rewriter.def(maker)) && !rewriter.is::<Fma>(maker))?;
    let operands = rewriter.operands(maker).to_vec();
    when(
        rewriter.has_one_use(source)
            && operands.iter().all(|&operand| rewriter.ty(operand) == rewriter.ty(operands[0])),
    )?;
    let position = facts::static_position(rewriter, op)?;
    rewriter.set_before(maker);
    let parts: Vec<ValueId> = operands.into_iter().map(|operand| rewriter.extract(operand, position)).collect();
    let result = reshaped(rewriter, maker, &parts, rewriter.ty(parts[0]))?;
    when(rewriter.ty(result) == result_type(rewriter, op))?;
    rewriter.replace_op(op, &[result]);
    rewriter.erase_op(maker);
    Some(())
}

/// Narrower elements may be packed, so that one has no address of its own.
fn is_addressable(element: Type) -> bool {
    element.is_index() || element.width().is_some_and(|width| width % 8 == 0)
}

fn load_less(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (source, ty) = (Extract(op).source(rewriter), result_type(rewriter, op));
    let load = rewriter
        .defined_by::<Load>(source)
        .filter(|_| rewriter.has_one_use(source) && !rewriter.ty(source).is_scalable())?;
    let (base, mut indices) = (load.base(rewriter), load.indices(rewriter).to_vec());
    when(is_addressable(rewriter.ty(base).element()))?;
    rewriter.set_before(load);
    let outer = indices.len() - rewriter.ty(source).rank();
    for (index, offset) in
        indices[outer..].iter_mut().zip(position(rewriter, op)).filter(|(_, offset)| *offset != Index::ZERO)
    {
        let offset = rewriter.index_value(offset);
        when(handhold_ir::Dominance::default().value_dominates(rewriter, offset, load.0))?;
        *index = arith!(rewriter, AddI(*index, offset));
    }
    let new = match ty.is_vector() {
        true => Load::build().base(base).indices(&indices).result(ty).create(rewriter).0,
        false => memref::Load::build().memref(base).indices(&indices).create(rewriter).0,
    };
    rewriter.replace_op_with(op, new);
    rewriter.erase_op(load);
    Some(())
}

fn store_scalar(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (value, base, indices) = (Store(op).value(rewriter), Store(op).base(rewriter), Store(op).indices(rewriter));
    let (source, ty) = (input_of::<Broadcast>(rewriter, value)?, rewriter.ty(value));
    when(
        ty.element_count() == Some(1)
            && !ty.is_scalable()
            && rewriter.has_one_use(value)
            && !rewriter.ty(base).element().is_vector(),
    )?;
    let new = match rewriter.ty(source).is_vector() {
        true => Store::build().value(source).base(base).indices(indices).create(rewriter).0,
        false => memref::Store::build().value(source).memref(base).indices(indices).create(rewriter).0,
    };
    replace_with(rewriter, op, new)
}
