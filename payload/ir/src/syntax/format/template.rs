//! Reads a format string into a tree, with fields still by name.

use crate::syntax::{is_keyword_char, is_keyword_start};

/// The fields that a directive lists. `operands` and `results` stand for all of their kind.
pub(super) type Names = Vec<&'static str>;

pub(super) enum Part {
    Space,
    HardSpace,
    Literal(&'static str),
    Field(&'static str),
    /// `name(…)`, where the name is a directive or `@hook`.
    Call(&'static str, Names),
    Attrs {
        keyword: bool,
    },
    Group {
        any_order: bool,
        then: Vec<Part>,
        otherwise: Vec<Part>,
    },
}

const DIRECTIVES: [&str; 4] = ["type", "fn-type", "semi-fn-type", "mixed"];

pub(super) fn parse(mut text: &'static str) -> Result<Vec<Part>, String> {
    let parts = sequence(&mut text)?;
    if text.is_empty() { Ok(parts) } else { Err(format!("unexpected `{text}`")) }
}

fn eat(text: &mut &'static str, prefix: &str) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

fn take(text: &mut &'static str, length: usize) -> &'static str {
    let (taken, rest) = text.split_at(length);
    *text = rest;
    taken
}

fn word_length(text: &str) -> usize {
    text.bytes().take_while(|&byte| is_keyword_char(byte) && byte != b'$').count()
}

fn until(text: &mut &'static str, close: char) -> Result<&'static str, String> {
    let (inside, rest) = text.split_once(close).ok_or_else(|| format!("`{close}` is missing"))?;
    *text = rest;
    Ok(inside)
}

fn arguments(text: &mut &'static str) -> Result<Names, String> {
    let list = if eat(text, "(") { until(text, ')')? } else { "" };
    Ok(list.split(',').map(|name| name.trim().trim_start_matches('$')).filter(|name| !name.is_empty()).collect())
}

fn group(text: &mut &'static str, close: &str) -> Result<Part, String> {
    let then = sequence(text)?;
    let otherwise = if eat(text, "|") { sequence(text)? } else { Vec::new() };
    if eat(text, close) {
        Ok(Part::Group { any_order: close == "*}", then, otherwise })
    } else {
        Err(format!("`{close}` is missing"))
    }
}

fn sequence(text: &mut &'static str) -> Result<Vec<Part>, String> {
    let mut parts = Vec::new();
    while let Some(first) = text.bytes().next().filter(|_| !["?}", "*}", "|"].iter().any(|end| text.starts_with(end))) {
        let directive =
            DIRECTIVES.iter().find(|name| text.strip_prefix(**name).is_some_and(|rest| rest.starts_with('(')));
        parts.push(match (first, directive) {
            (_, Some(name)) => Part::Call(take(text, name.len()), arguments(text)?),
            (b'@', _) => Part::Call(take(text, 1 + word_length(&text[1..])), arguments(text)?),
            _ if eat(text, " ") => Part::Space,
            _ if eat(text, "~") => Part::HardSpace,
            _ if eat(text, "${") => Part::Field(until(text, '}')?),
            _ if eat(text, "$") => Part::Field(take(text, word_length(text))),
            _ if eat(text, "`") => Part::Literal(until(text, '`')?),
            _ if eat(text, "{?") => group(text, "?}")?,
            _ if eat(text, "{*") => group(text, "*}")?,
            _ if eat(text, "keyword-attrs") => Part::Attrs { keyword: true },
            _ if eat(text, "->") => Part::Literal("->"),
            _ if is_keyword_start(first) => match take(text, word_length(text)) {
                "attrs" => Part::Attrs { keyword: false },
                keyword => Part::Literal(keyword),
            },
            _ => Part::Literal(take(text, 1)),
        });
    }
    Ok(parts)
}
