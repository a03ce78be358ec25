//! `--stats`: where the time went, and which patterns and matchers hit.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use handhold_interp::ops::callable::NamedSequence;
use handhold_interp::{Failure, Interpreter, Observer, PlannedStep, StepReport};
use handhold_ir::{Change, Loc, OpId, Result};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::render::visible;

#[derive(Default)]
struct Kind {
    runs: u64,
    /// Without that of the steps inside.
    time: Duration,
}

struct Rejection {
    count: u64,
    predicate: &'static str,
    example: String,
}

#[derive(Default)]
struct Matcher {
    tries: u64,
    hits: u64,
    rejections: FxHashMap<Loc, Rejection>,
}

#[derive(Default)]
pub struct Statistics {
    steps: BTreeMap<&'static str, Kind>,
    patterns: BTreeMap<&'static str, u64>,
    matchers: BTreeMap<String, Matcher>,
    /// For each running step: when it began, and the time of the steps inside it.
    open: Vec<(Instant, Duration)>,
    /// The innermost of the steps that are failing now, and the payload op that it was given.
    first_to_fail: Option<(&'static str, Loc, Option<OpId>)>,
}

impl Matcher {
    /// Of a matcher that never hit, the predicate that turned down the most.
    fn obstacle(&self) -> Option<(&Loc, &Rejection)> {
        self.rejections.iter().filter(|_| self.hits == 0).max_by_key(|(loc, rejection)| (rejection.count, loc.line()))
    }
}

impl Statistics {
    pub fn json(&self) -> String {
        let step = |kind: &Kind| json!({"runs": kind.runs, "seconds": kind.time.as_secs_f64()});
        let matcher = |matcher: &Matcher| {
            let obstacle = matcher.obstacle().map(|(loc, Rejection { count, predicate, example })| {
                json!({"predicate": predicate, "line": loc.line(), "count": count, "example": example})
            });
            json!({"tries": matcher.tries, "hits": matcher.hits, "rejected_by": obstacle})
        };
        let steps: Value = self.steps.iter().map(|(&name, kind)| (name, step(kind))).collect();
        let matchers: Value = self.matchers.iter().map(|(name, counts)| (name.as_str(), matcher(counts))).collect();
        format!("{:#}\n", json!({"steps": steps, "patterns": self.patterns, "matchers": matchers}))
    }

    pub fn table(&self) -> String {
        let mut steps = Vec::from_iter(&self.steps);
        steps.sort_by_key(|(_, kind)| std::cmp::Reverse(kind.time));
        let mut lines = vec![format!("{:>9} {:>10}  step", "runs", "time")];
        lines.extend(steps.iter().map(|(name, kind)| format!("{:9} {:>10.1?}  {name}", kind.runs, kind.time)));
        lines.extend((!self.patterns.is_empty()).then(|| format!("\n{:>9}  pattern", "hits")));
        lines.extend(self.patterns.iter().map(|(name, hits)| format!("{hits:9}  {name}")));
        lines.extend((!self.matchers.is_empty()).then(|| format!("\n{:>9} {:>10}  matcher", "hits", "tries")));
        for (name, matcher) in &self.matchers {
            lines.push(visible(&format!("{:9} {:10}  @{name}", matcher.hits, matcher.tries)));
            lines.extend(matcher.obstacle().map(|(loc, Rejection { count, predicate, example })| {
                visible(&format!("{:22}{predicate} at line {} turned down {count}, such as {example}", "", loc.line()))
            }));
        }
        lines.join("\n") + "\n"
    }
}

impl Observer for Statistics {
    fn before_step(&mut self, _: &mut Interpreter, _: &PlannedStep) -> Result {
        self.open.push((Instant::now(), Duration::ZERO));
        self.first_to_fail = None;
        Ok(())
    }

    fn after_step(&mut self, run: &mut Interpreter, report: &mut StepReport) -> Result {
        let Some((start, inside)) = self.open.pop() else { return Ok(()) };
        let (time, kind) = (start.elapsed(), self.steps.entry(report.step.name).or_default());
        kind.runs += 1;
        kind.time += time.saturating_sub(inside);
        self.open.last_mut().into_iter().for_each(|(_, inside)| *inside += time);
        for change in report.watch.map_or(&[][..], |watch| run.ir.changes(watch)) {
            if let Change::Rewrote(pattern) = change {
                *self.patterns.entry(pattern).or_default() += 1;
            }
        }
        if report.failure.is_some() {
            let subject = run
                .ir
                .operands(report.step.op)
                .first()
                .and_then(|&handle| run.contents(handle).entities().next()?.op());
            self.first_to_fail.get_or_insert((report.step.name, report.step.loc, subject));
        }
        Ok(())
    }

    fn after_matcher(&mut self, run: &mut Interpreter, matcher: OpId, rejection: Option<&Failure>) {
        let counts = self.matchers.entry(NamedSequence(matcher).sym_name(run.ir).to_owned()).or_default();
        counts.tries += 1;
        counts.hits += u64::from(rejection.is_none());
        let Some((failure, (predicate, loc, subject))) = rejection.zip(self.first_to_fail.take()) else { return };
        let first = || {
            let subject = subject.filter(|&op| run.ir.contains_op(op));
            let place = subject.map(|op| format!("{} at line {}: ", run.ir.name(op), run.ir.loc(op).line()));
            Rejection { count: 0, predicate, example: place.unwrap_or_default() + &failure.diagnostic().message }
        };
        counts.rejections.entry(loc).or_insert_with(first).count += 1;
    }
}
