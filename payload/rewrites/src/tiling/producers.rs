//! Tiles an op, and fuses into the new loops every producer whose slices they take.

use std::collections::VecDeque;

use handhold_dialects::common::Slice;
use handhold_dialects::tensor::ExtractSlice;
use handhold_ir::{Ir, OpId, Result, Rewriter, Use, ValueId, require};
use indexmap::IndexSet;

use super::loops::clone_into;
use super::{Nest, TilingOptions, tile, tileable};
use crate::Limits;
use crate::tensor::reshapes::slice_before_reshaping;
use crate::tensor::subsets::merge_extractions;

/// The value that `slice` reads, seen from outside `loops`, and the init of the outermost loop that it comes through.
fn origin(ir: &Ir, slice: ExtractSlice, loops: &[OpId]) -> (ValueId, Option<Use>) {
    let (mut value, mut init) = (slice.source(ir), None);
    for &op in loops.iter().rev() {
        let Some(number) = ir.loop_arguments(op).1.iter().position(|&carried| carried == value) else {
            return (value, None);
        };
        let at = Use::new(op, ir.loop_inits(op).start + number);
        (value, init) = (ir.operand(at), Some(at));
    }
    (value, init)
}

/// Computes in place what `slice` reads. Gives the producer, and the slices that its tile takes in turn.
fn fuse_slice(rewriter: &mut Rewriter, slice: ExtractSlice, loops: &[OpId]) -> Option<(OpId, Vec<OpId>)> {
    let (result, carried) = origin(rewriter, slice, loops);
    let producer = rewriter.defining_op(result).filter(|&producer| !rewriter.encloses(loops[0], producer))?;
    let (tileable, number, position) =
        (tileable(rewriter, producer)?, rewriter.result_number(result)?, Slice::of(rewriter, slice));
    rewriter.set_before(slice);
    rewriter.new_loc = rewriter.loc(producer);
    // A producer of the loops' own destination writes into it tile by tile, so the loops start from its init instead.
    let mut inits = rewriter.inits(producer).to_vec();
    if let (Some(carried), Some(init)) = (carried, inits.get_mut(number)) {
        let first = std::mem::replace(init, slice.source(rewriter));
        rewriter.set_operand(carried, first);
    }
    let copy = clone_into(rewriter, producer, &inits);
    let tiled = position
        .has_unit_strides(rewriter)
        .then(|| tileable.tile_of_result(rewriter, copy, number, &position).ok())??;
    let old = Some(slice.result(rewriter)).filter(|&old| rewriter.ty(old) == rewriter.ty(tiled.values[0]))?;
    rewriter.replace_uses(old, tiled.values[0]);
    rewriter.erase_op(copy);
    Some((producer, tiled.slices))
}

/// Replaces a slice of a slice or of a reshape by one of that op's source.
fn skip_a_view(rewriter: &mut Rewriter, slice: OpId) -> Option<ExtractSlice> {
    rewriter.cast::<ExtractSlice>(slice)?;
    rewriter.focus(slice);
    let mut skips = [merge_extractions, slice_before_reshaping].into_iter();
    skips.find_map(|skip| rewriter.attempt(|rewriter| skip(rewriter, slice).ok_or(())).ok())
}

/// Replaces `op` by loops that compute it and its producers tile by tile. Producers that lose all uses are erased.
/// With `through_views`, producers are also found behind slices and reshapes.
pub fn tile_and_fuse(
    rewriter: &mut Rewriter,
    op: OpId,
    options: &TilingOptions,
    through_views: bool,
    limits: &Limits,
) -> Result<Nest> {
    require!(!rewriter.results(op).is_empty(), rewriter, op, "has no results, so it has no producers to fuse");
    rewriter.attempt(|rewriter| {
        let most_ops = rewriter.op_count().saturating_add(limits.new_ops);
        let nest = tile(rewriter, op, options)?;
        let (mut pending, mut producers) = (VecDeque::from(nest.tiled.slices.clone()), IndexSet::new());
        while let Some(slice) = pending.pop_front() {
            if rewriter.op_count() > most_ops {
                return Err(rewriter
                    .op_error(op, "has producers that fuse into too many ops")
                    .with_code("limit-exceeded"));
            }
            if let Some(nearer) = through_views.then(|| skip_a_view(rewriter, slice)).flatten() {
                pending.push_front(nearer.0);
                continue;
            }
            let fuse = |rewriter: &mut Rewriter| {
                rewriter.cast(slice).and_then(|slice| fuse_slice(rewriter, slice, &nest.loops)).ok_or(())
            };
            if let Ok((producer, slices)) = rewriter.attempt(fuse) {
                producers.insert(producer);
                pending.extend(slices);
            }
        }
        rewriter.replace_op(op, &nest.replacements);
        for producer in producers {
            if rewriter.is_unused(producer) {
                rewriter.erase_op(producer);
            }
        }
        Ok(nest)
    })
}
