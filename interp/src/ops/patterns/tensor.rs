//! The sets of `tensor` patterns that `transform.apply_patterns` can name.

use crate::Patterns;
use handhold_ir::attributes::codec::Bool;
use handhold_ir::ops;
use handhold_rewrites::linalg::fold_relayouts;
use handhold_rewrites::tensor::{constants, patterns, reshapes, subsets};
use handhold_rewrites::vector::slices;

ops! {
    DecomposeConcat = "transform.apply_patterns.tensor.decompose_concat" [.with(&sets![patterns::DECOMPOSE_CONCAT])],
    DropRedundantInsertSliceRankExpansion = "transform.apply_patterns.tensor.drop_redundant_insert_slice_rank_expansion"
        [.with(&sets![subsets::REDUNDANT_RANK_EXPANSIONS])],
    FoldTensorSubsetOps = "transform.apply_patterns.tensor.fold_tensor_subset_ops"
        [.with(&sets![slices::PATTERNS, subsets::INSERTIONS])],
    FoldTensorSubsetOpsIntoVectorTransfers =
        "transform.apply_patterns.tensor.fold_tensor_subset_ops_into_vector_transfers"
        [.with(&sets![slices::PATTERNS])],
    MergeConsecutiveInsertExtractSlice = "transform.apply_patterns.tensor.merge_consecutive_insert_extract_slice"
        [.with(&sets![subsets::EXTRACTIONS, subsets::INSERTIONS])],
    ReassociativeReshapeFolding = "transform.apply_patterns.tensor.reassociative_reshape_folding"
        [.with(&sets![reshapes::FOLD_INTO_SLICES])],
    BubbleUpExtractSlice = "transform.apply_patterns.tensor.bubble_up_extract_slice"
        [.with(&sets![reshapes::BUBBLE_UP_SLICES])],
    FoldIntoPackAndUnpack = "transform.apply_patterns.tensor.fold_into_pack_and_unpack"
        [.with(&sets![fold_relayouts::PATTERNS])]
    {} [.format(" attrs")]

    FoldTensorEmpty = "transform.apply_patterns.tensor.fold_tensor_empty" [.with(&Patterns(|ir, op, set| {
        let is_limited = FoldTensorEmpty(op).fold_single_use_only(ir);
        set.add(if is_limited { patterns::FOLD_SINGLE_USE_EMPTY } else { patterns::FOLD_EMPTY });
        Ok(())
    }))]
    { fold_single_use_only: default_attr(Bool, false) } [.format(" attrs")]

    RewriteAsConstant = "transform.apply_patterns.tensor.rewrite_as_constant" [.with(&Patterns(|ir, op, set| {
        set.add(if RewriteAsConstant(op).aggressive(ir) { constants::OF_ALL } else { constants::OF_SOLE_USES });
        Ok(())
    }))]
    { aggressive: flag() } [.format(" {?aggressive$aggressive?} attrs")]
}
