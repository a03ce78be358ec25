//! The ops of `arith`, but for casts.

use handhold_ir::attributes::codec::TypedAttr;
use handhold_ir::interfaces::Speculation;
use handhold_ir::syntax::{Draft, Hook, OpParser, OpPrinter, ResultNames};
use handhold_ir::{ANY, Attr, AttrKind, Ir, OpId, Result, Traits, Type, TypeRule, ops, require};

use super::{FastMath, FloatPredicate, IntPredicate, Overflow};
use crate::common::have_same_container;
use crate::common::rules::{BOOL_LIKE, FLOAT_LIKE, INT_LIKE, bools_like};

pub(crate) const PURE_ELEMENTWISE: Traits = Traits::PURE.union(Traits::ELEMENTWISE);
const MAY_TRAP: Traits = Traits::NO_EFFECTS.union(Traits::ELEMENTWISE);
const COMMUTATIVE: Traits = Traits::COMMUTATIVE;
const INT: TypeRule = INT_LIKE.same_as("lhs");
const FLOAT: TypeRule = FLOAT_LIKE.same_as("lhs");

const UNSIGNED_DIVISION: Speculation = Speculation(|ir, op| divisor(ir, op).is_some_and(|value| value != 0));
const SIGNED_DIVISION: Speculation =
    Speculation(|ir, op| divisor(ir, op).is_some_and(|value| value != 0 && value != -1));

ops! {
    Constant = "arith.constant" { value: attr(TypedAttr), result: result(ANY.same_as("value")) }
    [.traits(Traits::PURE.union(Traits::CONSTANT)).format(" attrs $value")
        .verify_form(verify_constant)
        .with(&ResultNames::Computed(constant_name))]

    AddI = "arith.addi" [.traits(COMMUTATIVE)],
    SubI = "arith.subi",
    MulI = "arith.muli" [.traits(COMMUTATIVE).with(&ResultNames::Computed(vscale_multiple_name))],
    ShLI = "arith.shli" {
        lhs: operand(INT_LIKE), rhs: operand(INT),
        overflow as "overflowFlags": default_attr(Overflow, Overflow::NONE),
        result: result(INT),
    } [.traits(PURE_ELEMENTWISE).format(" $lhs, $rhs {?overflow$overflow?} attrs : type($lhs)")]

    DivUI = "arith.divui" [.with(&UNSIGNED_DIVISION)],
    DivSI = "arith.divsi" [.with(&SIGNED_DIVISION)],
    ShRUI = "arith.shrui" [.traits(Traits::PURE)],
    ShRSI = "arith.shrsi" [.traits(Traits::PURE)]
    { lhs: operand(INT_LIKE), rhs: operand(INT), exact as "isExact": flag(), result: result(INT) }
    [.traits(MAY_TRAP).format(" $lhs, $rhs {?exact$exact?} attrs : type($lhs)")]

    CeilDivUI = "arith.ceildivui" [.with(&UNSIGNED_DIVISION)],
    CeilDivSI = "arith.ceildivsi" [.with(&SIGNED_DIVISION)],
    FloorDivSI = "arith.floordivsi" [.traits(Traits::PURE)],
    RemUI = "arith.remui" [.traits(Traits::PURE)],
    RemSI = "arith.remsi" [.traits(Traits::PURE)]
    { lhs: operand(INT_LIKE), rhs: operand(INT), result: result(INT) }
    [.traits(MAY_TRAP).format(" $lhs, $rhs attrs : type($lhs)")]

    AndI = "arith.andi", OrI = "arith.ori", XOrI = "arith.xori",
    MaxSI = "arith.maxsi", MaxUI = "arith.maxui", MinSI = "arith.minsi", MinUI = "arith.minui"
    { lhs: operand(INT_LIKE), rhs: operand(INT), result: result(INT) }
    [.traits(PURE_ELEMENTWISE.union(COMMUTATIVE)).format(" $lhs, $rhs attrs : type($lhs)")]

    AddUIExtended = "arith.addui_extended"
    { lhs: operand(INT_LIKE), rhs: operand(INT), sum: result(INT), overflow: result(bools_like("lhs")) }
    [.traits(PURE_ELEMENTWISE.union(COMMUTATIVE)).format(" $lhs, $rhs attrs : type($lhs), type($overflow)")]

    MulSIExtended = "arith.mulsi_extended", MulUIExtended = "arith.mului_extended"
    { lhs: operand(INT_LIKE), rhs: operand(INT), low: result(INT), high: result(INT) }
    [.traits(PURE_ELEMENTWISE.union(COMMUTATIVE)).format(" $lhs, $rhs attrs : type($lhs)")]

    NegF = "arith.negf" {
        input: operand(FLOAT_LIKE), fastmath: default_attr(FastMath, FastMath::NONE),
        result: result(FLOAT_LIKE.same_as("input")),
    } [.traits(PURE_ELEMENTWISE).format(" $input {?fastmath$fastmath?} attrs : type($input)")]

    AddF = "arith.addf" [.traits(COMMUTATIVE)], MulF = "arith.mulf" [.traits(COMMUTATIVE)],
    MaximumF = "arith.maximumf" [.traits(COMMUTATIVE)], MinimumF = "arith.minimumf" [.traits(COMMUTATIVE)],
    MaxNumF = "arith.maxnumf" [.traits(COMMUTATIVE)], MinNumF = "arith.minnumf" [.traits(COMMUTATIVE)],
    SubF = "arith.subf", DivF = "arith.divf", RemF = "arith.remf" {
        lhs: operand(FLOAT_LIKE), rhs: operand(FLOAT), fastmath: default_attr(FastMath, FastMath::NONE),
        result: result(FLOAT),
    } [.traits(PURE_ELEMENTWISE).format(" $lhs, $rhs {?fastmath$fastmath?} attrs : type($lhs)")]

    CmpI = "arith.cmpi"
    { predicate: attr(IntPredicate), lhs: operand(INT_LIKE), rhs: operand(INT), result: result(bools_like("lhs")) }
    [.traits(PURE_ELEMENTWISE).format(" $predicate, $lhs, $rhs attrs : type($lhs)")]

    CmpF = "arith.cmpf" {
        predicate: attr(FloatPredicate), lhs: operand(FLOAT_LIKE), rhs: operand(FLOAT),
        fastmath: default_attr(FastMath, FastMath::NONE), result: result(bools_like("lhs")),
    } [.traits(PURE_ELEMENTWISE).format(" $predicate, $lhs, $rhs {?fastmath$fastmath?} attrs : type($lhs)")]

    Select = "arith.select" {
        condition: operand(BOOL_LIKE), true_value: operand(ANY), false_value: operand(ANY.same_as("true_value")),
        result: result(ANY.same_as("true_value")),
    } [.traits(PURE_ELEMENTWISE).format(" $condition, $true_value, $false_value attrs : @types").verify(verify_select)
        .with(&Hook { name: "types", parse: parse_select_types, print: print_select_types })]
}

fn divisor(ir: &Ir, op: OpId) -> Option<i64> {
    ir.constant(ir.operands(op)[1])?.splat_or_self().as_int()
}

impl Constant {
    /// Whether an `arith.constant` of type `ty` can hold `value`.
    pub fn can_hold(value: Attr, ty: Type) -> bool {
        let is_number = matches!(value.kind(), AttrKind::Int { .. } | AttrKind::BigInt { .. } | AttrKind::Float { .. });
        value.ty() == Some(ty)
            && (!ty.element().is_int() || ty.element().is_signless())
            && (is_number || value.is_elements())
    }
}

fn verify_constant(ir: &Ir, op: OpId) -> Result {
    let (value, ty) = (Constant(op).value(ir), ir.ty(Constant(op).result(ir)));
    require!(!ty.element().is_int() || ty.element().is_signless(), ir, op, "integer return type must be signless");
    require!(Constant::can_hold(value, ty), ir, op, "value must be an integer, float, or elements attribute");
    require!(!ty.is_scalable() || value.as_splat().is_some(), ir, op, "can only give a scalable vector a splat value");
    Ok(())
}

fn constant_name(ir: &Ir, op: OpId) -> String {
    let value = Constant(op).value(ir);
    match *value.kind() {
        AttrKind::Int { value, ty } if ty.is_bool() => (value != 0).to_string(),
        AttrKind::Int { value, ty } => match ty.width() {
            Some(width) => format!("c{value}_i{width}"),
            None => format!("c{value}"),
        },
        AttrKind::BigInt { ref value, ty } => format!("c{value}_{ty}"),
        _ => "cst".into(),
    }
}

fn vscale_multiple_name(ir: &Ir, op: OpId) -> String {
    let (lhs, rhs) = (MulI(op).lhs(ir), MulI(op).rhs(ir));
    let factor =
        |(constant, other)| ir.defined_by::<crate::vector::VScale>(other).and_then(|_| ir.constant_int(constant));
    [(lhs, rhs), (rhs, lhs)].into_iter().find_map(factor).map_or(String::new(), |factor| format!("c{factor}_vscale"))
}

fn verify_select(ir: &Ir, op: OpId) -> Result {
    let (condition, result) = (ir.ty(Select(op).condition(ir)), ir.ty(Select(op).result(ir)));
    let fits = condition.is_bool() || have_same_container(condition, result) && condition.shape() == result.shape();
    require!(fits, ir, op, "failed to verify that condition is signless i1 or has matching shape");
    Ok(())
}

fn parse_select_types(parser: &mut OpParser, draft: &mut Draft) -> Result {
    let first = parser.ty()?;
    let second = parser.after(",", |parser| parser.ty())?;
    draft.add_types("condition", [second.map_or(Type::i1(), |_| first)]);
    draft.add_types("true_value", [second.unwrap_or(first)]);
    Ok(())
}

fn print_select_types(printer: &mut OpPrinter, op: OpId) {
    let operands = &printer.ir.operands(op)[..2];
    printer.value_types(if printer.ir.ty(operands[0]).is_shaped() { operands } else { &operands[1..] });
}
