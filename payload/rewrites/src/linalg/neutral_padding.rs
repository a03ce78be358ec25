//! Finds out whether the iterations that padding adds to an op do harm, by folding its body on sample elements.

use handhold_dialects::arith::{CeilDivSI, CeilDivUI, DivSI, DivUI, FloorDivSI, RemSI, RemUI};
use handhold_dialects::common::Index;
use handhold_dialects::linalg::{Fill, LoopIndex, Structured};
use handhold_ir::{Attr, DYNAMIC, Ir, Mapping, Op, Result, Rewriter, ValueId, require};

use crate::fold::{fold_new, materialize};

/// Of either sign, and both odd and even, which makes them both truth values.
const SAMPLES: [i64; 2] = [2, -3];

/// A loop of an op, with the padding of each operand, or none for zeros.
#[derive(Clone, Copy)]
struct PaddedLoop<'a> {
    op: Structured,
    position: usize,
    values: &'a [Attr],
}

/// The loops that may get longer when padded to `sizes`, or to multiples of those.
pub(super) fn grown_loops(ir: &Ir, op: Structured, sizes: &[Index], to_multiples: bool) -> Vec<usize> {
    let extents = op.static_loop_sizes(ir);
    let grows = |&position: &usize| {
        let (extent, size) = (extents[position], sizes[position].constant(ir));
        let fits = |size| extent != DYNAMIC && if to_multiples { extent % size == 0 } else { extent == size };
        !size.is_some_and(|size| size == 0 || fits(size))
    };
    (0..sizes.len().min(extents.len())).filter(grows).collect()
}

/// Whether the iterations of loop `position` go into one element.
fn accumulates(ir: &Ir, op: Structured, position: usize) -> bool {
    op.maps(ir)[op.inputs(ir).len()..].iter().any(|map| !map.results().iter().any(|result| result.uses_dim(position)))
}

/// What the body divides integers by in each iteration.
fn divisors(ir: &Ir, op: Structured) -> Vec<ValueId> {
    let divisions =
        [DivSI::def(), DivUI::def(), CeilDivSI::def(), CeilDivUI::def(), FloorDivSI::def(), RemSI::def(), RemUI::def()];
    let ops = ir.ops_before_terminator(op.body(ir));
    ops.filter(|&inner| divisions.contains(&ir.def(inner))).map(|division| ir.operands(division)[1]).collect()
}

/// Whether it may make a difference what the padding of loop `position` holds.
pub(super) fn may_matter(ir: &Ir, op: Structured, position: usize) -> bool {
    accumulates(ir, op, position) || !divisors(ir, op).is_empty()
}

/// Refuses padding `values`, one for each operand or else zeros, if an iteration that they add to one of `loops` is
/// seen to change a result or to divide an integer by zero. A body that does not fold passes.
pub(super) fn check(rewriter: &mut Rewriter, op: Structured, loops: &[usize], values: &[Attr]) -> Result {
    for &position in loops {
        if !may_matter(rewriter, op, position) {
            continue;
        }
        let (padded, transaction) = (PaddedLoop { op, position, values }, rewriter.begin());
        let (counts, traps) = rewriter.at(handhold_ir::Point::Before(op.0), |rewriter| {
            let counts = accumulates(rewriter, op, position)
                && SAMPLES.iter().any(|&sample| padding_counts(rewriter, padded, sample) == Some(true));
            (counts, SAMPLES.iter().all(|&sample| padding_traps(rewriter, padded, sample) == Some(true)))
        });
        rewriter.rollback(transaction);
        let padding = if values.is_empty() { "zeros" } else { "these values" };
        let harm = if counts { "change its result" } else { "make it divide by zero" };
        require!(
            !counts && !traps,
            rewriter,
            op,
            "cannot have loop {position} padded with {padding}, which would {harm}"
        );
    }
    Ok(())
}

/// An element of each operand, which is `sample` unless it is known.
fn sample_elements(ir: &Ir, op: Structured, sample: i64) -> Option<Vec<Attr>> {
    let element = |(&operand, &argument)| uniform_element(ir, operand).or(Attr::number(sample, ir.ty(argument)));
    ir.operands(op.0).iter().zip(ir.arguments(op.body(ir))).map(element).collect()
}

/// Runs the body just past the end of the loop, where the operands that it indexes hold their padding.
fn run_in_padding(
    rewriter: &mut Rewriter,
    PaddedLoop { op, position, values }: PaddedLoop,
    mut elements: Vec<Attr>,
    wanted: &[ValueId],
) -> Option<Vec<Option<Attr>>> {
    let (maps, types) = (op.maps(rewriter), rewriter.types(rewriter.arguments(op.body(rewriter))));
    for number in (0..elements.len()).filter(|&number| maps[number].result_of_dim(position).is_some()) {
        elements[number] = if values.is_empty() { Attr::zero(types[number])? } else { *values.get(number)? };
    }
    let end = Some(op.static_loop_sizes(rewriter)[position]).filter(|&extent| extent != DYNAMIC);
    run_body(rewriter, op, &elements, |dim| if dim == position { end } else { Some(0) }, wanted)
}

/// Whether the body divides an integer by zero in the padding.
fn padding_traps(rewriter: &mut Rewriter, padded: PaddedLoop, sample: i64) -> Option<bool> {
    let op = padded.op;
    let divisors = Some(divisors(rewriter, op)).filter(|divisors| !divisors.is_empty())?;
    let found = run_in_padding(rewriter, padded, sample_elements(rewriter, op, sample)?, &divisors)?;
    Some(found.into_iter().flatten().any(|divisor| divisor.as_int() == Some(0)))
}

/// Runs the body on `sample`, then in the padding, and says whether that made a difference.
fn padding_counts(rewriter: &mut Rewriter, padded: PaddedLoop, sample: i64) -> Option<bool> {
    let PaddedLoop { op, position, .. } = padded;
    let (maps, inputs, yielded) = (op.maps(rewriter), op.inputs(rewriter).len(), op.yielded(rewriter).to_vec());
    let mut elements = sample_elements(rewriter, op, sample)?;
    let before: Vec<Attr> =
        run_body(rewriter, op, &elements, |_| Some(0), &yielded)?.into_iter().collect::<Option<_>>()?;
    elements[inputs..].copy_from_slice(&before);
    let after: Vec<Attr> = run_in_padding(rewriter, padded, elements, &yielded)?.into_iter().collect::<Option<_>>()?;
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

/// The constants that the `wanted` values of the body fold to for `elements`.
fn run_body(
    rewriter: &mut Rewriter,
    op: Structured,
    elements: &[Attr],
    index: impl Fn(usize) -> Option<i64>,
    wanted: &[ValueId],
) -> Option<Vec<Option<Attr>>> {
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
    Some(wanted.iter().map(|&value| rewriter.constant(mapping.get(value))).collect())
}
