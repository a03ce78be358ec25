//! The payload's text over time, as the changes to it.
//!
//! The text is kept in parts: each op directly in a module is one, and a module's part is its first line. A step
//! costs the parts that it touched.

use handhold_interp::ops::callable::NamedSequence;
use handhold_ir::builtin::Module;
use handhold_ir::syntax::{Line, PrintOptions, SteadyPrinter};
use handhold_ir::{Change, Ir, OpId, Walk};
use rustc_hash::{FxHashMap, FxHashSet};

/// An edit to a list: at `at`, `removed` gave way to `added`.
pub struct Splice<T> {
    pub at: usize,
    pub removed: Vec<T>,
    pub added: Vec<T>,
}

impl<T: PartialEq + Clone> Splice<T> {
    /// Turns `list` into `new`, and says how, unless the two were the same.
    fn apply(list: &mut Vec<T>, new: Vec<T>) -> Option<Splice<T>> {
        let at = list.iter().zip(&new).take_while(|(old, new)| old == new).count();
        let tail = list[at..].iter().rev().zip(new[at..].iter().rev()).take_while(|(old, new)| old == new).count();
        let added = new[at..new.len() - tail].to_vec();
        let mut removed = std::mem::replace(list, new);
        removed.truncate(removed.len() - tail);
        removed.drain(..at);
        (!added.is_empty() || !removed.is_empty()).then_some(Splice { at, removed, added })
    }
}

/// What one step did to the text.
#[derive(Default)]
pub struct Delta {
    pub parts: Vec<(OpId, Splice<Line>)>,
    pub order: Option<Splice<OpId>>,
}

#[derive(Default)]
pub struct History {
    printer: SteadyPrinter,
    parts: FxHashMap<OpId, Vec<Line>>,
    order: Vec<OpId>,
    /// For each open attempt, the parts to read again if it is taken back.
    at_stake: Vec<Vec<OpId>>,
}

fn part_around(ir: &Ir, root: OpId, op: OpId) -> Option<OpId> {
    let is_part = |&op: &OpId| op == root || ir.parent_op(op).is_some_and(|parent| ir.is::<Module>(parent));
    ir.contains_op(op).then(|| ir.op_and_ancestors(op).find(is_part))?
}

impl History {
    /// The change from nothing to the whole payload.
    pub fn start(&mut self, ir: &Ir, root: OpId) -> Delta {
        self.refresh(ir, root, vec![root])
    }

    pub fn follow(&mut self, ir: &Ir, root: OpId, changes: &[Change]) -> Delta {
        let subject = |change: &Change| match *change {
            Change::OpRemoved { block, .. } => ir.contains_block(block).then(|| ir.block_owner(block))?,
            Change::OpInserted(op) => ir.contains_op(op).then(|| ir.parent_op(op))?,
            Change::OpCreated(_) | Change::OpErased { .. } | Change::OpReplaced { .. } => None,
            _ => ir.subject_of(change),
        };
        let mut seen = FxHashSet::default();
        let mut touched: Vec<OpId> = changes
            .iter()
            .filter_map(subject)
            .filter(|&op| seen.insert(op))
            .filter_map(|op| part_around(ir, root, op))
            .collect();
        seen.clear();
        touched.retain(|&part| seen.insert(part));
        self.refresh(ir, root, touched)
    }

    pub fn begin_attempt(&mut self) {
        self.at_stake.push(Vec::new());
    }

    pub fn end_attempt(&mut self, ir: &Ir, root: OpId) -> Delta {
        let touched = self.at_stake.pop().unwrap_or_default();
        self.refresh(ir, root, touched)
    }

    pub fn lines(&self, part: OpId) -> &[Line] {
        self.parts.get(&part).map_or(&[], |lines| lines)
    }

    fn refresh(&mut self, ir: &Ir, root: OpId, mut touched: Vec<OpId>) -> Delta {
        self.at_stake.last_mut().into_iter().for_each(|parts| parts.extend(&touched));
        let mut delta = Delta::default();
        if touched.iter().any(|&part| part == root || ir.contains_op(part) && ir.is::<Module>(part)) {
            let mut order = Vec::new();
            let _ = ir.walk(root, &mut |op| {
                order.extend(Some(op).filter(|&op| !ir.is::<NamedSequence>(op)));
                if ir.is::<Module>(op) { Walk::Enter } else { Walk::Skip }
            });
            delta.order = Splice::apply(&mut self.order, order);
            touched.extend(delta.order.iter().flat_map(|order| order.removed.iter().chain(&order.added)));
        }
        for part in touched {
            let is_shown = ir.contains_op(part) && ir.encloses(root, part) && !ir.is::<NamedSequence>(part);
            let lines = if is_shown { self.print(ir, part) } else { Vec::new() };
            delta.parts.extend(Splice::apply(self.parts.entry(part).or_default(), lines).map(|splice| (part, splice)));
        }
        delta
    }

    fn print(&mut self, ir: &Ir, part: OpId) -> Vec<Line> {
        // A faulty step may have left the op invalid, and custom syntax relies on validity.
        let is_module = ir.is::<Module>(part);
        let generic = !is_module && !handhold_ir::verify(ir, part).is_empty();
        self.printer.print(ir, part, PrintOptions { generic, skip_regions: is_module, ..PrintOptions::default() })
    }
}
