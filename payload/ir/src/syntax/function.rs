//! The syntax that function-like ops share: `private @name(%a: type {attrs}) -> type attributes {…} { … }`.
//!
//! Such an op has the format `" @function"`, the hook [`FUNCTION`], and the fields `sym_name`, `function_type`,
//! `sym_visibility`, `arg_attrs`, `res_attrs` and `body`.

use super::{Argument, Draft, Hook, OpParser, OpPrinter, Parser, Printer, RegionStyle};
use crate::{Attr, Dict, Ir, OpId, Result, Type, ensure};

pub const FUNCTION: Hook = Hook { name: "function", parse, print };

const IN_SIGNATURE: [&str; 5] = ["sym_name", "function_type", "sym_visibility", "arg_attrs", "res_attrs"];

fn type_with_attrs(parser: &mut Parser) -> Result<(Type, Dict)> {
    Ok((parser.ty()?, parser.optional_dict()?))
}

fn set_dicts(draft: &mut Draft, field: &str, entries: &[(Type, Dict)]) {
    if entries.iter().any(|&(_, attrs)| attrs != Dict::EMPTY) {
        draft.set_attr(field, Attr::array(entries.iter().map(|&(_, attrs)| Attr::dict(attrs))));
    }
}

fn parse(parser: &mut OpParser, draft: &mut Draft) -> Result {
    if let Some(visibility) = ["public", "private", "nested"].into_iter().find(|word| parser.eat(word)) {
        draft.set_attr("sym_visibility", Attr::string(visibility));
    }
    let arguments = parse_signature(parser, draft, false)?;
    parse_rest(parser, draft, &arguments, &IN_SIGNATURE[..3])
}

/// Reads from the name to the results, and gives the arguments if they have names.
pub fn parse_signature(parser: &mut OpParser, draft: &mut Draft, may_be_variadic: bool) -> Result<Vec<Argument>> {
    draft.set_attr("sym_name", Attr::string(parser.symbol_name()?.as_str()));
    let (named, mut arguments) = (parser.at_both("(", "%"), Vec::<Argument>::new());
    let inputs = parser.list_in("(", ")", |parser| {
        if parser.at("...") && may_be_variadic {
            return Err(crate::Diagnostic::unsupported(parser.loc(), "the custom syntax of a variadic function"));
        }
        ensure!(parser.at("%") == named, parser.loc(), "expected either all arguments or none to have names");
        if !named {
            return type_with_attrs(parser).and_then(|input| parser.skip_location().map(|()| input));
        }
        let argument = parser.argument()?;
        arguments.push(argument);
        Ok((argument.ty, argument.attrs))
    })?;
    let results = match parser.eat("->") {
        true if parser.at("(") => Parser::list_in(parser, "(", ")", type_with_attrs)?,
        true => vec![(parser.ty()?, Dict::EMPTY)],
        false => Vec::new(),
    };
    let ty = Type::function(inputs.iter().map(|input| input.0), results.iter().map(|result| result.0));
    draft.set_attr("function_type", Attr::of_type(ty));
    set_dicts(draft, "arg_attrs", &inputs);
    set_dicts(draft, "res_attrs", &results);
    Ok(arguments)
}

/// Reads the attributes, which may not be among the `inferred`, and the body.
pub fn parse_rest(parser: &mut OpParser, draft: &mut Draft, arguments: &[Argument], inferred: &[&str]) -> Result {
    let (loc, attrs) = (parser.loc(), Parser::after(parser, "attributes", Parser::dict)?.unwrap_or_default());
    for key in inferred {
        let message = "is an inferred attribute and should not be specified in the explicit attribute dictionary";
        ensure!(attrs.get(key).is_none(), loc, "'{key}' {message}");
    }
    draft.add_attrs(attrs);
    if parser.at("{") && !parser.at("{-#") {
        let (loc, body) = (parser.loc(), parser.region(arguments)?);
        ensure!(!parser.ir.blocks(body).is_empty(), loc, "expected non-empty function body");
        draft.add_region("body", body);
    }
    Ok(())
}

/// The attributes of one argument (`key` is `arg_attrs`) or result (`res_attrs`) of a function.
pub fn attrs_at(ir: &Ir, function: OpId, key: &str, index: usize) -> Dict {
    ir.attr(function, key).and_then(|all| all.as_array()?.get(index)?.as_dict()).unwrap_or_default()
}

fn print_type_with_attrs(printer: &mut Printer, ty: Type, attrs: Dict) {
    printer.ty(ty);
    printer.optional_dict(" ", attrs.entries().iter().copied());
}

fn print(printer: &mut OpPrinter, op: OpId) {
    let ir = printer.ir;
    printer.text(ir.attr(op, "sym_visibility").and_then(Attr::as_str).unwrap_or_default());
    let signature = ir.attr(op, "function_type").and_then(|ty| ty.as_type()?.as_function()).unwrap_or_default();
    print_from_name(printer, op, signature, &IN_SIGNATURE);
}

/// Writes a function from its name on, without the `hidden` attributes.
pub fn print_from_name(printer: &mut OpPrinter, op: OpId, (inputs, results): (&[Type], &[Type]), hidden: &[&str]) {
    let ir = printer.ir;
    printer.space();
    printer.symbol_name(ir.attr(op, "sym_name").and_then(Attr::as_str).unwrap_or_default());
    let entry = ir.child_blocks(op).next();
    printer.list_in("(", inputs.iter().enumerate(), ")", |printer, (index, &ty)| {
        let attrs = attrs_at(ir, op, "arg_attrs", index);
        match entry.and_then(|block| ir.arguments(block).get(index)) {
            Some(&argument) => printer.argument(argument, attrs),
            None => print_type_with_attrs(printer, ty, attrs),
        }
    });
    if (0..results.len()).all(|index| attrs_at(ir, op, "res_attrs", index) == Dict::EMPTY) {
        printer.optional_arrow_types(results.iter().copied());
    } else {
        printer.list_in(" -> (", results.iter().enumerate(), ")", |printer, (index, &ty)| {
            print_type_with_attrs(printer, ty, attrs_at(ir, op, "res_attrs", index));
        });
    }
    printer.keyword_attr_dict(op, hidden);
    if let Some(body) = entry.and_then(|block| ir.block_region(block)) {
        printer.space();
        printer.region(body, RegionStyle { entry_arguments: false, terminator: true });
    }
}
