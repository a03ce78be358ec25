//! Transform ops that decide where the operands and results of structured ops are stored.

use handhold_dialects::scf::DeviceMapping;
use handhold_ir::attributes::codec::{AnyAttr, BoolList, I64, I64List, Str};
use handhold_ir::{Change, Ir, OpId, Result, Type, TypeRule, ops, require};
use handhold_rewrites::bufferize::{self, AllocationOptions, CopyOp};
use handhold_rewrites::linalg::{self, GpuMemory, PromoteOptions};

use super::MATERIALIZE;
use crate::ops::declare::{CONSUMED, FUNCTIONAL, TARGET_ONLY};
use crate::types::{ANY_OP_TYPE, ANY_VALUE_TYPE, OP_HANDLE, VALUE_HANDLE};
use crate::{Consumes, Interpreter, Outcome, Produced, Step, nothing, produced};

const ANY_OP: TypeRule = OP_HANDLE.fixed(|| Type::dialect(&ANY_OP_TYPE, []));
const ANY_VALUE: TypeRule = VALUE_HANDLE.fixed(|| Type::dialect(&ANY_VALUE_TYPE, []));

ops! {
    Promote = "transform.structured.promote" [.with(&Step::writes_each(promote))] {
        target: operand(CONSUMED), operands_to_promote: default_attr(I64List, &[]),
        use_full_tile_buffers: default_attr(BoolList, &[]), use_full_tiles_by_default: flag(),
        use_original_subview_size: flag(), use_alloca: flag(), memory_space: optional_attr(AnyAttr),
        mapping: optional_attr(DeviceMapping), alignment: optional_attr(I64), transformed: result(OP_HANDLE),
    } [.format(FUNCTIONAL)]

    PromoteTensor = "transform.structured.promote_tensor" [.with(&Step::writes(promote_tensor))] {
        tensor: operand(VALUE_HANDLE), memory_space: optional_attr(AnyAttr),
        promoted: result(VALUE_HANDLE.same_as("tensor")),
    } [.format(" {?to $memory_space?} $tensor attrs : type($tensor)")]

    EliminateEmptyTensors = "transform.structured.eliminate_empty_tensors"
        [.with(&Step::writes_each(eliminate_empty_tensors))]
    { target: operand(OP_HANDLE) } [.format(TARGET_ONLY)]

    BufferizeToAllocation = "transform.structured.bufferize_to_allocation"
        [.with(&Step::writes(bufferize_to_allocation))]
    {
        target: operand(OP_HANDLE), memory_space: optional_attr(AnyAttr),
        memcpy_op: default_attr(Str, MATERIALIZE),
        alloc_op: default_attr(Str, "memref.alloc"), bufferize_destination_only: flag(), emit_dealloc: flag(),
        allocated_buffer: result(ANY_VALUE), new_ops: result(ANY_OP),
    } [.format(TARGET_ONLY).verify(verify_bufferize_to_allocation)
        .with(&Consumes(|ir, at| !BufferizeToAllocation(at.op).bufferize_destination_only(ir)))]
}

fn promote(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (op, structured, ir) = (Promote(op), run.structured(target)?, &*run.ir);
    let gpu_memory = match Vec::from_iter(op.mapping(ir).into_iter().flatten().map(ToString::to_string)).as_slice() {
        [] => None,
        [space] if space == "#gpu.memory_space<workgroup>" => Some(GpuMemory::Workgroup),
        [space] if space == "#gpu.memory_space<private>" => Some(GpuMemory::Private),
        _ => return Err(run.definite("expected one mapping, to the workgroup's or to private memory")),
    };
    let options = PromoteOptions {
        operands: op.operands_to_promote(ir).to_vec(),
        full_tiles: op.use_full_tile_buffers(ir).into_vec(),
        full_tiles_by_default: op.use_full_tiles_by_default(ir),
        exact_sizes: op.use_original_subview_size(ir),
        on_stack: op.use_alloca(ir),
        memory_space: op.memory_space(ir),
        alignment: op.alignment(ir),
        gpu_memory,
    };
    if options.alignment.is_some_and(|alignment| alignment.count_ones() != 1 || alignment < 0) {
        return Err(run.definite("expected the alignment to be a power of two"));
    }
    let done = linalg::promote(&mut run.rewriter(), structured, &options)?;
    done.ok_or_else(|| {
        run.definite("found no subview to promote").with_note(run.ir.loc(target), "attempted to apply to this op")
    })?;
    Ok(produced![target])
}

fn promote_tensor(run: &mut Interpreter, op: OpId) -> Outcome {
    let (op, mut promoted) = (PromoteTensor(op), Vec::new());
    let memory_space = op.memory_space(run.ir);
    for tensor in run.values(op.tensor(run.ir)) {
        let new = linalg::promote_tensor(&mut run.rewriter(), tensor, memory_space);
        promoted.push(new.ok_or_else(|| {
            run.silenceable("expected a ranked tensor").with_note(run.ir.value_loc(tensor), "target value")
        })?);
    }
    run.set(op.promoted(run.ir), promoted);
    Ok(())
}

fn eliminate_empty_tensors(run: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    bufferize::eliminate_empties_into_inits(&mut run.rewriter(), target);
    nothing()
}

fn copy_op(name: &str) -> Option<CopyOp> {
    match name {
        MATERIALIZE => Some(CopyOp::MaterializeInDestination),
        "memref.copy" => Some(CopyOp::MemrefCopy),
        "linalg.copy" => Some(CopyOp::LinalgCopy),
        _ => None,
    }
}

fn verify_bufferize_to_allocation(ir: &Ir, op: OpId) -> Result {
    require!(copy_op(BufferizeToAllocation(op).memcpy_op(ir)).is_some(), ir, op, "unsupported memcpy op");
    require!(
        matches!(BufferizeToAllocation(op).alloc_op(ir), "memref.alloc" | "memref.alloca"),
        ir,
        op,
        "unsupported alloc op"
    );
    Ok(())
}

fn bufferize_to_allocation(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, ir) = (BufferizeToAllocation(op), &*run.ir);
    let options = AllocationOptions {
        memory_space: step.memory_space(ir),
        copy_op: copy_op(step.memcpy_op(ir)).unwrap_or(CopyOp::MaterializeInDestination),
        on_stack: step.alloc_op(ir) == "memref.alloca",
        emit_dealloc: step.emit_dealloc(ir),
        destination_only: step.bufferize_destination_only(ir),
    };
    let (targets, watch) = (run.ops(step.target(ir)), run.ir.watch());
    let bufferize = |target: OpId| {
        run.still_there(target)?;
        Ok(bufferize::bufferize_to_allocation(&mut run.rewriter(), target, &options)?)
    };
    let buffers: Outcome<Vec<_>> = targets.into_iter().map(bufferize).collect();
    let created = |change: &Change| if let Change::OpCreated(op) = *change { Some(op) } else { None };
    let new_ops: Vec<OpId> =
        run.ir.changes(&watch).iter().filter_map(created).filter(|&op| run.ir.contains_op(op)).collect();
    run.ir.unwatch(watch);
    run.set(step.allocated_buffer(run.ir), buffers?);
    run.set(step.new_ops(run.ir), new_ops);
    Ok(())
}
