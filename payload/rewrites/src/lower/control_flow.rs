//! Replaces each `scf` op by blocks and branches.

use handhold_dialects::arith::{IndexCast, IntPredicate};
use handhold_dialects::cf::{Branch, CondBranch, Switch};
use handhold_dialects::scf::{Condition, ExecuteRegion, For, Forall, If, IndexSwitch, Parallel, While, Yield};
use handhold_ir::{Attr, BlockId, Ir, Op, OpId, Point, Result, Rewriter, Type, ValueId};

use crate::arithmetic::arith;
use crate::bounds::Facts;
use crate::build::Build;
use crate::conversion::ConversionPattern;
use crate::edit::split_block_after;
use crate::fold::fold;
use crate::loops::{forall_to_parallel, to_nested_fors};

pub(super) fn lower_within(rewriter: &mut Rewriter, scope: OpId) -> Result {
    rewriter.attempt(|rewriter| {
        let mut ops = rewriter.pre_order(scope);
        ops.retain(|&op| rewriter.is::<Forall>(op) || rewriter.is::<Parallel>(op));
        for op in ops {
            let parallel = rewriter.cast(op).map_or(Ok(Parallel(op)), |forall| forall_to_parallel(rewriter, forall))?;
            to_nested_fors(rewriter, parallel.0)?;
        }
        // From the last on, so that splitting a block moves each op once.
        let mut ops = rewriter.pre_order(scope);
        ops.retain(|&op| lowers_to_branches(rewriter, op));
        ops.into_iter().rev().try_for_each(|op| lower(rewriter, op))
    })
}

/// The same, for a conversion.
pub const SCF_TO_BRANCHES: &[ConversionPattern] = &[
    ConversionPattern {
        name: "forall-to-parallel",
        applies: |ir, op| ir.is::<Forall>(op),
        retyped: None,
        rewrite: |converter, op| Ok(forall_to_parallel(converter, Forall(op)).map(drop)?),
    },
    ConversionPattern {
        name: "parallel-to-for",
        applies: |ir, op| ir.is::<Parallel>(op),
        retyped: None,
        rewrite: |converter, op| Ok(to_nested_fors(converter, op).map(drop)?),
    },
    ConversionPattern {
        name: "scf-to-cf",
        applies: |ir, op| lowers_to_branches(ir, op),
        retyped: None,
        rewrite: |converter, op| Ok(lower(converter, op)?),
    },
];

fn lowers_to_branches(ir: &Ir, op: OpId) -> bool {
    [For::def(), If::def(), While::def(), IndexSwitch::def(), ExecuteRegion::def()].contains(&ir.def(op))
}

fn lower(rewriter: &mut Rewriter, op: OpId) -> Result {
    rewriter.focus(op);
    let results = match () {
        () if rewriter.is::<For>(op) => lower_for(rewriter, For(op)),
        () if rewriter.is::<If>(op) => lower_if(rewriter, If(op)),
        () if rewriter.is::<While>(op) => lower_while(rewriter, While(op)),
        () if rewriter.is::<IndexSwitch>(op) => lower_switch(rewriter, IndexSwitch(op)),
        () => lower_execute_region(rewriter, op),
    };
    let results = results.ok_or_else(|| rewriter.op_error(op, "is in no region that could hold its blocks"))?;
    rewriter.replace_op(op, &results);
    Ok(())
}

fn blocks_of(ir: &Ir, op: OpId, region: usize) -> Vec<BlockId> {
    ir.blocks(ir.regions(op)[region]).to_vec()
}

fn jump(rewriter: &mut Rewriter, dest: BlockId, arguments: &[ValueId]) {
    Branch::build().arguments(arguments).dest(dest).create(rewriter);
}

/// Replaces the terminator of `block` by what `make` builds from its operands.
fn end_with(rewriter: &mut Rewriter, block: BlockId, make: impl FnOnce(&mut Rewriter, &[ValueId])) -> Option<()> {
    let end = rewriter.last_op(block)?;
    rewriter.at(Point::Before(end), |rewriter| make(rewriter, &rewriter.operands(end).to_vec()));
    rewriter.erase_op(end);
    Some(())
}

/// Has each of `blocks` that yields go on to `dest`, which gets an argument for each result of `op`.
fn join_at(rewriter: &mut Rewriter, op: OpId, blocks: &[BlockId], dest: BlockId) -> Vec<ValueId> {
    for &block in blocks {
        if rewriter.last_op(block).is_some_and(|end| rewriter.is::<Yield>(end)) {
            end_with(rewriter, block, |rewriter, values| jump(rewriter, dest, values));
        }
    }
    let loc = rewriter.new_loc;
    rewriter.types(rewriter.results(op)).into_iter().map(|ty| rewriter.add_argument(dest, ty, loc)).collect()
}

/// Puts the blocks of a `scf.execute_region` in its place, and gives what stands for its results.
pub(crate) fn lower_execute_region(rewriter: &mut Rewriter, op: OpId) -> Option<Vec<ValueId>> {
    let blocks = blocks_of(rewriter, op, 0);
    let rest = split_block_after(rewriter, op, &blocks)?;
    jump(rewriter, blocks[0], &[]);
    Some(join_at(rewriter, op, &blocks, rest))
}

fn lower_for(rewriter: &mut Rewriter, op: For) -> Option<Vec<ValueId>> {
    let ([lower, upper, step], mut blocks) = (op.bounds(rewriter), blocks_of(rewriter, op.0, 0));
    let (test, body) = (blocks[0], rewriter.create_block());
    let arguments = rewriter.arguments(test).to_vec();
    while let Some(first) = rewriter.first_op(test) {
        rewriter.move_op(first, Point::End(body));
    }
    blocks.insert(1, body);
    let rest = split_block_after(rewriter, op.0, &blocks)?;
    end_with(rewriter, *blocks.last()?, |rewriter, yielded| {
        let next = arith!(rewriter, AddI(arguments[0], step));
        jump(rewriter, test, &[&[next], yielded].concat());
    })?;
    jump(rewriter, test, &[&[lower], op.inits(rewriter)].concat());
    rewriter.set_end(test);
    let goes_on = rewriter.compare(
        if op.unsigned(rewriter) { IntPredicate::Ult } else { IntPredicate::Slt },
        arguments[0],
        upper,
    );
    CondBranch::build().condition(goes_on).true_dest(body).false_dest(rest).create(rewriter);
    Some(arguments[1..].to_vec())
}

fn lower_if(rewriter: &mut Rewriter, op: If) -> Option<Vec<ValueId>> {
    if rewriter.regions(op.0).iter().all(|&region| rewriter.blocks(region).len() == 1) {
        fold(rewriter, op.0);
    }
    let (yes, no) = (blocks_of(rewriter, op.0, 0), blocks_of(rewriter, op.0, 1));
    let merge = (!op.results(rewriter).is_empty()).then(|| rewriter.create_block());
    let branches = [&yes[..], &no].concat();
    let rest = split_block_after(rewriter, op.0, &[&branches, merge.as_slice()].concat())?;
    merge.into_iter().for_each(|merge| rewriter.at(Point::End(merge), |rewriter| jump(rewriter, rest, &[])));
    CondBranch::build()
        .condition(op.condition(rewriter))
        .true_dest(yes[0])
        .false_dest(no.first().copied().unwrap_or(rest))
        .create(rewriter);
    Some(join_at(rewriter, op.0, &branches, merge.unwrap_or(rest)))
}

fn lower_while(rewriter: &mut Rewriter, op: While) -> Option<Vec<ValueId>> {
    let (before, mut after) = (blocks_of(rewriter, op.0, 0), blocks_of(rewriter, op.0, 1));
    // A second region that only passes its arguments on needs no block.
    let passes_on = |end: OpId| rewriter.is::<Yield>(end) && rewriter.operands(end) == rewriter.arguments(after[0]);
    if rewriter.first_op(after[0]).is_some_and(passes_on) {
        after.clear();
    }
    let rest = split_block_after(rewriter, op.0, &[&before[..], &after].concat())?;
    jump(rewriter, before[0], &op.inits(rewriter).to_vec());
    let results = Condition(rewriter.last_op(*before.last()?)?).values(rewriter).to_vec();
    end_with(rewriter, *before.last()?, |rewriter, operands| {
        let again = after.first().copied().unwrap_or(before[0]);
        CondBranch::build()
            .condition(operands[0])
            .true_arguments(&operands[1..])
            .true_dest(again)
            .false_dest(rest)
            .create(rewriter);
    })?;
    after
        .last()
        .into_iter()
        .try_for_each(|&last| end_with(rewriter, last, |rewriter, values| jump(rewriter, before[0], values)))?;
    Some(results)
}

fn lower_switch(rewriter: &mut Rewriter, op: IndexSwitch) -> Option<Vec<ValueId>> {
    let cases = op.cases(rewriter);
    let regions: Vec<Vec<BlockId>> =
        (1..=cases.len()).chain([0]).map(|region| blocks_of(rewriter, op.0, region)).collect();
    let rest = split_block_after(rewriter, op.0, &regions.concat())?;
    // As in MLIR, an index of which nothing else is known is taken to fit in 32 bits.
    let mut facts = Facts::new(rewriter);
    let index = facts.index(op.arg(rewriter));
    let range = facts.range(&index);
    let mut numbers = cases.iter().copied().chain(range.lower).chain(range.upper);
    let ty = if numbers.all(|number| i32::try_from(number).is_ok()) { Type::i32() } else { Type::i64() };
    let flag = IndexCast::build().input(op.arg(rewriter)).result(ty).create(rewriter).result(rewriter);
    let values = (!cases.is_empty())
        .then(|| Attr::dense(Type::vector(&[cases.len() as i64], ty), cases.iter().map(|&case| Attr::int(case, ty))));
    let entries: Vec<BlockId> = regions.iter().map(|blocks| blocks[0]).collect();
    let switch = Switch::build().flag(flag).case_values(values).case_operand_segments(&vec![0; cases.len()]);
    switch.default_dest(entries[cases.len()]).case_dests(&entries[..cases.len()]).create(rewriter);
    Some(join_at(rewriter, op.0, &regions.concat(), rest))
}
