//! `file:line:col: severity: text` lines, as `mlir-opt` and compilers write them.

use handhold_ir::{Diagnostic, Loc, Severity};

use super::{message_with_code, narrative, visible};
use crate::files::Files;

/// A longer line, such as one of dense weights, is not quoted.
const LONGEST_QUOTED: usize = 1000;

fn line(loc: Loc, kind: impl std::fmt::Display, message: &str) -> String {
    let place =
        loc.position().map_or("<unknown>:0".to_owned(), |(file, line, column)| format!("{file}:{line}:{column}"));
    visible(&format!("{place}: {kind}: {message}")) + "\n"
}

/// One line: `file:line:col: severity: text [code]`.
pub fn headline(diagnostic: &Diagnostic) -> String {
    line(diagnostic.loc, diagnostic.severity, &message_with_code(diagnostic))
}

fn quote(files: &Files, loc: Loc) -> String {
    let Some((text, (_, _, column))) =
        files.line_at(loc).filter(|text| text.len() <= LONGEST_QUOTED).zip(loc.position())
    else {
        return String::new();
    };
    let before = text.get(..(column as usize).saturating_sub(1)).unwrap_or(text);
    let indent: String = visible(before).chars().map(|character| if character == '\t' { '\t' } else { ' ' }).collect();
    format!("{}\n{indent}^\n", visible(text))
}

/// The headline and the notes, each with its source line, then the story and the advice as `help` lines.
pub fn render(diagnostic: &Diagnostic, files: &Files) -> String {
    let mut text = headline(diagnostic) + &quote(files, diagnostic.loc);
    text.extend(diagnostic.notes.iter().map(|note| line(note.loc, "note", &note.message) + &quote(files, note.loc)));
    text.extend(diagnostic.story.iter().map(|part| line(part.loc, "help", &part.message)));
    text.extend(diagnostic.help.iter().map(|help| line(diagnostic.loc, "help", help)));
    text
}

/// `::error file=…,line=…::text`, which GitHub Actions shows on the line.
pub fn workflow_command(diagnostic: &Diagnostic) -> String {
    let data = |text: &str| visible(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let level =
        if diagnostic.severity == Severity::Remark { "notice".to_owned() } else { diagnostic.severity.to_string() };
    let place = diagnostic
        .loc
        .position()
        .map(|(file, line, column)| format!("file={},line={line},col={column},", property(&file)));
    let story = narrative(diagnostic).map(|part| format!("line {}: {}", part.loc.line(), part.message));
    let lines = std::iter::once(diagnostic.message.clone())
        .chain(story)
        .chain(diagnostic.help.iter().map(|help| format!("help: {help}")));
    let message = lines.map(|line| data(&line)).collect::<Vec<_>>().join("%0A");
    format!("::{level} {}title={}::{message}\n", place.unwrap_or_default(), diagnostic.code.unwrap_or("handhold"))
}
