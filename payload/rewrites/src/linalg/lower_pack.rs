//! Spells `linalg.pack` and `linalg.unpack` out as padding, reshapes and a transpose.

use handhold_dialects::common::{Index, Slice, collapse_shape, rank_reduction_mask};
use handhold_dialects::linalg::{Pack, Packing, Transpose, Unpack};
use handhold_dialects::tensor::{ExtractSlice, InsertSlice};
use handhold_ir::affine::{invert_permutation, permute};
use handhold_ir::{Attr, OpId, Result, Rewriter, ValueId, require};

use crate::build::{Build, d, s};
use crate::fold::materialize;
use crate::tensor::{collapse, expand_to, pad_with};

/// The layout between the plain and the packed one, in which each dimension of a tile follows the one that counts it.
pub(crate) struct StripMined {
    /// The packed dimension of each of its own.
    pub(crate) order: Vec<i64>,
    /// Its dimensions for each plain one.
    pub(crate) groups: Vec<Vec<usize>>,
}

impl StripMined {
    pub(crate) fn new(packing: &Packing, rank: usize) -> StripMined {
        let (mut order, mut groups) = (Vec::new(), Vec::new());
        for (dim, outer) in packing.to_plain_order(&(0..rank).collect::<Vec<_>>()).into_iter().enumerate() {
            let (start, inner) = (order.len(), packing.tiled_dims.iter().position(|&tiled| tiled == dim as i64));
            order.extend([outer].into_iter().chain(inner.map(|inner| rank + inner)).map(|packed| packed as i64));
            groups.push((start..order.len()).collect());
        }
        StripMined { order, groups }
    }
}

/// Gives the pad, the expansion and the transpose. With `as_slice`, a pack that only pads has no use for the last two.
pub fn lower_pack(rewriter: &mut Rewriter, op: Pack, as_slice: bool) -> Result<[Option<OpId>; 3]> {
    let (packing, source, dest) = (Packing::of(rewriter, op), op.source(rewriter), op.dest(rewriter));
    let (packed, rank) = (rewriter.ty(dest), rewriter.ty(source).rank());
    require!(Index::values(&packing.tiles).is_empty(), rewriter, op, "cannot be lowered with dynamic tile sizes");
    rewriter.focus(op);
    rewriter.attempt(|rewriter| {
        let StripMined { order, groups } = StripMined::new(&packing, rank);
        let (shape, mut high) = (permute(packed.shape(), &order), vec![Index::ZERO; rank]);
        for (&dim, &tile) in packing.tiled_dims.iter().zip(&packing.tiles) {
            let size = rewriter.dim(source, dim as usize);
            let tiles = rewriter.dim(dest, order[groups[dim as usize][0]] as usize);
            high[dim as usize] = rewriter.apply(d(0) * s(0) - d(1), &[tiles, size, tile]);
        }
        let value = op
            .padding_value(rewriter)
            .or_else(|| materialize(rewriter, "linalg", Attr::zero(packed.element())?, packed.element()));
        let value = value.ok_or_else(|| rewriter.op_error(op, "has elements that have no zero"))?;
        let ty = packed.with_shape(&collapse_shape(&shape, &groups));
        let pad = pad_with(rewriter, source, [&vec![Index::ZERO; rank], &high], Some(ty), value, false);
        let padded = pad.result(rewriter);
        if as_slice && packing.only_pads(packed.shape()) && rank_reduction_mask(packed.shape(), ty.shape()).is_some() {
            let whole = Slice::at_origin(rewriter.dims(dest));
            let insert = InsertSlice::new(rewriter, padded, dest, &whole);
            rewriter.replace_op_with(op, insert);
            return Ok([Some(pad.0), None, None]);
        }
        let expanded = expand_to(rewriter, padded, &groups, &shape)
            .ok_or_else(|| rewriter.op_error(op, "has tiles whose sizes its type does not state"))?;
        let transpose = Transpose::new(rewriter, expanded, dest, &invert_permutation(&order))?;
        rewriter.replace_op_with(op, transpose);
        Ok([Some(pad.0), rewriter.defining_op(expanded), Some(transpose.0)])
    })
}

/// Gives the empty tensor, the transpose, the collapse and the slice. With `as_slice`, an unpack that only cuts padding
/// off is the slice alone.
pub fn lower_unpack(rewriter: &mut Rewriter, op: Unpack, as_slice: bool) -> Result<[Option<OpId>; 4]> {
    let (packing, source, dest) = (Packing::of(rewriter, op), op.source(rewriter), op.dest(rewriter));
    let (packed, plain) = (rewriter.ty(source), rewriter.ty(dest));
    rewriter.focus(op);
    let slice_for_dest = |rewriter: &mut Rewriter, from: ValueId| {
        let units = vec![Index::ONE; rewriter.ty(from).rank() - plain.rank()];
        let slice = Slice::at_origin([units, rewriter.dims(dest)].concat());
        ExtractSlice::of_type(rewriter, plain, from, &slice)
    };
    if as_slice && packing.only_pads(packed.shape()) && packing.tiles.len() == plain.rank() {
        let slice = slice_for_dest(rewriter, source);
        rewriter.replace_op_with(op, slice);
        return Ok([None, None, None, Some(slice.0)]);
    }
    let StripMined { order, groups } = StripMined::new(&packing, plain.rank());
    let sizes = permute(&rewriter.dims(source), &order);
    let empty = rewriter.empty_tensor(&sizes, packed.element());
    let transpose = Transpose::new(rewriter, source, empty, &order)?;
    let collapsed = collapse(rewriter, transpose.results(rewriter)[0], &groups);
    let slice = slice_for_dest(rewriter, collapsed);
    let copy = super::copy(rewriter, slice.result(rewriter), dest)?;
    rewriter.replace_op_with(op, copy);
    Ok([rewriter.defining_op(empty), Some(transpose.0), rewriter.defining_op(collapsed), Some(slice.0)])
}
