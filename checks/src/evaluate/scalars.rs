//! Constants, and the ops that work lane by lane.

use handhold_dialects::common::result_type;
use handhold_dialects::{arith, math, ub, vector};
use handhold_ir::{Attr, AttrKind, OpId, RegistryBuilder, Type};
use smallvec::SmallVec;

use super::data::{Datum, Scalar};
use super::{Eval, Machine, fault, unsupported};

/// An integer operand, read both ways.
#[derive(Clone, Copy)]
pub(super) struct Integer {
    signed: i64,
    unsigned: u64,
}

/// The interface of an op that computes each lane of its result from the same lane of its operands. What it gives is
/// wrapped or rounded to the result's type.
pub(super) enum Arithmetic {
    Int(fn(Integer) -> i64),
    Ints(fn(Integer, Integer) -> i64),
    /// As `Ints`, but the second must not be zero.
    Division(fn(Integer, Integer) -> i64),
    IntToFloat(fn(Integer) -> f64),
    FloatToInt,
    Float(fn(f64) -> f64),
    Floats(fn(f64, f64) -> f64),
    MultiplyAdd,
}

pub(super) fn register(builder: &mut RegistryBuilder) {
    use Arithmetic::*;
    macro_rules! attach {
        ($($($view:path)|+ => $arithmetic:expr,)+) => { $($(builder.attach::<$view>(&$arithmetic);)+)+ };
    }
    attach! {
        arith::AddI => Ints(|a, b| a.signed.wrapping_add(b.signed)),
        arith::SubI => Ints(|a, b| a.signed.wrapping_sub(b.signed)),
        arith::MulI => Ints(|a, b| a.signed.wrapping_mul(b.signed)),
        arith::AndI => Ints(|a, b| a.signed & b.signed),
        arith::OrI => Ints(|a, b| a.signed | b.signed),
        arith::XOrI => Ints(|a, b| a.signed ^ b.signed),
        arith::ShLI => Ints(|a, b| a.signed.wrapping_shl(b.signed as u32)),
        arith::ShRSI => Ints(|a, b| a.signed.wrapping_shr(b.signed as u32)),
        arith::ShRUI => Ints(|a, b| a.unsigned.wrapping_shr(b.signed as u32) as i64),
        arith::MinSI => Ints(|a, b| a.signed.min(b.signed)),
        arith::MaxSI => Ints(|a, b| a.signed.max(b.signed)),
        arith::MinUI => Ints(|a, b| a.unsigned.min(b.unsigned) as i64),
        arith::MaxUI => Ints(|a, b| a.unsigned.max(b.unsigned) as i64),
        arith::DivSI => Division(|a, b| a.signed.wrapping_div(b.signed)),
        arith::RemSI => Division(|a, b| a.signed.wrapping_rem(b.signed)),
        arith::FloorDivSI => Division(|a, b| floor_quotient(a.signed.into(), b.signed.into()) as i64),
        arith::CeilDivSI => Division(|a, b| -floor_quotient(-i128::from(a.signed), b.signed.into()) as i64),
        arith::DivUI => Division(|a, b| (a.unsigned / b.unsigned) as i64),
        arith::RemUI => Division(|a, b| (a.unsigned % b.unsigned) as i64),
        arith::CeilDivUI => Division(|a, b| a.unsigned.div_ceil(b.unsigned) as i64),
        math::AbsI => Int(|a| a.signed.wrapping_abs()),

        arith::ExtSI | arith::TruncI | arith::IndexCast => Int(|a| a.signed),
        arith::ExtUI | arith::IndexCastUI => Int(|a| a.unsigned as i64),
        arith::SIToFp => IntToFloat(|a| a.signed as f64),
        arith::UIToFp => IntToFloat(|a| a.unsigned as f64),
        arith::FpToSI | arith::FpToUI => FloatToInt,
        arith::ExtF | arith::TruncF => Float(|a| a),

        arith::NegF => Float(|a| -a),
        arith::AddF => Floats(|a, b| a + b),
        arith::SubF => Floats(|a, b| a - b),
        arith::MulF => Floats(|a, b| a * b),
        arith::DivF => Floats(|a, b| a / b),
        arith::RemF => Floats(|a, b| a % b),
        arith::MaxNumF => Floats(f64::max),
        arith::MinNumF => Floats(f64::min),
        arith::MaximumF => Floats(|a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { a.max(b) }),
        arith::MinimumF => Floats(|a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { a.min(b) }),
        math::AbsF => Float(f64::abs),
        math::Ceil => Float(f64::ceil),
        math::Floor => Float(f64::floor),
        math::Round => Float(f64::round),
        math::Sqrt => Float(f64::sqrt),
        math::Rsqrt => Float(|a| a.sqrt().recip()),
        math::Exp => Float(f64::exp),
        math::Exp2 => Float(f64::exp2),
        math::Log => Float(f64::ln),
        math::Log2 => Float(f64::log2),
        math::Sin => Float(f64::sin),
        math::Cos => Float(f64::cos),
        math::Tanh => Float(f64::tanh),
        math::PowF => Floats(f64::powf),
        math::Fma | vector::Fma => MultiplyAdd,
    }
    evaluate!(builder, |machine, ir, op| {
        arith::CmpI => machine.lane_by_lane(op.0, |inputs| {
            let &[Scalar::Int(a), Scalar::Int(b)] = inputs else { return Ok(Scalar::Undefined) };
            // Extending by the sign keeps the unsigned order.
            let order = if op.predicate(ir).is_signed() { a.cmp(&b) } else { (a as u64).cmp(&(b as u64)) };
            Ok(boolean(op.predicate(ir).holds(order)))
        })?,
        arith::CmpF => machine.lane_by_lane(op.0, |inputs| {
            let &[Scalar::Float(a), Scalar::Float(b)] = inputs else { return Ok(Scalar::Undefined) };
            Ok(boolean(op.predicate(ir).holds(a.partial_cmp(&b))))
        })?,
        arith::Select => match machine.get(op.condition(ir))? {
            // A buffer is chosen, not copied.
            Datum::Scalar(Scalar::Int(0)) => machine.get(op.false_value(ir))?,
            Datum::Scalar(Scalar::Int(_)) => machine.get(op.true_value(ir))?,
            _ => machine.lane_by_lane(op.0, |inputs| match *inputs {
                [Scalar::Int(condition), yes, no] => Ok(if condition != 0 { yes } else { no }),
                _ => Ok(Scalar::Undefined),
            })?,
        },
        ub::Poison => match result_type(ir, op.0) {
            ty if ty.is_shaped() => machine.allocate(ty, ty.shape())?,
            _ => Scalar::Undefined.into(),
        },
    });
}

fn width(ty: Type) -> u32 {
    ty.storage_width().unwrap_or(64).clamp(1, 64)
}

pub(super) fn unsigned(value: i64, ty: Type) -> u64 {
    value as u64 & (u64::MAX >> (64 - width(ty)))
}

/// Wraps to the width of `ty`.
pub(super) fn int(value: i64, ty: Type) -> Scalar {
    Scalar::Int((value << (64 - width(ty))) >> (64 - width(ty)))
}

pub(super) fn boolean(value: bool) -> Scalar {
    int(value.into(), Type::i1())
}

/// Rounds to the precision of `ty`.
pub(super) fn float(value: f64, ty: Type) -> Scalar {
    Scalar::Float(match ty.width() {
        Some(64) => value,
        Some(32) => f64::from(value as f32),
        _ => Attr::float(value, ty).as_float().unwrap_or(value),
    })
}

fn floor_quotient(a: i128, b: i128) -> i128 {
    (a * b.signum()).div_euclid(b.abs())
}

fn of_attr(attr: Attr) -> Eval<Scalar> {
    let ty = attr.ty().filter(|ty| ty.width() <= Some(64));
    let scalar = attr.as_float().map(Scalar::Float).or(attr.as_int().zip(ty).map(|(value, ty)| int(value, ty)));
    scalar.map_or_else(|| unsupported(format_args!("it has the constant {attr}")), Ok)
}

impl Arithmetic {
    /// The scalar of type `to` that it makes of `inputs`, of type `from`.
    pub(super) fn compute(&self, inputs: &[Scalar], from: Type, to: Type) -> Eval<Scalar> {
        use Scalar::{Float, Int};
        let read = |signed: i64| Integer { signed, unsigned: unsigned(signed, from) };
        Ok(match (self, inputs) {
            _ if inputs.contains(&Scalar::Undefined) => Scalar::Undefined,
            _ if from.width().max(to.width()) > Some(64) => return unsupported("it has numbers of more than 64 bits"),
            (Self::Division(_), [_, Int(0)]) => return fault("it divides by zero"),
            (Self::Int(compute), &[Int(a)]) => int(compute(read(a)), to),
            (Self::Ints(compute) | Self::Division(compute), &[Int(a), Int(b)]) => int(compute(read(a), read(b)), to),
            (Self::IntToFloat(compute), &[Int(a)]) => float(compute(read(a)), to),
            (Self::FloatToInt, &[Float(a)]) => int(a as i64, to),
            (Self::Float(compute), &[Float(a)]) => float(compute(a), to),
            (Self::Floats(compute), &[Float(a), Float(b)]) => float(compute(a, b), to),
            (Self::MultiplyAdd, &[Float(a), Float(b), Float(c)]) => float(a.mul_add(b, c), to),
            _ => return unsupported(format_args!("it mixes integers and floats in a '{to}'")),
        })
    }
}

impl Machine<'_> {
    pub(super) fn constant(&mut self, op: OpId) -> Eval<Datum> {
        let Some(value) = self.ir.results(op).first().and_then(|&result| self.ir.constant(result)) else {
            return self.unknown(op);
        };
        self.constant_of(value, result_type(self.ir, op))
    }

    pub(super) fn constant_of(&mut self, value: Attr, ty: Type) -> Eval<Datum> {
        let AttrKind::Dense(dense) = value.kind() else { return of_attr(value).map(Datum::Scalar) };
        let mut position = 0..;
        let mut next = || dense.splat_value().or_else(|| dense.get(position.next()?));
        self.tabulate(ty.shape(), |_, _| next().map_or(Ok(Scalar::Undefined), of_attr))
    }

    pub(super) fn arithmetic(&mut self, op: OpId, arithmetic: &Arithmetic) -> Eval<Datum> {
        let (from, to) = (self.ir.ty(self.ir.operands(op)[0]).element(), result_type(self.ir, op).element());
        self.lane_by_lane(op, |inputs| arithmetic.compute(inputs, from, to))
    }

    /// The op's result, which has the shape of its last operand.
    fn lane_by_lane(&mut self, op: OpId, compute: impl Fn(&[Scalar]) -> Eval<Scalar>) -> Eval<Datum> {
        let operands = self.all(self.ir.operands(op))?;
        self.of_type(result_type(self.ir, op), operands.last().map_or(&[], Datum::shape), |machine, index| {
            let lanes = operands.iter().map(|operand| machine.read(operand, index));
            compute(&lanes.collect::<Eval<SmallVec<[Scalar; 3]>>>()?)
        })
    }
}
