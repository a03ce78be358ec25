//! The primitive edits. Each one is journaled; none tells handles what replaces what, which is the rewriter's job.

use smallvec::SmallVec;

use super::{BlockData, BlockId, Change, Ir, OpData, OpId, Point, RegionData, RegionId};
use super::{Use, ValueData, ValueDef, ValueId};
use crate::{Attr, Dict, Loc, Name, OpDef, Type};

/// The parts of an op, as its generic syntax lists them.
#[derive(Clone, Debug)]
pub struct NewOp {
    pub def: &'static OpDef,
    pub loc: Loc,
    pub operands: SmallVec<[ValueId; 2]>,
    pub result_types: SmallVec<[Type; 4]>,
    pub attrs: Dict,
    /// Regions that no op holds yet.
    pub regions: SmallVec<[RegionId; 2]>,
    pub successors: Vec<BlockId>,
}

impl NewOp {
    pub fn new(def: &'static OpDef, loc: Loc) -> NewOp {
        let (operands, result_types, regions, successors) = Default::default();
        NewOp { def, loc, operands, result_types, attrs: Dict::EMPTY, regions, successors }
    }
}

/// Ops.
impl Ir {
    /// Makes an op that is in no block yet.
    pub fn create_op(&mut self, new: NewOp) -> OpId {
        let (results, regions) =
            (self.value_lists.allocate(new.result_types.len()), self.region_lists.store(&new.regions));
        let operands = self.store_operands(&new.operands);
        let op = self.ops.insert(OpData {
            def: new.def,
            loc: new.loc,
            attrs: new.attrs,
            block: None,
            previous: None,
            next: None,
            order: 0,
            operands,
            results,
            regions,
            has_successors: false,
            erased: false,
        });
        for ((result, &ty), index) in self.value_lists[results].iter_mut().zip(&new.result_types).zip(0..) {
            *result = self.values.insert(ValueData::new(ty, ValueDef::Result(op, index)));
        }
        new.regions.iter().for_each(|&region| self.regions[region].op = Some(op));
        (0..operands.len()).for_each(|index| self.link_use(Use::new(op, index), None));
        if !new.successors.is_empty() {
            let successors = self.block_lists.store(&new.successors);
            self.store_successors(op, successors);
        }
        self.record(Change::OpCreated(op));
        op
    }

    /// Puts `op` at `point`, taking it out of the block that it is in, if any.
    pub fn move_op(&mut self, op: OpId, point: Point) {
        if point == Point::Before(op) {
            return;
        }
        self.detach_op(op);
        let Some(block) = self.point_block(point) else { return };
        self.link_op(op, block, if let Point::Before(next) = point { Some(next) } else { None });
        self.record(Change::OpInserted(op));
    }

    pub(crate) fn detach_op(&mut self, op: OpId) {
        if let Some(block) = self.parent_block(op) {
            self.record(Change::OpRemoved { op, block, next: self.next_op(op) });
            self.unlink_op(op);
        }
    }

    /// Erases `op` and all that it holds without notice: handles to any of it dangle.
    pub fn raw_erase(&mut self, op: OpId) {
        self.has_erased_raw = true;
        self.erase_tree(op, false);
    }

    /// False only if [`Ir::raw_erase`] was never called, which spares most runs the search for its entries.
    pub fn may_have_erased_raw(&self) -> bool {
        self.has_erased_raw
    }

    /// Changes the op's kind in place and without notice: handles to it no longer hold what they matched.
    pub fn raw_rename(&mut self, op: OpId, def: &'static OpDef) {
        self.record(Change::OpRenamed { op, old: self.def(op) });
        self.ops[op].def = def;
    }

    pub(crate) fn erase_tree(&mut self, op: OpId, notified: bool) {
        if self.contains_op(op) {
            let watch = self.watch();
            self.detach_op(op);
            self.bury_op(op, notified);
            self.unwatch(watch);
        }
    }

    fn bury_op(&mut self, op: OpId, notified: bool) {
        let blocks: SmallVec<[BlockId; 2]> = self.child_blocks(op).collect();
        blocks.into_iter().rev().for_each(|block| crate::recurse(|| self.bury_block(block, notified)));
        self.drop_uses_by(op);
        self.mark_op(op, true);
        let was_used = self.results(op).iter().any(|&result| self.has_uses(result));
        self.record(Change::OpErased { op, notified, was_used, actor: self.journal.actor });
    }

    fn bury_block(&mut self, block: BlockId, notified: bool) {
        let mut current = self.last_op(block);
        while let Some(op) = current {
            self.bury_op(op, notified);
            current = self.previous_op(op);
        }
        self.mark_block(block, true);
        self.record(Change::BlockErased(block));
    }

    pub fn set_attrs(&mut self, op: OpId, attrs: Dict) {
        if attrs != self.attrs(op) {
            let old = self.store_attrs(op, attrs);
            self.record(Change::AttrsSet { op, old });
        }
    }

    pub fn set_attr(&mut self, op: OpId, name: impl Into<Name>, value: Attr) {
        self.set_attrs(op, self.attrs(op).with(name, value));
    }

    pub fn remove_attr(&mut self, op: OpId, name: &str) {
        self.set_attrs(op, self.attrs(op).without(name));
    }

    pub fn set_loc(&mut self, op: OpId, loc: Loc) {
        self.record(Change::LocSet { op, old: self.loc(op) });
        self.ops[op].loc = loc;
    }

    pub fn set_successors(&mut self, op: OpId, successors: &[BlockId]) {
        let new = self.block_lists.store(successors);
        let old = self.store_successors(op, new);
        self.record_or_reclaim(Change::SuccessorsSet { op, old });
    }
}

/// Values and their uses.
impl Ir {
    pub fn set_operand(&mut self, at: Use, value: ValueId) {
        if self.operand(at) != value {
            self.drop_use(at);
            self.operand_lists[self.ops[at.op].operands][at.index()] = value;
            self.add_use(at);
        }
    }

    /// Replaces the whole operand list. The sizes of operand groups are the caller's to keep right.
    pub fn set_operands(&mut self, op: OpId, operands: &[ValueId]) {
        if self.operands(op) != operands {
            self.drop_uses_by(op);
            let new = self.store_operands(operands);
            let old = std::mem::replace(&mut self.ops[op].operands, new);
            self.record_or_reclaim(Change::OperandsSet { op, old });
            (0..operands.len()).for_each(|index| self.add_use(Use::new(op, index)));
        }
    }

    pub fn replace_uses(&mut self, old: ValueId, new: ValueId) {
        while let Some(id) = self.values[old].first_use.filter(|_| old != new) {
            self.set_operand(self.use_of(id), new);
        }
    }

    pub fn replace_uses_if(&mut self, old: ValueId, new: ValueId, mut wanted: impl FnMut(&Ir, Use) -> bool) {
        let uses: SmallVec<[Use; 8]> = self.uses(old).filter(|&at| wanted(self, at)).collect();
        uses.into_iter().for_each(|at| self.set_operand(at, new));
    }

    fn add_use(&mut self, at: Use) {
        self.link_use(at, None);
        self.record(Change::UseAdded(at));
    }

    fn drop_use(&mut self, at: Use) {
        let (value, previous) = self.unlink_use(at);
        self.record(Change::UseDropped { at, value, previous });
    }

    fn drop_uses_by(&mut self, op: OpId) {
        (0..self.operands(op).len()).for_each(|index| self.drop_use(Use::new(op, index)));
    }

    pub fn set_type(&mut self, value: ValueId, ty: Type) {
        self.record(Change::TypeSet { value, old: self.ty(value) });
        self.values[value].ty = ty;
    }

    /// A value that nothing defines, to stand for a forward reference until [`Ir::replace_uses`] resolves it.
    pub(crate) fn create_placeholder(&mut self, ty: Type, loc: Loc) -> ValueId {
        let value = self.create_value(ty, loc);
        self.record(Change::PlaceholderCreated(value));
        value
    }

    pub fn add_argument(&mut self, block: BlockId, ty: Type, loc: Loc) -> ValueId {
        self.insert_argument(block, self.arguments(block).len(), ty, loc)
    }

    pub fn insert_argument(&mut self, block: BlockId, index: usize, ty: Type, loc: Loc) -> ValueId {
        let value = self.create_value(ty, loc);
        self.value_lists.insert(&mut self.blocks[block].arguments, index, value);
        self.renumber_arguments(block, index);
        self.record(Change::ArgumentAdded { block, index });
        value
    }

    pub fn erase_argument(&mut self, block: BlockId, index: usize) {
        let value = self.value_lists.remove(&mut self.blocks[block].arguments, index);
        self.values[value].erased = true;
        self.renumber_arguments(block, index);
        self.record_or_reclaim(Change::ArgumentErased { block, index, value });
    }
}

/// Blocks and regions.
impl Ir {
    /// Makes an empty region for a [`NewOp`] to take.
    pub fn create_region(&mut self) -> RegionId {
        let region = self.regions.insert(RegionData::default());
        self.record(Change::RegionCreated(region));
        region
    }

    /// Makes an empty block that is in no region yet.
    pub fn create_block(&mut self) -> BlockId {
        let block = self.blocks.insert(BlockData::default());
        self.record(Change::BlockCreated(block));
        block
    }

    /// Puts `block` at the end of `region`, taking it out of the region that it is in, if any.
    pub fn append_block(&mut self, region: RegionId, block: BlockId) {
        self.detach_block(block);
        self.insert_block(region, self.blocks(region).len(), block);
    }

    /// Puts `block`, which is in no region, at `position` among the blocks of `region`.
    pub fn insert_block(&mut self, region: RegionId, position: usize, block: BlockId) {
        self.block_lists.insert(&mut self.regions[region].blocks, position, block);
        (self.blocks[block].region, self.regions[region].last_edited) = (Some(region), position as u32);
        self.has_had_several_blocks |= self.blocks(region).len() > 1;
        self.record(Change::BlockInserted { block, region, position });
    }

    pub fn detach_block(&mut self, block: BlockId) {
        let Some((region, position)) = self.block_region(block).zip(self.block_position(block)) else { return };
        self.block_lists.remove(&mut self.regions[region].blocks, position);
        (self.blocks[block].region, self.regions[region].last_edited) = (None, position as u32);
        self.record(Change::BlockRemoved { block, region, position });
    }

    pub(crate) fn erase_block_tree(&mut self, block: BlockId) {
        let watch = self.watch();
        self.detach_block(block);
        self.bury_block(block, true);
        self.unwatch(watch);
    }
}
