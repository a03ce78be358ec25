//! Verifies some ops of a payload that is otherwise valid.

use rayon::prelude::*;

use super::forms::Pending;
use super::{is_settled, verify_own_fields, verify_own_rules, verify_regions, verify_uses};
use crate::{Dominance, Ir, OpId, Result};

/// How many ops of a list one thread verifies at a time.
const BATCH: usize = 2048;

/// Verifies each of `ops` but not the ops inside them, which are taken to be valid.
pub fn verify_ops(ir: &Ir, ops: &[OpId]) -> Result {
    let open = unsettled(ir, ops)?;
    in_batches(&open, |op, pending, _| verify_own_rules(ir, op, pending))?;
    in_batches(&open, |op, pending, _| verify_regions(ir, op, pending))?;
    in_batches(&open, |op, _, dominance| verify_uses(ir, op, dominance))
}

/// Checks the fields of `ops`, and gives those with more to check. Most have none, and are then never read again.
fn unsettled(ir: &Ir, ops: &[OpId]) -> Result<Vec<(OpId, Pending)>> {
    let sift = |batch: &[OpId]| {
        let mut open = Vec::with_capacity(batch.len());
        for &op in batch {
            let pending = verify_own_fields(ir, op)?;
            if !is_settled(ir, op, pending) {
                open.push((op, pending));
            }
        }
        Ok(open)
    };
    if ops.len() <= BATCH {
        return sift(ops);
    }
    let batches: Vec<Result<_>> = ops.par_chunks(BATCH).map(sift).collect();
    Ok(batches.into_iter().collect::<Result<Vec<_>>>()?.concat())
}

/// Gives the first error in the order of `ops`, however many threads run.
fn in_batches(ops: &[(OpId, Pending)], verify: impl Fn(OpId, Pending, &mut Dominance) -> Result + Sync) -> Result {
    let verify_batch = |dominance: &mut Dominance, batch: &[(OpId, Pending)]| {
        batch.iter().try_for_each(|&(op, pending)| verify(op, pending, dominance))
    };
    if ops.len() <= BATCH {
        return verify_batch(&mut Dominance::default(), ops);
    }
    // A dominator tree costs its whole region, so the batches of one thread share them.
    ops.par_chunks(BATCH).map_init(Dominance::default, verify_batch).find_map_first(Result::err).map_or(Ok(()), Err)
}
