//! Rewrites of loops.

mod carried;
mod outline;
mod subsets;
mod unroll;

pub use carried::{loop_with_inits, with_more_inits};
pub use outline::outline;
pub use subsets::hoist_invariant_subsets;
pub use unroll::{promote_if_one_iteration, unroll, unroll_growth};
