//! Lowers `vector.transpose` to moves of single lanes, or to shuffles.

use handhold_dialects::vector::{Transpose, UNIT, dims};
use handhold_ir::affine::permute;
use handhold_ir::{Ir, OpId, Rewriter, Type, ValueId};

use super::build::BuildVector;
use super::unroll::stack;
use super::{positions, unrollable};
use crate::Pattern;
use crate::edit::{replace, when};

pub static BY_LANES: &[Pattern] = &[Pattern::on::<Transpose>("transpose-lane-by-lane", by_lanes)];
pub static BY_ONE_SHUFFLE: &[Pattern] =
    &[Pattern::on::<Transpose>("transpose-by-shuffle", |rewriter, op| by_shuffles(rewriter, op, false))];
/// A 16 by 16 matrix takes the shuffles that AVX-512 has instructions for.
pub static BY_WIDE_SHUFFLES: &[Pattern] =
    &[Pattern::on::<Transpose>("transpose-by-shuffles", |rewriter, op| by_shuffles(rewriter, op, true))];

fn parts(ir: &Ir, op: OpId) -> (ValueId, &'static [i64], Type) {
    (Transpose(op).source(ir), Transpose(op).permutation(ir), ir.ty(Transpose(op).result(ir)))
}

fn by_lanes(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (source, order, ty) = parts(rewriter, op);
    if order == [1, 0] && dims(ty).contains(&UNIT) {
        let cast = rewriter.shape_cast(source, ty);
        return replace(rewriter, op, &[cast]);
    }
    when(!ty.is_scalable())?;
    let moved = &order[..order.iter().enumerate().rposition(|(to, &from)| from as usize != to)? + 1];
    let start = rewriter.poison(ty);
    let result = positions(&dims(rewriter.ty(source))[..moved.len()])?.fold(start, |result, position| {
        let part = rewriter.extract(source, &position);
        rewriter.insert_at(part, result, &permute(&position, moved))
    });
    replace(rewriter, op, &[result])
}

fn by_shuffles(rewriter: &mut Rewriter, op: OpId, is_wide: bool) -> Option<()> {
    let (source, order, ty) = parts(rewriter, op);
    let shape = rewriter.ty(source).shape();
    let large: Vec<usize> = order.iter().map(|&dim| dim as usize).filter(|&dim| shape[dim] > 1).collect();
    let (rows, columns) = match *large {
        [inner, outer] if outer < inner && !ty.is_scalable() => (shape[outer], shape[inner]),
        _ => return by_lanes(rewriter, op),
    };
    let lanes = unrollable((rows.checked_mul(columns)?, false))?;
    let flat = rewriter.shape_cast(source, ty.with_shape(&[lanes.end]));
    let transposed = match is_wide && (rows, columns) == (16, 16) {
        true => sixteen_square(rewriter, flat)?,
        false => {
            rewriter.shuffle(flat, flat, &lanes.map(|lane| lane % rows * columns + lane / rows).collect::<Vec<_>>())
        }
    };
    let result = rewriter.shape_cast(transposed, ty);
    replace(rewriter, op, &[result])
}

/// Four rounds, each of which shuffles pairs of rows: by single lanes, by pairs of lanes, and twice by quarters.
fn sixteen_square(rewriter: &mut Rewriter, flat: ValueId) -> Option<ValueId> {
    let ty = rewriter.ty(flat).with_shape(&[16, 16]);
    let matrix = rewriter.shape_cast(flat, ty);
    let mut rows: Vec<ValueId> = (0..16).map(|row| rewriter.extract(matrix, &[row])).collect();
    let in_quarters = |picks: [i64; 4]| (0..16).map(|lane| picks[lane % 4] + lane as i64 / 4 * 4).collect::<Vec<_>>();
    let of_quarters = |first: i64| (0..16).map(|lane| (lane / 4 * 2 + first) * 4 + lane % 4).collect::<Vec<_>>();
    let rounds = [
        (1, [in_quarters([0, 16, 1, 17]), in_quarters([2, 18, 3, 19])]),
        (2, [in_quarters([0, 1, 16, 17]), in_quarters([2, 3, 18, 19])]),
        (4, [of_quarters(0), of_quarters(1)]),
        (8, [of_quarters(0), of_quarters(1)]),
    ];
    for (distance, masks) in rounds {
        let shuffle = |row: usize| {
            let (group, within) = (row - row % (2 * distance), row % (2 * distance));
            let (first, mask) =
                if distance <= 2 { (within / 2, within % 2) } else { (within % distance, within / distance) };
            rewriter.shuffle(rows[group + first], rows[group + first + distance], &masks[mask])
        };
        rows = (0..16).map(shuffle).collect();
    }
    let start = rewriter.poison(ty);
    stack(rewriter, start, |_, row| Some(rows[row as usize]))
}
