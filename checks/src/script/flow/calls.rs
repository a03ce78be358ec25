//! Named sequences: entry points, includes, matchers and actions.

use handhold_interp::ops::callable::{Effect, NamedSequence};
use handhold_interp::ops::control::FailureMode;
use handhold_interp::{DEFAULT_ENTRY, is_consumed};
use handhold_ir::{Diagnostic, Name, OpId, Severity, ValueId};

use super::Flow;
use crate::script::heap::{Node, NodeId};
use crate::script::kinds::Kinds;

impl Flow<'_> {
    /// Analyses a script that nothing here has called.
    pub(super) fn start(&mut self, script: OpId) {
        let Some(sequence) = self.ir.cast::<NamedSequence>(script) else { return self.step(script) };
        if !self.visited.contains(&script) {
            let is_entry = sequence.sym_name(self.ir) == DEFAULT_ENTRY;
            let first = self.heap.add(Node::new(if is_entry { Kinds::Root } else { Kinds::Any }, None));
            let others = (1..sequence.inputs(self.ir).len())
                .map(|_| if is_entry { Node::new(Kinds::Any, Some(first)) } else { Node::opaque() });
            let arguments: Vec<NodeId> = std::iter::once(first).chain(others.map(|node| self.heap.add(node))).collect();
            self.run_sequence(sequence, &arguments, FailureMode::Propagate);
        }
    }

    pub(super) fn call(
        &mut self,
        from: OpId,
        callee: Option<NamedSequence>,
        arguments: &[NodeId],
        mode: FailureMode,
    ) -> Vec<NodeId> {
        let can_follow = |callee: &NamedSequence| {
            !self.running.contains(&callee.0) && (self.steps_left > 0 || !self.visited.contains(&callee.0))
        };
        let Some(callee) = callee.filter(can_follow).filter(|callee| callee.block(self.ir).is_some()) else {
            // It may do anything.
            self.heap.time.writes += 1;
            self.heap.time.moves += 1;
            return Vec::new();
        };
        self.calls.push((Name::new(callee.sym_name(self.ir)), self.ir.loc(from)));
        let yielded = self.run_sequence(callee, arguments, mode);
        self.calls.pop();
        yielded
    }

    fn run_sequence(&mut self, sequence: NamedSequence, arguments: &[NodeId], mode: FailureMode) -> Vec<NodeId> {
        let Some(block) = sequence.block(self.ir) else { return Vec::new() };
        self.visited.insert(sequence.0);
        self.running.insert(sequence.0);
        let first_event = self.heap.events.len();
        let yielded = self.block(block, arguments, mode);
        self.running.remove(&sequence.0);
        // With another argument, the body could have reached the same ops through that.
        if let (&[argument], &[node], false) = (self.ir.arguments(block), arguments, self.calls.is_empty()) {
            self.hold_to_readonly(sequence, argument, node, first_event);
        }
        yielded
    }

    /// Warns if the body, whose consumptions start at `first_event`, has invalidated its only, read-only argument.
    fn hold_to_readonly(&mut self, sequence: NamedSequence, argument: ValueId, node: NodeId, first_event: usize) {
        let Some(mark) = self.heap[node].mark.filter(|mark| mark.doubt.is_none() && mark.event >= first_event) else {
            return;
        };
        if sequence.effect(self.ir, 0) == Some(Effect::ReadOnly) && !is_consumed(self.ir, argument) {
            let message = "argument #0 is marked as readonly, but the body invalidates it through another handle";
            let warning = Diagnostic::new(Severity::Warning, self.ir.loc(sequence.0), message)
                .with_code("wrong-annotation")
                .with_story(self.heap.events[mark.event].by.site.loc, "its ops are consumed here");
            self.findings.add(warning);
        }
    }

    /// Runs a matcher on some op in `arguments[0]`.
    pub(super) fn try_matcher(&mut self, op: OpId, matcher: &[Name], arguments: &[NodeId]) -> Vec<NodeId> {
        let (mut arguments, was_suppressing) = (arguments.to_vec(), std::mem::take(&mut self.is_suppressing));
        arguments[0] = self.heap.inside(arguments[0], Kinds::Any);
        self.candidates.push(arguments[0]);
        let matched = self.call(op, NamedSequence::resolve(self.ir, op, matcher), &arguments, FailureMode::Propagate);
        self.candidates.pop();
        self.is_suppressing = was_suppressing;
        matched
    }
}
