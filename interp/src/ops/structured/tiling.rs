//! Transform ops that tile, fuse and split structured ops.

use super::rewrite_steps;
use super::split_steps;
use super::tile_steps;
use crate::Origin::{Becomes, Loop, MadeInside, Replaces, Same, Tile};
use crate::{Derives, Step};
use handhold_dialects::scf::DeviceMapping;
use handhold_ir::attributes::codec::{DenseBool, DenseI64, I32, I64, I64List, NonNegative, Positive};
use handhold_ir::syntax::{Draft, Hook, OpParser, OpPrinter, ResultNames};
use handhold_ir::{Attr, DYNAMIC, Ir, OpId, Result, ops, require};

use crate::ops::declare::{CONSUMED, FUNCTIONAL, verify_permutation, verify_sizes};
use crate::types::{OP_HANDLE, OP_HANDLE_OR_PARAM};

const SIZE: handhold_ir::TypeRule = OP_HANDLE_OR_PARAM;

ops! {
    TileUsingFor = "transform.structured.tile_using_for"
        [.with(&Step::writes(tile_steps::tile_using_for)).with(&Derives(&[Tile, Loop("scf.for")]))]
    {
        target: operand(CONSUMED), dynamic_sizes: operands(SIZE), static_sizes: implied_attr(DenseI64, &[]),
        interchange: implied_attr(DenseI64, &[]), scalable_sizes: implied_attr(DenseBool, &[]),
        tiled_linalg_op: result(OP_HANDLE), loops: results(OP_HANDLE),
    } [.verify(verify_tile_using_for)
        .format(" $target tile_sizes mixed($dynamic_sizes, $static_sizes, $scalable_sizes) \
            {?interchange = $interchange?} attrs : fn-type(operands, results)")]

    TileUsingForall = "transform.structured.tile_using_forall"
        [.with(&Step::writes(tile_steps::tile_using_forall)).with(&Derives(&[Tile, Loop("scf.forall")]))]
    {
        target: operand(CONSUMED), num_threads: operands(SIZE), tile_sizes: operands(SIZE),
        packed_num_threads: optional_operand(SIZE), packed_tile_sizes: optional_operand(SIZE),
        static_num_threads: implied_attr(DenseI64, &[]), static_tile_sizes: implied_attr(DenseI64, &[]),
        mapping: optional_attr(DeviceMapping), tiled_op: result(OP_HANDLE), forall_op: result(OP_HANDLE),
    } [.verify(verify_tile_using_forall)
        .with(&Hook { name: "sizes", parse: parse_packed_or_mixed, print: print_packed_or_mixed })
        .format(" $target{* num_threads @sizes($packed_num_threads, $num_threads, $static_num_threads)*}\
        {* tile_sizes @sizes($packed_tile_sizes, $tile_sizes, $static_tile_sizes)*}\
        {?(mapping = $mapping)?} attrs : fn-type(operands, results)")]

    Fuse = "transform.structured.fuse" [.with(&Step::writes(tile_steps::fuse)).with(&Derives(&[Tile, Loop("")]))] {
        target: operand(CONSUMED), tile_sizes: operands(SIZE), tile_interchange: operands(SIZE),
        static_tile_sizes: implied_attr(DenseI64, &[]), static_tile_interchange: implied_attr(DenseI64, &[]),
        apply_cleanup: flag(), use_forall: flag(), transformed: result(OP_HANDLE), loops: results(OP_HANDLE),
    } [.verify(verify_fuse).format(" $target {*tile_sizes mixed($tile_sizes, $static_tile_sizes)*} \
            {*interchange mixed($tile_interchange, $static_tile_interchange)*} attrs : fn-type(operands, results)")]

    FuseIntoContainingOp = "transform.structured.fuse_into_containing_op"
        [.with(&Step::writes(tile_steps::fuse_into_containing_op).allowing_repeats(|_, _| true))
        .with(&Derives(&[MadeInside(1), Same(1)]))]
    {
        producer: operand(CONSUMED), containing: operand(OP_HANDLE), fused_op: result(OP_HANDLE),
        new_containing_op: result(OP_HANDLE),
    } [.format(" $producer into $containing attrs : fn-type(operands, results)")]

    FuseConsumer = "transform.test.fuse_consumer" [.with(&Step::writes(tile_steps::fuse_consumer))] {
        consumer: operand(CONSUMED), loops: operands(OP_HANDLE), fused_consumer: result(OP_HANDLE),
        result_loops: results(OP_HANDLE),
    } [.format(" $consumer into($loops) attrs : fn-type(operands, results)")
        .with(&ResultNames::Fields(&["fused_consumer", "result_loops"]))]

    FuseConsumerUsingSlice = "transform.test.fuse_consumer_using_slice"
        [.with(&Step::writes(tile_steps::fuse_consumer_using_slice))]
    {
        target: operands(CONSUMED), loops: operands(OP_HANDLE), num_consumer_to_fuse: default_attr(Positive<I32>, 1),
        consumer: result(OP_HANDLE), fused_consumer: result(OP_HANDLE),
    } [.format(" $target in($loops) {?num_consumer_to_fuse = $num_consumer_to_fuse?} \
            attrs : fn-type(operands, results)")
        .with(&ResultNames::Fields(&["consumer", "fused_consumer"]))]

    Scalarize = "transform.structured.scalarize" [.with(&Step::writes_each(tile_steps::scalarize))]
    { target: operand(CONSUMED), transformed: result(OP_HANDLE) } [.format(FUNCTIONAL)]

    TileReductionUsingFor = "transform.structured.tile_reduction_using_for"
        [.with(&Step::writes_each(tile_steps::tile_reduction_using_for))
        .with(&Derives(&[Replaces(0), Becomes("linalg.generic"), Replaces(0), Loop("scf.for")]))]
    {
        target: operand(CONSUMED), reduction_dims: default_attr(I64List, &[]), tile_sizes: default_attr(I64List, &[]),
        fill_op: results(OP_HANDLE), split_op: result(OP_HANDLE), combining_op: result(OP_HANDLE),
        for_op: result(OP_HANDLE),
    } [.format(" $target {?reduction_dims = $reduction_dims?} by tile_sizes = $tile_sizes \
            attrs : fn-type(operands, results)")]

    TileReductionUsingForall = "transform.structured.tile_reduction_using_forall"
        [.with(&Step::writes_each(tile_steps::tile_reduction_using_forall))
        .with(&Derives(&[Replaces(0), Becomes("linalg.generic"), Replaces(0), Loop("scf.forall")]))]
    {
        target: operand(CONSUMED), reduction_dims: default_attr(I64List, &[]), num_threads: default_attr(DenseI64, &[]),
        tile_sizes: default_attr(DenseI64, &[]), mapping: optional_attr(DeviceMapping), fill_op: results(OP_HANDLE),
        split_op: result(OP_HANDLE), combining_op: result(OP_HANDLE), forall_op: result(OP_HANDLE),
    } [.format(" $target {?reduction_dims = $reduction_dims?} by {?num_threads = $num_threads?} \
            {?tile_sizes = $tile_sizes?} {?mapping = $mapping?} attrs : fn-type(operands, results)")]

    SplitReduction = "transform.structured.split_reduction"
        [.with(&Step::writes_each(rewrite_steps::split_reduction))]
    {
        target: operand(CONSUMED), split_factor: default_attr(I64, 0), insert_split_dimension: default_attr(I64, 0),
        inner_parallel: flag(), use_scaling_algorithm: flag(), use_alloc: flag(),
        init_or_alloc_op: result(OP_HANDLE), fill_op: result(OP_HANDLE), split_linalg_op: result(OP_HANDLE),
        combining_linalg_op: result(OP_HANDLE),
    } [.format(FUNCTIONAL)]

    Split = "transform.structured.split" [.with(&Step::writes(split_steps::split))] {
        target: operand(CONSUMED), dimension: attr(I64), dynamic_chunk_sizes: optional_operand(SIZE),
        static_chunk_sizes: attr(I64), multiway: flag(), parts: result(OP_HANDLE.same_as("target")),
    } [.format(" $target after @point($dynamic_chunk_sizes, $static_chunk_sizes)~ \
            attrs : type($target){?, type($dynamic_chunk_sizes)?}")
        .with(&Hook { name: "point", parse: parse_split_point, print: print_split_point }).verify(|ir, op| {
            let fits = (Split(op).static_chunk_sizes(ir) == DYNAMIC) == Split(op).dynamic_chunk_sizes(ir).is_some();
            require!(fits, ir, op, "expects either a dynamic or a static split point to be provided");
            Ok(())
        })]

    MultiTileSizes = "transform.structured.multitile_sizes" [.with(&Step::writes_each(split_steps::multi_tile_sizes))] {
        target: operand(OP_HANDLE), dimension: attr(I64), target_size: attr(I64), divisor: default_attr(I64, 1),
        low_size: result(SIZE), high_size: result(SIZE.same_as("low_size")),
        split_point: result(SIZE.same_as("low_size")),
    } [.format(" $target attrs : fn-type($target, $low_size)")]

    ContinuousTileSizes = "transform.structured.continuous_tile_sizes"
        [.with(&Step::writes(split_steps::continuous_tile_sizes))]
    {
        target: operand(OP_HANDLE), dimension: attr(NonNegative<I64>), target_size: attr(NonNegative<I64>),
        tile_sizes: result(SIZE), chunk_sizes: result(SIZE.same_as("tile_sizes")),
    } [.format(" $target attrs : fn-type($target, $tile_sizes)")]

    MapCopyToThreads = "transform.structured.gpu.map_copy_to_threads" {
        target: operand(CONSUMED), total_num_threads: attr(I64), desired_bit_alignment: attr(I64),
        forall_op: result(OP_HANDLE), tiled_op: result(OP_HANDLE),
    } [.format(" $target total_num_threads = $total_num_threads desired_bit_alignment = $desired_bit_alignment \
            attrs : fn-type(operands, results)").with(&Derives(&[Loop("scf.forall"), Tile]))]
}

fn tiled_loop_count(sizes: &[i64]) -> usize {
    sizes.iter().filter(|&&size| size != 0).count()
}

fn verify_tile_using_for(ir: &Ir, op: OpId) -> Result {
    let (sizes, loops) = (TileUsingFor(op).static_sizes(ir), TileUsingFor(op).loops(ir).len());
    verify_sizes(ir, op, "dynamic_sizes", "static_sizes")?;
    let (count, scalable) = (sizes.len(), TileUsingFor(op).scalable_sizes(ir).len());
    require!(count == scalable, ir, op, "expected same number of sizes ({count}) and scalable sizes ({scalable})");
    let tiled = tiled_loop_count(sizes);
    require!(
        tiled == loops,
        ir,
        op,
        "expected number of loops to tile ({tiled}) to match number of `loops` results ({loops})"
    );
    Ok(())
}

fn verify_tile_using_forall(ir: &Ir, op: OpId) -> Result {
    let tile = TileUsingForall(op);
    verify_sizes(ir, op, "num_threads", "static_num_threads")?;
    verify_sizes(ir, op, "tile_sizes", "static_tile_sizes")?;
    let threads = [!tile.static_num_threads(ir).is_empty(), tile.packed_num_threads(ir).is_some()];
    let sizes = [!tile.static_tile_sizes(ir).is_empty(), tile.packed_tile_sizes(ir).is_some()];
    require!(threads != [true; 2], ir, op, "num_threads and packed_num_threads are mutually exclusive");
    require!(sizes != [true; 2], ir, op, "tile_sizes and packed_tile_sizes are mutually exclusive");
    require!(
        [threads, sizes] != [[false; 2]; 2],
        ir,
        op,
        "either (packed_)num_threads or (packed_)tile_sizes must be specified"
    );
    Ok(())
}

fn verify_fuse(ir: &Ir, op: OpId) -> Result {
    let (sizes, order) = (Fuse(op).static_tile_sizes(ir), Fuse(op).static_tile_interchange(ir));
    verify_sizes(ir, op, "tile_sizes", "static_tile_sizes")?;
    verify_sizes(ir, op, "tile_interchange", "static_tile_interchange")?;
    if !order.contains(&DYNAMIC) && order.len() >= sizes.len() {
        verify_permutation(ir, op, "interchange", order)?;
    }
    let inside =
        order.len() <= sizes.len() && order.iter().all(|&dim| dim == DYNAMIC || (0..sizes.len() as i64).contains(&dim));
    require!(inside, ir, op, "expects interchange values to be in range [0, {})", sizes.len());
    let loops = if Fuse(op).use_forall(ir) { 1 } else { tiled_loop_count(sizes) };
    require!(Fuse(op).loops(ir).len() == loops, ir, op, "expects {loops} loop results");
    Ok(())
}

/// Reads `*(%all)` or `[%a, 4]` into the listed fields: the packed operand, the dynamic sizes and the static ones.
fn parse_packed_or_mixed(parser: &mut OpParser, draft: &mut Draft) -> Result {
    let mut list = Default::default();
    match parser.eat("*") {
        true => draft.add_operands(draft.listed[0], [parser.enclosed("(", ")", |parser| parser.operand())?]),
        false => list = parser.mixed_list("[", "]")?,
    }
    draft.add_mixed(draft.listed[1], draft.listed[2], list);
    Ok(())
}

fn print_packed_or_mixed(printer: &mut OpPrinter, op: OpId) {
    let (ir, fields) = (printer.ir, printer.listed);
    let statics = ir.attr(op, fields[2]).and_then(Attr::as_int_array).unwrap_or_default();
    match ir.field_values(op, fields[0]) {
        [] => printer.mixed_list("[", ir.field_values(op, fields[1]), statics, &[], "]"),
        packed => printer.values_in("*(", packed, ")"),
    }
}

fn parse_split_point(parser: &mut OpParser, draft: &mut Draft) -> Result {
    let point = match parser.at("%") {
        true => parser.operand().map(|point| draft.add_operands("dynamic_chunk_sizes", [point])).map(|()| DYNAMIC)?,
        false => parser.integer()?,
    };
    draft.set_attr("static_chunk_sizes", Attr::i64(point));
    Ok(())
}

fn print_split_point(printer: &mut OpPrinter, op: OpId) {
    let ir = printer.ir;
    printer.mixed_list("", Split(op).dynamic_chunk_sizes(ir).as_slice(), &[Split(op).static_chunk_sizes(ir)], &[], "");
}
