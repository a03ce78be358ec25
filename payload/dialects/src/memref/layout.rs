//! The types of views: how slicing, reshaping, transposing and casting change a memref's layout.

use handhold_ir::affine::AffineMap;
use handhold_ir::types::{dynamic_add, dynamic_mul};
use handhold_ir::{Attr, DYNAMIC, Type};

use crate::common::{Index, Slice, collapse_shape};

fn strided_like(source: Type, shape: &[i64], strides: &[i64], offset: i64) -> Type {
    Type::memref_with(shape, source.element(), Some(Attr::strided(strides, offset)), source.memory_space())
}

/// The type of a subview that drops no dimension, if `source` is strided.
pub fn subview_type(source: Type, slice: &Slice) -> Option<Type> {
    let (strides, offset) = source.strides_and_offset()?;
    let scaled = |list: &[Index]| -> Vec<i64> {
        Index::statics(list).into_iter().zip(&strides).map(|(entry, &stride)| dynamic_mul(entry, stride)).collect()
    };
    let offset = scaled(&slice.offsets).into_iter().fold(offset, dynamic_add);
    Some(strided_like(source, &slice.shape(), &scaled(&slice.strides), offset))
}

/// Which unit dimensions of the subview type `full` are gone in `reduced`. Where sizes leave a choice, strides decide.
pub(super) fn subview_dropped_dims(full: Type, reduced: Type) -> Option<Vec<bool>> {
    let excess = full.rank().checked_sub(reduced.rank())?;
    let mut dropped: Vec<bool> = full.shape().iter().map(|&size| size == 1 && excess > 0).collect();
    let count = |dropped: &[bool]| dropped.iter().filter(|&&gone| gone).count();
    if count(&dropped) > excess {
        let (strides, kept) = (full.strides_and_offset()?.0, reduced.strides_and_offset()?.0);
        let mut remaining = strides.clone();
        let occurrences = |list: &[i64], stride: i64| list.iter().filter(|&&other| other == stride).count();
        for (gone, stride) in dropped.iter_mut().zip(strides).filter(|(gone, _)| **gone) {
            *gone = occurrences(&remaining, stride) > occurrences(&kept, stride);
            if *gone {
                remaining.swap_remove(remaining.iter().position(|&other| other == stride)?);
            }
        }
    }
    (count(&dropped) == excess).then_some(dropped)
}

/// The type of `source` expanded to `shape` by valid `groups`, if it is strided.
pub fn expanded_type(source: Type, shape: &[i64], groups: &[Vec<usize>]) -> Option<Type> {
    if source.has_identity_layout() {
        return Some(source.with_layout(None).with_shape(shape));
    }
    let (outer, offset) = source.strides_and_offset()?;
    let mut strides = vec![1; shape.len()];
    for (group, mut stride) in groups.iter().zip(outer) {
        for &dim in group.iter().rev() {
            strides[dim] = stride;
            stride = dynamic_mul(stride, shape[dim]);
        }
    }
    Some(strided_like(source, shape, &strides, offset))
}

/// The type of `source` collapsed by valid `groups`, unless a group is known not to be contiguous. With `strict`, also
/// unless each is known to be.
pub fn collapsed_type(source: Type, groups: &[Vec<usize>], strict: bool) -> Option<Type> {
    let (sizes, shape) = (source.shape(), collapse_shape(source.shape(), groups));
    if source.has_identity_layout() {
        return Some(source.with_layout(None).with_shape(&shape));
    }
    let (inner, offset) = source.strides_and_offset()?;
    let group_stride = |group: &Vec<usize>| {
        let last = group.iter().rposition(|&dim| sizes[dim] != 1).unwrap_or(0);
        let own = if sizes[group[last]] != DYNAMIC || last == 0 { inner[group[last]] } else { DYNAMIC };
        let mut expected = own;
        for &dim in group[1..].iter().rev() {
            expected = dynamic_mul(expected, sizes[dim]);
            let is_known = expected != DYNAMIC && inner[dim - 1] != DYNAMIC;
            if sizes[dim - 1] != 1 && if is_known { expected != inner[dim - 1] } else { strict } {
                return None;
            }
        }
        Some(own)
    };
    Some(strided_like(source, &shape, &groups.iter().map(group_stride).collect::<Option<Vec<_>>>()?, offset))
}

/// The type of `source` with its dimensions permuted, if it is strided and the map is a permutation of them.
pub(super) fn transposed_type(source: Type, permutation: AffineMap) -> Option<Type> {
    let (strides, offset) = source.strides_and_offset()?;
    let order =
        permutation.dim_positions().filter(|order| permutation.is_permutation() && order.len() == strides.len())?;
    let permuted = |list: &[i64]| order.iter().map(|&dim| list[dim]).collect::<Vec<_>>();
    Some(strided_like(source, &permuted(source.shape()), &permuted(&strides), offset))
}

/// Whether `memref.cast` may turn one type into the other.
pub fn cast_is_valid(from: Type, to: Type) -> bool {
    let agree = |a: i64, b: i64| a == b || a == DYNAMIC || b == DYNAMIC;
    let layouts_agree = || {
        let ((a, a_offset), (b, b_offset)) = (from.strides_and_offset()?, to.strides_and_offset()?);
        Some(agree(a_offset, b_offset) && a.into_iter().zip(b).all(|(a, b)| agree(a, b)))
    };
    from.is_memref()
        && to.is_memref()
        && (from.element(), from.memory_space()) == (to.element(), to.memory_space())
        && from.shape_is_compatible(to)
        && match (from.is_ranked(), to.is_ranked()) {
            (true, true) => from.layout() == to.layout() || layouts_agree() == Some(true),
            (from, to) => from || to,
        }
}
