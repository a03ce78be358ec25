//! Moves allocations out of the sequential loops that repeat them.

use handhold_dialects::memref::{Alloc, Alloca, Realloc, Store};
use handhold_dialects::{affine, bufferization, scf};
use handhold_ir::{Effects, Ir, OpId, Point, Rewriter, Traits, ValueId};
use indexmap::IndexSet;

pub fn hoist_from_loops(rewriter: &mut Rewriter, scope: OpId) {
    for op in rewriter.pre_order(scope) {
        if !rewriter.is::<Alloc>(op) && !rewriter.is::<Alloca>(op) {
            continue;
        }
        while let Some(outer) = rewriter.parent_op(op).filter(|&outer| outer != scope && can_leave(rewriter, op, outer))
        {
            rewriter.move_op(op, Point::Before(outer));
        }
    }
}

/// Whether one buffer would do for all iterations: none frees it, or hands it on to the next.
fn can_leave(ir: &Ir, allocation: OpId, outer: OpId) -> bool {
    let is_sequential = ir.is::<scf::For>(outer) || ir.is::<scf::While>(outer) || ir.is::<affine::For>(outer);
    if !is_sequential || ir.operands(allocation).iter().any(|&size| ir.is_defined_inside(size, outer)) {
        return false;
    }
    let (mut aliases, mut visited) = (IndexSet::<ValueId>::from([ir.results(allocation)[0]]), 0);
    while let Some(&alias) = aliases.get_index(visited) {
        visited += 1;
        for user in ir.users(alias) {
            let heir = ir.parent_op(user).filter(|_| ir.has(user, Traits::TERMINATOR)).unwrap_or(user);
            let mut is_freed = ir.is::<bufferization::Dealloc>(user) || ir.is::<Realloc>(user);
            ir.own_effects(user, &mut |effects, _| is_freed |= effects.contains(Effects::FREE));
            let is_stored = (ir.is::<Store>(user) || ir.is::<affine::Store>(user)) && ir.operands(user)[0] == alias;
            if heir == outer || is_freed || is_stored {
                return false;
            }
            aliases.extend(ir.values_owned_by(heir).filter(|&value| ir.ty(value).is_memref()));
        }
    }
    true
}
