//! Gives the result of one op a buffer of its own, ahead of the bufferization of the rest.

use handhold_dialects::bufferization::{AllocTensor, MaterializeInDestination, ToBuffer, ToTensor};
use handhold_dialects::common::Slice;
use handhold_dialects::memref::{Alloc, Alloca, Dealloc};
use handhold_dialects::tensor::{Empty, Pad};
use handhold_dialects::vector::Mask;
use handhold_ir::{Attr, Diagnostic, Ir, OpId, Point, Result, Rewriter, Use, ValueId, require};

use super::Options;
use super::convert::{Converter, contiguous, with_any_layout};
use super::copies::dynamic_sizes;
use crate::build::Build;
use crate::linalg::fill_with_padding;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum CopyOp {
    MaterializeInDestination,
    MemrefCopy,
    LinalgCopy,
}

#[derive(Clone, Copy, Debug)]
pub struct AllocationOptions {
    pub memory_space: Option<Attr>,
    pub copy_op: CopyOp,
    pub on_stack: bool,
    /// Free the buffer at the end of its block.
    pub emit_dealloc: bool,
    /// Leave the op on tensors, and only give its destination the buffer.
    pub destination_only: bool,
}

impl AllocationOptions {
    fn conversion(&self) -> Options {
        let linalg_copies = self.copy_op == CopyOp::LinalgCopy;
        Options {
            boundaries: None,
            allow_unknown_ops: true,
            allow_return_allocs_from_loops: false,
            check_parallel_regions: false,
            linalg_copies,
        }
    }

    fn allocate(&self, rewriter: &mut Rewriter, tensor: ValueId) -> ValueId {
        let (ty, sizes) = (contiguous(rewriter.ty(tensor), self.memory_space), dynamic_sizes(rewriter, tensor));
        if self.on_stack {
            return Alloca::build().dynamic_sizes(&sizes).result(ty).create(rewriter).result(rewriter);
        }
        let alloc = Alloc::build().dynamic_sizes(&sizes).result(ty).create(rewriter);
        if let Some(end) =
            rewriter.parent_block(alloc.0).and_then(|block| rewriter.last_op(block)).filter(|_| self.emit_dealloc)
        {
            rewriter
                .at(Point::Before(end), |rewriter| Dealloc::build().memref(alloc.result(rewriter)).create(rewriter));
        }
        alloc.result(rewriter)
    }

    fn copy(&self, rewriter: &mut Rewriter, tensor: ValueId, buffer: ValueId) -> Result {
        if self.copy_op == CopyOp::MaterializeInDestination {
            MaterializeInDestination::build().source(tensor).dest(buffer).writable(true).create(rewriter);
            return Ok(());
        }
        let source = ToBuffer::build()
            .tensor(tensor)
            .read_only(true)
            .result(with_any_layout(rewriter.ty(tensor)))
            .create(rewriter)
            .result(rewriter);
        Converter::new(&self.conversion()).copy(rewriter, source, buffer)
    }

    /// For a pad or an allocation, whose result is a new tensor.
    fn replace_by_buffer(&self, rewriter: &mut Rewriter, op: OpId, result: ValueId) -> Result<ValueId> {
        let buffer = self.allocate(rewriter, result);
        if let Some(pad) = rewriter.cast::<Pad>(op) {
            let (source, low) = (pad.source(rewriter), pad.low_padding(rewriter));
            if !low.iter().chain(&pad.high_padding(rewriter)).all(|amount| amount.is(rewriter, 0)) {
                fill_with_padding(rewriter, pad, buffer)?;
            }
            let place = Slice::new(low, rewriter.dims(source));
            let target = rewriter.slice(buffer, &place);
            self.copy(rewriter, source, target)?;
        } else if let Some(source) = AllocTensor(op).copy(rewriter) {
            self.copy(rewriter, source, buffer)?;
        }
        let tensor = as_tensor(rewriter, buffer, result, true);
        rewriter.replace_op(op, &[tensor]);
        Ok(buffer)
    }
}

/// With `is_sole_user`, no other tensor stands for the buffer, so that it may be written in place.
fn as_tensor(rewriter: &mut Rewriter, buffer: ValueId, like: ValueId, is_sole_user: bool) -> ValueId {
    ToTensor::build()
        .buffer(buffer)
        .restrict(is_sole_user)
        .writable(is_sole_user)
        .result(rewriter.ty(like))
        .create(rewriter)
        .result(rewriter)
}

/// The one operand that the op, or the op that it masks, updates.
fn destination(ir: &Ir, op: OpId) -> Option<Use> {
    let op = if ir.is::<Mask>(op) { ir.children(op).next()? } else { op };
    let mut candidates = [ir.init_range(op), ir.loop_inits(op), ir.field_range(op, "base")]
        .into_iter()
        .find(|range| !range.is_empty())?;
    candidates.find(|&index| ir.ty(ir.operands(op)[index]).is_ranked_tensor()).map(|index| Use::new(op, index))
}

/// Gives the new buffer. If it fails, nothing has changed.
pub fn bufferize_to_allocation(rewriter: &mut Rewriter, op: OpId, options: &AllocationOptions) -> Result<ValueId> {
    let tensors: Vec<ValueId> =
        rewriter.results(op).iter().copied().filter(|&result| rewriter.ty(result).is_ranked_tensor()).collect();
    require!(
        tensors.len() == 1 && options.conversion().converts(rewriter, op),
        rewriter,
        op,
        "must be bufferizable and have one tensor result"
    );
    rewriter.focus(op);
    rewriter.attempt(|rewriter| {
        if rewriter.is::<Pad>(op) || rewriter.is::<AllocTensor>(op) {
            return options.replace_by_buffer(rewriter, op, tensors[0]);
        }
        let at =
            destination(rewriter, op).ok_or_else(|| rewriter.op_error(op, "has no destination to put in a buffer"))?;
        if rewriter.is_loop(op) && !options.destination_only {
            return Err(Diagnostic::unsupported(rewriter.loc(op), "bufferizing a whole loop to an allocation"));
        }
        let old = rewriter.operand(at);
        let buffer = options.allocate(rewriter, old);
        if rewriter.defined_by::<Empty>(old).is_none() {
            options.copy(rewriter, old, buffer)?;
        }
        let tensor = as_tensor(rewriter, buffer, old, options.destination_only);
        rewriter.set_operand(at, tensor);
        if !options.destination_only {
            rewriter.set_operand(at, buffer);
            rewriter.set_after(op);
            let result = as_tensor(rewriter, buffer, tensors[0], true);
            rewriter.replace_uses(tensors[0], result);
            let conversion = options.conversion();
            let mut converter = Converter::new(&conversion);
            converter.keeps_body = Some(at.op);
            converter.convert_op(rewriter, op)?;
        }
        Ok(buffer)
    })
}
