//! How the ops that turn one structured op into another run.

use handhold_dialects::linalg::{Generic, Structured};
use handhold_ir::{Change, Mapping, OpId, Result, Rewriter, Traits};
use handhold_rewrites::bufferize;
use handhold_rewrites::linalg;

use super::rewrites::{BufferizeToAllocation, Interchange, Replace, TransposeMatmul, WinogradConv2D};
use super::tiling::SplitReduction;
use crate::{Failure, Interpreter, Outcome, Produced, produced};

pub(super) fn generalize(cx: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    let target = cx.structured(target)?;
    Ok(produced![linalg::generalize(&mut cx.rewriter(), target).0])
}

pub(super) fn interchange(cx: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (generic, order) = (cx.target::<Generic>(target)?, Interchange(op).iterator_interchange(cx.ir));
    if !order.is_empty() {
        linalg::interchange(&mut cx.rewriter(), generic, order)?;
    }
    Ok(produced![target])
}

pub(super) fn specialize(cx: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    cx.structured(target)?;
    let Some(generic) = cx.ir.cast::<Generic>(target) else { return Ok(produced![target]) };
    Ok(produced![linalg::specialize(&mut cx.rewriter(), generic)?.0])
}

/// Runs a rewrite that turns one structured op into another.
pub(super) fn one_for_one(
    cx: &mut Interpreter,
    target: OpId,
    rewrite: fn(&mut Rewriter, Structured) -> Result<Structured>,
) -> Outcome<Produced> {
    let target = cx.structured(target)?;
    Ok(produced![rewrite(&mut cx.rewriter(), target)?.0])
}

pub(super) fn flatten_elementwise(cx: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    let target = cx.structured(target)?;
    Ok(produced![linalg::flatten_elementwise(&mut cx.rewriter(), target).map_err(Failure::silenceable)?.0])
}

pub(super) fn transpose_matmul(cx: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (target, input) = (cx.structured(target)?, TransposeMatmul(op).input(cx.ir) as usize);
    Ok(produced![linalg::transpose_matmul(&mut cx.rewriter(), target, input)?.0])
}

pub(super) fn img2col(cx: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    let target = cx.structured(target)?;
    let (rows, result) = linalg::img2col(&mut cx.rewriter(), target)?;
    Ok(produced![rows, result])
}

pub(super) fn destination_passing_style(cx: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    Ok(produced![linalg::rewrite_in_destination_passing_style(&mut cx.rewriter(), target)?])
}

pub(super) fn split_reduction(cx: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (step, ir, target) = (SplitReduction(op), &*cx.ir, cx.structured(target)?);
    let options = linalg::SplitReductionOptions {
        factor: step.split_factor(ir),
        position: step.insert_split_dimension(ir) as usize,
        inner_parallel: step.inner_parallel(ir),
        use_alloc: step.use_alloc(ir),
        by_scaling: step.use_scaling_algorithm(ir),
    };
    Ok(linalg::split_reduction(&mut cx.rewriter(), target, options)?.into_iter().map(Into::into).collect())
}

pub(super) fn replace(cx: &mut Interpreter, op: OpId) -> Outcome {
    let (targets, pattern) = (cx.ops(Replace(op).target(cx.ir)), cx.ir.children(op).next());
    let Some(pattern) = pattern else { return Ok(()) };
    let mut replacements = Vec::new();
    for target in targets
        .into_iter()
        .filter(|&target| cx.ir.contains_op(target) && !cx.ir.encloses(op, target))
        .collect::<Vec<_>>()
    {
        let ir = &*cx.ir;
        let is_self_contained =
            ir.operands(target).is_empty() && (ir.regions(target).is_empty() || ir.has(target, Traits::ISOLATED));
        if !is_self_contained || ir.types(ir.results(target)) != ir.types(ir.results(pattern)) {
            return Err(cx.definite(
                "expected a target without operands, isolated from above, with the results of its replacement",
            ));
        }
        cx.keep_apart_from_script(target)?;
        let mut rewriter = cx.rewriter();
        rewriter.set_before(target);
        let copy = rewriter.clone_op(pattern, &mut Mapping::default());
        rewriter.replace_op_with(target, copy);
        replacements.push(copy);
    }
    cx.set(Replace(op).replacement(cx.ir), replacements);
    Ok(())
}

pub(super) fn winograd_conv2d(cx: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (target, fmr) = (cx.structured(target)?, WinogradConv2D(op).fmr(cx.ir));
    Ok(produced![linalg::winograd_conv2d(&mut cx.rewriter(), target, fmr)?])
}

pub(super) fn decompose_winograd(cx: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    Ok(produced![linalg::decompose_winograd(&mut cx.rewriter(), target)?.0])
}

pub(super) fn decompose_interface(cx: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    let softmax = cx.ir.cast(target).ok_or_else(|| cx.refuse_at(target, "payload is not a decomposable op"))?;
    Ok(produced![linalg::decompose_softmax(&mut cx.rewriter(), softmax)?.0])
}

pub(super) fn convert_to_loops(cx: &mut Interpreter, op: OpId) -> Outcome {
    let mut loops = Vec::new();
    for target in cx.ops(cx.ir.operands(op)[0]) {
        let target = cx.structured(target)?;
        loops.extend(
            handhold_rewrites::lower::structured_to_loops(&mut cx.rewriter(), target)?.into_iter().map(OpId::from),
        );
    }
    cx.set(cx.ir.results(op)[0], loops);
    Ok(())
}

pub(super) fn eliminate_empty_tensors(cx: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    bufferize::eliminate_empties_into_inits(&mut cx.rewriter(), target);
    crate::nothing()
}

pub(super) fn bufferize_to_allocation(cx: &mut Interpreter, op: OpId) -> Outcome {
    let (step, ir) = (BufferizeToAllocation(op), &*cx.ir);
    let options = bufferize::AllocationOptions {
        memory_space: step.memory_space(ir),
        copy_op: match step.memcpy_op(ir) {
            "memref.copy" => bufferize::CopyOp::MemrefCopy,
            "linalg.copy" => bufferize::CopyOp::LinalgCopy,
            _ => bufferize::CopyOp::MaterializeInDestination,
        },
        on_stack: step.alloc_op(ir) == "memref.alloca",
        emit_dealloc: step.emit_dealloc(ir),
        destination_only: step.bufferize_destination_only(ir),
    };
    let (targets, watch) = (cx.ops(step.target(ir)), cx.ir.watch());
    let buffers: Result<Vec<_>> = targets
        .into_iter()
        .map(|target| bufferize::bufferize_to_allocation(&mut cx.rewriter(), target, &options))
        .collect();
    let created = |change: &Change| if let Change::OpCreated(op) = *change { Some(op) } else { None };
    let new_ops: Vec<OpId> =
        cx.ir.changes(&watch).iter().filter_map(created).filter(|&op| cx.ir.contains_op(op)).collect();
    cx.ir.unwatch(watch);
    cx.set(step.allocated_buffer(cx.ir), buffers?);
    cx.set(step.new_ops(cx.ir), new_ops);
    Ok(())
}
