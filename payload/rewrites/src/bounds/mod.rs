//! Bounds on index values and on the sizes of tensors, drawn from the ops that define them.

pub mod extrema;
mod system;

use handhold_dialects::affine::{self, AppliedMap};
use handhold_dialects::common::{Index, Slice};
use handhold_dialects::{arith, memref, scf, tensor};
use handhold_ir::affine::{AffineExpr, BinaryOp, ExprKind, Interval};
use handhold_ir::{DYNAMIC, Ir, OpId, ValueId, recurse};
use system::{Row, System};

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

/// A sum of quantities, in the [`Facts`] that made it.
#[derive(Clone, Debug)]
pub struct Term(Row);

/// What is known of some quantities. It looks at definitions as far as `is_free` lets it, and only so far.
pub struct Facts<'a> {
    ir: &'a Ir,
    is_free: &'a dyn Fn(Quantity) -> bool,
    /// `None` for an auxiliary variable, such as a quotient.
    variables: Vec<Option<Quantity>>,
    /// How many definitions lie between each variable and the question, and between that and the one being read.
    depths: Vec<usize>,
    depth: usize,
    quotients: Vec<(Row, i64, usize)>,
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
        Term(self.row(index.into()))
    }

    pub(crate) fn size(&mut self, shaped: ValueId, dim: usize) -> Term {
        Term(self.quantity(Quantity::Size(shaped, dim)))
    }

    /// `expr` of the operands of `applied`.
    pub(crate) fn expr(&mut self, expr: AffineExpr, applied: &AppliedMap) -> Term {
        Term(self.flatten(expr, applied).unwrap_or_else(|| self.fresh(None)))
    }

    /// Takes `large - small >= gap` as given.
    pub fn assume(&mut self, large: &Term, small: &Term, gap: i64) {
        if let Some(small) = small.0.combine(1, &Row::constant(gap), 1) {
            self.system.at_least(&large.0, &small);
        }
    }

    /// Whether `large - small >= gap` always holds.
    pub(crate) fn proves(&self, large: &Term, small: &Term, gap: i64) -> bool {
        large
            .0
            .minus(&small.0)
            .and_then(|difference| self.range(&Term(difference)).lower)
            .is_some_and(|least| least >= gap)
    }

    /// The system with a last variable that equals `term`, projected onto that and those that `keep` accepts.
    fn solve(&self, term: &Term, keep: impl Fn(Quantity) -> bool) -> (System, usize) {
        let (mut system, goal) = (self.system.clone(), self.variables.len());
        system.equal(&Row::variable(goal), &term.0);
        (system.project(goal, |index| self.variables[index].is_some_and(&keep)), goal)
    }

    pub(crate) fn range(&self, term: &Term) -> Interval {
        if let Some(constant) = term.0.as_constant() {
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

    fn fresh(&mut self, quantity: Option<Quantity>) -> Row {
        self.variables.push(quantity);
        self.depths.push(self.depth);
        Row::variable(self.variables.len() - 1)
    }

    fn row(&mut self, index: Index) -> Row {
        match index.folded(self.ir) {
            Index::Static(number) => Row::constant(number),
            Index::Dynamic(value) => {
                let map = self.ir.defined_by::<affine::Apply>(value).map(|apply| apply.map(self.ir));
                map.and_then(|map| map.as_constant())
                    .map_or_else(|| self.quantity(Quantity::Value(value)), Row::constant)
            }
        }
    }

    fn quantity(&mut self, quantity: Quantity) -> Row {
        if let Quantity::Size(shaped, dim) = quantity
            && let Some(&size) = self.ir.ty(shaped).shape().get(dim).filter(|&&size| size != DYNAMIC)
        {
            return Row::constant(size);
        }
        if let Some(known) = self.variables.iter().position(|&known| known == Some(quantity)) {
            self.depths[known] = self.depths[known].min(self.depth);
            return Row::variable(known);
        }
        let own = self.fresh(Some(quantity));
        if self.variables.len() <= MOST_VARIABLES && !(self.is_free)(quantity) {
            self.depth += 1;
            let definition = match quantity {
                Quantity::Value(value) => self.define_value(value, &own),
                Quantity::Size(shaped, dim) => self.define_size(shaped, dim),
            };
            self.depth -= 1;
            definition.into_iter().for_each(|definition| self.system.equal(&own, &definition));
        }
        if let Quantity::Size(..) = quantity {
            self.system.at_least(&own, &Row::constant(0));
        }
        own
    }

    fn flatten(&mut self, expr: AffineExpr, applied: &AppliedMap) -> Option<Row> {
        let ExprKind::Binary(op, lhs, rhs) = expr.kind() else {
            return Some(
                self.row(expr.as_constant().map(Index::Static).or(applied.operand(expr).map(Index::Dynamic))?),
            );
        };
        let (lhs, rhs) = recurse(|| Some((self.flatten(lhs, applied)?, self.flatten(rhs, applied)?)))?;
        self.binary(op, lhs, rhs)
    }

    fn binary(&mut self, op: BinaryOp, lhs: Row, rhs: Row) -> Option<Row> {
        let scaled = |row: &Row, factor: &Row| row.combine(factor.as_constant()?, &Row::default(), 0);
        let divisor = rhs.as_constant().filter(|&divisor| divisor > 0);
        match op {
            BinaryOp::Add => lhs.combine(1, &rhs, 1),
            BinaryOp::Mul => scaled(&lhs, &rhs).or_else(|| scaled(&rhs, &lhs)),
            BinaryOp::FloorDiv => self.quotient(lhs, divisor?),
            BinaryOp::CeilDiv => self.quotient(lhs.combine(1, &Row::constant(divisor? - 1), 1)?, divisor?),
            BinaryOp::Mod => lhs.combine(1, &self.quotient(lhs.clone(), divisor?)?, -divisor?),
        }
    }

    fn quotient(&mut self, dividend: Row, divisor: i64) -> Option<Row> {
        if let Some(constant) = dividend.as_constant() {
            return Some(Row::constant(constant.div_euclid(divisor)));
        }
        let is_same = |(known, by, _): &&(Row, i64, usize)| {
            *by == divisor && known.minus(&dividend).and_then(|rest| rest.as_constant()) == Some(0)
        };
        if let Some(&(.., known)) = self.quotients.iter().find(is_same) {
            return Some(Row::variable(known));
        }
        let quotient = Some(()).filter(|()| self.variables.len() < 2 * MOST_VARIABLES).map(|()| self.fresh(None))?;
        let remainder = dividend.combine(1, &quotient, -divisor)?;
        self.system.at_least(&remainder, &Row::constant(0));
        self.system.at_least(&Row::constant(divisor - 1), &remainder);
        self.quotients.push((dividend, divisor, self.variables.len() - 1));
        Some(quotient)
    }

    fn results(&mut self, applied: &AppliedMap) -> Vec<Row> {
        applied.map.results().iter().filter_map(|&result| self.flatten(result, applied)).collect()
    }

    /// Gives what `value` equals, or else adds what bounds `own`, its variable.
    fn define_value(&mut self, value: ValueId, own: &Row) -> Option<Row> {
        let ir = self.ir;
        let Some(op) = ir.defining_op(value) else { return self.bound_induction_var(value, own).and(None) };
        let operand = |number: usize| Index::Dynamic(ir.operands(op)[number]);
        if ir.is::<affine::Apply>(op) {
            return self.results(&AppliedMap::of(ir, op)).pop();
        }
        if ir.is::<affine::Min>(op) || ir.is::<affine::Max>(op) {
            for bound in self.results(&AppliedMap::of(ir, op)) {
                if ir.is::<affine::Min>(op) {
                    self.system.at_least(&bound, own)
                } else {
                    self.system.at_least(own, &bound)
                }
            }
            return None;
        }
        if ir.is::<tensor::Dim>(op) || ir.is::<memref::Dim>(op) {
            return Some(self.quantity(Quantity::Size(ir.operands(op)[0], operand(1).constant(ir)?.try_into().ok()?)));
        }
        let is_arithmetic = ir.is::<arith::AddI>(op) || ir.is::<arith::SubI>(op) || ir.is::<arith::MulI>(op);
        let (lhs, rhs) =
            (is_arithmetic && ir.ty(value).is_index()).then(|| (self.row(operand(0)), self.row(operand(1))))?;
        if ir.is::<arith::SubI>(op) {
            lhs.minus(&rhs)
        } else {
            self.binary(if ir.is::<arith::AddI>(op) { BinaryOp::Add } else { BinaryOp::Mul }, lhs, rhs)
        }
    }

    fn bound_induction_var(&mut self, value: ValueId, own: &Row) -> Option<()> {
        let (ir, op) = (self.ir, self.ir.value_owner(value)?);
        if let Some(affine) = affine::For::of_induction_var(ir, value) {
            let lower = self.results(&AppliedMap::new(affine.lower_map(ir), affine.lower(ir)));
            let upper = self.results(&AppliedMap::new(affine.upper_map(ir), affine.upper(ir)));
            lower.into_iter().for_each(|lower| self.system.at_least(own, &lower));
            upper.into_iter().for_each(|upper| self.assume(&Term(upper), &Term(own.clone()), 1));
            return Some(());
        }
        let [lower, upper, step] = induction_range(ir, op, value)?.map(|bound| self.row(bound));
        self.system.at_least(own, &lower);
        self.assume(&Term(upper), &Term(own.clone()), 1);
        let (step, trips) = (step.as_constant().filter(|&step| step > 1)?, self.fresh(None));
        self.system.equal(own, &lower.combine(1, &trips, step)?);
        Some(())
    }

    fn define_size(&mut self, shaped: ValueId, dim: usize) -> Option<Row> {
        let ir = self.ir;
        if let Some(source) = same_shape_source(ir, shaped) {
            return Some(self.quantity(Quantity::Size(source, dim)));
        }
        let op = ir.defining_op(shaped)?;
        if let Some(pad) = ir.cast::<tensor::Pad>(op) {
            let size = self.quantity(Quantity::Size(pad.source(ir), dim));
            return size.combine(1, &self.row(pad.low_padding(ir)[dim]), 1)?.combine(
                1,
                &self.row(pad.high_padding(ir)[dim]),
                1,
            );
        }
        let sizes = match ir.name(op) {
            "tensor.empty" | "tensor.generate" | "memref.alloc" | "memref.alloca" => {
                Index::join(ir.ty(shaped).shape(), ir.field_values(op, "dynamic_sizes"))
            }
            "tensor.expand_shape" => tensor::ExpandShape(op).sizes(ir),
            "tensor.extract_slice" | "memref.subview" => {
                let nth_dynamic = ir.ty(shaped).shape().get(..dim)?.iter().filter(|&&size| size == DYNAMIC).count();
                return Some(self.row((*Index::values(&Slice::of(ir, op).sizes).get(nth_dynamic)?).into()));
            }
            _ => return None,
        };
        Some(self.row(*sizes.get(dim)?))
    }
}

/// The lower bound, upper bound and step of the induction variable `value` of the `scf` loop `op`.
pub(crate) fn induction_range(ir: &Ir, op: OpId, value: ValueId) -> Option<[Index; 3]> {
    let position = ir.loop_arguments(op).0.iter().position(|&variable| variable == value)?;
    if let Some(forall) = ir.cast::<scf::Forall>(op) {
        return Some(forall.bounds(ir).map(|list| list[position]));
    }
    let is_signed_loop =
        ir.is::<scf::Parallel>(op) || ir.cast::<scf::For>(op).is_some_and(|sequential| !sequential.unsigned(ir));
    is_signed_loop.then(|| ["lower", "upper", "step"].map(|field| ir.field_values(op, field)[position].into()))
}

/// A value that `shaped` is sure to have the sizes of: the source of a cast, or the init that it is a new value of.
pub(crate) fn same_shape_source(ir: &Ir, shaped: ValueId) -> Option<ValueId> {
    let op = ir.value_owner(shaped)?;
    if let Some(sequential) = ir.cast::<scf::For>(op) {
        let number = ir
            .result_number(shaped)
            .or_else(|| sequential.iter_args(ir).iter().position(|&carried| carried == shaped))?;
        let updated = |&value: &ValueId| ir.defining_op(value).and_then(|_| recurse(|| same_shape_source(ir, value)));
        let mut history = std::iter::successors(sequential.yielded(ir).get(number).copied(), updated).take(1 << 12);
        return history.any(|value| value == sequential.iter_args(ir)[number]).then(|| sequential.inits(ir)[number]);
    }
    match ir.name(op) {
        "tensor.cast" | "memref.cast" => Some(ir.operands(op)[0]).filter(|&source| ir.ty(source).is_ranked()),
        "scf.forall" => ir.tied_init(shaped).or_else(|| ir.loop_init_of(shaped)),
        _ => ir.tied_init(shaped),
    }
}

/// The greatest value that `index` can have, if that is known.
pub(crate) fn constant_upper_bound(ir: &Ir, index: Index) -> Option<i64> {
    let mut facts = Facts::new(ir);
    let term = facts.index(index);
    facts.range(&term).upper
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
