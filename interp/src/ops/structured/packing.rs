//! Transform ops that pack the operands of structured ops into tiles, and that lower packs.

use handhold_dialects::common::Index;
use handhold_dialects::linalg::{self as payload, Structured};
use handhold_ir::attributes::codec::{Bool, DenseI64};
use handhold_ir::{Ir, OpId, Result, ops, require};
use handhold_rewrites::linalg;

use crate::ops::declare::{CONSUMED, FUNCTIONAL, verify_permutation, verify_sizes};
use crate::types::OP_HANDLE;
use crate::{Entity, Failure, Interpreter, Outcome, Produced, Step, handle_to};

ops! {
    Pack = "transform.structured.pack" [.with(&Step::writes(pack))] {
        target: operand(CONSUMED), packed_sizes: operands(OP_HANDLE), static_packed_sizes: default_attr(DenseI64, &[]),
        packed: result(OP_HANDLE),
    } [.format(" $target packed_sizes = mixed($packed_sizes, $static_packed_sizes) attrs : fn-type(operands, results)")
        .verify(|ir, op| verify_sizes(ir, op, "packed_sizes", "static_packed_sizes"))]

    PackGreedily = "transform.structured.pack_greedily" [.with(&Step::writes(pack_greedily))] {
        target: operand(CONSUMED), packed_sizes: operands(OP_HANDLE),
        static_packed_sizes as "static_matmul_packed_sizes": default_attr(DenseI64, &[]),
        next_multiple_of as "matmul_padded_sizes_next_multiple_of": default_attr(DenseI64, &[]),
        inner_dims_order as "matmul_inner_dims_order": default_attr(DenseI64, &[]), packed: result(OP_HANDLE),
    } [.verify(verify_pack_greedily)
        .format(" $target {?matmul_packed_sizes = mixed($packed_sizes, $static_packed_sizes) \
        {?matmul_padded_sizes_next_multiple_of = $next_multiple_of?} matmul_inner_dims_order = $inner_dims_order?} \
        attrs : fn-type(operands, results)")]

    PackTranspose = "transform.structured.pack_transpose" [.with(&Step::writes(pack_transpose))] {
        target: operand(CONSUMED), compute: operand(CONSUMED), outer_perm: implied_attr(DenseI64, &[]),
        inner_perm: implied_attr(DenseI64, &[]),
        packed_op: result(OP_HANDLE), pack_op: result(OP_HANDLE), un_pack_op: result(OP_HANDLE),
    } [.format(" $target with_compute_op($compute) {?outer_perm = $outer_perm?} {?inner_perm = $inner_perm?} \
            attrs : fn-type(operands, results)").verify(|ir, op| {
        let (outer, inner) = (PackTranspose(op).outer_perm(ir), PackTranspose(op).inner_perm(ir));
        require!(outer.len() + inner.len() > 0, ir, op, "at least one of inner_perm or outer_perm must be specified");
        verify_permutation(ir, op, "inner_perm", inner).and(verify_permutation(ir, op, "outer_perm", outer))
    })]

    LowerPack = "transform.structured.lower_pack" [.with(&Step::writes_each(lower_pack))] {
        target: operand(handle_to!("linalg.pack").consumed()),
        with_insert_slice as "lowerPadLikeWithInsertSlice": default_attr(Bool, true),
        pad_op: result(handle_to!("tensor.pad")), expand_shape_op: result(handle_to!("tensor.expand_shape")),
        transpose_op: result(handle_to!("linalg.transpose")),
    } [.format(FUNCTIONAL)]

    LowerUnpack = "transform.structured.lower_unpack" [.with(&Step::writes_each(lower_unpack))] {
        target: operand(handle_to!("linalg.unpack").consumed()),
        with_extract_slice as "lowerUnpadLikeWithExtractSlice": default_attr(Bool, true),
        empty_op: result(handle_to!("tensor.empty")), transpose_op: result(handle_to!("linalg.transpose")),
        collapse_shape_op: result(handle_to!("tensor.collapse_shape")),
        extract_slice_op: result(handle_to!("tensor.extract_slice")),
    } [.format(FUNCTIONAL)]
}

fn pack(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, targets) = (Pack(op), run.ops(Pack(op).target(run.ir)));
    let Some(&first) = targets.first() else { return Ok(()) };
    let ambiguous = || run.silenceable(format!("requires target to map to exactly 1 LinalgOp (got {})", targets.len()));
    let target = Structured::of(run.ir, first).filter(|_| targets.len() == 1).ok_or_else(ambiguous)?;
    let (sizes, loops) =
        (run.mixed_sizes(step.static_packed_sizes(run.ir), step.packed_sizes(run.ir))?, target.loop_count(run.ir));
    if sizes.len() != loops {
        return Err(run.silenceable(format!(
            "requires number of packed sizes match the number of loops ({} vs {loops})",
            sizes.len()
        )));
    }
    let packed = linalg::pack(&mut run.rewriter(), target, &sizes).map_err(|refusal| run.fatal(refusal))?;
    run.set(step.packed(run.ir), [packed.0]);
    Ok(())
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

fn pack_greedily(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, ir) = (PackGreedily(op), &*run.ir);
    let sizes: Vec<Index> = run.mixed_sizes(step.static_packed_sizes(ir), step.packed_sizes(ir))?;
    let (multiples, places) = (step.next_multiple_of(ir), step.inner_dims_order(ir));
    let targets: Vec<Structured> =
        run.ops(step.target(ir)).into_iter().filter_map(|target| Structured::of(ir, target)).collect();
    let pack = |target: Structured| {
        run.still_there(target.0)?;
        Ok(linalg::pack_matmul(&mut run.rewriter(), target, &sizes, multiples, places).map_or(target.0, OpId::from))
    };
    let packed: Vec<OpId> = targets.into_iter().map(pack).collect::<Outcome<_>>()?;
    run.set(step.packed(run.ir), packed);
    Ok(())
}

fn pack_transpose(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, ir) = (PackTranspose(op), &*run.ir);
    let (relayout, compute) = match (&run.ops(step.target(ir))[..], &run.ops(step.compute(ir))[..]) {
        ([], _) => return Ok(()),
        (&[relayout], &[compute]) => {
            (relayout, Structured::of(ir, compute).ok_or_else(|| run.silenceable("requires a LinalgOp target"))?)
        }
        _ => return Err(run.silenceable("requires target to map to exactly 1 packing op and 1 packed op")),
    };
    let unpack = ir.cast::<payload::Unpack>(relayout);
    let pack =
        unpack.map_or(ir.cast::<payload::Pack>(relayout), |unpack| ir.defined_by(ir.tied_init(unpack.source(ir))?));
    let pack = pack.ok_or_else(|| {
        run.silenceable("requires target to map to a linalg.pack, or to a linalg.unpack with a matching one")
    })?;
    let (outer, inner) = (step.outer_perm(ir), step.inner_perm(ir));
    let (pack, packed, unpack) = linalg::transpose_packing(&mut run.rewriter(), (pack, compute, unpack), outer, inner)?;
    run.set(step.packed_op(run.ir), [packed.0]);
    run.set(step.pack_op(run.ir), [pack.0]);
    run.set(step.un_pack_op(run.ir), unpack.map(OpId::from));
    Ok(())
}

fn entities(ops: &[Option<OpId>]) -> Produced {
    ops.iter().map(|op| Entity::from(*op)).collect()
}

fn lower_pack(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (target, as_slice) = (run.target(target)?, LowerPack(op).with_insert_slice(run.ir));
    Ok(entities(&linalg::lower_pack(&mut run.rewriter(), target, as_slice).map_err(Failure::silenceable)?))
}

fn lower_unpack(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (target, as_slice) = (run.target(target)?, LowerUnpack(op).with_extract_slice(run.ir));
    Ok(entities(&linalg::lower_unpack(&mut run.rewriter(), target, as_slice)?))
}
