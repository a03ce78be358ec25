//! Computes the tensors that are made of constants alone.

use handhold_dialects::common::Index;
use handhold_dialects::tensor::{Generate, Pad};
use handhold_ir::{Attr, OpId, Rewriter};

use crate::Pattern;
use crate::build::Build;
use crate::edit::{replace_with_casts, when};

/// Leaves the pads of constants that have other uses, which would then be stored twice.
pub static OF_SOLE_USES: &[Pattern] = &[
    Pattern::on::<Generate>("generate-as-constant", generate),
    Pattern::on::<Pad>("pad-as-constant", |rewriter, op| {
        when(rewriter.has_one_use(Pad(op).source(rewriter))).and_then(|()| pad(rewriter, op))
    }),
];

pub static OF_ALL: &[Pattern] =
    &[Pattern::on::<Generate>("generate-as-constant", generate), Pattern::on::<Pad>("pad-as-constant", pad)];

/// A larger pad stays an op.
const MOST_ELEMENTS: i64 = 1 << 24;

fn replace_by_constant(rewriter: &mut Rewriter, op: OpId, constant: Attr) -> Option<()> {
    let value = rewriter.constant_value(constant);
    replace_with_casts(rewriter, op, &[value])
}

fn generate(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let ty = Some(rewriter.ty(Generate(op).result(rewriter)))
        .filter(|ty| ty.has_static_shape() && ty.element().is_scalar())?;
    let element = rewriter.constant(*rewriter.operands(rewriter.children(op).last()?).first()?)?;
    when(element.ty() == Some(ty.element()))?;
    replace_by_constant(rewriter, op, Attr::splat(ty, element))
}

fn pad(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (this, ir) = (Pad(op), &**rewriter);
    let (source, value) = (ir.constant(this.source(ir))?.as_dense()?, ir.constant(this.constant_padding(ir)?)?);
    let amounts = |list: Vec<Index>| {
        list.into_iter().map(|amount| amount.constant(ir).filter(|&amount| amount >= 0)).collect::<Option<Vec<_>>>()
    };
    let (low, high, own) = (amounts(this.low_padding(ir))?, amounts(this.high_padding(ir))?, source.ty().shape());
    let ty = source.ty().with_shape(&Pad::infer_shape(own, &low, &high));
    let count = ty.element_count().filter(|&count| count <= MOST_ELEMENTS)?;
    when(!this.nofold(ir) && value.ty() == Some(ty.element()) && ty.element().is_scalar())?;
    let element = |mut flat: i64| {
        let (mut place, mut stride) = (0, 1);
        for dim in (0..own.len()).rev() {
            let index = Some(flat % ty.shape()[dim] - low[dim]).filter(|index| (0..own[dim]).contains(index))?;
            (flat, place, stride) = (flat / ty.shape()[dim], place + index * stride, stride * own[dim]);
        }
        source.get(place as usize)
    };
    replace_by_constant(rewriter, op, Attr::dense(ty, (0..count).map(|flat| element(flat).unwrap_or(value))))
}
