//! Computing with constants, lane by lane.

use handhold_ir::{Attr, Folded, Ir, OpId, Type, ValueId};
use num_bigint::BigInt;
use smallvec::SmallVec;

use crate::ub;

/// How an op reads the top bit of an integer.
pub(crate) const SIGNED: bool = true;
pub(crate) const UNSIGNED: bool = false;

/// An integer constant, read as signed or as unsigned.
pub struct Integer {
    pub signed: BigInt,
    pub width: u32,
}

impl Integer {
    pub(crate) fn of(attr: Attr) -> Option<Integer> {
        Some(Integer { signed: attr.as_big_int()?, width: attr.ty()?.storage_width()? })
    }

    pub(crate) fn unsigned(&self) -> BigInt {
        if self.signed < BigInt::ZERO { &self.signed + (BigInt::from(1) << self.width) } else { self.signed.clone() }
    }

    pub(crate) fn read(&self, signed: bool) -> BigInt {
        if signed { self.signed.clone() } else { self.unsigned() }
    }

    /// The least and the greatest value of an integer of `width` bits.
    pub fn range(width: u32, signed: bool) -> (BigInt, BigInt) {
        let count = BigInt::from(1) << width;
        let least = if signed { -(&count >> 1u32) } else { BigInt::ZERO };
        (least.clone(), least + count - 1)
    }
}

/// The constant that `value` is, or that all its lanes are.
pub fn uniform(ir: &Ir, value: ValueId) -> Option<Attr> {
    Some(ir.constant(value)?.splat_or_self())
}

/// Whether `value` is the integer `number` in every lane, at its own width.
pub fn is_int(ir: &Ir, value: ValueId, number: i64) -> bool {
    uniform(ir, value)
        .is_some_and(|found| found.as_int().is_some() && found.ty().map(|ty| Attr::int(number, ty)) == Some(found))
}

/// Whether `value` is the float `number` in every lane, with the same sign.
pub(crate) fn is_float(ir: &Ir, value: ValueId, number: f64) -> bool {
    uniform(ir, value)
        .is_some_and(|found| found.as_float().is_some() && found.ty().map(|ty| Attr::float(number, ty)) == Some(found))
}

pub(crate) fn is_poison(ir: &Ir, value: ValueId) -> bool {
    ir.constant(value).is_some_and(ub::is_poison)
}

/// The constant of type `ty` that `compute` makes of each lane of the operands, given the element of `ty`.
/// Poison in any operand gives poison.
pub(crate) fn lanes(
    ir: &Ir,
    operands: &[ValueId],
    ty: Type,
    compute: impl Fn(&[Attr], Type) -> Option<Attr>,
) -> Option<Attr> {
    if operands.iter().any(|&operand| is_poison(ir, operand)) {
        return Some(ub::poison());
    }
    let constants = operands.iter().map(|&operand| ir.constant(operand)).collect::<Option<SmallVec<[Attr; 3]>>>()?;
    if !ty.is_shaped() {
        return compute(&constants, ty);
    }
    let dense = constants.iter().map(|constant| constant.as_dense()).collect::<Option<SmallVec<[_; 3]>>>()?;
    let count = dense.iter().filter(|operand| !operand.is_splat()).map(|operand| operand.len()).min().unwrap_or(1);
    let lane = |index| {
        let inputs = dense.iter().map(|operand| operand.splat_value().or_else(|| operand.get(index)));
        compute(&inputs.collect::<Option<SmallVec<[Attr; 3]>>>()?, ty.element())
    };
    let results = (0..count).map(lane).collect::<Option<Vec<_>>>()?;
    ty.has_static_shape().then(|| Attr::dense(ty, results))
}

/// Folds an op with one result through [`lanes`].
pub(crate) fn fold_lanes(ir: &Ir, op: OpId, compute: impl Fn(&[Attr], Type) -> Option<Attr>) -> Option<Folded> {
    Folded::to(lanes(ir, ir.operands(op), ir.ty(ir.results(op)[0]), compute)?)
}

/// As [`fold_lanes`], for two integers. The result wraps.
pub(crate) fn fold_ints(ir: &Ir, op: OpId, compute: impl Fn(&Integer, &Integer) -> Option<BigInt>) -> Option<Folded> {
    fold_lanes(ir, op, |inputs, ty| {
        Some(Attr::big_int(compute(&Integer::of(inputs[0])?, &Integer::of(inputs[1])?)?, ty))
    })
}

/// The fold to the constant `number` of the op's own type.
pub(crate) fn fold_to_number(ir: &Ir, op: OpId, number: i64) -> Option<Folded> {
    Folded::to(Attr::number(number, ir.ty(ir.results(op)[0]))?)
}

/// `a / b`, rounded toward negative infinity.
pub(crate) fn floor_quotient(a: &BigInt, b: &BigInt) -> Option<BigInt> {
    let quotient = a.checked_div(b)?;
    let is_positive = (*a < BigInt::ZERO) == (*b < BigInt::ZERO);
    Some(if is_positive || &quotient * b == *a { quotient } else { quotient - 1 })
}

/// `a / b`, rounded toward positive infinity.
pub(crate) fn ceil_quotient(a: &BigInt, b: &BigInt) -> Option<BigInt> {
    Some(-floor_quotient(&-a, b)?)
}
