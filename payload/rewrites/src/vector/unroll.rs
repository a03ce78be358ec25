//! Lowers the ops that rearrange lanes to extractions and insertions of rows.

use handhold_dialects::vector::*;
use handhold_ir::{Attr, NewOp, OpId, Rewriter, Type, ValueId};

use super::build::BuildVector;
use super::{positions, unrollable, without_outer};
use crate::Pattern;
use crate::build::Build;
use crate::edit::{replace, when};

pub static BROADCASTS: &[Pattern] = &[Pattern::on::<Broadcast>("unroll-broadcast", broadcast)];
pub static SHAPE_CASTS: &[Pattern] = &[Pattern::on::<ShapeCast>("unroll-shape-cast", shape_cast)];
pub static BITCASTS: &[Pattern] = &[Pattern::on::<BitCast>("cast-row-by-row", row_by_row)];
pub static INTERLEAVES: &[Pattern] = &[
    Pattern::on::<Interleave>("interleave-row-by-row", row_by_row),
    Pattern::on::<Deinterleave>("deinterleave-row-by-row", row_by_row),
];
pub static INTERLEAVES_TO_SHUFFLES: &[Pattern] =
    &[Pattern::on::<Interleave>("shuffle-to-interleave", shuffle_to_interleave)];
pub static STEPS: &[Pattern] = &[Pattern::on::<Step>("write-out-step", step)];
pub static FROM_ELEMENTS: &[Pattern] = &[Pattern::on::<FromElements>("gather-elements-row-by-row", from_elements)];
pub static TO_ELEMENTS: &[Pattern] = &[Pattern::on::<ToElements>("scatter-elements-row-by-row", to_elements)];
pub static GATHERS: &[Pattern] = &[Pattern::on::<Gather>("gather-row-by-row", gather_rows)];
pub static SCANS: &[Pattern] = &[Pattern::on::<Scan>("unroll-scan", scan)];

/// `start` with `row` put at each index of its outermost dimension.
pub(super) fn stack(
    rewriter: &mut Rewriter,
    start: ValueId,
    mut row: impl FnMut(&mut Rewriter, i64) -> Option<ValueId>,
) -> Option<ValueId> {
    unrollable(*dims(rewriter.ty(start)).first()?)?.try_fold(start, |stacked, index| {
        let row = row(rewriter, index)?;
        Some(rewriter.insert_at(row, stacked, &[index]))
    })
}

fn broadcast(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (source, ty) = (Broadcast(op).source(rewriter), rewriter.ty(Broadcast(op).result(rewriter)));
    let from = Some(rewriter.ty(source)).filter(|from| from.is_vector() && *from != ty)?;
    if ty.rank() == 1 {
        let scalar = rewriter.extract(source, &vec![0; from.rank()]);
        let splat = rewriter.broadcast(scalar, ty);
        return replace(rewriter, op, &[splat]);
    }
    let row_type = without_outer(ty, 1);
    let repeated = match from.rank() < ty.rank() {
        true => Some(source),
        false => (dims(from)[0] != dims(ty)[0]).then(|| rewriter.extract(source, &[0])),
    };
    let (repeated, start) = (repeated.map(|row| rewriter.broadcast(row, row_type)), rewriter.poison(ty));
    let stacked = stack(rewriter, start, |rewriter, index| {
        repeated.or_else(|| {
            let row = rewriter.extract(source, &[index]);
            Some(rewriter.broadcast(row, row_type))
        })
    })?;
    replace(rewriter, op, &[stacked])
}

/// Moves the largest pieces that are contiguous in both the source and the result.
fn shape_cast(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (source, ty) = (ShapeCast(op).source(rewriter), rewriter.ty(ShapeCast(op).result(rewriter)));
    let (from, to) = (dims(rewriter.ty(source)), dims(ty));
    let shared = from.iter().rev().zip(to.iter().rev()).take_while(|(a, b)| a == b).count();
    let (from, to) = (&from[..from.len() - shared], &to[..to.len() - shared]);
    let (last_from, last_to) = (*from.last().unwrap_or(&UNIT), *to.last().unwrap_or(&UNIT));
    let piece = (1..=last_from.0.min(last_to.0).min(super::MOST_UNROLLED))
        .rfind(|size| last_from.0 % size == 0 && last_to.0 % size == 0)?;
    when(last_from.1 == last_to.1 && !(last_from.1 && shared > 0))?;
    let mut result = rewriter.poison(ty);
    if piece == 1 && !last_from.1 {
        for (read, write) in positions(from)?.zip(positions(to)?) {
            let part = rewriter.extract(source, &read);
            result = rewriter.insert_at(part, result, &write);
        }
        return replace(rewriter, op, &[result]);
    }
    let (mut reads, writes) = (positions(&from[..from.len() - 1])?, positions(&to[..to.len() - 1])?);
    let (row_type, mut row, mut taken) = (without_outer(ty, to.len() - 1), source, last_from.0);
    let offsets = |first: i64| [vec![first], vec![0; shared]].concat();
    let sizes = [&[piece], &row_type.shape()[1..]].concat();
    unrollable((ty.shape()[..to.len()].iter().product::<i64>() / piece, false))?;
    for write in writes {
        let mut filled = if last_to.1 { rewriter.extract(result, &write) } else { rewriter.poison(row_type) };
        for start in (0..last_to.0).step_by(piece as usize) {
            if taken == last_from.0 {
                (row, taken) = (rewriter.extract(source, &reads.next()?), 0);
            }
            filled = match last_to.1 {
                true => move_scalable(rewriter, (row, taken), (filled, start), piece),
                false => {
                    let part = rewriter.extract_box(row, &offsets(taken), &sizes);
                    rewriter.insert_box(part, filled, &offsets(start))
                }
            };
            taken += piece;
        }
        result = rewriter.insert_at(filled, result, &write);
    }
    replace(rewriter, op, &[result])
}

fn move_scalable(
    rewriter: &mut Rewriter,
    (source, from): (ValueId, i64),
    (dest, to): (ValueId, i64),
    size: i64,
) -> ValueId {
    let ty = with_dims([(size, true)], rewriter.ty(source).element());
    let part = match rewriter.ty(source) == ty {
        true => source,
        false => ScalableExtract::build().source(source).pos(from).result(ty).create(rewriter).result(rewriter),
    };
    match rewriter.ty(dest) == ty {
        true => part,
        false => ScalableInsert::build().value(part).dest(dest).pos(to).create(rewriter).result(rewriter),
    }
}

/// For an op that treats each innermost row by itself.
fn row_by_row(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (operands, types) = (rewriter.operands(op).to_vec(), rewriter.types(rewriter.results(op)));
    let sizes = dims(types[0]);
    let outer = sizes.iter().take(sizes.len().saturating_sub(1)).take_while(|size| !size.1).count();
    when(outer > 0)?;
    let mut results =
        vec![
            if rewriter.is::<BitCast>(op) { rewriter.poison(types[0]) } else { rewriter.zero(types[0])? };
            types.len()
        ];
    for position in positions(&sizes[..outer])? {
        let operands = operands.iter().map(|&operand| rewriter.extract(operand, &position)).collect();
        let result_types = types.iter().map(|&ty| without_outer(ty, outer)).collect();
        let row = rewriter.create(NewOp { operands, result_types, ..rewriter.parts(op) });
        for (number, result) in results.iter_mut().enumerate() {
            *result = rewriter.insert_at(rewriter.results(row)[number], *result, &position);
        }
    }
    replace(rewriter, op, &results)
}

fn shuffle_to_interleave(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (lhs, rhs) = (Interleave(op).lhs(rewriter), Interleave(op).rhs(rewriter));
    let [size] = *dims(rewriter.ty(lhs)) else { return None };
    let mask: Vec<i64> = unrollable(size)?.flat_map(|lane| [lane, size.0 + lane]).collect();
    let shuffled = rewriter.shuffle(lhs, rhs, &mask);
    replace(rewriter, op, &[shuffled])
}

fn step(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let ty = rewriter.ty(Step(op).result(rewriter));
    let lanes = rewriter.constant_value(Attr::dense(ty, unrollable(dims(ty)[0])?.map(Attr::index)));
    replace(rewriter, op, &[lanes])
}

fn of_higher_rank(rewriter: &Rewriter, vector: ValueId) -> Option<Type> {
    Some(rewriter.ty(vector)).filter(|ty| ty.rank() > 1)
}

fn from_elements(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (ty, elements) = (of_higher_rank(rewriter, rewriter.results(op)[0])?, rewriter.operands(op).to_vec());
    let (start, mut rows) = (rewriter.poison(ty), elements.chunks(elements.len() / ty.shape()[0] as usize));
    let stacked = stack(rewriter, start, |rewriter, _| {
        Some(
            FromElements::build().elements(rows.next()?).result(without_outer(ty, 1)).create(rewriter).result(rewriter),
        )
    })?;
    replace(rewriter, op, &[stacked])
}

fn to_elements(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (source, mut elements) = (ToElements(op).source(rewriter), Vec::new());
    let ty = of_higher_rank(rewriter, source)?;
    let types = vec![ty.element(); rewriter.results(op).len() / ty.shape()[0] as usize];
    let rows: Vec<ValueId> = unrollable(dims(ty)[0])?.map(|index| rewriter.extract(source, &[index])).collect();
    for row in rows {
        elements.extend(ToElements::build().source(row).elements(&types).create(rewriter).elements(rewriter));
    }
    replace(rewriter, op, &elements)
}

fn gather_rows(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    when(facts::masking_op(rewriter, op).is_none())?;
    let (gather, ty) = (Gather(op), of_higher_rank(rewriter, rewriter.results(op)[0])?);
    let (parts, start) =
        ([gather.offsets(rewriter), gather.mask(rewriter), gather.value(rewriter)], rewriter.poison(ty));
    let stacked = stack(rewriter, start, |rewriter, index| {
        let [offsets, mask, value] = parts.map(|part| rewriter.extract(part, &[index]));
        let row = gather.edit(rewriter).offsets(offsets).mask(mask).value(value).result(without_outer(ty, 1));
        Some(row.create(rewriter).result(rewriter))
    })?;
    replace(rewriter, op, &[stacked])
}

fn scan(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (scan, source, initial) = (Scan(op), rewriter.operands(op)[0], rewriter.operands(op)[1]);
    let (ty, dim, is_inclusive) =
        (rewriter.ty(source), scan.reduction_dim(rewriter) as usize, scan.inclusive(rewriter));
    let (mut offsets, mut sizes) = (vec![0; ty.rank()], ty.shape().to_vec());
    sizes[dim] = 1;
    let (mut result, mut last) = (rewriter.zero(ty)?, None);
    for index in unrollable(dims(ty)[dim]).filter(|_| !ty.is_scalable())? {
        offsets[dim] = index;
        let input = rewriter.extract_box(source, &offsets, &sizes);
        let output = match last {
            None if is_inclusive => input,
            None if ty.rank() == 1 => rewriter.broadcast(initial, rewriter.ty(input)),
            None => rewriter.shape_cast(initial, rewriter.ty(input)),
            Some((previous, sum)) => {
                let term = if is_inclusive { input } else { previous };
                rewriter.combine(scan.kind(rewriter), sum, term, handhold_dialects::arith::FastMath::NONE)?
            }
        };
        (result, last) = (rewriter.insert_box(output, result, &offsets), Some((input, output)));
    }
    let total = match ty.rank() {
        1 => {
            let scalar = rewriter.extract(last?.1, &[0]);
            rewriter.broadcast(scalar, rewriter.ty(initial))
        }
        _ => rewriter.shape_cast(last?.1, rewriter.ty(initial)),
    };
    replace(rewriter, op, &[result, total])
}
