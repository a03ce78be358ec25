//! The `arith` dialect: constants, integer and float arithmetic, comparisons and casts.

mod attributes;
mod casts;
pub mod evaluate;
pub(crate) mod fold;
pub(crate) mod fold_casts;
pub(crate) mod fold_floats;
mod ops;

pub use attributes::*;
pub use casts::{Bitcast, ExtF, ExtSI, ExtUI, FpToSI, FpToUI, IndexCast, IndexCastUI, ScalingExtF, ScalingTruncF};
pub use casts::{SIToFp, TruncF, TruncI, UIToFp};
pub use fold::{complement_of, input_of, operands_of};
pub use fold_floats::exact_float;
pub(crate) use fold_floats::sign_bit;
pub use ops::*;

use handhold_ir::Dialect;

pub(crate) static DIALECT: Dialect =
    Dialect { ops: &[ops::OPS, casts::OPS], attrs: &[FastMath::DEF, Overflow::DEF], ..Dialect::new("arith") };
