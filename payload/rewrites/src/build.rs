//! Builders for indices, sizes, casts and slices. Unless they say otherwise, they fold what they can.

use handhold_dialects::affine::{self, AppliedMap};
use handhold_dialects::arith::IntPredicate;
use handhold_dialects::common::{Index, Slice, rank_reduction_mask};
use handhold_dialects::{arith, memref, tensor};
use handhold_ir::affine::{AffineExpr, AffineMap};
use handhold_ir::{Attr, DYNAMIC, Dict, Ir, Mapping, OpId, Rewriter, Type, Use, ValueId};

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

    /// An `affine.apply` of just this map and these operands, which is not folded.
    fn apply_map(&mut self, map: AffineMap, operands: &[ValueId]) -> ValueId;

    /// As [`Build::apply_map`], but gives what the op folds to.
    fn folded_apply(&mut self, map: AffineMap, operands: &[ValueId]) -> ValueId;

    fn min(&mut self, exprs: &[AffineExpr], operands: &[Index]) -> Index;

    fn max(&mut self, exprs: &[AffineExpr], operands: &[Index]) -> Index;

    /// The product of `factors`, as one [`Build::apply`].
    fn product(&mut self, factors: &[Index]) -> Index;
    /// An `affine.linearize_index`, which is not folded. `basis` may lack the outermost size.
    fn linearize(&mut self, indices: &[ValueId], basis: &[Index], is_disjoint: bool) -> ValueId;
    /// An `affine.delinearize_index` into `count` indices, which is not folded.
    fn delinearize(&mut self, index: ValueId, basis: &[Index], count: usize) -> Vec<ValueId>;
    /// An `arith.cmpi`, which is not folded.
    fn compare(&mut self, predicate: IntPredicate, lhs: ValueId, rhs: ValueId) -> ValueId;
    /// An `arith.select`, which is not folded.
    fn select(&mut self, condition: ValueId, yes: ValueId, no: ValueId) -> ValueId;
    /// The integer as a `ty`, through an `arith.index_cast` unless it is one.
    fn cast_index(&mut self, integer: ValueId, ty: Type) -> ValueId;

    /// A `tensor.dim` or `memref.dim`, which is not folded.
    fn dim_op(&mut self, source: ValueId, dim: usize) -> ValueId;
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

    /// The buffer as a `ty`, through a `memref.cast` unless it is one.
    fn cast_memref(&mut self, buffer: ValueId, ty: Type) -> ValueId;
    /// A copy of a destination-style op with other operands, and with results of the types of its new inits.
    fn clone_with_operands(&mut self, op: OpId, operands: &[ValueId]) -> OpId;
}

fn applied(exprs: &[AffineExpr], operands: &[Index]) -> AppliedMap {
    AppliedMap::with_indices(AffineMap::infer(exprs), operands)
}

fn new_dim_op(rewriter: &mut Rewriter, source: ValueId, dim: usize) -> OpId {
    let index = rewriter.index_value(dim as i64);
    match rewriter.ty(source).is_memref() {
        true => memref::Dim::build().source(source).index(index).create(rewriter).0,
        false => tensor::Dim::build().source(source).index(index).create(rewriter).0,
    }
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
        composed.trivial_value(self).unwrap_or_else(|| self.apply_map(composed.map, &composed.operands).into())
    }

    fn apply_op(&mut self, expr: AffineExpr, operands: &[Index]) -> ValueId {
        let AppliedMap { map, operands } = applied(&[expr], operands).composed(self);
        self.apply_map(map, &operands)
    }

    fn apply_map(&mut self, map: AffineMap, operands: &[ValueId]) -> ValueId {
        affine::Apply::build().map(map).operands(operands).create(self).result(self)
    }

    fn folded_apply(&mut self, map: AffineMap, operands: &[ValueId]) -> ValueId {
        let apply = affine::Apply::build().map(map).operands(operands).create(self);
        self.folded(apply)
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

    fn product(&mut self, factors: &[Index]) -> Index {
        self.apply((0..factors.len()).map(s).fold(AffineExpr::constant(1), |all, factor| all * factor), factors)
    }

    fn linearize(&mut self, indices: &[ValueId], basis: &[Index], is_disjoint: bool) -> ValueId {
        let mut builder = affine::LinearizeIndex::build().multi_index(indices).disjoint(is_disjoint);
        affine::set_basis(&mut builder.0, basis);
        builder.create(self).linear_index(self)
    }

    fn delinearize(&mut self, index: ValueId, basis: &[Index], count: usize) -> Vec<ValueId> {
        let mut builder =
            affine::DelinearizeIndex::build().linear_index(index).multi_index(&vec![Type::index(); count]);
        affine::set_basis(&mut builder.0, basis);
        builder.create(self).multi_index(self).to_vec()
    }

    fn compare(&mut self, predicate: IntPredicate, lhs: ValueId, rhs: ValueId) -> ValueId {
        arith::CmpI::build().predicate(predicate).lhs(lhs).rhs(rhs).create(self).result(self)
    }

    fn select(&mut self, condition: ValueId, yes: ValueId, no: ValueId) -> ValueId {
        arith::Select::build().condition(condition).true_value(yes).false_value(no).create(self).result(self)
    }

    fn cast_index(&mut self, integer: ValueId, ty: Type) -> ValueId {
        if self.ty(integer) == ty {
            return integer;
        }
        arith::IndexCast::build().input(integer).result(ty).create(self).result(self)
    }

    fn dim_op(&mut self, source: ValueId, dim: usize) -> ValueId {
        let op = new_dim_op(self, source, dim);
        self.results(op)[0]
    }

    fn dim_value(&mut self, source: ValueId, dim: usize) -> ValueId {
        let op = new_dim_op(self, source, dim);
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

    fn cast_memref(&mut self, buffer: ValueId, ty: Type) -> ValueId {
        if self.ty(buffer) == ty {
            return buffer;
        }
        memref::Cast::build().source(buffer).result(ty).create(self).result(self)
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

/// The attributes of `op` that are no part of its definition.
pub(crate) fn discardable_attrs(ir: &Ir, op: OpId) -> Dict {
    let def = ir.def(op);
    ir.attrs(op).entries().iter().copied().filter(|(name, _)| !def.is_inherent(name)).collect()
}

/// Gives `to` the [`discardable_attrs`] of `from`.
pub(crate) fn copy_discardable_attrs(rewriter: &mut Rewriter, from: OpId, to: OpId) {
    for &(name, value) in discardable_attrs(rewriter, from).entries() {
        rewriter.set_attr(to, name, value);
    }
}

/// The dimensions of `ty` whose sizes it does not state.
pub(crate) fn dynamic_dims(ty: Type) -> impl Iterator<Item = usize> {
    (0..ty.rank()).filter(move |&dim| ty.shape()[dim] == DYNAMIC)
}
