//! Patterns for reductions and contractions.

use handhold_dialects::arith::{self, FastMath};
use handhold_dialects::vector::*;
use handhold_ir::{Attr, OpId, Rewriter, Type, ValueId};

use super::{result_type, source};
use crate::Pattern;
use crate::edit::{replace, when};
use crate::vector::build::BuildVector;

pub(in crate::canonicalize) static PATTERNS: &[Pattern] = &[
    Pattern::on::<Reduction>("combine-only-lane", |rewriter, op| {
        let ty = rewriter.ty(source(rewriter, op));
        when(ty.element_count() == Some(1) && !ty.is_scalable())?;
        combine_only_lane(rewriter, op, Reduction(op).kind(rewriter), Reduction(op).fastmath(rewriter))
    }),
    Pattern::on::<MultiReduction>("combine-only-lane", |rewriter, op| {
        let (dims, reduced) = (dims(rewriter.ty(source(rewriter, op))), MultiReduction(op).reduction_dims(rewriter));
        when(dims.into_iter().zip(0..).all(|(dim, position)| dim == UNIT || !reduced.contains(&position)))?;
        combine_only_lane(rewriter, op, MultiReduction(op).kind(rewriter), FastMath::NONE)
    }),
    Pattern::on::<arith::AddI>("accumulate-in-contraction", add_to_contraction),
    Pattern::on::<arith::AddF>("accumulate-in-contraction", add_to_contraction),
];

/// For a reduction, perhaps under a mask, whose reduced dimensions all have one lane.
fn combine_only_lane(rewriter: &mut Rewriter, op: OpId, kind: CombiningKind, fastmath: FastMath) -> Option<()> {
    let ((root, mask), ty) = (rewriter.focus_unmasked(op), result_type(rewriter, op));
    let squeeze = |rewriter: &mut Rewriter, vector: ValueId| match ty.is_vector() {
        true => rewriter.shape_cast(vector, ty.with_element(rewriter.ty(vector).element())),
        false => rewriter.extract(vector, &vec![0; rewriter.ty(vector).rank()]),
    };
    let mask = mask.map(|mask| squeeze(rewriter, mask));
    let mut result = squeeze(rewriter, source(rewriter, op));
    if let Some(&acc) = rewriter.operands(op).get(1) {
        let (a, b) = if rewriter.is::<MultiReduction>(op) { (acc, result) } else { (result, acc) };
        result = rewriter.combine(kind, a, b, fastmath)?;
        result = rewriter.blend(mask, result, acc);
    }
    replace(rewriter, root, &[result])
}

fn add_to_contraction(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (a, b) = (rewriter.operands(op)[0], rewriter.operands(op)[1]);
    let starts_at_zero = |contract: &Contract| {
        let ty: Type = rewriter.ty(contract.acc(rewriter));
        contract.kind(rewriter) == CombiningKind::Add
            && rewriter.constant(contract.acc(rewriter)).is_some_and(|acc| Some(acc) == Attr::zero(ty))
    };
    let found = |(product, other)| Some((rewriter.defined_by::<Contract>(product).filter(starts_at_zero)?, other));
    let (contract, other) = [(a, b), (b, a)].into_iter().find_map(found)?;
    let new = contract.edit(rewriter).acc(other).create(rewriter);
    replace(rewriter, op, &[new.result(rewriter)])
}
