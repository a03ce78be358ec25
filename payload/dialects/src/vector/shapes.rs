//! Ops that move lanes about: broadcasts, casts, shuffles, insertions and extractions.

use handhold_ir::attributes::codec::{DenseI64, I64, I64List};
use handhold_ir::{
    ANY, Attr, DYNAMIC, INDEX, Ir, OpId, OpState, Result, Traits, Type, TypeRule, ValueId, ops, require,
};

use super::UNIT;
use super::{LANES, dims, ends, verify_result, with_dims, with_dims_or_scalar};
use crate::common::rules::{VECTOR, element_of};
use crate::common::{verify_mixed_list, verify_types};

/// The position, or the entry of a shuffle mask, that yields poison.
pub(super) const POISON_INDEX: i64 = -1;

/// `vector.to_elements` has a result for each lane, so a longer vector is taken for a mistake.
const MAX_ELEMENT_RESULTS: i64 = 1 << 20;

const FIXED: TypeRule =
    TypeRule::new("fixed-length vector of any type values", |ty| ty.is_vector() && !ty.is_scalable());
const ROW: TypeRule = TypeRule::new("vector of rank 1", |ty| ty.is_vector() && ty.rank() == 1);
const SCALABLE_ROW: TypeRule = TypeRule::new("scalable vector of rank 1", |ty| ty.scalable_dims() == [true]);
const CAST: &str = " $source attrs : type($source) to type($result)";

ops! {
    Broadcast = "vector.broadcast" { source: operand(ANY), result: result(VECTOR) }
    [.traits(Traits::PURE).format(CAST).verify_form(|ir, op| {
        let (source, result) = ends(ir, op)?;
        require!(can_broadcast(source, result), ir, op, "cannot broadcast '{source}' to '{result}'");
        Ok(())
    })]

    ShapeCast = "vector.shape_cast" [.verify_form(verify_shape_cast)],
    BitCast = "vector.bitcast" [.verify_form(verify_bitcast)]
    { source: operand(VECTOR), result: result(VECTOR) } [.traits(Traits::PURE).format(CAST)]

    Transpose = "vector.transpose" { source: operand(VECTOR), permutation: attr(DenseI64), result: result(VECTOR) }
    [.traits(Traits::PURE).format(" $source, $permutation attrs : type($source) to type($result)")
        .verify_form(verify_transpose)]

    Shuffle = "vector.shuffle" { lhs: operand(FIXED), rhs: operand(FIXED), mask: attr(DenseI64), result: result(LANES) }
    [.traits(Traits::PURE).format(" $lhs, $rhs $mask attrs : type(operands)").verify(verify_shuffle)
        .infer(|ir, state| Ok(vec![shuffled_type(ir.ty(state.operands("lhs")[0]), statics(state, "mask"))]))]

    Interleave = "vector.interleave" {
        lhs: operand(VECTOR), rhs: operand(VECTOR.same_as("lhs")),
        result: result(LANES.derived("lhs", |ty| with_last_dim(ty, |size| size.checked_mul(2)))),
    } [.traits(Traits::PURE).format(" $lhs, $rhs attrs : type($lhs) -> type($result)")]

    Deinterleave = "vector.deinterleave" {
        source: operand(LANES),
        even as "res1":
            result(LANES.derived("source", |ty| with_last_dim(ty, |size| (size % 2 == 0).then_some(size / 2)))),
        odd as "res2": result(LANES.same_as("even")),
    } [.traits(Traits::PURE).format(" $source attrs : type($source) -> type($even)")]

    Extract = "vector.extract"
    { source: operand(VECTOR), dynamic_position: operands(INDEX), static_position: attr(DenseI64), result: result(ANY) }
    [.traits(Traits::PURE).verify_form(verify_extract)
        .infer(|ir, state| Ok(vec![part_at(ir.ty(state.operands("source")[0]), statics(state, "static_position"))]))
        .format(" ${source}mixed($dynamic_position, $static_position) attrs : type($result) from type($source)")]

    Insert = "vector.insert" {
        value: operand(ANY), dest: operand(VECTOR), dynamic_position: operands(INDEX), static_position: attr(DenseI64),
        result: result(VECTOR.same_as("dest")),
    } [.traits(Traits::PURE).verify_form(verify_insert)
        .format(" $value, $dest mixed($dynamic_position, $static_position) attrs : type($value) into type($dest)")]

    ScalableExtract = "vector.scalable.extract" { source: operand(SCALABLE_ROW), pos: attr(I64), result: result(ROW) }
    [.traits(Traits::PURE).format(" $source[$pos] attrs : type($result) from type($source)")
        .verify(|ir, op| verify_multiple(ir, op, ScalableExtract(op).pos(ir), ends(ir, op)?.1))]

    ScalableInsert = "vector.scalable.insert"
    { value: operand(ROW), dest: operand(SCALABLE_ROW), pos: attr(I64), result: result(SCALABLE_ROW.same_as("dest")) }
    [.traits(Traits::PURE).format(" $value, $dest[$pos] attrs : type($value) into type($dest)")
        .verify(|ir, op| verify_multiple(ir, op, ScalableInsert(op).pos(ir), ends(ir, op)?.0))]

    ExtractStridedSlice = "vector.extract_strided_slice" {
        source: operand(LANES), offsets: attr(I64List), sizes: attr(I64List), strides: attr(I64List),
        result: result(LANES),
    } [.traits(Traits::PURE).format(CAST).verify(verify_extract_slice)]

    InsertStridedSlice = "vector.insert_strided_slice" {
        value: operand(LANES), dest: operand(LANES), offsets: attr(I64List), strides: attr(I64List),
        result: result(LANES.same_as("dest")),
    } [.traits(Traits::PURE).format(" $value, $dest attrs : type($value) into type($dest)").verify(verify_insert_slice)]

    FromElements = "vector.from_elements" { elements: operands(element_of("result")), result: result(FIXED) }
    [.traits(Traits::PURE).format(" $elements attrs : type($result)")
        .verify(|ir, op| verify_lanes(ir, op, ir.results(op)[0], ir.operands(op)))]

    ToElements = "vector.to_elements" { source: operand(VECTOR), elements: results(ANY) }
    [.traits(Traits::PURE).format(" $source attrs : type($source)")
        .verify(|ir, op| verify_lanes(ir, op, ir.operands(op)[0], ir.results(op)))
        .infer(|ir, state| Ok(lane_types(ir.ty(state.operands("source")[0]))))]
}

fn statics(state: &OpState, key: &str) -> &'static [i64] {
    state.attr(key).and_then(Attr::as_int_array).unwrap_or_default()
}

fn lane_types(ty: Type) -> Vec<Type> {
    vec![ty.element(); ty.element_count().filter(|&count| count <= MAX_ELEMENT_RESULTS).unwrap_or(0) as usize]
}

fn verify_lanes(ir: &Ir, op: OpId, vector: ValueId, lanes: &[ValueId]) -> Result {
    require!(!lanes.is_empty(), ir, op, "needs one element for each lane of '{}'", ir.ty(vector));
    verify_types(ir, op, "elements", lanes, &lane_types(ir.ty(vector)))
}

/// A vector of no dimensions counts as having one of size 1.
fn with_last_dim(ty: Type, change: fn(i64) -> Option<i64>) -> Option<Type> {
    let mut dims = dims(ty);
    let (size, scalable) = dims.pop().unwrap_or(UNIT);
    dims.push((change(size)?, scalable));
    Some(with_dims(dims, ty.element()))
}

/// Whether `vector.broadcast` can make `result` of `source`, a vector or scalar with the same element.
pub fn can_broadcast(source: Type, result: Type) -> bool {
    let mut pairs = dims(source).into_iter().rev().zip(dims(result).into_iter().rev());
    source.rank() <= result.rank() && pairs.all(|(from, to)| from == to || from == UNIT)
}

fn verify_shape_cast(ir: &Ir, op: OpId) -> Result {
    let (source, result) = ends(ir, op)?;
    require!(
        source.element_count() == result.element_count(),
        ir,
        op,
        "has different number of elements at source and result"
    );
    let scalable = |ty: Type| ty.scalable_dims().iter().filter(|&&scalable| scalable).count();
    require!(
        scalable(source) == scalable(result),
        ir,
        op,
        "has different number of scalable dims at source and result"
    );
    Ok(())
}

fn verify_bitcast(ir: &Ir, op: OpId) -> Result {
    let parts = |value| {
        let ty: Type = ir.ty(value);
        let (&last, outer) = ty.shape().split_last().unwrap_or((&1, &[]));
        (ty.rank(), outer, ty.element().storage_width().map(|width| i128::from(width) * i128::from(last)))
    };
    let fits = parts(BitCast(op).source(ir)) == parts(BitCast(op).result(ir));
    require!(fits, ir, op, "requires equal outer dimensions, and as many bits in the innermost");
    Ok(())
}

fn verify_transpose(ir: &Ir, op: OpId) -> Result {
    let ((source, result), order) = (ends(ir, op)?, Transpose(op).permutation(ir));
    let is_valid = order.len() == source.rank() && handhold_ir::affine::is_permutation(order);
    require!(is_valid, ir, op, "needs a permutation of the {} dimensions of its source", source.rank());
    require!(result.shape() == handhold_ir::affine::permute(source.shape(), order), ir, op, "dimension size mismatch");
    Ok(())
}

fn shuffled_type(source: Type, mask: &[i64]) -> Type {
    let shape: Vec<i64> = [mask.len() as i64].into_iter().chain(source.shape().iter().copied().skip(1)).collect();
    Type::vector(&shape, source.element())
}

fn verify_shuffle(ir: &Ir, op: OpId) -> Result {
    let (lhs, rhs, mask) = (ir.ty(Shuffle(op).lhs(ir)), ir.ty(Shuffle(op).rhs(ir)), Shuffle(op).mask(ir));
    require!(!mask.is_empty(), ir, op, "invalid mask length");
    let alike = lhs.rank() == rhs.rank() && shuffled_type(lhs, mask) == shuffled_type(rhs, mask);
    require!(alike, ir, op, "requires operands that differ in their first dimension at most");
    let rows = [lhs, rhs].iter().fold(0i64, |rows, ty| rows.saturating_add(*ty.shape().first().unwrap_or(&1)));
    require!(mask.iter().all(|row| (POISON_INDEX..rows).contains(row)), ir, op, "mask index out of range");
    verify_result(ir, op, shuffled_type(lhs, mask))
}

/// The type of what lies at `position` in `vector`.
fn part_at(vector: Type, position: &[i64]) -> Type {
    with_dims_or_scalar(dims(vector).into_iter().skip(position.len()), vector.element())
}

fn verify_position(ir: &Ir, op: OpId, whole: Type, part: Type, position: &[i64]) -> Result {
    require!(!part.is_vector() || part.rank() > 0, ir, op, "expected a scalar instead of a 0-d vector");
    verify_mixed_list(ir, op, "position", position.len(), position, ir.field_values(op, "dynamic_position"))?;
    require!(position.len() <= whole.rank(), ir, op, "expected position attribute of rank no greater than vector rank");
    let inside =
        position.iter().zip(whole.shape()).all(|(&at, &size)| at == DYNAMIC || (POISON_INDEX..size).contains(&at));
    require!(inside, ir, op, "expected each position to be within its dimension, or poison (-1)");
    Ok(())
}

fn verify_extract(ir: &Ir, op: OpId) -> Result {
    let ((source, result), position) = (ends(ir, op)?, Extract(op).static_position(ir));
    verify_position(ir, op, source, result, position)?;
    let expected = part_at(source, position);
    // A vector of one lane may stand for a scalar, and the other way around.
    let is_one_lane = |ty: Type, scalar: Type| ty.shape() == [1] && ty.element() == scalar;
    if is_one_lane(result, expected) || is_one_lane(expected, result) {
        Ok(())
    } else {
        verify_result(ir, op, expected)
    }
}

fn verify_insert(ir: &Ir, op: OpId) -> Result {
    let ((value, dest), position) = (ends(ir, op)?, Insert(op).static_position(ir));
    verify_position(ir, op, dest, value, position)?;
    require!(
        value.rank() + position.len() == dest.rank(),
        ir,
        op,
        "expected position rank + source rank to match dest vector rank"
    );
    Ok(())
}

fn verify_multiple(ir: &Ir, op: OpId, position: i64, part: Type) -> Result {
    require!(
        position.checked_rem(part.shape()[0]) == Some(0),
        ir,
        op,
        "needs a position that is a multiple of the length of '{part}'"
    );
    Ok(())
}

/// Checks that a slice with unit strides lies within `whole`, and covers any scalable dimension.
fn verify_slice(ir: &Ir, op: OpId, whole: Type, offsets: &[i64], sizes: &[i64], strides: &[i64]) -> Result {
    require!(strides.iter().all(|&stride| stride == 1), ir, op, "expected strides of 1");
    for (dim, (((extent, scalable), &offset), &size)) in dims(whole).into_iter().zip(offsets).zip(sizes).enumerate() {
        let inside = (0..extent).contains(&offset) && (1..=extent - offset).contains(&size);
        require!(inside, ir, op, "expected the slice to be confined to [0, {extent}) in dimension {dim}");
        require!(!scalable || size == extent, ir, op, "expected the slice to cover scalable dimension {dim}");
    }
    Ok(())
}

fn verify_extract_slice(ir: &Ir, op: OpId) -> Result {
    let (source, slice) = (ends(ir, op)?.0, ExtractStridedSlice(op));
    let (offsets, sizes, strides) = (slice.offsets(ir), slice.sizes(ir), slice.strides(ir));
    let fits = offsets.len() == sizes.len() && sizes.len() == strides.len() && sizes.len() <= source.rank();
    require!(fits, ir, op, "expected offsets, sizes and strides of one length, no greater than the vector's rank");
    verify_slice(ir, op, source, &offsets, &sizes, &strides)?;
    verify_result(ir, op, source.with_shape(&[&sizes, &source.shape()[sizes.len()..]].concat()))
}

fn verify_insert_slice(ir: &Ir, op: OpId) -> Result {
    let (value, dest) = ends(ir, op)?;
    let (offsets, strides) = (InsertStridedSlice(op).offsets(ir), InsertStridedSlice(op).strides(ir));
    require!(offsets.len() == dest.rank(), ir, op, "expected offsets of same size as destination vector rank");
    require!(strides.len() == value.rank(), ir, op, "expected strides of same size as source vector rank");
    require!(value.rank() <= dest.rank(), ir, op, "expected source rank to be no greater than destination rank");
    let outer = dest.rank() - value.rank();
    require!(dest.scalable_dims()[outer..] == *value.scalable_dims(), ir, op, "has mismatching scalable flags");
    let inside = offsets.iter().zip(&dest.shape()[..outer]).all(|(offset, &extent)| (0..extent).contains(offset));
    require!(inside, ir, op, "expected offsets to be confined to the destination");
    verify_slice(ir, op, part_at(dest, &offsets[..outer]), &offsets[outer..], value.shape(), &strides)
}
