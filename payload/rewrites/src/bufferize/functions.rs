//! Bufferization across calls: what a function does with its arguments, and its signature on buffers.

use handhold_dialects::func::{Call, Func, Return};
use handhold_ir::{Attr, Dict, Ir, OpId, Result, Rewriter, Traits, Type, ValueId};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::BoundaryLayout;
use super::analysis::Analysis;
use super::convert::{Converter, contiguous, with_any_layout};
use crate::edit::with_result_types;

pub(super) struct ArgumentSummary {
    pub(super) is_read: bool,
    pub(super) is_written: bool,
    /// The results that may share its buffer, each with whether it is that very buffer.
    pub(super) returned_as: Vec<(usize, bool)>,
}

pub(super) struct Summary {
    pub(super) arguments: Vec<ArgumentSummary>,
}

/// Of the functions that were analysed. A call to any other may do anything.
#[derive(Default)]
pub(super) struct Summaries(FxHashMap<OpId, Summary>);

fn callee(ir: &Ir, call: OpId) -> Option<Func> {
    ir.cast(ir.resolve_symbol(call, &[ir.cast::<Call>(call)?.callee(ir)])?)
}

impl Summaries {
    pub(super) fn of_callee(&self, ir: &Ir, call: OpId) -> Option<&Summary> {
        self.0.get(&callee(ir, call)?.0)
    }

    pub(super) fn record(&mut self, function: OpId, summary: Option<Summary>) {
        self.0.extend(summary.map(|summary| (function, summary)));
    }
}

fn attrs_of_argument(ir: &Ir, function: OpId, number: usize) -> Dict {
    ir.attr(function, "arg_attrs").and_then(|all| all.as_array()?.get(number)?.as_dict()).unwrap_or_default()
}

pub(super) fn argument_attr(ir: &Ir, function: OpId, argument: ValueId, key: &str) -> Option<Attr> {
    let number = ir.arguments(ir.child_blocks(function).next()?).iter().position(|&own| own == argument)?;
    attrs_of_argument(ir, function, number).get(key)
}

fn returns(ir: &Ir, function: OpId) -> Vec<OpId> {
    ir.child_blocks(function).filter_map(|block| ir.last_op(block)).filter(|&end| ir.is::<Return>(end)).collect()
}

/// The ops under `root` that are bufferized one by one: functions, each after those that it calls.
/// Without any, the root.
pub(super) fn callees_first(ir: &Ir, root: OpId) -> Vec<OpId> {
    fn visit(ir: &Ir, function: OpId, seen: &mut FxHashSet<OpId>, order: &mut IndexSet<OpId>) {
        if seen.insert(function) {
            let callees = ir.pre_order(function).into_iter().filter_map(|op| callee(ir, op));
            callees.for_each(|callee| handhold_ir::recurse(|| visit(ir, callee.0, seen, order)));
            order.insert(function);
        }
    }
    let (mut seen, mut order, mut has_loose_tensors) = (FxHashSet::default(), IndexSet::new(), false);
    let _ = ir.walk(root, &mut |op| {
        has_loose_tensors |= super::has_tensors(ir, op);
        if !ir.has(op, Traits::FUNCTION) {
            return handhold_ir::Walk::Enter;
        }
        visit(ir, op, &mut seen, &mut order);
        handhold_ir::Walk::Skip
    });
    order.into_iter().filter(|&function| ir.encloses(root, function)).chain(has_loose_tensors.then_some(root)).collect()
}

impl Analysis<'_> {
    pub(super) fn summarize(&self, op: OpId) -> Option<Summary> {
        let ir = self.ir;
        let ((inputs, results), ends) = (ir.cast::<Func>(op)?.function_type(ir).as_function()?, returns(ir, op));
        let summarize = |number: usize| {
            let argument = ir.child_blocks(op).next().map(|entry| ir.arguments(entry)[number]);
            let stated = attrs_of_argument(ir, op, number).get("bufferization.access").and_then(Attr::as_str);
            let is_written = |argument: ValueId| {
                self.sharing
                    .members(&argument)
                    .iter()
                    .flat_map(|&alias| ir.uses(alias))
                    .any(|at| self.in_place.contains(&at) && self.writes(at))
            };
            let returned = |position: usize| {
                let mut values = ends.iter().map(|&end| ir.operands(end)[position]);
                let is_equivalent =
                    values.clone().all(|value| argument.is_some_and(|argument| self.are_equivalent(argument, value)));
                let may_alias =
                    argument.is_none_or(|argument| values.any(|value| self.sharing.are_together(argument, value)));
                (may_alias && results[position].is_tensor()).then_some((position, is_equivalent && argument.is_some()))
            };
            let is_tensor = inputs[number].is_tensor();
            ArgumentSummary {
                is_read: is_tensor
                    && stated.map_or_else(
                        || argument.is_none_or(|argument| self.is_read(argument)),
                        |access| access.contains("read"),
                    ),
                is_written: is_tensor
                    && stated.map_or_else(|| argument.is_none_or(is_written), |access| access.contains("write")),
                returned_as: (0..results.len()).filter_map(returned).collect(),
            }
        };
        Some(Summary { arguments: (0..inputs.len()).map(summarize).collect() })
    }
}

/// If all of `ends` return, at `index`, casts of buffers of one type: has them return those, and gives that type.
fn return_uncast(ir: &mut Ir, ends: &[OpId], index: usize) -> Option<Type> {
    let uncast =
        |value: ValueId| ir.defined_by::<handhold_dialects::memref::Cast>(value).map_or(value, |cast| cast.source(ir));
    let sources: Vec<ValueId> = ends.iter().map(|&end| uncast(ir.operands(end)[index])).collect();
    let ty = Some(ir.ty(*sources.first()?)).filter(|&ty| sources.iter().all(|&source| ir.ty(source) == ty))?;
    ends.iter().zip(sources).for_each(|(&end, source)| ir.set_operand(handhold_ir::Use::new(end, index), source));
    Some(ty)
}

impl Converter<'_> {
    fn boundary_type(&self, ty: Type, layout: Option<Attr>) -> Type {
        match layout.filter(|_| ty.is_ranked()) {
            _ if !ty.is_tensor() => ty,
            Some(layout) => contiguous(ty, None).with_layout(Some(layout)),
            None if self.options.boundaries == Some(BoundaryLayout::Identity) => contiguous(ty, None),
            None => with_any_layout(ty),
        }
    }

    /// What the function takes and gives on buffers, unless its body shows that it gives more exact types.
    fn signature(&self, ir: &Ir, function: Func) -> (Vec<Type>, Vec<Type>) {
        let (inputs, results) = function.function_type(ir).as_function().unwrap_or_default();
        let input = |(number, &ty): (usize, &Type)| {
            self.boundary_type(ty, attrs_of_argument(ir, function.0, number).get("bufferization.buffer_layout"))
        };
        (
            inputs.iter().enumerate().map(input).collect(),
            results.iter().map(|&ty| self.boundary_type(ty, None)).collect(),
        )
    }

    pub(super) fn convert_function_op(&mut self, rewriter: &mut Rewriter, op: OpId) -> Result {
        if let Some(function) = rewriter.cast::<Func>(op) {
            return self.convert_function(rewriter, function);
        }
        let Some(function) = callee(rewriter, op) else { return Ok(()) };
        let (inputs, results) = self.signature(rewriter, function);
        self.called_early.insert(function.0);
        for (index, ty) in inputs.into_iter().enumerate() {
            let argument = self.convert_layout(rewriter, op, rewriter.operands(op)[index], ty)?;
            rewriter.set_operand(handhold_ir::Use::new(op, index), argument);
        }
        if rewriter.types(rewriter.results(op))[..] != results {
            let new = with_result_types(rewriter, op, &results);
            rewriter.replace_op_with(op, new);
        }
        Ok(())
    }

    fn convert_function(&mut self, rewriter: &mut Rewriter, function: Func) -> Result {
        let (op, (inputs, mut results)) = (function.0, self.signature(rewriter, function));
        let entry = rewriter.child_blocks(op).next();
        let arguments = entry.map_or(Vec::new(), |entry| rewriter.arguments(entry).to_vec());
        arguments.into_iter().zip(&inputs).for_each(|(argument, &ty)| rewriter.set_type(argument, ty));
        self.convert_regions(rewriter, op)?;
        let ends = returns(rewriter, op);
        for &end in &ends {
            rewriter.focus(end);
            for (index, &ty) in results.iter().enumerate() {
                let value = self.convert_layout(rewriter, end, rewriter.operands(end)[index], ty)?;
                rewriter.set_operand(handhold_ir::Use::new(end, index), value);
            }
        }
        if self.options.boundaries == Some(BoundaryLayout::Infer) && !self.called_early.contains(&op) {
            results
                .iter_mut()
                .enumerate()
                .for_each(|(index, ty)| *ty = return_uncast(rewriter, &ends, index).unwrap_or(*ty));
        }
        let attrs = (0..inputs.len()).map(|number| {
            attrs_of_argument(rewriter, op, number)
                .without("bufferization.writable")
                .without("bufferization.buffer_layout")
        });
        let attrs: Vec<Dict> = attrs.collect();
        let attrs = attrs.iter().any(|&attrs| attrs != Dict::EMPTY).then_some(&attrs[..]);
        function.edit(rewriter).function_type(Type::function(inputs, results)).arg_attrs(attrs).update(rewriter);
        Ok(())
    }
}
