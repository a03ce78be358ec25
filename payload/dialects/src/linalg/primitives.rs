//! Structured ops whose maps follow from a list of dimensions: map, reduce, transpose and broadcast.

use handhold_ir::affine::{AffineMap, invert_permutation, is_permutation, permute};
use handhold_ir::attributes::codec::DenseI64;
use handhold_ir::syntax::{ArgumentNames, Draft, Hook, OpParser, OpPrinter, Parser, RegionStyle, ResultNames};
use handhold_ir::{Attr, Dict, Field, Ir, Op, OpDef, OpId, Result, Rewriter, Traits, Type, ValueId, ops, require};

use super::body::{build_region, implied_region};
use super::structured::{Indexing, STRUCTURED};
use super::syntax::{add_built_body, parse_operands, print_operands};
use super::{Body, Maps, Structured, create_named, create_scalar_op};
use crate::common::rules::{TENSOR, TENSOR_OR_MEMREF};

static PRIMITIVE: OpDef =
    OpDef::new("", &[]).like(&STRUCTURED).format("@primitive").with(&Hook { name: "primitive", parse, print });

const ARGUMENTS: ArgumentNames =
    ArgumentNames(|ir, op, position| Some(if position < ir.init_range(op).start { "in" } else { "init" }));

ops! {
    Map = "linalg.map" {
        inputs: operands(TENSOR_OR_MEMREF),
        inits: operand(TENSOR_OR_MEMREF),
        results: results(TENSOR),
        body: block(),
    } [.like(&PRIMITIVE).with(&ARGUMENTS).with(&ResultNames::Fields(&["mapped"]))
        .with(&Indexing(|ir, op| maps(ir, op, identity(ir, Map(op).inits(ir)), identity(ir, Map(op).inits(ir)))))
        .verify(|ir, op| verify_arguments(ir, op).and_then(|()| verify_one_shape(ir, op, ir.operands(op))))]

    Reduce = "linalg.reduce" {
        inputs: operands(TENSOR_OR_MEMREF),
        inits: operands(TENSOR_OR_MEMREF),
        dimensions: attr(DenseI64),
        results: results(TENSOR),
        body: block(),
    } [.like(&PRIMITIVE).with(&ARGUMENTS).with(&Indexing(|ir, op| {
            let all = identity(ir, ir.operands(op)[0]);
            maps(ir, op, all, without(all, Reduce(op).dimensions(ir)))
        }))
        .traits(Traits::EQUAL_GROUPS).with(&ResultNames::Fields(&["reduced"])).verify(|ir, op| Reduce(op).verify(ir))]

    Transpose = "linalg.transpose" {
        inputs: operand(TENSOR_OR_MEMREF),
        inits: operand(TENSOR_OR_MEMREF),
        permutation: attr(DenseI64),
        results: results(TENSOR),
        body: block(),
    } [.like(&PRIMITIVE).with(&Indexing(|ir, op| {
            let (all, order) = (identity(ir, Transpose(op).inits(ir)), Transpose(op).permutation(ir));
            maps(ir, op, all.with_results(permute(all.results(), &invert_permutation(order))), all)
        }))
        .with(&Body::Copy).with(&ResultNames::Fields(&["transposed"])).verify(|ir, op| Transpose(op).verify(ir))]

    Broadcast = "linalg.broadcast" {
        inputs: operand(TENSOR_OR_MEMREF),
        inits: operand(TENSOR_OR_MEMREF),
        dimensions: attr(DenseI64),
        results: results(TENSOR),
        body: block(),
    } [.like(&PRIMITIVE).with(&Indexing(|ir, op| {
            let all = identity(ir, Broadcast(op).inits(ir));
            maps(ir, op, without(all, Broadcast(op).dimensions(ir)), all)
        }))
        .with(&Body::Copy).with(&ResultNames::Fields(&["broadcasted"]))
        .verify(|ir, op| {
            verify_one_element(ir, op)?;
            verify_dropped(ir, op, ir.operands(op)[1], ir.operands(op)[0], Broadcast(op).dimensions(ir))
        })]
}

fn identity(ir: &Ir, value: ValueId) -> AffineMap {
    AffineMap::identity(ir.ty(value).rank())
}

fn without(identity: AffineMap, dims: &[i64]) -> AffineMap {
    AffineMap::projection(identity.dims(), (0..identity.dims()).filter(|&dim| !dims.contains(&(dim as i64))))
}

fn maps(ir: &Ir, op: OpId, input: AffineMap, init: AffineMap) -> Maps {
    let inits = ir.init_range(op);
    (0..inits.end).map(|number| if number < inits.start { input } else { init }).collect()
}

fn verify_one_shape(ir: &Ir, op: OpId, values: &[ValueId]) -> Result {
    let agree = values.windows(2).all(|pair| ir.ty(pair[0]).shape() == ir.ty(pair[1]).shape());
    require!(agree, ir, op, "expects these operands to have the same shapes");
    Ok(())
}

fn verify_one_element(ir: &Ir, op: OpId) -> Result {
    let agree = ir.operands(op).windows(2).all(|pair| ir.ty(pair[0]).element() == ir.ty(pair[1]).element());
    require!(agree, ir, op, "expects its input and its init to have the same element type");
    Ok(())
}

fn verify_arguments(ir: &Ir, op: OpId) -> Result {
    let elements = ir.types(ir.operands(op)).into_iter().map(|ty| ty.element());
    let fits = elements.eq(ir.types(ir.arguments(Structured(op).body(ir))));
    require!(fits, ir, op, "expects one block argument of each operand's element type");
    Ok(())
}

/// Checks that `small` has the shape of `large` without `dims`.
fn verify_dropped(ir: &Ir, op: OpId, large: ValueId, small: ValueId, dims: &[i64]) -> Result {
    let (large, small) = (ir.ty(large).shape(), ir.ty(small).shape());
    let kept = large.iter().zip(0..).filter(|(_, dim)| !dims.contains(dim)).map(|(size, _)| size);
    require!(kept.clone().count() + dims.len() == large.len(), ir, op, "dimensions must be distinct and in range");
    require!(kept.eq(small), ir, op, "the shapes of input and init must agree outside `dimensions`");
    Ok(())
}

impl Reduce {
    fn verify(self, ir: &Ir) -> Result {
        require!(!self.inputs(ir).is_empty(), ir, self, "expects at least one input");
        require!(self.dimensions(ir).is_sorted_by(|a, b| a < b), ir, self, "dimensions should be in increasing order");
        verify_one_shape(ir, self.0, self.inputs(ir))?;
        verify_one_shape(ir, self.0, self.inits(ir))?;
        verify_dropped(ir, self.0, self.inputs(ir)[0], self.inits(ir)[0], self.dimensions(ir))?;
        verify_arguments(ir, self.0)
    }
}

impl Transpose {
    pub fn new(rewriter: &mut Rewriter, input: ValueId, init: ValueId, permutation: &[i64]) -> Result<Transpose> {
        let attrs = Dict::EMPTY.with("permutation", Attr::i64_array(permutation));
        create_named(rewriter, Transpose::def(), &[input], init, attrs).map(|new| Transpose(new.0))
    }

    fn verify(self, ir: &Ir) -> Result {
        let (order, input, init) = (self.permutation(ir), ir.ty(self.inputs(ir)), ir.ty(self.inits(ir)));
        verify_one_element(ir, self.0)?;
        require!(
            is_permutation(order) && order.len() == input.rank(),
            ir,
            self,
            "permutation is not valid for '{input}'"
        );
        require!(
            permute(input.shape(), order) == init.shape(),
            ir,
            self,
            "'{init}' is not the transposed shape of '{input}'"
        );
        Ok(())
    }
}

/// The attribute that follows the operands, as `name = […]`.
fn list_key(def: &OpDef) -> Option<&'static str> {
    ["dimensions", "permutation"].into_iter().find(|key| def.is_inherent(key))
}

/// What the one op of a body in short form takes: the inputs, after the init if this is a reduction.
fn short_form_operands(def: &OpDef, arguments: &[ValueId]) -> Vec<ValueId> {
    let (init, inputs) = arguments.split_last().map_or((None, arguments), |(init, inputs)| (Some(init), inputs));
    init.filter(|_| def == Reduce::def()).into_iter().chain(inputs).copied().collect()
}

fn parse(parser: &mut OpParser, draft: &mut Draft) -> Result {
    let def = draft.state.def;
    let is_implied = def.interface::<Body>().is_some();
    let read_short_form = |parser: &mut Parser| Ok((parser.keyword_or_string()?, parser.optional_dict()?));
    let short_form =
        (!is_implied && parser.at("{")).then(|| Parser::enclosed(parser, "{", "}", read_short_form)).transpose()?;
    parse_operands(parser, draft)?;
    draft.add_types("results", draft.types("inits").into_iter().filter(|ty| ty.is_ranked_tensor()));
    if let Some(key) = list_key(def) {
        parser.expect(key)?;
        parser.expect("=")?;
        draft.set_attr(key, Attr::i64_array(&parser.ints()?));
    }
    parser.attr_dict(draft)?;
    match short_form {
        None if is_implied => add_built_body(parser, draft, implied_region),
        Some((name, attrs)) => add_built_body(parser, draft, |rewriter, _, types| {
            build_region(rewriter, types, |rewriter, arguments| {
                let ty = types.last().map_or_else(Type::none, |init| init.element());
                create_scalar_op(rewriter, &name, &short_form_operands(def, arguments), ty, attrs)
            })
        }),
        None => {
            let arguments = parser.list_in("(", ")", |parser| parser.argument())?;
            parser.region(&arguments).map(|region| draft.add_region("body", region))
        }
    }
}

/// The one op of the body, if the short form can say it.
fn short_form_op(ir: &Ir, op: Structured) -> Option<OpId> {
    let body = op.body(ir);
    ir.first_op(body).filter(|&only| {
        ir.next_op(only) == ir.last_op(body)
            && !ir.operands(only).is_empty()
            && ir.operands(only) == short_form_operands(ir.def(op.0), ir.arguments(body))
            && ir.results(only).len() == 1
            && op.yielded(ir) == ir.results(only)
    })
}

fn print(printer: &mut OpPrinter, op: OpId) {
    let (ir, def) = (printer.ir, printer.ir.def(op));
    let is_implied = def.interface::<Body>().is_some();
    let short_form = short_form_op(ir, Structured(op)).filter(|_| !is_implied);
    if let Some(only) = short_form {
        printer.display(format_args!(" {{ {}", ir.name(only)));
        let is_default = |field: &Field| field.key == "fastmath" && field.default_attr() == ir.attr(only, field.key);
        printer.attr_dict(only, if ir.def(only).fields.iter().any(is_default) { &["fastmath"] } else { &[] });
        printer.text(" }");
    }
    print_operands(printer, op);
    if let Some(key) = list_key(def) {
        printer.display(format_args!(" {key} = "));
        printer.ints(ir.attr(op, key).and_then(Attr::as_int_array).unwrap_or_default());
        printer.text(" ");
    }
    printer.attr_dict(op, list_key(def).as_slice());
    if short_form.is_none() && !is_implied {
        printer.indented(|printer| {
            printer.newline();
            let arguments = ir.arguments(Structured(op).body(ir));
            printer.list_in("(", arguments, ") ", |printer, &argument| printer.argument(argument, Dict::EMPTY));
            printer.region(ir.regions(op)[0], RegionStyle { entry_arguments: false, terminator: true });
        });
    }
}
