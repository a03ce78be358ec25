//! The `tensor` dialect.

mod ops;
mod reshapes;
mod slices;

use handhold_ir::Dialect;
pub use ops::*;
pub use reshapes::*;
pub use slices::*;

const OPS: &[&[fn() -> &'static handhold_ir::OpDef]] = &[ops::OPS, reshapes::OPS, slices::OPS];

pub static DIALECT: Dialect = Dialect { ops: OPS, ..Dialect::new("tensor") };
