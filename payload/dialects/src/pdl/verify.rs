//! The verifiers of `pdl`.

use handhold_ir::{Field, FieldKind, Ir, OpId, Result, TypeOrigin, require};
use rustc_hash::FxHashSet;

use super::{Attribute, OPERATION, OneResult, Operand, Operands, Operation, Pattern, Replace, Results, Rewrite};
use super::{OneType, RANGE, Types, element_or_self};

fn is_in_rewrite(ir: &Ir, op: OpId) -> bool {
    ir.parent_op(op).is_some_and(|parent| ir.is::<Rewrite>(parent))
}

fn is_result(ir: &Ir, op: OpId) -> bool {
    ir.is::<OneResult>(op) || ir.is::<Results>(op)
}

fn is_constant_type(ir: &Ir, op: OpId) -> bool {
    ir.cast::<OneType>(op).is_some_and(|one| one.constant(ir).is_some())
        || ir.cast::<Types>(op).is_some_and(|many| many.constants(ir).is_some())
}

fn users(ir: &Ir, op: OpId) -> impl Iterator<Item = OpId> {
    ir.results(op).iter().flat_map(|&result| ir.users(result))
}

pub(super) fn has_binding_use(ir: &Ir, op: OpId) -> Result {
    // Taking a result binds nothing unless that result is used in turn.
    let binds = |user| !is_result(ir, user) || !ir.is_unused(user);
    require!(
        users(ir, op).any(binds),
        ir,
        op,
        "expected a bindable user when defined in the matcher body of a `pdl.pattern`"
    );
    Ok(())
}

pub(super) fn has_binding_use_in_matcher(ir: &Ir, op: OpId) -> Result {
    let in_matcher = ir.parent_op(op).is_some_and(|parent| ir.is::<Pattern>(parent));
    if in_matcher && !is_constant_type(ir, op) { has_binding_use(ir, op) } else { Ok(()) }
}

pub(super) fn native_constraint(ir: &Ir, op: OpId) -> Result {
    require!(!ir.operands(op).is_empty(), ir, op, "expected at least one argument");
    let gives_operation = ir.results(op).iter().any(|&result| ir.ty(result).params_of(&OPERATION).is_some());
    require!(!gives_operation, ir, op, "returning an operation from a constraint is not supported");
    Ok(())
}

pub(super) fn native_rewrite(ir: &Ir, op: OpId) -> Result {
    require!(ir.operands(op).len() + ir.results(op).len() > 0, ir, op, "expected at least one argument or result");
    Ok(())
}

pub(super) fn attribute(ir: &Ir, op: OpId) -> Result {
    if Attribute(op).value(ir).is_some() {
        require!(ir.operands(op).is_empty(), ir, op, "expected only one of [`type`, `value`] to be set");
        return Ok(());
    }
    require!(!is_in_rewrite(ir, op), ir, op, "expected constant value when specified within a `pdl.rewrite`");
    has_binding_use_in_matcher(ir, op)
}

/// Whether the result types of an op that a rewrite creates are known.
fn has_known_result_types(ir: &Ir, op: OpId) -> bool {
    let is_replacement = ir.uses(ir.results(op)[0]).any(|at| {
        let replaced =
            ir.cast::<Replace>(at.op).filter(|_| at.index() > 0).and_then(|user| ir.defining_op(user.target(ir)));
        replaced.is_some_and(|replaced| ir.parent_block(replaced) != ir.parent_block(op) || ir.is_before(replaced, op))
    });
    let is_known = |source: OpId| {
        let constrains = |user| {
            !is_in_rewrite(ir, user) && (ir.is::<Operand>(user) || ir.is::<Operands>(user) || ir.is::<Operation>(user))
        };
        !(ir.is::<OneType>(source) || ir.is::<Types>(source))
            || is_constant_type(ir, source)
            || users(ir, source).any(constrains)
    };
    let types = Operation(op).type_values(ir);
    let def = Operation(op).op_name(ir).and_then(|name| ir.registry().op(name));
    let needs_types = def.is_some_and(|def| def.result_groups.count > def.result_groups.varying_count());
    is_replacement
        || !(types.is_empty() && needs_types) && types.iter().all(|&ty| ir.defining_op(ty).is_some_and(is_known))
}

pub(super) fn operation(ir: &Ir, op: OpId) -> Result {
    let (names, values) = (Operation(op).attribute_names(ir).len(), Operation(op).attribute_values(ir).len());
    require!(
        names == values,
        ir,
        op,
        "expected the same number of attribute values and names, got {values} and {names}"
    );
    if is_in_rewrite(ir, op) {
        let name = Operation(op).op_name(ir);
        require!(name.is_some(), ir, op, "must have an operation name when nested within a `pdl.rewrite`");
        let may_infer = name.and_then(|name| ir.registry().op(name)).is_none_or(|def| {
            let is_free = |field: &Field| {
                matches!(field.kind, FieldKind::Result(rule) if matches!(rule.origin, TypeOrigin::Free))
            };
            def.infer.is_some() || def.result_groups.count > 0 && !def.fields.iter().any(is_free)
        });
        let message = "must have inferable or constrained result types when nested within `pdl.rewrite`";
        require!(may_infer || has_known_result_types(ir, op), ir, op, "{message}");
    }
    has_binding_use_in_matcher(ir, op)
}

pub(super) fn range(ir: &Ir, op: OpId) -> Result {
    let element = element_or_self(ir.ty(ir.results(op)[0]));
    let fits = ir.operands(op).iter().all(|&operand| element_or_self(ir.ty(operand)) == element);
    require!(fits, ir, op, "expected all operands to have element type '{element}'");
    Ok(())
}

pub(super) fn replace(ir: &Ir, op: OpId) -> Result {
    let fits = Replace(op).operation(ir).is_none() || Replace(op).values(ir).is_empty();
    require!(fits, ir, op, "expected no replacement values to be provided when the replacement operation is present");
    Ok(())
}

pub(super) fn results(ir: &Ir, op: OpId) -> Result {
    let fits = Results(op).index(ir).is_some() || ir.ty(Results(op).result(ir)).params_of(&RANGE).is_some();
    require!(fits, ir, op, "expected `pdl.range<value>` result type when no index is specified");
    Ok(())
}

pub(super) fn rewrite(ir: &Ir, op: OpId) -> Result {
    let body = ir.child_blocks(op).next();
    let is_external = Rewrite(op).name(ir).is_some();
    require!(
        body.is_some() != is_external,
        ir,
        op,
        "expected either a rewrite region or the name of an external rewrite"
    );
    require!(
        is_external || Rewrite(op).arguments(ir).is_empty(),
        ir,
        op,
        "expected no external arguments when the rewrite is specified inline"
    );
    require!(body.is_none_or(|block| ir.arguments(block).is_empty()), ir, op, "region should have no arguments");
    Ok(())
}

/// The matcher's ops that operands and results connect to `start`.
fn component(ir: &Ir, start: OpId) -> FxHashSet<OpId> {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![start]);
    while let Some(op) = pending.pop() {
        if ir.is::<Rewrite>(op) || is_in_rewrite(ir, op) || !seen.insert(op) {
            continue;
        }
        let sources = if is_result(ir, op) { ir.operands(op) } else { ir.field_values(op, "operand_values") };
        pending.extend(sources.iter().filter_map(|&source| ir.defining_op(source)).chain(users(ir, op)));
    }
    seen
}

pub(super) fn pattern(ir: &Ir, op: OpId) -> Result {
    let ends_well = ir.last_op(Pattern(op).body(ir)).is_some_and(|last| ir.is::<Rewrite>(last));
    require!(ends_well, ir, op, "expected body to terminate with `pdl.rewrite`");
    let is_foreign = |inner| ir.def(inner).dialect() != "pdl";
    require!(!ir.any_within(op, is_foreign), ir, op, "expected only `pdl` operations within the pattern body");
    require!(
        ir.children(op).any(|child| ir.is::<Operation>(child)),
        ir,
        op,
        "the pattern must contain at least one `pdl.operation`"
    );
    let is_node =
        |node| is_result(ir, node) || ir.is::<Operand>(node) || ir.is::<Operands>(node) || ir.is::<Operation>(node);
    let is_rewritten = |node| users(ir, node).any(|user| ir.is::<Rewrite>(user) || is_in_rewrite(ir, user));
    let mut nodes = ir.children(op).filter(|&node| is_node(node) && is_rewritten(node));
    let connected = nodes.next().map(|first| component(ir, first)).unwrap_or_default();
    match nodes.find(|node| !connected.contains(node)) {
        Some(apart) => Err(ir
            .op_error(op, "the operations must form a connected component")
            .with_note(ir.loc(apart), "see a disconnected value / operation here")),
        None => Ok(()),
    }
}
