//! Transform ops that turn structured ops into other ops.

use super::rewrite_steps;
use crate::Origin::{Becomes, Loop};
use crate::{Derives, Step};
use handhold_dialects::linalg::WinogradFmr;
use handhold_ir::attributes::codec::{AnyAttr, Str};
use handhold_ir::{Ir, OpId, Result, Traits, Type, TypeRule, enum_attr, ops, require};

use crate::Consumes;
use crate::ops::declare::{CONSUMED, FUNCTIONAL, Positions, TARGET_ONLY, verify_permutation};
use crate::types::{ANY_OP_TYPE, ANY_VALUE_TYPE, OP_HANDLE, VALUE_HANDLE};

enum_attr! {
    pub enum MatmulInput: i32 { Lhs => "lhs", Rhs => "rhs" }
}

const ANY_OP: TypeRule = OP_HANDLE.fixed(|| Type::dialect(&ANY_OP_TYPE, []));
const ANY_VALUE: TypeRule = VALUE_HANDLE.fixed(|| Type::dialect(&ANY_VALUE_TYPE, []));

ops! {
    Generalize = "transform.structured.generalize"
        [.with(&Step::writes_each(rewrite_steps::generalize)).with(&Derives(&[Becomes("linalg.generic")]))],
    Specialize = "transform.structured.specialize" [.with(&Step::writes_each(rewrite_steps::specialize))],
    Decompose = "transform.structured.decompose"
        [.with(&Step::writes_each(|run, _, target|
            rewrite_steps::one_for_one(run, target, handhold_rewrites::linalg::downscale)))],
    DecomposeInterface = "transform.structured.decompose_interface"
        [.with(&Step::writes_each(rewrite_steps::decompose_interface))],
    DecomposeWinogradOp = "transform.structured.decompose_winograd_op"
        [.with(&Step::writes_each(rewrite_steps::decompose_winograd))],
    ConvertToLoops = "transform.structured.convert_to_loops"
        [.with(&Step::writes(rewrite_steps::convert_to_loops)).with(&Derives(&[Loop("scf.for")]))],
    FlattenElementwise = "transform.structured.flatten_elementwise"
        [.with(&Step::writes_each(rewrite_steps::flatten_elementwise))],
    InsertSliceToCopy = "transform.structured.insert_slice_to_copy" [.with(&Step::writes_each(|run, _, target| {
        let copy = handhold_rewrites::linalg::copy_before_inserting(&mut run.rewriter(), target);
        Ok(crate::produced![copy.ok_or_else(|| run.wrong_kind(target))?])
    }))],
    LinalgCopyToMemref = "transform.structured.linalg_copy_to_memref" [.with(&Step::writes_each(|run, _, target| {
        let copy = run.target(target)?;
        let new = handhold_rewrites::linalg::to_memref_copy(&mut run.rewriter(), copy);
        let new = new.ok_or_else(|| run.refuse(target, "expected a copy between memrefs of one element type"))?;
        Ok(crate::produced![new.0])
    }))],
    RewriteInDestinationPassingStyle = "transform.structured.rewrite_in_destination_passing_style"
        [.with(&Step::writes_each(rewrite_steps::destination_passing_style))],
    TransposeConv2D = "transform.structured.transpose_conv2d"
        [.with(&Step::writes_each(|run, _, target|
            rewrite_steps::one_for_one(run, target, handhold_rewrites::linalg::transpose_conv2d)))]
    { target: operand(CONSUMED), transformed: result(OP_HANDLE) } [.format(FUNCTIONAL)]

    Interchange = "transform.structured.interchange" [.with(&Step::writes_each(rewrite_steps::interchange))]
    { target: operand(CONSUMED), iterator_interchange: implied_attr(Positions, &[]), transformed: result(OP_HANDLE) }
    [.format(" $target {?iterator_interchange = $iterator_interchange?} attrs : fn-type(operands, results)")
        .verify(|ir, op| verify_permutation(ir, op, "iterator_interchange", Interchange(op).iterator_interchange(ir)))]

    ConvertConv2DToImg2Col = "transform.structured.convert_conv2d_to_img2col"
        [.with(&Step::writes_each(rewrite_steps::img2col))]
    { target: operand(CONSUMED), img2col_tensor: result(OP_HANDLE), transformed: result(OP_HANDLE) }
    [.format(FUNCTIONAL)]

    TransposeMatmul = "transform.structured.transpose_matmul"
        [.with(&Step::writes_each(rewrite_steps::transpose_matmul))]
    {
        target: operand(CONSUMED), input as "inputToTranspose": default_attr(MatmulInput, MatmulInput::Lhs),
        transformed: result(OP_HANDLE),
    } [.format(" $target{?<$input>?} attrs : fn-type(operands, results)")]

    WinogradConv2D = "transform.structured.winograd_conv2d" [.with(&Step::writes_each(rewrite_steps::winograd_conv2d))]
    { target: operand(CONSUMED), fmr: attr(WinogradFmr), transformed: result(OP_HANDLE) } [.format(FUNCTIONAL)]

    Replace = "transform.structured.replace" [.with(&Step::writes(rewrite_steps::replace))]
    { target: operand(CONSUMED), replacement: result(OP_HANDLE), body: block() }
    [.traits(Traits::ISOLATED.union(Traits::NO_TERMINATOR).union(Traits::GRAPH_REGIONS)).verify(verify_replace)
        .format(" $target keyword-attrs $body : fn-type(operands, results)")]

    EliminateEmptyTensors = "transform.structured.eliminate_empty_tensors"
        [.with(&Step::writes_each(rewrite_steps::eliminate_empty_tensors))]
    { target: operand(OP_HANDLE) } [.format(TARGET_ONLY)]

    BufferizeToAllocation = "transform.structured.bufferize_to_allocation"
        [.with(&Step::writes(rewrite_steps::bufferize_to_allocation))]
    {
        target: operand(OP_HANDLE), memory_space: optional_attr(AnyAttr),
        memcpy_op: default_attr(Str, "bufferization.materialize_in_destination"),
        alloc_op: default_attr(Str, "memref.alloc"), bufferize_destination_only: flag(), emit_dealloc: flag(),
        allocated_buffer: result(ANY_VALUE), new_ops: result(ANY_OP),
    } [.format(TARGET_ONLY).verify(verify_bufferize_to_allocation)
        .with(&Consumes(|ir, at| !BufferizeToAllocation(at.op).bufferize_destination_only(ir)))]
}

fn verify_replace(ir: &Ir, op: OpId) -> Result {
    let mut children = ir.children(op);
    let (Some(only), None) = (children.next(), children.next()) else {
        return Err(ir.op_error(op, "expected one operation in block"));
    };
    require!(ir.operands(only).is_empty(), ir, only, "expected replacement without operands");
    require!(
        ir.regions(only).is_empty() || ir.has(only, Traits::ISOLATED),
        ir,
        only,
        "expect op that is isolated from above"
    );
    Ok(())
}

fn verify_bufferize_to_allocation(ir: &Ir, op: OpId) -> Result {
    let copies = ["bufferization.materialize_in_destination", "memref.copy", "linalg.copy"];
    require!(copies.contains(&BufferizeToAllocation(op).memcpy_op(ir)), ir, op, "unsupported memcpy op");
    require!(
        matches!(BufferizeToAllocation(op).alloc_op(ir), "memref.alloc" | "memref.alloca"),
        ir,
        op,
        "unsupported alloc op"
    );
    Ok(())
}
