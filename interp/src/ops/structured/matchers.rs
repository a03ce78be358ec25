//! `transform.match.structured` and the predicates that stand in its body.

use handhold_ir::attributes::codec::{DenseI64, I64, StrList};
use handhold_ir::{Attr, Ir, OpId, Result, Traits, TypeRule, ops, require};

use super::match_steps;
use crate::Step;
use crate::ops::control::FailureMode;
use crate::ops::positions::{POSITIONS, Positions};
use crate::types::{
    ANY_HANDLE, HandleKind, MAP_PARAM_TYPE, OP_HANDLE, OP_OR_VALUE_HANDLE, PARAM, VALUE_HANDLE, handle_kind,
};

const IN_MATCH: &[&str] = &["transform.match.structured"];
const FUNCTIONAL: &str = " $handle attrs : fn-type(operands, results)";
const HANDLE_OR_MAP: TypeRule = TypeRule::new("any transform handle or affine map parameter", |ty| {
    (OP_OR_VALUE_HANDLE.accepts)(ty) || ty.params_of(&MAP_PARAM_TYPE).is_some()
});

ops! {
    MatchStructured = "transform.match.structured" [.with(&Step::delegates(match_steps::structured).matcher())] {
        current: operand(OP_HANDLE), failure_propagation_mode: optional_attr(FailureMode), outputs: results(ANY_HANDLE),
        body: block(),
    } [.terminator("transform.match.structured.yield").verify(verify_match)
        .format(" {?failures($failure_propagation_mode)?} $current : semi-fn-type(operands, results) keyword-attrs \
            $body")]

    MatchYield = "transform.match.structured.yield" { handles: operands(ANY_HANDLE) }
    [.traits(Traits::TERMINATOR).format("~$handles attrs {?: type($handles)?}")]

    MatchBody = "transform.match.structured.body" [.with(&Step::reads(match_steps::body).matcher())] {
        handle: operand(OP_HANDLE), reduction_position: optional_attr(I64), passthrough: flag(), elementwise: flag(),
        contraction: optional_attr(StrList),
    } [.parents(IN_MATCH).format(" $handle attrs : type($handle)").verify(verify_body)]

    MatchDim = "transform.match.structured.dim" [.with(&Step::reads(match_steps::dim).matcher())] {
        handle: operand(OP_HANDLE), raw_dim_list: attr(DenseI64), is_inverted: flag(), is_all: flag(),
        parallel: flag(), reduction: flag(), result: optional_result(PARAM),
    } [.parents(IN_MATCH).with(&POSITIONS)
        .format(" $handle[@positions($raw_dim_list, $is_inverted, $is_all)] attrs : semi-fn-type(operands, results)")
        .verify(|ir, op| {
        let is_both = MatchDim(op).parallel(ir) && MatchDim(op).reduction(ir);
        require!(!is_both, ir, op, "cannot request the same dimension to be both parallel and reduction");
        verify_positions(ir, op)
    })]

    MatchInput = "transform.match.structured.input" [.with(&Step::reads(match_steps::operand).matcher())],
    MatchInit = "transform.match.structured.init" [.with(&Step::reads(match_steps::operand).matcher())] {
        handle: operand(OP_HANDLE), raw_position_list: attr(DenseI64), is_inverted: flag(), is_all: flag(),
        permutation: flag(), projected_permutation: flag(), result: optional_result(HANDLE_OR_MAP),
    } [.parents(IN_MATCH).with(&POSITIONS).verify(verify_operand_predicate)
        .format(" $handle[@positions($raw_position_list, $is_inverted, $is_all)] \
            attrs : semi-fn-type(operands, results)")]

    MatchResult = "transform.match.structured.result" [.with(&Step::reads(match_steps::result).matcher())]
    { handle: operand(OP_HANDLE), position: attr(I64), any: flag(), single: flag(), result: result(OP_OR_VALUE_HANDLE) }
    [.parents(IN_MATCH).verify(verify_result_predicate)
        .format(" $handle[$position] {?any$any?} {?single$single?} attrs : fn-type(operands, results)")]

    MatchRank = "transform.match.structured.rank"
        [.with(&Step::reads(|run, op| match_steps::count(run, op, |target, ir| target.loop_count(ir))).matcher())],
    MatchNumInputs = "transform.match.structured.num_inputs"
        [.with(&Step::reads(|run, op| match_steps::count(run, op, |target, ir| target.inputs(ir).len())).matcher())],
    MatchNumInits = "transform.match.structured.num_inits"
        [.with(&Step::reads(|run, op| match_steps::count(run, op, |target, ir| target.inits(ir).len())).matcher())]
    { handle: operand(OP_HANDLE), result: result(PARAM) } [.parents(IN_MATCH).format(FUNCTIONAL).verify(verify_subject)]

    MatchElementalBitwidth = "transform.match.structured.elemental_bitwidth"
        [.with(&Step::reads(match_steps::elemental_bitwidth).matcher())]
    { handle: operand(VALUE_HANDLE), result: result(PARAM) } [.format(FUNCTIONAL)]

    ClassifyContractionDims = "transform.match.structured.classify_contraction_dims"
        [.with(&Step::reads(match_steps::contraction_dims).matcher())]
    { handle: operand(OP_HANDLE), batch: result(PARAM), m: result(PARAM), n: result(PARAM), k: result(PARAM) }
    [.parents(IN_MATCH).format(FUNCTIONAL).verify(verify_subject)]

    ClassifyConvolutionDims = "transform.match.structured.classify_convolution_dims"
        [.with(&Step::reads(match_steps::convolution_dims).matcher())]
    {
        handle: operand(OP_HANDLE), batch: result(PARAM), output_image: result(PARAM), output_channel: result(PARAM),
        filter_loop: result(PARAM), input_channel: result(PARAM), depth: result(PARAM), strides: result(PARAM),
        dilations: result(PARAM),
    } [.parents(IN_MATCH).format(FUNCTIONAL).verify(verify_subject)]
}

fn verify_match(ir: &Ir, op: OpId) -> Result {
    let body = MatchStructured(op).body(ir);
    let &[subject] = ir.arguments(body) else { return Err(ir.op_error(op, "expected one body argument")) };
    require!(
        (OP_HANDLE.accepts)(ir.ty(subject)),
        ir,
        op,
        "expected body argument to implement TransformHandleTypeInterface"
    );
    let is_matcher = |inner| {
        ir.name(inner).starts_with("transform.match.")
            || ir.interface::<Step>(inner).is_some_and(|step| step.is_matcher)
    };
    match ir.ops_before_terminator(body).find(|&inner| !is_matcher(inner)) {
        Some(other) => Err(ir
            .op_error(op, "expects nested operations to implement MatchOpInterface")
            .with_note(ir.loc(other), "offending operation")),
        None => Ok(()),
    }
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

fn verify_body(ir: &Ir, op: OpId) -> Result {
    const CHOICES: [&str; 4] = ["reduction_position", "passthrough", "elementwise", "contraction"];
    let chosen = CHOICES.iter().filter(|key| ir.attr(op, key).is_some()).count();
    require!(chosen <= 1, ir, op, "only one of {{\"{}\"}} is allowed", CHOICES.join("\", \""));
    let is_pair = MatchBody(op).contraction(ir).is_none_or(|names| names.len() == 2);
    require!(is_pair, ir, op, "expects \"contraction\" to contain two elements");
    verify_subject(ir, op)
}

fn verify_positions(ir: &Ir, op: OpId) -> Result {
    verify_subject(ir, op)?;
    Positions::verify(ir, op)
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
