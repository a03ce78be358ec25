//! Bufferizes the `tensor` ops that read, update and view tensors.

use handhold_dialects::common::{Slice, result_type};
use handhold_dialects::memref;
use handhold_dialects::tensor::{
    Cast, CollapseShape, Dim, ExpandShape, Extract, ExtractSlice, Insert, InsertSlice, ParallelInsertSlice, Rank,
    Reshape,
};
use handhold_ir::{Op, OpId, RegistryBuilder, Result, Rewriter, Type, Use, ValueId};

use crate::bufferize::convert::{contiguous, counterpart, with_any_layout};
use crate::bufferize::{Alias, Bufferizable, Converter, Insertion};
use crate::build::Build;

pub(super) fn register(builder: &mut RegistryBuilder) {
    builder.attach::<Dim>(&Bufferizable {
        reads: |_, _| false,
        convert: rename::<memref::Dim>,
        ..Bufferizable::DEFAULT
    });
    builder.attach::<Rank>(&Bufferizable {
        reads: |_, _| false,
        convert: rename::<memref::Rank>,
        ..Bufferizable::DEFAULT
    });
    builder.attach::<Extract>(&Bufferizable { convert: rename::<memref::Load>, ..Bufferizable::DEFAULT });
    builder.attach::<Insert>(&Bufferizable { convert: insert, ..Bufferizable::DEFAULT });
    builder.attach::<Cast>(&Bufferizable { convert: cast, ..Bufferizable::VIEW });
    builder.attach::<ExpandShape>(&Bufferizable { convert: expand_shape, ..Bufferizable::VIEW });
    // These two read, as they copy a buffer whose layout allows no view.
    builder.attach::<CollapseShape>(&Bufferizable {
        reads: |_, _| true,
        convert: collapse_shape,
        ..Bufferizable::VIEW
    });
    builder.attach::<Reshape>(&Bufferizable { reads: |_, _| true, convert: reshape, ..Bufferizable::VIEW });
    builder.attach::<ExtractSlice>(&Bufferizable {
        aliases: |analysis, at| [Alias::part(ExtractSlice(at.op).result(analysis.ir))].into(),
        convert: extract_slice,
        ..Bufferizable::VIEW
    });
    builder.attach::<InsertSlice>(&Bufferizable {
        reads: |analysis, at| {
            let ir = analysis.ir;
            at.index() == 0 || !Slice::of(ir, at.op).is_whole(ir, ir.ty(ir.operand(at)).shape())
        },
        inserts: Some(Insertion::Slice),
        convert: insert_slice,
        ..Bufferizable::DEFAULT
    });
    builder.attach::<ParallelInsertSlice>(&Bufferizable {
        reads: |_, at| at.index() == 0,
        writes: |_, at| at.index() == 1,
        inserts: Some(Insertion::Slice),
        convert: |converter, rewriter, op| {
            rewriter.set_before(rewriter.parent_op(op).unwrap_or(op));
            insert_slice(converter, rewriter, op)
        },
        ..Bufferizable::DEFAULT
    });
}

/// Replaces `op` by a `New` with its operands and attributes, and a result of type `ty`.
fn replace_by<New: Op>(rewriter: &mut Rewriter, op: OpId, ty: Type) -> Result {
    let results = counterpart::<New>(rewriter, op, &[ty]);
    rewriter.replace_op(op, &results);
    Ok(())
}

fn rename<New: Op>(_: &mut Converter, rewriter: &mut Rewriter, op: OpId) -> Result {
    replace_by::<New>(rewriter, op, result_type(rewriter, op))
}

fn insert(_: &mut Converter, rewriter: &mut Rewriter, op: OpId) -> Result {
    counterpart::<memref::Store>(rewriter, op, &[]);
    rewriter.replace_op(op, &[Insert(op).dest(rewriter)]);
    Ok(())
}

fn cast(_: &mut Converter, rewriter: &mut Rewriter, op: OpId) -> Result {
    let source = Cast(op).source(rewriter);
    let (from, to) = (rewriter.ty(source), result_type(rewriter, op));
    let ty = match from.is_ranked() && to.is_ranked() {
        true => from.with_shape(to.shape()),
        false => with_any_layout(contiguous(to, from.memory_space())),
    };
    let buffer = rewriter.cast_memref(source, ty);
    rewriter.replace_op(op, &[buffer]);
    Ok(())
}

fn expand_shape(_: &mut Converter, rewriter: &mut Rewriter, op: OpId) -> Result {
    let (source, groups) = (rewriter.ty(ExpandShape(op).source(rewriter)), ExpandShape(op).reassociation(rewriter));
    let ty = memref::expanded_type(source, result_type(rewriter, op).shape(), &groups);
    let ty = ty.ok_or_else(|| rewriter.op_error(op, "expands a buffer without strides"))?;
    replace_by::<memref::ExpandShape>(rewriter, op, ty)
}

/// Has `op` take a contiguous copy of its first operand, and gives the type that its result then has.
fn copy_source(converter: &Converter, rewriter: &mut Rewriter, op: OpId) -> Result<Type> {
    let at = Use::new(op, 0);
    let (source, ty) = (rewriter.operand(at), rewriter.ty(rewriter.operand(at)));
    let copy = converter.reallocate(rewriter, source, contiguous(ty, ty.memory_space()))?;
    rewriter.set_operand(at, copy);
    Ok(contiguous(result_type(rewriter, op), ty.memory_space()))
}

fn collapse_shape(converter: &mut Converter, rewriter: &mut Rewriter, op: OpId) -> Result {
    let (source, groups) = (rewriter.ty(CollapseShape(op).source(rewriter)), CollapseShape(op).reassociation(rewriter));
    let ty = memref::collapsed_type(source, &groups, true).map_or_else(|| copy_source(converter, rewriter, op), Ok)?;
    replace_by::<memref::CollapseShape>(rewriter, op, ty)
}

fn reshape(converter: &mut Converter, rewriter: &mut Rewriter, op: OpId) -> Result {
    let source = rewriter.ty(Reshape(op).source(rewriter));
    let ty = match source.layout() {
        None => contiguous(result_type(rewriter, op), source.memory_space()),
        Some(_) => copy_source(converter, rewriter, op)?,
    };
    replace_by::<memref::Reshape>(rewriter, op, ty)
}

/// The view of `buffer` by the slice of `op`, with the dimensions of `shape`.
fn subview(rewriter: &mut Rewriter, op: OpId, buffer: ValueId, shape: &[i64]) -> Result<ValueId> {
    let view = crate::memref::subview(rewriter, buffer, &Slice::of(rewriter, op), shape);
    view.ok_or_else(|| rewriter.op_error(op, "takes a slice of a buffer without strides"))
}

fn extract_slice(_: &mut Converter, rewriter: &mut Rewriter, op: OpId) -> Result {
    let view = subview(rewriter, op, ExtractSlice(op).source(rewriter), result_type(rewriter, op).shape())?;
    rewriter.replace_op(op, &[view]);
    Ok(())
}

/// Serves the parallel insertion too, which has no result.
fn insert_slice(converter: &mut Converter, rewriter: &mut Rewriter, op: OpId) -> Result {
    let (source, dest) = (rewriter.operands(op)[0], rewriter.operands(op)[1]);
    let target = subview(rewriter, op, dest, rewriter.ty(source).shape())?;
    converter.copy(rewriter, source, target)?;
    rewriter.replace_op(op, &vec![dest; rewriter.results(op).len()]);
    Ok(())
}
