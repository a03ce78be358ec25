//! Makes every allocation an explicit `bufferization.alloc_tensor`, while the IR is still on tensors.

use handhold_dialects::affine::Apply;
use handhold_dialects::bufferization::AllocTensor;
use handhold_dialects::common::Slice;
use handhold_dialects::linalg::{LoopIndex, Map, Yield};
use handhold_dialects::tensor::{Concat, Dim, FromElements, Generate, InsertSlice, Pad, Splat};
use handhold_ir::affine::AffineMap;
use handhold_ir::{BlockId, DYNAMIC, OpId, Point, Result, Rewriter, Type, Use, ValueId, bail, ensure};

use crate::build::{Build, d, s};
use crate::linalg::insert_elements;
use crate::shapes::reify;
use crate::tensor::clone_body;

#[derive(Clone, Copy, Debug)]
pub(super) enum Place {
    Operand(Use),
    Result(ValueId),
}

/// A tensor that needs a buffer of its own.
#[derive(Clone, Copy, Debug)]
pub(super) struct Copy {
    pub(super) place: Place,
    pub(super) keeps_contents: bool,
}

fn allocate(rewriter: &mut Rewriter, ty: Type, sizes: &[ValueId]) -> ValueId {
    AllocTensor::build().dynamic_sizes(sizes).result(ty).create(rewriter).result(rewriter)
}

fn dynamic_dims(ty: Type) -> impl Iterator<Item = usize> {
    (0..ty.rank()).filter(move |&dim| ty.shape()[dim] == DYNAMIC)
}

/// A new tensor of the sizes of `tensor`, with or without its contents.
fn duplicate(rewriter: &mut Rewriter, tensor: ValueId, keeps_contents: bool) -> Result<ValueId> {
    let ty = rewriter.ty(tensor);
    ensure!(ty.is_ranked(), rewriter.new_loc, "copying of unranked tensors is not implemented");
    if keeps_contents {
        return Ok(AllocTensor::build().copy(Some(tensor)).result(ty).create(rewriter).result(rewriter));
    }
    let sizes = dynamic_sizes(rewriter, tensor);
    Ok(allocate(rewriter, ty, &sizes))
}

pub(super) fn dynamic_sizes(rewriter: &mut Rewriter, tensor: ValueId) -> Vec<ValueId> {
    let (ty, known) =
        (rewriter.ty(tensor), if rewriter.ty(tensor).has_static_shape() { None } else { reify(rewriter, tensor) });
    let size = |dim: usize| match &known {
        Some(sizes) => rewriter.index_value(sizes[dim]),
        None => rewriter.dim_op(tensor, dim),
    };
    dynamic_dims(ty).map(size).collect()
}

pub(super) fn insert(rewriter: &mut Rewriter, copies: Vec<Copy>) -> Result {
    for Copy { place, keeps_contents } in copies {
        match place {
            Place::Operand(at) => {
                rewriter.focus(
                    rewriter.parent_op(at.op).filter(|&parent| rewriter.name(parent) == "vector.mask").unwrap_or(at.op),
                );
                let copy = duplicate(rewriter, rewriter.operand(at), keeps_contents)?;
                rewriter.set_operand(at, copy);
            }
            Place::Result(value) => {
                rewriter.new_loc = rewriter.value_loc(value);
                rewriter.set_after_value(value);
                let copy = duplicate(rewriter, value, keeps_contents)?;
                let allocation = rewriter.defining_op(copy);
                rewriter.replace_uses_if(value, copy, |ir, at| Some(at.op) != allocation && !ir.is::<Dim>(at.op));
            }
        }
    }
    Ok(())
}

/// Fills `dest` by a `linalg.map` whose body `element` makes.
fn map_into(rewriter: &mut Rewriter, dest: ValueId, element: impl FnOnce(&mut Rewriter) -> Vec<ValueId>) -> ValueId {
    let ty = rewriter.ty(dest);
    let map = Map::build().inits(dest).results(&[ty]).create(rewriter);
    let body = rewriter.add_block(rewriter.regions(map.0)[0], &[ty.element()]);
    rewriter.at(Point::End(body), |rewriter| Yield::build().values(&element(rewriter)).create(rewriter));
    map.results(rewriter)[0]
}

fn generate(rewriter: &mut Rewriter, ty: Type, sizes: &[ValueId], body: BlockId) -> ValueId {
    let dest = allocate(rewriter, ty, sizes);
    map_into(rewriter, dest, |rewriter| {
        let indices: Vec<ValueId> =
            (0..ty.rank() as i64).map(|dim| LoopIndex::build().dim(dim).create(rewriter).result(rewriter)).collect();
        clone_body(rewriter, body, &indices)
    })
}

fn pad(rewriter: &mut Rewriter, op: Pad) -> ValueId {
    let (source, ty, low, high) =
        (op.source(rewriter), rewriter.ty(op.result(rewriter)), op.low_padding(rewriter), op.high_padding(rewriter));
    let size = |dim: usize| {
        let terms = [rewriter.dim_op(source, dim), rewriter.index_value(low[dim]), rewriter.index_value(high[dim])];
        Apply::build()
            .map(AffineMap::new(0, 3, [s(0) + s(1) + s(2)]))
            .operands(&terms)
            .create(rewriter)
            .result(rewriter)
    };
    // `mlir-opt` leaves these sums behind, and allocates by the folded ones.
    dynamic_dims(ty).map(size).for_each(drop);
    let sizes = dynamic_sizes(rewriter, op.result(rewriter));
    let filled = generate(rewriter, ty, &sizes, op.body(rewriter));
    let place = Slice::new(low, rewriter.dims(source));
    InsertSlice::new(rewriter, source, filled, &place).result(rewriter)
}

fn concatenate(rewriter: &mut Rewriter, op: Concat) -> Result<ValueId> {
    let (axis, result) = (op.dim(rewriter) as usize, rewriter.results(op.0)[0]);
    let Some(total) = reify(rewriter, result) else { bail!(rewriter.loc(op.0), "the sizes of the result are unknown") };
    let sizes: Vec<ValueId> = dynamic_dims(rewriter.ty(result)).map(|dim| rewriter.index_value(total[dim])).collect();
    let mut whole = allocate(rewriter, rewriter.ty(result), &sizes);
    let mut place = Slice::at_origin(rewriter.dims(whole));
    for input in rewriter.operands(op.0).to_vec() {
        place.sizes[axis] = rewriter.dim(input, axis);
        let piece = rewriter.cast_tensor(input, rewriter.ty(input).with_shape(&place.shape()));
        whole = InsertSlice::new(rewriter, piece, whole, &place).result(rewriter);
        place.offsets[axis] = rewriter.apply(d(0) + d(1), &[place.offsets[axis], place.sizes[axis]]);
    }
    Ok(whole)
}

/// Rewrites each op that makes a new tensor as an allocation, and ops that fill it.
pub(super) fn expand_allocating_ops(rewriter: &mut Rewriter, scope: OpId) -> Result {
    for op in rewriter.post_order(scope) {
        let &[result] = rewriter.results(op) else { continue };
        let (ty, sizes) = (rewriter.ty(result), rewriter.field_values(op, "dynamic_sizes").to_vec());
        rewriter.focus(op);
        let new = match rewriter.name(op) {
            "tensor.empty" => allocate(rewriter, ty, &sizes),
            "tensor.generate" => generate(rewriter, ty, &sizes, Generate(op).body(rewriter)),
            "tensor.pad" => pad(rewriter, Pad(op)),
            "tensor.splat" => {
                let dest = allocate(rewriter, ty, &sizes);
                map_into(rewriter, dest, |ir| vec![Splat(op).input(ir)])
            }
            "tensor.from_elements" => {
                let dest = allocate(rewriter, ty, &[]);
                insert_elements(rewriter, FromElements(op), dest)
            }
            "tensor.concat" => concatenate(rewriter, Concat(op))?,
            _ => continue,
        };
        rewriter.replace_op(op, &[new]);
    }
    Ok(())
}
