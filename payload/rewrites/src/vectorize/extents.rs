//! Finds vector sizes that are sure to be below a dynamic extent.
//! A mask cannot make up for those: the rest would be skipped.

use handhold_dialects::affine::{self, AppliedMap};
use handhold_dialects::linalg::{Pack, Structured};
use handhold_dialects::tensor::Pad;
use handhold_dialects::vector::Extent;
use handhold_ir::{DYNAMIC, Ir, OpId, ValueId};
use indexmap::IndexSet;

use crate::bounds::{Facts, induction_range};

/// Keeps the cost of the question independent of the size of the payload.
const MOST_VALUES: usize = 64;

/// The position of a size that is too small, and a number that the extent there is known to reach.
pub fn uncovered_extent(ir: &Ir, op: OpId, sizes: &[Extent]) -> Option<(usize, i64)> {
    let is_open = |&(position, shaped, dim): &(usize, ValueId, usize)| {
        ir.ty(shaped).shape()[dim] == DYNAMIC && sizes.get(position).is_some_and(|&(_, is_scalable)| !is_scalable)
    };
    let extents = if sizes.is_empty() { Vec::new() } else { extents(ir, op) };
    extents.into_iter().filter(is_open).find_map(|(position, shaped, dim)| {
        let least = least_in_first_iteration(ir, op, shaped, dim)?;
        (least > sizes[position].0).then_some((position, least))
    })
}

/// Each dimension of an operand or result that a vector size stands for, after the position of that size.
fn extents(ir: &Ir, op: OpId) -> Vec<(usize, ValueId, usize)> {
    let Some(structured) = Structured::of(ir, op) else {
        let whole = if ir.is::<Pad>(op) { ir.results(op)[0] } else { ir.operands(op)[usize::from(ir.is::<Pack>(op))] };
        return (0..ir.ty(whole).rank()).map(|dim| (dim, whole, dim)).collect();
    };
    let operands = ir.operands(op).iter().zip(structured.maps(ir)).filter(|&(&operand, _)| ir.ty(operand).is_ranked());
    let of_operand = |(&operand, map): (&ValueId, handhold_ir::affine::AffineMap)| {
        map.results().iter().enumerate().filter_map(move |(dim, index)| Some((index.as_dim()?, operand, dim)))
    };
    operands.flat_map(of_operand).collect()
}

/// A lower bound on the size, when the loops right around `op` have just started: tiles are largest then.
fn least_in_first_iteration(ir: &Ir, op: OpId, shaped: ValueId, dim: usize) -> Option<i64> {
    let mut facts = Facts::new(ir);
    let size = facts.size(shaped, dim);
    for outer in ir.ancestors(op).take_while(|&outer| ir.is_loop(outer)) {
        for &variable in ir.loop_arguments(outer).0 {
            let Some([lower, ..]) = induction_range(ir, outer, variable) else { continue };
            let (lower, variable) = (facts.index(lower), facts.index(variable));
            facts.assume(&lower, &variable, 0);
        }
    }
    // Facts bound a minimum from above only.
    for minimum in minima_behind(ir, shaped).into_iter().rev() {
        let applied = AppliedMap::of(ir, minimum);
        let least = applied.map.results().iter().map(|&choice| {
            let choice = facts.expr(choice, &applied);
            facts.range(&choice).lower
        });
        if let Some(least) = least.min().flatten() {
            let (value, zero) = (facts.index(ir.results(minimum)[0]), facts.index(0));
            facts.assume(&value, &zero, least);
        }
    }
    facts.range(&size).lower
}

/// The `affine.min` ops that `value` is computed from, nearest first.
fn minima_behind(ir: &Ir, value: ValueId) -> Vec<OpId> {
    let mut values = IndexSet::from([value]);
    for index in 0..MOST_VALUES {
        let Some(&next) = values.get_index(index) else { break };
        values.extend(ir.defining_op(next).into_iter().flat_map(|op| ir.operands(op)).take(MOST_VALUES));
    }
    values.iter().filter_map(|&value| Some(ir.defined_by::<affine::Min>(value)?.0)).collect()
}
