//! Hoists the extraction and reinsertion of a loop-invariant part of a carried tensor out of the loop.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::vector::facts::Transfer;
use handhold_dialects::{affine, scf, tensor, vector};
use handhold_ir::{Ir, Op, OpId, Point, Rewriter, Traits, Use, ValueId};
use indexmap::IndexSet;

use super::with_more_inits;
use crate::bounds::{Facts, is_multiple};
use crate::compare::are_disjoint;
use crate::edit::{add_operands, when};

/// An op that reads part of a tensor, or that gives the tensor with that part replaced.
#[derive(Clone, Copy)]
struct Subset {
    op: OpId,
    /// The operand that is the whole tensor.
    whole: Use,
    /// The operand that is the new part, for an insertion.
    part: Option<Use>,
}

impl Subset {
    fn of(ir: &Ir, op: OpId) -> Option<Subset> {
        let is_insertion = ir.is::<tensor::InsertSlice>(op) || ir.is::<vector::TransferWrite>(op);
        let is_extraction = ir.is::<tensor::ExtractSlice>(op) || ir.is::<vector::TransferRead>(op);
        let (whole, part) = (Use::new(op, usize::from(is_insertion)), is_insertion.then(|| Use::new(op, 0)));
        (is_insertion || is_extraction).then_some(Subset { op, whole, part })
    }

    fn part_value(self, ir: &Ir) -> ValueId {
        self.part.map_or_else(|| ir.results(self.op)[0], |part| ir.operand(part))
    }

    /// Where the part lies. A masked or permuted transfer has no such simple place.
    fn place(self, ir: &Ir) -> Option<Slice> {
        let (part, indices) = (ir.ty(self.part_value(ir)), ir.field_values(self.op, "indices"));
        if !part.is_vector() {
            return Some(Slice::of(ir, self.op));
        }
        let is_plain = ir.attr(self.op, "permutation_map")?.as_map()?.is_minor_identity() && !part.is_scalable();
        let sizes = std::iter::repeat_n(1, indices.len().checked_sub(part.rank())?).chain(part.shape().iter().copied());
        (is_plain && ir.field_values(self.op, "mask").is_empty())
            .then(|| Slice::new(Index::from_values(indices), sizes.map(Index::Static).collect()))
    }

    fn is_same_part(self, ir: &Ir, other: Subset) -> bool {
        self.place(ir).zip(other.place(ir)).is_some_and(|(ours, theirs)| ours.equals(ir, &theirs))
    }

    fn is_disjoint(self, ir: &Ir, other: Subset) -> bool {
        self.place(ir).zip(other.place(ir)).is_some_and(|(ours, theirs)| are_disjoint(ir, &ours, &theirs))
    }

    /// Whether it is a transfer that may have lanes past the end of the tensor.
    fn may_overrun(self, ir: &Ir) -> bool {
        let Some(transfer) = Transfer::of(ir, self.op) else { return false };
        transfer.chunk().into_iter().enumerate().any(|(dim, lanes)| {
            transfer.map.result_of_dim(dim).is_some_and(|result| !transfer.in_bounds[result]) && {
                let mut facts = Facts::new(ir);
                let (start, size) = (facts.index(transfer.indices[dim]), facts.size(transfer.base, dim));
                let whole = ir.ty(transfer.base).shape()[dim];
                let is_aligned =
                    whole >= 0 && whole % lanes == 0 && is_multiple(ir, transfer.indices[dim].into(), lanes.into());
                !facts.proves(&size, &start, if is_aligned { 1 } else { lanes })
            }
        })
    }

    fn is_invariant(self, ir: &Ir, loop_op: OpId) -> bool {
        let mut placing = (0..ir.operands(self.op).len()).map(|index| Use::new(self.op, index));
        ir.parent_op(self.op) == Some(loop_op)
            && placing
                .all(|at| at == self.whole || Some(at) == self.part || !ir.is_defined_inside(ir.operand(at), loop_op))
    }
}

/// The subset ops along the way of the `position`th carried tensor from the top of the body to its yield, those of
/// nested loops included. `None` if anything else uses it.
fn subsets_of_carried(ir: &Ir, loop_op: OpId, position: usize) -> Option<Vec<Subset>> {
    let (mut subsets, mut whole) = (Vec::new(), *ir.loop_arguments(loop_op).1.get(position)?);
    loop {
        let mut onward = Vec::new();
        for at in ir.uses(whole) {
            match Subset::of(ir, at.op).filter(|subset| subset.whole == at) {
                Some(subset) => {
                    subsets.push(subset);
                    onward.extend(subset.part.map(|_| at));
                }
                None => onward.push(at),
            }
        }
        let [at] = *onward else { return None };
        if ir.parent_op(at.op) == Some(loop_op) && ir.next_op(at.op).is_none() {
            return (at.index() == position).then_some(subsets);
        }
        let inits = ir.loop_inits(at.op);
        let result = if inits.contains(&at.index()) { at.index() - inits.start } else { 0 };
        match inits.contains(&at.index()) {
            true => subsets.extend(handhold_ir::recurse(|| subsets_of_carried(ir, at.op, result))?),
            false => drop(Subset::of(ir, at.op).filter(|subset| subset.whole == at)?),
        }
        whole = *ir.results(at.op).get(result)?;
    }
}

/// The values that get each lane of the operand `at` in the same lane. `None` if its op may do more with the lanes.
fn lanewise_successors(ir: &Ir, at: Use) -> Option<Vec<ValueId>> {
    let carried = |op: OpId, position: usize| {
        let argument = ir.is_loop(op).then(|| ir.loop_arguments(op).1.get(position)).flatten();
        ir.results(op).get(position).into_iter().chain(argument).copied().collect()
    };
    if ir.loop_inits(at.op).contains(&at.index()) {
        return Some(carried(at.op, at.index() - ir.loop_inits(at.op).start));
    }
    if ir.is::<scf::Yield>(at.op) || ir.is::<affine::Yield>(at.op) || ir.is::<vector::Yield>(at.op) {
        return ir.parent_op(at.op).filter(|&op| !ir.is::<scf::While>(op)).map(|op| carried(op, at.index()));
    }
    let sums = [vector::Contract::def(), vector::MultiReduction::def(), vector::OuterProduct::def()];
    let is_accumulator = sums.contains(&ir.def(at.op)) && ir.field_range(at.op, "acc").contains(&at.index());
    (is_accumulator || ir.has(at.op, Traits::ELEMENTWISE)).then(|| ir.results(at.op).to_vec())
}

/// Whether each lane that is extracted has a say only in the same lane of the insertion. Lanes past the end then do
/// no harm when they keep their last value and no longer start each iteration as padding.
fn keeps_lanes_apart(ir: &Ir, extraction: Subset, insertion: Subset) -> bool {
    let (mut reached, mut done) = (IndexSet::from([extraction.part_value(ir)]), 0);
    while let Some(&value) = reached.get_index(done) {
        done += 1;
        for at in ir.uses(value).filter(|&at| Some(at) != insertion.part) {
            let leaves_loop = ir.has(at.op, Traits::TERMINATOR) && ir.parent_op(at.op) == ir.parent_op(insertion.op);
            let Some(next) = lanewise_successors(ir, at).filter(|_| !leaves_loop) else { return false };
            reached.extend(next);
        }
    }
    true
}

/// An extraction and an insertion of one invariant part, which no other subset op overlaps.
fn hoistable_pair(ir: &Ir, loop_op: OpId, position: usize) -> Option<(Subset, Subset)> {
    let subsets = subsets_of_carried(ir, loop_op, position)?;
    let pair_for = |&extraction: &Subset| {
        let mut overlapping =
            subsets.iter().filter(|other| other.op != extraction.op && !other.is_disjoint(ir, extraction));
        let insertion = *overlapping.next().filter(|_| overlapping.next().is_none())?;
        let is_pair = insertion.part.is_some()
            && insertion.is_same_part(ir, extraction)
            && ir.ty(insertion.part_value(ir)) == ir.ty(extraction.part_value(ir));
        let is_invariant = extraction.is_invariant(ir, loop_op) && insertion.is_invariant(ir, loop_op);
        when(is_pair && is_invariant && ir.is_before(extraction.op, insertion.op))?;
        (keeps_lanes_apart(ir, extraction, insertion) || !extraction.may_overrun(ir)).then_some((extraction, insertion))
    };
    subsets.iter().filter(|subset| subset.part.is_none()).find_map(pair_for)
}

/// Makes the loop carry each such part by itself. Returns the loop that then stands in its place.
pub fn hoist_invariant_subsets(rewriter: &mut Rewriter, mut loop_op: OpId) -> OpId {
    let mut position = 0;
    while position < rewriter.loop_inits(loop_op).len() {
        match hoistable_pair(rewriter, loop_op, position) {
            Some((extraction, insertion)) => loop_op = hoist_pair(rewriter, loop_op, position, extraction, insertion),
            None => position += 1,
        }
    }
    loop_op
}

fn hoist_pair(rewriter: &mut Rewriter, old_loop: OpId, position: usize, extraction: Subset, insertion: Subset) -> OpId {
    let (first_part, last_part) = (extraction.part_value(rewriter), insertion.part_value(rewriter));
    let init = rewriter.operands(old_loop)[rewriter.loop_inits(old_loop)][position];
    rewriter.move_op(extraction.op, Point::Before(old_loop));
    rewriter.set_operand(extraction.whole, init);
    let loop_op = with_more_inits(rewriter, old_loop, &[first_part]);
    let added = rewriter.results(loop_op).len() - 1;
    if let Some(terminator) = rewriter.children(loop_op).last() {
        add_operands(rewriter, terminator, &[last_part]);
    }
    let carried_part = rewriter.loop_arguments(loop_op).1[added];
    rewriter.replace_uses_if(first_part, carried_part, |_, at| at.op != loop_op);

    let (inserted, untouched) = (rewriter.results(insertion.op)[0], rewriter.operand(insertion.whole));
    let (whole_result, part_result) = (rewriter.results(loop_op)[position], rewriter.results(loop_op)[added]);
    rewriter.replace_uses(inserted, untouched);
    rewriter.point_after(loop_op).into_iter().for_each(|point| rewriter.move_op(insertion.op, point));
    rewriter.replace_uses(whole_result, inserted);
    rewriter.set_operand(insertion.whole, whole_result);
    insertion.part.into_iter().for_each(|part| rewriter.set_operand(part, part_result));
    loop_op
}
