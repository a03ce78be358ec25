//! The `tensor` dialect: arrays as values.

mod fold;
mod ops;
mod reshapes;
mod slices;

use handhold_ir::Dialect;
pub use ops::*;
pub use reshapes::*;
pub use slices::*;

/// The ops of each module. It hides the lists that the re-exports above would bring.
pub const OPS: &[&[fn() -> &'static handhold_ir::OpDef]] = &[ops::OPS, reshapes::OPS, slices::OPS];

static DIALECT: Dialect = Dialect { ops: OPS, ..Dialect::new("tensor") };

pub(crate) fn register(builder: &mut handhold_ir::RegistryBuilder) {
    builder.dialect(&DIALECT);
    fold::register(builder);
}
