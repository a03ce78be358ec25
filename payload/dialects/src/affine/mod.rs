//! The `affine` dialect: loops, conditionals and accesses whose indices are affine maps.

mod access;
mod compose;
mod fold;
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

/// The ops of each module. It hides the lists that the re-exports above would bring.
pub const OPS: &[&[fn() -> &'static handhold_ir::OpDef]] = &[access::OPS, indices::OPS, loops::OPS];

static DIALECT: Dialect = Dialect { ops: OPS, ..Dialect::new("affine") };

pub(crate) fn register(builder: &mut handhold_ir::RegistryBuilder) {
    builder.dialect(&DIALECT);
    fold::register(builder);
}
