//! Transform ops that split a loop of a structured op, or compute where to.

use handhold_dialects::common::Index;
use handhold_dialects::linalg::Structured;
use handhold_ir::attributes::codec::{I64, NonNegative};
use handhold_ir::syntax::{Draft, Hook, OpParser, OpPrinter};
use handhold_ir::{Attr, DYNAMIC, OpId, Result, ValueId, ops, require};
use handhold_rewrites::tiling;

use crate::ops::declare::{CONSUMED, SIZE};
use crate::types::{HandleKind, OP_HANDLE, handle_kind};
use crate::{Entity, Interpreter, Outcome, Produced, Step};

ops! {
    Split = "transform.structured.split" [.with(&Step::writes(split))] {
        target: operand(CONSUMED), dimension: attr(I64), dynamic_chunk_sizes: optional_operand(SIZE),
        static_chunk_sizes: attr(I64), multiway: flag(), parts: result(OP_HANDLE.same_as("target")),
    } [.format(" $target after @point($dynamic_chunk_sizes, $static_chunk_sizes)~ \
            attrs : type($target){?, type($dynamic_chunk_sizes)?}")
        .with(&Hook { name: "point", parse: parse_split_point, print: print_split_point }).verify(|ir, op| {
            let fits = (Split(op).static_chunk_sizes(ir) == DYNAMIC) == Split(op).dynamic_chunk_sizes(ir).is_some();
            require!(fits, ir, op, "expects either a dynamic or a static split point to be provided");
            Ok(())
        })]

    MultiTileSizes = "transform.structured.multitile_sizes" [.with(&Step::writes_each(multi_tile_sizes))] {
        target: operand(OP_HANDLE), dimension: attr(I64), target_size: attr(I64), divisor: default_attr(I64, 1),
        low_size: result(SIZE), high_size: result(SIZE.same_as("low_size")),
        split_point: result(SIZE.same_as("low_size")),
    } [.format(" $target attrs : fn-type($target, $low_size)")]

    ContinuousTileSizes = "transform.structured.continuous_tile_sizes" [.with(&Step::writes(continuous_tile_sizes))] {
        target: operand(OP_HANDLE), dimension: attr(NonNegative<I64>), target_size: attr(NonNegative<I64>),
        tile_sizes: result(SIZE), chunk_sizes: result(SIZE.same_as("tile_sizes")),
    } [.format(" $target attrs : fn-type($target, $tile_sizes)")]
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

fn loop_position(run: &Interpreter, target: Structured, dimension: i64) -> Outcome<usize> {
    let position = usize::try_from(dimension).ok().filter(|&position| position < target.loop_count(run.ir));
    position.ok_or_else(|| run.refuse(target.0, format!("dimension {dimension} does not exist in target op")))
}

fn split_one(run: &mut Interpreter, step: Split, target: OpId, point: Index) -> Outcome<(OpId, Option<OpId>)> {
    let structured = Structured::of(run.ir, run.still_there(target)?)
        .ok_or_else(|| run.refuse(target, "only applies to structured ops"))?;
    let position = loop_position(run, structured, step.dimension(run.ir))?;
    Ok(tiling::split(&mut run.rewriter(), structured, position, point)?)
}

fn split(run: &mut Interpreter, op: OpId) -> Outcome {
    let step = Split(op);
    let targets = run.ops(step.target(run.ir));
    let points = match step.dynamic_chunk_sizes(run.ir) {
        Some(handle) => run.sizes(handle)?,
        None => vec![step.static_chunk_sizes(run.ir).into(); targets.len()],
    };
    let (mut heads, mut tails) = (Vec::new(), Vec::new());
    if step.multiway(run.ir) {
        let [target] = targets[..] else {
            return Err(run.silenceable(format!(
                "requires exactly one target when multiway split is enabled (got {})",
                targets.len()
            )));
        };
        tails.push(target);
        for point in points {
            let Some(rest) = tails.pop() else { break };
            let (head, tail) = split_one(run, step, rest, point)?;
            heads.push(head);
            tails.extend(tail);
        }
    } else if points.len() == targets.len() {
        for (target, point) in targets.into_iter().zip(points) {
            let (head, tail) = split_one(run, step, target, point)?;
            heads.push(head);
            tails.extend(tail);
        }
        if !tails.is_empty() && tails.len() != heads.len() {
            return Err(run.silenceable("splitting does not produce the second part for a subset of targets"));
        }
    } else {
        let (found, expected) = (points.len(), targets.len());
        return Err(run.definite(format!(
            "expected the dynamic split point handle to point to as many operations ({found}) as the target handle \
             ({expected})"
        )));
    }
    run.set(step.parts(run.ir), heads.into_iter().chain(tails));
    Ok(())
}

/// The static size of a loop if `result` is a parameter, and `None` if it is a handle to ops that compute sizes.
fn static_extent(run: &Interpreter, result: ValueId, target: Structured, dimension: i64) -> Outcome<Option<i64>> {
    if handle_kind(run.ir.ty(result)) != Some(HandleKind::Param) {
        return Ok(None);
    }
    if target.has_dynamic_shape(run.ir) {
        return Err(run.refuse(target.0, "cannot compute parametric tile sizes for dynamically shaped payload op"));
    }
    Ok(Some(target.static_loop_sizes(run.ir)[loop_position(run, target, dimension)?]))
}

fn definer(run: &Interpreter, size: ValueId) -> Entity {
    run.ir.defining_op(size).map_or(Entity::Nothing, Entity::from)
}

fn multi_tile_sizes(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (step, target) = (MultiTileSizes(op), run.structured(target)?);
    let (dimension, size, divisor) = (step.dimension(run.ir), step.target_size(run.ir), step.divisor(run.ir));
    let Some(extent) = static_extent(run, step.low_size(run.ir), target, dimension)? else {
        let sizes = tiling::build_multi_tile_sizes(&mut run.rewriter(), target, dimension as usize, size, divisor)?;
        return Ok(sizes.into_iter().map(|size| definer(run, size)).collect());
    };
    let sizes = tiling::multi_tile_sizes(extent, size, divisor)
        .ok_or_else(|| run.refuse(target.0, "failed to compute multi-size tiling sizes"))?;
    Ok(sizes.into_iter().map(|size| Attr::i64(size).into()).collect())
}

fn continuous_tile_sizes(run: &mut Interpreter, op: OpId) -> Outcome {
    let step = ContinuousTileSizes(op);
    let target = run.single_op(step.target(run.ir)).ok_or_else(|| run.silenceable("requires exactly one target"))?;
    let (target, dimension, size) = (run.structured(target)?, step.dimension(run.ir), step.target_size(run.ir));
    let (sizes, chunks): (Vec<Entity>, Vec<Entity>) =
        match static_extent(run, step.tile_sizes(run.ir), target, dimension)? {
            Some(extent) => {
                let param = |number| Entity::from(Attr::i64(number));
                tiling::continuous_tile_sizes(extent, size)
                    .into_iter()
                    .map(|(size, chunk)| (param(size), param(chunk)))
                    .unzip()
            }
            None => {
                let pairs = tiling::build_continuous_tile_sizes(&mut run.rewriter(), target, dimension as usize, size)?;
                pairs.into_iter().map(|(size, chunk)| (definer(run, size), definer(run, chunk))).unzip()
            }
        };
    run.set(step.tile_sizes(run.ir), sizes);
    run.set(step.chunk_sizes(run.ir), chunks);
    Ok(())
}
