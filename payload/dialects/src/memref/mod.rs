//! The `memref` dialect: allocating, reading, writing and viewing buffers.

mod access;
mod fold;
mod layout;
mod storage;
mod views;

pub use access::*;
use handhold_ir::Dialect;
pub use layout::{cast_is_valid, collapsed_type, expanded_type, subview_type};
pub use storage::*;
pub use views::*;

/// The ops of each module. It hides the lists that the re-exports above would bring.
pub const OPS: &[&[fn() -> &'static handhold_ir::OpDef]] = &[access::OPS, storage::OPS, views::OPS];

static DIALECT: Dialect = Dialect { ops: OPS, ..Dialect::new("memref") };

pub(crate) fn register(builder: &mut handhold_ir::RegistryBuilder) {
    builder.dialect(&DIALECT);
    fold::register(builder);
}
