//! The canonicalization patterns for ops that use the result of a `linalg.fill`.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::{CopyOp, Fill, Pack, Transpose};
use handhold_dialects::tensor::{CollapseShape, Concat, ExpandShape, Extract, InsertSlice, Pad};
use handhold_ir::{Ir, Mapping, OpId, Rewriter, Use, ValueId};

use crate::Pattern;
use crate::build::{Build, d};
use crate::compare::{are_disjoint, are_equal};
use crate::edit::{replace, replace_with, replace_with_cast_op, when};
use crate::shapes::reify;

pub(crate) const PATTERNS: &[Pattern] = &[
    Pattern::on::<Concat>("concat-of-fills", rearranged_fills),
    Pattern::on::<CollapseShape>("reshape-of-fill", rearranged_fills),
    Pattern::on::<ExpandShape>("reshape-of-fill", rearranged_fills),
    Pattern::on::<CopyOp>("copy-of-fill", overwritten_by_fill),
    Pattern::on::<CopyOp>("copy-into-fill", |rewriter, op| {
        let at = Use::new(op, 1);
        rewriter
            .defined_by::<Fill>(rewriter.operand(at))
            .map(|fill| fill.init(rewriter))
            .map(|init| rewriter.set_operand(at, init))
    }),
    Pattern::on::<Transpose>("transpose-of-fill", overwritten_by_fill),
    Pattern::on::<Pack>("pack-of-fill", |rewriter, op| {
        let value = filler(rewriter, Pack(op).source(rewriter))?;
        when(Pack(op).padding_value(rewriter).is_none_or(|padding| are_equal(rewriter, padding, value)))?;
        when(rewriter.has_one_use(Pack(op).dest(rewriter))).and_then(|()| overwritten_by_fill(rewriter, op))
    }),
    Pattern::on::<Extract>("extract-from-fill", |rewriter, op| {
        replace(rewriter, op, &[filler(rewriter, Extract(op).tensor(rewriter))?])
    }),
    Pattern::on::<Pad>("pad-of-fill", pad_of_fill),
    Pattern::on::<InsertSlice>("insert-pad-into-fill", insert_pad_into_fill),
];

/// The value of every element of `tensor`, if a fill makes it.
fn filler(ir: &Ir, tensor: ValueId) -> Option<ValueId> {
    Some(ir.defined_by::<Fill>(tensor)?.value(ir))
}

/// For an op that only rearranges tensors that are filled with one value: rearranges their inits, and fills that.
fn rearranged_fills(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (value, mut mapping) = (filler(rewriter, rewriter.operands(op)[0])?, Mapping::default());
    for &tensor in rewriter.operands(op).iter().filter(|&&operand| rewriter.ty(operand).is_tensor()) {
        let fill =
            rewriter.defined_by::<Fill>(tensor).filter(|fill| are_equal(rewriter, fill.value(rewriter), value))?;
        mapping.insert(tensor, fill.init(rewriter));
    }
    let init = rewriter.clone_op(op, &mut mapping);
    let fill = Fill::new(rewriter, value, rewriter.results(init)[0]).ok()?;
    replace_with(rewriter, op, fill)
}

/// For an op that copies its first operand into its second.
fn overwritten_by_fill(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (value, init) = (filler(rewriter, rewriter.operands(op)[0])?, rewriter.operands(op)[1]);
    when(rewriter.ty(value) == rewriter.ty(init).element())?;
    let fill = Fill::new(rewriter, value, init).ok()?;
    replace_with(rewriter, op, fill)
}

fn pad_of_fill(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let value = filler(rewriter, Pad(op).source(rewriter))
        .filter(|&value| Pad(op).constant_padding(rewriter) == Some(value))?;
    let sizes = reify(rewriter, Pad(op).result(rewriter))?;
    let empty = rewriter.empty_tensor(&sizes, rewriter.ty(value));
    let fill = Fill::new(rewriter, value, empty).ok()?;
    replace_with_cast_op(rewriter, op, fill)
}

/// Padding need not be inserted where the destination already has its value.
fn insert_pad_into_fill(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (this, slice) = (InsertSlice(op), Slice::of(rewriter, op));
    let pad =
        rewriter.defined_by::<Pad>(this.source(rewriter)).filter(|_| !this.dropped_dims(rewriter).contains(&true))?;
    let beneath = |&dest: &ValueId| {
        let earlier = rewriter
            .defined_by::<InsertSlice>(dest)
            .filter(|&earlier| are_disjoint(rewriter, &slice, &Slice::of(rewriter, earlier)))?;
        Some(earlier.dest(rewriter))
    };
    let base = std::iter::successors(Some(this.dest(rewriter)), beneath).last()?;
    when(pad.constant_padding(rewriter)? == filler(rewriter, base)? && slice.has_unit_strides(rewriter))?;
    let low = pad.low_padding(rewriter);
    let shift = |(&low, &offset): (&Index, &Index)| rewriter.apply(d(0) + d(1), &[low, offset]);
    let offsets = low.iter().zip(&slice.offsets).map(shift).collect();
    let (source, dest) = (pad.source(rewriter), this.dest(rewriter));
    let slice = Slice::new(offsets, rewriter.dims(source));
    let new = InsertSlice::new(rewriter, source, dest, &slice);
    replace_with(rewriter, op, new)
}
