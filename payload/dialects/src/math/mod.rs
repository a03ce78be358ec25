//! The `math` dialect: elementary functions.

mod fold;

use handhold_ir::{Dialect, TypeRule, ops};

use crate::arith::{FastMath, PURE_ELEMENTWISE};
use crate::common::rules::{FLOAT_LIKE, INT_LIKE, bools_like};
use crate::common::verify_same_shape;

static DIALECT: Dialect = Dialect { ops: &[OPS], ..Dialect::new("math") };

pub(crate) fn register(builder: &mut handhold_ir::RegistryBuilder) {
    builder.dialect(&DIALECT);
    fold::register(builder);
}

const LIKE_INPUT: TypeRule = FLOAT_LIKE.same_as("input");
const LIKE_LHS: TypeRule = FLOAT_LIKE.same_as("lhs");

ops! {
    AbsF = "math.absf", Acos = "math.acos", Acosh = "math.acosh", Asin = "math.asin", Asinh = "math.asinh",
    Atan = "math.atan", Atanh = "math.atanh", Cbrt = "math.cbrt", Ceil = "math.ceil", Cos = "math.cos",
    Cosh = "math.cosh", Erf = "math.erf", Erfc = "math.erfc", Exp = "math.exp", Exp2 = "math.exp2",
    ExpM1 = "math.expm1", Floor = "math.floor", Log = "math.log", Log10 = "math.log10", Log1p = "math.log1p",
    Log2 = "math.log2", Round = "math.round", RoundEven = "math.roundeven", Rsqrt = "math.rsqrt", Sin = "math.sin",
    Sinh = "math.sinh", Sqrt = "math.sqrt", Tan = "math.tan", Tanh = "math.tanh", Trunc = "math.trunc"
    { input: operand(FLOAT_LIKE), fastmath: default_attr(FastMath, FastMath::NONE), result: result(LIKE_INPUT) }
    [.traits(PURE_ELEMENTWISE).format(" $input {?fastmath$fastmath?} attrs : type($input)")]

    SinCos = "math.sincos" {
        input: operand(FLOAT_LIKE), fastmath: default_attr(FastMath, FastMath::NONE),
        sin: result(LIKE_INPUT), cos: result(LIKE_INPUT),
    } [.traits(PURE_ELEMENTWISE).format(" $input {?fastmath$fastmath?} attrs : type($input)")]

    IsFinite = "math.isfinite", IsInf = "math.isinf", IsNan = "math.isnan", IsNormal = "math.isnormal" {
        input: operand(FLOAT_LIKE), fastmath: default_attr(FastMath, FastMath::NONE),
        result: result(bools_like("input")),
    } [.traits(PURE_ELEMENTWISE).format(" $input attrs : type($input)")]

    Atan2 = "math.atan2", CopySign = "math.copysign", PowF = "math.powf" {
        lhs: operand(FLOAT_LIKE), rhs: operand(LIKE_LHS), fastmath: default_attr(FastMath, FastMath::NONE),
        result: result(LIKE_LHS),
    } [.traits(PURE_ELEMENTWISE).format(" $lhs, $rhs {?fastmath$fastmath?} attrs : type($lhs)")]

    FPowI = "math.fpowi" {
        lhs: operand(FLOAT_LIKE), rhs: operand(INT_LIKE), fastmath: default_attr(FastMath, FastMath::NONE),
        result: result(LIKE_LHS),
    } [.traits(PURE_ELEMENTWISE).verify(verify_same_shape)
        .format(" $lhs, $rhs {?fastmath$fastmath?} attrs : type($lhs), type($rhs)")]

    Fma = "math.fma" {
        lhs: operand(FLOAT_LIKE), rhs: operand(LIKE_LHS), addend: operand(LIKE_LHS),
        fastmath: default_attr(FastMath, FastMath::NONE), result: result(LIKE_LHS),
    } [.traits(PURE_ELEMENTWISE).format(" $lhs, $rhs, $addend {?fastmath$fastmath?} attrs : type($lhs)")]

    ClampF = "math.clampf" {
        input: operand(FLOAT_LIKE), min: operand(LIKE_INPUT), max: operand(LIKE_INPUT),
        fastmath: default_attr(FastMath, FastMath::NONE), result: result(LIKE_INPUT),
    } [.traits(PURE_ELEMENTWISE).format(" $input to [$min, $max] {?fastmath$fastmath?} attrs : type($input)")]

    AbsI = "math.absi", Ctlz = "math.ctlz", Cttz = "math.cttz", CtPop = "math.ctpop"
    { input: operand(INT_LIKE), result: result(INT_LIKE.same_as("input")) }
    [.traits(PURE_ELEMENTWISE).format(" $input attrs : type($input)")]

    IPowI = "math.ipowi"
    { lhs: operand(INT_LIKE), rhs: operand(INT_LIKE.same_as("lhs")), result: result(INT_LIKE.same_as("lhs")) }
    [.traits(PURE_ELEMENTWISE).format(" $lhs, $rhs attrs : type($lhs)")]
}
