//! Dialect conversion: rewrites ops until a target calls them legal, or says why that cannot be done.
//!
//! Patterns change the IR at once, bridging old and new types with casts, and the journal takes back what leads
//! nowhere.

mod casts;
mod legalize;
pub mod llvm;
pub mod structural;

use std::ops::{Deref, DerefMut};

use handhold_ir::{Diagnostic, Ir, OpId, Rewriter, Type, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

pub use legalize::convert;

use crate::Limits;
use crate::passes::Pass;

pub(crate) const PASSES: &[Pass] = &[Pass::new("reconcile-unrealized-casts", |rewriter, op, _, _| {
    casts::reconcile(rewriter, &rewriter.pre_order(op));
    Ok(())
})];

pub struct Conversion<'a> {
    pub target: Target<'a>,
    pub patterns: Vec<&'static ConversionPattern>,
    pub types: &'a TypeConverter,
    pub limits: Limits,
}

/// What may be left. A word on an op overrides one on its dialect.
#[derive(Default)]
pub struct Target<'a> {
    pub legal_ops: Vec<&'a str>,
    pub illegal_ops: Vec<&'a str>,
    pub legal_dialects: Vec<&'a str>,
    pub illegal_dialects: Vec<&'a str>,
    /// Ops that nothing is said of may stay.
    pub is_partial: bool,
    /// The ops of all other dialects are legal.
    pub only_dialect: Option<&'a str>,
}

/// Builds what turns a value into one of the type, in place of a cast. What it builds is legalized in turn.
pub type Materializer = fn(&mut Rewriter, ValueId, Type) -> Option<ValueId>;

pub struct TypeConverter {
    pub convert: Box<dyn Fn(Type) -> Result<Type, Refusal>>,
    /// Without one, the casts that are needed in the end stay.
    pub materialize: Option<Materializer>,
}

pub struct ConversionPattern {
    pub name: &'static str,
    pub applies: fn(&Ir, OpId) -> bool,
    /// For a pattern that only changes types: the op is legal when those of these values are.
    pub retyped: Option<fn(&Ir, OpId) -> Vec<ValueId>>,
    pub rewrite: fn(&mut Converter, OpId) -> Result<(), Refusal>,
}

/// Why a pattern did nothing.
pub enum Refusal {
    NoConversion(Type),
    Because(String),
    /// `mlir-opt` would go on, so this must not pass for a failure of the input.
    Unsupported(String),
    /// A verifier or another rewrite has refused.
    Error(Diagnostic),
}

impl From<Diagnostic> for Refusal {
    fn from(error: Diagnostic) -> Refusal {
        Refusal::Error(error)
    }
}

/// A rewriter that knows how types change.
pub struct Converter<'a, 'ir> {
    rewriter: &'a mut Rewriter<'ir>,
    types: &'a TypeConverter,
    /// The casts that it has made, some of which may have been taken back.
    casts: Vec<OpId>,
    /// For each module that got new symbols, the names of its unregistered ops, which take a scan to find.
    undeclared_names: FxHashMap<OpId, FxHashSet<&'static str>>,
}

impl<'ir> Deref for Converter<'_, 'ir> {
    type Target = Rewriter<'ir>;

    fn deref(&self) -> &Rewriter<'ir> {
        self.rewriter
    }
}

impl DerefMut for Converter<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.rewriter
    }
}
