//! Transform ops that compute a reduction in parts, and then combine those.

use handhold_dialects::common::Index;
use handhold_dialects::linalg::Structured;
use handhold_dialects::scf::DeviceMapping;
use handhold_ir::attributes::codec::{DenseI64, I64, I64List};
use handhold_ir::{OpId, ops};
use handhold_rewrites::linalg;
use handhold_rewrites::tiling::{self, LoopKind, TilingOptions};

use crate::Origin::{Becomes, Loop, Replaces};
use crate::ops::declare::{CONSUMED, FUNCTIONAL};
use crate::types::OP_HANDLE;
use crate::{Derives, Interpreter, Outcome, Produced, Step};

ops! {
    TileReductionUsingFor = "transform.structured.tile_reduction_using_for"
        [.with(&Step::writes_each(tile_reduction_using_for))
        .with(&Derives(&[Replaces(0), Becomes("linalg.generic"), Replaces(0), Loop("scf.for")]))]
    {
        target: operand(CONSUMED), reduction_dims: default_attr(I64List, &[]), tile_sizes: default_attr(I64List, &[]),
        fill_op: results(OP_HANDLE), split_op: result(OP_HANDLE), combining_op: result(OP_HANDLE),
        for_op: result(OP_HANDLE),
    } [.format(" $target {?reduction_dims = $reduction_dims?} by tile_sizes = $tile_sizes \
            attrs : fn-type(operands, results)")]

    TileReductionUsingForall = "transform.structured.tile_reduction_using_forall"
        [.with(&Step::writes_each(tile_reduction_using_forall))
        .with(&Derives(&[Replaces(0), Becomes("linalg.generic"), Replaces(0), Loop("scf.forall")]))]
    {
        target: operand(CONSUMED), reduction_dims: default_attr(I64List, &[]), num_threads: default_attr(DenseI64, &[]),
        tile_sizes: default_attr(DenseI64, &[]), mapping: optional_attr(DeviceMapping), fill_op: results(OP_HANDLE),
        split_op: result(OP_HANDLE), combining_op: result(OP_HANDLE), forall_op: result(OP_HANDLE),
    } [.format(" $target {?reduction_dims = $reduction_dims?} by {?num_threads = $num_threads?} \
            {?tile_sizes = $tile_sizes?} {?mapping = $mapping?} attrs : fn-type(operands, results)")]

    SplitReduction = "transform.structured.split_reduction" [.with(&Step::writes_each(split_reduction))] {
        target: operand(CONSUMED), split_factor: default_attr(I64, 0), insert_split_dimension: default_attr(I64, 0),
        inner_parallel: flag(), use_scaling_algorithm: flag(), use_alloc: flag(),
        init_or_alloc_op: result(OP_HANDLE), fill_op: result(OP_HANDLE), split_linalg_op: result(OP_HANDLE),
        combining_linalg_op: result(OP_HANDLE),
    } [.format(FUNCTIONAL)]
}

fn tile_reduction(run: &mut Interpreter, target: OpId, loops: &[i64], options: &TilingOptions) -> Outcome<Produced> {
    let structured = Structured::of(run.ir, target)
        .ok_or_else(|| run.refuse_at(target, "Operation should implement PartialReductionOpInterface"))?;
    let loops: Vec<usize> = loops.iter().map(|&position| position as usize).collect();
    let reduction = tiling::tile_reduction(&mut run.rewriter(), structured, &loops, options).map_err(|reason| {
        run.emit(reason);
        run.silenceable("failed to tile using partial reduction")
    })?;
    let ops = [reduction.fills, vec![reduction.tiled], reduction.merges, vec![reduction.outer_loop]];
    Ok(ops.into_iter().flatten().map(Into::into).collect())
}

fn tile_reduction_using_for(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (step, ir) = (TileReductionUsingFor(op), &*run.ir);
    let (loops, sizes) = (step.reduction_dims(ir), Index::from_statics(&step.tile_sizes(ir)));
    tile_reduction(run, target, &loops, &TilingOptions { sizes: &sizes, ..TilingOptions::default() })
}

fn tile_reduction_using_forall(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (step, ir) = (TileReductionUsingForall(op), &*run.ir);
    let (loops, threads) = (step.reduction_dims(ir), Index::from_statics(step.num_threads(ir)));
    let sizes = Index::from_statics(if threads.is_empty() { step.tile_sizes(ir) } else { &[] });
    let options = TilingOptions {
        kind: LoopKind::Forall,
        sizes: &sizes,
        threads: &threads,
        mapping: step.mapping(ir),
        ..TilingOptions::default()
    };
    tile_reduction(run, target, &loops, &options)
}

fn split_reduction(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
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
