//! Tiles an op, and fuses into the new loops every producer whose slices they take.

use std::collections::VecDeque;

use handhold_dialects::common::Slice;
use handhold_dialects::scf::For;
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

/// Whether `op` is a `scf.for` that takes `slice` at the same place again and again, as a loop over a reduction does.
pub(super) fn revisits(ir: &Ir, op: OpId, slice: OpId) -> bool {
    let Some(for_op) = ir.cast::<For>(op).filter(|for_op| for_op.trip_count(ir).is_none_or(|trips| trips > 1)) else {
        return false;
    };
    let mut inputs: IndexSet<ValueId> = Slice::of(ir, slice).offsets.iter().filter_map(|at| at.as_value()).collect();
    let mut next = 0;
    while let Some(&value) = inputs.get_index(next) {
        let inside = ir.defining_op(value).filter(|&defining| ir.encloses(op, defining));
        inputs.extend(inside.into_iter().flat_map(|defining| ir.operands(defining)));
        next += 1;
    }
    !inputs.contains(&for_op.induction_var(ir))
}

/// Computes in place what `slice` reads. Gives the producer, and the slices that its tile takes in turn.
fn fuse_slice(rewriter: &mut Rewriter, slice: ExtractSlice, loops: &[OpId]) -> Option<(OpId, Vec<OpId>)> {
    let (result, carried) = origin(rewriter, slice, loops);
    // An init that is computed anew on each visit would wipe out what the earlier ones have accumulated.
    if carried.is_some() && loops.iter().any(|&op| revisits(rewriter, op, slice.0)) {
        return None;
    }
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
                    .with_code(Limits::EXCEEDED));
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
