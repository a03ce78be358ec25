//! The canonicalization patterns of `cf`.

use handhold_dialects::cf::{Assert, Branch, CondBranch, Edge, Switch, edges, set_edges};
use handhold_dialects::ub;
use handhold_ir::{Attr, BlockId, Ir, OpId, Point, Rewriter, Type, Use, ValueId};

use crate::Pattern;
use crate::build::Build;
use crate::edit::{replace_with, when};

pub(super) static PATTERNS: &[Pattern] = &[
    Pattern::on::<Assert>("erase-assertion-that-holds", |rewriter, op| {
        rewriter.constant(Assert(op).condition(rewriter))?.as_bool()?.then(|| rewriter.erase_op(op))
    }),
    Pattern::on::<Branch>("merge-block-into-its-only-predecessor", merge_successor),
    Pattern::on::<Branch>("skip-block-that-only-branches", skip_forwarding_blocks),
    Pattern::on::<CondBranch>("branch-on-constant", |rewriter, op| {
        take_edge(rewriter, op, usize::from(!rewriter.constant(rewriter.operands(op)[0])?.as_bool()?))
    }),
    Pattern::on::<CondBranch>("skip-block-that-only-branches", skip_forwarding_blocks),
    Pattern::on::<CondBranch>("select-arguments-of-one-successor", one_successor),
    Pattern::on::<CondBranch>("branch-as-predecessor-did", |rewriter, op| {
        take_edge(rewriter, op, same_test_before(rewriter, op)?.1)
    }),
    Pattern::on::<CondBranch>("use-known-condition-in-successor", propagate_condition),
    Pattern::on::<CondBranch>("avoid-unreachable-successor", |rewriter, op| {
        let is_unreachable =
            |&block: &BlockId| rewriter.first_op(block).is_some_and(|first| rewriter.is::<ub::Unreachable>(first));
        take_edge(rewriter, op, 1 - rewriter.successors(op).iter().position(is_unreachable)?)
    }),
    Pattern::on::<Switch>("branch-to-only-case", |rewriter, op| {
        (rewriter.successors(op).len() == 1).then(|| take_edge(rewriter, op, 0))?
    }),
    Pattern::on::<Switch>("drop-cases-that-equal-default", |rewriter, op| {
        let default = edges(rewriter, op)?.swap_remove(0);
        retain_cases(rewriter, op, |_, edge| *edge != default)
    }),
    Pattern::on::<Switch>("switch-on-constant", |rewriter, op| {
        take_case(rewriter, op, rewriter.constant(rewriter.operands(op)[0])?)
    }),
    Pattern::on::<Switch>("skip-block-that-only-branches", skip_forwarding_blocks),
    Pattern::on::<Switch>("switch-as-predecessor-did", |rewriter, op| {
        let (earlier, edge) = same_test_before(rewriter, op)?;
        let values = case_values(rewriter, earlier);
        match edge.checked_sub(1) {
            Some(case) => take_case(rewriter, op, values[case]),
            None => retain_cases(rewriter, op, |value, _| !values.contains(&value)),
        }
    }),
];

/// The branch that leads to `block` and the number of its edge, if there is exactly one such edge.
fn only_edge_to(ir: &Ir, block: BlockId) -> Option<(OpId, usize)> {
    let mut found = edges_to(ir, block);
    found.next().filter(|_| found.next().is_none())
}

fn edges_to(ir: &Ir, block: BlockId) -> impl Iterator<Item = (OpId, usize)> {
    ir.branches_to(block).flat_map(move |branch| {
        ir.successors(branch)
            .iter()
            .enumerate()
            .filter(move |(_, next)| **next == block)
            .map(move |(edge, _)| (branch, edge))
    })
}

fn jump(rewriter: &mut Rewriter, op: OpId, (block, arguments): &Edge) -> Option<()> {
    let branch = Branch::build().arguments(arguments).dest(*block).create(rewriter);
    replace_with(rewriter, op, branch)
}

fn take_edge(rewriter: &mut Rewriter, op: OpId, edge: usize) -> Option<()> {
    jump(rewriter, op, edges(rewriter, op)?.get(edge)?)
}

fn merge_successor(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (own, (next, arguments)) = (rewriter.parent_block(op)?, edges(rewriter, op)?.swap_remove(0));
    let is_cyclic = own == next || arguments.iter().any(|&argument| rewriter.value_block(argument) == Some(next));
    only_edge_to(rewriter, next).filter(|_| !is_cyclic)?;
    rewriter.erase_op(op);
    rewriter.inline_block(next, Point::End(own), &arguments);
    Some(())
}

/// Where `edge` leads on to, if its block does nothing but branch there.
fn forwarded(ir: &Ir, (block, passed): &Edge) -> Option<Edge> {
    let only_branch = |block: BlockId| ir.cast::<Branch>(ir.first_op(block)?);
    let (branch, arguments) = (only_branch(*block)?, ir.arguments(*block));
    when(arguments.iter().all(|&argument| ir.users(argument).all(|user| user == branch.0)))?;
    // A cycle of such blocks would be followed forever.
    let chain = std::iter::successors(Some(branch), |link| only_branch(link.dest(ir)));
    let block_count = ir.blocks(ir.block_region(*block)?).len();
    when(chain.take(block_count + 1).count() <= block_count)?;
    let translate =
        |value: &ValueId| arguments.iter().position(|own| own == value).map_or(*value, |position| passed[position]);
    Some((branch.dest(ir), branch.arguments(ir).iter().map(translate).collect()))
}

fn skip_forwarding_blocks(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    when(rewriter.successors(op).iter().any(|&block| rewriter.first_op(block) == rewriter.last_op(block)))?;
    let old = edges(rewriter, op)?;
    let new: Vec<Edge> = old.iter().map(|edge| forwarded(rewriter, edge).unwrap_or_else(|| edge.clone())).collect();
    (new != old).then(|| set_edges(rewriter, op, &new))
}

fn one_successor(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    when(CondBranch(op).true_dest(rewriter) == CondBranch(op).false_dest(rewriter))?;
    let [(block, if_true), (_, if_false)] = edges(rewriter, op)?.try_into().ok()?;
    when(if_true == if_false || edges_to(rewriter, block).all(|(branch, _)| branch == op))?;
    let condition = CondBranch(op).condition(rewriter);
    let choose = |(yes, no)| if yes == no { yes } else { rewriter.select(condition, yes, no) };
    let arguments = if_true.into_iter().zip(if_false).map(choose).collect();
    jump(rewriter, op, &(block, arguments))
}

/// The only edge into the block of `op`, if it comes from a branch of the same kind on the same value.
fn same_test_before(ir: &Ir, op: OpId) -> Option<(OpId, usize)> {
    let is_same = |&(earlier, _): &(OpId, usize)| {
        earlier != op && ir.def(earlier) == ir.def(op) && ir.operands(earlier)[0] == ir.operands(op)[0]
    };
    only_edge_to(ir, ir.parent_block(op)?).filter(is_same)
}

fn propagate_condition(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (condition, mut changed) = (CondBranch(op).condition(rewriter), None);
    for (block, value) in [(CondBranch(op).true_dest(rewriter), true), (CondBranch(op).false_dest(rewriter), false)] {
        let uses_in = |user: OpId| (0..rewriter.operands(user).len()).map(move |index| Use::new(user, index));
        let uses = only_edge_to(rewriter, block).into_iter().flat_map(|_| rewriter.ops_in(block)).flat_map(uses_in);
        let uses: Vec<Use> = uses.filter(|&at| rewriter.operand(at) == condition).collect();
        if !uses.is_empty() {
            let constant = rewriter.constant_value(Attr::bool(value));
            uses.into_iter().for_each(|at| rewriter.set_operand(at, constant));
            changed = Some(());
        }
    }
    changed
}

fn case_values(ir: &Ir, switch: OpId) -> Vec<Attr> {
    Switch(switch).case_values(ir).and_then(Attr::as_dense).map_or(Vec::new(), |values| values.elements().collect())
}

fn take_case(rewriter: &mut Rewriter, op: OpId, value: Attr) -> Option<()> {
    value.as_big_int()?;
    take_edge(rewriter, op, case_values(rewriter, op).iter().position(|&case| case == value).map_or(0, |case| case + 1))
}

fn retain_cases(rewriter: &mut Rewriter, op: OpId, keep: impl Fn(Attr, &Edge) -> bool) -> Option<()> {
    let mut all = edges(rewriter, op)?;
    let cases = case_values(rewriter, op).into_iter().zip(all.split_off(1));
    let (values, kept): (Vec<Attr>, Vec<Edge>) = cases.filter(|(value, edge)| keep(*value, edge)).unzip();
    when(kept.len() + 1 < rewriter.successors(op).len())?;
    all.extend(kept);
    set_edges(rewriter, op, &all);
    match values.first().and_then(|first| first.ty()) {
        Some(ty) => rewriter.set_attr(op, "case_values", Attr::dense(Type::vector(&[values.len() as i64], ty), values)),
        None => rewriter.remove_attr(op, "case_values"),
    }
    Some(())
}
