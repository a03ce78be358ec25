//! The syntax that structured ops share.

use handhold_ir::attributes::codec::{AttrCodec, MapList};
use handhold_ir::syntax::{Draft, Hook, OpParser, OpPrinter, Parser};
use handhold_ir::{Attr, OpId, OpState, RegionId, Result, Rewriter, Type, ensure};

use super::body::implied_region;
use super::{Elementwise, ElementwiseKind, Structured, default_maps};

/// The reference caches maps under this key, and its generic form shows them.
pub(super) const CACHED_MAPS: &str = "linalg.memoized_indexing_maps";

/// Reads `{attrs} ins(…) outs(…)`.
pub(super) fn parse_operands(parser: &mut OpParser, draft: &mut Draft) -> Result {
    if parser.at("<") {
        draft.add_attrs(Parser::enclosed(parser, "<", ">", Parser::dict)?);
    }
    parser.attr_dict(draft)?;
    for (keyword, field) in [("ins", "inputs"), ("outs", "inits")] {
        let group = Parser::after(parser, keyword, |parser| parser.enclosed("(", ")", Parser::typed_operands))?;
        draft.add_typed(field, group.unwrap_or_default());
    }
    Ok(())
}

pub(super) fn print_operands(printer: &mut OpPrinter, op: OpId) {
    let ir = printer.ir;
    for (open, values) in [(" ins(", Structured(op).inputs(ir)), (" outs(", ir.inits(op))] {
        if !values.is_empty() {
            printer.text(open);
            printer.typed_values(values);
            printer.text(")");
        }
    }
}

/// Gives the op the body that `build` makes from its state and its operands' types.
pub(super) fn add_built_body(
    parser: &mut OpParser,
    draft: &mut Draft,
    build: impl FnOnce(&mut Rewriter, &OpState, &[Type]) -> Result<RegionId>,
) -> Result {
    let mut operands = draft.types("inputs");
    operands.extend(draft.types("inits"));
    let mut rewriter = Rewriter::new(parser.ir);
    rewriter.new_loc = draft.loc();
    let region = build(&mut rewriter, &draft.state, &operands)?;
    draft.add_region("body", region);
    Ok(())
}

/// `indexing_maps = […] {attrs} ins(…) outs(…) -> types`
pub(super) const NAMED: Hook = Hook { name: "named", parse: parse_named, print: print_named };

fn parse_named(parser: &mut OpParser, draft: &mut Draft) -> Result {
    let after_name = parser.loc();
    let has_maps = draft.state.def.field_index("indexing_maps").is_some();
    if has_maps && parser.eat("indexing_maps") {
        parser.expect("=")?;
        draft.set_attr("indexing_maps", parser.attr()?);
    }
    parse_operands(parser, draft)?;
    parser.attr_dict(draft)?;
    draft.add_types("results", parser.optional_arrow_types()?);
    ensure!(draft.operand_count("inits") == 1, draft.loc(), "'{}' op expects one init", draft.state.def.name);
    if has_maps && draft.attr("indexing_maps").is_none() {
        let maps = default_maps(draft.state.def, draft.operand_count("inputs"), draft.types("inits")[0].rank());
        ensure!(!maps.is_empty(), after_name, "expected 'indexing_maps' attribute");
        draft.set_attr("indexing_maps", MapList::encode(&maps));
    }
    if let Some(kind) = draft.state.attr("kind").and_then(ElementwiseKind::decode) {
        ensure!(
            draft.operand_count("inputs") == kind.arity(),
            parser.loc(),
            "`{}` takes {} inputs",
            kind.keyword(),
            kind.arity()
        );
    }
    add_built_body(parser, draft, implied_region)
}

fn print_named(printer: &mut OpPrinter, op: OpId) {
    let ir = printer.ir;
    if let Some(maps) = ir.attr(op, "indexing_maps").filter(|_| ir.def(op).is_inherent("indexing_maps")) {
        let defaults = default_maps(ir.def(op), ir.operands(op).len() - 1, ir.ty(ir.inits(op)[0]).rank());
        if !maps.as_array().unwrap_or_default().iter().copied().map(Attr::as_map).eq(defaults.into_iter().map(Some)) {
            printer.text(" indexing_maps = ");
            printer.attr(maps);
        }
    }
    let hidden = [CACHED_MAPS, "indexing_maps", "kind"];
    printer.attr_dict(op, if ir.is::<Elementwise>(op) { &hidden } else { &hidden[..2] });
    print_operands(printer, op);
    printer.optional_arrow_types(ir.types(ir.results(op)));
}
