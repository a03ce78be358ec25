//! What a function does with the tensors that it is given, for the analysis of its callers.

use handhold_dialects::func::{Call, Func, Return};
use handhold_ir::syntax::function::attrs_at;
use handhold_ir::{Attr, Ir, OpId, Traits, Use, ValueId};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Analysis;

pub(super) struct ArgumentSummary {
    pub(super) is_read: bool,
    pub(super) is_written: bool,
    /// The results that may share its buffer, each with whether it is that very buffer.
    pub(super) returned_as: Vec<(usize, bool)>,
}

/// Of each argument of the functions that were analysed. A call to any other may do anything.
#[derive(Default)]
pub(super) struct Summaries(FxHashMap<OpId, Vec<ArgumentSummary>>);

impl Summaries {
    /// What the callee does with the operand of a call.
    pub(super) fn of_argument(&self, ir: &Ir, at: Use) -> Option<&ArgumentSummary> {
        self.0.get(&callee(ir, at.op)?.0)?.get(at.index())
    }

    pub(super) fn record(&mut self, function: OpId, summary: Option<Vec<ArgumentSummary>>) {
        self.0.extend(summary.map(|summary| (function, summary)));
    }
}

pub(super) fn callee(ir: &Ir, call: OpId) -> Option<Func> {
    ir.cast(ir.resolve_symbol(call, &[ir.cast::<Call>(call)?.callee(ir)])?)
}

pub(super) fn returns(ir: &Ir, function: OpId) -> Vec<OpId> {
    ir.child_blocks(function).filter_map(|block| ir.last_op(block)).filter(|&end| ir.is::<Return>(end)).collect()
}

/// The ops under `root` that are bufferized one by one: functions, each after those that it calls.
/// Without any, the root.
pub(super) fn callees_first(ir: &Ir, root: OpId) -> Vec<OpId> {
    fn visit(ir: &Ir, function: OpId, seen: &mut FxHashSet<OpId>, order: &mut IndexSet<OpId>) {
        if seen.insert(function) {
            let callees = ir.pre_order(function).into_iter().filter_map(|op| callee(ir, op));
            callees.for_each(|callee| handhold_ir::recurse(|| visit(ir, callee.0, seen, order)));
            order.insert(function);
        }
    }
    let (mut seen, mut order, mut has_loose_tensors) = (FxHashSet::default(), IndexSet::new(), false);
    let _ = ir.walk(root, &mut |op| {
        has_loose_tensors |= super::has_tensors(ir, op);
        if !ir.has(op, Traits::FUNCTION) {
            return handhold_ir::Walk::Enter;
        }
        visit(ir, op, &mut seen, &mut order);
        handhold_ir::Walk::Skip
    });
    order.into_iter().filter(|&function| ir.encloses(root, function)).chain(has_loose_tensors.then_some(root)).collect()
}

impl Analysis<'_> {
    pub(super) fn summarize(&self, op: OpId) -> Option<Vec<ArgumentSummary>> {
        let ir = self.ir;
        let ((inputs, results), ends) = (ir.cast::<Func>(op)?.signature(ir), returns(ir, op));
        let summarize = |number: usize| {
            let argument = ir.child_blocks(op).next().map(|entry| ir.arguments(entry)[number]);
            let stated = attrs_at(ir, op, "arg_attrs", number).get("bufferization.access").and_then(Attr::as_str);
            let is_written = |argument: ValueId| {
                self.sharing
                    .members(&argument)
                    .iter()
                    .flat_map(|&alias| ir.uses(alias))
                    .any(|at| self.in_place.contains(&at) && self.writes(at))
            };
            let returned = |position: usize| {
                let mut values = ends.iter().map(|&end| ir.operands(end)[position]);
                let is_equivalent =
                    values.clone().all(|value| argument.is_some_and(|argument| self.are_equivalent(argument, value)));
                let may_alias =
                    argument.is_none_or(|argument| values.any(|value| self.sharing.are_together(argument, value)));
                (may_alias && results[position].is_tensor()).then_some((position, is_equivalent && argument.is_some()))
            };
            let is_tensor = inputs[number].is_tensor();
            ArgumentSummary {
                is_read: is_tensor
                    && stated.map_or_else(
                        || argument.is_none_or(|argument| self.is_read(argument)),
                        |access| access.contains("read"),
                    ),
                is_written: is_tensor
                    && stated.map_or_else(|| argument.is_none_or(is_written), |access| access.contains("write")),
                returned_as: (0..results.len()).filter_map(returned).collect(),
            }
        };
        Some((0..inputs.len()).map(summarize).collect())
    }
}
