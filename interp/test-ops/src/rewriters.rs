//! Test ops and patterns that change the payload.

use handhold_interp::ops::conversion::{ConversionPatterns, ConvertedTypes};
use handhold_interp::types::OP_HANDLE;
use handhold_interp::{Entity, Interpreter, Outcome, Patterns, Step, nothing, produced};
use handhold_ir::Type;
use handhold_ir::attributes::codec::Str;
use handhold_ir::{ANY, Attr, NewOp, OpId, Rewriter, ops, require};
use handhold_rewrites::Pattern;
use handhold_rewrites::conversion::{ConversionPattern, TypeConverter};

use crate::consumers::Extension;

const FUNCTIONAL: &str = " $target attrs : fn-type(operands, results)";

ops! {
    DummyPayload = "transform.test_dummy_payload_op"
    { arguments: operands(ANY), fail_to_verify: flag(), outputs: results(ANY) }
    [.format("~$arguments~attrs : fn-type(operands, results)").with(&Step::reads(|_, _| Ok(()))).verify(|ir, op| {
        require!(!DummyPayload(op).fail_to_verify(ir), ir, op, "fail_to_verify is set");
        Ok(())
    })]

    RemarkAndErase = "transform.test_emit_remark_and_erase_operand" {
        target: operand(OP_HANDLE.consumed()), remark: attr(Str), fail_after_erase: flag(),
    } [.format(" $target, $remark attrs : type($target)").with(&Step::writes(|run, op| {
        let op = RemarkAndErase(op);
        let fails = op.fail_after_erase(run.ir);
        run.remark(run.loc(), op.remark(run.ir));
        run.ops(op.target(run.ir)).into_iter().for_each(|target| run.rewriter().erase_op(target));
        if fails { Err(run.silenceable("silenceable error")) } else { Ok(()) }
    }))]

    WrongNumberOfResults = "transform.test_wrong_number_of_results"
        [.with(&Step::writes_each(|run, _, target| Ok(produced![add_op_before(run, target)])))],
    WrongNumberOfMultiResults = "transform.test_wrong_number_of_multi_results"
    [.with(&Step::writes_each(|run, op, target| {
        let is_first = run.ops(run.ir.operands(op)[0]).first() == Some(&target);
        if is_first { Ok(produced![add_op_before(run, target)]) } else { nothing() }
    }))],
    CorrectNumberOfMultiResults = "transform.test_correct_number_of_multi_results"
        [.with(&Step::writes_each(|run, _, target| {
            Ok(produced![add_op_before(run, target), add_op_before(run, target)])
        }))],
    MixedNullResults = "transform.test_mixed_null_and_non_null_results"
        [.with(&Step::writes_each(|run, _, target| Ok(produced![Entity::Nothing, add_op_before(run, target)])))]
    { target: operand(OP_HANDLE.consumed()), outputs: results(OP_HANDLE) } [.format(FUNCTIONAL)]

    TrackedRewrite = "transform.test_tracked_rewrite" { target: operand(OP_HANDLE) }
    [.format(FUNCTIONAL).with(&Step::writes(|run, op| TrackedRewrite(op).run(run)))]

    RemapOperandToSelf = "transform.test_remap_operand_to_self"
    { target: operand(OP_HANDLE), remapped: optional_result(OP_HANDLE) }
    [.format(FUNCTIONAL).with(&Step::writes(|run, op| RemapOperandToSelf(op).run(run)))]

    NotifyReplaced = "transform.test_notify_payload_op_replaced"
    { original: operand(OP_HANDLE), replacement: operand(OP_HANDLE) }
    [.format(" $original, $replacement attrs : fn-type(operands, results)").with(&Step::writes(|run, op| {
        let originals = run.ops(NotifyReplaced(op).original(run.ir));
        let replacements = run.ops(NotifyReplaced(op).replacement(run.ir));
        if originals.len() != replacements.len() {
            return Err(run.silenceable("expected same number of original and replacement payload operations"));
        }
        for (original, replacement) in originals.into_iter().zip(replacements) {
            run.rewriter().name_heir(original, replacement);
        }
        Ok(())
    }))]

    ProduceInvalidIr = "transform.test_produce_invalid_ir" { target: operand(OP_HANDLE) }
    [.format(" $target attrs : type($target)").with(&Step::writes_each(|run, _, target| {
        let block =
            run.ir.child_blocks(target).next().ok_or_else(|| run.silenceable("expected a payload op with a body"))?;
        let rewriter = &mut run.rewriter();
        rewriter.focus(target);
        rewriter.set_start(block);
        DummyPayload::build().fail_to_verify(true).create(rewriter);
        nothing()
    }))]

    TestPatterns = "transform.apply_patterns.transform.test_patterns" {}
    [.format(" attrs").with(&Patterns(|_, _, set| {
        set.add(PATTERNS);
        Ok(())
    }))]

    TestConversionPatterns = "transform.apply_conversion_patterns.transform.test_conversion_patterns"
    [.with(&ConversionPatterns(|_, _| Some(CONVERSION_PATTERNS)))],
    TestTypeConverter = "transform.apply_conversion_patterns.transform.test_type_converter"
    [.with(&ConvertedTypes(|_, _| {
        let buffer_for = |ty: Type| Ok(if ty.is_ranked_tensor() { Type::memref(ty.shape(), ty.element()) } else { ty });
        Some(TypeConverter { convert: Box::new(buffer_for), materialize: None })
    }))]
    {} [.format(" attrs")]
}

const PATTERNS: &[Pattern] = &[
    Pattern::on_any(
        "erase-test-op",
        |def| def.name == "test.erase_op",
        |rewriter, op| rewriter.is_unused(op).then(|| rewriter.erase_op(op)),
    ),
    Pattern::on_any("replace-with-new-op", |_| true, replace_with_new_op),
];

const CONVERSION_PATTERNS: &[ConversionPattern] = &[ConversionPattern {
    name: "test-foo-to-new-op",
    applies: |ir, op| ir.name(op) == "test.foo",
    retyped: None,
    rewrite: |converter, op| converter.rename(op, "test.new_op", handhold_ir::Dict::EMPTY),
}];

fn replace_with_new_op(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let def = rewriter.registry().op_or_unregistered(rewriter.attr(op, "replace_with_new_op")?.as_str()?);
    let parts = NewOp { def, attrs: handhold_ir::Dict::EMPTY, ..rewriter.parts(op) };
    let new = rewriter.create(parts);
    // The name is the payload's to choose, and may be that of an op which these parts do not fit.
    handhold_ir::verify_ops(rewriter, &[new]).ok()?;
    rewriter.replace_op_with(op, new);
    Some(())
}

fn add_op_before(run: &mut Interpreter, target: OpId) -> OpId {
    let (def, rewriter) = (run.ir.registry().op_or_unregistered("foo"), &mut run.rewriter());
    rewriter.focus(target);
    rewriter.create(NewOp::new(def, rewriter.new_loc))
}

impl TrackedRewrite {
    fn run(self, run: &mut Interpreter) -> Outcome {
        let (targets, mut iterations) = (run.ops(self.target(run.ir)), 0);
        let rewriter = &mut run.rewriter();
        for &target in &targets {
            iterations += usize::from(rewriter.contains_op(target));
            if !rewriter.contains_op(target) || rewriter.attr(target, "replace_me").is_none() {
                continue;
            }
            for &other in targets.iter().filter(|&&other| other != target) {
                if rewriter.attr(other, "erase_me").is_some() {
                    rewriter.erase_op(other);
                }
            }
            if rewriter.contains_op(target) {
                rewriter.focus(target);
                let new = DummyPayload::build().outputs(&rewriter.types(rewriter.results(target))).create(rewriter);
                rewriter.set_attr(new.0, "new_op", Attr::unit());
                rewriter.replace_op_with(target, new);
            }
        }
        run.remark(run.loc(), format!("{iterations} iterations"));
        Ok(())
    }
}

impl RemapOperandToSelf {
    fn run(self, run: &mut Interpreter) -> Outcome {
        if run.extension::<Extension>().0.is_none() {
            return Err(run.definite("TestTransformStateExtension missing"));
        }
        if let Some(&original) = run.ops(self.target(run.ir)).first() {
            run.index_handles();
            let mut unmatched = run.ir.results(original).iter().skip(run.ir.results(self.0).len());
            if unmatched.any(|&result| run.holders(result.into()).next().is_some()) {
                return Err(
                    run.definite("cannot replace an op with another op producing fewer results while tracking handles")
                );
            }
            run.rewriter().name_heir(original, self.0);
        }
        run.set_results(0, [[self.0].into_iter().collect()]);
        Ok(())
    }
}
