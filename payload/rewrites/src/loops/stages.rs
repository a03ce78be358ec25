//! Assigns the ops of a loop to the stages of a software pipeline, and checks that overlapping them is safe.

use handhold_dialects::scf::For;
use handhold_dialects::vector::TransferRead;
use handhold_ir::{Ir, OpId, Result, ValueId, require};
use rustc_hash::FxHashMap;

use crate::memref::Access;

/// In each round of the pipeline, an op of stage `s` works on the iteration that began `s` rounds before.
pub struct Schedule {
    pub(super) this: For,
    /// The ops of the body, in the order of one round.
    pub(super) order: Vec<OpId>,
    /// Each op's stage, and its place in `order`.
    slots: FxHashMap<OpId, (i64, usize)>,
    pub(super) last_stage: i64,
}

/// The operands of `op`, and what its regions use from outside.
pub(super) fn inputs(ir: &Ir, op: OpId) -> Vec<ValueId> {
    [ir.operands(op), &ir.captured_values(op)].concat()
}

impl Schedule {
    /// Each op starts once its operands are ready: `read_latency` cycles after a vector read, and one after any other
    /// op. A stage lasts `interval` cycles.
    pub fn new(ir: &Ir, this: For, interval: i64, read_latency: i64) -> Result<Schedule> {
        require!(
            interval > 0 && read_latency >= 0,
            ir,
            this,
            "needs a positive interval and no negative latency to be pipelined"
        );
        let (Some(trips), Some(lower), Some(upper), false) =
            (this.trip_count(ir), ir.constant_int(this.lower(ir)), ir.constant_int(this.upper(ir)), this.unsigned(ir))
        else {
            return Err(ir.op_error(this, "must have constant signed bounds to be pipelined"));
        };
        let longest = upper.saturating_sub(lower).saturating_sub(1).max(0);
        let mut order: Vec<OpId> = ir.ops_before_terminator(this.body(ir)).collect();
        let mut cycles = FxHashMap::<OpId, i64>::default();
        for &op in &order {
            let ready = |definer: OpId| {
                let latency = if ir.is::<TransferRead>(definer) { read_latency } else { 1 };
                cycles.get(&definer).unwrap_or(&0).saturating_add(latency.min(longest))
            };
            let cycle = inputs(ir, op).into_iter().filter_map(|input| ir.defining_op(input)).map(ready).max();
            cycles.insert(op, cycle.unwrap_or(0));
        }
        order.sort_by_key(|op| cycles[op] % interval);
        let slots = order.iter().enumerate().map(|(place, &op)| (op, (cycles[&op] / interval, place))).collect();
        let last_stage = order.iter().map(|op| cycles[op] / interval).max().unwrap_or(0);
        require!(
            trips >= last_stage as u64,
            ir,
            this,
            "has {trips} iterations, too few to fill the pipeline: at an interval of {interval} its ops span {} stages",
            last_stage + 1
        );
        let schedule = Schedule { this, order, slots, last_stage };
        schedule.check_carried(ir)?;
        schedule.check_memory(ir)?;
        Ok(schedule)
    }

    /// How many ops pipelining adds at most, for the caller to hold against its limits.
    pub fn growth(&self, ir: &Ir) -> usize {
        (ir.post_order(self.this.0).len() + 8).saturating_mul(2).saturating_mul(self.last_stage as usize + 2)
    }

    pub(super) fn stage(&self, op: OpId) -> i64 {
        self.slots[&op].0
    }

    /// What the loop yields for `carried`, if that is one of its arguments.
    pub(super) fn next_value(&self, ir: &Ir, carried: ValueId) -> Option<ValueId> {
        let position = self.this.iter_args(ir).iter().position(|&argument| argument == carried)?;
        Some(self.this.yielded(ir)[position])
    }

    /// The stage and the place in a round at which an iteration's `value` is made, if it is carried or made by the
    /// body.
    pub(super) fn birth(&self, ir: &Ir, value: ValueId) -> Option<(i64, usize)> {
        let slot = |value: ValueId| self.slots.get(&ir.defining_op(value)?).copied();
        match self.next_value(ir, value) {
            Some(next) => Some(slot(next).map_or((-1, 0), |(stage, place)| (stage - 1, place))),
            None => slot(value),
        }
    }

    fn check_carried(&self, ir: &Ir) -> Result {
        let passes_on = |yielded: &ValueId| ir.arguments(self.this.body(ir)).contains(yielded);
        require!(
            !self.this.yielded(ir).iter().any(passes_on),
            ir,
            self.this,
            "cannot be pipelined: it yields one of its own arguments"
        );
        for &op in &self.order {
            let is_ready = |input| self.birth(ir, input).is_none_or(|birth| birth < self.slots[&op]);
            require!(
                inputs(ir, op).into_iter().all(is_ready),
                ir,
                op,
                "cannot be pipelined: it would run before the value that it needs from the last iteration"
            );
        }
        Ok(())
    }

    /// Whether both ops reach the same place of one buffer, which no other iteration reaches.
    fn share_a_private_place(&self, ir: &Ir, ops: [OpId; 2]) -> bool {
        let [first, second] = ops.map(|op| {
            let buffer = ir.operands(op).iter().copied().find(|&operand| ir.ty(operand).is_memref());
            let mut values = ir.operands(op).iter().chain(ir.results(op));
            let lanes = values.find(|&&value| ir.ty(value).is_vector()).map_or(0, |&vector| ir.ty(vector).rank());
            let is_plain = ir
                .attr(op, "permutation_map")
                .is_none_or(|map| map.as_map().is_some_and(|map| map.is_minor_identity()));
            let indices = ir.field_values(op, "indices");
            let position = indices[..indices.len().saturating_sub(lanes)]
                .iter()
                .position(|&index| index == self.this.induction_var(ir));
            buffer.zip(position).filter(|_| is_plain && ir.def(op).dialect() != "affine")
        });
        first.is_some() && first == second
    }

    /// Refuses to reorder two accesses to one buffer, one of which writes. Separate buffers are taken not to overlap.
    fn check_memory(&self, ir: &Ir) -> Result {
        let body = ir.ops_before_terminator(self.this.body(ir));
        let users: Vec<_> =
            body.map(|op| (op, Access::all_of(ir, op))).filter(|(_, accesses)| !accesses.is_empty()).collect();
        let is_local = |access: &Access| {
            access.origins.as_ref().is_some_and(|all| all.iter().all(|&one| ir.is_defined_inside(one, self.this.0)))
        };
        for (number, (late, own)) in users.iter().enumerate() {
            for (early, others) in &users[..number] {
                let pairs = own.iter().flat_map(|own| others.iter().map(move |other| (own, other)));
                let (first, second) = (self.slots[early], self.slots[late]);
                for (own, other) in pairs.filter(|(own, other)| own.conflicts_with(other)) {
                    let is_private =
                        is_local(own) || is_local(other) || self.share_a_private_place(ir, [*early, *late]);
                    if first > second || !(is_private || second < (first.0 + 1, first.1)) {
                        let refusal = ir.op_error(
                            *late,
                            "cannot be pipelined: it would change places with another access to its memory",
                        );
                        return Err(refusal.with_note(ir.loc(*early), "the other access"));
                    }
                }
            }
        }
        Ok(())
    }
}
