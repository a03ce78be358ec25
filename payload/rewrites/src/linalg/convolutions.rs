//! Rewrites of named convolutions into other layouts and ranks.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::{self, Layout, Structured, create_named, window_steps};
use handhold_dialects::tensor::{ExtractSlice, InsertSlice};
use handhold_ir::attributes::codec::AttrCodec;
use handhold_ir::{Attr, Op, Result, Rewriter, Type, ValueId};

use super::transposes::{kept_attrs, transposed};
use crate::build::Build;
use crate::edit::without;

/// Has a convolution whose filter has the layout FHWC read a copy in HWCF.
pub fn transpose_conv2d(rewriter: &mut Rewriter, op: Structured) -> Result<Structured> {
    let def = match () {
        () if rewriter.is::<linalg::Conv2dNhwcFhwc>(op.0) => linalg::Conv2dNhwcHwcf::def(),
        () if rewriter.is::<linalg::Conv2dNhwcFhwcQ>(op.0) => linalg::Conv2dNhwcHwcfQ::def(),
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
