//! The ops that run other steps: sequences, branches, loops and walks.

use handhold_interp::ops::callable::{Include, NamedSequence};
use handhold_interp::ops::control::{Alternatives, FailureMode, Foreach, Sequence};
use handhold_interp::ops::matchers::{CollectMatching, ForeachMatch};
use handhold_interp::ops::tune;
use handhold_interp::{Access, Step};
use handhold_ir::{BlockId, Name, OpId};

use super::Flow;
use crate::script::heap::{Node, NodeId};
use crate::script::kinds::Kinds;

impl Flow<'_> {
    /// What a block yields comes out fresh, even where the op goes on to consume what is around it.
    pub(super) fn leave_control(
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
    pub(super) fn control(&mut self, op: OpId, operands: &[NodeId]) -> Option<Vec<NodeId>> {
        let ir = self.ir;
        if let Some(include) = ir.cast::<Include>(op) {
            return Some(self.call(op, include.callee(ir), operands, include.failure_propagation_mode(ir)));
        }
        if let Some(walk) = ir.cast::<ForeachMatch>(op) {
            return Some(self.foreach_match(walk, operands));
        }
        if let Some(collect) = ir.cast::<CollectMatching>(op) {
            return Some(self.try_matcher(op, collect.matcher(ir), operands));
        }
        let runs_blocks = ir.interface::<Step>(op).is_some_and(|step| step.access == Access::Delegates);
        let blocks: Vec<BlockId> = ir.child_blocks(op).filter(|_| runs_blocks).collect();
        let &first = blocks.first()?;
        let root = [self.heap.add(Node::new(Kinds::Root, None))];
        let arguments = if operands.is_empty() { &root } else { operands };
        Some(if ir.is::<Foreach>(op) {
            self.foreach(first, operands)
        } else if let Some(choice) = ir.cast::<tune::Alternatives>(op) {
            match choice.selected_region_attr(ir).and_then(|index| blocks.get(usize::try_from(index).ok()?)) {
                Some(&selected) => self.block(selected, &[], FailureMode::Propagate),
                None => self.branches(&blocks, &[]),
            }
        } else if ir.is::<Alternatives>(op) {
            self.branches(&blocks, arguments)
        } else {
            let mode = ir.cast::<Sequence>(op).map(|sequence| sequence.failure_propagation_mode(ir));
            self.block(first, arguments, mode.unwrap_or(FailureMode::Propagate))
        })
    }

    /// Each starts from the same state, and any one may be the one that counts.
    fn branches(&mut self, blocks: &[BlockId], arguments: &[NodeId]) -> Vec<NodeId> {
        const DOUBT: &str = "which alternative is taken";
        let (checkpoint, was_suppressing) = (self.heap.checkpoint(), std::mem::take(&mut self.is_suppressing));
        let (mut events, mut yields, mut may_be_fresh) = (Vec::new(), Vec::new(), Vec::new());
        for &block in blocks {
            let yielded = self.block(block, arguments, FailureMode::Propagate);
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
            let yielded = flow.block(body, &elements, FailureMode::Propagate);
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
                let yielded =
                    flow.call(walk.0, NamedSequence::resolve(ir, walk.0, action), &matched, FailureMode::Propagate);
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
