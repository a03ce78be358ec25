//! `--report`: one page that holds a run. `report.js` says how it reads this data.

use std::collections::BTreeMap;

use handhold_interp::short_name;
use handhold_ir::syntax::Line;
use handhold_ir::{Diagnostic, Loc, OpId};
use serde::Serialize;
use slotmap::Key;

use super::history::Splice;
use super::recorder::{Lifeline, Mention, Record, Recorder};
use crate::files::Files;
use crate::render::{Coverage, Format};
use crate::status::Status;

type Place = Option<(String, u32)>;
/// Where, how many items went, and what came.
type Edit<T> = (usize, usize, Vec<T>);
/// Its lifeline, its size, and whether the step consumed it.
type Handle = (usize, usize, bool);

#[derive(Serialize)]
struct Step<'a> {
    name: &'a str,
    place: Place,
    inputs: Vec<Handle>,
    outputs: Vec<Handle>,
    micros: u128,
    failure: Option<&'a str>,
    parts: Vec<(u64, Edit<(&'a str, u64)>)>,
    order: Option<Edit<u64>>,
}

#[derive(Serialize)]
struct Life<'a> {
    name: &'a str,
    contents: Vec<(usize, Vec<u64>)>,
    stale: Option<usize>,
}

#[derive(Serialize)]
struct Finding {
    title: String,
    text: String,
    step: usize,
}

#[derive(Serialize)]
struct Run<'a> {
    files: BTreeMap<&'a str, &'a str>,
    steps: Vec<Step<'a>>,
    lives: Vec<Life<'a>>,
    findings: Vec<Finding>,
}

/// Never 0, and small enough for JavaScript until one slot has been used a million times.
fn number(op: &OpId) -> u64 {
    op.data().as_ffi() - (1 << 32) + 1
}

fn place(loc: Loc) -> Place {
    loc.position().map(|(file, line, _)| (file.to_string(), line))
}

fn edit<'a, T, U>(splice: &'a Splice<T>, show: impl Fn(&'a T) -> U) -> Edit<U> {
    (splice.at, splice.removed.len(), splice.added.iter().map(show).collect())
}

fn step(record: &Record) -> Step<'_> {
    let handles = |mentions: &[Mention]| mentions.iter().map(|it| (it.life, it.size, it.is_consumed)).collect();
    fn line((text, op): &Line) -> (&str, u64) {
        (text, op.as_ref().map_or(0, number))
    }
    Step {
        name: short_name(record.name),
        place: record.loc.and_then(place),
        inputs: handles(&record.inputs),
        outputs: handles(&record.outputs),
        micros: record.time.as_micros(),
        failure: record.failure.as_deref(),
        parts: record.delta.parts.iter().map(|(part, splice)| (number(part), edit(splice, line))).collect(),
        order: record.delta.order.as_ref().map(|order| edit(order, number)),
    }
}

fn life(lifeline: &Lifeline) -> Life<'_> {
    let contents = lifeline.contents.iter().map(|(from, ops)| (*from, ops.iter().map(number).collect())).collect();
    Life { name: &lifeline.name, contents, stale: lifeline.stale_from }
}

/// The page for a run, which may have failed before its first step.
pub fn page(recorder: &Recorder, findings: &[Diagnostic], files: &Files) -> String {
    let start = Record { name: "start", ..Record::default() };
    let mut steps: Vec<Step> =
        recorder.records.iter().chain(recorder.records.is_empty().then_some(&start)).map(step).collect();
    let mut last_at: BTreeMap<Place, usize> =
        steps.iter().enumerate().map(|(index, step)| (step.place.clone(), index)).collect();
    let finding = |diagnostic: &Diagnostic| {
        let place = place(diagnostic.loc);
        // A step that is refused has no record: it would have come next.
        if Status::of(diagnostic) != Status::Fine && steps.last().is_some_and(|last| last.place != place) {
            last_at.insert(place.clone(), steps.len());
            steps.push(Step { name: "stopped", place: place.clone(), ..step(&start) });
        }
        let text = Format::default().render(std::slice::from_ref(diagnostic), files, &Coverage::default(), false);
        let step = last_at.get(&place).copied().unwrap_or(steps.len() - 1);
        let (title, text) = text.split_once('\n').unwrap_or((&text, ""));
        Finding { title: title.to_owned(), text: text.to_owned(), step }
    };
    let findings = findings.iter().map(finding).collect();
    let scripts = last_at.keys().flatten().filter_map(|(name, _)| files.get(name));
    let files = scripts.map(|file| (file.name.as_str(), file.text.as_str())).collect();
    let run = Run { files, steps, lives: recorder.lifelines.iter().map(life).collect(), findings };
    // With no `<` in it, the data cannot end its element.
    let data = serde_json::to_string(&run).unwrap_or_default().replace('<', "\\u003c");
    format!(
        include_str!("report.html"),
        style = include_str!("report.css"),
        script = include_str!("report.js"),
        data = data
    )
}
