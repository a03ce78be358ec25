//! Replaces an `affine.min` or `affine.max` by the one result that is known to win.

use handhold_dialects::affine::{AppliedMap, Apply, Max, Min};
use handhold_ir::{Ir, Op, OpDef, OpId, Rewriter, ValueId};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Facts, MOST_VARIABLES, Quantity, Term};

pub fn is_extremum(def: &'static OpDef) -> bool {
    def == Min::def() || def == Max::def()
}

/// Knows what `assume` says, and what constants and `affine.apply` ops compute.
/// Gives the new op, if a result always wins.
pub fn decide_extremum(rewriter: &mut Rewriter, op: OpId, assume: impl FnOnce(&mut Facts)) -> Option<Apply> {
    decide_extremum_knowing(rewriter, op, &|ir, quantity| ir.defined_by::<Apply>(quantity.value()).is_none(), assume)
}

/// As [`decide_extremum`], but also looks at the definition of each quantity that `is_opaque` does not accept.
pub fn decide_extremum_knowing(
    rewriter: &mut Rewriter,
    op: OpId,
    is_opaque: &dyn Fn(&Ir, Quantity) -> bool,
    assume: impl FnOnce(&mut Facts),
) -> Option<Apply> {
    let (applied, is_min, ir) = (AppliedMap::of(rewriter, op), rewriter.is::<Min>(op), &**rewriter);
    let is_free = |quantity| is_opaque(ir, quantity);
    let mut facts = Facts::stopping_at(ir, &is_free);
    assume(&mut facts);
    let terms: Vec<Term> = applied.map.results().iter().map(|&result| facts.expr(result, &applied)).collect();
    let beats =
        |own: &Term, other: &Term| if is_min { facts.proves(other, own, 0) } else { facts.proves(own, other, 0) };
    let winner = terms.iter().position(|own| terms.iter().all(|other| beats(own, other)))?;
    let AppliedMap { map, operands } =
        AppliedMap { map: applied.map.with_results([applied.map.results()[winner]]), ..applied }.canonical(ir);
    rewriter.focus(op);
    let new = Apply::build().map(map).operands(&operands).create(rewriter);
    rewriter.replace_op_with(op, new);
    Some(new)
}

/// Values that are said to lie in half-open ranges.
#[derive(Default)]
pub struct Ranges {
    own: FxHashMap<ValueId, Vec<Range>>,
    /// The ranges of what `affine.apply` ops compute from each value.
    derived: FxHashMap<ValueId, Vec<Range>>,
}

type Range = (i64, ValueId, i64);

impl Ranges {
    pub fn add(&mut self, ir: &Ir, lower: i64, value: ValueId, upper: i64) {
        for source in with_sources(ir, &[value]) {
            let table = if source == value { &mut self.own } else { &mut self.derived };
            table.entry(source).or_default().push((lower, value, upper));
        }
    }

    /// As [`decide_extremum`]. Only the ranges that bear on `op` are assumed, since the cost grows steeply with them.
    pub fn decide(&self, rewriter: &mut Rewriter, op: OpId) -> Option<Apply> {
        let sources = with_sources(rewriter, rewriter.operands(op));
        let lists = [&self.own, &self.derived]
            .into_iter()
            .flat_map(|table| sources.iter().filter_map(|source| table.get(source)));
        let ranges: IndexSet<Range, FxBuildHasher> = lists.flatten().copied().take(MOST_VARIABLES).collect();
        decide_extremum(rewriter, op, |facts| {
            for (lower, value, upper) in ranges {
                let value = facts.index(value);
                facts.assume(&value, &Term::constant(lower), 0);
                facts.assume(&Term::constant(upper), &value, 1);
            }
        })
    }
}

/// `values` and what `affine.apply` ops compute them from, nearest first.
fn with_sources(ir: &Ir, values: &[ValueId]) -> IndexSet<ValueId, FxBuildHasher> {
    let mut found: IndexSet<ValueId, FxBuildHasher> = values.iter().copied().collect();
    for position in 0..MOST_VARIABLES {
        let Some(&value) = found.get_index(position) else { break };
        found.extend(ir.defined_by::<Apply>(value).map_or(&[][..], |apply| ir.operands(apply.0)));
    }
    found
}
