//! How the results of a rewriting op relate to its operands.

use handhold_interp::ops::structured::{rewrites, tiling, vectorization};
use handhold_interp::ops::{bufferization, func, loops, passes};
use handhold_ir::RegistryBuilder;

/// Where the ops of one result come from. In `handhold.toml` it is written as `"same as 0"`, `"inside 1"`,
/// `"replaces 0"` or `"unknown"`.
#[derive(Clone, Copy, PartialEq, Eq, Debug, serde::Deserialize)]
#[serde(try_from = "String")]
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
    Loop(#[serde(skip)] &'static str),
    /// New ops directly inside the innermost of those loops.
    Tile,
    /// New ops of this name, somewhere in the payload.
    Elsewhere(#[serde(skip)] &'static str),
    Unknown,
}

impl TryFrom<String> for Origin {
    type Error = String;

    fn try_from(text: String) -> Result<Origin, String> {
        match text.rsplit_once(' ').and_then(|(relation, operand)| Some((relation, operand.parse().ok()?))) {
            Some(("same as", operand)) => Ok(Origin::Same(operand)),
            Some(("inside", operand)) => Ok(Origin::Inside(operand)),
            Some(("replaces", operand)) => Ok(Origin::Replaces(operand)),
            _ if text == "unknown" => Ok(Origin::Unknown),
            _ => Err(format!("`{text}` is none of `same as N`, `inside N`, `replaces N` and `unknown`")),
        }
    }
}

/// An interface: the origin of each of the op's result fields. Without it, the results of an op that consumes its first
/// operand replace that, and those of any other op are unknown.
pub struct Derives(pub &'static [Origin]);

pub fn register(builder: &mut RegistryBuilder) {
    use Origin::{Elsewhere, Inside, Loop, MadeInside, Replaces, Same, Tile};
    const FOR: Origin = Loop("scf.for");
    const FORALL: Origin = Loop("scf.forall");
    const SAME: Derives = Derives(&[Same(0)]);
    builder
        .attach::<tiling::TileUsingFor>(&Derives(&[Tile, FOR]))
        .attach::<tiling::TileUsingForall>(&Derives(&[Tile, FORALL]))
        .attach::<tiling::Fuse>(&Derives(&[Tile, Loop("")]))
        .attach::<tiling::MapCopyToThreads>(&Derives(&[FORALL, Tile]))
        .attach::<tiling::TileReductionUsingFor>(&Derives(&[Replaces(0), Tile, Replaces(0), FOR]))
        .attach::<tiling::TileReductionUsingForall>(&Derives(&[Replaces(0), Tile, Replaces(0), FORALL]))
        .attach::<tiling::FuseIntoContainingOp>(&Derives(&[MadeInside(1), Same(1)]))
        .attach::<rewrites::ConvertToLoops>(&Derives(&[FOR]))
        .attach::<loops::Outline>(&Derives(&[Elsewhere("func.func"), Replaces(0)]))
        .attach::<loops::Peel>(&SAME)
        .attach::<loops::Pipeline>(&SAME)
        .attach::<loops::Coalesce>(&SAME)
        .attach::<loops::FuseSibling>(&SAME)
        .attach::<loops::ForallToFor>(&Derives(&[FOR]))
        .attach::<loops::ForallToParallel>(&Derives(&[Loop("scf.parallel")]))
        .attach::<loops::ParallelForToNestedFors>(&Derives(&[FOR]))
        .attach::<func::ReplaceFuncSignature>(&Derives(&[Same(0), Inside(0)]))
        .attach::<func::DeduplicateFuncArgs>(&Derives(&[Same(0), Inside(0)]))
        .attach::<passes::ApplyRegisteredPass>(&SAME)
        .attach::<bufferization::OneShotBufferize>(&SAME)
        .attach::<vectorization::VectorizeChildrenAndApplyPatterns>(&SAME)
        .attach::<vectorization::HoistRedundantVectorTransfers>(&SAME)
        .attach::<vectorization::HoistRedundantVectorBroadcasts>(&SAME);
}
