//! Systems of linear inequalities over the integers, and their projection by Fourier-Motzkin elimination.
//!
//! Whatever overflows or grows too large is dropped. That only loosens the system, so every bound stays true.

use smallvec::SmallVec;

/// `constant + Σ coefficients[i] * x[i]`. Missing coefficients are 0.
/// The variables are those of the [`Facts`](super::Facts) that made it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Default, Debug)]
pub struct Term {
    pub(super) coefficients: SmallVec<[i64; 8]>,
    pub(super) constant: i64,
}

impl Term {
    pub(super) fn constant(constant: i64) -> Term {
        Term { coefficients: SmallVec::new(), constant }
    }

    pub(super) fn variable(index: usize) -> Term {
        Term { coefficients: (0..=index).map(|other| i64::from(other == index)).collect(), constant: 0 }
    }

    pub(super) fn get(&self, index: usize) -> i64 {
        self.coefficients.get(index).copied().unwrap_or(0)
    }

    pub(super) fn as_constant(&self) -> Option<i64> {
        self.coefficients.iter().all(|&coefficient| coefficient == 0).then_some(self.constant)
    }

    /// `self * own + other * factor`
    pub(super) fn combine(&self, own: i64, other: &Term, factor: i64) -> Option<Term> {
        let mix =
            |a: i64, b: i64| a.checked_mul(own)?.checked_add(b.checked_mul(factor)?).filter(|&sum| sum != i64::MIN);
        let width = self.coefficients.len().max(other.coefficients.len());
        let mut coefficients = SmallVec::with_capacity(width);
        for index in 0..width {
            coefficients.push(mix(self.get(index), other.get(index))?);
        }
        Some(Term { coefficients, constant: mix(self.constant, other.constant)? })
    }

    /// `None` if a coefficient overflows.
    pub fn plus(&self, other: &Term) -> Option<Term> {
        self.combine(1, other, 1)
    }

    pub fn minus(&self, other: &Term) -> Option<Term> {
        self.combine(1, other, -1)
    }

    /// The same inequality in lowest terms, with the constant rounded down as integers allow.
    fn tightened(mut self) -> Term {
        let divisor = self
            .coefficients
            .iter()
            .fold(0, |divisor, &coefficient| handhold_ir::affine::gcd(divisor, coefficient))
            .max(1);
        if divisor > 1 {
            self.coefficients.iter_mut().for_each(|coefficient| *coefficient /= divisor);
            self.constant = self.constant.div_euclid(divisor);
        }
        self.coefficients.truncate(self.coefficients.iter().rposition(|&last| last != 0).map_or(0, |last| last + 1));
        self
    }
}

/// Terms that are all at least 0.
#[derive(Clone, Default, Debug)]
pub(super) struct System(pub(super) Vec<Term>);

impl System {
    pub(super) fn at_least(&mut self, large: &Term, small: &Term) {
        self.0.extend(large.minus(small).map(Term::tightened));
    }

    pub(super) fn equal(&mut self, a: &Term, b: &Term) {
        self.at_least(a, b);
        self.at_least(b, a);
    }

    /// What follows for the variables that `keep` accepts, among the first `count`.
    pub(super) fn project(mut self, count: usize, keep: impl Fn(usize) -> bool) -> System {
        let mut pending: Vec<usize> = (0..count).filter(|&index| !keep(index)).collect();
        let cost = |system: &System, index: usize| {
            let sign = |sign: i64| system.0.iter().filter(|row| row.get(index).signum() == sign).count();
            let is_inexact = system.0.iter().any(|row| row.get(index).abs() > 1);
            (is_inexact, sign(1) * sign(-1))
        };
        while let Some(position) = (0..pending.len()).min_by_key(|&position| cost(&self, pending[position])) {
            self = self.eliminate(pending.swap_remove(position));
        }
        self
    }

    fn eliminate(self, index: usize) -> System {
        const MOST_ROWS: usize = 512;
        let mut rows = self.0;
        let involved: Vec<Term> = rows.extract_if(.., |row| row.get(index) != 0).collect();
        for lower in involved.iter().filter(|row| row.get(index) > 0) {
            let cancel = |upper: &Term| lower.combine(-upper.get(index), upper, lower.get(index));
            rows.extend(involved.iter().filter(|row| row.get(index) < 0).filter_map(cancel).map(Term::tightened));
        }
        rows.retain(|row| row.as_constant().is_none_or(|constant| constant < 0));
        rows.sort_unstable();
        rows.dedup_by(|looser, tighter| looser.coefficients == tighter.coefficients);
        rows.truncate(MOST_ROWS);
        System(rows)
    }

    /// Whether it holds a row that can never be met.
    pub(super) fn is_contradictory(&self) -> bool {
        self.0.iter().any(|row| row.as_constant().is_some_and(|constant| constant < 0))
    }
}
