//! The ops that name sets of patterns, one module for each dialect.

/// The [`Patterns`](crate::Patterns) of an op that always stands for the same sets.
macro_rules! sets {
    ($($patterns:expr),+) => {
        $crate::Patterns(|_, _, set| {
            $(set.add($patterns);)+
            Ok(())
        })
    };
}

pub mod conversion;
pub mod linalg;
pub mod memref;
pub mod scf;
pub mod tensor;
pub mod vector;
