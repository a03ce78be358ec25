//! Finds the named op that a `linalg.generic` is.

use handhold_dialects::complex;
use handhold_dialects::linalg::{
    self, Body, Broadcast, CopyOp, Fill, Generic, Layout, Structured, Transpose, WindowSteps,
};
use handhold_ir::attributes::codec::{AttrCodec, MapList};
use handhold_ir::{Attr, Dict, Ir, Op, OpDef, OpId, Result, Rewriter, Traits, ValueId, recurse};

use super::classify::convolution_dims;

/// A named op that may compute the same, with its inputs and attributes.
type Candidate = (&'static OpDef, Vec<ValueId>, Dict);

/// The ops that only move or repeat elements.
fn movement(ir: &Ir, op: Structured) -> Option<Candidate> {
    let (&[input], &[from, to]) = (op.inputs(ir), &op.maps(ir)[..]) else { return None };
    let dims: Vec<i64> = from.dim_positions()?.into_iter().map(|dim| dim as i64).collect();
    let with = |key: &str, list: Vec<i64>| Dict::EMPTY.with(key, Attr::i64_array(&list));
    Some(match () {
        _ if !ir.ty(input).is_shaped() => (Fill::def(), vec![input], Dict::EMPTY),
        _ if from == to => (CopyOp::def(), vec![input], Dict::EMPTY),
        _ if from.is_permutation() => {
            let order =
                to.dim_positions()?.into_iter().map(|dim| from.result_of_dim(dim).map(|position| position as i64));
            (Transpose::def(), vec![input], with("permutation", order.collect::<Option<_>>()?))
        }
        _ => (
            Broadcast::def(),
            vec![input],
            with("dimensions", (0..to.dims() as i64).filter(|dim| !dims.contains(dim)).collect()),
        ),
    })
}

fn candidates(ir: &Ir, op: Structured) -> Vec<Candidate> {
    let (inputs, body) = (op.inputs(ir).to_vec(), op.body(ir));
    if let &[value] = op.yielded(ir)
        && ir.constant(value).is_some_and(|_| inputs.is_empty() && !ir.is_defined_inside(value, op.0))
    {
        return vec![(Fill::def(), vec![value], Dict::EMPTY)];
    }
    if ir.first_op(body) == ir.last_op(body) {
        return movement(ir, op).into_iter().collect();
    }
    let windows = convolution_dims(ir, op);
    let with_attrs = |def: &'static OpDef| {
        let mut attrs = Dict::EMPTY;
        if let Some(windows) = windows.as_ref().filter(|_| def.is_inherent("strides")) {
            attrs = attrs
                .with("strides", WindowSteps::encode(&windows.strides))
                .with("dilations", WindowSteps::encode(&windows.dilations));
        }
        if def.is_inherent("indexing_maps") {
            attrs = attrs.with("indexing_maps", MapList::encode(&op.maps(ir)));
        }
        (def, inputs.clone(), attrs)
    };
    let is_wanted = |def: &&'static OpDef| match def.interface::<Body>() {
        Some(Body::Apply(kind)) => kind.arity() == inputs.len() && (inputs.len() == 2 || *def == linalg::Exp::def()),
        _ => {
            [linalg::Matmul::def(), linalg::BatchMatmul::def()].contains(def)
                || def.interface().is_some_and(|layout: &Layout| layout.window_rank() > 0)
        }
    };
    let named: Vec<Candidate> =
        linalg::OPS.iter().copied().flatten().map(|def| def()).filter(is_wanted).map(with_attrs).collect();
    let swapped = named.iter().filter(|(def, ..)| matches!(def.interface(), Some(Body::Apply(_))));
    let swapped = swapped.map(|&(def, ref inputs, attrs)| (def, inputs.iter().rev().copied().collect(), attrs));
    named.iter().cloned().chain(swapped).collect()
}

/// Whether two values of two bodies are one function of the ops' operands.
fn are_alike(ir: &Ir, ops: [Structured; 2], values: [ValueId; 2], may_commute: bool) -> bool {
    let operand = |side: usize| {
        let number = ir.arguments(ops[side].body(ir)).iter().position(|&argument| argument == values[side]);
        let is_init = number.is_some_and(|number| number >= ops[side].inputs(ir).len());
        let is_outside = !ir.is_defined_inside(values[side], ops[side].0);
        let map = number.map(|number| ops[side].maps(ir)[number]).filter(|map| !map.results().is_empty());
        number
            .map(|number| ir.operands(ops[side].0)[number])
            .or(is_outside.then_some(values[side]))
            .map(|value| (value, is_init, map))
    };
    if operand(0).or(operand(1)).is_some() {
        return operand(0) == operand(1);
    }
    let [Some(a), Some(b)] = values.map(|value| ir.defining_op(value)) else { return false };
    let agree = |order: &[ValueId]| {
        ir.operands(a).iter().zip(order).all(|(&a, &b)| recurse(|| are_alike(ir, ops, [a, b], may_commute)))
    };
    let commutes = |op: OpId| {
        may_commute && (ir.has(op, Traits::COMMUTATIVE) || ir.is::<complex::Add>(op) || ir.is::<complex::Mul>(op))
    };
    let reversed: Vec<ValueId> = ir.operands(b).iter().rev().copied().collect();
    (ir.def(a), ir.ty(values[0])) == (ir.def(b), ir.ty(values[1]))
        && (agree(ir.operands(b)) || (commutes(a) && agree(&reversed)))
}

/// Replaces `op` by the named op that computes the same. If there is none, nothing changes.
pub fn specialize(rewriter: &mut Rewriter, op: Generic) -> Result<Structured> {
    let old = Structured(op.0);
    rewriter.focus(op);
    let is_self_contained =
        rewriter.has_no_effects(op.0) || rewriter.children(op.0).all(|inner| rewriter.has_no_effects(inner));
    let &[init] = old.inits(rewriter) else {
        return Err(rewriter.op_error(op, "has no named form: it must have one init"));
    };
    for (def, inputs, attrs) in candidates(rewriter, old).into_iter().filter(|_| is_self_contained) {
        let try_candidate = |rewriter: &mut Rewriter| {
            let new = linalg::create_named(rewriter, def, &inputs, init, attrs).ok()?;
            handhold_ir::verify_ops(rewriter, &[new.0]).ok()?;
            let is_transposed = def == Transpose::def();
            let has_same_loops = new.iterators(rewriter) == old.iterators(rewriter)
                && new.maps(rewriter).last() == old.maps(rewriter).last();
            let yielded = [old, new].map(|op| op.yielded(rewriter)[0]);
            let is_same = match is_transposed {
                true => {
                    old.is_all_parallel(rewriter)
                        && yielded[0] == rewriter.arguments(old.body(rewriter))[0]
                        && rewriter.ty(init).is_tensor()
                }
                false => has_same_loops && are_alike(rewriter, [old, new], yielded, !old.is_all_parallel(rewriter)),
            };
            is_same.then_some(new)
        };
        if let Ok(new) = rewriter.attempt(|rewriter| try_candidate(rewriter).ok_or(())) {
            rewriter.replace_op_with(op, new);
            return Ok(new);
        }
    }
    Err(rewriter.op_error(op, "has no named form"))
}
