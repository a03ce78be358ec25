//! Recognizes contractions, convolutions and elementwise ops by their maps and bodies.

use handhold_dialects::linalg::{IteratorType, LoopIndex, Structured};
use handhold_dialects::{affine, arith, complex, func, tensor};
use handhold_ir::affine::{AffineExpr, AffineMap, BinaryOp};
use handhold_ir::{Ir, Op, OpId, Traits, ValueId};

/// The loops of a contraction, by the operands that they index.
#[derive(Clone, Default, Debug)]
pub struct ContractionDims {
    pub batch: Vec<usize>,
    pub m: Vec<usize>,
    pub n: Vec<usize>,
    pub k: Vec<usize>,
}

/// Whether `map` uses the loop in just one result, which is that loop alone.
fn indexes_alone(map: AffineMap, position: usize) -> bool {
    map.result_of_dim(position).is_some()
        && map.results().iter().filter(|result| result.uses_dim(position)).count() == 1
}

fn three_maps(ir: &Ir, op: Structured) -> Option<[AffineMap; 3]> {
    op.maps(ir).as_slice().try_into().ok().filter(|_| op.inits(ir).len() == 1)
}

pub fn contraction_dims(ir: &Ir, op: Structured) -> Option<ContractionDims> {
    let (maps, mut dims) = (three_maps(ir, op)?, ContractionDims::default());
    for (position, kind) in op.iterators(ir).into_iter().enumerate() {
        match (kind, maps.map(|map| indexes_alone(map, position))) {
            (IteratorType::Parallel, [true, true, true]) => dims.batch.push(position),
            (IteratorType::Parallel, [true, false, true]) => dims.m.push(position),
            (IteratorType::Parallel, [false, true, true]) => dims.n.push(position),
            (IteratorType::Reduction, [true, true, _]) => dims.k.push(position),
            _ => {}
        }
    }
    Some(dims)
}

/// What `value` is before the ops of one operand and no effects that lead to it.
fn before_unary_ops(ir: &Ir, value: ValueId) -> ValueId {
    let operand = |&value: &ValueId| {
        ir.defining_op(value)
            .filter(|&op| ir.operands(op).len() == 1 && ir.has_no_effects(op))
            .map(|op| ir.operands(op)[0])
    };
    std::iter::successors(Some(value), operand).last().unwrap_or(value)
}

/// If the body is `init = accumulate(init, combine(a, b))`, pure ops of one operand aside: the ops that combine and
/// accumulate.
pub fn contraction_body(ir: &Ir, op: Structured) -> Option<(OpId, OpId)> {
    let (&[a, b, init], &[yielded]) = (ir.arguments(op.body(ir)), op.yielded(ir)) else { return None };
    let binary = |value| {
        let op = ir
            .defining_op(before_unary_ops(ir, value))
            .filter(|&op| ir.operands(op).len() == 2 && ir.results(op).len() == 1)?;
        Some((op, [0, 1].map(|side| before_unary_ops(ir, ir.operands(op)[side]))))
    };
    let (accumulate, terms) = binary(yielded)?;
    let (combine, factors) = binary(terms[1 - terms.iter().position(|&term| term == init)?])?;
    (factors == [a, b] || factors == [b, a]).then_some((combine, accumulate))
}

/// Whether it sums products over at least one loop, with operands that plain loops index.
pub(crate) fn is_contraction(ir: &Ir, op: Structured) -> bool {
    let pairs = [
        [arith::MulF::def(), arith::AddF::def()],
        [arith::MulI::def(), arith::AddI::def()],
        [complex::Mul::def(), complex::Add::def()],
        [arith::AndI::def(), arith::OrI::def()],
    ];
    let is_pair = |(multiply, add): (OpId, OpId)| {
        pairs.contains(&[ir.def(multiply), ir.def(add)])
            && (!ir.is::<arith::OrI>(add) || ir.ty(ir.results(add)[0]).is_bool())
    };
    three_maps(ir, op).is_some_and(|maps| maps.iter().all(|map| map.is_projected_permutation()))
        && !op.is_all_parallel(ir)
        && contraction_body(ir, op).is_some_and(is_pair)
}

/// Whether the body holds only ops that could work on whole tensors, element by element.
pub(crate) fn has_elementwise_body(ir: &Ir, op: Structured) -> bool {
    let simple =
        [arith::Constant::def(), func::Constant::def(), tensor::Extract::def(), LoopIndex::def(), affine::Apply::def()];
    ir.ops_before_terminator(op.body(ir)).all(|inner| {
        (simple.contains(&ir.def(inner)) || ir.has(inner, Traits::ELEMENTWISE))
            && ir.types(ir.results(inner)).iter().all(|ty| ty.is_scalar())
    })
}

pub fn is_elementwise(ir: &Ir, op: Structured) -> bool {
    let maps = op.maps(ir);
    op.is_all_parallel(ir)
        && maps.iter().all(|map| map.is_projected_permutation_with_zeros())
        && maps[op.inputs(ir).len()..].iter().all(|map| map.is_permutation())
        && has_elementwise_body(ir, op)
}

/// The loops of a convolution, by their roles.
#[derive(Clone, Default, Debug)]
pub struct ConvolutionDims {
    pub batch: Vec<usize>,
    pub output_image: Vec<usize>,
    pub output_channel: Vec<usize>,
    pub filter_loop: Vec<usize>,
    pub input_channel: Vec<usize>,
    pub depth: Vec<usize>,
    /// One for each loop of `output_image`, and of `filter_loop`.
    pub strides: Vec<i64>,
    pub dilations: Vec<i64>,
}

/// The two loops and their factors, if `expr` is `a * stride + b * dilation`.
fn window(expr: AffineExpr) -> Option<[(usize, i64); 2]> {
    let scaled = |term: AffineExpr| {
        term.as_binary_with_constant(BinaryOp::Mul)
            .map_or(term.as_dim().zip(Some(1)), |(dim, by)| dim.as_dim().zip(Some(by)))
    };
    let (left, right) = expr.as_binary(BinaryOp::Add)?;
    Some([scaled(left)?, scaled(right)?])
}

pub fn convolution_dims(ir: &Ir, op: Structured) -> Option<ConvolutionDims> {
    let ([image, filter, output], mut dims) = (three_maps(ir, op)?, ConvolutionDims::default());
    let sliding: Vec<(usize, i64)> = image.results().iter().filter_map(|&result| window(result)).flatten().collect();
    for (position, kind) in op.iterators(ir).into_iter().enumerate() {
        let is_shared = image.results().iter().filter(|result| result.uses_dim(position)).count() > 1;
        let factor = sliding.iter().find(|&&(dim, _)| dim == position && !is_shared).map(|&(_, factor)| factor);
        match (kind, factor, [image, filter, output].map(|map| indexes_alone(map, position))) {
            (IteratorType::Parallel, Some(stride), [_, _, true]) => {
                dims.output_image.push(position);
                dims.strides.push(stride);
            }
            (IteratorType::Reduction, Some(dilation), [_, true, _]) => {
                dims.filter_loop.push(position);
                dims.dilations.push(dilation);
            }
            (IteratorType::Parallel, _, [true, false, true]) => dims.batch.push(position),
            (IteratorType::Parallel, _, [false, true, true]) => dims.output_channel.push(position),
            (IteratorType::Parallel, _, [true, true, true]) => dims.depth.push(position),
            (IteratorType::Reduction, _, [true, true, _]) => dims.input_channel.push(position),
            _ => {}
        }
    }
    (!dims.output_image.is_empty()).then_some(dims)
}
