//! Simplifications of a map that rest on what is known of its operands: constants, and the ranges of affine loops.

use handhold_ir::affine::{AffineExpr, BinaryOp, ExprKind, Interval};
use handhold_ir::{Ir, recurse};

use super::{AppliedMap, For};

impl AppliedMap {
    fn loop_of(&self, ir: &Ir, variable: AffineExpr) -> Option<For> {
        For::of_induction_var(ir, self.operand(variable)?)
    }

    fn range(&self, ir: &Ir, expr: AffineExpr) -> Interval {
        expr.bounds(&|variable| {
            let Some(source) = self.loop_of(ir, variable) else {
                return self
                    .operand(variable)
                    .and_then(|value| ir.constant_int(value))
                    .map(Interval::point)
                    .unwrap_or_default();
            };
            let (lower, step) = (source.lower_map(ir).as_constant(), source.step(ir));
            let last = source.upper_map(ir).as_constant().and_then(|upper| upper.checked_sub(1));
            let overshoot = |last: i64| lower.and_then(|lower| last.checked_sub(lower)).map_or(0, |span| span % step);
            Interval { lower, upper: last.map(|last| last - overshoot(last)) }
        })
    }

    fn is_multiple(&self, ir: &Ir, expr: AffineExpr, factor: i64) -> bool {
        let steps_by_it = |source: For| {
            source.step(ir) % factor == 0
                && source.lower_map(ir).results().iter().all(|bound| bound.is_multiple_of(factor))
        };
        expr.is_multiple_of(factor) || (expr.as_dim().is_some() && self.loop_of(ir, expr).is_some_and(steps_by_it))
    }

    /// Whether `expr` is a constant or an induction variable that lies in `0..limit`.
    fn is_below(&self, ir: &Ir, expr: AffineExpr, limit: i64) -> bool {
        let Interval { lower, upper } = self.range(ir, expr);
        !matches!(expr.kind(), ExprKind::Binary(..)) && lower >= Some(0) && upper.is_some_and(|upper| upper < limit)
    }

    fn narrow(&self, ir: &Ir, expr: AffineExpr) -> AffineExpr {
        let ExprKind::Binary(op, lhs, rhs) = expr.kind() else { return expr };
        let expr = recurse(|| AffineExpr::binary(op, self.narrow(ir, lhs), self.narrow(ir, rhs)));
        match expr.kind() {
            ExprKind::Binary(op @ (BinaryOp::FloorDiv | BinaryOp::CeilDiv | BinaryOp::Mod), lhs, rhs) => {
                let divisor = rhs.as_constant().filter(|&divisor| divisor > 0);
                divisor.and_then(|divisor| self.narrow_division(ir, op, lhs, divisor)).unwrap_or(expr)
            }
            _ => expr,
        }
    }

    fn narrow_division(&self, ir: &Ir, op: BinaryOp, dividend: AffineExpr, divisor: i64) -> Option<AffineExpr> {
        if let Interval { lower: Some(lower), upper: Some(upper) } = self.range(ir, dividend) {
            if op == BinaryOp::Mod && lower >= 0 && upper < divisor {
                return Some(dividend);
            }
            if op != BinaryOp::Mod && op.evaluate(lower, divisor) == op.evaluate(upper, divisor) {
                return op.evaluate(lower, divisor).map(AffineExpr::constant);
            }
        }
        // `dividend` may be `coarse + fine`, where `fine` is less than a number that divides `coarse` and `divisor`.
        let parts =
            dividend.as_binary(BinaryOp::Add).into_iter().flat_map(|(left, right)| [(left, right), (right, left)]);
        for (coarse, fine) in parts {
            let unit = self.loop_of(ir, coarse).map_or(coarse.known_divisor(), |source| source.step(ir));
            if unit > 0 && self.is_multiple(ir, coarse, unit) && self.is_below(ir, fine, unit) {
                return match op {
                    BinaryOp::FloorDiv if divisor % unit == 0 => Some(coarse.floor_div(divisor)),
                    BinaryOp::Mod if unit % divisor == 0 => Some(fine.modulo(divisor)),
                    _ => None,
                };
            }
        }
        let is_zero = (op == BinaryOp::FloorDiv && self.is_below(ir, dividend, divisor))
            || (op == BinaryOp::Mod && self.is_multiple(ir, dividend, divisor));
        is_zero.then(|| AffineExpr::constant(0))
    }

    /// Drops the divisions and remainders whose outcome the operands' ranges decide.
    pub fn narrowed(self, ir: &Ir) -> AppliedMap {
        if self.operands.is_empty() {
            return self;
        }
        AppliedMap { map: self.map.map_results(|result| self.narrow(ir, result)), ..self }
    }

    /// For a minimum or a maximum, as `pick` says: drops each result that repeats another or never beats it.
    pub(crate) fn without_redundant_results(self, ir: &Ir, pick: fn(i64, i64) -> i64) -> AppliedMap {
        let ranges: Vec<Interval> = self.map.results().iter().map(|&result| self.range(ir, result)).collect();
        // The value that a result is sure to reach, and the best that it may.
        let ends =
            |range: Interval| if pick(0, 1) == 0 { (range.upper, range.lower) } else { (range.lower, range.upper) };
        let is_beaten = |own: usize| {
            (0..ranges.len()).filter(|&other| other != own).any(|other| {
                match ends(ranges[other]).0.zip(ends(ranges[own]).1) {
                    Some((sure, best)) if sure == best => other < own || ranges[other].lower != ranges[other].upper,
                    Some((sure, best)) => pick(sure, best) == sure,
                    None => false,
                }
            })
        };
        let mut kept = Vec::new();
        for (number, &result) in self.map.results().iter().enumerate() {
            let point = ranges[number].lower.filter(|_| ranges[number].lower == ranges[number].upper);
            let result = point.map_or(result, AffineExpr::constant);
            if (self.operands.is_empty() || !is_beaten(number)) && !kept.contains(&result) {
                kept.push(result);
            }
        }
        if kept.is_empty() { self } else { AppliedMap { map: self.map.with_results(kept), ..self } }
    }
}
