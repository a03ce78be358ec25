//! Moves a pad out of loops: a copy of the loops first gathers all the padded tiles in one tensor.

use handhold_dialects::affine::Apply;
use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::Transpose;
use handhold_dialects::scf::{For, Yield};
use handhold_dialects::tensor::{ExtractSlice, InsertSlice, Pad};
use handhold_ir::affine::{AffineExpr, AffineMap, permute};
use handhold_ir::{Diagnostic, Ir, Mapping, OpId, Result, Rewriter, Type, ValueId, require};
use rustc_hash::FxHashSet;

use crate::bounds::Quantity;
use crate::build::{Build, d, s};
use crate::tensor::build_upper_bound;

/// What has to be repeated before `outer` to compute all values of a pad.
struct Recipe {
    pad: Pad,
    outer: For,
    /// The ops that compute the pad's indices, with the loops among them, each after what it needs.
    ops: Vec<OpId>,
    /// The loops that the tile depends on, outermost first.
    loops: Vec<For>,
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
    fn new(ir: &Ir, pad: Pad, outer: For) -> Result<Recipe> {
        let slice = ir
            .defined_by::<ExtractSlice>(pad.source(ir))
            .ok_or_else(|| ir.op_error(pad, "must pad a slice to be hoisted"))?;
        if ir.is_defined_inside(slice.source(ir), outer.0) {
            return Err(Diagnostic::unsupported(
                ir.loc(pad.0),
                "hoisting the pad of a tensor that the loops carry or compute",
            ));
        }
        let value = pad
            .constant_padding(ir)
            .filter(|&value| ir.constant(value).is_some() && ir.ty(pad.result(ir)).has_static_shape());
        let Some(value) = value else {
            return Err(ir.op_error(pad, "must pad to a static shape with a constant to be hoisted"));
        };
        let (mut needed, mut pending) = (FxHashSet::from_iter([pad.0]), [ir.operands(pad.0), &[value]].concat());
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
        Ok(Recipe { pad, outer, ops, loops })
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
        for copy in copies.iter().rev() {
            rewriter.set_end(copy.body(rewriter));
            Yield::build().values(&[value]).create(rewriter);
            value = copy.results(rewriter)[0];
        }
        Ok(PackedTiles { op: copies.first().map_or(pad.0, |copy| copy.0), pad, tensor: value, tile })
    }

    fn most_trips(&self, rewriter: &mut Rewriter, looped: For) -> Result<Index> {
        let is_outside = |ir: &Ir, quantity: Quantity| !ir.is_defined_inside(quantity.value(), self.outer.0);
        let bounds = looped.bounds(rewriter).map(|bound| build_upper_bound(rewriter, bound.into(), &is_outside));
        let [Some(lower), Some(upper), Some(step)] = bounds else {
            return Err(rewriter.op_error(looped, "has no bound outside the loops"));
        };
        let operands = rewriter.index_values(&[lower, upper, step]);
        Ok(folded_apply(rewriter, (d(1) - d(0)).ceil_div(s(0)), &operands))
    }
}

fn folded_apply(rewriter: &mut Rewriter, expr: AffineExpr, operands: &[ValueId]) -> Index {
    let apply = Apply::build().map(AffineMap::new(2, 1, [expr])).operands(operands).create(rewriter);
    rewriter.folded(apply).into()
}

/// How many iterations of the loop came before the current one.
fn trip(rewriter: &mut Rewriter, looped: For) -> Index {
    folded_apply(
        rewriter,
        (d(0) - d(1)).ceil_div(s(0)),
        &[looped.induction_var(rewriter), looped.lower(rewriter), looped.step(rewriter)],
    )
}

fn tile_position(trips: Vec<Index>, tile: Type) -> Slice {
    let sizes = [vec![Index::ONE; trips.len()], Index::from_statics(tile.shape())].concat();
    Slice::new([trips, vec![Index::ZERO; tile.rank()]].concat(), sizes)
}

/// Builds, before `outer`, the tensor of all values that `pad` has in it, each transposed by `order` unless that is empty.
pub fn build_packing_loops(rewriter: &mut Rewriter, pad: Pad, outer: For, order: &[i64]) -> Result<PackedTiles> {
    let is_nested = rewriter.ancestors(pad.0).take_while(|&op| rewriter.is::<For>(op)).any(|op| op == outer.0);
    require!(is_nested, rewriter, pad, "must have nothing but `scf.for` loops between it and the outer loop");
    let recipe = Recipe::new(rewriter, pad, outer)?;
    rewriter.attempt(|rewriter| recipe.pack(rewriter, order))
}

/// Moves `pad` out of up to `count` loops, and leaves a slice of the gathered tiles in its place. Gives the moved pad.
pub fn hoist_pad(rewriter: &mut Rewriter, pad: Pad, count: usize, order: &[i64]) -> Result<Pad> {
    let outer = rewriter.ancestors(pad.0).map_while(|op| rewriter.cast::<For>(op)).take(count).last();
    let recipe =
        Recipe::new(rewriter, pad, outer.ok_or_else(|| rewriter.op_error(pad, "is in no loop to be hoisted out of"))?)?;
    rewriter.attempt(|rewriter| {
        let packed = recipe.pack(rewriter, order)?;
        rewriter.focus(pad);
        let trips = recipe.loops.iter().map(|&looped| trip(rewriter, looped)).collect();
        let mut tile = ExtractSlice::of_type(rewriter, packed.tile, packed.tensor, &tile_position(trips, packed.tile))
            .result(rewriter);
        if !order.is_empty() {
            tile = super::convolutions::transposed(rewriter, tile, &handhold_ir::affine::invert_permutation(order))?;
        }
        rewriter.replace_op(pad, &[tile]);
        Ok(packed.pad)
    })
}
