//! Has loads and stores reach through subviews and reshapes to the buffer behind them.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::memref::{CollapseShape, ExpandShape, ExtractStridedMetadata, Load, Store, SubView};
use handhold_dialects::vector::{self, TransferRead, TransferWrite};
use handhold_ir::affine::AffineMap;
use handhold_ir::attributes::codec::{AttrCodec, BoolList};
use handhold_ir::{Attr, DYNAMIC, Ir, Op, OpDef, OpId, OpState, Rewriter, Type, ValueId};

use super::is_slice_or_reshape;
use crate::build::Build;
use crate::edit::{replace_with, when, without};
use crate::passes::Pass;
use crate::tensor::subsets::{compose_slices, through_slice};
use crate::vector::with_its_mask;
use crate::{Pattern, PatternSet, greedy};

pub const PATTERNS: &[Pattern] = &[
    Pattern::on_any("access-through-view", is_access, access_through_view),
    Pattern::on::<SubView>("subview-of-subview", subview_of_subview),
];

pub(crate) const PASSES: &[Pass] = &[Pass::new("fold-memref-alias-ops", |rewriter, op, _, limits| {
    greedy::rewrite_within(rewriter, op, &mut PatternSet::from(PATTERNS), &greedy::Config::new(*limits)).map(drop)
})];

fn is_access(def: &'static OpDef) -> bool {
    let of_scalars = [Load::def(), Store::def()];
    let of_vectors = [vector::Load::def(), vector::Store::def(), vector::MaskedLoad::def(), vector::MaskedStore::def()];
    of_scalars.contains(&def) || of_vectors.contains(&def) || [TransferRead::def(), TransferWrite::def()].contains(&def)
}

fn through_expansion(
    rewriter: &mut Rewriter,
    view: ExpandShape,
    indices: &[ValueId],
    is_in_bounds: bool,
) -> Vec<ValueId> {
    let sizes = view.sizes(rewriter);
    let groups = view.reassociation(rewriter);
    let join = |group: Vec<usize>| {
        let range = group[0]..group[0] + group.len();
        if let [only] = indices[range.clone()] {
            return only;
        }
        rewriter.linearize(&indices[range.clone()], &sizes[range], is_in_bounds)
    };
    groups.into_iter().map(join).collect()
}

fn through_collapse(rewriter: &mut Rewriter, view: CollapseShape, indices: &[ValueId]) -> Vec<ValueId> {
    let (source, groups) = (view.source(rewriter), view.reassociation(rewriter));
    if groups.is_empty() {
        return vec![rewriter.index_value(0); rewriter.ty(source).rank()];
    }
    let sizes = source_sizes(rewriter, source);
    let split = |(&index, group): (&ValueId, Vec<usize>)| {
        if group.len() == 1 {
            return vec![index];
        }
        rewriter.delinearize(index, &sizes[group[0]..][..group.len()], group.len())
    };
    indices.iter().zip(groups).flat_map(split).collect()
}

fn source_sizes(rewriter: &mut Rewriter, source: ValueId) -> Vec<Index> {
    let ty = rewriter.ty(source);
    if ty.has_static_shape() {
        return Index::from_statics(ty.shape());
    }
    let metadata = ExtractStridedMetadata::build().source(source).create(rewriter);
    Index::static_or(ty.shape(), metadata.sizes(rewriter))
}

/// The permutation map of a transfer on the source of `view`, if the transfer can be moved there.
fn transfer_map(ir: &Ir, op: OpId, view: OpId, map: AffineMap) -> Option<AffineMap> {
    when(!BoolList::decode(ir.attr(op, "in_bounds")?)?.contains(&false))?;
    let rank = ir.ty(ir.operands(view)[0]).rank();
    if let Some(subview) = ir.cast::<SubView>(view) {
        when(Slice::of(ir, view).has_unit_strides(ir))?;
        let kept = without(&Vec::from_iter(0..rank), &subview.dropped_dims(ir)?);
        return Some(map.compose(AffineMap::projection(rank, kept)));
    }
    // Only the last dimension of a group runs along the source without gaps.
    let groups = ir.cast::<ExpandShape>(view).filter(|_| ir.is::<TransferRead>(op))?.reassociation(ir);
    let group_of = |dim: usize| groups.iter().position(|group| group.last() == Some(&dim));
    let dims: Vec<usize> = map.dim_positions()?.into_iter().map(group_of).collect::<Option<_>>()?;
    Some(AffineMap::projection(rank, dims))
}

/// The dimension of the source in which a step in dimension `dim` of `view` is a step of one.
fn source_dim(ir: &Ir, view: OpId, dim: usize) -> Option<usize> {
    if let Some(subview) = ir.cast::<SubView>(view) {
        let strides = Slice::of(ir, view).strides;
        let kept = without(&Vec::from_iter(0..strides.len()), &subview.dropped_dims(ir)?);
        return kept.get(dim).copied().filter(|&dim| strides[dim].is(ir, 1));
    }
    match ir.cast::<ExpandShape>(view) {
        Some(expansion) => expansion.reassociation(ir).iter().position(|group| group.last() == Some(&dim)),
        None => CollapseShape(view).reassociation(ir).get(dim)?.last().copied(),
    }
}

/// Whether the lanes of a load or store, which run along the last dimensions, lie as far apart in the source of `view`.
fn keeps_lanes(ir: &Ir, op: OpId, view: OpId) -> bool {
    let (source, viewed) = (ir.ty(ir.operands(view)[0]), ir.ty(ir.results(view)[0]));
    let mut types = ir.results(op).iter().chain(ir.operands(op)).map(|&value| ir.ty(value));
    let Some(vector) = types.find(|ty| ty.is_vector() && !viewed.element().is_vector()) else { return true };
    let stride = |ty: Type, dim: usize| Some(ty.strides_and_offset()?.0[dim]).filter(|&stride| stride != DYNAMIC);
    vector.shape().iter().rev().zip((0..viewed.rank()).rev()).all(|(&lanes, dim)| {
        let Some(theirs) = (dim + source.rank()).checked_sub(viewed.rank()) else { return false };
        lanes == 1 && !vector.is_scalable()
            || source_dim(ir, view, dim) == Some(theirs)
            || stride(viewed, dim).is_some_and(|ours| Some(ours) == stride(source, theirs))
    })
}

fn access_through_view(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (mut state, is_scalar) = (OpState::of(rewriter, op), rewriter.def(op).dialect() == "memref");
    let base = if is_scalar { "memref" } else { "base" };
    let (view, indices) = (rewriter.defining_op(state.operands(base)[0])?, state.operands("indices").to_vec());
    when(is_slice_or_reshape(rewriter, view))?;
    match state.attr("permutation_map").and_then(Attr::as_map) {
        Some(map) => state.set_attr("permutation_map", Some(Attr::map(transfer_map(rewriter, op, view, map)?))),
        None => when(keeps_lanes(rewriter, op, view))?,
    }
    rewriter.set_before(with_its_mask(rewriter, op));
    let indices = match (rewriter.cast::<SubView>(view), rewriter.cast::<ExpandShape>(view)) {
        (Some(subview), _) => {
            let (slice, dropped) = (Slice::of(rewriter, view), subview.dropped_dims(rewriter)?);
            let indices = through_slice(rewriter, &slice, &dropped, &Index::from_values(&indices));
            rewriter.index_values(&indices)
        }
        (_, Some(expansion)) => through_expansion(rewriter, expansion, &indices, is_scalar),
        _ => through_collapse(rewriter, CollapseShape(view), &indices),
    };
    state.set_operands(state.def.field_index(base)?, &rewriter.operands(view)[..1]);
    state.set_operands(state.def.field_index("indices")?, &indices);
    state.update(rewriter, op).ok()?;
    handhold_ir::verify_ops(rewriter, &[op]).ok()
}

fn subview_of_subview(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let earlier = rewriter.defined_by::<SubView>(SubView(op).source(rewriter))?;
    let (inner, outer, dropped) =
        (Slice::of(rewriter, op), Slice::of(rewriter, earlier), earlier.dropped_dims(rewriter)?);
    when(inner.has_unit_strides(rewriter) && outer.has_unit_strides(rewriter))?;
    let outer = compose_slices(rewriter, outer, &dropped, &inner);
    let mut builder = SubView(op).edit(rewriter).source(earlier.source(rewriter));
    outer.store(&mut builder.0);
    let new = builder.create(rewriter);
    handhold_ir::verify_ops(rewriter, &[new.0]).ok()?;
    replace_with(rewriter, op, new)
}
