//! The folders of `complex` ops.

use handhold_ir::attributes::codec::AttrCodec;
use handhold_ir::interfaces::Fold;
use handhold_ir::{Attr, Folded, Ir, Op, OpId, RegistryBuilder, ValueId};

use super::*;
use crate::arith::{FastMath, exact_float, input_of, operands_of};
use crate::common::folds::unchanged;

pub(super) fn register(builder: &mut RegistryBuilder) {
    builder.attach::<Create>(&Fold(|ir, op| {
        let whole = input_of::<Re>(ir, Create(op).real(ir));
        Folded::to(whole.filter(|_| whole == input_of::<Im>(ir, Create(op).imaginary(ir)))?)
    }));
    builder.attach::<Re>(&Fold(|ir, op| part(ir, op, 0)));
    builder.attach::<Im>(&Fold(|ir, op| part(ir, op, 1)));
    builder.attach::<Add>(&Fold(|ir, op| {
        let (a, b) = (Add(op).lhs(ir), Add(op).rhs(ir));
        undone::<Sub>(ir, op, a, b).or_else(|| undone::<Sub>(ir, op, b, a)).or_else(|| identity(ir, op, 0.0))
    }));
    builder.attach::<Sub>(&Fold(|ir, op| {
        undone::<Add>(ir, op, Sub(op).lhs(ir), Sub(op).rhs(ir)).or_else(|| identity(ir, op, 0.0))
    }));
    builder.attach::<Mul>(&Fold(|ir, op| identity(ir, op, 1.0)));
    builder.attach::<Div>(&Fold(|ir, op| identity(ir, op, 1.0)));
    builder.attach::<Neg>(&Fold(inverse_of::<Neg>));
    builder.attach::<Conj>(&Fold(inverse_of::<Conj>));
    builder.attach::<Log>(&Fold(|ir, op| log_of_exp(ir, op)));
    builder.attach::<Exp>(&Fold(inverse_of::<Log>));
    builder.attach::<Bitcast>(&Fold(|ir, op| unchanged(ir, op)));
}

fn part(ir: &Ir, op: OpId, position: usize) -> Option<Folded> {
    let whole = ir.operands(op)[0];
    match ir.defined_by::<Create>(whole) {
        Some(create) => Folded::to(ir.operands(create.0)[position]),
        None => Folded::to(*ir.constant(whole)?.as_array()?.get(position)?),
    }
}

fn all_allow(ir: &Ir, ops: [OpId; 2], liberty: FastMath) -> bool {
    ops.iter()
        .all(|&op| ir.attr(op, "fastmath").and_then(FastMath::decode).is_some_and(|flags| flags.contains(liberty)))
}

fn constant_parts(ir: &Ir, value: ValueId) -> Option<[f64; 2]> {
    let &[real, imaginary] = ir.constant(value)?.as_array()? else { return None };
    Some([exact_float(real)?, exact_float(imaginary)?])
}

/// The `a` of a `value` that is `T(a, term)`, if `op` gives it back: `T` rounds nothing off, or that may be ignored.
fn undone<T: Op>(ir: &Ir, op: OpId, value: ValueId, term: ValueId) -> Option<Folded> {
    let (start, earlier) = (operands_of::<T>(ir, value).filter(|parts| parts.1 == term)?.0, ir.defining_op(value)?);
    let (ty, sign) = (ir.ty(value).complex_part()?, if ir.is::<Sub>(earlier) { -1.0 } else { 1.0 });
    let comes_back =
        |(a, b): (f64, f64)| exact_float(Attr::float(a + sign * b, ty)).is_some_and(|sum| sum - sign * b == a);
    let is_exact = constant_parts(ir, start)
        .zip(constant_parts(ir, term))
        .is_some_and(|(a, b)| a.into_iter().zip(b).all(comes_back));
    (is_exact || all_allow(ir, [op, earlier], FastMath::REASSOC)).then(|| Folded::to(start))?
}

/// The logarithm gives back only an imaginary part within ±π, and only if the power has not left its type's range.
fn log_of_exp(ir: &Ir, op: OpId) -> Option<Folded> {
    /// Even `f16` holds the powers up to this.
    const LARGEST_EXPONENT: f64 = 9.0;
    let power = ir.defined_by::<Exp>(Log(op).input(ir))?;
    let comes_back = constant_parts(ir, power.input(ir))
        .is_some_and(|[real, imaginary]| real.abs() <= LARGEST_EXPONENT && imaginary.abs() < std::f64::consts::PI);
    (comes_back || all_allow(ir, [op, power.0], FastMath::REASSOC)).then(|| Folded::to(power.input(ir)))?
}

fn identity(ir: &Ir, op: OpId, real: f64) -> Option<Folded> {
    let parts = ir.constant(ir.operands(op)[1])?.as_array()?;
    parts.iter().map(|&part| exact_float(part)).eq([Some(real), Some(0.0)]).then(|| Folded::to(ir.operands(op)[0]))?
}

fn inverse_of<T: Op>(ir: &mut Ir, op: OpId) -> Option<Folded> {
    Folded::to(input_of::<T>(ir, ir.operands(op)[0])?)
}
