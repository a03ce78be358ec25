//! Finds tile sizes, and the points at which to split a loop between them, so that no tile is partial.

use handhold_dialects::arith::{CmpI, IntPredicate};
use handhold_dialects::cf::Assert;
use handhold_dialects::common::Index;
use handhold_dialects::linalg::Structured;
use handhold_ir::affine::AffineExpr;
use handhold_ir::{DYNAMIC, Result, Rewriter, ValueId, require};

use super::loop_sizes;
use super::split::check_loop;
use crate::build::{Build, s};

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
    let size = loop_sizes(rewriter, op)[position];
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
    if let Some(&extent) = op.static_loop_sizes(rewriter).get(position).filter(|&&extent| extent != DYNAMIC) {
        require!(extent >= divisor, rewriter, op, "has fewer iterations of loop {position} than the divisor");
        let is_divisible = extent % divisor == 0;
        require!(
            is_divisible,
            rewriter,
            op,
            "has a number of iterations in loop {position} that the divisor does not divide"
        );
    }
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
