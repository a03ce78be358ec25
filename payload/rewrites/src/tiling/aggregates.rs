//! The tiles of softmax and of the Winograd transforms.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::{IteratorType, Softmax, WinogradFilterTransform, WinogradInputTransform};
use handhold_ir::{Ir, OpId, Result, Rewriter};

use super::{Tileable, Tiled};
use crate::build::{Build, d};

/// `op` on these slices of its input and its output.
fn on_slices(rewriter: &mut Rewriter, op: OpId, slices: [&Slice; 2]) -> Tiled {
    let operands = [0, 1].map(|number| rewriter.slice(rewriter.operands(op)[number], slices[number]));
    let new = rewriter.clone_with_operands(op, &operands);
    Tiled::of(rewriter, new, &operands)
}

pub(super) struct SoftmaxTiling;

impl Tileable for SoftmaxTiling {
    fn iterators(&self, ir: &Ir, op: OpId) -> Vec<IteratorType> {
        let kind = |dim| {
            if dim as i64 == Softmax(op).dimension(ir) { IteratorType::Reduction } else { IteratorType::Parallel }
        };
        (0..ir.ty(Softmax(op).input(ir)).rank()).map(kind).collect()
    }

    fn domain(&self, rewriter: &mut Rewriter, op: OpId) -> Vec<Index> {
        rewriter.dims(Softmax(op).input(rewriter))
    }

    fn tile(&self, rewriter: &mut Rewriter, op: OpId, tile: &Slice) -> Result<Tiled> {
        let position = self.result_position(rewriter, op, 0, tile);
        Ok(on_slices(rewriter, op, [&position, &position]))
    }

    /// MLIR gives these slices a constant operand for an offset of 0.
    fn result_position(&self, rewriter: &mut Rewriter, _: OpId, _: usize, tile: &Slice) -> Slice {
        Slice::new(Index::from_values(&rewriter.index_values(&tile.offsets)), tile.sizes.clone())
    }
}

/// The loops of a Winograd transform are the dimensions of its operand of rank 6, or of the filter.
pub(super) struct WinogradTiling;

fn slice_of(ranges: &[(Index, Index)]) -> Slice {
    let (offsets, sizes) = ranges.iter().copied().unzip();
    Slice::new(offsets, sizes)
}

/// The slice of the input (0) or of the output (1) for a tile.
fn winograd_slice(rewriter: &mut Rewriter, op: OpId, operand: usize, tile: &Slice) -> Slice {
    let (m, r) = WinogradFilterTransform(op).fmr(rewriter).sizes();
    let shape = rewriter.ty(rewriter.operands(op)[operand]).shape();
    let (looped, whole) =
        (|dim: usize| (tile.offsets[dim], tile.sizes[dim]), |dim: usize| (Index::ZERO, Index::Static(shape[dim])));
    if rewriter.is::<WinogradFilterTransform>(op) {
        return slice_of(&if operand == 0 {
            [looped(0), whole(1), whole(2), looped(3)]
        } else {
            [whole(0), whole(1), looped(3), looped(0)]
        });
    }
    if shape.len() == 6 {
        return slice_of(&[whole(0), whole(1), looped(2), looped(3), looped(4), looped(5)]);
    }
    let (tiles, overlap) =
        (rewriter.ty(rewriter.operands(op)[1 - operand]).shape(), if operand == 0 { r - 1 } else { 0 });
    let offsets = [0, 1].map(|axis| if tiles[axis] == 1 { d(0) } else { d(0) * m });
    let offsets = [0, 1].map(|axis| Index::Dynamic(rewriter.apply_op(offsets[axis], &[tile.offsets[2 + axis]])));
    let sizes = [0, 1].map(|axis| Index::Dynamic(rewriter.apply_op(d(0) * m + overlap, &[tile.sizes[2 + axis]])));
    // An axis that is not transformed has one element for each tile.
    let plain = [0, 1].map(|axis| tile.sizes[2 + axis].folded_from(rewriter, 1));
    let spatial = |axis: usize| (offsets[axis], if tiles[axis] == 1 { plain[axis] } else { sizes[axis] });
    slice_of(&[looped(4), spatial(0), spatial(1), looped(5)])
}

impl Tileable for WinogradTiling {
    fn iterators(&self, ir: &Ir, op: OpId) -> Vec<IteratorType> {
        vec![IteratorType::Parallel; if ir.is::<WinogradFilterTransform>(op) { 4 } else { 6 }]
    }

    fn domain(&self, rewriter: &mut Rewriter, op: OpId) -> Vec<Index> {
        rewriter.dims(rewriter.operands(op)[usize::from(rewriter.is::<WinogradInputTransform>(op))])
    }

    fn tile(&self, rewriter: &mut Rewriter, op: OpId, tile: &Slice) -> Result<Tiled> {
        let tile = super::anchored(rewriter, self, op, tile);
        let slices = [0, 1].map(|operand| winograd_slice(rewriter, op, operand, &tile));
        Ok(on_slices(rewriter, op, slices.each_ref()))
    }

    fn result_position(&self, rewriter: &mut Rewriter, op: OpId, _: usize, tile: &Slice) -> Slice {
        winograd_slice(rewriter, op, 1, tile)
    }

    fn tile_of_result(&self, rewriter: &mut Rewriter, op: OpId, _: usize, _: &Slice) -> Result<Tiled> {
        Err(rewriter.op_error(op, "cannot be fused into its consumer"))
    }
}
