//! The sets of `memref` patterns that `transform.apply_patterns` can name.

use handhold_ir::attributes::codec::I64;
use handhold_ir::ops;

ops! {
    ExpandOps = "transform.apply_patterns.memref.expand_ops",
    ExpandStridedMetadata = "transform.apply_patterns.memref.expand_strided_metadata",
    ExtractAddressComputations = "transform.apply_patterns.memref.extract_address_computations" [.with(&sets![handhold_rewrites::addresses::PATTERNS])],
    FoldMemrefAliasOps = "transform.apply_patterns.memref.fold_memref_alias_ops" [.with(&sets!(handhold_rewrites::memref::aliases::PATTERNS))],
    ResolveRankedShapedTypeResultDims = "transform.apply_patterns.memref.resolve_ranked_shaped_type_result_dims"
    {} [.format(" attrs")]

    AllocToAlloca = "transform.apply_patterns.memref.alloc_to_alloca"
    { size_limit: optional_attr(I64) } [.format(" {?size_limit($size_limit)?} attrs")]
}
