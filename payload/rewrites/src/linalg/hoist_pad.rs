//! Moves a pad out of loops: a copy of the loops first gathers all the padded tiles in one tensor.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::{Structured, Transpose};
use handhold_dialects::scf::For;
use handhold_dialects::tensor::{ExtractSlice, InsertSlice, Pad};
use handhold_ir::affine::{AffineMap, permute};
use handhold_ir::{Ir, Mapping, OpId, Result, Rewriter, Type, Use, ValueId, require};
use rustc_hash::FxHashSet;

use crate::bounds::{Quantity, constant_upper_bound};
use crate::build::{Build, d, s};
use crate::loops::{hoist_invariant_subsets, with_more_inits, yield_through};
use crate::tensor::build_upper_bound;

/// What has to be repeated before `outer` to compute all values of a pad.
struct Recipe {
    pad: Pad,
    outer: For,
    /// The ops that compute the pad's indices, with the loops among them, each after what it needs.
    ops: Vec<OpId>,
    /// The loops that the tile depends on, outermost first.
    loops: Vec<For>,
    /// Which argument of `outer` the pad reads, if the loop carries the tile.
    carried: Option<usize>,
}

/// The tensor of all padded tiles.
pub struct PackedTiles {
    /// The outermost gathering loop, or the hoisted pad if the tile depends on no loop.
    pub op: OpId,
    pad: Pad,
    tensor: ValueId,
    tile: Type,
}

impl Recipe {
    /// Replaces `outer` by a loop that carries the tile by itself, if the tile is a fixed part of what it carries.
    fn new(rewriter: &mut Rewriter, pad: Pad, mut outer: For) -> Result<Recipe> {
        let is_inside = |ir: &Ir, slice: ExtractSlice, outer: For| ir.is_defined_inside(slice.source(ir), outer.0);
        if rewriter.defined_by(pad.source(rewriter)).is_some_and(|slice| is_inside(rewriter, slice, outer)) {
            outer = For(hoist_invariant_subsets(rewriter, outer.0));
        }
        let ir = &**rewriter;
        let carried = outer.iter_args(ir).iter().position(|&argument| argument == pad.source(ir));
        let slice = ir
            .defined_by::<ExtractSlice>(carried.map_or(pad.source(ir), |position| outer.inits(ir)[position]))
            .ok_or_else(|| ir.op_error(pad, "must pad a slice to be hoisted"))?;
        require!(
            !is_inside(ir, slice, outer),
            ir,
            pad,
            "cannot be hoisted: it pads a slice of a tensor that changes in the loops"
        );
        let value = pad
            .constant_padding(ir)
            .filter(|&value| ir.constant(value).is_some() && ir.ty(pad.result(ir)).has_static_shape());
        let Some(value) = value else {
            return Err(ir.op_error(pad, "must pad to a static shape with a constant to be hoisted"));
        };
        let (mut needed, mut pending) =
            (FxHashSet::from_iter([pad.0]), [&ir.operands(pad.0)[1..], &[slice.result(ir), value]].concat());
        while let Some(value) = pending.pop() {
            let Some(op) =
                ir.value_owner(value).filter(|&op| ir.is_defined_inside(value, outer.0) && needed.insert(op))
            else {
                continue;
            };
            match For::of_induction_var(ir, value) {
                Some(looped) => pending.extend(looped.bounds(ir)),
                None => {
                    let is_repeatable = ir.regions(op).is_empty() && ir.has_no_effects(op);
                    require!(
                        is_repeatable,
                        ir,
                        pad,
                        "cannot be hoisted: it depends on '{}', which cannot run before the loops",
                        ir.name(op)
                    );
                    pending.extend(ir.operands(op));
                }
            }
        }
        let ops: Vec<OpId> = ir
            .pre_order(outer.0)
            .into_iter()
            .filter(|&op| needed.contains(&op) && (op == pad.0 || !ir.encloses(pad.0, op)))
            .collect();
        let loops: Vec<For> = ops.iter().filter_map(|&op| ir.cast(op)).collect();
        let is_fixed = |looped: &For| {
            [looped.lower(ir), looped.step(ir)]
                .iter()
                .all(|&bound| ir.constant(bound).is_some() || !ir.is_defined_inside(bound, outer.0))
        };
        require!(loops.iter().all(is_fixed), ir, pad, "cannot be hoisted out of a loop whose start or step varies");
        require!(
            carried.is_none() || loops.is_empty(),
            ir,
            pad,
            "cannot be hoisted: it pads a carried tile by amounts that vary"
        );
        Ok(Recipe { pad, outer, ops, loops, carried })
    }

    fn pack(&self, rewriter: &mut Rewriter, order: &[i64]) -> Result<PackedTiles> {
        let padded = rewriter.ty(self.pad.result(rewriter));
        require!(
            order.is_empty() || order.len() == padded.rank(),
            rewriter,
            self.pad,
            "has another rank than the transposition"
        );
        let tile = if order.is_empty() { padded } else { padded.with_shape(&permute(padded.shape(), order)) };
        rewriter.focus(self.pad);
        rewriter.set_before(self.outer);
        let counts =
            self.loops.iter().map(|&looped| self.most_trips(rewriter, looped)).collect::<Result<Vec<Index>>>()?;
        let mut tensor = rewriter.empty_tensor(&[counts, Index::from_statics(tile.shape())].concat(), tile.element());
        let (mut mapping, mut copies, mut trips) = (Mapping::default(), Vec::new(), Vec::new());
        mapping.insert_all(self.outer.iter_args(rewriter), self.outer.inits(rewriter));
        for &op in &self.ops {
            let Some(looped) = rewriter.cast::<For>(op) else {
                rewriter.clone_op(op, &mut mapping);
                continue;
            };
            let copy = For::new(rewriter, looped.bounds(rewriter).map(|bound| mapping.get(bound)), &[tensor]);
            mapping.insert(looped.induction_var(rewriter), copy.induction_var(rewriter));
            rewriter.set_end(copy.body(rewriter));
            trips.push(trip(rewriter, copy));
            tensor = copy.iter_args(rewriter)[0];
            copies.push(copy);
        }
        let (place, mut value) = (tile_position(trips, tile), mapping.get(self.pad.result(rewriter)));
        let pad = rewriter.defined_by(value).unwrap_or(self.pad);
        if !order.is_empty() {
            let dest = ExtractSlice::of_type(rewriter, tile, tensor, &place).result(rewriter);
            value = Transpose::new(rewriter, value, dest, order)?.results(rewriter)[0];
        }
        if !copies.is_empty() {
            value = InsertSlice::new(rewriter, value, tensor, &place).result(rewriter);
        }
        value = yield_through(rewriter, &copies, value);
        Ok(PackedTiles { op: copies.first().map_or(pad.0, |copy| copy.0), pad, tensor: value, tile })
    }

    /// Has the loop carry the padded tile, from `start`, in the place of its argument `position`.
    fn carry_padded(&self, rewriter: &mut Rewriter, position: usize, start: ValueId) -> Result {
        let (padded, tile) = (self.pad.result(rewriter), self.pad.source(rewriter));
        // Only the init of a structured op may have anything in its padding, as it will after the first iteration.
        let updates_the_pad = |unpad: &ExtractSlice| {
            let (slice, updated) = (Slice::of(rewriter, *unpad), unpad.source(rewriter));
            let is_in_place = Structured::defining(rewriter, updated).and(rewriter.tied_init(updated)) == Some(padded);
            let is_fixed =
                Index::values(&slice.sizes).iter().all(|&size| !rewriter.is_defined_inside(size, self.outer.0));
            is_in_place
                && is_fixed
                && slice.has_unit_strides(rewriter)
                && slice.offsets == self.pad.low_padding(rewriter)
        };
        let is_private = rewriter.has_one_use(padded) && rewriter.has_one_use(tile);
        let unpad =
            rewriter.defined_by(self.outer.yielded(rewriter)[position]).filter(updates_the_pad).filter(|_| is_private);
        let Some(unpad) = unpad else {
            let refusal =
                "cannot be hoisted: the loop must carry its tile only to update it, padded, by one structured op";
            return Err(rewriter.op_error(self.pad, refusal));
        };
        let (slice, updated) = (Slice::of(rewriter, unpad), unpad.source(rewriter));
        let yielded = [self.outer.yielded(rewriter), &[updated]].concat();
        let new = For(with_more_inits(rewriter, self.outer.0, &[start]));
        if let Some(end) = rewriter.last_op(new.body(rewriter)) {
            rewriter.set_operands(end, &yielded);
            rewriter.set_operand(Use::new(end, position), tile);
        }
        let (old, last) = (new.results(rewriter)[position], new.results(rewriter)[yielded.len() - 1]);
        rewriter.set_after(new);
        let result = ExtractSlice::of_type(rewriter, rewriter.ty(old), last, &slice).result(rewriter);
        rewriter.replace_uses(old, result);
        rewriter.replace_op(self.pad, &[new.iter_args(rewriter)[yielded.len() - 1]]);
        Ok(())
    }

    fn most_trips(&self, rewriter: &mut Rewriter, looped: For) -> Result<Index> {
        let is_outside = |ir: &Ir, quantity: Quantity| !ir.is_defined_inside(quantity.value(), self.outer.0);
        let bounds = looped.bounds(rewriter).map(|bound| build_upper_bound(rewriter, bound.into(), &is_outside));
        let [Some(lower), Some(upper), Some(step)] = bounds else {
            return Err(rewriter.op_error(looped, "has no bound outside the loops"));
        };
        let operands = rewriter.index_values(&[lower, upper, step]);
        let count = rewriter.folded_apply(AffineMap::new(2, 1, [(d(1) - d(0)).ceil_div(s(0))]), &operands).into();
        let is_reversed = constant_upper_bound(rewriter, count).is_some_and(|most| most < 0);
        Ok(if is_reversed { rewriter.index_value(0).into() } else { count })
    }
}

/// How many iterations of the loop came before the current one.
fn trip(rewriter: &mut Rewriter, looped: For) -> Index {
    let operands = [looped.induction_var(rewriter), looped.lower(rewriter), looped.step(rewriter)];
    rewriter.folded_apply(AffineMap::new(2, 1, [(d(0) - d(1)).ceil_div(s(0))]), &operands).into()
}

fn tile_position(trips: Vec<Index>, tile: Type) -> Slice {
    let sizes = [vec![Index::ONE; trips.len()], Index::from_statics(tile.shape())].concat();
    Slice::new([trips, vec![Index::ZERO; tile.rank()]].concat(), sizes)
}

/// Builds, before `outer`, the tensor of all values that `pad` has in it, each transposed by `order` unless that is
/// empty.
pub fn build_packing_loops(rewriter: &mut Rewriter, pad: Pad, outer: For, order: &[i64]) -> Result<PackedTiles> {
    let is_nested = rewriter.ancestors(pad.0).take_while(|&op| rewriter.is::<For>(op)).any(|op| op == outer.0);
    require!(is_nested, rewriter, pad, "must have nothing but `scf.for` loops between it and the outer loop");
    rewriter.attempt(|rewriter| Recipe::new(rewriter, pad, outer)?.pack(rewriter, order))
}

/// Moves `pad` out of up to `count` loops, and leaves a slice of the gathered tiles in its place. Gives the moved pad.
pub fn hoist_pad(rewriter: &mut Rewriter, pad: Pad, count: usize, order: &[i64]) -> Result<Pad> {
    let outer = rewriter.ancestors(pad.0).map_while(|op| rewriter.cast::<For>(op)).take(count).last();
    let outer = outer.ok_or_else(|| rewriter.op_error(pad, "is in no loop to be hoisted out of"))?;
    rewriter.attempt(|rewriter| {
        let recipe = Recipe::new(rewriter, pad, outer)?;
        let packed = recipe.pack(rewriter, order)?;
        if let Some(position) = recipe.carried {
            require!(order.is_empty(), rewriter, pad, "cannot be transposed, as the loop carries it");
            return recipe.carry_padded(rewriter, position, packed.tensor).map(|()| packed.pad);
        }
        rewriter.focus(pad);
        let trips = recipe.loops.iter().map(|&looped| trip(rewriter, looped)).collect();
        let mut tile = ExtractSlice::of_type(rewriter, packed.tile, packed.tensor, &tile_position(trips, packed.tile))
            .result(rewriter);
        if !order.is_empty() {
            tile = super::transposes::transposed(rewriter, tile, &handhold_ir::affine::invert_permutation(order))?;
        }
        rewriter.replace_op(pad, &[tile]);
        Ok(packed.pad)
    })
}
