//! Lowers `vector.multi_reduction`: its dimensions are sorted and merged into two, and the outer one is unrolled.

use handhold_dialects::arith::FastMath;
use handhold_dialects::vector::*;
use handhold_ir::{OpId, Rewriter, ValueId};

use super::build::BuildVector;
use super::{merged_size, unrollable};
use crate::Pattern;
use crate::edit::{replace, when};

/// Ends in one `vector.reduction` for each lane of the result.
pub static INNER_REDUCTION: &[Pattern] =
    &[Pattern::on::<MultiReduction>("reduce-row-by-row", |rewriter, op| lower(rewriter, op, true))];
/// Ends in elementwise ops on whole rows.
pub static INNER_PARALLEL: &[Pattern] =
    &[Pattern::on::<MultiReduction>("combine-whole-rows", |rewriter, op| lower(rewriter, op, false))];

fn lower(rewriter: &mut Rewriter, op: OpId, reduces_inner: bool) -> Option<()> {
    let (reduction, (root, mask)) = (MultiReduction(op), rewriter.focus_unmasked(op));
    let (source, acc, kind) = (reduction.source(rewriter), reduction.acc(rewriter), reduction.kind(rewriter));
    let (sizes, result_type) = (dims(rewriter.ty(source)), rewriter.ty(acc));
    let (reduced, kept): (Vec<i64>, Vec<i64>) =
        (0..sizes.len() as i64).partition(|dim| reduction.reduction_dims(rewriter).contains(dim));
    when(!reduced.is_empty() && sizes.iter().filter(|size| size.1).count() <= 1)?;
    let merge = |dims: &[i64]| merged_size(dims.iter().map(|&dim| sizes[dim as usize]));
    let (outer, inner) = if reduces_inner { (&kept, &reduced) } else { (&reduced, &kept) };
    let (order, matrix) = ([&outer[..], inner].concat(), [merge(outer)?, merge(inner)?]);
    let as_matrix = |rewriter: &mut Rewriter, mut vector: ValueId| {
        let element = rewriter.ty(vector).element();
        if kept.is_empty() && reduces_inner {
            return rewriter.shape_cast(vector, with_dims([matrix[1]], element));
        } else if kept.is_empty() {
            // With nothing kept, the one row is made first and then turned.
            vector = rewriter.shape_cast(vector, with_dims([UNIT, matrix[0]], element));
            return rewriter.transpose(vector, &[1, 0]);
        }
        vector = if order.is_sorted() { vector } else { rewriter.transpose(vector, &order) };
        rewriter.shape_cast(vector, with_dims(matrix, element))
    };
    let mask = mask.map(|mask| as_matrix(rewriter, mask));
    let (source, row_type) = (as_matrix(rewriter, source), with_dims([merge(&kept)?], result_type.element()));
    if kept.is_empty() && reduces_inner {
        let reduction = Reduction::build().kind(kind).source(source).acc(Some(acc)).create(rewriter);
        let result = rewriter.masked_value(reduction, mask);
        return replace(rewriter, root, &[result]);
    }
    let acc = if kept.is_empty() { rewriter.broadcast(acc, row_type) } else { rewriter.shape_cast(acc, row_type) };
    let start = if reduces_inner { rewriter.zero(row_type)? } else { acc };
    let result = unrollable(matrix[0])?.try_fold(start, |result, index| {
        let (row, lane) = (rewriter.extract(source, &[index]), reduces_inner.then(|| rewriter.extract(acc, &[index])));
        let mask = mask.map(|mask| rewriter.extract(mask, &[index]));
        if !reduces_inner {
            let combined = rewriter.combine(kind, row, result, FastMath::NONE)?;
            return Some(rewriter.blend(mask, combined, result));
        }
        let reduction = Reduction::build().kind(kind).source(row).acc(lane).create(rewriter);
        let lane = rewriter.masked_value(reduction, mask);
        Some(rewriter.insert_at(lane, result, &[index]))
    })?;
    let result =
        if kept.is_empty() { rewriter.extract(result, &[0]) } else { rewriter.shape_cast(result, result_type) };
    replace(rewriter, root, &[result])
}
