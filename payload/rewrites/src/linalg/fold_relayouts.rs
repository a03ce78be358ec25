//! Folds the pads, slices and transpositions around a pack or an unpack into it.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::{Pack, Packing, Structured, Unpack};
use handhold_dialects::tensor::{ExtractSlice, Pad};
use handhold_ir::affine::{invert_permutation, permute};
use handhold_ir::{DYNAMIC, Ir, OpId, Rewriter, ValueId};

use crate::Pattern;
use crate::build::Build;
use crate::compare::are_equal;
use crate::edit::{replace_with_cast_op, when};

pub static PATTERNS: &[Pattern] = &[
    Pattern::on::<Pack>("pack-of-pad", pack_of_pad),
    Pattern::on::<ExtractSlice>("slice-of-unpack", slice_of_unpack),
    Pattern::on::<Pack>("pack-of-transposition", relayout_of_transposition),
    Pattern::on::<Unpack>("unpack-of-transposition", relayout_of_transposition),
    Pattern::on_any("transposition-of-relayout", Structured::includes, transposition_of_relayout),
];

/// Whether a tensor of the shape `plain` reaches into the last tile of each dimension of `packed`.
fn fills_all_tiles(packing: &Packing, plain: &[i64], packed: &[i64], changes: impl Fn(usize) -> bool) -> bool {
    let [needed, present] =
        [&packing.packed_shape(plain), packed].map(|shape| packing.to_plain_order(&shape[..plain.len()]));
    (0..plain.len()).all(|dim| !changes(dim) || (needed[dim] != DYNAMIC && needed[dim] == present[dim]))
}

fn pack_of_pad(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (pack, packing, ir) = (Pack(op), Packing::of(rewriter, op), &**rewriter);
    let pad = ir.defined_by::<Pad>(pack.source(ir)).filter(|pad| !pad.nofold(ir))?;
    let (source, value, high) = (pad.source(ir), pad.constant_padding(ir)?, pad.high_padding(ir));
    let is_same = |own: ValueId| are_equal(ir, own, value);
    when(pad.low_padding(ir).iter().all(|low| low.is(ir, 0)) && pack.padding_value(ir).is_none_or(is_same))?;
    when(!ir.is_defined_inside(value, pad.0))?;
    when(fills_all_tiles(&packing, ir.ty(source).shape(), ir.ty(pack.dest(ir)).shape(), |dim| !high[dim].is(ir, 0)))?;
    let new = Pack::new(rewriter, source, pack.dest(rewriter), &packing, Some(value));
    replace_with_cast_op(rewriter, op, new)
}

fn slice_of_unpack(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (slice, ty) = (Slice::of(rewriter, op), rewriter.ty(ExtractSlice(op).result(rewriter)));
    let unpack = rewriter.defined_by::<Unpack>(ExtractSlice(op).source(rewriter))?;
    let (source, packing) = (unpack.source(rewriter), Packing::of(rewriter, unpack));
    when(ty.rank() == slice.sizes.len() && slice.has_zero_offsets(rewriter) && slice.has_unit_strides(rewriter))?;
    when(fills_all_tiles(&packing, ty.shape(), rewriter.ty(source).shape(), |_| true))?;
    let dest = rewriter.empty_tensor(&slice.sizes, ty.element());
    let new = Unpack::new(rewriter, source, dest, &packing);
    replace_with_cast_op(rewriter, op, new)
}

/// The source of `op`, and the dimension of that which each one of the result is, if all that it does is to transpose.
fn transposition(ir: &Ir, op: Structured) -> Option<(ValueId, Vec<i64>)> {
    let (&[source], &[read, written], &[_]) = (op.inputs(ir), &op.maps(ir)[..], ir.results(op.0)) else { return None };
    let copies =
        op.yielded(ir) == &ir.arguments(op.body(ir))[..1] && ir.ops_before_terminator(op.body(ir)).next().is_none();
    when(copies && read.is_permutation() && written.is_permutation() && read != written)?;
    let order = written.dim_positions()?.into_iter().map(|position| Some(read.result_of_dim(position)? as i64));
    Some((source, order.collect::<Option<_>>()?))
}

fn outer_order(packing: &Packing, rank: usize) -> Vec<i64> {
    packing.to_outer_order(&(0..rank as i64).collect::<Vec<_>>())
}

/// The packing of the same tiles from a plain tensor that has dimension `dim` at `places[dim]`.
fn with_plain_dims_at(packing: Packing, places: &[i64]) -> Packing {
    let [outer_order, tiled_dims] =
        [&outer_order(&packing, places.len()), &packing.tiled_dims].map(|dims| permute(places, dims));
    Packing { outer_order, tiled_dims, ..packing }
}

/// The packing whose packed tensor is transposed by `order`, unless that mixes outer dimensions with those of a tile.
fn with_packed_dims_in(packing: Packing, order: &[i64]) -> Option<Packing> {
    let (outer, inner) = order.split_at(order.len() - packing.tiles.len());
    let inner: Vec<i64> = inner.iter().map(|dim| dim - outer.len() as i64).collect();
    inner.iter().all(|&dim| dim >= 0).then(|| Packing {
        outer_order: permute(&outer_order(&packing, outer.len()), outer),
        tiled_dims: permute(&packing.tiled_dims, &inner),
        tiles: permute(&packing.tiles, &inner),
    })
}

/// Replaces `old` by an op like the pack or unpack `like`, into a new tensor of `sizes`.
fn replace_by_relayout(
    rewriter: &mut Rewriter,
    old: OpId,
    like: OpId,
    source: ValueId,
    packing: &Packing,
    sizes: &[Index],
) -> Option<()> {
    let dest = rewriter.empty_tensor(sizes, rewriter.ty(source).element());
    let new = match rewriter.cast::<Pack>(like) {
        Some(pack) => Pack::new(rewriter, source, dest, packing, pack.padding_value(rewriter)).0,
        None => Unpack::new(rewriter, source, dest, packing).0,
    };
    handhold_ir::verify_ops(rewriter, &[new]).ok()?;
    replace_with_cast_op(rewriter, old, new)
}

fn relayout_of_transposition(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (source, order) = transposition(rewriter, Structured::defining(rewriter, rewriter.operands(op)[0])?)?;
    let packing = match rewriter.is::<Pack>(op) {
        true => with_plain_dims_at(Packing::of(rewriter, op), &order),
        false => with_packed_dims_in(Packing::of(rewriter, op), &invert_permutation(&order))?,
    };
    let sizes = rewriter.dims(rewriter.operands(op)[1]);
    replace_by_relayout(rewriter, op, op, source, &packing, &sizes)
}

fn transposition_of_relayout(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (transposed, order) = transposition(rewriter, Structured(op))?;
    let relayout =
        rewriter.defining_op(transposed).filter(|&op| rewriter.is::<Pack>(op) || rewriter.is::<Unpack>(op))?;
    let packing = match rewriter.is::<Pack>(relayout) {
        true => with_packed_dims_in(Packing::of(rewriter, relayout), &order)?,
        false => with_plain_dims_at(Packing::of(rewriter, relayout), &invert_permutation(&order)),
    };
    let sizes = permute(&rewriter.dims(rewriter.operands(relayout)[1]), &order);
    replace_by_relayout(rewriter, op, relayout, rewriter.operands(relayout)[0], &packing, &sizes)
}
