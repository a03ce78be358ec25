//! The `arith` dialect: constants, integer and float arithmetic, comparisons and casts.

mod attributes;
mod casts;
mod ops;

pub use attributes::*;
pub use casts::{Bitcast, ExtF, ExtSI, ExtUI, FpToSI, FpToUI, IndexCast, IndexCastUI, ScalingExtF, ScalingTruncF};
pub use casts::{SIToFp, TruncF, TruncI, UIToFp};
pub use ops::*;

use handhold_ir::Dialect;

pub static DIALECT: Dialect =
    Dialect { ops: &[ops::OPS, casts::OPS], attrs: &[FastMath::DEF, Overflow::DEF], ..Dialect::new("arith") };
