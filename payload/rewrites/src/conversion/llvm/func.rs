//! `func` to `llvm`. Several results travel as one structure.

use handhold_dialects::func::{Call, CallIndirect, Constant, Func, Return};
use handhold_dialects::llvm::{self, types};
use handhold_ir::{Attr, Dict, OpId, Type, ValueId};

use crate::build::discardable_attrs;
use crate::conversion::{ConversionPattern, Converter, Refusal};

const C_INTERFACE: &str = "llvm.emit_c_interface";

pub const FUNC: &[ConversionPattern] = &[
    ConversionPattern { name: "func-to-llvm", applies: |ir, op| ir.is::<Func>(op), retyped: None, rewrite: function },
    ConversionPattern {
        name: "return-to-llvm",
        applies: |ir, op| ir.is::<Return>(op),
        retyped: None,
        rewrite: give_back,
    },
    ConversionPattern {
        name: "call-to-llvm",
        applies: |ir, op| ir.is::<Call>(op) || ir.is::<CallIndirect>(op),
        retyped: None,
        rewrite: call,
    },
    ConversionPattern {
        name: "function-address-to-llvm",
        applies: |ir, op| ir.is::<Constant>(op),
        retyped: None,
        rewrite: |converter, op| {
            let name = Attr::symbol(Constant(op).value(converter));
            converter.rename(op, "llvm.mlir.addressof", discardable_attrs(converter, op).with("global_name", name))
        },
    },
];

fn converted_types(converter: &Converter, types: &[Type]) -> Result<Vec<Type>, Refusal> {
    types.iter().map(|&ty| (converter.types.convert)(ty)).collect()
}

fn packed_type(converter: &Converter, results: &[Type]) -> Result<Option<Type>, Refusal> {
    let results = converted_types(converter, results)?;
    Ok(if results.len() > 1 { Some(types::structure(&results)) } else { results.first().copied() })
}

fn add_attrs(converter: &mut Converter, op: OpId, attrs: Dict) {
    attrs.entries().iter().for_each(|&(name, value)| converter.set_attr(op, name, value));
}

fn function(converter: &mut Converter, op: OpId) -> Result<(), Refusal> {
    let (name, (inputs, results)) = (Func(op).sym_name(converter), Func(op).signature(converter));
    let (inputs, result) = (converted_types(converter, inputs)?, packed_type(converter, results)?);
    let mut attrs = converter.attrs(op).without("function_type").without("no_inline");
    let names_type = |key| {
        let entries = attrs.get(key).and_then(Attr::as_array).into_iter().flatten().filter_map(|all| all.as_dict());
        entries
            .flat_map(Dict::entries)
            .filter_map(|(_, value)| value.as_type())
            .any(|ty| (converter.types.convert)(ty).ok() != Some(ty))
    };
    let lacked = ["func.varargs", "llvm.readnone", "CConv"].into_iter().find(|key| attrs.get(key).is_some());
    if let Some(key) = lacked.or(names_type("arg_attrs").then_some("arg_attrs")) {
        return Err(Refusal::Unsupported(format!("converting a function with this `{key}` to `llvm`")));
    }
    if let Some(linkage) = attrs.get("llvm.linkage") {
        if !llvm::is_linkage(linkage) {
            return Err(Refusal::Because(format!("needs a linkage in `llvm.linkage`, not `{linkage}`")));
        }
        attrs = attrs.without("llvm.linkage").with("linkage", linkage);
    }
    if results.len() > 1 {
        attrs = attrs.without("res_attrs");
    }
    let new = llvm::Func::build().sym_name(name).function_type(types::function(&inputs, result)).create(converter);
    add_attrs(converter, new.0, attrs);
    let (from, to) = (Func(op).body(converter), new.body(converter));
    converter.move_blocks(from, to);
    let arguments = converter.entry_block(to).map(|entry| converter.arguments(entry).to_vec());
    arguments.iter().flatten().try_for_each(|&argument| converter.retype(argument))?;
    converter.name_heir(op, new.0);
    converter.erase_op(op);
    if attrs.get(C_INTERFACE).is_some() {
        if arguments.is_none() || result.is_some_and(|ty| types::is_llvm(ty) && !types::is_pointer(ty)) {
            let what = format!("`{C_INTERFACE}` on a declaration, or on a function that returns a structure,");
            return Err(Refusal::Unsupported(what));
        }
        add_c_interface(converter, new, &inputs, result)?;
    }
    Ok(())
}

/// With no memref to pass by pointer, the wrapper only calls the function.
fn add_c_interface(
    converter: &mut Converter,
    function: llvm::Func,
    inputs: &[Type],
    result: Option<Type>,
) -> Result<(), Refusal> {
    let name = function.sym_name(converter);
    let wrapper_name = format!("_mlir_ciface_{name}");
    if converter.resolve_symbol(function.0, &[wrapper_name.as_str().into()]).is_some() {
        return Err(Refusal::Because(format!("needs the name `@{wrapper_name}`, which is taken")));
    }
    converter.set_after(function);
    let wrapper = function.edit(converter).sym_name(&wrapper_name).linkage("external").create(converter);
    let body = wrapper.body(converter);
    let entry = converter.add_block(body, inputs);
    converter.set_end(entry);
    let call = llvm::Call::build().callee(Some(name)).arguments(converter.arguments(entry)).result(result);
    let value = call.create(converter).result(converter);
    llvm::Return::build().value(value).create(converter);
    Ok(())
}

fn give_back(converter: &mut Converter, op: OpId) -> Result<(), Refusal> {
    let ty = packed_type(converter, &converter.types(converter.operands(op)))?;
    let values = converter.converted(&converter.operands(op).to_vec())?;
    let value = ty.map(|ty| match values[..] {
        [only] => only,
        _ => {
            let empty = llvm::Poison::build().result(ty).create(converter).result(converter);
            values.iter().zip(0..).fold(empty, |packed, (&value, index)| {
                llvm::InsertValue::build()
                    .container(packed)
                    .value(value)
                    .position(&[index])
                    .create(converter)
                    .result(converter)
            })
        }
    });
    let (new, attrs) = (llvm::Return::build().value(value).create(converter).0, converter.attrs(op));
    add_attrs(converter, new, attrs);
    converter.name_heir(op, new);
    converter.erase_op(op);
    Ok(())
}

fn call(converter: &mut Converter, op: OpId) -> Result<(), Refusal> {
    if ["arg_attrs", "res_attrs"].iter().any(|key| converter.attr(op, key).is_some()) {
        return Err(Refusal::Unsupported(
            "converting a call with attributes on its arguments or results to `llvm`".into(),
        ));
    }
    let results = converter.types(converter.results(op));
    let (members, ty) = (converted_types(converter, &results)?, packed_type(converter, &results)?);
    let arguments = converter.converted(&converter.operands(op).to_vec())?;
    let (new, attrs) = (llvm::Call::build().arguments(&arguments).result(ty).create(converter), converter.attrs(op));
    add_attrs(converter, new.0, attrs);
    let values = match new.result(converter) {
        Some(packed) if members.len() > 1 => unpack(converter, packed, &members),
        only => only.into_iter().collect(),
    };
    converter.replace_by(op, new.0, &values);
    Ok(())
}

pub(super) fn unpack(converter: &mut Converter, packed: ValueId, members: &[Type]) -> Vec<ValueId> {
    let extract = |(&ty, index)| {
        llvm::ExtractValue::build().container(packed).position(&[index]).result(ty).create(converter).result(converter)
    };
    members.iter().zip(0..).map(extract).collect()
}
