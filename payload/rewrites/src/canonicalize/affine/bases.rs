//! The canonicalization patterns of `affine.linearize_index` and `affine.delinearize_index`.

use handhold_dialects::affine::{DelinearizeIndex, LinearizeIndex, basis};
use handhold_dialects::common::Index;
use handhold_ir::{Ir, OpId, Point, Rewriter, ValueId};

use crate::Pattern;
use crate::build::Build;
use crate::edit::{replace, when, without};

pub(crate) const PATTERNS: &[Pattern] = &[
    Pattern::on::<DelinearizeIndex>("cancel-linearized-tail", cancel_tail),
    Pattern::on::<DelinearizeIndex>("drop-unit-basis", drop_unit_results),
    Pattern::on::<DelinearizeIndex>("split-at-last-linearized", split_at_last_index),
    Pattern::on::<LinearizeIndex>("cancel-delinearized-run", cancel_run),
    Pattern::on::<LinearizeIndex>("drop-leading-zero", drop_leading_zero),
    Pattern::on::<LinearizeIndex>("drop-unit-basis", drop_unit_indices),
];

/// The bound of an index. Only the outermost may lack one.
type Bound = Option<Index>;

/// The op's several indices, and their bounds.
fn parts(ir: &Ir, op: OpId) -> (Vec<ValueId>, Vec<Bound>) {
    let (indices, sizes) = (ir.field_values(op, "multi_index").to_vec(), basis(ir, op));
    let bounds = std::iter::repeat_n(None, indices.len() - sizes.len()).chain(sizes.into_iter().map(Some)).collect();
    (indices, bounds)
}

fn stated(bounds: &[Bound]) -> Vec<Index> {
    bounds.iter().flatten().copied().collect()
}

fn linearize(rewriter: &mut Rewriter, indices: &[ValueId], bounds: &[Bound], disjoint: bool) -> ValueId {
    rewriter.linearize(indices, &stated(bounds), disjoint)
}

fn delinearize(rewriter: &mut Rewriter, index: ValueId, bounds: &[Bound]) -> Vec<ValueId> {
    if bounds.is_empty() { Vec::new() } else { rewriter.delinearize(index, &stated(bounds), bounds.len()) }
}

fn disjoint_source(ir: &Ir, op: OpId) -> Option<(Vec<ValueId>, Vec<Bound>)> {
    let source =
        ir.defined_by::<LinearizeIndex>(DelinearizeIndex(op).linear_index(ir)).filter(|source| source.disjoint(ir))?;
    Some(parts(ir, source.0))
}

fn cancel_tail(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let ((indices, given), (_, wanted)) = (disjoint_source(rewriter, op)?, parts(rewriter, op));
    let common = given.iter().rev().zip(wanted.iter().rev()).take_while(|(a, b)| a == b && a.is_some()).count();
    when(common > 0)?;
    let (head, tail) = indices.split_at(indices.len() - common);
    let rest = linearize(rewriter, head, &given[..head.len()], true);
    let rest = delinearize(rewriter, rest, &wanted[..wanted.len() - common]);
    replace(rewriter, op, &[&rest, tail].concat())
}

fn drop_unit_results(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let bounds = parts(rewriter, op).1;
    let units: Vec<bool> = bounds.iter().map(|bound| bound.is_some_and(|bound| bound.is(rewriter, 1))).collect();
    when(units.contains(&true))?;
    let zero = rewriter.index_value(0);
    let mut kept =
        delinearize(rewriter, DelinearizeIndex(op).linear_index(rewriter), &without(&bounds, &units)).into_iter();
    let results: Vec<ValueId> =
        units.into_iter().map(|unit| if unit { Some(zero) } else { kept.next() }).collect::<Option<_>>()?;
    replace(rewriter, op, &results)
}

/// If the last few results together span exactly the last index that was linearized, they come from that alone.
fn split_at_last_index(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let ((mut indices, mut given), (_, wanted)) = (disjoint_source(rewriter, op)?, parts(rewriter, op));
    let (last, span) = (indices.pop()?, given.pop()??.as_static()?);
    let spans = wanted
        .iter()
        .rev()
        .scan(1i64, |product, bound| product.checked_mul((*bound)?.as_static()?).inspect(|&next| *product = next));
    let count = Some(spans.take_while(|&product| product <= span).position(|product| product == span)? + 1)
        .filter(|&count| count > 1)?;
    let (head, tail) = wanted.split_at(wanted.len() - count);
    let rest = linearize(rewriter, &indices, &given, true);
    let results = [delinearize(rewriter, rest, head), delinearize(rewriter, last, tail)].concat();
    replace(rewriter, op, &results)
}

fn product(rewriter: &mut Rewriter, bounds: &[Bound]) -> Bound {
    let factors: Vec<Index> = bounds.iter().copied().collect::<Option<_>>()?;
    Some(rewriter.product(&factors))
}

/// Neighbouring indices that were split from one number with the same bounds are replaced by that number.
fn cancel_run(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let ((mut indices, mut bounds), disjoint) = (parts(rewriter, op), LinearizeIndex(op).disjoint(rewriter));
    let run_from = |start: usize| {
        let (source, first) =
            (rewriter.defined_by::<DelinearizeIndex>(indices[start])?, rewriter.result_number(indices[start])?);
        let (results, known) = parts(rewriter, source.0);
        when(known[first] == bounds[start] || (first == 0 && (start == 0 || (disjoint && known[0].is_none()))))?;
        let (own, theirs) = (indices.iter().zip(&bounds).skip(start + 1), results.iter().zip(&known).skip(first + 1));
        let length = 1 + own.zip(theirs).take_while(|(a, b)| a == b).count();
        (length > 1).then_some((source, start..start + length, first..first + length, known))
    };
    let (source, run, span, mut known) = (0..indices.len()).find_map(run_from)?;
    let (merged, size, results) = rewriter.at(Point::Before(source.0), |rewriter| {
        let (whole, size) = (source.linear_index(rewriter), product(rewriter, &bounds[run.clone()]));
        if span.len() == known.len() {
            return Some((whole, size, None));
        }
        known.splice(span.clone(), [size]);
        when(known[1..].iter().all(Option::is_some))?;
        let mut results = delinearize(rewriter, whole, &known);
        let merged = results[span.start];
        results.splice(span.start..=span.start, delinearize(rewriter, merged, &bounds[run.clone()]));
        Some((merged, size, Some(results)))
    })?;
    indices.splice(run.clone(), [merged]);
    bounds.splice(run, [size]);
    let new = linearize(rewriter, &indices, &bounds, disjoint);
    results.into_iter().for_each(|results| rewriter.replace_op(source, &results));
    replace(rewriter, op, &[new])
}

fn relinearize(rewriter: &mut Rewriter, op: OpId, dropped: &[bool]) -> Option<()> {
    when(dropped.contains(&true))?;
    let (indices, bounds) = parts(rewriter, op);
    let new = linearize(
        rewriter,
        &without(&indices, dropped),
        &without(&bounds, dropped),
        LinearizeIndex(op).disjoint(rewriter),
    );
    replace(rewriter, op, &[new])
}

fn drop_leading_zero(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let indices = LinearizeIndex(op).multi_index(rewriter).iter().enumerate();
    let dropped: Vec<bool> =
        indices.map(|(position, &index)| position == 0 && rewriter.constant_int(index) == Some(0)).collect();
    relinearize(rewriter, op, &dropped)
}

fn drop_unit_indices(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (indices, bounds) = parts(rewriter, op);
    let is_zero = |index| LinearizeIndex(op).disjoint(rewriter) || rewriter.constant_int(index) == Some(0);
    let is_idle = |(index, bound): (ValueId, Bound)| bound.is_some_and(|bound| bound.is(rewriter, 1)) && is_zero(index);
    let dropped: Vec<bool> = indices.into_iter().zip(bounds).map(is_idle).collect();
    relinearize(rewriter, op, &dropped)
}
