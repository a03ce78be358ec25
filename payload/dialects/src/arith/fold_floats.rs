//! The folders of float arithmetic and comparisons.

use std::cmp::Ordering::{self, Greater, Less};

use handhold_ir::interfaces::Fold;
use handhold_ir::types::FloatOp;
use handhold_ir::{Attr, Folded, Ir, OpId, RegistryBuilder, Type};

use super::evaluate::{fold_lanes, fold_to_number, is_float, uniform};
use super::fold::pair;
use super::*;

pub(super) fn register(builder: &mut RegistryBuilder) {
    builder.attach::<NegF>(&Fold(|ir, op| match input_of::<NegF>(ir, NegF(op).input(ir)) {
        Some(original) => Folded::to(original),
        None => fold_lanes(ir, op, |inputs, ty| Some(Attr::float_bits(inputs[0].as_float_bits()? ^ sign_bit(ty)?, ty))),
    }));
    builder.attach::<AddF>(&Fold(|ir, op| arithmetic(ir, op, Some(-0.0), FloatOp::Add)));
    builder.attach::<SubF>(&Fold(|ir, op| arithmetic(ir, op, Some(0.0), FloatOp::Sub)));
    builder.attach::<DivF>(&Fold(|ir, op| arithmetic(ir, op, Some(1.0), FloatOp::Div)));
    builder.attach::<RemF>(&Fold(|ir, op| arithmetic(ir, op, None, FloatOp::Rem)));
    builder.attach::<MulF>(&Fold(|ir, op| {
        let factor = MulF(op).rhs(ir);
        let absorbs = MulF(op).fastmath(ir).contains(FastMath::NNAN | FastMath::NSZ)
            && uniform(ir, factor).and_then(Attr::as_float) == Some(0.0);
        if absorbs { Folded::to(factor) } else { arithmetic(ir, op, Some(1.0), FloatOp::Mul) }
    }));
    builder.attach::<MaximumF>(&Fold(|ir, op| extremum(ir, op, Greater, f64::NEG_INFINITY)));
    builder.attach::<MinimumF>(&Fold(|ir, op| extremum(ir, op, Less, f64::INFINITY)));
    builder.attach::<MaxNumF>(&Fold(|ir, op| extremum(ir, op, Greater, f64::NAN)));
    builder.attach::<MinNumF>(&Fold(|ir, op| extremum(ir, op, Less, f64::NAN)));
    builder.attach::<CmpF>(&Fold(|ir, op| compare(ir, CmpF(op))));
}

/// The sign bit of a float type in which flipping it negates every value.
pub(crate) fn sign_bit(ty: Type) -> Option<u128> {
    let bit = 1 << (ty.width()? - 1);
    (ty.float_kind()?.encode(-0.0) == bit).then_some(bit)
}

/// The value of a float constant, if an `f64` holds it exactly.
pub fn exact_float(attr: Attr) -> Option<f64> {
    attr.as_float().filter(|&value| value.is_nan() || attr.ty().map(|ty| Attr::float(value, ty)) == Some(attr))
}

fn arithmetic(ir: &Ir, op: OpId, neutral: Option<f64>, operation: FloatOp) -> Option<Folded> {
    let (a, b) = pair(ir, op);
    if neutral.is_some_and(|neutral| is_float(ir, b, neutral)) {
        return Folded::to(a);
    }
    fold_lanes(ir, op, |inputs, ty| {
        Some(Attr::float_bits(
            ty.float_kind()?.compute(operation, inputs[0].as_float_bits()?, inputs[1].as_float_bits()?),
            ty,
        ))
    })
}

/// `winner` is how the result compares with the other operand.
/// A NaN as `neutral` says that NaNs are passed over; otherwise they win.
fn extremum(ir: &Ir, op: OpId, winner: Ordering, neutral: f64) -> Option<Folded> {
    let (a, b) = pair(ir, op);
    let is_neutral = |value: f64| value == neutral || value.is_nan() && neutral.is_nan();
    if a == b || uniform(ir, b).and_then(exact_float).is_some_and(is_neutral) {
        return Folded::to(a);
    }
    fold_lanes(ir, op, |inputs, _| {
        let (a, b) = (exact_float(inputs[0])?, exact_float(inputs[1])?);
        let takes_first =
            if a.is_nan() || b.is_nan() { a.is_nan() != neutral.is_nan() } else { a.total_cmp(&b) == winner };
        Some(inputs[usize::from(!takes_first)])
    })
}

fn compare(ir: &Ir, op: CmpF) -> Option<Folded> {
    let [a, b] = [op.lhs(ir), op.rhs(ir)].map(|operand| ir.constant(operand).and_then(exact_float));
    let order = if [a, b].into_iter().flatten().any(f64::is_nan) { None } else { a?.partial_cmp(&b?) };
    fold_to_number(ir, op.0, op.predicate(ir).holds(order).into())
}
