//! Constants, arithmetic, casts and aggregates.

use handhold_ir::attributes::codec::{AnyAttr, AttrCodec, DenseI64, FlatSymbolRef, I32};
use handhold_ir::attributes::enums::{Cases, parse_case, parse_flags, print_flags};
use handhold_ir::syntax::{Draft, Hook, OpParser};
use handhold_ir::{
    ANY, Attr, Ir, OpId, Result, Traits, Type, TypeRule, ValueId, bail, codecs, enum_attr, ops, require,
};

use super::{FastMath, types};
use crate::arith::{FloatPredicate, IntPredicate};
use crate::common::verify_cast;

/// What values of this dialect may be.
pub const VALUE: TypeRule = TypeRule::new("LLVM dialect-compatible type", is_compatible);
const INT: TypeRule = TypeRule::new("signless integer or vector of them", |ty| lane(ty).is_signless());
const FLOAT: TypeRule = TypeRule::new("floating point or vector of them", |ty| lane(ty).is_float());
const BOOLS: TypeRule = TypeRule::new("i1 or vector of them", |ty| lane(ty).is_bool());
const COMPARED: TypeRule =
    BOOLS.derived("lhs", |ty| Some(if ty.is_vector() { ty.with_element(Type::i1()) } else { Type::i1() }));
const SAME_INT: TypeRule = INT.same_as("lhs");
const SAME_FLOAT: TypeRule = FLOAT.same_as("lhs");

const BINARY: &str = " $lhs, $rhs attrs : type($lhs)";
const INTRINSIC: &str = "($lhs, $rhs) attrs : fn-type(operands, results)";
const CAST: &str = " $input attrs : type($input) to type($result)";
const COMPARISON: &str = " $predicate $lhs, $rhs attrs : type($lhs)";
const OVERFLOW_CASES: Cases = &[("none", 0), ("nsw", 1), ("nuw", 2)];

/// Those of `arith`, but for how the first and the last are spelt.
const FLOAT_RELATIONS: Cases = &{
    let mut cases = *FloatPredicate::CASES.first_chunk::<16>().unwrap();
    (cases[0].0, cases[15].0) = ("_false", "_true");
    cases
};

fn lane(ty: Type) -> Type {
    if ty.is_vector() && ty.rank() == 1 { ty.element() } else { ty }
}

fn is_compatible(ty: Type) -> bool {
    let lane = lane(ty);
    lane.is_signless() || lane.is_float() || matches!(lane.kind(), handhold_ir::TypeKind::Opaque(_))
}

codecs! {
    Overflow("overflow flags"): i64, i64 =
        |attr| I32::decode(attr).filter(|bits| (0..4).contains(bits)), |bits| Attr::int(bits, Type::i32()),
        |parser| parser.at("<"),
        |parser| Ok(Overflow::encode(parse_flags(parser, OVERFLOW_CASES)?.as_int().unwrap_or(0))),
        |attr, printer| print_flags(printer, attr.as_int().unwrap_or(0), OVERFLOW_CASES, ", ");
    IntRelation("an integer predicate"): IntPredicate, IntPredicate = IntPredicate::decode, IntPredicate::encode,
        |parser| parser.at("\""), IntPredicate::parse,
        |attr, printer| printer.string(IntPredicate::decode(attr).map_or("", IntPredicate::keyword));
    FloatRelation("a float predicate"): FloatPredicate, FloatPredicate = FloatPredicate::decode, FloatPredicate::encode,
        |parser| parser.at("\""), |parser| parse_case(parser, FLOAT_RELATIONS).map(Attr::i64),
        |attr, printer|
            printer.string(FLOAT_RELATIONS.get(attr.as_int().unwrap_or(0) as usize).map_or("", |case| case.0));
}

enum_attr! {
    pub enum Rounding: i64 {
        TowardZero => "towardzero", ToNearest => "tonearest", Upward => "upward", Downward => "downward",
        ToNearestAway => "tonearestaway", Dynamic = 7 => "dynamic",
    }
}

enum_attr! { pub enum Exceptions: i64 { Ignore => "ignore", MayTrap => "maytrap", Strict => "strict" } }

ops! {
    Constant = "llvm.mlir.constant" { value: attr(AnyAttr), result: result(VALUE) }
    [.traits(Traits::PURE).format("($value) attrs : type($result)")]

    Poison = "llvm.mlir.poison" { result: result(VALUE) } [.traits(Traits::PURE).format(" attrs : type($result)")]

    AddressOf = "llvm.mlir.addressof"
    { global_name: attr(FlatSymbolRef), result: result(TypeRule::new("LLVM pointer type", types::is_pointer)) }
    [.traits(Traits::PURE).format(" $global_name attrs : type($result)")]

    Add = "llvm.add", Sub = "llvm.sub", Mul = "llvm.mul", Shl = "llvm.shl" {
        lhs: operand(INT), rhs: operand(SAME_INT), overflow as "overflowFlags": default_attr(Overflow, 0),
        result: result(SAME_INT),
    } [.traits(Traits::PURE).format(" $lhs, $rhs {?overflow$overflow?} attrs : type($lhs)")]

    SDiv = "llvm.sdiv", UDiv = "llvm.udiv", AShr = "llvm.ashr", LShr = "llvm.lshr"
    { lhs: operand(INT), rhs: operand(SAME_INT), exact as "isExact": flag(), result: result(SAME_INT) }
    [.traits(Traits::NO_EFFECTS).format(" {?exact$exact?} $lhs, $rhs attrs : type($lhs)")]

    Or = "llvm.or"
    { lhs: operand(INT), rhs: operand(SAME_INT), disjoint as "isDisjoint": flag(), result: result(SAME_INT) }
    [.traits(Traits::PURE).format(" {?disjoint$disjoint?} $lhs, $rhs attrs : type($lhs)")]

    SRem = "llvm.srem", URem = "llvm.urem", And = "llvm.and", XOr = "llvm.xor",
    SMax = "llvm.intr.smax" [.format(INTRINSIC)], UMax = "llvm.intr.umax" [.format(INTRINSIC)],
    SMin = "llvm.intr.smin" [.format(INTRINSIC)], UMin = "llvm.intr.umin" [.format(INTRINSIC)]
    { lhs: operand(INT), rhs: operand(SAME_INT), result: result(SAME_INT) } [.traits(Traits::NO_EFFECTS).format(BINARY)]

    FAdd = "llvm.fadd", FSub = "llvm.fsub", FMul = "llvm.fmul", FDiv = "llvm.fdiv", FRem = "llvm.frem",
    Maximum = "llvm.intr.maximum" [.format(INTRINSIC)], Minimum = "llvm.intr.minimum" [.format(INTRINSIC)],
    MaxNum = "llvm.intr.maxnum" [.format(INTRINSIC)], MinNum = "llvm.intr.minnum" [.format(INTRINSIC)] {
        lhs: operand(FLOAT), rhs: operand(SAME_FLOAT), fastmath as "fastmathFlags": default_attr(FastMath, "none"),
        result: result(SAME_FLOAT),
    } [.traits(Traits::PURE).format(BINARY)]

    FNeg = "llvm.fneg" {
        input: operand(FLOAT), fastmath as "fastmathFlags": default_attr(FastMath, "none"),
        result: result(FLOAT.same_as("input")),
    } [.traits(Traits::PURE).format(" $input attrs : type($input)")]

    ICmp = "llvm.icmp"
    { predicate: attr(IntRelation), lhs: operand(VALUE), rhs: operand(VALUE.same_as("lhs")), result: result(COMPARED) }
    [.traits(Traits::PURE).format(COMPARISON)]

    FCmp = "llvm.fcmp" {
        predicate: attr(FloatRelation), lhs: operand(FLOAT), rhs: operand(SAME_FLOAT),
        fastmath as "fastmathFlags": default_attr(FastMath, "none"), result: result(COMPARED),
    } [.traits(Traits::PURE).format(COMPARISON)]

    Select = "llvm.select" {
        condition: operand(BOOLS), true_value: operand(VALUE), false_value: operand(VALUE.same_as("true_value")),
        fastmath as "fastmathFlags": default_attr(FastMath, "none"), result: result(VALUE.same_as("true_value")),
    } [.traits(Traits::PURE)
        .format(" $condition, $true_value, $false_value attrs : type($condition), type($true_value)")]

    SExt = "llvm.sext" [.verify(widens)], FpExt = "llvm.fpext" [.verify(widens)], FpTrunc = "llvm.fptrunc",
    SIToFp = "llvm.sitofp", FpToSI = "llvm.fptosi", FpToUI = "llvm.fptoui", Bitcast = "llvm.bitcast"
    { input: operand(VALUE), result: result(VALUE) } [.traits(Traits::PURE).format(CAST)]

    ZExt = "llvm.zext" [.verify(widens)], UIToFp = "llvm.uitofp"
    { input: operand(INT), nneg as "nonNeg": flag(), result: result(VALUE) }
    [.traits(Traits::PURE).format(" {?nneg$nneg?} $input attrs : type($input) to type($result)")]

    Trunc = "llvm.trunc"
    { input: operand(INT), overflow as "overflowFlags": default_attr(Overflow, 0), result: result(INT) }
    [.traits(Traits::PURE).format(" $input {?overflow$overflow?} attrs : type($input) to type($result)")]

    RoundedFpTrunc = "llvm.intr.experimental.constrained.fptrunc" {
        input: operand(FLOAT), rounding as "roundingmode": attr(Rounding),
        exceptions as "fpExceptionBehavior": attr(Exceptions), result: result(FLOAT),
    } [.format(" $input $rounding $exceptions attrs : type($input) to type($result)")]

    ExtractValue = "llvm.extractvalue" { container: operand(VALUE), position: attr(DenseI64), result: result(ANY) }
    [.traits(Traits::PURE).format(" $container$position attrs : type($container)~@member")
        .with(&Hook { name: "member", parse: |parser, draft| add_member_type(parser, draft, "result"),
            print: |_, _| {} })
        .verify(|ir, op| verify_member(ir, op, ir.results(op)[0]))]

    InsertValue = "llvm.insertvalue" {
        container: operand(VALUE), value: operand(ANY), position: attr(DenseI64),
        result: result(VALUE.same_as("container")),
    } [.traits(Traits::PURE).format(" $value, $container$position attrs : type($container)~@member")
        .with(&Hook { name: "member", parse: |parser, draft| add_member_type(parser, draft, "value"),
            print: |_, _| {} })
        .verify(|ir, op| verify_member(ir, op, ir.operands(op)[1]))]
}

fn widens(ir: &Ir, op: OpId) -> Result {
    verify_cast(ir, op, |from, to| from.is_vector() == to.is_vector() && lane(from).width() < lane(to).width())
}

fn add_member_type(parser: &mut OpParser, draft: &mut Draft, field: &str) -> Result {
    let (container, position) = (draft.types("container")[0], draft.attr("position").and_then(DenseI64::decode));
    let Some(member) = position.and_then(|position| types::member(parser.ir.registry(), container, position)) else {
        bail!(draft.loc(), "position out of bounds for '{container}'")
    };
    draft.add_types(field, [member]);
    Ok(())
}

fn verify_member(ir: &Ir, op: OpId, value: ValueId) -> Result {
    let (container, position) = (ir.ty(ir.operands(op)[0]), ir.attr(op, "position").and_then(DenseI64::decode));
    let member = position.and_then(|position| types::member(ir.registry(), container, position));
    let ty = ir.ty(value);
    require!(
        member.is_some_and(|member| types::are_alike(member, ty)),
        ir,
        op,
        "finds no '{ty}' there in '{container}'"
    );
    Ok(())
}
