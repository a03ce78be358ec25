//! Patterns for the ops that move lanes about.

use handhold_dialects::arith::input_of;
use handhold_dialects::vector::facts::*;
use handhold_dialects::vector::*;
use handhold_ir::affine::permute;
use handhold_ir::{OpId, Rewriter, Type, ValueId};

use super::{replace_by_broadcast, replace_by_shape_cast, result_type, source};
use crate::Pattern;
use crate::build::Build;
use crate::edit::{replace, when};
use crate::vector::build::BuildVector;

/// A vector of more lanes is not taken apart into scalars.
const MOST_LANES_LISTED: i64 = 1 << 16;

pub(in crate::canonicalize) static PATTERNS: &[Pattern] = &[
    Pattern::on::<Broadcast>("merge-broadcasts", |rewriter, op| {
        replace_by_broadcast(rewriter, op, input_of::<Broadcast>(rewriter, source(rewriter, op))?)
    }),
    Pattern::on::<Extract>("broadcast-less-instead-of-extracting", |rewriter, op| {
        replace_by_broadcast(rewriter, op, broadcast_source(rewriter, source(rewriter, op))?)
    }),
    Pattern::on::<Extract>("cast-shape-instead-of-extracting", |rewriter, op| {
        replace_by_shape_cast(rewriter, op, input_of::<ShapeCast>(rewriter, source(rewriter, op))?)
    }),
    Pattern::on::<Extract>("list-fewer-elements", |rewriter, op| {
        let (list, ty) = (rewriter.defined_by::<FromElements>(source(rewriter, op))?, result_type(rewriter, op));
        let start = linearize(static_position(rewriter, op)?, result_type(rewriter, list.0).shape())? as usize;
        replace_by_elements(rewriter, op, list.elements(rewriter)[start..][..ty.element_count()? as usize].to_vec())
    }),
    Pattern::on::<Insert>("broadcast-instead-of-overwriting-everything", |rewriter, op| {
        let lanes = rewriter.ty(source(rewriter, op)).element_count();
        (lanes.is_some()
            && lanes == result_type(rewriter, op).element_count()
            && !result_type(rewriter, op).scalable_dims().starts_with(&[true]))
        .then(|| replace_by_broadcast(rewriter, op, source(rewriter, op)))?
    }),
    Pattern::on::<Insert>("keep-splat", same_splat),
    Pattern::on::<Insert>("list-elements-that-chain-inserts", complete_chain),
    Pattern::on::<Shuffle>("keep-splat", same_splat),
    Pattern::on::<Shuffle>("interleave-instead-of-shuffling", interleave),
    Pattern::on::<Shuffle>("broadcast-instead-of-shuffling", |rewriter, op| {
        let (&[side @ 0..=1], 0) = (Shuffle(op).mask(rewriter), rewriter.ty(source(rewriter, op)).rank()) else {
            return None;
        };
        replace_by_broadcast(rewriter, op, rewriter.operands(op)[side as usize])
    }),
    Pattern::on::<InsertStridedSlice>("keep-splat", |rewriter, op| {
        let dest = InsertStridedSlice(op).dest(rewriter);
        (splat_source(rewriter, source(rewriter, op))? == splat_source(rewriter, dest)?)
            .then(|| replace(rewriter, op, &[dest]))?
    }),
    Pattern::on::<InsertStridedSlice>("put-nothing-back-where-it-was", |rewriter, op| {
        let (slice, insert) =
            (rewriter.defined_by::<ExtractStridedSlice>(source(rewriter, op))?, InsertStridedSlice(op));
        let restores =
            slice.source(rewriter) == insert.dest(rewriter) && slice.offsets(rewriter) == insert.offsets(rewriter);
        restores.then(|| replace(rewriter, op, &[insert.dest(rewriter)]))?
    }),
    Pattern::on::<InsertStridedSlice>("insert-into-constant", |rewriter, op| {
        let insert = InsertStridedSlice(op);
        let constant =
            inserted_constant(rewriter, insert.value(rewriter), insert.dest(rewriter), &insert.offsets(rewriter))?;
        let constant = rewriter.constant_value(constant);
        replace(rewriter, op, &[constant])
    }),
    Pattern::on::<ExtractStridedSlice>("slice-before-broadcasting", slice_of_broadcast),
    Pattern::on::<ExtractStridedSlice>("extract-contiguous-slice", contiguous_slice),
    Pattern::on::<ShapeCast>("cast-or-broadcast-source-of-broadcast", cast_of_broadcast),
    Pattern::on::<Transpose>("cast-shape-instead-of-transposing", |rewriter, op| {
        let original = input_of::<ShapeCast>(rewriter, source(rewriter, op))
            .filter(|_| keeps_lane_order(rewriter, Transpose(op)))?;
        replace_by_shape_cast(rewriter, op, original)
    }),
    Pattern::on::<Transpose>("merge-transpositions", |rewriter, op| {
        let earlier = rewriter.defined_by::<Transpose>(source(rewriter, op))?;
        let order = permute(earlier.permutation(rewriter), Transpose(op).permutation(rewriter));
        let merged = Transpose(op).edit(rewriter).source(earlier.source(rewriter)).permutation(&order).create(rewriter);
        replace(rewriter, op, &[merged.result(rewriter)])
    }),
    Pattern::on::<Transpose>("list-elements-in-new-order", transposed_elements),
    Pattern::on::<Transpose>("broadcast-straight-to-transposed-shape", transpose_of_broadcast),
    Pattern::on::<FromElements>("broadcast-one-element", |rewriter, op| {
        let first = source(rewriter, op);
        rewriter.operands(op).iter().all(|&lane| lane == first).then(|| replace_by_broadcast(rewriter, op, first))?
    }),
    Pattern::on::<FromElements>("cast-shape-of-what-elements-come-from", extracted_elements),
];

fn replace_by_elements(rewriter: &mut Rewriter, op: OpId, elements: Vec<ValueId>) -> Option<()> {
    let ty = Some(result_type(rewriter, op)).filter(|ty| ty.is_vector() && !ty.is_scalable())?;
    let list = FromElements::build().elements(&elements).result(ty).create(rewriter).result(rewriter);
    replace(rewriter, op, &[list])
}

fn cast_of_broadcast(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let original = input_of::<Broadcast>(rewriter, source(rewriter, op))?;
    let own = Some(rewriter.ty(original)).filter(|ty| ty.is_vector()).map(dims).unwrap_or_default();
    // A broadcast lines dimensions up from the last, and each of the original's must have as many lanes after it.
    let lanes_after = |ty: Type, count: usize| {
        let last = dims(ty).into_iter().rev().take(count);
        last.fold((1i64, 0), |(lanes, scalables), (size, scalable)| {
            (lanes.saturating_mul(size), scalables + usize::from(scalable))
        })
    };
    let (from, to) = (rewriter.ty(source(rewriter, op)), result_type(rewriter, op));
    let keeps_stride =
        |(count, &size): (usize, &Extent)| size == UNIT || lanes_after(from, count) == lanes_after(to, count);
    when(own.iter().rev().enumerate().all(keeps_stride))
        .and_then(|()| replace_by_broadcast(rewriter, op, original))
        .or_else(|| replace_by_shape_cast(rewriter, op, original))
}

fn same_splat(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let scalar = splat_source(rewriter, rewriter.operands(op)[0])
        .filter(|&scalar| splat_source(rewriter, rewriter.operands(op)[1]) == Some(scalar))?;
    replace_by_broadcast(rewriter, op, scalar)
}

fn complete_chain(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (ty, result) = (result_type(rewriter, op), Insert(op).result(rewriter));
    let is_last = !rewriter.uses(result).any(|at| rewriter.is::<Insert>(at.op) && at.index() == 1);
    let count =
        ty.element_count().filter(|&count| is_last && !ty.is_scalable() && count <= MOST_LANES_LISTED)? as usize;
    let (mut covered, mut chain, mut insert) = (vec![false; count], Vec::new(), Insert(op));
    let mut missing = count;
    loop {
        let (value, start) =
            (insert.value(rewriter), linearize(static_position(rewriter, insert.0)?, ty.shape())? as usize);
        let lanes = covered.get_mut(start..start + rewriter.ty(value).element_count().unwrap_or(1) as usize)?;
        missing -= lanes.iter_mut().map(|lane| usize::from(!std::mem::replace(lane, true))).sum::<usize>();
        chain.push((value, start));
        if missing == 0 {
            break;
        }
        insert = rewriter.defined_by(insert.dest(rewriter)).filter(|_| rewriter.has_one_use(insert.dest(rewriter)))?;
    }
    let mut elements = vec![result; count];
    for (value, start) in chain.into_iter().rev() {
        let lanes = match rewriter.ty(value).is_vector() {
            true => ToElements::build().source(value).create(rewriter).elements(rewriter).to_vec(),
            false => vec![value],
        };
        elements[start..start + lanes.len()].copy_from_slice(&lanes);
    }
    replace_by_elements(rewriter, op, elements)
}

fn interleave(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (lhs, rhs, mask) = (Shuffle(op).lhs(rewriter), Shuffle(op).rhs(rewriter), Shuffle(op).mask(rewriter));
    let length = Some(rewriter.ty(lhs)).filter(|&ty| ty.rank() <= 1 && ty == rewriter.ty(rhs))?.element_count()?;
    when((0..length).flat_map(|lane| [lane, lane + length]).eq(mask.iter().copied()))?;
    let new = Interleave::build().lhs(lhs).rhs(rhs).create(rewriter).result(rewriter);
    replace(rewriter, op, &[new])
}

fn slice_of_broadcast(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let mut original = input_of::<Broadcast>(rewriter, source(rewriter, op))?;
    let (from, to) = (rewriter.ty(original), result_type(rewriter, op));
    let added = to.rank() - from.rank();
    let cut = |((&extent, offset), &size): ((&i64, i64), &i64)| if extent == 1 { (0, 1) } else { (offset, size) };
    let offsets = ExtractStridedSlice(op).all_offsets(rewriter).split_off(added);
    let (offsets, sizes): (Vec<i64>, Vec<i64>) =
        from.shape().iter().zip(offsets).zip(&to.shape()[added..]).map(cut).unzip();
    if sizes != from.shape() {
        original = rewriter.extract_box(original, &offsets, &sizes);
    }
    replace_by_broadcast(rewriter, op, original)
}

fn contiguous_slice(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let slice = ExtractStridedSlice(op);
    let (whole, sizes) =
        (Some(rewriter.ty(source(rewriter, op))).filter(|ty| !ty.is_scalable())?.shape(), slice.sizes(rewriter));
    let mut indexed = sizes.iter().zip(whole).rposition(|(size, extent)| size != extent)? + 1;
    when(indexed < whole.len() && sizes[..indexed].iter().all(|&size| size == 1))?;
    // The unit dimensions that follow are indexed too, so that what is extracted does not start with one.
    while indexed + 1 < sizes.len() && sizes[indexed] == 1 {
        indexed += 1;
    }
    let part = rewriter.extract(source(rewriter, op), &slice.offsets(rewriter)[..indexed]);
    replace_by_shape_cast(rewriter, op, part)
}

fn transposed_elements(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (list, shape) = (rewriter.defined_by::<FromElements>(source(rewriter, op))?, result_type(rewriter, op).shape());
    let (elements, back) =
        (list.elements(rewriter), handhold_ir::affine::invert_permutation(Transpose(op).permutation(rewriter)));
    let element =
        |lane| Some(elements[linearize(&permute(&delinearize(lane, shape), &back), &permute(shape, &back))? as usize]);
    let elements = (0..elements.len() as i64).map(element).collect::<Option<_>>()?;
    replace_by_elements(rewriter, op, elements)
}

/// Applies if the permutation keeps each dimension of the source in place, and mixes the others only between two of
/// those.
fn transpose_of_broadcast(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (original, order) =
        (input_of::<Broadcast>(rewriter, source(rewriter, op))?, Transpose(op).permutation(rewriter));
    let added = order.len() - rewriter.ty(original).rank();
    let fixed = dims(rewriter.ty(original)).into_iter().zip(added..).filter(|&(dim, _)| dim != UNIT);
    let mut fixed = fixed.map(|(_, position)| position);
    let stays = |position: usize| {
        order[position] == position as i64 && order[..position].iter().all(|&dim| dim < position as i64)
    };
    fixed.all(stays).then(|| replace_by_broadcast(rewriter, op, original))?
}

fn extracted_elements(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let first = rewriter.defined_by::<Extract>(source(rewriter, op))?;
    let (vector, start) = (first.source(rewriter), static_position(rewriter, first.0)?);
    let (shape, count) =
        (Some(rewriter.ty(vector)).filter(|ty| !ty.is_scalable())?.shape(), rewriter.operands(op).len() as i64);
    let lane_of = |&element: &ValueId| {
        let extract = rewriter.defined_by::<Extract>(element).filter(|extract| extract.source(rewriter) == vector)?;
        linearize(static_position(rewriter, extract.0)?, shape)
    };
    let lanes = rewriter.operands(op).iter().map(lane_of).collect::<Option<Vec<i64>>>()?;
    let lanes_from = |dim: usize| Type::vector(&shape[dim..], Type::i1()).element_count();
    let indexed = (0..=shape.len()).rev().find(|&dim| lanes_from(dim) == Some(count))?;
    when(lanes[0] % count == 0 && lanes.iter().copied().eq(lanes[0]..lanes[0] + count))?;
    let part = rewriter.extract(vector, start.get(..indexed)?);
    let part = rewriter.folded(rewriter.defining_op(part)?);
    replace_by_shape_cast(rewriter, op, part)
}
