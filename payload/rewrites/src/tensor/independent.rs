//! Enlarges a pad or an empty tensor until its size is the same in every iteration of some loops.

use handhold_dialects::affine::AppliedMap;
use handhold_dialects::common::{Index, Slice};
use handhold_dialects::tensor::{Empty, ExtractSlice, Pad};
use handhold_ir::affine::AffineMap;
use handhold_ir::{DYNAMIC, Ir, OpId, Result, Rewriter, ValueId};
use rustc_hash::FxHashSet;

use super::pad_with;
use crate::bounds::{Facts, Quantity};
use crate::build::{Build, d};

fn depends_on(ir: &Ir, value: ValueId, varying: &[ValueId]) -> bool {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        if varying.contains(&value) {
            return true;
        }
        pending.extend(ir.defining_op(value).filter(|&op| seen.insert(op)).map_or(&[][..], |op| ir.operands(op)));
    }
    false
}

/// An upper bound of `index`, computed from the quantities that `is_free` accepts.
pub(crate) fn build_upper_bound(
    rewriter: &mut Rewriter,
    index: Index,
    is_free: &dyn Fn(&Ir, Quantity) -> bool,
) -> Option<Index> {
    let ir = &**rewriter;
    let is_free = |quantity| is_free(ir, quantity);
    let mut facts = Facts::stopping_at(ir, &is_free);
    let term = facts.index(index);
    let (expr, quantities) = facts.upper_bound(&term)?;
    let value = |quantity: Quantity| match quantity {
        Quantity::Value(value) => value,
        Quantity::Size(shaped, dim) => rewriter.dim_value(shaped, dim),
    };
    let operands: Vec<ValueId> = quantities.into_iter().map(value).collect();
    let bound = AppliedMap::new(AffineMap::new(0, operands.len(), [expr]), &operands).canonical(rewriter);
    Some(bound.trivial_value(rewriter).unwrap_or_else(|| rewriter.apply_map(bound.map, &bound.operands).into()))
}

/// An upper bound of each of `list` that does not depend on `varying`.
pub(crate) fn independent_bounds(rewriter: &mut Rewriter, list: &[Index], varying: &[ValueId]) -> Option<Vec<Index>> {
    list.iter()
        .map(|&index| build_upper_bound(rewriter, index, &|ir, quantity| !depends_on(ir, quantity.value(), varying)))
        .collect()
}

fn enlarge_pad(rewriter: &mut Rewriter, pad: Pad, varying: &[ValueId]) -> Option<ValueId> {
    let (value, source, ty) =
        (pad.constant_padding(rewriter)?, pad.source(rewriter), rewriter.ty(pad.result(rewriter)));
    let (old_low, old_high) = (pad.low_padding(rewriter), pad.high_padding(rewriter));
    let (low, high) =
        (independent_bounds(rewriter, &old_low, varying)?, independent_bounds(rewriter, &old_high, varying)?);
    if (&low, &high) == (&old_low, &old_high) {
        return Some(pad.result(rewriter));
    }
    let is_fixed = |dim: usize| low[dim] == old_low[dim] && high[dim] == old_high[dim];
    let inferred = Pad::infer_shape(rewriter.ty(source).shape(), &Index::statics(&low), &Index::statics(&high));
    let shape: Vec<i64> =
        (0..ty.rank()).map(|dim| if is_fixed(dim) { ty.shape()[dim] } else { inferred[dim] }).collect();
    let value = Some(value).filter(|&value| !rewriter.is_defined_inside(value, pad.0))?;
    let large = pad_with(rewriter, source, [&low, &high], Some(ty.with_shape(&shape)), value, pad.nofold(rewriter))
        .result(rewriter);
    let range = |dim: usize| {
        let size = match ty.shape()[dim] {
            DYNAMIC => {
                let terms = [rewriter.dim_value(source, dim).into(), old_low[dim], old_high[dim]];
                rewriter.apply(d(0) + d(1) + d(2), &terms)
            }
            size => Index::Static(size),
        };
        let Index::Dynamic(old) = old_low[dim] else { return (Index::ZERO, size) };
        let operands = [rewriter.index_value(low[dim]), old];
        (rewriter.apply_map(AffineMap::new(2, 0, [d(0) - d(1)]), &operands).into(), size)
    };
    let (offsets, sizes) = (0..ty.rank()).map(range).unzip();
    Some(ExtractSlice::of_type(rewriter, ty, large, &Slice::new(offsets, sizes)).result(rewriter))
}

fn enlarge_empty(rewriter: &mut Rewriter, empty: Empty, varying: &[ValueId]) -> Option<ValueId> {
    let (old, result) = (empty.sizes(rewriter), empty.result(rewriter));
    let Some(sizes) = Some(independent_bounds(rewriter, &old, varying)?).filter(|sizes| *sizes != old) else {
        return Some(result);
    };
    let large = rewriter.empty_tensor(&sizes, rewriter.ty(result).element());
    Some(rewriter.slice(large, &Slice::at_origin(old)))
}

/// Replaces a `tensor.pad` or `tensor.empty` by a slice of one whose sizes do not depend on `varying`.
/// Gives that slice.
pub fn make_independent(rewriter: &mut Rewriter, op: OpId, varying: &[ValueId]) -> Result<OpId> {
    rewriter.focus(op);
    let enlarge = |rewriter: &mut Rewriter| match rewriter.cast::<Pad>(op) {
        Some(pad) => enlarge_pad(rewriter, pad, varying),
        None => enlarge_empty(rewriter, rewriter.cast(op)?, varying),
    };
    let unbounded = |rewriter: &Rewriter| {
        rewriter.op_error(op, "is no pad or empty tensor whose sizes have a bound outside the loops")
    };
    let value = rewriter.attempt(|rewriter| enlarge(rewriter).ok_or_else(|| unbounded(rewriter)))?;
    let new = rewriter.defining_op(value).unwrap_or(op);
    if new != op {
        rewriter.replace_op(op, &[value]);
    }
    Ok(new)
}
