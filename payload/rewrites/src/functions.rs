//! Changes to the signatures of functions, and new calls to them.

use handhold_dialects::func::{Call, Func, Return};
use handhold_ir::affine::{is_permutation, permute};
use handhold_ir::{Attr, Dominance, NewOp, OpId, Result, Rewriter, Type, ValueId, require};
use rustc_hash::FxHashMap;

use crate::build::Build;
use crate::edit::{drop_arguments, drop_operands, without};

/// Makes argument `arguments[i]` of the function its argument `i`, and likewise for results.
/// `calls` are changed to match.
pub fn permute_signature(
    rewriter: &mut Rewriter,
    function: Func,
    arguments: &[i64],
    results: &[i64],
    calls: &[OpId],
) -> Result {
    let op = function.0;
    let (inputs, outputs) = function.signature(rewriter);
    for (what, order, count) in [("args", arguments, inputs.len()), ("results", results, outputs.len())] {
        require!(
            order.len() == count && is_permutation(order),
            rewriter,
            op,
            "needs a {what} interchange that is a permutation of its {count}"
        );
    }
    let ty = Type::function(permute(inputs, arguments), permute(outputs, results));
    rewriter.set_attr(op, "function_type", Attr::of_type(ty));
    for (key, order) in [("arg_attrs", arguments), ("res_attrs", results)] {
        if let Some(attrs) = rewriter.attr(op, key).and_then(Attr::as_array) {
            rewriter.set_attr(op, key, Attr::array(permute(attrs, order)));
        }
    }
    if let Some(entry) = rewriter.entry_block(rewriter.regions(op)[0]) {
        for old in permute(rewriter.arguments(entry), arguments) {
            let (ty, loc) = (rewriter.ty(old), rewriter.value_loc(old));
            let new = rewriter.add_argument(entry, ty, loc);
            rewriter.replace_uses(old, new);
        }
        drop_arguments(rewriter, entry, 0, &vec![true; inputs.len()]);
    }
    for end in rewriter.children(op).filter(|&end| rewriter.is::<Return>(end)).collect::<Vec<_>>() {
        let returned = permute(rewriter.operands(end), results);
        rewriter.set_operands(end, &returned);
    }
    for &call in calls.iter().filter(|&&call| rewriter.is::<Call>(call)).collect::<Vec<_>>() {
        rewriter.focus(call);
        let operands = permute(rewriter.operands(call), arguments).into();
        let new =
            rewriter.create(NewOp { operands, result_types: permute(outputs, results).into(), ..rewriter.parts(call) });
        let values: Vec<ValueId> = permute(rewriter.results(new), &handhold_ir::affine::invert_permutation(results));
        rewriter.replace_op(call, &values);
    }
    Ok(())
}

/// Drops each argument of `function` for which `call`, its only one, passes the same value as for an earlier one.
pub fn merge_duplicate_arguments(rewriter: &mut Rewriter, function: Func, call: Call) -> Result {
    let (op, passed, mut firsts) = (function.0, rewriter.operands(call.0).to_vec(), FxHashMap::default());
    let twins: Vec<usize> = passed.iter().enumerate().map(|(own, value)| *firsts.entry(value).or_insert(own)).collect();
    let dropped: Vec<bool> = twins.iter().enumerate().map(|(own, &twin)| own != twin).collect();
    require!(dropped.contains(&true), rewriter, op, "gets no value twice");
    let entry = rewriter.entry_block(rewriter.regions(op)[0]).ok_or_else(|| rewriter.op_error(op, "has no body"))?;
    let arguments = rewriter.arguments(entry).to_vec();
    for own in (0..twins.len()).filter(|&own| dropped[own]) {
        rewriter.replace_uses(arguments[own], arguments[twins[own]]);
    }
    drop_arguments(rewriter, entry, 0, &dropped);
    drop_operands(rewriter, call.0, 0, &dropped);
    let (inputs, outputs) = function.signature(rewriter);
    rewriter.set_attr(op, "function_type", Attr::of_type(Type::function(without(inputs, &dropped), outputs.to_vec())));
    for owner in [op, call.0] {
        if let Some(attrs) = rewriter.attr(owner, "arg_attrs").and_then(Attr::as_array) {
            rewriter.set_attr(owner, "arg_attrs", Attr::array(without(attrs, &dropped)));
        }
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Side {
    Before,
    After,
}

/// Calls `function` on `inputs`, just before or after `place`, and has the users of `outputs` use its results instead.
/// With `may_cast`, tensors whose static sizes differ from the signature's are cast.
pub fn call_at(
    rewriter: &mut Rewriter,
    function: Func,
    (side, place): (Side, OpId),
    inputs: &[ValueId],
    outputs: &[ValueId],
    may_cast: bool,
) -> Result<Call> {
    let (takes, gives) = function.signature(rewriter);
    for (what, values, types) in [("inputs", inputs, takes), ("outputs", outputs, gives)] {
        let converts = |(own, &ty): (Type, &Type)| {
            own == ty
                || (may_cast
                    && own.is_tensor()
                    && ty.is_tensor()
                    && own.element() == ty.element()
                    && own.shape_is_compatible(ty))
        };
        let fits = values.len() == types.len() && rewriter.types(values).into_iter().zip(types).all(converts);
        require!(fits, rewriter, function, "has a signature that the {what} do not fit");
    }
    rewriter.focus(place);
    if side == Side::After {
        rewriter.set_after(place);
    }
    rewriter.attempt(|rewriter| {
        let operands: Vec<ValueId> =
            inputs.iter().zip(takes).map(|(&input, &ty)| rewriter.cast_tensor(input, ty)).collect();
        let call =
            Call::build().callee(function.sym_name(rewriter)).arguments(&operands).results(gives).create(rewriter);
        let mut dominance = Dominance::default();
        let is_ordered = inputs.iter().all(|&input| dominance.value_dominates(rewriter, input, call.0))
            && outputs
                .iter()
                .flat_map(|&output| rewriter.users(output))
                .all(|user| user == call.0 || dominance.op_dominates(rewriter, call.0, user));
        require!(
            is_ordered,
            rewriter,
            place,
            "is no place for a call: it must follow the inputs and precede the users of the outputs"
        );
        for (number, &output) in outputs.iter().enumerate() {
            let result = rewriter.cast_tensor(rewriter.results(call.0)[number], rewriter.ty(output));
            rewriter.replace_uses_if(output, result, |_, at| at.op != call.0);
        }
        Ok(call)
    })
}
