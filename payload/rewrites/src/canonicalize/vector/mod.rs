//! The canonicalization patterns of `vector`.

pub(super) mod lanes;
pub(super) mod masks;
pub(super) mod memory;
pub(super) mod reductions;

use handhold_dialects::common::result_type;
use handhold_dialects::vector::can_broadcast;
use handhold_ir::{Ir, OpId, Rewriter, Type, ValueId};

use crate::edit::replace;
use crate::vector::build::BuildVector;

fn source(ir: &Ir, op: OpId) -> ValueId {
    ir.operands(op)[0]
}

fn replace_by_broadcast(rewriter: &mut Rewriter, op: OpId, source: ValueId) -> Option<()> {
    let ty = Some(result_type(rewriter, op)).filter(|&ty| ty.is_vector() && can_broadcast(rewriter.ty(source), ty))?;
    let broadcast = rewriter.broadcast(source, ty);
    replace(rewriter, op, &[broadcast])
}

/// Whether a shape cast can turn one type into the other.
fn have_same_lanes(a: Type, b: Type) -> bool {
    let scalable = |ty: Type| ty.scalable_dims().iter().filter(|&&scalable| scalable).count();
    a.is_vector() && b.is_vector() && a.element_count() == b.element_count() && scalable(a) == scalable(b)
}

fn replace_by_shape_cast(rewriter: &mut Rewriter, op: OpId, source: ValueId) -> Option<()> {
    let ty = Some(result_type(rewriter, op)).filter(|&ty| have_same_lanes(rewriter.ty(source), ty))?;
    let cast = rewriter.shape_cast(source, ty);
    replace(rewriter, op, &[cast])
}
