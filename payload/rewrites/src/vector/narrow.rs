//! Computes with integers that are narrower than a byte, or of odd widths, in lanes of whole bytes.
//! Lanes fill from the low bits.

use handhold_dialects::arith::{AndI, ExtSI, ExtUI, OrI, SIToFp, ShLI, ShRSI, ShRUI, TruncI, UIToFp, input_of};
use handhold_dialects::vector::{BitCast, Deinterleave, Interleave, Transpose};
use handhold_ir::{Attr, Ir, Op, OpId, Rewriter, Type, ValueId};

use super::build::BuildVector;
use super::unrollable;
use crate::Pattern;
use crate::arithmetic::{binary, elementwise_op};
use crate::build::Build;
use crate::edit::{replace, when};

pub static PATTERNS: &[Pattern] = &[
    Pattern::on::<ExtSI>("widen-as-bytes", widen).benefit(2),
    Pattern::on::<SIToFp>("widen-as-bytes", widen).benefit(2),
    Pattern::on::<ExtUI>("widen-as-bytes", widen).benefit(2),
    Pattern::on::<UIToFp>("widen-as-bytes", widen).benefit(2),
    Pattern::on::<TruncI>("narrow-as-bytes", narrow).benefit(2),
    Pattern::on::<Transpose>("transpose-as-bytes", transpose),
    Pattern::on::<BitCast>("pack-by-shifts", |rewriter, op| {
        let wide = input_of::<TruncI>(rewriter, rewriter.operands(op)[0])?;
        regroup(rewriter, op, BitCast(op), wide)
    }),
    Pattern::on::<ExtUI>("unpack-by-shifts", |rewriter, op| {
        let cast = rewriter.defined_by::<BitCast>(rewriter.operands(op)[0])?;
        regroup(rewriter, op, cast, rewriter.operands(cast.0)[0])
    }),
];

/// The types of the operand and the result, if they are vectors of fixed sizes.
fn fixed_vectors(ir: &Ir, op: OpId) -> Option<[Type; 2]> {
    let types = [ir.operands(op)[0], ir.results(op)[0]].map(|value| ir.ty(value));
    types.iter().all(|ty| ty.is_vector() && ty.rank() > 0 && !ty.is_scalable()).then_some(types)
}

fn lane_width(ty: Type) -> Option<i64> {
    ty.element().width().map(i64::from)
}

/// `ty` with its innermost dimension multiplied by `times` and divided by `by`, if that comes out even.
fn rescaled(ty: Type, times: i64, by: i64) -> Option<Type> {
    let (last, outer) = ty.shape().split_last()?;
    let lanes = last.checked_mul(times).filter(|lanes| lanes % by == 0)?;
    Some(ty.with_shape(&[outer, &[lanes / by]].concat()))
}

fn bitcast(rewriter: &mut Rewriter, source: ValueId, ty: Type) -> ValueId {
    BitCast::build().source(source).result(ty).create(rewriter).result(rewriter)
}

/// The binary op `O` of `vector` and a constant that has `lanes`: one for each, or one for all.
fn with_constant<O: Op>(rewriter: &mut Rewriter, vector: ValueId, lanes: &[i64]) -> Option<ValueId> {
    let ty = rewriter.ty(vector);
    let mut numbers = lanes.iter().map(|&lane| Attr::int(lane, ty.element()));
    let constant = if lanes.len() == 1 { Attr::splat(ty, numbers.next()?) } else { Attr::dense(ty, numbers) };
    let constant = rewriter.constant_value(constant);
    Some(binary::<O>(rewriter, vector, constant))
}

fn interleave(rewriter: &mut Rewriter, even: ValueId, odd: ValueId) -> Option<ValueId> {
    let ty = rescaled(rewriter.ty(even), 2, 1)?;
    Some(Interleave::build().lhs(even).rhs(odd).result(ty).create(rewriter).result(rewriter))
}

/// `vector` with integer lanes of the width of `ty`'s.
fn resized(rewriter: &mut Rewriter, vector: ValueId, ty: Type) -> Option<ValueId> {
    match lane_width(rewriter.ty(vector))?.cmp(&lane_width(ty)?) {
        std::cmp::Ordering::Less => elementwise_op(rewriter, ExtUI::def(), &[vector], ty),
        std::cmp::Ordering::Equal => Some(vector),
        std::cmp::Ordering::Greater => elementwise_op(rewriter, TruncI::def(), &[vector], ty),
    }
}

fn widen(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let is_signed = rewriter.is::<ExtSI>(op) || rewriter.is::<SIToFp>(op);
    let [from, to] = fixed_vectors(rewriter, op)?;
    let width =
        lane_width(from).filter(|width| [2, 4].contains(width) && lane_width(to).is_some_and(|to| to % 8 == 0))?;
    let bytes = bitcast(rewriter, rewriter.operands(op)[0], rescaled(from, width, 8)?.with_element(Type::int(8)));
    let field = |start: i64| {
        let above = 8 - start - width;
        if is_signed {
            let raised = with_constant::<ShLI>(rewriter, bytes, &[above])?;
            return with_constant::<ShRSI>(rewriter, raised, &[8 - width]);
        }
        let lowered = with_constant::<ShRUI>(rewriter, bytes, &[start])?;
        if above == 0 { Some(lowered) } else { with_constant::<AndI>(rewriter, lowered, &[(1 << width) - 1]) }
    };
    let mut fields: Vec<ValueId> = (0..8).step_by(width as usize).map(field).collect::<Option<_>>()?;
    while fields.len() > 1 {
        let (first, second) = fields.split_at(fields.len() / 2);
        fields =
            first.iter().zip(second).map(|(&even, &odd)| interleave(rewriter, even, odd)).collect::<Option<_>>()?;
    }
    if rewriter.ty(fields[0]) != to {
        fields[0] = elementwise_op(rewriter, rewriter.def(op), &fields, to)?;
    }
    replace(rewriter, op, &fields)
}

fn narrow(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let [from, to] = fixed_vectors(rewriter, op)?;
    when(lane_width(to)? == 4 && lane_width(from)? % 8 == 0)?;
    let bytes = resized(rewriter, rewriter.operands(op)[0], to.with_element(Type::int(8)))?;
    let half = rescaled(rewriter.ty(bytes), 1, 2)?;
    let halves = Deinterleave::build().source(bytes).even(half).odd(half).create(rewriter);
    let (even, odd) = (halves.even(rewriter), halves.odd(rewriter));
    let (low, high) = (with_constant::<AndI>(rewriter, even, &[15])?, with_constant::<ShLI>(rewriter, odd, &[4])?);
    let packed = binary::<OrI>(rewriter, low, high);
    let result = bitcast(rewriter, packed, to);
    replace(rewriter, op, &[result])
}

fn transpose(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (source, to) = (Transpose(op).source(rewriter), rewriter.ty(Transpose(op).result(rewriter)));
    when(to.element().is_signless() && lane_width(to)? < 8)?;
    let bytes = rewriter.promote(source, Type::int(8))?;
    let turned = rewriter.transpose(bytes, &Transpose(op).permutation(rewriter).to_vec());
    let result = resized(rewriter, turned, to)?;
    replace(rewriter, op, &[result])
}

/// Replaces `op` by the lanes that `cast` gives, put together from pieces of the lanes of `source`. Those hold the
/// lanes that `cast` takes in their low bits.
fn regroup(rewriter: &mut Rewriter, op: OpId, cast: BitCast, mut source: ValueId) -> Option<()> {
    let ([from, to], result_type) = (fixed_vectors(rewriter, cast.0)?, rewriter.ty(rewriter.results(op)[0]));
    let (given, wanted) = (lane_width(from)?, lane_width(to)?);
    when(to.rank() == 1 && from.element().is_signless() && result_type.element().is_signless())?;
    when(lane_width(result_type)? % 8 == 0 && (1..=64).contains(&given) && (1..=64).contains(&wanted))?;
    if lane_width(rewriter.ty(source))? < wanted {
        source = resized(rewriter, source, rewriter.ty(source).with_element(result_type.element()))?;
    }
    let (room, lanes) =
        (lane_width(rewriter.ty(source)).filter(|&room| room <= 64)?, unrollable((to.shape()[0], false))?);
    let piece_count = |lane: i64| ((lane + 1) * wanted - 1) / given - lane * wanted / given + 1;
    let mut whole = None;
    for piece in 0..lanes.clone().map(piece_count).max()? {
        // For each lane: where its piece comes from, a mask for it, how far up it is there, and how far up it goes.
        let describe = |lane: i64| {
            let (start, index) = (lane * wanted, lane * wanted / given + piece);
            let (low, high) = (start.max(index * given), (start + wanted).min((index + 1) * given));
            match low - index * given {
                _ if low >= high => [0, 0, 0, wanted % room],
                offset => [index, (((1i128 << (high - low)) - 1) << offset) as i64, offset, low - start],
            }
        };
        let column = |at: usize| Vec::from_iter(lanes.clone().map(|lane| describe(lane)[at]));
        let mut part = rewriter.shuffle(source, source, &column(0));
        part = with_constant::<AndI>(rewriter, part, &column(1))?;
        part = with_constant::<ShRUI>(rewriter, part, &column(2))?;
        part = with_constant::<ShLI>(rewriter, part, &column(3))?;
        whole = Some(whole.map_or(part, |whole| binary::<OrI>(rewriter, whole, part)));
    }
    let result = resized(rewriter, whole?, result_type)?;
    replace(rewriter, op, &[result])
}
