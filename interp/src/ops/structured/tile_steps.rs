//! How the ops that tile and fuse run.

use handhold_dialects::common::Index;
use handhold_dialects::linalg::Structured;
use handhold_dialects::scf::Forall;
use handhold_ir::{DYNAMIC, Diagnostic, OpId, Severity, ValueId};
use handhold_rewrites::tiling::{self, LoopKind, Nest, Tileable, TilingOptions};

use super::tiling::{
    Fuse, FuseConsumer, FuseConsumerUsingSlice, FuseIntoContainingOp, TileReductionUsingFor, TileReductionUsingForall,
    TileUsingFor, TileUsingForall,
};
use crate::{Failure, Interpreter, Outcome, Produced, produced};

fn tileable(cx: &Interpreter, target: OpId) -> Outcome<&'static dyn Tileable> {
    tiling::tileable(cx.ir, target)
        .ok_or_else(|| cx.refuse(target, "only ops implementing TilingInterface are supported"))
}

/// Tiles `target` and puts the loops in its place.
fn replace_by_nest(cx: &mut Interpreter, target: OpId, options: &TilingOptions) -> handhold_ir::Result<Nest> {
    let mut rewriter = cx.rewriter();
    let nest = tiling::tile(&mut rewriter, target, options)?;
    rewriter.replace_op(target, &nest.replacements);
    Ok(nest)
}

/// Sets the step's first result to the tiles, and each further one to a level of the nests.
fn set_nests(cx: &mut Interpreter, op: OpId, nests: &[Nest]) {
    for (number, result) in cx.ir.results(op).to_vec().into_iter().enumerate() {
        match number.checked_sub(1) {
            None => cx.set(result, nests.iter().flat_map(|nest| nest.tiled.ops.iter().copied())),
            Some(level) => cx.set(result, nests.iter().filter_map(|nest| nest.loops.get(level).copied())),
        }
    }
}

pub(super) fn tile_using_for(cx: &mut Interpreter, op: OpId) -> Outcome {
    let step = TileUsingFor(op);
    let (targets, stated) =
        (cx.ops(step.target(cx.ir)), Index::join(step.static_sizes(cx.ir), step.dynamic_sizes(cx.ir)));
    let column = |entry: &Index| {
        let sizes =
            entry.as_value().map_or_else(|| Ok(vec![*entry; targets.len()]), |handle: ValueId| cx.sizes(handle))?;
        let (found, expected) = (sizes.len(), targets.len());
        let mismatch =
            || cx.silenceable(format!("expected as many dynamic sizes ({found}) as target ops ({expected})"));
        Some(sizes).filter(|_| found == expected).ok_or_else(mismatch)
    };
    let columns = stated.iter().map(column).collect::<Outcome<Vec<_>>>()?;
    let (scalable, mut nests) = (step.scalable_sizes(cx.ir), Vec::new());
    for (number, target) in targets.into_iter().enumerate() {
        let sizes: Vec<Index> = columns.iter().map(|column| column[number]).collect();
        if !cx.ir.contains_op(target) {
            return Err(cx.definite("op has erased one of its own targets while working on an earlier one"));
        }
        let loops = tileable(cx, target)?.iterators(cx.ir, target).len();
        if sizes.len() > loops {
            return Err(
                cx.refuse(target, format!("too many tiles provided, expected at most {loops} found {}", sizes.len()))
            );
        }
        if sizes.iter().filter(|size| !size.is(cx.ir, 0)).count() != step.loops(cx.ir).len() {
            return Err(cx.refuse(target, "a tile size of 0 makes no loop, so the loop results cannot all be bound"));
        }
        let interchange = step.interchange(cx.ir);
        let options =
            TilingOptions { sizes: &sizes, scaled_by_vscale: &scalable, interchange, ..TilingOptions::default() };
        nests.push(replace_by_nest(cx, target, &options).map_err(|refusal| cx.fatal(refusal))?);
    }
    set_nests(cx, op, &nests);
    Ok(())
}

/// Warns of each loop that the options would run in parallel although it is a reduction.
pub(super) fn warn_of_races(cx: &mut Interpreter, target: OpId, options: &TilingOptions) {
    for axis in options.racing_loops(cx.ir, target) {
        cx.emit(Diagnostic::new(
            Severity::Warning,
            cx.ir.loc(target),
            format!("tiling is not thread safe at axis #{axis}"),
        ));
    }
}

pub(super) fn tile_using_forall(cx: &mut Interpreter, op: OpId) -> Outcome {
    let (step, ir) = (TileUsingForall(op), &*cx.ir);
    let read = |packed: Option<ValueId>, statics, handles| {
        packed.map_or_else(|| cx.mixed_sizes(statics, handles), |packed| cx.sizes(packed))
    };
    let threads = read(step.packed_num_threads(ir), step.static_num_threads(ir), step.num_threads(ir))?;
    let sizes = read(step.packed_tile_sizes(ir), step.static_tile_sizes(ir), step.tile_sizes(ir))?;
    let sizes = if threads.is_empty() { &sizes[..] } else { &[] };
    let options = TilingOptions {
        kind: LoopKind::Forall,
        sizes,
        threads: &threads,
        mapping: step.mapping(ir),
        ..TilingOptions::default()
    };
    cx.each(step.target(cx.ir), |cx, target| tile_one_forall(cx, target, &options))
}

fn tile_one_forall(cx: &mut Interpreter, target: OpId, options: &TilingOptions) -> Outcome<Produced> {
    let loops = tileable(cx, target)?.iterators(cx.ir, target).len();
    if options.sizes.iter().chain(options.threads).take(loops).all(|size| size.is(cx.ir, 0)) {
        return Err(cx.refuse(target, "all sizes are 0, so there is no `scf.forall` for the result to name"));
    }
    warn_of_races(cx, target, options);
    let nest = replace_by_nest(cx, target, options)?;
    Ok(produced![nest.tiled.ops[0], tiling::normalize_forall(&mut cx.rewriter(), Forall(nest.loops[0])).0])
}

pub(super) fn fuse_into_containing_op(cx: &mut Interpreter, op: OpId) -> Outcome {
    let step = FuseIntoContainingOp(op);
    let (producers, containers) = (cx.ops(step.producer(cx.ir)), cx.ops(step.containing(cx.ir)));
    let [container] = containers[..] else {
        return Err(cx.definite(format!("requires exactly one containing_op handle (got {})", containers.len())));
    };
    let loc = cx.ir.loc(container);
    let Some(fused) =
        tiling::fuse_into_containing_op(&mut cx.rewriter(), &producers, container).map_err(Failure::silenceable)?
    else {
        return Err(cx
            .silenceable("could not find next producer to fuse into container")
            .with_note(loc, "containing op"));
    };
    cx.set(step.fused_op(cx.ir), fused.ops);
    cx.set(step.new_containing_op(cx.ir), [fused.container]);
    Ok(())
}

pub(super) fn fuse(cx: &mut Interpreter, op: OpId) -> Outcome {
    let step = Fuse(op);
    let sizes = cx.mixed_sizes(step.static_tile_sizes(cx.ir), step.tile_sizes(cx.ir))?;
    let interchange =
        Index::statics(&cx.mixed_sizes(step.static_tile_interchange(cx.ir), step.tile_interchange(cx.ir))?);
    let kind = if step.use_forall(cx.ir) { LoopKind::Forall } else { LoopKind::For };
    let options = TilingOptions { kind, sizes: &sizes, interchange: &interchange, ..TilingOptions::default() };
    let (limits, through_views) = (cx.limits, step.apply_cleanup(cx.ir));
    cx.each(step.target(cx.ir), |cx, target| {
        tileable(cx, target)?;
        warn_of_races(cx, target, &options);
        let nest = tiling::tile_and_fuse(&mut cx.rewriter(), target, &options, through_views, &limits)
            .map_err(|refusal| cx.fatal(refusal))?;
        Ok(nest.tiled.ops[..1].iter().chain(&nest.loops).map(|&op| op.into()).collect())
    })
}

/// The one op of each of `handles`.
fn single_ops(cx: &Interpreter, handles: &[ValueId]) -> Outcome<Vec<OpId>> {
    let ops: Option<Vec<OpId>> = handles.iter().map(|&handle| cx.single_op(handle)).collect();
    ops.filter(|ops| !ops.is_empty()).ok_or_else(|| cx.definite("requires exactly one payload op in each handle"))
}

pub(super) fn fuse_consumer(cx: &mut Interpreter, op: OpId) -> Outcome {
    let ops = single_ops(cx, cx.ir.operands(op))?;
    let mut rewriter = cx.rewriter();
    let fused = tiling::fuse_consumer(&mut rewriter, ops[0], &ops[1..]).map_err(Failure::silenceable)?;
    rewriter.erase_op(ops[0]);
    cx.set(FuseConsumer(op).fused_consumer(cx.ir), [fused.op]);
    for (result, new) in FuseConsumer(op).result_loops(cx.ir).to_vec().into_iter().zip(fused.loops) {
        cx.set(result, [new]);
    }
    Ok(())
}

/// As in MLIR, the consumers stay, without uses.
pub(super) fn fuse_consumer_using_slice(cx: &mut Interpreter, op: OpId) -> Outcome {
    let step = FuseConsumerUsingSlice(op);
    let (insert, mut loops) = (single_ops(cx, step.target(cx.ir))?[0], single_ops(cx, step.loops(cx.ir))?);
    let count = step.num_consumer_to_fuse(cx.ir);
    let fuse_all = |rewriter: &mut handhold_ir::Rewriter| {
        let fuse_next = |_| {
            let consumer = tiling::first_consumer(rewriter, &loops, insert).ok_or_else(|| {
                rewriter.op_error(insert, "writes no result of the loops that has a consumer to fuse")
            })?;
            let fused = tiling::fuse_consumer(rewriter, consumer, &loops)?;
            loops = fused.loops;
            Ok((consumer, fused.op))
        };
        (0..count).map(fuse_next).collect::<handhold_ir::Result<(Vec<OpId>, Vec<OpId>)>>()
    };
    let (consumers, tiles) = cx.rewriter().attempt(fuse_all).map_err(Failure::silenceable)?;
    cx.set(step.consumer(cx.ir), consumers);
    cx.set(step.fused_consumer(cx.ir), tiles);
    Ok(())
}

pub(super) fn scalarize(cx: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    let extents = cx.structured(target)?.static_loop_sizes(cx.ir);
    let sizes: Vec<Index> = extents.into_iter().map(|extent| Index::Static((extent == DYNAMIC).into())).collect();
    let options = TilingOptions { sizes: &sizes, ..TilingOptions::default() };
    Ok(produced![replace_by_nest(cx, target, &options).map_err(|refusal| cx.fatal(refusal))?.tiled.ops[0]])
}

fn tile_reduction(cx: &mut Interpreter, target: OpId, loops: &[i64], options: &TilingOptions) -> Outcome<Produced> {
    let structured = Structured::of(cx.ir, target)
        .ok_or_else(|| cx.refuse_at(target, "Operation should implement PartialReductionOpInterface"))?;
    let loops: Vec<usize> = loops.iter().map(|&position| position as usize).collect();
    let reduction = tiling::tile_reduction(&mut cx.rewriter(), structured, &loops, options).map_err(|reason| {
        cx.emit(reason);
        cx.silenceable("failed to tile using partial reduction")
    })?;
    let ops = [reduction.fills, vec![reduction.tiled], reduction.merges, vec![reduction.outer_loop]];
    Ok(ops.into_iter().flatten().map(Into::into).collect())
}

pub(super) fn tile_reduction_using_for(cx: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (step, ir) = (TileReductionUsingFor(op), &*cx.ir);
    let (loops, sizes) = (step.reduction_dims(ir), Index::from_statics(&step.tile_sizes(ir)));
    tile_reduction(cx, target, &loops, &TilingOptions { sizes: &sizes, ..TilingOptions::default() })
}

pub(super) fn tile_reduction_using_forall(cx: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (step, ir) = (TileReductionUsingForall(op), &*cx.ir);
    let (loops, threads) = (step.reduction_dims(ir), Index::from_statics(step.num_threads(ir)));
    let sizes = Index::from_statics(if threads.is_empty() { step.tile_sizes(ir) } else { &[] });
    let options = TilingOptions {
        kind: LoopKind::Forall,
        sizes: &sizes,
        threads: &threads,
        mapping: step.mapping(ir),
        ..TilingOptions::default()
    };
    tile_reduction(cx, target, &loops, &options)
}
