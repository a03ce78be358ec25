//! Erases what nothing needs: ops, blocks and symbols.

use handhold_ir::{Name, OpId, RegionId, Rewriter, Traits};
use rustc_hash::FxHashSet;

/// Erases the dead ops inside `scope`, and those that die of it.
pub fn erase_dead_ops(rewriter: &mut Rewriter, scope: OpId) {
    let mut worklist = rewriter.post_order(scope);
    worklist.pop();
    while let Some(op) = worklist.pop() {
        if rewriter.contains_op(op) && rewriter.is_trivially_dead(op) {
            rewriter.walk_post_order(op, &mut |user| {
                let definers = rewriter.operands(user).iter().filter_map(|&value| rewriter.defining_op(value));
                worklist.extend(definers.filter(|&definer| definer != scope && rewriter.encloses(scope, definer)));
            });
            rewriter.erase_op(op);
        }
    }
}

fn branching_regions(rewriter: &Rewriter, scope: OpId) -> Vec<RegionId> {
    let mut regions = Vec::new();
    if rewriter.may_have_several_blocks() {
        rewriter.walk_post_order(scope, &mut |op| {
            regions.extend(rewriter.regions(op).iter().filter(|&&region| rewriter.blocks(region).len() > 1));
        });
    }
    regions
}

fn erase_unreachable(rewriter: &mut Rewriter, region: RegionId) -> bool {
    let reachable = rewriter.reachable_blocks(region);
    if reachable.len() == rewriter.blocks(region).len() {
        return false;
    }
    let reachable = FxHashSet::from_iter(reachable);
    let unreachable =
        Vec::from_iter(rewriter.blocks(region).iter().copied().rev().filter(|block| !reachable.contains(block)));
    unreachable.iter().for_each(|&block| rewriter.erase_block(block));
    true
}

/// Erases the unreachable blocks inside `scope`. Returns whether there were any.
pub(crate) fn erase_unreachable_blocks(rewriter: &mut Rewriter, scope: OpId) -> bool {
    branching_regions(rewriter, scope)
        .into_iter()
        .fold(false, |changed, region| erase_unreachable(rewriter, region) | changed)
}

/// Erases the unreachable blocks and the dead block arguments inside `scope`. Returns whether anything changed.
pub(crate) fn simplify_regions(rewriter: &mut Rewriter, scope: OpId, merges_blocks: bool) -> bool {
    let mut changed = false;
    for region in branching_regions(rewriter, scope) {
        changed |= erase_unreachable(rewriter, region) | crate::block_arguments::erase_dead(rewriter, region);
        changed |= merges_blocks && crate::block_merging::simplify(rewriter, region);
    }
    changed
}

/// Erases the symbols in `table`, and in the tables inside it, that are not visible outside and that nothing live
/// names.
pub(crate) fn erase_dead_symbols(rewriter: &mut Rewriter, table: OpId) {
    let mut liveness = Liveness::default();
    let is_hidden = rewriter.parent_op(table).is_none() || rewriter.visibility(table) == "private";
    liveness.add_roots(rewriter, table, is_hidden);
    while let Some(op) = liveness.pending.pop() {
        liveness.follow_references(rewriter, op);
    }
    for op in liveness.candidates.into_iter().rev().filter(|op| !liveness.live.contains(op)) {
        rewriter.erase_op(op);
    }
}

#[derive(Default)]
struct Liveness {
    candidates: Vec<OpId>,
    live: FxHashSet<OpId>,
    pending: Vec<OpId>,
}

impl Liveness {
    fn add_roots(&mut self, ir: &Rewriter, table: OpId, is_hidden: bool) {
        for op in ir.children(table) {
            let is_symbol = ir.has(op, Traits::SYMBOL) && ir.symbol_name(op).is_some();
            let is_private = ir.visibility(op) == "private" || (is_hidden && ir.visibility(op) == "nested");
            if is_symbol && is_private && ir.is_unused(op) { self.candidates.push(op) } else { self.mark(op) }
        }
    }

    fn mark(&mut self, op: OpId) {
        if self.live.insert(op) {
            self.pending.push(op);
        }
    }

    fn follow_references(&mut self, ir: &Rewriter, op: OpId) {
        let mut visit = |user: OpId| {
            ir.for_each_symbol_ref(user, &mut |path: &[Name]| {
                let from = ir.parent_op(user).unwrap_or(user);
                let targets = (1..=path.len()).filter_map(|length| ir.resolve_symbol(from, &path[..length]));
                targets.for_each(|target| self.mark(target));
            });
            if ir.has(user, Traits::SYMBOL_TABLE) {
                self.add_roots(ir, user, ir.symbol_name(user).is_none() || ir.visibility(user) != "public");
            }
        };
        if ir.has(op, Traits::SYMBOL_TABLE) { visit(op) } else { ir.walk_symbol_scope(op, &mut visit) }
    }
}
