//! Rewrites of `memref` ops.

pub mod addresses;
pub mod aliases;
pub mod allocations;
pub mod expand;
pub mod hoist;
mod overlap;
pub mod stores;
mod views;

pub(crate) use overlap::{Access, may_overlap, touches};
pub(crate) use views::{only_forgets_layout, reduced_view, refined, subview};

use handhold_dialects::memref;
use handhold_ir::{Ir, OpId, Type, ValueId};

/// The memref that the result of `op` is another view of.
pub(crate) fn viewed(ir: &Ir, op: OpId) -> Option<ValueId> {
    let (&source, &result) = (ir.operands(op).first()?, ir.results(op).first()?);
    let is_view = matches!(ir.def(op).dialect(), "memref" | "vector") && !ir.is::<memref::Load>(op);
    (is_view && ir.ty(source).is_memref() && ir.ty(result).is_memref()).then_some(source)
}

/// What `buffer` is a view of, through any number of views.
pub(crate) fn origin(ir: &Ir, buffer: ValueId) -> ValueId {
    std::iter::successors(Some(buffer), |&view| viewed(ir, ir.defining_op(view)?))
        .take(ir.op_count())
        .last()
        .unwrap_or(buffer)
}

/// How many bytes an element of a memref takes under the default data layout, if that is fixed.
pub(crate) fn element_bytes(element: Type) -> Option<i64> {
    if let Some(part) = element.complex_part() {
        return Some(2 * element_bytes(part)?);
    }
    if !element.is_vector() || element.is_scalable() {
        return Some(Some(element).filter(|element| element.is_scalar())?.storage_width()?.div_ceil(8).into());
    }
    let (&row, outer) = element.shape().split_last().unwrap_or((&1, &[]));
    let padded_row = i64::try_from((row as u64).next_power_of_two()).ok()?;
    outer.iter().chain([&padded_row]).try_fold(element_bytes(element.element())?, |all, &size| all.checked_mul(size))
}

fn is_slice_or_reshape(ir: &Ir, op: OpId) -> bool {
    ir.is::<memref::SubView>(op) || ir.is::<memref::ExpandShape>(op) || ir.is::<memref::CollapseShape>(op)
}
