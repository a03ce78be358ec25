//! Erases the block arguments that only feed each other, and the ops that only feed them.

use handhold_dialects::cf::{Edge, edges, set_edges};
use handhold_ir::{BlockId, Ir, OpId, RegionId, Rewriter, ValueDef, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

/// Works on a region whose blocks are all reachable. Returns whether anything changed.
pub(crate) fn erase_dead(rewriter: &mut Rewriter, region: RegionId) -> bool {
    let blocks = rewriter.blocks(region).to_vec();
    if blocks[1..].iter().all(|&block| rewriter.arguments(block).is_empty()) {
        return false;
    }
    let live = live_values(rewriter, &blocks);
    let is_dead = |value: &ValueId| !live.contains(value);
    if !blocks[1..].iter().flat_map(|&block| rewriter.arguments(block)).any(is_dead) {
        return false;
    }
    for &block in &blocks {
        let Some((branch, old)) = rewriter.last_op(block).and_then(|last| Some((last, edges(rewriter, last)?))) else {
            continue;
        };
        let keep_live = |(next, passed): Edge| {
            let pairs = passed.into_iter().zip(rewriter.arguments(next));
            (next, pairs.filter(|(_, argument)| !is_dead(argument)).map(|(value, _)| value).collect())
        };
        let new: Vec<Edge> = old.into_iter().map(keep_live).collect();
        set_edges(rewriter, branch, &new);
    }
    let ops = blocks.iter().flat_map(|&block| rewriter.ops_in(block));
    let dead: Vec<OpId> =
        ops.filter(|&op| rewriter.is_dead_if_unused(op) && rewriter.results(op).iter().all(is_dead)).collect();
    dead.into_iter().rev().for_each(|op| rewriter.erase_op(op));
    for &block in &blocks[1..] {
        for index in (0..rewriter.arguments(block).len()).rev() {
            if is_dead(&rewriter.arguments(block)[index]) {
                rewriter.erase_argument(block, index);
            }
        }
    }
    true
}

fn live_values(ir: &Ir, blocks: &[BlockId]) -> FxHashSet<ValueId> {
    let (mut pending, mut sources) = (Vec::new(), FxHashMap::<ValueId, Vec<ValueId>>::default());
    let needed_by =
        |op: OpId, pending: &mut Vec<ValueId>| ir.walk_pre_order(op, &mut |inner| pending.extend(ir.operands(inner)));
    for op in blocks.iter().flat_map(|&block| ir.ops_in(block)).filter(|&op| !ir.is_dead_if_unused(op)) {
        let Some(edges) = edges(ir, op) else {
            needed_by(op, &mut pending);
            // An unknown branch cannot be told to pass less.
            pending.extend(ir.successors(op).iter().flat_map(|&next| ir.arguments(next)));
            continue;
        };
        let passed: usize = edges.iter().map(|(_, values)| values.len()).sum();
        pending.extend(&ir.operands(op)[..ir.operands(op).len() - passed]);
        for (next, values) in edges {
            ir.arguments(next)
                .iter()
                .zip(values)
                .for_each(|(&argument, value)| sources.entry(argument).or_default().push(value));
        }
    }
    let (mut live, region) = (FxHashSet::default(), ir.block_region(blocks[0]));
    while let Some(value) = pending.pop() {
        match ir.value_def(value) {
            _ if !live.insert(value) => {}
            ValueDef::Result(op, _) if ir.parent_region(op) == region => needed_by(op, &mut pending),
            _ => pending.extend(sources.get(&value).into_iter().flatten()),
        }
    }
    live
}
