//! Affine maps, integer sets and permutations.

use std::sync::OnceLock;

use super::{AffineExpr, ExprKind};
use crate::intern::{Interner, identity_by_address};

#[derive(Clone, Copy, Debug)]
pub struct AffineMap(&'static MapData);

identity_by_address!(AffineMap);

#[derive(PartialEq, Eq, Hash, Debug)]
struct MapData {
    dims: usize,
    symbols: usize,
    results: smallvec::SmallVec<[AffineExpr; 4]>,
}

/// The points at which each result of `constraints` is zero (where `equalities` says so) or not negative.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct IntegerSet {
    pub constraints: AffineMap,
    pub equalities: Box<[bool]>,
}

impl AffineMap {
    pub fn new(dims: usize, symbols: usize, results: impl IntoIterator<Item = AffineExpr>) -> AffineMap {
        static MAPS: Interner<MapData> = Interner::new();
        AffineMap(MAPS.intern(MapData { dims, symbols, results: results.into_iter().collect() }))
    }

    /// The map with just as many dimensions and symbols as `results` need.
    pub fn infer(results: &[AffineExpr]) -> AffineMap {
        let (mut dims, mut symbols) = (0, 0);
        for result in results {
            result.walk(&mut |part| match part.kind() {
                ExprKind::Dim(position) => dims = dims.max(position + 1),
                ExprKind::Symbol(position) => symbols = symbols.max(position + 1),
                _ => {}
            });
        }
        AffineMap::new(dims, symbols, results.iter().copied())
    }

    /// The map from `dims` dimensions to those at `positions`.
    pub fn projection(dims: usize, positions: impl IntoIterator<Item = usize>) -> AffineMap {
        AffineMap::new(dims, 0, positions.into_iter().map(AffineExpr::dim))
    }

    pub fn identity(dims: usize) -> AffineMap {
        static COMMON: [OnceLock<AffineMap>; 8] = [const { OnceLock::new() }; 8];
        let intern = || AffineMap::projection(dims, 0..dims);
        COMMON.get(dims).map_or_else(intern, |known| *known.get_or_init(intern))
    }

    /// The map from `dims` dimensions to the last `results` of them.
    pub fn minor_identity(dims: usize, results: usize) -> AffineMap {
        AffineMap::projection(dims, dims.saturating_sub(results)..dims)
    }

    /// `() -> (value)`
    pub fn constant(value: i64) -> AffineMap {
        AffineMap::new(0, 0, [AffineExpr::constant(value)])
    }

    pub fn dims(self) -> usize {
        self.0.dims
    }

    pub fn symbols(self) -> usize {
        self.0.symbols
    }

    pub fn inputs(self) -> usize {
        self.dims() + self.symbols()
    }

    pub fn results(self) -> &'static [AffineExpr] {
        &self.0.results
    }

    pub fn with_results(self, results: impl IntoIterator<Item = AffineExpr>) -> AffineMap {
        AffineMap::new(self.dims(), self.symbols(), results)
    }

    pub fn map_results(self, change: impl FnMut(AffineExpr) -> AffineExpr) -> AffineMap {
        self.with_results(self.results().iter().copied().map(change))
    }

    /// The value of a map with one result, if that is a constant.
    pub fn as_constant(self) -> Option<i64> {
        if let [only] = self.results() { only.as_constant() } else { None }
    }

    pub fn is_identity(self) -> bool {
        self.dims() == self.results().len() && self.ends_with_its_dims()
    }

    pub fn is_minor_identity(self) -> bool {
        self.symbols() == 0 && self.ends_with_its_dims()
    }

    fn ends_with_its_dims(self) -> bool {
        let Some(first) = self.dims().checked_sub(self.results().len()) else { return false };
        self.results().iter().zip(first..).all(|(result, position)| result.as_dim() == Some(position))
    }

    /// The dimension that each result is, if each is one.
    pub fn dim_positions(self) -> Option<Vec<usize>> {
        self.results().iter().map(|result| result.as_dim()).collect()
    }

    /// The first result that is exactly the dimension `dim`.
    pub fn result_of_dim(self, dim: usize) -> Option<usize> {
        self.results().iter().position(|result| result.as_dim() == Some(dim))
    }

    pub fn is_permutation(self) -> bool {
        self.dims() == self.results().len() && self.is_projected_permutation()
    }

    /// Whether the results are distinct dimensions.
    pub fn is_projected_permutation(self) -> bool {
        self.results().iter().all(|result| result.as_dim().is_some()) && self.is_projected_permutation_with_zeros()
    }

    /// Whether the results are distinct dimensions or the constant 0.
    pub fn is_projected_permutation_with_zeros(self) -> bool {
        let mut seen: smallvec::SmallVec<[bool; 16]> = smallvec::smallvec![false; self.dims()];
        let mut is_fresh = |result: &AffineExpr| match result.kind() {
            ExprKind::Dim(position) => seen.get_mut(position).is_some_and(|seen| !std::mem::replace(seen, true)),
            kind => kind == ExprKind::Constant(0),
        };
        self.symbols() == 0 && self.results().len() <= self.dims() && self.results().iter().all(&mut is_fresh)
    }

    /// `self` applied to the results of `inner`. The symbols of `inner` follow those of `self`.
    pub fn compose(self, inner: AffineMap) -> AffineMap {
        let inputs: Vec<_> = inner.results().iter().map(|result| result.shift(0, self.symbols())).collect();
        self.substitute(&inputs, &[], inner.dims(), self.symbols() + inner.symbols())
    }

    /// Applies [`AffineExpr::substitute`] to each result, giving a map with the stated numbers of inputs.
    pub fn substitute(self, dims: &[AffineExpr], symbols: &[AffineExpr], new_dims: usize, new_symbols: usize) -> Self {
        AffineMap::new(new_dims, new_symbols, self.results().iter().map(|result| result.substitute(dims, symbols)))
    }

    /// For each dimension and then each symbol, whether a result uses it.
    pub fn used_inputs(self) -> Vec<bool> {
        let mut used = vec![false; self.inputs()];
        for result in self.results() {
            result.walk(&mut |part| {
                if let Some(used) = self.input_position(part).and_then(|position| used.get_mut(position)) {
                    *used = true;
                }
            });
        }
        used
    }

    /// Where a dimension or symbol stands among the inputs.
    pub fn input_position(self, variable: AffineExpr) -> Option<usize> {
        variable.as_dim().or_else(|| Some(self.dims() + variable.as_symbol()?))
    }

    /// Keeps the inputs (dimensions, then symbols) at the positions that `keep` accepts; the others become 0.
    pub fn retain_inputs(self, keep: impl Fn(usize) -> bool) -> AffineMap {
        let renumber = |positions: std::ops::Range<usize>, variable: fn(usize) -> AffineExpr| {
            let mut kept = 0;
            let new: Vec<_> = positions
                .map(|position| {
                    kept += usize::from(keep(position));
                    if keep(position) { variable(kept - 1) } else { AffineExpr::constant(0) }
                })
                .collect();
            (new, kept)
        };
        let (dims, dim_count) = renumber(0..self.dims(), AffineExpr::dim);
        let (symbols, symbol_count) = renumber(self.dims()..self.inputs(), AffineExpr::symbol);
        self.substitute(&dims, &symbols, dim_count, symbol_count)
    }

    /// The results at `inputs`: dimensions, then symbols.
    pub fn evaluate(self, inputs: &[i64]) -> Option<Vec<i64>> {
        let (dims, symbols) = inputs.split_at_checked(self.dims())?;
        self.results().iter().map(|result| result.evaluate(dims, symbols)).collect()
    }

    pub fn simplify(self) -> AffineMap {
        self.map_results(AffineExpr::simplify)
    }
}

/// Whether `order` holds each of `0..order.len()` once.
pub fn is_permutation(order: &[i64]) -> bool {
    let mut sorted = order.to_vec();
    sorted.sort_unstable();
    sorted.into_iter().eq(0..order.len() as i64)
}

/// The list whose element `i` is `items[order[i]]`. `order` must be a permutation of the positions of `items`.
pub fn permute<T: Clone>(items: &[T], order: &[i64]) -> Vec<T> {
    order.iter().map(|&position| items[position as usize].clone()).collect()
}

pub fn invert_permutation(order: &[i64]) -> Vec<i64> {
    let mut inverse: Vec<i64> = (0..order.len() as i64).collect();
    inverse.sort_by_key(|&position| order[position as usize]);
    inverse
}
