//! Type rules for the fields of ops.

use handhold_ir::{Type, TypeRule};

pub const SIGNLESS_OR_INDEX: TypeRule = TypeRule::new("signless integer or index", Type::is_signless_or_index);
pub const SHAPED: TypeRule = TypeRule::new("shaped of any type values", Type::is_shaped);
pub const TENSOR: TypeRule = TypeRule::new("tensor of any type values", Type::is_tensor);
pub const RANKED_TENSOR: TypeRule = TypeRule::new("ranked tensor of any type values", Type::is_ranked_tensor);
pub const RANKED_MEMREF: TypeRule = TypeRule::new("memref of any type values", Type::is_ranked_memref);
pub const TENSOR_OR_MEMREF: TypeRule =
    TypeRule::new("ranked tensor or memref of any type values", |ty| ty.is_ranked_tensor() || ty.is_ranked_memref());

/// The element type of the shaped field `field`.
pub const fn element_of(field: &'static str) -> TypeRule {
    handhold_ir::ANY.derived(field, |ty| Some(ty.element()))
}
