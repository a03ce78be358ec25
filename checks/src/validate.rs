//! `--validate`: evaluates each function that a step touched, with its callers, and names the first step that changes
//! what one computes.

use handhold_dialects::func::{Call, Func};
use handhold_interp::ops::func::ChangesSignature;
use handhold_interp::{Interpreter, Observer, PlannedStep, StepReport};
use handhold_ir::{Diagnostic, Ir, Loc, Name, OpId, Result, Severity, verify};
use indexmap::{IndexMap, IndexSet};

use crate::evaluate::{Array, Outcome, Scalar, Stuck, evaluate};

const SEEDS: [u64; 2] = [1, 2];

/// How far a float may move, as a share of the largest in its array. Reassociating a reduction moves it less.
const TOLERANCE: f64 = 1e-4;
const NARROW_TOLERANCE: f64 = 5e-2;

/// The names of a function and of the modules around it.
type Path = Vec<Option<Name>>;

/// An observer that fails the run at the first step after which a function computes something else.
#[derive(Default)]
pub struct Validator {
    has_started: bool,
    /// What each function computed when it was first seen.
    originals: IndexMap<Path, Option<Vec<Outcome>>>,
    /// The functions whose latest state could not be compared, and why.
    gaps: IndexMap<Path, Diagnostic>,
    /// The functions that have been seen to call each name.
    callers: IndexMap<Name, IndexSet<OpId>>,
    /// How many times a function was found to compute what it did at first.
    pub confirmations: usize,
}

fn path_of(ir: &Ir, function: OpId) -> Path {
    ir.op_and_ancestors(function).map(|op| ir.symbol_name(op)).collect()
}

fn outcomes(ir: &Ir, function: Func) -> Result<Vec<Outcome>, Stuck> {
    SEEDS.iter().map(|&seed| evaluate(ir, function, seed)).collect()
}

impl Validator {
    /// A warning for each function that could not be validated to the end.
    pub fn warnings(&self) -> impl Iterator<Item = Diagnostic> {
        self.gaps.values().cloned()
    }

    /// Keeps the first reason, which names the `step` that validation stopped at, if it got under way.
    fn note_gap(&mut self, ir: &Ir, function: OpId, reason: &str, step: Option<Loc>) {
        self.gaps.entry(path_of(ir, function)).or_insert_with(|| {
            let message = format!("@{} was not validated: {reason}", ir.symbol_name(function).map_or("", Name::as_str));
            let warning = Diagnostic::new(Severity::Warning, ir.loc(function), message).with_code("not-validated");
            step.into_iter().fold(warning, |warning, step| warning.with_story(step, "from this step on"))
        });
    }

    fn note_calls(&mut self, ir: &Ir, function: OpId) {
        for call in ir.pre_order(function).into_iter().filter_map(|op| ir.cast::<Call>(op)) {
            self.callers.entry(call.callee(ir)).or_default().insert(function);
        }
    }

    /// Adds all that call one of `functions`, directly or not, since they may pass what the seeded inputs miss.
    fn add_callers(&self, ir: &Ir, functions: &mut IndexSet<OpId>) {
        let mut done = 0;
        while let Some(&function) = functions.get_index(done) {
            done += 1;
            let callers = ir.symbol_name(function).and_then(|name| self.callers.get(&name));
            functions.extend(
                callers.into_iter().flatten().filter(|&&caller| ir.contains_op(caller) && ir.is::<Func>(caller)),
            );
        }
    }

    fn remember(&mut self, ir: &Ir, function: Func) {
        self.note_calls(ir, function.0);
        let outcomes = outcomes(ir, function).map_err(|(Stuck::Unsupported(reason) | Stuck::Fault(reason))| {
            self.note_gap(ir, function.0, &reason, None);
        });
        self.originals.insert(path_of(ir, function.0), outcomes.ok());
    }

    /// How the function now differs from its original, if it does.
    fn compare(&mut self, ir: &Ir, function: Func, step: Loc) -> Option<String> {
        let path = path_of(ir, function.0);
        let Some(original) = self.originals.get(&path) else {
            self.remember(ir, function);
            return None;
        };
        let is_narrow = |op: OpId| {
            ir.types(ir.results(op)).iter().any(|ty| ty.element().is_float() && ty.element().width() < Some(32))
        };
        let (original, tolerance) =
            (original.as_ref()?, if ir.any_within(function.0, is_narrow) { NARROW_TOLERANCE } else { TOLERANCE });
        let arity = |outcome: &Outcome| (outcome.results.len(), outcome.buffers.len());
        let reason = match outcomes(ir, function) {
            Err(Stuck::Fault(fault)) => return Some(fault),
            Err(Stuck::Unsupported(reason)) => reason,
            Ok(now) if arity(&now[0]) != arity(&original[0]) => "its signature changed".to_owned(),
            Ok(now) => {
                self.gaps.shift_remove(&path);
                self.confirmations += 1;
                return original.iter().zip(&now).find_map(|(original, now)| difference(original, now, tolerance));
            }
        };
        self.note_gap(ir, function.0, &reason, Some(step));
        None
    }
}

fn difference(original: &Outcome, now: &Outcome, tolerance: f64) -> Option<String> {
    let results =
        original.results.iter().zip(&now.results).enumerate().map(|(position, pair)| ("result", position, pair));
    let buffers = original.buffers.iter().zip(&now.buffers).enumerate();
    let buffers = buffers
        .filter_map(|(position, (original, now))| Some(("argument", position, original.as_ref().zip(now.as_ref())?)));
    results.chain(buffers).find_map(|(what, position, (original, now))| {
        Some(format!("{what} #{position} {}", array_difference(original, now, tolerance)?))
    })
}

fn array_difference(original: &Array, now: &Array, tolerance: f64) -> Option<String> {
    if original.shape != now.shape {
        return Some(format!("had the shape {:?}, and now has {:?}", original.shape, now.shape));
    }
    let magnitude = |element: &Scalar| match element {
        Scalar::Float(value) if value.is_finite() => value.abs(),
        _ => 0.0,
    };
    let slack = tolerance * original.elements.iter().map(magnitude).fold(1.0, f64::max);
    let differs = |(_, (original, now)): &(usize, (&Scalar, &Scalar))| match (original, now) {
        (Scalar::Undefined, _) => false,
        (Scalar::Float(original), Scalar::Float(now)) => {
            !(original == now || (original - now).abs() <= slack || (original.is_nan() && now.is_nan()))
        }
        _ => original != now,
    };
    let (position, (original, now)) = original.elements.iter().zip(&now.elements).enumerate().find(differs)?;
    Some(format!("had {original} at element {position}, and now has {now}"))
}

impl Observer for Validator {
    fn allows_skipped_rejections(&self) -> bool {
        true
    }

    fn before_step(&mut self, run: &mut Interpreter, _: &PlannedStep) -> Result {
        if !std::mem::replace(&mut self.has_started, true) {
            let functions = run.ir.pre_order(run.root()).into_iter().filter_map(|op| run.ir.cast::<Func>(op));
            functions
                .filter(|function| run.ir.children(function.0).next().is_some())
                .for_each(|function| self.remember(run.ir, function));
        }
        Ok(())
    }

    fn after_step(&mut self, run: &mut Interpreter, report: &mut StepReport) -> Result {
        let (ir, Some(watch)) = (&*run.ir, report.watch) else { return Ok(()) };
        if ir.interface::<ChangesSignature>(report.step.op).is_some() {
            let changed = ir.results(report.step.op).last().map(|&handle| run.ops(handle)).unwrap_or_default();
            changed.into_iter().filter_map(|op| ir.cast(op)).for_each(|function| self.remember(ir, function));
        }
        let subjects =
            ir.changes(watch).iter().filter_map(|change| ir.subject_of(change)).filter(|&op| ir.contains_op(op));
        for op in subjects.clone().filter(|&op| !ir.is::<Func>(op) && ir.symbol_name(op).is_some()) {
            if self.originals.contains_key(&path_of(ir, op)) {
                self.note_gap(ir, op, &format!("it became a `{}`", ir.name(op)), Some(report.step.loc));
            }
        }
        let mut touched: IndexSet<OpId> =
            subjects.filter_map(|op| ir.op_and_ancestors(op).find(|&outer| ir.is::<Func>(outer))).collect();
        // An invalid function has no meaning; the sanitizer reports it.
        touched.retain(|&function| ir.children(function).next().is_some() && verify(ir, function).is_empty());
        touched.iter().for_each(|&function| self.note_calls(ir, function));
        let changed = touched.len();
        self.add_callers(ir, &mut touched);
        let callers = touched.split_off(changed).into_iter().filter(|&caller| verify(ir, caller).is_empty());
        for function in touched.into_iter().chain(callers).map(Func) {
            if let Some(difference) = self.compare(ir, function, report.step.loc) {
                let message = format!("'{}' op changed what @{} computes", report.step.name, function.sym_name(ir));
                let finding = Diagnostic::error(report.step.loc, message).with_code("changed-result");
                return Err(finding.with_story(ir.loc(function.0), format!("on seeded inputs, {difference}")));
            }
        }
        Ok(())
    }
}
