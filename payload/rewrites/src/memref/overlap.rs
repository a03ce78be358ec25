//! Which memrefs may share elements. Separate allocations, globals and function arguments are taken not to.

use handhold_ir::{Effects, Ir, OpId, Traits, ValueId};
use indexmap::IndexSet;

use super::origin;

/// The memrefs that `buffer`, which is no view, may have been chosen from: by a select, a call, a region or a branch.
fn choices(ir: &Ir, buffer: ValueId) -> Vec<ValueId> {
    let mut passers: Vec<OpId> = match ir.defining_op(buffer) {
        Some(_) => Vec::new(),
        None => ir.value_block(buffer).into_iter().flat_map(|block| ir.branches_to(block)).collect(),
    };
    if let Some(owner) = ir.value_owner(buffer).filter(|&owner| !ir.has(owner, Traits::FUNCTION)) {
        passers.push(owner);
        passers.extend(ir.child_blocks(owner).filter_map(|block| ir.last_op(block)));
    }
    passers.into_iter().flat_map(|op| ir.operands(op)).copied().filter(|&value| ir.ty(value).is_memref()).collect()
}

/// All that `buffer` may be a view of.
fn possible_origins(ir: &Ir, buffer: ValueId) -> IndexSet<ValueId> {
    let (mut found, mut done) = (IndexSet::from([origin(ir, buffer)]), 0);
    while let Some(&next) = found.get_index(done) {
        done += 1;
        found.extend(choices(ir, next).into_iter().map(|choice| origin(ir, choice)));
    }
    found
}

pub(crate) fn may_overlap(ir: &Ir, a: ValueId, b: ValueId) -> bool {
    origin(ir, a) == origin(ir, b) || !possible_origins(ir, a).is_disjoint(&possible_origins(ir, b))
}

/// Whether `op`, or an op in it, has effects and takes a memref that `is_wanted` accepts.
pub(crate) fn touches(ir: &Ir, op: OpId, is_wanted: impl Fn(ValueId) -> bool) -> bool {
    let is_such_a_memref = |&operand: &ValueId| ir.ty(operand).is_memref() && is_wanted(operand);
    ir.any_within(op, |inner| !ir.has_no_effects(inner) && ir.operands(inner).iter().any(is_such_a_memref))
}

/// Something that an op does to memory.
pub(crate) struct Access {
    effects: Effects,
    /// The [`possible_origins`] of the buffer. `None` stands for any.
    pub(crate) origins: Option<IndexSet<ValueId>>,
}

impl Access {
    /// Those of `op` and of all that it runs.
    pub(crate) fn all_of(ir: &Ir, op: OpId) -> Vec<Access> {
        let mut found = Vec::new();
        let is_known = ir.all_effects(op, &mut |_, effects, on| {
            if !effects.is_empty() && effects != Effects::ALLOCATE {
                found.push(Access { effects, origins: on.map(|view| possible_origins(ir, view)) });
            }
            true
        });
        if is_known { found } else { vec![Access { effects: Effects::all(), origins: None }] }
    }

    /// Whether it may matter which of the two comes first.
    pub(crate) fn conflicts_with(&self, other: &Access) -> bool {
        (self.effects | other.effects) != Effects::READ
            && self.origins.as_ref().zip(other.origins.as_ref()).is_none_or(|(ours, theirs)| !ours.is_disjoint(theirs))
    }
}
