//! Scalar `arith` to `llvm`, whose ops are made in generic form.

use std::cmp::Ordering;

use handhold_dialects::arith::{ExtF, FastMath, IndexCast, IndexCastUI, Overflow, TruncF};
use handhold_ir::syntax::parse_attribute;
use handhold_ir::{Attr, Dict, Name, OpId, Type};

use super::{ConversionPattern, Converter, Refusal, TypeConverter};

pub fn types(index_width: u32) -> TypeConverter {
    let convert = move |ty: Type| match ty.width() {
        _ if ty.is_index() => Ok(Type::int(index_width)),
        Some(width) if ty.is_int() => Ok(Type::int(width)),
        Some(16 | 32 | 64 | 80 | 128) if ty.is_float() => Ok(ty),
        _ if ty.is_tensor() => Err(Refusal::NoConversion(ty)),
        _ => Err(Refusal::Unsupported(format!("converting the type `{ty}` to `llvm`"))),
    };
    TypeConverter { convert: Box::new(convert), materialize: None }
}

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

pub const ARITH: &[ConversionPattern] = &[ConversionPattern {
    name: "arith-to-llvm",
    applies: |ir, op| ir.def(op).dialect() == "arith",
    retyped: None,
    rewrite: |converter, op| {
        if converter.is::<IndexCast>(op) || converter.is::<IndexCastUI>(op) {
            return index_cast(converter, op);
        }
        let name = converter.name(op);
        let unsupported = || Refusal::Unsupported(format!("converting this `{name}` to `llvm`"));
        let (_, counterpart) = COUNTERPARTS
            .iter()
            .find(|(arith, _)| name.strip_prefix("arith.") == Some(arith))
            .ok_or_else(unsupported)?;
        // The casts of `llvm` have no fast-math flags, and to drop those is always right.
        let is_cast = converter.is::<ExtF>(op) || converter.is::<TruncF>(op);
        let attrs = converter.attrs(op).entries().iter().filter(|(key, _)| !is_cast || key.as_str() != "fastmath");
        let lacking =
            |key: Name| Refusal::Unsupported(format!("converting a `{name}` with the attribute `{key}` to `llvm`"));
        let properties = attrs
            .map(|&(key, value)| property(converter, key, value).ok_or_else(|| lacking(key)))
            .collect::<Result<Dict, _>>()?;
        converter.rename(op, &format!("llvm.{counterpart}"), properties)
    },
}];

fn property(converter: &Converter, key: Name, value: Attr) -> Option<(Name, Attr)> {
    match key.as_str() {
        "value" | "predicate" | "isExact" => Some((key, value)),
        "overflowFlags" => Some((key, Attr::int(value.params_of(Overflow::DEF)?.first()?.as_int()?, Type::i32()))),
        "fastmath" if value.params_of(FastMath::DEF).is_some() => {
            let flags = parse_attribute(converter.registry(), &value.to_string().replace("#arith.", "#llvm."));
            Some(("fastmathFlags".into(), flags.ok()?))
        }
        _ => None,
    }
}

fn index_cast(converter: &mut Converter, op: OpId) -> Result<(), Refusal> {
    let (input, result) = (converter.operands(op)[0], converter.results(op)[0]);
    let name = match converter.converted_type(input)?.width().cmp(&converter.converted_type(result)?.width()) {
        Ordering::Equal => return converter.converted(&[input]).map(|same| converter.replace(op, &same)),
        Ordering::Greater => "llvm.trunc",
        Ordering::Less if converter.is::<IndexCast>(op) => "llvm.sext",
        Ordering::Less => "llvm.zext",
    };
    converter.rename(op, name, Dict::EMPTY)
}
