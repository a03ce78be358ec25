//! Merges blocks that do the same, and drops the arguments that always get the same value.

use handhold_dialects::cf::{Edge, edges, set_edges};
use handhold_ir::{BlockId, Ir, Mapping, OpId, RegionId, Rewriter, ValueId};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

/// Works on a region whose blocks are all reachable. Returns whether anything changed.
pub(crate) fn simplify(rewriter: &mut Rewriter, region: RegionId) -> bool {
    let mut alike: FxHashMap<_, BlockId> = FxHashMap::default();
    let mut changed = false;
    for block in rewriter.blocks(region)[1..].to_vec() {
        let names = Vec::from_iter(rewriter.ops_in(block).map(|op| rewriter.def(op)));
        let first = *alike.entry((rewriter.block_successors(block).to_vec(), names)).or_insert(block);
        if first != block
            && do_the_same(rewriter, first, block)
            && edit_edges_to(rewriter, block, |edge| edge.0 = first).is_some()
        {
            rewriter.erase_block(block);
            changed = true;
        }
    }
    for block in rewriter.blocks(region)[1..].to_vec() {
        for index in (0..rewriter.arguments(block).len()).rev() {
            let argument = rewriter.arguments(block)[index];
            let Some(value) = only_value_passed(rewriter, block, index).filter(|&value| value != argument) else {
                continue;
            };
            edit_edges_to(rewriter, block, |edge| _ = edge.1.remove(index));
            rewriter.replace_uses(argument, value);
            rewriter.erase_argument(block, index);
            changed = true;
        }
    }
    changed
}

/// The branches to `block` with their edges, if all are known.
fn arrivals(ir: &Ir, block: BlockId) -> Option<Vec<(OpId, Vec<Edge>)>> {
    IndexSet::<OpId>::from_iter(ir.branches_to(block)).into_iter().map(|op| Some((op, edges(ir, op)?))).collect()
}

fn edit_edges_to(ir: &mut Ir, block: BlockId, edit: impl Fn(&mut Edge)) -> Option<()> {
    for (branch, mut all) in arrivals(ir, block)? {
        all.iter_mut().filter(|edge| edge.0 == block).for_each(&edit);
        set_edges(ir, branch, &all);
    }
    Some(())
}

fn only_value_passed(ir: &Ir, block: BlockId, index: usize) -> Option<ValueId> {
    let all = arrivals(ir, block)?.into_iter().flat_map(|(_, all)| all);
    let mut values = all.filter(|edge| edge.0 == block).map(|edge| edge.1[index]);
    values.next().filter(|&first| values.all(|value| value == first))
}

/// Whether `first` can stand in for `second`: their ops match one for one, and what either defines is used in it alone.
/// The caller has checked that they have the same kinds of ops and the same successors.
fn do_the_same(ir: &Ir, first: BlockId, second: BlockId) -> bool {
    let mut counterparts = Mapping::default();
    let pair = |counterparts: &mut Mapping, ours: &[ValueId], theirs: &[ValueId]| {
        let is_local = |&value: &ValueId| ir.users(value).all(|user| ir.parent_block(user) == ir.value_block(value));
        let fit = ir.types(ours) == ir.types(theirs) && ours.iter().chain(theirs).all(is_local);
        fit.then(|| counterparts.insert_all(ours, theirs)).is_some()
    };
    pair(&mut counterparts, ir.arguments(first), ir.arguments(second))
        && ir.ops_in(first).zip(ir.ops_in(second)).all(|(ours, theirs)| {
            ir.regions(ours).is_empty()
                && ir.regions(theirs).is_empty()
                && ir.attrs(ours) == ir.attrs(theirs)
                && counterparts.get_all(ir.operands(ours))[..] == *ir.operands(theirs)
                && pair(&mut counterparts, ir.results(ours), ir.results(theirs))
        })
}
