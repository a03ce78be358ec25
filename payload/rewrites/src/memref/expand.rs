//! Spells out the offsets, sizes and strides of views, so that only `reinterpret_cast` makes any.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::memref::*;
use handhold_ir::{Attr, DYNAMIC, Op, OpId, Rewriter, Type, ValueId};

use super::refined;
use crate::Pattern;
use crate::arithmetic::arith;
use crate::build::{Build, s};
use crate::edit::{replace, when, without};

pub static METADATA: &[Pattern] = &[
    Pattern::on::<SubView>("spell-out-subview", spell_out),
    Pattern::on::<ExpandShape>("spell-out-expansion", spell_out),
    Pattern::on::<CollapseShape>("spell-out-collapse", spell_out),
    Pattern::on::<ExtractStridedMetadata>("take-metadata-from-where-it-is-made", from_definition),
    Pattern::on::<ExtractAlignedPointerAsIndex>("take-pointer-of-source", |rewriter, op| {
        let source = super::viewed(rewriter, rewriter.defining_op(rewriter.operands(op)[0])?)?;
        rewriter.set_operands(op, &[source]);
        Some(())
    }),
];

pub static RESHAPES: &[Pattern] = &[Pattern::on::<Reshape>("spell-out-reshape", reshape)];

/// A buffer without dimensions, and how a view lies in it. The slice has one offset.
struct Layout(ValueId, Slice);

fn layout_of(rewriter: &mut Rewriter, buffer: ValueId) -> Option<Layout> {
    let (ty, (strides, offset)) = (rewriter.ty(buffer), rewriter.ty(buffer).strides_and_offset()?);
    let op = ExtractStridedMetadata::build().source(buffer).create(rewriter);
    let (offsets, sizes) =
        (Index::static_or(&[offset], &[op.offset(rewriter)]), Index::static_or(ty.shape(), op.sizes(rewriter)));
    Some(Layout(
        op.base_buffer(rewriter),
        Slice { offsets, sizes, strides: Index::static_or(&strides, op.strides(rewriter)) },
    ))
}

/// The strides of a row-major array with these sizes, whose elements are `unit` apart.
fn row_major(rewriter: &mut Rewriter, sizes: &[Index], unit: Index) -> Vec<Index> {
    (1..=sizes.len()).map(|inner| rewriter.product(&[&sizes[inner..], &[unit]].concat())).collect()
}

fn view_layout(rewriter: &mut Rewriter, op: OpId) -> Option<Layout> {
    let Layout(base, Slice { mut offsets, sizes: extents, strides: steps }) =
        layout_of(rewriter, rewriter.operands(op)[0])?;
    let (mut sizes, mut strides) = (Vec::new(), Vec::new());
    if let Some(view) = rewriter.cast::<SubView>(op) {
        let (slice, dropped) = (Slice::of(rewriter, op), view.dropped_dims(rewriter)?);
        strides.extend(slice.strides.iter().zip(&steps).map(|(&stride, &step)| rewriter.product(&[stride, step])));
        offsets.extend(slice.offsets.iter().zip(&steps).flat_map(|(&offset, &step)| [offset, step]));
        offsets = vec![
            rewriter.apply((0..steps.len()).fold(s(0), |sum, dim| sum + s(2 * dim + 1) * s(2 * dim + 2)), &offsets),
        ];
        (sizes, strides) = (without(&slice.sizes, &dropped), without(&strides, &dropped));
    } else if let Some(expand) = rewriter.cast::<ExpandShape>(op) {
        sizes = expand.sizes(rewriter);
        for (group, &step) in expand.reassociation(rewriter).iter().zip(&steps) {
            strides.extend(row_major(rewriter, &sizes[group[0]..][..group.len()], step));
        }
        strides.resize(sizes.len(), Index::Static(1));
    } else {
        for group in CollapseShape(op).reassociation(rewriter) {
            sizes.push(rewriter.product(&extents[group[0]..][..group.len()]));
            strides.push(steps[*group.iter().rfind(|&&dim| extents[dim] != Index::Static(1)).unwrap_or(group.last()?)]);
        }
    }
    Some(Layout(base, Slice { offsets, sizes, strides }))
}

fn reinterpret(rewriter: &mut Rewriter, Layout(base, slice): Layout, ty: Type) -> Option<ValueId> {
    let mut cast = ReinterpretCast::build().source(base).result(ty);
    refined(slice, ty)?.store(&mut cast.0);
    Some(cast.create(rewriter).result(rewriter))
}

fn spell_out(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (layout, ty) = (view_layout(rewriter, op)?, rewriter.ty(rewriter.results(op)[0]));
    let view = reinterpret(rewriter, layout, ty)?;
    replace(rewriter, op, &[view])
}

fn from_definition(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (buffer, base_type) = (rewriter.operands(op)[0], rewriter.ty(rewriter.results(op)[0]));
    let (maker, ty) = (rewriter.defining_op(buffer)?, rewriter.ty(buffer));
    let is_whole_buffer = [Alloc::def(), Alloca::def(), GetGlobal::def()].contains(&rewriter.def(maker));
    let scalar = || Slice { offsets: vec![Index::ZERO], sizes: Vec::new(), strides: Vec::new() };
    let Layout(base, slice) = match () {
        () if super::is_slice_or_reshape(rewriter, maker) => view_layout(rewriter, maker)?,
        () if rewriter.is::<ReinterpretCast>(maker) => {
            Layout(layout_of(rewriter, rewriter.operands(maker)[0])?.0, Slice::of(rewriter, maker))
        }
        () if rewriter.is::<AssumeAlignment>(maker) => layout_of(rewriter, rewriter.operands(maker)[0])?,
        () if rewriter.is::<Cast>(maker) && rewriter.ty(rewriter.operands(maker)[0]).is_memref() => {
            let Layout(base, slice) = layout_of(rewriter, rewriter.operands(maker)[0])?;
            Layout(base, refined(slice, ty)?)
        }
        () if rewriter.is::<ExtractStridedMetadata>(maker) => Layout(buffer, scalar()),
        () if is_whole_buffer && ty.has_identity_layout() => {
            let sizes = Index::join(ty.shape(), rewriter.operands(maker));
            let strides = row_major(rewriter, &sizes, Index::Static(1));
            let base =
                if ty == base_type { buffer } else { reinterpret(rewriter, Layout(buffer, scalar()), base_type)? };
            Layout(base, Slice { sizes, strides, ..scalar() })
        }
        _ => return None,
    };
    let numbers = rewriter.index_values(&[slice.offsets, slice.sizes, slice.strides].concat());
    replace(rewriter, op, &[vec![base], numbers].concat())
}

fn reshape(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (source, shape, ty) =
        (Reshape(op).source(rewriter), Reshape(op).shape(rewriter), rewriter.ty(Reshape(op).result(rewriter)));
    when(rewriter.ty(shape).has_static_shape() && ty.strides_and_offset().is_some())?;
    let mut slice = Slice { offsets: vec![Index::ZERO], ..Slice::at_origin(Index::from_statics(ty.shape())) };
    for dim in (0..ty.rank()).rev() {
        if ty.shape()[dim] == DYNAMIC {
            let position = rewriter.constant_value(Attr::index(dim as i64));
            let size = Load::build().memref(shape).indices(&[position]).create(rewriter).result(rewriter);
            slice.sizes[dim] = rewriter.cast_index(size, Type::index()).into();
        }
        if dim > 0 {
            let [stride, size] = [slice.strides[dim], slice.sizes[dim]].map(|factor| rewriter.index_value(factor));
            slice.strides[dim - 1] = arith!(rewriter, MulI(stride, size)).into();
        }
    }
    let view = reinterpret(rewriter, Layout(source, slice), ty)?;
    replace(rewriter, op, &[view])
}
