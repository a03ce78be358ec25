//! The sets of `vector` patterns that `transform.apply_patterns` can name.

use handhold_ir::attributes::codec::{Bool, I64};
use handhold_ir::{Diagnostic, Ir, OpId, enum_attr, ops};
use handhold_rewrites::vector::*;

use crate::Patterns;

enum_attr! {
    pub enum ContractLowering: i32 {
        Dot => "dot", Intrinsic => "llvmintr", OuterProduct => "outerproduct", ParallelArith => "parallelarith",
    }
}

enum_attr! {
    pub enum ReductionLowering: i32 { InnerParallel => "innerparallel", InnerReduction => "innerreduction" }
}

enum_attr! {
    pub enum TransposeLowering: i32 {
        Elementwise => "eltwise", Intrinsic => "llvmintr", Shuffle1D => "shuffle_1d", Shuffle16x16 => "shuffle_16x16",
    }
}

enum_attr! {
    pub enum TransferSplit: i32 {
        None => "none", VectorTransfer => "vector-transfer", LinalgCopy => "linalg-copy", ForceInBounds => "force-in-bounds",
    }
}

ops! {
    CastAwayVectorLeadingOneDim = "transform.apply_patterns.vector.cast_away_vector_leading_one_dim",
    RankReducingSubviewPatterns = "transform.apply_patterns.vector.rank_reducing_subview_patterns",
    DropUnitDimsWithShapeCast = "transform.apply_patterns.vector.drop_unit_dims_with_shape_cast",
    DropInnerMostUnitDimsFromXferOps = "transform.apply_patterns.vector.drop_inner_most_unit_dims_from_xfer_ops",
    TransferPermutationPatterns = "transform.apply_patterns.vector.transfer_permutation_patterns" [.with(&sets![permutations::PATTERNS])],
    LowerBitcast = "transform.apply_patterns.vector.lower_bitcast",
    LowerBroadcast = "transform.apply_patterns.vector.lower_broadcast",
    LowerCreateMask = "transform.apply_patterns.vector.lower_create_mask",
    LowerMasks = "transform.apply_patterns.vector.lower_masks",
    LowerMaskedTransfers = "transform.apply_patterns.vector.lower_masked_transfers",
    MaterializeMasks = "transform.apply_patterns.vector.materialize_masks",
    LowerOuterproduct = "transform.apply_patterns.vector.lower_outerproduct" [.with(&sets![contractions::OUTER_PRODUCTS])],
    LowerGather = "transform.apply_patterns.vector.lower_gather",
    UnrollFromElements = "transform.apply_patterns.vector.unroll_from_elements",
    UnrollToElements = "transform.apply_patterns.vector.unroll_to_elements",
    LowerScan = "transform.apply_patterns.vector.lower_scan",
    LowerShapeCast = "transform.apply_patterns.vector.lower_shape_cast",
    LowerInterleave = "transform.apply_patterns.vector.lower_interleave",
    InterleaveToShuffle = "transform.apply_patterns.vector.interleave_to_shuffle",
    RewriteNarrowTypes = "transform.apply_patterns.vector.rewrite_narrow_types",
    FoldArithExtension = "transform.apply_patterns.vector.fold_arith_extension" [.with(&sets![to_contract::EXTENSIONS])],
    ElementwiseToVector = "transform.apply_patterns.vector.elementwise_to_vector",
    ReductionToContract = "transform.apply_patterns.vector.reduction_to_contract" [.with(&sets![to_contract::PATTERNS, sink::PATTERNS])],
    SinkOps = "transform.apply_patterns.vector.sink_ops" [.with(&sets![sink::PATTERNS])],
    SinkMemOps = "transform.apply_patterns.vector.sink_mem_ops" [.with(&sets![sink::MEMORY])]
    {} [.format(" attrs")]

    LowerContraction = "transform.apply_patterns.vector.lower_contraction"
    { lowering_strategy: default_attr(ContractLowering, ContractLowering::OuterProduct) }
    [.format(" {?lowering_strategy = $lowering_strategy?} attrs").with(&Patterns(|ir, op, set| {
        set.add(match LowerContraction(op).lowering_strategy(ir) {
            ContractLowering::Dot => contractions::TO_DOT_PRODUCTS,
            ContractLowering::OuterProduct => contractions::TO_OUTER_PRODUCTS,
            ContractLowering::ParallelArith => contractions::TO_ELEMENTWISE,
            ContractLowering::Intrinsic => return Err(needs_llvm(ir, op)),
        });
        Ok(())
    }))]

    LowerMultiReduction = "transform.apply_patterns.vector.lower_multi_reduction"
    { lowering_strategy: default_attr(ReductionLowering, ReductionLowering::InnerParallel) }
    [.format(" {?lowering_strategy = $lowering_strategy?} attrs").with(&Patterns(|ir, op, set| {
        set.add(match LowerMultiReduction(op).lowering_strategy(ir) {
            ReductionLowering::InnerParallel => reductions::INNER_PARALLEL,
            ReductionLowering::InnerReduction => reductions::INNER_REDUCTION,
        });
        Ok(())
    }))]

    LowerTranspose = "transform.apply_patterns.vector.lower_transpose" {
        lowering_strategy: default_attr(TransposeLowering, TransposeLowering::Elementwise),
        avx2_lowering_strategy: default_attr(Bool, false),
    } [.format(" {*lowering_strategy = $lowering_strategy*} {*avx2_lowering_strategy = $avx2_lowering_strategy*} attrs")]

    LowerTransfer = "transform.apply_patterns.vector.lower_transfer"
    { max_transfer_rank: default_attr(I64, 1) } [.format(" {?max_transfer_rank = $max_transfer_rank?} attrs")]

    TransferToScf = "transform.apply_patterns.vector.transfer_to_scf"
    { max_transfer_rank: default_attr(I64, 1), full_unroll: default_attr(Bool, false) }
    [.format(" {*max_transfer_rank = $max_transfer_rank*} {*full_unroll = $full_unroll*} attrs")]

    SplitTransferFullPartial = "transform.apply_patterns.vector.split_transfer_full_partial"
    { split_transfer_strategy: default_attr(TransferSplit, TransferSplit::LinalgCopy) }
    [.format(" {?split_transfer_strategy = $split_transfer_strategy?} attrs")]
}

fn needs_llvm(ir: &Ir, op: OpId) -> Diagnostic {
    Diagnostic::unsupported(ir.loc(op), "lowering to LLVM intrinsics")
}
