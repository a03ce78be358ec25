//! Globals, and addresses within them.

use handhold_ir::attributes::codec::{AnyAttr, AttrCodec, DenseI32, I32, SymbolName, TypeAttr};
use handhold_ir::syntax::{Draft, Hook, OpParser, OpPrinter, RegionStyle};
use handhold_ir::{Attr, Blocks, Ir, OpId, Result, Traits, Type, ops, require};

use super::control::{Zero, parse_linkage, refuse_keyword};
use super::{Linkage, VALUE, types};

/// Stands among the constant indices for the next operand.
const DYNAMIC_INDEX: i64 = i32::MIN as i64;
/// `inbounds` includes `nusw`.
const NO_WRAP: [(&str, i64); 3] = [("inbounds", 3), ("nusw", 2), ("nuw", 4)];

ops! {
    Global = "llvm.mlir.global" {
        sym_name: attr(SymbolName), global_type: attr(TypeAttr), value: optional_attr(AnyAttr), constant: flag(),
        linkage: attr(Linkage), addr_space: default_attr(I32, 0), unnamed_addr: default_attr(Zero, ()),
        visibility_: default_attr(Zero, ()), initializer: region(Blocks::Any),
    } [.traits(Traits::SYMBOL.union(Traits::ISOLATED)).format(" @global")
        .with(&Hook { name: "global", parse: parse_global, print: print_global })]

    ElementPointer = "llvm.getelementptr" {
        base: operand(VALUE), dynamic_indices: operands(VALUE), indices as "rawConstantIndices": attr(DenseI32),
        elem_type: attr(TypeAttr), no_wrap as "noWrapFlags": default_attr(I32, 0), result: result(VALUE),
    } [.traits(Traits::PURE).verify(verify_indices)
        .format(" @place($no_wrap, $indices) attrs : fn-type(operands, results), $elem_type")
        .with(&Hook { name: "place", parse: parse_place, print: print_place })]
}

fn parse_global(parser: &mut OpParser, draft: &mut Draft) -> Result {
    parse_linkage(parser, draft);
    if parser.eat("constant") {
        draft.set_attr("constant", Attr::unit());
    }
    refuse_keyword(parser)?;
    draft.set_attr("sym_name", Attr::string(parser.symbol_name()?.as_str()));
    let value = parser.enclosed("(", ")", |parser| (!parser.at(")")).then(|| parser.attr()).transpose())?;
    value.into_iter().for_each(|value| draft.set_attr("value", value));
    if parser.at("comdat") {
        refuse_keyword(parser)?;
    }
    parser.attr_dict(draft)?;
    let ty = match value.and_then(text_type).filter(|_| !parser.at(":")) {
        Some(ty) => ty,
        None => parser.expect(":").and_then(|()| parser.ty())?,
    };
    draft.set_attr("global_type", Attr::of_type(ty));
    if parser.at("{") && !parser.at("{-#") {
        draft.add_region("initializer", parser.region(&[])?);
    }
    Ok(())
}

/// The type of a global that holds a string, which is not written.
fn text_type(value: Attr) -> Option<Type> {
    value.as_bytes().map(|text| types::array(text.len(), Type::int(8)))
}

fn print_global(printer: &mut OpPrinter, op: OpId) {
    let (ir, global) = (printer.ir, Global(op));
    printer.display(format_args!("{} {}", global.linkage(ir), if global.constant(ir) { "constant " } else { "" }));
    printer.symbol_name(global.sym_name(ir));
    printer.list_in("(", global.value(ir), ")", |printer, value| printer.attr(value));
    printer.attr_dict(op, &["sym_name", "global_type", "value", "constant", "linkage", "unnamed_addr", "visibility_"]);
    if global.value(ir).and_then(text_type) != Some(global.global_type(ir)) {
        printer.text(" : ");
        printer.ty(global.global_type(ir));
    }
    if !ir.blocks(global.initializer(ir)).is_empty() {
        printer.space();
        printer.region(global.initializer(ir), RegionStyle { entry_arguments: false, terminator: true });
    }
}

fn verify_indices(ir: &Ir, op: OpId) -> Result {
    let count = ElementPointer(op).indices(ir).iter().filter(|&&index| index == DYNAMIC_INDEX).count();
    require!(count == ElementPointer(op).dynamic_indices(ir).len(), ir, op, "expected {count} dynamic indices");
    Ok(())
}

fn parse_place(parser: &mut OpParser, draft: &mut Draft) -> Result {
    let mut flags = 0;
    while let Some((_, bits)) = NO_WRAP.iter().find(|(word, _)| parser.eat(word)) {
        flags |= bits;
        parser.eat("|");
    }
    draft.set_attr("no_wrap", I32::encode(flags));
    draft.add_operands("base", [parser.operand()?]);
    let indices = parser.list_in("[", "]", |parser| match parser.at("%") {
        true => parser.operand().map(|index| draft.add_operands("dynamic_indices", [index])).map(|()| DYNAMIC_INDEX),
        false => parser.array_int(Type::i32()),
    })?;
    draft.set_attr("indices", DenseI32::encode(&indices));
    Ok(())
}

fn print_place(printer: &mut OpPrinter, op: OpId) {
    let (ir, pointer) = (printer.ir, ElementPointer(op));
    let (mut flags, mut operands) = (pointer.no_wrap(ir), pointer.dynamic_indices(ir).iter());
    let mut take = |bits: i64| (flags & bits == bits).then(|| flags &= !bits).is_some();
    printer.text(&Vec::from_iter(NO_WRAP.iter().filter(|&&(_, bits)| take(bits)).map(|&(word, _)| word)).join("|"));
    printer.space();
    printer.value(pointer.base(ir));
    printer.list_in("[", pointer.indices(ir), "]", |printer, &index| {
        match (index == DYNAMIC_INDEX).then(|| operands.next()).flatten() {
            Some(&value) => printer.value(value),
            None => printer.int(index),
        }
    });
}
