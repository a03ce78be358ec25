//! Rewrites of `tensor` ops.

mod build;

pub use build::{generate_filled, new_pad, pad_with};
