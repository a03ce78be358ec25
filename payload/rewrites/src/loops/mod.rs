//! Rewrites of loops.

mod carried;

pub use carried::{loop_with_inits, with_more_inits};
