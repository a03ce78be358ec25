//! Changes to the signatures of functions, and new calls to them.

use handhold_dialects::func::{Call, Func, Return};
use handhold_dialects::tensor::is_at_least_as_static;
use handhold_ir::affine::{is_permutation, permute};
use handhold_ir::{
    Attr, Dominance, Ir, Name, NewOp, OpId, Result, Rewriter, Traits, Type, ValueId, bail, ensure, require,
};
use rustc_hash::{FxHashMap, FxHashSet};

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
    check_interchange(rewriter, function, ("args", "arguments"), arguments, inputs.len())?;
    check_interchange(rewriter, function, ("results", "results"), results, outputs.len())?;
    let ty = Type::function(permute(inputs, arguments), permute(outputs, results));
    rewriter.set_attr(op, "function_type", Attr::of_type(ty));
    let permute_attrs = |ir: &mut Ir, owner: OpId| {
        for (key, order) in [("arg_attrs", arguments), ("res_attrs", results)] {
            if let Some(attrs) = ir.attr(owner, key).and_then(Attr::as_array).filter(|attrs| attrs.len() == order.len())
            {
                ir.set_attr(owner, key, Attr::array(permute(attrs, order)));
            }
        }
    };
    permute_attrs(rewriter, op);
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
        permute_attrs(rewriter, new);
        let values: Vec<ValueId> = permute(rewriter.results(new), &handhold_ir::affine::invert_permutation(results));
        rewriter.replace_op(call, &values);
    }
    Ok(())
}

fn check_interchange(ir: &Ir, function: Func, (list, noun): (&str, &str), order: &[i64], count: usize) -> Result {
    let (loc, given, function) =
        (ir.loc(function.0), order.len(), format!("function with name '@{}'", function.sym_name(ir)));
    ensure!(given == count, loc, "{function} has {count} {noun}, but {given} {list} interchange were given");
    if let Some(index) = order.iter().find(|&&index| !(0..count as i64).contains(&index)) {
        bail!(loc, "{list} interchange index {index} is out of bounds for {function} with {count} {noun}");
    }
    ensure!(is_permutation(order), loc, "{list} interchange must be unique");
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

/// Which tensors may be cast to fit a signature.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Casts {
    None,
    /// An input may lose static sizes, and change in no other way.
    Safe,
    Any,
}

impl Casts {
    fn allow(self, from: Type, to: Type) -> bool {
        let is_castable =
            from.is_tensor() && to.is_tensor() && from.element() == to.element() && from.shape_is_compatible(to);
        from == to || (is_castable && (self == Casts::Any || (self == Casts::Safe && is_at_least_as_static(from, to))))
    }
}

fn check_signature(ir: &Ir, function: Func, inputs: &[ValueId], outputs: &[ValueId], casts: Casts) -> Result {
    let (loc, (takes, gives)) = (ir.loc(function.0), function.signature(ir));
    ensure!(FxHashSet::from_iter(outputs).len() == outputs.len(), loc, "cast and call output values must be unique");
    // A result stands for its output, whose sizes are known already.
    let result_casts = if casts == Casts::None { casts } else { Casts::Any };
    let sides = [("arguments", takes, "inputs", inputs, casts), ("results", gives, "outputs", outputs, result_casts)];
    for (declared, types, given, values, casts) in sides {
        let (expected, found) = (types.len(), values.len());
        ensure!(
            expected == found,
            loc,
            "mismatch between number of function {declared} {expected} and number of {given} {found}"
        );
        if let Some((own, ty)) = ir.types(values).into_iter().zip(types).find(|&(own, &ty)| !casts.allow(own, ty)) {
            bail!(loc, "Failed to materialize conversion between '{own}', of the {given}, and '{ty}'");
        }
    }
    Ok(())
}

/// Calls `function` on `inputs`, just before or after `place`, and has the users of `outputs` use its results instead.
pub fn call_at(
    rewriter: &mut Rewriter,
    function: Func,
    (side, place): (Side, OpId),
    inputs: &[ValueId],
    outputs: &[ValueId],
    casts: Casts,
) -> Result<Call> {
    let (takes, gives) = function.signature(rewriter);
    check_signature(rewriter, function, inputs, outputs, casts)?;
    let is_last = side == Side::After && rewriter.has(place, Traits::TERMINATOR);
    require!(!is_last, rewriter, place, "ends its block, so no call can follow it");
    // A call can only name a function of the symbol table around it.
    let scope = rewriter.parent_op(place).unwrap_or(place);
    let is_in_reach = rewriter.resolve_symbol(scope, &[Name::new(function.sym_name(rewriter))]) == Some(function.0);
    require!(is_in_reach, rewriter, function, "is in another symbol table than the call would be");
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
