//! Transform ops over `scf` loops and branches.

use handhold_ir::attributes::codec::{Bool, I64, Positive, Str};
use handhold_ir::ops;
use handhold_rewrites::loops;

use super::loop_steps;
use crate::ops::declare::{CONSUMED, FUNCTIONAL, TARGET_ONLY};
use crate::types::OP_HANDLE;
use crate::{Step, handle_to, nothing, produced};

ops! {
    ForallToFor = "transform.loop.forall_to_for" [.with(&Step::writes(loop_steps::forall_to_for))],
    ForallToParallel = "transform.loop.forall_to_parallel" [.with(&Step::writes(loop_steps::forall_to_parallel))],
    ParallelForToNestedFors = "transform.loop.parallel_for_to_nested_fors"
        [.with(&Step::writes(loop_steps::parallel_to_fors))]
    { target: operand(CONSUMED), transformed: results(OP_HANDLE) } [.format(FUNCTIONAL)]

    Outline = "transform.loop.outline"
    { target: operand(CONSUMED), func_name: attr(Str), function: result(OP_HANDLE), call: result(OP_HANDLE) }
    [.format(FUNCTIONAL).with(&Step::writes(|run, op| {
        let (name, mut suffix) = (Outline(op).func_name(run.ir), 0);
        run.each(Outline(op).target(run.ir), |run, target| {
            let outlined = loops::outline(&mut run.rewriter(), target, name, &mut suffix);
            outlined.map(|(function, call)| produced![function.0, call.0]).map_err(|refusal| run.fatal(refusal))
        })
    }))]

    Peel = "transform.loop.peel" [.with(&Step::writes_each(loop_steps::peel))] {
        target: operand(handle_to!("scf.for").consumed()), peel_front: default_attr(Bool, false),
        fail_if_already_divisible: default_attr(Bool, false), peeled_loop: result(OP_HANDLE),
        remainder_loop: result(OP_HANDLE),
    } [.format(FUNCTIONAL)]

    Pipeline = "transform.loop.pipeline" [.with(&Step::writes_each(loop_steps::pipeline))] {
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
        run.reserve_ops(loops::unroll_growth(run.ir, target, factor))?;
        loops::unroll(&mut run.rewriter(), target, factor)?;
        nothing()
    }))],
    UnrollAndJam = "transform.loop.unroll_and_jam" [.with(&Step::writes_each(loop_steps::unroll_and_jam))]
    { target: operand(CONSUMED), factor: attr(Positive<I64>) } [.format(TARGET_ONLY)]

    Coalesce = "transform.loop.coalesce" [.with(&Step::writes_each(loop_steps::coalesce))]
    { target: operand(CONSUMED), transformed: result(OP_HANDLE) } [.format(FUNCTIONAL)]

    FuseSibling = "transform.loop.fuse_sibling" [.with(&Step::writes(loop_steps::fuse_sibling))]
    { target: operand(CONSUMED), source: operand(CONSUMED), fused: result(OP_HANDLE) }
    [.format(" $target into $source attrs : fn-type(operands, results)")]

    TakeAssumedBranch = "transform.scf.take_assumed_branch" [.with(&Step::writes_each(loop_steps::take_assumed_branch))]
    { target: operand(OP_HANDLE), take_else_branch: flag() }
    [.format(" $target {?take_else_branch$take_else_branch?} attrs : fn-type(operands, results)")]
}
