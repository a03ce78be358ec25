//! How the ops that split a loop of a structured op, or compute where to, run.

use handhold_dialects::common::Index;
use handhold_dialects::linalg::Structured;
use handhold_ir::{Attr, OpId, ValueId};
use handhold_rewrites::tiling;

use super::tiling::{ContinuousTileSizes, MultiTileSizes, Split};
use crate::types::{HandleKind, handle_kind};
use crate::{Entity, Interpreter, Outcome, Produced};

fn split_one(cx: &mut Interpreter, step: Split, target: OpId, point: Index) -> Outcome<(OpId, Option<OpId>)> {
    let structured =
        Structured::of(cx.ir, target).ok_or_else(|| cx.refuse(target, "only applies to structured ops"))?;
    let dimension = step.dimension(cx.ir);
    if dimension as usize >= structured.loop_count(cx.ir) {
        return Err(cx.refuse(target, format!("dimension {dimension} does not exist in target op")));
    }
    Ok(tiling::split(&mut cx.rewriter(), structured, dimension as usize, point)?)
}

pub(super) fn split(cx: &mut Interpreter, op: OpId) -> Outcome {
    let step = Split(op);
    let targets = cx.ops(step.target(cx.ir));
    let points = match step.dynamic_chunk_sizes(cx.ir) {
        Some(handle) => cx.sizes(handle)?,
        None => vec![step.static_chunk_sizes(cx.ir).into(); targets.len()],
    };
    let (mut heads, mut tails) = (Vec::new(), Vec::new());
    if step.multiway(cx.ir) {
        let [target] = targets[..] else {
            return Err(cx.silenceable(format!(
                "requires exactly one target when multiway split is enabled (got {})",
                targets.len()
            )));
        };
        tails.push(target);
        for point in points {
            let Some(rest) = tails.pop() else { break };
            let (head, tail) = split_one(cx, step, rest, point)?;
            heads.push(head);
            tails.extend(tail);
        }
    } else if points.len() == targets.len() {
        for (target, point) in targets.into_iter().zip(points) {
            let (head, tail) = split_one(cx, step, target, point)?;
            heads.push(head);
            tails.extend(tail);
        }
        if !tails.is_empty() && tails.len() != heads.len() {
            return Err(cx.silenceable("splitting does not produce the second part for a subset of targets"));
        }
    } else {
        let (found, expected) = (points.len(), targets.len());
        return Err(cx.definite(format!(
            "expected the dynamic split point handle to point to as many operations ({found}) as the target handle ({expected})"
        )));
    }
    cx.set(step.parts(cx.ir), heads.into_iter().chain(tails));
    Ok(())
}

/// The static size of a loop if `result` is a parameter, and `None` if it is a handle to ops that compute sizes.
fn static_extent(cx: &Interpreter, result: ValueId, target: Structured, dimension: i64) -> Outcome<Option<i64>> {
    if handle_kind(cx.ir.ty(result)) != Some(HandleKind::Param) {
        return Ok(None);
    }
    if target.has_dynamic_shape(cx.ir) {
        return Err(cx.refuse(target.0, "cannot compute parametric tile sizes for dynamically shaped payload op"));
    }
    let extent = target.static_loop_sizes(cx.ir).get(dimension as usize).copied();
    extent.map(Some).ok_or_else(|| cx.refuse(target.0, format!("dimension {dimension} does not exist in target op")))
}

fn definer(cx: &Interpreter, size: ValueId) -> Entity {
    cx.ir.defining_op(size).map_or(Entity::Nothing, Entity::from)
}

pub(super) fn multi_tile_sizes(cx: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (step, target) = (MultiTileSizes(op), cx.structured(target)?);
    let (dimension, size, divisor) = (step.dimension(cx.ir), step.target_size(cx.ir), step.divisor(cx.ir));
    let Some(extent) = static_extent(cx, step.low_size(cx.ir), target, dimension)? else {
        let sizes = tiling::build_multi_tile_sizes(&mut cx.rewriter(), target, dimension as usize, size, divisor)?;
        return Ok(sizes.into_iter().map(|size| definer(cx, size)).collect());
    };
    let sizes = tiling::multi_tile_sizes(extent, size, divisor)
        .ok_or_else(|| cx.refuse(target.0, "failed to compute multi-size tiling sizes"))?;
    Ok(sizes.into_iter().map(|size| Attr::i64(size).into()).collect())
}

pub(super) fn continuous_tile_sizes(cx: &mut Interpreter, op: OpId) -> Outcome {
    let step = ContinuousTileSizes(op);
    let target = cx.single_op(step.target(cx.ir)).ok_or_else(|| cx.silenceable("requires exactly one target"))?;
    let (target, dimension, size) = (cx.structured(target)?, step.dimension(cx.ir), step.target_size(cx.ir));
    let (sizes, chunks): (Vec<Entity>, Vec<Entity>) =
        match static_extent(cx, step.tile_sizes(cx.ir), target, dimension)? {
            Some(extent) => {
                let param = |number| Entity::from(Attr::i64(number));
                tiling::continuous_tile_sizes(extent, size)
                    .into_iter()
                    .map(|(size, chunk)| (param(size), param(chunk)))
                    .unzip()
            }
            None => {
                let pairs = tiling::build_continuous_tile_sizes(&mut cx.rewriter(), target, dimension as usize, size)?;
                pairs.into_iter().map(|(size, chunk)| (definer(cx, size), definer(cx, chunk))).unzip()
            }
        };
    cx.set(step.tile_sizes(cx.ir), sizes);
    cx.set(step.chunk_sizes(cx.ir), chunks);
    Ok(())
}
