//! Lowers masks: from regions to operands, from many dimensions to one, and from one to comparisons.

use handhold_dialects::arith::{self, IntPredicate};

use handhold_dialects::vector::*;
use handhold_ir::{Attr, OpId, Rewriter, Type};

use super::build::BuildVector;
use super::transfers::unmasked;
use super::unroll::stack;
use super::{unrollable, without_outer};
use crate::Pattern;
use crate::arithmetic::arith;
use crate::build::Build;
use crate::edit::{replace, replace_with, when};

pub static TO_OPERANDS: &[Pattern] = &[Pattern::on::<Mask>("make-mask-operand", to_operand)];
pub static TO_ROWS: &[Pattern] = &[
    Pattern::on::<CreateMask>("make-mask-row-by-row", created_rows),
    Pattern::on::<ConstantMask>("write-out-constant-mask", constant_rows),
];
pub static TO_COMPARISONS: &[Pattern] = &[
    Pattern::on::<CreateMask>("compare-lane-numbers", comparison),
    Pattern::on::<arith::Select>("broadcast-condition", |rewriter, op| {
        let ([condition, set, clear], ty) =
            (*rewriter.operands(op).first_chunk()?, rewriter.ty(rewriter.results(op)[0]));
        let arms = [set, clear].map(|arm| rewriter.constant(arm)?.as_splat()?.as_bool());
        when(
            rewriter.ty(condition).is_bool()
                && ty.is_vector()
                && ty.shape() == [1]
                && arms == [Some(true), Some(false)],
        )?;
        let mask = rewriter.broadcast(condition, ty);
        replace(rewriter, op, &[mask])
    }),
    Pattern::on::<TransferRead>("mask-what-is-out-of-bounds", bounds_as_mask),
    Pattern::on::<TransferWrite>("mask-what-is-out-of-bounds", bounds_as_mask),
];

fn to_operand(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (inner, mask, passthru) = (rewriter.children(op).next()?, Mask(op).mask(rewriter), Mask(op).passthru(rewriter));
    let new = if let Some(gather) = rewriter.cast::<Gather>(inner) {
        let value = passthru.or_else(|| rewriter.zero(rewriter.ty(gather.result(rewriter))))?;
        gather.edit(rewriter).mask(mask).value(value).create(rewriter).0
    } else if let Some(read) = rewriter.cast::<TransferRead>(inner).filter(|_| passthru.is_none()) {
        read.edit(rewriter).mask(Some(mask)).create(rewriter).0
    } else {
        rewriter.cast::<TransferWrite>(inner)?.edit(rewriter).mask(Some(mask)).create(rewriter).0
    };
    replace_with(rewriter, op, new)
}

fn created_rows(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (sizes, ty) = (rewriter.operands(op).to_vec(), rewriter.ty(rewriter.results(op)[0]));
    when(ty.rank() > 1)?;
    let set = CreateMask::build().sizes(&sizes[1..]).result(without_outer(ty, 1)).create(rewriter).result(rewriter);
    let (clear, start) = (rewriter.zero(rewriter.ty(set))?, rewriter.zero(ty)?);
    let stacked = stack(rewriter, start, |rewriter, index| {
        let index = rewriter.index_value(index);
        let is_set = rewriter.compare(IntPredicate::Slt, index, sizes[0]);
        Some(rewriter.select(is_set, set, clear))
    })?;
    replace(rewriter, op, &[stacked])
}

fn constant_rows(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (sizes, ty) = (ConstantMask(op).sizes(rewriter), rewriter.ty(rewriter.results(op)[0]));
    let mask = if ty.rank() > 1 {
        let set =
            ConstantMask::build().sizes(&sizes[1..]).result(without_outer(ty, 1)).create(rewriter).result(rewriter);
        let (start, rows) = (rewriter.zero(ty)?, unrollable((sizes[0], dims(ty)[0].1))?);
        rows.fold(start, |mask, index| rewriter.insert_at(set, mask, &[index]))
    } else if sizes[0] == 0 || sizes[0] == *ty.shape().first().unwrap_or(&1) {
        rewriter.constant_value(Attr::splat(ty, Attr::bool(sizes[0] > 0)))
    } else {
        rewriter.constant_value(Attr::dense(ty, unrollable(dims(ty)[0])?.map(|lane| Attr::bool(lane < sizes[0]))))
    };
    replace(rewriter, op, &[mask])
}

fn comparison(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (size, wide) = (rewriter.operands(op)[0], Type::int(64));
    let ty = Some(rewriter.ty(rewriter.results(op)[0]).with_element(wide)).filter(|ty| ty.rank() <= 1)?;
    let lanes = unrollable(*dims(ty).first().unwrap_or(&UNIT))?;
    let lanes = rewriter.constant_value(Attr::dense(ty, lanes.map(|lane| Attr::int(lane, wide))));
    let size = rewriter.cast_index(size, wide);
    let sizes = rewriter.broadcast(size, ty);
    let mask = rewriter.compare(IntPredicate::Slt, lanes, sizes);
    replace(rewriter, op, &[mask])
}

fn bounds_as_mask(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let transfer = unmasked(rewriter, op).filter(|transfer| transfer.in_bounds[..] == [false])?;
    when(transfer.vector_type.rank() == 1)?;
    let dim = transfer.map.results()[0].as_dim()?;
    let extent = rewriter.dim_value(transfer.base, dim);
    let left = arith!(rewriter, SubI(extent, transfer.indices[dim]));
    let ty = transfer.vector_type.with_element(Type::i1());
    let inside = CreateMask::build().sizes(&[left]).result(ty).create(rewriter).result(rewriter);
    let mask = Some(transfer.mask.map_or(inside, |own| arith!(rewriter, AndI(inside, own))));
    match rewriter.cast::<TransferRead>(op) {
        Some(read) => read.edit(rewriter).mask(mask).in_bounds(&[true]).update(rewriter),
        None => TransferWrite(op).edit(rewriter).mask(mask).in_bounds(&[true]).update(rewriter),
    };
    Some(())
}
