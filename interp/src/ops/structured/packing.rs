//! Transform ops that pack, pad and promote the operands of structured ops.

use super::layout_steps;
use crate::Step;
use handhold_dialects::scf::DeviceMapping;
use handhold_ir::attributes::codec::{AnyAttr, Array, Bool, BoolList, DenseI64, I64, I64List, ListOf, Str};
use handhold_ir::{Ir, OpId, Result, ops, require};

use crate::handle_to;
use crate::ops::declare::{CONSUMED, FUNCTIONAL, verify_permutation, verify_sizes};
use crate::types::{OP_HANDLE, OP_HANDLE_OR_PARAM, VALUE_HANDLE};

const MATERIALIZE: &str = "bufferization.materialize_in_destination";
use crate::{Interpreter, Outcome, Produced, produced};

ops! {
    Pack = "transform.structured.pack" [.with(&Step::writes(layout_steps::pack))] {
        target: operand(CONSUMED), packed_sizes: operands(OP_HANDLE), static_packed_sizes: default_attr(DenseI64, &[]),
        packed: result(OP_HANDLE),
    } [.format(" $target packed_sizes = mixed($packed_sizes, $static_packed_sizes) attrs : fn-type(operands, results)")
        .verify(|ir, op| verify_sizes(ir, op, "packed_sizes", "static_packed_sizes"))]

    PackGreedily = "transform.structured.pack_greedily" [.with(&Step::writes(layout_steps::pack_greedily))] {
        target: operand(CONSUMED), packed_sizes: operands(OP_HANDLE),
        static_packed_sizes as "static_matmul_packed_sizes": default_attr(DenseI64, &[]),
        next_multiple_of as "matmul_padded_sizes_next_multiple_of": default_attr(DenseI64, &[]),
        inner_dims_order as "matmul_inner_dims_order": default_attr(DenseI64, &[]), packed: result(OP_HANDLE),
    } [.verify(verify_pack_greedily)
        .format(" $target {?matmul_packed_sizes = mixed($packed_sizes, $static_packed_sizes) \
        {?matmul_padded_sizes_next_multiple_of = $next_multiple_of?} matmul_inner_dims_order = $inner_dims_order?} \
        attrs : fn-type(operands, results)")]

    PackTranspose = "transform.structured.pack_transpose" [.with(&Step::writes(layout_steps::pack_transpose))] {
        target: operand(CONSUMED), compute: operand(CONSUMED), outer_perm: implied_attr(DenseI64, &[]),
        inner_perm: implied_attr(DenseI64, &[]),
        packed_op: result(OP_HANDLE), pack_op: result(OP_HANDLE), un_pack_op: result(OP_HANDLE),
    } [.format(" $target with_compute_op($compute) {?outer_perm = $outer_perm?} {?inner_perm = $inner_perm?} \
            attrs : fn-type(operands, results)").verify(|ir, op| {
        let (outer, inner) = (PackTranspose(op).outer_perm(ir), PackTranspose(op).inner_perm(ir));
        require!(outer.len() + inner.len() > 0, ir, op, "at least one of inner_perm or outer_perm must be specified");
        verify_permutation(ir, op, "inner_perm", inner).and(verify_permutation(ir, op, "outer_perm", outer))
    })]

    LowerPack = "transform.structured.lower_pack" [.with(&Step::writes_each(layout_steps::lower_pack))] {
        target: operand(handle_to!("linalg.pack").consumed()),
        with_insert_slice as "lowerPadLikeWithInsertSlice": default_attr(Bool, true),
        pad_op: result(handle_to!("tensor.pad")), expand_shape_op: result(handle_to!("tensor.expand_shape")),
        transpose_op: result(handle_to!("linalg.transpose")),
    } [.format(FUNCTIONAL)]

    LowerUnpack = "transform.structured.lower_unpack" [.with(&Step::writes_each(layout_steps::lower_unpack))] {
        target: operand(handle_to!("linalg.unpack").consumed()),
        with_extract_slice as "lowerUnpadLikeWithExtractSlice": default_attr(Bool, true),
        empty_op: result(handle_to!("tensor.empty")), transpose_op: result(handle_to!("linalg.transpose")),
        collapse_shape_op: result(handle_to!("tensor.collapse_shape")),
        extract_slice_op: result(handle_to!("tensor.extract_slice")),
    } [.format(FUNCTIONAL)]

    Pad = "transform.structured.pad" [.with(&Step::writes(layout_steps::pad))] {
        target: operand(CONSUMED), padding_values: default_attr(Array, &[]),
        padding_dimensions: default_attr(I64List, &[]), pad_to_multiple_of: operands(OP_HANDLE_OR_PARAM),
        static_pad_to_multiple_of: implied_attr(DenseI64, &[]), nofold_flags: default_attr(I64List, &[]),
        transpose_paddings: default_attr(ListOf<I64List>, &[]), copy_back_op: default_attr(Str, MATERIALIZE),
        use_prescribed_tensor_shapes: flag(), padded: result(OP_HANDLE), pad: result(OP_HANDLE),
        copy: result(OP_HANDLE),
    } [.verify(verify_pad)
        .format(" $target {?pad_to_multiple_of mixed($pad_to_multiple_of, $static_pad_to_multiple_of)?} \
            {?use_prescribed_tensor_shapes$use_prescribed_tensor_shapes?} attrs : fn-type(operands, results)")]

    PadTilingInterface = "transform.structured.pad_tiling_interface"
        [.with(&Step::writes(layout_steps::pad_tiling_interface))]
    {
        target: operand(CONSUMED), padding_values: default_attr(Array, &[]),
        padding_sizes: operands(OP_HANDLE_OR_PARAM), static_padding_sizes: implied_attr(DenseI64, &[]),
        pad_to_multiple_of: flag(), padded: result(OP_HANDLE), pad: result(OP_HANDLE),
    } [.verify(|ir, op| verify_sizes(ir, op, "padding_sizes", "static_padding_sizes"))
        .format(" $target to {?padding_sizes mixed($padding_sizes, $static_padding_sizes)?} \
            {?pad_to_multiple_of$pad_to_multiple_of?} attrs : fn-type(operands, results)")]

    HoistPad = "transform.structured.hoist_pad" [.with(&Step::writes_each(layout_steps::hoist_pad))] {
        target: operand(CONSUMED), num_loops: attr(I64), transpose: default_attr(DenseI64, &[]),
        transformed: result(OP_HANDLE),
    } [.format(" $target by $num_loops loops{?, transpose by $transpose?} attrs : fn-type(operands, results)")
        .verify(|ir, op| verify_permutation(ir, op, "transpose", HoistPad(op).transpose(ir)))]

    BuildPackingLoopNest = "transform.structured.hoist_pad.build_packing_loop_nest"
        [.with(&Step::writes(layout_steps::build_packing_loops))]
    {
        target: operand(OP_HANDLE), outer_loop: operand(OP_HANDLE), transpose: default_attr(DenseI64, &[]),
        packing_loop: result(OP_HANDLE),
    } [.format(" $target above $outer_loop{?, transpose by $transpose?} attrs : fn-type(operands, results)")
        .verify(|ir, op| verify_permutation(ir, op, "transpose", BuildPackingLoopNest(op).transpose(ir)))]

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
}

fn verify_pack_greedily(ir: &Ir, op: OpId) -> Result {
    let pack = PackGreedily(op);
    let (sizes, multiples, order) =
        (pack.static_packed_sizes(ir), pack.next_multiple_of(ir), pack.inner_dims_order(ir));
    let fits = sizes.len() == 3 && order.len() == 3 && matches!(multiples.len(), 0 | 3);
    require!(fits, ir, op, "expects lists of 3 elements, one for each dimension of a matmul");
    verify_sizes(ir, op, "packed_sizes", "static_matmul_packed_sizes")?;
    verify_permutation(ir, op, "matmul_inner_dims_order", order)?;
    let exclusive = sizes.iter().zip(multiples).all(|(&size, &multiple)| size == 0 || multiple == 0);
    require!(
        exclusive,
        ir,
        op,
        "at most one of the packed_size and the padded_sizes_next_multiple_of can be nonzero for the matmul strategy"
    );
    Ok(())
}

fn verify_pad(ir: &Ir, op: OpId) -> Result {
    let (flags, dims, multiples) =
        (Pad(op).nofold_flags(ir), Pad(op).padding_dimensions(ir), Pad(op).static_pad_to_multiple_of(ir));
    require!(
        flags.iter().all(|flag| matches!(flag, 0 | 1)),
        ir,
        op,
        "expects nofold_flags to contain booleans (0/1), found {flags:?}"
    );
    require!(
        dims.iter().all(|&dim| dim >= 0),
        ir,
        op,
        "expects padding_dimensions to contain positive integers, found {dims:?}"
    );
    require!(
        multiples.is_empty() || multiples.len() == dims.len(),
        ir,
        op,
        "expects as many multiples as padding_dimensions"
    );
    verify_sizes(ir, op, "pad_to_multiple_of", "static_pad_to_multiple_of")?;
    Pad(op)
        .transpose_paddings(ir)
        .iter()
        .try_for_each(|order| verify_permutation(ir, op, "transpose_paddings", order))?;
    require!(matches!(Pad(op).copy_back_op(ir), MATERIALIZE | "linalg.copy" | "none"), ir, op, "invalid copy_back_op");
    Ok(())
}

fn promote(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (op, structured, ir) = (Promote(op), run.structured(target)?, &*run.ir);
    let gpu_memory = match Vec::from_iter(op.mapping(ir).into_iter().flatten().map(ToString::to_string)).as_slice() {
        [] => None,
        [space] if space == "#gpu.memory_space<workgroup>" => Some(handhold_rewrites::linalg::GpuMemory::Workgroup),
        [space] if space == "#gpu.memory_space<private>" => Some(handhold_rewrites::linalg::GpuMemory::Private),
        _ => return Err(run.definite("expected one mapping, to the workgroup's or to private memory")),
    };
    let options = handhold_rewrites::linalg::PromoteOptions {
        operands: op.operands_to_promote(ir).to_vec(),
        full_tiles: op.use_full_tile_buffers(ir),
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
    let done = handhold_rewrites::linalg::promote(&mut run.rewriter(), structured, &options);
    done.ok_or_else(|| {
        run.definite("found no subview to promote").with_note(run.ir.loc(target), "attempted to apply to this op")
    })?;
    Ok(produced![target])
}

fn promote_tensor(run: &mut Interpreter, op: OpId) -> Outcome {
    let (op, mut promoted) = (PromoteTensor(op), Vec::new());
    let memory_space = op.memory_space(run.ir);
    for tensor in run.values(op.tensor(run.ir)) {
        let new = handhold_rewrites::linalg::promote_tensor(&mut run.rewriter(), tensor, memory_space);
        promoted.push(new.ok_or_else(|| {
            run.silenceable("expected a ranked tensor").with_note(run.ir.value_loc(tensor), "target value")
        })?);
    }
    run.set(op.promoted(run.ir), promoted);
    Ok(())
}
