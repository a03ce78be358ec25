//! Diagnostics for a person: the headline, then the story, each part of it on its source line.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use handhold_ir::{Diagnostic, Loc, Note, Severity};

use super::{narrative, visible};
use crate::files::Files;

/// The token that starts at `column`.
fn token_at(line: &str, column: u32) -> Range<usize> {
    let start = (0..=(column as usize).saturating_sub(1)).rev().find(|&at| line.is_char_boundary(at)).unwrap_or(0);
    let is_part = |character: char| character.is_alphanumeric() || "_.%@\"$#".contains(character);
    start..line[start..].find(|character| !is_part(character)).map_or(line.len(), |length| start + length)
}

fn located<'a>(files: &'a Files, loc: Loc, kind: AnnotationKind, label: &str) -> Vec<Element<'a>> {
    let label = Some(visible(label)).filter(|label| !label.is_empty());
    let note = |label: String| Element::from(Level::NOTE.message(label));
    let Some((file, line, column)) = loc.position() else { return label.map(note).into_iter().collect() };
    let Some(text) = files.line_at(loc) else {
        let origin = Origin::path(visible(&file));
        let origin = if line == 0 { origin } else { origin.line(line as usize).char_column(column as usize) };
        return std::iter::once(origin.into()).chain(label.map(note)).collect();
    };
    let snippet = Snippet::source(text).line_start(line as usize).path(visible(&file));
    vec![snippet.annotation(kind.span(token_at(text, column)).label(label)).into()]
}

pub fn render(diagnostic: &Diagnostic, files: &Files, is_coloured: bool) -> String {
    let level = match diagnostic.severity {
        Severity::Remark => Level::NOTE.with_name("remark"),
        Severity::Warning => Level::WARNING,
        Severity::Error | Severity::Unsupported => Level::ERROR,
    };
    let title = level.primary_title(visible(&diagnostic.message));
    let title = if let Some(code) = diagnostic.code { title.id(code) } else { title };
    let mut parts = narrative(diagnostic).peekable();
    let label = parts.next_if(|part| part.loc == diagnostic.loc).map_or("", |part| &part.message);
    let mut group = Group::with_title(title).elements(located(files, diagnostic.loc, AnnotationKind::Primary, label));
    let mut last_quoted = diagnostic.loc;
    for Note { loc, message } in parts {
        // A part about the place that was just quoted does not quote it again.
        let place = if std::mem::replace(&mut last_quoted, *loc) == *loc { Loc::UNKNOWN } else { *loc };
        group = group.elements(located(files, place, AnnotationKind::Context, message));
    }
    let group = group.elements(diagnostic.help.iter().map(|help| Level::HELP.message(visible(help))));
    let renderer = if is_coloured { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[group]) + "\n\n"
}
