//! How `transform.match.structured` and its predicates run.

use handhold_dialects::linalg::{IteratorType, Structured};
use handhold_ir::{Attr, OpId};
use handhold_rewrites::linalg::{classify, combiner};

use super::matchers::{
    MatchBody, MatchDim, MatchElementalBitwidth, MatchInit, MatchInput, MatchResult, MatchStructured,
};
use crate::ops::control::FailureMode;
use crate::ops::positions::Positions;
use crate::types::{HandleKind, handle_kind};
use crate::{Entity, Interpreter, OnFailure, Outcome};

/// The one op that a predicate is about.
fn subject(cx: &Interpreter, op: OpId) -> Outcome<Structured> {
    let target = cx.single_op(cx.ir.operands(op)[0]).ok_or_else(|| {
        cx.definite("SingleOpMatchOpTrait requires the operand handle to point to a single payload op")
    })?;
    Structured::of(cx.ir, target).ok_or_else(|| cx.silenceable("expected a Linalg op"))
}

fn expect(cx: &Interpreter, holds: bool, otherwise: impl Into<String>) -> Outcome {
    if holds { Ok(()) } else { Err(cx.silenceable(otherwise)) }
}

/// Sets each result of the step to one list of numbers.
fn set_numbers(cx: &mut Interpreter, op: OpId, lists: impl IntoIterator<Item = Vec<i64>>) -> Outcome {
    cx.ir
        .results(op)
        .to_vec()
        .into_iter()
        .zip(lists)
        .for_each(|(result, list)| cx.set(result, list.into_iter().map(Attr::i64)));
    Ok(())
}

fn numbers(positions: Vec<usize>) -> Vec<i64> {
    positions.into_iter().map(|position| position as i64).collect()
}

pub(super) fn structured(cx: &mut Interpreter, op: OpId) -> Outcome {
    let (step, body) = (MatchStructured(op), MatchStructured(op).body(cx.ir));
    let arguments = cx.arguments(&[step.current(cx.ir)]);
    let suppresses = step.failure_propagation_mode(cx.ir) == Some(FailureMode::Suppress);
    let yielded = match subject(cx, op) {
        Ok(_) => cx.run_block(body, arguments, if suppresses { OnFailure::Abandon } else { OnFailure::Reject })?,
        Err(failure) if suppresses && failure.is_silenceable() => return Ok(()),
        Err(failure) => return Err(failure),
    };
    cx.set_results(0, yielded);
    Ok(())
}

pub(super) fn body(cx: &mut Interpreter, op: OpId) -> Outcome {
    let (step, target, ir) = (MatchBody(op), subject(cx, op)?, &*cx.ir);
    if let Some(number) = step.reduction_position(ir) {
        let reduces =
            (0..target.inits(ir).len() as i64).contains(&number) && combiner(ir, target, number as usize).is_some();
        return expect(cx, reduces, "could not match reduction");
    }
    if step.passthrough(ir) {
        return expect(
            cx,
            target.yielded(ir) == &ir.arguments(target.body(ir))[..target.inputs(ir).len()],
            "not a passthrough",
        );
    }
    if step.elementwise(ir) {
        return expect(cx, classify::is_elementwise(ir, target), "not elementwise");
    }
    let names = step.contraction(ir).ok_or_else(|| cx.definite("unknown body condition"))?;
    let found =
        classify::contraction_body(ir, target).map(|(combine, accumulate)| [ir.name(combine), ir.name(accumulate)]);
    expect(
        cx,
        found.is_some_and(|found| found[..] == names[..]),
        "contraction: expected a body that combines and accumulates by these ops",
    )
}

pub(super) fn dim(cx: &mut Interpreter, op: OpId) -> Outcome {
    let (step, target) = (MatchDim(op), subject(cx, op)?);
    let (iterators, sizes) = (target.iterators(cx.ir), target.static_loop_sizes(cx.ir));
    let chosen = Positions::of(cx.ir, op).expand(cx, iterators.len())?;
    for (kind, is_wanted) in
        [(IteratorType::Parallel, step.parallel(cx.ir)), (IteratorType::Reduction, step.reduction(cx.ir))]
    {
        let other = chosen.iter().find(|&&position| is_wanted && iterators[position] != kind);
        other.map_or(Ok(()), |other| {
            expect(cx, false, format!("expects dimension #{other} to be {}", kind.keyword()))
        })?;
    }
    set_numbers(cx, op, [chosen.into_iter().map(|position| sizes[position]).collect()])
}

/// Serves the predicates on inputs and on inits, which have the same fields.
pub(super) fn operand(cx: &mut Interpreter, op: OpId) -> Outcome {
    let (step, target, ir) = (MatchInput(op), subject(cx, op)?, &*cx.ir);
    let (what, range) = if ir.is::<MatchInit>(op) {
        ("output(init)", ir.init_range(target.0))
    } else {
        ("input", 0..target.inputs(ir).len())
    };
    let (maps, mut found) = (target.maps(ir), Vec::new());
    for position in Positions::of(ir, op).expand(cx, range.len())? {
        let (map, value) = (maps[range.start + position], ir.operands(target.0)[range.start + position]);
        expect(
            cx,
            !step.permutation(ir) || map.is_permutation(),
            format!("the indexing map for {what} #{position} is not a permutation"),
        )?;
        let is_projected = !step.projected_permutation(ir) || map.is_projected_permutation();
        expect(cx, is_projected, format!("the indexing map for {what} #{position} is not a projected permutation"))?;
        let not_produced = || cx.silenceable(format!("{what} #{position} is not produced by an operation"));
        found.push(match step.result(ir).and_then(|result| handle_kind(ir.ty(result))) {
            Some(HandleKind::Op) => Entity::from(ir.defining_op(value).ok_or_else(not_produced)?),
            Some(HandleKind::Param) => Attr::map(map).into(),
            _ => value.into(),
        });
    }
    step.result(ir).into_iter().for_each(|result| cx.set(result, found.iter().copied()));
    Ok(())
}

pub(super) fn result(cx: &mut Interpreter, op: OpId) -> Outcome {
    let (step, target, ir) = (MatchResult(op), subject(cx, op)?, &*cx.ir);
    let (results, raw) = (ir.results(target.0), step.position(ir));
    let chosen = results.get(if raw < 0 { raw + results.len() as i64 } else { raw } as usize);
    let value = *chosen.ok_or_else(|| {
        cx.silenceable(format!("position {raw} overflows the number of results(ints) of the payload operation"))
    })?;
    let mut found = Entity::from(value);
    if step.any(ir) || step.single(ir) {
        found = ir.users(value).next().ok_or_else(|| cx.silenceable(format!("no users of the result #{raw}")))?.into();
        expect(cx, step.any(ir) || ir.has_one_use(value), "more than one result user with single user requested")?;
    }
    cx.set(step.result(cx.ir), [found]);
    Ok(())
}

/// Serves the predicates that give one number.
pub(super) fn count(cx: &mut Interpreter, op: OpId, count: fn(Structured, &handhold_ir::Ir) -> usize) -> Outcome {
    let number = count(subject(cx, op)?, cx.ir);
    set_numbers(cx, op, [vec![number as i64]])
}

pub(super) fn elemental_bitwidth(cx: &mut Interpreter, op: OpId) -> Outcome {
    let [value] = cx.values(MatchElementalBitwidth(op).handle(cx.ir))[..] else {
        return Err(cx.definite("SingleValueMatchOpTrait requires the value handle to point to a single payload value"));
    };
    let ty = cx.ir.ty(value);
    let width = ty
        .element()
        .width()
        .ok_or_else(|| cx.silenceable(format!("unsupported type for bitwidth extraction: {ty}")))?;
    set_numbers(cx, op, [vec![width.into()]])
}

pub(super) fn contraction_dims(cx: &mut Interpreter, op: OpId) -> Outcome {
    let dims = classify::contraction_dims(cx.ir, subject(cx, op)?)
        .ok_or_else(|| cx.silenceable("could not infer contraction dimensions"))?;
    set_numbers(cx, op, [dims.batch, dims.m, dims.n, dims.k].map(numbers))
}

pub(super) fn convolution_dims(cx: &mut Interpreter, op: OpId) -> Outcome {
    let dims = classify::convolution_dims(cx.ir, subject(cx, op)?)
        .ok_or_else(|| cx.silenceable("could not infer convolution dimensions"))?;
    let loops = [dims.batch, dims.output_image, dims.output_channel, dims.filter_loop, dims.input_channel, dims.depth];
    set_numbers(cx, op, loops.map(numbers).into_iter().chain([dims.strides, dims.dilations]))
}
