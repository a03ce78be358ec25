//! The canonicalization patterns of `scf` ops.

pub mod branches;
pub mod loops;
pub mod parallel;
pub mod whiles;
