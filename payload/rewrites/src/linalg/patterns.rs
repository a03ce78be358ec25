//! Sets of patterns over structured ops that a script can ask for.

use handhold_dialects::arith::{ExtF, ExtSI, ExtUI, TruncF, TruncI};
use handhold_dialects::linalg::{Add, CopyOp, Fill, Generic, Pack, Structured, Unpack};
use handhold_dialects::tensor::Empty;
use handhold_ir::{Attr, Dominance, Ir, Op, OpDef, OpId, Rewriter, Use, ValueId};

use super::classify::{contraction_body, is_contraction};
use crate::Pattern;
use crate::edit::{drop_arguments, replace, when, without};

pub const FOLD_ADD_INTO_DEST: &[Pattern] = &[Pattern::on::<Add>("fold-add-into-dest", fold_add_into_dest)];

pub const FOLD_RELAYOUT_OF_EMPTY: &[Pattern] = &[
    Pattern::on::<Pack>("pack-of-empty", |rewriter, op| {
        when(Pack(op).padding_value(rewriter).is_none()).and_then(|()| relayout_of_empty(rewriter, op))
    }),
    Pattern::on::<Unpack>("unpack-of-empty", relayout_of_empty),
];

pub const ERASE_UNNECESSARY_INPUTS: &[Pattern] = &[
    Pattern::on::<Generic>("read-repeated-input-once", read_repeated_input_once),
    Pattern::on::<Generic>("drop-unused-inputs", drop_unused_inputs),
];

fn relayout_of_empty(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    rewriter.defined_by::<Empty>(rewriter.operands(op)[0])?;
    replace(rewriter, op, &[rewriter.operands(op)[1]])
}

fn is_zero(ir: &Ir, value: ValueId) -> bool {
    let source = |&value: &ValueId| {
        ir.defining_op(value).filter(|&op| ir.is::<Fill>(op) || ir.is::<CopyOp>(op)).map(|op| ir.operands(op)[0])
    };
    let constant = std::iter::successors(Some(value), source)
        .last()
        .and_then(|origin| ir.constant(origin))
        .map(Attr::splat_or_self);
    constant.is_some_and(|constant| constant.as_int() == Some(0) || constant.as_float() == Some(0.0))
}

/// Whether the body of a contraction adds to its init as it is, if perhaps in a wider type, and yields just that.
fn only_accumulates(ir: &Ir, op: Structured) -> bool {
    let before = |value: ValueId, casts: &[&OpDef]| {
        ir.defining_op(value).filter(|&cast| casts.contains(&ir.def(cast))).map_or(value, |cast| ir.operands(cast)[0])
    };
    let is_init =
        |&term: &ValueId| before(term, &[ExtF::def(), ExtSI::def(), ExtUI::def()]) == ir.arguments(op.body(ir))[2];
    contraction_body(ir, op).is_some_and(|(_, sum)| {
        before(op.yielded(ir)[0], &[TruncF::def(), TruncI::def()]) == ir.results(sum)[0]
            && ir.operands(sum).iter().any(is_init)
    })
}

/// A contraction that starts from zero, and to whose result something is then added, starts from that instead.
fn fold_add_into_dest(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let &[a, b] = Add(op).inputs(rewriter) else { return None };
    let comes_first = |(other, product): (ValueId, ValueId)| {
        let producer = Structured::defining(rewriter, product)?;
        Dominance::default().value_dominates(rewriter, other, producer.0).then_some((other, product, producer))
    };
    let (other, product, producer) = [(b, a), (a, b)].into_iter().find_map(comes_first)?;
    when(
        is_contraction(rewriter, producer)
            && only_accumulates(rewriter, producer)
            && rewriter.has_one_use(product)
            && is_zero(rewriter, producer.inits(rewriter)[0]),
    )?;
    when(producer.result_map(rewriter, 0).dim_positions()?.is_sorted())?;
    when([other, *rewriter.results(op).first()?].iter().all(|&value| rewriter.ty(value) == rewriter.ty(product)))?;
    rewriter.set_operand(Use::new(producer.0, 2), other);
    replace(rewriter, op, &[product])
}

/// An input that is also a later operand, with the same map, is read through that one's argument.
fn read_repeated_input_once(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (this, operands, maps) = (Structured(op), rewriter.operands(op), Structured(op).maps(rewriter));
    let (arguments, inputs) = (rewriter.arguments(this.body(rewriter)), this.inputs(rewriter).len());
    let last = if this.is_all_parallel(rewriter) { operands.len() } else { inputs };
    let twin = |own: usize| {
        Some((own, (own + 1..last).rfind(|&other| (operands[other], maps[other]) == (operands[own], maps[own]))?))
    };
    let (own, other) = (0..inputs)
        .filter(|&own| rewriter.has_uses(arguments[own]))
        .find_map(twin)
        .map(|(own, other)| (arguments[own], arguments[other]))?;
    rewriter.replace_uses(own, other);
    Some(())
}

fn drop_unused_inputs(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (this, maps) = (Structured(op), Structured(op).maps(rewriter));
    let mut dropped = vec![false; maps.len()];
    for number in (0..this.inputs(rewriter).len()).filter(|&number| !this.reads_operand(rewriter, number)) {
        dropped[number] = true;
        let rest = without(&maps, &dropped);
        dropped[number] =
            (0..maps[0].dims()).all(|position| rest.iter().any(|map| map.result_of_dim(position).is_some()));
    }
    when(dropped.contains(&true))?;
    drop_arguments(rewriter, this.body(rewriter), 0, &dropped);
    Generic(op)
        .edit(rewriter)
        .inputs(&without(this.inputs(rewriter), &dropped))
        .indexing_maps(&without(&maps, &dropped))
        .update(rewriter);
    Some(())
}
