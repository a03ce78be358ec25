//! The folders of integer arithmetic, comparisons and `select`.

use std::cmp::Ordering::{self, Greater, Less};

use handhold_ir::interfaces::Fold;
use handhold_ir::{Attr, Folded, Ir, Mixed, Op, OpId, RegistryBuilder, Type, ValueId};
use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::evaluate::{
    Integer, SIGNED, UNSIGNED, ceil_quotient, floor_quotient, fold_ints, fold_lanes, fold_to_number, is_int, is_poison,
    lanes, uniform,
};
use super::*;

pub(super) fn register(builder: &mut RegistryBuilder) {
    builder.attach::<AddI>(&Fold(|ir, op| {
        let (a, b) = pair(ir, op);
        let undone = |sum, term| operands_of::<SubI>(ir, sum).filter(|parts| parts.1 == term).map(|parts| parts.0);
        let same = undone(a, b).or_else(|| undone(b, a));
        identity(ir, op, 0)
            .or_else(|| Folded::to(same?))
            .or_else(|| fold_ints(ir, op, |a, b| Some(&a.signed + &b.signed)))
    }));
    builder.attach::<SubI>(&Fold(|ir, op| {
        let (a, b) = pair(ir, op);
        let cancelled = cancels(ir, op).or_else(|| identity(ir, op, 0));
        let other = || Folded::to(other_operand::<AddI>(ir, a, b)?);
        cancelled.or_else(other).or_else(|| fold_ints(ir, op, |a, b| Some(&a.signed - &b.signed)))
    }));
    builder.attach::<MulI>(&Fold(|ir, op| {
        absorbing(ir, op, 0)
            .or_else(|| identity(ir, op, 1))
            .or_else(|| fold_ints(ir, op, |a, b| Some(&a.signed * &b.signed)))
    }));
    builder.attach::<DivUI>(&Fold(|ir, op| {
        quotient(ir, op, Overflow::NUW, |a, b| a.unsigned().checked_div(&b.unsigned()))
    }));
    builder.attach::<DivSI>(&Fold(|ir, op| {
        quotient(ir, op, Overflow::NSW, |a, b| fitting(a, a.signed.checked_div(&b.signed)?))
    }));
    builder.attach::<CeilDivUI>(&Fold(|ir, op| {
        with_identity(ir, op, 1, |a, b| ceil_quotient(&a.unsigned(), &b.unsigned()))
    }));
    builder.attach::<CeilDivSI>(&Fold(|ir, op| {
        with_identity(ir, op, 1, |a, b| fitting(a, ceil_quotient(&a.signed, &b.signed)?))
    }));
    builder.attach::<FloorDivSI>(&Fold(|ir, op| {
        with_identity(ir, op, 1, |a, b| fitting(a, floor_quotient(&a.signed, &b.signed)?))
    }));
    builder.attach::<RemUI>(&Fold(|ir, op| remainder(ir, op, UNSIGNED)));
    builder.attach::<RemSI>(&Fold(|ir, op| remainder(ir, op, SIGNED)));
    builder.attach::<ShLI>(&Fold(|ir, op| with_identity(ir, op, 0, |a, b| Some(&a.signed << shift_amount(b)?))));
    builder.attach::<ShRUI>(&Fold(|ir, op| with_identity(ir, op, 0, |a, b| Some(a.unsigned() >> shift_amount(b)?))));
    builder.attach::<ShRSI>(&Fold(|ir, op| with_identity(ir, op, 0, |a, b| Some(&a.signed >> shift_amount(b)?))));
    builder.attach::<AndI>(&Fold(|ir, op| {
        let (a, b) = pair(ir, op);
        let repeated =
            [(a, b), (b, a)].into_iter().find(|&(inner, again)| other_operand::<AndI>(ir, inner, again).is_some());
        bitwise(ir, op, 0, |a, b| Some(&a.signed & &b.signed)).or_else(|| Folded::to(repeated?.0))
    }));
    builder.attach::<OrI>(&Fold(|ir, op| bitwise(ir, op, -1, |a, b| Some(&a.signed | &b.signed))));
    builder.attach::<XOrI>(&Fold(|ir, op| {
        let (a, b) = pair(ir, op);
        let undone = || Folded::to(other_operand::<XOrI>(ir, a, b).or_else(|| other_operand::<XOrI>(ir, b, a))?);
        identity(ir, op, 0)
            .or_else(|| cancels(ir, op))
            .or_else(undone)
            .or_else(|| fold_ints(ir, op, |a, b| Some(&a.signed ^ &b.signed)))
    }));
    builder.attach::<MaxSI>(&Fold(|ir, op| extremum(ir, op, SIGNED, Greater)));
    builder.attach::<MaxUI>(&Fold(|ir, op| extremum(ir, op, UNSIGNED, Greater)));
    builder.attach::<MinSI>(&Fold(|ir, op| extremum(ir, op, SIGNED, Less)));
    builder.attach::<MinUI>(&Fold(|ir, op| extremum(ir, op, UNSIGNED, Less)));
    builder.attach::<AddUIExtended>(&Fold(|ir, op| extended(ir, op, 0, |a, b| a.unsigned() + b.unsigned())));
    builder.attach::<MulUIExtended>(&Fold(|ir, op| extended(ir, op, 1, |a, b| a.unsigned() * b.unsigned())));
    builder.attach::<MulSIExtended>(&Fold(|ir, op| extended(ir, op, 0, |a, b| &a.signed * &b.signed)));
    builder.attach::<CmpI>(&Fold(|ir, op| compare(ir, CmpI(op))));
    builder.attach::<Select>(&Fold(|ir, op| select(ir, Select(op))));
}

pub(super) fn pair(ir: &Ir, op: OpId) -> (ValueId, ValueId) {
    (ir.operands(op)[0], ir.operands(op)[1])
}

/// The two operands of the `T` that defines `value`.
pub fn operands_of<T: Op>(ir: &Ir, value: ValueId) -> Option<(ValueId, ValueId)> {
    Some(pair(ir, ir.defined_by::<T>(value)?.into()))
}

/// The operand of the `T` that defines `value`.
pub fn input_of<T: Op>(ir: &Ir, value: ValueId) -> Option<ValueId> {
    Some(ir.operands(ir.defined_by::<T>(value)?.into())[0])
}

/// If a `T` makes `value` of `known` and something else, that.
fn other_operand<T: Op>(ir: &Ir, value: ValueId, known: ValueId) -> Option<ValueId> {
    let (a, b) = operands_of::<T>(ir, value)?;
    if b == known { Some(a) } else { (a == known).then_some(b) }
}

/// The `x` of `x ^ -1`.
pub fn complement_of(ir: &Ir, value: ValueId) -> Option<ValueId> {
    operands_of::<XOrI>(ir, value).filter(|&(_, mask)| is_int(ir, mask, -1)).map(|(input, _)| input)
}

fn identity(ir: &Ir, op: OpId, neutral: i64) -> Option<Folded> {
    let (a, b) = pair(ir, op);
    Folded::to(is_int(ir, b, neutral).then_some(a)?)
}

fn absorbing(ir: &Ir, op: OpId, number: i64) -> Option<Folded> {
    Folded::to(Some(pair(ir, op).1).filter(|&b| is_int(ir, b, number))?)
}

fn cancels(ir: &Ir, op: OpId) -> Option<Folded> {
    let (a, b) = pair(ir, op);
    (a == b).then(|| fold_to_number(ir, op, 0))?
}

type Binary = fn(&Integer, &Integer) -> Option<BigInt>;

fn with_identity(ir: &Ir, op: OpId, neutral: i64, compute: Binary) -> Option<Folded> {
    identity(ir, op, neutral).or_else(|| fold_ints(ir, op, compute))
}

/// A signed quotient, unless it overflows the width of `dividend`.
fn fitting(dividend: &Integer, quotient: BigInt) -> Option<BigInt> {
    Some(quotient).filter(|quotient| *quotient <= Integer::range(dividend.width, SIGNED).1)
}

fn shift_amount(amount: &Integer) -> Option<u32> {
    amount.unsigned().to_u32().filter(|&bits| bits < amount.width)
}

fn quotient(ir: &Ir, op: OpId, no_wrap: Overflow, compute: Binary) -> Option<Folded> {
    let (a, b) = pair(ir, op);
    let is_exact = ir.defined_by::<MulI>(a).is_some_and(|product| product.overflow(ir).contains(no_wrap));
    let factor = || Folded::to(other_operand::<MulI>(ir, a, b).filter(|_| is_exact)?);
    identity(ir, op, 1).or_else(factor).or_else(|| fold_ints(ir, op, compute))
}

fn remainder(ir: &Ir, op: OpId, signed: bool) -> Option<Folded> {
    match is_int(ir, pair(ir, op).1, 1) {
        true => fold_to_number(ir, op, 0),
        false => fold_ints(ir, op, |a, b| (b.signed != BigInt::ZERO).then(|| a.read(signed) % b.read(signed))),
    }
}

/// `and`, for which 0 is `dominant`, or `or`, for which -1 is.
fn bitwise(ir: &Ir, op: OpId, dominant: i64, compute: Binary) -> Option<Folded> {
    let (a, b) = pair(ir, op);
    if let Some(folded) = absorbing(ir, op, dominant).or_else(|| identity(ir, op, !dominant)) {
        return Some(folded);
    }
    match [(a, b), (b, a)].into_iter().find(|&(plain, other)| complement_of(ir, other) == Some(plain)) {
        Some((_, other)) if dominant != 0 => Folded::to(operands_of::<XOrI>(ir, other)?.1),
        Some(_) => fold_to_number(ir, op, 0),
        None => fold_ints(ir, op, compute).or_else(|| Folded::to((a == b).then_some(a)?)),
    }
}

/// `winner` is how the result compares with the other operand.
fn extremum(ir: &Ir, op: OpId, signed: bool, winner: Ordering) -> Option<Folded> {
    let (a, b) = pair(ir, op);
    if a == b {
        return Folded::to(b);
    }
    if let Some(bound) = uniform(ir, b).and_then(Integer::of) {
        let (value, (least, most)) = (bound.read(signed), Integer::range(bound.width, signed));
        if value == most || value == least {
            return Folded::to(if (value == most) == winner.is_gt() { b } else { a });
        }
    }
    fold_ints(ir, op, |a, b| {
        Some(if winner.is_gt() { BigInt::max } else { BigInt::min }(a.read(signed), b.read(signed)))
    })
}

/// An op whose results are the low bits of what `compute` gives, and the bits above those.
fn extended(ir: &Ir, op: OpId, neutral: i64, compute: fn(&Integer, &Integer) -> BigInt) -> Option<Folded> {
    let ((a, b), types) = (pair(ir, op), ir.types(ir.results(op)));
    let low: Option<Mixed> = match () {
        () if is_int(ir, b, 0) && !ir.is::<AddUIExtended>(op) => Some(ir.constant(b)?.into()),
        () => is_int(ir, b, neutral).then_some(a.into()),
    };
    if let Some(low) = low {
        return Some(Folded::To([low, Attr::zero(types[1])?.into()].into()));
    }
    let part = |high: bool| {
        lanes(ir, &[a, b], types[usize::from(high)], |inputs, ty| {
            let (a, b) = (Integer::of(inputs[0])?, Integer::of(inputs[1])?);
            Some(Attr::big_int(compute(&a, &b) >> if high { a.width } else { 0 }, ty))
        })
    };
    Some(Folded::To([part(false)?.into(), part(true)?.into()].into()))
}

fn compare(ir: &mut Ir, op: CmpI) -> Option<Folded> {
    let ((a, b), predicate) = (pair(ir, op.0), op.predicate(ir));
    if a == b {
        return fold_to_number(ir, op.0, predicate.holds(Ordering::Equal).into());
    }
    let is_bool = |&value: &ValueId| ir.ty(value).element() == Type::i1();
    let widened = input_of::<ExtSI>(ir, a).or(input_of::<ExtUI>(ir, a)).filter(is_bool);
    if let Some(input) = widened.filter(|_| predicate == IntPredicate::Ne && is_int(ir, b, 0)) {
        return Folded::to(input);
    }
    if is_bool(&a)
        && matches!(predicate, IntPredicate::Eq | IntPredicate::Ne)
        && is_int(ir, b, (predicate == IntPredicate::Eq).into())
    {
        return Folded::to(a);
    }
    if ir.constant(a).is_some() && ir.constant(b).is_none() {
        op.edit(ir).predicate(predicate.mirrored()).lhs(b).rhs(a).update(ir);
        return Some(Folded::InPlace);
    }
    ir.constant(a)?;
    let read = |attr| Integer::of(attr).map(|integer| integer.read(predicate.is_signed()));
    fold_lanes(ir, op.0, |inputs, _| Some(Attr::bool(predicate.holds(read(inputs[0])?.cmp(&read(inputs[1])?)))))
}

fn select(ir: &Ir, op: Select) -> Option<Folded> {
    let (condition, yes, no) = (op.condition(ir), op.true_value(ir), op.false_value(ir));
    let chosen = match ir.defined_by::<CmpI>(condition).map(|test| (test.predicate(ir), pair(ir, test.0))) {
        _ if yes == no || is_int(ir, condition, 1) => yes,
        _ if is_int(ir, condition, 0) || is_poison(ir, yes) => no,
        _ if is_poison(ir, no) => yes,
        _ if ir.ty(yes).is_bool() && is_int(ir, yes, 1) && is_int(ir, no, 0) => condition,
        Some((IntPredicate::Eq, compared)) if [(yes, no), (no, yes)].contains(&compared) => no,
        Some((IntPredicate::Ne, compared)) if [(yes, no), (no, yes)].contains(&compared) => yes,
        _ if is_poison(ir, condition) => return None,
        _ => return fold_lanes(ir, op.0, |inputs, _| Some(inputs[if inputs[0].as_bool()? { 1 } else { 2 }])),
    };
    Folded::to(chosen)
}
