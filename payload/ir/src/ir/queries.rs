//! What can be read of ops, blocks, regions and values.

use std::any::Any;

use smallvec::SmallVec;

use super::{BlockId, Ir, OpId, Point, RegionId, Use, ValueDef, ValueId};
use crate::{Attr, Diagnostic, Dict, Loc, Name, Op, OpDef, Traits, Type};

/// Ops.
impl Ir {
    pub fn def(&self, op: OpId) -> &'static OpDef {
        self.ops[op].def
    }

    pub fn name(&self, op: OpId) -> &'static str {
        self.def(op).name
    }

    pub fn loc(&self, op: OpId) -> Loc {
        self.ops[op].loc
    }

    /// Whether the op has all of `traits`.
    pub fn has(&self, op: OpId, traits: Traits) -> bool {
        self.def(op).traits.contains(traits)
    }

    pub fn is<T: Op>(&self, op: OpId) -> bool {
        self.def(op) == T::def()
    }

    /// The typed view of `op`, if it is a `T`.
    pub fn cast<T: Op>(&self, op: OpId) -> Option<T> {
        self.is::<T>(op).then(|| T::from_id(op))
    }

    /// The op's implementation of an interface, from its definition or attached through the registry.
    pub fn interface<T: Any>(&self, op: OpId) -> Option<&'static T> {
        let def = self.def(op);
        def.interface().or_else(|| self.registry.attached(def).next())
    }

    /// An error at `op` that starts with `'its.name' op`.
    #[cold]
    pub fn op_error(&self, op: impl Into<OpId>, message: impl std::fmt::Display) -> Diagnostic {
        let op = op.into();
        Diagnostic::error(self.loc(op), format!("'{}' op {message}", self.name(op)))
    }

    /// Inherent and discardable attributes alike; the op's definition tells them apart.
    pub fn attrs(&self, op: OpId) -> Dict {
        self.ops[op].attrs
    }

    pub fn attr(&self, op: OpId, name: &str) -> Option<Attr> {
        self.attrs(op).get(name)
    }

    pub fn operands(&self, op: OpId) -> &[ValueId] {
        &self.operand_lists[self.ops[op].operands]
    }

    pub fn operand(&self, at: Use) -> ValueId {
        self.operands(at.op)[at.index()]
    }

    pub fn results(&self, op: OpId) -> &[ValueId] {
        &self.value_lists[self.ops[op].results]
    }

    pub fn regions(&self, op: OpId) -> &[RegionId] {
        &self.region_lists[self.ops[op].regions]
    }

    #[inline(always)]
    pub fn successors(&self, op: OpId) -> &[BlockId] {
        if self.ops[op].has_successors { self.listed_successors(op) } else { &[] }
    }

    fn listed_successors(&self, op: OpId) -> &[BlockId] {
        &self.block_lists[self.successors[op]]
    }

    pub fn next_op(&self, op: OpId) -> Option<OpId> {
        self.ops[op].next
    }

    pub fn previous_op(&self, op: OpId) -> Option<OpId> {
        self.ops[op].previous
    }

    pub fn parent_block(&self, op: OpId) -> Option<BlockId> {
        self.ops[op].block
    }

    pub fn parent_region(&self, op: OpId) -> Option<RegionId> {
        self.block_region(self.parent_block(op)?)
    }

    #[inline]
    pub fn parent_op(&self, op: OpId) -> Option<OpId> {
        self.block_owner(self.parent_block(op)?)
    }

    /// The ops around `op`, innermost first.
    pub fn ancestors(&self, op: OpId) -> impl Iterator<Item = OpId> {
        self.op_and_ancestors(op).skip(1)
    }

    pub fn op_and_ancestors(&self, op: OpId) -> impl Iterator<Item = OpId> {
        std::iter::successors(Some(op), |&op| self.parent_op(op))
    }

    pub fn parent_of_kind<T: Op>(&self, op: OpId) -> Option<T> {
        self.ancestors(op).find_map(|parent| self.cast(parent))
    }

    /// Whether `inner` is `outer` or is nested in it.
    pub fn encloses(&self, outer: OpId, inner: OpId) -> bool {
        self.op_and_ancestors(inner).any(|op| op == outer)
    }

    /// `op` or the op around it that sits directly in `block`.
    pub fn ancestor_in_block(&self, op: OpId, block: BlockId) -> Option<OpId> {
        self.op_and_ancestors(op).find(|&op| self.parent_block(op) == Some(block))
    }

    /// Whether `first` comes before `second`, which is in the same block.
    pub fn is_before(&self, first: OpId, second: OpId) -> bool {
        self.ops[first].order < self.ops[second].order
    }

    /// The place just after `op`, unless it is in no block.
    pub fn point_after(&self, op: OpId) -> Option<Point> {
        self.next_op(op).map(Point::Before).or(self.parent_block(op).map(Point::End))
    }

    /// Whether none of the op's results has a use.
    pub fn is_unused(&self, op: OpId) -> bool {
        self.results(op).iter().all(|&result| !self.has_uses(result))
    }

    /// The ops directly in `block` whose `sym_name` is `name`.
    pub fn symbols_in(&self, block: BlockId, name: Name) -> &[OpId] {
        self.symbols.get(&(block, name)).map_or(&[], |ops| ops)
    }
}

/// Blocks and regions.
impl Ir {
    pub fn arguments(&self, block: BlockId) -> &[ValueId] {
        &self.value_lists[self.blocks[block].arguments]
    }

    pub fn first_op(&self, block: BlockId) -> Option<OpId> {
        self.blocks[block].first
    }

    /// The block's terminator, where it has one.
    pub fn last_op(&self, block: BlockId) -> Option<OpId> {
        self.blocks[block].last
    }

    pub fn ops_in(&self, block: BlockId) -> impl Iterator<Item = OpId> + Clone {
        std::iter::successors(self.first_op(block), |&op| self.next_op(op))
    }

    pub fn ops_before_terminator(&self, block: BlockId) -> impl Iterator<Item = OpId> + Clone {
        self.ops_in(block).filter(|&op| self.next_op(op).is_some())
    }

    pub fn block_start(&self, block: BlockId) -> Point {
        self.first_op(block).map_or(Point::End(block), Point::Before)
    }

    pub(crate) fn point_block(&self, point: Point) -> Option<BlockId> {
        match point {
            Point::Before(op) => self.parent_block(op),
            Point::End(block) => Some(block),
        }
    }

    pub fn block_region(&self, block: BlockId) -> Option<RegionId> {
        self.blocks[block].region
    }

    pub fn block_owner(&self, block: BlockId) -> Option<OpId> {
        self.region_owner(self.block_region(block)?)
    }

    /// The ops that branch to `block`, each once, in no particular order.
    pub fn branches_to(&self, block: BlockId) -> impl Iterator<Item = OpId> {
        let ops = self.branches.get(block).into_iter().flatten().copied();
        ops.filter(|&op| self.contains_op(op) && self.parent_block(op).is_some())
    }

    pub fn block_successors(&self, block: BlockId) -> &[BlockId] {
        self.last_op(block).map_or(&[], |last| self.successors(last))
    }

    pub fn blocks(&self, region: RegionId) -> &[BlockId] {
        &self.block_lists[self.regions[region].blocks]
    }

    /// Where `block` stands in its region. The search spreads from the last edit, since the next is mostly near it.
    pub fn block_position(&self, block: BlockId) -> Option<usize> {
        let region = self.block_region(block)?;
        let (blocks, start) = (self.blocks(region), self.regions[region].last_edited as usize);
        let mut nearest_first =
            (0..=blocks.len().max(start)).flat_map(|away| [start + away, start.wrapping_sub(away + 1)]);
        nearest_first.find(|&position| blocks.get(position) == Some(&block))
    }

    /// False only if no region has more than one block, which spares most payloads the search for those that do.
    pub fn may_have_several_blocks(&self) -> bool {
        self.has_had_several_blocks
    }

    pub fn entry_block(&self, region: RegionId) -> Option<BlockId> {
        self.blocks(region).first().copied()
    }

    pub fn region_owner(&self, region: RegionId) -> Option<OpId> {
        self.regions[region].op
    }

    /// The entry block of the op's first region, which it must have.
    pub fn body(&self, op: OpId) -> BlockId {
        self.blocks(self.regions(op)[0])[0]
    }

    /// The blocks of all of the op's regions.
    pub fn child_blocks(&self, op: OpId) -> impl Iterator<Item = BlockId> {
        self.regions(op).iter().flat_map(|&region| self.blocks(region)).copied()
    }
}

/// Values.
impl Ir {
    pub fn ty(&self, value: ValueId) -> Type {
        self.values[value].ty
    }

    pub fn types(&self, values: &[ValueId]) -> SmallVec<[Type; 4]> {
        // Pushing is measurably quicker than collecting a short `SmallVec`.
        let mut types = SmallVec::new();
        values.iter().for_each(|&value| types.push(self.ty(value)));
        types
    }

    /// What the text called `value`, such as `%loop`. The parser keeps this for values of dialect types only.
    pub fn source_name(&self, value: ValueId) -> Option<Name> {
        self.source_names.get(&value).copied()
    }

    pub(crate) fn set_source_name(&mut self, value: ValueId, name: Name) {
        self.source_names.insert(value, name);
    }

    pub fn value_def(&self, value: ValueId) -> ValueDef {
        self.values[value].def()
    }

    pub fn defining_op(&self, value: ValueId) -> Option<OpId> {
        match self.value_def(value) {
            ValueDef::Result(op, _) => Some(op),
            _ => None,
        }
    }

    /// The op that defines `value`, if it is a `T`.
    pub fn defined_by<T: Op>(&self, value: ValueId) -> Option<T> {
        self.cast(self.defining_op(value)?)
    }

    /// The op of which `value` is a result, or that holds the block of which it is an argument.
    pub fn value_owner(&self, value: ValueId) -> Option<OpId> {
        match self.value_def(value) {
            ValueDef::Result(op, _) => Some(op),
            ValueDef::Argument(block, _) => self.block_owner(block),
            ValueDef::Missing => None,
        }
    }

    /// The op's results, then the arguments of its blocks.
    pub fn values_owned_by(&self, op: OpId) -> impl Iterator<Item = ValueId> {
        self.results(op).iter().chain(self.child_blocks(op).flat_map(|block| self.arguments(block))).copied()
    }

    pub fn value_block(&self, value: ValueId) -> Option<BlockId> {
        match self.value_def(value) {
            ValueDef::Result(op, _) => self.parent_block(op),
            ValueDef::Argument(block, _) => Some(block),
            ValueDef::Missing => None,
        }
    }

    pub fn value_loc(&self, value: ValueId) -> Loc {
        self.defining_op(value).map_or_else(|| self.own_loc(value), |op| self.loc(op))
    }

    /// Whether `value` is defined somewhere in the regions of `op`.
    pub fn is_defined_inside(&self, value: ValueId, op: OpId) -> bool {
        self.value_block(value).and_then(|block| self.block_owner(block)).is_some_and(|owner| self.encloses(op, owner))
    }

    /// The newest use first, as in MLIR.
    pub fn uses(&self, value: ValueId) -> impl Iterator<Item = Use> + Clone {
        self.use_ids(value).map(|id| self.use_of(id))
    }

    /// One op for each use.
    pub fn users(&self, value: ValueId) -> impl Iterator<Item = OpId> + Clone {
        self.use_ids(value).map(|id| self.user(id))
    }

    pub fn has_uses(&self, value: ValueId) -> bool {
        self.values[value].first_use.is_some()
    }

    pub fn has_one_use(&self, value: ValueId) -> bool {
        self.use_ids(value).take(2).count() == 1
    }
}
