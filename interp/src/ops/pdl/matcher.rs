//! Decides whether a payload op matches the matching half of a PDL pattern.

use handhold_dialects::pdl;
use handhold_ir::{Attr, Diagnostic, Ir, OpId, Result, Type, ValueId, bail};
use rustc_hash::FxHashMap;

/// What a value of the pattern stands for.
#[derive(Clone, PartialEq, Eq)]
enum Bound {
    Op(OpId),
    Values(Vec<ValueId>),
    Types(Vec<Type>),
    Attr(Attr),
}

type Bindings = FxHashMap<ValueId, Bound>;

pub(super) struct Matcher<'a> {
    ir: &'a Ir,
    root: ValueId,
    /// Every `pdl.operation`. Those that the root does not lead to are found among the users of what is bound.
    operations: Vec<pdl::Operation>,
}

impl<'a> Matcher<'a> {
    pub(super) fn new(ir: &'a Ir, pattern: pdl::Pattern) -> Result<Matcher<'a>> {
        if let Some(constraint) = ir.children(pattern.0).find_map(|op| ir.cast::<pdl::ApplyNativeConstraint>(op)) {
            let what = format!("the native PDL constraint `{}`", constraint.name(ir));
            return Err(Diagnostic::unsupported(ir.loc(constraint.0), what));
        }
        let operations: Vec<pdl::Operation> = ir.children(pattern.0).filter_map(|op| ir.cast(op)).collect();
        let named_root = ir.children(pattern.0).find_map(|op| ir.cast::<pdl::Rewrite>(op)?.root(ir));
        match named_root.or_else(|| Some(operations.last()?.result(ir))) {
            Some(root) => Ok(Matcher { ir, root, operations }),
            None => bail!(ir.loc(pattern.0), "the pattern has no operation to match"),
        }
    }

    pub(super) fn matches(&self, op: OpId) -> bool {
        let mut bindings = Bindings::default();
        self.bind(self.root, Bound::Op(op), &mut bindings) && self.bind_other_roots(&bindings)
    }

    fn bind_other_roots(&self, bindings: &Bindings) -> bool {
        let ir = self.ir;
        let mut unbound =
            self.operations.iter().filter(|operation| !bindings.contains_key(&operation.result(ir))).peekable();
        if unbound.peek().is_none() {
            return true;
        }
        let bound_operand = |operation: &pdl::Operation| {
            let value = operation.operand_values(ir).iter().find_map(|&operand| self.first_value(operand, bindings))?;
            Some((*operation, value))
        };
        unbound.find_map(bound_operand).is_some_and(|(operation, value)| {
            let name = operation.op_name(ir);
            ir.users(value).filter(|&user| name.is_none_or(|name| name == ir.name(user))).any(|user| {
                let mut extended = bindings.clone();
                self.bind(operation.result(ir), Bound::Op(user), &mut extended)
                    && handhold_ir::recurse(|| self.bind_other_roots(&extended))
            })
        })
    }

    /// The first payload value that an operand of the pattern is known to stand for.
    fn first_value(&self, operand: ValueId, bindings: &Bindings) -> Option<ValueId> {
        if let Some(Bound::Values(values)) = bindings.get(&operand) {
            return values.first().copied();
        }
        let (parent, index) = self.result_source(operand)?;
        let Bound::Op(op) = bindings.get(&parent)? else { return None };
        self.selected_results(*op, operand, index)?.first().copied()
    }

    /// For a `pdl.result` or `pdl.results`: its operation and its index.
    fn result_source(&self, variable: ValueId) -> Option<(ValueId, Option<i64>)> {
        let ir = self.ir;
        let one = ir.defined_by::<pdl::OneResult>(variable).map(|result| (result.parent(ir), Some(result.index(ir))));
        one.or_else(|| ir.defined_by::<pdl::Results>(variable).map(|results| (results.parent(ir), results.index(ir))))
    }

    fn selected_results(&self, op: OpId, variable: ValueId, index: Option<i64>) -> Option<&[ValueId]> {
        let Some(index) = index else { return Some(self.ir.results(op)) };
        let index = usize::try_from(index).ok()?;
        if self.is_range(variable) && index < self.ir.def(op).result_groups.count {
            return Some(self.ir.result_group(op, index));
        }
        self.ir.results(op).get(index..=index)
    }

    fn is_range(&self, variable: ValueId) -> bool {
        pdl::element_or_self(self.ir.ty(variable)) != self.ir.ty(variable)
    }

    fn bind(&self, variable: ValueId, to: Bound, bindings: &mut Bindings) -> bool {
        if let Some(earlier) = bindings.get(&variable) {
            return *earlier == to;
        }
        bindings.insert(variable, to.clone());
        let Some(definer) = self.ir.defining_op(variable) else { return false };
        handhold_ir::recurse(|| match to {
            Bound::Op(op) => self.ir.cast(definer).is_some_and(|operation| self.bind_op(operation, op, bindings)),
            Bound::Values(values) => self.bind_values(variable, definer, &values, bindings),
            Bound::Types(types) => self.constant_types(definer).is_none_or(|constants| constants == types),
            Bound::Attr(attr) => self.ir.cast::<pdl::Attribute>(definer).is_some_and(|pattern| {
                pattern.value(self.ir).is_none_or(|value| value == attr)
                    && pattern.value_type(self.ir).is_none_or(|variable| {
                        attr.ty().is_some_and(|ty| self.bind(variable, Bound::Types(vec![ty]), bindings))
                    })
            }),
        })
    }

    fn constant_types(&self, definer: OpId) -> Option<Vec<Type>> {
        let one = self.ir.cast::<pdl::OneType>(definer).and_then(|ty| ty.constant(self.ir)).map(|ty| vec![ty]);
        one.or_else(|| self.ir.cast::<pdl::Types>(definer)?.constants(self.ir).map(|types| types.into_vec()))
    }

    fn bind_values(&self, variable: ValueId, definer: OpId, values: &[ValueId], bindings: &mut Bindings) -> bool {
        let ir = self.ir;
        let Some((parent, index)) = self.result_source(variable) else {
            let types = Bound::Types(ir.types(values).to_vec());
            return ir
                .field_values(definer, "value_type")
                .first()
                .is_none_or(|&variable| self.bind(variable, types, bindings));
        };
        values.first().and_then(|&first| ir.defining_op(first)).is_some_and(|op| {
            self.selected_results(op, variable, index) == Some(values) && self.bind(parent, Bound::Op(op), bindings)
        })
    }

    fn bind_op(&self, pattern: pdl::Operation, op: OpId, bindings: &mut Bindings) -> bool {
        let ir = self.ir;
        let mut attributes = pattern.attribute_names(ir).into_iter().zip(pattern.attribute_values(ir));
        let as_values = |values: &[ValueId]| Bound::Values(values.to_vec());
        let as_types = |values: &[ValueId]| Bound::Types(ir.types(values).to_vec());
        pattern.op_name(ir).is_none_or(|name| name == ir.name(op))
            && attributes.all(|(name, &variable)| {
                ir.attr(op, name).is_some_and(|attr| self.bind(variable, Bound::Attr(attr), bindings))
            })
            && self.bind_list(
                pattern.operand_values(ir),
                ir.operands(op),
                |group| ir.operand_group(op, group),
                as_values,
                bindings,
            )
            && self.bind_list(
                pattern.type_values(ir),
                ir.results(op),
                |group| ir.result_group(op, group),
                as_types,
                bindings,
            )
    }

    /// One range takes what the single variables leave; several follow the op's own groups.
    fn bind_list(
        &self,
        variables: &[ValueId],
        values: &'a [ValueId],
        group: impl Fn(usize) -> &'a [ValueId],
        bound: impl Fn(&[ValueId]) -> Bound,
        bindings: &mut Bindings,
    ) -> bool {
        let ranges = variables.iter().filter(|&&variable| self.is_range(variable)).count();
        let Some(spare) = values.len().checked_sub(variables.len() - ranges) else { return false };
        let mut rest = values;
        variables.iter().enumerate().all(|(position, &variable)| {
            let length = match (self.is_range(variable), ranges) {
                (false, _) => 1,
                (true, 1) => spare,
                // An op has at most 64 groups.
                (true, _) => group(position.min(63)).len(),
            };
            rest.split_off(..length).is_some_and(|own| self.bind(variable, bound(own), bindings))
        }) && rest.is_empty()
    }
}
