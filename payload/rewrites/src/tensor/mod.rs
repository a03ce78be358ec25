//! Rewrites of `tensor` ops.

mod build;

pub use build::{clone_body, collapse, expand, expand_to, generate_filled, new_pad, pad_with};
