//! Simplification by flattening: an expression becomes a sum of scaled terms, and is rebuilt in a fixed order.

use smallvec::SmallVec;

use super::expr::gcd;
use super::{AffineExpr, BinaryOp, ExprKind, Interval};
use crate::recurse;

/// Each `mod` around another doubles what flattening makes of it. Past this size, the expression stays as it is.
const LARGEST_TERM: usize = 1 << 10;

/// What a coefficient multiplies. The order is that in which a pure affine sum is written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Term {
    Dim(usize),
    Symbol(usize),
    /// A quotient or a product of variables, numbered by first appearance.
    Opaque(usize),
}

/// Sorted by term, with no zero coefficient.
#[derive(Clone, Default)]
struct Sum {
    terms: SmallVec<[(Term, i64); 4]>,
    constant: i64,
}

impl Sum {
    fn of(term: Term) -> Sum {
        Sum { terms: smallvec::smallvec![(term, 1)], constant: 0 }
    }

    /// `self + other * factor`
    fn plus(mut self, other: &Sum, factor: i64) -> Option<Sum> {
        for &(term, coefficient) in &other.terms {
            let added = coefficient.checked_mul(factor)?;
            match self.terms.binary_search_by_key(&term, |&(term, _)| term) {
                Ok(index) => self.terms[index].1 = self.terms[index].1.checked_add(added)?,
                Err(index) => self.terms.insert(index, (term, added)),
            }
        }
        self.terms.retain(|&mut (_, coefficient)| coefficient != 0);
        self.constant = self.constant.checked_add(other.constant.checked_mul(factor)?)?;
        Some(self)
    }

    /// The fraction `self / divisor` in lowest terms.
    fn reduced(&self, divisor: i64) -> (Sum, i64) {
        let common = self.terms.iter().fold(gcd(divisor, self.constant), |common, &(_, factor)| gcd(common, factor));
        let terms = self.terms.iter().map(|&(term, coefficient)| (term, coefficient / common)).collect();
        (Sum { terms, constant: self.constant / common }, divisor / common)
    }
}

#[derive(Default)]
struct Flattener {
    opaque: Vec<AffineExpr>,
}

impl Flattener {
    /// `None` on overflow, for a divisor that is not positive, or if a term grows too large.
    fn flatten(&mut self, expr: AffineExpr) -> Option<Sum> {
        let (op, lhs, rhs) = match expr.kind() {
            ExprKind::Constant(constant) => return Some(Sum { constant, ..Sum::default() }),
            ExprKind::Dim(position) => return Some(Sum::of(Term::Dim(position))),
            ExprKind::Symbol(position) => return Some(Sum::of(Term::Symbol(position))),
            ExprKind::Binary(op, lhs, rhs) => (op, lhs, rhs),
        };
        let (left, right) = recurse(|| Some((self.flatten(lhs)?, self.flatten(rhs)?)))?;
        if self.opaque.last().is_some_and(|term| term.size() > LARGEST_TERM) {
            return None;
        }
        match (op, rhs.as_constant()) {
            (BinaryOp::Add, _) => left.plus(&right, 1),
            (_, None) => Some(self.opaque(AffineExpr::binary(op, self.rebuild(&left), self.rebuild(&right)))),
            (BinaryOp::Mul, Some(factor)) => Sum::default().plus(&left, factor),
            (_, Some(..=0)) => None,
            (BinaryOp::Mod, Some(divisor)) => {
                let quotient = self.quotient(BinaryOp::FloorDiv, &left, divisor);
                left.plus(&quotient, -divisor)
            }
            (_, Some(divisor)) => Some(self.quotient(op, &left, divisor)),
        }
    }

    fn quotient(&mut self, op: BinaryOp, dividend: &Sum, divisor: i64) -> Sum {
        match dividend.reduced(divisor) {
            (exact, 1) => exact,
            (dividend, divisor) => self.opaque(AffineExpr::binary(op, self.rebuild(&dividend), divisor.into())),
        }
    }

    fn opaque(&mut self, expr: AffineExpr) -> Sum {
        let index = self.opaque.iter().position(|&known| known == expr).unwrap_or_else(|| {
            self.opaque.push(expr);
            self.opaque.len() - 1
        });
        Sum::of(Term::Opaque(index))
    }

    fn expr_of(&self, term: Term) -> AffineExpr {
        match term {
            Term::Dim(position) => AffineExpr::dim(position),
            Term::Symbol(position) => AffineExpr::symbol(position),
            Term::Opaque(index) => self.opaque[index],
        }
    }

    fn rebuild(&self, sum: &Sum) -> AffineExpr {
        let scaled = sum.terms.iter().map(|&(term, coefficient)| self.expr_of(term) * coefficient);
        scaled.reduce(|total, term| total + term).map_or(sum.constant.into(), |total| total + sum.constant)
    }

    /// A semi-affine sum is grouped by the position of each term's first variable. Compound terms go last.
    fn semi_affine_rank(&self, term: Term) -> (usize, u8, isize) {
        const LAST: (usize, u8, isize) = (usize::MAX, 0, 0);
        let (index, lhs, rhs) = match term {
            Term::Dim(position) => return (position, 0, 0),
            Term::Symbol(position) => return (position, 4, 0),
            Term::Opaque(index) => match self.opaque[index].kind() {
                ExprKind::Binary(_, lhs, rhs) => (index as isize, lhs.kind(), rhs.kind()),
                _ => return LAST,
            },
        };
        match (lhs, rhs) {
            (ExprKind::Dim(position), ExprKind::Constant(_)) => (position, 1, -index),
            (ExprKind::Dim(position), ExprKind::Symbol(other) | ExprKind::Dim(other)) => (position, 2, other as isize),
            (ExprKind::Symbol(position), ExprKind::Constant(_) | ExprKind::Symbol(_)) => (position, 3, index),
            _ => LAST,
        }
    }
}

/// A sum of scaled terms. A term is a dimension, a symbol, a quotient or a product of variables.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct LinearForm {
    pub terms: Vec<(AffineExpr, i64)>,
    pub constant: i64,
}

impl AffineExpr {
    /// Collects like terms and cancels common factors.
    pub fn simplify(self) -> AffineExpr {
        if !matches!(self.kind(), ExprKind::Binary(..)) {
            return self;
        }
        let expr = self.cancel_symbols();
        let mut flattener = Flattener::default();
        let Some(mut sum) = flattener.flatten(expr) else { return expr };
        let rebuilt = flattener.rebuild(&sum);
        if expr.is_pure_affine() || rebuilt == expr {
            return rebuilt;
        }
        sum.terms.sort_by_key(|&(term, _)| flattener.semi_affine_rank(term));
        flattener.rebuild(&sum)
    }

    /// `None` on overflow, for a divisor that is not positive, or if a term grows too large.
    pub fn linear_form(self) -> Option<LinearForm> {
        let mut flattener = Flattener::default();
        let sum = flattener.flatten(self)?;
        let terms = sum.terms.iter().map(|&(term, coefficient)| (flattener.expr_of(term), coefficient)).collect();
        Some(LinearForm { terms, constant: sum.constant })
    }

    /// Bounds on the value, from those that `variable` gives for each dimension and symbol.
    pub fn bounds(self, variable: &impl Fn(AffineExpr) -> Interval) -> Interval {
        match self.kind() {
            ExprKind::Constant(value) => Interval::point(value),
            ExprKind::Dim(_) | ExprKind::Symbol(_) => variable(self),
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Mul, ..) => self.linear_bounds(variable).unwrap_or_default(),
            ExprKind::Binary(op, lhs, rhs) => {
                let Some(divisor) = rhs.as_constant().filter(|&divisor| divisor > 0) else {
                    return Interval::default();
                };
                let inner = recurse(|| lhs.bounds(variable));
                let each = |op: BinaryOp| Interval {
                    lower: inner.lower.and_then(|bound| op.evaluate(bound, divisor)),
                    upper: inner.upper.and_then(|bound| op.evaluate(bound, divisor)),
                };
                let periods = each(BinaryOp::FloorDiv);
                let wraps = op == BinaryOp::Mod && (periods.lower.is_none() || periods.lower != periods.upper);
                if wraps { Interval { lower: Some(0), upper: Some(divisor - 1) } } else { each(op) }
            }
        }
    }

    fn linear_bounds(self, variable: &impl Fn(AffineExpr) -> Interval) -> Option<Interval> {
        let form = self.linear_form()?;
        let mut total = Interval::point(form.constant);
        for (term, coefficient) in form.terms {
            let is_variable = term.as_dim().or(term.as_symbol()).is_some();
            let Interval { lower, upper } = variable(is_variable.then_some(term)?);
            let (lower, upper) = if coefficient > 0 { (lower, upper) } else { (upper, lower) };
            let add = |total: Option<i64>, bound: Option<i64>| total?.checked_add(bound?.checked_mul(coefficient)?);
            total = Interval { lower: add(total.lower, lower), upper: add(total.upper, upper) };
        }
        Some(total)
    }

    /// Carries out divisions by a symbol that divides the dividend.
    fn cancel_symbols(self) -> AffineExpr {
        let ExprKind::Binary(op, lhs, rhs) = self.kind() else { return self };
        if self.is_pure_affine() {
            return self;
        }
        let (lhs, rhs) = recurse(|| (lhs.cancel_symbols(), rhs.cancel_symbols()));
        let quotient = || rhs.as_symbol().and_then(|_| lhs.exact_quotient(rhs, Some(op)));
        let cancelled = match op {
            BinaryOp::Add | BinaryOp::Mul => None,
            BinaryOp::Mod => (quotient().is_some() || lhs.is_rounded_down_to(rhs)).then(|| AffineExpr::constant(0)),
            BinaryOp::FloorDiv | BinaryOp::CeilDiv => quotient(),
        };
        cancelled.unwrap_or_else(|| AffineExpr::binary(op, lhs, rhs))
    }

    /// Whether this is `e - e mod step`.
    fn is_rounded_down_to(self, step: AffineExpr) -> bool {
        self.any(|part| {
            part.as_binary(BinaryOp::Mod).is_some_and(|(dividend, divisor)| {
                divisor == step && (self + part - dividend).linear_form().is_some_and(|rest| rest.is_zero())
            })
        })
    }

    /// `self / symbol`, if nothing remains. Two divisions that round the same way, `rounding`, commute.
    fn exact_quotient(self, symbol: AffineExpr, rounding: Option<BinaryOp>) -> Option<AffineExpr> {
        let divide = |part: AffineExpr, rounding| recurse(|| part.exact_quotient(symbol, rounding));
        match self.kind() {
            ExprKind::Constant(0) => Some(self),
            ExprKind::Symbol(_) if self == symbol => Some(AffineExpr::constant(1)),
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Mod), lhs, rhs) => {
                Some(AffineExpr::binary(op, divide(lhs, None)?, divide(rhs, None)?))
            }
            ExprKind::Binary(BinaryOp::Mul, lhs, rhs) => {
                divide(lhs, None).map(|lhs| lhs * rhs).or_else(|| Some(lhs * divide(rhs, None)?))
            }
            ExprKind::Binary(op, lhs, rhs) if rounding == Some(op) => {
                Some(AffineExpr::binary(op, divide(lhs, rounding)?, rhs))
            }
            _ => None,
        }
    }
}

impl LinearForm {
    pub fn is_zero(&self) -> bool {
        self.terms.is_empty() && self.constant == 0
    }
}
