//! Ops that break tracking on purpose, and the target that injects one.

use handhold::Checks;
use handhold::dialects::arith;
use handhold::interp::types::OP_HANDLE;
use handhold::interp::{Interpreter, Observer, Outcome, PlannedStep, Produced, Step, nothing};
use handhold::ir::{Attr, Dialect, Ir, Loc, Mapping, Op, OpId, OpState, Point, Result, Rewriter, Traits, ValueId, ops};

use crate::case::Case;
use crate::choices::Choices;
use crate::scripts::Style;
use crate::{Counterexample, Fuzzer};

pub(crate) static DIALECT: Dialect = Dialect { ops: &[OPS], ..Dialect::new("transform") };

ops! {
    DropNotice = "transform.fault.drop_notice" [.with(&Step::writes_each(|run, _, target| each_victim(run, target, swap_silently)))],
    FalseEffect = "transform.fault.false_effect" [.with(&Step::reads_each(|run, _, target| each_victim(run, target, touch)))],
    Rename = "transform.fault.rename" [.with(&Step::writes_each(|run, _, target| each_victim(run, target, rename)))],
    Misplace = "transform.fault.misplace" [.with(&Step::writes_each(|run, _, target| each_victim(run, target, misplace)))],
    /// Sound by itself. After a silent erasure, its copies take the freed slots under the same names.
    Refill = "transform.fault.refill" [.with(&Step::writes_each(|run, _, target| each_victim(run, target, refill)))]
    { target: operand(OP_HANDLE) } [.format(" $target attrs : type($target)")]
}

pub(crate) const VICTIMS: [&str; 2] = ["arith.addf", "arith.addi"];

fn each_victim(run: &mut Interpreter, target: OpId, harm: fn(&mut Rewriter, OpId)) -> Outcome<Produced> {
    let rewriter = &mut run.rewriter();
    for op in rewriter.post_order(target) {
        if VICTIMS.contains(&rewriter.name(op)) {
            rewriter.focus(op);
            harm(rewriter, op);
        }
    }
    nothing()
}

fn swap_silently(rewriter: &mut Rewriter, op: OpId) {
    let copy = rewriter.clone_op(op, &mut Mapping::default());
    let (old, new) = (rewriter.results(op)[0], rewriter.results(copy)[0]);
    rewriter.replace_uses(old, new);
    rewriter.raw_erase(op);
}

fn touch(rewriter: &mut Rewriter, op: OpId) {
    let times = rewriter.attr(op, "touched").and_then(Attr::as_int).unwrap_or(0);
    rewriter.set_attr(op, "touched", Attr::i64(times + 1));
}

fn rename(rewriter: &mut Rewriter, op: OpId) {
    let def = if rewriter.is::<arith::AddF>(op) { arith::SubF::def() } else { arith::SubI::def() };
    rewriter.raw_rename(op, def);
}

fn misplace(rewriter: &mut Rewriter, op: OpId) {
    let last = |ir: &Ir| ir.last_op(ir.parent_block(op)?).filter(|&last| ir.has(last, Traits::TERMINATOR));
    last(rewriter).into_iter().for_each(|terminator| rewriter.move_op(op, Point::Before(terminator)));
}

fn refill(rewriter: &mut Rewriter, op: OpId) {
    rewriter.clone_op(op, &mut Mapping::default());
}

/// Notes whether the step at `fault` began with something in the watched handle.
struct Trigger {
    fault: Loc,
    watched: ValueId,
    is_hit: bool,
}

impl Observer for Trigger {
    fn before_step(&mut self, run: &mut Interpreter, step: &PlannedStep) -> Result {
        self.is_hit |= step.loc == self.fault && !run.contents(self.watched).is_empty();
        Ok(())
    }
}

pub(crate) fn check(fuzzer: &Fuzzer, choices: &mut Choices) -> Result<(), Counterexample> {
    let fault = choices.one_of([DropNotice::def(), FalseEffect::def(), Rename::def()]);
    let reuses_slots = choices.chance(50);
    // Whether the watched handle is the faulty step's own operand.
    let is_own = choices.chance(30);
    let checks = if choices.chance(25) && fault != FalseEffect::def() { Checks::Basic } else { Checks::Full };
    let mut trigger = None;
    let generated = Case::generate(fuzzer, choices, Style::default(), |writer| {
        let count = writer.choices.below(4);
        writer.main_steps(count);
        let victim = writer.choices.one_of(VICTIMS);
        let (functions, watched) = (writer.find(Some("func.func")), writer.find(Some(victim)));
        let mut add = |def, target| {
            let (mut state, loc) = (OpState::new(def, Loc::UNKNOWN), writer.next_line());
            state.set_operands(0, &[target]);
            state.create(&mut writer.rewriter).map_or(Loc::UNKNOWN, |_| loc)
        };
        trigger = Some(Trigger { fault: add(fault, if is_own { watched } else { functions }), watched, is_hit: false });
        if reuses_slots {
            add(Refill::def(), functions);
        }
        writer.make_use_of(watched);
    });
    let Some((mut case, mut trigger)) = generated.zip(trigger) else { return Ok(()) };
    case.checks = checks;
    let said = case.run(&mut trigger)?;
    let expected = match () {
        () if !trigger.is_hit => return Ok(()),
        () if fault == FalseEffect::def() => "undeclared-write",
        () if fault == Rename::def() => "op-name-mismatch",
        () if checks == Checks::Basic => "dangling-handle",
        () if is_own => "undeclared-consume",
        () => "untracked-erase",
    };
    let names_step = said
        .errors
        .first()
        .is_some_and(|error| error.loc == trigger.fault || error.story.iter().any(|part| part.loc == trigger.fault));
    if said.code() != Some(expected) || !names_step {
        return Err(case.fails(format!(
            "expected {expected} for `{}`, but got {:?}",
            fault.name,
            said.errors.first().map(ToString::to_string)
        )));
    }
    fuzzer.statistics().faults += 1;
    Ok(())
}
