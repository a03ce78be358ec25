//! Overlaps the iterations of a loop: some rounds fill the pipeline, a new loop keeps it full, and some more drain it.

use handhold_dialects::arith::{AddI, CmpI, DivSI, IntPredicate, MaxSI, MulI, SubI};
use handhold_dialects::scf::{For, Yield};
use handhold_ir::{Ir, Mapping, Point, Rewriter, ValueId};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::stages::{Schedule, inputs};
use crate::arithmetic::{binary, integer};
use crate::build::Build;

/// The copies of the body's values, by iteration. In and after the new loop, 0 is the oldest unfinished iteration.
struct Versions<'a> {
    schedule: &'a Schedule,
    copies: FxHashMap<(ValueId, i64), ValueId>,
}

impl<'a> Versions<'a> {
    /// Starts from `values`, one for each of `slots`.
    fn new(schedule: &'a Schedule, slots: &[(ValueId, i64)], values: &[ValueId]) -> Self {
        Versions { schedule, copies: slots.iter().copied().zip(values.iter().copied()).collect() }
    }

    fn get(&self, ir: &Ir, value: ValueId, iteration: i64) -> ValueId {
        let yielded = || self.schedule.next_value(ir, value).map(|next| self.get(ir, next, iteration - 1));
        self.copies.get(&(value, iteration)).copied().or_else(yielded).unwrap_or(value)
    }

    /// Copies each op whose iteration in `round` is one of the first `count`. `index` gives an iteration's variable.
    fn run(&mut self, rewriter: &mut Rewriter, round: i64, count: i64, index: impl Fn(&mut Rewriter, i64) -> ValueId) {
        let variable = self.schedule.this.induction_var(rewriter);
        for &op in &self.schedule.order {
            let (iteration, mut mapping) = (round - self.schedule.stage(op), Mapping::default());
            if !(0..count).contains(&iteration) {
                continue;
            }
            for input in inputs(rewriter, op) {
                let copy =
                    if input == variable { index(rewriter, iteration) } else { self.get(rewriter, input, iteration) };
                mapping.insert(input, copy);
            }
            rewriter.clone_op(op, &mut mapping);
            self.copies.extend(rewriter.results(op).iter().map(|&result| ((result, iteration), mapping.get(result))));
        }
    }
}

/// What the new loop carries into a round: the old loop's arguments, then the values that later stages wait for.
fn carried_slots(ir: &Ir, schedule: &Schedule) -> Vec<(ValueId, i64)> {
    let (last, arguments) = (schedule.last_stage, schedule.this.iter_args(ir));
    let newest = |value: ValueId| schedule.birth(ir, value).map(|(stage, _)| last - 1 - stage);
    let mut oldest = IndexMap::<ValueId, i64>::new();
    for &op in &schedule.order {
        for input in inputs(ir, op).into_iter().filter(|&input| newest(input) >= Some(last - schedule.stage(op))) {
            let iteration = oldest.entry(input).or_insert(last);
            *iteration = (*iteration).min(last - schedule.stage(op));
        }
    }
    let mut slots: Vec<_> = arguments.iter().filter_map(|&argument| Some((argument, newest(argument)?))).collect();
    for (value, first) in oldest {
        let end = newest(value).unwrap_or(first) + i64::from(!arguments.contains(&value));
        slots.extend((first..end).map(|iteration| (value, iteration)));
    }
    slots
}

/// `start + count * step`
fn advance(rewriter: &mut Rewriter, start: ValueId, step: ValueId, count: ValueId) -> ValueId {
    let distance = binary::<MulI>(rewriter, step, count);
    binary::<AddI>(rewriter, start, distance)
}

/// The variables of the last `count` iterations of `this`.
fn last_indices(rewriter: &mut Rewriter, this: For, count: i64) -> Vec<ValueId> {
    let ([lower, upper, step], ty) = (this.bounds(rewriter), rewriter.ty(this.step(rewriter)));
    let [zero, one] = [0, 1].map(|number| integer(rewriter, number, ty));
    let descends = CmpI::build().predicate(IntPredicate::Slt).lhs(step).rhs(zero).create(rewriter).result(rewriter);
    let minus_one = integer(rewriter, -1, ty);
    let rounding = rewriter.select(descends, one, minus_one);
    let span = binary::<SubI>(rewriter, upper, lower);
    let span = [step, rounding].into_iter().fold(span, |sum, term| binary::<AddI>(rewriter, sum, term));
    let (trips, unfinished) = (binary::<DivSI>(rewriter, span, step), integer(rewriter, count, ty));
    let finished = binary::<SubI>(rewriter, trips, unfinished);
    let mut trip = binary::<MaxSI>(rewriter, zero, finished);
    let next = |_| {
        let index = advance(rewriter, lower, step, trip);
        trip = binary::<AddI>(rewriter, trip, one);
        index
    };
    (0..count).map(next).collect()
}

/// Replaces the loop of `schedule` by its pipeline, and gives the new loop.
pub fn pipeline(rewriter: &mut Rewriter, schedule: &Schedule) -> For {
    let (this, depth, slots) = (schedule.this, schedule.last_stage, carried_slots(rewriter, schedule));
    let ([lower, upper, step], arguments) = (this.bounds(rewriter), this.iter_args(rewriter).to_vec());
    let ty = rewriter.ty(step);
    let index_after = |rewriter: &mut Rewriter, start: ValueId, count: i64| {
        let count = integer(rewriter, count, ty);
        advance(rewriter, start, step, count)
    };
    rewriter.focus(this);

    let first: Vec<_> = arguments.iter().map(|&argument| (argument, 0)).collect();
    let (mut filling, mut indices) = (Versions::new(schedule, &first, this.inits(rewriter)), Vec::new());
    for round in 0..depth {
        indices.push(index_after(rewriter, lower, round));
        filling.run(rewriter, round, depth, |_, iteration| indices[iteration as usize]);
    }
    let inits: Vec<ValueId> = slots.iter().map(|&(value, iteration)| filling.get(rewriter, value, iteration)).collect();

    let ahead = integer(rewriter, depth, ty);
    let ahead = binary::<MulI>(rewriter, step, ahead);
    let end = binary::<SubI>(rewriter, upper, ahead);
    let new = For::new(rewriter, [lower, end, step], &inits);
    rewriter.at(Point::End(new.body(rewriter)), |rewriter| {
        let (mut full, index) = (Versions::new(schedule, &slots, new.iter_args(rewriter)), new.induction_var(rewriter));
        full.run(rewriter, depth, depth + 1, |rewriter, iteration| index_after(rewriter, index, iteration));
        let next: Vec<ValueId> =
            slots.iter().map(|&(value, iteration)| full.get(rewriter, value, iteration + 1)).collect();
        Yield::build().values(&next).create(rewriter);
    });

    let (mut draining, indices) =
        (Versions::new(schedule, &slots, new.results(rewriter)), last_indices(rewriter, this, depth));
    for round in depth..2 * depth {
        draining.run(rewriter, round, depth, |_, iteration| indices[iteration as usize]);
    }
    let results: Vec<ValueId> = arguments.iter().map(|&argument| draining.get(rewriter, argument, depth)).collect();
    rewriter.replace_op(this, &results);
    new
}
