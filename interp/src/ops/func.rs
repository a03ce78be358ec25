//! Transform ops that call functions and change their signatures.

use handhold_dialects::func::{Call, Func};
use handhold_ir::attributes::codec::{DenseI32, SymbolRef};
use handhold_ir::{Blocks, Ir, OpId, Result, Traits, ops, require};
use handhold_rewrites::functions::{call_at, permute_signature};

use crate::ops::cleanup::verify_children;
use crate::ops::declare::CONSUMED;
use crate::types::{OP_HANDLE, VALUE_HANDLE};
use crate::{Interpreter, Outcome, Step};

ops! {
    CastAndCall = "transform.func.cast_and_call" [.with(&Step::writes(cast_and_call))] {
        insertion_point: operand(OP_HANDLE), insert_after: flag(), inputs: optional_operand(VALUE_HANDLE),
        outputs: optional_operand(VALUE_HANDLE), function_name: optional_attr(SymbolRef), function: optional_operand(OP_HANDLE),
        result: result(OP_HANDLE), conversions: region(Blocks::AtMostOne),
    } [.traits(Traits::NO_TERMINATOR.union(Traits::GRAPH_REGIONS)).verify(verify_cast_and_call).format(
        "{? $function_name?}{? $function?}{?($inputs)?} {?-> $outputs?} {?after$insert_after|before?} $insertion_point \
        {?$conversions?} attrs : fn-type(operands, results)")]

    ReplaceFuncSignature = "transform.func.replace_func_signature" [.with(&Step::writes(replace_signature))] {
        module: operand(CONSUMED), function_name: attr(SymbolRef), args_interchange: attr(DenseI32),
        results_interchange: attr(DenseI32), adjust_func_calls: flag(),
        transformed_module: result(OP_HANDLE), transformed_function: result(OP_HANDLE),
    } [.format(" $function_name args_interchange = $args_interchange results_interchange = $results_interchange at $module \
        attrs : fn-type(operands, results)")]

    DeduplicateFuncArgs = "transform.func.deduplicate_func_args" {
        module: operand(CONSUMED), function_name: attr(SymbolRef),
        transformed_module: result(OP_HANDLE), transformed_function: result(OP_HANDLE),
    } [.format(" $function_name at $module attrs : fn-type(operands, results)")]
}

fn verify_cast_and_call(ir: &Ir, op: OpId) -> Result {
    verify_children(ir, op, 0, "transform.type_conversion.", "TypeConverterBuilderOpInterface")?;
    let (by_name, by_handle) = (CastAndCall(op).function_name(ir).is_some(), CastAndCall(op).function(ir).is_some());
    require!(by_name || by_handle, ir, op, "expected a function handle or name to call");
    require!(by_name != by_handle, ir, op, "function handle and name are mutually exclusive");
    Ok(())
}

fn replace_signature(cx: &mut Interpreter, op: OpId) -> Outcome {
    let (step, ir) = (ReplaceFuncSignature(op), &*cx.ir);
    let module = cx.single_op(step.module(ir)).ok_or_else(|| cx.definite("requires a single module to operate on"))?;
    let (path, arguments, results) = (step.function_name(ir), step.args_interchange(ir), step.results_interchange(ir));
    let function = path
        .iter()
        .try_fold(module, |table, &name| ir.symbol_in(table, name))
        .and_then(|symbol| ir.cast::<Func>(symbol));
    let function = function.ok_or_else(|| cx.silenceable(format!("function with name '{}' not found", path[0])))?;
    let is_call = |&user: &OpId| {
        ir.cast::<Call>(user).is_some_and(|call| ir.resolve_symbol(user, &[call.callee(ir)]) == Some(function.0))
    };
    let calls: Vec<OpId> = if step.adjust_func_calls(ir) {
        ir.pre_order(module).into_iter().filter(is_call).collect()
    } else {
        Vec::new()
    };
    permute_signature(&mut cx.rewriter(), function, arguments, results, &calls)?;
    cx.set(step.transformed_module(cx.ir), [module]);
    cx.set(step.transformed_function(cx.ir), [function.0]);
    Ok(())
}

/// The function that the step names, or holds a handle to.
fn callee(cx: &Interpreter, step: CastAndCall, place: OpId) -> Outcome<Func> {
    let by_name = step.function_name(cx.ir).and_then(|path| cx.ir.resolve_symbol(place, path));
    let function = by_name.or_else(|| cx.single_op(step.function(cx.ir)?)).and_then(|function| cx.ir.cast(function));
    function.ok_or_else(|| cx.definite("requires a single `func.func` to call"))
}

fn cast_and_call(cx: &mut Interpreter, op: OpId) -> Outcome {
    let (step, ir) = (CastAndCall(op), &*cx.ir);
    let [inputs, outputs] =
        [step.inputs(ir), step.outputs(ir)].map(|handle| handle.map(|handle| cx.values(handle)).unwrap_or_default());
    let place = cx
        .single_op(step.insertion_point(ir))
        .ok_or_else(|| cx.silenceable("Only one op can be specified as an insertion point"))?;
    let (function, after) = (callee(cx, step, place)?, step.insert_after(ir));
    let casts_tensors =
        |converter: OpId| ir.name(converter) == "transform.type_conversion.tensor.cast_shape_dynamic_dims";
    if let Some(other) = ir.children(op).find(|&converter| !casts_tensors(converter)) {
        return Err(cx.unsupported(format_args!("`{}` in `transform.func.cast_and_call`", ir.name(other))));
    }
    let may_cast = ir.children(op).next().is_some();
    let call = call_at(&mut cx.rewriter(), function, (place, after), &inputs, &outputs, may_cast)?;
    cx.set(step.result(cx.ir), [call.0]);
    Ok(())
}
