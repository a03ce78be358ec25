//! The sets of `memref` patterns that `transform.apply_patterns` can name.

use handhold_ir::attributes::codec::I64;
use handhold_ir::ops;
use handhold_rewrites::memref;

use crate::Patterns;

ops! {
    ExpandOps = "transform.apply_patterns.memref.expand_ops" [.with(&sets![memref::expand::RESHAPES])],
    ExpandStridedMetadata = "transform.apply_patterns.memref.expand_strided_metadata"
        [.with(&sets![memref::expand::METADATA])],
    ExtractAddressComputations = "transform.apply_patterns.memref.extract_address_computations"
        [.with(&sets![memref::addresses::PATTERNS])],
    FoldMemrefAliasOps = "transform.apply_patterns.memref.fold_memref_alias_ops"
        [.with(&sets![memref::aliases::PATTERNS])],
    ResolveRankedShapedTypeResultDims = "transform.apply_patterns.memref.resolve_ranked_shaped_type_result_dims"
    [.with(&sets![handhold_rewrites::shapes::RESOLVE_DIMS])]
    {} [.format(" attrs")]

    AllocToAlloca = "transform.apply_patterns.memref.alloc_to_alloca"
    { size_limit: optional_attr(I64) } [.format(" {?size_limit($size_limit)?} attrs").with(&Patterns(|ir, op, set| {
        // No buffer is below a negative limit.
        let limit = usize::try_from(AllocToAlloca(op).size_limit(ir).unwrap_or(0));
        set.add_owned(limit.map(memref::allocations::to_stack));
        Ok(())
    }))]
}
