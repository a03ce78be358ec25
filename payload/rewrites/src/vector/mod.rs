//! Rewrites of vector ops: the pattern sets that a script can name, and hoisting.

pub mod build;
pub mod contractions;
pub mod hoist;
pub mod leading_ones;
pub mod masks;
pub mod narrow;
pub mod permutations;
pub mod reductions;
pub mod sink;
pub mod slices;
pub mod split;
pub mod to_contract;
pub mod to_loads;
pub mod to_scf;
mod transfers;
pub mod transposes;
pub mod unit_dims;
pub mod unit_views;
pub mod unroll;

use handhold_dialects::vector::facts::{delinearize, masking_op};
use handhold_dialects::vector::{Extent, UNIT, dims, with_dims};
use handhold_ir::{Ir, OpId, Type};

/// A dimension with more lanes than this is not unrolled.
const MOST_UNROLLED: i64 = 1 << 16;

/// The indices of a dimension, if there are known to be few enough to make ops for each.
fn unrollable((size, scalable): Extent) -> Option<std::ops::Range<i64>> {
    (!scalable && size <= MOST_UNROLLED).then_some(0..size)
}

/// Every position in these dimensions, in row-major order, if they are [`unrollable`] together.
fn positions(sizes: &[Extent]) -> Option<impl Iterator<Item = Vec<i64>> + use<>> {
    let count = sizes.iter().try_fold(1i64, |count, &size| count.checked_mul(unrollable(size)?.end))?;
    let shape: Vec<i64> = sizes.iter().map(|size| size.0).collect();
    Some(unrollable((count, false))?.map(move |number| delinearize(number, &shape)))
}

/// The vector type that is left without the outermost `count` dimensions of `ty`.
fn without_outer(ty: Type, count: usize) -> Type {
    with_dims(dims(ty).drain(count..), ty.element())
}

/// The `vector.mask` around `op`, or else `op`: what new ops must go before.
pub(crate) fn with_its_mask(ir: &Ir, op: OpId) -> OpId {
    masking_op(ir, op).map_or(op, OpId::from)
}

/// The size of one dimension that holds the lanes of all these.
pub(crate) fn merged_size(sizes: impl IntoIterator<Item = Extent>) -> Option<Extent> {
    sizes.into_iter().try_fold(UNIT, |all, (size, is_scalable)| Some((all.0.checked_mul(size)?, all.1 || is_scalable)))
}
