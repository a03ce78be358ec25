//! The sizes of an op's results, computed from its operands alone.

use handhold_dialects::common::{Index, Slice, result_type};
use handhold_dialects::linalg::Structured;
use handhold_dialects::tensor::{CollapseShape, Concat, Dim, Empty, ExpandShape, ExtractSlice, Generate, Pad, Splat};
use handhold_ir::affine::{AffineExpr, AffineMap};
use handhold_ir::{DYNAMIC, Dominance, Ir, OpId, RegistryBuilder, Result, Rewriter, Traits, ValueId, require};

use crate::build::{Build, d};
use crate::edit::{replace, without};
use crate::passes::Pass;
use crate::{Pattern, PatternSet, greedy};

/// The interface of an op that tells the sizes of a result, given by number, and builds them at the rewriter's place.
/// An op of destination style needs none.
pub struct ResultSizes(pub fn(&mut Rewriter, OpId, usize) -> Vec<Index>);

pub(crate) fn register(builder: &mut RegistryBuilder) {
    const GIVEN: ResultSizes = ResultSizes(|ir, op, _| given_sizes(ir, op));
    builder.attach::<Empty>(&GIVEN).attach::<Generate>(&GIVEN).attach::<Splat>(&GIVEN);
    builder.attach::<ExtractSlice>(&ResultSizes(|ir, op, _| {
        without(&Slice::of(ir, op).sizes, &ExtractSlice(op).dropped_dims(ir))
    }));
    builder.attach::<ExpandShape>(&ResultSizes(|ir, op, _| ExpandShape(op).sizes(ir)));
    builder.attach::<CollapseShape>(&ResultSizes(|rewriter, op, _| by_dimension(rewriter, op, collapsed_size)));
    builder.attach::<Concat>(&ResultSizes(|rewriter, op, _| by_dimension(rewriter, op, joined_size)));
    builder.attach::<Pad>(&ResultSizes(|rewriter, op, _| by_dimension(rewriter, op, padded_size)));
}

/// Refuses sizes for a rewrite of `op` that are values which it could not take as index operands.
pub(crate) fn check_sizes(ir: &Ir, op: OpId, sizes: &[Index]) -> Result {
    let mut dominance = Dominance::default();
    for size in sizes.iter().filter_map(|size| size.as_value()) {
        require!(ir.ty(size).is_index(), ir, op, "can only take sizes of index type");
        let scope = ir.ancestors(op).find(|&outer| ir.has(outer, Traits::ISOLATED));
        if !dominance.value_dominates(ir, size, op) || scope.is_some_and(|scope| !ir.is_defined_inside(size, scope)) {
            let refusal = ir.op_error(op, "cannot take a size that is not computed before it, in its scope");
            return Err(refusal.with_note(ir.value_loc(size), "the size is computed here"));
        }
    }
    Ok(())
}

/// The sizes of `result`, built at the rewriter's place. `None` if its op does not tell them.
pub(crate) fn reify(rewriter: &mut Rewriter, result: ValueId) -> Option<Vec<Index>> {
    let (op, number) = (rewriter.defining_op(result)?, rewriter.result_number(result)?);
    if let Some(ResultSizes(sizes)) = rewriter.interface(op) {
        return Some(sizes(rewriter, op, number));
    }
    if let Some(structured) = Structured::of(rewriter, op) {
        return Some(structured_sizes(rewriter, structured).swap_remove(number));
    }
    rewriter.tied_init(result).filter(|_| !rewriter.is_loop(op)).map(|init| rewriter.dims(init))
}

/// The sizes of the one result of `op`: from its type, and from `size` for each dimension that is dynamic.
fn by_dimension(rewriter: &mut Rewriter, op: OpId, size: fn(&mut Rewriter, OpId, usize) -> Index) -> Vec<Index> {
    let shape = result_type(rewriter, op).shape();
    (0..shape.len())
        .map(|dim| if shape[dim] == DYNAMIC { size(rewriter, op, dim) } else { shape[dim].into() })
        .collect()
}

/// The sizes of the one result of an op that is given those which are dynamic.
pub(crate) fn given_sizes(ir: &Ir, op: OpId) -> Vec<Index> {
    Index::join(result_type(ir, op).shape(), ir.field_values(op, "dynamic_sizes"))
}

/// The sizes of each init of `op`, taken from its inputs wherever they tell them.
pub(crate) fn structured_sizes(rewriter: &mut Rewriter, op: Structured) -> Vec<Vec<Index>> {
    let dims: Vec<_> = op.indexed_dims(rewriter).collect();
    let sizes: Vec<Index> = dims.iter().map(|&(operand, dim, _)| rewriter.dim(operand, dim)).collect();
    let (inits, maps) = (op.inits(rewriter).to_vec(), op.maps(rewriter));
    let input_dims = dims.len() - inits.iter().map(|&init| rewriter.ty(init).rank()).sum::<usize>();
    let of_init = |(&init, map): (&ValueId, &AffineMap)| {
        let size = |(dim, &expr): (usize, &AffineExpr)| {
            let mut is_known = rewriter.ty(init).shape()[dim] == DYNAMIC;
            let of_inputs = expr.rewrite(&mut |part| {
                let source = part.as_dim().map(|_| dims[..input_dims].iter().position(|&(.., other)| other == part))?;
                is_known &= source.is_some();
                source.map(d)
            });
            match is_known.then(|| rewriter.apply(of_inputs, &sizes)) {
                Some(size) => Index::Dynamic(rewriter.index_value(size)),
                None => rewriter.dim(init, dim),
            }
        };
        map.results().iter().enumerate().map(size).collect()
    };
    inits.iter().zip(&maps[maps.len() - inits.len()..]).map(of_init).collect()
}

fn padded_size(rewriter: &mut Rewriter, op: OpId, dim: usize) -> Index {
    let pad = Pad(op);
    let source = rewriter.dim_value(pad.source(rewriter), dim);
    let terms = [source.into(), pad.low_padding(rewriter)[dim], pad.high_padding(rewriter)[dim]];
    let sum = rewriter.apply(d(0) + d(1) + d(2), &terms);
    rewriter.index_value(sum).into()
}

fn collapsed_size(rewriter: &mut Rewriter, op: OpId, dim: usize) -> Index {
    let (source, group) =
        (CollapseShape(op).source(rewriter), CollapseShape(op).reassociation(rewriter).swap_remove(dim));
    let sizes: Vec<Index> = group.into_iter().map(|dim| rewriter.dim_value(source, dim).into()).collect();
    let product = rewriter.product(&sizes);
    rewriter.index_value(product).into()
}

fn joined_size(rewriter: &mut Rewriter, op: OpId, dim: usize) -> Index {
    let inputs = rewriter.operands(op).to_vec();
    let summed = if dim as i64 == Concat(op).dim(rewriter) { &inputs[..] } else { &inputs[..1] };
    let sizes: Vec<Index> = summed.iter().map(|&input| rewriter.dim_value(input, dim).into()).collect();
    let sum = rewriter.apply((1..sizes.len()).fold(d(0), |sum, position| sum + d(position)), &sizes);
    rewriter.index_value(sum).into()
}

/// For each tensor result of `op`, its init, or else a new empty tensor of its sizes.
pub(crate) fn destinations(rewriter: &mut Rewriter, op: OpId) -> Option<Vec<ValueId>> {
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

/// Replaces the size of an op's result by what computes it from the op's operands.
pub const RESOLVE_DIMS: &[Pattern] = &[Pattern::on::<Dim>("resolve-result-size", |rewriter, op| {
    let dim = Dim(op).constant_dim(rewriter)?;
    let size = reify(rewriter, Dim(op).source(rewriter))?[dim];
    let size = rewriter.index_value(size);
    replace(rewriter, op, &[size])
})];

pub(crate) const PASSES: &[Pass] = &[Pass::new("resolve-shaped-type-result-dims", |rewriter, op, _, limits| {
    greedy::rewrite_within(rewriter, op, &mut PatternSet::from(RESOLVE_DIMS), &greedy::Config::new(*limits)).map(drop)
})];
