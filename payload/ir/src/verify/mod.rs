//! The verifier. It holds every op to these invariants, in this order:
//!
//! 1. Its operands, results, attributes, regions and successors fit its declared fields. This is checked for all ops
//!    first, so that later checks may read any op through its typed view.
//! 2. It sits where it may: in the right parent, last in its block if it is a terminator, with successors in its own
//!    region, and under a name of its own if it is a symbol.
//! 3. Its own verifier passes; then the ops inside it do; its blocks end as they must; its verifier of regions passes.
//! 4. Its references to symbols resolve, and the dialects that own its discardable attributes accept them.
//! 5. Each of its operands is defined before it, and not beyond an op that is isolated from above.
//!
//! Isolated ops verify in parallel. Each gives at most one error, and errors come in the order of the text.

mod fields;
mod forms;
mod structure;

use rayon::prelude::*;

use self::forms::Pending;
use crate::interfaces::{DialectAttrVerifier, SymbolUser};
use crate::{Diagnostic, Dominance, Ir, OpId, Result, Traits};

/// Below this many isolated ops in one parent, starting threads costs more than it saves.
const FEWEST_FOR_THREADS: usize = 256;

/// Returns early from a verifier with an error about `op`, unless the condition holds.
#[macro_export]
macro_rules! require {
    ($condition:expr, $ir:expr, $op:expr, $($message:tt)+) => {
        if !$condition {
            return Err($ir.op_error($op, format_args!($($message)+)).into());
        }
    };
}

/// One pass over the ops.
#[derive(Clone, Copy)]
enum Sweep {
    Fields,
    OwnRules,
    Uses,
}

/// How many ops of a list one thread verifies at a time.
const BATCH: usize = 2048;

/// Verifies `root` and all that it holds. No errors means that it is valid.
pub fn verify(ir: &Ir, root: OpId) -> Vec<Diagnostic> {
    let sweeps = [Sweep::Fields, Sweep::OwnRules, Sweep::Uses].into_iter();
    sweeps.map(|sweep| sweep.isolated(ir, root)).find(|errors| !errors.is_empty()).unwrap_or_default()
}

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
            if pending != Pending::Operands || !structure::has_plain_operands(ir, op) {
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

/// Checks only that `root` and all in it fit their declared fields, which makes typed views safe to read.
pub fn verify_fields(ir: &Ir, root: OpId) -> Vec<Diagnostic> {
    Sweep::Fields.isolated(ir, root)
}

/// Checks only the references of `op` to symbols.
#[inline(always)]
pub fn verify_symbol_uses(ir: &Ir, op: OpId) -> Result {
    ir.def(op).interface().map_or(Ok(()), |SymbolUser(verify)| verify(ir, op))
}

fn verify_dialect_attrs(ir: &Ir, op: OpId) -> Result {
    if !ir.attrs(op).has_prefixed_names() {
        return Ok(());
    }
    for &(name, value) in ir.attrs(op).entries() {
        let mut verifiers = ir.registry().provided::<DialectAttrVerifier>().filter(|own| name.starts_with(own.prefix));
        verifiers.try_for_each(|verifier| (verifier.verify)(ir, op, &name, value))?;
    }
    Ok(())
}

#[inline(always)]
fn verify_own_fields(ir: &Ir, op: OpId) -> Result<Pending> {
    fields::verify_links(ir, op)?;
    forms::judge_once(ir, op, || verify_form(ir, op))
}

/// Fails only for the fields. An error from the op's own verifiers is found again later, in its turn.
#[inline(never)]
fn verify_form(ir: &Ir, op: OpId) -> Result<Pending> {
    let def = ir.def(op);
    if !def.is_registered() {
        return Ok(Pending::Rules);
    }
    fields::verify_flat_parts(ir, op)?;
    let mut rules = def.verify.into_iter().chain(def.verify_regions).peekable();
    let reads_more = rules.peek().is_some() && !ir.has(op, Traits::VERIFIED_BY_FORM);
    if reads_more || rules.any(|rule| rule(ir, op).is_err()) {
        return Ok(Pending::Rules);
    }
    let has_references = def.interface::<SymbolUser>().is_some() || ir.attrs(op).has_prefixed_names();
    Ok(if has_references || !structure::fits_anywhere(ir, op) { Pending::Surroundings } else { Pending::Operands })
}

fn verify_own_rules(ir: &Ir, op: OpId, pending: Pending) -> Result {
    structure::verify_place(ir, op)?;
    if !ir.regions(op).is_empty() {
        structure::verify_blocks(ir, op)?;
    }
    ir.def(op).verify.filter(|_| pending == Pending::Rules).map_or(Ok(()), |verify| verify(ir, op))
}

#[inline]
fn verify_regions(ir: &Ir, op: OpId, pending: Pending) -> Result {
    if !ir.regions(op).is_empty() {
        structure::verify_terminators(ir, op)?;
    }
    ir.def(op).verify_regions.filter(|_| pending == Pending::Rules).map_or(Ok(()), |verify| verify(ir, op))
}

fn verify_uses(ir: &Ir, op: OpId, dominance: &mut Dominance) -> Result {
    verify_symbol_uses(ir, op)?;
    verify_dialect_attrs(ir, op)?;
    structure::verify_operands(ir, op, dominance)
}

impl Sweep {
    fn isolated(self, ir: &Ir, op: OpId) -> Vec<Diagnostic> {
        self.tree(ir, op, &mut Dominance::default()).err().unwrap_or_default()
    }

    fn tree(self, ir: &Ir, op: OpId, dominance: &mut Dominance) -> Result<(), Vec<Diagnostic>> {
        let mut pending = Pending::Rules;
        let before_children = match self {
            Sweep::Fields => verify_own_fields(ir, op).map(drop),
            Sweep::OwnRules => {
                if ir.has(op, Traits::VERIFIED_BY_FORM) {
                    pending = verify_own_fields(ir, op).unwrap_or(pending);
                }
                verify_own_rules(ir, op, pending)
            }
            Sweep::Uses => verify_uses(ir, op, dominance),
        };
        before_children.map_err(|error| vec![error])?;
        if !ir.regions(op).is_empty() {
            crate::recurse(|| self.children(ir, op, dominance))?;
        }
        match self {
            Sweep::OwnRules => verify_regions(ir, op, pending).map_err(|error| vec![error]),
            Sweep::Fields | Sweep::Uses => Ok(()),
        }
    }

    fn children(self, ir: &Ir, op: OpId, dominance: &mut Dominance) -> Result<(), Vec<Diagnostic>> {
        let mut isolated = Vec::new();
        for child in ir.children(op) {
            if ir.has(child, Traits::ISOLATED) { isolated.push(child) } else { self.tree(ir, child, dominance)? }
        }
        let errors: Vec<Diagnostic> = if isolated.len() < FEWEST_FOR_THREADS {
            isolated.iter().flat_map(|&child| self.isolated(ir, child)).collect()
        } else {
            isolated.par_iter().flat_map_iter(|&child| self.isolated(ir, child)).collect()
        };
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }
}
