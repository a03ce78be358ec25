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
mod list;
mod structure;
mod tree;

pub use list::verify_ops;
pub use tree::{verify, verify_fields};

use self::forms::Pending;
use crate::interfaces::{DialectAttrVerifier, SymbolUser};
use crate::{Dominance, Ir, OpId, Result, Traits};

/// Returns early from a verifier with an error about `op`, unless the condition holds.
#[macro_export]
macro_rules! require {
    ($condition:expr, $ir:expr, $op:expr, $($message:tt)+) => {
        if !$condition {
            return Err($ir.op_error($op, format_args!($($message)+)).into());
        }
    };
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

/// Whether nothing is left to check of `op`, which holds no other op then.
#[inline(always)]
fn is_settled(ir: &Ir, op: OpId, pending: Pending) -> bool {
    pending == Pending::Operands && structure::has_plain_operands(ir, op)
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
