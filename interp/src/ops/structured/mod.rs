//! Transform ops over `linalg` and other structured ops.

pub mod matchers;
pub mod packing;
pub mod rewrites;
pub mod tiling;
pub mod vectorization;
mod rewrite_steps;
mod support;
mod tile_steps;
