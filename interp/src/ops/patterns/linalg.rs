//! The sets of `linalg` patterns that `transform.apply_patterns` can name.

use crate::Patterns;
use handhold_ir::attributes::codec::Bool;
use handhold_ir::ops;
use handhold_rewrites::vectorize::padding;
use handhold_rewrites::{canonicalize, linalg, tensor};

ops! {
    EraseUnnecessaryInputs = "transform.apply_patterns.linalg.erase_unnecessary_inputs"
        [.with(&sets![linalg::patterns::ERASE_UNNECESSARY_INPUTS])],
    DecomposePackUnpack = "transform.apply_patterns.linalg.decompose_pack_unpack"
        [.with(&sets![linalg::one_tile::DECOMPOSE])],
    DecomposePad = "transform.apply_patterns.linalg.decompose_pad" [.with(&sets![tensor::patterns::DECOMPOSE_PAD])],
    FoldUnitExtentDimsViaReshapes = "transform.apply_patterns.linalg.fold_unit_extent_dims_via_reshapes"
        [.with(&sets![linalg::unit_dims::BY_RESHAPES])],
    FoldUnitExtentDimsViaSlices = "transform.apply_patterns.linalg.fold_unit_extent_dims_via_slices"
        [.with(&sets![linalg::unit_dims::BY_SLICES])],
    TilingCanonicalization = "transform.apply_patterns.linalg.tiling_canonicalization" [.with(&Patterns(|_, _, set| {
        canonicalize::AFTER_TILING.iter().for_each(|patterns| set.add(patterns));
        Ok(())
    }))],
    FoldAddIntoDest = "transform.apply_patterns.linalg.fold_add_into_dest"
        [.with(&sets![linalg::patterns::FOLD_ADD_INTO_DEST])],
    PadVectorization = "transform.apply_patterns.linalg.pad_vectorization" [.with(&sets![padding::PATTERNS])]
    {} [.format(" attrs")]

    /// As in `mlir-opt`, `fold_single_use_only` changes nothing.
    FoldPackUnpackIntoEmpty = "transform.apply_patterns.linalg.fold_pack_unpack_into_empty"
        [.with(&sets![linalg::patterns::FOLD_RELAYOUT_OF_EMPTY])]
    { fold_single_use_only: default_attr(Bool, false) } [.format(" attrs")]
}
