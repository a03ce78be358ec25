//! Affine expressions, maps and integer sets.

mod build;
mod expr;
mod map;
mod print;
mod simplify;
#[cfg(test)]
mod tests;

pub use expr::{AffineExpr, BinaryOp, ExprKind, Interval, gcd};
pub use map::{AffineMap, IntegerSet, invert_permutation, is_permutation, permute};
pub use print::Piece;
pub use simplify::LinearForm;
