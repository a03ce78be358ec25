//! The transform ops, each a declaration and a thin function that runs it.

pub mod affine;
pub mod annotate;
pub mod bufferization;
pub mod callable;
pub mod cleanup;
pub mod control;
pub mod conversion;
pub mod debug;
mod declare;
pub mod func;
pub mod handles;
pub mod loops;
pub mod matchers;
pub mod memref;
pub mod navigation;
pub mod passes;
pub mod patterns;
pub mod pdl;
mod positions;
pub mod predicates;
pub mod search;
pub mod structured;
mod targets;
pub mod tensor;
pub mod tune;

use handhold_ir::interfaces::DialectAttrVerifier;
use handhold_ir::{Attr, Dialect, Ir, OpId, RegistryBuilder, Result, Traits, bail, ensure};

use crate::entry::TARGET_TAG;
use crate::tracking::SILENCE_TRACKING_FAILURES;
use crate::types;

static CORE: Dialect = Dialect {
    name: "transform",
    ops: &[
        callable::OPS,
        cleanup::OPS,
        control::OPS,
        conversion::OPS,
        debug::OPS,
        handles::OPS,
        annotate::OPS,
        matchers::OPS,
        navigation::OPS,
        passes::OPS,
        pdl::OPS,
        predicates::OPS,
        search::OPS,
        tune::OPS,
    ],
    types: types::TYPES,
    attrs: &[&passes::PARAM_OPERAND],
    missing: &[
        "transform.apply_conversion_patterns.gpu.",
        "transform.apply_conversion_patterns.nvgpu.",
        "transform.apply_patterns.arm_",
        "transform.apply_patterns.gpu.",
        "transform.apply_patterns.x86vector.",
        "transform.dlti.",
        "transform.gpu.",
        "transform.irdl.",
        "transform.nvgpu.",
        "transform.smt.",
        "transform.sparse_tensor.",
        "transform.test.",
        "transform.xegpu.",
    ],
    is_open: false,
};

/// The ops that work on one payload dialect each.
static EXTENSIONS: Dialect = Dialect {
    ops: &[
        affine::OPS,
        bufferization::OPS,
        func::OPS,
        loops::OPS,
        memref::OPS,
        tensor::OPS,
        patterns::conversion::OPS,
        patterns::linalg::OPS,
        patterns::memref::OPS,
        patterns::scf::OPS,
        patterns::tensor::OPS,
        patterns::vector::OPS,
    ],
    ..Dialect::new("transform")
};

/// Adds the Transform dialect.
pub fn register(builder: &mut RegistryBuilder) {
    builder
        .dialect(&CORE)
        .dialect(&EXTENSIONS)
        .dialect(&structured::DIALECT)
        .provide(&DialectAttrVerifier { prefix: "transform.", verify: verify_attr });
}

fn verify_attr(ir: &Ir, op: OpId, name: &str, value: Attr) -> Result {
    let loc = ir.loc(op);
    match name {
        callable::WITH_NAMED_SEQUENCE => {
            let is_table = ir.has(op, Traits::SYMBOL_TABLE);
            ensure!(is_table, loc, "{name} attribute can only be attached to operations with symbol tables");
            return callable::verify_no_recursion(ir, op);
        }
        TARGET_TAG => ensure!(value.as_str().is_some(), loc, "{name} attribute must be a string"),
        SILENCE_TRACKING_FAILURES | "transform.consumed" | "transform.readonly" => {
            ensure!(value.is_unit(), loc, "{name} must be a unit attribute")
        }
        _ => bail!(loc, "unknown attribute: {name}"),
    }
    Ok(())
}
