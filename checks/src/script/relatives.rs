//! Nodes that are made from other nodes, and the nodes around a node.

use super::heap::{Heap, Node, NodeId};
use super::kinds::Kinds;

/// How many containers a search for one goes up through.
pub(super) const MOST_CONTAINERS: usize = 64;

impl Heap {
    /// Some ops in those of `scope`.
    pub(super) fn inside(&mut self, scope: NodeId, kinds: Kinds) -> NodeId {
        self.add(Node { is_opaque: self[scope].is_opaque && kinds == Kinds::Any, ..Node::new(kinds, Some(scope)) })
    }

    /// A node for some of the ops of `whole`.
    pub(super) fn subset(&self, whole: NodeId, is_empty_only_with_it: bool) -> Node {
        let Node { kinds, container, split, is_opaque, .. } = &self[whole];
        Node {
            subset_of: Some((whole, is_empty_only_with_it)),
            split: *split,
            is_opaque: *is_opaque,
            ..Node::new(kinds.clone(), *container)
        }
    }

    /// A node for new ops that stand where those of `old` stood.
    pub(super) fn in_place_of(&self, old: NodeId, kinds: Kinds) -> Node {
        let Node { container, is_wrapped, nest, split, is_opaque, made_from, born, .. } = self[old];
        let is_wrapped = is_wrapped && born.moves == self.time.moves;
        let nest = nest.filter(|&nest| nest != old);
        Node { is_wrapped, nest, split, is_opaque, made_from: made_from.or(Some(old)), ..Node::new(kinds, container) }
    }

    /// A fresh handle to ops whose handles were all just invalidated, so that they are as good as new.
    pub(super) fn renew(&mut self, old: NodeId) -> NodeId {
        self.add(self.in_place_of(old, self[old].kinds.clone()))
    }

    /// A handle that is bound now to the ops of `old`, whatever has been consumed around them.
    pub(super) fn rebind(&mut self, old: NodeId) -> NodeId {
        let container =
            self[old].container.into_iter().chain(self.around(old)).find(|&outer| self[outer].mark.is_none());
        let is_in_place = container == self[old].container;
        let node = if is_in_place {
            self.in_place_of(old, self[old].kinds.clone())
        } else {
            Node::new(self[old].kinds.clone(), container)
        };
        self.add(Node { made_from: self[old].made_from, is_opaque: self[old].is_opaque, ..node })
    }

    pub(super) fn merge(&mut self, parts: &[NodeId]) -> NodeId {
        let [first, rest @ ..] = parts else { return self.add(Node::opaque()) };
        if rest.is_empty() {
            return *first;
        }
        let kinds = rest.iter().fold(self[*first].kinds.clone(), |kinds, &part| kinds.union(&self[part].kinds));
        let container =
            self[*first].container.filter(|&shared| rest.iter().all(|&part| self[part].container == Some(shared)));
        self.add(Node { parts: parts.to_vec(), ..Node::new(kinds, container.or(self.root_around(*first))) })
    }

    fn around(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&node| self[self[node].nest.unwrap_or(node)].container)
            .skip(1)
            .take(MOST_CONTAINERS)
    }

    /// The nearest container that values cannot cross.
    pub(super) fn isolated_around(&self, node: NodeId) -> Option<NodeId> {
        self.around(node).find(|&outer| self[outer].kinds.are_isolated())
    }

    pub(super) fn root_around(&self, node: NodeId) -> Option<NodeId> {
        self.around(node).find(|&outer| self[outer].kinds == Kinds::Root)
    }
}
