//! Whether a definition comes before a use on every path.

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::{BlockId, Ir, OpId, RegionId, Traits, ValueDef, ValueId};

/// Answers dominance queries. It caches a tree for each region of several blocks, so it outlives no change to branches.
#[derive(Default)]
pub struct Dominance {
    trees: FxHashMap<RegionId, DominatorTree>,
}

/// The reachable blocks of a region, numbered in reverse post-order.
pub struct DominatorTree {
    pub blocks: Vec<BlockId>,
    /// The number of each block's immediate dominator; the entry has its own.
    pub parents: Vec<usize>,
    numbers: FxHashMap<BlockId, usize>,
    /// The span of each block in a pre-order numbering of the tree, which holds the spans of all that it dominates.
    spans: Vec<std::ops::Range<usize>>,
}

impl DominatorTree {
    /// Cooper, Harvey and Kennedy's iteration.
    pub fn new(ir: &Ir, region: RegionId) -> DominatorTree {
        let blocks = ir.reachable_blocks(region);
        let numbers: FxHashMap<BlockId, usize> = blocks.iter().copied().zip(0..).collect();
        let mut parents = vec![usize::MAX; blocks.len()];
        parents.iter_mut().take(1).for_each(|entry| *entry = 0);
        let mut edges = Vec::with_capacity(2 * blocks.len());
        for (from, &block) in blocks.iter().enumerate() {
            edges.extend(ir.block_successors(block).iter().filter_map(|next| Some((from, *numbers.get(next)?))));
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &(from, to) in &edges {
                let (mut left, mut right) = (from, if parents[to] == usize::MAX { from } else { parents[to] });
                while left != right {
                    if left > right { left = parents[left] } else { right = parents[right] }
                }
                changed |= std::mem::replace(&mut parents[to], left) != left;
            }
        }
        let mut sizes = vec![1; blocks.len()];
        (1..blocks.len()).rev().for_each(|block| sizes[parents[block]] += sizes[block]);
        let mut spans: Vec<_> = sizes.iter().map(|&size| 0..size).collect();
        let mut next_free = vec![1; blocks.len()];
        for block in 1..blocks.len() {
            let start = next_free[parents[block]];
            next_free[parents[block]] += sizes[block];
            (spans[block], next_free[block]) = (start..start + sizes[block], start + 1);
        }
        DominatorTree { blocks, parents, numbers, spans }
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.numbers.contains_key(&block)
    }

    /// Everything dominates a block that cannot be reached.
    pub(crate) fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        match (self.numbers.get(&above), self.numbers.get(&below)) {
            (Some(&above), Some(&below)) => self.spans[above].contains(&self.spans[below].start),
            (_, below) => below.is_none(),
        }
    }
}

impl Ir {
    /// The blocks of `region` that control can reach, each before its successors but for cycles.
    pub fn reachable_blocks(&self, region: RegionId) -> Vec<BlockId> {
        let mut order = Vec::new();
        let mut stack: Vec<(BlockId, usize)> = self.entry_block(region).map(|entry| (entry, 0)).into_iter().collect();
        let mut seen = FxHashSet::with_capacity_and_hasher(self.blocks(region).len(), FxBuildHasher);
        seen.extend(self.entry_block(region));
        while let Some((block, visited)) = stack.pop() {
            let Some(&successor) = self.block_successors(block).get(visited) else {
                order.push(block);
                continue;
            };
            stack.push((block, visited + 1));
            if self.contains_block(successor) && self.block_region(successor) == Some(region) && seen.insert(successor)
            {
                stack.push((successor, 0));
            }
        }
        order.reverse();
        order
    }

    /// Whether uses in `region` may come before their definitions.
    pub(crate) fn is_graph_region(&self, region: RegionId) -> bool {
        let is_graph = |op: OpId| self.def(op).traits.intersects(Traits::GRAPH_REGIONS | Traits::UNREGISTERED);
        self.blocks(region).len() == 1 && self.region_owner(region).is_some_and(is_graph)
    }
}

impl Dominance {
    fn tree(&mut self, ir: &Ir, region: RegionId) -> &DominatorTree {
        self.trees.entry(region).or_insert_with(|| DominatorTree::new(ir, region))
    }

    pub fn is_reachable(&mut self, ir: &Ir, block: BlockId) -> bool {
        let Some(region) = ir.block_region(block) else { return true };
        ir.entry_block(region) == Some(block) || self.tree(ir, region).is_reachable(block)
    }

    /// Whether `user` may use `value`.
    pub fn value_dominates(&mut self, ir: &Ir, value: ValueId, user: OpId) -> bool {
        match ir.value_def(value) {
            ValueDef::Result(op, _) => self.op_dominates(ir, op, user),
            ValueDef::Argument(block, _) => self.place_dominates(ir, block, None, user),
            ValueDef::Missing => false,
        }
    }

    /// Whether `op` has finished whenever `later` starts.
    pub fn op_dominates(&mut self, ir: &Ir, op: OpId, later: OpId) -> bool {
        ir.parent_block(op).is_some_and(|block| self.place_dominates(ir, block, Some(op), later))
    }

    fn place_dominates(&mut self, ir: &Ir, block: BlockId, after: Option<OpId>, later: OpId) -> bool {
        let region = ir.block_region(block);
        for op in ir.op_and_ancestors(later) {
            let Some(home) = ir.parent_block(op) else { break };
            if home == block {
                let is_ordered = after.is_none_or(|after| ir.is_before(after, op));
                return is_ordered || region.is_some_and(|region| ir.is_graph_region(region));
            }
            if let Some(region) = region.filter(|&region| ir.block_region(home) == Some(region)) {
                return ir.entry_block(region) == Some(block) || self.tree(ir, region).dominates(block, home);
            }
        }
        false
    }
}
