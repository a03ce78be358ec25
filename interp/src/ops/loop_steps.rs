//! How the ops that restructure loops and branches run.

use handhold_dialects::scf::{For, Forall, If, Parallel};
use handhold_ir::{Op, OpId};
use handhold_rewrites::{edit, loops};

use super::loops::{FuseSibling, Peel, Pipeline, TakeAssumedBranch, UnrollAndJam};
use crate::{Failure, Interpreter, Outcome, Produced, nothing, produced};

/// The one op of the step's target, which must be a `T`.
fn only_target<T: Op>(cx: &Interpreter, op: OpId) -> Outcome<T> {
    let target = cx.single_op(cx.ir.operands(op)[0]).ok_or_else(|| cx.silenceable("expected a single payload op"))?;
    cx.ir.cast(target).ok_or_else(|| cx.refuse(target, format!("expected the payload to be {}", T::def().name)))
}

fn expect_results(cx: &Interpreter, op: OpId, count: usize) -> Outcome {
    let found = cx.ir.results(op).len();
    if found == count {
        Ok(())
    } else {
        Err(cx.silenceable(format!("op expects {count} results for this payload, but has {found}")))
    }
}

fn to_nested_fors(cx: &mut Interpreter, op: OpId, target: OpId, results: usize) -> Outcome {
    expect_results(cx, op, results)?;
    let nest = loops::to_nested_fors(&mut cx.rewriter(), target)?;
    cx.ir.results(op).to_vec().into_iter().zip(nest).for_each(|(result, new)| cx.set(result, [new.0]));
    Ok(())
}

pub(super) fn forall_to_for(cx: &mut Interpreter, op: OpId) -> Outcome {
    let forall: Forall = only_target(cx, op)?;
    to_nested_fors(cx, op, forall.0, forall.static_step(cx.ir).len())
}

pub(super) fn parallel_to_fors(cx: &mut Interpreter, op: OpId) -> Outcome {
    to_nested_fors(cx, op, only_target::<Parallel>(cx, op)?.0, 1)
}

pub(super) fn forall_to_parallel(cx: &mut Interpreter, op: OpId) -> Outcome {
    let forall = only_target(cx, op)?;
    expect_results(cx, op, 1)?;
    let parallel = loops::forall_to_parallel(&mut cx.rewriter(), forall)?;
    cx.set(cx.ir.results(op)[0], [parallel.0]);
    Ok(())
}

pub(super) fn peel(cx: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (main, peel) =
        (cx.target::<For>(target)?, if Peel(op).peel_front(cx.ir) { loops::peel_first } else { loops::peel_last });
    Ok(produced![target, peel(&mut cx.rewriter(), main)?.0])
}

pub(super) fn pipeline(cx: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (step, ir) = (Pipeline(op), &*cx.ir);
    let schedule = loops::Schedule::new(ir, cx.target(target)?, step.iteration_interval(ir), step.read_latency(ir))?;
    cx.reserve_ops(schedule.growth(ir))?;
    Ok(produced![loops::pipeline(&mut cx.rewriter(), &schedule).0])
}

pub(super) fn unroll_and_jam(cx: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let factor = UnrollAndJam(op).factor(cx.ir);
    cx.reserve_ops(loops::unroll_growth(cx.ir, target, factor))?;
    loops::unroll_and_jam(&mut cx.rewriter(), target, factor)?;
    nothing()
}

pub(super) fn coalesce(cx: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    loops::coalesce(&mut cx.rewriter(), target)?;
    Ok(produced![target])
}

pub(super) fn fuse_sibling(cx: &mut Interpreter, op: OpId) -> Outcome {
    let step = FuseSibling(op);
    let pair = cx.single_op(step.target(cx.ir)).zip(cx.single_op(step.source(cx.ir)));
    let (target, source) =
        pair.ok_or_else(|| cx.definite("requires exactly one target handle and exactly one source handle"))?;
    let fused = loops::fuse_siblings(&mut cx.rewriter(), target, source).map_err(Failure::silenceable)?;
    cx.set(step.fused(cx.ir), [fused]);
    Ok(())
}

pub(super) fn take_assumed_branch(cx: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let branch = cx.target::<If>(target)?;
    let block = if TakeAssumedBranch(op).take_else_branch(cx.ir) {
        branch.else_block(cx.ir)
    } else {
        Some(branch.then_block(cx.ir))
    };
    let block = block.ok_or_else(|| cx.definite("requires an scf.if op with a single-block `else` region"))?;
    edit::replace_by_block(&mut cx.rewriter(), target, block, &[]);
    nothing()
}
