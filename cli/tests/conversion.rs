//! Dialect conversion through the library: what it says when it fails, and that it then leaves no trace.

use handhold::Session;
use handhold::ir::{Diagnostic, Dict, Rewriter, Type};
use handhold::rewrites::conversion::{
    Conversion, ConversionPattern, Refusal, Target, TypeConverter, convert, structural,
};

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

fn failure(patterns: &'static [ConversionPattern], illegal_ops: &[&str], types: TypeConverter) -> String {
    let mut session = Session::new(&handhold::registry().build());
    let module = session.load("pick.mlir", BRANCH).unwrap();
    let before = session.print(module);
    let target = Target { illegal_ops: illegal_ops.to_vec(), is_partial: true, ..Target::default() };
    let conversion =
        Conversion { target, patterns: patterns.iter().collect(), types: &types, limits: Default::default() };
    let error: Diagnostic = convert(&mut Rewriter::new(&mut session.ir), module, &conversion).unwrap_err();
    assert_eq!(session.print(module), before);
    error.story.iter().fold(error.message.clone(), |text, part| text + "\n" + &part.message)
}

fn widen_index(ty: Type) -> Result<Type, Refusal> {
    Ok(if ty.is_index() { Type::i64() } else { ty })
}

#[test]
fn the_type_with_no_conversion_is_named() {
    let convert = |ty: Type| if ty.is_signless_or_index() { widen_index(ty) } else { Err(Refusal::NoConversion(ty)) };
    let said = failure(structural::SCF, &[], TypeConverter { convert: Box::new(convert), materialize: None });
    assert!(said.contains("'scf.if'") && said.contains("the type `si16`, which has none"), "{said}");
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
