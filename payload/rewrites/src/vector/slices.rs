//! Has transfers access a whole tensor in place of a slice of it.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::tensor::{ExtractSlice, InsertSlice};
use handhold_dialects::vector::facts::Transfer;
use handhold_dialects::vector::{Mask, TransferRead, TransferWrite};
use handhold_ir::affine::{AffineExpr, AffineMap};
use handhold_ir::{OpId, Rewriter, ValueId};

use super::build::BuildVector;
use crate::Pattern;
use crate::build::{Build, s};
use crate::edit::{replace_with, when};

pub static PATTERNS: &[Pattern] = &[
    Pattern::on::<TransferRead>("read-from-sliced-tensor", read_of_slice),
    Pattern::on::<InsertSlice>("write-into-destination", insertion_of_write),
];

/// The indices and the map that reach, in the whole, what `transfer` accesses in `slice`.
fn in_whole(
    rewriter: &mut Rewriter,
    transfer: &Transfer,
    slice: &Slice,
    dropped: &[bool],
) -> Option<(Vec<ValueId>, AffineMap)> {
    when(!transfer.in_bounds.contains(&false) && slice.has_unit_strides(rewriter))?;
    let kept: Vec<usize> = (0..dropped.len()).filter(|&dim| !dropped[dim]).collect();
    let mut indices = slice.offsets.clone();
    for (&dim, &index) in kept.iter().zip(&transfer.indices) {
        indices[dim] = rewriter.apply(s(0) + s(1), &[slice.offsets[dim], Index::Dynamic(index)]);
    }
    let results =
        transfer.map.results().iter().map(|result| result.as_dim().map_or(*result, |dim| AffineExpr::dim(kept[dim])));
    Some((rewriter.index_values(&indices), AffineMap::new(dropped.len(), 0, results)))
}

fn read_of_slice(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let read = Transfer::of(rewriter, op)?;
    let extract = rewriter.defined_by::<ExtractSlice>(read.base)?;
    let (root, mask) = rewriter.focus_unmasked(op);
    when(mask == read.mask && rewriter.cast::<Mask>(root).is_none_or(|root| root.passthru(rewriter).is_none()))?;
    let (indices, map) = in_whole(rewriter, &read, &Slice::of(rewriter, extract), &extract.dropped_dims(rewriter))?;
    let new = TransferRead(op)
        .edit(rewriter)
        .base(extract.source(rewriter))
        .indices(&indices)
        .permutation_map(map)
        .create(rewriter);
    let new = rewriter.masked(new, mask);
    replace_with(rewriter, root, new)
}

fn insertion_of_write(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (insert, dest) = (InsertSlice(op), InsertSlice(op).dest(rewriter));
    let write = rewriter.defined_by::<TransferWrite>(insert.source(rewriter))?;
    let written = Transfer::of(rewriter, write.0)
        .filter(|written| written.mask.is_none() && written.chunk() == rewriter.ty(written.base).shape())?;
    let (indices, map) = in_whole(rewriter, &written, &Slice::of(rewriter, op), &insert.dropped_dims(rewriter))?;
    let new = write
        .edit(rewriter)
        .base(dest)
        .indices(&indices)
        .permutation_map(map)
        .result(Some(rewriter.ty(dest)))
        .create(rewriter);
    replace_with(rewriter, op, new)
}
