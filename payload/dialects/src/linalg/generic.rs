//! `linalg.generic`, and the ops that stand in the body of any structured op.

use handhold_ir::affine::AffineMap;
use handhold_ir::attributes::codec::{AttrCodec, I64, ListOf, MapList, NonNegative, Str};
use handhold_ir::syntax::{ArgumentNames, Draft, Hook, OpParser, OpPrinter, RegionStyle};
use handhold_ir::{ANY, Attr, INDEX, Ir, OpId, Point, Result, Rewriter, Traits, Type, ValueId, bail, ops, require};

use super::body::element_type;
use super::structured::{Indexing, STRUCTURED};
use super::syntax::{CACHED_MAPS, parse_operands, print_operands};
use super::{IteratorType, Structured};
use crate::common::rules::{RANKED_TENSOR, SHAPED};

ops! {
    Generic = "linalg.generic" {
        inputs: operands(ANY),
        inits: operands(SHAPED),
        indexing_maps: attr(MapList),
        iterator_types: attr(ListOf<IteratorType>),
        doc: optional_attr(Str),
        library_call: optional_attr(Str),
        results: results(RANKED_TENSOR),
        body: block(),
    } [.like(&STRUCTURED).with(&Indexing(|ir, op| Generic(op).indexing_maps(ir)))
        .format(" @generic").with(&Hook { name: "generic", parse, print })
        .with(&ArgumentNames(|ir, op, position|
            Some(if position < Generic(op).inputs(ir).len() { "in" } else { "out" })))]

    Yield = "linalg.yield" { values: operands(ANY) }
    [.traits(Traits::PURE.union(Traits::TERMINATOR).union(Traits::RETURN_LIKE))
        .format(" $values attrs {?: type($values)?}").verify(|ir, op| {
            let (yielded, inits) = (ir.types(ir.operands(op)), ir.types(parent(ir, op)?.inits(ir)));
            require!(yielded.len() == inits.len(), ir, op,
                "expected one value for each of the {} inits of its parent", inits.len());
            match yielded.into_iter().zip(inits).find(|(ty, init)| *ty != element_type(*init)) {
                Some((ty, init)) => Err(ir.op_error(op, format_args!("yields '{ty}' for an init of type '{init}'"))),
                None => Ok(()),
            }
        })]

    LoopIndex = "linalg.index" { dim: attr(NonNegative<I64>), result: result(INDEX) }
    [.traits(Traits::PURE).format(" $dim attrs : type($result)").verify(|ir, op| {
        let (dim, loops) = (LoopIndex(op).dim(ir), parent(ir, op)?.loop_count(ir));
        require!(dim < loops as i64, ir, op,
            "expected dim ({dim}) to be lower than the number of loops ({loops}) of its parent");
        Ok(())
    })]
}

fn parent(ir: &Ir, op: OpId) -> Result<Structured> {
    let parent = ir.parent_op(op).and_then(|parent| Structured::of(ir, parent));
    parent.ok_or_else(|| ir.op_error(op, "expected parent op with LinalgOp interface"))
}

impl Generic {
    /// An op whose region has no block yet.
    pub fn without_body(
        rewriter: &mut Rewriter,
        inputs: &[ValueId],
        inits: &[ValueId],
        maps: &[AffineMap],
        iterators: &[IteratorType],
    ) -> Generic {
        let mut results = rewriter.types(inits);
        results.retain(|ty| ty.is_tensor());
        let builder = Generic::build().inputs(inputs).inits(inits).indexing_maps(maps).iterator_types(iterators);
        builder.results(&results).create(rewriter)
    }

    /// Adds a body that yields what `compute` makes of its arguments.
    pub fn with_body(
        self,
        rewriter: &mut Rewriter,
        compute: impl FnOnce(&mut Rewriter, &[ValueId]) -> Vec<ValueId>,
    ) -> Generic {
        let elements: Vec<Type> = rewriter.types(rewriter.operands(self.0)).into_iter().map(element_type).collect();
        let block = rewriter.add_block(rewriter.regions(self.0)[0], &elements);
        let arguments = rewriter.arguments(block).to_vec();
        rewriter.at(Point::End(block), |rewriter| {
            let values = compute(rewriter, &arguments);
            Yield::build().values(&values).create(rewriter);
        });
        self
    }
}

fn parse(parser: &mut OpParser, draft: &mut Draft) -> Result {
    draft.add_attrs(parser.attr()?.as_dict().unwrap_or_default());
    let named = |item: &Attr| item.as_str().map_or(IteratorType::decode(*item), IteratorType::from_keyword);
    let items = draft.attr("iterator_types").and_then(Attr::as_array);
    let Some(iterators) = items.and_then(|items| items.iter().map(named).collect::<Option<Vec<_>>>()) else {
        bail!(
            if items.is_some() { parser.loc() } else { draft.loc() },
            "expected `iterator_types` to be an array of \"parallel\" and \"reduction\""
        )
    };
    draft.set_attr("iterator_types", ListOf::<IteratorType>::encode(&iterators));
    parse_operands(parser, draft)?;
    if parser.eat("attrs") {
        parser.expect("=")?;
        parser.attr_dict(draft)?;
    }
    draft.add_region("body", parser.region(&[])?);
    draft.add_types("results", parser.optional_arrow_types()?);
    Ok(())
}

fn print(printer: &mut OpPrinter, op: OpId) {
    let (ir, def) = (printer.ir, printer.ir.def(op));
    let entries = || ir.attrs(op).entries().iter().copied();
    let leading = entries().filter(|(name, _)| def.field_index(name).is_some() && def.is_inherent(name));
    printer.list_in("{", leading, "}", |printer, (name, value)| {
        printer.text(&name);
        printer.text(" = ");
        match name.as_str() {
            "iterator_types" => printer
                .list_in("[", Generic(op).iterator_types(ir), "]", |printer, kind| printer.string(kind.keyword())),
            _ => printer.attr(value),
        }
    });
    print_operands(printer, op);
    printer.optional_dict(
        " attrs =  ",
        entries().filter(|(name, _)| !def.is_inherent(name) && name.as_str() != CACHED_MAPS),
    );
    printer.text(" ");
    printer.region(ir.regions(op)[0], RegionStyle { entry_arguments: true, terminator: true });
    printer.optional_arrow_types(ir.types(ir.results(op)));
}
