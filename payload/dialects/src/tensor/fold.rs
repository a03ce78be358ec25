//! The folders of `tensor` ops.

use handhold_ir::interfaces::Fold;
use handhold_ir::{Attr, DYNAMIC, Folded, Ir, RegistryBuilder, ValueId};

use super::*;
use crate::common::folds::{rank, regroup, resized_splat, take_instead, unchanged};
use crate::common::{Index, Slice, result_type};
use crate::vector::facts::linearize;

pub(super) fn register(builder: &mut RegistryBuilder) {
    builder.attach::<Dim>(&Fold(|ir, op| dim(ir, Dim(op))));
    builder.attach::<Rank>(&Fold(rank));
    builder.attach::<Extract>(&Fold(|ir, op| extract(ir, Extract(op))));
    builder.attach::<Insert>(&Fold(|ir, op| {
        let (scalar, dest) = (ir.constant(Insert(op).scalar(ir))?, ir.constant(Insert(op).dest(ir))?);
        Folded::to(Some(dest).filter(|dest| dest.as_splat() == Some(scalar))?)
    }));
    builder.attach::<FromElements>(&Fold(|ir, op| {
        let elements = ir.operands(op).iter().map(|&element| dense_element(ir, element));
        Folded::to(Attr::dense(result_type(ir, op), elements.collect::<Option<Vec<_>>>()?))
    }));
    builder.attach::<Splat>(&Fold(|ir, op| {
        let ty = Some(result_type(ir, op)).filter(|ty| ty.has_static_shape() && ty.element().is_scalar())?;
        Folded::to(Attr::splat(ty, dense_element(ir, Splat(op).input(ir))?))
    }));
    builder.attach::<Gather>(&Fold(|ir, op| resized_splat(ir, op)));
    builder.attach::<Concat>(&Fold(|ir, op| (ir.operands(op).len() == 1).then(|| unchanged(ir, op))?));
    builder.attach::<Pad>(&Fold(|ir, op| {
        (!Pad(op).nofold(ir) && result_type(ir, op).has_static_shape()).then(|| unchanged(ir, op))?
    }));
    builder.attach::<Reshape>(&Fold(|ir, op| resized_splat(ir, op).or_else(|| reshape(ir, Reshape(op)))));
    builder.attach::<ExpandShape>(&Fold(|ir, op| regroup::<CollapseShape>(ir, op)));
    builder.attach::<CollapseShape>(&Fold(|ir, op| regroup::<ExpandShape>(ir, op)));
    builder
        .attach::<ExtractSlice>(&Fold(|ir, op| resized_splat(ir, op).or_else(|| extract_slice(ir, ExtractSlice(op)))));
    builder.attach::<InsertSlice>(&Fold(|ir, op| insert_slice(ir, InsertSlice(op))));
}

/// The constant that `value` is, if a dense constant can hold it.
fn dense_element(ir: &Ir, value: ValueId) -> Option<Attr> {
    ir.constant(value)
        .filter(|&constant| !crate::ub::is_poison(constant) && (ir.ty(value).is_scalar() || ir.ty(value).is_complex()))
}

fn dim(ir: &mut Ir, op: Dim) -> Option<Folded> {
    let (dim, source) = (op.constant_dim(ir)?, op.source(ir));
    let shape = ir.ty(source).shape();
    if shape[dim] != DYNAMIC {
        return Folded::to(Attr::index(shape[dim]));
    }
    if let Some(generate) = ir.defined_by::<Generate>(source) {
        return Folded::to(Index::join(shape, generate.dynamic_sizes(ir))[dim]);
    }
    if let Some(slice) =
        ir.defined_by::<ExtractSlice>(source).filter(|slice| slice.static_sizes(ir).len() == shape.len())
    {
        return Folded::to(Slice::of(ir, slice).sizes[dim]);
    }
    take_instead(ir, op.0, 0, Cast::more_static_source(ir, source)?)
}

fn extract(ir: &Ir, op: Extract) -> Option<Folded> {
    let (tensor, indices) = (op.tensor(ir), op.indices(ir));
    if let Some(element) = ir.constant(tensor).and_then(Attr::as_splat) {
        return Folded::to(element);
    }
    let same = |(&a, &b): (&ValueId, &ValueId)| Index::of(ir, a) == Index::of(ir, b);
    if let Some(insert) =
        ir.defined_by::<Insert>(tensor).filter(|insert| insert.indices(ir).iter().zip(indices).all(same))
    {
        return Folded::to(insert.scalar(ir));
    }
    let numbers = indices.iter().map(|&index| ir.constant_int(index)).collect::<Option<Vec<_>>>()?;
    let position = linearize(&numbers, ir.ty(tensor).shape())? as usize;
    match ir.defined_by::<FromElements>(tensor) {
        Some(list) => Folded::to(list.elements(ir)[position]),
        None => Folded::to(ir.constant(tensor)?.as_dense()?.get(position)?),
    }
}

fn reshape(ir: &mut Ir, op: Reshape) -> Option<Folded> {
    let (source, ty) = (op.source(ir), result_type(ir, op.0));
    if let Some(earlier) = ir.defined_by::<Reshape>(source) {
        return take_instead(ir, op.0, 0, earlier.source(ir));
    }
    let is_own_size = |(dim, &size): (usize, &ValueId)| match ir.constant_int(size) {
        Some(size) => size == ty.shape()[dim],
        None => ir
            .defined_by::<Dim>(size)
            .is_some_and(|read| read.source(ir) == source && read.constant_dim(ir) == Some(dim)),
    };
    let keeps_sizes = |sizes: FromElements| sizes.elements(ir).iter().enumerate().all(is_own_size);
    (ty.is_ranked() && (ty.rank() <= 1 || ir.defined_by(op.shape(ir)).is_some_and(keeps_sizes)))
        .then(|| unchanged(ir, op.0))?
}

fn extract_slice(ir: &Ir, op: ExtractSlice) -> Option<Folded> {
    let (source, slice, ty) = (op.source(ir), Slice::of(ir, op), result_type(ir, op.0));
    if ir.ty(source) == ty && slice.is_whole(ir, ty.shape()) {
        return Folded::to(source);
    }
    let insert = ir.defined_by::<InsertSlice>(source)?;
    (ir.ty(insert.source(ir)) == ty && Slice::of(ir, insert) == slice).then(|| Folded::to(insert.source(ir)))?
}

fn insert_slice(ir: &mut Ir, op: InsertSlice) -> Option<Folded> {
    let (source, dest, slice) = (op.source(ir), op.dest(ir), Slice::of(ir, op));
    if ir.ty(source) == ir.ty(dest) && slice.is_whole(ir, ir.ty(dest).shape()) {
        return Folded::to(source);
    }
    let is_overwritten =
        |earlier: &InsertSlice| ir.ty(earlier.source(ir)) == ir.ty(source) && Slice::of(ir, *earlier) == slice;
    if let Some(earlier) = ir.defined_by(dest).filter(is_overwritten) {
        return take_instead(ir, op.0, 1, earlier.dest(ir));
    }
    let is_read_back = |read: ExtractSlice| read.source(ir) == dest && Slice::of(ir, read) == slice;
    (ir.defined_by(source).is_some_and(is_read_back) || slice.sizes.iter().any(|size| size.is(ir, 0)))
        .then(|| Folded::to(dest))?
}
