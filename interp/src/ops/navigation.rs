//! The ops that go from payload entities to their neighbours.

use handhold_ir::attributes::codec::{DenseI64, I64, Positive, Str};
use handhold_ir::{Attr, Diagnostic, Ir, OpId, Traits, TypeRule, ValueId, ops};

use super::declare::FUNCTIONAL;
use super::handles::distinct;
use super::positions::{POSITIONS, Positions};
use crate::types::{OP_HANDLE, PARAM, VALUE_HANDLE};
use crate::{Failure, Interpreter, Outcome, Step, op_text};

/// The result of an op that only looks. Declaring it as allocated lets an unused one be erased as dead code.
pub(crate) const FOUND_OPS: TypeRule = OP_HANDLE.allocated();

ops! {
    GetParentOp = "transform.get_parent_op" {
        target: operand(OP_HANDLE), isolated_from_above: flag(), allow_empty_results: flag(),
        op_name: optional_attr(Str), deduplicate: flag(), nth_parent: default_attr(Positive<I64>, 1),
        parent: result(FOUND_OPS),
    } [.format(FUNCTIONAL).with(&Step::reads(|run, op| GetParentOp(op).run(run)).matcher())]

    GetProducerOfOperand = "transform.get_producer_of_operand"
    { target: operand(OP_HANDLE), operand_number: attr(I64), producer: result(FOUND_OPS) }
    [.format(" $target[$operand_number] attrs : fn-type(operands, results)")
        .with(&Step::reads(|run, op| GetProducerOfOperand(op).run(run)).matcher())]

    GetConsumersOfResult = "transform.get_consumers_of_result"
    { target: operand(OP_HANDLE), result_number: attr(I64), consumers: result(FOUND_OPS) }
    [.format(" $target[$result_number] attrs : fn-type(operands, results)")
        .with(&Step::reads(|run, op| GetConsumersOfResult(op).run(run)))]

    GetDefiningOp = "transform.get_defining_op" { target: operand(VALUE_HANDLE), result: result(FOUND_OPS) }
    [.format(FUNCTIONAL).with(&Step::reads(|run, op| GetDefiningOp(op).run(run)).matcher())]

    GetOperand = "transform.get_operand" [.with(&Step::reads(|run, op| pick_values(run, op, Ir::operands)).matcher())],
    GetResult = "transform.get_result" [.with(&Step::reads(|run, op| pick_values(run, op, Ir::results)))] {
        target: operand(OP_HANDLE), raw_position_list: attr(DenseI64), is_inverted: flag(), is_all: flag(),
        result: result(VALUE_HANDLE.allocated()),
    } [.format(" $target[@positions($raw_position_list, $is_inverted, $is_all)] attrs : fn-type(operands, results)")
        .with(&POSITIONS).verify(Positions::verify)]

    GetType = "transform.get_type"
    { value: operand(VALUE_HANDLE), elemental: flag(), type_param: result(PARAM.allocated()) }
    [.format(" {?elemental$elemental?} $value attrs : fn-type(operands, results)")
        .with(&Step::reads(|run, op| GetType(op).run(run)).matcher())]

    Select = "transform.select" { target: operand(OP_HANDLE), op_name: attr(Str), result: result(FOUND_OPS) }
    [.format(" $op_name in $target attrs : fn-type(operands, results)")
        .with(&Step::reads(|run, op| Select(op).run(run)))]
}

impl GetParentOp {
    fn run(self, run: &mut Interpreter) -> Outcome {
        let ir: &Ir = run.ir;
        let (name, must_be_isolated) = (self.op_name(ir), self.isolated_from_above(ir));
        let is_wanted = |&op: &OpId| {
            name.is_none_or(|name| ir.name(op) == name) && (!must_be_isolated || ir.has(op, Traits::ISOLATED))
        };
        let mut parents = smallvec::SmallVec::<[OpId; 4]>::new();
        for target in run.ops(self.target(ir)) {
            let ancestors = std::iter::successors(run.parent_op(target), |&op| run.parent_op(op));
            match ancestors.filter(is_wanted).nth(self.nth_parent(ir) as usize - 1) {
                Some(parent) => parents.push(parent),
                None if self.allow_empty_results(ir) => break,
                None => {
                    return Err(run.refuse(target, "could not find a parent op that matches all requirements"));
                }
            }
        }
        let result = self.parent(ir);
        if self.deduplicate(ir) {
            run.set(result, distinct(parents))
        } else {
            run.set(result, parents)
        }
        Ok(())
    }
}

fn nth(values: &[ValueId], position: i64) -> Option<ValueId> {
    values.get(usize::try_from(position).ok()?).copied()
}

impl GetProducerOfOperand {
    fn run(self, run: &mut Interpreter) -> Outcome {
        let (ir, number) = (&*run.ir, self.operand_number(run.ir));
        let producer_of = |target: OpId| {
            nth(ir.operands(target), number).and_then(|operand| ir.defining_op(operand)).ok_or_else(|| {
                let message =
                    format!("could not find a producer for operand number: {number} of {}", op_text(ir, target));
                run.refuse(target, message)
            })
        };
        let producers: Vec<OpId> = run.ops(self.target(ir)).into_iter().map(producer_of).collect::<Outcome<_>>()?;
        run.set(self.producer(run.ir), producers);
        Ok(())
    }
}

impl GetConsumersOfResult {
    fn run(self, run: &mut Interpreter) -> Outcome {
        let users: Vec<OpId> = match *run.ops(self.target(run.ir)) {
            [] => Vec::new(),
            [target] => match nth(run.ir.results(target), self.result_number(run.ir)) {
                Some(result) => run.ir.users(result).collect(),
                None => {
                    return Err(Failure::definite(
                        Diagnostic::error(run.loc(), "result number overflow").with_code("out-of-range"),
                    ));
                }
            },
            _ => return Err(run.definite("handle must be mapped to exactly one payload op")),
        };
        run.set(self.consumers(run.ir), users);
        Ok(())
    }
}

impl GetDefiningOp {
    fn run(self, run: &mut Interpreter) -> Outcome {
        let definer_of = |value: ValueId| {
            let failure = || {
                run.silenceable("cannot get defining op of block argument")
                    .with_note(run.ir.value_loc(value), "target value")
            };
            run.ir.defining_op(value).ok_or_else(failure)
        };
        let definers: Vec<OpId> =
            run.values(self.target(run.ir)).into_iter().map(definer_of).collect::<Outcome<_>>()?;
        run.set(self.result(run.ir), definers);
        Ok(())
    }
}

fn pick_values(run: &mut Interpreter, op: OpId, values_of: fn(&Ir, OpId) -> &[ValueId]) -> Outcome {
    let (positions, mut picked) = (Positions::of(run.ir, op), Vec::new());
    for target in run.ops(run.ir.operands(op)[0]) {
        let values = values_of(run.ir, target);
        let chosen = positions.expand(run, values.len());
        let note = "while considering positions of this payload operation";
        picked.extend(
            chosen
                .map_err(|failure| failure.with_note(run.ir.loc(target), note))?
                .into_iter()
                .map(|index| values[index]),
        );
    }
    run.set(run.ir.results(op)[0], picked);
    Ok(())
}

impl GetType {
    fn run(self, run: &mut Interpreter) -> Outcome {
        let types = run.ir.types(&run.values(self.value(run.ir)));
        let is_elemental = self.elemental(run.ir);
        run.set(
            self.type_param(run.ir),
            types.into_iter().map(|ty| Attr::of_type(if is_elemental { ty.element() } else { ty })),
        );
        Ok(())
    }
}

impl Select {
    fn run(self, run: &mut Interpreter) -> Outcome {
        let (mut selected, name) = (run.ops(self.target(run.ir)), self.op_name(run.ir));
        selected.retain(|op| run.ir.name(*op) == name);
        run.set(self.result(run.ir), selected);
        Ok(())
    }
}
