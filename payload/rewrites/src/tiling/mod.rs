//! Tiling and fusion, written once over the [`Tileable`] interface.

mod aggregates;
mod consumers;
mod containing;
mod loops;
mod pad;
mod producers;
mod reduction;
mod relayout;
mod sizes;
mod split;
mod structured;

pub use consumers::{FusedConsumer, first_consumer, fuse_consumer};
pub use containing::{Fused, fuse_into_containing_op};
use handhold_dialects::affine::Max;
use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::{self, IteratorType, Structured};
use handhold_dialects::{memref, tensor};
use handhold_ir::{Ir, OpId, RegistryBuilder, Result, Rewriter, ValueId};
pub use loops::{LoopKind, Nest, TilingOptions, tile};
pub use producers::tile_and_fuse;
pub use reduction::{PartialReduction, tile_reduction};
pub use sizes::{build_continuous_tile_sizes, build_multi_tile_sizes, continuous_tile_sizes, multi_tile_sizes};
pub use split::split;

use crate::build::{Build, d, s};

/// What computes one tile of an op.
#[derive(Clone, Default, Debug)]
pub struct Tiled {
    pub ops: Vec<OpId>,
    pub values: Vec<ValueId>,
    /// The slices that were taken of the operands, where producers may be fused.
    pub slices: Vec<OpId>,
}

impl Tiled {
    /// For one op. Those of `sliced` that are slices count as such.
    fn of(ir: &Ir, op: OpId, sliced: &[ValueId]) -> Tiled {
        let is_slice = |&op: &OpId| ir.is::<tensor::ExtractSlice>(op) || ir.is::<memref::SubView>(op);
        let slices = sliced.iter().filter_map(|&operand| ir.defining_op(operand)).filter(is_slice).collect();
        Tiled { ops: vec![op], values: ir.results(op).to_vec(), slices }
    }
}

/// Whether the size of a tile had to be kept from going below 0, as that of a spare thread is.
fn may_be_empty(ir: &Ir, size: Index) -> bool {
    size.as_value().is_some_and(|size| ir.defined_by::<Max>(size).is_some())
}

/// The tile of `op`, but at offset 0 in each loop where it is empty. It would otherwise start past the end.
fn anchored(rewriter: &mut Rewriter, tileable: &dyn Tileable, op: OpId, tile: &Slice) -> Slice {
    let mut tile = tile.clone();
    if tile.sizes.iter().any(|&size| may_be_empty(rewriter, size)) {
        for (position, extent) in tileable.domain(rewriter, op).into_iter().enumerate() {
            if may_be_empty(rewriter, tile.sizes[position]) {
                tile.offsets[position] =
                    rewriter.min(&[d(0), d(1) * s(0)], &[tile.offsets[position], tile.sizes[position], extent]);
            }
        }
    }
    tile
}

/// An op that is a nest of loops from 0, any box of which can be computed on its own.
/// New ops go to the rewriter's place.
pub trait Tileable: Sync {
    fn iterators(&self, ir: &Ir, op: OpId) -> Vec<IteratorType>;

    /// The size of each loop.
    fn domain(&self, rewriter: &mut Rewriter, op: OpId) -> Vec<Index>;

    /// Computes the iterations in `tile`.
    fn tile(&self, rewriter: &mut Rewriter, op: OpId, tile: &Slice) -> Result<Tiled>;

    /// As [`Tileable::tile`], but as if `op` wrote to `destinations`.
    fn tile_into(&self, rewriter: &mut Rewriter, op: OpId, destinations: &[ValueId], tile: &Slice) -> Result<Tiled> {
        let copy = loops::clone_into(rewriter, op, destinations);
        self.tile(rewriter, copy, tile).inspect(|_| rewriter.erase_op(copy))
    }

    /// Where, in the result `number`, the value that [`Tileable::tile`] gives for it belongs.
    fn result_position(&self, _: &mut Rewriter, _op: OpId, _number: usize, tile: &Slice) -> Slice {
        tile.clone()
    }

    /// Computes `slice` of the result `number`, which is the one value of the outcome.
    fn tile_of_result(&self, rewriter: &mut Rewriter, op: OpId, _number: usize, slice: &Slice) -> Result<Tiled> {
        self.tile(rewriter, op, slice)
    }

    /// The iterations that read exactly these slices of these operands, by number.
    fn tile_reading(&self, rewriter: &mut Rewriter, op: OpId, _slices: &[(usize, Slice)]) -> Result<Slice> {
        Err(rewriter.op_error(op, "cannot be fused into its producer"))
    }
}

/// The interface that makes an op tileable. Structured ops need none.
pub struct Tiling(pub &'static dyn Tileable);

pub fn tileable(ir: &Ir, op: OpId) -> Option<&'static dyn Tileable> {
    match Structured::of(ir, op) {
        Some(_) => Some(&structured::StructuredTiling),
        None => ir.interface(op).map(|Tiling(tileable)| *tileable),
    }
}

pub(crate) fn register(builder: &mut RegistryBuilder) {
    builder.attach::<tensor::Pad>(&Tiling(&pad::PadTiling));
    builder.attach::<linalg::Pack>(&Tiling(&relayout::PackTiling));
    builder.attach::<linalg::Unpack>(&Tiling(&relayout::UnpackTiling));
    builder.attach::<linalg::Softmax>(&Tiling(&aggregates::SoftmaxTiling));
    builder.attach::<linalg::WinogradFilterTransform>(&Tiling(&aggregates::WinogradTiling));
    builder.attach::<linalg::WinogradInputTransform>(&Tiling(&aggregates::WinogradTiling));
    builder.attach::<linalg::WinogradOutputTransform>(&Tiling(&aggregates::WinogradTiling));
}

/// The size of each loop of a structured op, computed just before it.
pub(crate) fn loop_sizes(rewriter: &mut Rewriter, op: Structured) -> Vec<Index> {
    structured::StructuredTiling.domain(rewriter, op.0)
}
