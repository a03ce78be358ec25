//! Common subexpression elimination.

use std::hash::{BuildHasher, Hash, Hasher};

use handhold_ir::{BlockId, DominatorTree, Effects, Ir, Loc, Mapping, OpId, RegionId, Rewriter, Traits, Walk, recurse};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};

/// Replaces each op inside `scope` by an equal one that dominates it, and erases dead ops. Returns whether it did any.
pub fn eliminate(rewriter: &mut Rewriter, scope: OpId) -> bool {
    let mut doomed = Vec::new();
    Scope::default().regions(rewriter, scope, &mut doomed);
    doomed.iter().for_each(|&op| rewriter.erase_op(op));
    !doomed.is_empty()
}

struct Known {
    op: OpId,
    hash: u64,
    /// The entry with the same hash that this one hides.
    shadowed: Option<usize>,
    /// How many ops that may write came before it in its block.
    writes_before: usize,
}

/// The ops that dominate the current one, up to the nearest isolated op.
#[derive(Default)]
struct Scope {
    known: Vec<Known>,
    newest: FxHashMap<u64, usize>,
}

impl Scope {
    fn regions(&mut self, rewriter: &mut Rewriter, op: OpId, doomed: &mut Vec<OpId>) {
        for index in 0..rewriter.regions(op).len() {
            let (region, outer) = (rewriter.regions(op)[index], self.known.len());
            match *rewriter.blocks(region) {
                [] => {}
                [block] => self.block(rewriter, block, doomed),
                _ => self.dominator_tree(rewriter, region, doomed),
            }
            self.forget_from(outer);
        }
    }

    fn dominator_tree(&mut self, rewriter: &mut Rewriter, region: RegionId, doomed: &mut Vec<OpId>) {
        let tree = DominatorTree::new(rewriter, region);
        let mut children = vec![Vec::new(); tree.blocks.len()];
        (1..tree.blocks.len()).rev().for_each(|block| children[tree.parents[block]].push(block));
        let mut stack = vec![(0, self.known.len())];
        while let Some((block, inherited)) = stack.pop() {
            self.forget_from(inherited);
            self.block(rewriter, tree.blocks[block], doomed);
            stack.extend(children[block].iter().map(|&child| (child, self.known.len())));
        }
    }

    fn forget_from(&mut self, length: usize) {
        for entry in self.known.drain(length..).rev() {
            match entry.shadowed {
                Some(shadowed) => self.newest.insert(entry.hash, shadowed),
                None => self.newest.remove(&entry.hash),
            };
        }
    }

    fn block(&mut self, rewriter: &mut Rewriter, block: BlockId, doomed: &mut Vec<OpId>) {
        let (mut next, mut writes) = (rewriter.first_op(block), 0);
        while let Some(op) = next {
            next = rewriter.next_op(op);
            if !rewriter.regions(op).is_empty() {
                let may_be_isolated = rewriter.def(op).traits.intersects(Traits::ISOLATED | Traits::UNREGISTERED);
                let scope = if may_be_isolated { &mut Scope::default() } else { &mut *self };
                recurse(|| scope.regions(rewriter, op, doomed));
            }
            if rewriter.is_trivially_dead(op) {
                doomed.push(op);
                continue;
            }
            let effects = rewriter.effects(op);
            writes += usize::from(effects.contains(Effects::WRITE));
            let is_simple = rewriter.regions(op).iter().all(|&region| rewriter.blocks(region).len() <= 1);
            if !Effects::READ.contains(effects) || !is_simple || rewriter.has(op, Traits::TERMINATOR) {
                continue;
            }
            let hash = hash_of(rewriter, op);
            let sees_same_memory = |known: &&Known| {
                effects.is_empty() || (rewriter.parent_block(known.op) == Some(block) && known.writes_before == writes)
            };
            match self.find(rewriter, op, hash).filter(sees_same_memory).map(|known| known.op) {
                Some(earlier) => {
                    let results = rewriter.results(earlier).to_vec();
                    rewriter.replace_op_uses(op, &results);
                    if rewriter.loc(earlier) == Loc::UNKNOWN {
                        let loc = rewriter.loc(op);
                        rewriter.set_loc(earlier, loc);
                    }
                    doomed.push(op);
                }
                None => {
                    let shadowed = self.newest.insert(hash, self.known.len());
                    self.known.push(Known { op, hash, shadowed, writes_before: writes });
                }
            }
        }
    }

    fn find(&self, ir: &Ir, op: OpId, hash: u64) -> Option<&Known> {
        let same_hash = std::iter::successors(self.newest.get(&hash).copied(), |&index| self.known[index].shadowed);
        same_hash.map(|index| &self.known[index]).find(|known| equivalent(ir, known.op, op, &mut Mapping::default()))
    }
}

/// Covers the op itself and, of the first ops in it, their kinds and what they take from outside.
fn hash_of(ir: &Ir, op: OpId) -> u64 {
    const MOST_OPS_HASHED: usize = 128;
    let (mut hasher, mut count) = (FxHasher::default(), 0);
    ir.results(op).iter().for_each(|&result| ir.ty(result).hash(&mut hasher));
    let _stopped_early = ir.walk(op, &mut |inner| {
        (ir.def(inner), ir.attrs(inner)).hash(&mut hasher);
        let outer = ir.operands(inner).iter().filter(|&&value| inner == op || !ir.is_defined_inside(value, op));
        if ir.has(inner, Traits::COMMUTATIVE) {
            outer.map(|value| FxBuildHasher.hash_one(value)).fold(0, u64::wrapping_add).hash(&mut hasher);
        } else {
            outer.for_each(|value| value.hash(&mut hasher));
        }
        count += 1;
        if count < MOST_OPS_HASHED { Walk::Enter } else { Walk::Stop }
    });
    hasher.finish()
}

/// Whether two ops compute the same, locations aside, when each value in `same` stands for the one that it maps to.
pub(crate) fn equivalent(ir: &Ir, left: OpId, right: OpId, same: &mut Mapping) -> bool {
    let (mut ours, mut theirs) = (same.get_all(ir.operands(left)), crate::fold::Values::from(ir.operands(right)));
    if ir.has(left, Traits::COMMUTATIVE) {
        ours.sort();
        theirs.sort();
    }
    let position = |&block: &BlockId| ir.block_position(block);
    same.insert_all(ir.results(left), ir.results(right));
    (ir.def(left), ir.attrs(left), ours) == (ir.def(right), ir.attrs(right), theirs)
        && ir.types(ir.results(left)) == ir.types(ir.results(right))
        && ir.successors(left).iter().map(position).eq(ir.successors(right).iter().map(position))
        && pairwise(ir.regions(left), ir.regions(right), |&left, &right| equivalent_regions(ir, left, right, same))
}

/// As [`equivalent`], for regions.
pub(crate) fn equivalent_regions(ir: &Ir, left: RegionId, right: RegionId, same: &mut Mapping) -> bool {
    pairwise(ir.blocks(left), ir.blocks(right), |&left, &right| {
        same.insert_all(ir.arguments(left), ir.arguments(right));
        ir.types(ir.arguments(left)) == ir.types(ir.arguments(right))
            && recurse(|| pairwise(ir.ops_in(left), ir.ops_in(right), |left, right| equivalent(ir, left, right, same)))
    })
}

fn pairwise<T>(
    left: impl IntoIterator<Item = T>,
    right: impl IntoIterator<Item = T>,
    mut same: impl FnMut(T, T) -> bool,
) -> bool {
    let mut right = right.into_iter();
    left.into_iter().all(|left| right.next().is_some_and(|right| same(left, right))) && right.next().is_none()
}
