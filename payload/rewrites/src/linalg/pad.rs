//! Pads the operands of a structured op, and slices the padding off its results.

use handhold_dialects::bufferization::MaterializeInDestination;
use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::Structured;
use handhold_dialects::tensor::{ExtractSlice, Pad};
use handhold_ir::affine::{AffineExpr, AffineMap, BinaryOp};
use handhold_ir::{Attr, DYNAMIC, Ir, OpId, Result, Rewriter, Type, ValueId, require};

use super::neutral_padding::{self, grown_loops};
use crate::bounds::{Facts, constant_upper_bound};
use crate::build::{Build, d, s};
use crate::fold::materialize;
use crate::shapes::{check_sizes, structured_sizes};
use crate::tensor::pad_with;

/// How the results get back into the op's own inits.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum CopyBack {
    #[default]
    None,
    LinalgCopy,
    MaterializeInDestination,
}

#[derive(Clone, Default, Debug)]
pub struct PadOptions<'a> {
    /// One for each operand. With none at all, zeros.
    pub values: &'a [Attr],
    /// The loops to pad, each with the number that its size is rounded up to a multiple of.
    pub loops: &'a [(usize, i64)],
    /// For each operand, whether it is padded even if that adds nothing.
    pub nofold: &'a [bool],
    /// Keep dynamic sizes, and do not look for a static bound on them.
    pub keep_dynamic_sizes: bool,
    pub copy_back: CopyBack,
}

pub struct Padded {
    pub op: OpId,
    pub pads: Vec<OpId>,
    pub copies: Vec<OpId>,
}

/// The earlier tensor that already is `source` padded to `ty` with `value`, if there is one. Unless the padding
/// `matters`, structured ops may have written over it since.
fn already_padded(ir: &Ir, source: ValueId, ty: Type, value: ValueId, matters: bool) -> Option<ValueId> {
    let slice = ir.defined_by::<ExtractSlice>(source).filter(|slice| ir.ty(slice.source(ir)) == ty)?;
    let init = |&result: &ValueId| Structured::defining(ir, result).filter(|_| !matters).and(ir.tied_init(result));
    let pad = ir.defined_by::<Pad>(std::iter::successors(Some(slice.source(ir)), init).last()?)?;
    let sizes = |slice: ExtractSlice| Index::fold_all(ir, &Slice::of(ir, slice).sizes);
    let place = Slice::of(ir, slice);
    let is_same = place.has_zero_offsets(ir)
        && place.has_unit_strides(ir)
        && pad.low_padding(ir).iter().all(|low| low.is(ir, 0))
        && sizes(ir.defined_by(pad.source(ir))?) == sizes(slice)
        && ir.constant(pad.constant_padding(ir)?)? == ir.constant(value)?;
    is_same.then(|| slice.source(ir))
}

/// Pads the high end of each dimension of operand `number` that has a size in `sizes`.
fn pad_operand(
    rewriter: &mut Rewriter,
    op: Structured,
    number: usize,
    sizes: &[Option<Index>],
    options: &PadOptions,
    padding_matters: bool,
) -> Result<ValueId> {
    let source = rewriter.operands(op.0)[number];
    let (shape, element) = (rewriter.ty(source).shape(), rewriter.ty(source).element());
    let value = if options.values.is_empty() { Attr::zero(element) } else { options.values.get(number).copied() };
    let value = value.and_then(|value| materialize(rewriter, "linalg", value, element));
    let value =
        value.ok_or_else(|| rewriter.op_error(op, format_args!("has no padding value for operand #{number}")))?;
    let extent =
        |(size, &own): (&Option<Index>, &i64)| size.map_or(own, |size| size.constant(rewriter).unwrap_or(DYNAMIC));
    let ty = Type::tensor(&sizes.iter().zip(shape).map(extent).collect::<Vec<_>>(), element);
    if let Some(earlier) = already_padded(rewriter, source, ty, value, padding_matters) {
        return Ok(earlier);
    }
    let amount = |(dim, size): (usize, &Option<Index>)| {
        size.map_or(Index::ZERO, |size| {
            let own = rewriter.dim(source, dim);
            rewriter.apply(d(0) - d(1), &[size, own])
        })
    };
    let high: Vec<Index> = sizes.iter().enumerate().map(amount).collect();
    require!(
        high.iter().all(|amount| amount.as_static().is_none_or(|amount| amount >= 0)),
        rewriter,
        op,
        "cannot be padded to a smaller size"
    );
    let nofold = options.nofold.get(number) == Some(&true);
    Ok(pad_with(rewriter, source, [&vec![Index::ZERO; high.len()], &high], Some(ty), value, nofold).result(rewriter))
}

/// Gives the sizes to pad operand `number` to, or nothing if it stays as it is.
type Sizing<'a> = &'a mut dyn FnMut(&mut Rewriter, usize, AffineMap) -> Result<Option<Vec<Option<Index>>>>;

/// `grown` are the loops that may get longer.
fn replace_by_padded(
    rewriter: &mut Rewriter,
    op: Structured,
    options: &PadOptions,
    grown: &[usize],
    sizing: Sizing,
) -> Result<Padded> {
    neutral_padding::check(rewriter, op, grown, options.values)?;
    let mut operands = rewriter.operands(op.0).to_vec();
    for (number, map) in op.maps(rewriter).into_iter().enumerate() {
        if let Some(sizes) =
            rewriter.ty(operands[number]).is_tensor().then(|| sizing(rewriter, number, map)).transpose()?.flatten()
        {
            let matters = grown.iter().any(|&position| {
                map.result_of_dim(position).is_some() && neutral_padding::may_matter(rewriter, op, position)
            });
            operands[number] = pad_operand(rewriter, op, number, &sizes, options, matters)?;
        }
    }
    let pads = operands.iter().filter_map(|&operand| rewriter.defined_by::<Pad>(operand)).map(OpId::from).collect();
    let (sizes, new) = (structured_sizes(rewriter, op), rewriter.clone_with_operands(op.0, &operands));
    let fits = handhold_ir::verify_ops(rewriter, &[new]).is_ok();
    require!(fits, rewriter, op, "cannot be padded to sizes at which its operands no longer fit one another");
    let unpad =
        |(number, sizes): (usize, Vec<Index>)| rewriter.slice(rewriter.results(new)[number], &Slice::at_origin(sizes));
    let (mut results, mut copies) = (sizes.into_iter().enumerate().map(unpad).collect::<Vec<_>>(), Vec::new());
    for (result, init) in results.iter_mut().zip(op.inits(rewriter).to_vec()) {
        let copy = match options.copy_back {
            CopyBack::None => continue,
            CopyBack::LinalgCopy => super::copy(rewriter, *result, init)?.0,
            CopyBack::MaterializeInDestination => {
                MaterializeInDestination::build()
                    .source(*result)
                    .dest(init)
                    .result(Some(rewriter.ty(init)))
                    .create(rewriter)
                    .0
            }
        };
        *result = rewriter.results(copy)[0];
        copies.push(copy);
    }
    rewriter.replace_op(op, &results);
    Ok(Padded { op: new, pads, copies })
}

fn attempt_after<T>(
    rewriter: &mut Rewriter,
    op: Structured,
    rewrite: impl FnOnce(&mut Rewriter) -> Result<T>,
) -> Result<T> {
    require!(op.has_tensor_semantics(rewriter), rewriter, op, "can only be padded if it works on tensors");
    rewriter.focus(op);
    rewriter.set_after(op);
    rewriter.attempt(rewrite)
}

/// Pads each dimension that one of the chosen loops indexes to the least static size that is sure to hold it.
pub fn pad(rewriter: &mut Rewriter, op: Structured, options: &PadOptions) -> Result<Padded> {
    require!(
        options.loops.iter().all(|&(_, multiple)| multiple > 0),
        rewriter,
        op,
        "can only be padded to positive multiples"
    );
    let mut sizing = |rewriter: &mut Rewriter, number: usize, map: AffineMap| {
        let operand = rewriter.operands(op.0)[number];
        let (shape, mut sizes) = (rewriter.ty(operand).shape(), Vec::new());
        for (dim, result) in map.results().iter().enumerate() {
            let multiple =
                options.loops.iter().rfind(|&&(position, _)| result.uses_dim(position)).map(|&(_, multiple)| multiple);
            sizes.push(match multiple {
                None => None,
                Some(multiple) if options.keep_dynamic_sizes && shape[dim] == DYNAMIC => {
                    let is_plain = result.as_dim().is_some() || multiple == 1;
                    require!(
                        is_plain,
                        rewriter,
                        op,
                        "cannot round up a dynamic size of operand #{number} that `{result}` indexes"
                    );
                    let size = rewriter.dim(operand, dim);
                    Some(rewriter.apply(d(0).ceil_div(multiple) * multiple, &[size]))
                }
                Some(multiple) => {
                    let mut facts = Facts::new(rewriter);
                    let size = facts.size(operand, dim);
                    let rounded = facts
                        .range(&size)
                        .upper
                        .and_then(|most| BinaryOp::CeilDiv.evaluate(most, multiple)?.checked_mul(multiple));
                    let unbounded = || {
                        rewriter
                            .op_error(op, format_args!("has no static bound on dimension {dim} of operand #{number}"))
                    };
                    Some(Index::Static(rounded.ok_or_else(unbounded)?))
                }
            });
        }
        let adds_nothing =
            sizes.iter().zip(shape).all(|(size, &own)| size.is_none_or(|size| size == Index::Static(own)));
        Ok((!adds_nothing || options.nofold.get(number) == Some(&true)).then_some(sizes))
    };
    let multiple = |position| options.loops.iter().rfind(|entry| entry.0 == position).map_or(0, |entry| entry.1);
    let multiples: Vec<Index> = (0..op.loop_count(rewriter)).map(|position| multiple(position).into()).collect();
    let grown = grown_loops(rewriter, op, &multiples, true);
    attempt_after(rewriter, op, |rewriter| replace_by_padded(rewriter, op, options, &grown, &mut sizing))
}

/// Refuses a size that is below what its loop is known to reach.
fn check_room(ir: &Ir, op: Structured, extents: &[Index], sizes: &[Index]) -> Result {
    for (position, (&extent, &size)) in extents.iter().zip(sizes).enumerate().filter(|(_, pair)| !pair.1.is(ir, 0)) {
        let mut facts = Facts::new(ir);
        let (extent, size) = (facts.index(extent), facts.index(size));
        let exceeds = facts.range(&extent).upper.zip(facts.range(&size).upper).is_some_and(|(most, room)| most > room);
        let is_short = exceeds || facts.proves(&extent, &size, 1);
        require!(!is_short, ir, op, "cannot be padded to a smaller size than loop {position} has");
    }
    Ok(())
}

/// Pads each loop to its entry in `sizes`, or to a multiple of that. A loop without one, or with 0, keeps its size.
pub fn pad_loops(
    rewriter: &mut Rewriter,
    op: Structured,
    sizes: &[Index],
    to_multiples: bool,
    values: &[Attr],
) -> Result<Padded> {
    let is_linear = |map: &AffineMap| {
        map.results().iter().all(|result| {
            result.linear_form().is_some_and(|form| form.terms.iter().all(|term| term.0.as_dim().is_some()))
        })
    };
    require!(op.maps(rewriter).iter().all(is_linear), rewriter, op, "can only be padded if its maps are linear");
    require!(
        sizes.iter().all(|size| size.constant(rewriter).is_none_or(|size| size >= 0)),
        rewriter,
        op,
        "cannot be padded to a negative size"
    );
    check_sizes(rewriter, op.0, sizes)?;
    let grown = grown_loops(rewriter, op, sizes, to_multiples);
    attempt_after(rewriter, op, |rewriter| {
        let extents = crate::tiling::loop_sizes(rewriter, op);
        if !to_multiples {
            check_room(rewriter, op, &extents, sizes)?;
        }
        let padded_extent = |rewriter: &mut Rewriter, position: usize, factor: i64| {
            let (extent, size) = (extents[position], sizes.get(position).copied().filter(|size| !size.is(rewriter, 0)));
            let fits_in = |size: &Index| {
                constant_upper_bound(rewriter, extent)
                    .zip(size.constant(rewriter))
                    .is_some_and(|(most, size)| most == size)
            };
            match size {
                Some(size) if to_multiples && (extent.as_static().is_some() || !fits_in(&size)) => {
                    rewriter.apply(d(0).ceil_div(s(0)) * s(0) * factor, &[extent, size])
                }
                _ => rewriter.apply(d(0) * factor, &[size.unwrap_or(extent)]),
            }
        };
        let mut sizing = |rewriter: &mut Rewriter, number: usize, map: AffineMap| {
            let size = |(dim, result): (usize, &AffineExpr)| {
                let last = |(term, factor): (AffineExpr, i64)| {
                    let end = padded_extent(rewriter, term.as_dim()?, factor);
                    Some(rewriter.apply(d(0) - factor, &[end]))
                };
                let lasts: Vec<Index> = result.linear_form()?.terms.into_iter().map(last).collect::<Option<_>>()?;
                let sum = (0..lasts.len()).map(d).reduce(|sum, term| sum + term);
                Some(match sum {
                    Some(sum) => rewriter.apply(sum + 1, &lasts),
                    None => rewriter.dim(rewriter.operands(op.0)[number], dim),
                })
            };
            Ok(Some(map.results().iter().enumerate().map(size).collect()))
        };
        replace_by_padded(rewriter, op, &PadOptions { values, ..PadOptions::default() }, &grown, &mut sizing)
    })
}
