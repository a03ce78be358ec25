//! Bufferizes constants, and the `arith` ops that only pass tensors on.

use handhold_dialects::arith::{Constant, IndexCast, Select};
use handhold_dialects::common::result_type;
use handhold_dialects::memref::{GetGlobal, Global};
use handhold_ir::attributes::Dense;
use handhold_ir::{Attr, OpId, RegistryBuilder, Result, Rewriter, Type, require};

use super::scf::common_types;
use crate::bufferize::convert::{ALIGNMENT, contiguous, gives_tensors};
use crate::bufferize::{Alias, Bufferizable, Converter};
use crate::build::Build;
use crate::names::free_symbol;

pub(super) fn register(builder: &mut RegistryBuilder) {
    builder.attach::<Constant>(&Bufferizable {
        is_writable: |_, _, _| false,
        convert: constant,
        ..Bufferizable::DEFAULT
    });
    builder.attach::<IndexCast>(&Bufferizable { convert: index_cast, ..Bufferizable::VIEW });
    builder.attach::<Select>(&Bufferizable {
        aliases: |analysis, at| [Alias::choice(Select(at.op).result(analysis.ir))].into(),
        convert: select,
        ..Bufferizable::VIEW
    });
}

fn constant(converter: &mut Converter, rewriter: &mut Rewriter, op: OpId) -> Result {
    if !gives_tensors(rewriter, op) {
        return Ok(());
    }
    let (value, ty) = (Constant(op).value(rewriter), result_type(rewriter, op));
    let without_encoding = |dense: &Dense| dense.reshaped(Type::tensor(ty.shape(), ty.element()));
    let value = value.as_dense().filter(|_| ty.encoding().is_some()).map_or(value, without_encoding);
    let global = global_for(converter, rewriter, op, value, contiguous(ty, None))?;
    let get = GetGlobal::build().name(global.sym_name(rewriter)).result(global.ty(rewriter)).create(rewriter);
    rewriter.replace_op(op, &[get.result(rewriter)]);
    Ok(())
}

/// The global that holds `value` in the module around `user`.
fn global_for(converter: &mut Converter, rewriter: &mut Rewriter, user: OpId, value: Attr, ty: Type) -> Result<Global> {
    let table = rewriter
        .nearest_symbol_table(user)
        .ok_or_else(|| rewriter.op_error(user, "is in no module that could hold its value"))?;
    if let Some(&known) = converter.globals.get(&(table, value)).filter(|&&known| rewriter.contains_op(known)) {
        return Ok(Global(known));
    }
    let sizes: Vec<String> = ty.shape().iter().map(i64::to_string).collect();
    let name = free_symbol(rewriter, table, &format!("__constant_{}x{}", sizes.join("x"), ty.element()));
    let builder = Global::build()
        .sym_name(&name)
        .sym_visibility(Some("private"))
        .ty(ty)
        .initial_value(Some(value))
        .constant(true);
    let start = rewriter.block_start(rewriter.body(table));
    let global = rewriter.at(start, |rewriter| builder.alignment(Some(ALIGNMENT)).create(rewriter));
    converter.globals.insert((table, value), global.0);
    Ok(global)
}

fn index_cast(_: &mut Converter, rewriter: &mut Rewriter, op: OpId) -> Result {
    if gives_tensors(rewriter, op) {
        let input = IndexCast(op).input(rewriter);
        let ty = rewriter.ty(input).with_element(result_type(rewriter, op).element());
        let cast = rewriter.cast_index(input, ty);
        rewriter.replace_op(op, &[cast]);
    }
    Ok(())
}

fn select(_: &mut Converter, rewriter: &mut Rewriter, op: OpId) -> Result {
    if !gives_tensors(rewriter, op) {
        return Ok(());
    }
    let (condition, yes, no) =
        (Select(op).condition(rewriter), Select(op).true_value(rewriter), Select(op).false_value(rewriter));
    require!(!rewriter.ty(condition).is_shaped(), rewriter, op, "only i1 condition values are supported");
    let ty = common_types(rewriter, op, &[&[yes], &[no]])?[0];
    let (yes, no) = (rewriter.cast_memref(yes, ty), rewriter.cast_memref(no, ty));
    let choice = rewriter.select(condition, yes, no);
    rewriter.replace_op(op, &[choice]);
    Ok(())
}
