//! Folds reshapes into the slices next to them, or has the two change places.

use handhold_dialects::common::{Index, Slice, rank_reduction_mask};
use handhold_dialects::tensor::{CollapseShape, ExpandShape, ExtractSlice, InsertSlice, ParallelInsertSlice};
use handhold_ir::{DYNAMIC, Ir, Op, OpDef, OpId, Rewriter};

use super::subsets::remake;
use super::{collapse, expand};
use crate::Pattern;
use crate::build::{Build, s};
use crate::edit::{replace_with, replace_with_casts, when};

pub static FOLD_INTO_SLICES: &[Pattern] = &[
    Pattern::on::<ExpandShape>("expansion-of-slice", reshape_of_extraction),
    Pattern::on::<CollapseShape>("collapse-of-slice", reshape_of_extraction),
    Pattern::on_any("insertion-of-reshape", is_insertion, insertion_of_reshape),
];

pub static BUBBLE_UP_SLICES: &[Pattern] = &[Pattern::on::<ExtractSlice>("slice-before-reshaping", |rewriter, op| {
    slice_before_reshaping(rewriter, op).map(drop)
})];

fn is_insertion(def: &'static OpDef) -> bool {
    def == InsertSlice::def() || def == ParallelInsertSlice::def()
}

/// Whether `op` is a reshape that only adds or drops unit dimensions.
fn keeps_sizes(ir: &Ir, op: OpId) -> bool {
    let (groups, expanded) = match (ir.cast::<ExpandShape>(op), ir.cast::<CollapseShape>(op)) {
        (Some(expand), _) => (expand.reassociation(ir), expand.result(ir)),
        (_, Some(collapse)) => (collapse.reassociation(ir), collapse.source(ir)),
        _ => return false,
    };
    groups.iter().all(|group| group.iter().filter(|&&dim| ir.ty(expanded).shape()[dim] != 1).count() <= 1)
}

fn reshape_of_extraction(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (part, ty) = (rewriter.operands(op)[0], rewriter.ty(rewriter.results(op)[0]));
    let earlier = rewriter.defined_by::<ExtractSlice>(part).filter(|_| keeps_sizes(rewriter, op))?;
    let slice = Slice::of(rewriter, earlier);
    when(match rewriter.is::<ExpandShape>(op) {
        true => slice.shape() == ty.shape(),
        false => rewriter.has_one_use(part) && rank_reduction_mask(&slice.shape(), ty.shape()).is_some(),
    })?;
    let new = ExtractSlice::of_type(rewriter, ty, earlier.source(rewriter), &slice);
    replace_with(rewriter, op, new)
}

fn insertion_of_reshape(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let reshape = rewriter.defining_op(rewriter.operands(op)[0]).filter(|&reshape| keeps_sizes(rewriter, reshape))?;
    let source = rewriter.operands(reshape)[0];
    when(rewriter.is::<ExpandShape>(reshape) || rewriter.ty(source).shape() == Slice::of(rewriter, op).shape())?;
    let new = remake(rewriter, op, source, &Slice::of(rewriter, op))?;
    replace_with(rewriter, op, new)
}

/// Replaces a slice of a reshape by a reshape of a slice, which it gives, if the part is one box in both.
pub(crate) fn slice_before_reshaping(rewriter: &mut Rewriter, op: OpId) -> Option<ExtractSlice> {
    let (slice, ty) = (Slice::of(rewriter, op), rewriter.ty(ExtractSlice(op).result(rewriter)));
    let reshape = rewriter.defining_op(ExtractSlice(op).source(rewriter))?;
    when(slice.has_unit_strides(rewriter) && slice.sizes.len() == ty.rank() && ty.rank() > 0)?;
    let (source, expansion) = (*rewriter.operands(reshape).first()?, rewriter.cast::<ExpandShape>(reshape));
    let groups = match expansion {
        Some(expansion) => expansion.reassociation(rewriter),
        None => rewriter.cast::<CollapseShape>(reshape)?.reassociation(rewriter),
    };
    let mut ranges = Vec::new();
    for (dim, group) in groups.iter().enumerate() {
        match expansion {
            Some(expansion) => ranges.push(joined_range(rewriter, &slice, group, &expansion.sizes(rewriter))?),
            None => {
                let extents: Vec<i64> = group.iter().map(|&dim| rewriter.ty(source).shape()[dim]).collect();
                ranges.extend(divided_range(rewriter, slice.offsets[dim], slice.sizes[dim], &extents)?);
            }
        }
    }
    let (offsets, sizes) = ranges.into_iter().unzip();
    let new = ExtractSlice::new(rewriter, source, &Slice::new(offsets, sizes));
    let part = match expansion {
        Some(_) => expand(rewriter, new.result(rewriter), &groups, &slice.sizes),
        None => collapse(rewriter, new.result(rewriter), &groups),
    };
    handhold_ir::verify_ops(rewriter, &[rewriter.defining_op(part)?]).ok()?;
    replace_with_casts(rewriter, op, &[part]).map(|()| new)
}

/// The offset and size of `slice` in the one dimension that `group` was expanded from, if it has no gaps there.
fn joined_range(rewriter: &mut Rewriter, slice: &Slice, group: &[usize], extents: &[Index]) -> Option<(Index, Index)> {
    let mut inner = group.iter().skip_while(|&&dim| slice.sizes[dim].is(rewriter, 1)).skip(1);
    when(inner.all(|&dim| slice.offsets[dim].is(rewriter, 0) && slice.sizes[dim].equals(rewriter, extents[dim])))?;
    let pick = |list: &[Index]| group.iter().map(|&dim| list[dim]).collect::<Vec<_>>();
    let offsets = rewriter.index_values(&pick(&slice.offsets));
    let offset = rewriter.linearize(&offsets, &pick(extents), true);
    let size =
        rewriter.apply((1..group.len()).fold(s(0), |product, position| product * s(position)), &pick(&slice.sizes));
    // The expansion must have a dynamic size where the slice has one.
    let is_dynamic = pick(&slice.sizes).iter().any(|size| size.as_value().is_some());
    Some((offset.into(), if is_dynamic { rewriter.index_value(size).into() } else { size }))
}

/// The offset and size in each of the dimensions of these `extents` of a range of their collapse, if it is one box.
fn divided_range(ir: &Ir, offset: Index, size: Index, extents: &[i64]) -> Option<Vec<(Index, Index)>> {
    let mut ranges = vec![(Index::ZERO, Index::ONE); extents.len()];
    let mut long = (0..extents.len()).filter(|&dim| extents[dim] != 1);
    if let (Some(only), None) = (long.next(), long.next()) {
        ranges[only] = (offset, size);
        return Some(ranges);
    }
    let (mut offset, mut size) =
        offset.constant(ir).zip(size.constant(ir)).filter(|&(offset, size)| offset >= 0 && size > 0)?;
    for (range, &extent) in ranges.iter_mut().zip(extents).rev() {
        when(extent != DYNAMIC && extent > 0)?;
        let (start, taken) = (offset % extent, size.min(extent));
        when(taken <= extent - start && size % taken == 0)?;
        *range = (start.into(), taken.into());
        (offset, size) = (offset / extent, size / taken);
    }
    (offset == 0 && size == 1).then_some(ranges)
}
