//! Rewrites the ops that make a tensor out of nothing as ops that fill a destination.

use handhold_dialects::bufferization::AllocTensor;
use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::{Fill, Generic, IteratorType, LoopIndex};
use handhold_dialects::tensor::{Empty, FromElements, Generate, Insert, InsertSlice, Pad};
use handhold_ir::affine::AffineMap;
use handhold_ir::{BlockId, DYNAMIC, OpId, Result, Rewriter, ValueId};

use crate::build::Build;
use crate::shapes::reify;
use crate::tensor::clone_body;

/// A `linalg.index` for each of the first `count` loops.
pub(crate) fn loop_indices(rewriter: &mut Rewriter, count: usize) -> Vec<ValueId> {
    (0..count as i64).map(|dim| LoopIndex::build().dim(dim).create(rewriter).result(rewriter)).collect()
}

/// Fills `dest` with what `body` gives for the indices of each element.
pub(crate) fn fill_by_index(rewriter: &mut Rewriter, dest: ValueId, body: BlockId) -> ValueId {
    let rank = rewriter.ty(dest).rank();
    let generic = Generic::without_body(
        rewriter,
        &[],
        &[dest],
        &[AffineMap::identity(rank)],
        &vec![IteratorType::Parallel; rank],
    );
    generic.with_body(rewriter, |rewriter, _| {
        let indices = loop_indices(rewriter, rank);
        clone_body(rewriter, body, &indices)
    });
    rewriter.results(generic.0).first().copied().unwrap_or(dest)
}

/// Fills `dest`, a tensor or a buffer, with the padding of `pad`.
pub(crate) fn fill_with_padding(rewriter: &mut Rewriter, pad: Pad, dest: ValueId) -> Result<ValueId> {
    let Some(mut value) = pad.constant_padding(rewriter) else {
        return Ok(fill_by_index(rewriter, dest, pad.body(rewriter)));
    };
    if let Some(constant) = rewriter.defining_op(value).filter(|_| rewriter.constant(value).is_some()) {
        let copy = rewriter.clone_op(constant, &mut handhold_ir::Mapping::default());
        value = rewriter.results(copy)[0];
    }
    Ok(Fill::new(rewriter, value, dest)?.results(rewriter).first().copied().unwrap_or(dest))
}

/// Writes the elements of `op` into `tensor`, one by one.
pub(crate) fn insert_elements(rewriter: &mut Rewriter, op: FromElements, mut tensor: ValueId) -> ValueId {
    let ty = rewriter.ty(op.result(rewriter));

    let elements = op.elements(rewriter).to_vec();
    let longest = ty.shape().iter().copied().max().filter(|_| !elements.is_empty()).unwrap_or(0);
    let (constants, strides) = (
        (0..longest).map(|index| rewriter.index_value(index)).collect::<Vec<_>>(),
        handhold_ir::Type::row_major_strides(ty.shape()),
    );
    for (position, element) in (0..).zip(elements) {
        let indices: Vec<ValueId> = strides
            .iter()
            .zip(ty.shape())
            .map(|(stride, size)| constants[(position / stride % size) as usize])
            .collect();
        tensor = Insert::build().scalar(element).dest(tensor).indices(&indices).create(rewriter).result(rewriter);
    }
    tensor
}

fn insert_into_padding(rewriter: &mut Rewriter, pad: Pad) -> Result<ValueId> {
    let (source, ty) = (pad.source(rewriter), rewriter.ty(pad.result(rewriter)));
    let sizes = reify(rewriter, pad.result(rewriter)).unwrap_or_default().into_iter().zip(ty.shape());
    let dynamic = Index::values(&sizes.filter(|(_, size)| **size == DYNAMIC).map(|(size, _)| size).collect::<Vec<_>>());
    let (low, high) = (pad.low_padding(rewriter), pad.high_padding(rewriter));
    if pad.nofold(rewriter) && low.iter().chain(&high).all(|amount| amount.is(rewriter, 0)) {
        let fresh = AllocTensor::build().dynamic_sizes(&dynamic).result(ty).create(rewriter).result(rewriter);
        return super::copy(rewriter, source, fresh).map(|copy| rewriter.results(copy.0)[0]);
    }
    let empty = Empty::build().dynamic_sizes(&dynamic).result(ty).create(rewriter).result(rewriter);
    let filled = fill_with_padding(rewriter, pad, empty)?;
    let place = Slice::new(low, rewriter.dims(source));
    Ok(InsertSlice::new(rewriter, source, filled, &place).result(rewriter))
}

/// Replaces a `tensor.from_elements`, `tensor.generate` or `tensor.pad`, and gives the op that now has its result.
pub fn rewrite_in_destination_passing_style(rewriter: &mut Rewriter, op: OpId) -> Result<OpId> {
    rewriter.focus(op);
    let result = if let Some(list) = rewriter.cast::<FromElements>(op) {
        let empty = Empty::build().result(rewriter.ty(list.result(rewriter))).create(rewriter).result(rewriter);
        insert_elements(rewriter, list, empty)
    } else if let Some(generate) = rewriter.cast::<Generate>(op) {
        let builder = Empty::build()
            .dynamic_sizes(generate.dynamic_sizes(rewriter))
            .result(rewriter.ty(generate.result(rewriter)));
        let empty = builder.create(rewriter).result(rewriter);
        fill_by_index(rewriter, empty, generate.body(rewriter))
    } else {
        let pad = rewriter.cast::<Pad>(op).ok_or_else(|| rewriter.op_error(op, "has no destination-passing form"))?;
        insert_into_padding(rewriter, pad)?
    };
    rewriter.replace_op(op, &[result]);
    Ok(rewriter.defining_op(result).unwrap_or(op))
}
