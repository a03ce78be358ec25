//! The canonicalization patterns of `affine` ops.

pub mod bases;

use handhold_dialects::affine::access_map;
use handhold_dialects::affine::{AppliedMap, Apply, If, Load, MapInputs, Prefetch, Store, VectorLoad, VectorStore};
use handhold_ir::affine::AffineExpr;
use handhold_ir::{Attr, OpId, OpState, Rewriter};

use crate::Pattern;
use crate::bounds::extrema::is_extremum;
use crate::edit::{replace, replace_by_block, replace_with, when};

pub(crate) const INDICES: &[Pattern] = &[
    Pattern::on::<Apply>("compose-affine-map", compose),
    Pattern::on_any("single-result-extremum", is_extremum, single_result),
    Pattern::on_any("deduplicate-extremum", is_extremum, deduplicate),
    Pattern::on_any("merge-extrema", is_extremum, merge),
    Pattern::on_any("compose-affine-map", is_extremum, compose),
    Pattern::on_any("sort-extremum", is_extremum, sort_results),
];

pub(crate) const APPLY: &[Pattern] = INDICES.split_at(1).0;

pub(crate) const OTHERS: &[Pattern] = &[
    Pattern::on::<Load>("compose-affine-map", compose),
    Pattern::on::<Store>("compose-affine-map", compose),
    Pattern::on::<VectorLoad>("compose-affine-map", compose),
    Pattern::on::<VectorStore>("compose-affine-map", compose),
    Pattern::on::<Prefetch>("compose-affine-map", compose),
    Pattern::on::<If>("drop-empty-else", super::scf::branches::drop_empty_else),
    Pattern::on::<If>("decide-affine-if", decide_condition),
];

/// Gives `op` another map, with the operands of its field `field`, if that changes anything.
fn set_map(rewriter: &mut Rewriter, op: OpId, field: &str, new: AppliedMap) -> Option<()> {
    when(new != AppliedMap::new(access_map(rewriter, op), rewriter.field_values(op, field)))?;
    let mut state = OpState::of(rewriter, op);
    state.set_operands(state.def.field_index(field)?, &new.operands);
    state.set_attr("map", Some(Attr::map(new.map)));
    state.update(rewriter, op).ok()
}

fn compose(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let field = if rewriter.def(op).field_index("indices").is_some() { "indices" } else { "operands" };
    let old = AppliedMap::new(access_map(rewriter, op), rewriter.field_values(op, field));
    let new = old.composed(rewriter).canonical(rewriter).narrowed(rewriter);
    set_map(rewriter, op, field, new)
}

fn single_result(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let AppliedMap { map, operands } =
        Some(AppliedMap::of(rewriter, op)).filter(|applied| applied.map.results().len() == 1)?;
    let new = Apply::build().map(map).operands(&operands).create(rewriter);
    replace_with(rewriter, op, new)
}

fn deduplicate(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let old = AppliedMap::of(rewriter, op);
    let distinct: indexmap::IndexSet<AffineExpr> = old.map.results().iter().copied().collect();
    set_map(rewriter, op, "operands", AppliedMap { map: old.map.with_results(distinct), ..old })
}

/// Takes in the results of each minimum that is a whole result of this minimum; likewise for maxima.
fn merge(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let old = AppliedMap::of(rewriter, op);
    let producer = |result: AffineExpr| {
        rewriter.defining_op(old.operand(result)?).filter(|&producer| rewriter.def(producer) == rewriter.def(op))
    };
    let mut inputs = MapInputs::default();
    let mut results: Vec<AffineExpr> = inputs.append(&old).filter(|&result| producer(result).is_none()).collect();
    for producer in old.map.results().iter().filter_map(|&result| producer(result)) {
        results.extend(inputs.append(&AppliedMap::of(rewriter, producer)));
    }
    set_map(rewriter, op, "operands", inputs.finish(results))
}

/// Orders linear results by their coefficients.
fn sort_results(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let old = AppliedMap::of(rewriter, op);
    let keyed = |&result: &AffineExpr| {
        let form = result.linear_form().filter(|_| result.is_pure_affine())?;
        let mut key = vec![0; old.map.inputs()];
        for (term, coefficient) in form.terms {
            key[old.map.input_position(term)?] = coefficient;
        }
        Some(((key, form.constant), result.simplify()))
    };
    let mut results: Vec<_> = old.map.results().iter().map(keyed).collect::<Option<_>>()?;
    when(!results.is_sorted_by_key(|(key, _)| key.clone()))?;
    results.sort_by(|a, b| a.0.cmp(&b.0));
    set_map(
        rewriter,
        op,
        "operands",
        AppliedMap { map: old.map.with_results(results.into_iter().map(|pair| pair.1)), ..old },
    )
}

/// Only `0 == 0` and `1 == 0` count as decided: they are how a full set and an empty one are written.
fn decide_condition(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let set = If(op).condition(rewriter);
    let branch = set.constraints.as_constant().filter(|value| set.equalities[0] && matches!(value, 0 | 1))?;
    match rewriter.entry_block(rewriter.regions(op)[branch as usize]) {
        Some(block) => replace_by_block(rewriter, op, block, &[]),
        None => replace(rewriter, op, &[]),
    }
}
