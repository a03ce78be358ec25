//! Rewrites of structured ops, other than tiling.

mod generalize;

pub(crate) use generalize::PASSES;
pub use generalize::{generalize, interchange};
