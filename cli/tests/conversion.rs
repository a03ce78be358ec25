//! Dialect conversion through the library: what it says when it fails, and that it then leaves no trace.

use handhold::Session;
use handhold::ir::{Dict, NewOp, OpDef, Rewriter, Type, ValueId};
use handhold::rewrites::conversion::{
    Conversion, ConversionPattern, Refusal, Target, TypeConverter, convert, llvm, structural,
};
use handhold::rewrites::lower::SCF_TO_BRANCHES;

const BRANCH: &str = r#"func.func @pick(%c: i1, %a: si16, %i: index) -> index {
  %r:2 = scf.if %c -> (index, si16) { scf.yield %i, %a : index, si16 } else { scf.yield %i, %a : index, si16 }
  "my.a"() : () -> ()
  return %r#0 : index
}"#;

const PING_PONG: &[ConversionPattern] = &[
    ConversionPattern {
        name: "a-to-b",
        applies: |ir, op| ir.name(op) == "my.a",
        retyped: None,
        rewrite: |converter, op| converter.rename(op, "my.b", Dict::EMPTY),
    },
    ConversionPattern {
        name: "b-to-a",
        applies: |ir, op| ir.name(op) == "my.b",
        retyped: None,
        rewrite: |converter, op| converter.rename(op, "my.a", Dict::EMPTY),
    },
];

/// The `si16` comes from a cast, and reaches a branch that `llvm` needs in another type.
const CAST_IN_BRANCH: &str = r#"func.func @pick(%c: i1, %raw: i16) {
  %r = scf.if %c -> si16 {
    %signed = builtin.unrealized_conversion_cast %raw : i16 to si16
    scf.yield %signed : si16
  } else {
    %other = builtin.unrealized_conversion_cast %raw : i16 to si16
    scf.yield %other : si16
  }
  return
}"#;

const BRIDGE: &[ConversionPattern] = &[ConversionPattern {
    name: "lower-bridge",
    applies: |ir, op| ir.name(op) == "my.bridge",
    retyped: None,
    rewrite: |converter, op| converter.rename(op, "my.lowered_bridge", Dict::EMPTY),
}];

fn bridge(rewriter: &mut Rewriter, value: ValueId, ty: Type) -> Option<ValueId> {
    let plain = NewOp::new(OpDef::unregistered("my.bridge"), rewriter.new_loc);
    let op = rewriter.create(NewOp { operands: [value][..].into(), result_types: [ty][..].into(), ..plain });
    Some(rewriter.results(op)[0])
}

/// The converted text, or all that the error says. A failure must leave the payload as it was.
fn outcome(
    text: &str,
    patterns: &[&'static [ConversionPattern]],
    target: Target,
    types: TypeConverter,
) -> Result<String, String> {
    let mut session = Session::new(&handhold::registry().build());
    let module = session.load("pick.mlir", text).unwrap();
    let before = session.print(module);
    let conversion = Conversion {
        target,
        patterns: patterns.iter().copied().flatten().collect(),
        types: &types,
        limits: Default::default(),
    };
    let Err(error) = convert(&mut Rewriter::new(&mut session.ir), module, &conversion) else {
        return Ok(session.print(module));
    };
    assert_eq!(session.print(module), before);
    Err(error.story.iter().fold(error.message.clone(), |text, part| text + "\n" + &part.message))
}

fn partial<'a>(illegal_ops: &[&'a str]) -> Target<'a> {
    Target { illegal_ops: illegal_ops.to_vec(), is_partial: true, ..Target::default() }
}

fn failure(patterns: &'static [ConversionPattern], illegal_ops: &[&str], types: TypeConverter) -> String {
    outcome(BRANCH, &[patterns], partial(illegal_ops), types).unwrap_err()
}

fn without_si16() -> TypeConverter {
    let convert = |ty: Type| if ty.is_signless_or_index() { widen_index(ty) } else { Err(Refusal::NoConversion(ty)) };
    TypeConverter { convert: Box::new(convert), materialize: None }
}

fn widen_index(ty: Type) -> Result<Type, Refusal> {
    Ok(if ty.is_index() { Type::i64() } else { ty })
}

#[test]
fn the_type_with_no_conversion_is_named() {
    let said = failure(structural::SCF, &[], without_si16());
    assert!(said.contains("'scf.if'") && said.contains("the type `si16`, which has none"), "{said}");
    assert!(said.contains("the cast of this value from `si16` has no way out"), "{said}");
}

#[test]
fn a_failure_several_patterns_later_names_the_type_and_the_cast() {
    let target = Target { legal_dialects: vec!["llvm", "func"], ..partial(&["scf.if"]) };
    let said = outcome(CAST_IN_BRANCH, &[SCF_TO_BRANCHES, llvm::CF], target, without_si16()).unwrap_err();
    let chain = [
        "failed to legalize operation 'scf.if' that was explicitly marked illegal",
        "`scf.if`: the pattern `scf-to-cf` leads to a `cf.br`",
        "`cf.br`: the pattern `branch-to-llvm` needs a conversion of the type `si16`, which has none",
        "the value comes from the cast from `i16` to `si16`, which has no way out",
    ];
    assert_eq!(said, chain.join("\n"));
}

#[test]
fn what_a_materialization_builds_is_legalized() {
    let types = || TypeConverter { convert: Box::new(widen_index), materialize: Some(bridge) };
    let text = outcome(BRANCH, &[structural::SCF], partial(&[]), types()).unwrap();
    assert!(text.contains("my.bridge") && !text.contains("unrealized"), "{text}");
    let said = outcome(BRANCH, &[structural::SCF], partial(&["my.bridge"]), types()).unwrap_err();
    assert!(said.contains("is built with a `my.bridge`") && said.ends_with("no pattern converts it"), "{said}");
}

#[test]
fn a_materialization_that_needs_itself_is_cut_off() {
    let target = Target { legal_ops: vec!["my.lowered_bridge"], ..partial(&["my.bridge"]) };
    let types = TypeConverter { convert: Box::new(widen_index), materialize: Some(bridge) };
    let said = outcome(BRANCH, &[structural::SCF, BRIDGE], target, types).unwrap_err();
    assert!(said.contains("is built with a `my.bridge`") && said.ends_with("would need itself again"), "{said}");
}

#[test]
fn the_cast_with_no_way_out_is_named() {
    let said = failure(
        structural::SCF,
        &[],
        TypeConverter { convert: Box::new(widen_index), materialize: Some(|_, _, _| None) },
    );
    assert!(said.contains("the cast from 'i64' to 'index'") && said.contains("`func.return` still takes"), "{said}");
}

#[test]
fn patterns_that_lead_to_each_other_are_cut_off() {
    let said = failure(PING_PONG, &["my.a", "my.b"], TypeConverter { convert: Box::new(Ok), materialize: None });
    assert!(
        said.contains("`a-to-b` leads to a `my.b`") && said.ends_with("`a-to-b` would need itself again"),
        "{said}"
    );
}
