//! `--stop-after`: ends the run at a line, and describes the live handles.

use handhold_interp::{Entity, Handle, Interpreter, Observer, StepReport};
use handhold_ir::{Diagnostic, Loc, Result};

use super::listing::bare_name;
use crate::render::visible;

const LISTED_ENTRIES: usize = 20;

pub struct StopAfter {
    line: u32,
    /// Where the entry point is; a library has lines with the same numbers.
    script: Loc,
    /// As comments, once the line has run.
    pub handles: Option<String>,
}

impl StopAfter {
    pub fn new(line: u32, script: Loc) -> StopAfter {
        StopAfter { line, script, handles: None }
    }
}

fn describe(run: &Interpreter, handle: &Handle) -> Option<(u32, String)> {
    let (value, size) = (handle.value?, handle.contents.len());
    let entry = |entity: Entity| match (entity.op(), entity.param()) {
        (_, Some(param)) => param.to_string(),
        _ if !entity.exists(run.ir) => "erased".to_owned(),
        (op, _) => match (op.map_or("a value", |op| run.ir.name(op)), entity.loc(run.ir).line()) {
            (what, 0) => what.to_owned(),
            (what, line) => format!("{what} (line {line})"),
        },
    };
    let entries = handle
        .contents
        .entities()
        .take(LISTED_ENTRIES)
        .map(entry)
        .chain((size > LISTED_ENTRIES).then(|| "…".to_owned()));
    let contents =
        if handle.contents.stale.is_some() { "stale".to_owned() } else { Vec::from_iter(entries).join(", ") };
    let text = visible(&format!("{}[{size}]: {contents}", bare_name(run.ir, value)));
    Some((run.ir.value_loc(value).line(), format!("// {text}\n")))
}

impl Observer for StopAfter {
    fn after_step(&mut self, run: &mut Interpreter, report: &mut StepReport) -> Result {
        let (loc, file) = (report.step.loc, |loc: Loc| loc.position().map(|(file, ..)| file));
        if loc.line() != self.line || file(loc) != file(self.script) || report.failure.is_some() {
            return Ok(());
        }
        let mut handles: Vec<_> = run.handles().filter_map(|(_, handle)| describe(run, handle)).collect();
        handles.sort();
        let listed: String = handles.into_iter().map(|(_, text)| text).collect();
        self.handles = Some(format!("// Handles after line {}:\n{listed}", self.line));
        Err(Diagnostic::error(loc, "stopped as asked"))
    }
}
