//! Decides, from the last op to the first, which tensor operands may be used in place.

use handhold_ir::{Dominance, Ir, OpId, Result, Traits, Use, ValueId, require};
use rustc_hash::{FxHashMap, FxHashSet};

use super::copies::{Copy, Place};
use super::summaries::Summaries;
use super::{Alias, Options};

/// Disjoint sets of values that can list their members.
#[derive(Default)]
pub(super) struct Classes {
    class_of: FxHashMap<ValueId, usize>,
    members: Vec<Vec<ValueId>>,
}

impl Classes {
    fn class(&mut self, value: ValueId) -> usize {
        *self.class_of.entry(value).or_insert_with(|| {
            self.members.push(vec![value]);
            self.members.len() - 1
        })
    }

    fn unite(&mut self, a: ValueId, b: ValueId) {
        let mut classes = [self.class(a), self.class(b)];
        classes.sort_by_key(|&class| self.members[class].len());
        if let [small, large] = classes
            && small != large
        {
            let moved = std::mem::take(&mut self.members[small]);
            self.class_of.extend(moved.iter().map(|&value| (value, large)));
            self.members[large].extend(moved);
        }
    }

    pub(super) fn are_together(&self, a: ValueId, b: ValueId) -> bool {
        a == b || self.class_of.get(&a).is_some_and(|class| self.class_of.get(&b) == Some(class))
    }

    pub(super) fn members<'a>(&'a self, value: &'a ValueId) -> &'a [ValueId] {
        self.class_of.get(value).map_or(std::slice::from_ref(value), |&class| &self.members[class])
    }
}

/// What has been decided so far of the tensors in one function.
pub struct Analysis<'a> {
    pub ir: &'a Ir,
    pub(super) options: &'a Options,
    pub(super) summaries: &'a Summaries,
    pub(super) in_place: FxHashSet<Use>,
    /// The values that may share a buffer, and those that are one buffer.
    pub(super) sharing: Classes,
    equivalent: Classes,
}

impl Analysis<'_> {
    /// Whether the two are known to get one buffer.
    pub fn are_equivalent(&self, a: ValueId, b: ValueId) -> bool {
        self.equivalent.are_together(a, b)
    }

    fn use_in_place(&mut self, at: Use) {
        self.in_place.insert(at);
        self.aliases(at).into_iter().for_each(|alias| self.sharing.unite(alias.value, self.ir.operand(at)));
    }

    fn find_equivalence(&mut self, result: ValueId) {
        let sources = self.aliased_operands(result);
        let is_whole = |(at, alias): &(Use, Alias)| alias.is_equivalent && self.in_place.contains(at);
        let agree = |first: &&(Use, _)| {
            sources
                .iter()
                .all(|other| is_whole(other) && self.are_equivalent(self.ir.operand(first.0), self.ir.operand(other.0)))
        };
        let source =
            sources.iter().find(|source| is_whole(source) && source.1.is_definite).or(sources.first().filter(agree));
        source.into_iter().for_each(|&(at, _)| self.equivalent.unite(result, self.ir.operand(at)));
    }

    /// An op that only makes one alias of its operand has that copied instead, which may be smaller.
    fn copy_for(&self, at: Use) -> Copy {
        let is_sole_alias =
            |value: ValueId| self.aliased_operands(value).len() == 1 && !self.ir.ty(value).is_unranked();
        let place = match self.aliases(at)[..] {
            [alias] if !self.writes(at) && is_sole_alias(alias.value) => Place::Result(alias.value),
            _ => Place::Operand(at),
        };
        Copy { place, keeps_contents: self.needs_contents(at) && !self.definitions(self.ir.operand(at)).is_empty() }
    }
}

/// Gives the copies that let all else in `scope` work in place, and the operands that do.
/// If it is a function, `summaries` learns what it does.
pub(super) fn plan_copies(
    ir: &Ir,
    scope: OpId,
    options: &Options,
    summaries: &mut Summaries,
) -> Result<(Vec<Copy>, FxHashSet<Use>)> {
    let (in_place, sharing, equivalent) = Default::default();
    let mut analysis = Analysis { ir, options, summaries, in_place, sharing, equivalent };
    let ops: Vec<OpId> = ir.post_order(scope).into_iter().filter(|&op| super::has_tensors(ir, op)).collect();
    let operands = ops.iter().rev().flat_map(|&op| analysis.tensor_operands(op));
    let (forced, free): (Vec<Use>, Vec<Use>) =
        operands.partition(|&at| (analysis.behaviour(at.op).must_be_in_place)(at));
    forced.iter().for_each(|&at| analysis.use_in_place(at));
    let mut dominance = Dominance::default();
    // A terminator only hands its operands on.
    for &at in forced.iter().filter(|at| !ir.has(at.op, Traits::TERMINATOR)) {
        require!(
            !analysis.has_conflict(at, &mut dominance),
            ir,
            at.op,
            "cannot be bufferized: it must work in place, but that would change what another op reads"
        );
    }
    let mut copied = Vec::new();
    for at in free {
        if analysis.has_conflict(at, &mut dominance) { copied.push(at) } else { analysis.use_in_place(at) }
    }
    for &result in ops.iter().flat_map(|&op| ir.results(op)).filter(|&&result| ir.ty(result).is_tensor()) {
        analysis.find_equivalence(result);
    }
    let mut copies =
        Vec::from_iter(copied.into_iter().filter(|at| analysis.is_known(at.op)).map(|at| analysis.copy_for(at)));
    for &op in &ops {
        let further = (analysis.behaviour(op).review)(&analysis, op)?;
        copies.extend(further.into_iter().map(|at| Copy { place: Place::Operand(at), keeps_contents: true }));
    }
    let (summary, in_place) = (analysis.summarize(scope), analysis.in_place);
    summaries.record(scope, summary);
    Ok((copies, in_place))
}
