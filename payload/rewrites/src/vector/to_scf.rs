//! Lowers transfers of memory to transfers of fewer dimensions, unrolled or in loops, and strided ones to scalar
//! accesses.

use std::ops::Range;

use handhold_dialects::arith::IntPredicate;
use handhold_dialects::vector::facts::Transfer;
use handhold_dialects::vector::*;
use handhold_dialects::{memref, scf};
use handhold_ir::{DYNAMIC, Ir, OpId, Point, Rewriter, Type, ValueId};

use super::build::BuildVector;
use super::transfers::{all_of, choose, on_transfers, on_transfers_with_limit, stack_buffer, unmasked};
use super::{positions, without_outer};
use crate::Pattern;
use crate::arithmetic::times_vscale;
use crate::build::{Build, d};
use crate::edit::{replace, when};

/// Unrolls transfers until they have at most `most_dims` dimensions.
pub fn unrolled(most_dims: usize) -> [Pattern; 2] {
    on_transfers_with_limit("transfer-row-by-row", unroll, most_dims)
}

/// As [`unrolled`], with loops over a buffer on the stack.
pub fn looped(most_dims: usize) -> [Pattern; 2] {
    on_transfers_with_limit("transfer-rows-in-loop", in_loops, most_dims)
}

/// For transfers of one dimension that is not contiguous.
pub static STRIDED: &[Pattern] = &on_transfers("transfer-lane-by-lane", lane_by_lane);

/// A transfer, some of whose outer dimensions are being taken apart.
struct Rows {
    op: OpId,
    whole: Transfer,
    /// How many dimensions go.
    outer: usize,
    padding: Option<ValueId>,
}

impl Rows {
    fn of(ir: &Ir, op: OpId, most_dims: usize) -> Option<Rows> {
        let whole = unmasked(ir, op).filter(|whole| {
            ir.ty(whole.base).is_memref() && ir.ty(whole.base).element() == whole.vector_type.element()
        })?;
        let fixed = dims(whole.vector_type).iter().take_while(|size| !size.1 || most_dims == 0).count();
        let outer = Some(whole.vector_type.rank().checked_sub(most_dims)?.min(fixed)).filter(|&outer| outer > 0)?;
        Some(Rows { op, whole, outer, padding: ir.cast::<TransferRead>(op).map(|read| read.padding(ir)) })
    }

    /// The dimension of memory that the vector's dimension `depth` runs along, unless it is a broadcast.
    fn dim(&self, depth: usize) -> Option<usize> {
        self.whole.map.results()[depth].as_dim()
    }

    /// The mask, whose dimensions are in the order of memory, with those that go moved to the front.
    fn mask(&self, rewriter: &mut Rewriter) -> Option<ValueId> {
        let mask = self.whole.mask?;
        let dims_at = |depths: Range<usize>| depths.filter_map(|depth| self.dim(depth));
        let rank = self.whole.vector_type.rank();
        let mut staying: Vec<usize> = dims_at(self.outer..rank).collect();
        staying.sort_unstable();
        let place_in_mask = |dim: usize| dims_at(0..rank).filter(|&other| other < dim).count() as i64;
        let order: Vec<i64> = dims_at(0..self.outer).chain(staying).map(place_in_mask).collect();
        Some(if order.is_sorted() { mask } else { rewriter.transpose(mask, &order) })
    }

    /// Moves `indices` by `step` along the dimension `depth`. Gives the tests that the row must pass.
    fn advance(
        &self,
        rewriter: &mut Rewriter,
        depth: usize,
        step: ValueId,
        indices: &mut [ValueId],
        mask: Option<ValueId>,
    ) -> Vec<ValueId> {
        let (Some(dim), mut tests) = (self.dim(depth), Vec::new()) else { return Vec::new() };
        let extent = (!self.whole.in_bounds[depth]).then(|| rewriter.dim_value(self.whole.base, dim));
        indices[dim] = rewriter.apply_op(d(0) + d(1), &[indices[dim].into(), step.into()]);
        tests.extend(extent.map(|extent| rewriter.compare(IntPredicate::Sgt, extent, indices[dim])));
        tests.extend(mask.filter(|&mask| rewriter.ty(mask).rank() == 1).map(|mask| lane(rewriter, mask, step)));
        tests
    }

    /// Reads the row at `indices`, or writes `row` there.
    fn transfer(
        &self,
        rewriter: &mut Rewriter,
        indices: &[ValueId],
        mask: Option<ValueId>,
        row: Option<ValueId>,
    ) -> Option<ValueId> {
        let (map, in_bounds) = (
            self.whole.map.with_results(self.whole.map.results()[self.outer..].iter().copied()),
            &self.whole.in_bounds[self.outer..],
        );
        if let Some(row) = row {
            let write = TransferWrite(self.op).edit(rewriter).vector(row).indices(indices).permutation_map(map);
            write.mask(mask).in_bounds(in_bounds).create(rewriter);
            return None;
        }
        let read =
            TransferRead(self.op).edit(rewriter).indices(indices).permutation_map(map).mask(mask).in_bounds(in_bounds);
        Some(read.vector(without_outer(self.whole.vector_type, self.outer)).create(rewriter).vector(rewriter))
    }

    /// Transfers the part of the vector at `position`. A read threads its result through `state`.
    fn unroll(
        &self,
        rewriter: &mut Rewriter,
        position: &[i64],
        indices: &[ValueId],
        mask: Option<ValueId>,
        mut state: Vec<ValueId>,
    ) -> Option<Vec<ValueId>> {
        let depth = position.len();
        if depth == self.outer {
            let row =
                self.padding.is_none().then(|| rewriter.extract(TransferWrite(self.op).vector(rewriter), position));
            let read = self.transfer(rewriter, indices, mask, row);
            return Some(Vec::from_iter(read.map(|row| rewriter.insert_at(row, state[0], position))));
        }
        for index in 0..self.whole.vector_type.shape()[depth] {
            let (mut indices, step) = (indices.to_vec(), rewriter.index_value(index));
            let tests = self.advance(rewriter, depth, step, &mut indices, mask);
            state = guarded(rewriter, &tests, &state, |rewriter| {
                let mask = match mask.filter(|_| self.dim(depth).is_some()) {
                    Some(mask) => (rewriter.ty(mask).rank() > 1).then(|| rewriter.extract(mask, &[index])),
                    None => mask,
                };
                self.unroll(rewriter, &[position, &[index]].concat(), &indices, mask, state.clone())
            })?;
        }
        Some(state)
    }

    /// Transfers between memory and the vector in `data`.
    fn in_loops(&self, rewriter: &mut Rewriter, data: Cell, indices: &[ValueId], mask: Option<Cell>) -> Option<()> {
        let depth = data.indices.len();
        if depth == self.outer {
            let (mask, row) =
                (mask.map(|mask| mask.load(rewriter)), self.padding.is_none().then(|| data.load(rewriter)));
            self.transfer(rewriter, indices, mask, row).into_iter().for_each(|row| data.store(rewriter, row));
            return Some(());
        }
        let (rows, mask_rank) =
            (data.rows(rewriter), mask.as_ref().map(|mask| rewriter.ty(mask.buffer).element().rank()));
        let runs_along_mask = self.dim(depth).is_some();
        let mask_rows =
            mask.as_ref().filter(|_| runs_along_mask && mask_rank > Some(1)).map(|mask| mask.rows(rewriter));
        count_up(rewriter, dims(self.whole.vector_type)[depth], &[], |rewriter, step, _| {
            let (mut indices, row) = (indices.to_vec(), rows.at(step));
            let lanes =
                mask.as_ref().filter(|_| runs_along_mask && mask_rank == Some(1)).map(|mask| mask.load(rewriter));
            let row_mask = if runs_along_mask { mask_rows.map(|rows| rows.at(step)) } else { mask };
            let tests = self.advance(rewriter, depth, step, &mut indices, lanes);
            let Some(test) = all_of(rewriter, &tests) else {
                return self.in_loops(rewriter, row, &indices, row_mask).map(|()| Vec::new());
            };
            choose(rewriter, test, &[], |rewriter, holds| {
                if holds {
                    self.in_loops(rewriter, row.clone(), &indices, row_mask.clone())?;
                } else if let Some(padding) = self.padding {
                    let padding = rewriter.broadcast(padding, rewriter.ty(row.buffer).element());
                    row.store(rewriter, padding);
                }
                Some(Vec::new())
            })
        })
        .map(drop)
    }
}

/// An element of a memref of vectors.
#[derive(Clone)]
struct Cell {
    buffer: ValueId,
    indices: Vec<ValueId>,
}

impl Cell {
    fn new(rewriter: &mut Rewriter, user: OpId, ty: Type, value: Option<ValueId>) -> Option<Cell> {
        let cell = Cell { buffer: stack_buffer(rewriter, user, Type::memref(&[], ty), None)?, indices: Vec::new() };
        value.into_iter().for_each(|value| cell.store(rewriter, value));
        Some(cell)
    }

    fn load(&self, rewriter: &mut Rewriter) -> ValueId {
        memref::Load::build().memref(self.buffer).indices(&self.indices).create(rewriter).result(rewriter)
    }

    fn store(&self, rewriter: &mut Rewriter, value: ValueId) {
        memref::Store::build().value(value).memref(self.buffer).indices(&self.indices).create(rewriter);
    }

    /// The same memory, with the outermost dimension of the vector as one of the memref. It lacks that index.
    fn rows(&self, rewriter: &mut Rewriter) -> Cell {
        let (shape, vector) = (rewriter.ty(self.buffer).shape(), rewriter.ty(self.buffer).element());
        let ty = Type::memref(&[shape, &vector.shape()[..1]].concat(), without_outer(vector, 1));
        Cell {
            buffer: TypeCast::build().source(self.buffer).result(ty).create(rewriter).result(rewriter),
            ..self.clone()
        }
    }

    fn at(&self, index: ValueId) -> Cell {
        Cell { buffer: self.buffer, indices: [&self.indices[..], &[index]].concat() }
    }
}

fn lane(rewriter: &mut Rewriter, vector: ValueId, index: ValueId) -> ValueId {
    Extract::build()
        .source(vector)
        .dynamic_position(&[index])
        .static_position(&[DYNAMIC])
        .create(rewriter)
        .result(rewriter)
}

/// What `body` gives if all of `tests` hold, and otherwise `state`.
fn guarded(
    rewriter: &mut Rewriter,
    tests: &[ValueId],
    state: &[ValueId],
    mut body: impl FnMut(&mut Rewriter) -> Option<Vec<ValueId>>,
) -> Option<Vec<ValueId>> {
    let Some(test) = all_of(rewriter, tests) else { return body(rewriter) };
    choose(
        rewriter,
        test,
        &rewriter.types(state),
        |rewriter, holds| if holds { body(rewriter) } else { Some(state.to_vec()) },
    )
}

/// A loop over the lanes of a dimension. `body` gets the lane and what is carried.
fn count_up(
    rewriter: &mut Rewriter,
    (size, scalable): Extent,
    inits: &[ValueId],
    body: impl FnOnce(&mut Rewriter, ValueId, &[ValueId]) -> Option<Vec<ValueId>>,
) -> Option<Vec<ValueId>> {
    let [zero, mut size, one] = [0, size, 1].map(|number| rewriter.index_value(number));
    if scalable {
        size = times_vscale(rewriter, size);
    }
    let counted = scf::For::new(rewriter, [zero, size, one], inits);
    let (block, step, carried) =
        (counted.body(rewriter), counted.induction_var(rewriter), counted.iter_args(rewriter).to_vec());
    rewriter.last_op(block).into_iter().for_each(|end| rewriter.erase_op(end));
    rewriter.at(Point::End(block), |rewriter| {
        let values = body(rewriter, step, &carried)?;
        Some(scf::Yield::build().values(&values).create(rewriter))
    })?;
    Some(counted.results(rewriter).to_vec())
}

fn unroll(rewriter: &mut Rewriter, op: OpId, most_dims: usize) -> Option<()> {
    let rows = Rows::of(rewriter, op, most_dims.max(1))?;
    positions(&dims(rows.whole.vector_type)[..rows.outer]).map(drop)?;
    let state = Vec::from_iter(rows.padding.map(|padding| rewriter.broadcast(padding, rows.whole.vector_type)));
    let mask = rows.mask(rewriter);
    let results = rows.unroll(rewriter, &[], &rows.whole.indices, mask, state)?;
    replace(rewriter, op, &results)
}

fn in_loops(rewriter: &mut Rewriter, op: OpId, most_dims: usize) -> Option<()> {
    let rows = Rows::of(rewriter, op, most_dims.max(1))?;
    let mask = match rows.mask(rewriter) {
        Some(mask) => Some(Cell::new(rewriter, op, rewriter.ty(mask), Some(mask))?),
        None => None,
    };
    let written = rewriter.cast::<TransferWrite>(op).map(|write| write.vector(rewriter));
    let data = Cell::new(rewriter, op, rows.whole.vector_type, written)?;
    rows.in_loops(rewriter, data.clone(), &rows.whole.indices, mask)?;
    let results = Vec::from_iter(rows.padding.map(|_| data.load(rewriter)));
    replace(rewriter, op, &results)
}

fn lane_by_lane(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let rows = Rows::of(rewriter, op, 0).filter(|rows| rows.outer == 1)?;
    let Transfer { base, map, mask, vector_type, .. } = rows.whole;
    when(
        !(map.is_minor_identity() && rewriter.ty(base).has_unit_inner_stride())
            && (mask.is_none() || rows.dim(0).is_some()),
    )?;
    let start = Vec::from_iter(rows.padding.map(|padding| rewriter.broadcast(padding, vector_type)));
    let results = count_up(rewriter, dims(vector_type)[0], &start, |rewriter, step, state| {
        let mut element = Cell { buffer: base, indices: rows.whole.indices.to_vec() };
        let tests = rows.advance(rewriter, 0, step, &mut element.indices, mask);
        guarded(rewriter, &tests, state, |rewriter| {
            let Some(&vector) = state.first() else {
                let value = lane(rewriter, TransferWrite(op).vector(rewriter), step);
                element.store(rewriter, value);
                return Some(Vec::new());
            };
            let insert = Insert::build().value(element.load(rewriter)).dest(vector).dynamic_position(&[step]);
            Some(vec![insert.static_position(&[DYNAMIC]).create(rewriter).result(rewriter)])
        })
    })?;
    replace(rewriter, op, &results)
}
