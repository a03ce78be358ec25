//! What folders and patterns ask about vectors: positions, masks, splats and transfers.

use handhold_ir::affine::AffineMap;
use handhold_ir::{Ir, OpId, Type, ValueId};
use smallvec::SmallVec;

use super::*;
use crate::arith::input_of;
use crate::common::Index;

/// The row-major number of the first lane at `position`, which may be shorter than `shape`.
pub fn linearize(position: &[i64], shape: &[i64]) -> Option<i64> {
    let mut indices = position.iter().chain(std::iter::repeat(&0));
    shape.iter().try_fold(0i64, |number, &size| {
        number.checked_mul(size)?.checked_add(*indices.next().filter(|index| (0..size).contains(index))?)
    })
}

pub fn delinearize(mut number: i64, shape: &[i64]) -> Vec<i64> {
    let mut position = vec![0; shape.len()];
    for (index, &size) in position.iter_mut().zip(shape).rev() {
        (*index, number) = (number % size, number / size);
    }
    position
}

/// The lane numbers, in `whole`, of the box of shape `part` at `offsets`.
/// Both lists align with the innermost dimension.
pub(crate) fn box_lanes(whole: &[i64], offsets: &[i64], part: &[i64]) -> impl Iterator<Item = Option<usize>> {
    (0..part.iter().product()).map(move |number| {
        let mut position = offsets.to_vec();
        position
            .iter_mut()
            .rev()
            .zip(delinearize(number, part).into_iter().rev())
            .for_each(|(start, step)| *start += step);
        linearize(&position, whole).map(|lane| lane as usize)
    })
}

/// The position of an `extract` or `insert`.
pub fn position(ir: &Ir, op: OpId) -> Vec<Index> {
    Index::join(position_statics(ir, op), ir.field_values(op, "dynamic_position"))
}

pub(super) fn position_statics(ir: &Ir, op: OpId) -> &'static [i64] {
    ir.cast::<Insert>(op).map_or_else(|| Extract(op).static_position(ir), |insert| insert.static_position(ir))
}

/// The [`position`], if it is static and not poison.
pub fn static_position(ir: &Ir, op: OpId) -> Option<&'static [i64]> {
    Some(position_statics(ir, op)).filter(|position| position.iter().all(|&index| index >= 0))
}

/// The scalar that a broadcast puts in every lane of `value`.
pub fn splat_source(ir: &Ir, value: ValueId) -> Option<ValueId> {
    input_of::<Broadcast>(ir, value).filter(|&source| !ir.ty(source).is_vector())
}

/// The source of the broadcast that defines `value`, or of a shape cast that only adds leading unit dimensions.
pub fn broadcast_source(ir: &Ir, value: ValueId) -> Option<ValueId> {
    let only_adds = |&source: &ValueId| dims(ir.ty(value)).ends_with(&dims(ir.ty(source)));
    input_of::<Broadcast>(ir, value).or_else(|| input_of::<ShapeCast>(ir, value).filter(only_adds))
}

/// Whether a transposition moves nothing but unit dimensions.
pub fn keeps_lane_order(ir: &Ir, transpose: Transpose) -> bool {
    let dims = dims(ir.ty(transpose.source(ir)));
    transpose.permutation(ir).iter().filter(|&&dim| dims[dim as usize] != UNIT).is_sorted()
}

/// Whether every lane of `mask` is known to be set, or known to be clear.
pub fn uniform_mask(ir: &Ir, mask: ValueId) -> Option<bool> {
    if let Some(constant) = ir.defined_by::<ConstantMask>(mask) {
        let sizes = constant.sizes(ir);
        return if sizes.contains(&0) {
            Some(false)
        } else {
            sizes.iter().zip(ir.ty(mask).shape()).all(|(size, all)| size == all).then_some(true)
        };
    }
    match ir.defined_by::<CreateMask>(mask) {
        Some(create) => {
            create.sizes(ir).iter().any(|&size| ir.constant_int(size).is_some_and(|size| size <= 0)).then_some(false)
        }
        None => ir.constant(mask)?.as_splat()?.as_bool(),
    }
}

/// The `vector.mask` that `op` runs under.
pub fn masking_op(ir: &Ir, op: OpId) -> Option<Mask> {
    ir.cast(ir.parent_op(op)?)
}

/// Whether nothing that the base held is left after the write.
pub fn overwrites_all(ir: &Ir, write: TransferWrite) -> bool {
    let (tensor, vector) = (ir.ty(write.base(ir)), ir.ty(write.vector(ir)));
    tensor.has_static_shape()
        && write.mask(ir).is_none()
        && write.permutation_map(ir).is_identity()
        && masking_op(ir, write.0).is_none()
        && write.indices(ir).iter().all(|&index| ir.constant_int(index) == Some(0))
        && tensor.shape().iter().zip(vector.shape()).all(|(size, lanes)| size <= lanes)
}

/// What a `transfer_read` or a `transfer_write` accesses.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Transfer {
    pub base: ValueId,
    pub indices: SmallVec<[ValueId; 4]>,
    pub map: AffineMap,
    pub in_bounds: SmallVec<[bool; 4]>,
    /// Its own mask, or that of the `vector.mask` around it.
    pub mask: Option<ValueId>,
    pub vector_type: Type,
}

impl Transfer {
    pub fn of(ir: &Ir, op: OpId) -> Option<Transfer> {
        macro_rules! fields {
            ($view:expr) => {
                $view.map(|view| Transfer {
                    base: view.base(ir),
                    indices: SmallVec::from_slice(view.indices(ir)),
                    map: view.permutation_map(ir),
                    in_bounds: view.in_bounds(ir),
                    mask: view.mask(ir).or_else(|| Some(masking_op(ir, op)?.mask(ir))),
                    vector_type: ir.ty(view.vector(ir)),
                })
            };
        }
        fields!(ir.cast::<TransferRead>(op)).or_else(|| fields!(ir.cast::<TransferWrite>(op)))
    }

    /// Whether every lane is accessed.
    pub fn is_complete(&self) -> bool {
        self.mask.is_none() && !self.in_bounds.contains(&false)
    }

    /// Whether the two access the same elements of their bases, lane for lane.
    pub fn covers_same(&self, other: &Transfer) -> bool {
        (&self.indices, self.map, self.mask, self.vector_type)
            == (&other.indices, other.map, other.mask, other.vector_type)
    }

    /// The extent of the access in each dimension of the base.
    pub fn chunk(&self) -> Vec<i64> {
        let extent = |dim| self.map.result_of_dim(dim).map_or(1, |result| self.vector_type.shape()[result]);
        (0..self.map.dims()).map(extent).collect()
    }

    /// Whether constant indices show that the two access no element in common.
    pub fn is_apart_from(&self, ir: &Ir, other: &Transfer) -> bool {
        let alike = self.vector_type == other.vector_type && self.map == other.map && !self.vector_type.is_scalable();
        let is_apart = |((&a, &b), extent): ((&ValueId, &ValueId), i64)| {
            ir.constant_int(a).zip(ir.constant_int(b)).is_some_and(|(a, b)| a.abs_diff(b) >= extent as u64)
        };
        alike && self.indices.iter().zip(&other.indices).zip(self.chunk()).any(is_apart)
    }
}
