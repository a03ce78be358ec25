//! `transform.match.structured`, which matches a structured op by the predicates in its body.

use handhold_dialects::linalg::Structured;
use handhold_ir::{Ir, OpId, Result, Traits, ops, require};

use crate::ops::control::FailureMode;
use crate::ops::predicates::matched_op;
use crate::types::{ANY_HANDLE, OP_HANDLE};
use crate::{Interpreter, OnFailure, Outcome, Step};

ops! {
    MatchStructured = "transform.match.structured" [.with(&Step::delegates(structured).matcher())] {
        current: operand(OP_HANDLE), failure_propagation_mode: optional_attr(FailureMode), outputs: results(ANY_HANDLE),
        body: block(),
    } [.terminator("transform.match.structured.yield").verify(verify_match)
        .format(" {?failures($failure_propagation_mode)?} $current : semi-fn-type(operands, results) keyword-attrs \
            $body")]

    MatchYield = "transform.match.structured.yield" { handles: operands(ANY_HANDLE) }
    [.traits(Traits::TERMINATOR).format("~$handles attrs {?: type($handles)?}")]
}

fn verify_match(ir: &Ir, op: OpId) -> Result {
    let body = MatchStructured(op).body(ir);
    let &[subject] = ir.arguments(body) else { return Err(ir.op_error(op, "expected one body argument")) };
    require!(
        (OP_HANDLE.accepts)(ir.ty(subject)),
        ir,
        op,
        "expected body argument to implement TransformHandleTypeInterface"
    );
    let is_matcher = |inner| {
        ir.name(inner).starts_with("transform.match.")
            || ir.interface::<Step>(inner).is_some_and(|step| step.is_matcher)
    };
    match ir.ops_before_terminator(body).find(|&inner| !is_matcher(inner)) {
        Some(other) => Err(ir
            .op_error(op, "expects nested operations to implement MatchOpInterface")
            .with_note(ir.loc(other), "offending operation")),
        None => Ok(()),
    }
}

/// The one op that a predicate is about.
pub(super) fn subject(run: &Interpreter, op: OpId) -> Outcome<Structured> {
    let target = matched_op(run, run.ir.operands(op)[0])?;
    Structured::of(run.ir, target).ok_or_else(|| run.silenceable("expected a Linalg op"))
}

fn structured(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, body) = (MatchStructured(op), MatchStructured(op).body(run.ir));
    let arguments = run.arguments(&[step.current(run.ir)]);
    let suppresses = step.failure_propagation_mode(run.ir) == Some(FailureMode::Suppress);
    let yielded = match subject(run, op) {
        Ok(_) => run.run_block(body, arguments, if suppresses { OnFailure::Abandon } else { OnFailure::Reject })?,
        Err(failure) if suppresses && failure.is_silenceable() => return Ok(()),
        Err(failure) => return Err(failure),
    };
    run.set_results(0, yielded);
    Ok(())
}
