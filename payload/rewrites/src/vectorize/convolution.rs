//! Vectorizes one-dimensional convolutions and poolings: the window is unrolled, and so is the width unless the stride
//! is 1.

use handhold_dialects::arith::FastMath;
use handhold_dialects::linalg::Structured;
use handhold_dialects::vector::{CombiningKind, Contract, Extent, Fma, IteratorType, OuterProduct, dims, with_dims};
use handhold_ir::affine::{AffineMap, invert_permutation};
use handhold_ir::{DYNAMIC, Ir, OpId, Rewriter, Traits, Type, ValueId};

use super::{create_mask, only_promotes, vector_of};
use crate::arithmetic::{arith, elementwise_op};
use crate::build::Build;
use crate::edit::when;
use crate::linalg::{combiner, combining_kind};
use crate::vector::build::BuildVector;

/// More unrolled steps than this are taken for a mistake.
const MOST_STEPS: i64 = 1 << 16;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Without batches or channels.
    Plain,
    Channels,
    Depthwise,
    Pooling,
}

struct Convolution {
    kind: Kind,
    /// For each operand, the permutation to the layouts `nwc`, `wcf` or `wc`, and `nwf`.
    orders: [&'static [i64]; 3],
    width: usize,
    window: usize,
    stride: i64,
    dilation: i64,
    combiner: OpId,
}

impl Convolution {
    fn of(ir: &Ir, op: Structured) -> Option<Convolution> {
        let &[input, filter, output] = &op.maps(ir)[..] else { return None };
        let (filter, output) = (filter.dim_positions()?, output.dim_positions()?);
        let sliding = input.results().iter().position(|result| result.as_dim().is_none())?;
        let width = *output.get(sliding)?;
        let window = *filter.iter().find(|&&dim| input.results()[sliding].uses_dim(dim))?;
        let step = |dim| {
            input.results()[sliding]
                .evaluate(&(0..input.dims()).map(|own| (own == dim).into()).collect::<Vec<_>>(), &[])
        };
        let (stride, dilation) = (step(width).filter(|&step| step > 0)?, step(window).filter(|&step| step > 0)?);
        let expected = crate::build::d(width) * stride + crate::build::d(window) * dilation;
        when(input.results()[sliding].simplify() == expected.simplify())?;
        let others = input.results().iter().enumerate().filter(|(position, _)| *position != sliding);
        let others = others.map(|(_, result)| result.as_dim()).collect::<Option<Vec<usize>>>()?;
        const SAME: &[i64] = &[0, 1, 2];
        const SWAPPED: &[i64] = &[0, 2, 1];
        let (kind, orders) = match (&others[..], &output[..], sliding) {
            ([], [_], _) if filter == [window] => (Kind::Plain, [&SAME[..1]; 3]),
            (&[n, c], &[batch, _, f], 1) if n == batch && filter == [window, c, f] => (Kind::Channels, [SAME; 3]),
            (&[n, c], &[batch, f, _], 2) if n == batch && filter == [f, c, window] => {
                (Kind::Channels, [SWAPPED, &[2, 1, 0], SWAPPED])
            }
            (&[n, c], _, 1) if output == [n, width, c] && filter == [window, c] => {
                (Kind::Depthwise, [SAME, &SAME[..2], SAME])
            }
            (&[n, c], _, 1) if output == [n, width, c] && filter == [window] => {
                (Kind::Pooling, [SAME, &SAME[..1], SAME])
            }
            (&[n, c], _, 2) if output == [n, c, width] && filter == [window] => {
                (Kind::Pooling, [SWAPPED, &SAME[..1], SWAPPED])
            }
            _ => return None,
        };
        let combiner = combiner(ir, op, 0)?;
        when(has_expected_body(ir, op, combiner, kind))?;
        Some(Convolution { kind, orders, width, window, stride, dilation, combiner })
    }
}

/// Whether the body accumulates the input alone for a pooling, or else its product with the filter.
fn has_expected_body(ir: &Ir, op: Structured, combiner: OpId, kind: Kind) -> bool {
    let arguments = ir.arguments(op.body(ir));
    let uncast = |value: ValueId| {
        ir.defining_op(value).filter(|&cast| ir.has(cast, Traits::CAST)).map_or(value, |cast| ir.operands(cast)[0])
    };
    let Some(&term) = ir.operands(combiner).iter().find(|&&operand| operand != arguments[2]) else { return false };
    if kind == Kind::Pooling {
        return uncast(term) == arguments[0] && combining_kind(ir, combiner).is_some();
    }
    let is_product = |product: OpId| {
        let kinds = (combining_kind(ir, product), combining_kind(ir, combiner));
        matches!(
            kinds,
            (Some(CombiningKind::Mul), Some(CombiningKind::Add)) | (Some(CombiningKind::And), Some(CombiningKind::Or))
        ) && [0, 1].iter().all(|&number| ir.operands(product).iter().any(|&factor| uncast(factor) == arguments[number]))
            && (kinds.0 == Some(CombiningKind::Mul) || ir.ty(term).is_bool() && kind == Kind::Channels)
    };
    only_promotes(ir, op) && ir.defining_op(term).is_some_and(is_product)
}

/// The mask of all of `operand` in a vector of type `ty`, if the operand's size is dynamic.
fn whole_mask(rewriter: &mut Rewriter, operand: ValueId, ty: Type) -> Option<ValueId> {
    let sizes = (!rewriter.ty(operand).has_static_shape()).then(|| rewriter.dims(operand))?;
    Some(create_mask(rewriter, &sizes, ty))
}

pub(super) fn vectorize(
    rewriter: &mut Rewriter,
    op: Structured,
    sizes: &[Extent],
    flattens: bool,
) -> Option<Vec<ValueId>> {
    let (convolution, trips) = (Convolution::of(rewriter, op)?, op.static_loop_sizes(rewriter));
    let Convolution { kind, orders, stride, dilation, .. } = convolution;
    let operands = rewriter.operands(op.0).to_vec();
    let is_static = |operand: &ValueId| {
        let shape = rewriter.ty(*operand).shape();
        !shape[..shape.len() - usize::from(kind == Kind::Depthwise && !flattens)].contains(&DYNAMIC)
    };
    when(operands.iter().all(is_static))?;
    let (width, window) = (trips[convolution.width], trips[convolution.window]);
    let extent = (width - 1).checked_mul(stride)?.checked_add((window - 1).checked_mul(dilation)?)?.checked_add(1)?;
    let step = if stride == 1 { width } else { 1 };
    when((width / step).checked_mul(window)? <= MOST_STEPS)?;

    let size = |dim: usize| if trips[dim] == DYNAMIC { sizes[dim] } else { (trips[dim], false) };
    let mut vectors = Vec::new();
    for (number, (&operand, map)) in operands.iter().zip(op.maps(rewriter)).enumerate() {
        if kind == Kind::Pooling && number == 1 {
            vectors.push(operand);
            continue;
        }
        let sizes: Vec<_> = map.results().iter().map(|result| result.as_dim().map_or((extent, false), size)).collect();
        let ty = vector_of(&sizes, rewriter.ty(operand).element())?;
        let (padding, mask) = (rewriter.zero(ty.element())?, whole_mask(rewriter, operand, ty));
        let access = rewriter.at_origin(operand, ty.rank(), mask.is_some());
        let read = rewriter.read(&access, ty, padding);
        vectors.push(rewriter.masked_value(read, mask));
    }
    for (vector, order) in vectors.iter_mut().zip(orders).filter(|(_, order)| !order.is_sorted()) {
        *vector = rewriter.transpose(*vector, order);
    }

    let offsets = |at: i64| if kind == Kind::Plain { vec![at] } else { vec![0, at, 0] };
    let slice = |rewriter: &mut Rewriter, vector: ValueId, at: i64| {
        let mut sizes = rewriter.ty(vector).shape().to_vec();
        sizes[usize::from(kind != Kind::Plain)] = step;
        rewriter.extract_box(vector, &offsets(at), &sizes)
    };
    let starts: Vec<i64> = (0..width).step_by(step as usize).collect();
    let positions = (0..window).flat_map(|tap| starts.iter().map(move |start| start * stride + tap * dilation));
    let inputs: Vec<ValueId> = positions.map(|at| slice(rewriter, vectors[0], at)).collect();
    let taps: Vec<ValueId> = (0..window)
        .map(|tap| if kind == Kind::Pooling { vectors[1] } else { rewriter.extract(vectors[1], &[tap]) })
        .collect();
    let mut sums: Vec<ValueId> = starts.iter().map(|&start| slice(rewriter, vectors[2], start)).collect();
    for (inputs, tap) in inputs.chunks(sums.len()).zip(taps) {
        for (sum, &input) in sums.iter_mut().zip(inputs) {
            *sum = match kind {
                Kind::Pooling => pool(rewriter, op, convolution.combiner, input, *sum)?,
                Kind::Depthwise => depthwise(rewriter, input, tap, *sum, flattens)?,
                _ => contract(rewriter, combining_kind(rewriter, convolution.combiner)?, [input, tap], *sum)?,
            };
        }
    }
    let mut result = sums
        .into_iter()
        .zip(starts)
        .fold(vectors[2], |whole, (sum, start)| rewriter.insert_box(sum, whole, &offsets(start)));
    if !orders[2].is_sorted() {
        result = rewriter.transpose(result, &invert_permutation(orders[2]));
    }
    let mask = whole_mask(rewriter, operands[2], rewriter.ty(result));
    let access = rewriter.at_origin(operands[2], orders[2].len(), mask.is_some());
    let write = rewriter.write(&access, result);
    let write = rewriter.masked(write, mask);
    Some(rewriter.results(write).to_vec())
}

fn pool(rewriter: &mut Rewriter, op: Structured, combiner: OpId, mut input: ValueId, sum: ValueId) -> Option<ValueId> {
    let (ty, cast) =
        (rewriter.ty(sum), rewriter.ops_in(op.body(rewriter)).find(|&inner| rewriter.has(inner, Traits::CAST)));
    if let Some(cast) = cast {
        input = elementwise_op(rewriter, rewriter.def(cast), &[input], ty)?;
    }
    rewriter.combine(combining_kind(rewriter, combiner)?, input, sum, FastMath::NONE)
}

fn contract(rewriter: &mut Rewriter, kind: CombiningKind, factors: [ValueId; 2], sum: ValueId) -> Option<ValueId> {
    let [input, tap] = factors.map(|factor| rewriter.promote(factor, rewriter.ty(sum).element()));
    if rewriter.ty(sum).rank() == 1 {
        return Some(OuterProduct::build().lhs(input?).rhs(tap?).acc(Some(sum)).create(rewriter).result(rewriter));
    }
    let maps = [&[0, 1, 3][..], &[3, 2], &[0, 1, 2]].map(|loops| AffineMap::projection(4, loops.iter().copied()));
    let iterators = [IteratorType::Parallel, IteratorType::Parallel, IteratorType::Parallel, IteratorType::Reduction];
    let contract = Contract::build().lhs(input?).rhs(tap?).acc(sum).indexing_maps(&maps).iterator_types(&iterators);
    Some(contract.kind(kind).create(rewriter).result(rewriter))
}

fn depthwise(
    rewriter: &mut Rewriter,
    mut input: ValueId,
    mut tap: ValueId,
    mut sum: ValueId,
    flattens: bool,
) -> Option<ValueId> {
    let whole = rewriter.ty(sum);
    let [batch, (width, _), (channels, _)] = dims(whole)[..] else { return None };
    if flattens {
        let flat = [batch, (width * channels, false)];
        [input, sum] =
            [input, sum].map(|vector| rewriter.shape_cast(vector, with_dims(flat, rewriter.ty(vector).element())));
    }
    let ty = rewriter.ty(sum);
    input = rewriter.promote(input, ty.element())?;
    if flattens {
        let mask: Vec<i64> = (0..width).flat_map(|_| 0..channels).collect();
        tap = rewriter.shuffle(tap, tap, &mask);
    }
    tap = rewriter.broadcast(tap, ty.with_element(rewriter.ty(tap).element()));
    tap = rewriter.promote(tap, ty.element())?;
    sum = if ty.element().is_float() {
        Fma::build().lhs(input).rhs(tap).acc(sum).create(rewriter).result(rewriter)
    } else {
        let product = arith!(rewriter, MulI(input, tap));
        arith!(rewriter, AddI(product, sum))
    };
    Some(if flattens { rewriter.shape_cast(sum, whole) } else { sum })
}
