//! Drops the transfers and buffers whose contents nothing needs.

use handhold_dialects::memref::{Alloc, Alloca, Dealloc, Store, SubView};
use handhold_dialects::vector::facts::Transfer;
use handhold_dialects::vector::{self, TransferRead, TransferWrite};
use handhold_ir::{Ir, OpId, Rewriter};

use super::overlap::{may_overlap, touches};

/// Forwards written vectors to reads in the same block, drops writes that are overwritten there, and then erases the
/// buffers that are never read.
pub fn erase_dead_stores(rewriter: &mut Rewriter, scope: OpId) {
    for op in rewriter.post_order(scope) {
        let Some(write) = rewriter.cast::<TransferWrite>(op).filter(|_| rewriter.contains_op(op)) else { continue };
        forward(rewriter, write);
    }
    for op in rewriter.post_order(scope) {
        let is_allocation = rewriter.contains_op(op) && (rewriter.is::<Alloc>(op) || rewriter.is::<Alloca>(op));
        if let Some(users) = is_allocation.then(|| writers_only(rewriter, op)).flatten() {
            users.into_iter().rev().for_each(|user| rewriter.erase_op(user));
        }
    }
}

fn forward(rewriter: &mut Rewriter, write: TransferWrite) -> Option<()> {
    let written = Transfer::of(rewriter, write.0).filter(|written| rewriter.ty(written.base).is_memref())?;
    let (vector, mut next) = (write.vector(rewriter), rewriter.next_op(write.0));
    let mut is_read = false;
    while let Some(op) = next {
        next = rewriter.next_op(op);
        let access = Transfer::of(rewriter, op).filter(|access| access.base == written.base);
        let is_same = access.as_ref().is_some_and(|access| access.covers_same(&written));
        if is_same && written.is_complete() && rewriter.is::<TransferRead>(op) {
            rewriter.replace_op(op, &[vector]);
        } else if is_same && !is_read && rewriter.is::<TransferWrite>(op) {
            rewriter.erase_op(write.0);
            break;
        } else if !access.is_some_and(|access| access.is_apart_from(rewriter, &written))
            && touches(rewriter, op, |buffer| may_overlap(rewriter, buffer, written.base))
        {
            rewriter.cast::<TransferRead>(op)?;
            is_read = true;
        }
    }
    Some(())
}

/// The allocation and all that uses it, users last, if none of that reads the buffer.
fn writers_only(ir: &Ir, allocation: OpId) -> Option<Vec<OpId>> {
    let (mut ops, mut done) = (vec![allocation], 0);
    while let Some(&op) = ops.get(done) {
        done += 1;
        for at in ir.results(op).iter().flat_map(|&result| ir.uses(result)) {
            let is_store = ir.is::<Store>(at.op) || ir.is::<vector::Store>(at.op) || ir.is::<TransferWrite>(at.op);
            let is_harmless = is_store && at.index() == 1 || ir.is::<Dealloc>(at.op) || ir.is::<SubView>(at.op);
            ops.push(Some(at.op).filter(|&user| is_harmless && vector::facts::masking_op(ir, user).is_none())?);
        }
    }
    Some(ops)
}
