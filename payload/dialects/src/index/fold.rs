//! The folders of `index` ops. An index may have 32 bits or 64, so a fold must be right for both.

use handhold_ir::interfaces::{ConstantMaker, Fold};
use handhold_ir::{Attr, Folded, Ir, OpId, RegistryBuilder, Type, ValueId};
use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::*;
use crate::arith::evaluate::{Integer, SIGNED, UNSIGNED, ceil_quotient, floor_quotient};

const WIDTHS: [u32; 2] = [64, 32];

pub(super) fn register(builder: &mut RegistryBuilder) {
    builder.attach::<Add>(&Fold(|ir, op| binary(ir, op, SIGNED, |a, b| Some(a + b)).or_else(|| identity(ir, op, 0))));
    builder.attach::<Sub>(&Fold(|ir, op| binary(ir, op, SIGNED, |a, b| Some(a - b)).or_else(|| identity(ir, op, 0))));
    builder.attach::<Mul>(&Fold(|ir, op| {
        let zero = || Folded::to(Some(Mul(op).rhs(ir)).filter(|&factor| ir.constant_int(factor) == Some(0))?);
        binary(ir, op, SIGNED, |a, b| Some(a * b)).or_else(|| identity(ir, op, 1)).or_else(zero)
    }));
    builder.attach::<DivS>(&Fold(|ir, op| binary(ir, op, SIGNED, BigInt::checked_div)));
    builder.attach::<DivU>(&Fold(|ir, op| binary(ir, op, UNSIGNED, BigInt::checked_div)));
    builder.attach::<CeilDivS>(&Fold(|ir, op| binary(ir, op, SIGNED, ceil_quotient)));
    builder.attach::<CeilDivU>(&Fold(|ir, op| binary(ir, op, UNSIGNED, ceil_quotient)));
    builder.attach::<FloorDivS>(&Fold(|ir, op| binary(ir, op, SIGNED, floor_quotient)));
    builder.attach::<RemS>(&Fold(|ir, op| binary(ir, op, SIGNED, |a, b| Some(a - a.checked_div(b)? * b))));
    builder.attach::<RemU>(&Fold(|ir, op| binary(ir, op, UNSIGNED, |a, b| Some(a - a.checked_div(b)? * b))));
    builder.attach::<MaxS>(&Fold(|ir, op| binary(ir, op, SIGNED, |a, b| Some(a.max(b).clone()))));
    builder.attach::<MaxU>(&Fold(|ir, op| binary(ir, op, UNSIGNED, |a, b| Some(a.max(b).clone()))));
    builder.attach::<MinS>(&Fold(|ir, op| binary(ir, op, SIGNED, |a, b| Some(a.min(b).clone()))));
    builder.attach::<MinU>(&Fold(|ir, op| binary(ir, op, UNSIGNED, |a, b| Some(a.min(b).clone()))));
    builder.attach::<Shl>(&Fold(|ir, op| binary(ir, op, SIGNED, |a, b| Some(a << shift_amount(b)?))));
    builder.attach::<ShrS>(&Fold(|ir, op| binary(ir, op, SIGNED, |a, b| Some(a >> shift_amount(b)?))));
    builder.attach::<ShrU>(&Fold(|ir, op| binary(ir, op, UNSIGNED, |a, b| Some(a >> shift_amount(b)?))));
    builder.attach::<And>(&Fold(|ir, op| binary(ir, op, SIGNED, |a, b| Some(a & b))));
    builder.attach::<Or>(&Fold(|ir, op| binary(ir, op, SIGNED, |a, b| Some(a | b))));
    builder.attach::<Xor>(&Fold(|ir, op| binary(ir, op, SIGNED, |a, b| Some(a ^ b))));
    builder.attach::<CastS>(&Fold(|ir, op| cast(ir, op, SIGNED)));
    builder.attach::<CastU>(&Fold(|ir, op| cast(ir, op, UNSIGNED)));
    builder.attach::<Cmp>(&Fold(|ir, op| compare(ir, Cmp(op))));
    builder.provide(&ConstantMaker {
        dialect: "index",
        make: |rewriter, value, ty| match value.as_bool() {
            Some(value) => Some(BoolConstant::build().value(value).create(rewriter).0),
            None => Some(Constant::build().value(value.as_int().filter(|_| ty.is_index())?).create(rewriter).0),
        },
    });
}

fn shift_amount(amount: &BigInt) -> Option<u32> {
    amount.to_u32().filter(|&bits| bits < 32)
}

fn at_width(value: i64, width: u32, signed: bool) -> Option<BigInt> {
    Some(Integer::of(Attr::int(value, Type::int(width)))?.read(signed))
}

fn identity(ir: &Ir, op: OpId, neutral: i64) -> Option<Folded> {
    (ir.constant_int(ir.operands(op)[1])? == neutral).then(|| Folded::to(ir.operands(op)[0]))?
}

fn binary(ir: &Ir, op: OpId, signed: bool, compute: fn(&BigInt, &BigInt) -> Option<BigInt>) -> Option<Folded> {
    let (a, b) = (ir.constant_int(ir.operands(op)[0])?, ir.constant_int(ir.operands(op)[1])?);
    let [wide, narrow] = WIDTHS.map(|width| compute(&at_width(a, width, signed)?, &at_width(b, width, signed)?));
    let agree = Attr::big_int(wide.clone()?, Type::i32()) == Attr::big_int(narrow?, Type::i32());
    Folded::to(Attr::big_int(wide.filter(|_| agree)?, Type::index()))
}

/// Only a cast to an index folds: this dialect has no constants of other integers.
fn cast(ir: &Ir, op: OpId, signed: bool) -> Option<Folded> {
    let input = Integer::of(ir.constant(ir.operands(op)[0])?)?;
    Folded::to(Attr::big_int(input.read(signed), Some(ir.ty(ir.results(op)[0])).filter(|ty| ty.is_index())?))
}

/// The least and the greatest value that `value` can have, if it is a constant, or a minimum or maximum with one.
fn bounds(ir: &Ir, value: ValueId, width: u32, signed: bool) -> Option<(BigInt, BigInt)> {
    if let Some(constant) = ir.constant_int(value) {
        return at_width(constant, width, signed).map(|number| (number.clone(), number));
    }
    let op = ir.defining_op(value)?;
    let (is_min, is_max) =
        if signed { (ir.is::<MinS>(op), ir.is::<MaxS>(op)) } else { (ir.is::<MinU>(op), ir.is::<MaxU>(op)) };
    let (bound, (least, most)) =
        (at_width(ir.constant_int(*ir.operands(op).get(1)?)?, width, signed)?, Integer::range(width, signed));
    if is_min { Some((least, bound)) } else { is_max.then_some((bound, most)) }
}

fn compare(ir: &Ir, op: Cmp) -> Option<Folded> {
    let (predicate, a, b) = (op.predicate(ir), op.lhs(ir), op.rhs(ir));
    if a == b {
        return Folded::to(Attr::bool(predicate.holds(std::cmp::Ordering::Equal)));
    }
    let is_equality = matches!(predicate, IntPredicate::Eq | IntPredicate::Ne);
    let decide = |width: u32, signed: bool| {
        let ((least, most), limit) = (bounds(ir, a, width, signed)?, at_width(ir.constant_int(b)?, width, signed)?);
        let nearest = limit.clone().clamp(least.clone(), most.clone());
        let answers = [least, nearest, most].map(|value| predicate.holds(value.cmp(&limit)));
        answers.iter().all(|&answer| answer == answers[0]).then_some(answers[0])
    };
    let [wide, narrow] = WIDTHS
        .map(|width| decide(width, predicate.is_signed()).or_else(|| is_equality.then(|| decide(width, SIGNED))?));
    Folded::to(Attr::bool(wide.filter(|_| wide == narrow)?))
}
