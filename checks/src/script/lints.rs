//! What can be told from one op, or from the graph of calls, with no flow analysis.

use handhold_interp::ops::callable::{Include, NamedSequence};
use handhold_interp::ops::navigation::{GetConsumersOfResult, GetParentOp, GetProducerOfOperand, Select};
use handhold_interp::ops::predicates::OperationName;
use handhold_interp::ops::search::Match;
use handhold_interp::types::promised_op;
use handhold_interp::{Access, DEFAULT_ENTRY, Step, not_a_transform_op};
use handhold_ir::{Diagnostic, Ir, OpId, Registry, Severity, Traits};
use rustc_hash::FxHashSet;

use super::{Findings, Report, Settings};
use crate::{Check, Lint};

/// Each looks at one op. A new lint is a function in this list.
const LINTS: &[Lint] = &[payload_op_among_steps, negative_position, unknown_payload_names];

pub(super) fn check_op(ir: &Ir, op: OpId, findings: &mut Findings) {
    LINTS
        .iter()
        .copied()
        .chain(Check::lints(ir.registry()))
        .flat_map(|lint| lint(ir, op))
        .for_each(|finding| findings.add(finding));
}

fn payload_op_among_steps(ir: &Ir, op: OpId) -> Vec<Diagnostic> {
    let runs_it = |parent: OpId| {
        ir.is::<NamedSequence>(parent)
            || ir.interface::<Step>(parent).is_some_and(|step| step.access == Access::Delegates)
    };
    let def = ir.def(op);
    let is_payload = def.dialect() != "transform" && def.is_registered() && !ir.has(op, Traits::SYMBOL);
    let is_misplaced = is_payload && ir.parent_op(op).is_some_and(runs_it);
    Vec::from_iter(is_misplaced.then(|| not_a_transform_op(ir.loc(op), def.name)))
}

fn negative_position(ir: &Ir, op: OpId) -> Vec<Diagnostic> {
    let producer = ir.cast::<GetProducerOfOperand>(op).map(|step| ("an operand", step.operand_number(ir)));
    let position = producer.or(ir.cast::<GetConsumersOfResult>(op).map(|step| ("a result", step.result_number(ir))));
    let error = |(what, number)| Diagnostic::error(ir.loc(op), format!("no op has {what} number {number}"));
    Vec::from_iter(position.filter(|&(_, number)| number < 0).map(|it| error(it).with_code("out-of-range")))
}

fn unknown_payload_names(ir: &Ir, op: OpId) -> Vec<Diagnostic> {
    payload_names(ir, op).into_iter().filter_map(|name| check_payload_name(ir, op, name)).collect()
}

/// Counts the op if nothing is known of it, or of the sequence that it includes. Its first use is checked for a typo.
pub(super) fn count_unknown(ir: &Ir, op: OpId, settings: &Settings, findings: &mut Findings, report: &mut Report) {
    let def = ir.def(op);
    // An unregistered op with a registered name did not parse, which is already reported.
    if !def.is_registered() && ir.registry().op(def.name).is_none() && !settings.ops.contains_key(def.name) {
        let uses = report.unknown.entry(def.name.to_owned()).or_default();
        *uses += 1;
        if let Some(meant) = (*uses == 1).then(|| likely_meant(ir.registry(), def.name)).flatten() {
            let warning = Diagnostic::new(Severity::Warning, ir.loc(op), format!("there is no op '{}'", def.name))
                .with_code("unknown-op-name")
                .with_help(format!("did you mean '{meant}'? If it is your own, declare it in handhold.toml"));
            findings.add(warning);
        }
    }
    let callee = ir.cast::<Include>(op).and_then(|include| include.callee(ir));
    if let Some(callee) = callee.filter(|callee| callee.block(ir).is_none()) {
        *report.unknown.entry(format!("@{}", callee.sym_name(ir))).or_default() += 1;
    }
}

/// The names of payload ops that `op` mentions.
fn payload_names(ir: &Ir, op: OpId) -> Vec<&'static str> {
    let listed = ir
        .cast::<Match>(op)
        .and_then(|step| step.ops(ir))
        .or(ir.cast::<OperationName>(op).map(|step| step.op_names(ir)));
    let single = ir
        .cast::<Select>(op)
        .map(|step| step.op_name(ir))
        .or(ir.cast::<GetParentOp>(op).and_then(|step| step.op_name(ir)));
    let promised = ir.results(op).iter().filter_map(|&result| promised_op(ir.ty(result)));
    listed.into_iter().flatten().chain(single).chain(promised).collect()
}

/// Another version of MLIR may have ops that ours lacks, so only a near miss is an error.
fn check_payload_name(ir: &Ir, op: OpId, name: &str) -> Option<Diagnostic> {
    let (registry, dialect) = (ir.registry(), name.split('.').next()?);
    if registry.op(name).is_some() || registry.lacks_op(name) || dialect == "transform" {
        return None;
    }
    let (meant, is_known) = (likely_meant(registry, name), registry.has_dialect(dialect));
    let severity = if meant.is_some() && is_known { Severity::Error } else { Severity::Warning };
    let finding = Diagnostic::new(severity, ir.loc(op), format!("there is no op '{name}', so nothing matches it"))
        .with_code("unknown-op-name");
    match meant {
        Some(meant) => Some(finding.with_help(format!("did you mean '{meant}'?"))),
        None => is_known.then_some(finding),
    }
}

/// The known op that is one typo from `name`, or two if the name's last part is long.
fn likely_meant(registry: &Registry, name: &str) -> Option<&'static str> {
    let most_typos = if name.rsplit('.').next()?.len() < 8 { 1 } else { 2 };
    let rivals = registry.unsorted_ops().filter(|def| def.name.len().abs_diff(name.len()) <= most_typos);
    let rivals = rivals.filter(|def| {
        def.name.get(..2) == name.get(..2)
            || def.name.ends_with(name.get(name.len().saturating_sub(3)..).unwrap_or(name))
    });
    // A common prefix adds nothing to the distance, but much to its cost.
    let distance = |known: &str| {
        let common = known.bytes().zip(name.bytes()).take_while(|(a, b)| a == b && a.is_ascii()).count();
        strsim::osa_distance(&known[common..], &name[common..])
    };
    let closest = rivals.map(|def| (distance(def.name), def.name)).min();
    closest.filter(|&(distance, _)| distance <= most_typos && !registry.lacks_op(name)).map(|(_, name)| name)
}

/// A public sequence can be run from outside, unless its module has a `__transform_main` and nothing marks it.
pub(super) fn find_unreachable(ir: &Ir, scripts: &[OpId], settings: &Settings, findings: &mut Findings) {
    let main = handhold_ir::Name::new(DEFAULT_ENTRY);
    let is_entry = |&script: &OpId| {
        let Some(sequence) = ir.cast::<NamedSequence>(script) else { return true };
        let name = sequence.sym_name(ir);
        let has_main = ir.parent_op(script).and_then(|table| ir.symbol_in(table, main)).is_some();
        let is_marked = ir.attrs(script).entries().iter().any(|(key, _)| !ir.def(script).is_inherent(key));
        name == DEFAULT_ENTRY
            || is_marked
            || settings.entry_points.iter().any(|entry| entry == name)
            || (!has_main && ir.visibility(script) != "private")
    };
    let mut pending: Vec<OpId> = scripts.iter().copied().filter(is_entry).collect();
    let mut reached: FxHashSet<OpId> = pending.iter().copied().collect();
    while let Some(script) = pending.pop() {
        ir.walk_pre_order(script, &mut |op| {
            ir.for_each_symbol_ref(op, &mut |path| {
                pending.extend(ir.resolve_symbol(op, path).filter(|&callee| reached.insert(callee)))
            })
        });
    }
    let unreached = scripts.iter().filter(|script| !reached.contains(script));
    for sequence in unreached.filter_map(|&script| ir.cast::<NamedSequence>(script)) {
        let message = format!("nothing runs the sequence @{}", sequence.sym_name(ir));
        let warning = Diagnostic::new(Severity::Warning, ir.loc(sequence.0), message)
            .with_code("unreachable-sequence")
            .with_help("if it is run from outside, list it under `entry-points` in handhold.toml");
        findings.add(warning);
    }
}
