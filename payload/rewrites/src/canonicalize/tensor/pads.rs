//! The canonicalization patterns of `tensor.pad`.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::tensor::{Cast, ExtractSlice, Pad};
use handhold_ir::{DYNAMIC, Ir, OpId, Rewriter, Type, ValueId};

use crate::Pattern;
use crate::build::{Build, copy_discardable_attrs, d};
use crate::edit::{replace, replace_with_cast_op, replace_with_casts, when};
use crate::tensor::new_pad;

pub(crate) const PATTERNS: &[Pattern] = &[
    Pattern::on::<Pad>("zero-padding", |rewriter, op| {
        when(
            !Pad(op).nofold(rewriter)
                && amounts(rewriter, Pad(op)).iter().flatten().all(|amount| amount.is(rewriter, 0)),
        )?;
        replace_with_casts(rewriter, op, &[Pad(op).source(rewriter)])
    }),
    Pattern::on::<Pad>("pad-of-cast", pad_of_cast),
    Pattern::on::<Pad>("cast-of-pad", cast_of_pad),
    Pattern::on::<Pad>("orthogonal-paddings", orthogonal_paddings),
    Pattern::on::<Pad>("constant-padding", constant_amounts),
    Pattern::on::<Pad>("consecutive-paddings", consecutive_paddings),
];

fn amounts(ir: &Ir, pad: Pad) -> [Vec<Index>; 2] {
    [pad.low_padding(ir), pad.high_padding(ir)]
}

/// The pad's type, with the sizes that follow from this source and these amounts.
fn refined_type(ir: &Ir, pad: Pad, source: ValueId, [low, high]: &[Vec<Index>; 2]) -> Type {
    let (ty, inferred) =
        (ir.ty(pad.result(ir)), Pad::infer_shape(ir.ty(source).shape(), &Index::statics(low), &Index::statics(high)));
    ty.with_shape(
        &inferred
            .into_iter()
            .zip(ty.shape())
            .map(|(new, &old)| if new == DYNAMIC { old } else { new })
            .collect::<Vec<_>>(),
    )
}

/// A pad that takes over the body and the attributes of `pad`.
fn rebuild(rewriter: &mut Rewriter, pad: Pad, source: ValueId, [low, high]: &[Vec<Index>; 2], ty: Type) -> Pad {
    let new = new_pad(rewriter, source, [low, high], Some(ty), pad.nofold(rewriter));
    copy_discardable_attrs(rewriter, pad.0, new.0);
    rewriter.move_blocks(rewriter.regions(pad.0)[0], rewriter.regions(new.0)[0]);
    new
}

fn repad(rewriter: &mut Rewriter, pad: Pad, source: ValueId, amounts: &[Vec<Index>; 2]) -> Option<()> {
    let ty = Some(refined_type(rewriter, pad, source, amounts))
        .filter(|ty| ty.shape_is_compatible(rewriter.ty(pad.result(rewriter))))?;
    let new = rebuild(rewriter, pad, source, amounts, ty);
    replace_with_cast_op(rewriter, pad, new)
}

fn pad_of_cast(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    repad(rewriter, Pad(op), Cast::more_static_source(rewriter, Pad(op).source(rewriter))?, &amounts(rewriter, Pad(op)))
}

fn cast_of_pad(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (pad, result) = (Pad(op), Pad(op).result(rewriter));
    let cast = rewriter
        .cast::<Cast>(rewriter.users(result).next()?)
        .filter(|cast| rewriter.has_one_use(result) && cast.only_refines(rewriter))?;
    let new = rebuild(rewriter, pad, pad.source(rewriter), &amounts(rewriter, pad), rewriter.ty(cast.dest(rewriter)))
        .result(rewriter);
    rewriter.replace_op(cast, &[new]);
    replace(rewriter, op, &[new])
}

fn constant_amounts(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (pad, source) = (Pad(op), Pad(op).source(rewriter));
    let folded = amounts(rewriter, pad).map(|list| list.iter().map(|amount| amount.folded_from(rewriter, 0)).collect());
    when(refined_type(rewriter, pad, source, &folded) != rewriter.ty(pad.result(rewriter)))?;
    repad(rewriter, pad, source, &folded)
}

fn consecutive_paddings(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (pad, value) = (Pad(op), Pad(op).constant_padding(rewriter)?);
    let earlier = rewriter
        .defined_by::<Pad>(pad.source(rewriter))
        .filter(|earlier| earlier.constant_padding(rewriter) == Some(value))?;
    when(!pad.nofold(rewriter) && !earlier.nofold(rewriter))?;
    let (own, other) = (amounts(rewriter, pad), amounts(rewriter, earlier));
    let mut sum =
        |side: usize| own[side].iter().zip(&other[side]).map(|(&a, &b)| rewriter.apply(d(0) + d(1), &[a, b])).collect();
    let (high, low) = (sum(1), sum(0));
    repad(rewriter, pad, earlier.source(rewriter), &[low, high])
}

/// For a pad, at the high end only, of a slice with strides of 1 that keeps all dimensions: that slice.
fn padded_slice(ir: &Ir, pad: Pad) -> Option<(ValueId, Slice)> {
    let slice =
        ir.defined_by::<ExtractSlice>(pad.source(ir)).filter(|slice| !slice.dropped_dims(ir).contains(&true))?;
    let position = Some(Slice::of(ir, slice)).filter(|position| position.has_unit_strides(ir))?;
    pad.low_padding(ir).iter().all(|low| low.is(ir, 0)).then(|| (slice.source(ir), position))
}

/// Two rounds of slicing and padding that pad different dimensions become one.
fn orthogonal_paddings(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (pad, (middle, mut slice)) = (Pad(op), padded_slice(rewriter, Pad(op))?);
    let earlier = rewriter.defined_by::<Pad>(middle).filter(|earlier| !earlier.nofold(rewriter))?;
    let (source, first) = padded_slice(rewriter, earlier)?;
    let value = |pad: Pad| rewriter.constant(pad.constant_padding(rewriter)?);
    when(value(pad)? == value(earlier)?)?;
    let ([low, mut high], first_high) = (amounts(rewriter, pad), earlier.high_padding(rewriter));
    for dim in 0..high.len() {
        let is_kept_whole = high[dim].is(rewriter, 0) && slice.offsets[dim].is(rewriter, 0);
        if !first_high[dim].is(rewriter, 0) {
            when(is_kept_whole && slice.sizes[dim].is(rewriter, rewriter.ty(middle).shape()[dim]))?;
            (slice.sizes[dim], high[dim]) = (first.sizes[dim], first_high[dim]);
        }
        when(is_kept_whole || first.offsets[dim].is(rewriter, 0))?;
        if is_kept_whole {
            slice.offsets[dim] = first.offsets[dim];
        }
    }
    let source = rewriter.slice(source, &slice);
    repad(rewriter, pad, source, &[low, high])
}
