//! Patterns that make masks in the shape in which they are used.

use handhold_dialects::arith::{MulI, Select, operands_of};
use handhold_dialects::common::Index;
use handhold_dialects::vector::facts::position;
use handhold_dialects::vector::*;
use handhold_ir::affine::permute;
use handhold_ir::{Attr, Ir, OpId, Rewriter, ValueId};

use super::{result_type, source};
use crate::Pattern;
use crate::arithmetic::arith;
use crate::build::Build;
use crate::edit::{replace, when};

pub(in crate::canonicalize) static PATTERNS: &[Pattern] = &[
    Pattern::on::<CreateMask>("make-constant-mask", constant_mask),
    Pattern::on::<Transpose>("make-transposed-mask", |rewriter, op| {
        let sizes = permute(
            &bounds(rewriter, source(rewriter, op))?,
            Some(Transpose(op).permutation(rewriter)).filter(|order| !order.is_empty())?,
        );
        replace_by_mask(rewriter, op, &sizes)
    }),
    Pattern::on::<ExtractStridedSlice>("make-sliced-mask", sliced_mask),
    Pattern::on::<Extract>("make-extracted-mask", extracted_mask),
    Pattern::on::<ShapeCast>("make-mask-without-trailing-unit-dimensions", |rewriter, op| {
        let (from, to) = (dims(rewriter.ty(source(rewriter, op))), dims(result_type(rewriter, op)));
        let mut sizes = bounds(rewriter, source(rewriter, op))?;
        let dropped = from.strip_prefix(&to[..]).filter(|dropped| !dropped.is_empty() && !to.is_empty())?;
        let are_set = sizes.split_off(to.len()).into_iter().all(|size| size.is(rewriter, 1));
        (are_set && dropped.iter().all(|&dim| dim == UNIT)).then(|| replace_by_mask(rewriter, op, &sizes))?
    }),
    Pattern::on::<Mask>("select-instead-of-masking-nothing", |rewriter, op| {
        let only = rewriter.cast::<Yield>(rewriter.first_op(Mask(op).body(rewriter))?)?;
        let (&[value], passthru) = (only.values(rewriter), Mask(op).passthru(rewriter)?) else { return None };
        let select =
            Select::build().condition(Mask(op).mask(rewriter)).true_value(value).false_value(passthru).create(rewriter);
        handhold_ir::verify_ops(rewriter, &[select.0]).ok()?;
        replace(rewriter, op, &[select.result(rewriter)])
    }),
];

/// The sizes of the set box of a `constant_mask`, all static, or of a `create_mask`, all values.
fn bounds(ir: &Ir, mask: ValueId) -> Option<Vec<Index>> {
    match ir.defined_by::<ConstantMask>(mask) {
        Some(constant) => Some(Index::from_statics(constant.sizes(ir))),
        None => Some(Index::from_values(ir.defined_by::<CreateMask>(mask)?.sizes(ir))),
    }
}

fn replace_by_mask(rewriter: &mut Rewriter, op: OpId, sizes: &[Index]) -> Option<()> {
    let ty = result_type(rewriter, op);
    let mask = match sizes.iter().map(|size| size.as_static()).collect::<Option<Vec<i64>>>() {
        Some(mut sizes) => {
            if sizes.contains(&0) {
                sizes.fill(0);
            }
            ConstantMask::build().sizes(&sizes).result(ty).create(rewriter).result(rewriter)
        }
        None => CreateMask::build().sizes(&Index::values(sizes)).result(ty).create(rewriter).result(rewriter),
    };
    replace(rewriter, op, &[mask])
}

/// The `n` of `vscale * n`.
fn vscale_multiple(ir: &Ir, value: ValueId) -> Option<i64> {
    let is_vscale = |value| ir.defined_by::<VScale>(value).is_some();
    let (a, b) = if is_vscale(value) { return Some(1) } else { operands_of::<MulI>(ir, value)? };
    [(a, b), (b, a)].into_iter().find(|&(scale, _)| is_vscale(scale)).and_then(|(_, factor)| ir.constant_int(factor))
}

fn constant_mask(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let dims = dims(result_type(rewriter, op)).into_iter().chain([UNIT]);
    let size = |(&operand, (extent, scalable)): (&ValueId, Extent)| {
        let size = match rewriter.constant_int(operand) {
            Some(size) => Some(size).filter(|&size| !scalable || size <= 0),
            None => vscale_multiple(rewriter, operand).filter(|&multiple| multiple >= extent),
        };
        size.map(|size| Index::Static(size.clamp(0, extent)))
    };
    let sizes = rewriter.operands(op).iter().zip(dims).map(size).collect::<Option<Vec<_>>>()?;
    replace_by_mask(rewriter, op, &sizes)
}

fn sliced_mask(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (mut bounds, slice) = (bounds(rewriter, source(rewriter, op))?, ExtractStridedSlice(op));
    for ((bound, offset), size) in bounds.iter_mut().zip(slice.offsets(rewriter)).zip(slice.sizes(rewriter)) {
        *bound = match *bound {
            Index::Static(end) => (end - offset).clamp(0, size).into(),
            Index::Dynamic(end) => {
                let offset = rewriter.index_value(offset);
                arith!(rewriter, SubI(end, offset)).into()
            }
        };
    }
    replace_by_mask(rewriter, op, &bounds)
}

fn extracted_mask(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (mask, ty) = (rewriter.defined_by::<CreateMask>(source(rewriter, op))?, result_type(rewriter, op));
    let (position, sizes) = (position(rewriter, op), Index::from_values(mask.sizes(rewriter)));
    when(ty.is_vector() && ty.rank() + position.len() == sizes.len())?;
    let is_set = |((index, size), (extent, scalable)): ((&Index, &Index), Extent)| match (
        index.as_static(),
        size.constant(rewriter)?,
    ) {
        (Some(index), size) => Some(index < size),
        (None, size) => (size >= extent && !scalable).then_some(true),
    };
    let known: Vec<Option<bool>> =
        position.iter().zip(&sizes).zip(dims(result_type(rewriter, mask.0))).map(is_set).collect();
    if known.contains(&Some(false)) || sizes.iter().any(|size| size.constant(rewriter).is_some_and(|size| size <= 0)) {
        let clear = rewriter.constant_value(Attr::splat(ty, Attr::bool(false)));
        return replace(rewriter, op, &[clear]);
    }
    (!known.contains(&None)).then(|| replace_by_mask(rewriter, op, &sizes[position.len()..]))?
}
