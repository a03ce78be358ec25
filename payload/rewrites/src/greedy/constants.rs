//! Gathers constants at the top of the nearest isolated op, one for each value.

use handhold_ir::{Attr, BlockId, Ir, Loc, OpId, Rewriter, Traits, Type};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub(super) struct ConstantPool {
    by_value: FxHashMap<(BlockId, &'static str, Attr, Type), OpId>,
    members: FxHashSet<OpId>,
}

impl ConstantPool {
    /// Returns false if `op` gave way to an equal constant.
    pub(super) fn keep(&mut self, rewriter: &mut Rewriter, op: OpId) -> bool {
        let Some(key) = Self::key(rewriter, op) else { return true };
        let (home, kept) = (key.0, *self.by_value.entry(key).or_insert(op));
        if kept != op {
            rewriter.replace_op_with(op, kept);
            rewriter.set_loc(kept, Loc::UNKNOWN);
            return false;
        }
        let follows_pool = rewriter.previous_op(op).is_none_or(|previous| self.members.contains(&previous));
        if !(follows_pool && rewriter.parent_block(op) == Some(home)) {
            let top = rewriter.block_start(home);
            rewriter.move_op(op, top);
            rewriter.set_loc(op, Loc::UNKNOWN);
        }
        self.members.insert(op);
        true
    }

    fn key(ir: &Ir, op: OpId) -> Option<(BlockId, &'static str, Attr, Type)> {
        let &result = ir.has(op, Traits::CONSTANT).then(|| ir.results(op).first())??;
        // An unknown op may be isolated, so nothing is hoisted out of one.
        let is_wall = |op: OpId| ir.def(op).traits.intersects(Traits::ISOLATED | Traits::UNREGISTERED);
        let top = ir.op_and_ancestors(op).find(|&inner| ir.parent_op(inner).is_none_or(is_wall))?;
        Some((ir.entry_block(ir.parent_region(top)?)?, ir.def(op).dialect(), ir.constant(result)?, ir.ty(result)))
    }
}
