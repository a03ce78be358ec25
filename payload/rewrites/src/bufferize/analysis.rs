//! Decides, from the last op to the first, which tensor operands may be used in place.

use handhold_ir::{Dominance, Ir, OpId, Result, Traits, Use, ValueId, require};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::accesses::{Accesses, Timeline, Write};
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

    /// Gives the class that is gone, and the one that took it in.
    fn unite(&mut self, a: ValueId, b: ValueId) -> Option<[usize; 2]> {
        let mut classes = [self.class(a), self.class(b)];
        classes.sort_by_key(|&class| self.members[class].len());
        let [small, large] = Some(classes).filter(|[small, large]| small != large)?;
        let moved = std::mem::take(&mut self.members[small]);
        self.class_of.extend(moved.iter().map(|&value| (value, large)));
        self.members[large].extend(moved);
        Some(classes)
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
    /// For each class of `sharing`, all of which `classes_around` makes.
    accesses: Vec<Accesses>,
    pub(super) timeline: Timeline,
}

impl Analysis<'_> {
    /// Whether the two are known to get one buffer.
    pub fn are_equivalent(&self, a: ValueId, b: ValueId) -> bool {
        self.equivalent.are_together(a, b)
    }

    /// The classes that using the operand in place would join: its own, then those of its aliases.
    fn classes_around(&mut self, at: Use) -> SmallVec<[usize; 4]> {
        let mut classes = SmallVec::new();
        for value in std::iter::once(self.ir.operand(at)).chain(self.aliases(at).into_iter().map(|alias| alias.value)) {
            let class = self.sharing.class(value);
            if class == self.accesses.len() {
                self.accesses.push(self.accesses_to(value));
            }
            classes.extend(Some(class).filter(|class| !classes.contains(class)));
        }
        classes
    }

    fn has_conflict(&mut self, at: Use, write: Option<Write>, dominance: &mut Dominance) -> bool {
        let classes = self.classes_around(at);
        let joined: SmallVec<[&Accesses; 4]> = classes.into_iter().map(|class| &self.accesses[class]).collect();
        self.would_conflict(&joined, write, self.in_place.contains(&at), dominance)
    }

    fn use_in_place(&mut self, at: Use, write: Option<Write>) {
        let own = self.classes_around(at)[0];
        write.into_iter().for_each(|write| self.accesses[own].add_write(write));
        self.in_place.insert(at);
        for alias in self.aliases(at) {
            if let Some([gone, kept]) = self.sharing.unite(alias.value, self.ir.operand(at)) {
                let moved = std::mem::take(&mut self.accesses[gone]);
                self.accesses[kept].absorb(moved);
            }
        }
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
        source.into_iter().for_each(|&(at, _)| _ = self.equivalent.unite(result, self.ir.operand(at)));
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
    let ((in_place, sharing, equivalent, accesses), timeline) = (Default::default(), Timeline::of(ir, scope));
    let mut analysis = Analysis { ir, options, summaries, in_place, sharing, equivalent, accesses, timeline };
    let ops: Vec<OpId> = ir.post_order(scope).into_iter().filter(|&op| super::has_tensors(ir, op)).collect();
    let operands = ops.iter().rev().flat_map(|&op| analysis.tensor_operands(op));
    let (forced, free): (Vec<Use>, Vec<Use>) =
        operands.partition(|&at| (analysis.behaviour(at.op).must_be_in_place)(at));
    forced.iter().for_each(|&at| analysis.use_in_place(at, analysis.write_by(at)));
    let mut dominance = Dominance::default();
    // A terminator only hands its operands on.
    for &at in forced.iter().filter(|at| !ir.has(at.op, Traits::TERMINATOR)) {
        require!(
            !analysis.has_conflict(at, None, &mut dominance),
            ir,
            at.op,
            "cannot be bufferized: it must work in place, but that would change what another op reads"
        );
    }
    let mut copied = Vec::new();
    for at in free {
        let write = analysis.write_by(at);
        if analysis.has_conflict(at, write, &mut dominance) {
            copied.push(at)
        } else {
            analysis.use_in_place(at, write)
        }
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
