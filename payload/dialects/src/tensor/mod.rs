//! The `tensor` dialect.

mod ops;
mod reshapes;
mod slices;

use handhold_ir::Dialect;
pub use ops::*;
pub use reshapes::*;
pub use slices::*;

pub static DIALECT: Dialect = Dialect { ops: &[ops::OPS, reshapes::OPS, slices::OPS], ..Dialect::new("tensor") };
