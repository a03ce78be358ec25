//! Fuses an op into the loops that assemble its operands tile by tile.

use handhold_dialects::affine::AppliedMap;
use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::IteratorType;
use handhold_dialects::scf::{For, Forall};
use handhold_dialects::tensor::{ExtractSlice, InsertSlice, ParallelInsertSlice};
use handhold_ir::affine::AffineMap;
use handhold_ir::{DYNAMIC, Dominance, Ir, OpId, Point, Result, Rewriter, Use, ValueId, require};

use super::loops::clone_into;
use super::{Tileable, tileable};
use crate::bounds::{Facts, induction_range};
use crate::build::Build;
use crate::edit::add_operands;
use crate::loops::with_more_inits;

pub struct FusedConsumer {
    /// The tile of the consumer.
    pub op: OpId,
    /// The new loops, outermost first.
    pub loops: Vec<OpId>,
}

/// The one insertion by which the innermost of `loops` writes the result `number` of the outermost.
fn insertion(ir: &Ir, loops: &[OpId], mut number: usize) -> Option<OpId> {
    let carried = |op: OpId, number: usize| ir.loop_arguments(op).1[number];
    for pair in loops.windows(2) {
        let (yielded, inner) = (ir.cast::<For>(pair[0])?.yielded(ir)[number], ir.cast::<For>(pair[1])?);
        let position = inner.results(ir).iter().position(|&result| result == yielded)?;
        number = (inner.inits(ir)[position] == carried(pair[0], number)).then_some(position)?;
    }
    let (innermost, dest) = (*loops.last()?, carried(*loops.last()?, number));
    let Some(sequential) = ir.cast::<For>(innermost) else {
        let mut updates = ir.users(dest).filter(|&user| ir.is::<ParallelInsertSlice>(user));
        return updates.next().filter(|_| updates.next().is_none());
    };
    ir.defined_by::<InsertSlice>(sequential.yielded(ir)[number])
        .filter(|insert| insert.dest(ir) == dest)
        .map(OpId::from)
}

/// The first op to use the result of `loops` that `insert`, in the innermost, writes.
pub fn first_consumer(ir: &Ir, loops: &[OpId], insert: OpId) -> Option<OpId> {
    let outer = *loops.first().filter(|_| is_nest(ir, loops))?;
    let number = (0..ir.results(outer).len()).find(|&number| insertion(ir, loops, number) == Some(insert))?;
    let users = ir.users(ir.results(outer)[number]).filter(|&user| ir.parent_block(user) == ir.parent_block(outer));
    let candidates = users.filter(|&user| tileable(ir, user).is_some() && !ir.is_unused(user));
    candidates.reduce(|first, user| if ir.is_before(user, first) { user } else { first })
}

fn is_nest(ir: &Ir, loops: &[OpId]) -> bool {
    let is_sequential =
        loops.iter().all(|&op| ir.is::<For>(op)) && loops.windows(2).all(|pair| ir.parent_op(pair[1]) == Some(pair[0]));
    matches!(loops, &[only] if ir.is::<Forall>(only)) || (is_sequential && !loops.is_empty())
}

/// Whether `loops` write each element of a tensor of `shape` once by `slice`, as tiling does: each loop starts at 0 and
/// moves one dimension by the size of a tile. Dynamic sizes are taken to agree.
fn writes_once(ir: &Ir, loops: &[OpId], slice: &Slice, shape: &[i64]) -> bool {
    let mut variables: Vec<ValueId> = loops.iter().flat_map(|&op| ir.loop_arguments(op).0).copied().collect();
    let mut is_covered = |((&offset, &size), &extent): ((&Index, &Index), &i64)| {
        if offset.is(ir, 0) {
            return Some(size.constant(ir).is_none_or(|size| extent == DYNAMIC || size == extent));
        }
        let offset = AppliedMap::with_indices(AffineMap::identity(1), &[offset]).composed(ir);
        let variable = variables.swap_remove(variables.iter().position(|variable| offset.operands.contains(variable))?);
        let [lower, upper, step] = induction_range(ir, ir.value_owner(variable)?, variable)?;
        let at = |trip: Index| {
            let value = |operand: &ValueId| if *operand == variable { trip.constant(ir) } else { None };
            offset
                .map
                .evaluate(&offset.operands.iter().map(value).collect::<Option<Vec<_>>>()?)
                .map(|results| results[0])
        };
        let mut facts = Facts::new(ir);
        let size = facts.index(size);
        let fills_a_step = at(step)
            .zip(facts.range(&size).upper)
            .is_none_or(|(stride, most)| most == stride || (most < stride && most == extent));
        Some(
            lower.is(ir, 0)
                && at(lower).is_none_or(|start| start == 0)
                && fills_a_step
                && at(upper).is_none_or(|end| end >= extent),
        )
    };
    let is_covered = slice.offsets.iter().zip(&slice.sizes).zip(shape).all(|dim| is_covered(dim) == Some(true));
    is_covered && variables.is_empty() && slice.has_unit_strides(ir)
}

/// Moves the loops down to `consumer`, unless they already follow all that it needs.
fn bring_together(rewriter: &mut Rewriter, outer: OpId, consumer: OpId) -> Result {
    let mut dominance = Dominance::default();
    let needs = [rewriter.operands(consumer), &rewriter.captured_values(consumer)].concat();
    let mut others = needs.into_iter().filter(|&value| rewriter.defining_op(value) != Some(outer));
    if others.all(|value| dominance.value_dominates(rewriter, value, outer)) {
        return Ok(());
    }
    let can_wait = rewriter
        .results(outer)
        .iter()
        .flat_map(|&result| rewriter.users(result))
        .all(|user| user == consumer || dominance.op_dominates(rewriter, consumer, user));
    require!(
        can_wait && rewriter.has_no_effects(outer),
        rewriter,
        consumer,
        "needs a value that the loops cannot be moved after"
    );
    rewriter.move_op(outer, Point::Before(consumer));
    Ok(())
}

/// The insertion that writes each operand of `consumer` that is a result of `loops`.
fn tiled_operands(ir: &Ir, consumer: OpId, loops: &[OpId]) -> Result<Vec<(usize, OpId)>> {
    let is_result = |value: &ValueId| ir.defining_op(*value) == Some(loops[0]);
    let reads_only = !ir.inits(consumer).iter().chain(&ir.captured_values(consumer)).any(is_result);
    require!(reads_only, ir, consumer, "can only be fused into loops whose results it takes as inputs");
    let find = |(number, &operand): (usize, &ValueId)| {
        let is_whole = |&insert: &OpId| {
            let (slice, shape) = (Slice::of(ir, insert), ir.ty(operand).shape());
            ir.ty(ir.operands(insert)[0]).rank() == shape.len() && writes_once(ir, loops, &slice, shape)
        };
        let insert = ir.result_number(operand).and_then(|result| insertion(ir, loops, result)).filter(is_whole);
        let refusal = || {
            ir.op_error(
                consumer,
                format_args!("cannot be fused: the loops do not write each element of operand #{number} once"),
            )
        };
        Ok((number, insert.ok_or_else(refusal)?))
    };
    let found = ir
        .operands(consumer)
        .iter()
        .enumerate()
        .filter(|(_, operand)| is_result(operand))
        .map(find)
        .collect::<Result<Vec<_>>>()?;
    require!(!found.is_empty(), ir, consumer, "takes no result of the loops");
    Ok(found)
}

/// Computes, at the rewriter's place, the part of `consumer` that reads what `inserts` write. Gives that op, and each
/// of its results with its place.
fn compute_tile(
    rewriter: &mut Rewriter,
    (consumer, tileable): (OpId, &dyn Tileable),
    inserts: &[(usize, OpId)],
    dests: &[ValueId],
) -> Result<(OpId, Vec<(ValueId, Slice)>)> {
    let copy = clone_into(rewriter, consumer, dests);
    for &(number, insert) in inserts {
        let whole = rewriter.operands(insert)[1];
        rewriter.set_operand(Use::new(copy, number), whole);
    }
    let slices: Vec<_> = inserts.iter().map(|&(number, insert)| (number, Slice::of(rewriter, insert))).collect();
    let tile = tileable.tile_reading(rewriter, copy, &slices)?;
    let is_parallel = rewriter.is::<ParallelInsertSlice>(inserts[0].1);
    for (position, kind) in tileable.iterators(rewriter, copy).into_iter().enumerate().filter(|_| is_parallel) {
        let is_safe = kind == IteratorType::Parallel || tile.offsets[position].is(rewriter, 0);
        require!(
            is_safe,
            rewriter,
            consumer,
            "cannot be fused: the tiles of its reduction loop {position} would run in parallel"
        );
    }
    let tiled = tileable.tile(rewriter, copy, &tile)?;
    for &(number, insert) in inserts {
        let at = Use::new(tiled.ops[0], number);
        let slice = rewriter.defined_by::<ExtractSlice>(rewriter.operand(at));
        let (part, ty) = (rewriter.operands(insert)[0], rewriter.ty(rewriter.operand(at)));
        require!(
            ty.shape_is_compatible(rewriter.ty(part)),
            rewriter,
            consumer,
            "reads more than a tile of operand #{number}"
        );
        let part = rewriter.at(Point::Before(tiled.ops[0]), |rewriter| rewriter.cast_tensor(part, ty));
        rewriter.set_operand(at, part);
        slice.into_iter().for_each(|slice| rewriter.erase_op(slice));
    }
    let place = |(number, &value): (usize, &ValueId)| (value, tileable.result_position(rewriter, copy, number, &tile));
    let updates = tiled.values.iter().enumerate().map(place).collect();
    rewriter.erase_op(copy);
    Ok((tiled.ops[0], updates))
}

/// Has `loops`, one `scf.forall` or a nest of `scf.for`, also compute `consumer`, which stays but loses its uses.
pub fn fuse_consumer(rewriter: &mut Rewriter, consumer: OpId, loops: &[OpId]) -> Result<FusedConsumer> {
    require!(
        is_nest(rewriter, loops),
        rewriter,
        consumer,
        "can only be fused into one `scf.forall` or a nest of `scf.for`"
    );
    let tileable = tileable(rewriter, consumer).ok_or_else(|| rewriter.op_error(consumer, "cannot be tiled"))?;
    let count = rewriter.results(consumer).len();
    let is_plain = count > 0 && count == rewriter.inits(consumer).len() && rewriter.has_no_effects(consumer);
    require!(is_plain, rewriter, consumer, "can only be fused if it is of destination style, on tensors");
    require!(
        rewriter.parent_block(consumer) == rewriter.parent_block(loops[0]),
        rewriter,
        consumer,
        "must be in the block of the loops"
    );
    let inserts = tiled_operands(rewriter, consumer, loops)?;
    rewriter.attempt(|rewriter| {
        bring_together(rewriter, loops[0], consumer)?;
        let last = |values: &[ValueId]| values[values.len() - count..].to_vec();
        let mut dests = rewriter.inits(consumer).to_vec();
        let widen = |&old: &OpId| {
            let new = with_more_inits(rewriter, old, &dests);
            dests = last(rewriter.loop_arguments(new).1);
            new
        };
        let loops: Vec<OpId> = loops.iter().map(widen).collect();
        let ends: Vec<OpId> = loops.iter().filter_map(|&op| rewriter.children(op).last()).collect();
        rewriter.new_loc = rewriter.loc(consumer);
        rewriter.set_before(ends[ends.len() - 1]);
        let (op, updates) = compute_tile(rewriter, (consumer, tileable), &inserts, &dests)?;
        if let Some(mut more) = super::loops::insert_tiles(rewriter, loops[0], updates.into_iter().zip(dests)) {
            for (&level, &end) in loops.iter().zip(&ends).rev() {
                add_operands(rewriter, end, &more);
                more = last(rewriter.results(level));
            }
        }
        for (old, new) in rewriter.results(consumer).to_vec().into_iter().zip(last(rewriter.results(loops[0]))) {
            rewriter.replace_uses(old, new);
        }
        Ok(FusedConsumer { op, loops })
    })
}
