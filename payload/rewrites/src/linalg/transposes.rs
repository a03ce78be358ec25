//! Transposed copies of operands, and matrix products that read them.

use handhold_dialects::common::Index;
use handhold_dialects::linalg::{self, Structured, Transpose, create_named};
use handhold_dialects::memref::Alloc;
use handhold_ir::affine::permute;
use handhold_ir::attributes::codec::{AttrCodec, MapList};
use handhold_ir::{Dict, Op, Result, Rewriter, Type, ValueId, require};

use crate::build::Build;

/// A transposed copy of a tensor or a buffer.
pub(super) fn transposed(rewriter: &mut Rewriter, source: ValueId, order: &[i64]) -> Result<ValueId> {
    let sizes: Vec<Index> = order.iter().map(|&dim| rewriter.dim(source, dim as usize)).collect();
    transposed_to(rewriter, source, order, &sizes)
}

/// As [`transposed`], given the `sizes` of the copy.
pub(super) fn transposed_to(
    rewriter: &mut Rewriter,
    source: ValueId,
    order: &[i64],
    sizes: &[Index],
) -> Result<ValueId> {
    let element = rewriter.ty(source).element();
    let dest = match rewriter.ty(source).is_tensor() {
        true => rewriter.empty_tensor(sizes, element),
        false => Alloc::build()
            .dynamic_sizes(&Index::values(sizes))
            .result(Type::memref(&Index::statics(sizes), element))
            .create(rewriter)
            .result(rewriter),
    };
    Ok(Transpose::new(rewriter, source, dest, order)?.results(rewriter).first().copied().unwrap_or(dest))
}

/// Has a plain `linalg.matmul` or `linalg.batch_matmul` read a transposed copy of its input `number`.
pub fn transpose_matmul(rewriter: &mut Rewriter, op: Structured, number: usize) -> Result<Structured> {
    let (def, mut maps) = (rewriter.def(op.0), op.maps(rewriter));
    require!(def == linalg::Matmul::def() || def == linalg::BatchMatmul::def(), rewriter, op, "is no matrix product");
    require!(
        maps == linalg::default_maps(def, 2, 0) && op.has_tensor_semantics(rewriter),
        rewriter,
        op,
        "must have default maps and work on tensors"
    );
    rewriter.focus(op);
    let (order, mut inputs) =
        (if def == linalg::Matmul::def() { &[1, 0][..] } else { &[0, 2, 1] }, op.inputs(rewriter).to_vec());
    inputs[number] = transposed(rewriter, inputs[number], order)?;
    maps[number] = maps[number].with_results(permute(maps[number].results(), order));
    let attrs = kept_attrs(rewriter, op, &["cast"]).with("indexing_maps", MapList::encode(&maps));
    let new = create_named(rewriter, def, &inputs, op.inits(rewriter)[0], attrs)?;
    rewriter.replace_op_with(op, new);
    Ok(new)
}

/// The attributes of `op` that have these `keys`.
pub(super) fn kept_attrs(rewriter: &Rewriter, op: Structured, keys: &[&str]) -> Dict {
    rewriter.attrs(op.0).entries().iter().copied().filter(|(name, _)| keys.contains(&name.as_str())).collect()
}
