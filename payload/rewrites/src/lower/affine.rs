//! Replaces each `affine` op by `scf`, `memref`, `vector` and `arith` ops.

use handhold_dialects::affine::{self, DelinearizeIndex, LinearizeIndex, access_map};
use handhold_dialects::arith::{AtomicKind, IntPredicate};
use handhold_dialects::linalg::create_scalar_op;
use handhold_dialects::{memref, scf, vector};
use handhold_ir::{Attr, Diagnostic, Dict, Folded, NewOp, Op, OpId, Point, Result, Rewriter, Traits, ValueId};

use super::indices::{delinearize, expand, expand_all, expand_max, expand_min, linearize};
use crate::arithmetic::arith;
use crate::bounds::extrema::is_extremum;
use crate::build::Build;
use crate::edit::parts_as;
use crate::fold::{fold, folded_values};
use crate::linalg::neutral_element;

/// As in MLIR, an op of a dialect that this does not lower to is folded first, and each op sees the old ops before it.
pub(super) fn lower_within(rewriter: &mut Rewriter, scope: OpId) -> Result {
    rewriter.attempt(|rewriter| {
        let mut replacements: Vec<(OpId, Vec<ValueId>)> = Vec::new();
        let mut folded_away = None;
        for op in rewriter.pre_order(scope).into_iter().skip(1) {
            let is_final = matches!(rewriter.def(op).dialect(), "arith" | "memref" | "scf" | "vector")
                || rewriter.has(op, Traits::CONSTANT);
            if is_final || folded_away.is_some_and(|outer| rewriter.encloses(outer, op)) {
                continue;
            }
            rewriter.focus(op);
            let values = match fold_fully(rewriter, op) {
                Some(values) => Some(values).inspect(|_| folded_away = Some(op)),
                None => lower(rewriter, op)?,
            };
            replacements.extend(values.map(|values| (op, values)));
        }
        for (op, values) in replacements.iter().rev() {
            rewriter.replace_op_uses(*op, values);
        }
        replacements.into_iter().rev().for_each(|(op, _)| rewriter.erase_op(op));
        Ok(())
    })
}

fn fold_fully(rewriter: &mut Rewriter, op: OpId) -> Option<Vec<ValueId>> {
    const MOST_ROUNDS: usize = 8;
    let Folded::To(to) =
        (0..MOST_ROUNDS).map_while(|_| fold(rewriter, op)).find(|folded| *folded != Folded::InPlace)?
    else {
        return None;
    };
    folded_values(rewriter, op, &to).map(|values| values.to_vec())
}

/// Gives what stands for the op's results, or `None` if it is no affine op.
fn lower(rewriter: &mut Rewriter, op: OpId) -> Result<Option<Vec<ValueId>>> {
    let operands = rewriter.operands(op).to_vec();
    let new = match () {
        () if rewriter.is::<affine::Apply>(op) => {
            return expand_all(rewriter, access_map(rewriter, op), &operands).map(Some);
        }
        () if is_extremum(rewriter.def(op)) => {
            let extremum = if rewriter.is::<affine::Min>(op) { expand_min } else { expand_max };
            return Ok(Some(vec![extremum(rewriter, access_map(rewriter, op), &operands)?]));
        }
        () if rewriter.is::<DelinearizeIndex>(op) => return Ok(Some(delinearize(rewriter, DelinearizeIndex(op)))),
        () if rewriter.is::<LinearizeIndex>(op) => return Ok(Some(vec![linearize(rewriter, LinearizeIndex(op))])),
        () if rewriter.is::<affine::Yield>(op) => {
            lower_yield(rewriter, op, &operands);
            return Ok(Some(Vec::new()));
        }
        () if rewriter.is::<affine::For>(op) => lower_for(rewriter, affine::For(op))?,
        () if rewriter.is::<affine::If>(op) => lower_if(rewriter, affine::If(op))?,
        () if rewriter.is::<affine::Parallel>(op) => lower_parallel(rewriter, affine::Parallel(op))?,
        () if rewriter.is::<affine::Load>(op) => lower_access::<memref::Load>(rewriter, op)?,
        () if rewriter.is::<affine::Store>(op) => lower_access::<memref::Store>(rewriter, op)?,
        () if rewriter.is::<affine::Prefetch>(op) => lower_access::<memref::Prefetch>(rewriter, op)?,
        () if rewriter.is::<affine::VectorLoad>(op) => lower_access::<vector::Load>(rewriter, op)?,
        () if rewriter.is::<affine::VectorStore>(op) => lower_access::<vector::Store>(rewriter, op)?,
        () if rewriter.is::<affine::DmaStart>(op) => lower_dma::<memref::DmaStart>(rewriter, op)?,
        () if rewriter.is::<affine::DmaWait>(op) => lower_dma::<memref::DmaWait>(rewriter, op)?,
        () => return Ok(None),
    };
    Ok(Some(rewriter.results(new).to_vec()))
}

/// Makes a `New`, with the results of `op` and those of its attributes that are no maps.
fn counterpart<New: Op>(rewriter: &mut Rewriter, op: OpId, operands: &[ValueId]) -> OpId {
    rewriter.create(NewOp { operands: operands.into(), ..parts_as(rewriter, op, New::def()) })
}

fn lower_access<New: Op>(rewriter: &mut Rewriter, op: OpId) -> Result<OpId> {
    let (map, indices) = (access_map(rewriter, op), rewriter.field_range(op, "indices"));
    let mut operands = rewriter.operands(op).to_vec();
    let subscripts = expand_all(rewriter, map, &operands.split_off(indices.start))?;
    Ok(counterpart::<New>(rewriter, op, &[operands, subscripts].concat()))
}

fn lower_dma<New: Op>(rewriter: &mut Rewriter, op: OpId) -> Result<OpId> {
    let (mut rest, mut parts) = (rewriter.operands(op).to_vec(), Vec::new());
    for map in
        ["src_map", "dst_map", "tag_map"].map(|key| rewriter.attr(op, key).and_then(Attr::as_map)).into_iter().flatten()
    {
        let own: Vec<ValueId> = rest.drain(..=map.inputs()).collect();
        parts.push([&own[..1], &expand_all(rewriter, map, &own[1..])?].concat());
    }
    // A `memref.dma_start` has its count before the tag.
    parts.insert(parts.len().min(2), vec![rest.remove(0)]);
    Ok(counterpart::<New>(rewriter, op, &[parts.concat(), rest].concat()))
}

fn take_regions(rewriter: &mut Rewriter, op: OpId, new: OpId) -> OpId {
    (0..rewriter.regions(op).len())
        .for_each(|number| rewriter.move_blocks(rewriter.regions(op)[number], rewriter.regions(new)[number]));
    new
}

fn lower_for(rewriter: &mut Rewriter, op: affine::For) -> Result<OpId> {
    let lower = expand_max(rewriter, op.lower_map(rewriter), &op.lower(rewriter).to_vec())?;
    let upper = expand_min(rewriter, op.upper_map(rewriter), &op.upper(rewriter).to_vec())?;
    let builder = scf::For::build()
        .lower(lower)
        .upper(upper)
        .step(rewriter.index_value(op.step(rewriter)))
        .inits(op.inits(rewriter));
    let new = builder.results(&rewriter.types(op.results(rewriter))).create(rewriter);
    Ok(take_regions(rewriter, op.0, new.0))
}

fn lower_if(rewriter: &mut Rewriter, op: affine::If) -> Result<OpId> {
    let (set, operands, zero) = (op.condition(rewriter), op.operands(rewriter).to_vec(), rewriter.index_value(0));
    let mut condition = None;
    for (&constraint, &is_equality) in set.constraints.results().iter().zip(&set.equalities) {
        let value = expand(rewriter, constraint, set.constraints.dims(), &operands)?;
        let holds = rewriter.compare(if is_equality { IntPredicate::Eq } else { IntPredicate::Sge }, value, zero);
        condition = Some(condition.map_or(holds, |earlier| arith!(rewriter, AndI(earlier, holds))));
    }
    let condition = condition.unwrap_or_else(|| rewriter.constant_value(Attr::bool(true)));
    let new = scf::If::build().condition(condition).results(&rewriter.types(op.results(rewriter))).create(rewriter);
    Ok(take_regions(rewriter, op.0, new.0))
}

fn combiner_name(kind: AtomicKind) -> String {
    match kind.keyword() {
        name @ ("maxs" | "mins" | "maxu" | "minu") => format!("arith.{name}i"),
        name => format!("arith.{name}"),
    }
}

fn lower_parallel(rewriter: &mut Rewriter, op: affine::Parallel) -> Result<OpId> {
    // A `scf.parallel` needs a dimension. Without one the body runs once, and each reduction is of one value.
    if op.steps(rewriter).is_empty() {
        let once = scf::ExecuteRegion::build().results(&rewriter.types(op.results(rewriter))).create(rewriter);
        return Ok(take_regions(rewriter, op.0, once.0));
    }
    let sides = op.bounds(rewriter).map(|(map, groups, operands)| (map, groups, operands.to_vec()));
    let mut bounds = [Vec::new(), Vec::new()];
    for dim in 0..op.steps(rewriter).len() {
        for (side, (map, groups, operands)) in sides.iter().enumerate() {
            let group = map.results()[groups[..dim].iter().sum()..][..groups[dim]].iter().copied();
            bounds[side].push([expand_max, expand_min][side](rewriter, map.with_results(group), operands)?);
        }
    }
    let steps: Vec<ValueId> = op.steps(rewriter).into_iter().map(|step| rewriter.index_value(step)).collect();
    let (types, mut inits, mut regions) = (rewriter.types(op.results(rewriter)), Vec::new(), Vec::new());
    for (kind, &ty) in op.reductions(rewriter).into_iter().zip(&types) {
        let region = rewriter.create_region();
        let block = rewriter.add_block(region, &[ty, ty]);
        let combined = rewriter.at(Point::End(block), |rewriter| {
            let combined =
                create_scalar_op(rewriter, &combiner_name(kind), &rewriter.arguments(block).to_vec(), ty, Dict::EMPTY)?;
            Ok(combined).inspect(|&combined| _ = scf::ReduceReturn::build().value(combined).create(rewriter))
        });
        let identity = combined.map(|combined: ValueId| neutral_element(rewriter, rewriter.defining_op(combined)?));
        inits.push(rewriter.constant_value(
            identity?.ok_or_else(|| Diagnostic::unsupported(rewriter.loc(op.0), "this kind of reduction"))?,
        ));
        regions.push(region);
    }
    let new = scf::Parallel::build()
        .lower(&bounds[0])
        .upper(&bounds[1])
        .step(&steps)
        .inits(&inits)
        .results(&types)
        .create(rewriter);
    let end = rewriter.last_op(op.body(rewriter)).unwrap_or(op.0);
    rewriter.at(Point::Before(end), |rewriter| {
        scf::Reduce::build().values(rewriter.operands(end)).reductions(&regions).create(rewriter)
    });
    Ok(take_regions(rewriter, op.0, new.0))
}

/// The yield of a parallel loop has become a `scf.reduce` already.
fn lower_yield(rewriter: &mut Rewriter, op: OpId, values: &[ValueId]) {
    if !rewriter.parent_op(op).is_some_and(|parent| rewriter.is::<scf::Parallel>(parent)) {
        scf::Yield::build().values(values).create(rewriter);
    }
}
