//! Replaces a tileable op by loops over its tiles.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::IteratorType;
use handhold_dialects::scf::{For, Forall, Yield};
use handhold_dialects::tensor::{InsertSlice, ParallelInsertSlice};
use handhold_ir::affine::{invert_permutation, is_permutation, permute};
use handhold_ir::{Attr, Ir, OpId, Result, Rewriter, ValueId, require};

use super::{Tileable, Tiled, tileable};
use crate::arithmetic::times_vscale;
use crate::build::{Build, d, s};
use crate::shapes::{check_sizes, destinations};

#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum LoopKind {
    /// One `scf.for` for each tiled loop.
    #[default]
    For,
    /// One `scf.forall` for them all.
    Forall,
}

/// Lists may be shorter than the op has loops. A loop whose size or thread count is 0, or is left out, is not tiled.
#[derive(Clone, Default, Debug)]
pub struct TilingOptions<'a> {
    pub kind: LoopKind,
    pub sizes: &'a [Index],
    /// Which of `sizes` are multiplied by `vector.vscale`.
    pub scaled_by_vscale: &'a [bool],
    /// For `scf.forall`: into how many tiles to cut each loop. The sizes follow from this unless they are given too.
    pub threads: &'a [Index],
    /// The op's loops, from the outermost to the innermost of the new nest.
    pub interchange: &'a [i64],
    pub mapping: Option<&'a [Attr]>,
}

/// The loops that compute an op, which still stands and still has its uses.
#[derive(Clone, Debug)]
pub struct Nest {
    /// The outermost first.
    pub loops: Vec<OpId>,
    pub tiled: Tiled,
    /// What takes the place of each of the op's results.
    pub replacements: Vec<ValueId>,
}

/// How each loop of an op is cut, in the order of the new nest.
pub(super) struct Plan<'a> {
    options: &'a TilingOptions<'a>,
    order: Vec<i64>,
    pub(super) extents: Vec<Index>,
    pub(super) sizes: Vec<Index>,
    /// Empty if the loops step by their tile sizes.
    pub(super) threads: Vec<Index>,
}

/// What the innermost loop computes: each value, with the slice of its destination that it fills.
pub(super) type Updates = Vec<(ValueId, Slice)>;

/// What the innermost loop is given.
pub(super) struct Iteration<'a> {
    pub(super) tile: &'a Slice,
    pub(super) induction_vars: &'a [ValueId],
    pub(super) destinations: &'a [ValueId],
}

impl TilingOptions<'_> {
    /// Refuses options that make no sense for an op with `loops` loops.
    fn check(&self, ir: &Ir, op: OpId, loops: usize) -> Result {
        let is_negative = |size: &Index| size.constant(ir).is_some_and(|size| size < 0);
        require!(!self.sizes.iter().chain(self.threads).any(is_negative), ir, op, "cannot be tiled by a negative size");
        check_sizes(ir, op, &[self.sizes, self.threads].concat())?;
        let interchange = self.interchange;
        let is_valid = is_permutation(interchange) && is_permutation(&interchange[..loops.min(interchange.len())]);
        require!(is_valid, ir, op, "cannot be tiled: interchange {interchange:?} is not a permutation of its loops");
        Ok(())
    }

    /// The loops that a `scf.forall` would run at once although they accumulate into one element.
    pub fn racing_loops(&self, ir: &Ir, op: OpId) -> Vec<usize> {
        let (cuts, whole) = if self.threads.is_empty() { (self.sizes, 0) } else { (self.threads, 1) };
        let iterators = tileable(ir, op)
            .filter(|_| self.kind == LoopKind::Forall)
            .map_or(Vec::new(), |tileable| tileable.iterators(ir, op));
        let races = |(_, (cut, kind)): &(usize, (&Index, IteratorType))| {
            *kind != IteratorType::Parallel && cut.constant(ir).is_some_and(|cut| cut > whole)
        };
        cuts.iter().zip(iterators).enumerate().filter(races).map(|(position, _)| position).collect()
    }
}

impl<'a> Plan<'a> {
    /// Leaves the rewriter just after `op`.
    pub(super) fn new(
        rewriter: &mut Rewriter,
        op: OpId,
        tileable: &dyn Tileable,
        options: &'a TilingOptions,
    ) -> Result<Self> {
        let count = tileable.iterators(rewriter, op).len();
        options.check(rewriter, op, count)?;
        rewriter.focus(op);
        rewriter.set_after(op);
        let extents = tileable.domain(rewriter, op);
        let padded =
            |list: &[Index]| list.iter().copied().chain(std::iter::repeat(Index::ZERO)).take(count).collect::<Vec<_>>();
        let (mut sizes, threads) =
            (padded(options.sizes), if options.threads.is_empty() { Vec::new() } else { padded(options.threads) });
        for (size, _) in sizes.iter_mut().zip(options.scaled_by_vscale).filter(|(_, scaled)| **scaled) {
            let fixed = rewriter.index_value(*size);
            *size = times_vscale(rewriter, fixed).into();
        }
        for (position, &threads) in threads.iter().enumerate().filter(|_| options.sizes.is_empty()) {
            if !threads.is(rewriter, 0) {
                sizes[position] = rewriter.apply(s(0).ceil_div(s(1)), &[extents[position], threads]);
            }
        }
        let order: Vec<i64> =
            (0..count).map(|position| options.interchange.get(position).copied().unwrap_or(position as i64)).collect();
        let threads = if threads.is_empty() { threads } else { permute(&threads, &order) };
        let plan = Plan { options, extents: permute(&extents, &order), sizes: permute(&sizes, &order), threads, order };
        let (mapped, made) = (options.mapping.map_or(0, <[Attr]>::len), plan.tiled_loops(rewriter).len());
        require!(
            mapped == 0 || mapped >= made,
            rewriter,
            op,
            "cannot be tiled: the mapping has {mapped} entries for {made} loops"
        );
        Ok(plan)
    }

    pub(super) fn tiled_loops(&self, ir: &Ir) -> Vec<usize> {
        let cuts = if self.threads.is_empty() { &self.sizes } else { &self.threads };
        (0..cuts.len()).filter(|&position| !cuts[position].is(ir, 0)).collect()
    }

    /// The offset and the size of the tile of loop `position` for the induction variable `at`.
    fn range(&self, rewriter: &mut Rewriter, position: usize, at: ValueId) -> (Index, Index) {
        let (extent, size) = (self.extents[position], self.sizes[position]);
        let known = extent.constant(rewriter).zip(size.constant(rewriter));
        let Some(&threads) = self.threads.get(position) else {
            if size.is(rewriter, 1) || known.is_some_and(|(extent, size)| extent % size == 0) {
                return (at.into(), size);
            }
            let extent = rewriter.index_value(extent);
            return (at.into(), rewriter.min(&[s(0) - d(0), s(1)], &[at.into(), extent.into(), size]));
        };
        let offset = rewriter.apply(d(0) * s(0), &[at.into(), size]);
        let mut bounded = size;
        if !rewriter.apply(s(1) - d(0) * s(0), &[threads, size, extent]).is(rewriter, 0) {
            let rest = rewriter.apply(s(0) - d(0), &[offset, extent]);
            bounded = rewriter.min(&[d(0), d(1)], &[rest, size]);
        }
        let last_starts_inside =
            |((extent, size), threads): ((i64, i64), i64)| size.saturating_mul(threads - 1) < extent;
        if !known.zip(threads.constant(rewriter)).is_some_and(last_starts_inside) {
            bounded = rewriter.max(&[d(0), d(1)], &[Index::ZERO, bounded]);
        }
        (offset, bounded)
    }

    /// Makes the loops, which carry `inits`, and has `body` fill the innermost. There must be a tiled loop.
    pub(super) fn build(
        &self,
        rewriter: &mut Rewriter,
        inits: &[ValueId],
        body: impl FnOnce(&mut Rewriter, Iteration) -> Result<Updates>,
    ) -> Result<Vec<OpId>> {
        let tiled = self.tiled_loops(rewriter);
        let pick = |list: &[Index]| tiled.iter().map(|&position| list[position]).collect::<Vec<_>>();
        let lower = vec![Index::ZERO; tiled.len()];
        let (upper, steps) = match self.threads.is_empty() {
            true => (pick(&self.extents), pick(&self.sizes)),
            false => (pick(&self.threads), vec![Index::ONE; tiled.len()]),
        };
        let outside = rewriter.point;
        let loops = match self.options.kind {
            LoopKind::For => open_for_nest(rewriter, [&lower, &upper, &steps], inits),
            LoopKind::Forall => {
                let forall = Forall::new(
                    rewriter,
                    [&lower, &upper, &steps],
                    inits,
                    self.options.mapping.filter(|mapping| !mapping.is_empty()),
                );
                rewriter.set_before(forall.terminator(rewriter));
                vec![forall.0]
            }
        };
        let induction_vars: Vec<ValueId> =
            loops.iter().flat_map(|&op| rewriter.loop_arguments(op).0).copied().collect();
        let destinations = rewriter.loop_arguments(loops[loops.len() - 1]).1.to_vec();
        let mut tile = Slice::at_origin(self.extents.clone());
        for (&position, &at) in tiled.iter().zip(&induction_vars) {
            (tile.offsets[position], tile.sizes[position]) = self.range(rewriter, position, at);
        }
        let inverse = invert_permutation(&self.order);
        let tile = Slice::new(permute(&tile.offsets, &inverse), permute(&tile.sizes, &inverse));
        let updates =
            body(rewriter, Iteration { tile: &tile, induction_vars: &induction_vars, destinations: &destinations })?;
        close_nest(rewriter, &loops, updates.into_iter().zip(destinations));
        rewriter.point = outside;
        Ok(loops)
    }
}

/// Makes nested loops without terminators, and leaves the rewriter in the innermost.
fn open_for_nest(rewriter: &mut Rewriter, bounds: [&[Index]; 3], inits: &[ValueId]) -> Vec<OpId> {
    let (mut carried, bounds) = (inits.to_vec(), bounds.map(|list| rewriter.index_values(list)));
    let open = |level: usize| {
        let new = For::new(rewriter, [0, 1, 2].map(|list| bounds[list][level]), &carried);
        carried = new.iter_args(rewriter).to_vec();
        rewriter.set_end(new.body(rewriter));
        new.0
    };
    (0..bounds[0].len()).map(open).collect()
}

/// A value, its slice, and the destination that it goes to.
type Update = ((ValueId, Slice), ValueId);

/// Carries out the updates in the nest that starts with `outermost`. Gives what its innermost loop is to yield.
pub(super) fn insert_tiles(
    rewriter: &mut Rewriter,
    outermost: OpId,
    updates: impl Iterator<Item = Update>,
) -> Option<Vec<ValueId>> {
    let Some(forall) = rewriter.cast::<Forall>(outermost) else {
        let insert = |((value, slice), dest)| InsertSlice::new(rewriter, value, dest, &slice).result(rewriter);
        return Some(updates.map(insert).collect());
    };
    rewriter.set_end(forall.terminator(rewriter).body(rewriter));
    updates.for_each(|((value, slice), dest)| _ = ParallelInsertSlice::new(rewriter, value, dest, &slice));
    None
}

/// Carries out the updates, and yields the outcome through all of `loops`.
fn close_nest(rewriter: &mut Rewriter, loops: &[OpId], updates: impl Iterator<Item = Update>) {
    let Some(mut yielded) = insert_tiles(rewriter, loops[0], updates) else { return };
    for &op in loops.iter().rev() {
        rewriter.set_end(For(op).body(rewriter));
        Yield::build().values(&yielded).create(rewriter);
        yielded = rewriter.results(op).to_vec();
    }
}

/// The operands of `op`, with `destinations` as its inits if it is of destination style.
pub(super) fn operands_into(ir: &Ir, op: OpId, destinations: &[ValueId]) -> Vec<ValueId> {
    let mut operands = ir.operands(op).to_vec();
    operands[ir.init_range(op)].iter_mut().zip(destinations).for_each(|(init, &new)| *init = new);
    operands
}

pub(super) fn clone_into(rewriter: &mut Rewriter, op: OpId, destinations: &[ValueId]) -> OpId {
    rewriter.clone_with_operands(op, &operands_into(rewriter, op, destinations))
}

/// Puts loops that compute `op` tile by tile just after it. If it fails, nothing has changed.
pub fn tile(rewriter: &mut Rewriter, op: OpId, options: &TilingOptions) -> Result<Nest> {
    let tileable = tileable(rewriter, op).ok_or_else(|| rewriter.op_error(op, "cannot be tiled"))?;
    rewriter.attempt(|rewriter| {
        let plan = Plan::new(rewriter, op, tileable, options)?;
        let inits = destinations(rewriter, op).ok_or_else(|| rewriter.op_error(op, "has results of unknown sizes"))?;
        if plan.tiled_loops(rewriter).is_empty() {
            let copy = clone_into(rewriter, op, &inits);
            let tiled = Tiled::of(rewriter, copy, &[]);
            return Ok(Nest { loops: Vec::new(), replacements: tiled.values.clone(), tiled });
        }
        let mut tiled = Tiled::default();
        let loops = plan.build(rewriter, &inits, |rewriter, iteration| {
            tiled = tileable.tile_into(rewriter, op, iteration.destinations, iteration.tile)?;
            let place = |(number, &value): (usize, &ValueId)| {
                (value, tileable.result_position(rewriter, op, number, iteration.tile))
            };
            Ok(tiled.values.iter().enumerate().map(place).collect())
        })?;
        Ok(Nest { replacements: rewriter.results(loops[0]).to_vec(), loops, tiled })
    })
}
