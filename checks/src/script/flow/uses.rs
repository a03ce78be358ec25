//! Binding, using and consuming a handle, and the findings that each may give.

use std::collections::BTreeSet;
use std::rc::Rc;

use handhold_interp::ops::handles::MergeHandles;
use handhold_interp::{Consumption, Step, StepSite, handle_name};
use handhold_ir::{Diagnostic, OpId, Severity, ValueId};

use super::Flow;
use crate::script::heap::NodeId;
use crate::script::kinds::Kinds;
use crate::script::steps::takes_structured_ops;

/// A finding names this many of the calls that led to it.
const MOST_CALLS_SHOWN: usize = 8;

impl Flow<'_> {
    pub(super) fn hold_to_type(&mut self, value: ValueId, node: NodeId, promised: Kinds) {
        let held = &mut self.heap[node].kinds;
        if matches!(held, Kinds::Named(_)) && !held.meet(&promised) {
            let message =
                format!("{} can only hold {held} ops, but its type promises {promised}", handle_name(self.ir, value));
            self.findings.add(Diagnostic::error(self.ir.value_loc(value), message).with_code("op-name-mismatch"));
        } else if *held != Kinds::Root && !self.is_suppressing {
            *held = promised;
        }
    }

    pub(super) fn check_use(&mut self, op: OpId, value: ValueId, node: NodeId) {
        let Some((event, doubt)) = self.heap.staleness(node) else { return };
        let (ir, loc, name) = (self.ir, self.ir.loc(op), handle_name(self.ir, value));
        let verb = if doubt.is_some() { "may use" } else { "uses" };
        let message = format!("op {verb} a handle invalidated by a previously executed transform op");
        let finding = Diagnostic::new(if doubt.is_some() { Severity::Warning } else { Severity::Error }, loc, message)
            .with_code("use-after-consume")
            .with_story(loc, format!("{name} is used here"))
            .with_story(ir.value_loc(value), "it was bound here");
        let mut finding = event.by.explain(finding);
        if let Some(doubt) = doubt {
            finding.message += &format!(", depending on {doubt}");
        }
        for &(callee, from) in self.calls.iter().rev().take(MOST_CALLS_SHOWN) {
            finding = finding.with_story(from, format!("in @{callee}, called from here"));
        }
        self.findings.add(finding);
    }

    pub(super) fn consume(&mut self, op: OpId, operands: &[NodeId], consumed: &[usize]) {
        let ir = self.ir;
        for &operand in consumed {
            let (value, node) = (ir.operands(op)[operand], operands[operand]);
            let parts = &self.heap[node].parts;
            let has_repeats = || parts.iter().collect::<BTreeSet<_>>().len() < parts.len();
            let minds_repeats = ir.interface::<Step>(op).is_some_and(|step| !(step.allows_repeats)(ir, op));
            if minds_repeats
                && ir.defined_by::<MergeHandles>(value).is_some_and(|merge| !merge.deduplicate(ir))
                && has_repeats()
            {
                let message = format!(
                    "a handle passed as operand #{operand} and consumed by this operation points to a payload entity \
                     more than once"
                );
                self.findings.add(Diagnostic::error(ir.loc(op), message).with_code("repeated-consume"));
            }
            // A step over structured ops fails on any other, and the run with it.
            if takes_structured_ops(ir, op) && self.heap[node].kinds == Kinds::Any {
                self.heap[node].kinds = Kinds::Compute;
            }
            let calls = self.calls.iter().rev().take(MOST_CALLS_SHOWN).copied().collect();
            let site = StepSite { loc: ir.loc(op), name: ir.name(op), calls };
            self.heap.consume(node, Rc::new(Consumption { site, operand, handle: ir.source_name(value) }));
        }
    }
}
