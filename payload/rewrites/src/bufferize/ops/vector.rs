//! Bufferizes the transfers and gathers of vectors, and the masks around them.

use handhold_dialects::vector::facts::overwrites_all;
use handhold_dialects::vector::{Gather, Mask, TransferRead, TransferWrite, Yield};
use handhold_ir::{OpId, RegistryBuilder, Result, Rewriter, ValueId};

use super::scf::YIELD;
use crate::bufferize::convert::gives_tensors;
use crate::bufferize::{Bufferizable, Converter};
use crate::edit::{drop_operands, with_result_types, without};

pub(super) fn register(builder: &mut RegistryBuilder) {
    builder.attach::<TransferRead>(&Bufferizable::DEFAULT).attach::<Gather>(&Bufferizable::DEFAULT);
    builder.attach::<TransferWrite>(&Bufferizable {
        updated: |ir, op| ir.field_range(op, "base"),
        reads: |analysis, at| !overwrites_all(analysis.ir, TransferWrite(at.op)),
        ..Bufferizable::DEFAULT
    });
    builder.attach::<Mask>(&Bufferizable { yields_results: true, convert: mask, ..Bufferizable::DEFAULT });
    builder.attach::<Yield>(&YIELD);
}

/// A masked write to a buffer has no result, so the mask has none for it either.
fn mask(converter: &mut Converter, rewriter: &mut Rewriter, op: OpId) -> Result {
    converter.convert_regions(rewriter, op)?;
    let Some(end) = rewriter.children(op).last().filter(|_| gives_tensors(rewriter, op)) else { return Ok(()) };
    let yielded = rewriter.operands(end).to_vec();
    let dropped: Vec<bool> = yielded.iter().map(|&value| rewriter.ty(value).is_memref()).collect();
    drop_operands(rewriter, end, 0, &dropped);
    let new = with_result_types(rewriter, op, &without(&rewriter.types(&yielded), &dropped));
    let mut kept = rewriter.results(new).iter().copied();
    let values: Vec<ValueId> = yielded
        .into_iter()
        .zip(dropped)
        .filter_map(|(value, dropped)| if dropped { Some(value) } else { kept.next() })
        .collect();
    rewriter.replace_op(op, &values);
    Ok(())
}
