//! Patterns for the loads, stores and transfers of vectors.

use handhold_dialects::common::Slice;
use handhold_dialects::tensor::{ExtractSlice, InsertSlice};
use handhold_dialects::vector::facts::{Transfer, uniform_mask};
use handhold_dialects::vector::*;
use handhold_ir::affine::{invert_permutation, permute};
use handhold_ir::{Ir, OpDef, OpId, Rewriter, Use, ValueId};

use super::result_type;
use crate::Pattern;
use crate::edit::{replace, replace_with, when};

pub(in crate::canonicalize) static PATTERNS: &[Pattern] = &[
    Pattern::on_any("drop-mask-that-is-all-set-or-all-clear", is_masked_access, uniformly_masked),
    Pattern::on::<Gather>("load-contiguous-lanes", contiguous),
    Pattern::on::<Scatter>("store-contiguous-lanes", contiguous),
];

pub(in crate::canonicalize) const TRANSFERS: &[Pattern] = &[
    Pattern::on::<TransferRead>("broadcast-what-was-just-written", read_of_write),
    Pattern::on::<TransferWrite>("skip-write-that-is-overwritten", overwritten),
    Pattern::on::<InsertSlice>("write-straight-into-slice-of-destination", write_into_slice),
];

fn is_masked_access(def: &'static OpDef) -> bool {
    def.dialect() == "vector" && ["base", "mask", "value"].iter().all(|field| def.field_index(field).is_some())
}

/// The base, the indices, the mask, and the value that is stored or passed through.
fn parts(ir: &Ir, op: OpId) -> (ValueId, Vec<ValueId>, ValueId, ValueId) {
    let [base, mask, value] = ["base", "mask", "value"].map(|field| ir.field_values(op, field)[0]);
    (base, ir.field_values(op, "indices").to_vec(), mask, value)
}

fn uniformly_masked(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (base, indices, mask, value) = parts(rewriter, op);
    let loads = rewriter.results(op).first().is_some_and(|&result| rewriter.ty(result).is_vector());
    let new = match uniform_mask(rewriter, mask)? {
        false => {
            let unchanged = [if loads { value } else { base }];
            rewriter.replace_op(op, &unchanged[..rewriter.results(op).len()]);
            return Some(());
        }
        true if rewriter.is::<Gather>(op) || rewriter.is::<Scatter>(op) => return None,
        true if loads => Load::build().base(base).indices(&indices).result(rewriter.ty(value)).create(rewriter).0,
        true => Store::build().value(value).base(base).indices(&indices).create(rewriter).0,
    };
    handhold_ir::verify_ops(rewriter, &[new]).ok()?;
    replace_with(rewriter, op, new)
}

fn contiguous(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let ((base, indices, mask, value), offsets) = (parts(rewriter, op), rewriter.field_values(op, "offsets")[0]);
    let ty = rewriter.ty(offsets);
    when(
        rewriter.ty(base).is_memref()
            && ty.rank() == 1
            && !ty.is_scalable()
            && facts::masking_op(rewriter, op).is_none(),
    )?;
    let counts_up = rewriter.defined_by::<Step>(offsets).is_some()
        || rewriter
            .constant(offsets)?
            .as_dense()?
            .elements()
            .zip(0..)
            .all(|(offset, lane)| offset.as_int() == Some(lane));
    let new = match counts_up.then(|| rewriter.is::<Gather>(op))? {
        true => MaskedLoad::build().base(base).indices(&indices).mask(mask).value(value).create(rewriter).0,
        false => MaskedStore::build().base(base).indices(&indices).mask(mask).value(value).create(rewriter).0,
    };
    replace_with(rewriter, op, new)
}

fn read_of_write(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let read = Transfer::of(rewriter, op)?;
    let write = rewriter.defined_by::<TransferWrite>(read.base)?;
    let written = Transfer::of(rewriter, write.0)?;
    let stored = written.map.dim_positions()?;
    let is_same = read.is_complete()
        && written.is_complete()
        && read.indices == written.indices
        && read.chunk() == written.chunk();
    when(
        is_same && read.map.used_inputs() == written.map.used_inputs() && !rewriter.ty(read.base).element().is_vector(),
    )?;
    // For each dimension of the result, the one that it is in the broadcast, whose new dimensions come first.
    let (added, mut next_added) = (read.map.results().len() - stored.len(), 0..);
    let place = |result: &handhold_ir::affine::AffineExpr| match result.as_dim() {
        Some(dim) => stored.iter().position(|&own| own == dim).map(|position| (added + position) as i64),
        None => next_added.next(),
    };
    let order: Vec<i64> = read.map.results().iter().map(place).collect::<Option<_>>()?;
    let ty = with_dims(permute(&dims(read.vector_type), &invert_permutation(&order)), read.vector_type.element());
    when(can_broadcast(written.vector_type, ty))?;
    let broadcast = Broadcast::build().source(write.vector(rewriter)).result(ty).create(rewriter).result(rewriter);
    let transpose = Transpose::build().source(broadcast).permutation(&order).result(read.vector_type).create(rewriter);
    replace(rewriter, op, &[transpose.result(rewriter)])
}

fn overwritten(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (last, mut later) = (Transfer::of(rewriter, op)?, TransferWrite(op));
    for _ in 0..rewriter.op_count() {
        let earlier = rewriter.defined_by::<TransferWrite>(later.base(rewriter))?;
        let written = Transfer::of(rewriter, earlier.0)?;
        if written.covers_same(&last) {
            rewriter.set_operand(Use::new(later.0, 1), written.base);
            return Some(());
        }
        when(written.is_apart_from(rewriter, &last) && rewriter.has_one_use(later.base(rewriter)))?;
        later = earlier;
    }
    None
}

/// For `insert_slice(extract_slice(transfer_write))`, where the write covers its whole tensor: without the detour the
/// write bufferizes in place.
fn write_into_slice(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (part, dest) = (rewriter.operands(op)[0], rewriter.operands(op)[1]);
    let extract = rewriter.defined_by::<ExtractSlice>(part).filter(|_| rewriter.has_one_use(part))?;
    let whole = Some(rewriter.operands(extract.0)[0]).filter(|&whole| rewriter.has_one_use(whole))?;
    let write = rewriter.defined_by::<TransferWrite>(whole)?;
    let (written, slice) = (Transfer::of(rewriter, write.0)?, Slice::of(rewriter, op));
    let rank = rewriter.ty(part).rank();
    let covers =
        written.mask.is_none() && written.chunk() == rewriter.ty(whole).shape() && written.vector_type.rank() == rank;
    let from_origin = written.indices.iter().all(|&index| rewriter.constant_int(index) == Some(0));
    let fits = slice.has_unit_strides(rewriter)
        && Slice::of(rewriter, extract).equals(rewriter, &Slice::at_origin(slice.sizes.clone()));
    when(covers && from_origin && fits && result_type(rewriter, write.0).rank() == rank)?;
    let ty = rewriter.ty(part);
    let target = ExtractSlice::of_type(rewriter, ty, dest, &slice);
    let new = write
        .edit(rewriter)
        .base(rewriter.results(target.0)[0])
        .in_bounds(&vec![false; rank])
        .result(Some(ty))
        .create(rewriter);
    let new = new.result(rewriter)?;
    rewriter.set_operand(Use::new(op, 0), new);
    Some(())
}
