//! Rewrites of vector ops: the pattern sets that a script can name, and hoisting.

pub mod build;
pub mod contractions;
pub mod permutations;
pub mod reductions;
pub mod sink;
pub mod slices;
pub mod to_contract;

/// A dimension with more lanes than this is not unrolled.
const MOST_UNROLLED: i64 = 1 << 16;

/// The indices of a dimension, if there are known to be few enough to make ops for each.
fn unrollable((size, scalable): (i64, bool)) -> Option<std::ops::Range<i64>> {
    (!scalable && size <= MOST_UNROLLED).then_some(0..size)
}
