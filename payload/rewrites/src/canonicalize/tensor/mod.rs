//! The canonicalization patterns of `tensor` ops that cast, make and read tensors.

pub mod pads;
pub mod reshapes;
pub mod slices;

use handhold_dialects::arith::IndexCast;
use handhold_dialects::common::Index;
use handhold_dialects::linalg::{Pack, Unpack};
use handhold_dialects::tensor::{Bitcast, Cast, Concat, Dim, Empty, Extract, Generate, InsertSlice, Reshape};
use handhold_ir::interfaces::DestinationStyle;
use handhold_ir::interfaces::LoopLike;
use handhold_ir::{DYNAMIC, Ir, Op, OpDef, OpId, Rewriter, Type, Use, ValueId};

use crate::Pattern;
use crate::build::Build;
use crate::edit::{replace, replace_with, replace_with_cast_op, when, with_static_sizes};

pub(crate) const CASTS: &[Pattern] =
    &[Pattern::on::<Cast>("chained-casts", chained_casts), Pattern::on::<Cast>("cast-of-slice", slices::cast_of_slice)];

pub(crate) const EMPTY: &[Pattern] = &[
    Pattern::on::<Cast>("cast-of-empty", cast_of_empty),
    Pattern::on::<Dim>("dim-of-empty", |rewriter, op| {
        let empty = rewriter.defined_by::<Empty>(Dim(op).source(rewriter))?;
        replace(rewriter, op, &[empty.sizes(rewriter)[Dim(op).constant_dim(rewriter)?].as_value()?])
    }),
    Pattern::on::<Empty>("constant-sizes", constant_sizes),
];

pub(crate) const DIMS: &[Pattern] = &[
    Pattern::on::<Dim>("dim-of-cast", |rewriter, op| look_through(rewriter, op, cast_source)),
    Pattern::on::<Dim>("dim-of-destination", |rewriter, op| look_through(rewriter, op, Ir::tied_init)),
    Pattern::on::<Dim>("dim-of-reshape", dim_of_reshape),
];

pub(crate) const OTHERS: &[Pattern] = &[
    Pattern::on_any("take-more-static-operands", takes_any_static_sizes, take_more_static_operands),
    Pattern::on::<Bitcast>("chained-bitcasts", |rewriter, op| {
        look_through(rewriter, op, |ir, source| Some(ir.defined_by::<Bitcast>(source)?.source(ir)))
    }),
    Pattern::on::<Extract>("extract-from-cast", |rewriter, op| {
        look_through(rewriter, op, |ir, tensor| cast_source(ir, tensor).filter(|&source| ir.ty(source).is_ranked()))
    }),
    Pattern::on::<Extract>("extract-from-index-cast", extract_from_index_cast),
    Pattern::on::<Extract>("extract-from-generate", extract_from_generate),
    Pattern::on::<Generate>("constant-sizes", constant_sizes),
    Pattern::on::<Concat>("single-input-concat", |rewriter, op| {
        let &[input] = rewriter.operands(op) else { return None };
        crate::edit::replace_with_casts(rewriter, op, &[input])
    }),
    Pattern::on::<Concat>("infer-concat-types", infer_concat_types),
];

fn cast_source(ir: &Ir, value: ValueId) -> Option<ValueId> {
    Some(ir.defined_by::<Cast>(value)?.source(ir))
}

/// Has the op take, for its first operand, the value that `source` gives for that.
fn look_through(rewriter: &mut Rewriter, op: OpId, source: fn(&Ir, ValueId) -> Option<ValueId>) -> Option<()> {
    let at = Use::new(op, 0);
    source(rewriter, rewriter.operand(at)).map(|source| rewriter.set_operand(at, source))
}

/// The most static shape that both types allow. `None` if they disagree; `Some(None)` if neither has a rank.
fn join(a: Option<Vec<i64>>, b: Type) -> Option<Option<Vec<i64>>> {
    let (Some(a), true) = (&a, b.is_ranked()) else { return Some(a.or(b.is_ranked().then(|| b.shape().to_vec()))) };
    let size = |(&a, &b): (&i64, &i64)| (a == b || a.min(b) == DYNAMIC).then_some(a.max(b));
    when(a.len() == b.rank())?;
    a.iter().zip(b.shape()).map(size).collect::<Option<_>>().map(Some)
}

/// The cast in the middle may go if it checks no size that the other two types do not.
fn chained_casts(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (middle, last) = (Cast(op).source(rewriter), Cast(op).dest(rewriter));
    let ends = join(join(None, rewriter.ty(cast_source(rewriter, middle)?))?, rewriter.ty(last))?;
    when(join(ends.clone(), rewriter.ty(middle))? == ends)?;
    look_through(rewriter, op, cast_source)
}

fn cast_of_empty(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let empty = rewriter.defined_by::<Empty>(Cast(op).source(rewriter)).filter(|_| Cast(op).only_refines(rewriter))?;
    let ty = rewriter.ty(Cast(op).dest(rewriter));
    let sizes =
        empty.sizes(rewriter).into_iter().zip(ty.shape()).filter(|(_, known)| **known == DYNAMIC).map(|(size, _)| size);
    let new = Empty::build().dynamic_sizes(&Index::values(&sizes.collect::<Vec<_>>())).result(ty).create(rewriter);
    replace_with(rewriter, op, new)
}

fn constant_sizes(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let new = with_static_sizes(rewriter, op, "dynamic_sizes")?;
    replace_with_cast_op(rewriter, op, new)
}

fn takes_any_static_sizes(def: &'static OpDef) -> bool {
    let has_own_pattern = [InsertSlice::def(), Pack::def(), Unpack::def()].contains(&def);
    def.interface::<DestinationStyle>().is_some() && def.interface::<LoopLike>().is_none() && !has_own_pattern
}

/// The op's operands, each without a cast that only forgets static sizes. `None` if there is no such cast.
pub(super) fn more_static_operands(ir: &Ir, op: OpId) -> Option<Vec<ValueId>> {
    let source = |&operand: &ValueId| Cast::more_static_source(ir, operand);
    ir.operands(op).iter().find_map(source)?;
    Some(ir.operands(op).iter().map(|operand| source(operand).unwrap_or(*operand)).collect())
}

fn take_more_static_operands(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let new = rewriter.clone_with_operands(op, &more_static_operands(rewriter, op)?);
    replace_with_cast_op(rewriter, op, new)
}

fn dim_of_reshape(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let shape = rewriter.defined_by::<Reshape>(Dim(op).source(rewriter))?.shape(rewriter);
    let size = Extract::build().tensor(shape).indices(&[Dim(op).index(rewriter)]).create(rewriter).result(rewriter);
    let size = rewriter.cast_index(size, Type::index());
    replace(rewriter, op, &[size])
}

fn extract_from_index_cast(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let source = rewriter.defined_by::<IndexCast>(Extract(op).tensor(rewriter))?.input(rewriter);
    let element =
        Extract::build().tensor(source).indices(Extract(op).indices(rewriter)).create(rewriter).result(rewriter);
    let element = rewriter.cast_index(element, rewriter.ty(Extract(op).result(rewriter)));
    replace(rewriter, op, &[element])
}

fn extract_from_generate(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let generate = rewriter
        .defined_by::<Generate>(Extract(op).tensor(rewriter))
        .filter(|generate| rewriter.is_dead_if_unused(generate.0))?;
    let element = crate::tensor::clone_body(rewriter, generate.body(rewriter), &Extract(op).indices(rewriter).to_vec());
    replace(rewriter, op, &element)
}

fn infer_concat_types(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (old, dim, ty) =
        (rewriter.operands(op).to_vec(), Concat(op).dim(rewriter) as usize, rewriter.ty(Concat(op).result(rewriter)));
    let shape = Concat::infer_shape(&rewriter.types(&old), dim)?;
    let refine = |&input: &ValueId| {
        let mut own = shape.clone();
        own[dim] = rewriter.ty(input).shape()[dim];
        rewriter.cast_tensor(input, rewriter.ty(input).with_shape(&own))
    };
    let inputs: Vec<ValueId> = old.iter().map(refine).collect();
    let inferred = ty.with_shape(&shape);
    let refined = if handhold_dialects::tensor::is_at_least_as_static(ty, inferred) {
        ty
    } else {
        ty.with_shape(&join(Some(shape), ty)??)
    };
    when(inputs != old || refined != ty)?;
    let new = Concat(op).edit(rewriter).inputs(&inputs).result(refined).create(rewriter);
    replace_with_cast_op(rewriter, op, new)
}
