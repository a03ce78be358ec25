//! The canonicalization patterns of `scf.while`.

use handhold_dialects::arith::CmpI;
use handhold_dialects::scf::{Condition, While};
use handhold_ir::{Attr, Ir, OpId, Rewriter, ValueId};

use crate::Pattern;
use crate::build::Build;
use crate::edit::{drop_arguments, drop_operands, replace, replace_dropping_results, when, with_result_types, without};

pub(crate) const PATTERNS: &[Pattern] = &[
    Pattern::on::<While>("drop-idle-inits", drop_idle_inits),
    Pattern::on::<While>("condition-holds-in-body", condition_holds),
    Pattern::on::<While>("comparison-holds-in-body", comparison_holds),
    Pattern::on::<While>("drop-idle-results", drop_idle_results),
    Pattern::on::<While>("align-arguments", align_arguments),
];

/// The values that flow around the loop.
struct Flow {
    condition: Condition,
    end: OpId,
    before: Vec<ValueId>,
    forwarded: Vec<ValueId>,
    after: Vec<ValueId>,
}

fn flow(ir: &Ir, op: OpId) -> Option<Flow> {
    let (before, after) = (While(op).before(ir), While(op).after(ir));
    let condition = Condition(ir.last_op(before)?);
    let forwarded = condition.values(ir).to_vec();
    Some(Flow {
        condition,
        end: ir.last_op(after)?,
        before: ir.arguments(before).to_vec(),
        forwarded,
        after: ir.arguments(after).to_vec(),
    })
}

/// Drops the arguments of the first region that are unused, or that never change.
fn drop_idle_inits(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let Flow { end, before, forwarded, after, .. } = flow(rewriter, op)?;
    let (inits, yielded) = (rewriter.operands(op).to_vec(), rewriter.operands(end).to_vec());
    let is_idle = |number: usize| {
        let origin = after
            .iter()
            .position(|&argument| argument == yielded[number])
            .map_or(yielded[number], |position| forwarded[position]);
        let is_round_trip = origin == before[number] && after.contains(&yielded[number]);
        !rewriter.has_uses(before[number]) || origin == inits[number] || is_round_trip
    };
    let dropped = Some((0..inits.len()).map(is_idle).collect::<Vec<_>>()).filter(|dropped| dropped.contains(&true))?;
    (0..inits.len())
        .filter(|&number| dropped[number])
        .for_each(|number| rewriter.replace_uses(before[number], inits[number]));
    drop_operands(rewriter, end, 0, &dropped);
    drop_operands(rewriter, op, 0, &dropped);
    drop_arguments(rewriter, While(op).before(rewriter), 0, &dropped);
    Some(())
}

/// Drops the forwarded values that come from outside, that repeat another, or that nothing uses.
fn drop_idle_results(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (Flow { condition, forwarded, after, .. }, results) = (flow(rewriter, op)?, rewriter.results(op).to_vec());
    for (number, &value) in forwarded.iter().enumerate() {
        let first = forwarded.iter().position(|&other| other == value)?;
        let (inside, outside) =
            if rewriter.is_defined_inside(value, op) { (after[first], results[first]) } else { (value, value) };
        if inside != after[number] {
            rewriter.replace_uses(after[number], inside);
            rewriter.replace_uses(results[number], outside);
        }
    }
    let is_unused =
        |(&argument, &result): (&ValueId, &ValueId)| !rewriter.has_uses(argument) && !rewriter.has_uses(result);
    let dropped = Some(after.iter().zip(&results).map(is_unused).collect::<Vec<_>>())
        .filter(|dropped| dropped.contains(&true))?;
    drop_operands(rewriter, condition.0, 1, &dropped);
    drop_arguments(rewriter, While(op).after(rewriter), 0, &dropped);
    let new = with_result_types(rewriter, op, &without(&rewriter.types(&results), &dropped));
    replace_dropping_results(rewriter, op, new, &dropped);
    Some(())
}

fn condition_holds(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let Flow { condition, forwarded, after, .. } = flow(rewriter, op)?;
    let is_condition =
        |&number: &usize| forwarded[number] == condition.condition(rewriter) && rewriter.has_uses(after[number]);
    let (number, truth) = ((0..after.len()).find(is_condition)?, rewriter.constant_value(Attr::bool(true)));
    rewriter.replace_uses(after[number], truth);
    Some(())
}

/// The body need not repeat the comparison that let it run.
fn comparison_holds(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let Flow { condition, forwarded, after, .. } = flow(rewriter, op)?;
    let test = rewriter.defined_by::<CmpI>(condition.condition(rewriter))?;
    let origin = |value: ValueId| {
        after.iter().position(|&argument| argument == value).map_or(value, |position| forwarded[position])
    };
    let outcome = |user: OpId| {
        let repeat = rewriter.cast::<CmpI>(user).filter(|_| {
            rewriter.operands(user).iter().copied().map(origin).eq(rewriter.operands(test.0).iter().copied())
        })?;
        let (known, asked) = (test.predicate(rewriter), repeat.predicate(rewriter));
        (asked == known || asked == known.inverse()).then_some((user, asked == known))
    };
    let (repeat, truth) = after.iter().flat_map(|&argument| rewriter.users(argument)).find_map(outcome)?;
    let truth = rewriter.constant_value(Attr::bool(truth));
    replace(rewriter, repeat, &[truth])
}

/// If the first region forwards its own arguments in another order, the results are reordered instead.
fn align_arguments(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let Flow { condition, before, forwarded, after, .. } = flow(rewriter, op)?;
    when(
        before != forwarded
            && before.len() == forwarded.len()
            && before.iter().all(|argument| forwarded.contains(argument)),
    )?;
    let sources: Vec<usize> =
        forwarded.iter().filter_map(|value| before.iter().position(|argument| argument == value)).collect();
    let (block, types, loc) = (While(op).after(rewriter), rewriter.types(&before), rewriter.new_loc);
    condition.edit(rewriter).values(&before).update(rewriter);
    let aligned: Vec<ValueId> = types.iter().map(|&ty| rewriter.add_argument(block, ty, loc)).collect();
    after.iter().zip(&sources).for_each(|(&old, &source)| rewriter.replace_uses(old, aligned[source]));
    drop_arguments(rewriter, block, 0, &vec![true; after.len()]);
    let new = with_result_types(rewriter, op, &types);
    replace(rewriter, op, &sources.iter().map(|&source| rewriter.results(new)[source]).collect::<Vec<_>>())
}
