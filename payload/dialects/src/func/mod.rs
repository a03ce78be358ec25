//! The `func` dialect: functions and calls.

use handhold_ir::attributes::codec::{DictList, FlatSymbolRef, FunctionTypeAttr, Str, SymbolName};
use handhold_ir::interfaces::{DialectAttrVerifier, SymbolUser};
use handhold_ir::syntax::{DefaultDialect, Draft, Hook, OpParser, OpPrinter, ResultNames, function};
use handhold_ir::{ANY, Blocks, Dialect, Ir, Name, OpId, Result, Traits, Type, TypeRule, bail, ops, require};

use crate::common::verify_types;

pub(crate) static DIALECT: Dialect = Dialect { ops: &[OPS], ..Dialect::new("func") };

/// Provided to the registry: checks a dialect's attributes on the arguments of functions.
pub(crate) struct ArgumentAttrVerifier(pub DialectAttrVerifier);

const FUNCTION: TypeRule = TypeRule::new("function type", |ty| ty.as_function().is_some());

ops! {
    Func = "func.func" {
        sym_name: attr(SymbolName), function_type: attr(FunctionTypeAttr), sym_visibility: optional_attr(Str),
        arg_attrs: optional_attr(DictList), res_attrs: optional_attr(DictList), no_inline: flag(),
        body: region(Blocks::Any),
    } [.traits(Traits::FUNCTION.union(Traits::SYMBOL).union(Traits::ISOLATED))
        .traits(Traits::AFFINE_SCOPE.union(Traits::ALLOCATION_SCOPE))
        .format(" @function").with(&function::FUNCTION).with(&DefaultDialect("func")).verify(verify_function)
        .traits(Traits::ANY_BODY)]

    Return = "func.return" { values: operands(ANY) }
    [.traits(Traits::PURE.union(Traits::TERMINATOR).union(Traits::RETURN_LIKE)).parents(&["func.func"])
        .format(" attrs {?$values : type($values)?}").verify(|ir, op| {
            let results = ir.parent_of_kind::<Func>(op).map_or(&[][..], |function| function.signature(ir).1);
            verify_types(ir, op, "operands", ir.operands(op), results)
        })]

    Call = "func.call" {
        callee: attr(FlatSymbolRef), arguments: operands(ANY), arg_attrs: optional_attr(DictList),
        res_attrs: optional_attr(DictList), no_inline: flag(), results: results(ANY),
    } [.format(" $callee($arguments) attrs : fn-type($arguments, $results)").with(&SymbolUser(|ir, op| {
        let callee = referenced_function(ir, op, Call(op).callee(ir))?;
        verify_call(ir, op, ir.operands(op), callee.function_type(ir))
    }))]

    CallIndirect = "func.call_indirect" {
        callee: operand(FUNCTION), arguments: operands(ANY), arg_attrs: optional_attr(DictList),
        res_attrs: optional_attr(DictList), results: results(ANY),
    } [.format(" $callee($arguments) attrs : @callee_type")
        .with(&Hook { name: "callee_type", parse: parse_callee_type, print: print_callee_type })
        .verify(|ir, op| verify_call(ir, op, &ir.operands(op)[1..], ir.ty(ir.operands(op)[0])))]

    Constant = "func.constant" { value: attr(FlatSymbolRef), result: result(ANY) }
    [.traits(Traits::PURE.union(Traits::CONSTANT)).format(" attrs $value : type($result)")
        .with(&ResultNames::Fields(&["f"])).with(&SymbolUser(|ir, op| {
            let ty = referenced_function(ir, op, Constant(op).value(ir))?.function_type(ir);
            verify_types(ir, op, "results", ir.results(op), &[ty])
        }))]
}

impl Func {
    /// The types of the arguments and of the results.
    pub fn signature(self, ir: &Ir) -> (&'static [Type], &'static [Type]) {
        self.function_type(ir).as_function().unwrap_or_default()
    }
}

/// Checks an op with [`Traits::FUNCTION`] against its `function_type`.
pub fn verify_function(ir: &Ir, op: OpId) -> Result {
    let (inputs, results) = ir.attr(op, "function_type").and_then(|ty| ty.as_type()?.as_function()).unwrap_or_default();
    for (key, what, expected) in [("arg_attrs", "argument", inputs.len()), ("res_attrs", "result", results.len())] {
        let Some(all) = ir.attr(op, key).and_then(|all| all.as_array()) else { continue };
        require!(all.len() == expected, ir, op, "expects {expected} {what} attribute dictionaries, got {}", all.len());
        let mut entries = all.iter().filter_map(|attrs| attrs.as_dict()).flat_map(|attrs| attrs.entries());
        require!(entries.all(|(name, _)| name.contains('.')), ir, op, "{what}s may only have dialect attributes");
    }
    let argument_attrs = ir.attr(op, "arg_attrs").and_then(|all| all.as_array()).unwrap_or_default();
    for (name, value) in argument_attrs.iter().filter_map(|attrs| attrs.as_dict()).flat_map(|attrs| attrs.entries()) {
        let mut verifiers = ir.registry().provided::<ArgumentAttrVerifier>().map(|verifier| &verifier.0);
        verifiers.try_for_each(|own| {
            if name.starts_with(own.prefix) { (own.verify)(ir, op, name, *value) } else { Ok(()) }
        })?;
    }
    match ir.child_blocks(op).next() {
        Some(entry) => verify_types(ir, op, "entry block arguments", ir.arguments(entry), inputs),
        None if ir.visibility(op) == "public" => {
            Err(ir.op_error(op, "symbol declaration cannot have public visibility"))
        }
        None => Ok(()),
    }
}

fn referenced_function(ir: &Ir, op: OpId, name: Name) -> Result<Func> {
    let found = ir.resolve_symbol(op, &[name]).and_then(|symbol| ir.cast(symbol));
    found.ok_or_else(|| ir.op_error(op, format_args!("'{name}' does not reference a valid function")))
}

fn verify_call(ir: &Ir, op: OpId, arguments: &[handhold_ir::ValueId], callee: Type) -> Result {
    let (inputs, results) = callee.as_function().unwrap_or_default();
    verify_types(ir, op, "arguments", arguments, inputs)?;
    verify_types(ir, op, "results", ir.results(op), results)
}

fn parse_callee_type(parser: &mut OpParser, draft: &mut Draft) -> Result {
    let (loc, ty) = (parser.loc(), parser.ty()?);
    let Some((inputs, results)) = ty.as_function() else { bail!(loc, "expected a function type, but got '{ty}'") };
    draft.add_types("callee", [ty]);
    draft.add_types("arguments", inputs.iter().copied());
    draft.add_types("results", results.iter().copied());
    Ok(())
}

fn print_callee_type(printer: &mut OpPrinter, op: OpId) {
    printer.value_types(&printer.ir.operands(op)[..1]);
}
