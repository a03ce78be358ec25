//! Transform ops over `tensor` ops.

use handhold_ir::attributes::codec::I64;
use handhold_ir::ops;

use crate::ops::declare::{CONSUMED, FUNCTIONAL};
use crate::types::OP_HANDLE;

ops! {
    MakeLoopIndependent = "transform.tensor.make_loop_independent"
    { target: operand(CONSUMED), num_loops: attr(I64), transformed: result(OP_HANDLE) } [.format(FUNCTIONAL)]
}
