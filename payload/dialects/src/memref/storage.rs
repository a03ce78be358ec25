//! Ops that make and free buffers.

use handhold_ir::attributes::codec::{AnyAttr, FlatSymbolRef, Str, SymbolName, TypeAttr};
use handhold_ir::interfaces::SymbolUser;
use handhold_ir::syntax::{Draft, Hook, OpParser, OpPrinter, RegionStyle, ResultNames};
use handhold_ir::{ANY, Attr, INDEX, Ir, OpId, Result, Traits, Type, TypeRule, ensure, ops, require};

use crate::common::loops::parse_body;
use crate::common::rules::{MEMREF, RANKED_MEMREF, STATIC_MEMREF};
use crate::common::{Alignment, verify_dynamic_sizes, verify_types, yielded};

const LINEAR: TypeRule = TypeRule::new("1D memref with the identity layout", |ty| {
    ty.is_memref() && ty.rank() == 1 && ty.has_identity_layout()
});

ops! {
    Alloc = "memref.alloc" [.with(&ResultNames::Fields(&["alloc"])).verify_form(verify_alloc)],
    Alloca = "memref.alloca" [.with(&ResultNames::Fields(&["alloca"])).verify(verify_alloca)] {
        dynamic_sizes: operands(INDEX), symbols: operands(INDEX), alignment: optional_attr(Alignment),
        result: result(RANKED_MEMREF.allocated()),
    } [.format("($dynamic_sizes){?[$symbols]?} attrs : type($result)")]

    Realloc = "memref.realloc" {
        source: operand(LINEAR.freed()), size: optional_operand(INDEX), alignment: optional_attr(Alignment),
        result: result(LINEAR.allocated()),
    } [.format(" $source{?($size)?} attrs : type($source) to type($result)").verify(|ir, op| {
        let (source, result) = (ir.ty(Realloc(op).source(ir)), ir.ty(Realloc(op).result(ir)));
        require!(source.with_shape(result.shape()) == result, ir, op, "can only change the size of '{source}'");
        verify_dynamic_sizes(ir, op, result, Realloc(op).size(ir).as_slice())
    })]

    Dealloc = "memref.dealloc" { memref: operand(MEMREF.freed()) } [.format(" $memref attrs : type($memref)")]

    AllocaScope = "memref.alloca_scope" { results: results(ANY), body: block() }
    [.traits(Traits::ALLOCATION_SCOPE.union(Traits::RECURSIVE_EFFECTS)).terminator("memref.alloca_scope.return")
        .format("~{? -> (type($results))?} @body attrs")
        .with(&Hook { name: "body", parse: |parser, draft| parse_body(parser, draft, "body", &[]), print: print_scope })
        .verify(|ir, op| {
            let body = AllocaScope(op).body(ir);
            require!(ir.arguments(body).is_empty(), ir, op, "region should have no arguments");
            verify_types(ir, op, "results", ir.results(op), &ir.types(yielded(ir, body)))
        })]

    AllocaScopeReturn = "memref.alloca_scope.return" { values: operands(ANY) }
    [.traits(Traits::PURE.union(Traits::TERMINATOR).union(Traits::RETURN_LIKE)).parents(&["memref.alloca_scope"])
        .format(" attrs {?$values : type($values)?}")]

    Global = "memref.global" {
        sym_name: attr(SymbolName), sym_visibility: optional_attr(Str), ty as "type": attr(TypeAttr),
        initial_value: optional_attr(AnyAttr), constant: flag(), alignment: optional_attr(Alignment),
    } [.traits(Traits::SYMBOL).verify(verify_global)
        .format(" {?$sym_visibility?} {?constant$constant?} $sym_name : $ty {?= @value($initial_value)?} attrs")
        .with(&Hook { name: "value", parse: parse_initial_value, print: print_initial_value })]

    GetGlobal = "memref.get_global" { name: attr(FlatSymbolRef), result: result(STATIC_MEMREF) }
    [.traits(Traits::PURE).format(" $name : type($result) attrs").with(&SymbolUser(|ir, op| {
        let name = GetGlobal(op).name(ir);
        match ir.resolve_symbol(op, &[name]).and_then(|symbol| ir.cast::<Global>(symbol)) {
            Some(global) => verify_types(ir, op, "results", ir.results(op), &[global.ty(ir)]),
            None => Err(ir.op_error(op, format_args!("'{name}' does not reference a valid global memref"))),
        }
    }))]
}

fn verify_alloc(ir: &Ir, op: OpId) -> Result {
    let ty = ir.ty(ir.results(op)[0]);
    verify_dynamic_sizes(ir, op, ty, ir.field_values(op, "dynamic_sizes"))?;
    let expected = match ty.layout().map(|layout| (layout.as_map(), ty.strides_and_offset())) {
        Some((Some(map), _)) => map.symbols(),
        Some((None, Some((strides, offset)))) => {
            strides.iter().chain([&offset]).filter(|&&n| n == handhold_ir::DYNAMIC).count()
        }
        _ => 0,
    };
    let found = ir.field_values(op, "symbols").len();
    require!(
        found == expected,
        ir,
        op,
        "symbol operand count does not equal memref symbol count: expected {expected}, got {found}"
    );
    Ok(())
}

fn verify_alloca(ir: &Ir, op: OpId) -> Result {
    let may_be_scope = |outer| ir.def(outer).traits.intersects(Traits::ALLOCATION_SCOPE | Traits::UNREGISTERED);
    require!(ir.ancestors(op).any(may_be_scope), ir, op, "requires an ancestor op with AutomaticAllocationScope trait");
    verify_alloc(ir, op)
}

fn print_scope(printer: &mut OpPrinter, op: OpId) {
    let ir = printer.ir;
    printer.region(ir.regions(op)[0], RegionStyle { entry_arguments: false, terminator: !ir.results(op).is_empty() });
}

fn verify_global(ir: &Ir, op: OpId) -> Result {
    let ty = Global(op).ty(ir);
    require!((STATIC_MEMREF.accepts)(ty), ir, op, "type should be static shaped memref, but got '{ty}'");
    let Some(value) = Global(op).initial_value(ir).filter(|value| !value.is_unit()) else { return Ok(()) };
    let fits =
        value.is_elements() && value.ty().is_some_and(|own| (own.shape(), own.element()) == (ty.shape(), ty.element()));
    require!(fits, ir, op, "initial value should be a unit or a constant with the shape and elements of '{ty}'");
    Ok(())
}

fn parse_initial_value(parser: &mut OpParser, draft: &mut Draft) -> Result {
    let (loc, ty) = (parser.loc(), draft.attr("ty").and_then(Attr::as_type).unwrap_or_else(Type::none));
    ensure!((STATIC_MEMREF.accepts)(ty), loc, "type should be static shaped memref, but got '{ty}'");
    let value = match parser.eat("uninitialized") {
        true => Attr::unit(),
        false => parser.attr_of_type(Type::tensor(ty.shape(), ty.element()))?,
    };
    draft.set_attr("initial_value", value);
    Ok(())
}

fn print_initial_value(printer: &mut OpPrinter, op: OpId) {
    match Global(op).initial_value(printer.ir).filter(|value| !value.is_unit()) {
        Some(value) => printer.attr_without_type(value),
        None => printer.text("uninitialized"),
    }
}
