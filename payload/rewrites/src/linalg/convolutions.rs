//! Rewrites of named convolutions and matrix products into other layouts and ranks.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::{
    self, Generic, IteratorType, Layout, Structured, Transpose, create_named, window_steps,
};
use handhold_dialects::memref::Alloc;
use handhold_dialects::tensor::{ExtractSlice, InsertSlice};
use handhold_ir::affine::{AffineExpr, AffineMap, invert_permutation, permute};
use handhold_ir::attributes::codec::{AttrCodec, MapList};
use handhold_ir::{Attr, Dict, Op, OpId, Result, Rewriter, Type, ValueId, require};

use crate::build::{Build, d};
use crate::edit::without;
use crate::tensor::{collapse, expand};

/// A transposed copy of a tensor or a buffer.
pub(super) fn transposed(rewriter: &mut Rewriter, source: ValueId, order: &[i64]) -> Result<ValueId> {
    let sizes: Vec<Index> = order.iter().map(|&dim| rewriter.dim(source, dim as usize)).collect();
    let element = rewriter.ty(source).element();
    let dest = match rewriter.ty(source).is_tensor() {
        true => rewriter.empty_tensor(&sizes, element),
        false => Alloc::build()
            .dynamic_sizes(&Index::values(&sizes))
            .result(Type::memref(&Index::statics(&sizes), element))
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

fn kept_attrs(rewriter: &Rewriter, op: Structured, keys: &[&str]) -> Dict {
    rewriter.attrs(op.0).entries().iter().copied().filter(|(name, _)| keys.contains(&name.as_str())).collect()
}

/// Has a convolution whose filter has the layout FHWC read a copy in HWCF.
pub fn transpose_conv2d(rewriter: &mut Rewriter, op: Structured) -> Result<Structured> {
    let def = match rewriter.name(op.0) {
        "linalg.conv_2d_nhwc_fhwc" => linalg::Conv2dNhwcHwcf::def(),
        "linalg.conv_2d_nhwc_fhwc_q" => linalg::Conv2dNhwcHwcfQ::def(),
        _ => return Err(rewriter.op_error(op, "is no convolution with a filter in the layout FHWC")),
    };
    rewriter.focus(op);
    let mut inputs = op.inputs(rewriter).to_vec();
    inputs[1] = transposed(rewriter, inputs[1], &[1, 2, 3, 0])?;
    let mut attrs = kept_attrs(rewriter, op, &["strides", "dilations"]);
    for (key, steps) in ["strides", "dilations"].into_iter().zip(window_steps(rewriter, op.0)) {
        attrs = attrs.with(key, attrs.get(key).unwrap_or_else(|| linalg::WindowSteps::encode(&steps)));
    }
    let new = create_named(rewriter, def, &inputs, op.inits(rewriter)[0], attrs)?;
    rewriter.replace_op_with(op, new);
    Ok(new)
}

/// Turns a 2-D convolution or pooling, one of whose window dimensions has size 1 in the filter and the output, into a
/// 1-D one.
pub fn downscale(rewriter: &mut Rewriter, op: Structured) -> Result<Structured> {
    let (family, variant) = rewriter.name(op.0).split_once('_').unwrap_or_default();
    let name = format!("{family}_{}", variant.replace("2d", "1d").replace("hw", "w"));
    let target = rewriter
        .registry()
        .op(&name)
        .filter(|def| def.interface().is_some_and(|layout: &Layout| layout.window_rank() == 1));
    let layout = rewriter
        .def(op.0)
        .interface::<Layout>()
        .filter(|layout| layout.window_rank() == 2 && op.has_tensor_semantics(rewriter));
    let (Some(def), Some(layout)) = (target, layout) else {
        return Err(rewriter.op_error(op, "is no 2-D windowed op on tensors that has a 1-D form"));
    };
    let ((loops, letters), sizes) = (layout.parts(), op.static_loop_sizes(rewriter));
    let is_unit = |letter: char| loops.find(letter).is_some_and(|position| sizes[position] == 1);
    let Some(window) = ["hH", "wW"].iter().position(|pair| pair.chars().all(is_unit)) else {
        return Err(rewriter.op_error(op, "has no window dimension of size 1"));
    };
    rewriter.focus(op);
    let operands = rewriter.operands(op.0).to_vec();
    let reduce = |(operand, letters): (ValueId, &str)| {
        let dropped: Vec<bool> = letters.chars().map(|letter| ["hH", "wW"][window].contains(letter)).collect();
        let mut whole = Slice::at_origin(rewriter.dims(operand));
        whole.sizes.iter_mut().zip(&dropped).filter(|(_, dropped)| **dropped).for_each(|(size, _)| *size = Index::ONE);
        let ty = rewriter.ty(operand).with_shape(&without(&whole.shape(), &dropped));
        let slice = ExtractSlice::of_type(rewriter, ty, operand, &whole);
        rewriter.folded(slice)
    };
    let (init, reduced) = (operands[2], operands.into_iter().zip(letters).map(reduce).collect::<Vec<_>>());
    let kept = window_steps(rewriter, op.0)
        .map(|steps| Attr::dense(Type::vector(&[1], Type::i64()), [Attr::i64(steps[1 - window])]));
    let attrs = ["strides", "dilations"]
        .into_iter()
        .zip(kept)
        .filter(|(key, _)| def.is_inherent(key))
        .map(|(key, steps)| (key.into(), steps));
    let new = create_named(rewriter, def, &reduced[..2], reduced[2], attrs.collect())?;
    let whole = Slice::at_origin(rewriter.dims(init));
    let insert = InsertSlice::new(rewriter, rewriter.results(new.0)[0], init, &whole);
    let result = rewriter.folded(insert);
    rewriter.replace_op(op, &[result]);
    Ok(new)
}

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
        let result = expand(rewriter, rewriter.results(product.0)[0], &pairs[..2], &Index::from_statics(planes), None);
        let result = reorder(rewriter, result, &[0, 2, 3, 1]);
        rewriter.replace_op_with(op, result);
        Ok((rows.0, result.0))
    })
}

/// Copies each window of the image into a row, so that the convolution is a matrix product. Gives the op that makes the
/// rows, and the one that gives the result.
pub fn img2col(rewriter: &mut Rewriter, op: Structured) -> Result<(OpId, OpId)> {
    // The loops of the window, in the filter's order; the groups of the filter and of the output; the product's maps.
    let (window, filter_groups, output_groups, product): (&str, &[&[usize]], &[&[usize]], _) = match rewriter.name(op.0)
    {
        "linalg.conv_2d_nhwc_hwcf" => ("HWc", &[&[0, 1, 2], &[3]], &[&[0], &[1, 2], &[3]], Layout("bmnk: bmk,kn,bmn")),
        "linalg.conv_2d_nhwc_fhwc" => ("HWc", &[&[0], &[1, 2, 3]], &[&[0], &[1, 2], &[3]], Layout("bmnk: bmk,nk,bmn")),
        "linalg.conv_2d_nchw_fchw" => ("cHW", &[&[0], &[1, 2, 3]], &[&[0], &[1], &[2, 3]], Layout("bmnk: mk,bkn,bmn")),
        "linalg.depthwise_conv_2d_nhwc_hwc" => return depthwise_img2col(rewriter, op),
        _ => return Err(rewriter.op_error(op, "is no 2-D convolution that img2col applies to")),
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
    let [filter_groups, output_groups] =
        [filter_groups, output_groups].map(|groups| groups.iter().map(|group| group.to_vec()).collect::<Vec<_>>());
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
    let result = expand(
        rewriter,
        product.results(rewriter)[0],
        &output_groups,
        &Index::from_statics(rewriter.ty(init).shape()),
        None,
    );
    rewriter.replace_op(op, &[result]);
    Ok((rows.0, rewriter.defining_op(result).unwrap_or(product.0)))
}
