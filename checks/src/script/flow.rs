//! Runs a script on abstract handles, through its includes, loops, branches, matchers and actions.

use std::rc::Rc;

use handhold_interp::ops::callable::{Effect, Include, NamedSequence};
use handhold_interp::ops::control::{Alternatives, FailureMode, Foreach, Sequence};
use handhold_interp::ops::handles::{Annotate, MergeHandles};
use handhold_interp::ops::matchers::{CollectMatching, ForeachMatch};
use handhold_interp::ops::predicates::OperationName;
use handhold_interp::ops::tune;
use handhold_interp::types::{HandleKind, handle_kind, promised_op};
use handhold_interp::{Access, Consumption, Origin, Step, StepSite, consumes, handle_name};
use handhold_ir::{BlockId, Diagnostic, Ir, Loc, Name, OpId, Severity, Traits, Use, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::heap::{Heap, Node, NodeId};
use super::kinds::Kinds;
use super::steps::{StepNodes, takes_structured_ops};
use super::{Findings, Settings};

/// Calls and second iterations are followed until the analysis has taken this many times the script's own steps.
/// After that, a call is known only by its callee's annotations.
const REVISITS: usize = 16;
const FEWEST_ALLOWED_STEPS: usize = 100_000;
/// A finding names this many of the calls that led to it.
const MOST_CALLS_SHOWN: usize = 8;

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
    nodes: FxHashMap<ValueId, NodeId>,
    /// Outermost first.
    calls: Vec<(Name, Loc)>,
    running: FxHashSet<OpId>,
    /// What the running matchers are being tried on.
    candidates: Vec<NodeId>,
    visited: FxHashSet<OpId>,
    steps_left: usize,
    /// The script goes on after a failure here, so a block that stops at one may be cut short.
    is_suppressing: bool,
    /// This is the second round of a loop, so loops inside it take only one.
    is_repeating: bool,
}

impl Flow<'_> {
    fn start(&mut self, script: OpId) {
        let Some(sequence) = self.ir.cast::<NamedSequence>(script) else { return self.step(script) };
        if !self.visited.contains(&script) {
            let is_entry = sequence.sym_name(self.ir) == handhold_interp::DEFAULT_ENTRY;
            let first = self.heap.add(Node::new(if is_entry { Kinds::Root } else { Kinds::Any }, None));
            let others = (1..sequence.inputs(self.ir).len())
                .map(|_| if is_entry { Node::new(Kinds::Any, Some(first)) } else { Node::opaque() });
            let arguments: Vec<NodeId> = std::iter::once(first).chain(others.map(|node| self.heap.add(node))).collect();
            self.run_sequence(sequence, &arguments, false);
        }
    }

    fn call(
        &mut self,
        from: OpId,
        callee: Option<NamedSequence>,
        arguments: &[NodeId],
        suppresses: bool,
    ) -> Vec<NodeId> {
        let can_follow = |callee: &NamedSequence| {
            !self.running.contains(&callee.0) && (self.steps_left > 0 || !self.visited.contains(&callee.0))
        };
        let Some(callee) = callee.filter(can_follow).filter(|callee| callee.block(self.ir).is_some()) else {
            self.pass_time(true);
            return Vec::new();
        };
        self.calls.push((Name::new(callee.sym_name(self.ir)), self.ir.loc(from)));
        let yielded = self.run_sequence(callee, arguments, suppresses);
        self.calls.pop();
        yielded
    }

    fn run_sequence(&mut self, sequence: NamedSequence, arguments: &[NodeId], suppresses: bool) -> Vec<NodeId> {
        let Some(block) = sequence.block(self.ir) else { return Vec::new() };
        self.visited.insert(sequence.0);
        self.running.insert(sequence.0);
        let first_event = self.heap.events.len();
        let yielded = self.block(block, arguments, suppresses);
        self.running.remove(&sequence.0);
        for (index, (&argument, &node)) in self.ir.arguments(block).iter().zip(arguments).enumerate() {
            let mark = self.heap[node].mark.filter(|mark| mark.doubt.is_none() && mark.event >= first_event);
            let is_promised = sequence.effect(self.ir, index) == Some(Effect::ReadOnly)
                && !handhold_interp::is_consumed(self.ir, argument);
            let is_only_reachable_through_it = arguments.len() == 1 && !self.calls.is_empty();
            if let Some(mark) = mark.filter(|_| is_promised && is_only_reachable_through_it) {
                let message = format!(
                    "argument #{index} is marked as readonly, but the body invalidates it through another handle"
                );
                let warning =
                    Diagnostic::new(Severity::Warning, self.ir.loc(sequence.0), message).with_code("wrong-annotation");
                self.findings
                    .add(warning.with_story(self.heap.events[mark.event].by.site.loc, "its ops are consumed here"));
            }
        }
        yielded
    }

    fn block(&mut self, block: BlockId, arguments: &[NodeId], suppresses: bool) -> Vec<NodeId> {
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

    fn hold_to_type(&mut self, value: ValueId, node: NodeId, promised: Kinds) {
        let held = &mut self.heap[node].kinds;
        if matches!(held, Kinds::Named(_)) && !held.meet(&promised) {
            let message =
                format!("{} can only hold {held} ops, but its type promises {promised}", handle_name(self.ir, value));
            self.findings.add(Diagnostic::error(self.ir.value_loc(value), message).with_code("op-name-mismatch"));
        } else if *held != Kinds::Root && !self.is_suppressing {
            *held = promised;
        }
    }

    fn pass_time(&mut self, may_move_ops: bool) {
        self.heap.time.writes += 1;
        self.heap.time.moves += usize::from(may_move_ops);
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

    /// Runs a matcher on some op in `arguments[0]`.
    fn try_matcher(&mut self, op: OpId, matcher: &[Name], arguments: &[NodeId]) -> Vec<NodeId> {
        let (mut arguments, was_suppressing) = (arguments.to_vec(), std::mem::take(&mut self.is_suppressing));
        arguments[0] = self.heap.inside(arguments[0], Kinds::Any);
        self.candidates.push(arguments[0]);
        let matched = self.call(op, NamedSequence::resolve(self.ir, op, matcher), &arguments, false);
        self.candidates.pop();
        self.is_suppressing = was_suppressing;
        matched
    }

    fn step(&mut self, op: OpId) {
        let (ir, operands) = (self.ir, self.nodes_of(self.ir.operands(op)));
        self.steps_left = self.steps_left.saturating_sub(1);
        ir.operands(op).iter().zip(&operands).for_each(|(&value, &node)| self.check_use(op, value, node));
        let declaration = self.settings.ops.get(ir.name(op)).filter(|_| !ir.def(op).is_registered());
        let is_consumed =
            |&index: &usize| declaration.map_or(consumes(ir, Use::new(op, index)), |own| own.consumes.contains(&index));
        let consumed: Vec<usize> = (0..operands.len()).filter(is_consumed).collect();
        let results = match self.control(op, &operands) {
            Some(yielded) => self.leave_control(op, &operands, &consumed, yielded),
            None => {
                self.consume(op, &operands, &consumed);
                let access = ir.interface::<Step>(op).map(|step| step.access);
                if access != Some(Access::Reads) {
                    self.pass_time(consumed.is_empty() && !ir.is::<Annotate>(op));
                }
                let mut step = StepNodes {
                    ir,
                    heap: &mut self.heap,
                    op,
                    operands: &operands,
                    consumed: &consumed,
                    may_fail_quietly: self.is_suppressing,
                };
                let declared = |origins: &[Origin], index: usize| {
                    origins.get(index).or(origins.last()).copied().unwrap_or(Origin::Unknown)
                };
                step.navigate().unwrap_or_else(|| match declaration {
                    Some(own) => step.derive(
                        &(0..ir.results(op).len()).map(|index| declared(&own.results, index)).collect::<Vec<_>>(),
                    ),
                    None => step.derive(&step.declared_origins()),
                })
            }
        };
        self.bind(ir.results(op), &results);
    }

    fn check_use(&mut self, op: OpId, value: ValueId, node: NodeId) {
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

    fn consume(&mut self, op: OpId, operands: &[NodeId], consumed: &[usize]) {
        let ir = self.ir;
        for &operand in consumed {
            let (value, node) = (ir.operands(op)[operand], operands[operand]);
            let parts = &self.heap[node].parts;
            let has_repeats = || parts.iter().collect::<std::collections::BTreeSet<_>>().len() < parts.len();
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

    /// What a block yields comes out fresh, even where the op goes on to consume what is around it.
    fn leave_control(
        &mut self,
        op: OpId,
        operands: &[NodeId],
        consumed: &[usize],
        yielded: Vec<NodeId>,
    ) -> Vec<NodeId> {
        if consumed.is_empty() {
            return yielded;
        }
        let is_walk = self.ir.is::<ForeachMatch>(op);
        let marks: Vec<_> = yielded.iter().map(|&node| self.heap[node].mark).collect();
        self.consume(op, operands, consumed);
        let results: Vec<NodeId> = yielded.iter().map(|&node| self.heap.rebind(node)).collect();
        for (index, (&result, mark)) in results.iter().zip(marks).enumerate().skip(usize::from(is_walk)) {
            self.heap[result].mark = mark;
            // A walk gives its root back, and what lay in the old handle lies in the new one.
            if is_walk && self.heap[yielded[index]].mark.is_some_and(|mark| mark.doubt.is_none()) {
                self.heap.nest(result, results[0]);
            }
        }
        results
    }

    /// For each position, a node for what any of `yields` has there.
    fn join(&mut self, yields: &[Vec<NodeId>]) -> Vec<NodeId> {
        let count = yields.iter().map(Vec::len).max().unwrap_or(0);
        let column =
            |index: usize| -> Vec<NodeId> { yields.iter().filter_map(|yielded| yielded.get(index)).copied().collect() };
        (0..count).map(|index| self.heap.merge(&column(index))).collect()
    }

    /// What the op yields, if it is one that runs other steps.
    fn control(&mut self, op: OpId, operands: &[NodeId]) -> Option<Vec<NodeId>> {
        let ir = self.ir;
        if let Some(include) = ir.cast::<Include>(op) {
            return Some(self.call(
                op,
                include.callee(ir),
                operands,
                include.failure_propagation_mode(ir) == FailureMode::Suppress,
            ));
        }
        if let Some(walk) = ir.cast::<ForeachMatch>(op) {
            return Some(self.foreach_match(walk, operands));
        }
        if let Some(collect) = ir.cast::<CollectMatching>(op) {
            return Some(self.try_matcher(op, collect.matcher(ir), operands));
        }
        let runs_blocks = ir
            .interface::<Step>(op)
            .map_or(ir.name(op) == "transform.match.structured", |step| step.access == Access::Delegates);
        let blocks: Vec<BlockId> = ir.child_blocks(op).filter(|_| runs_blocks).collect();
        let &first = blocks.first()?;
        let root = [self.heap.add(Node::new(Kinds::Root, None))];
        let arguments = if operands.is_empty() { &root } else { operands };
        Some(if ir.is::<Foreach>(op) {
            self.foreach(first, operands)
        } else if let Some(choice) = ir.cast::<tune::Alternatives>(op) {
            match choice.selected_region_attr(ir).and_then(|index| blocks.get(usize::try_from(index).ok()?)) {
                Some(&selected) => self.block(selected, &[], false),
                None => self.branches(&blocks, &[]),
            }
        } else if ir.is::<Alternatives>(op) {
            self.branches(&blocks, arguments)
        } else {
            let mode = ir.cast::<Sequence>(op).map(|sequence| sequence.failure_propagation_mode(ir));
            self.block(first, arguments, mode == Some(FailureMode::Suppress))
        })
    }

    /// Each starts from the same state, and any one may be the one that counts.
    fn branches(&mut self, blocks: &[BlockId], arguments: &[NodeId]) -> Vec<NodeId> {
        const DOUBT: &str = "which alternative is taken";
        let (checkpoint, was_suppressing) = (self.heap.checkpoint(), std::mem::take(&mut self.is_suppressing));
        let (mut events, mut yields, mut may_be_fresh) = (Vec::new(), Vec::new(), Vec::new());
        for &block in blocks {
            let yielded = self.block(block, arguments, false);
            may_be_fresh.extend(self.not_surely_stale(&yielded));
            yields.push(yielded);
            events.extend(self.heap.rollback(checkpoint));
        }
        let joined = self.join(&yields);
        events.into_iter().for_each(|event| self.heap.consume(event.node, event.by));
        if blocks.len() > 1 || was_suppressing {
            self.heap.cast_doubt(checkpoint, DOUBT);
        }
        self.is_suppressing = was_suppressing;
        self.doubt_choices(&joined, &may_be_fresh, DOUBT);
        joined
    }

    /// The positions of those of `nodes` that may still be valid.
    fn not_surely_stale(&self, nodes: &[NodeId]) -> Vec<usize> {
        (0..nodes.len()).filter(|&index| self.heap[nodes[index]].mark.is_none_or(|mark| mark.doubt.is_some())).collect()
    }

    /// A result that is one of several handles is not sure to be stale because one of them is.
    fn doubt_choices(&mut self, joined: &[NodeId], may_be_fresh: &[usize], doubt: &'static str) {
        for &index in may_be_fresh {
            self.heap[joined[index]].mark.iter_mut().for_each(|mark| mark.doubt = mark.doubt.or(Some(doubt)));
        }
    }

    /// Runs `iteration` once and, if that consumed anything that the next could see, once more.
    fn repeat<T>(&mut self, doubt: &'static str, mut iteration: impl FnMut(&mut Self, usize) -> T) -> T {
        let checkpoint = self.heap.checkpoint();
        let mut outcome = iteration(self, 0);
        self.heap.cast_doubt(checkpoint, doubt);
        if !self.is_repeating && self.steps_left > 0 && self.heap.has_consumed_older(checkpoint) {
            self.is_repeating = true;
            outcome = iteration(self, 1);
            self.is_repeating = false;
            self.heap.cast_doubt(checkpoint, doubt);
        }
        outcome
    }

    fn foreach(&mut self, body: BlockId, targets: &[NodeId]) -> Vec<NodeId> {
        let (yielded, consumptions) = self.repeat("how often the loop runs", |flow, round| {
            let element = |&target: &NodeId| {
                flow.heap.add(Node { split: Some((target, round)), ..flow.heap.subset(target, true) })
            };
            let elements: Vec<NodeId> = targets.iter().map(element).collect();
            let yielded = flow.block(body, &elements, false);
            let consumption = |&element: &NodeId| {
                let mark = flow.heap[element].mark.filter(|mark| mark.doubt.is_none() && mark.is_whole)?;
                Some(flow.heap.events[mark.event].by.clone())
            };
            (yielded, elements.iter().map(consumption).collect::<Vec<_>>())
        });
        let were_stale: Vec<bool> = yielded.iter().map(|&node| self.heap[node].mark.is_some()).collect();
        // What happens to each element happens to them all.
        targets
            .iter()
            .zip(consumptions)
            .filter_map(|(&target, by)| Some((target, by?)))
            .for_each(|(target, by)| self.heap.consume(target, by));
        yielded
            .into_iter()
            .zip(were_stale)
            .map(|(node, was_stale)| if was_stale { node } else { self.heap.rebind(node) })
            .collect()
    }

    fn foreach_match(&mut self, walk: ForeachMatch, operands: &[NodeId]) -> Vec<NodeId> {
        const DOUBT: &str = "which ops the matchers accept";
        let ir = self.ir;
        let outputs = self.repeat(DOUBT, |flow, _| {
            let mut may_be_fresh = Vec::new();
            let run_pair = |(matcher, action): (&[Name], &[Name])| {
                let (checkpoint, matched) = (flow.heap.checkpoint(), flow.try_matcher(walk.0, matcher, operands));
                let yielded = flow.call(walk.0, NamedSequence::resolve(ir, walk.0, action), &matched, false);
                may_be_fresh.extend(flow.not_surely_stale(&yielded));
                flow.heap.cast_doubt(checkpoint, DOUBT);
                yielded
            };
            let yields: Vec<Vec<NodeId>> = walk.pairs(ir).into_iter().map(run_pair).collect();
            let joined = flow.join(&yields);
            flow.doubt_choices(&joined, &may_be_fresh, DOUBT);
            joined
        });
        [&operands[..1], &outputs].concat()
    }
}
