//! Builders for index arithmetic and slices, which fold what they can instead of making an op.

use handhold_dialects::affine::{self, AppliedMap};
use handhold_dialects::common::{Index, Slice, rank_reduction_mask};
use handhold_dialects::{arith, memref, tensor};
use handhold_ir::affine::{AffineExpr, AffineMap};
use handhold_ir::{Attr, DYNAMIC, Mapping, OpId, Rewriter, Type, Use, ValueId};

use crate::fold::fold_new;

pub(crate) fn d(position: usize) -> AffineExpr {
    AffineExpr::dim(position)
}

pub(crate) fn s(position: usize) -> AffineExpr {
    AffineExpr::symbol(position)
}

/// Methods of a [`Rewriter`]. Affine operands are the dimensions and then the symbols that the expressions mention.
pub trait Build {
    fn constant_value(&mut self, value: Attr) -> ValueId;

    /// The value, which for a static index is a new constant.
    fn index_value(&mut self, index: impl Into<Index>) -> ValueId;

    fn index_values(&mut self, indices: &[Index]) -> Vec<ValueId>;

    /// The first result of an op that was just made, or what it folds to.
    fn folded(&mut self, op: impl Into<OpId>) -> ValueId;

    /// An `affine.apply` that has taken in those that define its operands.
    fn apply(&mut self, expr: AffineExpr, operands: &[Index]) -> Index;

    /// As [`Build::apply`], but always makes the op.
    fn apply_op(&mut self, expr: AffineExpr, operands: &[Index]) -> ValueId;

    fn min(&mut self, exprs: &[AffineExpr], operands: &[Index]) -> Index;

    fn max(&mut self, exprs: &[AffineExpr], operands: &[Index]) -> Index;

    /// The size of a dimension of a tensor or memref, as a value even if it is static.
    fn dim_value(&mut self, source: ValueId, dim: usize) -> ValueId;

    fn dim(&mut self, source: ValueId, dim: usize) -> Index;

    fn dims(&mut self, source: ValueId) -> Vec<Index>;

    fn empty_tensor(&mut self, sizes: &[Index], element: Type) -> ValueId;

    /// A `tensor.extract_slice` or a `memref.subview` that keeps every dimension.
    fn slice(&mut self, source: ValueId, slice: &Slice) -> ValueId;

    /// The tensor without the unit dimensions that `shape` lacks. `None` if that does not give `shape`.
    fn drop_unit_dims(&mut self, tensor: ValueId, shape: &[i64]) -> Option<ValueId>;

    /// The tensor as a `ty`, through a `tensor.cast` unless it is one.
    fn cast_tensor(&mut self, tensor: ValueId, ty: Type) -> ValueId;

    /// A copy of a destination-style op with other operands, and with results of the types of its new inits.
    fn clone_with_operands(&mut self, op: OpId, operands: &[ValueId]) -> OpId;
}

fn applied(exprs: &[AffineExpr], operands: &[Index]) -> AppliedMap {
    AppliedMap::with_indices(AffineMap::infer(exprs), operands)
}

impl Build for Rewriter<'_> {
    fn constant_value(&mut self, value: Attr) -> ValueId {
        arith::Constant::build().value(value).create(self).result(self)
    }

    fn index_value(&mut self, index: impl Into<Index>) -> ValueId {
        match index.into() {
            Index::Static(number) => self.constant_value(Attr::index(number)),
            Index::Dynamic(value) => value,
        }
    }

    fn index_values(&mut self, indices: &[Index]) -> Vec<ValueId> {
        indices.iter().map(|&index| self.index_value(index)).collect()
    }

    fn folded(&mut self, op: impl Into<OpId>) -> ValueId {
        fold_new(self, op)[0]
    }

    fn apply(&mut self, expr: AffineExpr, operands: &[Index]) -> Index {
        if let Some(number) = expr.evaluate_with(&|variable| operands.get(variable.as_dim()?)?.as_static()) {
            return Index::Static(number);
        }
        let is_plain =
            |index: &Index| index.as_value().is_none_or(|value| self.defined_by::<affine::Apply>(value).is_none());
        if let Some(operand) = expr.as_dim().map(|dim| operands[dim]).filter(is_plain) {
            return operand.folded(self);
        }
        let composed = applied(&[expr], operands).composed(self);
        composed.trivial_value(self).unwrap_or_else(|| {
            affine::Apply::build().map(composed.map).operands(&composed.operands).create(self).result(self).into()
        })
    }

    fn apply_op(&mut self, expr: AffineExpr, operands: &[Index]) -> ValueId {
        let AppliedMap { map, operands } = applied(&[expr], operands).composed(self);
        affine::Apply::build().map(map).operands(&operands).create(self).result(self)
    }

    fn min(&mut self, exprs: &[AffineExpr], operands: &[Index]) -> Index {
        let composed = applied(exprs, operands).composed_by_result(self);
        composed.trivial_extremum(self, i64::min).unwrap_or_else(|| {
            affine::Min::build().map(composed.map).operands(&composed.operands).create(self).result(self).into()
        })
    }

    fn max(&mut self, exprs: &[AffineExpr], operands: &[Index]) -> Index {
        let composed = applied(exprs, operands).composed_by_result(self);
        composed.trivial_extremum(self, i64::max).unwrap_or_else(|| {
            affine::Max::build().map(composed.map).operands(&composed.operands).create(self).result(self).into()
        })
    }

    fn dim_value(&mut self, source: ValueId, dim: usize) -> ValueId {
        let index = self.index_value(dim as i64);
        let op = match self.ty(source).is_memref() {
            true => memref::Dim::build().source(source).index(index).create(self).0,
            false => tensor::Dim::build().source(source).index(index).create(self).0,
        };
        self.folded(op)
    }

    fn dim(&mut self, source: ValueId, dim: usize) -> Index {
        match self.ty(source).shape()[dim] {
            DYNAMIC => Index::Dynamic(self.dim_value(source, dim)),
            size => Index::Static(size),
        }
    }

    fn dims(&mut self, source: ValueId) -> Vec<Index> {
        (0..self.ty(source).rank()).map(|dim| self.dim(source, dim)).collect()
    }

    fn empty_tensor(&mut self, sizes: &[Index], element: Type) -> ValueId {
        tensor::Empty::new(self, sizes, element).result(self)
    }

    fn slice(&mut self, source: ValueId, slice: &Slice) -> ValueId {
        let Some(ty) = self.ty(source).is_memref().then(|| memref::subview_type(self.ty(source), slice)).flatten()
        else {
            return tensor::ExtractSlice::new(self, source, slice).result(self);
        };
        let mut builder = memref::SubView::build().source(source);
        slice.store(&mut builder.0);
        builder.result(ty).create(self).result(self)
    }

    fn drop_unit_dims(&mut self, tensor: ValueId, shape: &[i64]) -> Option<ValueId> {
        let ty = self.ty(tensor);
        if ty.shape() == shape {
            return Some(tensor);
        }
        rank_reduction_mask(ty.shape(), shape)?;
        let whole = Slice::at_origin(self.dims(tensor));
        let reduced = tensor::ExtractSlice::of_type(self, ty.with_shape(shape), tensor, &whole);
        Some(self.folded(reduced))
    }

    fn cast_tensor(&mut self, tensor: ValueId, ty: Type) -> ValueId {
        if self.ty(tensor) == ty {
            tensor
        } else {
            tensor::Cast::build().source(tensor).dest(ty).create(self).dest(self)
        }
    }

    fn clone_with_operands(&mut self, op: OpId, operands: &[ValueId]) -> OpId {
        let copy = self.clone_op(op, &mut Mapping::default());
        operands.iter().enumerate().for_each(|(index, &operand)| self.set_operand(Use::new(copy, index), operand));
        retype_results(self, copy);
        copy
    }
}

/// Gives each result of a destination-style op the type of its init.
pub(crate) fn retype_results(rewriter: &mut Rewriter, op: OpId) {
    for number in 0..rewriter.results(op).len().min(rewriter.inits(op).len()) {
        let (result, ty) = (rewriter.results(op)[number], rewriter.ty(rewriter.inits(op)[number]));
        if rewriter.ty(result) != ty {
            rewriter.set_type(result, ty);
        }
    }
}

/// Gives `to` the attributes of `from` that are no part of its definition.
pub(crate) fn copy_discardable_attrs(rewriter: &mut Rewriter, from: OpId, to: OpId) {
    let def = rewriter.def(from);
    for &(name, value) in rewriter.attrs(from).entries().iter().filter(|(name, _)| !def.is_inherent(name)) {
        rewriter.set_attr(to, name, value);
    }
}
