//! `file:line:col: severity: text` lines, as `mlir-opt` and compilers write them.

use handhold_ir::{Diagnostic, Loc};

use super::visible;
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
    let code = diagnostic.code.map(|code| format!(" [{code}]")).unwrap_or_default();
    line(diagnostic.loc, diagnostic.severity, &format!("{}{code}", diagnostic.message))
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
