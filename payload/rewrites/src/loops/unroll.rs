//! Unrolls `scf.for` and `affine.for`.

use handhold_dialects::affine::{self, AppliedMap, MapInputs};
use handhold_dialects::scf;
use handhold_ir::affine::{AffineExpr, AffineMap};
use handhold_ir::{Ir, Mapping, OpId, Point, Result, Rewriter, Traits, Use, ValueId, bail, ensure};

use crate::arithmetic::{arith, integer};
use crate::build::{Build, d};
use crate::edit::replace_by_block;

/// How many ops [`unroll`] adds at most, for the caller to hold against its limits.
pub fn unroll_growth(ir: &Ir, op: OpId, factor: i64) -> usize {
    (ir.post_order(op).len() + 3).saturating_mul(factor as usize)
}

/// Repeats the body `factor` times, and leaves the remaining iterations to a second loop.
pub fn unroll(rewriter: &mut Rewriter, op: OpId, factor: i64) -> Result {
    let (scf_loop, affine_loop) = (rewriter.cast::<scf::For>(op), rewriter.cast::<affine::For>(op));
    ensure!(
        scf_loop.is_some() || affine_loop.is_some(),
        rewriter.loc(op),
        "failed to unroll, incorrect type of payload"
    );
    if rewriter.ops_before_terminator(rewriter.body(op)).next().is_none() {
        return Ok(());
    }
    rewriter.focus(op);
    scf_loop.map_or(Ok(()), |for_op| unroll_scf(rewriter, for_op, factor))?;
    affine_loop.map_or(Ok(()), |for_op| unroll_affine(rewriter, for_op, factor))?;
    promote_if_one_iteration(rewriter, op);
    Ok(())
}

/// Replaces a loop that is known to run once by its body, and an `scf.for` that never runs by its inits.
pub fn promote_if_one_iteration(rewriter: &mut Rewriter, op: OpId) {
    let inits = rewriter.operands(op)[rewriter.loop_inits(op)].to_vec();
    let first_index = match (rewriter.cast::<scf::For>(op), rewriter.cast::<affine::For>(op)) {
        (Some(for_op), _) if for_op.trip_count(rewriter) == Some(0) => return rewriter.replace_op(op, &inits),
        (Some(for_op), _) if for_op.trip_count(rewriter) == Some(1) => for_op.lower(rewriter),
        (_, Some(for_op)) if trip_count(rewriter, for_op).and_then(|count| count.map.as_constant()) == Some(1) => {
            first_affine_index(rewriter, for_op)
        }
        _ => return,
    };
    replace_by_block(rewriter, op, rewriter.body(op), &[&[first_index], &inits[..]].concat());
}

fn first_affine_index(rewriter: &mut Rewriter, for_op: affine::For) -> ValueId {
    let (index, map, operands) =
        (for_op.induction_var(rewriter), for_op.lower_map(rewriter), for_op.lower(rewriter).to_vec());
    if !rewriter.has_uses(index) {
        return index;
    }
    let Some(constant) = map.as_constant() else {
        let lower = AppliedMap::new(map, &operands);
        let make = |rewriter: &mut Rewriter| rewriter.apply_map(map, &operands);
        return lower.operand(map.results()[0]).unwrap_or_else(|| rewriter.at(Point::Before(for_op.0), make));
    };
    let function = rewriter
        .ancestors(for_op.0)
        .find(|&op| rewriter.has(op, Traits::ISOLATED))
        .filter(|&op| rewriter.has(op, Traits::FUNCTION));
    let point = function.map_or(Point::Before(for_op.0), |function| rewriter.block_start(rewriter.body(function)));
    rewriter.at(point, |rewriter| rewriter.index_value(constant))
}

/// Puts a copy of the loop after it, which goes on from its results.
pub(super) fn add_remainder_loop(rewriter: &mut Rewriter, op: OpId) -> OpId {
    let remainder = rewriter.clone_detached(op, &mut Mapping::default());
    rewriter.point_after(op).into_iter().for_each(|point| rewriter.move_op(remainder, point));
    for (index, init) in rewriter.loop_inits(remainder).enumerate() {
        let (result, last) = (rewriter.results(op)[index], rewriter.results(remainder)[index]);
        rewriter.replace_uses(result, last);
        rewriter.set_operand(Use::new(remainder, init), result);
    }
    remainder
}

/// Appends `factor - 1` copies of the body to it. `shifted_index` makes the induction variable of the nth.
fn repeat_body(
    rewriter: &mut Rewriter,
    op: OpId,
    factor: i64,
    mut shifted_index: impl FnMut(&mut Rewriter, ValueId, i64) -> ValueId,
) {
    let body = rewriter.body(op);
    let Some(terminator) = rewriter.last_op(body) else { return };
    let originals: Vec<OpId> = rewriter.ops_before_terminator(body).collect();
    let (index, carried) = (rewriter.arguments(body)[0], rewriter.arguments(body)[1..].to_vec());
    let (yielded, is_index_used) = (rewriter.operands(terminator).to_vec(), rewriter.has_uses(index));
    let (mut mapping, mut last_yielded) = (Mapping::default(), crate::fold::Values::from(&yielded[..]));
    rewriter.set_before(terminator);
    for copy in 1..factor {
        mapping.insert_all(&carried, &last_yielded);
        if is_index_used {
            mapping.insert(index, shifted_index(rewriter, index, copy));
        }
        for &original in &originals {
            rewriter.clone_op(original, &mut mapping);
        }
        last_yielded = mapping.get_all(&yielded);
    }
    rewriter.set_operands(terminator, &last_yielded);
}

fn unroll_scf(rewriter: &mut Rewriter, for_op: scf::For, factor: i64) -> Result {
    let [lower, upper, step] = for_op.bounds(rewriter);
    let (ty, loc) = (rewriter.ty(step), rewriter.loc(for_op.0));
    let width = ty.storage_width().unwrap_or(64).min(64);
    let is_unsigned = for_op.unsigned(rewriter);
    let check_fit = |value: i128| -> Result {
        let fits = value >> (width - 1) == 0 || (value >> (width - 1) == if is_unsigned { 1 } else { -1 });
        ensure!(fits, loc, "failed to unroll: a bound or the step would not fit in '{ty}'");
        Ok(())
    };
    let constant =
        |rewriter: &mut Rewriter, value: i128| check_fit(value).map(|()| integer(rewriter, value as i64, ty));
    let known = for_op.trip_count(rewriter).zip(rewriter.constant_int(lower)).zip(rewriter.constant_int(step));
    let (split, new_step) = rewriter.attempt(|rewriter| -> Result<_> {
        let Some(((trips, first), stride)) = known else {
            check_fit(i128::from(rewriter.constant_int(step).unwrap_or(1)) * i128::from(factor))?;
            return dynamic_split(rewriter, for_op, |rewriter| constant(rewriter, factor.into()));
        };
        let (factor, trips, stride) = (i128::from(factor), i128::from(trips), i128::from(stride));
        let split =
            (trips % factor != 0).then(|| constant(rewriter, i128::from(first) + trips / factor * factor * stride));
        Ok((split.transpose()?, if factor == 1 { step } else { constant(rewriter, stride * factor)? }))
    })?;
    if let Some(split) = split {
        let remainder = scf::For(add_remainder_loop(rewriter, for_op.0));
        remainder.edit(rewriter).lower(split).update(rewriter);
        promote_if_one_iteration(rewriter, remainder.0);
    }
    for_op.edit(rewriter).upper(split.unwrap_or(upper)).step(new_step).update(rewriter);
    repeat_body(rewriter, for_op.0, factor, |rewriter, index, copy| {
        let copy = integer(rewriter, copy, ty);
        let offset = arith!(rewriter, MulI(step, copy));
        arith!(rewriter, AddI(index, offset))
    });
    Ok(())
}

/// Computes where the unrolled loop ends, and its step.
fn dynamic_split(
    rewriter: &mut Rewriter,
    for_op: scf::For,
    make_factor: impl FnOnce(&mut Rewriter) -> Result<ValueId>,
) -> Result<(Option<ValueId>, ValueId)> {
    let [lower, upper, step] = for_op.bounds(rewriter);
    let (trips, factor, rest);
    if rewriter.ty(step).is_index() {
        // As MLIR does, this takes the bounds to be in order, and not far apart.
        let (span, one) = (arith!(rewriter, SubI(upper, lower)), rewriter.index_value(1));
        trips = arith!(rewriter, DivUI(arith!(rewriter, AddI(span, arith!(rewriter, SubI(step, one)))), step));
        factor = make_factor(rewriter)?;
        rest = arith!(rewriter, RemSI(trips, factor));
    } else {
        // Bounds that are out of order span nothing, and others may span all that an unsigned number holds.
        let end = match for_op.unsigned(rewriter) {
            true => arith!(rewriter, MaxUI(upper, lower)),
            false => arith!(rewriter, MaxSI(upper, lower)),
        };
        trips = arith!(rewriter, CeilDivUI(arith!(rewriter, SubI(end, lower)), step));
        factor = make_factor(rewriter)?;
        rest = arith!(rewriter, RemUI(trips, factor));
    }
    let whole_trips = arith!(rewriter, SubI(trips, rest));
    let split = arith!(rewriter, AddI(lower, arith!(rewriter, MulI(whole_trips, step))));
    Ok((Some(split), arith!(rewriter, MulI(step, factor))))
}

/// A map over the bounds of the loop, each of which must be one expression.
fn of_bounds<const N: usize>(
    ir: &Ir,
    for_op: affine::For,
    combine: impl FnOnce(AffineExpr, AffineExpr) -> [AffineExpr; N],
) -> Option<AppliedMap> {
    let mut inputs = MapInputs::default();
    let mut only_result = |map: AffineMap, operands: &[ValueId]| {
        inputs.append(&AppliedMap::new(map, operands)).next().filter(|_| map.results().len() == 1)
    };
    let lower = only_result(for_op.lower_map(ir), for_op.lower(ir))?;
    let upper = only_result(for_op.upper_map(ir), for_op.upper(ir))?;
    let merged = inputs.finish(combine(lower, (upper - lower).ceil_div(for_op.step(ir)))).composed(ir);
    Some(AppliedMap { map: merged.map.simplify(), ..merged }.canonical(ir))
}

fn trip_count(ir: &Ir, for_op: affine::For) -> Option<AppliedMap> {
    of_bounds(ir, for_op, |_, trips| [trips])
}

/// Multiplies the step by `factor`, and leaves the iterations that are then left over to a second loop.
pub(super) fn split_off_affine_remainder(rewriter: &mut Rewriter, for_op: affine::For, factor: i64) -> Result {
    let (loc, step) = (rewriter.loc(for_op.0), for_op.step(rewriter));
    let Some(new_step) = step.checked_mul(factor) else { bail!(loc, "failed to unroll: the step would overflow") };
    let Some(trips) = trip_count(rewriter, for_op).map(|count| count.map.results()[0]) else {
        ensure!(factor == 1, loc, "failed to unroll: a bound is the minimum or maximum of several expressions");
        return Ok(());
    };
    let is_long_enough = factor == 1 || trips.as_constant().is_none_or(|trips| trips >= factor);
    ensure!(is_long_enough, loc, "failed to unroll: the loop has fewer than {factor} iterations");
    let split_at = |lower: AffineExpr, trips: AffineExpr| lower + trips.floor_div(factor) * new_step;
    let split = of_bounds(rewriter, for_op, |lower, trips| [split_at(lower, trips)]);
    if let Some(split) = split.filter(|_| !trips.is_multiple_of(factor)) {
        // With bounds that are out of order, the split lies below both, where the remainder must not start.
        let clamped = of_bounds(rewriter, for_op, |lower, trips| [split_at(lower, trips), lower]);
        let start = clamped.as_ref().filter(|_| trips.as_constant().is_none()).unwrap_or(&split);
        let remainder = affine::For(add_remainder_loop(rewriter, for_op.0));
        remainder.edit(rewriter).lower_map(start.map).lower(&start.operands).update(rewriter);
        promote_if_one_iteration(rewriter, remainder.0);
        for_op.edit(rewriter).upper_map(split.map).upper(&split.operands).update(rewriter);
    }
    for_op.edit(rewriter).step(new_step).update(rewriter);
    Ok(())
}

fn unroll_affine(rewriter: &mut Rewriter, for_op: affine::For, factor: i64) -> Result {
    let step = for_op.step(rewriter);
    split_off_affine_remainder(rewriter, for_op, factor)?;
    repeat_body(rewriter, for_op.0, factor, |rewriter, index, copy| {
        let shift = AffineMap::new(1, 0, [d(0) + copy * step]);
        rewriter.apply_map(shift, &[index])
    });
    Ok(())
}
