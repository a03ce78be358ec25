//! The program being transformed. This crate knows nothing of handles or of any one dialect.

pub mod affine;
pub mod attributes;
pub mod builtin;
mod diagnostic;
mod dominance;
pub mod interfaces;
mod intern;
mod ir;
mod location;
pub mod op;
mod registry;
mod rewriter;
pub mod symbols;
pub mod syntax;
pub mod types;
mod verify;

pub use attributes::{Attr, AttrKind, Dict};
pub use diagnostic::{Details, Diagnostic, Note, Result, Severity};
pub use dominance::{Dominance, DominatorTree};
pub use interfaces::{Folded, Mixed};
pub use intern::Name;
pub use ir::{BlockId, Change, Ir, Mapping, NewOp, OpId, Point, RegionId, Transaction, Use, ValueDef, ValueId};
pub use ir::{List, Marks, UseId, Walk, Watch};
pub use location::{Loc, LocKind};
pub use op::{ANY, Arity, BOOL, Blocks, Effects, Field, FieldKind, INDEX, Op, OpDef, OpState};
pub use op::{Traits, TypeOrigin, TypeRule};
pub use registry::{Dialect, Registry, RegistryBuilder};
pub use rewriter::Rewriter;
pub use types::{DYNAMIC, Type, TypeKind};
pub use verify::{verify, verify_fields, verify_ops, verify_symbol_uses};

/// Runs one level of a recursion whose depth the input decides, growing the stack first if it is nearly used up.
pub fn recurse<R>(level: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(256 << 10, 4 << 20, level)
}
