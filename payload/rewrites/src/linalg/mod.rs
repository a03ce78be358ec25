//! Rewrites of structured ops, other than tiling.

mod generalize;

pub use generalize::{generalize, interchange};
pub(crate) use generalize::PASSES;
