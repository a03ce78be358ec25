//! Moves the permutations and broadcasts of transfers into ops of their own.

use handhold_dialects::vector::facts::Transfer;
use handhold_dialects::vector::{TransferRead, TransferWrite, UNIT, dims, with_dims};
use handhold_ir::affine::{AffineExpr, AffineMap, invert_permutation, permute};
use handhold_ir::{Ir, OpId, Rewriter, ValueId};

use super::build::BuildVector;
use super::transfers::unmasked;
use super::without_outer;
use crate::Pattern;
use crate::edit::{replace, replace_with, when};

pub static PATTERNS: &[Pattern] = &[
    Pattern::on::<TransferRead>("transpose-after-reading", transpose_after_reading),
    Pattern::on::<TransferRead>("broadcast-after-reading", broadcast_after_reading),
    Pattern::on::<TransferWrite>("transpose-before-writing", transpose_before_writing),
    Pattern::on::<TransferWrite>("write-skipped-dimensions-too", fill_in_dimensions),
];

/// A transfer outside any `vector.mask`, of scalar elements, whose map is not as simple as can be.
fn permuted(ir: &Ir, op: OpId) -> Option<Transfer> {
    when(!ir.attr(op, "permutation_map")?.as_map()?.is_minor_identity())?;
    unmasked(ir, op).filter(|transfer| transfer.map.results().len() == transfer.vector_type.rank())
}

/// The place of each result of `map` among the innermost dimensions, if it names no other. Broadcasts take the rest.
fn places(map: AffineMap) -> Option<Vec<i64>> {
    let count = map.results().len();
    let place = |result: &AffineExpr| result.as_dim().map(|dim| (dim + count).checked_sub(map.dims()));
    let taken: Vec<usize> = map.results().iter().filter_map(place).collect::<Option<_>>()?;
    let mut free = (0..count).filter(|position| !taken.contains(position));
    map.results().iter().map(|result| Some(place(result).unwrap_or_else(|| free.next())? as i64)).collect()
}

fn transpose_after_reading(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let read = permuted(rewriter, op)?;
    let order = places(read.map).filter(|order| !order.is_sorted())?;
    let back = invert_permutation(&order);
    let ty = with_dims(permute(&dims(read.vector_type), &back), read.vector_type.element());
    let new =
        TransferRead(op).edit(rewriter).permutation_map(read.map.with_results(permute(read.map.results(), &back)));
    let new = new.in_bounds(&permute(&read.in_bounds, &back)).vector(ty).create(rewriter);
    let transposed = rewriter.transpose(new.vector(rewriter), &order);
    replace(rewriter, op, &[transposed])
}

fn broadcast_after_reading(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let read = permuted(rewriter, op)?;
    let leading = read.map.results().iter().take_while(|result| result.as_dim().is_none()).count();
    let map = read.map.with_results(read.map.results()[leading..].iter().copied());
    when(leading > 0 && map.results().len() <= map.dims() && places(map)?.is_sorted())?;
    let ty = without_outer(read.vector_type, leading);
    let new = TransferRead(op)
        .edit(rewriter)
        .permutation_map(map)
        .in_bounds(&read.in_bounds[leading..])
        .vector(ty)
        .create(rewriter);
    let broadcast = rewriter.broadcast(new.vector(rewriter), read.vector_type);
    replace(rewriter, op, &[broadcast])
}

fn transpose_before_writing(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let write = permuted(rewriter, op)?;
    let back = invert_permutation(&places(write.map).filter(|order| !order.is_sorted())?);
    let vector = rewriter.transpose(TransferWrite(op).vector(rewriter), &back);
    let new = TransferWrite(op)
        .edit(rewriter)
        .vector(vector)
        .permutation_map(AffineMap::minor_identity(write.map.dims(), back.len()));
    let new = new.in_bounds(&permute(&write.in_bounds, &back)).create(rewriter);
    replace_with(rewriter, op, new)
}

fn with_leading_ones(rewriter: &mut Rewriter, vector: ValueId, count: usize) -> ValueId {
    let ty = rewriter.ty(vector);
    rewriter.broadcast(vector, with_dims(vec![UNIT; count].into_iter().chain(dims(ty)), ty.element()))
}

fn fill_in_dimensions(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let write = permuted(rewriter, op).filter(|write| places(write.map).is_none())?;
    let mut used = write.map.dim_positions()?;
    let skipped: Vec<usize> = (*used.iter().min()?..write.map.dims()).filter(|dim| !used.contains(dim)).collect();
    let map = AffineMap::projection(write.map.dims(), skipped.iter().chain(&used).copied());
    let vector = with_leading_ones(rewriter, TransferWrite(op).vector(rewriter), skipped.len());
    // A mask has its dimensions in the order of memory.
    used.sort_unstable();
    let mut order: Vec<i64> = (0..map.results().len() as i64).collect();
    order.sort_by_key(|&dim| skipped.iter().chain(&used).nth(dim as usize));
    let mask = write.mask.map(|mask| {
        let wider = with_leading_ones(rewriter, mask, skipped.len());
        rewriter.transpose(wider, &order)
    });
    let in_bounds = [&vec![true; skipped.len()], &write.in_bounds[..]].concat();
    let new = TransferWrite(op)
        .edit(rewriter)
        .vector(vector)
        .permutation_map(map)
        .mask(mask)
        .in_bounds(&in_bounds)
        .create(rewriter);
    replace_with(rewriter, op, new)
}
