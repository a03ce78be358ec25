//! `arith` to `llvm`.

use std::cmp::Ordering;

use handhold_dialects::arith::{
    self, AddUIExtended, CeilDivSI, CeilDivUI, ExtF, FastMath, FloorDivSI, IndexCast, IndexCastUI, IntPredicate,
    MulSIExtended, MulUIExtended, Overflow, RoundingMode, TruncF,
};
use handhold_dialects::llvm::{
    self,
    scalars::{Exceptions, RoundedFpTrunc, Rounding},
};
use handhold_ir::attributes::codec::AttrCodec;
use handhold_ir::{Attr, Dict, Ir, Name, Op, OpId, Rewriter, Type, ValueId};

use super::func::unpack;
use crate::arithmetic::arith;
use crate::build::Build;
use crate::conversion::{ConversionPattern, Converter, Refusal};

/// Each op's name after `arith.`, and after `llvm.`.
const COUNTERPARTS: &[(&str, &str)] = &[
    ("constant", "mlir.constant"),
    ("addi", "add"),
    ("subi", "sub"),
    ("muli", "mul"),
    ("divsi", "sdiv"),
    ("divui", "udiv"),
    ("remsi", "srem"),
    ("remui", "urem"),
    ("andi", "and"),
    ("ori", "or"),
    ("xori", "xor"),
    ("shli", "shl"),
    ("shrsi", "ashr"),
    ("shrui", "lshr"),
    ("maxsi", "intr.smax"),
    ("maxui", "intr.umax"),
    ("minsi", "intr.smin"),
    ("minui", "intr.umin"),
    ("addf", "fadd"),
    ("subf", "fsub"),
    ("mulf", "fmul"),
    ("divf", "fdiv"),
    ("remf", "frem"),
    ("negf", "fneg"),
    ("maximumf", "intr.maximum"),
    ("minimumf", "intr.minimum"),
    ("maxnumf", "intr.maxnum"),
    ("minnumf", "intr.minnum"),
    ("cmpi", "icmp"),
    ("cmpf", "fcmp"),
    ("select", "select"),
    ("extsi", "sext"),
    ("extui", "zext"),
    ("trunci", "trunc"),
    ("extf", "fpext"),
    ("truncf", "fptrunc"),
    ("sitofp", "sitofp"),
    ("uitofp", "uitofp"),
    ("fptosi", "fptosi"),
    ("fptoui", "fptoui"),
    ("bitcast", "bitcast"),
];

pub(crate) const ARITH: &[ConversionPattern] = &[
    ConversionPattern {
        name: "expand-rounded-division",
        applies: is_rounded_division,
        retyped: None,
        rewrite: |converter, op| {
            let ty = converter.ty(converter.results(op)[0]);
            converter.converted_type(converter.results(op)[0])?;
            let quotient = rounded_division(converter, op).ok_or(Refusal::NoConversion(ty))?;
            converter.replace_op(op, &[quotient]);
            Ok(())
        },
    },
    ConversionPattern {
        name: "arith-to-llvm",
        applies: |ir, op| ir.def(op).dialect() == "arith" && !is_rounded_division(ir, op),
        retyped: None,
        rewrite: |converter, op| match () {
            () if converter.is::<IndexCast>(op) || converter.is::<IndexCastUI>(op) => index_cast(converter, op),
            () if converter.is::<AddUIExtended>(op) => sum_and_carry(converter, op),
            () if converter.is::<MulSIExtended>(op) => wide_product(converter, op, "llvm.sext"),
            () if converter.is::<MulUIExtended>(op) => wide_product(converter, op, "llvm.zext"),
            () => counterpart(converter, op),
        },
    },
];

fn is_rounded_division(ir: &Ir, op: OpId) -> bool {
    ir.is::<CeilDivSI>(op) || ir.is::<CeilDivUI>(op) || ir.is::<FloorDivSI>(op)
}

fn counterpart(converter: &mut Converter, op: OpId) -> Result<(), Refusal> {
    let name = converter.name(op);
    let unsupported = || Refusal::Unsupported(format!("converting this `{name}` to `llvm`"));
    let (_, counterpart) =
        COUNTERPARTS.iter().find(|(arith, _)| name.strip_prefix("arith.") == Some(arith)).ok_or_else(unsupported)?;
    let is_constant = converter.is::<arith::Constant>(op);
    for &value in converter.operands(op).iter().chain(converter.results(op)) {
        let (old, new) = (converter.ty(value), converter.converted_type(value)?);
        let is_moved = is_constant || converter.is::<arith::Select>(op) || converter.is::<arith::Bitcast>(op);
        if old.element().is_float() && !new.element().is_float() && !is_moved {
            return Err(Refusal::Because(format!("cannot compute with `{}`, which `llvm` only stores", old.element())));
        }
    }
    if let Some(mode) = converter.cast::<TruncF>(op).and_then(|cast| cast.rounding(converter)) {
        let rounding = match mode {
            RoundingMode::TowardZero => Rounding::TowardZero,
            RoundingMode::ToNearestEven => Rounding::ToNearest,
            RoundingMode::Upward => Rounding::Upward,
            RoundingMode::Downward => Rounding::Downward,
            RoundingMode::ToNearestAway => Rounding::ToNearestAway,
        };
        let properties = Dict::EMPTY.with("fpExceptionBehavior", Exceptions::encode(Exceptions::Ignore));
        let properties = properties.with("roundingmode", Rounding::encode(rounding));
        return converter.rename(op, RoundedFpTrunc::def().name, properties);
    }
    // The casts of `llvm` have no fast-math flags, so there they become an attribute like any other.
    let is_cast = converter.is::<ExtF>(op) || converter.is::<TruncF>(op);
    let attrs = converter.attrs(op).entries().iter();
    let attrs = attrs.map(|&(key, value)| translated(key, value).filter(|_| !is_cast).unwrap_or((key, value)));
    converter.rename(op, &format!("llvm.{counterpart}"), attrs.collect())
}

fn translated(key: Name, value: Attr) -> Option<(Name, Attr)> {
    match key.as_str() {
        "overflowFlags" => Some((key, Attr::int(value.params_of(Overflow::DEF)?.first()?.as_int()?, Type::i32()))),
        "fastmath" if value.params_of(FastMath::DEF).is_some() => {
            let flags = value.to_string().split_once('<')?.1.strip_suffix('>')?.replace(',', ", ");
            Some(("fastmathFlags".into(), llvm::attribute("fastmath", &flags)))
        }
        _ => None,
    }
}

/// The quotient that is cut towards zero, corrected by one where that went the wrong way.
fn rounded_division(rewriter: &mut Rewriter, op: OpId) -> Option<ValueId> {
    let (lhs, rhs) = (rewriter.operands(op)[0], rewriter.operands(op)[1]);
    let number =
        |rewriter: &mut Rewriter, number| Some(rewriter.constant_value(Attr::number(number, rewriter.ty(lhs))?));
    if rewriter.is::<CeilDivUI>(op) {
        let zero = number(rewriter, 0)?;
        let (is_zero, one) = (rewriter.compare(IntPredicate::Eq, lhs, zero), number(rewriter, 1)?);
        let quotient = arith!(rewriter, DivUI(arith!(rewriter, SubI(lhs, one)), rhs));
        let raised = arith!(rewriter, AddI(quotient, one));
        return Some(rewriter.select(is_zero, zero, raised));
    }
    let ceiling = if rewriter.is::<CeilDivSI>(op) { Some([number(rewriter, 0)?, number(rewriter, 1)?]) } else { None };
    let quotient = arith!(rewriter, DivSI(lhs, rhs));
    let product = arith!(rewriter, MulI(quotient, rhs));
    let is_inexact = rewriter.compare(IntPredicate::Ne, lhs, product);
    let zero = ceiling.map_or_else(|| number(rewriter, 0), |[zero, _]| Some(zero))?;
    let signs = [lhs, rhs].map(|value| rewriter.compare(IntPredicate::Slt, value, zero));
    let is_on_side = rewriter.compare(ceiling.map_or(IntPredicate::Ne, |_| IntPredicate::Eq), signs[0], signs[1]);
    let is_off = arith!(rewriter, AndI(is_inexact, is_on_side));
    let corrected =
        arith!(rewriter, AddI(quotient, ceiling.map_or_else(|| number(rewriter, -1), |[_, one]| Some(one))?));
    Some(rewriter.select(is_off, corrected, quotient))
}

fn sum_and_carry(converter: &mut Converter, op: OpId) -> Result<(), Refusal> {
    let operands = converter.converted(&converter.operands(op).to_vec())?;
    let members = [converter.ty(operands[0]), converter.converted_type(converter.results(op)[1])?];
    let both = converter.make("llvm.intr.uadd.with.overflow", Dict::EMPTY, &operands, llvm::types::structure(&members));
    let values = unpack(converter, both, &members);
    converter.replace(op, &values);
    Ok(())
}

fn wide_product(converter: &mut Converter, op: OpId, extension: &str) -> Result<(), Refusal> {
    let operands = converter.converted(&converter.operands(op).to_vec())?;
    let ty = converter.ty(operands[0]);
    let width = ty.element().width().unwrap_or_default();
    let wide = ty.with_element(Type::int(2 * width));
    let factors = [0, 1].map(|index| converter.make(extension, Dict::EMPTY, &[operands[index]], wide));
    let product = converter.make("llvm.mul", Dict::EMPTY, &factors, wide);
    let low = converter.make("llvm.trunc", Dict::EMPTY, &[product], ty);
    let bits = Attr::number(width.into(), wide).ok_or(Refusal::NoConversion(wide))?;
    let shift = llvm::Constant::build().value(bits).result(wide).create(converter).result(converter);
    let shifted = converter.make("llvm.lshr", Dict::EMPTY, &[product, shift], wide);
    let high = converter.make("llvm.trunc", Dict::EMPTY, &[shifted], ty);
    converter.replace(op, &[low, high]);
    Ok(())
}

fn index_cast(converter: &mut Converter, op: OpId) -> Result<(), Refusal> {
    let (input, result) = (converter.operands(op)[0], converter.results(op)[0]);
    let width = |value| converter.converted_type(value).map(|ty| ty.element().width());
    let name = match width(input)?.cmp(&width(result)?) {
        Ordering::Equal => return converter.converted(&[input]).map(|same| converter.replace(op, &same)),
        Ordering::Greater => "llvm.trunc",
        Ordering::Less if converter.is::<IndexCast>(op) => "llvm.sext",
        Ordering::Less => "llvm.zext",
    };
    converter.rename(op, name, Dict::EMPTY)
}
