//! Turns named ops into `linalg.generic`, and reorders the loops of one.

use handhold_dialects::linalg::{Generic, IteratorType, Structured};
use handhold_ir::affine::{AffineMap, invert_permutation, is_permutation, permute};
use handhold_ir::{Result, Rewriter, ValueId, require};

use super::loop_indices;
use crate::build::Build;
use crate::passes::Pass;
use crate::{Pattern, PatternSet, greedy};

const GENERALIZE: &[Pattern] = &[Pattern::on_any("generalize", Structured::includes, |rewriter, op| {
    (!rewriter.is::<Generic>(op)).then(|| _ = generalize(rewriter, Structured(op)))
})];

pub(crate) const PASSES: &[Pass] = &[Pass::new("linalg-generalize-named-ops", |rewriter, op, _, limits| {
    greedy::rewrite_within(rewriter, op, &mut PatternSet::from(GENERALIZE), &greedy::Config::new(*limits)).map(drop)
})];

/// A generic op with these operands and maps that takes over the body of `op`.
pub(super) fn with_body_of(
    rewriter: &mut Rewriter,
    op: Structured,
    operands: &[ValueId],
    maps: &[AffineMap],
    iterators: &[IteratorType],
) -> Generic {
    let (inputs, inits) = operands.split_at(op.inputs(rewriter).len());
    let generic = Generic::without_body(rewriter, inputs, inits, maps, iterators);
    rewriter.move_blocks(rewriter.regions(op.0)[0], rewriter.regions(generic.0)[0]);
    generic
}

/// Replaces `op` by the generic op with its maps and body. A generic op stays as it is.
pub fn generalize(rewriter: &mut Rewriter, op: Structured) -> Generic {
    if let Some(generic) = rewriter.cast(op.0) {
        return generic;
    }
    rewriter.focus(op);
    let (operands, maps, iterators) = (rewriter.operands(op.0).to_vec(), op.maps(rewriter), op.iterators(rewriter));
    let generic = with_body_of(rewriter, op, &operands, &maps, &iterators);
    rewriter.replace_op_with(op, generic);
    generic
}

/// Makes loop `order[i]` of `op` its loop `i`, in place.
pub fn interchange(rewriter: &mut Rewriter, op: Generic, order: &[i64]) -> Result {
    let iterators = op.iterator_types(rewriter);
    let is_valid = order.len() == iterators.len() && is_permutation(order);
    require!(is_valid, rewriter, op, "cannot be interchanged: {order:?} is not a permutation of its loops");
    let old_loops =
        AffineMap::projection(order.len(), invert_permutation(order).into_iter().map(|position| position as usize));
    let maps: Vec<AffineMap> = op.indexing_maps(rewriter).into_iter().map(|map| map.compose(old_loops)).collect();
    op.edit(rewriter).indexing_maps(&maps).iterator_types(&permute(&iterators, order)).update(rewriter);
    for index in Structured(op.0).index_ops(rewriter) {
        rewriter.focus(index);
        let indices = loop_indices(rewriter, order.len());
        let map = old_loops.with_results([old_loops.results()[index.dim(rewriter) as usize]]);
        let new = rewriter.apply_map(map, &indices);
        rewriter.replace_op(index, &[new]);
    }
    Ok(())
}
