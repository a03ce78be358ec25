//! The `affine` dialect.

mod access;
mod indices;
mod loops;
mod scope;

pub use access::*;
use handhold_ir::Dialect;
pub use indices::*;
pub use loops::*;
pub use scope::{is_valid_dim, is_valid_symbol};

const OPS: &[&[fn() -> &'static handhold_ir::OpDef]] = &[access::OPS, indices::OPS, loops::OPS];

pub static DIALECT: Dialect = Dialect { ops: OPS, ..Dialect::new("affine") };
