//! Verifies what each step touched, and remembers which step broke the payload.

use handhold_interp::{Interpreter, StepSite};
use handhold_ir::{
    Attr, BlockId, Change, Diagnostic, Dict, Ir, Marks, Name, Note, OpId, Result, Traits, Use, ValueId, Walk, Watch,
    verify, verify_ops, verify_symbol_uses,
};
use rustc_hash::FxHashSet;

pub(super) const CODE: &str = "invalid-payload";

const FEWEST_SWEEPING_CHANGES: usize = 1 << 15;

#[derive(Clone, Default)]
pub(super) struct Validity {
    /// The verifier's error, and the step after which it first held. Steps that only read may go on.
    broken: Option<(Diagnostic, StepSite)>,
    /// The last step that removed or changed a symbol. Nothing leads from a symbol to its users, so those are
    /// checked once, at the end.
    symbols_changed_by: Option<StepSite>,
}

impl Validity {
    pub(super) fn check_changes(&mut self, run: &Interpreter, watch: &Watch, listed: &mut Listed) {
        if self.broken.is_none() {
            self.broken = self.verify_changes(run, watch, listed).err().map(|error| (error, run.site()));
        }
    }

    pub(super) fn verify_changes(&mut self, run: &Interpreter, watch: &Watch, listed: &mut Listed) -> Result {
        // Going through so many changes takes longer than verifying everything. Only an error needs them, for its blame.
        let is_sweeping = run.ir.changes(watch).len() >= FEWEST_SWEEPING_CHANGES.max(2 * run.ir.op_count());
        if is_sweeping && top_of(run).is_some_and(|top| verify(run.ir, top).is_empty()) {
            return Ok(());
        }
        listed.clear();
        let mut touched = Touched { ir: run.ir, listed, last_block: None, has_symbols: false };
        run.ir.changes(watch).iter().for_each(|change| touched.add_change(change));
        if touched.has_symbols {
            self.symbols_changed_by = Some(run.site());
        }
        verify_ops(run.ir, &listed.ops)
    }

    pub(super) fn expect_valid(&self) -> Result {
        let Some((error, _)) = &self.broken else { return Ok(()) };
        let mut error = error.clone().with_code(CODE);
        self.blame(&mut error);
        Err(error)
    }

    pub(super) fn blame(&self, error: &mut Diagnostic) {
        let Some((_, site)) = &self.broken else { return };
        let message = format!("`{}` left the payload invalid{}", site.short_name(), site.context());
        error.story.push(Note { loc: site.loc, message });
    }

    pub(super) fn finish(&mut self, run: &Interpreter) -> Result {
        let ir: &Ir = run.ir;
        if let Some((site, top)) = self.symbols_changed_by.take().filter(|_| self.broken.is_none()).zip(top_of(run)) {
            let mut outcome = Ok(());
            ir.any_within(top, |op| {
                outcome = verify_symbol_uses(ir, op);
                outcome.is_err()
            });
            self.broken = outcome.err().map(|error| (error, site));
        }
        self.expect_valid()
    }
}

/// The outermost op around the payload, unless that is gone.
fn top_of(run: &Interpreter) -> Option<OpId> {
    run.ir.contains_op(run.root()).then(|| run.ir.op_and_ancestors(run.root()).last())?
}

/// Distinct ops, in order. One list serves all steps, for the sake of its room.
#[derive(Default)]
pub(super) struct Listed {
    ops: Vec<OpId>,
    members: Marks,
    /// The ops whose terminators are listed, and those that are listed with all that they hold.
    owners: FxHashSet<OpId>,
    moved_nests: FxHashSet<OpId>,
}

impl Listed {
    #[inline]
    fn insert(&mut self, op: OpId) {
        if self.members.mark(op) {
            self.ops.push(op);
        }
    }

    fn clear(&mut self) {
        self.ops.drain(..).for_each(|op| self.members.unmark(op));
        // Emptying a set costs its room, which one large step must not make the others pay for.
        for set in [&mut self.owners, &mut self.moved_nests] {
            set.clear();
            set.shrink_to(64);
        }
    }
}

/// The ops whose validity a step's changes could have affected.
struct Touched<'a> {
    ir: &'a Ir,
    listed: &'a mut Listed,
    /// The block whose owner was last considered. Changes come in runs on one block.
    last_block: Option<BlockId>,
    has_symbols: bool,
}

impl Touched<'_> {
    #[inline]
    fn add(&mut self, op: OpId) {
        if self.ir.contains_op(op) {
            self.listed.insert(op);
        }
    }

    /// An op's verifier may look at the ops directly inside it, and the last of a block is always checked with it.
    /// That of a symbol table does not, and costs their number.
    #[inline(always)]
    fn add_holder(&mut self, block: Option<BlockId>, is_at_end: bool) {
        let is_repeat = std::mem::replace(&mut self.last_block, block) == block && !is_at_end;
        let unconcerned = if is_at_end {
            Traits::SYMBOL_TABLE
        } else {
            Traits::SYMBOL_TABLE | Traits::ANY_BODY | Traits::VERIFIED_BY_FORM
        };
        if !is_repeat
            && let Some(holder) = block.and_then(|block| self.ir.block_owner(block))
            && !self.ir.def(holder).traits.intersects(unconcerned)
        {
            self.add(holder);
        }
    }

    #[inline(always)]
    fn add_holder_of(&mut self, op: OpId) {
        self.add_holder(self.ir.parent_block(op), self.ir.next_op(op).is_none());
    }

    #[inline(always)]
    fn add_users(&mut self, values: &[ValueId]) {
        for &value in values {
            self.ir.users(value).for_each(|user| self.add(user));
        }
    }

    /// Terminators are checked against their parent's signature.
    fn add_terminators(&mut self, op: OpId) {
        let ir = self.ir;
        if !ir.regions(op).is_empty() && self.listed.owners.insert(op) {
            ir.child_blocks(op).filter_map(|block| ir.last_op(block)).for_each(|terminator| self.add(terminator));
        }
    }

    fn add_with_neighbours(&mut self, op: OpId) {
        if self.ir.contains_op(op) {
            self.listed.insert(op);
            self.add_terminators(op);
            self.add_holder_of(op);
        }
    }

    fn add_moved(&mut self, op: OpId) {
        let ir = self.ir;
        // The ops of a nest that is rebuilt level by level move once for each.
        let _never_stopped = ir.walk(op, &mut |inner| {
            self.listed.insert(inner);
            if ir.regions(inner).is_empty() || self.listed.moved_nests.insert(inner) { Walk::Enter } else { Walk::Skip }
        });
        self.add_users(ir.results(op));
    }

    fn add_change(&mut self, change: &Change) {
        let ir = self.ir;
        match *change {
            Change::LocSet { .. }
            | Change::OpReplaced { .. }
            | Change::UseDropped { .. }
            | Change::Rewrote(_)
            | Change::RegionCreated(_)
            | Change::BlockCreated(_) => {}
            Change::AttrsSet { op, old } if !matters_to_verifier(ir, op, old) => {}
            // Its removal and erasure have entries of their own.
            Change::OpInserted(op) | Change::UseAdded(Use { op, .. }) if !ir.contains_op(op) => {}
            Change::OpCreated(op) => self.add(op),
            Change::BlockErased(block) => self.add_users(ir.arguments(block)),
            Change::OpInserted(op) => {
                self.add_holder_of(op);
                if let Some(terminator) = ir.previous_op(op).filter(|&previous| ir.has(previous, Traits::TERMINATOR)) {
                    self.add(terminator);
                }
            }
            Change::OpRemoved { op, block, next } => {
                self.add_holder(Some(block), next.is_none());
                self.has_symbols |= ir.has(op, Traits::SYMBOL);
                if ir.contains_op(op) {
                    self.add_moved(op)
                }
            }
            Change::OpErased { op, was_used, .. } => self.add_users(if was_used { ir.results(op) } else { &[] }),
            Change::UseAdded(at) => {
                self.add(at.op);
                if ir.next_op(at.op).is_none() {
                    self.add_holder_of(at.op);
                }
            }
            Change::BlockInserted { block, region, .. } => {
                ir.region_owner(region).into_iter().for_each(|op| self.add(op));
                // The other ops of a new block have entries of their own, and a block that moves is removed first.
                ir.last_op(block).into_iter().for_each(|terminator| self.add(terminator));
            }
            Change::BlockRemoved { block, region, .. } => {
                ir.region_owner(region).into_iter().for_each(|owner| self.add_with_neighbours(owner));
                if ir.contains_block(block) {
                    ir.ops_in(block).for_each(|op| self.add_moved(op));
                }
            }
            _ => {
                let Some(subject) = ir.subject_of(change) else { return };
                if let Change::TypeSet { value, .. } | Change::ArgumentErased { value, .. } = *change {
                    self.add_users(&[value]);
                }
                self.has_symbols |= matches!(change, Change::AttrsSet { .. }) && ir.has(subject, Traits::SYMBOL);
                self.add_with_neighbours(subject);
            }
        }
    }
}

/// No verifier reads a discardable attribute without a dialect's prefix, but for those of symbols.
fn matters_to_verifier(ir: &Ir, op: OpId, old: Dict) -> bool {
    let new = ir.attrs(op);
    let is_kept = |entry: &&(Name, Attr)| old.entries().contains(entry) && new.entries().contains(entry);
    let mut changed = old.entries().iter().chain(new.entries()).filter(|entry| !is_kept(entry));
    ir.has(op, Traits::SYMBOL_TABLE)
        || changed.any(|(name, _)| name.contains('.') || name.starts_with("sym_") || ir.def(op).is_inherent(name))
}
