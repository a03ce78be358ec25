//! Vectorizes `linalg.pack` and `linalg.unpack`, as a read, a change of shape, a transposition and a write.

use handhold_dialects::linalg::Packing;
use handhold_dialects::vector::Extent;
use handhold_ir::affine::{invert_permutation, permute};
use handhold_ir::{Ir, OpId, Rewriter, Type, ValueId};

use super::{Guard, covers, read_all, static_sizes, vector_of, write_all};
use crate::edit::when;
use crate::linalg::StripMined;
use crate::vector::build::BuildVector;
use crate::vector::merged_size;

struct Layout {
    /// The packed dimensions, with each tile just after the dimension that it divides.
    order: Vec<i64>,
    plain: Type,
    packed: Type,
    guard: Guard,
}

impl Layout {
    /// `sizes` are those of the packed side.
    fn of(ir: &Ir, op: OpId, plain: Type, packed: Type, sizes: &[Extent]) -> Option<Layout> {
        let guard = if sizes.is_empty() { Guard::Bounds } else { Guard::Mask };
        let sizes = if sizes.is_empty() { static_sizes(plain).and(static_sizes(packed))? } else { sizes.to_vec() };
        let (packing, rank) = (Packing::of(ir, op), plain.rank());
        when(covers(&sizes, packed.shape()) && plain.is_tensor())?;
        // A vector that is larger than a tile would shift all later tiles.
        let is_tile = |(tile, &(size, _)): (&handhold_dialects::common::Index, &Extent)| {
            tile.constant(ir).is_none_or(|tile| tile == size)
        };
        when(packing.tiles.iter().zip(&sizes[rank..]).all(is_tile))?;
        let StripMined { order, groups } = StripMined::new(&packing, rank);
        let merge = |group: &Vec<usize>| merged_size(group.iter().map(|&dim| sizes[order[dim] as usize]));
        Some(Layout {
            plain: vector_of(&groups.iter().map(merge).collect::<Option<Vec<_>>>()?, plain.element())?,
            packed: vector_of(&sizes, plain.element())?,
            order,
            guard,
        })
    }
}

pub(super) fn pack(rewriter: &mut Rewriter, op: OpId, sizes: &[Extent]) -> Option<ValueId> {
    let (source, dest) = (rewriter.operands(op)[0], rewriter.operands(op)[1]);
    let layout = Layout::of(rewriter, op, rewriter.ty(source), rewriter.ty(dest), sizes)?;
    let padding = rewriter.field_values(op, "padding_value").first().copied();
    when(padding.is_none_or(|padding| rewriter.constant(padding).is_some()))?;
    let padding = padding.unwrap_or_else(|| rewriter.poison(layout.plain.element()));
    let plain = read_all(rewriter, source, layout.plain, padding, layout.guard);
    let split =
        vector_of(&permute(&handhold_dialects::vector::dims(layout.packed), &layout.order), layout.plain.element())?;
    let split = rewriter.shape_cast(plain, split);
    let packed = rewriter.transpose(split, &invert_permutation(&layout.order));
    Some(write_all(rewriter, packed, dest, None, Guard::Mask))
}

pub(super) fn unpack(rewriter: &mut Rewriter, op: OpId, sizes: &[Extent]) -> Option<ValueId> {
    let (source, dest) = (rewriter.operands(op)[0], rewriter.operands(op)[1]);
    let layout = Layout::of(rewriter, op, rewriter.ty(dest), rewriter.ty(source), sizes)?;
    let padding = rewriter.poison(layout.plain.element());
    let packed = read_all(rewriter, source, layout.packed, padding, layout.guard);
    let split = rewriter.transpose(packed, &layout.order);
    let plain = rewriter.shape_cast(split, layout.plain);
    Some(write_all(rewriter, plain, dest, None, layout.guard))
}
