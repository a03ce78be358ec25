//! The `affine` dialect.

mod access;
mod compose;
pub(crate) mod fold;
mod indices;
mod loops;
mod ranges;
mod scope;

pub use access::*;
pub use compose::{AppliedMap, MapInputs, is_symbol};
pub use fold::set_basis;
use handhold_ir::Dialect;
pub use indices::*;
pub use loops::*;
pub use scope::{is_valid_dim, is_valid_symbol};

/// The ops of each module. It hides the lists that the re-exports above would bring.
pub const OPS: &[&[fn() -> &'static handhold_ir::OpDef]] = &[access::OPS, indices::OPS, loops::OPS];

pub(crate) static DIALECT: Dialect = Dialect { ops: OPS, ..Dialect::new("affine") };
