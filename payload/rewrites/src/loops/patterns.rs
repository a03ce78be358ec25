//! Simplifications that rest on the ranges of `scf` loops.

use handhold_dialects::scf::For;
use handhold_dialects::{memref, tensor};
use handhold_ir::{Ir, OpId, Rewriter, Use};

use crate::Pattern;
use crate::bounds::extrema::{decide_extremum_knowing, is_extremum};
use crate::bounds::{Quantity, same_shape_source};

pub const FOR_LOOP_CANONICALIZATION: &[Pattern] = &[
    Pattern::on_any("extremum-in-loop", is_extremum, |rewriter, op| {
        let is_no_induction_var = |ir: &Ir, quantity: Quantity| {
            ir.defining_op(quantity.value()).is_some() || matches!(quantity, Quantity::Size(..))
        };
        decide_extremum_knowing(rewriter, op, &is_no_induction_var, |_| {}).map(drop)
    }),
    Pattern::on::<tensor::Dim>("dim-of-carried", dim_of_carried),
    Pattern::on::<memref::Dim>("dim-of-carried", dim_of_carried),
];

/// A value that a loop carries without changing its shape has the sizes of its init.
fn dim_of_carried(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let at = Use::new(op, 0);
    rewriter.cast::<For>(rewriter.value_owner(rewriter.operand(at))?)?;
    same_shape_source(rewriter, rewriter.operand(at)).map(|init| rewriter.set_operand(at, init))
}
