//! Splits the one reduction loop of an op into a parallel loop and a shorter reduction, then reduces what that gives.

use handhold_dialects::bufferization::AllocTensor;
use handhold_dialects::common::Index;
use handhold_dialects::linalg::{Fill, Generic, IteratorType, Structured};
use handhold_ir::affine::{AffineExpr, AffineMap};
use handhold_ir::{DYNAMIC, Ir, Mapping, OpId, Result, Rewriter, Type, ValueId, require};

use super::{combiner, neutral_element};
use crate::build::{Build, d};
use crate::tensor::expand;

#[derive(Clone, Copy, Debug)]
pub struct SplitReductionOptions {
    /// The size of the new parallel loop.
    pub factor: i64,
    /// Where its dimension goes in the partial result.
    pub position: usize,
    /// Whether neighbouring elements go to different partial results.
    pub inner_parallel: bool,
    /// Start from a `bufferization.alloc_tensor`, not a `tensor.empty`.
    pub use_alloc: bool,
    /// Index the inputs by a sum of the two loops, and do not reshape them.
    /// The factor is then the shorter reduction's size.
    pub by_scaling: bool,
}

/// The inputs and the loops of the split op, with a map for each input and the loops of the partial result.
struct Split {
    inputs: Vec<ValueId>,
    maps: Vec<AffineMap>,
    iterators: Vec<IteratorType>,
    result_loops: Vec<AffineExpr>,
    /// The new parallel loop, and its size.
    new_loop: (usize, i64),
}

/// Gives the op that makes the partial result, the one that fills it, the split op and the final reduction.
pub fn split_reduction(rewriter: &mut Rewriter, op: Structured, options: SplitReductionOptions) -> Result<[OpId; 4]> {
    let SplitReductionOptions { factor, position, by_scaling, .. } = options;
    let (&[reduced], &[init]) = (&op.loops_of(rewriter, IteratorType::Reduction)[..], op.inits(rewriter)) else {
        return Err(rewriter.op_error(op, "needs exactly one reduction loop and one init to be split"));
    };
    let (extent, result) = (op.static_loop_sizes(rewriter)[reduced], rewriter.ty(init));
    let is_static = extent != DYNAMIC && (by_scaling || !op.has_dynamic_shape(rewriter));
    let is_plain = op.has_tensor_semantics(rewriter) && is_static && op.index_ops(rewriter).is_empty();
    require!(is_plain, rewriter, op, "can only be split if it works on static tensors and reads no loop index");
    require!(factor > 1, rewriter, op, "can only be split by a factor above 1, not {factor}");
    require!(
        extent % factor == 0,
        rewriter,
        op,
        "has a reduction of {extent} iterations, which the split factor {factor} does not divide"
    );
    require!(position <= result.rank(), rewriter, op, "has no place {position} for the new dimension");
    require!(
        !(by_scaling && options.inner_parallel),
        rewriter,
        op,
        "cannot be split by scaling with an inner parallel loop"
    );
    let layouts: Option<Vec<Vec<usize>>> = op.maps(rewriter).iter().map(|map| map.dim_positions()).collect();
    let start = combiner(rewriter, op, 0).and_then(|combiner| Some((combiner, neutral_element(rewriter, combiner)?)));
    let (Some((combiner, identity)), true) = (start, by_scaling || layouts.is_some()) else {
        return Err(rewriter.op_error(op, "is no reduction over plain loops by an op that has a neutral element"));
    };
    rewriter.focus(op);
    let Split { mut inputs, mut maps, iterators, mut result_loops, new_loop } = match layouts.filter(|_| !by_scaling) {
        Some(layouts) => by_reshaping(rewriter, op, layouts, (reduced, extent), options),
        None => scaled(rewriter, op, (reduced, extent), factor),
    };
    let mut sizes = rewriter.dims(init);
    sizes.insert(position, new_loop.1.into());
    result_loops.insert(position, d(new_loop.0));
    let blank = match options.use_alloc {
        true => {
            let ty = Type::tensor(&Index::statics(&sizes), result.element());
            AllocTensor::build().dynamic_sizes(&Index::values(&sizes)).result(ty).create(rewriter).result(rewriter)
        }
        false => rewriter.empty_tensor(&sizes, result.element()),
    };
    let identity = rewriter.constant_value(identity);
    let fill = Fill::new(rewriter, identity, blank)?;
    if by_scaling {
        // No other operand tells the sizes of the two loops.
        let (body, loc) = (op.body(rewriter), rewriter.new_loc);
        rewriter.insert_argument(body, inputs.len(), Type::int(1), loc);
        inputs.push(rewriter.empty_tensor(&Index::from_statics(&[new_loop.1, factor]), Type::int(1)));
        maps.push(AffineMap::projection(iterators.len(), [reduced, reduced + 1]));
    }
    maps.push(AffineMap::new(iterators.len(), 0, result_loops));
    let split = Generic::without_body(rewriter, &inputs, &[fill.results(rewriter)[0]], &maps, &iterators);
    rewriter.move_blocks(rewriter.regions(op.0)[0], rewriter.regions(split.0)[0]);
    let merge = merge_partial(rewriter, split.results(rewriter)[0], init, position, combiner);
    rewriter.replace_op_with(op, merge);
    Ok([rewriter.defining_op(blank).unwrap_or(fill.0), fill.0, split.0, merge.0])
}

fn scaled(ir: &Ir, op: Structured, (reduced, extent): (usize, i64), factor: i64) -> Split {
    let mut iterators = op.iterators(ir);
    let mut loops: Vec<AffineExpr> = (0..iterators.len()).map(|old| d(old + usize::from(old > reduced))).collect();
    loops[reduced] = d(reduced) * factor + d(reduced + 1);
    iterators.insert(reduced, IteratorType::Parallel);
    let mut maps: Vec<AffineMap> =
        op.maps(ir).iter().map(|map| map.substitute(&loops, &[], iterators.len(), 0)).collect();
    let result_loops = maps.pop().map_or(Vec::new(), |map| map.results().to_vec());
    Split { inputs: op.inputs(ir).to_vec(), maps, iterators, result_loops, new_loop: (reduced, extent / factor) }
}

/// `layouts` has the loop of each dimension of each operand.
fn by_reshaping(
    rewriter: &mut Rewriter,
    op: Structured,
    mut layouts: Vec<Vec<usize>>,
    (reduced, extent): (usize, i64),
    SplitReductionOptions { factor, position, inner_parallel, .. }: SplitReductionOptions,
) -> Split {
    let mut iterators = op.iterators(rewriter);
    // An init that repeats a loop may have more dimensions than there are loops.
    let new_loop = if inner_parallel { reduced + 1 } else { position.min(iterators.len()) };
    iterators.insert(new_loop, IteratorType::Parallel);
    layouts.iter_mut().flatten().for_each(|old| *old += usize::from(*old >= new_loop));
    let reduced = reduced + usize::from(reduced >= new_loop);
    let mut inputs = op.inputs(rewriter).to_vec();
    for (input, layout) in inputs.iter_mut().zip(&mut layouts).filter(|(_, layout)| layout.contains(&reduced)) {
        let mut halves = [(new_loop, factor), (reduced, extent / factor)];
        halves.rotate_left(usize::from(inner_parallel));
        let (mut dims, mut groups) = (Vec::new(), Vec::new());
        for (&position, &size) in layout.iter().zip(rewriter.ty(*input).shape()) {
            let start = dims.len();
            if position == reduced {
                dims.extend(halves)
            } else {
                dims.push((position, size))
            }
            groups.push((start..dims.len()).collect());
        }
        *input = expand(rewriter, *input, &groups, &dims.iter().map(|dim| Index::Static(dim.1)).collect::<Vec<_>>());
        *layout = dims.into_iter().map(|dim| dim.0).collect();
    }
    let result_loops = layouts.pop().unwrap_or_default().into_iter().map(d).collect();
    let maps = layouts.into_iter().map(|layout| AffineMap::projection(iterators.len(), layout)).collect();
    Split { inputs, maps, iterators, result_loops, new_loop: (new_loop, factor) }
}

/// Reduces dimension `position` of `partial` into `init`.
fn merge_partial(rewriter: &mut Rewriter, partial: ValueId, init: ValueId, position: usize, combiner: OpId) -> Generic {
    let all = AffineMap::identity(rewriter.ty(partial).rank());
    let mut iterators = vec![IteratorType::Parallel; all.dims()];
    iterators[position] = IteratorType::Reduction;
    let maps = [all, all.with_results((0..all.dims()).filter(|&dim| dim != position).map(d))];
    Generic::without_body(rewriter, &[partial], &[init], &maps, &iterators).with_body(
        rewriter,
        |rewriter, arguments| {
            let copy = rewriter.clone_op(combiner, &mut Mapping::default());
            rewriter.set_operands(copy, arguments);
            rewriter.results(copy).to_vec()
        },
    )
}
