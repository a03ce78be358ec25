//! The claims that cases are held to.

use std::collections::HashSet;

use arbitrary::Unstructured;
use handhold::Session;
use handhold::checks::{Validator, script};
use handhold::interp::{Interpreter, Observer, PlannedStep, StepReport};
use handhold::ir::syntax::{self, PrintOptions, Source};
use handhold::ir::{Diagnostic, Ir, Loc, OpId, Result, Severity, verify};

use crate::case::Case;
use crate::choices::Choices;
use crate::model::Model;
use crate::scripts::Style;
use crate::{Counterexample, Fuzzer, Target, differential, faults};

/// The findings that blame an op and not the script.
const OP_FAULTS: &[&str] = &["undeclared-consume", "untracked-erase", "undeclared-write", "invalid-payload"];

/// The steps by which a script asserts something of a dynamic size: that it fits a padding or a vector, or is not zero.
const TAKEN_ON_TRUST: &[&str] = &[
    "transform.structured.pad_tiling_interface",
    "transform.structured.vectorize",
    "transform.structured.multitile_sizes",
];

pub(crate) fn check(fuzzer: &Fuzzer, target: Target, bytes: &[u8]) -> Result<(), Counterexample> {
    let choices = &mut Choices(Unstructured::new(bytes));
    let style = Style { is_flat: target == Target::Differential, has_faults: target == Target::Sanitizer };
    let hold: fn(&Fuzzer, &mut Case) -> Result<Option<String>, Counterexample> = match target {
        Target::Parse => return parse(fuzzer, bytes),
        Target::Faults => return faults::check(fuzzer, choices),
        Target::Interpret => interpret,
        Target::Sanitizer => |_, case| {
            let mut model = Model::default();
            case.run(&mut model).map(|said| model.verdict(&said))
        },
        Target::Static => certain_uses,
        Target::Semantics => semantics,
        Target::Differential => differential::compare,
    };
    let count = if style.is_flat { 1 + choices.below(5) } else { 9 + choices.below(8) };
    let Some(mut case) = Case::generate(fuzzer, choices, style, |writer| writer.main_steps(count)) else {
        return Ok(());
    };
    hold(fuzzer, &mut case)?.map_or(Ok(()), |complaint| Err(case.fails(complaint)))
}

fn parse(fuzzer: &Fuzzer, bytes: &[u8]) -> Result<(), Counterexample> {
    let text = String::from_utf8_lossy(bytes);
    let mut skimmed = Ir::new(&fuzzer.registry);
    let (module, errors) =
        syntax::skim(&mut skimmed, Source { name: "input", text: &text, first_line: 1 }, "transform");
    script::check(&skimmed, module, errors, &script::Settings::default());

    let mut session = Session::new(&fuzzer.registry);
    let Ok(module) = session.load("input", &text) else { return Ok(()) };
    for generic in [false, true] {
        let options = PrintOptions { generic, ..PrintOptions::default() };
        let printed = syntax::print(&session.ir, module, &options);
        let mut second = Session::new(&fuzzer.registry);
        let complaint = match second.load("printed", &printed) {
            Ok(again) => {
                let reprinted = syntax::print(&second.ir, again, &options);
                if reprinted == printed
                    || without_affine_results(&second.ir, again) == without_affine_results(&session.ir, module)
                        && printed.contains("affine")
                {
                    continue;
                }
                format!("it prints as\n{printed}but then as\n{reprinted}")
            }
            Err(errors) => format!("it prints as\n{printed}which does not parse: {}", errors[0]),
        };
        return Err(Counterexample { complaint, text: text.into_owned() });
    }
    Ok(())
}

/// As in `mlir-opt`, `a + (b + c)` prints without brackets, so it reads back as another expression of the same value.
fn without_affine_results(ir: &Ir, module: OpId) -> String {
    let text = syntax::print(ir, module, &PrintOptions { generic: true, local_scope: true, ..PrintOptions::default() });
    let mut parts = text.split("affine_");
    let after_results = |part| str::split_once(part, ")>").map_or(part, |(_, rest)| rest);
    parts.next().into_iter().chain(parts.map(after_results)).collect()
}

/// Verifies the whole payload after each change, and compares it before and after each failed alternative.
#[derive(Default)]
struct Inspector {
    before_attempts: Vec<String>,
    complaint: Option<String>,
}

fn snapshot(run: &Interpreter) -> String {
    let options = PrintOptions { generic: true, debug_info: true, ..PrintOptions::default() };
    let handles: Vec<_> = run
        .handles()
        .map(|(_, handle)| (handle.contents.entities().collect::<Vec<_>>(), handle.contents.stale.is_some()))
        .collect();
    format!("{}{:?}{handles:?}", syntax::print(run.ir, run.root(), &options), run.ir.pre_order(run.root()))
}

impl Observer for Inspector {
    fn after_step(&mut self, run: &mut Interpreter, report: &mut StepReport) -> Result {
        let has_changed = report.watch.is_some_and(|watch| !run.ir.changes(watch).is_empty());
        // With several targets, a sound step may work on one and refuse another.
        let has_one_target = run.ir.operands(report.step.op).first().is_some_and(|&target| {
            run.handle(target).is_some_and(|handle| handle.bound_len == 1 && handle.contents.len() == 1)
        });
        // Patterns that do not settle have done sound work up to then.
        if has_changed
            && has_one_target
            && report.step.name != "transform.apply_patterns"
            && report.failure.as_ref().is_some_and(|failure| failure.diagnostic().code.is_none())
        {
            self.complaint.get_or_insert(format!(
                "`{}` changed the payload and then failed [failed-but-modified]",
                report.step.name
            ));
        }
        if let Some(error) = has_changed.then(|| verify(run.ir, run.root()).pop()).flatten() {
            self.complaint.get_or_insert(format!(
                "`{}` left the payload invalid [invalid-payload]: {}",
                report.step.name, error.message
            ));
        }
        Ok(())
    }

    fn before_attempt(&mut self, run: &mut Interpreter) {
        self.before_attempts.push(snapshot(run));
    }

    fn after_attempt(&mut self, run: &mut Interpreter, kept: bool) {
        if self.before_attempts.pop().is_some_and(|before| !kept && before != snapshot(run)) {
            self.complaint.get_or_insert("a failed alternative left a trace".to_owned());
        }
    }
}

fn interpret(_: &Fuzzer, case: &mut Case) -> Result<Option<String>, Counterexample> {
    let mut inspector = Inspector::default();
    let said = case.run(&mut inspector)?;
    let blames_an_op = |error: &&Diagnostic| {
        error.code.is_some_and(|code| OP_FAULTS.contains(&code))
            || error.story.iter().any(|part| part.message.contains("without notice"))
    };
    let fault = said
        .errors
        .iter()
        .find(blames_an_op)
        .map(|error| format!("{error}: {:?}", Vec::from_iter(error.story.iter().map(|part| &part.message))));
    Ok(inspector.complaint.or(fault))
}

/// The steps of the entry point that began with no operand empty or stale.
#[derive(Default)]
struct Passed(HashSet<Loc>);

impl Observer for Passed {
    fn before_step(&mut self, run: &mut Interpreter, step: &PlannedStep) -> Result {
        if run.site().calls.is_empty()
            && run.ir.operands(step.op).iter().all(|&operand| !run.contents(operand).is_empty())
        {
            self.0.insert(step.loc);
        }
        Ok(())
    }
}

fn certain_uses(fuzzer: &Fuzzer, case: &mut Case) -> Result<Option<String>, Counterexample> {
    let mut findings = script::check(&case.session.ir, case.script, Vec::new(), &script::Settings::default()).findings;
    findings.retain(|finding| finding.severity == Severity::Error && finding.code == Some("use-after-consume"));
    let mut passed = Passed::default();
    let said = case.run(&mut passed)?;
    let failed_at = said.errors.first().map(|error| error.loc);
    fuzzer.statistics().confirmed += findings.iter().filter(|finding| Some(finding.loc) == failed_at).count();
    let false_alarm = findings.iter().find(|finding| passed.0.contains(&finding.loc) && Some(finding.loc) != failed_at);
    Ok(false_alarm.map(|finding| format!("`check` is certain of a use that is fine: {}", finding.story[2].message)))
}

fn semantics(fuzzer: &Fuzzer, case: &mut Case) -> Result<Option<String>, Counterexample> {
    let mut validator = Validator::default();
    let said = case.run(&mut validator)?;
    fuzzer.statistics().validated += validator.confirmations;
    // A script that runs a reduction in parallel asks for a race, and is told so.
    let is_race = said.warnings.iter().any(|warning| warning.message.contains("not thread safe"));
    let has_dynamic_sizes = || case.session.print(case.payload).contains("?x");
    let broke_its_word = |error: &Diagnostic| {
        TAKEN_ON_TRUST.iter().any(|step| error.message.starts_with(&format!("'{step}'"))) && has_dynamic_sizes()
    };
    let changed =
        said.errors.first().filter(|error| error.code == Some("changed-result") && !is_race && !broke_its_word(error));
    Ok(changed.map(|error| format!("{}: {}", error.message, error.story[0].message)))
}
