//! The canonicalization patterns of `arith`.

use handhold_dialects::arith::evaluate::{Integer, is_int, uniform};
use handhold_dialects::arith::*;
use handhold_dialects::common::result_type;
use handhold_dialects::linalg::create_from_operands;
use handhold_ir::{Attr, Dict, Ir, NewOp, Op, OpDef, OpId, Rewriter, Type, ValueId};
use num_bigint::BigInt;
use num_traits::{FromPrimitive, ToPrimitive};

use crate::Pattern;
use crate::arithmetic::{elementwise_op, not};
use crate::build::Build;
use crate::edit::{replace, replace_with, when};

pub(super) static PATTERNS: &[Pattern] = &[
    Pattern::on::<AddI>("merge-constants-of-two-sums", merge_sums),
    Pattern::on::<SubI>("merge-constants-of-two-sums", merge_sums),
    Pattern::on::<AddI>("subtract-instead-of-adding-negation", add_negation),
    Pattern::on::<SubI>("cancel-minuend", cancel_minuend),
    Pattern::on::<MulI>("merge-constants-of-two-products", merge_products),
    Pattern::on::<AddUIExtended>("drop-unused-high-part", drop_high_part::<AddI>),
    Pattern::on::<MulUIExtended>("drop-unused-high-part", drop_high_part::<MulI>),
    Pattern::on::<MulSIExtended>("drop-unused-high-part", drop_high_part::<MulI>),
    Pattern::on::<MulSIExtended>("extend-instead-of-multiplying-by-one", multiply_by_one),
    Pattern::on::<XOrI>("invert-comparison", invert_comparison),
    Pattern::on::<XOrI>("work-on-narrow-operands", extend_afterwards),
    Pattern::on::<AndI>("work-on-narrow-operands", extend_afterwards),
    Pattern::on::<OrI>("work-on-narrow-operands", extend_afterwards),
    Pattern::on::<CmpI>("compare-narrow-operands", compare_narrow),
    Pattern::on::<CmpF>("compare-converted-integer-as-integer", compare_as_integer),
    Pattern::on::<Select>("skip-select-on-same-condition", nested_select),
    Pattern::on::<Select>("swap-arms-instead-of-negating-condition", select_on_negation),
    Pattern::on::<Select>("extend-condition-instead-of-selecting", select_zero_or_one),
    Pattern::on::<ExtSI>("merge-extensions", merge_casts::<ExtUI, ExtUI>),
    Pattern::on::<TruncI>("extend-less-instead-of-truncating", |rewriter, op| {
        let earlier =
            rewriter.defining_op(TruncI(op).input(rewriter)).filter(|&earlier| is_extension(rewriter, earlier))?;
        let (narrow, ty) = (rewriter.operands(earlier)[0], result_type(rewriter, op));
        (rewriter.ty(narrow).element().width() < ty.element().width())
            .then(|| replace_by_new(rewriter, op, rewriter.def(earlier), &[narrow]))?
    }),
    Pattern::on::<TruncI>("shift-in-zeros-that-are-truncated-anyway", truncate_shift),
    Pattern::on::<TruncF>("convert-straight-to-narrow-float", |rewriter, op| {
        when(TruncF(op).rounding(rewriter).is_none())?;
        merge_casts::<SIToFp, SIToFp>(rewriter, op).or_else(|| merge_casts::<UIToFp, UIToFp>(rewriter, op))
    }),
    Pattern::on::<IndexCast>("cancel-index-casts", cancel_casts::<IndexCast>),
    Pattern::on::<IndexCast>("merge-extension-into-index-cast", merge_casts::<ExtSI, IndexCast>),
    Pattern::on::<IndexCastUI>("cancel-index-casts", cancel_casts::<IndexCastUI>),
    Pattern::on::<IndexCastUI>("merge-extension-into-index-cast", merge_casts::<ExtUI, IndexCastUI>),
    Pattern::on::<Bitcast>("merge-bitcasts", merge_casts::<Bitcast, Bitcast>),
    Pattern::on::<MulF>("cancel-two-negations", cancel_negations),
    Pattern::on::<DivF>("cancel-two-negations", cancel_negations),
];

pub(super) fn pair(ir: &Ir, op: OpId) -> (ValueId, ValueId) {
    (ir.operands(op)[0], ir.operands(op)[1])
}

pub(super) fn replace_by_new(
    rewriter: &mut Rewriter,
    op: OpId,
    def: &'static OpDef,
    operands: &[ValueId],
) -> Option<()> {
    let value = elementwise_op(rewriter, def, operands, result_type(rewriter, op))?;
    replace(rewriter, op, &[value])
}

/// Makes an op like `op` from other operands.
pub(super) fn rebuild(rewriter: &mut Rewriter, op: OpId, operands: &[ValueId], ty: Type) -> ValueId {
    let new = NewOp::new(rewriter.def(op), rewriter.new_loc);
    let new = rewriter.create(NewOp {
        operands: operands.into(),
        result_types: [ty][..].into(),
        attrs: rewriter.attrs(op),
        ..new
    });
    rewriter.results(new)[0]
}

pub(super) fn replace_operands(rewriter: &mut Rewriter, op: OpId, operands: &[ValueId]) -> Option<()> {
    let value = rebuild(rewriter, op, operands, result_type(rewriter, op));
    replace(rewriter, op, &[value])
}

/// Replaces `op`, which takes the result of `inner`, by an op with the overflow flags that both have.
fn replace_merged(
    rewriter: &mut Rewriter,
    op: OpId,
    inner: OpId,
    def: &'static OpDef,
    operands: [ValueId; 2],
) -> Option<()> {
    use handhold_ir::attributes::codec::AttrCodec;
    let flags = |op| Overflow::decode(rewriter.attr(op, "overflowFlags")?);
    let flags = Overflow::encode(flags(op)? & flags(inner)?);
    let value = create_from_operands(
        rewriter,
        def,
        &operands,
        result_type(rewriter, op),
        Dict::EMPTY.with("overflowFlags", flags),
    )
    .ok()?;
    replace(rewriter, op, &[value])
}

fn scalar_constant(ir: &Ir, value: ValueId) -> Option<BigInt> {
    ir.constant(value)?.as_big_int()
}

/// Reads a sum or difference with one constant operand as `(x, whether x is negated, constant term)`.
fn linear(ir: &Ir, op: OpId) -> Option<(ValueId, bool, BigInt)> {
    let subtracts = Some(ir.is::<SubI>(op)).filter(|&subtracts| subtracts || ir.is::<AddI>(op))?;
    let (a, b) = pair(ir, op);
    match scalar_constant(ir, b) {
        Some(term) => Some((a, false, if subtracts { -term } else { term })),
        None => Some((b, true, scalar_constant(ir, a).filter(|_| subtracts)?)),
    }
}

fn merge_sums(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (middle, outer_negates, outer_term) = linear(rewriter, op)?;
    let inner = rewriter.defining_op(middle)?;
    let (input, inner_negates, inner_term) = linear(rewriter, inner)?;
    let term = if outer_negates { outer_term - inner_term } else { outer_term + inner_term };
    let subtracts_twice = !outer_negates && !inner_negates && rewriter.is::<SubI>(op) && rewriter.is::<SubI>(inner);
    let constant =
        rewriter.constant_value(Attr::big_int(if subtracts_twice { -term } else { term }, rewriter.ty(input)));
    match outer_negates != inner_negates {
        true => replace_merged(rewriter, op, inner, SubI::def(), [constant, input]),
        false => replace_merged(
            rewriter,
            op,
            inner,
            if subtracts_twice { SubI::def() } else { AddI::def() },
            [input, constant],
        ),
    }
}

fn merge_products(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let inner = rewriter.defined_by::<MulI>(MulI(op).lhs(rewriter))?;
    let product = scalar_constant(rewriter, MulI(op).rhs(rewriter))? * scalar_constant(rewriter, inner.rhs(rewriter))?;
    let constant = rewriter.constant_value(Attr::big_int(product, result_type(rewriter, op)));
    replace_merged(rewriter, op, inner.0, MulI::def(), [inner.lhs(rewriter), constant])
}

fn add_negation(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (a, b) = pair(rewriter, op);
    let negated = |(kept, product)| {
        operands_of::<MulI>(rewriter, product)
            .filter(|&(_, factor)| is_int(rewriter, factor, -1))
            .map(|(term, _)| [kept, term])
    };
    let operands = [(a, b), (b, a)].into_iter().find_map(negated)?;
    replace_by_new(rewriter, op, SubI::def(), &operands)
}

fn cancel_minuend(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let inner = rewriter
        .defined_by::<SubI>(SubI(op).lhs(rewriter))
        .filter(|inner| inner.lhs(rewriter) == SubI(op).rhs(rewriter))?;
    let zero = rewriter.constant_value(Attr::zero(result_type(rewriter, op))?);
    replace_merged(rewriter, op, inner.0, SubI::def(), [zero, inner.rhs(rewriter)])
}

fn drop_high_part<Plain: Op>(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    when(!rewriter.has_uses(rewriter.results(op)[1]))?;
    let (a, b) = pair(rewriter, op);
    let low = elementwise_op(rewriter, Plain::def(), &[a, b], result_type(rewriter, op))?;
    replace(rewriter, op, &[low, a])
}

fn multiply_by_one(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let ((a, b), ty) = (pair(rewriter, op), result_type(rewriter, op));
    when(uniform(rewriter, b)?.as_int()? == 1)?;
    let zero = rewriter.constant_value(Attr::zero(ty)?);
    let is_negative = rewriter.compare(IntPredicate::Slt, a, zero);
    let high = elementwise_op(rewriter, ExtSI::def(), &[is_negative], Some(ty).filter(|ty| !ty.element().is_index())?)?;
    replace(rewriter, op, &[a, high])
}

fn invert_comparison(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let test = rewriter.defined_by::<CmpI>(complement_of(rewriter, rewriter.results(op)[0])?)?;
    when(result_type(rewriter, op).is_bool())?;
    let (a, b) = pair(rewriter, test.0);
    let inverse = CmpI::build().predicate(test.predicate(rewriter).inverse()).lhs(a).rhs(b).create(rewriter);
    replace_with(rewriter, op, inverse)
}

fn is_extension(ir: &Ir, op: OpId) -> bool {
    ir.is::<ExtSI>(op) || ir.is::<ExtUI>(op)
}

/// The kind and the inputs of the extensions that give both operands, if they are alike.
fn narrow_operands(ir: &Ir, op: OpId) -> Option<(&'static OpDef, [ValueId; 2])> {
    let (a, b) = pair(ir, op);
    let (a, b) = (ir.defining_op(a).filter(|&a| is_extension(ir, a))?, ir.defining_op(b)?);
    let inputs = [ir.operands(a)[0], *ir.operands(b).first()?];
    (ir.def(a) == ir.def(b) && ir.ty(inputs[0]) == ir.ty(inputs[1])).then_some((ir.def(a), inputs))
}

fn extend_afterwards(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (extension, inputs) = narrow_operands(rewriter, op)?;
    let narrow = rebuild(rewriter, op, &inputs, rewriter.ty(inputs[0]));
    replace_by_new(rewriter, op, extension, &[narrow])
}

fn compare_narrow(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    when(matches!(CmpI(op).predicate(rewriter), IntPredicate::Eq | IntPredicate::Ne))?;
    let (_, inputs) = narrow_operands(rewriter, op)?;
    replace_operands(rewriter, op, &inputs)
}

/// A comparison of a converted integer with a constant is one of integers, or is decided by the integer's range.
fn compare_as_integer(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    use std::cmp::Ordering::{Equal, Greater, Less};
    let ((converted, limit), predicate) = (pair(rewriter, op), CmpF(op).predicate(rewriter));
    let limit = exact_float(rewriter.constant(limit)?).filter(|limit| !limit.is_nan())?;
    let signed = input_of::<SIToFp>(rewriter, converted);
    let (input, signed) = (signed.or(input_of::<UIToFp>(rewriter, converted))?, signed.is_some());
    let (ty, kind) = (rewriter.ty(input), rewriter.ty(converted).float_kind()?);
    let (least, most) = Integer::range(ty.width()?, signed);
    // Where the conversion rounds, integers on both sides of the limit may become it.
    let rounded = kind.decode(kind.nearest_to_int(most.to_i128()?));
    let rounds = |number: f64| kind.decode(kind.encode(number.abs().trunc() + 1.0)) == number.abs().trunc();
    if limit.is_infinite() && rounded.is_infinite() || limit.is_finite() && rounds(limit) && limit.abs() < 2.0 * rounded
    {
        return None;
    }
    let whole = BigInt::from_f64(limit.trunc()).filter(|whole| *whole >= least && *whole <= most);
    let possible = match () {
        () if limit > most.to_f64()? => [true, false, false],
        () if limit < least.to_f64()? => [false, false, true],
        () => [true, limit.fract() == 0.0, true],
    };
    let answers = [Less, Equal, Greater].map(|order| predicate.holds(Some(order)));
    let mut reachable = answers.into_iter().zip(possible).filter(|(_, possible)| *possible).map(|(answer, _)| answer);
    let first = reachable.next()?;
    let value = if reachable.all(|answer| answer == first) {
        rewriter.constant_value(Attr::bool(first))
    } else {
        // With a fraction cut off, the integer next to the limit lies on one side of it.
        let at_whole = match limit.trunc().total_cmp(&limit) {
            Less => answers[0],
            Equal => answers[1],
            Greater => answers[2],
        };
        let wanted = [answers[0], at_whole, answers[2]];
        let mut candidates =
            (0..).map_while(IntPredicate::from_value).filter(|own| own.is_signed() == signed || (*own as i64) < 2);
        let predicate = candidates.find(|own| [Less, Equal, Greater].map(|order| own.holds(order)) == wanted)?;
        let bound = rewriter.constant_value(Attr::big_int(whole?, ty));
        rewriter.compare(predicate, input, bound)
    };
    replace(rewriter, op, &[value])
}

fn nested_select(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let mut operands: [ValueId; 3] = rewriter.operands(op).try_into().ok()?;
    let inner = |arm: usize| {
        rewriter.defined_by::<Select>(operands[arm]).filter(|inner| inner.condition(rewriter) == operands[0])
    };
    let (arm, inner) = [2, 1].into_iter().find_map(|arm| Some((arm, inner(arm)?)))?;
    operands[arm] = rewriter.operands(inner.0)[arm];
    replace_operands(rewriter, op, &operands)
}

fn select_on_negation(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let condition = complement_of(rewriter, Select(op).condition(rewriter))?;
    replace_operands(rewriter, op, &[condition, Select(op).false_value(rewriter), Select(op).true_value(rewriter)])
}

fn select_zero_or_one(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let [mut condition, yes, no] = rewriter.operands(op).try_into().ok()?;
    let ty = Some(result_type(rewriter, op)).filter(|ty| ty.is_signless() && ty.width() > Some(0))?;
    if is_int(rewriter, yes, 0) && is_int(rewriter, no, 1) {
        condition = not(rewriter, condition);
    } else if !(is_int(rewriter, yes, 1) && is_int(rewriter, no, 0)) {
        return None;
    }
    if !ty.is_bool() {
        return replace_by_new(rewriter, op, ExtUI::def(), &[condition]);
    }
    replace(rewriter, op, &[condition])
}

/// Replaces a cast of an `Earlier` by one `Merged`.
pub(super) fn merge_casts<Earlier: Op, Merged: Op>(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    replace_by_new(rewriter, op, Merged::def(), &[input_of::<Earlier>(rewriter, rewriter.operands(op)[0])?])
}

fn cancel_casts<Earlier: Op>(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let original = input_of::<Earlier>(rewriter, rewriter.operands(op)[0])?;
    (rewriter.ty(original) == result_type(rewriter, op)).then(|| rewriter.replace_op(op, &[original]))
}

fn truncate_shift(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let shift = rewriter.defined_by::<ShRSI>(TruncI(op).input(rewriter))?;
    let (wide, narrow) = (result_type(rewriter, shift.0), result_type(rewriter, op));
    let dropped = wide.element().width()? - narrow.element().width()?;
    when(is_int(rewriter, shift.rhs(rewriter), dropped.into()))?;
    let (a, b) = pair(rewriter, shift.0);
    let logical = ShRUI::build().lhs(a).rhs(b).exact(shift.exact(rewriter)).create(rewriter).result(rewriter);
    replace_operands(rewriter, op, &[logical])
}

fn cancel_negations(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (a, b) = pair(rewriter, op);
    replace_operands(rewriter, op, &[input_of::<NegF>(rewriter, a)?, input_of::<NegF>(rewriter, b)?])
}
