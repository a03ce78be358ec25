//! Functions, calls and branches. The branches have the fields of those of `cf`, and their verifiers.

use handhold_ir::attributes::codec::{AttrCodec, DenseI32, DictList, Elements, FlatSymbolRef, Str, SymbolName};
use handhold_ir::interfaces::SymbolUser;
use handhold_ir::syntax::{Draft, Hook, OpParser, OpPrinter, function};
use handhold_ir::{ANY, Attr, BOOL, Blocks, Diagnostic, Ir, OpId, Result, Traits, Type, TypeRule, ValueId};
use handhold_ir::{codecs, ensure, ops, require};

use super::{FastMath, Linkage, VALUE, attribute, types};
use crate::cf;

const END: Traits = Traits::PURE.union(Traits::TERMINATOR);
pub(super) const LINKAGES: &[&str] = &[
    "external",
    "available_externally",
    "linkonce",
    "linkonce_odr",
    "weak",
    "weak_odr",
    "appending",
    "internal",
    "private",
    "extern_weak",
    "common",
];

/// Declares codecs that accept one value. An op with another is left undeclared, as any op of an open dialect is.
macro_rules! only {
    ($($name:ident($summary:literal) = $value:expr;)*) => {
        codecs! { $($name($summary): (), () = |attr| (attr == $value).then_some(()), |()| $value;)* }
    };
}

only! {
    CConvention("the C calling convention") = attribute("cconv", "ccc");
    NoTailCall("no tail call") = attribute("tailcallkind", "none");
    NoBundles("no operand bundles") = Attr::int_array(Type::i32(), []);
    Zero("0") = Attr::i64(0);
}

codecs! {
    Signature("an LLVM function type that is not variadic"): Type, Type =
        |attr| attr.as_type().filter(|&ty| types::function_parts(ty).is_some()), Attr::of_type;
}

ops! {
    Func = "llvm.func" {
        sym_name: attr(SymbolName), function_type: attr(Signature), sym_visibility: optional_attr(Str),
        linkage: default_attr(Linkage, "external"), convention as "CConv": default_attr(CConvention, ()),
        unnamed_addr: default_attr(Zero, ()), visibility_: default_attr(Zero, ()),
        arg_attrs: optional_attr(DictList), res_attrs: optional_attr(DictList), body: region(Blocks::Any),
    } [.traits(Traits::SYMBOL.union(Traits::ISOLATED).union(Traits::AFFINE_SCOPE).union(Traits::ALLOCATION_SCOPE))
        .format(" @function").with(&Hook { name: "function", parse: parse_function, print: print_function })
        .verify(|ir, op| {
            let Some((inputs, _)) = Func(op).signature(ir) else { return Err(ir.op_error(op, "has a malformed type")) };
            ir.child_blocks(op).next()
                .map_or(Ok(()), |entry| verify_alike(ir, op, "arguments", ir.arguments(entry), &inputs))
        })]

    Return = "llvm.return" { value: optional_operand(VALUE) }
    [.traits(END).format(" attrs {?$value : type($value)?}").verify(|ir, op| {
        let signature = ir.parent_op(op).and_then(|parent| ir.cast::<Func>(parent)?.signature(ir));
        signature.map_or(Ok(()), |(_, result)| verify_alike(ir, op, "operands", ir.operands(op), result.as_slice()))
    })]

    /// Without a `callee`, the first of the `arguments` is a pointer to it.
    Call = "llvm.call" {
        callee: optional_attr(FlatSymbolRef), arguments: operands(VALUE), bundled: operands(VALUE),
        convention as "CConv": default_attr(CConvention, ()), tail as "TailCallKind": default_attr(NoTailCall, ()),
        fastmath as "fastmathFlags": default_attr(FastMath, "none"), op_bundle_sizes: default_attr(NoBundles, ()),
        no_inline: flag(), result: optional_result(VALUE),
    } [.format(" @call").with(&Hook { name: "call", parse: parse_call, print: print_call }).verify(|ir, op| {
        let has_pointer = ir.operands(op).first().is_some_and(|&first| types::is_pointer(ir.ty(first)));
        require!(has_pointer || Call(op).callee(ir).is_some(), ir, op, "needs a callee, or a pointer to one");
        require!(Call(op).bundled(ir).is_empty(), ir, op, "has operands for bundles that it lacks");
        Ok(())
    }).with(&SymbolUser(|ir, op| {
        let callee = Call(op).callee(ir).and_then(|name| ir.cast::<Func>(ir.resolve_symbol(op, &[name])?));
        let Some((inputs, result)) = callee.and_then(|callee| callee.signature(ir)) else { return Ok(()) };
        verify_alike(ir, op, "arguments", ir.operands(op), &inputs)?;
        verify_alike(ir, op, "results", ir.results(op), result.as_slice())
    }))]

    Unreachable = "llvm.unreachable" {} [.traits(Traits::TERMINATOR).format(" attrs")]

    Branch = "llvm.br" { arguments: operands(ANY), dest: successor() }
    [.traits(END).format(cf::BRANCH_FORMAT).verify(cf::verify_branch)]

    CondBranch = "llvm.cond_br" {
        condition: operand(BOOL), true_arguments: operands(VALUE), false_arguments: operands(VALUE),
        branch_weights: optional_attr(DenseI32), true_dest: successor(), false_dest: successor(),
    } [.traits(END).format(cf::COND_BRANCH_FORMAT).verify(cf::verify_cond_branch)]

    Switch = "llvm.switch" {
        flag: operand(TypeRule::new("signless integer", Type::is_signless)), default_arguments: operands(VALUE),
        case_arguments: operands(VALUE), case_values: optional_attr(Elements), case_operand_segments: attr(DenseI32),
        default_dest: successor(), case_dests: successors(),
    } [.traits(END).verify(cf::verify_switch).with(&Hook { name: "cases", parse: parse_cases, print: print_cases })
        .format(" $flag : type($flag), $default_dest{?($default_arguments : type($default_arguments))?} \
            [@cases($case_values, $case_operand_segments)] attrs")]
}

impl Func {
    pub(crate) fn signature(self, ir: &Ir) -> Option<(Vec<Type>, Option<Type>)> {
        types::signature(ir.registry(), self.function_type(ir))
    }
}

fn verify_alike(ir: &Ir, op: OpId, what: &str, values: &[ValueId], expected: &[Type]) -> Result {
    let are_alike = values.iter().zip(expected).all(|(&value, &ty)| types::are_alike(ir.ty(value), ty));
    if are_alike && values.len() == expected.len() {
        Ok(())
    } else {
        crate::common::verify_types(ir, op, what, values, expected)
    }
}

/// Refuses the keywords that stand for fields which are not declared here.
pub(super) fn refuse_keyword(parser: &OpParser) -> Result {
    match parser.peek_keyword() {
        "" => Ok(()),
        word => {
            Err(Diagnostic::unsupported(parser.loc(), format_args!("`{word}` in the custom syntax of an `llvm` op")))
        }
    }
}

pub(super) fn parse_linkage(parser: &mut OpParser, draft: &mut Draft) {
    draft.set_attr("linkage", Linkage::encode(LINKAGES.iter().find(|word| parser.eat(word)).unwrap_or(&"external")));
}

fn parse_function(parser: &mut OpParser, draft: &mut Draft) -> Result {
    parse_linkage(parser, draft);
    refuse_keyword(parser)?;
    let arguments = function::parse_signature(parser, draft, true)?;
    let (inputs, results) = draft.attr("function_type").and_then(|ty| ty.as_type()?.as_function()).unwrap_or_default();
    ensure!(results.len() <= 1, draft.loc(), "expected zero or one function result");
    draft.set_attr("function_type", Attr::of_type(types::function(inputs, results.first().copied())));
    if ["vscale_range", "comdat"].contains(&parser.peek_keyword()) {
        refuse_keyword(parser)?;
    }
    function::parse_rest(parser, draft, &arguments, &["sym_name", "function_type"])
}

fn print_function(printer: &mut OpPrinter, op: OpId) {
    let (linkage, (inputs, result)) =
        (Func(op).linkage(printer.ir), Func(op).signature(printer.ir).unwrap_or_default());
    printer.text(if linkage == "external" { "" } else { linkage });
    let hidden =
        ["sym_name", "function_type", "linkage", "CConv", "unnamed_addr", "visibility_", "arg_attrs", "res_attrs"];
    function::print_from_name(printer, op, (&inputs, result.as_slice()), &hidden);
}

fn parse_call(parser: &mut OpParser, draft: &mut Draft) -> Result {
    refuse_keyword(parser)?;
    let pointer = parser.at("%").then(|| parser.operand()).transpose()?;
    if pointer.is_none() {
        draft.set_attr("callee", Attr::symbol(parser.symbol_name()?));
    }
    let arguments = parser.operands_in("(", ")")?;
    refuse_keyword(parser)?;
    parser.attr_dict(draft)?;
    parser.expect(":")?;
    let pointer_type = pointer.map(|_| parser.ty().and_then(|ty| parser.expect(",").map(|()| ty))).transpose()?;
    let (loc, signature) = (parser.loc(), parser.ty()?.as_function());
    let Some((inputs, results)) = signature.filter(|(_, results)| results.len() <= 1) else {
        handhold_ir::bail!(loc, "expected a function type with at most one result")
    };
    draft.add_operands("arguments", pointer.into_iter().chain(arguments));
    draft.add_types("arguments", pointer_type.into_iter().chain(inputs.iter().copied()));
    draft.add_types("result", results.iter().copied());
    Ok(())
}

fn print_call(printer: &mut OpPrinter, op: OpId) {
    let (ir, callee) = (printer.ir, Call(op).callee(printer.ir));
    let (pointer, arguments) = ir.operands(op).split_at(usize::from(callee.is_none()).min(ir.operands(op).len()));
    callee.into_iter().for_each(|name| printer.symbol_name(name.as_str()));
    printer.values(pointer);
    printer.values_in("(", arguments, ")");
    let plain = if Call(op).fastmath(ir) == "none" { "fastmathFlags" } else { "callee" };
    printer.attr_dict(op, &["callee", "CConv", "TailCallKind", "op_bundle_sizes", "operandSegmentSizes", plain]);
    printer.text(" : ");
    pointer.iter().for_each(|&pointer| printer.display(format_args!("{}, ", ir.ty(pointer))));
    printer.ty(Type::function(ir.types(arguments), ir.types(ir.results(op))));
}

fn parse_cases(parser: &mut OpParser, draft: &mut Draft) -> Result {
    let has_any = !parser.at("]");
    cf::parse_numbered_cases(parser, draft, has_any)
}

fn print_cases(printer: &mut OpPrinter, op: OpId) {
    cf::print_edges(printer, op, None, |value| value.as_int().unwrap_or(0).to_string());
    printer.newline();
}
