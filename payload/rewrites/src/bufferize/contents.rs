//! Follows the contents of a tensor through its aliases: back to where they are made, and on to where they are read.

use handhold_ir::{OpId, Use, ValueId};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::interface::yields_results;
use super::{Alias, Aliases, Analysis, Bufferizable};

impl Analysis<'_> {
    pub(super) fn is_known(&self, op: OpId) -> bool {
        self.options.behaviour(self.ir, op).is_some()
    }

    pub(super) fn behaviour(&self, op: OpId) -> &'static Bufferizable {
        self.options.behaviour(self.ir, op).unwrap_or(&Bufferizable::UNKNOWN)
    }

    fn reads(&self, at: Use) -> bool {
        (self.behaviour(at.op).reads)(self, at)
    }

    pub(super) fn writes(&self, at: Use) -> bool {
        (self.behaviour(at.op).writes)(self, at)
    }

    pub(super) fn aliases(&self, at: Use) -> Aliases {
        (self.behaviour(at.op).aliases)(self, at)
    }

    pub(super) fn is_writable(&self, value: ValueId) -> bool {
        self.ir.value_owner(value).is_some_and(|op| (self.behaviour(op).is_writable)(self.ir, op, value))
    }

    pub(super) fn tensor_operands(&self, op: OpId) -> impl Iterator<Item = Use> {
        (0..self.ir.operands(op).len())
            .map(move |index| Use::new(op, index))
            .filter(|&at| self.ir.ty(self.ir.operand(at)).is_tensor())
    }

    /// The operands whose buffer `value` may share.
    pub(super) fn aliased_operands(&self, value: ValueId) -> SmallVec<[(Use, Alias); 2]> {
        let (ir, Some(op)) = (self.ir, self.ir.defining_op(value)) else { return SmallVec::new() };
        let ends = ir.child_blocks(op).filter(|_| yields_results(ir, op)).filter_map(|block| ir.last_op(block));
        let uses = ends.chain([op]).flat_map(|user| self.tensor_operands(user));
        uses.filter_map(|at| Some((at, self.aliases(at).into_iter().find(|alias| alias.value == value)?))).collect()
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

    /// Whether making `value` gives its elements their contents, as against passing them on or leaving them undefined.
    pub(super) fn is_definition(&self, value: ValueId) -> bool {
        let (ir, Some(op)) = (self.ir, self.ir.defining_op(value).filter(|&op| self.is_known(op))) else { return true };
        if (self.behaviour(op).is_undefined)(ir, op) {
            return false;
        }
        let sources = self.aliased_operands(value);
        let is_written_inside =
            |inner: ValueId| ir.is_defined_inside(inner, op) && handhold_ir::recurse(|| self.is_definition(inner));
        let has_inner_definition = |at: Use| {
            at.op != op && self.origins(ir.operand(at), &is_written_inside).into_iter().any(|(_, found)| found)
        };
        sources.is_empty() || sources.iter().any(|&(at, _)| self.writes(at) || has_inner_definition(at))
    }

    /// The values that gave `value` its contents. None, if those are undefined.
    pub(super) fn definitions(&self, value: ValueId) -> SmallVec<[ValueId; 2]> {
        self.origins(value, &|value| self.is_definition(value))
            .into_iter()
            .filter_map(|(value, found)| found.then_some(value))
            .collect()
    }

    /// Whether some op reads the contents of `value`, itself or through an alias.
    pub fn is_read(&self, value: ValueId) -> bool {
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
}
