//! Short ways to make vector ops. None of them folds.

use handhold_dialects::arith::{self, FastMath};
use handhold_dialects::ub;
use handhold_dialects::vector::facts::masking_op;
use handhold_dialects::vector::*;
use handhold_ir::affine::{AffineMap, permute};
use handhold_ir::attributes::codec::AttrCodec;
use handhold_ir::{Attr, Op, OpId, Point, Rewriter, Type, ValueId};

use crate::arithmetic::elementwise_op;
use crate::build::Build;
use crate::linalg::combining_op;

/// Where and how a transfer accesses its base.
#[derive(Clone)]
pub struct Access {
    pub base: ValueId,
    pub indices: Vec<ValueId>,
    pub map: AffineMap,
    pub in_bounds: Vec<bool>,
}

/// Methods of a [`Rewriter`].
pub trait BuildVector {
    fn extract(&mut self, source: ValueId, position: &[i64]) -> ValueId;

    fn insert_at(&mut self, value: ValueId, dest: ValueId, position: &[i64]) -> ValueId;

    fn extract_box(&mut self, source: ValueId, offsets: &[i64], sizes: &[i64]) -> ValueId;

    fn insert_box(&mut self, value: ValueId, dest: ValueId, offsets: &[i64]) -> ValueId;

    fn broadcast(&mut self, source: ValueId, ty: Type) -> ValueId;

    fn shape_cast(&mut self, source: ValueId, ty: Type) -> ValueId;

    fn transpose(&mut self, source: ValueId, order: &[i64]) -> ValueId;

    fn shuffle(&mut self, lhs: ValueId, rhs: ValueId, mask: &[i64]) -> ValueId;

    fn zero(&mut self, ty: Type) -> Option<ValueId>;

    fn poison(&mut self, ty: Type) -> ValueId;

    /// `a` combined with `b`, lane by lane.
    fn combine(&mut self, kind: CombiningKind, a: ValueId, b: ValueId, fastmath: FastMath) -> Option<ValueId>;

    /// `value` where `mask` is set or absent, and otherwise `passthru`.
    fn blend(&mut self, mask: Option<ValueId>, value: ValueId, passthru: ValueId) -> ValueId;

    /// `value` with its elements extended, as signed, to `element`.
    fn promote(&mut self, value: ValueId, element: Type) -> Option<ValueId>;

    /// An access of the innermost `rank` dimensions of `base`, from its origin.
    fn at_origin(&mut self, base: ValueId, rank: usize, in_bounds: bool) -> Access;

    fn read(&mut self, access: &Access, ty: Type, padding: ValueId) -> OpId;

    fn write(&mut self, access: &Access, vector: ValueId) -> OpId;

    /// Puts `op`, which was just made, under `mask` if there is one. Gives the op that now has its results.
    fn masked(&mut self, op: impl Into<OpId>, mask: Option<ValueId>) -> OpId;

    /// The first result of [`BuildVector::masked`].
    fn masked_value(&mut self, op: impl Into<OpId>, mask: Option<ValueId>) -> ValueId;

    /// Prepares to replace `op`, or the `vector.mask` around it. Gives that op and the mask.
    fn focus_unmasked(&mut self, op: OpId) -> (OpId, Option<ValueId>);
}

impl BuildVector for Rewriter<'_> {
    fn extract(&mut self, source: ValueId, position: &[i64]) -> ValueId {
        Extract::build().source(source).static_position(position).create(self).result(self)
    }

    fn insert_at(&mut self, value: ValueId, dest: ValueId, position: &[i64]) -> ValueId {
        Insert::build().value(value).dest(dest).static_position(position).create(self).result(self)
    }

    fn extract_box(&mut self, source: ValueId, offsets: &[i64], sizes: &[i64]) -> ValueId {
        let ty = self.ty(source).with_shape(&[sizes, &self.ty(source).shape()[sizes.len()..]].concat());
        let slice = ExtractStridedSlice::build().source(source).offsets(offsets).sizes(sizes);
        slice.strides(&vec![1; sizes.len()]).result(ty).create(self).result(self)
    }

    fn insert_box(&mut self, value: ValueId, dest: ValueId, offsets: &[i64]) -> ValueId {
        let strides = vec![1; self.ty(value).rank()];
        InsertStridedSlice::build().value(value).dest(dest).offsets(offsets).strides(&strides).create(self).result(self)
    }

    fn broadcast(&mut self, source: ValueId, ty: Type) -> ValueId {
        Broadcast::build().source(source).result(ty).create(self).result(self)
    }

    fn shape_cast(&mut self, source: ValueId, ty: Type) -> ValueId {
        ShapeCast::build().source(source).result(ty).create(self).result(self)
    }

    fn transpose(&mut self, source: ValueId, order: &[i64]) -> ValueId {
        let ty = with_dims(permute(&dims(self.ty(source)), order), self.ty(source).element());
        Transpose::build().source(source).permutation(order).result(ty).create(self).result(self)
    }

    fn shuffle(&mut self, lhs: ValueId, rhs: ValueId, mask: &[i64]) -> ValueId {
        Shuffle::build().lhs(lhs).rhs(rhs).mask(mask).create(self).result(self)
    }

    fn zero(&mut self, ty: Type) -> Option<ValueId> {
        Some(self.constant_value(Attr::zero(ty).filter(|&zero| arith::Constant::can_hold(zero, ty))?))
    }

    fn poison(&mut self, ty: Type) -> ValueId {
        ub::Poison::build().result(ty).create(self).result(self)
    }

    fn combine(&mut self, kind: CombiningKind, a: ValueId, b: ValueId, fastmath: FastMath) -> Option<ValueId> {
        let ty = self.ty(a);
        let combined = elementwise_op(self, combining_op(kind, ty.element())?, &[a, b], ty)?;
        if fastmath != FastMath::NONE && ty.element().is_float() {
            let op = self.defining_op(combined)?;
            self.set_attr(op, "fastmath", FastMath::encode(fastmath));
        }
        Some(combined)
    }

    fn blend(&mut self, mask: Option<ValueId>, value: ValueId, passthru: ValueId) -> ValueId {
        mask.map_or(value, |mask| self.select(mask, value, passthru))
    }

    fn promote(&mut self, value: ValueId, element: Type) -> Option<ValueId> {
        let from = self.ty(value).element();
        let cast = match (from.is_float(), element.is_float()) {
            _ if from == element => return Some(value),
            (false, true) => arith::SIToFp::def(),
            (true, true) if from.width() < element.width() => arith::ExtF::def(),
            (false, false) if from.width()? < element.width()? => arith::ExtSI::def(),
            _ => return None,
        };
        elementwise_op(self, cast, &[value], self.ty(value).with_element(element))
    }

    fn at_origin(&mut self, base: ValueId, rank: usize, in_bounds: bool) -> Access {
        let indices = vec![self.index_value(0); self.ty(base).rank()];
        Access { base, map: AffineMap::minor_identity(indices.len(), rank), indices, in_bounds: vec![in_bounds; rank] }
    }

    fn read(&mut self, access: &Access, ty: Type, padding: ValueId) -> OpId {
        let read = TransferRead::build().base(access.base).indices(&access.indices).permutation_map(access.map);
        read.padding(padding).in_bounds(&access.in_bounds).vector(ty).create(self).0
    }

    fn write(&mut self, access: &Access, vector: ValueId) -> OpId {
        let write = TransferWrite::build().vector(vector).base(access.base).indices(&access.indices);
        write.permutation_map(access.map).in_bounds(&access.in_bounds).create(self).0
    }

    fn masked(&mut self, op: impl Into<OpId>, mask: Option<ValueId>) -> OpId {
        let op = op.into();
        let Some(mask) = mask else { return op };
        let results = self.results(op).to_vec();
        let masking = Mask::build().mask(mask).results(&self.types(&results)).create(self);
        let body = self.add_block(self.regions(masking.0)[0], &[]);
        self.move_op(op, Point::End(body));
        self.at(Point::End(body), |rewriter| Yield::build().values(&results).create(rewriter));
        masking.0
    }

    fn masked_value(&mut self, op: impl Into<OpId>, mask: Option<ValueId>) -> ValueId {
        let root = self.masked(op, mask);
        self.results(root)[0]
    }

    fn focus_unmasked(&mut self, op: OpId) -> (OpId, Option<ValueId>) {
        let masking = masking_op(self, op);
        let root = masking.map_or(op, |masking| masking.0);
        self.set_before(root);
        (root, masking.map(|masking| masking.mask(self)))
    }
}
