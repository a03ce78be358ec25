//! Decides, from the last op to the first, which tensor operands may be used in place.

use handhold_dialects::bufferization::ToTensor;
use handhold_ir::{Dominance, Ir, OpId, Result, Use, ValueId, require};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Options;
use super::copies::{Copy, Place};
use super::functions::Summaries;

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

pub(super) struct Analysis<'a> {
    pub(super) ir: &'a Ir,
    pub(super) options: &'a Options,
    pub(super) summaries: &'a Summaries,
    pub(super) in_place: FxHashSet<Use>,
    /// The values that may share a buffer, and those that are one buffer.
    pub(super) sharing: Classes,
    equivalent: Classes,
}

impl Analysis<'_> {
    pub(super) fn are_equivalent(&self, a: ValueId, b: ValueId) -> bool {
        self.equivalent.are_together(a, b)
    }

    /// Follows aliases back from `value`.
    /// Gives each value that `stop` accepts, with true, and each dead end, with false.
    pub(super) fn origins(&self, value: ValueId, stop: &dyn Fn(ValueId) -> bool) -> SmallVec<[(ValueId, bool); 2]> {
        let (mut pending, mut seen, mut found) =
            (SmallVec::<[_; 4]>::from_slice(&[value]), FxHashSet::default(), SmallVec::new());
        while let Some(value) = pending.pop() {
            let is_found = stop(value);
            let sources = self
                .ir
                .defining_op(value)
                .filter(|&op| !is_found && self.is_known(op))
                .map(|_| self.aliased_operands(value))
                .unwrap_or_default();
            found.extend(sources.is_empty().then_some((value, is_found)));
            pending
                .extend(sources.into_iter().map(|(at, _)| self.ir.operand(at)).filter(|&source| seen.insert(source)));
        }
        found
    }

    /// The values that gave `value` its contents. None, if those are undefined.
    pub(super) fn definitions(&self, value: ValueId) -> SmallVec<[ValueId; 2]> {
        self.origins(value, &|value| self.is_definition(value))
            .into_iter()
            .filter_map(|(value, found)| found.then_some(value))
            .collect()
    }

    pub(super) fn is_read(&self, value: ValueId) -> bool {
        let (mut pending, mut seen) = (SmallVec::<[_; 4]>::from_slice(&[value]), FxHashSet::default());
        while let Some(value) = pending.pop() {
            for at in self.ir.uses(value) {
                if handhold_ir::recurse(|| self.reads(at)) {
                    return true;
                }
                if !self.writes(at) {
                    pending.extend(
                        self.aliases(at).into_iter().map(|alias| alias.value).filter(|&alias| seen.insert(alias)),
                    );
                }
            }
        }
        false
    }

    /// Whether the contents of the operand matter to the op, or to those that use an alias which it makes.
    pub(super) fn needs_contents(&self, at: Use) -> bool {
        self.reads(at) || (!self.writes(at) && self.aliases(at).iter().any(|alias| self.is_read(alias.value)))
    }

    fn use_in_place(&mut self, at: Use) {
        self.in_place.insert(at);
        self.aliases(at).into_iter().for_each(|alias| self.sharing.unite(alias.value, self.ir.operand(at)));
    }

    fn find_equivalence(&mut self, result: ValueId) {
        let sources = self.aliased_operands(result);
        let is_whole = |(at, alias): &(Use, super::behaviour::Alias)| alias.is_equivalent && self.in_place.contains(at);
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

    /// An iteration must hand on its own buffer or a new one, as the loop's results may only alias their inits.
    fn loop_copies(&self, op: OpId, copies: &mut Vec<Copy>) -> Result {
        let ir = self.ir;
        for (block, end) in ir.child_blocks(op).filter_map(|block| Some((block, ir.last_op(block)?))) {
            for at in self.tensor_operands(end) {
                let number = at.index() - usize::from(ir.name(end) == "scf.condition");
                let own = ir.arguments(block).get(number + usize::from(ir.name(op) == "scf.for")).copied();
                if own.is_some_and(|own| self.are_equivalent(own, ir.operand(at))) {
                    continue;
                }
                require!(
                    self.options.allow_return_allocs_from_loops,
                    ir,
                    end,
                    "operand #{number} is not equivalent to the corresponding iter bbArg"
                );
                let is_local = |&alias: &ValueId| {
                    Some(alias) == own || (ir.is_defined_inside(alias, op) && !ir.arguments(block).contains(&alias))
                };
                if ir.name(op) == "scf.while" || !self.sharing.members(&ir.operand(at)).iter().all(is_local) {
                    copies.push(Copy { place: Place::Operand(at), keeps_contents: true });
                }
            }
        }
        Ok(())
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
    let (forced, free): (Vec<Use>, Vec<Use>) =
        ops.iter().rev().flat_map(|&op| analysis.tensor_operands(op)).partition(|&at| analysis.must_be_in_place(at));
    forced.iter().for_each(|&at| analysis.use_in_place(at));
    let mut dominance = Dominance::default();
    for &at in forced.iter().filter(|at| ir.def(at.op).dialect() == "bufferization") {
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
    let mut copies: Vec<Copy> = Vec::new();
    for &op in &ops {
        let is_unrestricted = ir.cast::<ToTensor>(op).is_some_and(|cast| !cast.restrict(ir) && !ir.is_unused(op));
        require!(!is_unrestricted, ir, op, "to_tensor ops without `restrict` are not supported by One-Shot Analysis");
        ir.results(op)
            .iter()
            .filter(|&&result| ir.ty(result).is_tensor())
            .for_each(|&result| analysis.find_equivalence(result));
    }
    copies.extend(copied.into_iter().filter(|at| analysis.is_known(at.op)).map(|at| analysis.copy_for(at)));
    ops.iter()
        .filter(|&&op| matches!(ir.name(op), "scf.for" | "scf.while"))
        .try_for_each(|&op| analysis.loop_copies(op, &mut copies))?;
    let (summary, in_place) = (analysis.summarize(scope), analysis.in_place);
    summaries.record(scope, summary);
    Ok((copies, in_place))
}
