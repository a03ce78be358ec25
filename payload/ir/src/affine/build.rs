//! Arithmetic on affine expressions. Each operator applies the local identities that decide how MLIR prints a map.

use std::ops::{Add, Mul, Neg, Sub};

use super::{AffineExpr, BinaryOp, ExprKind};
use crate::recurse;

impl AffineExpr {
    /// `lhs op rhs`, locally simplified.
    pub fn binary(op: BinaryOp, lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr {
        let simplified = match (lhs.as_constant(), rhs.as_constant()) {
            (Some(left), Some(right)) => op.evaluate(left, right).map(AffineExpr::constant),
            _ => recurse(|| match op {
                BinaryOp::Add => sum(lhs, rhs),
                BinaryOp::Mul => product(lhs, rhs),
                BinaryOp::Mod => remainder(lhs, rhs),
                BinaryOp::FloorDiv | BinaryOp::CeilDiv => quotient(op, lhs, rhs),
            }),
        };
        simplified.unwrap_or_else(|| {
            let swap = matches!(op, BinaryOp::Add | BinaryOp::Mul) && variables_out_of_order(lhs, rhs);
            AffineExpr::new(if swap { ExprKind::Binary(op, rhs, lhs) } else { ExprKind::Binary(op, lhs, rhs) })
        })
    }

    pub fn floor_div(self, divisor: impl Into<AffineExpr>) -> AffineExpr {
        AffineExpr::binary(BinaryOp::FloorDiv, self, divisor.into())
    }

    pub fn ceil_div(self, divisor: impl Into<AffineExpr>) -> AffineExpr {
        AffineExpr::binary(BinaryOp::CeilDiv, self, divisor.into())
    }

    pub fn modulo(self, divisor: impl Into<AffineExpr>) -> AffineExpr {
        AffineExpr::binary(BinaryOp::Mod, self, divisor.into())
    }
}

fn variables_out_of_order(lhs: AffineExpr, rhs: AffineExpr) -> bool {
    match (lhs.kind(), rhs.kind()) {
        (ExprKind::Dim(left), ExprKind::Dim(right)) | (ExprKind::Symbol(left), ExprKind::Symbol(right)) => left > right,
        _ => false,
    }
}

/// Constants go last, and symbols after dimensions.
fn belongs_on_the_right(lhs: AffineExpr, rhs: AffineExpr) -> bool {
    lhs.as_constant().is_some() || (lhs.is_symbolic() && !rhs.is_symbolic())
}

fn sum(lhs: AffineExpr, rhs: AffineExpr) -> Option<AffineExpr> {
    if belongs_on_the_right(lhs, rhs) {
        return Some(rhs + lhs);
    }
    if rhs.as_constant() == Some(0) {
        return Some(lhs);
    }
    let offset = lhs.as_binary_with_constant(BinaryOp::Add);
    if let (Some((rest, first)), Some(second)) = (offset, rhs.as_constant()) {
        return Some(rest + first.checked_add(second)?);
    }
    let scaled = |term: AffineExpr| term.as_binary_with_constant(BinaryOp::Mul).unwrap_or((term, 1));
    let ((left, left_factor), (right, right_factor)) = (scaled(lhs), scaled(rhs));
    if left == right {
        return Some(left * left_factor.checked_add(right_factor)?);
    }
    if let Some((rest, constant)) = offset {
        return Some(rest + rhs + constant);
    }
    difference_as_remainder(lhs, rhs)
}

/// `e - (e floordiv q) * q` is `e mod q`.
fn difference_as_remainder(lhs: AffineExpr, rhs: AffineExpr) -> Option<AffineExpr> {
    let (term, factor) = rhs.as_binary(BinaryOp::Mul)?;
    if let (Some(-1), Some((quotient, multiplier))) = (factor.as_constant(), term.as_binary(BinaryOp::Mul)) {
        return (quotient.as_binary(BinaryOp::FloorDiv)? == (lhs, multiplier)).then(|| lhs.modulo(multiplier));
    }
    let (dividend, divisor) = term.as_binary(BinaryOp::FloorDiv)?;
    if dividend == lhs && divisor.as_constant().is_some_and(|value| value > 0) && divisor == -factor {
        return Some(lhs.modulo(divisor));
    }
    let (rest, last) = lhs.as_binary(BinaryOp::Add)?;
    Some(rest + recurse(|| sum(last, rhs))?)
}

fn product(lhs: AffineExpr, rhs: AffineExpr) -> Option<AffineExpr> {
    if !lhs.is_symbolic() && !rhs.is_symbolic() {
        return None;
    }
    if belongs_on_the_right(lhs, rhs) {
        return Some(rhs * lhs);
    }
    match (lhs.as_binary_with_constant(BinaryOp::Mul), rhs.as_constant()) {
        (_, Some(1)) => Some(lhs),
        (_, Some(0)) => Some(rhs),
        (Some((rest, first)), Some(second)) => Some(rest * first.checked_mul(second)?),
        (Some((rest, factor)), None) => Some(rest * rhs * factor),
        (None, _) => None,
    }
}

fn quotient(op: BinaryOp, lhs: AffineExpr, rhs: AffineExpr) -> Option<AffineExpr> {
    let divisor = rhs.as_constant().filter(|&divisor| divisor != 0)?;
    if divisor == 1 {
        return Some(lhs);
    }
    if let Some((rest, factor)) = lhs.as_binary_with_constant(BinaryOp::Mul) {
        return (factor.checked_rem(divisor)? == 0).then(|| rest * (factor / divisor));
    }
    let (left, right) = lhs.as_binary(BinaryOp::Add).filter(|_| op == BinaryOp::FloorDiv)?;
    (left.is_multiple_of(divisor) || right.is_multiple_of(divisor)).then(|| left.floor_div(rhs) + right.floor_div(rhs))
}

fn remainder(lhs: AffineExpr, rhs: AffineExpr) -> Option<AffineExpr> {
    let divisor = rhs.as_constant().filter(|&divisor| divisor > 0)?;
    if lhs.is_multiple_of(divisor) {
        return Some(AffineExpr::constant(0));
    }
    let rest = match lhs.kind() {
        ExprKind::Binary(BinaryOp::Add, left, right) if left.is_multiple_of(divisor) => right,
        ExprKind::Binary(BinaryOp::Add, left, right) if right.is_multiple_of(divisor) => left,
        ExprKind::Binary(BinaryOp::Mod, inner, modulus) => {
            modulus.as_constant().filter(|&modulus| modulus > 0 && modulus % divisor == 0).map(|_| inner)?
        }
        _ => return None,
    };
    Some(rest.modulo(rhs))
}

impl<Rhs: Into<AffineExpr>> Add<Rhs> for AffineExpr {
    type Output = AffineExpr;

    fn add(self, rhs: Rhs) -> AffineExpr {
        AffineExpr::binary(BinaryOp::Add, self, rhs.into())
    }
}

impl<Rhs: Into<AffineExpr>> Mul<Rhs> for AffineExpr {
    type Output = AffineExpr;

    fn mul(self, rhs: Rhs) -> AffineExpr {
        AffineExpr::binary(BinaryOp::Mul, self, rhs.into())
    }
}

impl<Rhs: Into<AffineExpr>> Sub<Rhs> for AffineExpr {
    type Output = AffineExpr;

    fn sub(self, rhs: Rhs) -> AffineExpr {
        AffineExpr::binary(BinaryOp::Add, self, rhs.into().neg())
    }
}

impl Neg for AffineExpr {
    type Output = AffineExpr;

    fn neg(self) -> AffineExpr {
        self * -1
    }
}
