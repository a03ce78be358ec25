//! Whether consuming one node can invalidate another, where no edge says so.

use handhold_ir::Dict;

use super::heap::{Doubt, Event, Heap, NodeId};
use super::kinds::Kinds;

/// A use is held against this many consumptions after its handle was bound, and as many before the use. That keeps the
/// analysis linear; what the edges make certain is found however far back it lies.
const WINDOW: usize = 24;

/// How many containers a question about nesting goes up through.
const DEEPEST: usize = 6;

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Inside,
    InsideOrSame,
}

impl Heap {
    /// The consumption that makes `node` stale, or may.
    pub(super) fn staleness(&self, node: NodeId) -> Option<(&Event, Doubt)> {
        let marked = self[node].mark.map(|mark| (&self.events[mark.event], mark.doubt));
        if marked.is_some_and(|(_, doubt)| doubt.is_none()) || self[node].is_opaque {
            return marked;
        }
        let since = self.events.get(self[node].first_event..).unwrap_or_default();
        let (early, late) = since.split_at(since.len().min(WINDOW));
        let mut window = early.iter().chain(&late[late.len().saturating_sub(WINDOW)..]);
        let covering = window.clone().find(|event| self.covers(event, node)).map(|event| (event, event.doubt));
        covering.or(marked).or_else(|| {
            let event = window.find(|event| self.may_be_within(node, event.node, Reach::InsideOrSame, DEEPEST))?;
            Some((event, Some("whether its ops are among, or nested in, the consumed ones")))
        })
    }

    fn containers(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&node| self[node].container).take(4 * DEEPEST)
    }

    /// Whether `outer` is `inner` or one of its containers.
    fn is_inside(&self, inner: NodeId, outer: NodeId) -> bool {
        self.containers(inner).any(|container| container == outer)
    }

    /// The match that found the node's ops.
    fn found_by(&self, node: NodeId) -> NodeId {
        std::iter::successors(Some(node), |&node| Some(self[node].subset_of?.0)).take(DEEPEST).last().unwrap_or(node)
    }

    /// Whether the consumed node is a match that cannot have missed the ops of `node`, or the ops around them.
    fn covers(&self, event: &Event, node: NodeId) -> bool {
        let consumed = &self[event.node];
        let Some(search) = consumed.search.filter(|search| search.is_complete) else { return false };
        let is_found = |inner: NodeId| {
            let (held, attrs) =
                (&self[inner], self[self.found_by(inner)].search.map_or(Dict::EMPTY, |search| search.attrs));
            let has_kinds =
                held.kinds.are_among(&consumed.kinds) || (!search.is_by_name && search.attrs != Dict::EMPTY);
            let has_attrs =
                search.attrs == Dict::EMPTY || (search.attrs == attrs && held.born.writes == consumed.born.writes);
            let is_in_scope = self.is_inside(inner, search.scope) || self.root_around(inner) == Some(search.scope);
            let is_unmoved = held.kinds.are_isolated()
                || (held.born.moves == event.time.moves && self[node].born.moves == event.time.moves);
            inner < event.horizon
                && held.born.writes <= consumed.born.writes
                && has_kinds
                && has_attrs
                && is_in_scope
                && is_unmoved
        };
        self.containers(node).any(is_found)
    }

    /// Whether an op of `inner` can be nested in an op of `outer` or, if `reach` allows, be one.
    fn may_be_within(&self, inner: NodeId, outer: NodeId, reach: Reach, depth: usize) -> bool {
        let (held, holder) = (&self[inner], &self[outer]);
        if inner == outer || depth == 0 {
            return true;
        }
        if held.is_opaque || holder.is_opaque || held.apart_from == Some(outer) {
            return false;
        }
        if !held.parts.is_empty() || !holder.parts.is_empty() {
            let (inners, outers) = (self.parts_of(inner), self.parts_of(outer));
            return inners
                .iter()
                .any(|&inner| outers.iter().any(|&outer| self.may_be_within(inner, outer, reach, depth / 2)));
        }
        let (inner_source, outer_source) = (self.found_by(inner), self.found_by(outer));
        // Ops that a step made are new, and hold nothing that was there before.
        if self[outer_source].made_from.is_some() && inner_source < outer_source {
            return false;
        }
        if let Some(old) = self[inner_source].made_from.filter(|_| outer_source < inner_source) {
            return self.is_inside(inner, outer)
                || (old != outer_source && self.may_be_within(old, outer, Reach::Inside, depth - 1));
        }
        let may_be_same =
            reach == Reach::InsideOrSame && held.kinds.meet(&holder.kinds) && !self.are_told_apart(inner, outer);
        // A match lists an op after all that is nested in it.
        let comes_later = held
            .split
            .zip(holder.split)
            .is_some_and(|(ours, theirs)| ours.0 == theirs.0 && ours.1 > theirs.1 && self[ours.0].search.is_some());
        (may_be_same || (holder.kinds.can_hold(&held.kinds) && !comes_later))
            && !self.lies_elsewhere(inner, outer, depth)
    }

    /// Whether the containers of the two rule out that `inner` is within `outer`.
    fn lies_elsewhere(&self, inner: NodeId, outer: NodeId, depth: usize) -> bool {
        let (held, holder) = (&self[inner], &self[outer]);
        let is_around = self.is_inside(outer, inner) && (held.kinds == Kinds::Any || !held.kinds.meet(&holder.kinds));
        let are_strangers =
            self.root_around(inner).zip(self.root_around(outer)).is_some_and(|(ours, theirs)| ours != theirs);
        let shares_a_scope = held.container.filter(|&scope| self[scope].kinds != Kinds::Root).is_none_or(|scope| {
            self.is_inside(outer, scope)
                || self.may_be_within(scope, outer, Reach::InsideOrSame, depth / 2)
                || self.may_be_within(outer, scope, Reach::InsideOrSame, depth / 2)
        });
        is_around || are_strangers || !shares_a_scope
    }

    fn parts_of(&self, node: NodeId) -> Vec<NodeId> {
        if self[node].parts.is_empty() { vec![node] } else { self[node].parts.iter().copied().take(DEEPEST).collect() }
    }

    /// By coming from different places of one split, or from matches on different tags.
    fn are_told_apart(&self, left: NodeId, right: NodeId) -> bool {
        let tag = |node: NodeId| {
            self[self.found_by(node)].search.map(|search| search.attrs).filter(|&attrs| attrs != Dict::EMPTY)
        };
        self[left].split.zip(self[right].split).is_some_and(|(left, right)| left.0 == right.0 && left.1 != right.1)
            || tag(left).zip(tag(right)).is_some_and(|(left, right)| left != right)
            || self[right].apart_from == Some(left)
    }
}
