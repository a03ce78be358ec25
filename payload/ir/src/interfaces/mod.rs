//! Behaviour that ops of several dialects share. An interface is a struct of functions, which a definition carries
//! through [`OpDef::with`](crate::OpDef::with) or the registry attaches, and [`Ir::interface`] finds.

mod destination;
mod effects;
mod fold;
mod loops;

use smallvec::SmallVec;

pub use destination::DestinationStyle;
pub use effects::{EffectSink, OpEffects, Speculation};
pub use fold::{ConstantMaker, Fold, Folded, Mixed};
pub use loops::LoopLike;

use crate::op::Verifier;
use crate::{Attr, Ir, OpId, Result, ValueId};

/// Checks the op's references to symbols. It runs after the symbols themselves are verified.
pub struct SymbolUser(pub Verifier);

/// Provided to the registry: checks the discardable attributes whose names start with `prefix`, on any op.
pub struct DialectAttrVerifier {
    pub prefix: &'static str,
    pub verify: fn(&Ir, OpId, &str, Attr) -> Result,
}

/// For an op that only repackages other values, such as a reshape: those values, where a handle to a replaced op looks
/// next for an op of the same kind.
pub struct ReplacementSources(pub fn(&Ir, OpId) -> SmallVec<[ValueId; 2]>);
