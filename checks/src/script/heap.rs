//! Abstract sets of payload ops, how they nest, and which are consumed.
//!
//! Handles that are sure to hold the same ops share a node. What is certain is pushed along the edges when a node is
//! consumed, so each node is marked about once; what is only possible is worked out at each use, by `overlap`.

use std::rc::Rc;

use handhold_interp::Consumption;
use handhold_ir::Dict;

use super::kinds::Kinds;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(super) struct NodeId(usize);

/// How much has happened, to tell whether anything has between two points.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub(super) struct Time {
    /// Steps that may make or change ops.
    pub(super) writes: usize,
    /// Steps that may move or replace ops without consuming them, as hoisting and patterns do.
    pub(super) moves: usize,
}

/// A match: its node holds every op in `scope` of its kinds that has these attributes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Search {
    pub(super) scope: NodeId,
    pub(super) attrs: Dict,
    pub(super) is_by_name: bool,
    /// It filters by nothing else.
    pub(super) is_complete: bool,
}

/// A set of payload ops.
#[derive(Clone, Default, Debug)]
pub(super) struct Node {
    pub(super) kinds: Kinds,
    /// Each of its ops is, or is nested in, an op of this.
    pub(super) container: Option<NodeId>,
    /// The container holds nothing but what this was made with: it is a loop that tiling put directly around it.
    pub(super) is_wrapped: bool,
    /// The outermost loop of the nest that tiling has built around it.
    pub(super) nest: Option<NodeId>,
    /// Its ops are among those of this. If the flag is set, it is empty only when that is.
    pub(super) subset_of: Option<(NodeId, bool)>,
    /// It is these, merged.
    pub(super) parts: Vec<NodeId>,
    /// Nodes from one split with different positions hold different ops, and so does what is made from them.
    pub(super) split: Option<(NodeId, usize)>,
    /// If a step made its ops: the node of ops that were there before, in whose place they stand.
    pub(super) made_from: Option<NodeId>,
    /// It holds no op of this node, and none nested in one.
    pub(super) apart_from: Option<NodeId>,
    pub(super) search: Option<Search>,
    /// It comes from an unknown op or from outside, so nothing is guessed about it.
    pub(super) is_opaque: bool,
    pub(super) born: Time,
    /// How many consumptions there had been.
    pub(super) first_event: usize,
    pub(super) mark: Option<Mark>,
    /// The nodes that lie within this one, each with the `moves` at which it did.
    pub(super) nested: Vec<(NodeId, usize)>,
    pub(super) merged_into: Vec<NodeId>,
}

impl Node {
    pub(super) fn new(kinds: Kinds, container: Option<NodeId>) -> Node {
        Node { kinds, container, ..Node::default() }
    }

    pub(super) fn opaque() -> Node {
        Node { is_opaque: true, ..Node::default() }
    }
}

/// What it depends on whether a handle is stale; nothing, if that is certain.
pub(super) type Doubt = Option<&'static str>;

/// The consumption of a node.
#[derive(Clone, Debug)]
pub(super) struct Event {
    pub(super) node: NodeId,
    pub(super) by: Rc<Consumption>,
    pub(super) time: Time,
    /// How many nodes there were.
    pub(super) horizon: NodeId,
    pub(super) doubt: Doubt,
}

/// Says that a node is stale, and by which event.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    pub(super) event: usize,
    /// All of its ops are consumed, not just one.
    pub(super) is_whole: bool,
    pub(super) doubt: Doubt,
}

#[derive(Default)]
pub(super) struct Heap {
    nodes: Vec<Node>,
    pub(super) events: Vec<Event>,
    pub(super) time: Time,
    /// Each mark that was set, with the one that it replaced.
    trail: Vec<(NodeId, Option<Mark>)>,
}

#[derive(Clone, Copy)]
pub(super) struct Checkpoint {
    horizon: NodeId,
    events: usize,
    trail: usize,
}

impl std::ops::Index<NodeId> for Heap {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}

impl std::ops::IndexMut<NodeId> for Heap {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.0]
    }
}

impl Heap {
    pub(super) fn add(&mut self, node: Node) -> NodeId {
        let id = NodeId(self.nodes.len());
        node.subset_of.map(|(whole, _)| whole).or(node.container).into_iter().for_each(|outer| self.nest(id, outer));
        node.parts.iter().for_each(|&part| self[part].merged_into.push(id));
        self.nodes.push(Node { born: self.time, first_event: self.events.len(), ..node });
        id
    }

    /// Notes that each op of `inner` is now in, or is, an op of `outer`.
    pub(super) fn nest(&mut self, inner: NodeId, outer: NodeId) {
        let moves = self.time.moves;
        self[outer].nested.push((inner, moves));
    }

    pub(super) fn consume(&mut self, node: NodeId, by: Rc<Consumption>) {
        let event = self.events.len();
        self.events.push(Event { node, by, time: self.time, horizon: NodeId(self.nodes.len()), doubt: None });
        let mut pending = vec![(node, Mark { event, is_whole: true, doubt: None })];
        while let Some((id, mark)) = pending.pop() {
            let strength = |mark: Mark| (mark.doubt.is_none(), mark.is_whole);
            if self[id].mark.is_none_or(|old| strength(old) < strength(mark)) {
                self.set_mark(id, mark);
                self.spread(id, mark, &mut pending);
            }
        }
    }

    fn set_mark(&mut self, id: NodeId, mark: Mark) {
        let old = self[id].mark.replace(mark);
        self.trail.push((id, old));
    }

    fn spread(&self, id: NodeId, mark: Mark, pending: &mut Vec<(NodeId, Mark)>) {
        let node = &self[id];
        let doubting = |doubt: Doubt, is_whole: bool| Mark { doubt: mark.doubt.or(doubt), is_whole, ..mark };
        if mark.is_whole {
            for &(inner, moves) in &node.nested {
                let is_subset = self[inner].subset_of.is_some_and(|(whole, _)| whole == id);
                let may_have_left = moves != self.time.moves && !is_subset && !node.kinds.are_isolated();
                pending.push((
                    inner,
                    doubting(may_have_left.then_some("the ops that were hoisted or rewritten in between"), true),
                ));
            }
            pending.extend(node.parts.iter().map(|&part| (part, mark)));
        }
        const IF_ANY: &str = "whether the consumed handle holds any op";
        pending.extend(node.subset_of.map(|(whole, is_sure)| (whole, doubting((!is_sure).then_some(IF_ANY), false))));
        for &merged in &node.merged_into {
            let is_certain = |part: &NodeId| self[*part].mark.is_some_and(|mark| mark.doubt.is_none());
            let is_sure = self[merged].parts.iter().rev().all(is_certain);
            pending.push((merged, doubting((!is_sure).then_some(IF_ANY), false)));
        }
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint { horizon: NodeId(self.nodes.len()), events: self.events.len(), trail: self.trail.len() }
    }

    /// Whether a node that was there at `checkpoint` has been consumed since.
    pub(super) fn has_consumed_older(&self, checkpoint: Checkpoint) -> bool {
        self.events[checkpoint.events..]
            .iter()
            .any(|event| event.node < checkpoint.horizon || self[event.node].search.is_some())
    }

    /// What happened since `checkpoint` may not have: that depends on `doubt`.
    pub(super) fn cast_doubt(&mut self, checkpoint: Checkpoint, doubt: &'static str) {
        self.events[checkpoint.events..].iter_mut().for_each(|event| event.doubt = event.doubt.or(Some(doubt)));
        for index in checkpoint.trail..self.trail.len() {
            let (id, old) = self.trail[index];
            if id < checkpoint.horizon && old.is_none_or(|old| old.doubt.is_some()) {
                self[id].mark.iter_mut().for_each(|mark| mark.doubt = mark.doubt.or(Some(doubt)));
            }
        }
    }

    /// Takes back the consumptions since `checkpoint`, and returns them.
    pub(super) fn rollback(&mut self, checkpoint: Checkpoint) -> Vec<Event> {
        for (id, old) in self.trail.split_off(checkpoint.trail).into_iter().rev() {
            self[id].mark = old;
        }
        self.events.split_off(checkpoint.events)
    }
}
