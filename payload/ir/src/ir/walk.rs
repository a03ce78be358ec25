//! Traversals of nested ops.

use std::ops::ControlFlow;

use super::{BlockId, Ir, OpId, ValueId};

/// What a pre-order walk does after it has visited an op.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Walk {
    Enter,
    /// Go on with the next op, not with what this one holds.
    Skip,
    Stop,
}

impl Ir {
    /// The ops directly inside `op`.
    pub fn children(&self, op: OpId) -> impl Iterator<Item = OpId> {
        // Every walk comes through here, and nested `flat_map`s are several times slower.
        let (mut regions, mut blocks, mut next) = (self.regions(op).iter(), <&[BlockId]>::default().iter(), None);
        std::iter::from_fn(move || {
            loop {
                if let Some(op) = next {
                    next = self.next_op(op);
                    return Some(op);
                }
                match blocks.next() {
                    Some(&block) => next = self.first_op(block),
                    None => blocks = self.blocks(*regions.next()?).iter(),
                }
            }
        })
    }

    /// Visits `root` and all that it holds, parents first. Breaks if the visitor stopped it.
    pub fn walk(&self, root: OpId, visit: &mut impl FnMut(OpId) -> Walk) -> ControlFlow<()> {
        match visit(root) {
            Walk::Stop => ControlFlow::Break(()),
            Walk::Enter if !self.regions(root).is_empty() => {
                crate::recurse(|| self.children(root).try_for_each(|child| self.walk(child, visit)))
            }
            _ => ControlFlow::Continue(()),
        }
    }

    /// Visits `root` and all that it holds, parents last.
    pub fn walk_post_order(&self, root: OpId, visit: &mut impl FnMut(OpId)) {
        if !self.regions(root).is_empty() {
            crate::recurse(|| self.children(root).for_each(|child| self.walk_post_order(child, visit)));
        }
        visit(root);
    }

    /// Visits `root` and all that it holds, parents first.
    pub fn walk_pre_order(&self, root: OpId, visit: &mut impl FnMut(OpId)) {
        let _never_stopped = self.walk(root, &mut |op| {
            visit(op);
            Walk::Enter
        });
    }

    /// `root` and all that it holds, parents first, as a list that stays valid while the IR changes.
    pub fn pre_order(&self, root: OpId) -> Vec<OpId> {
        let mut ops = Vec::new();
        self.walk_pre_order(root, &mut |op| ops.push(op));
        ops
    }

    /// As [`Ir::pre_order`], parents last.
    pub fn post_order(&self, root: OpId) -> Vec<OpId> {
        let mut ops = Vec::new();
        self.walk_post_order(root, &mut |op| ops.push(op));
        ops
    }

    /// Whether `root` or anything in it passes `test`.
    pub fn any_within(&self, root: OpId, mut test: impl FnMut(OpId) -> bool) -> bool {
        self.walk(root, &mut |op| if test(op) { Walk::Stop } else { Walk::Enter }).is_break()
    }

    /// The values that the regions of `root` use but do not define, each once, in the order of a post-order walk.
    pub fn captured_values(&self, root: OpId) -> Vec<ValueId> {
        let mut captured = indexmap::IndexSet::<ValueId, rustc_hash::FxBuildHasher>::default();
        self.walk_post_order(root, &mut |op| {
            if op != root {
                captured.extend(self.operands(op).iter().filter(|&&value| !self.is_defined_inside(value, root)));
            }
        });
        captured.into_iter().collect()
    }
}
