//! Affine expressions, maps and integer sets.

use crate::intern::{Interner, identity_by_address};

#[derive(Clone, Copy, Debug)]
pub struct AffineExpr(&'static ExprKind);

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

#[derive(Clone, Copy, Debug)]
pub struct AffineMap(&'static MapData);

#[derive(PartialEq, Eq, Hash, Debug)]
struct MapData {
    dims: usize,
    symbols: usize,
    results: Box<[AffineExpr]>,
}

/// The points at which each result of `constraints` is zero (where `equalities` says so) or not negative.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct IntegerSet {
    pub constraints: AffineMap,
    pub equalities: Box<[bool]>,
}

identity_by_address!(AffineExpr);
identity_by_address!(AffineMap);

impl AffineExpr {
    /// The expression exactly as given, with nothing simplified.
    pub fn new(kind: ExprKind) -> AffineExpr {
        static EXPRS: Interner<ExprKind> = Interner::new();
        AffineExpr(EXPRS.intern(kind))
    }

    pub fn kind(self) -> ExprKind {
        *self.0
    }
}

impl AffineMap {
    pub fn new(dims: usize, symbols: usize, results: impl IntoIterator<Item = AffineExpr>) -> AffineMap {
        static MAPS: Interner<MapData> = Interner::new();
        AffineMap(MAPS.intern(MapData { dims, symbols, results: results.into_iter().collect() }))
    }

    pub fn dims(self) -> usize {
        self.0.dims
    }

    pub fn symbols(self) -> usize {
        self.0.symbols
    }

    pub fn results(self) -> &'static [AffineExpr] {
        &self.0.results
    }
}
