//! Fuses producers into a loop, or any op with regions, that uses their results.

use std::collections::BTreeSet;

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::Generic;
use handhold_dialects::scf::Forall;
use handhold_dialects::tensor::{ExtractSlice, ParallelInsertSlice};
use handhold_ir::{DYNAMIC, Diagnostic, Dominance, Ir, Mapping, OpId, Result, Rewriter, Traits, Use, ValueId};
use indexmap::IndexSet;

use super::loops::clone_into;
use super::producers::revisits;
use super::{Tiled, tileable};
use crate::bounds::{constant_upper_bound, trip_counts};
use crate::build::Build;
use crate::loops::with_more_inits;
use crate::shapes::destinations;

pub struct Fused {
    /// The tiles and copies of producers that were made.
    pub ops: Vec<OpId>,
    /// The containing op, which is a new one if it had to return more.
    pub container: OpId,
}

/// Computes inside `container` what it uses of each of `producers`: a tile for a slice, or else a whole copy.
///
/// Gives `None` if a producer is left that the container does not use. The producers stay where they are.
pub fn fuse_into_containing_op(rewriter: &mut Rewriter, producers: &[OpId], container: OpId) -> Result<Option<Fused>> {
    let producers: IndexSet<OpId> = producers.iter().copied().collect();
    let mut remaining: BTreeSet<usize> = (0..producers.len()).collect();
    // Those that the container may use: one that it does not is looked at again only when a user of it is fused.
    let mut candidates = remaining.clone();
    let mut fused = Fused { ops: Vec::new(), container };
    while let Some(position) = candidates.pop_first() {
        let producer = producers[position];
        match uses_within(rewriter, producer, fused.container).take(2).count() {
            0 => continue,
            1 => remaining.remove(&position),
            _ => candidates.insert(position),
        };
        let needs = [rewriter.operands(producer), &rewriter.captured_values(producer)].concat();
        let earlier = needs.into_iter().filter_map(|value| producers.get_index_of(&rewriter.defining_op(value)?));
        candidates.extend(earlier.filter(|position| remaining.contains(position)));
        let strategies = [tile_for_a_slice, tile_for_a_shared_output, clone_for_a_use];
        let mut apply = |strategy: Strategy| {
            rewriter.attempt(|rewriter| strategy(rewriter, producer, fused.container).ok_or(())).ok()
        };
        let Some(step) = strategies.into_iter().find_map(&mut apply) else {
            let message = format!("could not fuse {} into {}", rewriter.name(producer), rewriter.name(container));
            let help = "a producer that the containing op itself takes as an operand must be tileable, and be sliced inside it, in slices that cover it";
            return Err(Diagnostic::error(rewriter.loc(producer), message).with_help(help));
        };
        fused.ops.extend(step.ops);
        fused.container = step.container;
    }
    Ok(remaining.is_empty().then_some(fused))
}

type Strategy = fn(&mut Rewriter, OpId, OpId) -> Option<Fused>;

/// The uses of the results of `producer` by `container` and by the ops in it.
fn uses_within(ir: &Ir, producer: OpId, container: OpId) -> impl Iterator<Item = Use> {
    let is_outside = !ir.encloses(container, producer);
    ir.results(producer)
        .iter()
        .flat_map(|&result| ir.uses(result))
        .filter(move |at| is_outside && ir.encloses(container, at.op))
}

fn is_plain_slice(ir: &Ir, op: OpId) -> bool {
    ir.is::<ExtractSlice>(op) && Slice::of(ir, op).has_unit_strides(ir)
}

/// Replaces `slice`, of what the result `number` of `producer` is, by a tile of the producer that writes to `inits`.
fn replace_by_tile(
    rewriter: &mut Rewriter,
    slice: ExtractSlice,
    producer: OpId,
    number: usize,
    inits: Option<&[ValueId]>,
) -> Option<Tiled> {
    let (tileable, position) = (tileable(rewriter, producer)?, Slice::of(rewriter, slice));
    rewriter.set_before(slice);
    rewriter.new_loc = rewriter.loc(producer);
    let copy = inits.map(|inits| clone_into(rewriter, producer, inits));
    let tiled = tileable.tile_of_result(rewriter, copy.unwrap_or(producer), number, &position).ok()?;
    let value = rewriter.drop_unit_dims(tiled.values[0], rewriter.ty(slice.result(rewriter)).shape())?;
    rewriter.replace_op(slice, &[value]);
    copy.into_iter().for_each(|copy| rewriter.erase_op(copy));
    Some(tiled)
}

/// Whether the loop argument `carried` starts out as `init`, perhaps by way of outer loops.
fn starts_as(ir: &Ir, carried: ValueId, init: ValueId) -> bool {
    std::iter::successors(ir.loop_init_of(carried), |&outer| ir.loop_init_of(outer)).any(|origin| origin == init)
}

fn tile_for_a_slice(rewriter: &mut Rewriter, producer: OpId, container: OpId) -> Option<Fused> {
    let slice =
        uses_within(rewriter, producer, container).map(|at| at.op).find(|&user| is_plain_slice(rewriter, user))?;
    let (result, position) = (ExtractSlice(slice).source(rewriter), Slice::of(rewriter, slice));
    // The tile goes to the loop's own buffer where both start from one tensor, unless an earlier visit has changed it.
    let is_fresh = |parent: OpId| {
        !rewriter.ancestors(slice).any(|op| rewriter.encloses(container, op) && revisits(rewriter, op, slice))
            && rewriter.is_loop(parent)
    };
    let inits = rewriter.parent_op(slice).filter(|&parent| is_fresh(parent)).map(|parent| {
        let carried = rewriter.loop_arguments(parent).1;
        let reuse = |&init: &ValueId| {
            carried.iter().copied().rfind(|&carried| starts_as(rewriter, carried, init)).unwrap_or(init)
        };
        rewriter.inits(producer).iter().map(reuse).collect::<Vec<_>>()
    });
    let number = rewriter.result_number(result)?;
    let tiled = replace_by_tile(rewriter, ExtractSlice(slice), producer, number, inits.as_deref())?;
    let container =
        share_with_later_users(rewriter, result, container, tiled.values[0], &position).unwrap_or(container);
    Some(Fused { ops: tiled.ops, container })
}

/// Whether some element of `whole` is sure to be in none of the slices at `position`, of which each thread takes one.
fn misses_part(ir: &Ir, forall: Forall, position: &Slice, whole: ValueId) -> bool {
    let extents = ir.ty(whole).shape();
    let most = |index: Index| constant_upper_bound(ir, index);
    let stops_short =
        |dim: usize| Some(most(position.offsets[dim])?.checked_add(most(position.sizes[dim])?)? < extents[dim]);
    let are_too_few = || {
        let threads = trip_counts(ir, &forall.bounds(ir)).into_iter().map(|trips| i64::try_from(trips?).ok());
        let mut factors = threads.chain(position.sizes.iter().map(|&size| most(size)));
        let visited = factors.try_fold(1i64, |product, factor| product.checked_mul(factor?))?;
        Some(visited < ir.ty(whole).element_count()?)
    };
    (0..extents.len()).any(|dim| extents[dim] != DYNAMIC && stops_short(dim) == Some(true))
        || are_too_few() == Some(true)
}

/// Has a `scf.forall` assemble `result` from its tiles, for the ops after it that use that.
fn share_with_later_users(
    rewriter: &mut Rewriter,
    result: ValueId,
    container: OpId,
    tile: ValueId,
    position: &Slice,
) -> Option<OpId> {
    let (forall, _) = (rewriter.cast::<Forall>(container)?, rewriter.defined_by::<Generic>(result)?);
    let mut dominance = Dominance::default();
    let is_later =
        |at: &Use| !rewriter.encloses(container, at.op) && dominance.op_dominates(rewriter, container, at.op);
    let later: Vec<Use> = rewriter.uses(result).filter(is_later).collect();
    let is_once_a_thread = rewriter.value_block(tile) == Some(forall.body(rewriter));
    if later.is_empty() || !is_once_a_thread || misses_part(rewriter, forall, position, result) {
        return None;
    }
    let init = rewriter.tied_init(result)?;
    let new = Forall(with_more_inits(rewriter, container, &[init]));
    let (shared, assembled) = (*new.shared_outs(rewriter).last()?, *new.results(rewriter).last()?);
    rewriter.replace_uses_if(init, shared, |ir, at| at.op != new.0 && ir.encloses(new.0, at.op));
    rewriter.set_start(new.terminator(rewriter).body(rewriter));
    ParallelInsertSlice::new(rewriter, tile, shared, position);
    later.into_iter().for_each(|at| rewriter.set_operand(at, assembled));
    Some(new.0)
}

fn tile_for_a_shared_output(rewriter: &mut Rewriter, producer: OpId, container: OpId) -> Option<Fused> {
    let forall = rewriter.cast::<Forall>(container)?;
    let at = uses_within(rewriter, producer, container).find(|at| at.op == container)?;
    let shared = forall.shared_outs(rewriter)[at.index().checked_sub(rewriter.loop_inits(container).start)?];
    let slice = rewriter.users(shared).find(|&user| is_plain_slice(rewriter, user))?;
    if rewriter.parent_op(slice) == Some(container)
        && misses_part(rewriter, forall, &Slice::of(rewriter, slice), shared)
    {
        return None;
    }
    let number = rewriter.result_number(rewriter.operand(at))?;
    let mut inits = destinations(rewriter, producer)?;
    let init = std::mem::replace(&mut inits[number], shared);
    let tiled = replace_by_tile(rewriter, ExtractSlice(slice), producer, number, Some(&inits))?;
    rewriter.set_operand(at, init);
    Some(Fused { ops: tiled.ops, container })
}

fn clone_for_a_use(rewriter: &mut Rewriter, producer: OpId, container: OpId) -> Option<Fused> {
    let uses: Vec<Use> = uses_within(rewriter, producer, container).collect();
    let at = *uses.first().filter(|_| uses.iter().all(|at| at.op != container))?;
    // The block of `scf.forall.in_parallel` holds nothing but updates.
    let is_closed = |parent: &OpId| rewriter.has(*parent, Traits::TERMINATOR);
    rewriter.set_before(rewriter.parent_op(at.op).filter(is_closed).unwrap_or(at.op));
    let (number, copy) =
        (rewriter.result_number(rewriter.operand(at))?, rewriter.clone_op(producer, &mut Mapping::default()));
    let value = rewriter.results(copy)[number];
    rewriter.set_operand(at, value);
    Some(Fused { ops: vec![copy], container })
}
