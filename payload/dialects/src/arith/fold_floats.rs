//! The folders of float arithmetic and of casts.

use handhold_ir::interfaces::Fold;
use handhold_ir::types::FloatOp;
use handhold_ir::{Attr, Folded, Ir, Op, OpId, RegistryBuilder, Type, Use, ValueId};
use num_bigint::BigInt;
use num_traits::{FromPrimitive, ToPrimitive};

use super::evaluate::{Integer, fold_lanes, fold_to_number, is_float, uniform};
use super::fold::pair;
use super::*;
use crate::common::result_type;

pub(crate) fn register(builder: &mut RegistryBuilder) {
    builder.attach::<NegF>(&Fold(|ir, op| match input_of::<NegF>(ir, input(ir, op)) {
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
    builder.attach::<MaximumF>(&Fold(|ir, op| extremum(ir, op, true, f64::NEG_INFINITY)));
    builder.attach::<MinimumF>(&Fold(|ir, op| extremum(ir, op, false, f64::INFINITY)));
    builder.attach::<MaxNumF>(&Fold(|ir, op| extremum(ir, op, true, f64::NAN)));
    builder.attach::<MinNumF>(&Fold(|ir, op| extremum(ir, op, false, f64::NAN)));
    builder.attach::<CmpF>(&Fold(|ir, op| compare(ir, CmpF(op))));

    builder.attach::<ExtUI>(&Fold(|ir, op| skip::<ExtUI>(ir, op).or_else(|| resize(ir, op, false))));
    builder.attach::<ExtSI>(&Fold(|ir, op| skip::<ExtSI>(ir, op).or_else(|| resize(ir, op, true))));
    builder.attach::<IndexCastUI>(&Fold(|ir, op| resize(ir, op, false)));
    builder.attach::<IndexCast>(&Fold(|ir, op| resize(ir, op, true)));
    builder.attach::<TruncI>(&Fold(|ir, op| {
        let narrow = input_of::<ExtUI>(ir, input(ir, op)).or(input_of::<ExtSI>(ir, input(ir, op)));
        narrow
            .and_then(|narrow| truncate_instead(ir, op, narrow))
            .or_else(|| skip::<TruncI>(ir, op))
            .or_else(|| resize(ir, op, true))
    }));
    builder.attach::<TruncF>(&Fold(|ir, op| {
        let narrow = input_of::<ExtF>(ir, input(ir, op));
        narrow.and_then(|narrow| truncate_instead(ir, op, narrow)).or_else(|| convert_exactly(ir, op))
    }));
    builder.attach::<ExtF>(&Fold(|ir, op| {
        let contracts = |flags: Option<FastMath>| flags.is_some_and(|flags| flags.contains(FastMath::CONTRACT));
        let undone = ir.defined_by::<TruncF>(input(ir, op)).filter(|earlier| {
            ir.ty(earlier.input(ir)) == result_type(ir, op)
                && contracts(earlier.fastmath(ir))
                && contracts(ExtF(op).fastmath(ir))
        });
        undone.map_or_else(|| convert_exactly(ir, op), |earlier| Folded::to(earlier.input(ir)))
    }));
    builder.attach::<UIToFp>(&Fold(|ir, op| to_float(ir, op, false)));
    builder.attach::<SIToFp>(&Fold(|ir, op| to_float(ir, op, true)));
    builder.attach::<FpToUI>(&Fold(|ir, op| to_int(ir, op, false)));
    builder.attach::<FpToSI>(&Fold(|ir, op| to_int(ir, op, true)));
    builder.attach::<Bitcast>(&Fold(|ir, op| {
        fold_lanes(ir, op, |inputs, ty| {
            let bits =
                inputs[0].as_float_bits().map(BigInt::from).or_else(|| Some(Integer::of(inputs[0])?.unsigned()))?;
            Some(if ty.is_float() { Attr::float_bits(bits.to_u128()?, ty) } else { Attr::big_int(bits, ty) })
        })
    }));
}

fn input(ir: &Ir, op: OpId) -> ValueId {
    ir.operands(op)[0]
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

/// A NaN as `neutral` says that NaNs are passed over; otherwise they win.
fn extremum(ir: &Ir, op: OpId, greatest: bool, neutral: f64) -> Option<Folded> {
    let (a, b) = pair(ir, op);
    let is_neutral = |value: f64| value == neutral || value.is_nan() && neutral.is_nan();
    if a == b || uniform(ir, b).and_then(exact_float).is_some_and(is_neutral) {
        return Folded::to(a);
    }
    fold_lanes(ir, op, |inputs, _| {
        let (a, b) = (exact_float(inputs[0])?, exact_float(inputs[1])?);
        let takes_first =
            if a.is_nan() || b.is_nan() { a.is_nan() != neutral.is_nan() } else { a.total_cmp(&b).is_gt() == greatest };
        Some(inputs[usize::from(!takes_first)])
    })
}

impl FloatPredicate {
    /// Whether it holds of two numbers that compare so; `None` is for a NaN.
    pub fn holds(self, order: Option<std::cmp::Ordering>) -> bool {
        use FloatPredicate::*;
        let Some(order) = order else { return self as i64 >= Ueq as i64 };
        match self {
            False | Uno => false,
            True | Ord => true,
            Oeq | Ueq => order.is_eq(),
            One | Une => order.is_ne(),
            Ogt | Ugt => order.is_gt(),
            Oge | Uge => order.is_ge(),
            Olt | Ult => order.is_lt(),
            Ole | Ule => order.is_le(),
        }
    }
}

fn compare(ir: &Ir, op: CmpF) -> Option<Folded> {
    let [a, b] = [op.lhs(ir), op.rhs(ir)].map(|operand| ir.constant(operand).and_then(exact_float));
    let order = if [a, b].into_iter().flatten().any(f64::is_nan) { None } else { a?.partial_cmp(&b?) };
    fold_to_number(ir, op.0, op.predicate(ir).holds(order).into())
}

/// Has `op` take the input of the `T` that defines its own.
fn skip<T: Op>(ir: &mut Ir, op: OpId) -> Option<Folded> {
    ir.set_operand(Use::new(op, 0), input_of::<T>(ir, input(ir, op))?);
    Some(Folded::InPlace)
}

/// For a truncation of what was extended from `narrow`.
fn truncate_instead(ir: &mut Ir, op: OpId, narrow: ValueId) -> Option<Folded> {
    if ir.ty(narrow).element().width() > result_type(ir, op).element().width() {
        ir.set_operand(Use::new(op, 0), narrow);
        return Some(Folded::InPlace);
    }
    Folded::to(Some(narrow).filter(|&narrow| ir.ty(narrow) == result_type(ir, op))?)
}

fn resize(ir: &Ir, op: OpId, signed: bool) -> Option<Folded> {
    fold_lanes(ir, op, |inputs, ty| Some(Attr::big_int(Integer::of(inputs[0])?.read(signed), ty)))
}

fn convert_exactly(ir: &Ir, op: OpId) -> Option<Folded> {
    fold_lanes(ir, op, |inputs, ty| {
        let value = exact_float(inputs[0])?;
        Some(Attr::float(value, ty)).filter(|converted| converted.as_float().map(f64::to_bits) == Some(value.to_bits()))
    })
}

fn to_float(ir: &Ir, op: OpId, signed: bool) -> Option<Folded> {
    fold_lanes(ir, op, |inputs, ty| {
        Some(Attr::float_bits(ty.float_kind()?.nearest_to_int(Integer::of(inputs[0])?.read(signed).to_i128()?), ty))
    })
}

fn to_int(ir: &Ir, op: OpId, signed: bool) -> Option<Folded> {
    fold_lanes(ir, op, |inputs, ty| {
        let (value, (least, most)) =
            (BigInt::from_f64(exact_float(inputs[0])?.trunc())?, Integer::range(ty.width()?, signed));
        (least <= value && value <= most).then(|| Attr::big_int(value, ty))
    })
}
