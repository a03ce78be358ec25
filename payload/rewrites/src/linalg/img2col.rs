//! Turns a 2-D convolution into a matrix product of a copy of its image's windows.

use handhold_dialects::common::Index;
use handhold_dialects::linalg::{self, Generic, IteratorType, Layout, Structured, create_named, window_steps};
use handhold_ir::affine::{AffineExpr, AffineMap, invert_permutation, permute};
use handhold_ir::{Dict, Ir, Op, OpId, Result, Rewriter, ValueId, require};

use crate::build::{Build, d};
use crate::tensor::{collapse, expand};

/// The indices that `flat` stands for, in dimensions of these sizes.
fn unflatten(mut flat: AffineExpr, sizes: &[i64]) -> Vec<AffineExpr> {
    let index = |dim: usize| {
        let stride: i64 = sizes[dim + 1..].iter().product();
        let index = flat.floor_div(stride);
        flat = flat.modulo(stride);
        index
    };
    (0..sizes.len()).map(index).collect()
}

fn check_img2col(rewriter: &Rewriter, op: Structured) -> Result {
    let has_elements = |&operand: &ValueId| rewriter.ty(operand).element_count().is_some_and(|count| count > 0);
    let is_static = op.has_tensor_semantics(rewriter) && rewriter.operands(op.0).iter().all(has_elements);
    require!(is_static, rewriter, op, "must work on tensors of static shape");
    require!(window_steps(rewriter, op.0)[1] == [1, 1], rewriter, op, "must have dilations of 1");
    Ok(())
}

/// Fills a new tensor of `shape` with the elements of `source` that `map` picks.
fn gather(rewriter: &mut Rewriter, source: ValueId, map: AffineMap, shape: &[i64]) -> Generic {
    let empty = rewriter.empty_tensor(&Index::from_statics(shape), rewriter.ty(source).element());
    let (maps, iterators) = ([map, AffineMap::identity(shape.len())], vec![IteratorType::Parallel; shape.len()]);
    Generic::without_body(rewriter, &[source], &[empty], &maps, &iterators)
        .with_body(rewriter, |_, elements| vec![elements[0]])
}

/// Moves the channels to the front, which makes each the product of a matrix and a vector.
fn depthwise_img2col(rewriter: &mut Rewriter, op: Structured) -> Result<(OpId, OpId)> {
    check_img2col(rewriter, op)?;
    let [image, filter, init] = [0, 1, 2].map(|number| rewriter.operands(op.0)[number]);
    require!(rewriter.ty(image).shape()[0] == 1, rewriter, op, "must have a batch of one image");
    let [strides, _] = window_steps(rewriter, op.0);
    let reorder = |rewriter: &mut Rewriter, source: ValueId, order: &[i64]| {
        let map = AffineMap::projection(order.len(), invert_permutation(order).into_iter().map(|dim| dim as usize));
        gather(rewriter, source, map, &permute(rewriter.ty(source).shape(), order))
    };
    rewriter.focus(op);
    rewriter.attempt(|rewriter| {
        let [image, filter, init] = [(image, &[0, 3, 1, 2][..]), (filter, &[2, 0, 1]), (init, &[0, 3, 1, 2])]
            .map(|(operand, order)| reorder(rewriter, operand, order).results(rewriter)[0]);
        let (planes, window) = (rewriter.ty(init).shape(), &rewriter.ty(filter).shape()[1..]);
        let windows = AffineMap::new(6, 0, [d(0), d(1), d(2) * strides[0] + d(4), d(3) * strides[1] + d(5)]);
        let rows = gather(rewriter, image, windows, &[planes, window].concat());
        let pairs = [vec![0, 1], vec![2, 3], vec![4, 5]];
        let factors =
            [collapse(rewriter, rows.results(rewriter)[0], &pairs), collapse(rewriter, filter, &[vec![0], vec![1, 2]])];
        let sums = collapse(rewriter, init, &pairs[..2]);
        let product = create_named(rewriter, linalg::BatchMatvec::def(), &factors, sums, Dict::EMPTY)?;
        let result = expand(rewriter, rewriter.results(product.0)[0], &pairs[..2], &Index::from_statics(planes));
        let result = reorder(rewriter, result, &[0, 2, 3, 1]);
        rewriter.replace_op_with(op, result);
        Ok((rows.0, result.0))
    })
}

/// What tells the layouts of a convolution apart.
struct Variant {
    /// The loops of the window, in the filter's order.
    window: &'static str,
    /// How the filter collapses to a matrix.
    filter_groups: [Vec<usize>; 2],
    product: Layout,
}

impl Variant {
    fn of(ir: &Ir, op: Structured) -> Option<Variant> {
        let (filters_last, filters_first) = ([vec![0, 1, 2], vec![3]], [vec![0], vec![1, 2, 3]]);
        let (window, filter_groups, product) = match () {
            () if ir.is::<linalg::Conv2dNhwcHwcf>(op.0) => ("HWc", filters_last, "bmnk: bmk,kn,bmn"),
            () if ir.is::<linalg::Conv2dNhwcFhwc>(op.0) => ("HWc", filters_first, "bmnk: bmk,nk,bmn"),
            () if ir.is::<linalg::Conv2dNchwFchw>(op.0) => ("cHW", filters_first, "bmnk: mk,bkn,bmn"),
            () => return None,
        };
        Some(Variant { window, filter_groups, product: Layout(product) })
    }
}

/// Copies each window of the image into a row, so that the convolution is a matrix product. Gives the op that makes the
/// rows, and the one that gives the result.
pub fn img2col(rewriter: &mut Rewriter, op: Structured) -> Result<(OpId, OpId)> {
    if rewriter.is::<linalg::DepthwiseConv2dNhwcHwc>(op.0) {
        return depthwise_img2col(rewriter, op);
    }
    let Some(Variant { window, filter_groups, product }) = Variant::of(rewriter, op) else {
        return Err(rewriter.op_error(op, "is no 2-D convolution that img2col applies to"));
    };
    check_img2col(rewriter, op)?;
    let (loops, sizes) =
        (rewriter.def(op.0).interface().map_or("", |layout: &Layout| layout.parts().0), op.static_loop_sizes(rewriter));
    let is_channel_first = window.starts_with('c');
    let (mut indices, mut shape) = (vec![d(0); sizes.len()], vec![sizes[0]]);
    for letters in if is_channel_first { [window, "hw"] } else { ["hw", window] } {
        let positions: Vec<usize> = letters.chars().filter_map(|letter| loops.find(letter)).collect();
        let extents: Vec<i64> = positions.iter().map(|&position| sizes[position]).collect();
        positions
            .into_iter()
            .zip(unflatten(d(shape.len()), &extents))
            .for_each(|(position, index)| indices[position] = index);
        shape.push(extents.iter().product());
    }
    let [image, filter, init] = [0, 1, 2].map(|number| rewriter.operands(op.0)[number]);
    let output_groups = if is_channel_first { [vec![0], vec![1], vec![2, 3]] } else { [vec![0], vec![1, 2], vec![3]] };
    rewriter.focus(op);
    let (filter, sums) = (collapse(rewriter, filter, &filter_groups), collapse(rewriter, init, &output_groups));
    let rows = gather(rewriter, image, op.maps(rewriter)[0].substitute(&indices, &[], 3, 0), &shape);
    let mut factors = [rows.results(rewriter)[0], filter];
    factors.rotate_left(usize::from(is_channel_first));
    let iterators = [IteratorType::Parallel, IteratorType::Parallel, IteratorType::Parallel, IteratorType::Reduction];
    let product = Generic::without_body(rewriter, &factors, &[sums], &product.maps(&[], &[]), &iterators).with_body(
        rewriter,
        |rewriter, elements| {
            linalg::multiply_add(rewriter, [elements[0], elements[1], elements[2]]).into_iter().collect()
        },
    );
    let result =
        expand(rewriter, product.results(rewriter)[0], &output_groups, &Index::from_statics(rewriter.ty(init).shape()));
    rewriter.replace_op(op, &[result]);
    Ok((rows.0, rewriter.defining_op(result).unwrap_or(product.0)))
}
