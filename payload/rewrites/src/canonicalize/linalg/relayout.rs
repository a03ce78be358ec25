//! The canonicalization patterns of `linalg.pack` and `linalg.unpack`.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::{Pack, Packing, Unpack};
use handhold_dialects::tensor::ExtractSlice;
use handhold_ir::{DYNAMIC, Ir, OpId, OpState, Rewriter, Use, ValueId};

use crate::Pattern;
use crate::build::{Build, retype_results};
use crate::canonicalize::tensor::more_static_operands;
use crate::edit::{replace, replace_with_cast_op, when};

pub(crate) const PATTERNS: &[Pattern] = &[
    Pattern::on::<Pack>("take-more-static-operands", take_more_static_operands),
    Pattern::on::<Unpack>("take-more-static-operands", take_more_static_operands),
    Pattern::on::<Pack>("pack-of-unpack", |rewriter, op| {
        undo(rewriter, Pack(op), rewriter.defined_by::<Unpack>(Pack(op).source(rewriter))?, op)
    }),
    Pattern::on::<Pack>("drop-needless-padding", drop_needless_padding),
    Pattern::on::<Pack>("infer-static-operands", infer_static_operands),
    Pattern::on::<Unpack>("unpack-of-pack", |rewriter, op| {
        undo(rewriter, rewriter.defined_by::<Pack>(Unpack(op).source(rewriter))?, Unpack(op), op)
    }),
    Pattern::on::<Unpack>("unpack-into-init", |rewriter, op| {
        rewriter.tied_init(Unpack(op).dest(rewriter)).map(|init| rewriter.set_operand(Use::new(op, 1), init))
    }),
    Pattern::on::<Unpack>("slice-of-unpack", slice_of_unpack),
    Pattern::on::<Unpack>("infer-static-operands", infer_static_operands),
];

fn are_same(ir: &Ir, a: &Packing, b: &Packing) -> bool {
    let is_same_order = a.outer_order == b.outer_order || (a.outer_order.is_sorted() && b.outer_order.is_sorted());
    is_same_order && a.tiled_dims == b.tiled_dims && Index::fold_all(ir, &a.tiles) == Index::fold_all(ir, &b.tiles)
}

/// Replaces `later`, which is one of the two, by the source of the other.
fn undo(rewriter: &mut Rewriter, pack: Pack, unpack: Unpack, later: OpId) -> Option<()> {
    let original = if later == pack.0 { unpack.source(rewriter) } else { pack.source(rewriter) };
    when(pack.padding_value(rewriter).is_none() && rewriter.ty(original) == rewriter.ty(rewriter.results(later)[0]))?;
    when(are_same(rewriter, &Packing::of(rewriter, pack), &Packing::of(rewriter, unpack)))?;
    replace(rewriter, later, &[original])
}

fn drop_needless_padding(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (packing, plain) = (Packing::of(rewriter, op), rewriter.ty(Pack(op).source(rewriter)).shape());
    let divides = |(&dim, tile): (&i64, &Index)| {
        plain[dim as usize] != DYNAMIC && tile.as_static().is_some_and(|tile| plain[dim as usize] % tile == 0)
    };
    Pack(op).padding_value(rewriter).filter(|_| packing.tiled_dims.iter().zip(&packing.tiles).all(divides))?;
    Pack(op).edit(rewriter).padding_value(None).update(rewriter);
    Some(())
}

/// The positions of the plain operand and of the packed one.
fn sides(ir: &Ir, op: OpId) -> [usize; 2] {
    if ir.is::<Pack>(op) { [0, 1] } else { [1, 0] }
}

/// Replaces `op` by a copy with these operands, whose tile sizes are static wherever the packed type says so.
fn replace_with_operands(rewriter: &mut Rewriter, op: OpId, operands: &[ValueId]) -> Option<()> {
    let new = rewriter.clone_with_operands(op, operands);
    let (mut packing, [plain, packed]) =
        (Packing::of(rewriter, new), sides(rewriter, op).map(|side| rewriter.ty(operands[side])));
    let known = packing.tiles.iter_mut().zip(&packed.shape()[plain.rank()..]).filter(|(_, size)| **size != DYNAMIC);
    known.for_each(|(tile, &size)| *tile = Index::Static(size));
    let mut state = OpState::of(rewriter, new);
    packing.store(&mut state);
    state.update(rewriter, new).ok()?;
    replace_with_cast_op(rewriter, op, new)
}

fn take_more_static_operands(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    replace_with_operands(rewriter, op, &more_static_operands(rewriter, op)?)
}

/// A dimension that is not tiled has one size in both operands.
fn infer_static_operands(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (packing, sides, mut operands) =
        (Packing::of(rewriter, op), sides(rewriter, op), rewriter.operands(op).to_vec());
    let [mut plain, mut packed] = sides.map(|side| rewriter.ty(operands[side]).shape().to_vec());
    let places = packing.to_plain_order(&(0..plain.len()).collect::<Vec<_>>());
    for (dim, place) in places.into_iter().enumerate().filter(|&(dim, _)| packing.tile_of(dim).is_none()) {
        plain[dim] = plain[dim].max(packed[place]);
        packed[place] = plain[dim];
    }
    for (side, shape) in [0, 1].map(|side| (side, if side == sides[0] { &plain } else { &packed })) {
        operands[side] = rewriter.cast_tensor(operands[side], rewriter.ty(operands[side]).with_shape(shape));
    }
    when(operands != rewriter.operands(op))?;
    let new = rewriter.clone_with_operands(op, &operands);
    replace_with_cast_op(rewriter, op, new)
}

/// An unpack cuts off padding by itself, so a slice that only cuts off more of the last tiles moves to its destination.
fn slice_of_unpack(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (this, result) = (Unpack(op), Unpack(op).result(rewriter));
    let user =
        rewriter.cast::<ExtractSlice>(rewriter.users(result).next()?).filter(|_| rewriter.has_one_use(result))?;
    let (slice, ty, packed) =
        (Slice::of(rewriter, user), rewriter.ty(user.result(rewriter)), rewriter.ty(this.source(rewriter)));
    when(
        ty.rank() == rewriter.ty(result).rank()
            && ty.has_static_shape()
            && slice.has_zero_offsets(rewriter)
            && slice.has_unit_strides(rewriter),
    )?;
    when(packed.has_static_shape() && Packing::of(rewriter, op).packed_shape(ty.shape()) == packed.shape())?;
    let dest = rewriter.slice(this.dest(rewriter), &slice);
    rewriter.set_operand(Use::new(op, 1), dest);
    retype_results(rewriter, op);
    replace(rewriter, user, &[result])
}
