//! Transform ops over `linalg` and other structured ops.

mod layout_steps;
mod match_steps;
pub mod matchers;
pub mod packing;
mod rewrite_steps;
pub mod rewrites;
mod split_steps;
mod tile_steps;
pub mod tiling;
pub mod vectorization;
