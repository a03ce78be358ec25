//! Edits that many rewrites make: replacing ops, dropping operands and results, inlining and splitting blocks.

use handhold_dialects::common::{Index, result_type};
use handhold_ir::{BlockId, Ir, NewOp, OpDef, OpId, OpState, Point, Rewriter, Type, ValueId};

use crate::build::Build;

/// Replaces `op` by `values`, each cast to the type of the result that it stands for if it has another.
pub(crate) fn replace_with_casts(rewriter: &mut Rewriter, op: impl Into<OpId>, values: &[ValueId]) -> Option<()> {
    let op = op.into();
    let types = rewriter.types(rewriter.results(op));
    let values: Vec<ValueId> = values.iter().zip(types).map(|(&value, ty)| rewriter.cast_tensor(value, ty)).collect();
    replace(rewriter, op, &values)
}

/// As [`replace_with_casts`], with the results of `new`.
pub(crate) fn replace_with_cast_op(rewriter: &mut Rewriter, op: impl Into<OpId>, new: impl Into<OpId>) -> Option<()> {
    let values = rewriter.results(new.into()).to_vec();
    replace_with_casts(rewriter, op, &values)
}

/// [`Rewriter::replace_op`], as the last line of a pattern.
pub(crate) fn replace(rewriter: &mut Rewriter, op: impl Into<OpId>, values: &[ValueId]) -> Option<()> {
    rewriter.replace_op(op, values);
    Some(())
}

/// As [`replace`], for an op that nothing takes the place of: handles drop it, and look for no heir.
pub(crate) fn dissolve(rewriter: &mut Rewriter, op: OpId, values: &[ValueId]) -> Option<()> {
    rewriter.results(op).to_vec().into_iter().zip(values).for_each(|(old, &new)| rewriter.replace_uses(old, new));
    rewriter.erase_op(op);
    Some(())
}

/// [`Rewriter::replace_op_with`], as the last line of a pattern.
pub(crate) fn replace_with(rewriter: &mut Rewriter, op: impl Into<OpId>, new: impl Into<OpId>) -> Option<()> {
    rewriter.replace_op_with(op, new);
    Some(())
}

/// Ends a pattern that does not match unless `condition` holds.
pub(crate) fn when(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// The items that `dropped` does not mark.
pub(crate) fn without<T: Copy>(items: &[T], dropped: &[bool]) -> Vec<T> {
    items.iter().zip(dropped).filter(|(_, dropped)| !**dropped).map(|(&item, _)| item).collect()
}

/// The parts of `op`, for an op of the kind `def`, with those of the attributes that such an op declares.
pub(crate) fn parts_as(ir: &Ir, op: OpId, def: &'static OpDef) -> NewOp {
    let attrs = ir.attrs(op).entries().iter().copied().filter(|(key, _)| def.is_inherent(key)).collect();
    NewOp { def, attrs, ..ir.parts(op) }
}

/// Makes an op like `op`, just before it, that has other result types and takes over its regions.
pub(crate) fn with_result_types(rewriter: &mut Rewriter, op: OpId, types: &[Type]) -> OpId {
    let regions = rewriter.regions(op).to_vec();
    let fresh = regions.iter().map(|_| rewriter.create_region()).collect();
    let parts = NewOp { result_types: types.into(), regions: fresh, ..rewriter.parts(op) };
    let new = rewriter.at(Point::Before(op), |rewriter| rewriter.create(parts));
    regions
        .into_iter()
        .enumerate()
        .for_each(|(number, region)| rewriter.move_blocks(region, rewriter.regions(new)[number]));
    new
}

/// Replaces `op` by `new`, which has only those of its results that `dropped` does not mark. The others must be unused.
pub(crate) fn replace_dropping_results(rewriter: &mut Rewriter, op: OpId, new: OpId, dropped: &[bool]) {
    if !dropped.contains(&true) {
        return rewriter.replace_op_with(op, new);
    }
    for (old, kept) in without(rewriter.results(op), dropped).into_iter().zip(rewriter.results(new).to_vec()) {
        rewriter.replace_uses(old, kept);
    }
    rewriter.name_heir(op, new);
    rewriter.erase_op(op);
}

pub(crate) fn add_operands(rewriter: &mut Rewriter, op: OpId, more: &[ValueId]) {
    let operands = [rewriter.operands(op), more].concat();
    rewriter.set_operands(op, &operands);
}

/// Removes the operands of `op` that `dropped` marks, counting from its operand `first`.
pub(crate) fn drop_operands(rewriter: &mut Rewriter, op: OpId, first: usize, dropped: &[bool]) {
    let (head, tail) = rewriter.operands(op).split_at(first);
    let operands = [head, &without(tail, dropped)].concat();
    rewriter.set_operands(op, &operands);
}

/// Removes the unused arguments of `block` that `dropped` marks, counting from its argument `first`.
pub(crate) fn drop_arguments(rewriter: &mut Rewriter, block: BlockId, first: usize, dropped: &[bool]) {
    (0..dropped.len())
        .rev()
        .filter(|&number| dropped[number])
        .for_each(|number| rewriter.erase_argument(block, first + number));
}

/// Moves the ops of `block` before `op`, with `arguments` in the place of its own, and gives what it yielded.
pub(crate) fn inline_before(rewriter: &mut Rewriter, block: BlockId, op: OpId, arguments: &[ValueId]) -> Vec<ValueId> {
    let terminator = rewriter.last_op(block);
    rewriter.inline_block(block, Point::Before(op), arguments);
    let yielded = terminator.map_or(Vec::new(), |terminator| rewriter.operands(terminator).to_vec());
    terminator.into_iter().for_each(|terminator| rewriter.erase_op(terminator));
    yielded
}

/// Replaces `op` by the ops of `block`, one of its own, and by what that yields.
pub fn replace_by_block(rewriter: &mut Rewriter, op: OpId, block: BlockId, arguments: &[ValueId]) -> Option<()> {
    let yielded = inline_before(rewriter, block, op, arguments);
    replace(rewriter, op, &yielded)
}

/// Splits the block after `op`, puts `between` between the two parts, and gives the second.
pub(crate) fn split_block_after(ir: &mut Ir, op: OpId, between: &[BlockId]) -> Option<BlockId> {
    let (block, region, new) = (ir.parent_block(op)?, ir.parent_region(op)?, ir.create_block());
    let position = ir.block_position(block)?;
    // The shorter part moves, so that splitting a long block again and again takes linear time in any order.
    let (mut before, mut after) = (Some(op), Some(op));
    while let Some((earlier, later)) = before.zip(after) {
        (before, after) = (ir.previous_op(earlier), ir.next_op(later));
    }
    let moves_head = after.is_some() && position > 0 && ir.arguments(block).is_empty();
    between.iter().rev().for_each(|&moved| ir.detach_block(moved));
    let (start, added) = if moves_head { (position, [&[new], between]) } else { (position + 1, [between, &[new]]) };
    added.concat().into_iter().enumerate().for_each(|(offset, moved)| ir.insert_block(region, start + offset, moved));
    if !moves_head {
        while let Some(next) = ir.next_op(op) {
            ir.move_op(next, Point::End(new));
        }
        return Some(new);
    }
    for branch in Vec::from_iter(ir.branches_to(block)) {
        let successors =
            Vec::from_iter(ir.successors(branch).iter().map(|&next| if next == block { new } else { next }));
        ir.set_successors(branch, &successors);
    }
    while ir.parent_block(op) == Some(block) {
        ir.move_op(ir.first_op(block)?, Point::End(new));
    }
    Some(block)
}

/// A copy of `op`, with its blocks, whose result type has the constants among the sizes in `field`, if there are any.
pub(crate) fn with_static_sizes(rewriter: &mut Rewriter, op: OpId, field: &str) -> Option<OpId> {
    let (def, ty, dynamic) = (rewriter.def(op), result_type(rewriter, op), rewriter.field_values(op, field));
    let sizes: Vec<Index> =
        Index::join(ty.shape(), dynamic).into_iter().map(|size| size.folded_from(rewriter, 0)).collect();
    when(Index::values(&sizes).len() < dynamic.len())?;
    let mut state = OpState::of(rewriter, op);
    state.set_operands(def.field_index(field)?, &Index::values(&sizes));
    state.set_result_types(def.field_index("result")?, &[ty.with_shape(&Index::statics(&sizes))]);
    let new = state.create(rewriter).ok()?;
    for (from, to) in rewriter.regions(op).to_vec().into_iter().zip(rewriter.regions(new).to_vec()) {
        rewriter.move_blocks(from, to);
    }
    Some(new)
}

pub(crate) fn replace_if_same_type(rewriter: &mut Rewriter, op: OpId, values: &[ValueId]) -> Option<()> {
    (rewriter.types(values) == rewriter.types(rewriter.results(op)) && values != rewriter.results(op))
        .then(|| rewriter.replace_op(op, values))
}
