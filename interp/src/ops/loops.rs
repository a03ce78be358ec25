//! Transform ops over `scf` loops and branches.

use handhold_ir::attributes::codec::{Bool, I64, Positive, Str};
use handhold_ir::ops;

use crate::handle_to;
use crate::ops::declare::{CONSUMED, FUNCTIONAL, TARGET_ONLY};
use crate::types::OP_HANDLE;

ops! {
    ForallToFor = "transform.loop.forall_to_for",
    ForallToParallel = "transform.loop.forall_to_parallel",
    ParallelForToNestedFors = "transform.loop.parallel_for_to_nested_fors"
    { target: operand(CONSUMED), transformed: results(OP_HANDLE) } [.format(FUNCTIONAL)]

    Outline = "transform.loop.outline"
    { target: operand(CONSUMED), func_name: attr(Str), function: result(OP_HANDLE), call: result(OP_HANDLE) }
    [.format(FUNCTIONAL)]

    Peel = "transform.loop.peel" {
        target: operand(handle_to!("scf.for").consumed()), peel_front: default_attr(Bool, false),
        fail_if_already_divisible: default_attr(Bool, false), peeled_loop: result(OP_HANDLE), remainder_loop: result(OP_HANDLE),
    } [.format(FUNCTIONAL)]

    Pipeline = "transform.loop.pipeline" {
        target: operand(handle_to!("scf.for").consumed()), iteration_interval: default_attr(I64, 1),
        read_latency: default_attr(I64, 10), transformed: result(OP_HANDLE),
    } [.format(FUNCTIONAL)]

    PromoteIfOneIteration = "transform.loop.promote_if_one_iteration" { target: operand(CONSUMED) } [.format(TARGET_ONLY)]

    Unroll = "transform.loop.unroll",
    UnrollAndJam = "transform.loop.unroll_and_jam"
    { target: operand(CONSUMED), factor: attr(Positive<I64>) } [.format(TARGET_ONLY)]

    Coalesce = "transform.loop.coalesce" { target: operand(CONSUMED), transformed: result(OP_HANDLE) } [.format(FUNCTIONAL)]

    FuseSibling = "transform.loop.fuse_sibling" { target: operand(CONSUMED), source: operand(CONSUMED), fused: result(OP_HANDLE) }
    [.format(" $target into $source attrs : fn-type(operands, results)")]

    TakeAssumedBranch = "transform.scf.take_assumed_branch" { target: operand(OP_HANDLE), take_else_branch: flag() }
    [.format(" $target {?take_else_branch$take_else_branch?} attrs : fn-type(operands, results)")]
}
