//! Scalars and vectors of one dimension, in `arith`, `cf` and `func`, to `llvm`.

mod arith;
mod cf;
mod func;

use handhold_dialects::llvm::types::{is_llvm, pointer, structure};
use handhold_ir::{OpId, Rewriter, Type, TypeKind};

use arith::ARITH;
pub use cf::CF;
pub use func::FUNC;

use super::{Conversion, ConversionPattern, Refusal, Target, TypeConverter, convert};
use crate::Limits;
use crate::passes::{Pass, PassOptions};

const OPTIONS: &[&str] = &["index-bitwidth"];

pub(crate) const PASSES: &[Pass] = &[
    Pass {
        options: OPTIONS,
        ..Pass::new("convert-arith-to-llvm", |rewriter, op, options, limits| {
            run(rewriter, op, options, limits, ARITH, None)
        })
    },
    Pass {
        options: OPTIONS,
        anchor: Some(("builtin.module", "ConvertControlFlowToLLVMPass")),
        ..Pass::new("convert-cf-to-llvm", |rewriter, op, options, limits| {
            run(rewriter, op, options, limits, CF, Some("cf"))
        })
    },
    Pass {
        options: OPTIONS,
        anchor: Some(("builtin.module", "ConvertFuncToLLVMPass")),
        ..Pass::new("convert-func-to-llvm", |rewriter, op, options, limits| {
            run(rewriter, op, options, limits, FUNC, None)
        })
    },
];

/// The patterns for the ops of a dialect.
pub fn patterns_for(dialect: &str) -> Option<&'static [ConversionPattern]> {
    match dialect {
        "arith" => Some(ARITH),
        "cf" => Some(CF),
        "func" => Some(FUNC),
        _ => None,
    }
}

/// With `only_dialect`, all of that must be converted, and other ops stay as they are, without being folded.
fn run(
    rewriter: &mut Rewriter,
    op: OpId,
    options: &PassOptions,
    limits: &Limits,
    patterns: &'static [ConversionPattern],
    only_dialect: Option<&str>,
) -> handhold_ir::Result {
    let width = Some(options.value::<u8>("index-bitwidth", 0)?).filter(|&width| width > 0).map_or(64, u32::from);

    let target = Target {
        legal_dialects: vec!["llvm"],
        illegal_dialects: Vec::from_iter(only_dialect),
        is_partial: true,
        only_dialect,
        ..Target::default()
    };
    convert(
        rewriter,
        op,
        &Conversion { target, patterns: patterns.iter().collect(), types: &types(width), limits: *limits },
    )
}

pub fn types(index_width: u32) -> TypeConverter {
    TypeConverter { convert: Box::new(move |ty| convert_type(ty, index_width)), materialize: None }
}

fn convert_type(ty: Type, index_width: u32) -> Result<Type, Refusal> {
    match ty.width() {
        _ if ty.is_index() => Ok(Type::int(index_width)),
        Some(16 | 32 | 64 | 80 | 128) if ty.is_float() => Ok(ty),
        Some(width) if ty.is_int() || ty.is_float() && width <= 8 => Ok(Type::int(width)),
        _ if is_llvm(ty) => Ok(ty),
        _ if ty.as_function().is_some() => Ok(pointer()),
        _ if ty.is_vector() && ty.rank() == 0 => Ok(Type::vector(&[1], convert_type(ty.element(), index_width)?)),
        _ if ty.is_vector() && ty.rank() == 1 => Ok(ty.with_element(convert_type(ty.element(), index_width)?)),
        _ if ty.is_complex() => Ok(structure(&[convert_type(ty.complex_part().unwrap_or(ty), index_width)?; 2])),
        _ if ty.is_memref()
            || ty.is_vector()
            || ty.is_float()
            || matches!(ty.kind(), TypeKind::Opaque(text) if text.starts_with("ptr.")) =>
        {
            Err(Refusal::Unsupported(format!("converting the type `{ty}` to `llvm`")))
        }
        _ => Err(Refusal::NoConversion(ty)),
    }
}
