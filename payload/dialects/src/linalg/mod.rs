//! The `linalg` dialect. Most of its ops are [`Structured`]: indexing maps and a body.

mod aggregates;
mod body;
mod contraction;
mod fold;
mod generic;
mod named;
mod primitives;
mod relayout;
mod structured;
mod syntax;

pub use aggregates::*;
pub use body::{Body, ElementwiseKind, TypeFn, create_from_operands, create_scalar_op, multiply_add};
pub use generic::*;
use handhold_ir::Dialect;
pub use named::*;
pub use primitives::*;
pub use relayout::*;
pub use structured::{IteratorType, Maps, Structured};

/// The ops of each module. It hides the lists that the re-exports above would bring.
pub const OPS: &[&[fn() -> &'static handhold_ir::OpDef]] =
    &[aggregates::OPS, generic::OPS, named::OPS, primitives::OPS, relayout::OPS];

static DIALECT: Dialect = Dialect {
    ops: OPS,
    attrs: &[
        IteratorType::DEF,
        TypeFn::DEF,
        ElementwiseKind::DEF,
        body::UnaryFn::DEF,
        body::BinaryFn::DEF,
        body::TernaryFn::DEF,
    ],
    ..Dialect::new("linalg")
};

pub(crate) fn register(builder: &mut handhold_ir::RegistryBuilder) {
    builder.dialect(&DIALECT);
    fold::register(builder);
}
