//! The sets of `scf` patterns that `transform.apply_patterns` can name.

use handhold_ir::ops;

ops! {
    ForLoopCanonicalization = "transform.apply_patterns.scf.for_loop_canonicalization"
    {} [.format(" attrs")]
}
