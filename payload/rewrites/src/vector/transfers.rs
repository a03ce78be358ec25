//! What the lowerings of transfers share.

use handhold_dialects::vector::facts::{Transfer, masking_op};
use handhold_dialects::vector::{TransferRead, TransferWrite};
use handhold_dialects::{affine, memref, scf};
use handhold_ir::{Ir, OpId, Point, RegionId, Rewriter, Traits, Type, ValueId};

use crate::Pattern;
use crate::arithmetic::arith;
use crate::pattern::{LimitedRewrite, Rewrite};

pub(super) const fn on_transfers(name: &'static str, rewrite: Rewrite) -> [Pattern; 2] {
    [Pattern::on::<TransferRead>(name, rewrite), Pattern::on::<TransferWrite>(name, rewrite)]
}

pub(super) fn on_transfers_with_limit(name: &'static str, rewrite: LimitedRewrite, limit: usize) -> [Pattern; 2] {
    [
        Pattern::with_limit::<TransferRead>(name, rewrite, limit),
        Pattern::with_limit::<TransferWrite>(name, rewrite, limit),
    ]
}

/// The transfer, unless it stands in a `vector.mask`.
pub(super) fn unmasked(ir: &Ir, op: OpId) -> Option<Transfer> {
    Transfer::of(ir, op).filter(|_| masking_op(ir, op).is_none())
}

/// Gives the empty region of an `scf.if` a block that yields what `body` makes.
pub(super) fn fill_region(
    rewriter: &mut Rewriter,
    region: RegionId,
    body: impl FnOnce(&mut Rewriter) -> Option<Vec<ValueId>>,
) -> Option<()> {
    let block = rewriter.add_block(region, &[]);
    rewriter.at(Point::End(block), |rewriter| {
        let values = body(rewriter)?;
        scf::Yield::build().values(&values).create(rewriter);
        Some(())
    })
}

/// An `scf.if` whose branches yield what `branch` makes for `true` and for `false`.
pub(super) fn choose(
    rewriter: &mut Rewriter,
    condition: ValueId,
    types: &[Type],
    mut branch: impl FnMut(&mut Rewriter, bool) -> Option<Vec<ValueId>>,
) -> Option<Vec<ValueId>> {
    let op = scf::If::build().condition(condition).results(types).create(rewriter).0;
    for (region, holds) in [(0, true), (1, false)] {
        fill_region(rewriter, rewriter.regions(op)[region], |rewriter| branch(rewriter, holds))?;
    }
    Some(rewriter.results(op).to_vec())
}

/// The conjunction of `tests`, if there are any.
pub(super) fn all_of(rewriter: &mut Rewriter, tests: &[ValueId]) -> Option<ValueId> {
    tests.iter().copied().reduce(|all, test| arith!(rewriter, AndI(all, test)))
}

/// Allocates at the start of the nearest allocation scope that is no sequential loop.
pub(super) fn stack_buffer(rewriter: &mut Rewriter, op: OpId, ty: Type, alignment: Option<i64>) -> Option<ValueId> {
    let scope = rewriter.ancestors(op).find(|&op| {
        rewriter.has(op, Traits::ALLOCATION_SCOPE) && !rewriter.is::<scf::For>(op) && !rewriter.is::<affine::For>(op)
    })?;
    let alloca = memref::Alloca::build().dynamic_sizes(&[]).symbols(&[]).alignment(alignment).result(ty);
    let first = rewriter.children(scope).next()?;
    Some(rewriter.at(Point::Before(first), |rewriter| alloca.create(rewriter).result(rewriter)))
}
