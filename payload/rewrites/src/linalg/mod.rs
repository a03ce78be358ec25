//! Rewrites of structured ops, other than tiling.

mod combiners;
mod generalize;

pub(crate) use generalize::PASSES;
pub use combiners::{combiner, neutral_element};
pub use generalize::{generalize, interchange};
