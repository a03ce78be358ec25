//! Transform ops over `tensor` ops.

use handhold_dialects::scf::For;
use handhold_ir::attributes::codec::I64;
use handhold_ir::{OpId, ValueId, ops};

use crate::ops::declare::{CONSUMED, FUNCTIONAL};
use crate::types::OP_HANDLE;
use crate::{Interpreter, Outcome, Produced, Step, produced};

ops! {
    MakeLoopIndependent = "transform.tensor.make_loop_independent" [.with(&Step::writes_each(make_loop_independent))]
    { target: operand(CONSUMED), num_loops: attr(I64), transformed: result(OP_HANDLE) } [.format(FUNCTIONAL)]
}

/// The induction variables of the innermost `count` loops around `target`.
pub(super) fn enclosing_variables(run: &Interpreter, target: OpId, count: i64) -> Outcome<Vec<ValueId>> {
    let count = usize::try_from(count).unwrap_or(usize::MAX);
    let loops = run.ir.ancestors(target).filter_map(|outer| run.ir.cast::<For>(outer));
    let varying: Vec<ValueId> = loops.take(count).map(|outer| outer.induction_var(run.ir)).collect();
    if varying.len() < count {
        return Err(run.refuse(target, format!("could not find {}-th enclosing loop", varying.len())));
    }
    Ok(varying)
}

fn make_loop_independent(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let varying = enclosing_variables(run, target, MakeLoopIndependent(op).num_loops(run.ir))?;
    Ok(produced![handhold_rewrites::tensor::make_independent(&mut run.rewriter(), target, &varying)?])
}
