//! What several dialects share: type rules, lists of static and dynamic indices, slices and reassociations.

mod index;
mod reassociation;
pub mod rules;
mod slice;

pub use index::{Index, verify_dynamic_sizes, verify_mixed_list};
pub use reassociation::{Reassociation, collapse_shape, compose_reassociations, find_reassociation, verify_reshape};
pub use slice::{Slice, dropped_dims, rank_reduction_mask, verify_rank_reduction};
