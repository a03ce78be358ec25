//! The sizes of an op's results, computed from its operands alone.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::Structured;
use handhold_dialects::tensor::{Concat, ExpandShape, ExtractSlice, Pad};
use handhold_ir::{DYNAMIC, OpId, Rewriter, ValueId};

use crate::build::{Build, d};

/// The sizes of `result`, built at the rewriter's place. `None` if its op does not tell them.
pub fn reify(rewriter: &mut Rewriter, result: ValueId) -> Option<Vec<Index>> {
    let (op, shape) = (rewriter.defining_op(result)?, rewriter.ty(result).shape());
    if let Some(structured) = Structured::of(rewriter, op) {
        return Some(structured_sizes(rewriter, structured, result));
    }
    if let Some(init) = rewriter.tied_init(result).filter(|_| !rewriter.is_loop(op)) {
        return Some(rewriter.dims(init));
    }
    if let Some(slice) = rewriter.cast::<ExtractSlice>(op) {
        let sizes = Slice::of(rewriter, op).sizes.into_iter().zip(slice.dropped_dims(rewriter));
        return Some(sizes.filter(|(_, dropped)| !dropped).map(|(size, _)| size).collect());
    }
    if let Some(expand) = rewriter.cast::<ExpandShape>(op) {
        return Some(expand.sizes(rewriter));
    }
    if matches!(rewriter.name(op), "tensor.empty" | "tensor.generate" | "tensor.splat") {
        return Some(Index::join(shape, rewriter.field_values(op, "dynamic_sizes")));
    }
    let size: fn(&mut Rewriter, OpId, usize) -> Index = match () {
        _ if rewriter.is::<Pad>(op) => padded_size,
        _ if rewriter.is::<Concat>(op) => joined_size,
        _ => return None,
    };
    let each = |(dim, &extent): (usize, &i64)| if extent == DYNAMIC { size(rewriter, op, dim) } else { extent.into() };
    Some(shape.iter().enumerate().map(each).collect())
}

fn structured_sizes(rewriter: &mut Rewriter, op: Structured, result: ValueId) -> Vec<Index> {
    let number = rewriter.result_number(result).unwrap_or(0);
    let (init, map, sources) = (op.inits(rewriter)[number], op.result_map(rewriter, number), op.loop_sources(rewriter));
    let size = |(dim, expr): (usize, &handhold_ir::affine::AffineExpr)| {
        let from_input =
            expr.as_dim().map(|position| sources[position]).filter(|(source, _)| op.inputs(rewriter).contains(source));
        match (rewriter.ty(init).shape()[dim], from_input.unwrap_or((init, dim))) {
            (DYNAMIC, (source, dim)) => Index::Dynamic(rewriter.dim_value(source, dim)),
            (extent, _) => Index::Static(extent),
        }
    };
    map.results().iter().enumerate().map(size).collect()
}

fn padded_size(rewriter: &mut Rewriter, op: OpId, dim: usize) -> Index {
    let pad = Pad(op);
    let source = rewriter.dim_value(pad.source(rewriter), dim);
    let terms = [source.into(), pad.low_padding(rewriter)[dim], pad.high_padding(rewriter)[dim]];
    let sum = rewriter.apply(d(0) + d(1) + d(2), &terms);
    rewriter.index_value(sum).into()
}

fn joined_size(rewriter: &mut Rewriter, op: OpId, dim: usize) -> Index {
    let inputs = rewriter.operands(op).to_vec();
    let summed = if dim as i64 == Concat(op).dim(rewriter) { &inputs[..] } else { &inputs[..1] };
    let sizes: Vec<Index> = summed.iter().map(|&input| rewriter.dim_value(input, dim).into()).collect();
    let sum = rewriter.apply((1..sizes.len()).fold(d(0), |sum, position| sum + d(position)), &sizes);
    rewriter.index_value(sum).into()
}

/// For each tensor result of `op`, its init, or else a new empty tensor of its sizes.
pub fn destinations(rewriter: &mut Rewriter, op: OpId) -> Option<Vec<ValueId>> {
    let results = rewriter.results(op).to_vec();
    let destination = |result: ValueId| {
        rewriter.tied_init(result).or_else(|| {
            rewriter.at(handhold_ir::Point::Before(op), |rewriter| {
                let sizes = reify(rewriter, result)?;
                Some(rewriter.empty_tensor(&sizes, rewriter.ty(result).element()))
            })
        })
    };

    results.into_iter().map(destination).collect()
}
