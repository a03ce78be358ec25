//! Transform ops over `memref` ops.

use handhold_ir::attributes::codec::{I64, Positive};
use handhold_ir::ops;

use crate::handle_to;
use crate::ops::declare::{CONSUMED, FUNCTIONAL};
use crate::types::OP_HANDLE;

ops! {
    AllocaToGlobal = "transform.memref.alloca_to_global"
    { target: operand(handle_to!("memref.alloca").consumed()), get_global as "getGlobal": result(OP_HANDLE), global: result(OP_HANDLE) }
    [.format(FUNCTIONAL)]

    MultiBuffer = "transform.memref.multibuffer" {
        target: operand(handle_to!("memref.alloc").consumed()), factor: attr(Positive<I64>), skip_analysis: flag(),
        transformed: result(OP_HANDLE),
    } [.format(FUNCTIONAL)]

    EraseDeadAllocAndStores = "transform.memref.erase_dead_alloc_and_stores" { target: operand(OP_HANDLE) } [.format(FUNCTIONAL)]

    MakeLoopIndependent = "transform.memref.make_loop_independent"
    { target: operand(CONSUMED), num_loops: attr(I64), transformed: result(OP_HANDLE) } [.format(FUNCTIONAL)]
}
