//! The sets of `linalg` patterns that `transform.apply_patterns` can name.

use handhold_ir::attributes::codec::Bool;
use handhold_ir::ops;
use handhold_rewrites::vectorize::padding;

ops! {
    EraseUnnecessaryInputs = "transform.apply_patterns.linalg.erase_unnecessary_inputs",
    DecomposePackUnpack = "transform.apply_patterns.linalg.decompose_pack_unpack",
    DecomposePad = "transform.apply_patterns.linalg.decompose_pad" [.with(&sets![padding::DECOMPOSITION])],
    FoldUnitExtentDimsViaReshapes = "transform.apply_patterns.linalg.fold_unit_extent_dims_via_reshapes",
    FoldUnitExtentDimsViaSlices = "transform.apply_patterns.linalg.fold_unit_extent_dims_via_slices",
    TilingCanonicalization = "transform.apply_patterns.linalg.tiling_canonicalization",
    FoldAddIntoDest = "transform.apply_patterns.linalg.fold_add_into_dest",
    PadVectorization = "transform.apply_patterns.linalg.pad_vectorization" [.with(&sets![padding::PATTERNS])]
    {} [.format(" attrs")]

    FoldPackUnpackIntoEmpty = "transform.apply_patterns.linalg.fold_pack_unpack_into_empty"
    { fold_single_use_only: default_attr(Bool, false) } [.format(" attrs")]
}
