//! The `scf` dialect: structured loops and conditionals.

mod branches;
mod fold;
mod loops;
mod parallel;

pub use branches::*;
use handhold_ir::Dialect;
pub use loops::*;
pub use parallel::*;

/// The ops of each module. It hides the lists that the re-exports above would bring.
pub const OPS: &[&[fn() -> &'static handhold_ir::OpDef]] = &[branches::OPS, loops::OPS, parallel::OPS];

static DIALECT: Dialect = Dialect { ops: OPS, ..Dialect::new("scf") };

pub(crate) fn register(builder: &mut handhold_ir::RegistryBuilder) {
    builder.dialect(&DIALECT);
    fold::register(builder);
}
