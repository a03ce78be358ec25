//! The folders of `memref` ops.

use handhold_ir::interfaces::Fold;
use handhold_ir::{Attr, DYNAMIC, Folded, Ir, Op, OpId, RegistryBuilder, Type, ValueId};

use super::layout::subview_dropped_dims;
use super::*;
use crate::arith::input_of;
use crate::common::folds::{rank, regroup, source, take_instead, unchanged};
use crate::common::{Index, Slice, fold_memref_casts};

pub(super) fn register(builder: &mut RegistryBuilder) {
    for def in [Cast::def, Dealloc::def, Load::def, Prefetch::def, AtomicRmw::def, DmaStart::def, DmaWait::def] {
        builder.attach_to(def(), &Fold(fold_memref_casts));
    }
    builder.attach::<Store>(&Fold(|ir, op| {
        let source = input_of::<Cast>(ir, Store(op).memref(ir)).filter(|&source| ir.ty(source).is_ranked());
        take_instead(ir, op, 1, source?)
    }));
    builder.attach::<Copy>(&Fold(|ir, op| {
        (0..2).find_map(|index| take_instead(ir, op, index, Cast::more_static_source(ir, ir.operands(op)[index])?))
    }));
    builder.attach::<Dim>(&Fold(|ir, op| dim(ir, Dim(op))));
    builder.attach::<Rank>(&Fold(rank));
    builder.attach::<AssumeAlignment>(&Fold(|ir, op| {
        let earlier = ir.defined_by::<AssumeAlignment>(source(ir, op))?;
        (earlier.alignment(ir) == AssumeAlignment(op).alignment(ir)).then(|| Folded::to(source(ir, op)))?
    }));
    builder.attach::<MemorySpaceCast>(&Fold(|ir, op| {
        take_instead(ir, op, 0, input_of::<MemorySpaceCast>(ir, source(ir, op))?)
    }));
    builder.attach::<ReinterpretCast>(&Fold(reinterpret_cast));
    builder.attach::<SubView>(&Fold(|ir, op| subview(ir, op)));
    builder.attach::<ExpandShape>(&Fold(|ir, op| regroup::<CollapseShape>(ir, op)));
    builder.attach::<CollapseShape>(&Fold(|ir, op| regroup::<ExpandShape>(ir, op)));
    builder.attach::<Transpose>(&Fold(|ir, op| {
        let order = Transpose(op).permutation(ir);
        if let Some(same) = unchanged(ir, op).filter(|_| order.is_identity()) {
            return Some(same);
        }
        let earlier = ir.defined_by::<Transpose>(source(ir, op))?;
        Transpose(op)
            .edit(ir)
            .source(earlier.source(ir))
            .permutation(order.compose(earlier.permutation(ir)))
            .update(ir);
        Some(Folded::InPlace)
    }));
    builder.attach::<View>(&Fold(|ir, op| unchanged(ir, op).filter(|_| ir.ty(source(ir, op)).has_static_shape())));
}

/// The sizes, strides and offset of a strided memref, in one list.
fn description(ty: Type) -> Option<Vec<i64>> {
    ty.strides_and_offset().map(|(strides, offset)| [ty.shape(), &strides, &[offset]].concat())
}

impl Cast {
    /// The source of the cast that defines `value`, if the cast only forgets what is static.
    pub fn more_static_source(ir: &Ir, value: ValueId) -> Option<ValueId> {
        let source = input_of::<Cast>(ir, value)?;
        let mut pairs = description(ir.ty(source))?.into_iter().zip(description(ir.ty(value))?);
        pairs.all(|(from, to)| from != DYNAMIC || to == DYNAMIC).then_some(source)
    }
}

impl SubView {
    /// Which of its sizes the result lacks.
    pub fn dropped_dims(self, ir: &Ir) -> Option<Vec<bool>> {
        let (source, reduced) = (ir.ty(self.source(ir)), ir.ty(self.result(ir)));
        let full = subview_type(source, &Slice::of(ir, self))?;
        let leaves_shape = |dropped: &Vec<bool>| {
            full.shape().iter().zip(dropped).filter(|(_, gone)| !**gone).map(|(size, _)| size).eq(reduced.shape())
        };
        // Dynamic strides all look alike. Then those of the source may tell, and else any choice that fits will do.
        let unscaled =
            || source.strides_and_offset().map(|(strides, _)| full.with_layout(Some(Attr::strided(&strides, 0))));
        subview_dropped_dims(full, reduced)
            .filter(leaves_shape)
            .or_else(|| subview_dropped_dims(unscaled()?, reduced).filter(leaves_shape))
            .or_else(|| crate::common::rank_reduction_mask(full.shape(), reduced.shape()))
    }
}

fn dim(ir: &mut Ir, op: Dim) -> Option<Folded> {
    let (memref, dim) = (op.source(ir), usize::try_from(ir.constant_int(op.index(ir))?).ok()?);
    let shape = ir.ty(memref).shape();
    if *shape.get(dim)? != DYNAMIC {
        return Folded::to(Attr::index(shape[dim]));
    }
    let sizes = match ir.defining_op(memref) {
        Some(maker) if ir.is::<Alloc>(maker) || ir.is::<Alloca>(maker) => {
            Index::join(shape, ir.field_values(maker, "dynamic_sizes"))
        }
        Some(maker) if ir.is::<View>(maker) => Index::join(shape, View(maker).sizes(ir)),
        Some(maker) if ir.is::<SubView>(maker) => {
            let sizes = Slice::of(ir, maker).sizes.into_iter().zip(SubView(maker).dropped_dims(ir)?);
            sizes.filter(|(_, dropped)| !dropped).map(|(size, _)| size).collect()
        }
        Some(maker) if ir.is::<ReinterpretCast>(maker) => Slice::of(ir, maker).sizes,
        _ => return fold_memref_casts(ir, op.0),
    };
    Folded::to(sizes[dim])
}

/// Whether two memrefs of this type are sure to have the same sizes, strides and offset.
fn is_all_static(ty: Type) -> bool {
    description(ty).is_some_and(|numbers| !numbers.contains(&DYNAMIC))
}

fn reinterpret_cast(ir: &mut Ir, op: OpId) -> Option<Folded> {
    let keeps_base = |&earlier: &OpId| {
        ir.is::<ReinterpretCast>(earlier)
            || ir.is::<Cast>(earlier)
            || ir.is::<SubView>(earlier) && Slice::of(ir, earlier).has_zero_offsets(ir)
    };
    if let Some(earlier) = ir.defining_op(source(ir, op)).filter(keeps_base) {
        return take_instead(ir, op, 0, source(ir, earlier));
    }
    let is_same = is_all_static(ir.ty(source(ir, op))) && ReinterpretCast(op).static_offsets(ir) == [0];
    unchanged(ir, op).filter(|_| is_same)
}

fn subview(ir: &Ir, op: OpId) -> Option<Folded> {
    let is_static = is_all_static(ir.ty(source(ir, op)));
    let slice = Slice::of(ir, op);
    let repeats = |earlier: SubView| {
        slice.has_zero_offsets(ir) && slice.has_unit_strides(ir) && slice.sizes == Slice::of(ir, earlier).sizes
    };
    let is_same = is_static || ir.defined_by::<SubView>(source(ir, op)).is_some_and(repeats);
    unchanged(ir, op).filter(|_| is_same)
}
