//! Transform ops that bufferize, or prepare for it.

use handhold_ir::attributes::codec::{Bool, Str};
use handhold_ir::{Ir, OpId, Result, enum_attr, ops, require};

use crate::handle_to;
use crate::ops::declare::{CONSUMED, FUNCTIONAL, TARGET_ONLY};
use crate::types::OP_HANDLE;

enum_attr! {
    /// The layout that the memrefs in function signatures get.
    pub enum BoundaryLayout: i32 {
        Infer => "InferLayoutMap", Identity => "IdentityLayoutMap", FullyDynamic => "FullyDynamicLayoutMap",
    }
}

ops! {
    OneShotBufferize = "transform.bufferization.one_shot_bufferize" {
        target: operand(CONSUMED), layout as "function_boundary_type_conversion": optional_attr(BoundaryLayout),
        allow_return_allocs_from_loops: default_attr(Bool, false), allow_unknown_ops: default_attr(Bool, false),
        bufferize_function_boundaries: default_attr(Bool, false), dump_alias_sets: default_attr(Bool, false),
        test_analysis_only: default_attr(Bool, false), print_conflicts: default_attr(Bool, false),
        check_parallel_regions: default_attr(Bool, true), memcpy_op: default_attr(Str, "memref.copy"),
        transformed: result(OP_HANDLE),
    } [.format(" {?layout{$layout}?} $target attrs : fn-type(operands, results)").verify(verify_options)]

    BufferLoopHoisting = "transform.bufferization.buffer_loop_hoisting",
    EliminateEmptyTensors = "transform.bufferization.eliminate_empty_tensors"
    { target: operand(OP_HANDLE) } [.format(TARGET_ONLY)]

    EmptyTensorToAllocTensor = "transform.bufferization.empty_tensor_to_alloc_tensor"
    { target: operand(handle_to!("tensor.empty").consumed()), transformed: result(handle_to!("bufferization.alloc_tensor")) }
    [.format(FUNCTIONAL)]
}

fn verify_options(ir: &Ir, op: OpId) -> Result {
    let options = OneShotBufferize(op);
    require!(matches!(options.memcpy_op(ir), "memref.copy" | "linalg.copy"), ir, op, "unsupported memcpy op");
    for (name, is_set) in
        [("print_conflicts", options.print_conflicts(ir)), ("dump_alias_sets", options.dump_alias_sets(ir))]
    {
        require!(!is_set || options.test_analysis_only(ir), ir, op, "'{name}' requires 'test_analysis_only'");
    }
    Ok(())
}
