//! Bufferizes the ops at the border between tensors and buffers.

use handhold_dialects::bufferization::{AllocTensor, DeallocTensor, MaterializeInDestination, ToBuffer, ToTensor};
use handhold_dialects::common::result_type;
use handhold_dialects::memref::Dealloc;
use handhold_ir::{OpId, RegistryBuilder, Result, Rewriter, Use, require};

use crate::bufferize::convert::{allocate, contiguous, counterpart};
use crate::bufferize::{Alias, Analysis, Bufferizable, Converter, Insertion};

pub(super) fn register(builder: &mut RegistryBuilder) {
    builder.attach::<AllocTensor>(&Bufferizable {
        is_undefined: |ir, op| AllocTensor(op).copy(ir).is_none(),
        convert: alloc_tensor,
        ..Bufferizable::DEFAULT
    });
    builder.attach::<DeallocTensor>(&Bufferizable {
        reads: |_, _| false,
        convert: |_, rewriter, op| {
            counterpart::<Dealloc>(rewriter, op, &[]);
            rewriter.replace_op(op, &[]);
            Ok(())
        },
        ..Bufferizable::DEFAULT
    });
    builder.attach::<MaterializeInDestination>(&Bufferizable {
        reads: |_, at| at.index() == 0,
        writes: |_, at| at.index() == 1,
        aliases: |analysis, at| {
            let result = MaterializeInDestination(at.op).result(analysis.ir);
            result.filter(|_| at.index() == 1).map(Alias::whole).into_iter().collect()
        },
        must_be_in_place: |at| at.index() == 1,
        inserts: Some(Insertion::Whole),
        convert: materialize,
        ..Bufferizable::DEFAULT
    });
    builder.attach::<ToBuffer>(&Bufferizable {
        writes: |analysis, at| !ToBuffer(at.op).read_only(analysis.ir),
        must_be_in_place: |_| true,
        convert: |converter, rewriter, op| {
            let (source, ty) = (ToBuffer(op).tensor(rewriter), result_type(rewriter, op));
            let buffer = converter.convert_layout(rewriter, op, source, ty)?;
            rewriter.replace_op(op, &[buffer]);
            Ok(())
        },
        ..Bufferizable::DEFAULT
    });
    builder.attach::<ToTensor>(&Bufferizable {
        is_writable: |ir, op, _| ToTensor(op).writable(ir),
        review: require_restrict,
        convert: |_, rewriter, op| {
            rewriter.replace_op(op, &[ToTensor(op).buffer(rewriter)]);
            Ok(())
        },
        ..Bufferizable::DEFAULT
    });
}

fn alloc_tensor(converter: &mut Converter, rewriter: &mut Rewriter, op: OpId) -> Result {
    if rewriter.is_unused(op) {
        rewriter.replace_op(op, &[]);
        return Ok(());
    }
    let (this, source) = (AllocTensor(op), AllocTensor(op).copy(rewriter));
    let space = this.memory_space(rewriter).or(source.and_then(|source| rewriter.ty(source).memory_space()));
    let ty = contiguous(result_type(rewriter, op), space);
    let buffer = match source {
        Some(source) => converter.reallocate(rewriter, source, ty)?,
        None => allocate(rewriter, ty, &this.dynamic_sizes(rewriter).to_vec()),
    };
    rewriter.replace_op(op, &[buffer]);
    Ok(())
}

fn materialize(converter: &mut Converter, rewriter: &mut Rewriter, op: OpId) -> Result {
    let this = MaterializeInDestination(op);
    let dest = this.dest(rewriter);
    converter.copy(rewriter, this.source(rewriter), dest)?;
    rewriter.replace_op(op, this.result(rewriter).map(|_| dest).as_slice());
    Ok(())
}

/// Without `restrict`, another tensor may share the buffer unseen.
fn require_restrict(analysis: &Analysis, op: OpId) -> Result<Vec<Use>> {
    let ir = analysis.ir;
    let is_safe = ToTensor(op).restrict(ir) || ir.is_unused(op);
    require!(is_safe, ir, op, "to_tensor ops without `restrict` are not supported by One-Shot Analysis");
    Ok(Vec::new())
}
