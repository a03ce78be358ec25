//! The program being transformed. This crate knows nothing of handles or of any one dialect.

pub mod affine;
pub mod attributes;
mod diagnostic;
mod intern;
mod location;
pub mod syntax;
pub mod types;

pub use attributes::{Attr, AttrKind, Dict};
pub use diagnostic::{Diagnostic, Note, Result, Severity};
pub use intern::Name;
pub use location::{Loc, LocKind};
pub use types::{DYNAMIC, Type, TypeKind};

/// Runs one level of a recursion whose depth the input decides, growing the stack first if it is nearly used up.
pub fn recurse<R>(level: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(256 << 10, 4 << 20, level)
}
