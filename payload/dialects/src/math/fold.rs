//! The folders of `math` ops. Functions without an exact result fold only in `f32` and `f64`.

use handhold_ir::interfaces::Fold;
use handhold_ir::{Attr, Folded, Ir, OpId, RegistryBuilder, Type};
use num_bigint::BigInt;
use num_traits::Signed;

use super::*;
use crate::arith::evaluate::{Integer, fold_ints, fold_lanes};
use crate::arith::{exact_float, sign_bit};

/// Attaches folders that call the method of `f32` and `f64` with the given name.
macro_rules! methods {
    ($builder:ident: $($op:ident $method:ident $(from $least:literal)?),*) => {$(
        $builder.attach::<$op>(&Fold(|ir, op| {
            unary(ir, op, [$($least,)? f64::NEG_INFINITY][0], f32::$method, f64::$method)
        }));
    )*};
}

pub(super) fn register(builder: &mut RegistryBuilder) {
    methods!(builder: Acos acos, Acosh acosh, Asin asin, Asinh asinh, Atan atan, Atanh atanh, Cos cos, Cosh cosh,
        Exp exp, Exp2 exp2, ExpM1 exp_m1, Log ln from 0.0, Log10 log10 from 0.0, Log1p ln_1p from -1.0,
        Log2 log2 from 0.0, Round round, RoundEven round_ties_even, Sin sin, Sinh sinh, Sqrt sqrt from 0.0, Tan tan,
        Tanh tanh, Trunc trunc);
    builder.attach::<Erf>(&Fold(|ir, op| unary(ir, op, f64::NEG_INFINITY, libm::erff, libm::erf)));
    builder.attach::<Erfc>(&Fold(|ir, op| unary(ir, op, f64::NEG_INFINITY, libm::erfcf, libm::erfc)));
    builder.attach::<Ceil>(&Fold(|ir, op| exact(ir, op, |value, ty| Attr::float(value.ceil(), ty))));
    builder.attach::<Floor>(&Fold(|ir, op| exact(ir, op, |value, ty| Attr::float(value.floor(), ty))));
    builder.attach::<IsFinite>(&Fold(|ir, op| exact(ir, op, |value, _| Attr::bool(value.is_finite()))));
    builder.attach::<IsInf>(&Fold(|ir, op| exact(ir, op, |value, _| Attr::bool(value.is_infinite()))));
    builder.attach::<IsNan>(&Fold(|ir, op| exact(ir, op, |value, _| Attr::bool(value.is_nan()))));
    builder.attach::<IsNormal>(&Fold(|ir, op| {
        fold_lanes(ir, op, |inputs, _| {
            Some(Attr::bool(inputs[0].ty()?.float_kind()?.is_normal(inputs[0].as_float_bits()?)))
        })
    }));
    builder.attach::<AbsF>(&Fold(|ir, op| fold_lanes(ir, op, |inputs, ty| with_sign(inputs[0], 0, ty))));
    builder.attach::<CopySign>(&Fold(|ir, op| {
        fold_lanes(ir, op, |inputs, ty| with_sign(inputs[0], inputs[1].as_float_bits()?, ty))
    }));
    builder.attach::<PowF>(&Fold(|ir, op| binary(ir, op, f32::powf, f64::powf)));
    builder.attach::<Atan2>(&Fold(|ir, op| binary(ir, op, f32::atan2, f64::atan2)));
    builder.attach::<AbsI>(&Fold(|ir, op| integer(ir, op, |input| input.signed.abs())));
    builder.attach::<CtPop>(&Fold(|ir, op| integer(ir, op, |input| input.unsigned().magnitude().count_ones().into())));
    builder.attach::<Ctlz>(&Fold(|ir, op| {
        integer(ir, op, |input| (u64::from(input.width) - input.unsigned().bits()).into())
    }));
    builder.attach::<Cttz>(&Fold(|ir, op| {
        integer(ir, op, |input| input.signed.trailing_zeros().unwrap_or(input.width.into()).into())
    }));
    builder.attach::<IPowI>(&Fold(|ir, op| fold_ints(ir, op, power)));
}

fn unary(ir: &Ir, op: OpId, least: f64, single: fn(f32) -> f32, double: fn(f64) -> f64) -> Option<Folded> {
    fold_lanes(ir, op, |inputs, ty| {
        let value = inputs[0].as_float().filter(|value| value.total_cmp(&least).is_ge() || least.is_infinite())?;
        in_own_precision(ty, || single(value as f32), || double(value))
    })
}

fn binary(ir: &Ir, op: OpId, single: fn(f32, f32) -> f32, double: fn(f64, f64) -> f64) -> Option<Folded> {
    fold_lanes(ir, op, |inputs, ty| {
        let (a, b) = (inputs[0].as_float()?, inputs[1].as_float()?);
        in_own_precision(ty, || single(a as f32, b as f32), || double(a, b))
    })
}

fn in_own_precision(ty: Type, single: impl Fn() -> f32, double: impl Fn() -> f64) -> Option<Attr> {
    let value = if ty == Type::f32() { Some(single().into()) } else { (ty == Type::f64()).then(double) };
    Some(Attr::float(value?, ty))
}

fn exact(ir: &Ir, op: OpId, compute: fn(f64, Type) -> Attr) -> Option<Folded> {
    fold_lanes(ir, op, |inputs, ty| Some(compute(exact_float(inputs[0])?, ty)))
}

/// `value` with the sign bit that `bits` has.
fn with_sign(value: Attr, bits: u128, ty: Type) -> Option<Attr> {
    let sign = sign_bit(ty)?;
    Some(Attr::float_bits(value.as_float_bits()? & !sign | bits & sign, ty))
}

fn integer(ir: &Ir, op: OpId, compute: fn(&Integer) -> BigInt) -> Option<Folded> {
    fold_lanes(ir, op, |inputs, ty| Some(Attr::big_int(compute(&Integer::of(inputs[0])?), ty)))
}

fn power(base: &Integer, exponent: &Integer) -> Option<BigInt> {
    /// Beyond this, the computation would take long.
    const WIDEST: u32 = 1024;
    let is_fraction = exponent.signed.is_negative() && base.signed.magnitude().bits() != 1;
    match is_fraction {
        true => (base.signed != BigInt::ZERO).then_some(BigInt::ZERO),
        false => {
            (base.width <= WIDEST).then(|| base.signed.modpow(&exponent.signed.abs(), &(BigInt::from(1) << base.width)))
        }
    }
}
