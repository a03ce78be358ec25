//! The ops of `pdl`.

use handhold_ir::attributes::codec::{AnyAttr, AttrCodec, Bool, I32, Str, StrList, SymbolName, TypeAttr, TypeList};
use handhold_ir::syntax::{DefaultDialect, Draft, Hook, OpParser, OpPrinter};
use handhold_ir::{Attr, Blocks, OpId, Result, Traits, Type, TypeRule, codecs, ops};

use super::{ATTRIBUTE, ELEMENTS, OPERATION, TYPE, VALUE, element_or_self, range_of, single, verify};

const AN_ATTRIBUTE: TypeRule =
    TypeRule::new("!pdl.attribute", |ty| ty == single(&ATTRIBUTE)).fixed(|| single(&ATTRIBUTE));
const AN_OPERATION: TypeRule =
    TypeRule::new("!pdl.operation", |ty| ty == single(&OPERATION)).fixed(|| single(&OPERATION));
const A_TYPE: TypeRule = TypeRule::new("!pdl.type", |ty| ty == single(&TYPE)).fixed(|| single(&TYPE));
const A_VALUE: TypeRule = TypeRule::new("!pdl.value", |ty| ty == single(&VALUE)).fixed(|| single(&VALUE));
const TYPE_RANGE: TypeRule =
    TypeRule::new("!pdl.range<type>", |ty| ty == range_of(single(&TYPE))).fixed(|| range_of(single(&TYPE)));
const VALUE_RANGE: TypeRule =
    TypeRule::new("!pdl.range<value>", |ty| ty == range_of(single(&VALUE))).fixed(|| range_of(single(&VALUE)));
const TYPES: TypeRule = TypeRule::new("one or a range of !pdl.type", |ty| element_or_self(ty) == single(&TYPE));
const VALUES: TypeRule = TypeRule::new("one or a range of !pdl.value", |ty| element_or_self(ty) == single(&VALUE));
const ANY_RANGE: TypeRule =
    TypeRule::new("a range of types or values", |ty| (TYPE_RANGE.accepts)(ty) || (VALUE_RANGE.accepts)(ty));
const ANY_PDL: TypeRule =
    TypeRule::new("pdl type", |ty| ELEMENTS.iter().any(|def| element_or_self(ty).params_of(def).is_some()));

const IN_PATTERN: &[&str] = &["pdl.pattern"];
const IN_REWRITE: &[&str] = &["pdl.rewrite"];

codecs! {
    Benefit("16-bit signless integer attribute whose value is non-negative"): i64, i64 =
        |attr| attr.as_int().filter(|&value| value >= 0 && attr.ty() == Some(Type::int(16))),
        |value| Attr::int(value, Type::int(16)),
        |parser| parser.at_number(), |parser| parser.scalar(Type::int(16)),
        |attr, printer| printer.attr_without_type(attr);
}

ops! {
    Pattern = "pdl.pattern" { benefit: attr(Benefit), sym_name: optional_attr(SymbolName), body: block() }
    [.traits(Traits::ISOLATED.union(Traits::SYMBOL)).with(&DefaultDialect("pdl")).verify_regions(verify::pattern)
        .format(" {?$sym_name?} : benefit($benefit) keyword-attrs $body")]

    Rewrite = "pdl.rewrite" {
        root: optional_operand(AN_OPERATION), name: optional_attr(Str), arguments: operands(ANY_PDL),
        body: region(Blocks::AtMostOne),
    } [.traits(Traits::TERMINATOR.union(Traits::NO_TERMINATOR)).parents(IN_PATTERN).with(&DefaultDialect("pdl"))
        .format(" {?$root?} {?with $name{?($arguments : type($arguments))?}?} {?$body?} keyword-attrs")
        .verify_regions(verify::rewrite)]

    ApplyNativeConstraint = "pdl.apply_native_constraint" {
        name: attr(Str), arguments: operands(ANY_PDL), negated as "isNegated": default_attr(Bool, false),
        results: results(ANY_PDL),
    } [.parents(IN_PATTERN).verify(verify::native_constraint)
        .format(" $name($arguments : type($arguments)) {?: type($results)?} attrs")]

    ApplyNativeRewrite = "pdl.apply_native_rewrite"
    { name: attr(Str), arguments: operands(ANY_PDL), results: results(ANY_PDL) }
    [.parents(IN_REWRITE).verify(verify::native_rewrite)
        .format(" $name{?($arguments : type($arguments))?} {?: type($results)?} attrs")]

    Attribute = "pdl.attribute"
    { value_type: optional_operand(A_TYPE), value: optional_attr(AnyAttr), result: result(AN_ATTRIBUTE) }
    [.format(" {?: $value_type?} {?= $value?} keyword-attrs").verify(verify::attribute)]

    Erase = "pdl.erase" { target: operand(AN_OPERATION) } [.parents(IN_REWRITE).format(" $target attrs")]

    Operand = "pdl.operand" { value_type: optional_operand(A_TYPE), result: result(A_VALUE) }
    [.parents(IN_PATTERN).format(" {?: $value_type?} attrs").verify(verify::has_binding_use)]

    Operands = "pdl.operands" { value_type: optional_operand(TYPE_RANGE), result: result(VALUE_RANGE) }
    [.parents(IN_PATTERN).format(" {?: $value_type?} attrs").verify(verify::has_binding_use)]

    Operation = "pdl.operation" {
        op_name as "opName": optional_attr(Str), operand_values: operands(VALUES),
        attribute_values: operands(AN_ATTRIBUTE), attribute_names as "attributeValueNames": attr(StrList),
        type_values: operands(TYPES), result: result(AN_OPERATION),
    } [.verify(verify::operation).with(&Hook { name: "attributes", parse: parse_attributes, print: print_attributes })
        .format(
        "{? $op_name?}{?($operand_values : type($operand_values))?}~@attributes($attribute_names) \
        {?-> ($type_values : type($type_values))?} attrs")]

    Range = "pdl.range" { arguments: operands(ANY_PDL), result: result(ANY_RANGE) }
    [.traits(Traits::PURE).parents(IN_REWRITE).verify(verify::range)
        .format(" {?$arguments : type($arguments)~|: type($result)?} attrs")
        .infer(|ir, state| {
            let first = state.operands("arguments").first();
            Ok(Vec::from_iter(first.map(|&first| range_of(element_or_self(ir.ty(first))))))
        })]

    Replace = "pdl.replace"
    { target: operand(AN_OPERATION), operation: optional_operand(AN_OPERATION), values: operands(VALUES) }
    [.parents(IN_REWRITE).verify(verify::replace)
        .format(" $target with{?($values : type($values))?} {?$operation?} attrs")]

    OneResult = "pdl.result" { parent: operand(AN_OPERATION), index: attr(I32), result: result(A_VALUE) }
    [.traits(Traits::PURE).format(" $index of $parent attrs")]

    Results = "pdl.results" { parent: operand(AN_OPERATION), index: optional_attr(I32), result: result(VALUES) }
    [.traits(Traits::PURE).verify(verify::results).format(" {?$index of $parent~ -> type($result)|of $parent~?} attrs")
        .infer(|_, _| Ok(vec![range_of(single(&VALUE))]))]

    OneType = "pdl.type" { constant as "constantType": optional_attr(TypeAttr), result: result(A_TYPE) }
    [.format(" attrs {?: $constant?}").verify(verify::has_binding_use_in_matcher)]

    Types = "pdl.types" { constants as "constantTypes": optional_attr(TypeList), result: result(TYPE_RANGE) }
    [.format(" attrs {?: $constants?}").verify(verify::has_binding_use_in_matcher)]
}

fn parse_attributes(parser: &mut OpParser, draft: &mut Draft) -> Result {
    let entry = |parser: &mut OpParser| {
        let name = Str::parse(parser)?;
        parser.expect("=")?;
        Ok((name, parser.operand()?))
    };
    let entries = if parser.at("{") { parser.list_in("{", "}", entry)? } else { Vec::new() };
    draft.set_attr("attribute_names", Attr::array(entries.iter().map(|&(name, _)| name)));
    draft.add_operands("attribute_values", entries.iter().map(|&(_, value)| value));
    Ok(())
}

fn print_attributes(printer: &mut OpPrinter, op: OpId) {
    let (names, values) = (Operation(op).attribute_names(printer.ir), Operation(op).attribute_values(printer.ir));
    if !names.is_empty() {
        printer.list_in(" {", names.into_iter().zip(values), "}", |printer, (name, &value)| {
            printer.string(name);
            printer.values_in(" = ", &[value], "");
        });
    }
}
