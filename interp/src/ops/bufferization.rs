//! Transform ops that bufferize, or prepare for it.

use handhold_dialects::bufferization::AllocTensor;
use handhold_dialects::tensor::Empty;
use handhold_ir::attributes::codec::{Bool, Str};
use handhold_ir::{Ir, OpId, Result, Severity, Traits, enum_attr, ops, require};
use handhold_rewrites::bufferize;

use crate::Origin::Same;
use crate::ops::declare::{CONSUMED, FUNCTIONAL, TARGET_ONLY};
use crate::types::OP_HANDLE;
use crate::{Derives, Interpreter, Outcome, Produced, Step, handle_to, produced};

enum_attr! {
    /// The layout that the memrefs in function signatures get.
    pub enum BoundaryLayout: i32 {
        Infer => "InferLayoutMap", Identity => "IdentityLayoutMap", FullyDynamic => "FullyDynamicLayoutMap",
    }
}

ops! {
    OneShotBufferize = "transform.bufferization.one_shot_bufferize"
        [.with(&Step::writes_each(one_shot_bufferize).dropping_lost_ops()).with(&Derives(&[Same(0)]))]
    {
        target: operand(CONSUMED), layout as "function_boundary_type_conversion": optional_attr(BoundaryLayout),
        allow_return_allocs_from_loops: default_attr(Bool, false), allow_unknown_ops: default_attr(Bool, false),
        bufferize_function_boundaries: default_attr(Bool, false), dump_alias_sets: default_attr(Bool, false),
        test_analysis_only: default_attr(Bool, false), print_conflicts: default_attr(Bool, false),
        check_parallel_regions: default_attr(Bool, true), memcpy_op: default_attr(Str, "memref.copy"),
        transformed: result(OP_HANDLE),
    } [.format(" {?layout{$layout}?} $target attrs : fn-type(operands, results)").verify(verify_options)]

    BufferLoopHoisting = "transform.bufferization.buffer_loop_hoisting" [.with(&Step::writes_each(|run, _, target| {
        handhold_rewrites::memref::hoist::hoist_from_loops(&mut run.rewriter(), target);
        crate::nothing()
    }))],
    EliminateEmptyTensors = "transform.bufferization.eliminate_empty_tensors"
    [.with(&Step::writes_each(|run, _, target| {
        bufferize::eliminate_empties_into_slices(&mut run.rewriter(), target);
        crate::nothing()
    }))]
    { target: operand(OP_HANDLE) } [.format(TARGET_ONLY)]

    EmptyTensorToAllocTensor = "transform.bufferization.empty_tensor_to_alloc_tensor"
        [.with(&Step::writes_each(empty_to_alloc_tensor))]
    {
        target: operand(handle_to!("tensor.empty").consumed()),
        transformed: result(handle_to!("bufferization.alloc_tensor")),
    } [.format(FUNCTIONAL)]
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

fn one_shot_bufferize(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (step, ir) = (OneShotBufferize(op), &*run.ir);
    let only_analyses = step.test_analysis_only(ir);
    if step.print_conflicts(ir) || step.dump_alias_sets(ir) || only_analyses && step.bufferize_function_boundaries(ir) {
        return Err(run.unsupported("`test_analysis_only` with conflicts, alias sets or function boundaries"));
    }
    let (is_module, boundaries) =
        (ir.is::<handhold_ir::builtin::Module>(target), step.bufferize_function_boundaries(ir));
    if !is_module && (boundaries || !ir.has(target, Traits::FUNCTION)) {
        return Err(run.silenceable(if boundaries {
            "expected module target"
        } else {
            "expected module or function target"
        }));
    }
    let layout = match step.layout(ir) {
        Some(BoundaryLayout::Identity) => bufferize::BoundaryLayout::Identity,
        Some(BoundaryLayout::FullyDynamic) => bufferize::BoundaryLayout::FullyDynamic,
        _ => bufferize::BoundaryLayout::Infer,
    };
    let options = bufferize::Options {
        boundaries: boundaries.then_some(layout),
        allow_unknown_ops: step.allow_unknown_ops(ir),
        allow_return_allocs_from_loops: step.allow_return_allocs_from_loops(ir),
        check_parallel_regions: step.check_parallel_regions(ir),
        linalg_copies: step.memcpy_op(ir) == "linalg.copy",
    };
    let work = if only_analyses { bufferize::annotate_analysis } else { bufferize::one_shot_bufferize };
    match work(&mut run.rewriter(), target, &options) {
        Ok(()) => Ok(produced![target]),
        Err(reason) if reason.severity == Severity::Unsupported => Err(reason.into()),
        Err(reason) => {
            run.emit(reason);
            Err(run.silenceable("bufferization failed"))
        }
    }
}

fn empty_to_alloc_tensor(run: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    let (empty, mut rewriter) = (run.target::<Empty>(target)?, run.rewriter());
    rewriter.focus(empty);
    let builder =
        AllocTensor::build().dynamic_sizes(empty.dynamic_sizes(&rewriter)).result(rewriter.ty(empty.result(&rewriter)));
    let new = builder.create(&mut rewriter);
    rewriter.replace_op_with(empty, new);
    Ok(produced![new.0])
}
