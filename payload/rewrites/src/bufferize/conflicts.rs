//! Whether using an operand in place would let a write change what some op is still to read.

use handhold_dialects::common::Slice;
use handhold_dialects::linalg::Structured;
use handhold_dialects::scf::Forall;
use handhold_dialects::tensor::{Cast, ExtractSlice};
use handhold_ir::{BlockId, Dominance, Ir, OpId, Use, ValueId};

use super::accesses::{Accesses, Write};
use super::interface::{insertion, yields_results};
use super::{Analysis, Insertion};

/// Whether the body of `op` may run more than once.
fn repeats(ir: &Ir, op: OpId) -> bool {
    let Some(forall) = ir.cast::<Forall>(op) else { return ir.is_loop(op) };
    let [lower, upper, step] = forall.bounds(ir);
    let runs_once =
        |dim: usize| Some(lower[dim].constant(ir)?.saturating_add(step[dim].constant(ir)?) >= upper[dim].constant(ir)?);
    !(0..lower.len()).all(|dim| runs_once(dim) == Some(true))
}

/// Whether `first` has finished whenever `later` starts, within one run of the region around both.
fn happens_before(ir: &Ir, first: OpId, later: OpId, dominance: &mut Dominance) -> bool {
    ir.op_and_ancestors(first)
        .take_while(|&outer| !ir.encloses(outer, later))
        .any(|outer| dominance.op_dominates(ir, outer, later))
}

fn are_in_different_branches(ir: &Ir, a: OpId, b: OpId) -> bool {
    let Some(own) =
        ir.op_and_ancestors(a).find(|&inner| ir.parent_op(inner).is_some_and(|outer| ir.encloses(outer, b)))
    else {
        return false;
    };
    let Some(branching) = ir.parent_op(own).filter(|&outer| yields_results(ir, outer)) else { return false };
    ir.op_and_ancestors(b)
        .any(|inner| ir.parent_op(inner) == Some(branching) && ir.parent_region(inner) != ir.parent_region(own))
}

/// Whether a loop that does not hold `definition` holds both ops, so that their order in the text says nothing.
fn share_a_loop(ir: &Ir, read: OpId, write: OpId, definition: ValueId) -> bool {
    let outermost = ir
        .ancestors(read)
        .take_while(|&outer| !ir.is_defined_inside(definition, outer))
        .filter(|&outer| repeats(ir, outer))
        .last();
    outermost.is_some_and(|outer| ir.encloses(outer, write))
}

/// Whether control can come back to the block of `op` by branches, without making `definition` anew.
fn is_in_a_cycle(ir: &Ir, op: OpId, definition: ValueId) -> bool {
    let around = |&block: &BlockId| ir.parent_block(ir.block_owner(block)?);
    let is_home = |block: BlockId| std::iter::successors(ir.value_block(definition), around).any(|home| home == block);
    ir.op_and_ancestors(op).filter_map(|outer| ir.parent_block(outer)).any(|start| {
        let (mut pending, mut seen) = (ir.block_successors(start).to_vec(), rustc_hash::FxHashSet::default());
        while let Some(block) = pending.pop() {
            if !is_home(block) && seen.insert(block) {
                pending.extend(ir.block_successors(block));
            }
        }
        seen.contains(&start)
    })
}

fn parallel_loop_around(ir: &Ir, innermost: Option<OpId>) -> Option<OpId> {
    ir.op_and_ancestors(innermost?).find(|&outer| ir.is::<Forall>(outer) && repeats(ir, outer))
}

/// The source and the destination of an op that writes one tensor into another.
fn source_and_dest(ir: &Ir, op: OpId) -> Option<(Use, Use)> {
    insertion(ir, op).map(|_| (Use::new(op, 0), Use::new(op, 1)))
}

impl Analysis<'_> {
    /// Whether classes with these accesses cannot be one, and take `write` too. The reads and writes of one class were
    /// compared when it formed, unless that `was_forced`.
    pub(super) fn would_conflict(
        &self,
        classes: &[&Accesses],
        write: Option<Write>,
        was_forced: bool,
        dominance: &mut Dominance,
    ) -> bool {
        let any = |test: fn(&Accesses) -> bool| classes.iter().any(|class| test(class));
        if write.is_none() && !any(|class| !class.writes.is_empty()) {
            return false;
        }
        let is_shared = write.is_some_and(|write| write.is_shared) || any(|class| class.has_shared_write);
        if any(|class| class.is_read_only) || (is_shared && any(|class| class.is_read)) {
            return true;
        }
        let mut disturbs = |writes: &[Write], class: &Accesses| {
            writes.iter().any(|write| {
                let mut open = class.reads.iter().filter(|read| read.span.contains(&write.moment));
                open.any(|read| self.clobbers(write.at, read.at, &read.definitions, dominance))
            })
        };
        classes.iter().filter(|class| !class.reads.is_empty()).any(|&class| {
            let mut rivals = classes.iter().filter(|&&other| was_forced || !std::ptr::eq(other, class));
            disturbs(write.as_slice(), class) || rivals.any(|other| disturbs(&other.writes, class))
        })
    }

    /// Whether `write` is in another parallel loop than some buffer that it may go to.
    pub(super) fn is_shared_by_iterations(&self, write: Use) -> bool {
        let (ir, origins) = (self.ir, self.origins(self.ir.operand(write), &|value| self.is_definition(value)));
        let home = |value| parallel_loop_around(ir, ir.value_block(value).and_then(|block| ir.block_owner(block)));
        origins.into_iter().any(|(origin, _)| home(origin) != parallel_loop_around(ir, ir.parent_op(write.op)))
    }

    /// Whether `write` may come between one of `definitions` and `read`, and change what that sees.
    fn clobbers(&self, write: Use, read: Use, definitions: &[ValueId], dominance: &mut Dominance) -> bool {
        let ir = self.ir;
        let mut follows = |&definition: &ValueId| {
            let is_later = match ir.defining_op(definition) {
                Some(op) => {
                    !happens_before(ir, write.op, op, dominance) && (op == write.op || !ir.encloses(op, write.op))
                }
                None => dominance.value_dominates(ir, definition, write.op),
            };
            is_later && !matches!(self.aliases(write)[..], [only] if only.value == definition)
        };
        if !definitions.iter().any(&mut follows) {
            return false;
        }
        let repeats = |&definition: &ValueId| {
            share_a_loop(ir, read.op, write.op, definition) || is_in_a_cycle(ir, read.op, definition)
        };
        let is_ordered = !definitions.iter().any(repeats);
        let is_harmless = is_ordered
            && (read == write
                || happens_before(ir, read.op, write.op, dominance)
                || are_in_different_branches(ir, read.op, write.op)
                || self.is_elementwise_update(read, write));
        !is_harmless && !self.touch_other_parts(read, write)
    }

    /// Whether one op reads each element just before it writes that very element.
    fn is_elementwise_update(&self, read: Use, write: Use) -> bool {
        let (ir, Some(op)) = (self.ir, Structured::of(self.ir, read.op).filter(|op| op.0 == write.op)) else {
            return false;
        };
        let earlier = |&value: &ValueId| match self.aliased_operands(value)[..] {
            [(at, alias)] if alias.is_equivalent && (ir.ty(ir.operand(at)) == ir.ty(value) || ir.is::<Cast>(at.op)) => {
                Some(ir.operand(at))
            }
            _ => None,
        };
        let stems_from =
            |a: Use, b: Use| std::iter::successors(Some(ir.operand(a)), earlier).any(|value| value == ir.operand(b));
        op.is_all_parallel(ir)
            && [read, write].iter().all(|at| op.maps(ir)[at.index()].is_identity())
            && (stems_from(read, write) || stems_from(write, read))
    }

    /// Whether the operand is, on every path, the very part of its destination that `insert` writes.
    fn is_the_inserted_part(&self, at: Use, insert: OpId) -> bool {
        let (ir, dest) = (self.ir, self.ir.operands(insert)[1]);
        let is_that_part = |value: ValueId| match insertion(ir, insert) {
            Some(Insertion::Slice) => ir.defined_by::<ExtractSlice>(value).is_some_and(|slice| {
                slice.source(ir) == dest && Slice::of(ir, slice).equals(ir, &Slice::of(ir, insert))
            }),
            _ => value == dest && ir.defining_op(value).is_some(),
        };
        self.origins(ir.operand(at), &is_that_part).into_iter().all(|(_, found)| found)
    }

    /// A slice that is extracted, updated and inserted back does not disturb the rest, nor is it disturbed.
    fn touch_other_parts(&self, read: Use, write: Use) -> bool {
        let ir = self.ir;
        let reads_back = |(source, dest): (Use, Use)| {
            (read == dest && self.is_the_inserted_part(write, read.op))
                || (read == source && write == dest && self.is_the_inserted_part(read, read.op))
        };
        let writes_back = |(source, dest): (Use, Use)| {
            write == dest && ir.operand(read) == ir.operand(source) && self.is_the_inserted_part(source, write.op)
        };
        source_and_dest(ir, read.op).is_some_and(reads_back) || source_and_dest(ir, write.op).is_some_and(writes_back)
    }
}
