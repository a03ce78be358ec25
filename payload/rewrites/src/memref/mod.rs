//! Rewrites of `memref` ops.

pub mod addresses;
pub mod aliases;
pub mod allocations;
pub mod expand;
pub mod hoist;
mod overlap;
pub mod stores;
mod views;

pub(crate) use overlap::Access;
pub(crate) use views::{only_forgets_layout, reduced_view, refined, subview};

use handhold_dialects::memref;
use handhold_ir::{Ir, OpId, ValueId};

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

fn is_slice_or_reshape(ir: &Ir, op: OpId) -> bool {
    ir.is::<memref::SubView>(op) || ir.is::<memref::ExpandShape>(op) || ir.is::<memref::CollapseShape>(op)
}
