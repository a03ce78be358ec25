//! Edits that say what replaces what, so that handles can follow.

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use crate::interfaces::ReplacementSources;
use crate::{BlockId, Ir, Loc, Mapping, NewOp, OpId, Point, RegionId, Traits, Type, ValueId};

/// An [`Ir`] with a place and a location for new ops. Its erasures and replacements give notice.
pub struct Rewriter<'ir> {
    ir: &'ir mut Ir,
    /// Where new ops go. With none, they are in no block.
    pub point: Option<Point>,
    /// The location that new ops get.
    pub new_loc: Loc,
}

impl<'ir> Rewriter<'ir> {
    pub fn new(ir: &'ir mut Ir) -> Rewriter<'ir> {
        Rewriter { ir, point: None, new_loc: Loc::UNKNOWN }
    }

    /// Prepares to rewrite `op`: new ops go before it and get its location.
    pub fn focus(&mut self, op: impl Into<OpId>) {
        let op = op.into();
        self.set_before(op);
        self.new_loc = self.loc(op);
    }

    pub fn set_before(&mut self, op: impl Into<OpId>) {
        self.point = Some(Point::Before(op.into()));
    }

    pub fn set_after(&mut self, op: impl Into<OpId>) {
        self.point = self.point_after(op.into());
    }

    /// Just after the op that defines `value`, or at the start of the block whose argument it is.
    pub fn set_after_value(&mut self, value: ValueId) {
        match self.defining_op(value) {
            Some(op) => self.set_after(op),
            None => self.point = self.value_block(value).map(|block| self.block_start(block)),
        }
    }

    pub fn set_start(&mut self, block: BlockId) {
        self.point = Some(self.block_start(block));
    }

    pub fn set_end(&mut self, block: BlockId) {
        self.point = Some(Point::End(block));
    }

    /// Runs `build` with new ops going to `point`, then restores the place and the location.
    pub fn at<R>(&mut self, point: Point, build: impl FnOnce(&mut Self) -> R) -> R {
        let saved = (self.point.replace(point), self.new_loc);
        let built = build(self);
        (self.point, self.new_loc) = saved;
        built
    }

    /// Runs `rewrite`, and takes all of its changes back if it fails.
    pub fn attempt<T, E>(&mut self, rewrite: impl FnOnce(&mut Self) -> Result<T, E>) -> Result<T, E> {
        let (transaction, point) = (self.begin(), self.point);
        let outcome = rewrite(self);
        if outcome.is_ok() {
            self.commit(transaction);
        } else {
            self.rollback(transaction);
            self.point = point;
        }
        outcome
    }

    pub fn create(&mut self, new: NewOp) -> OpId {
        let op = self.create_op(new);
        self.insert(op)
    }

    /// Moves `op` to the current place.
    pub fn insert(&mut self, op: OpId) -> OpId {
        if let Some(point) = self.point {
            self.move_op(op, point);
        }
        op
    }

    pub fn clone_op(&mut self, op: impl Into<OpId>, mapping: &mut Mapping) -> OpId {
        let copy = self.clone_detached(op.into(), mapping);
        self.insert(copy)
    }

    /// Adds an empty block to the end of `region`. The current place stays.
    pub fn add_block(&mut self, region: RegionId, argument_types: &[Type]) -> BlockId {
        let block = self.create_block();
        self.append_block(region, block);
        for &ty in argument_types {
            self.ir.add_argument(block, ty, self.new_loc);
        }
        block
    }

    /// Erases `op` and all that it holds. Handles drop them.
    pub fn erase_op(&mut self, op: impl Into<OpId>) {
        let op = op.into();
        if self.point == Some(Point::Before(op)) {
            self.set_after(op);
        }
        self.erase_tree(op, true);
    }

    pub fn erase_block(&mut self, block: BlockId) {
        self.erase_block_tree(block);
    }

    /// Puts `values` in the place of the op's results, and erases it. Handles follow.
    pub fn replace_op(&mut self, op: impl Into<OpId>, values: &[ValueId]) {
        let op = op.into();
        self.replace_op_uses(op, values);
        self.erase_op(op);
    }

    /// Puts `new` in the place of `op`, and erases that. Handles follow, even if there are no results.
    pub fn replace_op_with(&mut self, op: impl Into<OpId>, new: impl Into<OpId>) {
        let (op, new) = (op.into(), new.into());
        let values: SmallVec<[ValueId; 2]> = self.results(new).into();
        let heir = if values.is_empty() { self.is_heir(op, new).then_some(new) } else { self.find_heir(op, &values) };
        self.hand_over(op, &values, heir);
        self.erase_op(op);
    }

    /// As [`Rewriter::replace_op`], but the op stays.
    pub fn replace_op_uses(&mut self, op: impl Into<OpId>, values: &[ValueId]) {
        let op = op.into();
        self.hand_over(op, values, self.find_heir(op, values));
    }

    /// Says that handles to `op` now mean `heir`, whatever its kind. Uses stay as they are.
    pub fn name_heir(&mut self, op: OpId, heir: OpId) {
        let values: SmallVec<[ValueId; 2]> = self.results(heir).into();
        self.note_replacement(op, &values, Some(heir));
    }

    fn hand_over(&mut self, op: OpId, values: &[ValueId], heir: Option<OpId>) {
        self.note_replacement(op, values, heir);
        for (index, &value) in values.iter().enumerate().take(self.results(op).len()) {
            self.ir.replace_uses(self.ir.results(op)[index], value);
        }
    }

    /// Moves the ops of `source` to `point`, puts `arguments` in the place of its own, and erases it.
    pub fn inline_block(&mut self, source: BlockId, point: Point, arguments: &[ValueId]) {
        for (index, &value) in arguments.iter().enumerate() {
            self.ir.replace_uses(self.ir.arguments(source)[index], value);
        }
        while let Some(op) = self.first_op(source) {
            self.move_op(op, point);
        }
        self.erase_block(source);
    }

    /// Moves the blocks of `source` to the end of `target`.
    pub fn move_blocks(&mut self, source: RegionId, target: RegionId) {
        let blocks = self.blocks(source).to_vec();
        blocks.iter().rev().for_each(|&block| self.detach_block(block));
        blocks.iter().for_each(|&block| self.append_block(target, block));
    }
}

impl Ir {
    /// The ops that are considered, in turn, as the heir of an op that `values` replace: the one op that defines them
    /// all, then whatever that op casts or reshapes.
    pub fn heir_candidates(&self, values: &[ValueId]) -> impl Iterator<Item = OpId> {
        // Casts can form a cycle in a graph region.
        const LONGEST_CHAIN: usize = 1 << 12;
        let candidates = std::iter::successors(self.common_definer(values), |&op| match self.interface(op) {
            _ if self.has(op, Traits::CAST) => self.common_definer(self.operands(op)),
            Some(ReplacementSources(sources)) => self.common_definer(&sources(self, op)),
            None => None,
        });
        candidates.take(LONGEST_CHAIN)
    }

    fn find_heir(&self, op: OpId, values: &[ValueId]) -> Option<OpId> {
        self.heir_candidates(values).find(|&candidate| self.is_heir(op, candidate))
    }

    fn is_heir(&self, op: OpId, candidate: OpId) -> bool {
        !self.has(candidate, Traits::CAST)
            && (self.def(candidate) == self.def(op) || self.has(candidate, Traits::CONSTANT))
    }

    fn common_definer(&self, values: &[ValueId]) -> Option<OpId> {
        let op = self.defining_op(*values.first()?)?;
        values.iter().all(|&value| self.defining_op(value) == Some(op)).then_some(op)
    }
}

impl Deref for Rewriter<'_> {
    type Target = Ir;

    fn deref(&self) -> &Ir {
        self.ir
    }
}

impl DerefMut for Rewriter<'_> {
    fn deref_mut(&mut self) -> &mut Ir {
        self.ir
    }
}
