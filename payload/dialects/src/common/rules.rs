//! Type rules for the fields of ops.

use handhold_ir::{Type, TypeRule};

pub(crate) const SIGNLESS_OR_INDEX: TypeRule = TypeRule::new("signless integer or index", Type::is_signless_or_index);
pub(crate) const SHAPED: TypeRule = TypeRule::new("shaped of any type values", Type::is_shaped);
pub(crate) const TENSOR: TypeRule = TypeRule::new("tensor of any type values", Type::is_tensor);
pub(crate) const RANKED_TENSOR: TypeRule = TypeRule::new("ranked tensor of any type values", Type::is_ranked_tensor);
pub(crate) const RANKED_MEMREF: TypeRule = TypeRule::new("memref of any type values", Type::is_ranked_memref);
pub(crate) const TENSOR_OR_MEMREF: TypeRule =
    TypeRule::new("ranked tensor or memref of any type values", |ty| ty.is_ranked_tensor() || ty.is_ranked_memref());

/// The element type of the shaped field `field`.
pub(crate) const fn element_of(field: &'static str) -> TypeRule {
    handhold_ir::ANY.derived(field, |ty| Some(ty.element()))
}

pub(crate) const FLOAT: TypeRule = TypeRule::new("floating-point", Type::is_float);
pub(crate) const MEMREF: TypeRule = TypeRule::new("ranked or unranked memref of any type values", Type::is_memref);
pub(crate) const VECTOR: TypeRule = TypeRule::new("vector of any type values", Type::is_vector);
/// A vector of at least one dimension.
pub(crate) const LANES: TypeRule = TypeRule::new("vector of any type values", |ty| ty.is_vector() && ty.rank() > 0);
pub(crate) const STATIC_MEMREF: TypeRule =
    TypeRule::new("statically shaped memref of any type values", |ty| ty.is_memref() && ty.has_static_shape());
pub(crate) const INT_LIKE: TypeRule =
    TypeRule::new("signless-integer-like", |ty| is_like(ty, Type::is_signless_or_index));
pub(crate) const FLOAT_LIKE: TypeRule = TypeRule::new("floating-point-like", |ty| is_like(ty, Type::is_float));
pub(crate) const BOOL_LIKE: TypeRule = TypeRule::new("bool-like", |ty| is_like(ty, Type::is_bool));

/// Whether `ty` passes `test`, or is a vector or tensor of elements that do.
pub(crate) fn is_like(ty: Type, test: fn(Type) -> bool) -> bool {
    !ty.is_memref() && test(ty.element())
}

/// One boolean for each element of the field `field`.
pub(crate) const fn bools_like(field: &'static str) -> TypeRule {
    BOOL_LIKE.derived(field, |ty| Some(ty.with_element(Type::i1())))
}
