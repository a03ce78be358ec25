//! `--verify-diagnostics`: holds diagnostics against the `expected-error {{…}}` comments of their files.

use std::sync::LazyLock;

use handhold_ir::syntax::Source;
use handhold_ir::{Diagnostic, Loc, Severity};
use regex_lite::Regex;
use rustc_hash::FxHashMap;

use crate::files::Files;
use crate::render::message_with_code;

static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"expected-(error|note|remark|warning)(-re)? *(?:@([+-][0-9]+|above|below|unknown))? *\{\{(.*)\}\}\s*$";
    Regex::new(pattern).expect("the pattern is valid")
});

/// A file and a line; none for a location that has neither, which `@unknown` is for.
type Place = Option<(String, u32)>;

struct Expectation {
    written_at: Loc,
    kind: String,
    text: String,
    /// For `-re`: the text, with each `{{…}}` in it as a regular expression.
    pattern: Option<Regex>,
    is_met: bool,
}

impl Expectation {
    fn fits(&self, kind: &str, message: &str) -> bool {
        self.kind == kind
            && self.pattern.as_ref().map_or_else(|| message.contains(&self.text), |it| it.is_match(message))
    }
}

#[derive(Default)]
pub struct Expectations {
    all: Vec<Expectation>,
    /// Positions in `all`, by the place that each is for.
    by_place: FxHashMap<Place, Vec<usize>>,
    scanned: Vec<String>,
    errors: Vec<Diagnostic>,
    /// Diagnostics that no comment mentions are let through.
    only_expected: bool,
}

fn compile(text: &str) -> Result<Regex, regex_lite::Error> {
    let mut parts = text.split("{{");
    let head = regex_lite::escape(parts.next().unwrap_or_default());
    let rest = parts.map(|part| part.split_once("}}").unwrap_or((part, "")));
    Regex::new(
        &rest.fold(head, |pattern, (regex, literal)| format!("{pattern}({regex}){}", regex_lite::escape(literal))),
    )
}

impl Expectations {
    pub fn new(source: Source, only_expected: bool) -> Expectations {
        let mut expectations = Expectations { only_expected, ..Expectations::default() };
        expectations.scan(source);
        expectations
    }

    fn scan(&mut self, source: Source) {
        self.scanned.push(source.name.to_owned());
        // `@above` and `@below` are for the nearest lines that have no expectation themselves.
        let (file, mut last_plain_line, mut awaiting) = (Loc::file(source.name), 0, Vec::new());
        let place = |line: u32| (source.name.to_owned(), line);
        for (line, text) in (source.first_line..).zip(source.text.lines()) {
            let Some(found) = text.contains("expected-").then(|| COMMENT.captures(text)).flatten() else {
                last_plain_line = line;
                awaiting.drain(..).for_each(|index| self.aim(index, Some(place(line))));
                continue;
            };
            let index = self.all.len();
            match found.get(3).map_or("+0", |designator| designator.as_str()) {
                "above" => self.aim(index, Some(place(last_plain_line))),
                "below" => awaiting.push(index),
                offset => self.aim(index, offset.parse().ok().map(|offset| place(line.saturating_add_signed(offset)))),
            }
            let written_at = file.at(line, found.get(0).map_or(0, |all| all.start()) as u32 + 1);
            let invalid = |error| self.errors.push(Diagnostic::error(written_at, format!("invalid regex: {error}")));
            let pattern = found.get(2).and_then(|_| compile(&found[4]).map_err(invalid).ok());
            let (kind, text) = (found[1].to_owned(), found[4].to_owned());
            self.all.push(Expectation { written_at, kind, text, pattern, is_met: false });
        }
    }

    fn aim(&mut self, index: usize, place: Place) {
        self.by_place.entry(place).or_default().push(index);
    }

    pub fn observe(&mut self, diagnostic: &Diagnostic, files: &Files) {
        // A warning that only Handhold gives must not fail a test that was written for `mlir-opt`.
        let is_optional =
            diagnostic.severity == Severity::Warning && diagnostic.code.is_some_and(|code| code != "wrong-annotation");
        let headline = (diagnostic.loc, diagnostic.severity.to_string(), message_with_code(diagnostic));
        let notes = diagnostic.notes.iter().map(|note| (note.loc, "note".to_owned(), note.message.clone()));
        for (loc, kind, message) in std::iter::once(headline).chain(notes) {
            if !self.meet(loc, &kind, &message, files) && !is_optional && !self.only_expected {
                self.errors.push(Diagnostic::error(loc, format!("unexpected {kind}: {message}")));
            }
        }
    }

    /// Whether the diagnostic was expected. A file is scanned when the first diagnostic points into it.
    fn meet(&mut self, loc: Loc, kind: &str, message: &str, files: &Files) -> bool {
        let place = loc.position().map(|(file, line, _)| (file.to_string(), line));
        if let Some(file) =
            place.as_ref().filter(|(name, _)| !self.scanned.contains(name)).and_then(|(name, _)| files.get(name))
        {
            self.scan(file.whole());
        }
        let here = self.by_place.get(&place).into_iter().flatten().copied();
        // Of several that fit, the first that is still unmet.
        let fitting = here.filter(|&index| self.all[index].fits(kind, message));
        let Some(index) = fitting.min_by_key(|&index| (self.all[index].is_met, index)) else { return false };
        self.all[index].is_met = true;
        true
    }

    /// The diagnostics that were not expected, then the expectations that were not met.
    pub fn into_errors(self) -> impl Iterator<Item = Diagnostic> {
        let unmet = self.all.into_iter().filter(|expected| !expected.is_met).map(
            |Expectation { written_at, kind, text, .. }| {
                Diagnostic::error(written_at, format!("expected {kind} \"{text}\" was not produced"))
            },
        );
        self.errors.into_iter().chain(unmet)
    }
}
