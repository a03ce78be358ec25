//! Test ops that consume or inspect handles and leave the payload as it is.

use handhold_interp::ops::predicates::matched_op;
use handhold_interp::types::{ANY_HANDLE, OP_HANDLE};
use handhold_interp::{Interpreter, Outcome, Step, nothing};
use handhold_ir::attributes::codec::Str;
use handhold_ir::{Attr, Diagnostic, OpId, Severity, ops};

const ONE_OPERAND: &str = " $target attrs : type($target)";

ops! {
    TransformOp = "transform.test_transform_op" { message: optional_attr(Str) }
    [.format(" {?$message?} attrs").with(&Step::reads(|run, op| {
        let message = TransformOp(op).message(run.ir).map(|text| format!(" {}", Attr::string(text)));
        run.remark(run.loc(), format!("applying transformation{}", message.unwrap_or_default()));
        Ok(())
    }))]

    ConsumeOperand = "transform.test_consume_operand" {
        operand: operand(ANY_HANDLE.consumed()), second_operand: optional_operand(OP_HANDLE.consumed()),
        allow_repeated_handles: flag(),
    } [.format(" $operand{?, $second_operand?} attrs : type($operand){?, type($second_operand)?}")
        .with(&Step::writes(|_, _| Ok(())).allowing_repeats(|ir, op| ConsumeOperand(op).allow_repeated_handles(ir)))]

    ConsumeOperandEach = "transform.test_consume_operand_each" { target: operand(OP_HANDLE.consumed()) }
    [.format(ONE_OPERAND).with(&Step::writes_each(|_, _, _| nothing()))]

    ConsumeOfKind = "transform.test_consume_operand_of_op_kind_or_fail"
    { target: operand(OP_HANDLE.consumed()), op_kind: attr(Str) }
    [.format(" $target, $op_kind attrs : type($target)").with(&Step::writes(|run, op| {
        expect_kind(run, op, ConsumeOfKind(op).op_kind(run.ir), "associated")?;
        run.remark(run.loc(), "succeeded");
        Ok(())
    }))]

    SucceedIfOfKind = "transform.test_succeed_if_operand_of_op_kind" { target: operand(OP_HANDLE), op_kind: attr(Str) }
    [.format(" $target, $op_kind attrs : type($target)")
        .with(&Step::reads(|run, op| expect_kind(run, op, SucceedIfOfKind(op).op_kind(run.ir), "associated with"))
            .matcher())]

    MixedSuccess = "transform.test_mixed_success_and_silenceable" { target: operand(OP_HANDLE.consumed()) }
    [.format(ONE_OPERAND).with(&Step::writes_each(|run, op, target| match run.ir.attr(target, "target_me") {
        Some(_) => nothing(),
        None => Err(run.silenceable(format!("{} failed to apply", run.ir.name(op)))
            .with_note(run.ir.loc(target), "when applied to this op")),
    }))]

    ReportTrackedHandles = "transform.test_report_number_of_tracked_handles_nested_under" { target: operand(OP_HANDLE) }
    [.format(ONE_OPERAND).with(&Step::reads(|run, op| {
        run.index_handles();
        let nested =
            run.ops(ReportTrackedHandles(op).target(run.ir)).into_iter().flat_map(|target| run.ir.post_order(target));
        let count: usize = nested.map(|nested| run.holders(nested.into()).count()).sum();
        run.remark(run.loc(), format!("{count} handles nested under"));
        Ok(())
    }))]

    AddExtension = "transform.test_add_test_extension" { message: attr(Str) }
    [.format(" $message attrs").with(&Step::reads(|run, op| {
        run.extension::<Extension>().0 = Some(AddExtension(op).message(run.ir));
        Ok(())
    }))]

    RemoveExtension = "transform.test_remove_test_extension" {}
    [.format(" attrs").with(&Step::reads(|run, _| {
        run.extension::<Extension>().0 = None;
        Ok(())
    }))]

    CheckExtension = "transform.test_check_if_test_extension_present" { target: operand(OP_HANDLE) }
    [.format(ONE_OPERAND).with(&Step::reads(|run, op| {
        let Some(message) = run.extension::<Extension>().0 else {
            run.remark(run.loc(), "extension absent");
            return Ok(());
        };
        let remark = Diagnostic::new(Severity::Remark, run.loc(), format!("extension present, {message}"));
        let targets = run.ops(CheckExtension(op).target(run.ir));
        let add_note = |remark: Diagnostic, &target| remark.with_note(run.ir.loc(target), "associated payload op");
        run.emit(targets.iter().fold(remark, add_note));
        Ok(())
    }))]
}

/// State that lasts from one step to a later one: the message that it was added with.
#[derive(Default)]
pub(crate) struct Extension(pub(crate) Option<&'static str>);

fn expect_kind(run: &Interpreter, op: OpId, expected: &str, relation: &str) -> Outcome {
    match run.ir.name(matched_op(run, run.ir.operands(op)[0])?) {
        found if found == expected => Ok(()),
        found => Err(run.silenceable(format!(
            "op expected the operand to be {relation} a payload op of kind {expected} got {found}"
        ))),
    }
}
