//! The canonicalization patterns of `scf.if`, `scf.index_switch` and `scf.execute_region`.

use handhold_dialects::arith::complement_of;
use handhold_dialects::common::yielded;
use handhold_dialects::scf::{ExecuteRegion, If, IndexSwitch, Yield};
use handhold_ir::{Attr, BlockId, Ir, OpId, Point, Rewriter, Traits, Use, ValueId};

use crate::Pattern;
use crate::arithmetic::{arith, not};
use crate::build::Build;
use crate::edit::{
    dissolve, drop_operands, replace, replace_by_block, replace_dropping_results, when, with_result_types, without,
};

pub(crate) const PATTERNS: &[Pattern] = &[
    Pattern::on::<If>("combine-ifs", combine_with_previous),
    Pattern::on::<If>("combine-nested-ifs", combine_nested),
    Pattern::on::<If>("propagate-condition", propagate_condition),
    Pattern::on::<If>("if-to-select", hoist_selects),
    Pattern::on::<If>("drop-empty-else", drop_empty_else),
    Pattern::on::<If>("decide-if", decide_if),
    Pattern::on::<If>("drop-unused-results", drop_unused_results),
    Pattern::on::<If>("if-yields-condition", yield_condition),
    Pattern::on::<IndexSwitch>("decide-switch", decide_switch),
    Pattern::on::<IndexSwitch>("forward-results", forward_results),
    Pattern::on::<IndexSwitch>("drop-unused-results", drop_unused_results),
    Pattern::on::<ExecuteRegion>("inline-region", inline_region),
    Pattern::on::<ExecuteRegion>("forward-results", forward_results),
    Pattern::on::<ExecuteRegion>("drop-unused-results", drop_unused_results),
];

fn yields(ir: &Ir, op: OpId) -> Vec<OpId> {
    ir.child_blocks(op).filter_map(|block| ir.last_op(block)).filter(|&last| ir.is::<Yield>(last)).collect()
}

fn only_yields(ir: &Ir, block: BlockId) -> bool {
    ir.ops_before_terminator(block).next().is_none()
}

/// What the two branches yield for each result.
fn choices(ir: &Ir, op: If) -> Vec<(ValueId, ValueId)> {
    let otherwise = op.else_block(ir).map_or(&[][..], |block| yielded(ir, block));
    yielded(ir, op.then_block(ir)).iter().copied().zip(otherwise.iter().copied()).collect()
}

fn drop_unused_results(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let unused: Vec<bool> = rewriter.results(op).iter().map(|&result| !rewriter.has_uses(result)).collect();
    when(unused.contains(&true))?;
    yields(rewriter, op).into_iter().for_each(|end| drop_operands(rewriter, end, 0, &unused));
    let new = with_result_types(rewriter, op, &without(&rewriter.types(rewriter.results(op)), &unused));
    replace_dropping_results(rewriter, op, new, &unused);
    Some(())
}

/// Has each used result that `replacement` gives a value for hand its uses to that.
fn replace_results(
    rewriter: &mut Rewriter,
    op: OpId,
    mut replacement: impl FnMut(&mut Rewriter, usize) -> Option<ValueId>,
) -> Option<()> {
    let mut changed = None;
    for (number, result) in rewriter.results(op).to_vec().into_iter().enumerate() {
        if let Some(value) = rewriter.has_uses(result).then(|| replacement(rewriter, number)).flatten() {
            rewriter.replace_uses(result, value);
            changed = Some(());
        }
    }
    changed
}

/// A result for which every way out yields one value from outside is that value.
fn forward_results(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let ends = yields(rewriter, op);
    replace_results(rewriter, op, |ir, number| {
        let value = ir.operands(*ends.first()?)[number];
        (!ir.is_defined_inside(value, op) && ends.iter().all(|&end| ir.operands(end)[number] == value)).then_some(value)
    })
}

pub(in crate::canonicalize) fn drop_empty_else(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let block = rewriter.entry_block(rewriter.regions(op)[1]).filter(|&block| only_yields(rewriter, block))?;
    rewriter.results(op).is_empty().then(|| rewriter.erase_block(block))
}

fn decide_if(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let taken = usize::from(!rewriter.constant(If(op).condition(rewriter))?.as_bool()?);
    match rewriter.entry_block(rewriter.regions(op)[taken]) {
        Some(block) => replace_by_block(rewriter, op, block, &[]),
        None => dissolve(rewriter, op, &[]),
    }
}

fn decide_switch(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let value = rewriter.constant_int(IndexSwitch(op).arg(rewriter))?;
    let region = IndexSwitch(op).cases(rewriter).iter().position(|&case| case == value).map_or(0, |case| case + 1);
    replace_by_block(rewriter, op, rewriter.entry_block(rewriter.regions(op)[region])?, &[])
}

fn select(rewriter: &mut Rewriter, condition: ValueId, (yes, no): (ValueId, ValueId)) -> ValueId {
    if yes == no { yes } else { rewriter.select(condition, yes, no) }
}

fn hoist_selects(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (condition, choices) = (If(op).condition(rewriter), choices(rewriter, If(op)));
    rewriter.set_before(op);
    replace_results(rewriter, op, |rewriter, number| {
        let (yes, no) = choices[number];
        (!rewriter.is_defined_inside(yes, op)
            && !rewriter.is_defined_inside(no, op)
            && !is_condition(rewriter, (yes, no)))
        .then(|| select(rewriter, condition, (yes, no)))
    })
}

/// Whether the two are the boolean constants, in either order.
fn is_condition(ir: &Ir, (yes, no): (ValueId, ValueId)) -> bool {
    let truth = |value| ir.constant(value).and_then(Attr::as_bool);
    truth(yes).zip(truth(no)).is_some_and(|(yes, no)| yes != no)
}

fn yield_condition(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (condition, choices) = (If(op).condition(rewriter), choices(rewriter, If(op)));
    replace_results(rewriter, op, |rewriter, number| {
        when(is_condition(rewriter, choices[number]))?;
        if rewriter.constant(choices[number].0)?.as_bool()? {
            return Some(condition);
        }
        Some(not(rewriter, condition))
    })
}

/// Inside a branch, the condition is known.
fn propagate_condition(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let condition = Some(If(op).condition(rewriter)).filter(|&condition| rewriter.constant(condition).is_none())?;
    let mut inside: Vec<(Use, bool)> = Vec::new();
    for (block, truth) in rewriter.child_blocks(op).zip([true, false]) {
        let is_inside = |at: &Use| rewriter.ancestor_in_block(at.op, block).is_some();
        inside.extend(rewriter.uses(condition).filter(is_inside).map(|at| (at, truth)));
    }
    when(!inside.is_empty())?;
    for (at, truth) in inside {
        let known = rewriter.constant_value(Attr::bool(truth));
        rewriter.set_operand(at, known);
    }
    Some(())
}

fn is_negation(ir: &Ir, value: ValueId, of: ValueId) -> bool {
    complement_of(ir, value) == Some(of)
}

/// Two neighbouring conditionals on one condition, or on its negation, become one.
fn combine_with_previous(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let first = rewriter.cast::<If>(rewriter.previous_op(op)?)?;
    let (earlier, later) = (first.condition(rewriter), If(op).condition(rewriter));
    let is_negated = is_negation(rewriter, earlier, later) || is_negation(rewriter, later, earlier);
    when(earlier == later || is_negated)?;
    let types = [rewriter.types(first.results(rewriter)), rewriter.types(rewriter.results(op))].concat();
    let combined = with_result_types(rewriter, first.0, &types);
    for branch in 0..2 {
        let Some(next) = rewriter.entry_block(rewriter.regions(op)[branch ^ usize::from(is_negated)]) else { continue };
        let region = rewriter.regions(combined)[branch];
        let Some(block) = rewriter.entry_block(region) else {
            rewriter.append_block(region, next);
            continue;
        };
        let (own, end) = (yielded(rewriter, block).to_vec(), rewriter.last_op(block)?);
        for (result, &value) in first.results(rewriter).to_vec().into_iter().zip(&own) {
            rewriter.replace_uses_if(result, value, |ir, at| ir.ancestor_in_block(at.op, next).is_some());
        }
        let (all, last) = ([&own, yielded(rewriter, next)].concat(), rewriter.last_op(next)?);
        rewriter.erase_op(end);
        rewriter.inline_block(next, Point::End(block), &[]);
        rewriter.set_operands(last, &all);
    }
    let mut results = rewriter.results(combined).to_vec();
    let second = results.split_off(first.results(rewriter).len());
    rewriter.replace_op(first, &results);
    replace(rewriter, op, &second)
}

/// A conditional that holds nothing but another tests both conditions at once.
fn combine_nested(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (outer, body) = (If(op), If(op).then_block(rewriter));
    let inner = rewriter
        .cast::<If>(rewriter.first_op(body)?)
        .filter(|inner| rewriter.next_op(inner.0) == rewriter.last_op(body))?;
    when([outer, inner].iter().all(|op| op.else_block(rewriter).is_none_or(|block| only_yields(rewriter, block))))?;
    let (inner_choices, mut values, mut selected) = (choices(rewriter, inner), Vec::new(), Vec::new());
    for (number, (yes, no)) in choices(rewriter, outer).into_iter().enumerate() {
        match inner.results(rewriter).iter().position(|&result| result == yes) {
            Some(position) => values.push(Some(inner_choices[position]).filter(|choice| choice.1 == no)?.0),
            None => {
                values.push(yes);
                selected.push((number, (yes, no)));
            }
        }
    }
    let condition = outer.condition(rewriter);
    let both = arith!(rewriter, AndI(condition, inner.condition(rewriter)));
    for (number, choice) in selected {
        let value = select(rewriter, condition, choice);
        let result = rewriter.results(op)[number];
        rewriter.replace_uses(result, value);
    }
    rewriter.set_operand(Use::new(op, 0), both);
    let end = rewriter.last_op(body)?;
    rewriter.set_operands(end, &values);
    replace_by_block(rewriter, inner.0, inner.then_block(rewriter), &[])
}

fn inline_region(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    when(!ExecuteRegion(op).no_inline(rewriter))?;
    let blocks = rewriter.blocks(ExecuteRegion(op).body(rewriter)).to_vec();
    if let [only] = blocks[..] {
        return when(!yields(rewriter, op).is_empty()).and_then(|()| replace_by_block(rewriter, op, only, &[]));
    }
    let takes_blocks = |&parent: &OpId| rewriter.has(parent, Traits::FUNCTION) || rewriter.is::<ExecuteRegion>(parent);
    rewriter.parent_op(op).filter(takes_blocks)?;
    let results = crate::lower::lower_execute_region(rewriter, op)?;
    replace(rewriter, op, &results)
}
