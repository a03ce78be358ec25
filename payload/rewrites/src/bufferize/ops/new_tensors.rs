//! Bufferizes the `tensor` ops that make a new tensor, as an allocation and ops that fill it.

use handhold_dialects::common::{Slice, result_type};
use handhold_dialects::linalg::{Map, Yield};
use handhold_dialects::tensor::{Concat, Empty, FromElements, Generate, InsertSlice, Pad, Splat};
use handhold_ir::affine::AffineMap;
use handhold_ir::{BlockId, OpId, Point, RegistryBuilder, Result, Rewriter, ValueId, bail};

use crate::bufferize::Bufferizable;
use crate::bufferize::copies::{alloc_tensor, dynamic_sizes};
use crate::build::{Build, d, dynamic_dims, s};
use crate::linalg::{insert_elements, loop_indices};
use crate::shapes::reify;
use crate::tensor::clone_body;

pub(super) fn register(builder: &mut RegistryBuilder) {
    builder.attach::<Empty>(&Bufferizable {
        is_undefined: |_, _| true,
        expand: Some(|rewriter, op| Ok(allocate_result(rewriter, op))),
        ..Bufferizable::DEFAULT
    });
    builder.attach::<Generate>(&Bufferizable { expand: Some(generate), ..Bufferizable::DEFAULT });
    builder.attach::<Splat>(&Bufferizable { expand: Some(splat), ..Bufferizable::DEFAULT });
    builder.attach::<FromElements>(&Bufferizable { expand: Some(from_elements), ..Bufferizable::DEFAULT });
    builder.attach::<Pad>(&Bufferizable { expand: Some(pad), ..Bufferizable::DEFAULT });
    builder.attach::<Concat>(&Bufferizable { expand: Some(concatenate), ..Bufferizable::DEFAULT });
}

/// For an op that is given the dynamic sizes of its result, if that has any.
fn allocate_result(rewriter: &mut Rewriter, op: OpId) -> ValueId {
    alloc_tensor(rewriter, result_type(rewriter, op), &rewriter.field_values(op, "dynamic_sizes").to_vec())
}

/// Fills `dest` by a `linalg.map` whose body `element` makes.
fn map_into(rewriter: &mut Rewriter, dest: ValueId, element: impl FnOnce(&mut Rewriter) -> Vec<ValueId>) -> ValueId {
    let ty = rewriter.ty(dest);
    let map = Map::build().inits(dest).results(&[ty]).create(rewriter);
    let body = rewriter.add_block(rewriter.regions(map.0)[0], &[ty.element()]);
    rewriter.at(Point::End(body), |rewriter| Yield::build().values(&element(rewriter)).create(rewriter));
    map.results(rewriter)[0]
}

/// Fills `dest` with what `body` gives for the indices of each element.
fn map_by_index(rewriter: &mut Rewriter, dest: ValueId, body: BlockId) -> ValueId {
    map_into(rewriter, dest, |rewriter| {
        let indices = loop_indices(rewriter, rewriter.ty(dest).rank());
        clone_body(rewriter, body, &indices)
    })
}

fn generate(rewriter: &mut Rewriter, op: OpId) -> Result<ValueId> {
    let dest = allocate_result(rewriter, op);
    Ok(map_by_index(rewriter, dest, Generate(op).body(rewriter)))
}

fn splat(rewriter: &mut Rewriter, op: OpId) -> Result<ValueId> {
    let dest = allocate_result(rewriter, op);
    Ok(map_into(rewriter, dest, |ir| vec![Splat(op).input(ir)]))
}

fn from_elements(rewriter: &mut Rewriter, op: OpId) -> Result<ValueId> {
    let dest = allocate_result(rewriter, op);
    Ok(insert_elements(rewriter, FromElements(op), dest))
}

fn pad(rewriter: &mut Rewriter, op: OpId) -> Result<ValueId> {
    let (pad, ty) = (Pad(op), result_type(rewriter, op));
    let (source, low, high) = (pad.source(rewriter), pad.low_padding(rewriter), pad.high_padding(rewriter));
    // `mlir-opt` leaves these sums behind, and allocates by the folded ones.
    for dim in dynamic_dims(ty) {
        let terms = [rewriter.dim_op(source, dim), rewriter.index_value(low[dim]), rewriter.index_value(high[dim])];
        rewriter.apply_map(AffineMap::new(0, 3, [s(0) + s(1) + s(2)]), &terms);
    }
    let sizes = dynamic_sizes(rewriter, pad.result(rewriter));
    let dest = alloc_tensor(rewriter, ty, &sizes);
    let filled = map_by_index(rewriter, dest, pad.body(rewriter));
    let place = Slice::new(low, rewriter.dims(source));
    Ok(InsertSlice::new(rewriter, source, filled, &place).result(rewriter))
}

fn concatenate(rewriter: &mut Rewriter, op: OpId) -> Result<ValueId> {
    let (axis, result) = (Concat(op).dim(rewriter) as usize, rewriter.results(op)[0]);
    let Some(total) = reify(rewriter, result) else { bail!(rewriter.loc(op), "the sizes of the result are unknown") };
    let sizes: Vec<ValueId> = dynamic_dims(rewriter.ty(result)).map(|dim| rewriter.index_value(total[dim])).collect();
    let mut whole = alloc_tensor(rewriter, rewriter.ty(result), &sizes);
    let mut place = Slice::at_origin(rewriter.dims(whole));
    for input in rewriter.operands(op).to_vec() {
        place.sizes[axis] = rewriter.dim(input, axis);
        let piece = rewriter.cast_tensor(input, rewriter.ty(input).with_shape(&place.shape()));
        whole = InsertSlice::new(rewriter, piece, whole, &place).result(rewriter);
        place.offsets[axis] = rewriter.apply(d(0) + d(1), &[place.offsets[axis], place.sizes[axis]]);
    }
    Ok(whole)
}
