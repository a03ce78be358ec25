//! The sets of `vector` patterns that `transform.apply_patterns` can name.

use handhold_ir::attributes::codec::{Bool, I64};
use handhold_ir::{Diagnostic, enum_attr, ops};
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
        None => "none", VectorTransfer => "vector-transfer", LinalgCopy => "linalg-copy",
        ForceInBounds => "force-in-bounds",
    }
}

ops! {
    CastAwayVectorLeadingOneDim = "transform.apply_patterns.vector.cast_away_vector_leading_one_dim"
        [.with(&sets![leading_ones::PATTERNS])],
    RankReducingSubviewPatterns = "transform.apply_patterns.vector.rank_reducing_subview_patterns"
        [.with(&sets![unit_views::ALL])],
    DropUnitDimsWithShapeCast = "transform.apply_patterns.vector.drop_unit_dims_with_shape_cast"
        [.with(&sets![unit_dims::PATTERNS])],
    DropInnerMostUnitDimsFromXferOps = "transform.apply_patterns.vector.drop_inner_most_unit_dims_from_xfer_ops"
        [.with(&sets![unit_views::INNERMOST])],
    TransferPermutationPatterns = "transform.apply_patterns.vector.transfer_permutation_patterns"
        [.with(&sets![permutations::PATTERNS])],
    LowerBitcast = "transform.apply_patterns.vector.lower_bitcast" [.with(&sets![unroll::BITCASTS])],
    LowerBroadcast = "transform.apply_patterns.vector.lower_broadcast" [.with(&sets![unroll::BROADCASTS])],
    LowerCreateMask = "transform.apply_patterns.vector.lower_create_mask" [.with(&sets![masks::TO_ROWS])],
    LowerMasks = "transform.apply_patterns.vector.lower_masks" [.with(&sets![masks::TO_ROWS])],
    LowerMaskedTransfers = "transform.apply_patterns.vector.lower_masked_transfers" [.with(&sets![masks::TO_OPERANDS])],
    MaterializeMasks = "transform.apply_patterns.vector.materialize_masks" [.with(&sets![masks::TO_COMPARISONS])],
    LowerOuterproduct = "transform.apply_patterns.vector.lower_outerproduct"
        [.with(&sets![contractions::OUTER_PRODUCTS])],
    LowerGather = "transform.apply_patterns.vector.lower_gather" [.with(&sets![unroll::GATHERS])],
    UnrollFromElements = "transform.apply_patterns.vector.unroll_from_elements" [.with(&sets![unroll::FROM_ELEMENTS])],
    UnrollToElements = "transform.apply_patterns.vector.unroll_to_elements" [.with(&sets![unroll::TO_ELEMENTS])],
    LowerScan = "transform.apply_patterns.vector.lower_scan" [.with(&sets![unroll::SCANS])],
    LowerShapeCast = "transform.apply_patterns.vector.lower_shape_cast" [.with(&sets![unroll::SHAPE_CASTS])],
    LowerInterleave = "transform.apply_patterns.vector.lower_interleave" [.with(&sets![unroll::INTERLEAVES])],
    InterleaveToShuffle = "transform.apply_patterns.vector.interleave_to_shuffle"
        [.with(&sets![unroll::INTERLEAVES_TO_SHUFFLES])],
    RewriteNarrowTypes = "transform.apply_patterns.vector.rewrite_narrow_types" [.with(&sets![narrow::PATTERNS])],
    FoldArithExtension = "transform.apply_patterns.vector.fold_arith_extension"
        [.with(&sets![to_contract::EXTENSIONS])],
    ElementwiseToVector = "transform.apply_patterns.vector.elementwise_to_vector"
        [.with(&sets![to_contract::OUTER_PRODUCTS])],
    ReductionToContract = "transform.apply_patterns.vector.reduction_to_contract"
        [.with(&sets![to_contract::PATTERNS, sink::PATTERNS])],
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
            ContractLowering::Intrinsic => {
                return Err(Diagnostic::unsupported(ir.loc(op), "lowering to LLVM intrinsics"));
            }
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
    } [.format(" {*lowering_strategy = $lowering_strategy*} {*avx2_lowering_strategy = $avx2_lowering_strategy*} attrs")
        .with(&Patterns(|ir, op, set| {
            set.add(match LowerTranspose(op).lowering_strategy(ir) {
                _ if LowerTranspose(op).avx2_lowering_strategy(ir) => {
                    return Err(Diagnostic::unsupported(ir.loc(op), "lowering for AVX2"));
                }
                TransposeLowering::Elementwise => transposes::BY_LANES,
                TransposeLowering::Shuffle1D => transposes::BY_ONE_SHUFFLE,
                TransposeLowering::Shuffle16x16 => transposes::BY_WIDE_SHUFFLES,
                TransposeLowering::Intrinsic => {
                    return Err(Diagnostic::unsupported(ir.loc(op), "lowering to LLVM intrinsics"));
                }
            });
            Ok(())
        }))]

    LowerTransfer = "transform.apply_patterns.vector.lower_transfer"
    { max_transfer_rank: default_attr(I64, 1) } [.format(" {?max_transfer_rank = $max_transfer_rank?} attrs")
        .with(&Patterns(|ir, op, set| {
            set.add_owned(to_loads::patterns(LowerTransfer(op).max_transfer_rank(ir) as usize));
            Ok(())
        }))]

    TransferToScf = "transform.apply_patterns.vector.transfer_to_scf"
    { max_transfer_rank: default_attr(I64, 1), full_unroll: default_attr(Bool, false) }
    [.format(" {*max_transfer_rank = $max_transfer_rank*} {*full_unroll = $full_unroll*} attrs")
        .with(&Patterns(|ir, op, set| {
            let most_dims = TransferToScf(op).max_transfer_rank(ir) as usize;
            if most_dims == 0 {
                return Err(Diagnostic::unsupported(ir.loc(op), "lowering transfers to rank 0"));
            }
            let patterns = if TransferToScf(op).full_unroll(ir) { to_scf::unrolled } else { to_scf::looped };
            set.add_owned(patterns(most_dims));
            set.add(if most_dims == 1 { to_scf::STRIDED } else { &[] });
            Ok(())
        }))]

    SplitTransferFullPartial = "transform.apply_patterns.vector.split_transfer_full_partial"
    { split_transfer_strategy: default_attr(TransferSplit, TransferSplit::LinalgCopy) }
    [.format(" {?split_transfer_strategy = $split_transfer_strategy?} attrs")
        .with(&Patterns(|ir, op, set| {
            set.add(match SplitTransferFullPartial(op).split_transfer_strategy(ir) {
                TransferSplit::None => &[],
                TransferSplit::VectorTransfer => split::BY_TRANSFERS,
                TransferSplit::LinalgCopy => split::BY_COPIES,
                TransferSplit::ForceInBounds => split::FORCE_IN_BOUNDS,
            });
            Ok(())
        }))]
}
