//! The tiles of `linalg.pack` and `linalg.unpack`. The loops of a pack count tiles; those of an unpack, elements.

use handhold_dialects::arith::MulI;
use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::{IteratorType, Pack, Packing, Unpack};
use handhold_ir::{Ir, OpId, Result, Rewriter, ValueId, require};

use super::{Tileable, Tiled, anchored};
use crate::bounds::{constant_upper_bound, is_multiple};
use crate::build::{Build, d, s};

pub(super) struct PackTiling;

pub(super) struct UnpackTiling;

/// A copy of `op` with another source and destination.
fn retarget(rewriter: &mut Rewriter, op: OpId, source: ValueId, dest: ValueId) -> Tiled {
    let operands = [&[source, dest], &rewriter.operands(op)[2..]].concat();
    let new = rewriter.clone_with_operands(op, &operands);
    Tiled::of(rewriter, new, &[source, dest])
}

impl Tileable for PackTiling {
    fn iterators(&self, ir: &Ir, op: OpId) -> Vec<IteratorType> {
        vec![IteratorType::Parallel; ir.ty(Pack(op).source(ir)).rank()]
    }

    fn domain(&self, rewriter: &mut Rewriter, op: OpId) -> Vec<Index> {
        rewriter.dims(Pack(op).dest(rewriter))[..rewriter.ty(Pack(op).source(rewriter)).rank()].to_vec()
    }

    fn tile(&self, rewriter: &mut Rewriter, op: OpId, tile: &Slice) -> Result<Tiled> {
        let (pack, packing, tile) = (Pack(op), Packing::of(rewriter, op), &anchored(rewriter, self, op, tile));
        let mut read = Slice::new(packing.to_plain_order(&tile.offsets), packing.to_plain_order(&tile.sizes));
        for (dim, extent) in rewriter.dims(pack.source(rewriter)).into_iter().enumerate() {
            if let Some(inner) = packing.tile_of(dim) {
                read.offsets[dim] = rewriter.apply(d(0) * s(0), &[read.offsets[dim], inner]);
                read.sizes[dim] = rewriter.apply(d(0) * s(0), &[read.sizes[dim], inner]);
            }
            if pack.padding_value(rewriter).is_some() {
                let rest = rewriter.apply(d(0) - d(1), &[extent, read.offsets[dim]]);
                read.sizes[dim] = rewriter.min(&[d(0), d(1)], &[read.sizes[dim], rest]);
            }
        }
        let source = rewriter.slice(pack.source(rewriter), &read);
        let written = self.result_position(rewriter, op, 0, tile);
        let dest = rewriter.slice(pack.dest(rewriter), &written);
        Ok(retarget(rewriter, op, source, dest))
    }

    fn result_position(&self, rewriter: &mut Rewriter, op: OpId, _: usize, tile: &Slice) -> Slice {
        let mut position = Slice::at_origin(rewriter.dims(Pack(op).dest(rewriter)));
        position.offsets[..tile.offsets.len()].copy_from_slice(&tile.offsets);
        position.sizes[..tile.sizes.len()].copy_from_slice(&tile.sizes);
        position
    }

    fn tile_reading(&self, rewriter: &mut Rewriter, op: OpId, slices: &[(usize, Slice)]) -> Result<Slice> {
        let (packing, mut tile) = (Packing::of(rewriter, op), slices[0].1.clone());
        for dim in 0..tile.sizes.len() {
            let Some(inner) = packing.tile_of(dim) else { continue };
            let is_aligned = is_multiple(rewriter, tile.offsets[dim], inner);
            require!(is_aligned, rewriter, op, "gets tiles of dimension {dim} that do not start where its own do");
            tile.offsets[dim] = rewriter.apply(d(0).floor_div(s(0)), &[tile.offsets[dim], inner]);
            tile.sizes[dim] = rewriter.apply(d(0).ceil_div(s(0)), &[tile.sizes[dim], inner]);
        }
        Ok(Slice::new(packing.to_outer_order(&tile.offsets), packing.to_outer_order(&tile.sizes)))
    }

    fn tile_of_result(&self, rewriter: &mut Rewriter, op: OpId, _: usize, slice: &Slice) -> Result<Tiled> {
        let (tiles, rank) = (Packing::of(rewriter, op).tiles, self.iterators(rewriter, op).len());
        let is_whole = |(inner, &tile): (usize, &Index)| {
            slice.offsets[rank + inner].is(rewriter, 0) && slice.sizes[rank + inner].equals(rewriter, tile)
        };
        require!(tiles.iter().enumerate().all(is_whole), rewriter, op, "can only compute slices that hold whole tiles");
        self.tile(rewriter, op, &Slice::new(slice.offsets[..rank].to_vec(), slice.sizes[..rank].to_vec()))
    }
}

/// The inner tiles that a range of one plain dimension touches.
struct Span {
    first: Index,
    count: Index,
    /// If the range may not start with a tile: where it starts in the tiles, and how many elements they have.
    excess: Option<(Index, Index)>,
}

fn span(rewriter: &mut Rewriter, offset: Index, size: Index, inner: Index) -> Span {
    let known = constant_upper_bound(rewriter, size).zip(inner.constant(rewriter).filter(|&inner| inner > 0));
    if let Some((most, width)) = known.filter(|(most, width)| most % width == 0 && is_multiple(rewriter, offset, inner))
    {
        let first = rewriter.apply(d(0).floor_div(d(1)), &[offset, inner]);
        let is_one = most == width && !super::may_be_empty(rewriter, size);
        let count = if is_one { Index::ONE } else { rewriter.apply(d(0).ceil_div(d(1)), &[size, inner]) };
        return Span { first, count, excess: None };
    }
    let divide = |rewriter: &mut Rewriter, position: Index| {
        let operands = [position, inner].map(|operand| Index::Dynamic(rewriter.index_value(operand)));
        [d(0).floor_div(d(1)), d(0).modulo(d(1))].map(|expr| Index::Dynamic(rewriter.apply_op(expr, &operands)))
    };
    let [first, start] = divide(rewriter, offset);
    let end = rewriter.apply(d(0) + d(1), &[offset, size]);
    let last = rewriter.apply(d(0) - 1, &[end]);
    let [last, _] = divide(rewriter, last);
    let further = rewriter.apply(d(0) - d(1), &[last, first]);
    let count = rewriter.apply(d(0) + 1, &[further]);
    let elements = MulI::build().lhs(rewriter.index_value(count)).rhs(rewriter.index_value(inner)).create(rewriter);
    Span { first, count, excess: Some((start, rewriter.folded(elements).into())) }
}

impl Tileable for UnpackTiling {
    fn tile_reading(&self, rewriter: &mut Rewriter, op: OpId, slices: &[(usize, Slice)]) -> Result<Slice> {
        let (packing, slice, extents) = (Packing::of(rewriter, op), &slices[0].1, self.domain(rewriter, op));
        let ([offsets, sizes], tiles) =
            ([&slice.offsets, &slice.sizes].map(|list| list.split_at(extents.len())), &packing.tiles);
        let is_whole = offsets.1.iter().all(|offset| offset.is(rewriter, 0))
            && Index::fold_all(rewriter, sizes.1) == Index::fold_all(rewriter, tiles);
        require!(is_whole, rewriter, op, "can only unpack slices that hold whole tiles");
        let mut tile = Slice::new(packing.to_plain_order(offsets.0), packing.to_plain_order(sizes.0));
        for (dim, extent) in extents.into_iter().enumerate() {
            let Some(inner) = packing.tile_of(dim) else { continue };
            tile.offsets[dim] = rewriter.apply(d(0) * s(0), &[tile.offsets[dim], inner]);
            tile.sizes[dim] = rewriter.apply(d(0) * s(0), &[tile.sizes[dim], inner]);
            if !is_multiple(rewriter, extent, inner) {
                tile.sizes[dim] = rewriter.min(&[d(0), d(1) - d(2)], &[tile.sizes[dim], extent, tile.offsets[dim]]);
            }
        }
        Ok(tile)
    }

    fn iterators(&self, ir: &Ir, op: OpId) -> Vec<IteratorType> {
        vec![IteratorType::Parallel; ir.ty(Unpack(op).dest(ir)).rank()]
    }

    fn domain(&self, rewriter: &mut Rewriter, op: OpId) -> Vec<Index> {
        rewriter.dims(Unpack(op).dest(rewriter))
    }

    fn tile(&self, rewriter: &mut Rewriter, op: OpId, tile: &Slice) -> Result<Tiled> {
        let (unpack, packing, tile) = (Unpack(op), Packing::of(rewriter, op), &anchored(rewriter, self, op, tile));
        let (mut outer, mut wanted, mut unpacked) = (tile.clone(), Slice::at_origin(tile.sizes.clone()), None);
        for dim in 0..tile.sizes.len() {
            let Some(inner) = packing.tile_of(dim) else { continue };
            let Span { first, count, excess } = span(rewriter, tile.offsets[dim], tile.sizes[dim], inner);
            (outer.offsets[dim], outer.sizes[dim]) = (first, count);
            if let Some(excess) = excess {
                (wanted.offsets[dim], unpacked.get_or_insert_with(|| tile.sizes.clone())[dim]) = excess;
            }
        }
        let offsets = [packing.to_outer_order(&outer.offsets), vec![Index::ZERO; packing.tiles.len()]].concat();
        let sizes = [packing.to_outer_order(&outer.sizes), packing.tiles].concat();
        let source = rewriter.slice(unpack.source(rewriter), &Slice::new(offsets, sizes));
        let Some(unpacked) = unpacked else {
            let dest = rewriter.slice(unpack.dest(rewriter), tile);
            return Ok(retarget(rewriter, op, source, dest));
        };
        let dest = rewriter.empty_tensor(&unpacked, rewriter.ty(source).element());
        let tiled = retarget(rewriter, op, source, dest);
        Ok(Tiled { values: vec![rewriter.slice(tiled.values[0], &wanted)], ..tiled })
    }
}
