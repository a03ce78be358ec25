//! Computes affine expressions, and linearized indices, with `arith` ops.

use handhold_dialects::affine::{DelinearizeIndex, LinearizeIndex, basis};
use handhold_dialects::arith::{IntPredicate, Overflow};
use handhold_dialects::common::Index;
use handhold_ir::affine::{AffineExpr, AffineMap, BinaryOp, ExprKind};
use handhold_ir::{Ir, OpId, Result, Rewriter, ValueId, ensure, recurse};

use crate::arithmetic::arith;
use crate::build::Build;

fn modulo(rewriter: &mut Rewriter, lhs: ValueId, rhs: ValueId, zero: Option<ValueId>, flags: Overflow) -> ValueId {
    let remainder = arith!(rewriter, RemSI(lhs, rhs));
    let zero = zero.unwrap_or_else(|| rewriter.index_value(0));
    let is_negative = rewriter.compare(IntPredicate::Slt, remainder, zero);
    let corrected = arith!(rewriter, AddI(remainder, rhs, flags));
    rewriter.select(is_negative, corrected, remainder)
}

fn floor_div(rewriter: &mut Rewriter, lhs: ValueId, rhs: ValueId) -> ValueId {
    let [zero, minus_one] = [0, -1].map(|number| rewriter.index_value(number));
    let is_negative = rewriter.compare(IntPredicate::Slt, lhs, zero);
    let mirrored = arith!(rewriter, SubI(minus_one, lhs));
    let quotient = arith!(rewriter, DivSI(rewriter.select(is_negative, mirrored, lhs), rhs));
    let mirrored = arith!(rewriter, SubI(minus_one, quotient));
    rewriter.select(is_negative, mirrored, quotient)
}

fn ceil_div(rewriter: &mut Rewriter, lhs: ValueId, rhs: ValueId) -> ValueId {
    let [zero, one] = [0, 1].map(|number| rewriter.index_value(number));
    let is_not_positive = rewriter.compare(IntPredicate::Sle, lhs, zero);
    let (negated, lowered) = (arith!(rewriter, SubI(zero, lhs)), arith!(rewriter, SubI(lhs, one)));
    let quotient = arith!(rewriter, DivSI(rewriter.select(is_not_positive, negated, lowered), rhs));
    let (negated, raised) = (arith!(rewriter, SubI(zero, quotient)), arith!(rewriter, AddI(quotient, one)));
    rewriter.select(is_not_positive, negated, raised)
}

/// `expr` of `operands`, of which the first `dims` are dimensions.
pub(super) fn expand(rewriter: &mut Rewriter, expr: AffineExpr, dims: usize, operands: &[ValueId]) -> Result<ValueId> {
    let (op, lhs, rhs) = match expr.kind() {
        ExprKind::Constant(number) => return Ok(rewriter.index_value(number)),
        ExprKind::Dim(position) => return Ok(operands[position]),
        ExprKind::Symbol(position) => return Ok(operands[dims + position]),
        ExprKind::Binary(op, lhs, rhs) => (op, lhs, rhs),
    };
    let is_defined = matches!(op, BinaryOp::Add | BinaryOp::Mul) || rhs.as_constant().is_none_or(|divisor| divisor > 0);
    ensure!(is_defined, rewriter.new_loc, "division by non-positive value is not supported");
    let mut side = |side| recurse(|| expand(rewriter, side, dims, operands));
    let (lhs, rhs) = (side(lhs)?, side(rhs)?);
    Ok(match op {
        BinaryOp::Add => arith!(rewriter, AddI(lhs, rhs)),
        BinaryOp::Mul => arith!(rewriter, MulI(lhs, rhs, Overflow::NSW)),
        BinaryOp::Mod => modulo(rewriter, lhs, rhs, None, Overflow::NONE),
        BinaryOp::FloorDiv => floor_div(rewriter, lhs, rhs),
        BinaryOp::CeilDiv => ceil_div(rewriter, lhs, rhs),
    })
}

pub(super) fn expand_all(rewriter: &mut Rewriter, map: AffineMap, operands: &[ValueId]) -> Result<Vec<ValueId>> {
    map.results().iter().map(|&result| expand(rewriter, result, map.dims(), operands)).collect()
}

/// The least result of `map`.
pub(super) fn expand_min(rewriter: &mut Rewriter, map: AffineMap, operands: &[ValueId]) -> Result<ValueId> {
    let results = expand_all(rewriter, map, operands)?;
    Ok(results[1..].iter().fold(results[0], |least, &next| arith!(rewriter, MinSI(least, next))))
}

/// The greatest result of `map`.
pub(super) fn expand_max(rewriter: &mut Rewriter, map: AffineMap, operands: &[ValueId]) -> Result<ValueId> {
    let results = expand_all(rewriter, map, operands)?;
    Ok(results[1..].iter().fold(results[0], |most, &next| arith!(rewriter, MaxSI(most, next))))
}

/// The stride of each of the op's `count` indices but the last.
fn strides(rewriter: &mut Rewriter, op: OpId, count: usize, flags: Overflow) -> Vec<ValueId> {
    let (mut fixed, mut varying, mut strides) = (1i64, None, Vec::new());
    for size in basis(rewriter, op).into_iter().rev().take(count - 1) {
        match size {
            Index::Static(size) => fixed = fixed.wrapping_mul(size),
            Index::Dynamic(size) => {
                varying = Some(varying.map_or(size, |product| arith!(rewriter, MulI(product, size, flags))))
            }
        }
        strides.push(match varying {
            Some(product) if fixed == 1 => product,
            Some(product) => arith!(rewriter, MulI(product, rewriter.index_value(fixed), flags)),
            None => rewriter.index_value(fixed),
        });
    }
    strides.reverse();
    strides
}

pub(super) fn delinearize(rewriter: &mut Rewriter, op: DelinearizeIndex) -> Vec<ValueId> {
    let (whole, count) = (op.linear_index(rewriter), op.multi_index(rewriter).len());
    if count < 2 {
        return vec![whole; count];
    }
    let strides = strides(rewriter, op.0, count, Overflow::NSW | Overflow::NUW);
    let zero = rewriter.index_value(0);
    let mut indices = vec![arith!(rewriter, FloorDivSI(whole, strides[0]))];
    for (position, &stride) in strides.iter().enumerate() {
        let rest = modulo(rewriter, whole, stride, Some(zero), Overflow::NSW);
        indices.push(strides.get(position + 1).map_or(rest, |&next| arith!(rewriter, DivSI(rest, next))));
    }
    indices
}

/// How many of the loops around `op`, from the innermost on, `value` is the same in all iterations of.
fn invariant_depth(ir: &Ir, op: OpId, value: ValueId) -> usize {
    ir.ancestors(op).filter(|&outer| ir.is_loop(outer)).take_while(|&outer| !ir.is_defined_inside(value, outer)).count()
}

/// Terms that vary less are added first, so that their sum can be hoisted.
pub(super) fn linearize(rewriter: &mut Rewriter, op: LinearizeIndex) -> ValueId {
    let indices = op.multi_index(rewriter).to_vec();
    if indices.is_empty() {
        return rewriter.index_value(0);
    }
    let flags = if op.disjoint(rewriter) { Overflow::NSW | Overflow::NUW } else { Overflow::NSW };
    let strides = strides(rewriter, op.0, indices.len(), flags);
    let term = |(position, &index): (usize, &ValueId)| {
        let scaled =
            strides.get(position).map_or(index, |&stride| arith!(rewriter, MulI(index, stride, Overflow::NSW)));
        (scaled, invariant_depth(rewriter, op.0, index))
    };
    let mut terms: Vec<(ValueId, usize)> = indices.iter().enumerate().map(term).collect();
    terms.sort_by_key(|&(_, depth)| std::cmp::Reverse(depth));
    terms[1..].iter().fold(terms[0].0, |sum, &(term, _)| arith!(rewriter, AddI(sum, term, Overflow::NSW)))
}
