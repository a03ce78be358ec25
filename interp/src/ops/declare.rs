//! What the declarations of many transform ops share.

use handhold_ir::{Ir, OpId, Result, Type, TypeRule, require};

use crate::Patterns;
use crate::types::{OP_HANDLE, OP_HANDLE_OR_PARAM, handle_kind};

/// A handle to ops that the transform op invalidates.
pub(crate) const CONSUMED: TypeRule = OP_HANDLE.consumed();
/// Sizes, as parameters or as the ops that compute them.
pub(crate) const SIZE: TypeRule = OP_HANDLE_OR_PARAM;

/// `%target {…} : (type) -> types`
pub(crate) const FUNCTIONAL: &str = " $target attrs : fn-type(operands, results)";
/// `%target {…} : type`
pub(crate) const TARGET_ONLY: &str = " $target attrs : type($target)";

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

/// Checks that the ops in one of the op's regions are of the family that `prefix` names.
pub(crate) fn verify_children(ir: &Ir, op: OpId, region: usize, prefix: &str, interface: &str) -> Result {
    let blocks = ir.regions(op).get(region).map_or(&[][..], |&region| ir.blocks(region));
    let belongs = |child: OpId| ir.name(child).starts_with(prefix) || ir.interface::<Patterns>(child).is_some();
    match blocks.iter().flat_map(|&block| ir.ops_in(block)).find(|&child| !belongs(child)) {
        Some(child) => Err(ir
            .op_error(op, format_args!("expected children ops to implement {interface}"))
            .with_note(ir.loc(child), "op without interface")),
        None => Ok(()),
    }
}

/// Whether two handle types are for the same kind of entity.
pub(crate) fn same_kind(left: Type, right: Type) -> bool {
    handle_kind(left).is_some() && handle_kind(left) == handle_kind(right)
}
