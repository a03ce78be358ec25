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

fn tileable(run: &Interpreter, target: OpId) -> Outcome<&'static dyn Tileable> {
    tiling::tileable(run.ir, target)
        .ok_or_else(|| run.refuse(target, "only ops implementing TilingInterface are supported"))
}

/// Tiles `target` and puts the loops in its place.
fn replace_by_nest(run: &mut Interpreter, target: OpId, options: &TilingOptions) -> handhold_ir::Result<Nest> {
    let mut rewriter = run.rewriter();
    let nest = tiling::tile(&mut rewriter, target, options)?;
    rewriter.replace_op(target, &nest.replacements);
    Ok(nest)
}

/// Sets the step's first result to the tiles, and each further one to a level of the nests.
fn set_nests(run: &mut Interpreter, op: OpId, nests: &[Nest]) {
    for (number, result) in run.ir.results(op).to_vec().into_iter().enumerate() {
        match number.checked_sub(1) {
            None => run.set(result, nests.iter().flat_map(|nest| nest.tiled.ops.iter().copied())),
            Some(level) => run.set(result, nests.iter().filter_map(|nest| nest.loops.get(level).copied())),
        }
    }
}

pub(super) fn tile_using_for(run: &mut Interpreter, op: OpId) -> Outcome {
    let step = TileUsingFor(op);
    let (targets, stated) =
        (run.ops(step.target(run.ir)), Index::join(step.static_sizes(run.ir), step.dynamic_sizes(run.ir)));
    let column = |entry: &Index| {
        let sizes =
            entry.as_value().map_or_else(|| Ok(vec![*entry; targets.len()]), |handle: ValueId| run.sizes(handle))?;
        let (found, expected) = (sizes.len(), targets.len());
        let mismatch =
            || run.silenceable(format!("expected as many dynamic sizes ({found}) as target ops ({expected})"));
        Some(sizes).filter(|_| found == expected).ok_or_else(mismatch)
    };
    let columns = stated.iter().map(column).collect::<Outcome<Vec<_>>>()?;
    let (scalable, mut nests) = (step.scalable_sizes(run.ir), Vec::new());
    for (number, target) in targets.into_iter().enumerate() {
        let sizes: Vec<Index> = columns.iter().map(|column| column[number]).collect();
        if !run.ir.contains_op(target) {
            return Err(run.definite("op has erased one of its own targets while working on an earlier one"));
        }
        let loops = tileable(run, target)?.iterators(run.ir, target).len();
        if sizes.len() > loops {
            return Err(
                run.refuse(target, format!("too many tiles provided, expected at most {loops} found {}", sizes.len()))
            );
        }
        if sizes.iter().filter(|size| !size.is(run.ir, 0)).count() != step.loops(run.ir).len() {
            return Err(run.refuse(target, "a tile size of 0 makes no loop, so the loop results cannot all be bound"));
        }
        let interchange = step.interchange(run.ir);
        let options =
            TilingOptions { sizes: &sizes, scaled_by_vscale: &scalable, interchange, ..TilingOptions::default() };
        nests.push(replace_by_nest(run, target, &options).map_err(|refusal| run.fatal(refusal))?);
    }
    set_nests(run, op, &nests);
    Ok(())
}

/// Warns of each loop that the options would run in parallel although it is a reduction.
pub(super) fn warn_of_races(run: &mut Interpreter, target: OpId, options: &TilingOptions) {
    for axis in options.racing_loops(run.ir, target) {
        run.emit(Diagnostic::new(
            Severity::Warning,
            run.ir.loc(target),
            format!("tiling is not thread safe at axis #{axis}"),
        ));
    }
}

pub(super) fn tile_using_forall(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, ir) = (TileUsingForall(op), &*run.ir);
    let read = |packed: Option<ValueId>, statics, handles| {
        packed.map_or_else(|| run.mixed_sizes(statics, handles), |packed| run.sizes(packed))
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
    run.each(step.target(run.ir), |run, target| tile_one_forall(run, target, &options))
}

fn tile_one_forall(run: &mut Interpreter, target: OpId, options: &TilingOptions) -> Outcome<Produced> {
    let loops = tileable(run, target)?.iterators(run.ir, target).len();
    if options.sizes.iter().chain(options.threads).take(loops).all(|size| size.is(run.ir, 0)) {
        return Err(run.refuse(target, "all sizes are 0, so there is no `scf.forall` for the result to name"));
    }
    warn_of_races(run, target, options);
    let nest = replace_by_nest(run, target, options)?;
    Ok(produced![nest.tiled.ops[0], tiling::normalize_forall(&mut run.rewriter(), Forall(nest.loops[0])).0])
}

pub(super) fn fuse_into_containing_op(run: &mut Interpreter, op: OpId) -> Outcome {
    let step = FuseIntoContainingOp(op);
    let (producers, containers) = (run.ops(step.producer(run.ir)), run.ops(step.containing(run.ir)));
    let [container] = containers[..] else {
        return Err(run.definite(format!("requires exactly one containing_op handle (got {})", containers.len())));
    };
    let loc = run.ir.loc(container);
    let Some(fused) =
        tiling::fuse_into_containing_op(&mut run.rewriter(), &producers, container).map_err(Failure::silenceable)?
    else {
        return Err(run
            .silenceable("could not find next producer to fuse into container")
            .with_note(loc, "containing op"));
    };
    run.set(step.fused_op(run.ir), fused.ops);
    run.set(step.new_containing_op(run.ir), [fused.container]);
    Ok(())
}

pub(super) fn fuse(run: &mut Interpreter, op: OpId) -> Outcome {
    let step = Fuse(op);
    let sizes = run.mixed_sizes(step.static_tile_sizes(run.ir), step.tile_sizes(run.ir))?;
    let interchange =
        Index::statics(&run.mixed_sizes(step.static_tile_interchange(run.ir), step.tile_interchange(run.ir))?);
    let kind = if step.use_forall(run.ir) { LoopKind::Forall } else { LoopKind::For };
    let options = TilingOptions { kind, sizes: &sizes, interchange: &interchange, ..TilingOptions::default() };
    let (limits, through_views) = (run.limits, step.apply_cleanup(run.ir));
    run.each(step.target(run.ir), |run, target| {
        let loops = tileable(run, target)?.iterators(run.ir, target).len();
        if kind == LoopKind::For && sizes.iter().skip(loops).any(|size| !size.is(run.ir, 0)) {
            return Err(run.refuse(target, format!("has more tile sizes than the target has loops ({loops})")));
        }
        warn_of_races(run, target, &options);
        let nest = tiling::tile_and_fuse(&mut run.rewriter(), target, &options, through_views, &limits)
            .map_err(|refusal| run.fatal(refusal))?;
        Ok(nest.tiled.ops[..1].iter().chain(&nest.loops).map(|&op| op.into()).collect())
    })
}

/// The one op of each of `handles`.
fn single_ops(run: &Interpreter, handles: &[ValueId]) -> Outcome<Vec<OpId>> {
    let ops: Option<Vec<OpId>> = handles.iter().map(|&handle| run.single_op(handle)).collect();
    ops.filter(|ops| !ops.is_empty()).ok_or_else(|| run.definite("requires exactly one payload op in each handle"))
}

pub(super) fn fuse_consumer(run: &mut Interpreter, op: OpId) -> Outcome {
    let ops = single_ops(run, run.ir.operands(op))?;
    let mut rewriter = run.rewriter();
    let fused = tiling::fuse_consumer(&mut rewriter, ops[0], &ops[1..]).map_err(Failure::silenceable)?;
    rewriter.erase_op(ops[0]);
    run.set(FuseConsumer(op).fused_consumer(run.ir), [fused.op]);
    for (result, new) in FuseConsumer(op).result_loops(run.ir).to_vec().into_iter().zip(fused.loops) {
        run.set(result, [new]);
    }
    Ok(())
}

/// As in MLIR, the consumers stay, without uses.
pub(super) fn fuse_consumer_using_slice(run: &mut Interpreter, op: OpId) -> Outcome {
    let step = FuseConsumerUsingSlice(op);
    let (insert, mut loops) = (single_ops(run, step.target(run.ir))?[0], single_ops(run, step.loops(run.ir))?);
    let count = step.num_consumer_to_fuse(run.ir);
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
    let (consumers, tiles) = run.rewriter().attempt(fuse_all).map_err(Failure::silenceable)?;
    run.set(step.consumer(run.ir), consumers);
    run.set(step.fused_consumer(run.ir), tiles);
    Ok(())
}

pub(super) fn scalarize(run: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    let extents = run.structured(target)?.static_loop_sizes(run.ir);
    let sizes: Vec<Index> = extents.into_iter().map(|extent| Index::Static((extent == DYNAMIC).into())).collect();
    let options = TilingOptions { sizes: &sizes, ..TilingOptions::default() };
    Ok(produced![replace_by_nest(run, target, &options).map_err(|refusal| run.fatal(refusal))?.tiled.ops[0]])
}

fn tile_reduction(run: &mut Interpreter, target: OpId, loops: &[i64], options: &TilingOptions) -> Outcome<Produced> {
    let structured = Structured::of(run.ir, target)
        .ok_or_else(|| run.refuse_at(target, "Operation should implement PartialReductionOpInterface"))?;
    let loops: Vec<usize> = loops.iter().map(|&position| position as usize).collect();
    let reduction = tiling::tile_reduction(&mut run.rewriter(), structured, &loops, options).map_err(|reason| {
        run.emit(reason);
        run.silenceable("failed to tile using partial reduction")
    })?;
    let ops = [reduction.fills, vec![reduction.tiled], reduction.merges, vec![reduction.outer_loop]];
    Ok(ops.into_iter().flatten().map(Into::into).collect())
}

pub(super) fn tile_reduction_using_for(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (step, ir) = (TileReductionUsingFor(op), &*run.ir);
    let (loops, sizes) = (step.reduction_dims(ir), Index::from_statics(&step.tile_sizes(ir)));
    tile_reduction(run, target, &loops, &TilingOptions { sizes: &sizes, ..TilingOptions::default() })
}

pub(super) fn tile_reduction_using_forall(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (step, ir) = (TileReductionUsingForall(op), &*run.ir);
    let (loops, threads) = (step.reduction_dims(ir), Index::from_statics(step.num_threads(ir)));
    let sizes = Index::from_statics(if threads.is_empty() { step.tile_sizes(ir) } else { &[] });
    let options = TilingOptions {
        kind: LoopKind::Forall,
        sizes: &sizes,
        threads: &threads,
        mapping: step.mapping(ir),
        ..TilingOptions::default()
    };
    tile_reduction(run, target, &loops, &options)
}
