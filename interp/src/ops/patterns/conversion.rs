//! The patterns and type converters that `transform.apply_conversion_patterns` can name.

use handhold_ir::attributes::codec::{Bool, I64, Str};
use handhold_ir::ops;
use handhold_rewrites::conversion::{llvm, structural};

use crate::ops::conversion::{ConversionPatterns, ConvertedTypes};

ops! {
    FuncToLlvm = "transform.apply_conversion_patterns.func.func_to_llvm"
    [.with(&ConversionPatterns(|_, _| Some(llvm::FUNC)))],
    ScfStructuralConversions = "transform.apply_conversion_patterns.scf.structural_conversions"
    [.with(&ConversionPatterns(|_, _| Some(structural::SCF)))],
    ScfToControlFlow = "transform.apply_conversion_patterns.scf.scf_to_control_flow"
    [.with(&ConversionPatterns(|_, _| Some(handhold_rewrites::lower::SCF_TO_BRANCHES)))]
    {} [.format(" attrs")]

    VectorToLlvm = "transform.apply_conversion_patterns.vector.vector_to_llvm" {
        reassociate_fp_reductions: default_attr(Bool, false), force_32bit_vector_indices: default_attr(Bool, true),
        use_vector_alignment: default_attr(Bool, false),
    } [.format(" attrs")]

    MemrefToLlvmTypeConverter = "transform.apply_conversion_patterns.memref.memref_to_llvm_type_converter" {
        use_aligned_alloc: implied_attr(Bool, false), index_bitwidth: implied_attr(I64, 64),
        use_generic_functions: implied_attr(Bool, false), use_bare_ptr_call_conv: implied_attr(Bool, false),
        data_layout: optional_attr(Str),
    } [.format(" attrs").with(&ConvertedTypes(|ir, op| {
        let width = MemrefToLlvmTypeConverter(op).index_bitwidth(ir);
        let width = width.try_into().ok().filter(|width| (1..=128).contains(width));
        width.filter(|_| MemrefToLlvmTypeConverter(op).data_layout(ir).is_none()).map(llvm::types)
    }))]

    CastShapeDynamicDims = "transform.type_conversion.tensor.cast_shape_dynamic_dims"
    { ignore_dynamic_info: flag() } [.format(" {?ignore_dynamic_info$ignore_dynamic_info?} attrs")]
}
