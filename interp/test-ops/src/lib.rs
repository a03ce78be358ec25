//! The `transform.test_*` ops, types, patterns and pass that MLIR's own tests are written with, so that those tests
//! run.
//!
//! They are an extension like any other: this crate uses nothing but the public API.

mod consumers;
mod producers;
mod rewriters;
mod structure;

use handhold_interp::types::{HandleKind, HandleType};
use handhold_ir::types::TypeDef;
use handhold_ir::{Diagnostic, Dialect, RegistryBuilder, Type, ensure};
use handhold_rewrites::passes::Pass;

static TEST_DIALECT_OP: TypeDef = HandleType::plain(
    &HandleType {
        kind: HandleKind::Op,
        check: Some(|ir, _, entity, loc| match entity.op().filter(|&op| ir.def(op).dialect() != "test") {
            Some(op) => Err(Diagnostic::error(loc, "expected the payload operation to belong to the 'test' dialect")
                .with_code("op-name-mismatch")
                .with_story(ir.loc(op), "this op does not")),
            None => Ok(()),
        }),
    },
    "transform.test_dialect_op",
);

static TEST_DIALECT_PARAM: TypeDef = HandleType::plain(
    &HandleType {
        kind: HandleKind::Param,
        check: Some(|_, _, entity, loc| {
            let is_i32 = entity.param().is_none_or(|attr| attr.as_int().is_some() && attr.ty() == Some(Type::i32()));
            ensure!(is_i32, loc, "expected the parameter to be a i32 integer attribute");
            Ok(())
        }),
    },
    "transform.test_dialect_param",
);

static ERASE_SCHEDULE: Pass = Pass::new("test-transform-dialect-erase-schedule", |rewriter, scope, _, _| {
    let mut steps = rewriter.post_order(scope);
    steps.retain(|&op| op != scope && rewriter.def(op).dialect() == "transform");
    steps.into_iter().rev().for_each(|op| rewriter.erase_op(op));
    Ok(())
});

static DIALECT: Dialect = Dialect {
    ops: &[consumers::OPS, producers::OPS, rewriters::OPS, structure::OPS],
    types: &[&TEST_DIALECT_OP, &TEST_DIALECT_PARAM],
    missing: &["transform.test_initializer_extension"],
    ..Dialect::new("transform")
};

pub fn register(builder: &mut RegistryBuilder) {
    builder.dialect(&DIALECT).provide(&ERASE_SCHEDULE);
}
