//! How the results of a rewriting op relate to its operands.

use handhold_interp::ops::structured::{rewrites, tiling, vectorization};
use handhold_interp::ops::{bufferization, func, loops, passes};
use handhold_ir::{Ir, OpId, RegistryBuilder};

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

/// Whether the op's targets are structured ops, as against the functions around them.
pub(super) fn takes_structured_ops(ir: &Ir, op: OpId) -> bool {
    let gives_target_back = ir.interface(op).is_some_and(|Derives(origins)| origins.contains(&Origin::Same(0)));
    ir.name(op).starts_with("transform.structured.") && !gives_target_back
}

pub fn register(builder: &mut RegistryBuilder) {
    use Origin::{Becomes, Elsewhere, Inside, Loop, MadeInside, Replaces, Same, Tile};
    const FOR: Origin = Loop("scf.for");
    const FORALL: Origin = Loop("scf.forall");
    const SAME: Derives = Derives(&[Same(0)]);
    builder
        .attach::<tiling::TileUsingFor>(&Derives(&[Tile, FOR]))
        .attach::<tiling::TileUsingForall>(&Derives(&[Tile, FORALL]))
        .attach::<tiling::Fuse>(&Derives(&[Tile, Loop("")]))
        .attach::<tiling::MapCopyToThreads>(&Derives(&[FORALL, Tile]))
        .attach::<tiling::TileReductionUsingFor>(&Derives(&[Replaces(0), Becomes("linalg.generic"), Replaces(0), FOR]))
        .attach::<tiling::TileReductionUsingForall>(&Derives(&[
            Replaces(0),
            Becomes("linalg.generic"),
            Replaces(0),
            FORALL,
        ]))
        .attach::<tiling::FuseIntoContainingOp>(&Derives(&[MadeInside(1), Same(1)]))
        .attach::<rewrites::Generalize>(&Derives(&[Becomes("linalg.generic")]))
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
