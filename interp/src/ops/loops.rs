//! Transform ops over `scf` loops and branches.

use handhold_dialects::scf::{For, Forall, If, Parallel};
use handhold_ir::attributes::codec::{Bool, I64, Positive, Str};
use handhold_ir::{Op, OpId, ops};
use handhold_rewrites::{edit, loops};

use crate::Origin::{Elsewhere, Loop, Replaces, Same};
use crate::ops::declare::{CONSUMED, FUNCTIONAL, TARGET_ONLY};
use crate::types::OP_HANDLE;
use crate::{Derives, Failure, Interpreter, Outcome, Produced, Step, handle_to, nothing, produced};

ops! {
    ForallToFor = "transform.loop.forall_to_for"
        [.with(&Step::writes(forall_to_for)).with(&Derives(&[Loop("scf.for")]))],
    ForallToParallel = "transform.loop.forall_to_parallel"
        [.with(&Step::writes(forall_to_parallel)).with(&Derives(&[Loop("scf.parallel")]))],
    ParallelForToNestedFors = "transform.loop.parallel_for_to_nested_fors"
        [.with(&Step::writes(parallel_to_fors)).with(&Derives(&[Loop("scf.for")]))]
    { target: operand(CONSUMED), transformed: results(OP_HANDLE) } [.format(FUNCTIONAL)]

    Outline = "transform.loop.outline"
    { target: operand(CONSUMED), func_name: attr(Str), function: result(OP_HANDLE), call: result(OP_HANDLE) }
    [.format(FUNCTIONAL).with(&Step::writes_each(|run, op, target| {
        let name = Outline(op).func_name(run.ir);
        let outlined = loops::outline(&mut run.rewriter(), target, name);
        outlined.map(|(function, call)| produced![function.0, call.0]).map_err(|refusal| run.fatal(refusal))
    })).with(&Derives(&[Elsewhere("func.func"), Replaces(0)]))]

    Peel = "transform.loop.peel" [.with(&Step::writes_each(peel)).with(&Derives(&[Same(0)]))] {
        target: operand(handle_to!("scf.for").consumed()), peel_front: default_attr(Bool, false),
        fail_if_already_divisible: default_attr(Bool, false), peeled_loop: result(OP_HANDLE),
        remainder_loop: result(OP_HANDLE),
    } [.format(FUNCTIONAL)]

    Pipeline = "transform.loop.pipeline" [.with(&Step::writes_each(pipeline)).with(&Derives(&[Same(0)]))] {
        target: operand(handle_to!("scf.for").consumed()), iteration_interval: default_attr(I64, 1),
        read_latency: default_attr(I64, 10), transformed: result(OP_HANDLE),
    } [.format(FUNCTIONAL)]

    PromoteIfOneIteration = "transform.loop.promote_if_one_iteration" { target: operand(CONSUMED) }
    [.format(TARGET_ONLY).with(&Step::writes_each(|run, _, target| {
        run.expect_loop(target)?;
        loops::promote_if_one_iteration(&mut run.rewriter(), target);
        nothing()
    }))]

    Unroll = "transform.loop.unroll" [.with(&Step::writes_each(|run, op, target| {
        let factor = Unroll(op).factor(run.ir);
        run.check_growth(loops::unroll_growth(run.ir, target, factor))?;
        loops::unroll(&mut run.rewriter(), target, factor)?;
        nothing()
    }))],
    UnrollAndJam = "transform.loop.unroll_and_jam" [.with(&Step::writes_each(unroll_and_jam))]
    { target: operand(CONSUMED), factor: attr(Positive<I64>) } [.format(TARGET_ONLY)]

    Coalesce = "transform.loop.coalesce" [.with(&Step::writes_each(coalesce)).with(&Derives(&[Same(0)]))]
    { target: operand(CONSUMED), transformed: result(OP_HANDLE) } [.format(FUNCTIONAL)]

    FuseSibling = "transform.loop.fuse_sibling"
        [.with(&Step::writes(fuse_sibling)).with(&Derives(&[Same(0)]))]
    { target: operand(CONSUMED), source: operand(CONSUMED), fused: result(OP_HANDLE) }
    [.format(" $target into $source attrs : fn-type(operands, results)")]

    TakeAssumedBranch = "transform.scf.take_assumed_branch" [.with(&Step::writes_each(take_assumed_branch))]
    { target: operand(OP_HANDLE), take_else_branch: flag() }
    [.format(" $target {?take_else_branch$take_else_branch?} attrs : fn-type(operands, results)")]
}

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

fn forall_to_for(run: &mut Interpreter, op: OpId) -> Outcome {
    let forall: Forall = only_target(run, op)?;
    to_nested_fors(run, op, forall.0, forall.static_step(run.ir).len())
}

fn parallel_to_fors(run: &mut Interpreter, op: OpId) -> Outcome {
    to_nested_fors(run, op, only_target::<Parallel>(run, op)?.0, 1)
}

fn forall_to_parallel(run: &mut Interpreter, op: OpId) -> Outcome {
    let forall = only_target(run, op)?;
    expect_results(run, op, 1)?;
    let parallel = loops::forall_to_parallel(&mut run.rewriter(), forall)?;
    run.set(run.ir.results(op)[0], [parallel.0]);
    Ok(())
}

fn peel(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (main, peel) =
        (run.target::<For>(target)?, if Peel(op).peel_front(run.ir) { loops::peel_first } else { loops::peel_last });
    Ok(produced![target, peel(&mut run.rewriter(), main)?.0])
}

fn pipeline(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (step, ir) = (Pipeline(op), &*run.ir);
    let schedule = loops::Schedule::new(ir, run.target(target)?, step.iteration_interval(ir), step.read_latency(ir))?;
    run.check_growth(schedule.growth(ir))?;
    Ok(produced![loops::pipeline(&mut run.rewriter(), &schedule).0])
}

fn unroll_and_jam(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let factor = UnrollAndJam(op).factor(run.ir);
    run.check_growth(loops::unroll_growth(run.ir, target, factor))?;
    loops::unroll_and_jam(&mut run.rewriter(), target, factor)?;
    nothing()
}

fn coalesce(run: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    loops::coalesce(&mut run.rewriter(), target)?;
    Ok(produced![target])
}

fn fuse_sibling(run: &mut Interpreter, op: OpId) -> Outcome {
    let step = FuseSibling(op);
    let pair = run.single_op(step.target(run.ir)).zip(run.single_op(step.source(run.ir)));
    let (target, source) =
        pair.ok_or_else(|| run.definite("requires exactly one target handle and exactly one source handle"))?;
    let fused = loops::fuse_siblings(&mut run.rewriter(), target, source).map_err(Failure::silenceable)?;
    run.set(step.fused(run.ir), [fused]);
    Ok(())
}

fn take_assumed_branch(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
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
