//! The canonicalization patterns of `scf.forall` and `scf.parallel`.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::scf::{Forall, Parallel};
use handhold_dialects::tensor::{Cast, Dim, InsertSlice, ParallelInsertSlice};
use handhold_ir::{Ir, OpId, Point, Rewriter, Use, ValueId};

use super::loops::retype_carried;
use crate::Pattern;
use crate::bounds::trip_counts;
use crate::build::Build;
use crate::edit::{
    dissolve, drop_arguments, inline_before, replace, replace_dropping_results, replace_with_cast_op, when, without,
};
use crate::loops::loop_with_inits;

pub(crate) const FORALL: &[Pattern] = &[
    Pattern::on::<Dim>("dim-of-forall", |rewriter, op| {
        let source = Dim(op).source(rewriter);
        let init = rewriter.defined_by::<Forall>(source).and(rewriter.tied_init(source))?;
        rewriter.set_operand(Use::new(op, 0), init);
        Some(())
    }),
    Pattern::on::<Forall>("share-more-static-tensor", share_more_static),
    Pattern::on::<Forall>("constant-bounds", constant_bounds),
    Pattern::on::<Forall>("drop-idle-outputs", drop_idle_outputs),
    Pattern::on::<Forall>("drop-trivial-dims", drop_trivial_forall_dims),
];

pub(crate) const PARALLEL: &[Pattern] = &[
    Pattern::on::<Parallel>("drop-trivial-dims", drop_trivial_parallel_dims),
    Pattern::on::<Parallel>("merge-nested-parallel", merge_nested),
];

fn set_bounds(rewriter: &mut Rewriter, op: Forall, [lower, upper, step]: &[Vec<Index>; 3]) {
    let edit = op.edit(rewriter).lower(&Index::values(lower)).upper(&Index::values(upper)).step(&Index::values(step));
    edit.static_lower(&Index::statics(lower))
        .static_upper(&Index::statics(upper))
        .static_step(&Index::statics(step))
        .update(rewriter);
}

fn constant_bounds(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let old = Forall(op).bounds(rewriter);
    let new = old.each_ref().map(|list| Index::fold_all(rewriter, list));
    (new != old).then(|| set_bounds(rewriter, Forall(op), &new))
}

/// Whether `at` is the destination of an update in `scf.forall.in_parallel`.
fn is_update(ir: &Ir, at: Use) -> bool {
    ir.is::<ParallelInsertSlice>(at.op) && at.index() == 1
}

fn share_more_static(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let old = Forall(op).inits(rewriter).to_vec();
    let inits: Vec<ValueId> =
        old.iter().map(|&init| Cast::more_static_source(rewriter, init).unwrap_or(init)).collect();
    when(inits != old)?;
    for number in (0..old.len()).filter(|&number| inits[number] != old[number]) {
        retype_carried(rewriter, Forall(op).shared_outs(rewriter)[number], inits[number], is_update)?;
    }
    let new = loop_with_inits(rewriter, op, &inits);
    replace_with_cast_op(rewriter, op, new)
}

/// Drops the outputs that nothing updates, and those whose results nothing uses.
fn drop_idle_outputs(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let this = Forall(op);
    let (inits, shared, results) =
        (this.inits(rewriter).to_vec(), this.shared_outs(rewriter).to_vec(), this.results(rewriter).to_vec());
    let mut dropped = vec![false; inits.len()];
    for number in 0..inits.len() {
        let updates: Vec<OpId> =
            rewriter.uses(shared[number]).filter(|&at| is_update(rewriter, at)).map(|at| at.op).collect();
        if updates.is_empty() || !rewriter.has_uses(results[number]) {
            dropped[number] = true;
            updates.into_iter().for_each(|update| rewriter.erase_op(update));
            rewriter.replace_uses(shared[number], inits[number]);
            rewriter.replace_uses(results[number], inits[number]);
        }
    }
    when(dropped.contains(&true))?;
    drop_arguments(rewriter, this.body(rewriter), this.induction_vars(rewriter).len(), &dropped);
    let new = loop_with_inits(rewriter, op, &without(&inits, &dropped));
    replace_dropping_results(rewriter, op, new, &dropped);
    Some(())
}

/// Puts its lower bound in place of each induction variable that has no other value, and says which those are.
fn fix_single_trips(rewriter: &mut Rewriter, op: OpId, lower: &[Index], trips: &[Option<u64>]) -> Vec<bool> {
    let variables = rewriter.loop_arguments(op).0.to_vec();
    for dim in (0..trips.len()).filter(|&dim| trips[dim] == Some(1)) {
        if rewriter.has_uses(variables[dim]) {
            let only = rewriter.index_value(lower[dim]);
            rewriter.replace_uses(variables[dim], only);
        }
    }
    trips.iter().map(|&trips| trips == Some(1)).collect()
}

fn drop_trivial_forall_dims(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (this, bounds) = (Forall(op), Forall(op).bounds(rewriter));
    let (trips, inits) = (trip_counts(rewriter, &bounds), this.inits(rewriter).to_vec());
    if this.mapping(rewriter).is_some_and(|mapping| !mapping.is_empty()) {
        let is_replaceable =
            |(&variable, &trips): (&ValueId, &Option<u64>)| trips == Some(1) && rewriter.has_uses(variable);
        when(this.induction_vars(rewriter).iter().zip(&trips).any(is_replaceable))?;
        fix_single_trips(rewriter, op, &bounds[0], &trips);
        return Some(());
    }
    if trips.contains(&Some(0)) {
        return replace(rewriter, op, &inits);
    }
    let single = fix_single_trips(rewriter, op, &bounds[0], &trips);
    if !single.contains(&false) {
        let arguments = rewriter.index_values(&bounds[0]);
        let results = inline_forall_body(rewriter, this, op, &arguments, &inits);
        return dissolve(rewriter, op, &results);
    }
    when(single.contains(&true))?;
    drop_arguments(rewriter, this.body(rewriter), 0, &single);
    set_bounds(rewriter, this, &bounds.map(|list| without(&list, &single)));
    Some(())
}

/// Moves one iteration of `forall` before `place`, where it updates `outputs` in turn. Gives their new values.
fn inline_forall_body(
    rewriter: &mut Rewriter,
    forall: Forall,
    place: OpId,
    indices: &[ValueId],
    outputs: &[ValueId],
) -> Vec<ValueId> {
    let (terminator, shared, mut results) =
        (forall.terminator(rewriter), forall.shared_outs(rewriter).to_vec(), outputs.to_vec());
    rewriter.set_before(terminator);
    for update in
        rewriter.children(terminator.0).filter_map(|op| rewriter.cast::<ParallelInsertSlice>(op)).collect::<Vec<_>>()
    {
        if let Some(number) = shared.iter().position(|&output| output == update.dest(rewriter)) {
            let (source, slice) = (update.source(rewriter), Slice::of(rewriter, update));
            results[number] = InsertSlice::new(rewriter, source, results[number], &slice).result(rewriter);
        }
    }
    inline_before(rewriter, forall.body(rewriter), place, &[indices, outputs].concat());
    results
}

fn drop_trivial_parallel_dims(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let this = Parallel(op);
    let values = [this.lower(rewriter).to_vec(), this.upper(rewriter).to_vec(), this.step(rewriter).to_vec()];
    let bounds = values.each_ref().map(|list| Index::from_values(list));
    let (trips, inits, body) = (trip_counts(rewriter, &bounds), this.inits(rewriter).to_vec(), this.body(rewriter));
    if trips.contains(&Some(0)) {
        return replace(rewriter, op, &inits);
    }
    let single = Some(fix_single_trips(rewriter, op, &bounds[0], &trips)).filter(|single| single.contains(&true))?;
    drop_arguments(rewriter, body, 0, &single);
    if single.contains(&false) {
        let [lower, upper, step] = values.map(|list| without(&list, &single));
        this.edit(rewriter).lower(&lower).upper(&upper).step(&step).update(rewriter);
        return Some(());
    }
    let reduce = rewriter.last_op(body)?;
    let (reductions, terms) = (rewriter.child_blocks(reduce).collect::<Vec<_>>(), rewriter.operands(reduce).to_vec());
    let combine =
        |number: usize| inline_before(rewriter, reductions[number], reduce, &[inits[number], terms[number]])[0];
    let results: Vec<ValueId> = (0..inits.len()).map(combine).collect();
    inline_before(rewriter, body, op, &[]);
    replace(rewriter, op, &results)
}

fn merge_nested(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (outer, body) = (Parallel(op), Parallel(op).body(rewriter));
    let inner = rewriter
        .cast::<Parallel>(rewriter.first_op(body)?)
        .filter(|inner| rewriter.next_op(inner.0) == rewriter.last_op(body))?;
    when(rewriter.results(op).is_empty() && inner.results(rewriter).is_empty())?;
    when(rewriter.operands(inner.0).iter().all(|&bound| !rewriter.is_defined_inside(bound, op)))?;
    let [lower, upper, step] =
        ["lower", "upper", "step"].map(|field| [op, inner.0].map(|op| rewriter.field_values(op, field)).concat());
    outer.edit(rewriter).lower(&lower).upper(&upper).step(&step).update(rewriter);
    let loc = rewriter.new_loc;
    let added: Vec<ValueId> =
        (0..inner.step(rewriter).len()).map(|_| rewriter.add_argument(body, handhold_ir::Type::index(), loc)).collect();
    rewriter.at(Point::Before(inner.0), |rewriter| inline_before(rewriter, inner.body(rewriter), inner.0, &added));
    replace(rewriter, inner, &[])
}
