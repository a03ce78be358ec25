//! Rewrites of `tensor` ops.

mod build;
pub mod constants;
mod independent;
pub mod patterns;
pub mod reshapes;
pub mod subsets;

pub use build::{clone_body, collapse, expand, expand_to, generate_filled, new_pad, pad_with};
pub use independent::{build_upper_bound, independent_bounds, make_independent};
