//! `cf` to `llvm`.

use handhold_dialects::cf::Assert;
use handhold_dialects::llvm::{self, types};
use handhold_ir::builtin::Module;
use handhold_ir::syntax::PROPERTIES;
use handhold_ir::{Attr, Name, OpId, Point, Type};

use crate::conversion::{ConversionPattern, Converter, Refusal};
use crate::names::free_name;

pub const CF: &[ConversionPattern] = &[
    ConversionPattern {
        name: "branch-to-llvm",
        applies: |ir, op| ir.def(op).dialect() == "cf" && !ir.successors(op).is_empty(),
        retyped: None,
        rewrite: |converter, op| {
            let arguments = converter.successors(op).iter().flat_map(|&block| converter.arguments(block));
            let (arguments, casts) = (Vec::from_iter(arguments.copied()), converter.casts.len());
            arguments.into_iter().try_for_each(|argument| converter.retype(argument))?;
            if converter.casts.len() > casts {
                converter.retype_other_branches(op);
            }
            converter.rename(op, &converter.name(op).replacen("cf.", "llvm.", 1), converter.attrs(op))
        },
    },
    ConversionPattern {
        name: "assert-to-llvm",
        applies: |ir, op| ir.is::<Assert>(op),
        retyped: None,
        rewrite: assertion,
    },
];

/// Branches to a block that prints the message and aborts.
fn assertion(converter: &mut Converter, op: OpId) -> Result<(), Refusal> {
    let nowhere = || Refusal::Because("needs a module, and a region that can hold more blocks".into());
    let module = converter.parent_of_kind::<Module>(op).ok_or_else(nowhere)?.0;
    let region = converter.parent_region(op).ok_or_else(nowhere)?;
    if converter.parent_op(op).is_some_and(|parent| converter.def(parent).terminator.is_some() || parent == module) {
        return Err(nowhere());
    }
    let text = converter.attr(op, "msg").and_then(Attr::as_str).unwrap_or_default();
    let bytes = Type::tensor(&[text.len() as i64 + 1], Type::int(8));
    let value = Attr::dense(bytes, text.bytes().chain([0]).map(|byte| Attr::int((byte as i8).into(), Type::int(8))));
    find_undeclared_names(converter, module);
    let name = free_name("assert_msg", |name| is_taken(converter, module, name));
    let ty = types::array(text.len() + 1, Type::int(8));
    let start = converter.child_blocks(module).next().map(|body| converter.block_start(body)).ok_or_else(nowhere)?;
    let place = converter.point.replace(start);
    llvm::Global::build()
        .sym_name(&name)
        .global_type(ty)
        .value(Some(value))
        .constant(true)
        .linkage("private")
        .create(converter);
    declare(converter, module, "puts", &[types::pointer()])?;
    declare(converter, module, "abort", &[])?;
    converter.point = place;

    let rest = crate::edit::split_block_after(converter, op, &[]).ok_or_else(nowhere)?;
    let failure = converter.add_block(region, &[]);
    llvm::CondBranch::build()
        .condition(Assert(op).condition(converter))
        .true_dest(rest)
        .false_dest(failure)
        .create(converter);
    converter.erase_op(op);
    converter.point = Some(Point::End(failure));
    let address =
        llvm::AddressOf::build().global_name(&name).result(types::pointer()).create(converter).result(converter);
    let first_byte = llvm::ElementPointer::build().base(address).indices(&[0]).elem_type(ty).result(types::pointer());
    let message = first_byte.create(converter).result(converter);
    llvm::Call::build().callee(Some("puts")).arguments(&[message]).create(converter);
    llvm::Call::build().callee(Some("abort")).create(converter);
    llvm::Unreachable::build().create(converter);
    Ok(())
}

/// Notes the names in `module` that are among properties which nothing declares, and so are in no symbol table.
fn find_undeclared_names(converter: &mut Converter, module: OpId) {
    let ir = &**converter.rewriter;
    let name = |op| ir.attr(op, PROPERTIES)?.as_dict()?.get("sym_name")?.as_str();
    converter.undeclared_names.entry(module).or_insert_with(|| ir.children(module).filter_map(name).collect());
}

fn is_taken(converter: &Converter, module: OpId, name: &str) -> bool {
    converter.symbol_in(module, Name::new(name)).is_some()
        || converter.undeclared_names.get(&module).is_some_and(|names| names.contains(name))
}

/// Declares a function of the C library at the start of `module`, unless it is there.
fn declare(converter: &mut Converter, module: OpId, name: &str, inputs: &[Type]) -> Result<(), Refusal> {
    let ty = types::function(inputs, None);
    if is_taken(converter, module, name) {
        let found = converter.symbol_in(module, Name::new(name)).and_then(|found| converter.cast::<llvm::Func>(found));
        if found.is_none_or(|found| found.function_type(converter) != ty) {
            return Err(Refusal::Because(format!("needs `@{name}` to be an `llvm.func` of type `{ty}`")));
        }
    } else {
        let body = converter.body(module);
        converter.set_start(body);
        llvm::Func::build().sym_name(name).function_type(ty).create(converter);
    }
    Ok(())
}
