//! Replacements that many patterns make.

use handhold_ir::{BlockId, NewOp, OpId, Point, Rewriter, Type, ValueId};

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
