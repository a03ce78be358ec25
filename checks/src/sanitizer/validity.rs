//! Verifies what each step touched, and remembers which step broke the payload.

use handhold_interp::{Interpreter, StepSite};
use handhold_ir::{
    Attr, BlockId, Change, Diagnostic, Dict, Ir, Name, Note, OpId, Result, Traits, ValueId, Watch, verify_ops,
    verify_symbol_uses,
};
use slotmap::SecondaryMap;

pub(super) const CODE: &str = "invalid-payload";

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
        let mut touched =
            Touched { ir: run.ir, ops: Vec::with_capacity(32), listed, last_block: None, has_symbols: false };
        run.ir.changes(watch).iter().for_each(|change| touched.add_change(change));
        if touched.has_symbols {
            self.symbols_changed_by = Some(run.site());
        }
        let ops = touched.ops;
        ops.iter().for_each(|&op| _ = listed.remove(op));
        if self.broken.is_none() {
            self.broken = verify_ops(run.ir, &ops).err().map(|error| (error, run.site()));
        }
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
        if let Some(site) =
            self.symbols_changed_by.take().filter(|_| self.broken.is_none() && ir.contains_op(run.root()))
        {
            let top = ir.op_and_ancestors(run.root()).last().unwrap_or(run.root());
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

/// The members of [`Touched`], as a set. It is empty between steps, and kept only for its room.
pub(super) type Listed = SecondaryMap<OpId, ()>;

/// The ops whose validity a step's changes could have affected.
struct Touched<'a> {
    ir: &'a Ir,
    ops: Vec<OpId>,
    listed: &'a mut Listed,
    /// The block whose owner was last added. Changes come in runs on one block.
    last_block: Option<BlockId>,
    has_symbols: bool,
}

impl Touched<'_> {
    fn add(&mut self, op: OpId) {
        if self.ir.contains_op(op) && self.listed.insert(op, ()).is_none() {
            self.ops.push(op);
        }
    }

    /// An op's verifier may look at the ops directly inside it.
    /// That of a symbol table does not, and costs their number.
    fn add_holder(&mut self, block: Option<BlockId>) {
        if std::mem::replace(&mut self.last_block, block) != block
            && let Some(holder) = block.and_then(|block| self.ir.block_owner(block))
            && !self.ir.has(holder, Traits::SYMBOL_TABLE)
        {
            self.add(holder);
        }
    }

    fn add_users(&mut self, values: &[ValueId]) {
        let ir = self.ir;
        values.iter().flat_map(|&value| ir.users(value)).for_each(|user| self.add(user));
    }

    /// Terminators are checked against their parent's signature.
    fn add_terminators(&mut self, op: OpId) {
        let ir = self.ir;
        ir.child_blocks(op).filter_map(|block| ir.last_op(block)).for_each(|terminator| self.add(terminator));
    }

    fn add_moved(&mut self, op: OpId) {
        let ir = self.ir;
        ir.walk_pre_order(op, &mut |inner| self.add(inner));
        self.add_users(ir.results(op));
    }

    fn add_change(&mut self, change: &Change) {
        let ir = self.ir;

        match *change {
            Change::LocSet { .. } | Change::OpReplaced { .. } | Change::UseDropped { .. } => {}
            Change::AttrsSet { op, old } if !matters_to_verifier(ir, op, old) => {}
            Change::OpCreated(op) => self.add(op),
            Change::BlockErased(block) => self.add_users(ir.arguments(block)),
            Change::OpInserted(op) => {
                self.add_holder(ir.parent_block(op));
                ir.previous_op(op)
                    .filter(|&previous| ir.has(previous, Traits::TERMINATOR))
                    .into_iter()
                    .for_each(|op| self.add(op));
            }
            Change::OpRemoved { op, block, .. } => {
                self.add_holder(Some(block));
                self.has_symbols |= ir.has(op, Traits::SYMBOL);
                if ir.contains_op(op) {
                    self.add_moved(op)
                }
            }
            Change::OpErased { op, .. } => self.add_users(ir.results(op)),
            Change::UseAdded(at) => {
                self.add(at.op);
                if ir.next_op(at.op).is_none() {
                    self.add_holder(ir.parent_block(at.op));
                }
            }
            Change::BlockInserted { block, region, .. } => {
                ir.region_owner(region).into_iter().for_each(|op| self.add(op));
                ir.ops_in(block).for_each(|op| self.add_moved(op));
            }
            _ => {
                let Some(subject) = ir.subject_of(change) else { return };
                if let Change::TypeSet { value, .. } | Change::ArgumentErased { value, .. } = *change {
                    self.add_users(&[value]);
                }
                self.has_symbols |= matches!(change, Change::AttrsSet { .. }) && ir.has(subject, Traits::SYMBOL);
                self.add(subject);
                self.add_terminators(subject);
                self.add_holder(ir.parent_block(subject));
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
