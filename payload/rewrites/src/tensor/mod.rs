//! Rewrites of `tensor` ops.

mod build;
pub mod constants;
mod independent;
pub mod patterns;
pub mod reshapes;
pub mod subsets;

pub(crate) use build::{clone_body, collapse, expand, expand_to, generate_filled, new_pad, pad_with};
pub use independent::make_independent;
pub(crate) use independent::{build_upper_bound, independent_bounds};
