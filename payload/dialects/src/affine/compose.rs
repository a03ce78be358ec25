//! An affine map together with its operands, and the normal form of the pair.

use handhold_ir::affine::{AffineExpr, AffineMap};
use handhold_ir::{Ir, OpId, ValueId};
use smallvec::SmallVec;

use super::scope::{is_valid_dim, is_valid_symbol};
use super::{Apply, access_map};
use crate::common::Index;

type Values = SmallVec<[ValueId; 4]>;

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct AppliedMap {
    pub map: AffineMap,
    /// The dimensions, then the symbols.
    pub operands: Values,
}

/// Numbers the operands of a map that is being put together.
#[derive(Default)]
pub struct MapInputs {
    dims: Values,
    symbols: Values,
}

impl MapInputs {
    /// A new dimension or symbol for `value`.
    pub(crate) fn push(&mut self, value: ValueId, is_dim: bool) -> AffineExpr {
        let list = if is_dim { &mut self.dims } else { &mut self.symbols };
        list.push(value);
        if is_dim { AffineExpr::dim(list.len() - 1) } else { AffineExpr::symbol(list.len() - 1) }
    }

    /// As [`MapInputs::push`], but a value that is there already keeps its place.
    fn intern(&mut self, value: ValueId, is_dim: bool) -> AffineExpr {
        match (if is_dim { &self.dims } else { &self.symbols }).iter().position(|&known| known == value) {
            Some(position) if is_dim => AffineExpr::dim(position),
            Some(position) => AffineExpr::symbol(position),
            None => self.push(value, is_dim),
        }
    }

    /// Adds the operands of `other`, and gives its results in terms of them.
    pub fn append(&mut self, other: &AppliedMap) -> impl Iterator<Item = AffineExpr> + use<> {
        let shift = (self.dims.len(), self.symbols.len());
        let (dims, symbols) = other.operands.split_at(other.map.dims());
        self.dims.extend_from_slice(dims);
        self.symbols.extend_from_slice(symbols);
        other.map.results().iter().map(move |result| result.shift(shift.0, shift.1))
    }

    pub fn finish(mut self, results: impl IntoIterator<Item = AffineExpr>) -> AppliedMap {
        let map = AffineMap::new(self.dims.len(), self.symbols.len(), results);
        self.dims.extend(self.symbols);
        AppliedMap { map, operands: self.dims }
    }

    /// `map` with `inputs` in place of its own.
    fn finish_substituting(self, map: AffineMap, inputs: &[AffineExpr]) -> AppliedMap {
        let (dims, symbols) = inputs.split_at(map.dims());
        self.finish(map.results().iter().map(|result| result.substitute(dims, symbols)))
    }
}

/// Whether `value` is a symbol where it is defined.
pub fn is_symbol(ir: &Ir, value: ValueId) -> bool {
    first_user_position(ir, value).is_some_and(|op| is_valid_symbol(ir, value, op))
}

/// An op in the block that defines `value`.
fn first_user_position(ir: &Ir, value: ValueId) -> Option<OpId> {
    ir.defining_op(value).or_else(|| ir.first_op(ir.value_block(value)?))
}

fn is_only_a_dim(ir: &Ir, value: ValueId) -> bool {
    first_user_position(ir, value).is_some_and(|op| is_valid_dim(ir, value, op) && !is_valid_symbol(ir, value, op))
}

impl AppliedMap {
    pub fn new(map: AffineMap, operands: &[ValueId]) -> AppliedMap {
        AppliedMap { map, operands: operands.into() }
    }

    /// Of an `affine.apply`, `affine.min` or `affine.max`.
    pub fn of(ir: &Ir, op: impl Into<OpId>) -> AppliedMap {
        let op = op.into();
        AppliedMap::new(access_map(ir, op), ir.operands(op))
    }

    /// The static operands become constants in the map. Operands past the map's inputs are ignored.
    pub fn with_indices(map: AffineMap, operands: &[Index]) -> AppliedMap {
        let mut inputs = MapInputs::default();
        let input = |(position, operand): (usize, &Index)| match *operand {
            Index::Static(number) => AffineExpr::constant(number),
            Index::Dynamic(value) => inputs.push(value, position < map.dims()),
        };
        let replacements: SmallVec<[_; 8]> = operands[..map.inputs()].iter().enumerate().map(input).collect();
        inputs.finish_substituting(map, &replacements)
    }

    /// The operand that a dimension or a symbol stands for.
    pub fn operand(&self, variable: AffineExpr) -> Option<ValueId> {
        Some(self.operands[self.map.input_position(variable)?])
    }

    /// Moves the dimensions, or the symbols, that `moves` picks to the end of the other list.
    fn reclassify(self, from_dims: bool, moves: impl Fn(ValueId) -> bool) -> AppliedMap {
        let is_dim = |position: usize| position < self.map.dims();
        let moved = |(position, &value): (usize, &ValueId)| is_dim(position) == from_dims && moves(value);
        let moved: SmallVec<[bool; 8]> = self.operands.iter().enumerate().map(moved).collect();
        if !moved.contains(&true) {
            return self;
        }
        let (mut inputs, mut replacements) = (MapInputs::default(), vec![AffineExpr::constant(0); moved.len()]);
        for round in [false, true] {
            for position in (0..moved.len()).filter(|&position| moved[position] == round) {
                replacements[position] = inputs.push(self.operands[position], is_dim(position) != round);
            }
        }
        inputs.finish_substituting(self.map, &replacements)
    }

    /// Makes a symbol of every operand that can be one, and drops those that are constant, repeated or unused.
    pub fn canonical(self, ir: &Ir) -> AppliedMap {
        if self.operands.is_empty() {
            return self;
        }
        let this =
            self.reclassify(true, |value| is_symbol(ir, value)).reclassify(false, |value| is_only_a_dim(ir, value));
        let mut inputs = MapInputs::default();
        let input = |(position, used): (usize, bool)| {
            let (value, is_dim) = (this.operands[position], position < this.map.dims());
            match ir.constant_int(value) {
                _ if !used => AffineExpr::constant(0),
                Some(number) if !is_dim => AffineExpr::constant(number),
                _ => inputs.intern(value, is_dim),
            }
        };
        let replacements: SmallVec<[_; 8]> = this.map.used_inputs().into_iter().enumerate().map(input).collect();
        inputs.finish_substituting(this.map, &replacements)
    }

    /// Takes in each `affine.apply` that defines an operand, and simplifies.
    pub fn composed(mut self, ir: &Ir) -> AppliedMap {
        // A chain whose links each use the one before twice doubles the expression with every link.
        const MOST_LINKS: usize = 1 << 10;
        const LARGEST_EXPRESSION: usize = 1 << 12;
        for _ in 0..MOST_LINKS {
            let producer = |(position, &value): (usize, &ValueId)| Some((position, ir.defined_by::<Apply>(value)?));
            let Some((position, producer)) = self.operands.iter().enumerate().find_map(producer) else { break };
            let mut inputs = MapInputs::default();
            let kept = |(other, &value): (usize, &ValueId)| {
                (other != position).then(|| inputs.push(value, other < self.map.dims()))
            };
            let kept: SmallVec<[_; 8]> = self.operands.iter().enumerate().map(kept).collect();
            let inner = inputs.append(&AppliedMap::of(ir, producer).canonical(ir)).next();
            let replacements: SmallVec<[_; 8]> = kept.into_iter().filter_map(|own| own.or(inner)).collect();
            self = inputs.finish_substituting(self.map, &replacements);
            if self.map.results().iter().any(|result| result.size() > LARGEST_EXPRESSION) {
                break;
            }
        }
        let canonical = self.canonical(ir);
        AppliedMap { map: canonical.map.simplify(), ..canonical }
    }

    /// Composes each result on its own, which is how the operands of a minimum or a maximum are ordered.
    pub fn composed_by_result(self, ir: &Ir) -> AppliedMap {
        let has_producer = self.operands.iter().any(|&value| ir.defined_by::<Apply>(value).is_some());
        let (mut inputs, mut results) = (MapInputs::default(), Vec::new());
        for &result in self.map.results() {
            let alone = AppliedMap::new(self.map.with_results([result]), &self.operands);
            results.extend(inputs.append(&if has_producer { alone.composed(ir) } else { alone }.canonical(ir)));
        }
        inputs.finish(results).canonical(ir)
    }

    /// The value of each result that constant operands decide.
    pub(crate) fn constant_results(&self, ir: &Ir) -> Vec<Option<i64>> {
        let leaf = |variable| ir.constant_int(self.operand(variable)?);
        self.map.results().iter().map(|result| result.evaluate_with(&leaf)).collect()
    }

    /// What the one result is, if that is an operand or a constant.
    pub fn trivial_value(&self, ir: &Ir) -> Option<Index> {
        let &[result] = self.map.results() else { return None };
        self.operand(result).map(Index::Dynamic).or_else(|| self.constant_results(ir)[0].map(Index::Static))
    }

    /// The least or greatest result, if that is the sole symbol or all are constant.
    pub fn trivial_extremum(&self, ir: &Ir, pick: fn(i64, i64) -> i64) -> Option<Index> {
        if self.map.inputs() == 1 && self.map.results() == [AffineExpr::symbol(0)] {
            return self.trivial_value(ir);
        }
        self.constant_results(ir).into_iter().reduce(|a, b| Some(pick(a?, b?)))?.map(Index::Static)
    }
}
