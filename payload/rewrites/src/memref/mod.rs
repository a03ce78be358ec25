//! Rewrites of `memref` ops.

pub mod aliases;
