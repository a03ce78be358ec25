//! Changes where buffers are allocated, and how large they are.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::memref::*;
use handhold_ir::{Dominance, Ir, NewOp, OpId, Point, Rewriter, Traits, Type, ValueId};

use super::element_bytes;
use super::views::{reduced_type, reduced_view};
use crate::Pattern;
use crate::build::{Build, d};
use crate::edit::{replace, replace_with, when};
use crate::names::free_symbol;
use crate::tensor::independent_bounds;

/// The type of the view that `op` would make of a `source`, if it is an op that views any layout.
fn view_type(ir: &Ir, op: OpId, source: Type) -> Option<Type> {
    if let Some(view) = ir.cast::<SubView>(op) {
        return reduced_type(source, &Slice::of(ir, op), &view.dropped_dims(ir)?);
    }
    if let Some(expand) = ir.cast::<ExpandShape>(op) {
        return expanded_type(source, ir.ty(expand.result(ir)).shape(), &expand.reassociation(ir));
    }
    collapsed_type(source, &ir.cast::<CollapseShape>(op)?.reassociation(ir), false)
}

/// Replaces the uses of `op` by `new`, which has another layout, and carries that through its views.
/// Fails if a user minds.
fn replace_all(rewriter: &mut Rewriter, op: OpId, new: ValueId) -> Option<()> {
    let (mut pending, mut replaced) = (vec![(op, new)], Vec::new());
    while let Some((op, new)) = pending.pop() {
        let old = rewriter.results(op)[0];
        let (users, source): (Vec<OpId>, Type) = (rewriter.users(old).collect(), rewriter.ty(new));
        let retyped = |&user: &OpId| view_type(rewriter, user, source);
        let types: Vec<Option<Type>> = users.iter().map(retyped).collect();
        rewriter.replace_uses(old, new);
        for (user, ty) in users.into_iter().zip(types) {
            let Some(ty) = ty else {
                when(!rewriter.has(user, Traits::TERMINATOR) && rewriter.loop_inits(user).is_empty())?;
                handhold_ir::verify_ops(rewriter, &[user])
                    .and_then(|()| handhold_ir::verify_symbol_uses(rewriter, user))
                    .ok()?;
                continue;
            };
            let parts = NewOp { result_types: [ty][..].into(), ..rewriter.parts(user) };
            let view = rewriter.at(Point::Before(user), |rewriter| rewriter.create(parts));
            rewriter.name_heir(user, view);
            replaced.push(user);
            pending.push((user, rewriter.results(view)[0]));
        }
    }
    replaced.into_iter().for_each(|op| rewriter.erase_op(op));
    Some(())
}

fn enclosing_loop(ir: &Ir, op: OpId) -> Option<OpId> {
    ir.ancestors(op).find(|&outer| ir.is_loop(outer))
}

/// Whether all that uses the buffer is in a loop, but for its release.
pub fn is_used_in_loops(ir: &Ir, alloc: Alloc) -> bool {
    ir.users(alloc.result(ir)).all(|user| ir.is::<Dealloc>(user) || enclosing_loop(ir, user).is_some())
}

/// Makes `factor` buffers of one, which the iterations of the loop that uses it take in turn.
///
/// Unless `is_trusted`, each iteration must begin by copying over the whole buffer.
pub fn multibuffer(rewriter: &mut Rewriter, alloc: Alloc, factor: i64, is_trusted: bool) -> Option<OpId> {
    rewriter.focus(alloc.0);
    rewriter.attempt(|rewriter| rotate(rewriter, alloc, factor, is_trusted).ok_or(())).ok()
}

fn rotate(rewriter: &mut Rewriter, alloc: Alloc, factor: i64, is_trusted: bool) -> Option<OpId> {
    let (buffer, mut dominance) = (alloc.result(rewriter), Dominance::default());
    let (frees, users): (Vec<OpId>, Vec<OpId>) = rewriter.users(buffer).partition(|&user| rewriter.is::<Dealloc>(user));
    let loop_op = users.iter().find_map(|&first| {
        let loop_op = enclosing_loop(rewriter, first)?;
        let overwrites = rewriter.cast::<Copy>(first).is_some_and(|copy| copy.target(rewriter) == buffer);
        let mut follows = |&user: &OpId| user == first || dominance.op_dominates(rewriter, first, user);
        let is_private = is_trusted || overwrites && users.iter().all(&mut follows);
        (is_private && users.iter().all(|&user| rewriter.encloses(loop_op, user))).then_some(loop_op)
    })?;
    let (&[variable], _) = rewriter.loop_arguments(loop_op) else { return None };
    let [lower, _, step] = match rewriter.cast::<handhold_dialects::affine::For>(loop_op) {
        Some(counted) => [counted.lower_map(rewriter).as_constant()?, 0, counted.step(rewriter)].map(Index::Static),
        None => crate::bounds::induction_range(rewriter, loop_op, variable)?,
    };
    let ty = Some(rewriter.ty(buffer)).filter(|ty| ty.has_static_shape() && rewriter.ty(variable).is_index())?;
    let all = Type::memref_with(&[&[factor], ty.shape()].concat(), ty.element(), None, ty.memory_space());
    when(!rewriter.encloses(loop_op, alloc.0))?;
    let new = alloc.edit(rewriter).symbols(&[]).result(all).create(rewriter);
    let first = rewriter.children(loop_op).next()?;
    rewriter.set_before(first);
    let turn = rewriter.apply_op((d(0) - d(1)).floor_div(d(2)).modulo(factor), &[variable.into(), lower, step]);
    let mut slice = Slice::at_origin(Index::from_statics(all.shape()));
    (slice.offsets[0], slice.sizes[0]) = (turn.into(), Index::Static(1));
    let view =
        reduced_view(rewriter, new.result(rewriter), &slice, &Vec::from_iter((0..all.rank()).map(|dim| dim == 0)))?;
    let whole = new.result(rewriter);
    frees.into_iter().for_each(|free| rewriter.set_operands(free, &[whole]));
    replace_all(rewriter, alloc.0, view)?;
    rewriter.erase_op(alloc.0);
    Some(new.0)
}

/// Replaces the uses of an `alloca` by a view of one whose sizes do not depend on `varying`.
/// Gives the op that now makes the buffer.
pub fn make_independent(rewriter: &mut Rewriter, alloca: Alloca, varying: &[ValueId]) -> Option<OpId> {
    rewriter.focus(alloca.0);
    let enlarge = |rewriter: &mut Rewriter| {
        let ty = rewriter.ty(alloca.result(rewriter));
        let old = Index::join(ty.shape(), alloca.dynamic_sizes(rewriter));
        let Some(sizes) = Some(independent_bounds(rewriter, &old, varying)?).filter(|sizes| *sizes != old) else {
            return Some(alloca.0);
        };
        let large =
            alloca.edit(rewriter).dynamic_sizes(&Index::values(&sizes)).result(ty.with_shape(&Index::statics(&sizes)));
        let large = large.create(rewriter).result(rewriter);
        let view = rewriter.slice(large, &Slice::at_origin(old));
        replace_all(rewriter, alloca.0, view)?;
        rewriter.defining_op(view)
    };
    rewriter.attempt(|rewriter| enlarge(rewriter).ok_or(())).ok()
}

/// Replaces an `alloca` of a static shape by a new private global. Gives the op that gets it, and the global.
pub fn alloca_to_global(rewriter: &mut Rewriter, alloca: Alloca) -> Option<(GetGlobal, Global)> {
    let ty = Some(rewriter.ty(alloca.result(rewriter))).filter(|ty| ty.has_static_shape())?;
    let table = rewriter.nearest_symbol_table(alloca.0)?;
    let (name, body) = (free_symbol(rewriter, table, "alloca"), rewriter.child_blocks(table).next()?);
    rewriter.focus(alloca.0);
    let global = Global::build().sym_name(&name).sym_visibility(Some("private")).ty(ty);
    let global = rewriter.at(Point::End(body), |rewriter| global.create(rewriter));
    let get = GetGlobal::build().name(&name).result(ty).create(rewriter);
    rewriter.replace_op_with(alloca, get);
    Some((get, global))
}

/// Moves to the stack each buffer of less than `limit` bytes that is freed in the block that allocates it.
/// A limit of 0 is none.
pub fn to_stack(limit: usize) -> Pattern {
    Pattern::with_limit::<Alloc>("allocate-on-stack", move_to_stack, limit)
}

fn move_to_stack(rewriter: &mut Rewriter, op: OpId, limit: usize) -> Option<()> {
    let (alloc, buffer) = (Alloc(op), Alloc(op).result(rewriter));
    let bytes = |ty: Type| ty.element_count()?.checked_mul(element_bytes(ty.element())?);
    when(limit == 0 || (bytes(rewriter.ty(buffer))? as usize) < limit)?;
    let free = rewriter
        .users(buffer)
        .find(|&user| rewriter.is::<Dealloc>(user) && rewriter.parent_block(user) == rewriter.parent_block(op))?;
    when(rewriter.ty(buffer).has_static_shape())?;
    let alloca =
        Alloca::build().dynamic_sizes(&[]).symbols(alloc.symbols(rewriter)).alignment(alloc.alignment(rewriter));
    let alloca = alloca.result(rewriter.ty(buffer)).create(rewriter);
    replace(rewriter, free, &[])?;
    replace_with(rewriter, op, alloca)
}
