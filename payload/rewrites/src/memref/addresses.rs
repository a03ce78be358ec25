//! Moves the index arithmetic of memory accesses into subviews, which can then be hoisted.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::{memref, vector};
use handhold_ir::{NewOp, OpId, Rewriter};

use crate::Pattern;
use crate::build::{Build, s};
use crate::edit::{replace_with, when};

pub static PATTERNS: &[Pattern] = &[
    Pattern::on::<memref::Load>("load-at-origin-of-view", |rewriter, op| at_origin(rewriter, op, "memref")),
    Pattern::on::<memref::Store>("store-at-origin-of-view", |rewriter, op| at_origin(rewriter, op, "memref")),
    Pattern::on::<vector::TransferRead>("read-at-origin-of-view", |rewriter, op| at_origin(rewriter, op, "base")),
    Pattern::on::<vector::TransferWrite>("write-at-origin-of-view", |rewriter, op| at_origin(rewriter, op, "base")),
];

fn at_origin(rewriter: &mut Rewriter, op: OpId, field: &str) -> Option<()> {
    let (buffer, indices) =
        (rewriter.field_values(op, field)[0], Index::from_values(rewriter.field_values(op, "indices")));
    let is_strided = rewriter.ty(buffer).is_memref() && rewriter.ty(buffer).strides_and_offset().is_some();
    when(
        is_strided
            && !indices.iter().all(|index| index.is(rewriter, 0))
            && vector::facts::masking_op(rewriter, op).is_none(),
    )?;
    let offsets = Index::fold_all(rewriter, &indices);
    let mut sizes = vec![Index::Static(1); offsets.len()];
    // An access may start outside its buffer, if it is guarded or never runs, but a view may not.
    when(
        offsets.iter().all(|offset| offset.constant(rewriter).is_none_or(|offset| offset >= 0))
            && Slice::new(offsets.clone(), sizes.clone()).overrun(rewriter.ty(buffer).shape()).is_none(),
    )?;
    if field == "base" {
        let metadata = memref::ExtractStridedMetadata::build().source(buffer).create(rewriter);
        let extents = Index::static_or(rewriter.ty(buffer).shape(), metadata.sizes(rewriter));
        sizes = extents
            .iter()
            .zip(&offsets)
            .map(|(&extent, &offset)| rewriter.apply(s(0) - s(1), &[extent, offset]))
            .collect();
    }
    let (view, zero) = (rewriter.slice(buffer, &Slice::new(offsets, sizes)), rewriter.index_value(0));
    let mut operands = rewriter.operands(op).to_vec();
    let first = operands.iter().position(|&operand| operand == buffer)?;
    operands[first] = view;
    operands[first + 1..][..indices.len()].fill(zero);
    let new = rewriter.create(NewOp { operands: operands.into(), ..rewriter.parts(op) });
    replace_with(rewriter, op, new)
}
