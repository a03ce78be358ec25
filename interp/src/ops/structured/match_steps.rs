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
fn subject(run: &Interpreter, op: OpId) -> Outcome<Structured> {
    let target = run.single_op(run.ir.operands(op)[0]).ok_or_else(|| {
        run.definite("SingleOpMatchOpTrait requires the operand handle to point to a single payload op")
    })?;
    Structured::of(run.ir, target).ok_or_else(|| run.silenceable("expected a Linalg op"))
}

fn expect(run: &Interpreter, holds: bool, otherwise: impl Into<String>) -> Outcome {
    if holds { Ok(()) } else { Err(run.silenceable(otherwise)) }
}

/// Sets each result of the step to one list of numbers.
fn set_numbers(run: &mut Interpreter, op: OpId, lists: impl IntoIterator<Item = Vec<i64>>) -> Outcome {
    run.ir
        .results(op)
        .to_vec()
        .into_iter()
        .zip(lists)
        .for_each(|(result, list)| run.set(result, list.into_iter().map(Attr::i64)));
    Ok(())
}

fn numbers(positions: Vec<usize>) -> Vec<i64> {
    positions.into_iter().map(|position| position as i64).collect()
}

pub(super) fn structured(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, body) = (MatchStructured(op), MatchStructured(op).body(run.ir));
    let arguments = run.arguments(&[step.current(run.ir)]);
    let suppresses = step.failure_propagation_mode(run.ir) == Some(FailureMode::Suppress);
    let yielded = match subject(run, op) {
        Ok(_) => run.run_block(body, arguments, if suppresses { OnFailure::Abandon } else { OnFailure::Reject })?,
        Err(failure) if suppresses && failure.is_silenceable() => return Ok(()),
        Err(failure) => return Err(failure),
    };
    run.set_results(0, yielded);
    Ok(())
}

pub(super) fn body(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, target, ir) = (MatchBody(op), subject(run, op)?, &*run.ir);
    if let Some(number) = step.reduction_position(ir) {
        let reduces =
            (0..target.inits(ir).len() as i64).contains(&number) && combiner(ir, target, number as usize).is_some();
        return expect(run, reduces, "could not match reduction");
    }
    if step.passthrough(ir) {
        return expect(
            run,
            target.yielded(ir) == &ir.arguments(target.body(ir))[..target.inputs(ir).len()],
            "not a passthrough",
        );
    }
    if step.elementwise(ir) {
        return expect(run, classify::is_elementwise(ir, target), "not elementwise");
    }
    let names = step.contraction(ir).ok_or_else(|| run.definite("unknown body condition"))?;
    let found =
        classify::contraction_body(ir, target).map(|(combine, accumulate)| [ir.name(combine), ir.name(accumulate)]);
    expect(
        run,
        found.is_some_and(|found| found[..] == names[..]),
        "contraction: expected a body that combines and accumulates by these ops",
    )
}

pub(super) fn dim(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, target) = (MatchDim(op), subject(run, op)?);
    let (iterators, sizes) = (target.iterators(run.ir), target.static_loop_sizes(run.ir));
    let chosen = Positions::of(run.ir, op).expand(run, iterators.len())?;
    for (kind, is_wanted) in
        [(IteratorType::Parallel, step.parallel(run.ir)), (IteratorType::Reduction, step.reduction(run.ir))]
    {
        let other = chosen.iter().find(|&&position| is_wanted && iterators[position] != kind);
        other.map_or(Ok(()), |other| {
            expect(run, false, format!("expects dimension #{other} to be {}", kind.keyword()))
        })?;
    }
    set_numbers(run, op, [chosen.into_iter().map(|position| sizes[position]).collect()])
}

/// Serves the predicates on inputs and on inits, which have the same fields.
pub(super) fn operand(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, target, ir) = (MatchInput(op), subject(run, op)?, &*run.ir);
    let (what, range) = if ir.is::<MatchInit>(op) {
        ("output(init)", ir.init_range(target.0))
    } else {
        ("input", 0..target.inputs(ir).len())
    };
    let (maps, mut found) = (target.maps(ir), Vec::new());
    for position in Positions::of(ir, op).expand(run, range.len())? {
        let (map, value) = (maps[range.start + position], ir.operands(target.0)[range.start + position]);
        expect(
            run,
            !step.permutation(ir) || map.is_permutation(),
            format!("the indexing map for {what} #{position} is not a permutation"),
        )?;
        let is_projected = !step.projected_permutation(ir) || map.is_projected_permutation();
        expect(run, is_projected, format!("the indexing map for {what} #{position} is not a projected permutation"))?;
        let not_produced = || run.silenceable(format!("{what} #{position} is not produced by an operation"));
        found.push(match step.result(ir).and_then(|result| handle_kind(ir.ty(result))) {
            Some(HandleKind::Op) => Entity::from(ir.defining_op(value).ok_or_else(not_produced)?),
            Some(HandleKind::Param) => Attr::map(map).into(),
            _ => value.into(),
        });
    }
    step.result(ir).into_iter().for_each(|result| run.set(result, found.iter().copied()));
    Ok(())
}

pub(super) fn result(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, target, ir) = (MatchResult(op), subject(run, op)?, &*run.ir);
    let (results, raw) = (ir.results(target.0), step.position(ir));
    let chosen = results.get(if raw < 0 { raw + results.len() as i64 } else { raw } as usize);
    let value = *chosen.ok_or_else(|| {
        run.silenceable(format!("position {raw} overflows the number of results(ints) of the payload operation"))
    })?;
    let mut found = Entity::from(value);
    if step.any(ir) || step.single(ir) {
        found = ir.users(value).next().ok_or_else(|| run.silenceable(format!("no users of the result #{raw}")))?.into();
        expect(run, step.any(ir) || ir.has_one_use(value), "more than one result user with single user requested")?;
    }
    run.set(step.result(run.ir), [found]);
    Ok(())
}

/// Serves the predicates that give one number.
pub(super) fn count(run: &mut Interpreter, op: OpId, count: fn(Structured, &handhold_ir::Ir) -> usize) -> Outcome {
    let number = count(subject(run, op)?, run.ir);
    set_numbers(run, op, [vec![number as i64]])
}

pub(super) fn elemental_bitwidth(run: &mut Interpreter, op: OpId) -> Outcome {
    let [value] = run.values(MatchElementalBitwidth(op).handle(run.ir))[..] else {
        return Err(
            run.definite("SingleValueMatchOpTrait requires the value handle to point to a single payload value")
        );
    };
    let ty = run.ir.ty(value);
    let width = ty
        .element()
        .width()
        .ok_or_else(|| run.silenceable(format!("unsupported type for bitwidth extraction: {ty}")))?;
    set_numbers(run, op, [vec![width.into()]])
}

pub(super) fn contraction_dims(run: &mut Interpreter, op: OpId) -> Outcome {
    let dims = classify::contraction_dims(run.ir, subject(run, op)?)
        .ok_or_else(|| run.silenceable("could not infer contraction dimensions"))?;
    set_numbers(run, op, [dims.batch, dims.m, dims.n, dims.k].map(numbers))
}

pub(super) fn convolution_dims(run: &mut Interpreter, op: OpId) -> Outcome {
    let dims = classify::convolution_dims(run.ir, subject(run, op)?)
        .ok_or_else(|| run.silenceable("could not infer convolution dimensions"))?;
    let loops = [dims.batch, dims.output_image, dims.output_channel, dims.filter_loop, dims.input_channel, dims.depth];
    set_numbers(run, op, loops.map(numbers).into_iter().chain([dims.strides, dims.dilations]))
}
