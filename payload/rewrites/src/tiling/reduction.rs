//! Tiles a reduction into partial results, which one more reduction then merges.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::{Fill, Generic, IteratorType, Reduce, Structured, Yield};
use handhold_dialects::tensor::ExtractSlice;
use handhold_ir::{Mapping, OpId, Point, Result, Rewriter, Use, ValueId, require};

use super::loops::{Iteration, LoopKind, Plan, TilingOptions, Updates, clone_into};
use super::structured::{ClosedTile, StructuredTiling, offset_indices};
use crate::build::{Build, d, s};
use crate::linalg::{combiner, neutral_element};

pub struct PartialReduction {
    /// For each result, the op that starts its partial results, and the op that merges them.
    pub fills: Vec<OpId>,
    pub merges: Vec<OpId>,
    pub tiled: OpId,
    pub outer_loop: OpId,
}

struct Splitter<'a> {
    op: Structured,
    plan: Plan<'a>,
    /// With `scf.for`, one partial result for each place in a tile. With `scf.forall`, one for each tile.
    kind: LoopKind,
    /// The reduction loops that are tiled, each of which adds a last dimension to the results.
    split: Vec<usize>,
    /// For each result, the loop that indexes each dimension of its partial results.
    layouts: Vec<Vec<usize>>,
}

impl Splitter<'_> {
    fn partial_sizes(&self, rewriter: &mut Rewriter) -> Vec<Index> {
        let Plan { extents, sizes, threads, .. } = &self.plan;
        let size = |position: usize| match threads.get(position) {
            Some(&threads) if !threads.is(rewriter, 0) => threads,
            _ if !self.split.contains(&position) => rewriter.apply(d(0), &[extents[position]]),
            _ if self.kind == LoopKind::For => sizes[position],
            _ => rewriter.apply(s(0).ceil_div(s(1)), &[extents[position], sizes[position]]),
        };
        (0..extents.len()).map(size).collect()
    }

    /// Where a tile's contribution to each result goes, and the shape that it has.
    fn positions(&self, rewriter: &mut Rewriter, iteration: &Iteration) -> Vec<(Slice, Vec<i64>)> {
        let mut tile = iteration.tile.clone();
        let tiled = self.plan.tiled_loops(rewriter);
        for (position, &at) in
            tiled.into_iter().zip(iteration.induction_vars).filter(|(position, _)| self.split.contains(position))
        {
            (tile.offsets[position], tile.sizes[position]) = match self.kind {
                LoopKind::For => (Index::ZERO, tile.sizes[position]),
                LoopKind::Forall if !self.plan.threads.is_empty() => (at.into(), Index::ONE),
                LoopKind::Forall => {
                    (rewriter.apply(s(0).floor_div(s(1)), &[at.into(), self.plan.sizes[position]]), Index::ONE)
                }
            };
        }
        let place = |layout: &Vec<usize>| {
            let pick = |list: &[Index]| layout.iter().map(|&position| list[position]).collect();
            let slice = Slice::new(pick(&tile.offsets), pick(&tile.sizes));
            let shape =
                slice.shape()[..layout.len() - if self.kind == LoopKind::For { 0 } else { self.split.len() }].to_vec();
            (slice, shape)
        };
        self.layouts.iter().map(place).collect()
    }

    fn compute_tile(&self, rewriter: &mut Rewriter, iteration: Iteration) -> Result<(OpId, Updates)> {
        let (op, positions) = (self.op, self.positions(rewriter, &iteration));
        let inputs =
            ClosedTile::new(rewriter, iteration.tile).slice_operands(rewriter, op, op.inputs(rewriter).to_vec())?;
        let take = |(&dest, (slice, shape)): (&ValueId, &(Slice, Vec<i64>))| {
            ExtractSlice::of_type(rewriter, rewriter.ty(dest).with_shape(shape), dest, slice).result(rewriter)
        };
        let inits: Vec<ValueId> = iteration.destinations.iter().zip(&positions).map(take).collect();
        let tiled = match self.kind {
            LoopKind::For => self.elementwise_tile(rewriter, &inputs, &inits),
            LoopKind::Forall => {
                let copy = clone_into(rewriter, op.0, &inits);
                inputs
                    .iter()
                    .enumerate()
                    .for_each(|(number, &input)| rewriter.set_operand(Use::new(copy, number), input));
                copy
            }
        };
        offset_indices(rewriter, Structured(tiled), &iteration.tile.offsets);
        let positions = self.positions(rewriter, &iteration);
        Ok((
            tiled,
            rewriter.results(tiled).iter().copied().zip(positions.into_iter().map(|position| position.0)).collect(),
        ))
    }

    /// The op with its split loops made parallel, over partial results that they index.
    fn elementwise_tile(&self, rewriter: &mut Rewriter, inputs: &[ValueId], inits: &[ValueId]) -> OpId {
        let (mut maps, mut iterators) = (self.op.maps(rewriter), self.op.iterators(rewriter));
        self.split.iter().for_each(|&position| iterators[position] = IteratorType::Parallel);
        for (map, layout) in maps[inputs.len()..].iter_mut().zip(&self.layouts) {
            *map = map.with_results(layout.iter().copied().map(d));
        }
        let generic = Generic::without_body(rewriter, inputs, inits, &maps, &iterators);
        let regions = (rewriter.regions(self.op.0)[0], rewriter.regions(generic.0)[0]);
        rewriter.clone_region_into(regions.0, regions.1, &mut Mapping::default());
        generic.0
    }

    fn merge(&self, rewriter: &mut Rewriter, number: usize, partial: ValueId, combiner: OpId) -> OpId {
        let (init, rank) = (self.op.inits(rewriter)[number], self.layouts[number].len() as i64);
        let (ty, dimensions) = (rewriter.ty(init), (rank - self.split.len() as i64..rank).collect::<Vec<_>>());
        let reduce =
            Reduce::build().inputs(&[partial]).inits(&[init]).dimensions(&dimensions).results(&[ty]).create(rewriter);
        let body = rewriter.add_block(rewriter.regions(reduce.0)[0], &[ty.element(); 2]);
        rewriter.at(Point::End(body), |rewriter| {
            let (copy, arguments) =
                (rewriter.clone_op(combiner, &mut Mapping::default()), rewriter.arguments(body).to_vec());
            rewriter.set_operands(copy, &arguments);
            Yield::build().values(&[rewriter.results(copy)[0]]).create(rewriter)
        });
        reduce.0
    }
}

/// Replaces `op` by loops over tiles of the reduction loops `loops`, or of all of them if none is named.
pub fn tile_reduction(
    rewriter: &mut Rewriter,
    op: Structured,
    loops: &[usize],
    options: &TilingOptions,
) -> Result<PartialReduction> {
    require!(op.has_tensor_semantics(rewriter), rewriter, op, "expected operation to have tensor semantics");
    let reductions = op.loops_of(rewriter, IteratorType::Reduction);
    require!(
        loops.iter().all(|position| reductions.contains(position)),
        rewriter,
        op,
        "can only split its reduction loops"
    );
    let starts = (0..op.inits(rewriter).len()).map(|number| {
        // The spelling is that of `mlir-opt`, which tests match.
        let combiner = combiner(rewriter, op, number)
            .ok_or_else(|| rewriter.op_error(op, "Failed to anaysis the reduction operation."))?;
        let no_identity = || rewriter.op_error(op, "Failed to get an identity value for the reduction operation.");
        Ok((combiner, neutral_element(rewriter, combiner).ok_or_else(no_identity)?))
    });
    let starts = starts.collect::<Result<Vec<_>>>()?;
    rewriter.attempt(|rewriter| {
        let plan = Plan::new(rewriter, op.0, &StructuredTiling, options)?;
        let tiled = plan.tiled_loops(rewriter);
        let split: Vec<usize> = (if loops.is_empty() { &reductions } else { loops })
            .iter()
            .copied()
            .filter(|position| tiled.contains(position))
            .collect();
        require!(!split.is_empty(), rewriter, op, "has no reduction loop with a tile size");
        let is_safe = options.kind == LoopKind::For || tiled == split;
        require!(is_safe, rewriter, op, "can only run the tiles of its split reduction loops in parallel");
        let layout = |number| Some([op.result_map(rewriter, number).dim_positions()?, split.clone()].concat());
        let layouts = (0..starts.len())
            .map(layout)
            .collect::<Option<_>>()
            .ok_or_else(|| rewriter.op_error(op, "must index its results by plain loops"))?;
        let splitter = Splitter { op, plan, kind: options.kind, split, layouts };
        let (sizes, mut fills) = (splitter.partial_sizes(rewriter), Vec::new());
        for (layout, &(_, identity)) in splitter.layouts.iter().zip(&starts) {
            let shape: Vec<Index> = layout.iter().map(|&position| sizes[position]).collect();
            let element = rewriter.ty(op.inits(rewriter)[fills.len()]).element();
            let (empty, identity) = (rewriter.empty_tensor(&shape, element), rewriter.constant_value(identity));
            fills.push(Fill::new(rewriter, identity, empty)?.0);
        }
        let (inits, mut tiled) = (fills.iter().map(|&fill| rewriter.results(fill)[0]).collect::<Vec<_>>(), op.0);
        let body = |rewriter: &mut Rewriter, iteration: Iteration| {
            let updates;
            (tiled, updates) = splitter.compute_tile(rewriter, iteration)?;
            Ok(updates)
        };
        let outer_loop = splitter.plan.build(rewriter, &inits, body)?[0];
        let merge =
            |number: usize| splitter.merge(rewriter, number, rewriter.results(outer_loop)[number], starts[number].0);
        let merges: Vec<OpId> = (0..starts.len()).map(merge).collect();
        rewriter.replace_op(op, &merges.iter().map(|&merge| rewriter.results(merge)[0]).collect::<Vec<_>>());
        Ok(PartialReduction { fills, merges, tiled, outer_loop })
    })
}
