//! The abstract results of the steps that run no others.

use handhold_dialects::builtin::Module;
use handhold_dialects::func::Func;
use handhold_dialects::linalg::Structured;
use handhold_dialects::scf;
use handhold_interp::ops::handles::{Cast, MergeHandles, Replicate, SplitHandle};
use handhold_interp::ops::navigation::{
    GetConsumersOfResult, GetDefiningOp, GetOperand, GetParentOp, GetProducerOfOperand, GetResult, Select,
};
use handhold_interp::ops::pdl::PdlMatch;
use handhold_interp::ops::search::{Interface, Match};
use handhold_interp::{Derives, Origin};
use handhold_ir::{FieldKind, Ir, Op, OpId, Traits};

use super::OpDeclaration;
use super::heap::{Heap, Node, NodeId, Search};
use super::kinds::Kinds;
use super::relatives::MOST_CONTAINERS;

/// Whether the op's targets are structured ops, as against the functions around them.
pub(super) fn takes_structured_ops(ir: &Ir, op: OpId) -> bool {
    let gives_target_back = ir.interface(op).is_some_and(|Derives(origins)| origins.contains(&Origin::Same(0)));
    ir.name(op).starts_with("transform.structured.") && !gives_target_back
}

/// One step, with the nodes of its operands.
pub(super) struct StepNodes<'a> {
    pub(super) ir: &'a Ir,
    pub(super) heap: &'a mut Heap,
    pub(super) op: OpId,
    pub(super) operands: &'a [NodeId],
    pub(super) consumed: &'a [usize],
    /// If the step fails, the script goes on with empty results.
    pub(super) may_fail_quietly: bool,
}

/// The entry for the result or field at `index`. The last goes for all further ones.
fn origin_at(origins: &[Origin], index: usize) -> Option<Origin> {
    origins.get(index).or(origins.last()).copied()
}

impl StepNodes<'_> {
    /// `declaration` is what the settings say of an op that the registry lacks.
    pub(super) fn results(mut self, declaration: Option<&OpDeclaration>) -> Vec<NodeId> {
        if let Some(found) = self.navigate() {
            return found;
        }
        let stated = |own: &OpDeclaration| {
            let origin = |index| origin_at(&own.results, index).unwrap_or(Origin::Unknown);
            (0..self.ir.results(self.op).len()).map(origin).collect()
        };
        self.derive(&declaration.map_or_else(|| self.declared_origins(), stated))
    }

    /// The results of an op that finds or regroups ops and makes none.
    fn navigate(&mut self) -> Option<Vec<NodeId>> {
        let (ir, op, target) = (self.ir, self.op, *self.operands.first()?);
        let result = if ir.is::<GetResult>(op) && self.may_fail_quietly {
            self.heap.add(self.heap.subset(target, false))
        } else if ir.is::<Cast>(op) || ir.is::<GetResult>(op) || ir.is::<GetDefiningOp>(op) {
            target
        } else if let Some(search) = ir.cast::<Match>(op) {
            self.search(search, target)
        } else if ir.is::<PdlMatch>(op) {
            self.heap.inside(target, Kinds::Any)
        } else if let Some(select) = ir.cast::<Select>(op) {
            let kinds = Kinds::named(ir.registry(), [select.op_name(ir)]);
            self.heap.add(Node { kinds, ..self.heap.subset(target, false) })
        } else if let Some(parent) = ir.cast::<GetParentOp>(op) {
            self.parent(parent, target)
        } else if ir.is::<GetProducerOfOperand>(op) || ir.is::<GetConsumersOfResult>(op) || ir.is::<GetOperand>(op) {
            let (container, is_opaque) = (self.heap.isolated_around(target), self.heap[target].is_opaque);
            let split = ir.cast::<GetProducerOfOperand>(op).map(|step| (target, step.operand_number(ir) as usize));
            self.heap.add(Node { apart_from: Some(target), split, is_opaque, ..Node::new(Kinds::Any, container) })
        } else if ir.is::<MergeHandles>(op) {
            self.heap.merge(self.operands)
        } else if ir.is::<Replicate>(op) {
            return Some(
                self.operands[1..].iter().map(|&handle| self.heap.add(self.heap.subset(handle, false))).collect(),
            );
        } else {
            return Some(self.split(ir.cast(op)?, target));
        };
        Some(vec![result])
    }

    fn search(&mut self, search: Match, scope: NodeId) -> NodeId {
        let ir = self.ir;
        let kinds = match (search.ops(ir), search.interface(ir)) {
            (Some(names), _) => Kinds::named(ir.registry(), names),
            (None, Some(Interface::Linalg | Interface::Tiling)) => Kinds::Compute,
            (None, _) => Kinds::Any,
        };
        let is_complete = search.interface(ir).is_none()
            && search.filter_result_type(ir).is_none()
            && search.filter_operand_types(ir).is_none();
        let found = self.heap.inside(scope, kinds);
        self.heap[found].search = Some(Search {
            scope,
            attrs: search.op_attrs(ir).unwrap_or_default(),
            is_by_name: search.ops(ir).is_some(),
            is_complete,
        });
        found
    }

    fn split(&mut self, split: SplitHandle, whole: NodeId) -> Vec<NodeId> {
        let fills_all = split.fail_on_payload_too_small(self.ir);
        let part = |position: usize| {
            let subset = self.heap.subset(whole, (fills_all || position == 0) && !self.may_fail_quietly);
            self.heap.add(Node { split: Some((whole, position)), ..subset })
        };
        match split.results(self.ir).len() {
            1 if !self.may_fail_quietly => vec![whole],
            count => (0..count).map(part).collect(),
        }
    }

    fn parent(&mut self, step: GetParentOp, child: NodeId) -> NodeId {
        let (ir, heap) = (self.ir, &mut *self.heap);
        let named = step.op_name(ir).map(|name| Kinds::named(ir.registry(), [name]));
        let is_isolated = step.isolated_from_above(ir) || named.as_ref().is_some_and(Kinds::are_isolated);
        let is_settled = |node: NodeId| heap[node].is_wrapped && heap[node].born.moves == heap.time.moves;
        let wrappers =
            std::iter::successors(Some(child), |&node| heap[node].container.filter(|_| is_settled(node))).skip(1);
        let mut fitting = wrappers
            .take_while(|_| !is_isolated)
            .take(MOST_CONTAINERS)
            .filter(|&wrapper| named.as_ref().is_none_or(|named| heap[wrapper].kinds == *named));
        if let Some(wrapper) = fitting.nth(step.nth_parent(ir) as usize - 1) {
            return wrapper;
        }
        let is_function = heap[child].kinds.all(|def| def.traits.contains(Traits::FUNCTION));
        let kinds = named.unwrap_or_else(|| match (is_function, is_isolated) {
            (true, _) => Kinds::of([Module::def()]),
            (false, true) => Kinds::of([Func::def(), Module::def()]),
            (false, false) => Kinds::Any,
        });
        let container = if is_isolated || is_function { heap.root_around(child) } else { heap.isolated_around(child) };
        let parent =
            heap.add(Node { apart_from: Some(child), is_opaque: heap[child].is_opaque, ..Node::new(kinds, container) });
        if !step.allow_empty_results(ir) && !self.may_fail_quietly {
            heap.nest(heap[child].nest.filter(|_| is_isolated).unwrap_or(child), parent);
        }
        parent
    }

    /// The origin of each result of an op of the registry.
    fn declared_origins(&self) -> Vec<Origin> {
        let default = if self.consumed.contains(&0) { Origin::Replaces(0) } else { Origin::Unknown };
        let declared = self.ir.interface(self.op).map_or(&[][..], |Derives(origins)| origins);
        let fields = self.ir.value_fields(self.op).filter(|(field, _)| matches!(field.kind, FieldKind::Result(_)));
        let origin = |field: usize| origin_at(declared, field).unwrap_or(default);
        fields.enumerate().flat_map(|(field, (_, results))| std::iter::repeat_n(origin(field), results.len())).collect()
    }

    /// The results of an op that rewrites, after it has consumed its operands.
    fn derive(&mut self, origins: &[Origin]) -> Vec<NodeId> {
        let mut results: Vec<Option<NodeId>> = vec![None; origins.len()];
        let (mut innermost, mut renewed) = (None, None);
        for (result, origin) in results.iter_mut().zip(origins) {
            if let (Origin::Loop(name), Some(&target)) = (origin, self.operands.first()) {
                let kinds = match *name {
                    "" => Kinds::of([scf::For::def(), scf::Forall::def()]),
                    name => Kinds::named(self.ir.registry(), [name]),
                };
                innermost = Some(self.made(target, innermost, kinds));
                *result = innermost;
            }
        }
        let node_for = |(made, &origin): (Option<NodeId>, &Origin)| {
            let node = made.or_else(|| self.result(origin, innermost, &mut renewed));
            node.unwrap_or_else(|| self.heap.add(Node::opaque()))
        };
        results.into_iter().zip(origins).map(node_for).collect()
    }

    /// `renewed` is the fresh handle to the ops of a consumed operand, once there is one.
    fn result(&mut self, origin: Origin, innermost: Option<NodeId>, renewed: &mut Option<NodeId>) -> Option<NodeId> {
        let operand = |index: usize| self.operands.get(index).copied();
        let is_tileable_as_it_is = |&old: &NodeId| self.heap[old].kinds.all(Structured::includes);
        let kinds = match (origin, operand(0).filter(is_tileable_as_it_is)) {
            (Origin::Becomes(name), _) => Kinds::named(self.ir.registry(), [name]),
            (Origin::Tile | Origin::MadeInside(_), Some(old)) => self.heap[old].kinds.clone(),
            _ if takes_structured_ops(self.ir, self.op) => Kinds::Compute,
            _ => Kinds::Any,
        };
        Some(match origin {
            Origin::Same(index) if !self.consumed.contains(&index) => operand(index)?,
            Origin::Same(index) => *renewed.insert(self.heap.renew(operand(index)?)),
            Origin::Inside(index) => self.heap.inside(renewed.or(operand(index))?, Kinds::Any),
            Origin::Replaces(index) => self.made(operand(index)?, None, kinds),
            Origin::Tile | Origin::Becomes(_) => self.made(operand(0)?, innermost, kinds),
            Origin::MadeInside(index) => {
                let (container, old) = (operand(index)?, operand(0)?);
                let nest = self.heap[container].nest;
                self.heap.add(Node {
                    container: Some(container),
                    nest,
                    is_wrapped: false,
                    ..self.heap.in_place_of(old, kinds)
                })
            }
            Origin::Elsewhere(name) => {
                let (old, kinds) = (operand(0)?, Kinds::named(self.ir.registry(), [name]));
                self.heap.add(Node { made_from: Some(old), ..Node::new(kinds, self.heap.root_around(old)) })
            }
            Origin::Loop(_) | Origin::Unknown => return None,
        })
    }

    /// New ops where those of `old` were, or directly in `wrapper` if the step made a loop there.
    fn made(&mut self, old: NodeId, wrapper: Option<NodeId>, kinds: Kinds) -> NodeId {
        let is_loop = kinds.all(|def| def.dialect() == "scf");
        let mut node = self.heap.in_place_of(old, kinds);
        if let Some(wrapper) = wrapper {
            (node.container, node.is_wrapped, node.nest) = (Some(wrapper), true, self.heap[wrapper].nest);
        }
        let made = self.heap.add(node);
        if is_loop {
            self.heap[made].nest.get_or_insert(made);
        }
        made
    }
}
