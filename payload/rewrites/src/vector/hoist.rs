//! Moves out of loops the transfers and broadcasts that every iteration repeats.

use handhold_dialects::affine;
use handhold_dialects::arith::{IntPredicate, input_of};
use handhold_dialects::vector::facts::{Transfer, position};
use handhold_dialects::vector::{Broadcast, Extract, TransferRead, TransferWrite};
use handhold_dialects::{memref, scf};
use handhold_ir::{Ir, OpId, Point, Rewriter, Use, ValueId};
use rustc_hash::FxHashSet;

use crate::bounds::exceeds_by;
use crate::build::Build;
use crate::edit::{add_operands, when};
use crate::invariants;
use crate::loops::{loop_with_inits, with_more_inits};
use crate::memref::{may_overlap, origin, touches, viewed};

/// Hoists invariant reads of memory in `scope`. If the loop writes the same place back, it carries the vector instead.
///
/// Separate buffers are taken not to overlap. Unless `needs_iteration`, every loop is taken to run.
pub fn hoist_transfers(rewriter: &mut Rewriter, scope: OpId, needs_iteration: bool) {
    settle(rewriter, scope, |rewriter, op| {
        let (read, loop_op) = (rewriter.cast::<TransferRead>(op)?, sequential_parent(rewriter, op)?);
        let is_invariant = !rewriter.operands(op).iter().any(|&operand| rewriter.is_defined_inside(operand, loop_op));
        when(is_invariant && rewriter.ty(read.base(rewriter)).is_memref())?;
        when(!needs_iteration || always_runs(rewriter, loop_op))?;
        when(!has_other_name_in(rewriter, read.base(rewriter), loop_op))?;
        let Some(write) = first_dependent_write(rewriter, read) else {
            when(is_only_read_in(rewriter, read.base(rewriter), loop_op))?;
            rewriter.move_op(op, Point::Before(loop_op));
            return None;
        };
        when(can_carry(rewriter, loop_op, read, write))?;
        rewriter.move_op(op, Point::Before(loop_op));
        let (first, last) = (read.vector(rewriter), write.vector(rewriter));
        let new = with_more_inits(rewriter, loop_op, &[first]);
        let (end, carried) = (rewriter.children(new).last()?, *rewriter.loop_arguments(new).1.last()?);
        add_operands(rewriter, end, &[last]);
        rewriter.replace_uses_if(first, carried, |_, at| at.op != new);
        let (after, result) = (rewriter.point_after(new)?, *rewriter.results(new).last()?);
        rewriter.move_op(write.0, after);
        rewriter.set_operand(Use::new(write.0, 0), result);
        Some((loop_op, new))
    });
}

/// Has each loop in `scope` that carries the broadcast of a part of a vector carry that part alone.
/// Gives the op that then stands for `scope`.
pub fn hoist_broadcasts(rewriter: &mut Rewriter, scope: OpId) -> OpId {
    settle(rewriter, scope, |rewriter, op| {
        let (extract, loop_op) = (rewriter.cast::<Extract>(op)?, sequential_parent(rewriter, op)?);
        let (whole, part) = (extract.source(rewriter), extract.result(rewriter));
        let number = rewriter.loop_arguments(loop_op).1.iter().position(|&carried| carried == whole)?;
        let end = rewriter.children(loop_op).last()?;
        let spread = rewriter.operands(end)[number];
        let next = input_of::<Broadcast>(rewriter, spread).filter(|&next| rewriter.ty(next) == rewriter.ty(part))?;
        let mut indices = position(rewriter, op).into_iter().filter_map(|index| index.as_value());
        let is_invariant = !indices.any(|index| rewriter.is_defined_inside(index, loop_op));
        when(is_invariant && rewriter.has_one_use(whole) && rewriter.has_one_use(spread))?;
        let may_be_skipped = !always_runs(rewriter, loop_op);
        when(!may_be_skipped || rewriter.is::<scf::For>(loop_op))?;

        let mut inits = rewriter.operands(loop_op)[rewriter.loop_inits(loop_op)].to_vec();
        let initial = inits[number];
        rewriter.move_op(op, Point::Before(loop_op));
        rewriter.set_operand(Use::new(op, 0), std::mem::replace(&mut inits[number], part));
        rewriter.set_operand(Use::new(end, number), next);
        let ty = rewriter.ty(part);
        rewriter.set_type(whole, ty);
        rewriter.replace_uses(part, whole);
        let (new, broadcast) = (loop_with_inits(rewriter, loop_op, &inits), rewriter.defining_op(spread)?);
        let mut results = rewriter.results(new).to_vec();
        rewriter.move_op(broadcast, Point::Before(loop_op));
        rewriter.set_operand(Use::new(broadcast, 0), std::mem::replace(&mut results[number], spread));
        if may_be_skipped {
            // With no iteration, the result is the initial vector, which need not be a broadcast.
            let ([lower, upper, _], is_unsigned) = (scf::For(new).bounds(rewriter), scf::For(new).unsigned(rewriter));
            rewriter.focus(loop_op);
            let runs = rewriter.compare(if is_unsigned { IntPredicate::Ult } else { IntPredicate::Slt }, lower, upper);
            results[number] = rewriter.select(runs, spread, initial);
        }
        rewriter.name_heir(loop_op, new);
        rewriter.replace_op(loop_op, &results);
        Some((loop_op, new))
    })
}

/// Tries `hoist` on the ops of each loop nest, and starts that nest again whenever it gives a loop and its successor.
fn settle(
    rewriter: &mut Rewriter,
    mut scope: OpId,
    hoist: impl Fn(&mut Rewriter, OpId) -> Option<(OpId, OpId)>,
) -> OpId {
    let in_loop = |op| rewriter.ancestors(op).take_while(|&outer| outer != scope).any(|outer| rewriter.is_loop(outer));
    let nests: Vec<OpId> = match rewriter.is_loop(scope) {
        true => vec![scope],
        false => rewriter.post_order(scope).into_iter().filter(|&op| rewriter.is_loop(op) && !in_loop(op)).collect(),
    };
    for mut nest in nests {
        loop {
            invariants::hoist_within(rewriter, nest);
            let Some((old, new)) = rewriter.post_order(nest).into_iter().find_map(|op| hoist(rewriter, op)) else {
                break;
            };
            [nest, scope] = [nest, scope].map(|op| if op == old { new } else { op });
        }
    }
    scope
}

fn sequential_parent(ir: &Ir, op: OpId) -> Option<OpId> {
    ir.parent_op(op).filter(|&parent| ir.is::<scf::For>(parent) || ir.is::<affine::For>(parent))
}

fn always_runs(ir: &Ir, loop_op: OpId) -> bool {
    let Some(counted) = ir.cast::<scf::For>(loop_op) else {
        return affine::For(loop_op).trip_count(ir).is_some_and(|trips| trips > 0);
    };
    !counted.unsigned(ir) && exceeds_by(ir, counted.upper(ir), counted.lower(ir), 1)
}

/// The write to the memref of `read` that depends on it, and that is the fewest uses away.
fn first_dependent_write(ir: &Ir, read: TransferRead) -> Option<TransferWrite> {
    let (mut seen, mut frontier) = (FxHashSet::default(), std::collections::VecDeque::from([read.0]));
    while let Some(op) = frontier.pop_front() {
        if let Some(write) = ir.cast::<TransferWrite>(op).filter(|write| write.base(ir) == read.base(ir)) {
            return Some(write);
        }
        let users = ir.results(op).iter().flat_map(|&result| ir.users(result));
        frontier.extend(users.chain(ir.children(op)).filter(|&next| seen.insert(next)));
    }
    None
}

/// Whether the loop uses a memref that is no view of `buffer`, yet may be the same: one from a select, for instance.
fn has_other_name_in(ir: &Ir, buffer: ValueId, loop_op: OpId) -> bool {
    touches(ir, loop_op, |other| origin(ir, other) != origin(ir, buffer) && may_overlap(ir, other, buffer))
}

fn is_only_read_in(ir: &Ir, buffer: ValueId, loop_op: OpId) -> bool {
    let mut views = vec![origin(ir, buffer)];
    while let Some(view) = views.pop() {
        for user in ir.users(view) {
            if viewed(ir, user) == Some(view) {
                views.push(ir.results(user)[0]);
            } else if !ir.has_no_effects(user) && !ir.is::<TransferRead>(user) && ir.encloses(loop_op, user) {
                return false;
            }
        }
    }
    true
}

/// Whether the two access one place, which nothing else in the loop touches.
fn can_carry(ir: &Ir, loop_op: OpId, read: TransferRead, write: TransferWrite) -> bool {
    let (Some(from), Some(to)) = (Transfer::of(ir, read.0), Transfer::of(ir, write.0)) else { return false };
    let aligned = input_of::<memref::AssumeAlignment>(ir, from.base).filter(|&plain| ir.has_one_use(plain));
    let is_view = ir.defining_op(aligned.unwrap_or(from.base)).is_some_and(|maker| viewed(ir, maker).is_some());
    let interferes = |user: OpId| {
        let is_other = user != read.0 && user != write.0 && ir.encloses(loop_op, user);
        viewed(ir, user).is_some()
            || is_other && !Transfer::of(ir, user).is_some_and(|other| are_apart(ir, &to, &other))
    };
    from.covers_same(&to) && ir.parent_op(write.0) == Some(loop_op) && !is_view && !ir.users(from.base).any(interferes)
}

fn are_apart(ir: &Ir, a: &Transfer, b: &Transfer) -> bool {
    let mut extents = a.chunk().into_iter().zip(b.chunk());
    let is_fixed = !a.vector_type.is_scalable() && !b.vector_type.is_scalable();
    is_fixed
        && a.indices
            .iter()
            .zip(&b.indices)
            .zip(&mut extents)
            .any(|((&a, &b), (a_extent, b_extent))| exceeds_by(ir, b, a, a_extent) || exceeds_by(ir, a, b, b_extent))
}
