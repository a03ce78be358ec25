//! Builders for views of buffers.

use handhold_dialects::common::{Slice, rank_reduction_mask};
use handhold_dialects::memref::{SubView, subview_type};
use handhold_ir::{Attr, Rewriter, ValueId};

use crate::edit::without;

/// A subview that drops the unit dimensions which `shape` lacks. `None` if the buffer has no strides.
pub fn subview(rewriter: &mut Rewriter, buffer: ValueId, slice: &Slice, shape: &[i64]) -> Option<ValueId> {
    let full = subview_type(rewriter.ty(buffer), slice)?;
    let ((strides, offset), dropped) = (full.strides_and_offset()?, rank_reduction_mask(full.shape(), shape)?);
    let ty = full.with_shape(shape).with_layout(Some(Attr::strided(&without(&strides, &dropped), offset)));
    let mut builder = SubView::build().source(buffer);
    slice.store(&mut builder.0);
    Some(builder.result(ty).create(rewriter).result(rewriter))
}
