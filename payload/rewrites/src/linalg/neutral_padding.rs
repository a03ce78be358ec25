//! Finds out whether the iterations that padding adds to a reduction count, by folding its body on sample elements.

use handhold_dialects::common::Index;
use handhold_dialects::linalg::{Fill, LoopIndex, Structured};
use handhold_ir::{Attr, DYNAMIC, Ir, Mapping, Result, Rewriter, ValueId, require};

use crate::fold::{fold_new, materialize};

/// Of either sign, and both odd and even, which makes them both truth values.
const SAMPLES: [i64; 2] = [2, -3];

/// The loops that accumulate into one element, and that may get longer when padded to `sizes`, or to multiples of
/// those.
pub(super) fn grown_reductions(ir: &Ir, op: Structured, sizes: &[Index], to_multiples: bool) -> Vec<usize> {
    let (extents, maps) = (op.static_loop_sizes(ir), op.maps(ir));
    let grows = |&position: &usize| {
        let (extent, size) = (extents[position], sizes[position].constant(ir));
        let fits = |size| extent != DYNAMIC && if to_multiples { extent % size == 0 } else { extent == size };
        !size.is_some_and(|size| size == 0 || fits(size))
    };
    let accumulates = |&position: &usize| {
        maps[op.inputs(ir).len()..].iter().any(|map| !map.results().iter().any(|result| result.uses_dim(position)))
    };
    (0..sizes.len().min(extents.len())).filter(accumulates).filter(grows).collect()
}

/// Refuses padding `values`, one for each operand or else zeros, if an iteration that they add to one of `loops` is
/// seen to change a result. A body that does not fold passes.
pub(super) fn check(rewriter: &mut Rewriter, op: Structured, loops: &[usize], values: &[Attr]) -> Result {
    for &position in loops {
        let transaction = rewriter.begin();
        let counts = rewriter.at(handhold_ir::Point::Before(op.0), |rewriter| {
            SAMPLES.into_iter().any(|sample| padding_counts(rewriter, op, position, values, sample) == Some(true))
        });
        rewriter.rollback(transaction);
        let padding = if values.is_empty() { "zeros" } else { "these values" };
        require!(
            !counts,
            rewriter,
            op,
            "cannot have loop {position} padded with {padding}, which would change its result"
        );
    }
    Ok(())
}

/// Runs the body on `sample`, then in the padding of loop `position`, and says whether that made a difference.
fn padding_counts(
    rewriter: &mut Rewriter,
    op: Structured,
    position: usize,
    values: &[Attr],
    sample: i64,
) -> Option<bool> {
    let (operands, maps, inputs) = (rewriter.operands(op.0).to_vec(), op.maps(rewriter), op.inputs(rewriter).len());
    let types = rewriter.types(rewriter.arguments(op.body(rewriter)));
    let element = |number: usize| uniform_element(rewriter, operands[number]).or(Attr::number(sample, types[number]));
    let mut elements: Vec<Attr> = (0..operands.len()).map(element).collect::<Option<_>>()?;
    let before = run_body(rewriter, op, &elements, |_| Some(0))?;
    elements[inputs..].copy_from_slice(&before);
    for number in (0..inputs).filter(|&number| maps[number].result_of_dim(position).is_some()) {
        elements[number] = if values.is_empty() { Attr::zero(types[number])? } else { *values.get(number)? };
    }
    let end = Some(op.static_loop_sizes(rewriter)[position]).filter(|&extent| extent != DYNAMIC);
    let after = run_body(rewriter, op, &elements, |dim| if dim == position { end } else { Some(0) })?;
    let is_same = |old: Attr, new: Attr| old == new || old.as_float().is_some_and(|old| Some(old) == new.as_float());
    Some((0..before.len()).any(|number| {
        maps[inputs + number].result_of_dim(position).is_none() && !is_same(before[number], after[number])
    }))
}

/// The constant that all elements of `operand` are known to be.
fn uniform_element(ir: &Ir, operand: ValueId) -> Option<Attr> {
    let scalar = ir.defined_by::<Fill>(operand).map_or(operand, |fill| fill.value(ir));
    ir.constant(scalar).map(Attr::splat_or_self).filter(|constant| constant.ty() == Some(ir.ty(operand).element()))
}

/// What the body yields for `elements`, if that folds to constants.
fn run_body(
    rewriter: &mut Rewriter,
    op: Structured,
    elements: &[Attr],
    index: impl Fn(usize) -> Option<i64>,
) -> Option<Vec<Attr>> {
    let (body, mut mapping) = (op.body(rewriter), Mapping::default());
    for (argument, &element) in rewriter.arguments(body).to_vec().into_iter().zip(elements) {
        mapping.insert(argument, materialize(rewriter, "linalg", element, rewriter.ty(argument))?);
    }
    for inner in rewriter.ops_before_terminator(body).collect::<Vec<_>>() {
        let values = match rewriter.cast::<LoopIndex>(inner) {
            Some(read) => {
                let at = index(read.dim(rewriter) as usize)?;
                [crate::build::Build::index_value(rewriter, at)].into_iter().collect()
            }
            None => {
                let copy = rewriter.clone_op(inner, &mut mapping);
                fold_new(rewriter, copy)
            }
        };
        mapping.insert_all(rewriter.results(inner), &values);
    }
    op.yielded(rewriter).iter().map(|&value| rewriter.constant(mapping.get(value))).collect()
}
