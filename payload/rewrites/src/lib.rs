//! Rewrites of a payload, usable without a script.

mod arithmetic;
mod block_arguments;
mod block_merging;
pub mod bounds;
pub mod bufferize;
pub mod build;
pub mod canonicalize;
mod compare;
pub mod conversion;
pub mod cse;
pub mod dce;
pub mod edit;
pub mod fold;
pub mod functions;
pub mod greedy;
pub mod invariants;
mod limits;
pub mod linalg;
pub mod loops;
pub mod lower;
pub mod memref;
mod names;
pub mod passes;
mod pattern;
pub mod shapes;
pub mod tensor;
pub mod tiling;
pub mod vector;
pub mod vectorize;

use handhold_ir::RegistryBuilder;

pub use limits::Limits;
pub use pattern::{Pattern, PatternSet};

/// Registers the passes, the canonicalization patterns and the interfaces that rewrites give to payload ops.
pub fn register(builder: &mut RegistryBuilder) {
    bounds::register(builder);
    bufferize::register(builder);
    canonicalize::register(builder);
    passes::register(builder);
    shapes::register(builder);
    tiling::register(builder);
}
