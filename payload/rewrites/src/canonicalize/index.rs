//! The canonicalization patterns of `index`.

use handhold_dialects::arith::IntPredicate::{Uge, Ugt, Ule, Ult};
use handhold_dialects::arith::operands_of;
use handhold_dialects::index;
use handhold_ir::{OpDef, OpId, Rewriter, Traits, Type};

use super::arith::{pair, rebuild, replace_operands};
use crate::Pattern;
use crate::build::Build;
use crate::edit::when;

pub(super) static PATTERNS: &[Pattern] = &[
    Pattern::on_any("merge-constants-of-two-index-ops", is_commutative_index_op, merge_index_constants),
    Pattern::on::<index::Cmp>("compare-terms-of-difference", compare_difference),
];

fn is_commutative_index_op(def: &'static OpDef) -> bool {
    def.dialect() == "index" && def.traits.contains(Traits::COMMUTATIVE)
}

fn merge_index_constants(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (middle, last) = pair(rewriter, op);
    let (input, first) =
        pair(rewriter, rewriter.defining_op(middle).filter(|&inner| rewriter.def(inner) == rewriter.def(op))?);
    rewriter.constant(first).and(rewriter.constant(last))?;
    let merged = rebuild(rewriter, op, &[last, first], Type::index());
    let merged = rewriter.folded(rewriter.defining_op(merged)?);
    rewriter.constant(merged)?;
    replace_operands(rewriter, op, &[input, merged])
}

/// A negative difference is above 0 as an unsigned number, so those orderings stay.
fn compare_difference(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    when(!matches!(index::Cmp(op).predicate(rewriter), Ult | Ule | Ugt | Uge))?;
    let (a, b) = pair(rewriter, op);
    let operands = match (rewriter.constant_int(a), rewriter.constant_int(b)) {
        (_, Some(0)) => operands_of::<index::Sub>(rewriter, a).map(|(x, y)| [x, y]),
        (Some(0), _) => operands_of::<index::Sub>(rewriter, b).map(|(x, y)| [y, x]),
        _ => None,
    };
    replace_operands(rewriter, op, &operands?)
}
