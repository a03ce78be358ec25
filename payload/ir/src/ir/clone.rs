//! Deep copies of ops and regions.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{BlockId, Ir, NewOp, OpId, Point, RegionId, Use, ValueId};

/// What stands for each original value and block in a copy. Anything that it lacks stands for itself.
#[derive(Clone, Default, Debug)]
pub struct Mapping {
    values: FxHashMap<ValueId, ValueId>,
    blocks: FxHashMap<BlockId, BlockId>,
}

impl Mapping {
    pub fn insert(&mut self, original: ValueId, copy: ValueId) {
        // Most mappings stay this small, so they never grow.
        if self.values.capacity() == 0 {
            self.values.reserve(14);
        }
        self.values.insert(original, copy);
    }

    pub fn insert_all(&mut self, originals: &[ValueId], copies: &[ValueId]) {
        self.values.extend(originals.iter().copied().zip(copies.iter().copied()));
    }

    pub fn contains(&self, original: ValueId) -> bool {
        self.values.contains_key(&original)
    }

    pub fn get(&self, original: ValueId) -> ValueId {
        self.values.get(&original).copied().unwrap_or(original)
    }

    pub fn get_all(&self, originals: &[ValueId]) -> SmallVec<[ValueId; 2]> {
        originals.iter().map(|&original| self.get(original)).collect()
    }
}

impl Ir {
    /// The parts of `op` but for its regions, to alter and make another op from.
    pub fn parts(&self, op: OpId) -> NewOp {
        NewOp {
            operands: self.operands(op).into(),
            result_types: self.types(self.results(op)),
            attrs: self.attrs(op),
            successors: self.successors(op).to_vec(),
            ..NewOp::new(self.def(op), self.loc(op))
        }
    }

    /// Copies `op` and all that it holds. The copy is in no block yet.
    pub fn clone_detached(&mut self, op: OpId, mapping: &mut Mapping) -> OpId {
        let mut unmapped = Vec::new();
        let copy = self.copy_op(op, mapping, &mut unmapped);
        self.resolve_late(unmapped, mapping);
        copy
    }

    /// Copies the blocks of `source` to the end of `target`. Arguments that `mapping` already covers are left out.
    pub fn clone_region_into(&mut self, source: RegionId, target: RegionId, mapping: &mut Mapping) {
        let mut unmapped = Vec::new();
        self.copy_region(source, target, mapping, &mut unmapped, true);
        self.resolve_late(unmapped, mapping);
    }

    /// A use may come before its definition in the text, so what had no copy at first is looked up once more.
    fn resolve_late(&mut self, unmapped: Vec<Use>, mapping: &Mapping) {
        unmapped.into_iter().for_each(|at| self.set_operand(at, mapping.get(self.operand(at))));
    }

    fn copy_op(&mut self, op: OpId, mapping: &mut Mapping, unmapped: &mut Vec<Use>) -> OpId {
        let mut parts = self.parts(op);
        parts.operands = mapping.get_all(&parts.operands);
        parts.successors.iter_mut().for_each(|block| *block = mapping.blocks.get(block).copied().unwrap_or(*block));
        parts.regions = (0..self.regions(op).len()).map(|_| self.create_region()).collect();
        let copy = self.create_op(parts);
        for index in 0..self.regions(op).len() {
            let (source, target) = (self.regions(op)[index], self.regions(copy)[index]);
            crate::recurse(|| self.copy_region(source, target, mapping, unmapped, false));
        }
        mapping.insert_all(self.results(op), self.results(copy));
        if !self.source_names.is_empty() && self.def(op).dialect() == "transform" {
            let name = |value| Some((mapping.get(value), self.source_name(value)?));
            let names: Vec<_> = self.values_owned_by(op).filter_map(name).collect();
            self.source_names.extend(names);
        }
        copy
    }

    fn copy_region(&mut self, from: RegionId, to: RegionId, mapping: &mut Mapping, unmapped: &mut Vec<Use>, top: bool) {
        let blocks: SmallVec<[BlockId; 2]> = self.blocks(from).into();
        for &block in &blocks {
            let copy = self.create_block();
            self.append_block(to, copy);
            mapping.blocks.insert(block, copy);
            for index in 0..self.arguments(block).len() {
                let argument = self.arguments(block)[index];
                if !(top && mapping.contains(argument)) {
                    mapping.insert(argument, self.add_argument(copy, self.ty(argument), self.value_loc(argument)));
                }
            }
        }
        for block in blocks {
            let mut current = self.first_op(block);
            while let Some(op) = current {
                let copy = self.copy_op(op, mapping, unmapped);
                self.move_op(copy, Point::End(mapping.blocks[&block]));
                let kept = |&index: &usize| self.operands(op)[index] == self.operands(copy)[index];
                unmapped.extend((0..self.operands(op).len()).filter(kept).map(|index| Use::new(copy, index)));
                current = self.next_op(op);
            }
        }
    }
}
