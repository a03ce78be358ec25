//! Bounds on index values and on the sizes of tensors, drawn from the ops that define them.

pub mod extrema;
mod ops;
mod system;

use handhold_dialects::affine::{self, AppliedMap};
use handhold_dialects::common::Index;
use handhold_ir::affine::{AffineExpr, AffineMap, BinaryOp, ExprKind, Interval};
use handhold_ir::{DYNAMIC, Ir, OpId, ValueId, recurse};
pub(crate) use ops::{induction_range, register};
use system::System;
pub use system::Term;

use crate::build::{d, s};

/// The interface of an op that says something of its results or of the arguments of its blocks.
#[derive(Clone, Copy)]
pub struct Bounds {
    /// Gives what an index equals, or else has the facts assume what bounds it.
    pub value: fn(&mut Facts, OpId, ValueId) -> Option<Term>,
    /// Gives what the size of a dimension of the op's one result equals.
    pub size: fn(&mut Facts, OpId, usize) -> Option<Term>,
    /// Gives an earlier value that a tensor or memref has all its sizes from.
    pub same_sizes_as: fn(&Ir, OpId, ValueId) -> Option<ValueId>,
}

impl Bounds {
    /// What holds of an op without the interface: a result has the sizes of its init, if it has one.
    pub const DEFAULT: Bounds =
        Bounds { value: |_, _, _| None, size: |_, _, _| None, same_sizes_as: |ir, _, shaped| ir.tied_init(shaped) };

    fn of(ir: &Ir, op: OpId) -> &'static Bounds {
        ir.interface(op).unwrap_or(&Bounds::DEFAULT)
    }
}

/// A number that the IR computes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Quantity {
    Value(ValueId),
    /// The size of a dimension of a tensor or memref.
    Size(ValueId, usize),
}

impl Quantity {
    pub(crate) fn value(self) -> ValueId {
        let (Quantity::Value(value) | Quantity::Size(value, _)) = self;
        value
    }
}

/// What is known of some quantities. It looks at definitions as far as `is_free` lets it, and only so far.
pub struct Facts<'a> {
    pub ir: &'a Ir,
    is_free: &'a dyn Fn(Quantity) -> bool,
    /// `None` for an auxiliary variable, such as a quotient.
    variables: Vec<Option<Quantity>>,
    /// How many definitions lie between each variable and the question, and between that and the one being read.
    depths: Vec<usize>,
    depth: usize,
    quotients: Vec<(Term, i64, usize)>,
    system: System,
}

/// Keeps the cost of a question independent of the size of the payload.
const MOST_VARIABLES: usize = 48;

impl<'a> Facts<'a> {
    pub(crate) fn new(ir: &'a Ir) -> Self {
        Facts::stopping_at(ir, &|_| false)
    }

    /// The definitions of the quantities that `is_free` accepts are not looked at.
    pub(crate) fn stopping_at(ir: &'a Ir, is_free: &'a dyn Fn(Quantity) -> bool) -> Self {
        Facts {
            ir,
            is_free,
            variables: Vec::new(),
            depths: Vec::new(),
            depth: 0,
            quotients: Vec::new(),
            system: System::default(),
        }
    }

    pub fn index(&mut self, index: impl Into<Index>) -> Term {
        match index.into().folded(self.ir) {
            Index::Static(number) => Term::constant(number),
            Index::Dynamic(value) => {
                let map = self.ir.defined_by::<affine::Apply>(value).map(|apply| apply.map(self.ir));
                map.and_then(|map| map.as_constant())
                    .map_or_else(|| self.quantity(Quantity::Value(value)), Term::constant)
            }
        }
    }

    pub fn size(&mut self, shaped: ValueId, dim: usize) -> Term {
        self.quantity(Quantity::Size(shaped, dim))
    }

    /// `expr` of the operands of `applied`.
    pub(crate) fn expr(&mut self, expr: AffineExpr, applied: &AppliedMap) -> Term {
        self.flatten(expr, applied).unwrap_or_else(|| self.fresh(None))
    }

    /// Takes `large - small >= gap` as given.
    pub fn assume(&mut self, large: &Term, small: &Term, gap: i64) {
        if let Some(small) = small.combine(1, &Term::constant(gap), 1) {
            self.system.at_least(large, &small);
        }
    }

    /// Whether `large - small >= gap` always holds.
    pub(crate) fn proves(&self, large: &Term, small: &Term, gap: i64) -> bool {
        large.minus(small).and_then(|difference| self.range(&difference).lower).is_some_and(|least| least >= gap)
    }

    /// The system with a last variable that equals `term`, projected onto that and those that `keep` accepts.
    fn solve(&self, term: &Term, keep: impl Fn(Quantity) -> bool) -> (System, usize) {
        let (mut system, goal) = (self.system.clone(), self.variables.len());
        system.equal(&Term::variable(goal), term);
        (system.project(goal, |index| self.variables[index].is_some_and(&keep)), goal)
    }

    pub(crate) fn range(&self, term: &Term) -> Interval {
        if let Some(constant) = term.as_constant() {
            return Interval::point(constant);
        }
        let (system, goal) = self.solve(term, |_| false);
        let bounds =
            |sign: i64| system.0.iter().filter(move |row| row.get(goal) == sign).map(move |row| -sign * row.constant);
        if system.is_contradictory() {
            Interval::default()
        } else {
            Interval { lower: bounds(1).max(), upper: bounds(-1).min() }
        }
    }

    /// The one upper bound of `term` in terms of free quantities, which are the symbols of the expression.
    pub(crate) fn upper_bound(&self, term: &Term) -> Option<(AffineExpr, Vec<Quantity>)> {
        let (system, goal) = self.solve(term, self.is_free);
        let bounds = || system.0.iter().filter(|row| row.get(goal) < 0);
        let row =
            bounds().min_by_key(|row| row.coefficients.iter().filter(|&&coefficient| coefficient != 0).count())?;
        let mut used: Vec<usize> = (0..goal).filter(|&index| row.get(index) != 0).collect();
        used.sort_by_key(|&index| self.depths[index]);
        let terms = used.iter().enumerate().map(|(symbol, &index)| AffineExpr::symbol(symbol) * row.get(index));
        let sum = terms.fold(AffineExpr::constant(0), |sum, term| sum + term) + row.constant;
        Some((sum.floor_div(-row.get(goal)), used.into_iter().filter_map(|index| self.variables[index]).collect()))
    }

    fn fresh(&mut self, quantity: Option<Quantity>) -> Term {
        self.variables.push(quantity);
        self.depths.push(self.depth);
        Term::variable(self.variables.len() - 1)
    }

    fn quantity(&mut self, quantity: Quantity) -> Term {
        if let Quantity::Size(shaped, dim) = quantity
            && let Some(&size) = self.ir.ty(shaped).shape().get(dim).filter(|&&size| size != DYNAMIC)
        {
            return Term::constant(size);
        }
        if let Some(known) = self.variables.iter().position(|&known| known == Some(quantity)) {
            self.depths[known] = self.depths[known].min(self.depth);
            return Term::variable(known);
        }
        let own = self.fresh(Some(quantity));
        if self.variables.len() <= MOST_VARIABLES && !(self.is_free)(quantity) {
            self.depth += 1;
            let definition = self.definition(quantity);
            self.depth -= 1;
            definition.into_iter().for_each(|definition| self.system.equal(&own, &definition));
        }
        if let Quantity::Size(..) = quantity {
            self.system.at_least(&own, &Term::constant(0));
        }
        own
    }

    /// What `quantity` equals, by the op that defines it.
    fn definition(&mut self, quantity: Quantity) -> Option<Term> {
        let ir = self.ir;
        let op = ir.value_owner(quantity.value())?;
        match quantity {
            Quantity::Value(value) => (Bounds::of(ir, op).value)(self, op, value),
            // A `dim` may ask for a dimension that is not there.
            Quantity::Size(shaped, dim) if ir.ty(shaped).is_ranked() && dim >= ir.ty(shaped).rank() => None,
            Quantity::Size(shaped, dim) => match same_shape_source(ir, shaped) {
                Some(source) => Some(self.size(source, dim)),
                None => (Bounds::of(ir, op).size)(self, ir.defining_op(shaped)?, dim),
            },
        }
    }

    fn flatten(&mut self, expr: AffineExpr, applied: &AppliedMap) -> Option<Term> {
        let ExprKind::Binary(op, lhs, rhs) = expr.kind() else {
            return Some(
                self.index(expr.as_constant().map(Index::Static).or(applied.operand(expr).map(Index::Dynamic))?),
            );
        };
        let (lhs, rhs) = recurse(|| Some((self.flatten(lhs, applied)?, self.flatten(rhs, applied)?)))?;
        self.binary(op, lhs, rhs)
    }

    fn binary(&mut self, op: BinaryOp, lhs: Term, rhs: Term) -> Option<Term> {
        let scaled = |row: &Term, factor: &Term| row.combine(factor.as_constant()?, &Term::default(), 0);
        let divisor = rhs.as_constant().filter(|&divisor| divisor > 0);
        match op {
            BinaryOp::Add => lhs.combine(1, &rhs, 1),
            BinaryOp::Mul => scaled(&lhs, &rhs).or_else(|| scaled(&rhs, &lhs)),
            BinaryOp::FloorDiv => self.quotient(lhs, divisor?),
            BinaryOp::CeilDiv => self.quotient(lhs.combine(1, &Term::constant(divisor? - 1), 1)?, divisor?),
            BinaryOp::Mod => lhs.combine(1, &self.quotient(lhs.clone(), divisor?)?, -divisor?),
        }
    }

    fn quotient(&mut self, dividend: Term, divisor: i64) -> Option<Term> {
        if let Some(constant) = dividend.as_constant() {
            return Some(Term::constant(constant.div_euclid(divisor)));
        }
        let is_same = |(known, by, _): &&(Term, i64, usize)| {
            *by == divisor && known.minus(&dividend).and_then(|rest| rest.as_constant()) == Some(0)
        };
        if let Some(&(.., known)) = self.quotients.iter().find(is_same) {
            return Some(Term::variable(known));
        }
        let quotient = (self.variables.len() < 2 * MOST_VARIABLES).then(|| self.fresh(None))?;
        let remainder = dividend.combine(1, &quotient, -divisor)?;
        self.system.at_least(&remainder, &Term::constant(0));
        self.system.at_least(&Term::constant(divisor - 1), &remainder);
        self.quotients.push((dividend, divisor, self.variables.len() - 1));
        Some(quotient)
    }

    fn results(&mut self, applied: &AppliedMap) -> Vec<Term> {
        applied.map.results().iter().filter_map(|&result| self.flatten(result, applied)).collect()
    }
}

/// A value that `shaped` is sure to have the sizes of, such as the init that it is a new value of.
pub(crate) fn same_shape_source(ir: &Ir, shaped: ValueId) -> Option<ValueId> {
    let op = ir.value_owner(shaped)?;
    (Bounds::of(ir, op).same_sizes_as)(ir, op, shaped)
}

/// Whether `large - small >= gap` is known to hold.
pub(crate) fn exceeds_by(ir: &Ir, large: ValueId, small: ValueId, gap: i64) -> bool {
    let mut facts = Facts::new(ir);
    let (small, large) = (facts.index(small), facts.index(large));
    facts.proves(&large, &small, gap)
}

/// The greatest value that `index` can have, if that is known.
pub(crate) fn constant_upper_bound(ir: &Ir, index: Index) -> Option<i64> {
    let mut facts = Facts::new(ir);
    let term = facts.index(index);
    facts.range(&term).upper
}

/// Whether `offset` is known to be a multiple of `factor`.
pub(crate) fn is_multiple(ir: &Ir, offset: Index, factor: Index) -> bool {
    let rest = AppliedMap::with_indices(AffineMap::new(1, 1, [d(0).modulo(s(0))]), &[offset, factor]).composed(ir);
    let mut facts = Facts::new(ir);
    let rest = facts.expr(rest.map.results()[0], &rest);
    let steps_by_multiples = |variable: ValueId| {
        let [lower, _, step] = induction_range(ir, ir.value_owner(variable)?, variable)?;
        Some(lower.is(ir, 0) && step.constant(ir)?.checked_rem(factor.constant(ir)?)? == 0)
    };
    facts.range(&rest).upper == Some(0) || offset.as_value().and_then(steps_by_multiples) == Some(true)
}

/// How often each dimension runs, where that is known.
pub(crate) fn trip_counts(ir: &Ir, [lower, upper, step]: &[Vec<Index>; 3]) -> Vec<Option<u64>> {
    let count = |dim: usize| {
        if lower[dim] == upper[dim] {
            return Some(0);
        }
        let (span, step) = (
            upper[dim].constant(ir)?.checked_sub(lower[dim].constant(ir)?)?,
            step[dim].constant(ir).filter(|&step| step > 0)?,
        );
        Some((span.max(0) as u64).div_ceil(step as u64))
    };
    (0..lower.len()).map(count).collect()
}
