//! What several dialects share: type rules, lists of static and dynamic indices, slices and reassociations.

mod checks;
mod index;
pub(crate) mod loops;
mod operand_casts;
mod queries;
mod reassociation;
pub mod rules;
mod slice;

pub use checks::{Alignment, have_same_container, verify_cast, verify_indices, verify_same_shape, verify_types};
pub use index::{Index, verify_dynamic_sizes, verify_mixed_list};
pub use operand_casts::fold_memref_casts;
pub use queries::{result_type, yielded};
pub use reassociation::{Reassociation, collapse_shape, compose_reassociations, find_reassociation, verify_reshape};
pub use slice::{Slice, dropped_dims, rank_reduction_mask, verify_rank_reduction};
