//! What the declarations of many transform ops share.

use handhold_ir::attributes::codec::{DenseI64, NonNegative};
use handhold_ir::{Ir, OpId, Result, TypeRule, require};

use crate::types::{OP_HANDLE, OP_HANDLE_OR_PARAM};

/// A handle to ops that the transform op invalidates.
pub(crate) const CONSUMED: TypeRule = OP_HANDLE.consumed();
/// Sizes, as parameters or as the ops that compute them.
pub(crate) const SIZE: TypeRule = OP_HANDLE_OR_PARAM;

/// `%target {…} : (type) -> types`
pub(crate) const FUNCTIONAL: &str = " $target attrs : fn-type(operands, results)";
/// `%target {…} : type`
pub(crate) const TARGET_ONLY: &str = " $target attrs : type($target)";

/// Dimensions or loops, by position.
pub type Positions = NonNegative<DenseI64>;

/// Checks that the attribute which the text calls `name` is a permutation.
pub(crate) fn verify_permutation(ir: &Ir, op: OpId, name: &str, order: &[i64]) -> Result {
    require!(handhold_ir::affine::is_permutation(order), ir, op, "expects {name} to be a permutation, found {order:?}");
    Ok(())
}

/// Checks that the list in the attribute `key` has a dynamic entry for each operand in `field`.
pub(crate) fn verify_sizes(ir: &Ir, op: OpId, field: &str, key: &str) -> Result {
    let statics = ir.attr(op, key).and_then(|list| list.as_int_array()).unwrap_or_default();
    handhold_dialects::common::verify_mixed_list(ir, op, field, statics.len(), statics, ir.field_values(op, field))
}
