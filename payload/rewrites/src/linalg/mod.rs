//! Rewrites of structured ops, other than tiling.

mod combiners;
mod generalize;

pub use combiners::{combiner, neutral_element};
pub(crate) use generalize::PASSES;
pub use generalize::{generalize, interchange};
