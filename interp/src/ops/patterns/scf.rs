//! The sets of `scf` patterns that `transform.apply_patterns` can name.

use handhold_ir::ops;

ops! {
    ForLoopCanonicalization = "transform.apply_patterns.scf.for_loop_canonicalization"
        [.with(&sets![handhold_rewrites::loops::patterns::FOR_LOOP_CANONICALIZATION])]
    {} [.format(" attrs")]
}
