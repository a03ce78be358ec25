//! Transform ops that simplify affine minima and maxima.

use handhold_ir::attributes::codec::DenseI64;
use handhold_ir::{Ir, OpId, Result, ops, require};

use crate::ops::declare::{CONSUMED, TARGET_ONLY};
use crate::types::OP_HANDLE;

ops! {
    SimplifyBounded = "transform.affine.simplify_bounded_affine_ops"
    { target: operand(CONSUMED), bounded: operands(OP_HANDLE), lower_bounds: attr(DenseI64), upper_bounds: attr(DenseI64) }
    [.verify(verify_bounds)
        .format(" $target with[{?$bounded : type($bounded)?}] within $lower_bounds and $upper_bounds attrs : type($target)")]

    SimplifyMinMax = "transform.affine.simplify_min_max_affine_ops" { target: operand(CONSUMED) } [.format(TARGET_ONLY)]
}

fn verify_bounds(ir: &Ir, op: OpId) -> Result {
    let (simplify, expected) = (SimplifyBounded(op), SimplifyBounded(op).bounded(ir).len());
    for (side, found) in [("lower", simplify.lower_bounds(ir).len()), ("upper", simplify.upper_bounds(ir).len())] {
        require!(found == expected, ir, op, "incorrect number of {side} bounds, expected {expected} but found {found}");
    }
    Ok(())
}
