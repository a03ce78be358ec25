//! The ops that succeed or fail silenceably by what their handles hold.

use handhold_ir::attributes::codec::StrList;
use handhold_ir::{Attr, OpId, ValueId, enum_attr, ops};

use crate::types::{OP_HANDLE, PARAM};
use crate::{Interpreter, Outcome, Step};

enum_attr! {
    pub enum Comparison: i32 { Eq => "eq", Ne => "ne", Lt => "lt", Le => "le", Gt => "gt", Ge => "ge" }
}

ops! {
    OperationName = "transform.match.operation_name" { operand_handle: operand(OP_HANDLE), op_names: attr(StrList) }
    [.format(" $operand_handle $op_names attrs : type($operand_handle)").with(&Step::reads(|run, op| {
        let name = run.ir.name(matched_op(run, OperationName(op).operand_handle(run.ir))?);
        let is_listed = OperationName(op).op_names(run.ir).contains(&name);
        if is_listed { Ok(()) } else { Err(run.silenceable("wrong operation name")) }
    }).matcher())]

    OperationEmpty = "transform.match.operation_empty" { operand_handle: operand(OP_HANDLE) }
    [.format(" $operand_handle attrs : type($operand_handle)").with(&Step::reads(|run, op| {
        match run.contents(OperationEmpty(op).operand_handle(run.ir)).len() {
            0 => Ok(()),
            1 => Err(run.silenceable("operation is not empty")),
            _ => Err(run.definite(
                "AtMostOneOpMatcherOpTrait requires the operand handle to point to at most one payload op",
            )),
        }
    }).matcher())]

    ParamCmpI = "transform.match.param.cmpi"
    { param: operand(PARAM), reference: operand(PARAM.same_as("param")), predicate: attr(Comparison) }
    [.format(" $predicate $param, $reference attrs : type($param)")
        .with(&Step::reads(|run, op| ParamCmpI(op).run(run)).matcher())]
}

/// The one op that a predicate is about.
pub fn matched_op(run: &Interpreter, handle: ValueId) -> Outcome<OpId> {
    run.single_op(handle)
        .ok_or_else(|| run.definite("SingleOpMatchOpTrait requires the operand handle to point to a single payload op"))
}

impl ParamCmpI {
    fn run(self, run: &mut Interpreter) -> Outcome {
        let (params, references) = (run.params(self.param(run.ir)), run.params(self.reference(run.ir)));
        if params.len() != references.len() {
            let (left, right) = (params.len(), references.len());
            return Err(run.silenceable(format!("parameters have different payload lengths ({left} vs {right})")));
        }
        let mut pairs = params.into_iter().zip(references).enumerate();
        pairs.try_for_each(|(index, (param, reference))| self.compare(run, index, param, reference))
    }

    fn compare(self, run: &Interpreter, index: usize, param: Attr, reference: Attr) -> Outcome {
        let Some((value, bound)) = param.as_big_int().zip(reference.as_big_int()) else {
            return Err(run.definite("non-integer parameter value not expected"));
        };
        if param.ty() != reference.ty() {
            return Err(run.definite(format!("mismatching integer attribute types in parameter #{index}")));
        }
        let (holds, relation) = match self.predicate(run.ir) {
            Comparison::Eq => (value == bound, "equal to"),
            Comparison::Ne => (value != bound, "not equal to"),
            Comparison::Lt => (value < bound, "less than"),
            Comparison::Le => (value <= bound, "less than or equal to"),
            Comparison::Gt => (value > bound, "greater than"),
            Comparison::Ge => (value >= bound, "greater than or equal to"),
        };
        if holds {
            return Ok(());
        }
        let failure = run.silenceable(format!("expected parameter to be {relation} {bound}, got {value}"));
        Err(failure.with_note(
            run.ir.value_loc(self.param(run.ir)),
            format!("value # {index} associated with the parameter defined here"),
        ))
    }
}
