//! Cuts one loop of a structured op in two, and finds the sizes at which to cut so that no tile is partial.

use handhold_dialects::affine::AppliedMap;
use handhold_dialects::arith::{CmpI, IntPredicate};
use handhold_dialects::cf::Assert;
use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::Structured;
use handhold_dialects::tensor::InsertSlice;
use handhold_ir::affine::{AffineExpr, AffineMap};
use handhold_ir::{OpId, Result, Rewriter, Use, ValueId, require};

use super::Tileable;
use super::structured::StructuredTiling;
use crate::build::{Build, d, s};

/// Computes `part` of `op`, and has `op` start from the outcome.
fn peel_part(rewriter: &mut Rewriter, op: OpId, part: &Slice) -> Result<OpId> {
    let tiled = StructuredTiling.tile(rewriter, op, part)?;
    for (number, &value) in tiled.values.iter().enumerate() {
        let (position, init) = (
            StructuredTiling.result_position(rewriter, op, number, part),
            Use::new(op, rewriter.init_range(op).start + number),
        );
        let updated = InsertSlice::new(rewriter, value, rewriter.operand(init), &position).result(rewriter);
        rewriter.set_operand(init, updated);
    }
    Ok(tiled.ops[0])
}

fn check_loop(rewriter: &Rewriter, op: Structured, position: usize) -> Result {
    require!(position < op.loop_count(rewriter), rewriter, op, "has no dimension {position}");
    Ok(())
}

/// Replaces `op` by its iterations before `point` in loop `position`, and by the rest. With no rest, it stays as it is.
pub fn split(rewriter: &mut Rewriter, op: Structured, position: usize, point: Index) -> Result<(OpId, Option<OpId>)> {
    check_loop(rewriter, op, position)?;
    crate::shapes::check_sizes(rewriter, op.0, &[point])?;
    rewriter.attempt(|rewriter| {
        rewriter.focus(op);
        // An `affine.apply` may hold a constant, and a tile of size 0 would stand for the whole loop.
        let known = AppliedMap::with_indices(AffineMap::identity(1), &[point]).composed(rewriter).map.as_constant();
        let is_positive = known.is_none_or(|point| point > 0);
        require!(is_positive, rewriter, op, "can only be split at a positive point");
        let mut part = Slice::at_origin(StructuredTiling.domain(rewriter, op.0));
        let point = rewriter.min(&[d(0), d(1)], &[point, part.sizes[position]]);
        let rest = rewriter.apply(d(0) - d(1), &[part.sizes[position], point]);
        if rest == Index::ZERO {
            return Ok((op.0, None));
        }
        part.sizes[position] = point;
        let first = peel_part(rewriter, op.0, &part)?;
        (part.offsets[position], part.sizes[position]) = (rewriter.apply(d(0), &[point]), rest);
        let second = peel_part(rewriter, op.0, &part)?;
        let results = if rewriter.results(op.0).is_empty() { Vec::new() } else { op.inits(rewriter).to_vec() };
        rewriter.replace_op(op, &results);
        Ok((first, Some(second)))
    })
}

/// Two tile sizes that are multiples of `divisor`, differ by it and are close to `target`, and the point up to which
/// the smaller one is used, so that they cover `extent` exactly.
pub fn multi_tile_sizes(extent: i64, target: i64, divisor: i64) -> Option<[i64; 3]> {
    let units = Some(extent.checked_div(divisor)?)
        .filter(|&units| units > 0 && divisor > 0 && target > 0 && extent % divisor == 0)?;
    let tiles = (units as u64).div_ceil((target as u64).div_ceil(divisor as u64)) as i64;
    let low = units / tiles * divisor;
    Some([low, low.checked_add(divisor)?, low * (tiles - units % tiles)])
}

fn loop_size(rewriter: &mut Rewriter, op: Structured, position: usize) -> Result<ValueId> {
    check_loop(rewriter, op, position)?;
    rewriter.focus(op);
    let size = StructuredTiling.domain(rewriter, op.0)[position];
    Ok(rewriter.index_value(size))
}

fn apply(rewriter: &mut Rewriter, expr: AffineExpr, operands: &[ValueId]) -> ValueId {
    rewriter.apply_op(expr, &Index::from_values(operands))
}

/// As [`multi_tile_sizes`], computed before `op` at run time, with an assertion that the sizes cover its loop.
pub fn build_multi_tile_sizes(
    rewriter: &mut Rewriter,
    op: Structured,
    position: usize,
    target: i64,
    divisor: i64,
) -> Result<[ValueId; 3]> {
    require!(target > 0 && divisor > 0, rewriter, op, "can only be tiled by positive sizes");
    require!(
        op.static_loop_sizes(rewriter)
            .get(position)
            .is_none_or(|&extent| extent == handhold_ir::DYNAMIC || extent >= divisor),
        rewriter,
        op,
        "has fewer iterations of loop {position} than the divisor"
    );
    let is_divisible = op
        .static_loop_sizes(rewriter)
        .get(position)
        .is_none_or(|&extent| extent == handhold_ir::DYNAMIC || extent % divisor == 0);
    require!(
        is_divisible,
        rewriter,
        op,
        "has a number of iterations in loop {position} that the divisor does not divide"
    );
    let extent = loop_size(rewriter, op, position)?;
    let (target, divisor) = (rewriter.index_value(target), rewriter.index_value(divisor));
    let rounded_up = (s(0) + s(1) - 1).floor_div(s(1));
    let units = apply(rewriter, s(0).floor_div(s(1)), &[extent, divisor]);
    let units_per_tile = apply(rewriter, rounded_up, &[target, divisor]);
    let tiles = apply(rewriter, rounded_up, &[units, units_per_tile]);
    let low = apply(rewriter, s(0).floor_div(s(1)) * s(2), &[units, tiles, divisor]);
    let high_count = apply(rewriter, s(0).modulo(s(1)), &[units, tiles]);
    let low_count = apply(rewriter, s(0) - s(1), &[tiles, high_count]);
    let high = apply(rewriter, s(0) + s(1), &[low, divisor]);
    let covered = apply(rewriter, s(0) * s(1) + s(2) * s(3), &[low, low_count, high, high_count]);
    let is_exact = CmpI::build().predicate(IntPredicate::Eq).lhs(covered).rhs(extent).create(rewriter).result(rewriter);
    Assert::build().condition(is_exact).message("could not compute dynamic multi-size tile shapes").create(rewriter);
    Ok([low, high, apply(rewriter, s(0) * s(1), &[low, low_count])])
}

/// `target`, then each smaller power of two.
fn falling_sizes(target: i64) -> impl Iterator<Item = i64> {
    std::iter::successors(Some(target).filter(|&target| target > 0), |&size| {
        (size > 1).then(|| 1 << (size - 1).ilog2())
    })
}

/// Falling tile sizes, each with the length of the chunk of `extent` that it covers.
pub fn continuous_tile_sizes(mut extent: i64, target: i64) -> Vec<(i64, i64)> {
    let chunk = |size: i64| {
        let chunk = extent / size * size;
        extent -= chunk;
        (chunk > 0 || size == target).then_some((size, chunk))
    };
    falling_sizes(target).filter_map(chunk).collect()
}

/// As [`continuous_tile_sizes`], computed before `op` at run time.
pub fn build_continuous_tile_sizes(
    rewriter: &mut Rewriter,
    op: Structured,
    position: usize,
    target: i64,
) -> Result<Vec<(ValueId, ValueId)>> {
    require!(target > 0, rewriter, op, "can only be tiled by positive sizes");
    let (mut rest, mut counts) = (loop_size(rewriter, op, position)?, Vec::new());
    for size in falling_sizes(target) {
        let step = rewriter.index_value(size);
        let count = apply(rewriter, s(0).floor_div(s(1)), &[rest, step]);
        if rewriter.apply(s(0).floor_div(s(1)), &[rest.into(), step.into()]) != Index::ZERO || size == target {
            counts.push((step, count));
        }
        rest = apply(rewriter, s(0).modulo(s(1)), &[rest, step]);
    }
    Ok(counts.into_iter().map(|(step, count)| (step, apply(rewriter, s(0) * s(1), &[step, count]))).collect())
}
