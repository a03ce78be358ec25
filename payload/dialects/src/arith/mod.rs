//! The `arith` dialect: constants, integer and float arithmetic, comparisons and casts.

mod attributes;
mod casts;
pub mod evaluate;
mod fold;
mod fold_casts;
mod fold_floats;
mod ops;

pub use attributes::*;
pub use casts::*;
pub use fold::{complement_of, input_of, operands_of};
pub use fold_floats::exact_float;
pub(crate) use fold_floats::sign_bit;
pub use ops::*;

use handhold_ir::Dialect;

/// The ops of each module. It hides the lists that the re-exports above would bring.
pub const OPS: &[&[fn() -> &'static handhold_ir::OpDef]] = &[ops::OPS, casts::OPS];

static DIALECT: Dialect = Dialect { ops: OPS, attrs: &[FastMath::DEF, Overflow::DEF], ..Dialect::new("arith") };

pub(crate) fn register(builder: &mut handhold_ir::RegistryBuilder) {
    builder.dialect(&DIALECT);
    fold::register(builder);
    fold_casts::register(builder);
    fold_floats::register(builder);
}
