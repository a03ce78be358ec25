//! Transform ops that tile the loops of an op.

use handhold_dialects::common::Index;
use handhold_dialects::scf::{DeviceMapping, Forall};
use handhold_ir::attributes::codec::{DenseBool, DenseI64, I64};
use handhold_ir::syntax::{Draft, Hook, OpParser, OpPrinter};
use handhold_ir::{Attr, DYNAMIC, Diagnostic, Ir, OpId, Result, Severity, ValueId, ops, require};
use handhold_rewrites::loops::normalize_forall;
use handhold_rewrites::tiling::{self, LoopKind, Nest, TilingOptions};

use crate::Origin::{Loop, Tile};
use crate::ops::declare::{CONSUMED, FUNCTIONAL, SIZE, verify_sizes};
use crate::types::OP_HANDLE;
use crate::{Derives, Interpreter, Outcome, Produced, Step, produced};

ops! {
    TileUsingFor = "transform.structured.tile_using_for"
        [.with(&Step::writes(tile_using_for)).with(&Derives(&[Tile, Loop("scf.for")]))]
    {
        target: operand(CONSUMED), dynamic_sizes: operands(SIZE), static_sizes: implied_attr(DenseI64, &[]),
        interchange: implied_attr(DenseI64, &[]), scalable_sizes: implied_attr(DenseBool, &[]),
        tiled_linalg_op: result(OP_HANDLE), loops: results(OP_HANDLE),
    } [.verify(verify_tile_using_for)
        .format(" $target tile_sizes mixed($dynamic_sizes, $static_sizes, $scalable_sizes) \
            {?interchange = $interchange?} attrs : fn-type(operands, results)")]

    TileUsingForall = "transform.structured.tile_using_forall"
        [.with(&Step::writes(tile_using_forall)).with(&Derives(&[Tile, Loop("scf.forall")]))]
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

    Scalarize = "transform.structured.scalarize" [.with(&Step::writes_each(scalarize))]
    { target: operand(CONSUMED), transformed: result(OP_HANDLE) } [.format(FUNCTIONAL)]

    MapCopyToThreads = "transform.structured.gpu.map_copy_to_threads" {
        target: operand(CONSUMED), total_num_threads: attr(I64), desired_bit_alignment: attr(I64),
        forall_op: result(OP_HANDLE), tiled_op: result(OP_HANDLE),
    } [.format(" $target total_num_threads = $total_num_threads desired_bit_alignment = $desired_bit_alignment \
            attrs : fn-type(operands, results)").with(&Derives(&[Loop("scf.forall"), Tile]))]
}

pub(super) fn tiled_loop_count(sizes: &[i64]) -> usize {
    sizes.iter().filter(|&&size| size != 0).count()
}

/// How many loops of `target` can be tiled.
pub(super) fn loop_count(run: &Interpreter, target: OpId) -> Outcome<usize> {
    let tileable = tiling::tileable(run.ir, target)
        .ok_or_else(|| run.refuse(target, "only ops implementing TilingInterface are supported"))?;
    Ok(tileable.iterators(run.ir, target).len())
}

/// Tiles `target` and puts the loops in its place.
fn replace_by_nest(run: &mut Interpreter, target: OpId, options: &TilingOptions) -> Result<Nest> {
    let mut rewriter = run.rewriter();
    let nest = tiling::tile(&mut rewriter, target, options)?;
    rewriter.replace_op(target, &nest.replacements);
    Ok(nest)
}

/// Warns of each loop that the options would run in parallel although it is a reduction.
pub(super) fn warn_of_races(run: &mut Interpreter, target: OpId, options: &TilingOptions) {
    for axis in options.racing_loops(run.ir, target) {
        run.emit(Diagnostic::new(
            Severity::Warning,
            run.ir.loc(target),
            format!("tiling is not thread safe at axis #{axis}"),
        ));
    }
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

fn tile_using_for(run: &mut Interpreter, op: OpId) -> Outcome {
    let step = TileUsingFor(op);
    let (targets, stated) =
        (run.ops(step.target(run.ir)), Index::join(step.static_sizes(run.ir), step.dynamic_sizes(run.ir)));
    let column = |entry: &Index| {
        let sizes =
            entry.as_value().map_or_else(|| Ok(vec![*entry; targets.len()]), |handle: ValueId| run.sizes(handle))?;
        let (found, expected) = (sizes.len(), targets.len());
        let mismatch =
            || run.silenceable(format!("expected as many dynamic sizes ({found}) as target ops ({expected})"));
        Some(sizes).filter(|_| found == expected).ok_or_else(mismatch)
    };
    let columns = stated.iter().map(column).collect::<Outcome<Vec<_>>>()?;
    let (scalable, mut nests) = (step.scalable_sizes(run.ir), Vec::new());
    for (number, target) in targets.into_iter().enumerate() {
        let sizes: Vec<Index> = columns.iter().map(|column| column[number]).collect();
        let loops = loop_count(run, run.still_there(target)?)?;
        if sizes.len() > loops {
            return Err(
                run.refuse(target, format!("too many tiles provided, expected at most {loops} found {}", sizes.len()))
            );
        }
        if sizes.iter().filter(|size| !size.is(run.ir, 0)).count() != step.loops(run.ir).len() {
            return Err(run.refuse(target, "a tile size of 0 makes no loop, so the loop results cannot all be bound"));
        }
        let interchange = step.interchange(run.ir);
        let options =
            TilingOptions { sizes: &sizes, scaled_by_vscale: &scalable, interchange, ..TilingOptions::default() };
        nests.push(replace_by_nest(run, target, &options).map_err(|refusal| run.fatal(refusal))?);
    }
    set_nests(run, op, &nests);
    Ok(())
}

/// Sets the step's first result to the tiles, and each further one to a level of the nests.
fn set_nests(run: &mut Interpreter, op: OpId, nests: &[Nest]) {
    for (number, result) in run.ir.results(op).to_vec().into_iter().enumerate() {
        match number.checked_sub(1) {
            None => run.set(result, nests.iter().flat_map(|nest| nest.tiled.ops.iter().copied())),
            Some(level) => run.set(result, nests.iter().filter_map(|nest| nest.loops.get(level).copied())),
        }
    }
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

fn tile_using_forall(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, ir) = (TileUsingForall(op), &*run.ir);
    let read = |packed: Option<ValueId>, statics, handles| {
        packed.map_or_else(|| run.mixed_sizes(statics, handles), |packed| run.sizes(packed))
    };
    let threads = read(step.packed_num_threads(ir), step.static_num_threads(ir), step.num_threads(ir))?;
    let sizes = read(step.packed_tile_sizes(ir), step.static_tile_sizes(ir), step.tile_sizes(ir))?;
    let sizes = if threads.is_empty() { &sizes[..] } else { &[] };
    let options = TilingOptions {
        kind: LoopKind::Forall,
        sizes,
        threads: &threads,
        mapping: step.mapping(ir),
        ..TilingOptions::default()
    };
    run.each_apart(step.target(run.ir), |run, target| tile_one_forall(run, target, &options))
}

fn tile_one_forall(run: &mut Interpreter, target: OpId, options: &TilingOptions) -> Outcome<Produced> {
    let loops = loop_count(run, target)?;
    if options.sizes.iter().chain(options.threads).take(loops).all(|size| size.is(run.ir, 0)) {
        return Err(run.refuse(target, "all sizes are 0, so there is no `scf.forall` for the result to name"));
    }
    warn_of_races(run, target, options);
    let nest = replace_by_nest(run, target, options)?;
    Ok(produced![nest.tiled.ops[0], normalize_forall(&mut run.rewriter(), Forall(nest.loops[0])).0])
}

fn scalarize(run: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    let extents = run.structured(target)?.static_loop_sizes(run.ir);
    let sizes: Vec<Index> = extents.into_iter().map(|extent| Index::Static((extent == DYNAMIC).into())).collect();
    let options = TilingOptions { sizes: &sizes, ..TilingOptions::default() };
    Ok(produced![replace_by_nest(run, target, &options).map_err(|refusal| run.fatal(refusal))?.tiled.ops[0]])
}
