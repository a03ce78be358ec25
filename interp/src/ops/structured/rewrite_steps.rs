//! How the ops that turn one structured op into another run.

use handhold_dialects::linalg::{Generic, Structured};
use handhold_ir::{Change, Mapping, OpId, Result, Rewriter, Traits};
use handhold_rewrites::bufferize;
use handhold_rewrites::linalg;

use super::rewrites::{BufferizeToAllocation, Interchange, Replace, TransposeMatmul, WinogradConv2D};
use super::tiling::SplitReduction;
use crate::{Failure, Interpreter, Outcome, Produced, produced};

pub(super) fn generalize(run: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    let target = run.structured(target)?;
    Ok(produced![linalg::generalize(&mut run.rewriter(), target).0])
}

pub(super) fn interchange(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (generic, order) = (run.target::<Generic>(target)?, Interchange(op).iterator_interchange(run.ir));
    if !order.is_empty() {
        linalg::interchange(&mut run.rewriter(), generic, order)?;
    }
    Ok(produced![target])
}

pub(super) fn specialize(run: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    run.structured(target)?;
    let Some(generic) = run.ir.cast::<Generic>(target) else { return Ok(produced![target]) };
    Ok(produced![linalg::specialize(&mut run.rewriter(), generic)?.0])
}

/// Runs a rewrite that turns one structured op into another.
pub(super) fn one_for_one(
    run: &mut Interpreter,
    target: OpId,
    rewrite: fn(&mut Rewriter, Structured) -> Result<Structured>,
) -> Outcome<Produced> {
    let target = run.structured(target)?;
    Ok(produced![rewrite(&mut run.rewriter(), target)?.0])
}

pub(super) fn flatten_elementwise(run: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    let target = run.structured(target)?;
    Ok(produced![linalg::flatten_elementwise(&mut run.rewriter(), target).map_err(Failure::silenceable)?.0])
}

pub(super) fn transpose_matmul(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (target, input) = (run.structured(target)?, TransposeMatmul(op).input(run.ir) as usize);
    Ok(produced![linalg::transpose_matmul(&mut run.rewriter(), target, input)?.0])
}

pub(super) fn img2col(run: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    let target = run.structured(target)?;
    let (rows, result) = linalg::img2col(&mut run.rewriter(), target)?;
    Ok(produced![rows, result])
}

pub(super) fn destination_passing_style(run: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    Ok(produced![linalg::rewrite_in_destination_passing_style(&mut run.rewriter(), target)?])
}

pub(super) fn split_reduction(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (step, ir, target) = (SplitReduction(op), &*run.ir, run.structured(target)?);
    let options = linalg::SplitReductionOptions {
        factor: step.split_factor(ir),
        position: step.insert_split_dimension(ir) as usize,
        inner_parallel: step.inner_parallel(ir),
        use_alloc: step.use_alloc(ir),
        by_scaling: step.use_scaling_algorithm(ir),
    };
    Ok(linalg::split_reduction(&mut run.rewriter(), target, options)?.into_iter().map(Into::into).collect())
}

pub(super) fn replace(run: &mut Interpreter, op: OpId) -> Outcome {
    let (targets, pattern) = (run.ops(Replace(op).target(run.ir)), run.ir.children(op).next());
    let Some(pattern) = pattern else { return Ok(()) };
    let mut replacements = Vec::new();
    for target in targets
        .into_iter()
        .filter(|&target| run.ir.contains_op(target) && !run.ir.encloses(op, target))
        .collect::<Vec<_>>()
    {
        let ir = &*run.ir;
        let is_self_contained =
            ir.operands(target).is_empty() && (ir.regions(target).is_empty() || ir.has(target, Traits::ISOLATED));
        if !is_self_contained || ir.types(ir.results(target)) != ir.types(ir.results(pattern)) {
            return Err(run.definite(
                "expected a target without operands, isolated from above, with the results of its replacement",
            ));
        }
        run.keep_apart_from_script(target)?;
        let mut rewriter = run.rewriter();
        rewriter.set_before(target);
        let copy = rewriter.clone_op(pattern, &mut Mapping::default());
        rewriter.replace_op_with(target, copy);
        replacements.push(copy);
    }
    run.set(Replace(op).replacement(run.ir), replacements);
    Ok(())
}

pub(super) fn winograd_conv2d(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (target, fmr) = (run.structured(target)?, WinogradConv2D(op).fmr(run.ir));
    Ok(produced![linalg::winograd_conv2d(&mut run.rewriter(), target, fmr)?])
}

pub(super) fn decompose_winograd(run: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    Ok(produced![linalg::decompose_winograd(&mut run.rewriter(), target)?.0])
}

pub(super) fn decompose_interface(run: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    let softmax = run.ir.cast(target).ok_or_else(|| run.refuse_at(target, "payload is not a decomposable op"))?;
    Ok(produced![linalg::decompose_softmax(&mut run.rewriter(), softmax)?.0])
}

pub(super) fn convert_to_loops(run: &mut Interpreter, op: OpId) -> Outcome {
    let mut loops = Vec::new();
    for target in run.ops(run.ir.operands(op)[0]) {
        let target = run.structured(target)?;
        loops.extend(
            handhold_rewrites::lower::structured_to_loops(&mut run.rewriter(), target)?.into_iter().map(OpId::from),
        );
    }
    run.set(run.ir.results(op)[0], loops);
    Ok(())
}

pub(super) fn eliminate_empty_tensors(run: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    bufferize::eliminate_empties_into_inits(&mut run.rewriter(), target);
    crate::nothing()
}

pub(super) fn bufferize_to_allocation(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, ir) = (BufferizeToAllocation(op), &*run.ir);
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
    let (targets, watch) = (run.ops(step.target(ir)), run.ir.watch());
    let buffers: Result<Vec<_>> = targets
        .into_iter()
        .map(|target| bufferize::bufferize_to_allocation(&mut run.rewriter(), target, &options))
        .collect();
    let created = |change: &Change| if let Change::OpCreated(op) = *change { Some(op) } else { None };
    let new_ops: Vec<OpId> =
        run.ir.changes(&watch).iter().filter_map(created).filter(|&op| run.ir.contains_op(op)).collect();
    run.ir.unwatch(watch);
    run.set(step.allocated_buffer(run.ir), buffers?);
    run.set(step.new_ops(run.ir), new_ops);
    Ok(())
}
