//! Builders for views of buffers.

use handhold_dialects::common::{Index, Slice, rank_reduction_mask};
use handhold_dialects::memref::{SubView, subview_type};
use handhold_ir::{Attr, DYNAMIC, Rewriter, Type, ValueId};

use crate::edit::without;

/// A subview that drops the unit dimensions which `shape` lacks. `None` if the buffer has no strides.
pub(crate) fn subview(rewriter: &mut Rewriter, buffer: ValueId, slice: &Slice, shape: &[i64]) -> Option<ValueId> {
    reduced_view(rewriter, buffer, slice, &rank_reduction_mask(&slice.shape(), shape)?)
}

/// A view of `slice` of `source`, without the dimensions that `dropped` marks.
pub(crate) fn reduced_view(
    rewriter: &mut Rewriter,
    source: ValueId,
    slice: &Slice,
    dropped: &[bool],
) -> Option<ValueId> {
    let mut view = SubView::build().source(source).result(reduced_type(rewriter.ty(source), slice, dropped)?);
    slice.store(&mut view.0);
    Some(view.create(rewriter).result(rewriter))
}

pub(super) fn reduced_type(source: Type, slice: &Slice, dropped: &[bool]) -> Option<Type> {
    let full = subview_type(source, slice)?;
    let (strides, offset) = full.strides_and_offset()?;
    let layout = Attr::strided(&without(&strides, dropped), offset);
    Some(Type::memref_with(&without(full.shape(), dropped), full.element(), Some(layout), full.memory_space()))
}

/// Whether each stride and the offset of `to` is that of `from`, or dynamic. Any other cast could fail at run time.
pub(crate) fn only_forgets_layout(from: Type, to: Type) -> bool {
    let layout = |ty: Type| ty.strides_and_offset().map(|(strides, offset)| strides.into_iter().chain([offset]));
    layout(from).zip(layout(to)).is_some_and(|(from, to)| from.zip(to).all(|(from, to)| from == to || to == DYNAMIC))
}

/// `slice` with the numbers that `ty` knows.
pub(crate) fn refined(mut slice: Slice, ty: Type) -> Option<Slice> {
    let (strides, offset) = ty.strides_and_offset()?;
    for (list, known) in
        [(&mut slice.offsets, &[offset][..]), (&mut slice.sizes, ty.shape()), (&mut slice.strides, &strides)]
    {
        list.iter_mut()
            .zip(known)
            .filter(|(_, known)| **known != DYNAMIC)
            .for_each(|(entry, &known)| *entry = Index::Static(known));
    }
    Some(slice)
}
