//! How the ops that restructure loops and branches run.

use handhold_dialects::scf::{For, Forall, If, Parallel};
use handhold_ir::{Op, OpId};
use handhold_rewrites::{edit, loops};

use super::loops::{FuseSibling, Peel, Pipeline, TakeAssumedBranch, UnrollAndJam};
use crate::{Failure, Interpreter, Outcome, Produced, nothing, produced};

/// The one op of the step's target, which must be a `T`.
fn only_target<T: Op>(run: &Interpreter, op: OpId) -> Outcome<T> {
    let target =
        run.single_op(run.ir.operands(op)[0]).ok_or_else(|| run.silenceable("expected a single payload op"))?;
    run.ir.cast(target).ok_or_else(|| run.refuse(target, format!("expected the payload to be {}", T::def().name)))
}

fn expect_results(run: &Interpreter, op: OpId, count: usize) -> Outcome {
    let found = run.ir.results(op).len();
    if found == count {
        Ok(())
    } else {
        Err(run.silenceable(format!("op expects {count} results for this payload, but has {found}")))
    }
}

fn to_nested_fors(run: &mut Interpreter, op: OpId, target: OpId, results: usize) -> Outcome {
    expect_results(run, op, results)?;
    let nest = loops::to_nested_fors(&mut run.rewriter(), target)?;
    run.ir.results(op).to_vec().into_iter().zip(nest).for_each(|(result, new)| run.set(result, [new.0]));
    Ok(())
}

pub(super) fn forall_to_for(run: &mut Interpreter, op: OpId) -> Outcome {
    let forall: Forall = only_target(run, op)?;
    to_nested_fors(run, op, forall.0, forall.static_step(run.ir).len())
}

pub(super) fn parallel_to_fors(run: &mut Interpreter, op: OpId) -> Outcome {
    to_nested_fors(run, op, only_target::<Parallel>(run, op)?.0, 1)
}

pub(super) fn forall_to_parallel(run: &mut Interpreter, op: OpId) -> Outcome {
    let forall = only_target(run, op)?;
    expect_results(run, op, 1)?;
    let parallel = loops::forall_to_parallel(&mut run.rewriter(), forall)?;
    run.set(run.ir.results(op)[0], [parallel.0]);
    Ok(())
}

pub(super) fn peel(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (main, peel) =
        (run.target::<For>(target)?, if Peel(op).peel_front(run.ir) { loops::peel_first } else { loops::peel_last });
    Ok(produced![target, peel(&mut run.rewriter(), main)?.0])
}

pub(super) fn pipeline(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (step, ir) = (Pipeline(op), &*run.ir);
    let schedule = loops::Schedule::new(ir, run.target(target)?, step.iteration_interval(ir), step.read_latency(ir))?;
    run.reserve_ops(schedule.growth(ir))?;
    Ok(produced![loops::pipeline(&mut run.rewriter(), &schedule).0])
}

pub(super) fn unroll_and_jam(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let factor = UnrollAndJam(op).factor(run.ir);
    run.reserve_ops(loops::unroll_growth(run.ir, target, factor))?;
    loops::unroll_and_jam(&mut run.rewriter(), target, factor)?;
    nothing()
}

pub(super) fn coalesce(run: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    loops::coalesce(&mut run.rewriter(), target)?;
    Ok(produced![target])
}

pub(super) fn fuse_sibling(run: &mut Interpreter, op: OpId) -> Outcome {
    let step = FuseSibling(op);
    let pair = run.single_op(step.target(run.ir)).zip(run.single_op(step.source(run.ir)));
    let (target, source) =
        pair.ok_or_else(|| run.definite("requires exactly one target handle and exactly one source handle"))?;
    let fused = loops::fuse_siblings(&mut run.rewriter(), target, source).map_err(Failure::silenceable)?;
    run.set(step.fused(run.ir), [fused]);
    Ok(())
}

pub(super) fn take_assumed_branch(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let branch = run.target::<If>(target)?;
    let block = if TakeAssumedBranch(op).take_else_branch(run.ir) {
        branch.else_block(run.ir)
    } else {
        Some(branch.then_block(run.ir))
    };
    let block = block.ok_or_else(|| run.definite("requires an scf.if op with a single-block `else` region"))?;
    edit::replace_by_block(&mut run.rewriter(), target, block, &[]);
    nothing()
}
