//! Test ops that make handles and parameters.

use handhold_interp::types::{ANY_HANDLE, OP_HANDLE, PARAM, VALUE_HANDLE};
use handhold_interp::{Entity, Interpreter, Outcome, Produced, Step, produced};
use handhold_ir::attributes::codec::{AnyAttr, I32, I64};
use handhold_ir::{Attr, OpId, Type, TypeRule, ValueId, ops};

use crate::TEST_DIALECT_PARAM;

const TEST_PARAM: TypeRule = TypeRule::new("test dialect param", |ty| ty.params_of(&TEST_DIALECT_PARAM).is_some())
    .fixed(|| Type::dialect(&TEST_DIALECT_PARAM, []));

const FUNCTIONAL: &str = " $input attrs : fn-type(operands, results)";

ops! {
    SelfOrForward = "transform.test_produce_self_handle_or_forward_operand"
    { input: optional_operand(OP_HANDLE), output: result(OP_HANDLE) }
    [.format(" {?$input?} attrs : fn-type(operands, results)").with(&Step::reads(|run, op| {
        let ops = SelfOrForward(op).input(run.ir).map_or([op][..].into(), |input| run.ops(input));
        set_only_result(run, op, ops)
    }))]

    CopyPayload = "transform.test_copy_payload" { input: operand(OP_HANDLE), output: result(OP_HANDLE) }
    [.format(FUNCTIONAL).with(&Step::reads_each(|_, _, target| Ok(produced![target])))]

    ReversePayload = "transform.test_reverse_payload_ops"
    { input: operand(OP_HANDLE.consumed()), output: result(OP_HANDLE) }
    [.format(FUNCTIONAL).with(&Step::writes(|run, op| {
        set_only_result(run, op, run.ops(ReversePayload(op).input(run.ir)).into_iter().rev())
    }))]

    HandleToSelfOperand = "transform.test_produce_value_handle_to_self_operand"
    { input: operand(OP_HANDLE), output: result(VALUE_HANDLE) }
    [.format(FUNCTIONAL)
        .with(&Step::reads(|run, op| set_only_result(run, op, [HandleToSelfOperand(op).input(run.ir)])))]

    HandleToResult = "transform.test_produce_value_handle_to_result" [.with(&Step::reads_each(|run, op, target| {
        pick(run, run.ir.results(target), HandleToResult(op).number(run.ir), "payload has no result")
    }))],
    HandleToArgument = "transform.test_produce_value_handle_to_argument_of_parent_block"
    [.with(&Step::reads_each(|run, op, target| {
        let block = run.ir.parent_block(target).ok_or_else(|| run.silenceable("payload has no parent block"))?;
        pick(run, run.ir.arguments(block), HandleToArgument(op).number(run.ir), "parent of the payload has no argument")
    }))] { input: operand(OP_HANDLE), number: attr(I64), output: result(VALUE_HANDLE) }
    [.format(" $input, $number attrs : fn-type(operands, results)")]

    EmptyPayload = "transform.test_produce_empty_payload" [.with(&Step::reads(|_, _| Ok(())))],
    NullPayload = "transform.test_produce_null_payload"
        [.with(&Step::reads(|run, _| Err(run.definite("attempting to assign a null payload op to this transform \
            value"))))],
    NullParam = "transform.test_produce_null_param"
        [.with(&Step::reads(|run, _| Err(run.definite("attempting to assign a null parameter to this transform \
            value"))))],
    NullValue = "transform.test_produce_null_value"
        [.with(&Step::reads(|run, _| Err(run.definite("attempting to assign a null payload value to this transform \
            handle"))))]
    { output: result(ANY_HANDLE) } [.format(" attrs : type($output)")]

    ProduceParam = "transform.test_produce_param" { attr: attr(AnyAttr), output: result(PARAM) }
    [.format("($attr) attrs : type($output)")
        .with(&Step::reads(|run, op| set_only_result(run, op, [ProduceParam(op).attr(run.ir)])))]

    AddToParam = "transform.test_add_to_param"
    { param: optional_operand(TEST_PARAM), addendum: attr(I32), output: result(TEST_PARAM) }
    [.format(" {?$param,?} $addendum attrs").with(&Step::reads(|run, op| {
        let params = AddToParam(op).param(run.ir).map_or([Attr::i32(0)][..].into(), |param| run.params(param));
        let addendum = AddToParam(op).addendum(run.ir);
        let sums = params.iter().map(|param| Attr::int(param.as_int().unwrap_or(0) + addendum, Type::i32()));
        set_only_result(run, op, sums)
    }))]

    CountTestOps = "transform.test_produce_param_with_number_of_test_ops"
    { input: operand(OP_HANDLE), output: result(TEST_PARAM) }
    [.format(" $input attrs : type($input)").with(&Step::reads_each(|run, _, target| {
        let count = run.ir.post_order(target).into_iter().filter(|&op| run.ir.def(op).dialect() == "test").count();
        Ok(produced![Attr::int(count as i64, Type::i32())])
    }).matcher())]

    ParamOrForward = "transform.test_produce_transform_param_or_forward_operand" {
        input: operand(OP_HANDLE), first_result_is_param: flag(), first_result_is_null: flag(),
        second_result_is_handle: flag(), out: result(ANY_HANDLE), param: result(PARAM),
    } [.format(FUNCTIONAL).with(&Step::reads_each(|run, op, target| {
        let (ir, op) = (&*run.ir, ParamOrForward(op));
        let first = match op.first_result_is_param(ir) {
            true => Attr::i64(0).into(),
            false => Entity::from((!op.first_result_is_null(ir)).then_some(target)),
        };
        Ok(produced![first, if op.second_result_is_handle(ir) { Entity::from(target) } else { Attr::i64(42).into() }])
    }))]
}

fn set_only_result<T: Into<Entity>>(run: &mut Interpreter, op: OpId, entities: impl IntoIterator<Item = T>) -> Outcome {
    run.set(run.ir.results(op)[0], entities);
    Ok(())
}

fn pick(run: &Interpreter, values: &[ValueId], number: i64, problem: &str) -> Outcome<Produced> {
    let value = usize::try_from(number).ok().and_then(|index| values.get(index));
    value.map(|&value| produced![value]).ok_or_else(|| run.silenceable(format!("{problem} #{number}")))
}
