//! Rewrites of loops.

mod carried;
mod coalesce;
mod jam;
mod outline;
mod parallel;
pub mod patterns;
mod peel;
mod pipeline;
mod siblings;
mod stages;
mod subsets;
mod unroll;

pub use carried::loop_with_inits;
pub(crate) use carried::{with_more_inits, yield_through};
pub use coalesce::coalesce;
pub use jam::unroll_and_jam;
pub use outline::outline;
pub(crate) use parallel::empty_nest;
pub use parallel::{forall_to_parallel, normalize_forall, to_nested_fors};
pub use peel::{peel_first, peel_last};
pub use pipeline::pipeline;
pub use siblings::fuse_siblings;
pub use stages::Schedule;
pub use subsets::hoist_invariant_subsets;
pub use unroll::{promote_if_one_iteration, unroll, unroll_growth};
