//! How the results of a rewriting op relate to its operands. The static check reasons from this; a run does not.

/// Where the ops of one result come from.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Origin {
    /// The ops of this operand; if that is consumed, a fresh handle to them.
    Same(usize),
    /// Ops that are nested in those of this operand.
    Inside(usize),
    /// New ops where those of this operand were.
    Replaces(usize),
    /// New ops inside those of this operand.
    MadeInside(usize),
    /// New loops of this name where the first operand was. Several such results nest, outermost first.
    /// With an empty name, they are `scf.for` or `scf.forall`.
    Loop(&'static str),
    /// Tiles of the first operand's ops, directly inside the innermost of those loops.
    Tile,
    /// New ops of this name in their place, or directly inside that loop.
    Becomes(&'static str),
    /// New ops of this name, somewhere in the payload.
    Elsewhere(&'static str),
    Unknown,
}

/// An interface: the origin of each of the op's result fields. Without it, the results of an op that consumes its first
/// operand replace that, and those of any other op are unknown.
pub struct Derives(pub &'static [Origin]);
