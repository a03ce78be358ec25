//! Has transfers work on a view that lacks the innermost unit dimensions of their memref.

use handhold_dialects::common::Slice;
use handhold_dialects::vector::facts::{Transfer, masking_op};
use handhold_dialects::vector::{TransferRead, TransferWrite, dims, with_dims};
use handhold_ir::affine::AffineMap;
use handhold_ir::{OpId, Rewriter};

use super::build::{Access, BuildVector};
use crate::Pattern;
use crate::build::Build;
use crate::edit::{replace, replace_with, when};
use crate::memref::reduced_view;

pub static PATTERNS: &[Pattern] = &[
    Pattern::on::<TransferRead>("read without inner unit dimensions", through_view),
    Pattern::on::<TransferWrite>("write without inner unit dimensions", through_view),
];

fn through_view(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let transfer = Transfer::of(rewriter, op)?;
    let (memref, lanes) = (rewriter.ty(transfer.base), dims(transfer.vector_type));
    when(memref.is_memref() && memref.element() == transfer.vector_type.element() && lanes.len() > 1)?;
    when(transfer.mask.is_none() && masking_op(rewriter, op).is_none() && transfer.map.is_minor_identity())?;
    let strides = memref.strides_and_offset()?.0;
    let inner = memref.shape().iter().zip(strides).rev().zip(lanes.iter().rev());
    let count = inner.take_while(|&((&size, stride), &lanes)| size == 1 && stride == 1 && lanes == (1, false)).count();
    let (rank, kept) = (memref.rank() - count, lanes.len() - count);
    when(count > 0 && transfer.in_bounds[kept..].iter().all(|&is_in_bounds| is_in_bounds))?;

    let whole = Slice::at_origin(rewriter.dims(transfer.base));
    let access = Access {
        base: reduced_view(
            rewriter,
            transfer.base,
            &whole,
            &Vec::from_iter((0..memref.rank()).map(|dim| dim >= rank)),
        )?,
        indices: transfer.indices[..rank].to_vec(),
        map: AffineMap::minor_identity(rank, kept),
        in_bounds: transfer.in_bounds[..kept].to_vec(),
    };
    let ty = with_dims(lanes[..kept].iter().copied(), memref.element());
    let Some(read) = rewriter.cast::<TransferRead>(op) else {
        let vector = rewriter.shape_cast(TransferWrite(op).vector(rewriter), ty);
        let write = rewriter.write(&access, vector);
        return replace_with(rewriter, op, write);
    };
    let new = rewriter.read(&access, ty, read.padding(rewriter));
    let vector = rewriter.shape_cast(rewriter.results(new)[0], transfer.vector_type);
    replace(rewriter, op, &[vector])
}
