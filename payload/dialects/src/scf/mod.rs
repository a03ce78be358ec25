//! The `scf` dialect: structured loops and conditionals.

mod branches;
mod loops;
mod parallel;

pub use branches::*;
use handhold_ir::Dialect;
pub use loops::*;
pub use parallel::*;

pub static DIALECT: Dialect = Dialect { ops: &[branches::OPS, loops::OPS, parallel::OPS], ..Dialect::new("scf") };
