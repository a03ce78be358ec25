//! The folders of casts.

use handhold_ir::attributes::codec::AttrCodec;
use handhold_ir::interfaces::Fold;
use handhold_ir::{Attr, Folded, Ir, Op, OpId, RegistryBuilder, ValueId};
use num_bigint::BigInt;
use num_traits::{FromPrimitive, ToPrimitive};

use super::evaluate::{Integer, SIGNED, UNSIGNED, fold_lanes};
use super::*;
use crate::common::folds::{source, take_instead};
use crate::common::result_type;

pub(super) fn register(builder: &mut RegistryBuilder) {
    builder.attach::<ExtUI>(&Fold(|ir, op| skip::<ExtUI>(ir, op).or_else(|| resize(ir, op, UNSIGNED))));
    builder.attach::<ExtSI>(&Fold(|ir, op| skip::<ExtSI>(ir, op).or_else(|| resize(ir, op, SIGNED))));
    builder.attach::<IndexCastUI>(&Fold(|ir, op| resize(ir, op, UNSIGNED)));
    builder.attach::<IndexCast>(&Fold(|ir, op| resize(ir, op, SIGNED)));
    builder.attach::<TruncI>(&Fold(|ir, op| {
        let narrow = input_of::<ExtUI>(ir, source(ir, op)).or(input_of::<ExtSI>(ir, source(ir, op)));
        narrow
            .and_then(|narrow| truncate_instead(ir, op, narrow))
            .or_else(|| merge_truncations(ir, op))
            .or_else(|| resize(ir, op, SIGNED))
    }));
    builder.attach::<TruncF>(&Fold(|ir, op| {
        let narrow = input_of::<ExtF>(ir, source(ir, op));
        narrow.and_then(|narrow| truncate_instead(ir, op, narrow)).or_else(|| convert_exactly(ir, op))
    }));
    builder.attach::<ExtF>(&Fold(|ir, op| {
        let contracts = |flags: Option<FastMath>| flags.is_some_and(|flags| flags.contains(FastMath::CONTRACT));
        let undone = ir.defined_by::<TruncF>(source(ir, op)).filter(|earlier| {
            ir.ty(earlier.input(ir)) == result_type(ir, op)
                && contracts(earlier.fastmath(ir))
                && contracts(ExtF(op).fastmath(ir))
        });
        undone.map_or_else(|| convert_exactly(ir, op), |earlier| Folded::to(earlier.input(ir)))
    }));
    builder.attach::<UIToFp>(&Fold(|ir, op| to_float(ir, op, UNSIGNED)));
    builder.attach::<SIToFp>(&Fold(|ir, op| to_float(ir, op, SIGNED)));
    builder.attach::<FpToUI>(&Fold(|ir, op| to_int(ir, op, UNSIGNED)));
    builder.attach::<FpToSI>(&Fold(|ir, op| to_int(ir, op, SIGNED)));
    builder.attach::<Bitcast>(&Fold(|ir, op| {
        fold_lanes(ir, op, |inputs, ty| {
            let bits =
                inputs[0].as_float_bits().map(BigInt::from).or_else(|| Some(Integer::of(inputs[0])?.unsigned()))?;
            Some(if ty.is_float() { Attr::float_bits(bits.to_u128()?, ty) } else { Attr::big_int(bits, ty) })
        })
    }));
}

/// Has `op` take the input of the `T` that defines its own.
fn skip<T: Op>(ir: &mut Ir, op: OpId) -> Option<Folded> {
    take_instead(ir, op, 0, input_of::<T>(ir, source(ir, op))?)
}

/// The one truncation promises only what both did.
fn merge_truncations(ir: &mut Ir, op: OpId) -> Option<Folded> {
    let flags = ir.defined_by::<TruncI>(source(ir, op))?.overflow(ir) & TruncI(op).overflow(ir);
    if flags != TruncI(op).overflow(ir) {
        ir.set_attr(op, "overflowFlags", Overflow::encode(flags));
    }
    skip::<TruncI>(ir, op)
}

/// For a truncation of what was extended from `narrow`.
fn truncate_instead(ir: &mut Ir, op: OpId, narrow: ValueId) -> Option<Folded> {
    if ir.ty(narrow).element().width() > result_type(ir, op).element().width() {
        return take_instead(ir, op, 0, narrow);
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
