//! Transform ops over `linalg` and other structured ops, by topic.

pub mod buffers;
pub mod fusion;
pub mod matchers;
pub mod packing;
pub mod padding;
pub mod predicates;
pub mod reductions;
pub mod rewrites;
pub mod splitting;
pub mod tiling;
pub mod vectorization;

use handhold_ir::Dialect;

pub(super) static DIALECT: Dialect = Dialect {
    ops: &[
        buffers::OPS,
        fusion::OPS,
        matchers::OPS,
        packing::OPS,
        padding::OPS,
        predicates::OPS,
        reductions::OPS,
        rewrites::OPS,
        splitting::OPS,
        tiling::OPS,
        vectorization::OPS,
    ],
    ..Dialect::new("transform")
};

/// The op that copies a tensor, unless a script names another.
const MATERIALIZE: &str = "bufferization.materialize_in_destination";
