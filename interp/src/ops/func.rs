//! Transform ops that call functions and change their signatures.

use handhold_dialects::func::{Call, Func};
use handhold_ir::attributes::codec::{AttrCodec, DenseI32, SymbolRef};
use handhold_ir::builtin::Module;
use handhold_ir::{Blocks, Ir, Name, OpId, Result, Traits, ops, require};
use handhold_rewrites::functions::{Casts, Side, call_at, merge_duplicate_arguments, permute_signature};

use crate::Origin::{Inside, Same};
use crate::ops::declare::{CONSUMED, verify_children};
use crate::ops::patterns::conversion::CastShapeDynamicDims;
use crate::types::{OP_HANDLE, VALUE_HANDLE};
use crate::{Derives, Interpreter, Outcome, Step};

/// Marks a step that is meant to change the signature of the functions in its last result.
pub struct ChangesSignature;

ops! {
    CastAndCall = "transform.func.cast_and_call" [.with(&Step::writes(cast_and_call))] {
        insertion_point: operand(OP_HANDLE), insert_after: flag(), inputs: optional_operand(VALUE_HANDLE),
        outputs: optional_operand(VALUE_HANDLE), function_name: optional_attr(SymbolRef),
        function: optional_operand(OP_HANDLE), result: result(OP_HANDLE), conversions: region(Blocks::AtMostOne),
    } [.traits(Traits::NO_TERMINATOR.union(Traits::GRAPH_REGIONS)).verify(verify_cast_and_call).format(
        "{? $function_name?}{? $function?}{?($inputs)?} {?-> $outputs?} {?after$insert_after|before?} $insertion_point \
        {?$conversions?} attrs : fn-type(operands, results)")]

    ReplaceFuncSignature = "transform.func.replace_func_signature"
        [.with(&Step::writes(replace_signature)).with(&ChangesSignature).with(&Derives(&[Same(0), Inside(0)]))]
    {
        module: operand(CONSUMED), function_name: attr(SymbolRef), args_interchange: attr(DenseI32),
        results_interchange: attr(DenseI32), adjust_func_calls: flag(),
        transformed_module: result(OP_HANDLE), transformed_function: result(OP_HANDLE),
    } [.format(" $function_name args_interchange = $args_interchange results_interchange = $results_interchange \
            at $module attrs : fn-type(operands, results)")]

    DeduplicateFuncArgs = "transform.func.deduplicate_func_args"
        [.with(&Step::writes(deduplicate_arguments)).with(&ChangesSignature).with(&Derives(&[Same(0), Inside(0)]))]
    {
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

/// The one module of the step's first operand, and the function at `path` in it.
fn named_function(run: &Interpreter, op: OpId, path: &[Name]) -> Outcome<(OpId, Func)> {
    let module =
        run.single_op(run.ir.operands(op)[0]).ok_or_else(|| run.definite("requires a single module to operate on"))?;
    if !run.ir.is::<Module>(module) {
        return Err(run.silenceable("target is expected to be module operation"));
    }
    let symbol = path.iter().try_fold(module, |table, &name| run.ir.symbol_in(table, name));
    let missing = || match run.ir.is::<DeduplicateFuncArgs>(op) {
        true => format!("function with name '@{}' is not found", path[0]),
        false => format!("function with name '{}' not found", path[0]),
    };
    Ok((module, symbol.and_then(|symbol| run.ir.cast(symbol)).ok_or_else(|| run.silenceable(missing()))?))
}

/// The ops in `module` that name `function`.
fn users(ir: &Ir, module: OpId, function: Func) -> Vec<OpId> {
    let names_it = |&user: &OpId| {
        let mut found = false;
        ir.for_each_symbol_ref(user, &mut |path| found |= ir.resolve_symbol(user, path) == Some(function.0));
        found
    };
    ir.pre_order(module).into_iter().filter(names_it).filter(|&user| ir.def(user).dialect() != "transform").collect()
}

fn deduplicate_arguments(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, path) = (DeduplicateFuncArgs(op), DeduplicateFuncArgs(op).function_name(run.ir));
    let (module, function) = named_function(run, op, path)?;
    let merged = match users(run.ir, module, function)[..] {
        [call] if run.ir.is::<Call>(call) && !run.ir.encloses(function.0, call) => {
            merge_duplicate_arguments(&mut run.rewriter(), function, Call(call))
        }
        _ => Err(run.ir.op_error(function, "must have one call, from outside, and no other use")),
    };
    merged.map_err(|reason| {
        let message = format!("failed to deduplicate function arguments of function {}", path[path.len() - 1]);
        crate::Failure::silenceable(
            handhold_ir::Diagnostic::error(run.loc(), message).with_story(reason.loc, reason.message.clone()),
        )
    })?;
    run.set(step.transformed_module(run.ir), [module]);
    run.set(step.transformed_function(run.ir), [function.0]);
    Ok(())
}

fn replace_signature(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, ir) = (ReplaceFuncSignature(op), &*run.ir);
    let (module, function) = named_function(run, op, step.function_name(ir))?;
    let (arguments, results) = (step.args_interchange(ir), step.results_interchange(ir));
    let calls = if step.adjust_func_calls(ir) { users(ir, module, function) } else { Vec::new() };
    permute_signature(&mut run.rewriter(), function, arguments, results, &calls)?;
    run.set(step.transformed_module(run.ir), [module]);
    run.set(step.transformed_function(run.ir), [function.0]);
    Ok(())
}

/// The function that the step names, or holds a handle to.
fn callee(run: &Interpreter, step: CastAndCall, place: OpId) -> Outcome<Func> {
    let Some(path) = step.function_name(run.ir) else {
        let function = step.function(run.ir).and_then(|handle| run.single_op(handle));
        let function = function.ok_or_else(|| run.definite("requires a single function to call"))?;
        return run.ir.cast(function).ok_or_else(|| run.definite("invalid non-function callee"));
    };
    let function = run.ir.resolve_symbol(place, path).and_then(|symbol| run.ir.cast(symbol));
    function.ok_or_else(|| run.definite(format!("unresolved symbol {}", SymbolRef::encode(path))))
}

fn cast_and_call(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, ir) = (CastAndCall(op), &*run.ir);
    let [inputs, outputs] =
        [step.inputs(ir), step.outputs(ir)].map(|handle| handle.map(|handle| run.values(handle)).unwrap_or_default());
    let place = run
        .single_op(step.insertion_point(ir))
        .ok_or_else(|| run.silenceable("Only one op can be specified as an insertion point"))?;
    if run.parent_op(place).is_none() {
        return Err(run.refuse(place, "the insertion point has no parent, so no call can stand beside it"));
    }
    let (function, side) = (callee(run, step, place)?, if step.insert_after(ir) { Side::After } else { Side::Before });
    if let Some(other) = ir.children(op).find(|&converter| !ir.is::<CastShapeDynamicDims>(converter)) {
        return Err(run.unsupported(format_args!("`{}` in `transform.func.cast_and_call`", ir.name(other))));
    }
    let trusts = |converter: OpId| CastShapeDynamicDims(converter).ignore_dynamic_info(ir);
    let casts = ir.children(op).map(|converter| if trusts(converter) { Casts::Any } else { Casts::Safe }).max();
    let call = call_at(&mut run.rewriter(), function, (side, place), &inputs, &outputs, casts.unwrap_or(Casts::None))?;
    run.set(step.result(run.ir), [call.0]);
    Ok(())
}
