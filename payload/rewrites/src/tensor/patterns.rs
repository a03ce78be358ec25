//! Sets of patterns over `tensor` ops that a script can ask for.

use handhold_dialects::arith::AddI;
use handhold_dialects::common::{Index, Slice};
use handhold_dialects::tensor::{CollapseShape, Concat, Empty, ExpandShape, ExtractSlice, Generate, InsertSlice, Pad};
use handhold_ir::{OpId, Rewriter};

use crate::Pattern;
use crate::arithmetic::folded_binary;
use crate::build::{Build, d, dynamic_dims};
use crate::edit::{replace_with_cast_op, replace_with_casts, when};
use crate::shapes::reify;

/// Declares the set that folds rearrangements of empty tensors, with or without a limit of one use.
macro_rules! fold_empty {
    ($single_use_only:literal) => {
        &[
            Pattern::on::<ExtractSlice>("slice-of-empty", |rewriter, op| {
                rearranged_empty(rewriter, op, $single_use_only)
            }),
            Pattern::on::<ExpandShape>("reshape-of-empty", |rewriter, op| {
                rearranged_empty(rewriter, op, $single_use_only)
            }),
            Pattern::on::<CollapseShape>("reshape-of-empty", |rewriter, op| {
                rearranged_empty(rewriter, op, $single_use_only)
            }),
            Pattern::on::<Concat>("concat-of-empties", |rewriter, op| rearranged_empty(rewriter, op, false)),
        ]
    };
}

pub const FOLD_EMPTY: &[Pattern] = fold_empty!(false);
pub const FOLD_SINGLE_USE_EMPTY: &[Pattern] = fold_empty!(true);

pub const DECOMPOSE_CONCAT: &[Pattern] = &[Pattern::on::<Concat>("decompose-concat", decompose_concat)];

pub const DECOMPOSE_PAD: &[Pattern] = &[Pattern::on::<Pad>("decompose-pad", decompose_pad)];

fn rearranged_empty(rewriter: &mut Rewriter, op: OpId, single_use_only: bool) -> Option<()> {
    let mut sources = rewriter.operands(op).iter().filter(|&&operand| rewriter.ty(operand).is_tensor());
    when(sources.all(|&source| {
        rewriter.defined_by::<Empty>(source).is_some() && (!single_use_only || rewriter.has_one_use(source))
    }))?;
    let result = rewriter.results(op)[0];
    let sizes = reify(rewriter, result)?;
    let ty = rewriter.ty(result).with_shape(&Index::statics(&sizes));
    let new = Empty::build().dynamic_sizes(&Index::values(&sizes)).result(ty).create(rewriter);
    replace_with_cast_op(rewriter, op, new)
}

/// Writes the inputs side by side into an empty tensor.
fn decompose_concat(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (axis, mut pieces, mut total) = (Concat(op).dim(rewriter) as usize, Vec::new(), None::<Vec<Index>>);
    for input in rewriter.operands(op).to_vec() {
        let mut place = Slice::at_origin(rewriter.dims(input));
        match &mut total {
            None => total = Some(place.sizes.clone()),
            Some(total) => {
                place.offsets[axis] = total[axis];
                total[axis] = rewriter.apply(d(0) + d(1), &[total[axis], place.sizes[axis]]);
            }
        }
        pieces.push((input, place));
    }
    let empty = rewriter.empty_tensor(&total?, rewriter.ty(Concat(op).result(rewriter)).element());
    let joined = pieces
        .into_iter()
        .fold(empty, |dest, (input, place)| InsertSlice::new(rewriter, input, dest, &place).result(rewriter));
    replace_with_casts(rewriter, op, &[joined])
}

fn decompose_pad(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (pad, ty) = (Pad(op), rewriter.ty(Pad(op).result(rewriter)));
    let (source, low, high) = (pad.source(rewriter), pad.low_padding(rewriter), pad.high_padding(rewriter));
    let size = |dim: usize| {
        let own = rewriter.dim(source, dim);
        let own = rewriter.index_value(own);
        [low[dim], high[dim]].into_iter().fold(own, |sum, amount| {
            let amount = rewriter.index_value(amount);
            folded_binary::<AddI>(rewriter, sum, amount)
        })
    };
    let sizes: Vec<_> = dynamic_dims(ty).map(size).collect();
    let empty = Empty::build().dynamic_sizes(&sizes).result(ty).create(rewriter).result(rewriter);
    let filled = match pad.constant_padding(rewriter) {
        Some(_) => crate::linalg::fill_with_padding(rewriter, pad, empty).ok()?,
        None => {
            let generate = Generate::build().dynamic_sizes(&sizes).result(ty).create(rewriter);
            rewriter.move_blocks(rewriter.regions(op)[0], rewriter.regions(generate.0)[0]);
            generate.result(rewriter)
        }
    };
    let place = Slice::new(low, rewriter.dims(source));
    let new = InsertSlice::new(rewriter, source, filled, &place);
    replace_with_cast_op(rewriter, op, new)
}
