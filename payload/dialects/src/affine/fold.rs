//! The folders of `affine` ops.

use handhold_ir::affine::{AffineExpr, AffineMap, BinaryOp, IntegerSet};
use handhold_ir::interfaces::Fold;
use handhold_ir::{Attr, Folded, Ir, Mixed, OpId, OpState, RegistryBuilder, ValueId};

use super::*;
use crate::common::{Index, fold_memref_casts, yielded};
use crate::memref::{GetGlobal, Global};
use crate::vector::facts;

pub(super) fn register(builder: &mut RegistryBuilder) {
    builder.attach::<Apply>(&Fold(|ir, op| {
        let applied = AppliedMap::of(ir, op);
        applied.trivial_value(ir).map_or_else(|| poison_if_undefined(ir, &applied), Folded::to)
    }));
    builder.attach::<Min>(&Fold(|ir, op| extremum(ir, op, i64::min)));
    builder.attach::<Max>(&Fold(|ir, op| extremum(ir, op, i64::max)));
    builder.attach::<For>(&Fold(|ir, op| sequential_loop(ir, For(op))));
    builder.attach::<Parallel>(&Fold(|ir, op| parallel_loop(ir, Parallel(op))));
    builder.attach::<If>(&Fold(|ir, op| conditional(ir, If(op))));
    builder.attach::<Load>(&Fold(|ir, op| fold_memref_casts(ir, op).or_else(|| constant_load(ir, Load(op)))));
    builder.attach::<Store>(&Fold(|ir, op| {
        (!ir.ty(Store(op).value(ir)).is_memref()).then(|| fold_memref_casts(ir, op))?
    }));
    builder.attach::<Prefetch>(&Fold(fold_memref_casts));
    builder.attach::<DmaStart>(&Fold(fold_memref_casts));
    builder.attach::<DmaWait>(&Fold(fold_memref_casts));
    builder.attach::<DelinearizeIndex>(&Fold(|ir, op| {
        fold_basis(ir, op).or_else(|| delinearize(ir, DelinearizeIndex(op)))
    }));
    builder.attach::<LinearizeIndex>(&Fold(|ir, op| fold_basis(ir, op).or_else(|| linearize(ir, LinearizeIndex(op)))));
}

/// A division of constants by zero, or a remainder by a number that is not positive, gives poison.
fn poison_if_undefined(ir: &Ir, applied: &AppliedMap) -> Option<Folded> {
    let value = |expr: AffineExpr| expr.evaluate_with(&|variable| ir.constant_int(applied.operand(variable)?));
    let is_undefined = |part: AffineExpr| {
        let divisor = |op| {
            part.as_binary(op)
                .filter(|(dividend, _)| value(*dividend).is_some())
                .and_then(|(_, divisor)| value(divisor))
        };
        divisor(BinaryOp::FloorDiv).or(divisor(BinaryOp::CeilDiv)) == Some(0)
            || divisor(BinaryOp::Mod).is_some_and(|by| by < 1)
    };
    applied.map.results()[0].any(is_undefined).then(|| Folded::to(crate::ub::poison()))?
}

fn extremum(ir: &mut Ir, op: OpId, pick: fn(i64, i64) -> i64) -> Option<Folded> {
    let applied = AppliedMap::of(ir, op);
    if let Some(value) = applied.trivial_extremum(ir, pick) {
        return Folded::to(value);
    }
    let results = applied.map.results().iter().zip(applied.constant_results(ir));
    let map = applied.map.with_results(results.map(|(&result, value)| value.map_or(result, AffineExpr::constant)));
    ir.set_attr(op, "map", Attr::map(Some(map).filter(|&map| map != applied.map)?));
    Some(Folded::InPlace)
}

fn normal_bound(ir: &Ir, map: AffineMap, operands: &[ValueId], pick: fn(i64, i64) -> i64) -> AppliedMap {
    let bound = AppliedMap::new(map, operands);
    if let Some(Index::Static(value)) = bound.trivial_extremum(ir, pick) {
        return AppliedMap::new(AffineMap::constant(value), &[]);
    }
    bound.composed(ir).canonical(ir).without_redundant_results(ir, pick)
}

fn sequential_loop(ir: &mut Ir, op: For) -> Option<Folded> {
    let lower = normal_bound(ir, op.lower_map(ir), op.lower(ir), i64::max);
    let upper = normal_bound(ir, op.upper_map(ir), op.upper(ir), i64::min);
    let has_changed = (lower.map, upper.map) != (op.lower_map(ir), op.upper_map(ir));
    if has_changed {
        op.edit(ir).lower_map(lower.map).lower(&lower.operands).upper_map(upper.map).upper(&upper.operands).update(ir);
    }
    loop_results(ir, op).or(has_changed.then_some(Folded::InPlace))
}

/// The results of a loop that never runs, or whose body only yields.
fn loop_results(ir: &Ir, op: For) -> Option<Folded> {
    let (inits, trips, body) = (op.inits(ir), op.trip_count(ir), op.body(ir));
    if inits.is_empty() || (trips != Some(0) && ir.ops_before_terminator(body).next().is_some()) {
        return None;
    }
    let carried = &ir.arguments(body)[1..];
    let result = |(number, &value): (usize, &ValueId)| match carried.iter().position(|&argument| argument == value) {
        _ if trips == Some(0) => Some(inits[number]),
        Some(from) => (from == number || trips == Some(1)).then(|| inits[from]),
        None => trips.filter(|_| value != op.induction_var(ir)).map(|_| value),
    };
    yielded(ir, body)
        .iter()
        .enumerate()
        .map(|pair| result(pair).map(Mixed::Value))
        .collect::<Option<_>>()
        .map(Folded::To)
}

fn parallel_loop(ir: &mut Ir, op: Parallel) -> Option<Folded> {
    let old = op.bounds(ir).map(|(map, _, operands)| AppliedMap::new(map, operands));
    let [lower, upper] = Some(old.clone().map(|bound| bound.composed(ir))).filter(|new| *new != old)?;
    op.edit(ir)
        .lower_map(lower.map)
        .upper_map(upper.map)
        .operands(&[lower.operands, upper.operands].concat())
        .update(ir);
    Some(Folded::InPlace)
}

fn conditional(ir: &mut Ir, op: If) -> Option<Folded> {
    let set = op.condition(ir);
    let old = AppliedMap::new(set.constraints, op.operands(ir));
    let has_producer = old.operands.iter().any(|&operand| ir.defined_by::<Apply>(operand).is_some());
    let new = Some(if has_producer { old.clone().composed(ir) } else { old.clone() }.canonical(ir))
        .filter(|new| *new != old)?;
    op.edit(ir).condition(IntegerSet { constraints: new.map, ..set.clone() }).operands(&new.operands).update(ir);
    Some(Folded::InPlace)
}

fn constant_load(ir: &Ir, op: Load) -> Option<Folded> {
    let name = ir.defined_by::<GetGlobal>(op.memref(ir))?.name(ir);
    let global = ir.cast::<Global>(ir.resolve_symbol(op.0, &[name])?).filter(|global| global.constant(ir))?;
    let dense = global.initial_value(ir)?.as_dense()?;
    let element = || {
        let indices = op.map(ir).results().iter().map(|index| index.as_constant()).collect::<Option<Vec<_>>>()?;
        dense.get(facts::linearize(&indices, dense.ty().shape())? as usize)
    };
    Folded::to(dense.splat_value().or_else(element)?)
}

/// Gives an op that linearizes or delinearizes another basis.
pub fn set_basis(state: &mut OpState, basis: &[Index]) {
    state.set_attr("static_basis", Some(Attr::i64_array(&Index::statics(basis))));
    state
        .def
        .field_index("dynamic_basis")
        .into_iter()
        .for_each(|field| state.set_operands(field, &Index::values(basis)));
}

fn fold_basis(ir: &mut Ir, op: OpId) -> Option<Folded> {
    let old = basis(ir, op);
    let new = Some(old.iter().map(|size| size.folded_from(ir, 1)).collect::<Vec<_>>()).filter(|new| *new != old)?;
    let mut state = OpState::of(ir, op);
    set_basis(&mut state, &new);
    state.update(ir, op).ok().map(|()| Folded::InPlace)
}

/// The static sizes of all but the outermost of `count` indices, innermost first.
fn inner_sizes(ir: &Ir, op: OpId, count: usize) -> Option<Vec<i64>> {
    let sizes = basis(ir, op).into_iter().map(Index::as_static).collect::<Option<Vec<_>>>()?;
    Some(sizes.into_iter().rev().take(count.checked_sub(1)?).collect())
}

fn delinearize(ir: &Ir, op: DelinearizeIndex) -> Option<Folded> {
    let count = op.multi_index(ir).len();
    if count == 1 {
        return Folded::to(op.linear_index(ir));
    }
    let (mut rest, mut indices) = (ir.constant_int(op.linear_index(ir))?, Vec::new());
    for size in inner_sizes(ir, op.0, count)? {
        indices.push(rest.rem_euclid(size));
        rest = rest.div_euclid(size);
    }
    Some(Folded::To(
        [rest].into_iter().chain(indices.into_iter().rev()).map(|index| Attr::index(index).into()).collect(),
    ))
}

fn linearize(ir: &Ir, op: LinearizeIndex) -> Option<Folded> {
    let (&first, rest) = match op.multi_index(ir) {
        [] => return Folded::to(Attr::index(0)),
        &[only] => return Folded::to(only),
        indices => indices.split_first()?,
    };
    let mut terms = rest.iter().zip(inner_sizes(ir, op.0, rest.len() + 1)?.into_iter().rev());
    let total = terms.try_fold(ir.constant_int(first)?, |total, (&index, size)| {
        total.checked_mul(size)?.checked_add(ir.constant_int(index)?)
    });
    Folded::to(Attr::index(total?))
}
