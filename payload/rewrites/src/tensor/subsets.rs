//! Merges slices of slices.

use handhold_dialects::common::{Index, Slice, dropped_dims, rank_reduction_mask};
use handhold_dialects::tensor::{ExtractSlice, InsertSlice, ParallelInsertSlice};
use handhold_ir::{OpId, OpState, Rewriter, ValueId};

use crate::Pattern;
use crate::build::{Build, s};
use crate::edit::{replace_with, when, without};

pub static EXTRACTIONS: &[Pattern] =
    &[Pattern::on::<ExtractSlice>("merge-two-extractions", |rewriter, op| merge_extractions(rewriter, op).map(drop))];
pub static INSERTIONS: &[Pattern] = &[
    Pattern::on::<InsertSlice>("merge-two-insertions", insertions),
    Pattern::on::<ParallelInsertSlice>("merge-two-insertions", insertions),
];

pub static REDUNDANT_RANK_EXPANSIONS: &[Pattern] = &[
    Pattern::on::<ExtractSlice>("drop-what-insertion-added", extraction_of_expansion),
    Pattern::on::<InsertSlice>("keep-what-extraction-dropped", expansion_of_extraction),
];

/// Where `indices` of a view by `slice` are in its source.
pub(crate) fn through_slice(rewriter: &mut Rewriter, slice: &Slice, dropped: &[bool], indices: &[Index]) -> Vec<Index> {
    let mut indices = indices.iter().copied();
    let place = |dim: usize| {
        let index = if dropped[dim] { Index::ZERO } else { indices.next().unwrap_or(Index::ZERO) };
        rewriter.apply(s(0) + s(1) * s(2), &[slice.offsets[dim], index, slice.strides[dim]])
    };
    (0..dropped.len()).map(place).collect()
}

/// The part `inner` of the part `outer`, which lacks the dimensions that `dropped` marks.
pub(crate) fn compose_slices(rewriter: &mut Rewriter, mut outer: Slice, dropped: &[bool], inner: &Slice) -> Slice {
    outer.offsets = through_slice(rewriter, &outer, dropped, &inner.offsets);
    for (place, dim) in (0..dropped.len()).filter(|&dim| !dropped[dim]).enumerate() {
        outer.sizes[dim] = inner.sizes[place];
        outer.strides[dim] = rewriter.apply(s(0) * s(1), &[outer.strides[dim], inner.strides[place]]);
    }
    outer
}

/// Makes an op like `op` with another first operand and slice.
pub(super) fn remake(rewriter: &mut Rewriter, op: OpId, source: ValueId, slice: &Slice) -> Option<OpId> {
    let mut state = OpState::of(rewriter, op);
    state.set_operands(0, &[source]);
    slice.store(&mut state);
    state.create(rewriter).ok().filter(|&new| handhold_ir::verify_ops(rewriter, &[new]).is_ok())
}

/// Replaces a slice of a slice by one slice, which it gives.
pub(crate) fn merge_extractions(rewriter: &mut Rewriter, op: OpId) -> Option<ExtractSlice> {
    let earlier = rewriter.defined_by::<ExtractSlice>(ExtractSlice(op).source(rewriter))?;
    let (outer, inner) = (Slice::of(rewriter, earlier), Slice::of(rewriter, op));
    let slice = compose_slices(rewriter, outer, &earlier.dropped_dims(rewriter), &inner);
    let new = remake(rewriter, op, earlier.source(rewriter), &slice)?;
    replace_with(rewriter, op, new).map(|()| ExtractSlice(new))
}

fn insertions(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let earlier = rewriter.defined_by::<InsertSlice>(rewriter.operands(op)[0])?;
    let (outer, inner) = (Slice::of(rewriter, op), Slice::of(rewriter, earlier));
    let dropped = dropped_dims(&outer.shape(), rewriter.ty(earlier.result(rewriter)).shape());
    // Otherwise some of the tensor in between would be inserted too.
    let covers =
        without(&outer.sizes, &dropped).iter().zip(&inner.sizes).all(|(whole, &part)| whole.equals(rewriter, part));
    when(covers && outer.has_unit_strides(rewriter) && inner.has_unit_strides(rewriter))?;
    rewriter.set_before(if rewriter.is::<InsertSlice>(op) { op } else { rewriter.parent_op(op)? });
    let slice = compose_slices(rewriter, outer, &dropped, &inner);
    rewriter.set_before(op);
    let new = remake(rewriter, op, earlier.source(rewriter), &slice)?;
    replace_with(rewriter, op, new)
}

fn extraction_of_expansion(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (this, slice) = (ExtractSlice(op), Slice::of(rewriter, op));
    let earlier = rewriter.defined_by::<InsertSlice>(this.source(rewriter))?;
    let added = earlier.dropped_dims(rewriter);
    let is_dropped_again = added.iter().zip(this.dropped_dims(rewriter)).all(|(&added, dropped)| dropped || !added);
    when(is_dropped_again && earlier.only_adds_dims(rewriter) && rewriter.has_one_use(earlier.result(rewriter)))?;
    let [offsets, sizes, strides] = [slice.offsets, slice.sizes, slice.strides].map(|list| without(&list, &added));
    let new = remake(rewriter, op, earlier.source(rewriter), &Slice { offsets, sizes, strides })?;
    replace_with(rewriter, op, new)
}

fn expansion_of_extraction(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (this, ty) = (InsertSlice(op), rewriter.ty(InsertSlice(op).result(rewriter)));
    let earlier = rewriter.defined_by::<ExtractSlice>(this.source(rewriter))?;
    let slice = Slice::of(rewriter, earlier);
    rank_reduction_mask(&slice.shape(), ty.shape())?;
    when(this.only_adds_dims(rewriter) && rewriter.has_one_use(earlier.result(rewriter)))?;
    let new = ExtractSlice::of_type(rewriter, ty, earlier.source(rewriter), &slice);
    replace_with(rewriter, op, new)
}
