//! Shrinks a module for as long as it stays valid and a judge still wants it.

mod bench;
mod edits;

use handhold_ir::{Ir, OpId, Rewriter, verify};

use crate::Session;
pub use bench::{Bench, Goal};
use edits::{EDITS, Edit};

/// Says whether a text still shows what is being looked for.
pub type Judge<'a, E> = dyn FnMut(&str) -> Result<bool, E> + 'a;

struct Reducer<'a, 'j, E> {
    session: &'a mut Session,
    module: OpId,
    judge: &'a mut Judge<'j, E>,
}

/// Each text that `judge` accepts is smaller than the last. Ends when no single edit is accepted.
pub fn reduce<E>(session: &mut Session, module: OpId, judge: &mut Judge<E>) -> Result<(), E> {
    let mut reducer = Reducer { session, module, judge };
    while EDITS.iter().try_fold(false, |shrank, &edit| Ok(reducer.sweep(edit)? | shrank))? {}
    Ok(())
}

fn children_of(ir: &Ir, ops: &[OpId]) -> Vec<OpId> {
    ops.iter().filter(|&&op| ir.contains_op(op)).flat_map(|&op| ir.children(op)).collect()
}

impl<E> Reducer<'_, '_, E> {
    /// Outer ops go first, since each takes much with it; on each level, in runs that halve.
    fn sweep(&mut self, edit: Edit) -> Result<bool, E> {
        let (mut level, mut shrank) = (children_of(&self.session.ir, &[self.module]), false);
        while !level.is_empty() {
            let mut run_length = level.len();
            while run_length > 0 {
                for run in level.rchunks(run_length) {
                    shrank |= self.try_edit(edit, run)?;
                }
                level.retain(|&op| self.session.ir.contains_op(op));
                run_length = run_length.min(level.len() + 1) / 2;
            }
            level = children_of(&self.session.ir, &level);
        }
        Ok(shrank)
    }

    fn try_edit(&mut self, edit: Edit, ops: &[OpId]) -> Result<bool, E> {
        let ir = &mut self.session.ir;
        let transaction = ir.begin();
        for &op in ops.iter().rev() {
            if ir.contains_op(op) {
                Rewriter::new(ir).attempt(|rewriter| edit(rewriter, op).ok_or(())).ok();
            }
        }
        let is_candidate = ir.has_changed(&transaction) && verify(ir, self.module).is_empty();
        let verdict = if is_candidate { (self.judge)(&self.session.print(self.module)) } else { Ok(false) };
        match verdict {
            Ok(true) => self.session.ir.commit(transaction),
            _ => self.session.ir.rollback(transaction),
        }
        verdict
    }
}
