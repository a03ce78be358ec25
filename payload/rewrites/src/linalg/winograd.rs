//! Rewrites a 2-D convolution by Winograd's algorithm: three transforms around a batch of matrix products.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::{
    BatchMatmul, Conv2dNhwcFhwc, Fill, Structured, WinogradFmr, create_named, window_steps,
};
use handhold_dialects::linalg::{WinogradFilterTransform, WinogradInputTransform, WinogradOutputTransform};
use handhold_ir::{Attr, Dict, Op, OpId, Result, Rewriter, ValueId, require};

use crate::build::Build;
use crate::tensor::{collapse, expand, pad_with};

/// Gives the op that has the convolution's result.
pub fn winograd_conv2d(rewriter: &mut Rewriter, op: Structured, fmr: WinogradFmr) -> Result<OpId> {
    require!(
        rewriter.is::<Conv2dNhwcFhwc>(op.0),
        rewriter,
        op,
        "is no convolution that Winograd's algorithm is written for"
    );
    let [input, filter, output] = [0, 1, 2].map(|number| rewriter.operands(op.0)[number]);
    let is_plain = op.has_tensor_semantics(rewriter)
        && !op.has_dynamic_shape(rewriter)
        && window_steps(rewriter, op.0) == [[1, 1], [1, 1]];
    require!(is_plain, rewriter, op, "must work on static tensors, with strides and dilations of 1");
    let (&[filters, height, width, channels], &[batch, rows, columns, _]) =
        (rewriter.ty(filter).shape(), rewriter.ty(output).shape())
    else {
        return Err(rewriter.op_error(op, "must have operands of rank 4"));
    };
    let (m, r) = fmr.sizes();
    require!(
        [[r, r], [r, 1], [1, r]].contains(&[height, width]),
        rewriter,
        op,
        "has a filter of another size than {r}"
    );
    // For each axis: the outputs of a tile, the inputs of a tile, and the number of tiles.
    let axis =
        |window: i64, extent: i64| if window == 1 { (1, 1, extent) } else { (m, m + r - 1, (extent + m - 1) / m) };
    let ((step_h, alpha_h, tiles_h), (step_w, alpha_w, tiles_w)) = (axis(height, rows), axis(width, columns));
    let elements = [input, filter, output].map(|value| rewriter.ty(value).element());
    let [Some(input_zero), _, Some(output_zero)] = elements.map(Attr::zero) else {
        return Err(rewriter.op_error(op, "must work on numbers"));
    };
    rewriter.focus(op);
    let empty =
        |rewriter: &mut Rewriter, shape: &[i64], element| rewriter.empty_tensor(&Index::from_statics(shape), element);
    let align = |rewriter: &mut Rewriter, mut value: ValueId, zero: Attr, shape: [i64; 4]| {
        // An image may be larger than the convolution needs.
        let used = Vec::from_iter(shape.iter().zip(rewriter.ty(value).shape()).map(|(&new, &old)| new.min(old)));
        if used != rewriter.ty(value).shape() {
            value = rewriter.slice(value, &Slice::at_origin(Index::from_statics(&used)));
        }
        let high: Vec<Index> =
            shape.iter().zip(rewriter.ty(value).shape()).map(|(new, old)| Index::Static(new - old)).collect();
        if high.iter().all(|&amount| amount == Index::ZERO) {
            return value;
        }
        let zero = rewriter.constant_value(zero);
        pad_with(rewriter, value, [&[Index::ZERO; 4], &high], None, zero, false).result(rewriter)
    };
    macro_rules! transform {
        ($op:ident, $input:expr, $output:expr) => {{
            let (input, output) = ($input, $output);
            $op::build()
                .input(input)
                .output(output)
                .fmr(fmr)
                .result(rewriter.ty(output))
                .create(rewriter)
                .result(rewriter)
        }};
    }
    let filter = transform!(
        WinogradFilterTransform,
        filter,
        empty(rewriter, &[alpha_h, alpha_w, channels, filters], elements[1])
    );
    let input = align(
        rewriter,
        input,
        input_zero,
        [batch, tiles_h * step_h + height - 1, tiles_w * step_w + width - 1, channels],
    );
    let input = transform!(
        WinogradInputTransform,
        input,
        empty(rewriter, &[alpha_h, alpha_w, tiles_h, tiles_w, batch, channels], elements[0])
    );
    let filter = collapse(rewriter, filter, &[vec![0, 1], vec![2], vec![3]]);
    let groups = [vec![0, 1], vec![2, 3, 4], vec![5]];
    let input = collapse(rewriter, input, &groups);
    let (sums, zero) = (
        empty(rewriter, &[alpha_h * alpha_w, tiles_h * tiles_w * batch, filters], elements[2]),
        rewriter.constant_value(output_zero),
    );
    let sums = Fill::new(rewriter, zero, sums)?.results(rewriter)[0];
    let product = create_named(rewriter, BatchMatmul::def(), &[input, filter], sums, Dict::EMPTY)?;
    let sizes = Index::from_statics(&[alpha_h, alpha_w, tiles_h, tiles_w, batch, filters]);
    let product = expand(rewriter, rewriter.results(product.0)[0], &groups, &sizes);
    let aligned = align(rewriter, output, output_zero, [batch, tiles_h * step_h, tiles_w * step_w, filters]);
    let mut result = transform!(WinogradOutputTransform, product, aligned);
    if aligned != output {
        result = rewriter.slice(result, &Slice::at_origin(Index::from_statics(rewriter.ty(output).shape())));
    }
    rewriter.replace_op(op, &[result]);
    Ok(rewriter.defining_op(result).unwrap_or(op.0))
}
