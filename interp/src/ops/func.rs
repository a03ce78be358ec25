//! Transform ops that call functions and change their signatures.

use handhold_ir::attributes::codec::{DenseI32, SymbolRef};
use handhold_ir::{Blocks, Ir, OpId, Result, Traits, ops, require};

use crate::ops::cleanup::verify_children;
use crate::ops::declare::CONSUMED;
use crate::types::{OP_HANDLE, VALUE_HANDLE};

ops! {
    CastAndCall = "transform.func.cast_and_call" {
        insertion_point: operand(OP_HANDLE), insert_after: flag(), inputs: optional_operand(VALUE_HANDLE),
        outputs: optional_operand(VALUE_HANDLE), function_name: optional_attr(SymbolRef), function: optional_operand(OP_HANDLE),
        result: result(OP_HANDLE), conversions: region(Blocks::AtMostOne),
    } [.traits(Traits::NO_TERMINATOR.union(Traits::GRAPH_REGIONS)).verify(verify_cast_and_call).format(
        "{? $function_name?}{? $function?}{?($inputs)?} {?-> $outputs?} {?after$insert_after|before?} $insertion_point \
        {?$conversions?} attrs : fn-type(operands, results)")]

    ReplaceFuncSignature = "transform.func.replace_func_signature" {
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
