//! The folds that ops of several dialects share. An op's *source* is its first operand.

use handhold_ir::attributes::codec::AttrCodec;
use handhold_ir::{Attr, DYNAMIC, Folded, Ir, Op, OpId, Use, ValueId};

use super::{Reassociation, result_type};
use crate::memref::Cast;

pub(crate) fn source(ir: &Ir, op: OpId) -> ValueId {
    ir.operands(op)[0]
}

/// Folds to the source, if that has the result's type.
pub(crate) fn unchanged(ir: &Ir, op: OpId) -> Option<Folded> {
    Folded::to(Some(source(ir, op)).filter(|&source| ir.ty(source) == result_type(ir, op))?)
}

/// Makes `value` the operand at `index`.
pub(crate) fn take_instead(ir: &mut Ir, op: OpId, index: usize, value: ValueId) -> Option<Folded> {
    ir.set_operand(Use::new(op, index), value);
    Some(Folded::InPlace)
}

/// Folds to the rank of the source.
pub(crate) fn rank(ir: &mut Ir, op: OpId) -> Option<Folded> {
    Folded::to(Attr::index(Some(ir.ty(source(ir, op))).filter(|ty| ty.is_ranked())?.rank() as i64))
}

/// For an op that only rearranges the elements of its source.
pub(crate) fn resized_splat(ir: &Ir, op: OpId) -> Option<Folded> {
    let element = ir.constant(source(ir, op))?.as_splat()?;
    Folded::to(Attr::splat(Some(result_type(ir, op)).filter(|ty| ty.has_static_shape())?, element))
}

/// For an op that expands or collapses a shape, and undoes an `Inverse`.
pub(crate) fn regroup<Inverse: Op>(ir: &Ir, op: OpId) -> Option<Folded> {
    let (input, ty) = (source(ir, op), result_type(ir, op));
    if let Some(same) = unchanged(ir, op) {
        return Some(same);
    }
    if let Some(dense) = ir.constant(input).and_then(Attr::as_dense).filter(|_| ty.has_static_shape()) {
        return Folded::to(dense.reshaped(ty));
    }
    let earlier: OpId = ir.defined_by::<Inverse>(input)?.into();
    let original = Some(source(ir, earlier)).filter(|&original| ir.ty(original) == ty)?;
    // An expansion may divide two dynamic sizes in one group otherwise than they were before the collapse.
    let is_decided = |group: &Vec<usize>| group.iter().filter(|&&dim| ty.shape()[dim] == DYNAMIC).count() < 2;
    let groups_of = |op: OpId| Reassociation::decode(ir.attr(op, "reassociation")?);
    let (groups, collapses) = (groups_of(op)?, ty.rank() < ir.ty(input).rank());
    let undoes = groups == groups_of(earlier)? && (collapses || groups.iter().all(is_decided));
    (ty.dynamic_dim_count() < 2 || undoes).then(|| Folded::to(original))?
}

/// For an op that takes a memref of any layout: has it take the source of each `memref.cast` from a ranked memref.
pub fn fold_memref_casts(ir: &mut Ir, op: OpId) -> Option<Folded> {
    let mut folded = None;
    for index in 0..ir.operands(op).len() {
        let source = ir.defined_by::<Cast>(ir.operands(op)[index]).map(|cast| cast.source(ir));
        if let Some(source) = source.filter(|&source| ir.ty(source).is_ranked()) {
            folded = take_instead(ir, op, index, source);
        }
    }
    folded
}
