//! What several dialects share: type rules, checks, folds, lists of static and dynamic indices, slices and
//! reassociations.

mod checks;
pub(crate) mod folds;
mod index;
pub(crate) mod loops;
mod queries;
mod reassociation;
pub(crate) mod rules;
mod slice;

pub use checks::{Alignment, verify_types};
pub(crate) use checks::{have_same_container, verify_cast, verify_indices, verify_same_shape};
pub use folds::fold_memref_casts;
pub(crate) use index::verify_dynamic_sizes;
pub use index::{Index, verify_mixed_list};
pub(crate) use queries::end_types;
pub use queries::{result_type, yielded};
pub(crate) use reassociation::verify_reshape;
pub use reassociation::{Reassociation, collapse_shape, compose_reassociations, find_reassociation};
pub use slice::{Slice, dropped_dims, rank_reduction_mask};
