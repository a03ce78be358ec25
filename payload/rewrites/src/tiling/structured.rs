//! The tiles of a structured op: the same op, on slices of its operands.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::{IteratorType, Structured};
use handhold_ir::affine::{AffineExpr, AffineMap, BinaryOp, ExprKind};
use handhold_ir::{Ir, OpId, Point, Result, Rewriter, ValueId, require};

use super::loops::operands_into;
use super::{Tileable, Tiled};
use crate::bounds::is_multiple;
use crate::build::{Build, d, s};

pub(super) struct StructuredTiling;

/// A tile, with the last index in it of each loop, counted from the tile's start.
pub(super) struct ClosedTile<'a> {
    tile: &'a Slice,
    last: Vec<Index>,
}

impl<'a> ClosedTile<'a> {
    pub(super) fn new(rewriter: &mut Rewriter, tile: &'a Slice) -> Self {
        ClosedTile { tile, last: tile.sizes.iter().map(|&size| rewriter.apply(d(0) - 1, &[size])).collect() }
    }

    fn moves(&self, ir: &Ir, expr: AffineExpr) -> bool {
        expr.any(|part| part.as_dim().is_some_and(|position| !self.tile.sizes[position].is(ir, 0)))
    }

    fn may_be_empty(&self, ir: &Ir, expr: AffineExpr) -> bool {
        expr.any(|part| part.as_dim().is_some_and(|position| super::may_be_empty(ir, self.tile.sizes[position])))
    }

    /// What the tile reaches of `operand`, through `map`.
    pub(super) fn image(&self, rewriter: &mut Rewriter, operand: ValueId, map: AffineMap) -> Slice {
        let range = |(dim, &expr): (usize, &AffineExpr)| {
            if !self.moves(rewriter, expr) {
                return (Index::ZERO, rewriter.dim(operand, dim));
            }
            let origin = expr.evaluate_with(&|_| Some(0)).unwrap_or(0);
            let offset = rewriter.apply(expr - origin, &self.tile.offsets);
            let size = match rewriter.apply(expr, &self.last) {
                Index::Static(last) => Index::Static(last.saturating_add(1)),
                last => rewriter.apply(s(0) + 1, &[last]),
            };
            if expr.as_dim().is_some() || !self.may_be_empty(rewriter, expr) {
                return (offset, size);
            }
            // The window of an empty tile still has a size, which may be negative, and may start past the end.
            let (size, extent) = (rewriter.max(&[d(0), d(1)], &[Index::ZERO, size]), rewriter.dim(operand, dim));
            (rewriter.min(&[d(0), d(1) - d(2)], &[offset, extent, size]), size)
        };
        let (offsets, sizes) = map.results().iter().enumerate().map(range).unzip();
        Slice::new(offsets, sizes)
    }

    /// Slices what stands for the first operands of `op`. One that is the same for all tiles stays whole, unless it is
    /// written.
    pub(super) fn slice_operands(
        &self,
        rewriter: &mut Rewriter,
        op: Structured,
        operands: Vec<ValueId>,
    ) -> Result<Vec<ValueId>> {
        let (first_init, mut slices) = (op.inputs(rewriter).len(), Vec::with_capacity(operands.len()));
        for (number, (&operand, map)) in operands.iter().zip(op.maps(rewriter)).enumerate() {
            let ty = rewriter.ty(operand);
            let is_sliced = map.results().iter().any(|&expr| self.moves(rewriter, expr))
                || (number >= first_init && ty.is_tensor());
            let is_shiftable = map.results().iter().all(|&expr| self.commutes_with_shift(rewriter, expr));
            require!(
                is_shiftable,
                rewriter,
                op,
                "cannot be tiled: a tile of operand #{number} is not a slice under {map}"
            );
            let has_strides = !is_sliced || !ty.is_memref() || ty.strides_and_offset().is_some();
            require!(has_strides, rewriter, op, "cannot be tiled: operand #{number} has no strided layout");
            slices.push(is_sliced.then(|| self.image(rewriter, operand, map)));
        }
        let take =
            |(operand, slice): (ValueId, Option<Slice>)| slice.map_or(operand, |slice| rewriter.slice(operand, &slice));
        Ok(operands.into_iter().zip(slices).map(take).collect())
    }

    /// Whether `expr` grows with each loop, and `expr(offset + i)` is `expr(offset) + expr(i) - expr(0)` in this tile.
    fn commutes_with_shift(&self, ir: &Ir, expr: AffineExpr) -> bool {
        !expr.any(|part| match part.kind() {
            ExprKind::Binary(BinaryOp::Add, ..) => false,
            ExprKind::Binary(BinaryOp::Mul, _, factor) => factor.as_constant().is_none_or(|factor| factor < 0),
            ExprKind::Binary(op, dividend, _) => period(part).is_none_or(|period| {
                dividend.any(|leaf| leaf.as_dim().is_some_and(|position| !self.is_aligned(ir, op, position, period)))
            }),
            _ => false,
        })
    }

    /// Whether the tile starts with a period of the loop at `position`. A remainder must also peak at its last index.
    fn is_aligned(&self, ir: &Ir, op: BinaryOp, position: usize, period: i64) -> bool {
        let peaks_last = self.tile.sizes[position].constant(ir).is_some_and(|size| size < period || size % period == 0);
        let offset = self.tile.offsets[position];
        (op != BinaryOp::Mod || peaks_last) && (offset.is(ir, 0) || is_multiple(ir, offset, Index::Static(period)))
    }
}

/// The product of the divisors in `expr`, if they are all positive numbers.
fn period(expr: AffineExpr) -> Option<i64> {
    let mut product = Some(1i64);
    expr.walk(&mut |part| {
        if let ExprKind::Binary(BinaryOp::Mod | BinaryOp::FloorDiv | BinaryOp::CeilDiv, _, divisor) = part.kind() {
            product = product.and_then(|product| product.checked_mul(divisor.as_constant().filter(|&by| by > 0)?));
        }
    });
    product
}

/// Makes each `linalg.index` of a tile give the index in the whole op.
pub(super) fn offset_indices(rewriter: &mut Rewriter, op: Structured, offsets: &[Index]) {
    for index in op.index_ops(rewriter) {
        let (local, offset) = (index.result(rewriter), offsets[index.dim(rewriter) as usize]);
        let Some(after) = rewriter.point_after(index.0) else { continue };
        let global = rewriter.at(after, |rewriter| {
            let global = rewriter.apply(d(0) + d(1), &[local.into(), offset]);
            rewriter.index_value(global)
        });
        let sum = rewriter.defining_op(global);
        if global != local {
            rewriter.replace_uses_if(local, global, |_, at| Some(at.op) != sum);
        }
    }
}

impl Tileable for StructuredTiling {
    fn iterators(&self, ir: &Ir, op: OpId) -> Vec<IteratorType> {
        Structured(op).iterators(ir)
    }

    fn domain(&self, rewriter: &mut Rewriter, op: OpId) -> Vec<Index> {
        let dims: Vec<_> = Structured(op).indexed_dims(rewriter).collect();
        rewriter.at(Point::Before(op), |rewriter| {
            let sizes: Vec<Index> = dims.iter().map(|&(operand, dim, _)| rewriter.dim(operand, dim)).collect();
            let sources =
                (0..).map_while(|position| dims.iter().position(|(.., expr)| expr.as_dim() == Some(position)));
            sources.map(|source| rewriter.apply(d(0), &[sizes[source]])).collect()
        })
    }

    fn tile(&self, rewriter: &mut Rewriter, op: OpId, tile: &Slice) -> Result<Tiled> {
        self.tile_into(rewriter, op, &[], tile)
    }

    fn tile_into(&self, rewriter: &mut Rewriter, op: OpId, destinations: &[ValueId], tile: &Slice) -> Result<Tiled> {
        let whole = operands_into(rewriter, op, destinations);
        let operands = ClosedTile::new(rewriter, tile).slice_operands(rewriter, Structured(op), whole)?;
        let tiled = rewriter.clone_with_operands(op, &operands);
        offset_indices(rewriter, Structured(tiled), &tile.offsets);
        Ok(Tiled::of(rewriter, tiled, &operands))
    }

    fn result_position(&self, rewriter: &mut Rewriter, op: OpId, number: usize, tile: &Slice) -> Slice {
        let (init, map) = (rewriter.inits(op)[number], Structured(op).result_map(rewriter, number));
        ClosedTile::new(rewriter, tile).image(rewriter, init, map)
    }

    fn tile_reading(&self, rewriter: &mut Rewriter, op: OpId, slices: &[(usize, Slice)]) -> Result<Slice> {
        let (mut tile, maps) = (Slice::at_origin(self.domain(rewriter, op)), Structured(op).maps(rewriter));
        let mut is_set = vec![false; tile.sizes.len()];
        for (number, slice) in slices {
            let loops = maps[*number].dim_positions().filter(|_| maps[*number].is_projected_permutation());
            let loops = loops
                .ok_or_else(|| rewriter.op_error(op, format_args!("must index operand #{number} by plain loops")))?;
            for (dim, position) in loops.into_iter().enumerate() {
                let agrees = tile.offsets[position].equals(rewriter, slice.offsets[dim])
                    && tile.sizes[position].equals(rewriter, slice.sizes[dim]);
                require!(
                    agrees || !is_set[position],
                    rewriter,
                    op,
                    "gets different tiles of loop {position} from its operands"
                );
                (tile.offsets[position], tile.sizes[position], is_set[position]) =
                    (slice.offsets[dim], slice.sizes[dim], true);
            }
        }
        Ok(tile)
    }

    fn tile_of_result(&self, rewriter: &mut Rewriter, op: OpId, number: usize, slice: &Slice) -> Result<Tiled> {
        let map = Structured(op).result_map(rewriter, number);
        let Some(loops) = map.dim_positions().filter(|_| map.is_projected_permutation()) else {
            let message =
                "unhandled tiled implementation generation when result is not accessed using a permuted projection";
            return Err(rewriter.op_error(op, message));
        };
        let mut tile = Slice::at_origin(self.domain(rewriter, op));
        for (dim, position) in loops.into_iter().enumerate() {
            (tile.offsets[position], tile.sizes[position]) = (slice.offsets[dim], slice.sizes[dim]);
        }
        let tiled = self.tile(rewriter, op, &tile)?;
        Ok(Tiled { values: vec![tiled.values[number]], ..tiled })
    }
}
