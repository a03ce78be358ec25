//! Merges perfectly nested loops into one.

use handhold_dialects::affine::{self, Max, Min};
use handhold_dialects::arith::{AddI, CeilDivUI, MaxSI, MulI, SubI};
use handhold_dialects::common::{Index, yielded};
use handhold_dialects::scf;
use handhold_ir::affine::{AffineExpr, AffineMap};
use handhold_ir::{Ir, OpId, Result, Rewriter, Type, Use, ValueId, require};

use crate::arithmetic::{binary, divide_out, fits_in, folded_binary, integer};
use crate::build::{Build, d, s};
use crate::edit::replace_by_block;

/// Whether `inner` could be merged into `outer`, around it, as far as what they carry goes.
fn carries_through(ir: &Ir, outer: OpId, inner: OpId) -> bool {
    let yielded = yielded(ir, ir.body(outer));
    let is_passed_on =
        ir.loop_arguments(outer).1 == &ir.operands(inner)[ir.loop_inits(inner)] && yielded == ir.results(inner);
    is_passed_on && ir.loop_arguments(outer).1.iter().all(|&carried| ir.has_one_use(carried))
}

/// Whether the loops can be one: their bounds are known before the first, and they carry the same values.
fn is_band(ir: &Ir, band: &[OpId]) -> bool {
    let has_early_bounds = |&op: &OpId| !ir.has_bounds_from(op, band[0]);
    band.iter().all(has_early_bounds) && band.windows(2).all(|pair| carries_through(ir, pair[0], pair[1]))
}

/// Merges each band of the perfect nest that starts at the `scf.for` or `affine.for` loop `op`, which stays.
pub fn coalesce(rewriter: &mut Rewriter, op: OpId) -> Result {
    require!(
        rewriter.is::<scf::For>(op) || rewriter.is::<affine::For>(op),
        rewriter,
        op,
        "is no loop that can be coalesced"
    );
    let only_child = |&outer: &OpId| {
        let block = rewriter.body(outer);
        rewriter.first_op(block).filter(|&inner| {
            rewriter.def(inner) == rewriter.def(op) && rewriter.next_op(inner) == rewriter.last_op(block)
        })
    };
    let mut nest: Vec<OpId> = std::iter::successors(Some(op), only_child).collect();
    let keeps_values =
        rewriter.is::<scf::For>(op) || nest.windows(2).all(|pair| carries_through(rewriter, pair[0], pair[1]));
    require!(
        keeps_values,
        rewriter,
        op,
        "cannot be coalesced: an inner loop carries values that the loop around it does not"
    );
    let mut bands = Vec::new();
    while !nest.is_empty() {
        let start = (0..nest.len()).find(|&start| is_band(rewriter, &nest[start..])).unwrap_or(nest.len() - 1);
        bands.extend(Some(nest.split_off(start)).filter(|band| band.len() > 1));
    }
    require!(
        !bands.is_empty(),
        rewriter,
        op,
        "starts no perfect nest that has all its bounds before it and passes on what it carries"
    );
    rewriter.attempt(|rewriter| {
        bands.iter().try_for_each(|band| {
            rewriter.focus(band[0]);
            let indices = match rewriter.cast::<scf::For>(band[0]) {
                Some(outer) => flatten_scf(rewriter, outer, band),
                None => flatten_affine(rewriter, band),
            }?;
            let innermost = band[band.len() - 1];
            let outer_index = rewriter.arguments(rewriter.body(band[0]))[0];
            rewriter
                .replace_uses_if(outer_index, indices[0], |ir, at| at.op != innermost && ir.encloses(innermost, at.op));
            for (&inner, &index) in band.iter().zip(&indices).skip(1).rev() {
                let arguments = [&[index], &rewriter.operands(inner)[rewriter.loop_inits(inner)]].concat();
                replace_by_block(rewriter, inner, rewriter.body(inner), &arguments);
            }
            Ok(())
        })
    })
}

/// Has the first loop count all iterations of the band, and gives what each loop's induction variable then is.
fn flatten_scf(rewriter: &mut Rewriter, outer: scf::For, band: &[OpId]) -> Result<Vec<ValueId>> {
    let ty = rewriter.ty(outer.step(rewriter));
    for this in band.iter().map(|&op| scf::For(op)) {
        let is_alike = rewriter.ty(this.step(rewriter)) == ty && !this.unsigned(rewriter);
        require!(is_alike, rewriter, this, "must count in signed '{ty}' to be coalesced");
    }
    let mut known_trips = band.iter().filter_map(|&op| scf::For(op).trip_count(rewriter));
    let total = known_trips.try_fold(1i64, |total, trips| total.checked_mul(trips.try_into().ok()?));
    let fits = total.is_some_and(|total| fits_in(total, ty));
    require!(fits, rewriter, outer, "cannot be coalesced: '{ty}' cannot count all iterations");
    Ok(if ty.is_index() { flatten_indices(rewriter, band) } else { flatten_integers(rewriter, band, ty) })
}

fn flatten_integers(rewriter: &mut Rewriter, band: &[OpId], ty: Type) -> Vec<ValueId> {
    let (outer, innermost, mut counts) = (scf::For(band[0]), rewriter.body(band[band.len() - 1]), Vec::new());
    for this in band.iter().map(|&op| scf::For(op)) {
        let ([lower, upper, step], index) = (this.bounds(rewriter), this.induction_var(rewriter));
        let (is_shifted, is_scaled) = (rewriter.constant_int(lower) != Some(0), rewriter.constant_int(step) != Some(1));
        rewriter.set_before(outer);
        // Two negative counts would multiply to a positive one.
        let end = if this.trip_count(rewriter).is_some_and(|trips| trips > 0) {
            upper
        } else {
            folded_binary::<MaxSI>(rewriter, upper, lower)
        };
        // The span may be too large for a signed number.
        let mut count = if is_shifted { folded_binary::<SubI>(rewriter, end, lower) } else { end };
        if is_scaled {
            count = folded_binary::<CeilDivUI>(rewriter, count, step);
        }
        counts.push(count);
        if !is_shifted && !is_scaled {
            continue;
        }
        let [zero, one] = [0, 1].map(|number| integer(rewriter, number, ty));
        this.edit(rewriter).lower(zero).upper(count).step(one).update(rewriter);
        let uses: Vec<Use> = rewriter.uses(index).collect();
        rewriter.set_start(innermost);
        let scaled = if is_scaled { binary::<MulI>(rewriter, index, step) } else { index };
        let original = if is_shifted { binary::<AddI>(rewriter, scaled, lower) } else { scaled };
        uses.into_iter().for_each(|at| rewriter.set_operand(at, original));
    }
    rewriter.set_before(outer);
    let total = counts[1..].iter().fold(counts[0], |total, &count| binary::<MulI>(rewriter, total, count));
    outer.edit(rewriter).upper(total).update(rewriter);
    rewriter.set_start(outer.body(rewriter));
    divide_out(rewriter, outer.induction_var(rewriter), &Index::from_values(&counts))
}

fn flatten_indices(rewriter: &mut Rewriter, band: &[OpId]) -> Vec<ValueId> {
    let (outer, innermost, mut counts) = (scf::For(band[0]), rewriter.body(band[band.len() - 1]), Vec::new());
    for this in band.iter().map(|&op| scf::For(op)) {
        let ([lower, upper, step], index) = (this.bounds(rewriter).map(Index::Dynamic), this.induction_var(rewriter));
        rewriter.set_before(outer);
        let count = rewriter.apply((s(1) - s(0)).ceil_div(s(2)), &[lower, upper, step]);
        let count = count.as_static().map_or(count, |count| Index::Static(count.max(0)));
        let [zero, count, one] = [Index::ZERO, count, Index::ONE].map(|bound| rewriter.index_value(bound));
        this.edit(rewriter).lower(zero).upper(count).step(one).update(rewriter);
        counts.push(count);
        rewriter.set_start(innermost);
        let original = rewriter.apply(d(0) * s(1) + s(0), &[index.into(), lower, step]);
        let original = rewriter.index_value(original);
        let scaling = rewriter.defining_op(original);
        if original != index {
            rewriter.replace_uses_if(index, original, |_, at| Some(at.op) != scaling);
        }
    }
    rewriter.set_before(outer);
    let total = counts.iter().fold(Index::ONE, |total, &count| rewriter.apply(s(0) * s(1), &[total, count.into()]));
    let total = rewriter.index_value(total);
    outer.edit(rewriter).upper(total).update(rewriter);
    rewriter.set_start(outer.body(rewriter));
    let basis = Vec::from_iter(counts.into_iter().map(|count| Index::Dynamic(count).folded_from(rewriter, 1)));
    rewriter.delinearize(outer.induction_var(rewriter), &basis, band.len())
}

fn flatten_affine(rewriter: &mut Rewriter, band: &[OpId]) -> Result<Vec<ValueId>> {
    let apply = |rewriter: &mut Rewriter, expr: AffineExpr, operands: [ValueId; 2]| {
        rewriter.apply_map(AffineMap::new(1, 1, [expr]), &operands)
    };
    let (outer, mut counts, mut total) = (affine::For(band[0]), Vec::new(), None);
    for this in band.iter().map(|&op| affine::For(op)) {
        let is_normal = this.step(rewriter) == 1 && this.lower_map(rewriter).as_constant() == Some(0);
        require!(is_normal, rewriter, this, "must count from 0 in steps of 1 to be coalesced");
        let (map, operands) = (this.upper_map(rewriter), this.upper(rewriter).to_vec());
        let is_symbolic = operands.iter().all(|&operand| affine::is_symbol(rewriter, operand));
        require!(is_symbolic, rewriter, this, "cannot be coalesced: its bound depends on an affine dimension");
        let mut count = match map.results().len() {
            1 => rewriter.apply_map(map, &operands),
            _ => Min::build().map(map).operands(&operands).create(rewriter).result(rewriter),
        };
        // Two negative counts would multiply to a positive one.
        if map.as_constant().is_none_or(|count| count < 0) {
            let at_least_zero = AffineMap::new(0, 1, [s(0), AffineExpr::from(0)]);
            count = Max::build().map(at_least_zero).operands(&[count]).create(rewriter).result(rewriter);
        }
        total = Some(total.map_or(count, |total| apply(rewriter, d(0) * s(0), [total, count])));
        counts.push(count);
    }
    outer.edit(rewriter).upper_map(AffineMap::new(0, 1, [s(0)])).upper(total.as_slice()).update(rewriter);
    rewriter.set_start(outer.body(rewriter));
    let (mut rest, mut indices) = (outer.induction_var(rewriter), Vec::new());
    for &count in counts[1..].iter().rev() {
        indices.push(apply(rewriter, d(0).modulo(s(0)), [rest, count]));
        rest = apply(rewriter, d(0).floor_div(s(0)), [rest, count]);
    }
    Ok([rest].into_iter().chain(indices.into_iter().rev()).collect())
}
