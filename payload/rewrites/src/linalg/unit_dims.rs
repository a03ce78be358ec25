//! Drops the loops and dimensions of size 1 from generic ops and pads, by slices or reshapes of the operands.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::{Generic, Structured};
use handhold_dialects::tensor::{InsertSlice, Pad};
use handhold_ir::affine::{AffineExpr, AffineMap};
use handhold_ir::{OpId, Rewriter, ValueId};

use super::generalize::with_body_of;
use crate::Pattern;
use crate::build::{Build, d};
use crate::edit::{replace, when, without};
use crate::tensor::{expand, pad_with};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Means {
    Slices,
    Reshapes,
}

pub const BY_SLICES: &[Pattern] = &[
    Pattern::on::<Generic>("drop-unit-loops", |rewriter, op| drop_unit_loops(rewriter, op, Means::Slices)),
    Pattern::on::<Pad>("drop-unit-dims", |rewriter, op| drop_unit_dims_of_pad(rewriter, op, Means::Slices)),
];

pub const BY_RESHAPES: &[Pattern] = &[
    Pattern::on::<Generic>("drop-unit-loops", |rewriter, op| drop_unit_loops(rewriter, op, Means::Reshapes)),
    Pattern::on::<Pad>("drop-unit-dims", |rewriter, op| drop_unit_dims_of_pad(rewriter, op, Means::Reshapes)),
];

/// Groups each dropped dimension with the kept one before it, or else with the first.
fn groups(dropped: &[bool]) -> Vec<Vec<usize>> {
    let Some(first) = dropped.iter().position(|dropped| !dropped) else { return Vec::new() };
    let dims: Vec<usize> = (0..dropped.len()).collect();
    dims.chunk_by(|_, &dim| dropped[dim] || dim == first).map(<[usize]>::to_vec).collect()
}

fn reduced(rewriter: &mut Rewriter, operand: ValueId, dropped: &[bool], means: Means) -> Option<ValueId> {
    if means == Means::Reshapes {
        return super::flatten::collapsed(rewriter, operand, &groups(dropped));
    }
    let (ty, shape) = (rewriter.ty(operand), without(rewriter.ty(operand).shape(), dropped));
    if !ty.is_memref() || shape == ty.shape() {
        return rewriter.drop_unit_dims(operand, &shape);
    }
    let whole = Slice::at_origin(rewriter.dims(operand));
    crate::memref::subview(rewriter, operand, &whole, &shape)
}

/// The sizes of `value`, with a 1 for each dimension that it has `dropped`.
fn sizes_with_units(rewriter: &mut Rewriter, value: ValueId, dropped: &[bool]) -> Vec<Index> {
    let mut kept = rewriter.dims(value).into_iter();
    dropped.iter().filter_map(|&dropped| if dropped { Some(Index::ONE) } else { kept.next() }).collect()
}

/// Puts `value`, which lacks unit dimensions, in the place of all of `dest`.
fn restored(rewriter: &mut Rewriter, value: ValueId, dest: ValueId, dropped: &[bool], means: Means) -> ValueId {
    if rewriter.ty(value) == rewriter.ty(dest) {
        return value;
    }
    if means == Means::Reshapes {
        let sizes = sizes_with_units(rewriter, value, dropped);
        return expand(rewriter, value, &groups(dropped), &sizes);
    }
    let whole = Slice::at_origin(rewriter.dims(dest));
    let insert = InsertSlice::new(rewriter, value, dest, &whole);
    rewriter.folded(insert)
}

fn drop_unit_loops(rewriter: &mut Rewriter, op: OpId, means: Means) -> Option<()> {
    let (this, old_maps) = (Structured(op), Structured(op).maps(rewriter));
    let units: Vec<bool> = this.static_loop_sizes(rewriter).into_iter().map(|size| size == 1).collect();
    let iterators = without(&this.iterators(rewriter), &units);
    let renumbered = |position: usize| {
        if units[position] {
            AffineExpr::constant(0)
        } else {
            d(units[..position].iter().filter(|&&unit| !unit).count())
        }
    };
    let loops: Vec<AffineExpr> = (0..units.len()).map(renumbered).collect();
    let (old_operands, mut operands, mut maps) = (rewriter.operands(op).to_vec(), Vec::new(), Vec::new());
    let mut masks = Vec::new();
    when(rewriter.types(&old_operands).iter().any(|ty| ty.shape().contains(&1)))?;
    for (&operand, map) in old_operands.iter().zip(&old_maps) {
        let (ty, map) = (rewriter.ty(operand), map.substitute(&loops, &[], iterators.len(), 0));
        let is_unit = |(result, &size): (&AffineExpr, &i64)| {
            size == 1 && result.as_constant() == Some(0) && ty.layout().or(ty.encoding()).is_none()
        };
        let dropped: Vec<bool> = map.results().iter().zip(ty.shape()).map(is_unit).collect();
        maps.push(map.with_results(without(map.results(), &dropped)));
        operands.push(if dropped.contains(&true) { reduced(rewriter, operand, &dropped, means)? } else { operand });
        masks.push(dropped);
    }
    when(
        maps[..] != old_maps[..]
            && (0..iterators.len())
                .all(|position| maps.iter().any(|map: &AffineMap| map.result_of_dim(position).is_some())),
    )?;
    for index in this.index_ops(rewriter) {
        match loops[index.dim(rewriter) as usize].as_dim() {
            Some(position) => index.edit(rewriter).dim(position as i64).update(rewriter),
            None => {
                let zero = rewriter.index_value(0);
                rewriter.replace_op(index, &[zero]);
            }
        }
    }
    let first_init = this.inputs(rewriter).len();
    let new = with_body_of(rewriter, this, &operands, &maps, &iterators);
    let results = new.results(rewriter).to_vec().into_iter().zip(first_init..);
    let results: Vec<ValueId> =
        results.map(|(result, init)| restored(rewriter, result, old_operands[init], &masks[init], means)).collect();
    replace(rewriter, op, &results)
}

fn drop_unit_dims_of_pad(rewriter: &mut Rewriter, op: OpId, means: Means) -> Option<()> {
    let (pad, source, ty) = (Pad(op), Pad(op).source(rewriter), rewriter.ty(Pad(op).result(rewriter)));
    let (low, high, value) = (pad.low_padding(rewriter), pad.high_padding(rewriter), pad.constant_padding(rewriter)?);
    let is_unit =
        |dim: usize| rewriter.ty(source).shape()[dim] == 1 && low[dim].is(rewriter, 0) && high[dim].is(rewriter, 0);
    let dropped = Some((0..ty.rank()).map(is_unit).collect::<Vec<_>>()).filter(|dropped| dropped.contains(&true))?;
    when(!rewriter.is_defined_inside(value, op) && ty.encoding().is_none())?;
    let (source, smaller) =
        (reduced(rewriter, source, &dropped, means)?, ty.with_shape(&without(ty.shape(), &dropped)));
    let padded = pad_with(
        rewriter,
        source,
        [&without(&low, &dropped), &without(&high, &dropped)],
        Some(smaller),
        value,
        pad.nofold(rewriter),
    )
    .result(rewriter);
    let sizes = sizes_with_units(rewriter, padded, &dropped);
    let dest = rewriter.empty_tensor(&sizes, ty.element());
    let result = restored(rewriter, padded, dest, &dropped, means);
    replace(rewriter, op, &[result])
}
