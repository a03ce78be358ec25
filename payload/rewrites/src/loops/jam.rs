//! Unrolls an outer loop, and merges the copies of the loops inside it.

use handhold_dialects::{affine, scf};
use handhold_ir::affine::AffineMap;
use handhold_ir::{Attr, Dominance, Effects, Ir, Mapping, OpId, Result, Rewriter, Use, ValueId, require};
use rustc_hash::{FxHashMap, FxHashSet};

use super::unroll::split_off_affine_remainder;
use super::{promote_if_one_iteration, with_more_inits};
use crate::arithmetic::{arith, fits_in, integer};
use crate::build::{Build, d};
use crate::linalg::{combiner_between, neutral_element};

/// The loops of the kind of `op` that are in it with only such loops between, and the runs of other ops around them.
fn gather(ir: &Ir, op: OpId, loops: &mut Vec<OpId>, runs: &mut Vec<Vec<OpId>>) {
    let ops: Vec<OpId> = ir.child_blocks(op).flat_map(|block| ir.ops_before_terminator(block)).collect();
    let is_loop = |inner: OpId| ir.def(inner) == ir.def(op);
    for run in ops.chunk_by(|&a, &b| !is_loop(a) && !is_loop(b)) {
        if is_loop(run[0]) {
            loops.push(run[0]);
            handhold_ir::recurse(|| gather(ir, run[0], loops, runs));
        } else {
            runs.push(run.to_vec());
        }
    }
}

fn terminator(ir: &Ir, op: OpId) -> OpId {
    ir.children(op).last().unwrap_or(op)
}

/// Has `inner` carry one more set of its values for each of `copies`, which learn their own.
fn widen(rewriter: &mut Rewriter, inner: OpId, copies: &mut [Mapping]) -> OpId {
    let (inits, end) = (rewriter.operands(inner)[rewriter.loop_inits(inner)].to_vec(), terminator(rewriter, inner));
    let yielded = rewriter.operands(end).repeat(copies.len() + 1);
    let new = with_more_inits(rewriter, inner, &inits.repeat(copies.len()));
    rewriter.set_operands(end, &yielded);
    for values in [rewriter.loop_arguments(new).1, rewriter.results(new)] {
        let (own, others) = values.split_at(inits.len());
        copies.iter_mut().zip(others.chunks(inits.len())).for_each(|(copy, theirs)| copy.insert_all(own, theirs));
    }
    new
}

/// The op that combines each value that the loop carries with something new, and what further copies of it start
/// from: its neutral element, unless the result is unused and any start will do.
fn reductions(ir: &Ir, op: OpId) -> Option<Vec<(OpId, Option<Attr>)>> {
    let reduction = |((&old, &new), &result): ((&ValueId, &ValueId), &ValueId)| {
        let combiner = combiner_between(ir, old, new)?;
        Some((combiner, Some(neutral_element(ir, combiner)?).filter(|_| ir.has_uses(result))))
    };
    ir.loop_arguments(op).1.iter().zip(ir.operands(terminator(ir, op))).zip(ir.results(op)).map(reduction).collect()
}

/// Starts the further copies of each reduction of the jammed loop from its neutral element, and combines all after it.
fn merge_reductions(rewriter: &mut Rewriter, op: OpId, reductions: &[(OpId, Option<Attr>)]) {
    let (results, first_init) = (rewriter.results(op).to_vec(), rewriter.loop_inits(op).start);
    for (position, &(combiner, neutral)) in reductions.iter().enumerate() {
        let (uses, mut total) = (rewriter.uses(results[position]).collect::<Vec<Use>>(), results[position]);
        let copies = (position..results.len()).step_by(reductions.len()).skip(1);
        if let Some(neutral) = neutral {
            rewriter.set_before(op);
            let start = rewriter.constant_value(neutral);
            copies.clone().for_each(|copy| rewriter.set_operand(Use::new(op, first_init + copy), start));
        }
        rewriter.set_after(op);
        for copy in copies.rev() {
            let merge = rewriter.clone_op(combiner, &mut Mapping::default());
            rewriter.set_operands(merge, &[total, results[copy]]);
            total = rewriter.results(merge)[0];
        }
        uses.into_iter().for_each(|at| rewriter.set_operand(at, total));
    }
}

/// Puts `factor - 1` copies after each run of ops. `shifted` makes the induction variable of the nth. Gives the loop,
/// which is a new one if it has results.
fn jam(
    rewriter: &mut Rewriter,
    op: OpId,
    factor: i64,
    shifted: impl Fn(&mut Rewriter, ValueId, i64) -> ValueId,
) -> OpId {
    let (mut loops, mut runs, index) = (vec![op], Vec::new(), rewriter.loop_arguments(op).0[0]);
    let has_results = !rewriter.results(op).is_empty();
    gather(rewriter, op, &mut loops, &mut runs);
    loops.retain(|&inner| !rewriter.results(inner).is_empty());
    let mut copies: Vec<Mapping> = (1..factor).map(|_| Mapping::default()).collect();
    let loops: Vec<OpId> = loops.into_iter().map(|inner| widen(rewriter, inner, &mut copies)).collect();
    for (number, copy) in copies.iter_mut().enumerate().rev() {
        for run in &runs {
            rewriter.set_after(run[run.len() - 1]);
            if rewriter.has_uses(index) {
                copy.insert(index, shifted(rewriter, index, number as i64 + 1));
            }
            run.iter().for_each(|&original| _ = rewriter.clone_op(original, copy));
        }
        for &inner in &loops {
            let count = rewriter.results(inner).len() / factor as usize;
            for (user, first) in [(inner, rewriter.loop_inits(inner).start), (terminator(rewriter, inner), 0)] {
                for position in first..first + count {
                    let original = rewriter.operands(user)[position];
                    let mut value = copy.get(original);
                    // The copy's own index is that of the last run, if there is one, which may come too late.
                    if original == index
                        && (value == index || !Dominance::default().value_dominates(rewriter, value, user))
                    {
                        rewriter.set_before(user);
                        value = shifted(rewriter, index, number as i64 + 1);
                    }
                    rewriter.set_operand(Use::new(user, position + (number + 1) * count), value);
                }
            }
        }
    }
    if has_results { loops[0] } else { op }
}

/// Whether `value` is computed from the induction variable of `op`, or from anything else that differs between its
/// iterations.
fn varies_with(ir: &Ir, op: OpId, value: ValueId) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![value]);
    while let Some(value) = pending.pop() {
        match ir.defining_op(value) {
            _ if !ir.is_defined_inside(value, op) => {}
            Some(definer) if ir.has_no_effects(definer) && ir.regions(definer).is_empty() => {
                pending.extend(ir.operands(definer).iter().filter(|&&operand| seen.insert(operand)));
            }
            None if ir.value_owner(value).is_some_and(|inner| {
                inner != op && ir.is_loop(inner) && ir.loop_arguments(inner).0.contains(&value)
            }) => {}
            _ => return true,
        }
    }
    false
}

/// An op that uses a buffer which each iteration writes at the same places in another run of ops, as a scratch buffer
/// is.
fn shared_scratch_user(ir: &Ir, op: OpId) -> Option<OpId> {
    let mut runs = Vec::new();
    gather(ir, op, &mut Vec::new(), &mut runs);
    let mut accesses = Vec::new();
    for (number, run) in runs.iter().enumerate() {
        for user in run.iter().flat_map(|&root| ir.pre_order(root)) {
            // The indices of an access follow its buffer.
            let after_buffer = ir.operands(user).iter().skip_while(|&&operand| !ir.ty(operand).is_memref());
            let mut indices = after_buffer.filter(|&&operand| ir.ty(operand).is_index());
            if !indices.any(|&index| varies_with(ir, op, index)) {
                ir.own_effects(user, &mut |effects, buffer| {
                    let outer = buffer.filter(|&buffer| !ir.is_defined_inside(buffer, op));
                    accesses.extend(outer.map(|buffer| (buffer, effects, number, user)));
                });
            }
        }
    }
    let writes = accesses.iter().filter(|(_, effects, ..)| effects.contains(Effects::WRITE));
    let writers: FxHashMap<ValueId, usize> = writes.map(|&(buffer, _, run, _)| (buffer, run)).collect();
    accesses
        .iter()
        .find(|(buffer, _, run, _)| writers.get(buffer).is_some_and(|writer| writer != run))
        .map(|&(.., user)| user)
}

/// A dependence through a scratch buffer is refused. For any other, the caller vouches that iterations may be
/// interleaved.
pub fn unroll_and_jam(rewriter: &mut Rewriter, mut op: OpId, factor: i64) -> Result {
    let (sequential, affine) = (rewriter.cast::<scf::For>(op), rewriter.cast::<affine::For>(op));
    require!(sequential.is_some() || affine.is_some(), rewriter, op, "is no loop that can be unrolled and jammed");
    if factor == 1 || rewriter.children(op).nth(1).is_none() {
        return Ok(());
    }
    let varies = |inner: OpId| rewriter.def(inner) == rewriter.def(op) && rewriter.has_bounds_from(inner, op);
    require!(
        !rewriter.any_within(op, varies),
        rewriter,
        op,
        "holds a loop whose bounds change from one iteration to the next"
    );
    require!(
        affine.is_some() || rewriter.results(op).is_empty(),
        rewriter,
        op,
        "has results, so it cannot be unrolled and jammed"
    );
    if let Some(user) = shared_scratch_user(rewriter, op) {
        let refusal = rewriter.op_error(op, "cannot be jammed: its iterations would overwrite each other's buffer");
        return Err(refusal.with_note(rewriter.loc(user), "this op uses the buffer"));
    }
    let reductions = reductions(rewriter, op).ok_or_else(|| {
        rewriter.op_error(op, "carries a value that is no plain reduction, so it cannot be unrolled and jammed")
    })?;
    rewriter.focus(op);
    if let Some(this) = sequential {
        jam_scf(rewriter, this, factor)?;
    } else if let Some(this) = affine {
        let step = this.step(rewriter);
        split_off_affine_remainder(rewriter, this, factor)?;
        op = jam(rewriter, op, factor, |rewriter, index, copy| {
            rewriter.apply_map(AffineMap::new(1, 0, [d(0) + copy * step]), &[index])
        });
        merge_reductions(rewriter, op, &reductions);
    }
    promote_if_one_iteration(rewriter, op);
    Ok(())
}

fn jam_scf(rewriter: &mut Rewriter, this: scf::For, factor: i64) -> Result {
    let op = this.0;
    let known =
        this.trip_count(rewriter).zip(rewriter.constant_int(this.step(rewriter))).filter(|&(trips, _)| trips > 0);
    let Some((trips, step)) = known else {
        return Err(rewriter.op_error(op, "must have a constant trip count above 0"));
    };
    let (factor, ty) = (trips.min(factor as u64) as i64, rewriter.ty(this.step(rewriter)));
    require!(trips % factor as u64 == 0, rewriter, op, "has {trips} iterations, which {factor} does not divide");
    let Some(wide) = step.checked_mul(factor).filter(|&wide| fits_in(wide, ty)) else {
        return Err(rewriter.op_error(op, format!("would get a step that does not fit '{ty}'")));
    };
    let wide = integer(rewriter, wide, ty);
    this.edit(rewriter).step(wide).update(rewriter);
    jam(rewriter, op, factor, |rewriter, index, copy| {
        arith!(rewriter, AddI(index, integer(rewriter, step * copy, ty)))
    });
    Ok(())
}
