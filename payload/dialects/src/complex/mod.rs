//! The `complex` dialect: arithmetic on complex numbers.

mod fold;

use handhold_ir::attributes::AttrDef;
use handhold_ir::attributes::codec::Array;
use handhold_ir::syntax::{Parser, Printer, ResultNames};
use handhold_ir::{ANY, Attr, BOOL, Dialect, Ir, OpId, Result, Traits, Type, TypeRule, ensure, ops, require};

use crate::arith::{FastMath, PURE_ELEMENTWISE};
use crate::common::rules::FLOAT;
use crate::common::verify_cast;

static DIALECT: Dialect = Dialect { ops: &[OPS], attrs: &[&NUMBER], ..Dialect::new("complex") };

pub(crate) fn register(builder: &mut handhold_ir::RegistryBuilder) {
    builder.dialect(&DIALECT);
    fold::register(builder);
}

/// `#complex.number<:f64 1.0, 2.0>`, whose parameters are the two parts and its type.
pub(crate) static NUMBER: AttrDef =
    AttrDef { typed: true, ..AttrDef::new("complex.number", parse_number, print_number) };

const COMPLEX: TypeRule =
    TypeRule::new("complex type with floating-point elements", |ty| ty.complex_part().is_some_and(Type::is_float));
const LIKE_LHS: TypeRule = COMPLEX.same_as("lhs");
const UNARY: &str = " $input {?fastmath$fastmath?} attrs : type($input)";

const fn part_of(field: &'static str) -> TypeRule {
    FLOAT.derived(field, Type::complex_part)
}

ops! {
    Conj = "complex.conj", Cos = "complex.cos", Exp = "complex.exp", ExpM1 = "complex.expm1", Log = "complex.log",
    Log1p = "complex.log1p", Neg = "complex.neg", Rsqrt = "complex.rsqrt", Sign = "complex.sign", Sin = "complex.sin",
    Sqrt = "complex.sqrt", Tan = "complex.tan", Tanh = "complex.tanh" {
        input: operand(COMPLEX), fastmath: default_attr(FastMath, FastMath::NONE),
        result: result(COMPLEX.same_as("input")),
    } [.traits(PURE_ELEMENTWISE).format(UNARY)]

    Abs = "complex.abs", Angle = "complex.angle", Im = "complex.im", Re = "complex.re"
    { input: operand(COMPLEX), fastmath: default_attr(FastMath, FastMath::NONE), result: result(part_of("input")) }
    [.traits(PURE_ELEMENTWISE).format(UNARY)]

    Add = "complex.add", Atan2 = "complex.atan2", Div = "complex.div", Mul = "complex.mul", Pow = "complex.pow",
    Sub = "complex.sub" {
        lhs: operand(COMPLEX), rhs: operand(LIKE_LHS), fastmath: default_attr(FastMath, FastMath::NONE),
        result: result(LIKE_LHS),
    } [.traits(PURE_ELEMENTWISE).format(" $lhs, $rhs {?fastmath$fastmath?} attrs : type($lhs)")]

    PowI = "complex.powi" {
        lhs: operand(COMPLEX), rhs: operand(TypeRule::new("signless integer", Type::is_signless)),
        fastmath: optional_attr(FastMath), result: result(LIKE_LHS),
    } [.traits(PURE_ELEMENTWISE).format(" $lhs, $rhs {?fastmath$fastmath?} attrs : type($lhs), type($rhs)")]

    Equal = "complex.eq",
    NotEqual = "complex.neq" { lhs: operand(COMPLEX), rhs: operand(LIKE_LHS), result: result(BOOL) }
    [.traits(PURE_ELEMENTWISE).format(" $lhs, $rhs attrs : type($lhs)")]

    Create = "complex.create"
    { real: operand(part_of("result")), imaginary: operand(part_of("result")), result: result(COMPLEX) }
    [.traits(Traits::PURE).format(" $real, $imaginary attrs : type($result)")]

    Bitcast = "complex.bitcast" { input: operand(ANY), result: result(ANY) }
    [.traits(Traits::PURE).format(" $input attrs : type($input) to type($result)").verify(|ir, op| {
        let bits = |ty: Type| ty.complex_part().map_or(ty.width(), |part| part.width().map(|width| 2 * width));
        verify_cast(ir, op, |from, to| from == to || from.is_complex() != to.is_complex() && bits(from) == bits(to))
    })]

    Constant = "complex.constant"
    { value: attr(Array), result: result(TypeRule::new("complex-type", Type::is_complex)) }
    [.traits(Traits::PURE.union(Traits::CONSTANT)).format(" $value attrs : type($result)").verify(verify_constant)
        .with(&ResultNames::Fields(&["cst"]))]
}

fn verify_constant(ir: &Ir, op: OpId) -> Result {
    let (parts, ty) = (Constant(op).value(ir), ir.ty(Constant(op).result(ir)));
    let fits = parts.len() == 2 && parts.iter().all(|part| part.ty() == ty.complex_part());
    require!(fits, ir, op, "requires 'value' to be the real and imaginary parts of a '{ty}'");
    Ok(())
}

fn parse_number(parser: &mut Parser) -> Result<Vec<Attr>> {
    parser.enclosed("<", ">", |parser| {
        let (loc, part) = (parser.loc(), parser.colon_type()?);
        ensure!(part.is_float(), loc, "element type of the complex attribute must be float like type");
        let real = parser.scalar(part)?;
        parser.expect(",")?;
        Ok(vec![real, parser.scalar(part)?, Attr::of_type(Type::complex(part))])
    })
}

fn print_number(params: &[Attr], printer: &mut Printer) {
    printer.list_in("<:", params[0].ty(), " ", Printer::ty);
    printer.list_in("", params[..2].iter().copied(), ">", Printer::attr_without_type);
}
