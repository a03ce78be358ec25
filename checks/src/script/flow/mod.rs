//! Runs a script on abstract handles. This module takes a block step by step; `calls` and `control` follow the ops
//! that run other steps, and `uses` reports what is wrong with a handle.

mod calls;
mod control;
mod uses;

use handhold_interp::ops::annotate::Annotate;
use handhold_interp::ops::callable::NamedSequence;
use handhold_interp::ops::control::FailureMode;
use handhold_interp::ops::predicates::OperationName;
use handhold_interp::types::{HandleKind, handle_kind, promised_op};
use handhold_interp::{Access, Step, consumes};
use handhold_ir::{BlockId, Ir, Loc, Name, OpId, Traits, Use, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::heap::{Heap, Node, NodeId};
use super::kinds::Kinds;
use super::steps::StepNodes;
use super::{Findings, OpDeclaration, Settings};

/// Calls and second iterations are followed until the analysis has taken this many times the script's own steps.
/// After that, a call is known only by its callee's annotations.
const REVISITS: usize = 16;
const FEWEST_ALLOWED_STEPS: usize = 100_000;

pub(super) fn analyse(ir: &Ir, scripts: &[OpId], settings: &Settings, findings: &mut Findings) {
    let size: usize = scripts.iter().map(|&script| ir.pre_order(script).len()).sum();
    let (heap, nodes, calls, running, candidates, visited) = Default::default();
    let steps_left = size * REVISITS + FEWEST_ALLOWED_STEPS;
    let mut flow = Flow {
        ir,
        settings,
        findings,
        heap,
        nodes,
        calls,
        running,
        candidates,
        visited,
        steps_left,
        is_suppressing: false,
        is_repeating: false,
    };
    let sequences = scripts.iter().filter_map(|&script| ir.cast::<NamedSequence>(script));
    let called: FxHashSet<OpId> =
        sequences.flat_map(|sequence| sequence.calls(ir)).map(|(_, callee)| callee.0).collect();
    // A callee is best analysed with what its callers know.
    let (callees, entries): (Vec<OpId>, Vec<OpId>) = scripts.iter().partition(|script| called.contains(script));
    entries.into_iter().chain(callees).for_each(|script| flow.start(script));
}

struct Flow<'a> {
    ir: &'a Ir,
    settings: &'a Settings,
    findings: &'a mut Findings,
    heap: Heap,
    /// What each handle of the script holds now.
    nodes: FxHashMap<ValueId, NodeId>,
    /// Outermost first.
    calls: Vec<(Name, Loc)>,
    /// The sequences that are being followed.
    running: FxHashSet<OpId>,
    /// What the running matchers are being tried on.
    candidates: Vec<NodeId>,
    /// The sequences that have been followed at least once.
    visited: FxHashSet<OpId>,
    steps_left: usize,
    /// The script goes on after a failure here, so a block that stops at one may be cut short.
    is_suppressing: bool,
    /// This is the second round of a loop, so loops inside it take only one.
    is_repeating: bool,
}

impl<'a> Flow<'a> {
    /// Gives what the block yields.
    fn block(&mut self, block: BlockId, arguments: &[NodeId], mode: FailureMode) -> Vec<NodeId> {
        let suppresses = mode == FailureMode::Suppress;
        let (ir, checkpoint, was_suppressing) = (self.ir, self.heap.checkpoint(), self.is_suppressing);
        self.bind(ir.arguments(block), arguments);
        self.is_suppressing |= suppresses;
        let terminator = ir.last_op(block).filter(|&last| ir.has(last, Traits::TERMINATOR));
        let steps = ir.ops_in(block).filter(|&op| Some(op) != terminator && !ir.has(op, Traits::SYMBOL));
        let mut is_cut_short = false;
        for op in steps {
            is_cut_short = !suppresses && !self.passes_guard(op);
            handhold_ir::recurse(|| self.step(op));
            if is_cut_short {
                break;
            }
        }
        self.is_suppressing = was_suppressing;
        if was_suppressing && !suppresses {
            self.heap.cast_doubt(checkpoint, "whether an earlier step fails and is suppressed");
        }
        terminator
            .filter(|_| !is_cut_short)
            .map(|terminator| self.nodes_of(ir.operands(terminator)))
            .unwrap_or_default()
    }

    fn nodes_of(&mut self, values: &[ValueId]) -> Vec<NodeId> {
        values
            .iter()
            .map(|value| self.nodes.get(value).copied().unwrap_or_else(|| self.heap.add(Node::opaque())))
            .collect()
    }

    /// Values for which there is no node are opaque.
    fn bind(&mut self, values: &[ValueId], nodes: &[NodeId]) {
        for (index, &value) in values.iter().enumerate() {
            let is_param = handle_kind(self.ir.ty(value)) == Some(HandleKind::Param);
            let node = nodes.get(index).copied().filter(|_| !is_param).unwrap_or_else(|| self.heap.add(Node::opaque()));
            self.nodes.insert(value, node);
            if let Some(promised) = promised_op(self.ir.ty(value)) {
                self.hold_to_type(value, node, Kinds::named(self.ir.registry(), [promised]));
            }
        }
    }

    /// Whether the steps after `op` can run. What a matcher learns of its candidate's kind, its action knows too.
    fn passes_guard(&mut self, op: OpId) -> bool {
        let Some(guard) = self.ir.cast::<OperationName>(op) else { return true };
        let (node, names) =
            (self.nodes_of(self.ir.operands(op))[0], Kinds::named(self.ir.registry(), guard.op_names(self.ir)));
        let passes = !matches!(self.heap[node].kinds, Kinds::Named(_)) || self.heap[node].kinds.meet(&names);
        if self.candidates.last() == Some(&node) && !self.is_suppressing {
            self.heap[node].kinds = names;
        }
        passes
    }

    fn step(&mut self, op: OpId) {
        let (ir, operands) = (self.ir, self.nodes_of(self.ir.operands(op)));
        self.steps_left = self.steps_left.saturating_sub(1);
        ir.operands(op).iter().zip(&operands).for_each(|(&value, &node)| self.check_use(op, value, node));
        let is_consumed = |&index: &usize| match self.declaration(op) {
            Some(own) => own.consumes.contains(&index),
            None => consumes(ir, Use::new(op, index)),
        };
        let consumed: Vec<usize> = (0..operands.len()).filter(is_consumed).collect();
        let results = match self.control(op, &operands) {
            Some(yielded) => self.leave_control(op, &operands, &consumed, yielded),
            None => self.plain_step(op, &operands, &consumed),
        };
        self.bind(ir.results(op), &results);
    }

    /// What the settings say of an op that the registry lacks.
    fn declaration(&self, op: OpId) -> Option<&'a OpDeclaration> {
        self.settings.ops.get(self.ir.name(op)).filter(|_| !self.ir.def(op).is_registered())
    }

    /// The results of a step that runs no others.
    fn plain_step(&mut self, op: OpId, operands: &[NodeId], consumed: &[usize]) -> Vec<NodeId> {
        let (ir, declaration) = (self.ir, self.declaration(op));
        self.consume(op, operands, consumed);
        if ir.interface::<Step>(op).is_none_or(|step| step.access != Access::Reads) {
            self.heap.time.writes += 1;
            self.heap.time.moves += usize::from(consumed.is_empty() && !ir.is::<Annotate>(op));
        }
        StepNodes { ir, heap: &mut self.heap, op, operands, consumed, may_fail_quietly: self.is_suppressing }
            .results(declaration)
    }
}
