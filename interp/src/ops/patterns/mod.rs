//! The ops that name sets of patterns, one module for each dialect.

pub mod conversion;
pub mod linalg;
pub mod memref;
pub mod scf;
pub mod tensor;
pub mod vector;
