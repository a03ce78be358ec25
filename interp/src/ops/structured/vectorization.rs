//! Transform ops that vectorize structured ops, and that hoist what vectorization leaves in loops.

use handhold_ir::attributes::codec::{DenseBool, DenseI64};
use handhold_ir::{ops, require};

use crate::ops::declare::{CONSUMED, FUNCTIONAL, verify_sizes};
use crate::types::{OP_HANDLE, OP_HANDLE_OR_PARAM};

ops! {
    Vectorize = "transform.structured.vectorize" {
        target: operand(CONSUMED), vector_sizes: operands(OP_HANDLE_OR_PARAM), static_vector_sizes: implied_attr(DenseI64, &[]),
        vectorize_nd_extract: flag(), assume_dynamic_dims_match_vec_sizes: flag(), create_named_contraction: flag(),
        scalable_sizes: implied_attr(DenseBool, &[]),
    } [.format(" $target {?vector_sizes mixed($vector_sizes, $static_vector_sizes, $scalable_sizes)?} attrs : type(operands)")
        .verify(|ir, op| {
            let (sizes, scalable) = (Vectorize(op).static_vector_sizes(ir).len(), Vectorize(op).scalable_sizes(ir).len());
            require!(sizes == scalable, ir, op, "expected same number of vector sizes ({sizes}) and scalable sizes ({scalable})");
            verify_sizes(ir, op, "vector_sizes", "static_vector_sizes")
        })]

    VectorizeChildrenAndApplyPatterns = "transform.structured.vectorize_children_and_apply_patterns" {
        target: operand(CONSUMED), fold_type_extensions_into_contract: flag(), vectorize_padding: flag(),
        vectorize_nd_extract: flag(), flatten_1d_depthwise_conv: flag(), disable_multi_reduction_to_contract_patterns: flag(),
        disable_transfer_permutation_map_lowering_patterns: flag(), transformed: result(OP_HANDLE),
    } [.format(FUNCTIONAL)]

    HoistRedundantVectorTransfers = "transform.structured.hoist_redundant_vector_transfers"
    { target: operand(CONSUMED), verify_non_zero_trip: flag(), transformed: result(OP_HANDLE) } [.format(FUNCTIONAL)]

    HoistRedundantVectorBroadcasts = "transform.structured.hoist_redundant_vector_broadcasts"
    { target: operand(CONSUMED), transformed: result(OP_HANDLE) } [.format(FUNCTIONAL)]
}
