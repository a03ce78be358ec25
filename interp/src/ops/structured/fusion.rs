//! Transform ops that fuse producers and consumers into tile loops.

use handhold_dialects::common::Index;
use handhold_ir::attributes::codec::{DenseI64, I32, Positive};
use handhold_ir::syntax::ResultNames;
use handhold_ir::{DYNAMIC, Ir, OpId, Result, Rewriter, ValueId, ops, require};
use handhold_rewrites::tiling::{self, LoopKind, TilingOptions};

use super::tiling::{loop_count, tiled_loop_count, warn_of_races};
use crate::Origin::{Loop, MadeInside, Same, Tile};
use crate::ops::declare::{CONSUMED, SIZE, verify_permutation, verify_sizes};
use crate::types::OP_HANDLE;
use crate::{Derives, Failure, Interpreter, Outcome, Step};

ops! {
    Fuse = "transform.structured.fuse" [.with(&Step::writes(fuse)).with(&Derives(&[Tile, Loop("")]))] {
        target: operand(CONSUMED), tile_sizes: operands(SIZE), tile_interchange: operands(SIZE),
        static_tile_sizes: implied_attr(DenseI64, &[]), static_tile_interchange: implied_attr(DenseI64, &[]),
        apply_cleanup: flag(), use_forall: flag(), transformed: result(OP_HANDLE), loops: results(OP_HANDLE),
    } [.verify(verify_fuse).format(" $target {*tile_sizes mixed($tile_sizes, $static_tile_sizes)*} \
            {*interchange mixed($tile_interchange, $static_tile_interchange)*} attrs : fn-type(operands, results)")]

    FuseIntoContainingOp = "transform.structured.fuse_into_containing_op"
        [.with(&Step::writes(fuse_into_containing_op).allowing_repeats(|_, _| true))
        .with(&Derives(&[MadeInside(1), Same(1)]))]
    {
        producer: operand(CONSUMED), containing: operand(OP_HANDLE), fused_op: result(OP_HANDLE),
        new_containing_op: result(OP_HANDLE),
    } [.format(" $producer into $containing attrs : fn-type(operands, results)")]

    FuseConsumer = "transform.test.fuse_consumer" [.with(&Step::writes(fuse_consumer))] {
        consumer: operand(CONSUMED), loops: operands(OP_HANDLE), fused_consumer: result(OP_HANDLE),
        result_loops: results(OP_HANDLE),
    } [.format(" $consumer into($loops) attrs : fn-type(operands, results)")
        .with(&ResultNames::Fields(&["fused_consumer", "result_loops"]))]

    FuseConsumerUsingSlice = "transform.test.fuse_consumer_using_slice"
        [.with(&Step::writes(fuse_consumer_using_slice))]
    {
        target: operands(CONSUMED), loops: operands(OP_HANDLE), num_consumer_to_fuse: default_attr(Positive<I32>, 1),
        consumer: result(OP_HANDLE), fused_consumer: result(OP_HANDLE),
    } [.format(" $target in($loops) {?num_consumer_to_fuse = $num_consumer_to_fuse?} \
            attrs : fn-type(operands, results)")
        .with(&ResultNames::Fields(&["consumer", "fused_consumer"]))]
}

fn verify_fuse(ir: &Ir, op: OpId) -> Result {
    let (sizes, order) = (Fuse(op).static_tile_sizes(ir), Fuse(op).static_tile_interchange(ir));
    verify_sizes(ir, op, "tile_sizes", "static_tile_sizes")?;
    verify_sizes(ir, op, "tile_interchange", "static_tile_interchange")?;
    if !order.contains(&DYNAMIC) && order.len() >= sizes.len() {
        verify_permutation(ir, op, "interchange", order)?;
    }
    let inside =
        order.len() <= sizes.len() && order.iter().all(|&dim| dim == DYNAMIC || (0..sizes.len() as i64).contains(&dim));
    require!(inside, ir, op, "expects interchange values to be in range [0, {})", sizes.len());
    let loops = if Fuse(op).use_forall(ir) { 1 } else { tiled_loop_count(sizes) };
    require!(Fuse(op).loops(ir).len() == loops, ir, op, "expects {loops} loop results");
    Ok(())
}

fn fuse(run: &mut Interpreter, op: OpId) -> Outcome {
    let step = Fuse(op);
    let sizes = run.mixed_sizes(step.static_tile_sizes(run.ir), step.tile_sizes(run.ir))?;
    let interchange =
        Index::statics(&run.mixed_sizes(step.static_tile_interchange(run.ir), step.tile_interchange(run.ir))?);
    let kind = if step.use_forall(run.ir) { LoopKind::Forall } else { LoopKind::For };
    let options = TilingOptions { kind, sizes: &sizes, interchange: &interchange, ..TilingOptions::default() };
    let (limits, through_views) = (run.limits, step.apply_cleanup(run.ir));
    run.each_apart(step.target(run.ir), |run, target| {
        let loops = loop_count(run, target)?;
        if kind == LoopKind::For && sizes.iter().skip(loops).any(|size| !size.is(run.ir, 0)) {
            return Err(run.refuse(target, format!("has more tile sizes than the target has loops ({loops})")));
        }
        warn_of_races(run, target, &options);
        let nest = tiling::tile_and_fuse(&mut run.rewriter(), target, &options, through_views, &limits)
            .map_err(|refusal| run.fatal(refusal))?;
        Ok(nest.tiled.ops[..1].iter().chain(&nest.loops).map(|&op| op.into()).collect())
    })
}

fn fuse_into_containing_op(run: &mut Interpreter, op: OpId) -> Outcome {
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

/// The one op of each of `handles`.
fn single_ops(run: &Interpreter, handles: &[ValueId]) -> Outcome<Vec<OpId>> {
    let ops: Option<Vec<OpId>> = handles.iter().map(|&handle| run.single_op(handle)).collect();
    ops.filter(|ops| !ops.is_empty()).ok_or_else(|| run.definite("requires exactly one payload op in each handle"))
}

fn fuse_consumer(run: &mut Interpreter, op: OpId) -> Outcome {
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
fn fuse_consumer_using_slice(run: &mut Interpreter, op: OpId) -> Outcome {
    let step = FuseConsumerUsingSlice(op);
    let (insert, mut loops) = (single_ops(run, step.target(run.ir))?[0], single_ops(run, step.loops(run.ir))?);
    let count = step.num_consumer_to_fuse(run.ir);
    let fuse_all = |rewriter: &mut Rewriter| {
        let fuse_next = |_| {
            let consumer = tiling::first_consumer(rewriter, &loops, insert).ok_or_else(|| {
                rewriter.op_error(insert, "writes no result of the loops that has a consumer to fuse")
            })?;
            let fused = tiling::fuse_consumer(rewriter, consumer, &loops)?;
            loops = fused.loops;
            Ok((consumer, fused.op))
        };
        (0..count).map(fuse_next).collect::<Result<(Vec<OpId>, Vec<OpId>)>>()
    };
    let (consumers, tiles) = run.rewriter().attempt(fuse_all).map_err(Failure::silenceable)?;
    run.set(step.consumer(run.ir), consumers);
    run.set(step.fused_consumer(run.ir), tiles);
    Ok(())
}
