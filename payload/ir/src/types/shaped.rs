//! Tensors, memrefs and vectors: their shapes, elements and layouts.

use super::{DYNAMIC, Type, TypeKind};
use crate::affine::{AffineExpr, AffineMap, BinaryOp, ExprKind};
use crate::{Attr, AttrKind};

impl Type {
    pub fn tensor(shape: &[i64], element: Type) -> Type {
        Type::tensor_with(shape, element, None)
    }

    pub(crate) fn tensor_with(shape: &[i64], element: Type, encoding: Option<Attr>) -> Type {
        Type::new(TypeKind::Tensor { shape: shape.into(), element, encoding })
    }

    pub(crate) fn unranked_tensor(element: Type) -> Type {
        Type::new(TypeKind::UnrankedTensor { element })
    }

    pub fn memref(shape: &[i64], element: Type) -> Type {
        Type::memref_with(shape, element, None, None)
    }

    pub fn memref_with(shape: &[i64], element: Type, layout: Option<Attr>, space: Option<Attr>) -> Type {
        let layout = layout.filter(|layout| !layout.as_map().is_some_and(is_identity));
        Type::new(TypeKind::MemRef { shape: shape.into(), element, layout, space: unless_default(space) })
    }

    pub fn unranked_memref(element: Type, space: Option<Attr>) -> Type {
        Type::new(TypeKind::UnrankedMemRef { element, space: unless_default(space) })
    }

    pub fn vector(shape: &[i64], element: Type) -> Type {
        Type::scalable_vector(shape, &[], element)
    }

    /// Dimensions past the end of `scalable` are fixed.
    pub fn scalable_vector(shape: &[i64], scalable: &[bool], element: Type) -> Type {
        let scalable = (0..shape.len()).map(|dim| scalable.get(dim) == Some(&true)).collect();
        Type::new(TypeKind::Vector { shape: shape.into(), scalable, element })
    }

    /// Ranked or not.
    pub fn is_tensor(self) -> bool {
        matches!(self.kind(), TypeKind::Tensor { .. } | TypeKind::UnrankedTensor { .. })
    }

    pub fn is_ranked_tensor(self) -> bool {
        matches!(self.kind(), TypeKind::Tensor { .. })
    }

    /// Ranked or not.
    pub fn is_memref(self) -> bool {
        matches!(self.kind(), TypeKind::MemRef { .. } | TypeKind::UnrankedMemRef { .. })
    }

    pub fn is_ranked_memref(self) -> bool {
        matches!(self.kind(), TypeKind::MemRef { .. })
    }

    pub fn is_vector(self) -> bool {
        matches!(self.kind(), TypeKind::Vector { .. })
    }

    pub fn is_shaped(self) -> bool {
        self.is_tensor() || self.is_memref() || self.is_vector()
    }

    pub fn is_ranked(self) -> bool {
        self.is_ranked_tensor() || self.is_ranked_memref() || self.is_vector()
    }

    pub fn is_unranked(self) -> bool {
        matches!(self.kind(), TypeKind::UnrankedTensor { .. } | TypeKind::UnrankedMemRef { .. })
    }

    /// The sizes of a ranked type; empty for any other.
    pub fn shape(self) -> &'static [i64] {
        match self.kind() {
            TypeKind::Tensor { shape, .. } | TypeKind::MemRef { shape, .. } | TypeKind::Vector { shape, .. } => shape,
            _ => &[],
        }
    }

    /// The rank of a ranked type; 0 for any other.
    pub fn rank(self) -> usize {
        self.shape().len()
    }

    /// The element of a shaped type; any other type is its own element.
    pub fn element(self) -> Type {
        match self.kind() {
            TypeKind::Tensor { element, .. }
            | TypeKind::UnrankedTensor { element }
            | TypeKind::MemRef { element, .. }
            | TypeKind::UnrankedMemRef { element, .. }
            | TypeKind::Vector { element, .. } => *element,
            _ => self,
        }
    }

    pub fn has_static_shape(self) -> bool {
        self.is_ranked() && !self.shape().contains(&DYNAMIC)
    }

    pub fn dynamic_dim_count(self) -> usize {
        self.shape().iter().filter(|&&size| size == DYNAMIC).count()
    }

    /// The number of elements of a static shape, unless it overflows.
    pub fn element_count(self) -> Option<i64> {
        self.has_static_shape().then(|| self.shape().iter().try_fold(1i64, |count, &size| count.checked_mul(size)))?
    }

    /// Which dimensions of a vector are scalable; empty for any other type.
    pub fn scalable_dims(self) -> &'static [bool] {
        match self.kind() {
            TypeKind::Vector { scalable, .. } => scalable,
            _ => &[],
        }
    }

    pub fn is_scalable(self) -> bool {
        self.scalable_dims().contains(&true)
    }

    pub fn encoding(self) -> Option<Attr> {
        match self.kind() {
            TypeKind::Tensor { encoding, .. } => *encoding,
            _ => None,
        }
    }

    /// The layout of a memref, unless it is the identity.
    pub fn layout(self) -> Option<Attr> {
        match self.kind() {
            TypeKind::MemRef { layout, .. } => *layout,
            _ => None,
        }
    }

    /// Whether the layout is absent, or is `strided<[1]>`, which means the same.
    pub fn has_identity_layout(self) -> bool {
        self.layout().is_none_or(|layout| layout == Attr::strided(&[1], 0))
    }

    pub fn memory_space(self) -> Option<Attr> {
        match self.kind() {
            TypeKind::MemRef { space, .. } | TypeKind::UnrankedMemRef { space, .. } => *space,
            _ => None,
        }
    }

    /// The same kind of shaped type with other sizes. A type that is not shaped stays as it is.
    pub fn with_shape(self, shape: &[i64]) -> Type {
        let element = self.element();
        match self {
            _ if self.is_tensor() => Type::tensor_with(shape, element, self.encoding()),
            _ if self.is_memref() => Type::memref_with(shape, element, self.layout(), self.memory_space()),
            _ if self.is_vector() => Type::scalable_vector(shape, self.scalable_dims(), element),
            _ => self,
        }
    }

    /// The same shaped type with another element. For a type that is not shaped, that element itself.
    pub fn with_element(self, new: Type) -> Type {
        if !self.is_shaped() {
            return new;
        }
        let mut kind = self.kind().clone();
        if let TypeKind::Tensor { element, .. }
        | TypeKind::UnrankedTensor { element }
        | TypeKind::MemRef { element, .. }
        | TypeKind::UnrankedMemRef { element, .. }
        | TypeKind::Vector { element, .. } = &mut kind
        {
            *element = new;
        }
        Type::new(kind)
    }

    /// This memref with another layout.
    pub fn with_layout(self, layout: Option<Attr>) -> Type {
        Type::memref_with(self.shape(), self.element(), layout, self.memory_space())
    }

    /// Whether the two could have the same shape at run time. Two types that are not shaped do.
    pub fn shape_is_compatible(self, other: Type) -> bool {
        let agree = |(&a, &b): (&i64, &i64)| a == b || a == DYNAMIC || b == DYNAMIC;
        self.is_shaped() == other.is_shaped()
            && (self.is_unranked()
                || other.is_unranked()
                || self.rank() == other.rank() && self.shape().iter().zip(other.shape()).all(agree))
    }

    /// The strides and offset of a ranked memref, if its layout has them.
    pub fn strides_and_offset(self) -> Option<(Vec<i64>, i64)> {
        let TypeKind::MemRef { shape, layout, .. } = self.kind() else { return None };
        match layout.map(Attr::kind) {
            None => Some((Type::row_major_strides(shape), 0)),
            Some(AttrKind::Strided { strides, offset }) => Some((strides.to_vec(), *offset)),
            Some(AttrKind::Map(map)) => {
                let &[expr] = map.results() else { return None };
                let (mut strides, mut offset) = (vec![0; shape.len()], 0);
                add_strides(expr, 1, &mut strides, &mut offset)?;
                Some((strides, offset))
            }
            Some(_) => None,
        }
    }

    /// The strides of a contiguous buffer of this shape.
    pub fn row_major_strides(shape: &[i64]) -> Vec<i64> {
        let mut strides = vec![1; shape.len()];
        for dim in (1..shape.len()).rev() {
            strides[dim - 1] = if shape[dim] == 0 { DYNAMIC } else { dynamic_mul(strides[dim], shape[dim]) };
        }
        strides
    }

    /// Whether this memref is strided and its innermost stride, if it has one, is 1.
    pub fn has_unit_inner_stride(self) -> bool {
        self.strides_and_offset().is_some_and(|(strides, _)| strides.last().is_none_or(|&stride| stride == 1))
    }
}

/// A product that is [`DYNAMIC`] if a factor is, unless the other is 0.
pub fn dynamic_mul(a: i64, b: i64) -> i64 {
    match (a, b) {
        (0, _) | (_, 0) => 0,
        (DYNAMIC, _) | (_, DYNAMIC) => DYNAMIC,
        _ => a.checked_mul(b).unwrap_or(DYNAMIC),
    }
}

/// A sum that is [`DYNAMIC`] if a term is.
pub fn dynamic_add(a: i64, b: i64) -> i64 {
    if a == DYNAMIC || b == DYNAMIC { DYNAMIC } else { a.checked_add(b).unwrap_or(DYNAMIC) }
}

fn unless_default(space: Option<Attr>) -> Option<Attr> {
    space.filter(|space| space.as_int() != Some(0))
}

fn is_identity(map: AffineMap) -> bool {
    map.dims() == map.results().len()
        && map.results().iter().enumerate().all(|(dim, expr)| expr.kind() == ExprKind::Dim(dim))
}

/// The value of an expression without dimensions, which is dynamic if it has symbols.
fn symbolic_value(expr: AffineExpr) -> Option<i64> {
    crate::recurse(|| match expr.kind() {
        ExprKind::Constant(value) => Some(value),
        ExprKind::Symbol(_) => Some(DYNAMIC),
        ExprKind::Dim(_) => None,
        ExprKind::Binary(_, lhs, rhs) => symbolic_value(lhs).and(symbolic_value(rhs)).map(|_| DYNAMIC),
    })
}

/// Adds `expr * factor` to the strides and offset, unless it is not linear.
fn add_strides(expr: AffineExpr, factor: i64, strides: &mut [i64], offset: &mut i64) -> Option<()> {
    crate::recurse(|| match expr.kind() {
        ExprKind::Dim(dim) => strides.get_mut(dim).map(|stride| *stride = dynamic_add(*stride, factor)),
        ExprKind::Constant(_) | ExprKind::Symbol(_) => {
            symbolic_value(expr).map(|value| *offset = dynamic_add(*offset, dynamic_mul(value, factor)))
        }
        ExprKind::Binary(BinaryOp::Add, lhs, rhs) => {
            add_strides(lhs, factor, strides, offset)?;
            add_strides(rhs, factor, strides, offset)
        }
        ExprKind::Binary(BinaryOp::Mul, lhs, rhs) => match symbolic_value(rhs) {
            Some(value) => add_strides(lhs, dynamic_mul(factor, value), strides, offset),
            None => add_strides(rhs, dynamic_mul(factor, symbolic_value(lhs)?), strides, offset),
        },
        ExprKind::Binary(..) => None,
    })
}
