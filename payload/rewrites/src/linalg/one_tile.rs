//! Makes a pack or an unpack of a single tile a transposition between slices.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::{Pack, Packing, Unpack};
use handhold_dialects::tensor::{ExtractSlice, InsertSlice};
use handhold_ir::affine::permute;
use handhold_ir::{OpId, Rewriter, ValueId};

use super::transposes::transposed_to;
use crate::Pattern;
use crate::build::{Build, d};
use crate::edit::{replace_with, when};
use crate::tensor::pad_with;

pub static DECOMPOSE: &[Pattern] =
    &[Pattern::on::<Pack>("pack-one-tile", pack), Pattern::on::<Unpack>("unpack-one-tile", unpack)];

/// The dimensions of the plain tensor that are not tiled, in their packed order, if each of the others is one tile.
fn untiled_dims(packing: &Packing, packed: &[i64], rank: usize) -> Option<Vec<(usize, i64)>> {
    let outer = packing.to_outer_order(&Vec::from_iter(0..rank)).into_iter().zip(packed.iter().copied());
    let (untiled, tiled): (Vec<_>, Vec<_>) = outer.partition(|&(dim, _)| packing.tile_of(dim).is_none());
    tiled.iter().all(|&(_, count)| count == 1).then_some(untiled)
}

/// All of `packed`, with the tile sizes as they are written.
fn whole(rewriter: &mut Rewriter, packed: ValueId, packing: &Packing) -> Slice {
    let outer = (0..rewriter.ty(packed).rank() - packing.tiles.len()).map(|dim| rewriter.dim(packed, dim));
    Slice::at_origin(outer.chain(packing.tiles.iter().copied()).collect())
}

fn pack(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (mut source, dest, packing) = (Pack(op).source(rewriter), Pack(op).dest(rewriter), Packing::of(rewriter, op));
    let packing = Packing { tiles: Index::fold_all(rewriter, &packing.tiles), ..packing };
    let plain = rewriter.ty(source);
    let mut untiled = untiled_dims(&packing, rewriter.ty(dest).shape(), plain.rank())?;
    when(untiled.iter().filter(|&&(_, size)| size != 1).is_sorted_by_key(|&(dim, _)| dim))?;
    untiled.sort_unstable();
    let sizes =
        Vec::from_iter((0..plain.rank()).map(|dim| packing.tile_of(dim).unwrap_or_else(|| rewriter.dim(source, dim))));
    if let Some(padding) = Pack(op).padding_value(rewriter) {
        let missing = |dim: usize| {
            let have = rewriter.dim(source, dim);
            packing.tile_of(dim).map_or(Index::ZERO, |tile| rewriter.apply(d(0) - d(1), &[tile, have]))
        };
        let (high, ty) = (Vec::from_iter((0..plain.rank()).map(missing)), plain.with_shape(&Index::statics(&sizes)));
        source = pad_with(rewriter, source, [&vec![Index::ZERO; plain.rank()], &high], Some(ty), padding, false)
            .result(rewriter);
    }
    let order = Vec::from_iter(untiled.iter().map(|&(dim, _)| dim as i64).chain(packing.tiled_dims.iter().copied()));
    let source = rewriter.cast_tensor(source, plain.with_shape(&Index::statics(&sizes)));
    let tile = transposed_to(rewriter, source, &order, &permute(&sizes, &order)).ok()?;
    let slice = whole(rewriter, dest, &packing);
    let insert = InsertSlice::new(rewriter, tile, dest, &slice);
    handhold_ir::verify_ops(rewriter, &[insert.0]).ok()?;
    replace_with(rewriter, op, insert)
}

fn unpack(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (source, dest, packing) = (Unpack(op).source(rewriter), Unpack(op).dest(rewriter), Packing::of(rewriter, op));
    let (rank, slice) = (rewriter.ty(dest).rank(), whole(rewriter, source, &packing));
    let untiled = untiled_dims(&packing, rewriter.ty(source).shape(), rank)?.into_iter().filter(|&(_, size)| size != 1);
    let read: Vec<usize> =
        untiled.map(|(dim, _)| dim).chain(packing.tiled_dims.iter().map(|&dim| dim as usize)).collect();
    let outer = packing.to_plain_order(&slice.sizes[..rank]);
    let sizes: Vec<Index> = read.iter().map(|&dim| packing.tile_of(dim).unwrap_or(outer[dim])).collect();
    let ty = rewriter.ty(source).with_shape(&Index::statics(&sizes));
    let tile = ExtractSlice::of_type(rewriter, ty, source, &slice).result(rewriter);
    let mut order = Vec::from_iter(0..read.len() as i64);
    order.sort_by_key(|&place| read[place as usize]);
    let tile = transposed_to(rewriter, tile, &order, &permute(&sizes, &order)).ok()?;
    let extents = rewriter.dims(dest);
    let part =
        rewriter.slice(tile, &Slice::at_origin(order.iter().map(|&place| extents[read[place as usize]]).collect()));
    let insert = InsertSlice::new(rewriter, part, dest, &Slice::at_origin(extents));
    handhold_ir::verify_ops(rewriter, &[insert.0]).ok()?;
    replace_with(rewriter, op, insert)
}
