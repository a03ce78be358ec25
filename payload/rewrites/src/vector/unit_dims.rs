//! Drops all dimensions of size one from the vectors that ops work on, by shape casts.

use handhold_dialects::scf;
use handhold_dialects::vector::{Transpose, UNIT, dims, with_dims};
use handhold_ir::{Ir, NewOp, OpId, Point, Rewriter, Type, Use, ValueId};

use super::build::BuildVector;
use super::sink::is_elementwise;
use crate::Pattern;
use crate::edit::replace;
use crate::loops::loop_with_inits;

pub static PATTERNS: &[Pattern] = &[
    Pattern::on::<Transpose>("transpose-without-unit-dimensions", transpose),
    Pattern::on::<scf::For>("carry-vector-without-unit-dimensions", carried),
    Pattern::on_any("compute-without-unit-dimensions", is_elementwise, |rewriter, op| {
        let ty = vector_result(rewriter, op).filter(|&ty| squeezed(ty) != ty && ty.rank() > 1)?;
        let new = elementwise(rewriter, op, squeeze, squeezed);
        let result = rewriter.shape_cast(new, ty);
        replace(rewriter, op, &[result])
    }),
];

/// The type of the only result, if that is a vector.
pub(super) fn vector_result(ir: &Ir, op: OpId) -> Option<Type> {
    let &[result] = ir.results(op) else { return None };
    Some(ir.ty(result)).filter(|ty| ty.is_vector())
}

fn squeezed(ty: Type) -> Type {
    let kept: Vec<_> = dims(ty).into_iter().filter(|&size| size != UNIT).collect();
    with_dims(if kept.is_empty() { vec![UNIT] } else { kept }, ty.element())
}

fn squeeze(rewriter: &mut Rewriter, vector: ValueId) -> ValueId {
    rewriter.shape_cast(vector, squeezed(rewriter.ty(vector)))
}

/// `op` on the vectors that `narrow` makes of its own, with the result type that `retype` gives.
pub(super) fn elementwise(
    rewriter: &mut Rewriter,
    op: OpId,
    narrow: impl Fn(&mut Rewriter, ValueId) -> ValueId,
    retype: impl Fn(Type) -> Type,
) -> ValueId {
    let parts = rewriter.parts(op);
    let operand =
        |&operand: &ValueId| if rewriter.ty(operand).is_vector() { narrow(rewriter, operand) } else { operand };
    let operands = parts.operands.iter().map(operand).collect();
    let new = rewriter.create(NewOp {
        operands,
        result_types: parts.result_types.iter().map(|&ty| retype(ty)).collect(),
        ..parts
    });
    rewriter.results(new)[0]
}

fn transpose(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (source, ty) = (
        Transpose(op).source(rewriter),
        vector_result(rewriter, op).filter(|&ty| squeezed(ty) != ty && ty.rank() > 0)?,
    );
    let sizes = dims(rewriter.ty(source));
    let renumber = |&dim: &i64| {
        (sizes[dim as usize] != UNIT).then(|| sizes[..dim as usize].iter().filter(|&&size| size != UNIT).count() as i64)
    };
    let mut order: Vec<i64> = Transpose(op).permutation(rewriter).iter().filter_map(renumber).collect();
    order.resize(order.len().max(1), 0);
    let source = squeeze(rewriter, source);
    let transposed = rewriter.transpose(source, &order);
    let result = rewriter.shape_cast(transposed, ty);
    replace(rewriter, op, &[result])
}

fn carried(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let mut inits = scf::For(op).inits(rewriter).to_vec();
    let number =
        rewriter.types(&inits).into_iter().position(|ty| ty.is_vector() && ty.rank() > 0 && squeezed(ty) != ty)?;
    let (ty, argument) = (rewriter.ty(inits[number]), scf::For(op).iter_args(rewriter)[number]);
    let body = rewriter.body(op);
    let (first, end) = (rewriter.first_op(body)?, rewriter.last_op(body)?);
    inits[number] = squeeze(rewriter, inits[number]);
    rewriter.set_type(argument, squeezed(ty));
    let wide = rewriter.at(Point::Before(first), |rewriter| rewriter.shape_cast(argument, ty));
    rewriter.replace_uses_if(argument, wide, |ir, at| ir.defining_op(wide) != Some(at.op));
    let next = rewriter.at(Point::Before(end), |rewriter| squeeze(rewriter, rewriter.operands(end)[number]));
    rewriter.set_operand(Use::new(end, number), next);
    let new = loop_with_inits(rewriter, op, &inits);
    let mut results = rewriter.results(new).to_vec();
    results[number] = rewriter.shape_cast(results[number], ty);
    rewriter.name_heir(op, new);
    replace(rewriter, op, &results)
}
