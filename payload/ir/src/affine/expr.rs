//! Interned affine expressions, and what can be asked of one.

use std::sync::OnceLock;

use crate::intern::{Interner, identity_by_address};
use crate::recurse;

#[derive(Clone, Copy, Debug)]
pub struct AffineExpr(&'static Node);

identity_by_address!(AffineExpr);

/// An expression with the facts that building a larger one asks for, so that building never walks its operands.
#[derive(PartialEq, Eq, Hash, Debug)]
struct Node {
    kind: ExprKind,
    symbolic: bool,
    pure: bool,
    divisor: i64,
    size: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum ExprKind {
    Constant(i64),
    Dim(usize),
    Symbol(usize),
    Binary(BinaryOp, AffineExpr, AffineExpr),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum BinaryOp {
    Add,
    Mul,
    Mod,
    FloorDiv,
    CeilDiv,
}

impl BinaryOp {
    /// `None` if the result overflows or is undefined.
    pub fn evaluate(self, lhs: i64, rhs: i64) -> Option<i64> {
        let inexact_with_sign = |positive: bool| i64::from(lhs % rhs != 0 && ((lhs < 0) == (rhs < 0)) == positive);
        match self {
            BinaryOp::Add => lhs.checked_add(rhs),
            BinaryOp::Mul => lhs.checked_mul(rhs),
            BinaryOp::Mod => (rhs > 0).then(|| lhs.rem_euclid(rhs)),
            BinaryOp::FloorDiv => Some(lhs.checked_div(rhs)? - inexact_with_sign(false)),
            BinaryOp::CeilDiv => Some(lhs.checked_div(rhs)? + inexact_with_sign(true)),
        }
    }
}

/// Inclusive bounds, where they are known.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct Interval {
    pub lower: Option<i64>,
    pub upper: Option<i64>,
}

impl Interval {
    pub fn point(value: i64) -> Interval {
        Interval { lower: Some(value), upper: Some(value) }
    }
}

/// The greatest common divisor, or 1 if that does not fit.
pub fn gcd(a: i64, b: i64) -> i64 {
    let (mut a, mut b) = (a.unsigned_abs(), b.unsigned_abs());
    while b != 0 {
        (a, b) = (b, a % b);
    }
    i64::try_from(a).unwrap_or(1)
}

fn known_divisor(op: BinaryOp, lhs: AffineExpr, rhs: AffineExpr) -> i64 {
    let (left, right) = (lhs.known_divisor(), rhs.known_divisor());
    match op {
        BinaryOp::Mul => left.checked_mul(right).unwrap_or(1),
        BinaryOp::Add | BinaryOp::Mod => gcd(left, right),
        _ if rhs.as_constant().is_some() && left.checked_rem(right) == Some(0) => left / right,
        _ => 1,
    }
}

/// Interns `$kind` once for each small `$slot`, which spares the commonest leaves a lookup.
macro_rules! cached {
    ($slot:expr, $kind:expr) => {{
        static SLOTS: [OnceLock<AffineExpr>; 34] = [const { OnceLock::new() }; 34];
        let intern = || AffineExpr::new($kind);
        SLOTS.get($slot).map_or_else(intern, |slot| *slot.get_or_init(intern))
    }};
}

impl AffineExpr {
    /// The expression exactly as given, with nothing simplified.
    pub fn new(kind: ExprKind) -> AffineExpr {
        static EXPRS: Interner<Node> = Interner::new();
        let (symbolic, pure, divisor) = match kind {
            ExprKind::Constant(value) => (true, true, value.checked_abs().unwrap_or(1)),
            ExprKind::Dim(_) => (false, true, 1),
            ExprKind::Symbol(_) => (true, true, 1),
            ExprKind::Binary(op, lhs, rhs) => {
                let linear = op == BinaryOp::Add
                    || rhs.as_constant().is_some()
                    || (op == BinaryOp::Mul && lhs.as_constant().is_some());
                let pure = linear && lhs.is_pure_affine() && rhs.is_pure_affine();
                (lhs.is_symbolic() && rhs.is_symbolic(), pure, known_divisor(op, lhs, rhs))
            }
        };
        let size = match kind {
            ExprKind::Binary(_, lhs, rhs) => lhs.size().saturating_add(rhs.size()),
            _ => 1,
        };
        AffineExpr(EXPRS.intern(Node { kind, symbolic, pure, divisor, size }))
    }

    pub fn constant(value: i64) -> AffineExpr {
        cached!(usize::try_from(value.saturating_add(1)).unwrap_or(usize::MAX), ExprKind::Constant(value))
    }

    pub fn dim(position: usize) -> AffineExpr {
        cached!(position, ExprKind::Dim(position))
    }

    pub fn symbol(position: usize) -> AffineExpr {
        cached!(position, ExprKind::Symbol(position))
    }

    pub fn kind(self) -> ExprKind {
        self.0.kind
    }

    pub fn as_constant(self) -> Option<i64> {
        if let ExprKind::Constant(value) = self.kind() { Some(value) } else { None }
    }

    pub fn as_dim(self) -> Option<usize> {
        if let ExprKind::Dim(position) = self.kind() { Some(position) } else { None }
    }

    pub fn as_symbol(self) -> Option<usize> {
        if let ExprKind::Symbol(position) = self.kind() { Some(position) } else { None }
    }

    /// The two operands, if this is an application of `op`.
    pub fn as_binary(self, op: BinaryOp) -> Option<(AffineExpr, AffineExpr)> {
        match self.kind() {
            ExprKind::Binary(found, lhs, rhs) if found == op => Some((lhs, rhs)),
            _ => None,
        }
    }

    /// `(e, c)`, if this is `e op c` for a constant `c`.
    pub fn as_binary_with_constant(self, op: BinaryOp) -> Option<(AffineExpr, i64)> {
        let (lhs, rhs) = self.as_binary(op)?;
        Some((lhs, rhs.as_constant()?))
    }

    /// How many constants, dimensions and symbols its text has.
    pub fn size(self) -> usize {
        self.0.size
    }

    /// Whether it is made of symbols and constants alone.
    pub(crate) fn is_symbolic(self) -> bool {
        self.0.symbolic
    }

    /// Whether it multiplies and divides by constants only.
    pub fn is_pure_affine(self) -> bool {
        self.0.pure
    }

    /// The largest number known to divide every value of it; 0 for the constant 0.
    pub fn known_divisor(self) -> i64 {
        self.0.divisor
    }

    pub fn is_multiple_of(self, factor: i64) -> bool {
        self.known_divisor().checked_rem(factor) == Some(0)
    }

    /// Visits each subexpression, operands first.
    pub fn walk(self, visit: &mut impl FnMut(AffineExpr)) {
        if let ExprKind::Binary(_, lhs, rhs) = self.kind() {
            recurse(|| {
                lhs.walk(visit);
                rhs.walk(visit);
            });
        }
        visit(self);
    }

    /// Whether `test` holds for some subexpression.
    pub fn any(self, mut test: impl FnMut(AffineExpr) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |part| found = found || test(part));
        found
    }

    pub fn uses_dim(self, position: usize) -> bool {
        self.any(|part| part.as_dim() == Some(position))
    }

    /// Replaces each outermost subexpression for which `replacement` gives one, and rebuilds what is above it.
    pub fn rewrite(self, replacement: &mut impl FnMut(AffineExpr) -> Option<AffineExpr>) -> AffineExpr {
        if let Some(replaced) = replacement(self) {
            return replaced;
        }
        let ExprKind::Binary(op, lhs, rhs) = self.kind() else { return self };
        let operands = recurse(|| (lhs.rewrite(replacement), rhs.rewrite(replacement)));
        if operands == (lhs, rhs) { self } else { AffineExpr::binary(op, operands.0, operands.1) }
    }

    /// Puts expressions in place of dimensions and symbols. Those past the end of their list stay.
    pub fn substitute(self, dims: &[AffineExpr], symbols: &[AffineExpr]) -> AffineExpr {
        self.rewrite(&mut |part| match part.kind() {
            ExprKind::Dim(position) => dims.get(position).copied(),
            ExprKind::Symbol(position) => symbols.get(position).copied(),
            _ => None,
        })
    }

    /// Adds `dims` to the position of each dimension, and `symbols` to that of each symbol.
    pub fn shift(self, dims: usize, symbols: usize) -> AffineExpr {
        self.rewrite(&mut |part| match part.kind() {
            ExprKind::Dim(position) if dims > 0 => Some(AffineExpr::dim(position + dims)),
            ExprKind::Symbol(position) if symbols > 0 => Some(AffineExpr::symbol(position + symbols)),
            _ => None,
        })
    }

    /// `None` if an input is missing, or the value overflows or is undefined.
    pub fn evaluate(self, dims: &[i64], symbols: &[i64]) -> Option<i64> {
        self.evaluate_with(&|variable| {
            variable.as_dim().map_or_else(|| symbols.get(variable.as_symbol()?), |dim| dims.get(dim)).copied()
        })
    }

    /// As [`AffineExpr::evaluate`], with the value that `variable` gives for each dimension and symbol.
    pub fn evaluate_with(self, variable: &impl Fn(AffineExpr) -> Option<i64>) -> Option<i64> {
        match self.kind() {
            ExprKind::Constant(value) => Some(value),
            ExprKind::Dim(_) | ExprKind::Symbol(_) => variable(self),
            ExprKind::Binary(op, lhs, rhs) => {
                recurse(|| op.evaluate(lhs.evaluate_with(variable)?, rhs.evaluate_with(variable)?))
            }
        }
    }
}

impl From<i64> for AffineExpr {
    fn from(value: i64) -> AffineExpr {
        AffineExpr::constant(value)
    }
}
