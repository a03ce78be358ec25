//! The casts of `arith`.

use handhold_ir::{Ir, OpId, Result, Traits, Type, TypeRule, ops};

use super::{FastMath, Overflow, PURE_ELEMENTWISE, RoundingMode};
use crate::common::rules::{FLOAT_LIKE, is_like};
use crate::common::{have_same_container, verify_cast};

const CAST: Traits = PURE_ELEMENTWISE.union(Traits::CAST);
const PLAIN: &str = " $input attrs : type($input) to type($result)";
const FIXED_INT: TypeRule = TypeRule::new("signless-fixed-width-integer-like", |ty| is_like(ty, Type::is_signless));
const INT_OR_INDEX: TypeRule =
    TypeRule::new("signless-integer-like or memref of signless-integer", |ty| ty.element().is_signless_or_index());
const INT_OR_FLOAT: TypeRule =
    TypeRule::new("signless-integer-or-float-like or memref of signless-integer or float", |ty| {
        ty.element().is_signless() || ty.element().is_float()
    });

ops! {
    ExtUI = "arith.extui", ExtSI = "arith.extsi" { input: operand(FIXED_INT), result: result(FIXED_INT) }
    [.traits(CAST).format(PLAIN).verify(widens)]

    TruncI = "arith.trunci" {
        input: operand(FIXED_INT), overflow as "overflowFlags": default_attr(Overflow, Overflow::NONE),
        result: result(FIXED_INT),
    } [.traits(CAST).format(" $input {?overflow$overflow?} attrs : type($input) to type($result)").verify(narrows)]

    ExtF = "arith.extf" { input: operand(FLOAT_LIKE), fastmath: optional_attr(FastMath), result: result(FLOAT_LIKE) }
    [.traits(CAST).format(" $input {?fastmath$fastmath?} attrs : type($input) to type($result)").verify(widens)]

    TruncF = "arith.truncf" {
        input: operand(FLOAT_LIKE), rounding as "roundingmode": optional_attr(RoundingMode),
        fastmath: optional_attr(FastMath), result: result(FLOAT_LIKE),
    } [.traits(CAST).verify(narrows)
        .format(" $input {?$rounding?} {?fastmath$fastmath?} attrs : type($input) to type($result)")]

    ScalingExtF = "arith.scaling_extf" {
        input: operand(FLOAT_LIKE), scale: operand(FLOAT_LIKE), fastmath: optional_attr(FastMath),
        result: result(FLOAT_LIKE),
    } [.traits(CAST).verify(widens)
        .format(" $input, $scale {?fastmath$fastmath?} attrs : type($input), type($scale) to type($result)")]

    ScalingTruncF = "arith.scaling_truncf" {
        input: operand(FLOAT_LIKE), scale: operand(FLOAT_LIKE), rounding as "roundingmode": optional_attr(RoundingMode),
        fastmath: optional_attr(FastMath), result: result(FLOAT_LIKE),
    } [.traits(CAST).verify(narrows).format(
        " $input, $scale {?$rounding?} {?fastmath$fastmath?} attrs : type($input), type($scale) to type($result)")]

    UIToFp = "arith.uitofp", SIToFp = "arith.sitofp" { input: operand(FIXED_INT), result: result(FLOAT_LIKE) }
    [.traits(CAST).format(PLAIN).verify(|ir, op| verify_elements(ir, op, |_, _| true))]

    FpToUI = "arith.fptoui", FpToSI = "arith.fptosi" { input: operand(FLOAT_LIKE), result: result(FIXED_INT) }
    [.traits(CAST).format(PLAIN).verify(|ir, op| verify_elements(ir, op, |_, _| true))]

    IndexCast = "arith.index_cast", IndexCastUI = "arith.index_castui"
    { input: operand(INT_OR_INDEX), result: result(INT_OR_INDEX) }
    [.traits(CAST).format(PLAIN).verify(|ir, op| verify_elements(ir, op, |from, to| from.is_index() != to.is_index()))]

    Bitcast = "arith.bitcast" { input: operand(INT_OR_FLOAT), result: result(INT_OR_FLOAT) }
    [.traits(CAST).format(PLAIN).verify(|ir, op| verify_elements(ir, op, |from, to| from.width() == to.width()))]
}

/// Checks that the cast keeps the shape, and that the two element types pass `compatible`.
fn verify_elements(ir: &Ir, op: OpId, compatible: fn(Type, Type) -> bool) -> Result {
    verify_cast(ir, op, |from, to| {
        ir.operands(op).iter().all(|&operand| have_same_container(ir.ty(operand), to))
            && (!from.is_tensor() || from.shape() == to.shape() && from.is_ranked() == to.is_ranked())
            && compatible(from.element(), to.element())
    })
}

fn widens(ir: &Ir, op: OpId) -> Result {
    verify_elements(ir, op, |from, to| from.width() < to.width())
}

fn narrows(ir: &Ir, op: OpId) -> Result {
    verify_elements(ir, op, |from, to| from.width() > to.width())
}
