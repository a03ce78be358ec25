//! Merges all loops of an elementwise op into one.

use handhold_dialects::common::Index;
use handhold_dialects::linalg::{Broadcast, Generic, IteratorType, Layout, LoopIndex, Structured, Transpose};
use handhold_dialects::memref;
use handhold_ir::affine::AffineMap;
use handhold_ir::attributes::codec::{AttrCodec, MapList};
use handhold_ir::{OpId, Result, Rewriter, ValueId, require};

use super::classify::is_elementwise;
use crate::build::Build;
use crate::tensor::{collapse, expand};

pub fn flatten_elementwise(rewriter: &mut Rewriter, op: Structured) -> Result<Structured> {
    require!(is_elementwise(rewriter, op), rewriter, op, "is not elementwise, so it cannot be flattened");
    let (rank, maps) = (op.loop_count(rewriter), op.maps(rewriter));
    if rank <= 1 {
        return Ok(op);
    }
    let is_in_order = maps.iter().all(|map| map.is_identity() || map.results().is_empty());
    require!(is_in_order, rewriter, op, "cannot be flattened, as it broadcasts or transposes an operand");
    let has_fixed_rank = rewriter.def(op.0).interface::<Layout>().is_some();
    require!(!has_fixed_rank, rewriter, op, "has a fixed rank, so it must be generalized before it is flattened");
    rewriter.focus(op);
    rewriter.attempt(|rewriter| {
        let (groups, mut operands) = ([(0..rank).collect::<Vec<_>>()], rewriter.operands(op.0).to_vec());
        let extents = crate::tiling::loop_sizes(rewriter, op);
        for operand in operands.iter_mut().filter(|operand| rewriter.ty(**operand).rank() == rank).collect::<Vec<_>>() {
            *operand = collapsed(rewriter, *operand, &groups)
                .ok_or_else(|| rewriter.op_error(op, "has a buffer that may not be contiguous"))?;
        }
        let new = rewriter.clone_with_operands(op.0, &operands);
        describe_one_loop(rewriter, new, &maps);
        recover_indices(rewriter, Structured(new), &extents);
        let count = rewriter.results(new).len();
        let restore = |number: usize| {
            let sizes = rewriter.dims(op.inits(rewriter)[number]);
            expand(rewriter, rewriter.results(new)[number], &groups, &sizes)
        };
        let results: Vec<ValueId> = (0..count).map(restore).collect();
        rewriter.replace_op(op, &results);
        Ok(Structured(new))
    })
}

/// Updates the attributes of the flat `op` that speak of its former loops, over which it had these `maps`.
fn describe_one_loop(rewriter: &mut Rewriter, op: OpId, maps: &[AffineMap]) {
    let maps = Vec::from_iter(maps.iter().map(|map| AffineMap::minor_identity(1, map.results().len().min(1))));
    if let Some(generic) = rewriter.cast::<Generic>(op) {
        generic.edit(rewriter).indexing_maps(&maps).iterator_types(&[IteratorType::Parallel]).update(rewriter);
    } else if let Some(transpose) = rewriter.cast::<Transpose>(op) {
        transpose.edit(rewriter).permutation(&[0]).update(rewriter);
    } else if let Some(broadcast) = rewriter.cast::<Broadcast>(op).filter(|_| maps[0].results().is_empty()) {
        broadcast.edit(rewriter).dimensions(&[0]).update(rewriter);
    } else if rewriter.attr(op, "indexing_maps").is_some() {
        rewriter.set_attr(op, "indexing_maps", MapList::encode(&maps));
    }
}

/// Has the body of the flat `op` compute the indices of the former loops, which had these `extents`.
fn recover_indices(rewriter: &mut Rewriter, op: Structured, extents: &[Index]) {
    let reads = op.index_ops(rewriter);
    if reads.is_empty() {
        return;
    }
    let indices = rewriter.at(rewriter.block_start(op.body(rewriter)), |rewriter| {
        let flat = LoopIndex::build().dim(0).create(rewriter).result(rewriter);
        crate::arithmetic::divide_out(rewriter, flat, extents)
    });
    reads.into_iter().for_each(|read| rewriter.replace_op(read, &[indices[read.dim(rewriter) as usize]]));
}

/// A collapsed tensor or buffer. `None` for a buffer that may not be contiguous.
pub(super) fn collapsed(rewriter: &mut Rewriter, operand: ValueId, groups: &[Vec<usize>]) -> Option<ValueId> {
    if rewriter.ty(operand).is_tensor() {
        return Some(collapse(rewriter, operand, groups));
    }
    let ty = memref::collapsed_type(rewriter.ty(operand), groups, true)?;
    Some(
        memref::CollapseShape::build()
            .source(operand)
            .reassociation(groups)
            .result(ty)
            .create(rewriter)
            .result(rewriter),
    )
}
