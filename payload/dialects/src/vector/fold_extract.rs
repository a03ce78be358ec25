//! The folder of `vector.extract`, which looks through whatever made its source.

use handhold_ir::affine::{invert_permutation, permute};
use handhold_ir::{Attr, DYNAMIC, Folded, Ir, OpId, ValueId};

use super::facts::{broadcast_source, delinearize, linearize, position, position_statics, static_position};
use super::shapes::POISON_INDEX;
use super::*;
use crate::arith::evaluate::is_poison;
use crate::common::Index;
use crate::ub;

pub(super) fn extract(ir: &mut Ir, op: OpId) -> Option<Folded> {
    let (source, ty) = (Extract(op).source(ir), ir.ty(Extract(op).result(ir)));
    if ir.ty(source) == ty && Extract(op).static_position(ir).is_empty() {
        return Folded::to(source);
    }
    let in_place = fold_position(ir, op, source);
    if is_poison(ir, source) || Extract(op).static_position(ir).contains(&POISON_INDEX) {
        return Folded::to(ub::poison());
    }
    if let Some(constant) = of_constant(ir, Extract(op)) {
        return Folded::to(constant);
    }
    let ways = [
        of_extract,
        through_inserts,
        of_broadcast,
        of_shuffle,
        of_shape_cast,
        of_slice,
        of_inserted_slice,
        of_elements,
    ];
    let Some((source, position)) = ways.into_iter().find_map(|way| way(ir, Extract(op))) else { return in_place };
    if position.is_empty() && ir.ty(source) == ty {
        return Folded::to(source);
    }
    if !ir.ty(source).is_vector() {
        return in_place;
    }
    Extract(op)
        .edit(ir)
        .source(source)
        .dynamic_position(&Index::values(&position))
        .static_position(&Index::statics(&position))
        .update(ir);
    Some(Folded::InPlace)
}

/// Makes the constant operands of a position into `vector` static, unless they are out of bounds.
pub(super) fn fold_position(ir: &mut Ir, op: OpId, vector: ValueId) -> Option<Folded> {
    position_statics(ir, op).contains(&DYNAMIC).then_some(())?;
    let old = position(ir, op);
    let fold = |(index, &size): (&Index, &i64)| {
        index.constant(ir).filter(|at| (POISON_INDEX..size).contains(at)).map_or(*index, Index::Static)
    };
    let new: Vec<Index> = old.iter().zip(ir.ty(vector).shape()).map(fold).collect();
    (new != old).then_some(())?;
    let fixed = ir.operands(op).len() - Index::values(&old).len();
    ir.set_operands(op, &[&ir.operands(op)[..fixed], &Index::values(&new)].concat());
    ir.set_attr(op, "static_position", Attr::i64_array(&Index::statics(&new)));
    Some(Folded::InPlace)
}

fn of_constant(ir: &Ir, op: Extract) -> Option<Attr> {
    let (dense, ty) = (ir.constant(op.source(ir))?.as_dense()?, ir.ty(op.result(ir)));
    let lanes = match dense.splat_value() {
        Some(value) => vec![value],
        None => {
            let start = linearize(static_position(ir, op.0)?, dense.ty().shape())? as usize;
            (start..)
                .take(ty.element_count().unwrap_or(1) as usize)
                .map(|lane| dense.get(lane))
                .collect::<Option<_>>()?
        }
    };
    Some(if ty.is_vector() { Attr::dense(ty, lanes) } else { lanes[0] })
}

/// Another value, and the position in it, that holds the same.
type Elsewhere = Option<(ValueId, Vec<Index>)>;

fn at(source: ValueId, position: &[i64]) -> Elsewhere {
    Some((source, Index::from_statics(position)))
}

fn of_extract(ir: &Ir, op: Extract) -> Elsewhere {
    let earlier = ir.defined_by::<Extract>(op.source(ir))?;
    let position = [static_position(ir, earlier.0)?, static_position(ir, op.0)?].concat();
    at(earlier.source(ir), &position).filter(|_| position.len() <= ir.ty(earlier.source(ir)).rank())
}

fn through_inserts(ir: &Ir, op: Extract) -> Elsewhere {
    let maker = ir.defining_op(op.source(ir))?;
    let wanted = static_position(ir, op.0).filter(|_| ir.is::<Insert>(maker) || ir.is::<Transpose>(maker))?;
    // Negative entries stand for the dimensions that the result keeps, so that transpositions can move them too.
    let kept: Vec<i64> = (1..=(ir.ty(op.source(ir)).rank() - wanted.len()) as i64).map(|dim| -dim).collect();
    let (mut source, mut position) = (op.source(ir), [wanted, &kept].concat());
    for _ in 0..ir.op_count() {
        if let Some(transpose) = ir.defined_by::<Transpose>(source) {
            position = permute(&position, &invert_permutation(transpose.permutation(ir)));
            source = transpose.source(ir);
            continue;
        }
        let Some(insert) = ir.defined_by::<Insert>(source) else { break };
        let inserted = static_position(ir, insert.0)?;
        if position.iter().take(inserted.len()).eq(inserted) {
            return at(insert.value(ir), before_kept(&position[inserted.len()..], &kept)?);
        }
        position.iter().zip(inserted).any(|(&own, &other)| own >= 0 && own != other).then_some(())?;
        source = insert.dest(ir);
    }
    at(source, before_kept(&position, &kept)?).filter(|_| source != op.source(ir))
}

/// `position` without its suffix `kept`. That is mostly empty, and comparing with an empty slice is very slow in glibc.
fn before_kept<'a>(position: &'a [i64], kept: &[i64]) -> Option<&'a [i64]> {
    if kept.is_empty() { Some(position) } else { position.strip_suffix(kept) }
}

fn of_broadcast(ir: &Ir, op: Extract) -> Elsewhere {
    let source = broadcast_source(ir, op.source(ir))?;
    let (from, ty) = (ir.ty(source), ir.ty(op.result(ir)));
    if from == ty {
        return at(source, &[]);
    }
    (from.is_vector() && dims(from).ends_with(&dims(ty))).then_some(())?;
    let own = position(ir, op.0).into_iter().skip(ir.ty(op.source(ir)).rank() - from.rank());
    Some((source, own.zip(dims(from)).map(|(index, size)| if size == UNIT { Index::ZERO } else { index }).collect()))
}

fn of_shuffle(ir: &Ir, op: Extract) -> Elsewhere {
    let shuffle = ir.defined_by::<Shuffle>(op.source(ir))?;
    let (&[length], &[index]) = (ir.ty(shuffle.lhs(ir)).shape(), static_position(ir, op.0)?) else { return None };
    let lane = shuffle.mask(ir)[index as usize];
    if lane < length { at(shuffle.lhs(ir), &[lane]) } else { at(shuffle.rhs(ir), &[lane - length]) }
}

fn of_shape_cast(ir: &Ir, op: Extract) -> Elsewhere {
    let source = ir.defined_by::<ShapeCast>(op.source(ir))?.source(ir);
    let (position, cast) = (static_position(ir, op.0)?, ir.ty(op.source(ir)));
    let outer = ir.ty(source).shape().strip_suffix(&cast.shape()[position.len()..])?;
    (!cast.is_scalable()
        || dims(ir.ty(source)).ends_with(&dims(cast)[position.len()..])
            && !cast.scalable_dims()[..position.len()].contains(&true))
    .then_some(())?;
    at(source, &delinearize(linearize(position, &cast.shape()[..position.len()])?, outer))
}

fn of_slice(ir: &Ir, op: Extract) -> Elsewhere {
    let (slice, position) = (ir.defined_by::<ExtractStridedSlice>(op.source(ir))?, static_position(ir, op.0)?);
    let (whole, part) = (ir.ty(slice.source(ir)).shape(), ir.ty(op.source(ir)).shape());
    (whole[position.len()..] == part[position.len()..]).then_some(())?;
    let offsets = slice.offsets(ir).into_iter().chain(std::iter::repeat(0));
    at(slice.source(ir), &position.iter().zip(offsets).map(|(index, offset)| index + offset).collect::<Vec<_>>())
}

fn of_inserted_slice(ir: &Ir, op: Extract) -> Elsewhere {
    let first = ir.defined_by::<InsertStridedSlice>(op.source(ir))?;
    let (position, whole) = (static_position(ir, op.0)?, ir.ty(op.source(ir)).shape());
    for insert in std::iter::successors(Some(first), |insert| ir.defined_by(insert.dest(ir))).take(ir.op_count()) {
        let part = ir.ty(insert.value(ir)).shape();
        let outer = whole.len() - part.len();
        let sizes = [&vec![1; outer], part].concat();
        let inside: Vec<i64> = position.iter().zip(insert.offsets(ir)).map(|(index, offset)| index - offset).collect();
        if inside.iter().zip(&sizes).all(|(index, &size)| (0..size).contains(index)) {
            return at(insert.value(ir), inside.get(outer..)?)
                .filter(|_| sizes[position.len()..] == whole[position.len()..]);
        }
    }
    None
}

fn of_elements(ir: &Ir, op: Extract) -> Elsewhere {
    let (list, shape) = (ir.defined_by::<FromElements>(op.source(ir))?, ir.ty(op.source(ir)).shape());
    let lane = linearize(static_position(ir, op.0)?, shape).filter(|_| !ir.ty(op.result(ir)).is_vector())?;
    at(list.elements(ir)[lane as usize], &[])
}
