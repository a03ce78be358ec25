//! The predicates that stand in the body of `transform.match.structured`.

use handhold_dialects::linalg::{IteratorType, Structured};
use handhold_ir::attributes::codec::{DenseI64, I64, StrList};
use handhold_ir::{Attr, Ir, OpId, Result, TypeRule, ops, require};
use handhold_rewrites::linalg::{classify, combiner};

use super::matchers::subject;
use crate::ops::positions::{POSITIONS, Positions};
use crate::types::{HandleKind, MAP_PARAM_TYPE, OP_HANDLE, OP_OR_VALUE_HANDLE, PARAM, VALUE_HANDLE, handle_kind};
use crate::{Entity, Interpreter, Outcome, Step};

const IN_MATCH: &[&str] = &["transform.match.structured"];
const ON_HANDLE: &str = " $handle attrs : fn-type(operands, results)";
const HANDLE_OR_MAP: TypeRule = TypeRule::new("any transform handle or affine map parameter", |ty| {
    (OP_OR_VALUE_HANDLE.accepts)(ty) || ty.params_of(&MAP_PARAM_TYPE).is_some()
});

ops! {
    MatchBody = "transform.match.structured.body" [.with(&Step::reads(body).matcher())] {
        handle: operand(OP_HANDLE), reduction_position: optional_attr(I64), passthrough: flag(), elementwise: flag(),
        contraction: optional_attr(StrList),
    } [.parents(IN_MATCH).format(" $handle attrs : type($handle)").verify(verify_body)]

    MatchDim = "transform.match.structured.dim" [.with(&Step::reads(dim).matcher())] {
        handle: operand(OP_HANDLE), raw_dim_list: attr(DenseI64), is_inverted: flag(), is_all: flag(),
        parallel: flag(), reduction: flag(), result: optional_result(PARAM),
    } [.parents(IN_MATCH).with(&POSITIONS)
        .format(" $handle[@positions($raw_dim_list, $is_inverted, $is_all)] attrs : semi-fn-type(operands, results)")
        .verify(|ir, op| {
        let is_both = MatchDim(op).parallel(ir) && MatchDim(op).reduction(ir);
        require!(!is_both, ir, op, "cannot request the same dimension to be both parallel and reduction");
        verify_positions(ir, op)
    })]

    MatchInput = "transform.match.structured.input" [.with(&Step::reads(operand).matcher())],
    MatchInit = "transform.match.structured.init" [.with(&Step::reads(operand).matcher())] {
        handle: operand(OP_HANDLE), raw_position_list: attr(DenseI64), is_inverted: flag(), is_all: flag(),
        permutation: flag(), projected_permutation: flag(), result: optional_result(HANDLE_OR_MAP),
    } [.parents(IN_MATCH).with(&POSITIONS).verify(verify_operand_predicate)
        .format(" $handle[@positions($raw_position_list, $is_inverted, $is_all)] \
            attrs : semi-fn-type(operands, results)")]

    MatchResult = "transform.match.structured.result" [.with(&Step::reads(result).matcher())]
    { handle: operand(OP_HANDLE), position: attr(I64), any: flag(), single: flag(), result: result(OP_OR_VALUE_HANDLE) }
    [.parents(IN_MATCH).verify(verify_result_predicate)
        .format(" $handle[$position] {?any$any?} {?single$single?} attrs : fn-type(operands, results)")]

    MatchRank = "transform.match.structured.rank"
        [.with(&Step::reads(|run, op| count(run, op, |target, ir| target.loop_count(ir))).matcher())],
    MatchNumInputs = "transform.match.structured.num_inputs"
        [.with(&Step::reads(|run, op| count(run, op, |target, ir| target.inputs(ir).len())).matcher())],
    MatchNumInits = "transform.match.structured.num_inits"
        [.with(&Step::reads(|run, op| count(run, op, |target, ir| target.inits(ir).len())).matcher())]
    { handle: operand(OP_HANDLE), result: result(PARAM) } [.parents(IN_MATCH).format(ON_HANDLE).verify(verify_subject)]

    MatchElementalBitwidth = "transform.match.structured.elemental_bitwidth"
        [.with(&Step::reads(elemental_bitwidth).matcher())]
    { handle: operand(VALUE_HANDLE), result: result(PARAM) } [.format(ON_HANDLE)]

    ClassifyContractionDims = "transform.match.structured.classify_contraction_dims"
        [.with(&Step::reads(contraction_dims).matcher())]
    { handle: operand(OP_HANDLE), batch: result(PARAM), m: result(PARAM), n: result(PARAM), k: result(PARAM) }
    [.parents(IN_MATCH).format(ON_HANDLE).verify(verify_subject)]

    ClassifyConvolutionDims = "transform.match.structured.classify_convolution_dims"
        [.with(&Step::reads(convolution_dims).matcher())]
    {
        handle: operand(OP_HANDLE), batch: result(PARAM), output_image: result(PARAM), output_channel: result(PARAM),
        filter_loop: result(PARAM), input_channel: result(PARAM), depth: result(PARAM), strides: result(PARAM),
        dilations: result(PARAM),
    } [.parents(IN_MATCH).format(ON_HANDLE).verify(verify_subject)]
}

/// Checks that a predicate is about the op that its parent matches.
fn verify_subject(ir: &Ir, op: OpId) -> Result {
    let subject = ir.parent_block(op).and_then(|block| ir.arguments(block).first());
    require!(
        subject == ir.operands(op).first(),
        ir,
        op,
        "expected predicate to apply to the surrounding structured op"
    );
    Ok(())
}

fn verify_positions(ir: &Ir, op: OpId) -> Result {
    verify_subject(ir, op)?;
    Positions::verify(ir, op)
}

fn expect(run: &Interpreter, holds: bool, otherwise: impl Into<String>) -> Outcome {
    if holds { Ok(()) } else { Err(run.silenceable(otherwise)) }
}

/// Sets each result of the step to one list of numbers.
fn set_numbers(run: &mut Interpreter, lists: impl IntoIterator<Item = Vec<i64>>) -> Outcome {
    run.set_results(
        0,
        lists.into_iter().map(|list| list.into_iter().map(|number| Entity::from(Attr::i64(number))).collect()),
    );
    Ok(())
}

fn numbers(positions: Vec<usize>) -> Vec<i64> {
    positions.into_iter().map(|position| position as i64).collect()
}

fn verify_body(ir: &Ir, op: OpId) -> Result {
    const CHOICES: [&str; 4] = ["reduction_position", "passthrough", "elementwise", "contraction"];
    let chosen = CHOICES.iter().filter(|key| ir.attr(op, key).is_some()).count();
    require!(chosen <= 1, ir, op, "only one of {{\"{}\"}} is allowed", CHOICES.join("\", \""));
    let is_pair = MatchBody(op).contraction(ir).is_none_or(|names| names.len() == 2);
    require!(is_pair, ir, op, "expects \"contraction\" to contain two elements");
    verify_subject(ir, op)
}

fn body(run: &mut Interpreter, op: OpId) -> Outcome {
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

fn dim(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, target) = (MatchDim(op), subject(run, op)?);
    let (iterators, sizes) = (target.iterators(run.ir), target.static_loop_sizes(run.ir));
    let chosen = Positions::of(run.ir, op).expand(run, iterators.len())?;
    for (kind, is_wanted) in
        [(IteratorType::Parallel, step.parallel(run.ir)), (IteratorType::Reduction, step.reduction(run.ir))]
    {
        if let Some(other) = chosen.iter().find(|&&position| is_wanted && iterators[position] != kind) {
            return Err(run.silenceable(format!("expects dimension #{other} to be {}", kind.keyword())));
        }
    }
    set_numbers(run, [chosen.into_iter().map(|position| sizes[position]).collect()])
}

fn verify_operand_predicate(ir: &Ir, op: OpId) -> Result {
    let listed = ir.attr(op, "raw_position_list").and_then(Attr::as_int_array).unwrap_or_default();
    let is_both = ir.attr(op, "permutation").and(ir.attr(op, "projected_permutation")).is_some();
    require!(!is_both, ir, op, "\"permutation\" and \"projected_permutation\" are mutually exclusive");
    require!(
        ir.results(op).is_empty() || listed.len() <= 1,
        ir,
        op,
        "cannot bind multiple inputs/inits to the same value"
    );
    verify_positions(ir, op)
}

/// Serves the predicates on inputs and on inits, which have the same fields.
fn operand(run: &mut Interpreter, op: OpId) -> Outcome {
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

fn verify_result_predicate(ir: &Ir, op: OpId) -> Result {
    let (any, single) = (MatchResult(op).any(ir), MatchResult(op).single(ir));
    let gives_users = handle_kind(ir.ty(MatchResult(op).result(ir))) == Some(HandleKind::Op);
    require!(
        (any || single) == gives_users,
        ir,
        op,
        "expects either the any/single keyword or the type value handle result type"
    );
    require!(!(any && single), ir, op, "'any' and 'single' are mutually exclusive");
    verify_subject(ir, op)
}

fn result(run: &mut Interpreter, op: OpId) -> Outcome {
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
fn count(run: &mut Interpreter, op: OpId, count: fn(Structured, &Ir) -> usize) -> Outcome {
    let number = count(subject(run, op)?, run.ir);
    set_numbers(run, [vec![number as i64]])
}

fn elemental_bitwidth(run: &mut Interpreter, op: OpId) -> Outcome {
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
    set_numbers(run, [vec![width.into()]])
}

fn contraction_dims(run: &mut Interpreter, op: OpId) -> Outcome {
    let dims = classify::contraction_dims(run.ir, subject(run, op)?)
        .ok_or_else(|| run.silenceable("could not infer contraction dimensions"))?;
    set_numbers(run, [dims.batch, dims.m, dims.n, dims.k].map(numbers))
}

fn convolution_dims(run: &mut Interpreter, op: OpId) -> Outcome {
    let dims = classify::convolution_dims(run.ir, subject(run, op)?)
        .ok_or_else(|| run.silenceable("could not infer convolution dimensions"))?;
    let loops = [dims.batch, dims.output_image, dims.output_channel, dims.filter_loop, dims.input_channel, dims.depth];
    set_numbers(run, loops.map(numbers).into_iter().chain([dims.strides, dims.dilations]))
}
