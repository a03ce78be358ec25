//! Diagnostics as one document for a machine: JSON, SARIF or JUnit XML.

use std::collections::BTreeMap;

use handhold_ir::{Diagnostic, Loc, Severity};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use quick_xml::escape::escape;
use serde_json::{Value, json};

use super::{Coverage, narrative, plain, visible};
use crate::files::Files;

/// Raised when a field of the JSON changes its meaning or goes.
const JSON_VERSION: u32 = 1;

const NOT_IN_URI_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn json(diagnostics: &[Diagnostic], coverage: &Coverage) -> String {
    let place = |loc: Loc| {
        loc.position().map(|(file, line, column)| json!({"file": file.as_str(), "line": line, "column": column}))
    };
    let finding = |diagnostic: &Diagnostic| {
        let story: Vec<Value> =
            narrative(diagnostic).map(|part| json!({"location": place(part.loc), "message": part.message})).collect();
        json!({
            "severity": match diagnostic.severity {
                Severity::Unsupported => "unsupported".to_owned(),
                other => other.to_string(),
            },
            "code": diagnostic.code,
            "message": diagnostic.message,
            "location": place(diagnostic.loc),
            "story": story,
            "help": diagnostic.help,
        })
    };
    let findings: Vec<Value> = diagnostics.iter().map(finding).collect();
    format!("{:#}\n", json!({"version": JSON_VERSION, "findings": findings, "coverage": coverage}))
}

fn sarif_location(loc: Loc, files: &Files) -> Option<Value> {
    let (file, line, column) = loc.position().filter(|&(_, line, _)| line > 0)?;
    // Our columns count bytes.
    let before = files.line_at(loc).and_then(|text| text.get(..(column as usize).saturating_sub(1)));
    let column = before.map_or(column.max(1) as usize, |before| before.encode_utf16().count() + 1);
    let uri = utf8_percent_encode(file.trim_start_matches("./"), NOT_IN_URI_PATHS).to_string();
    Some(json!({"artifactLocation": {"uri": uri}, "region": {"startLine": line, "startColumn": column}}))
}

pub fn sarif(diagnostics: &[Diagnostic], files: &Files, coverage: &Coverage) -> String {
    // Brackets would start a link in a SARIF message.
    let message = |text: &str| json!({"text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")});
    let result = |diagnostic: &Diagnostic| {
        let related = narrative(diagnostic).enumerate().filter_map(|(id, part)| {
            let place = sarif_location(part.loc, files)?;
            Some(json!({"id": id, "physicalLocation": place, "message": message(&part.message)}))
        });
        json!({
            "ruleId": diagnostic.code.unwrap_or("handhold"),
            "level": match diagnostic.severity {
                Severity::Remark => "note".to_owned(),
                other => other.to_string(),
            },
            "message": message(&diagnostic.message),
            "locations":
                Vec::from_iter(sarif_location(diagnostic.loc, files).map(|place| json!({"physicalLocation": place}))),
            "relatedLocations": Vec::from_iter(related),
        })
    };
    let rules = coverage.codes.iter().map(|code| {
        let help = json!({"text": code.page, "markdown": code.page});
        json!({"id": code.name, "shortDescription": {"text": code.summary()}, "help": help})
    });
    let run = json!({
        "tool": {"driver": {"name": "handhold", "version": env!("CARGO_PKG_VERSION"), "rules": Vec::from_iter(rules)}},
        "columnKind": "utf16CodeUnits",
        "results": Vec::from_iter(diagnostics.iter().map(result)),
        "properties": {"coverage": coverage},
    });
    format!(
        "{:#}\n",
        json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})
    )
}

pub fn junit(diagnostics: &[Diagnostic], files: &Files, coverage: &Coverage) -> String {
    let mut by_file: BTreeMap<&str, Vec<&Diagnostic>> =
        coverage.files.iter().map(|file| (file.as_str(), Vec::new())).collect();
    for diagnostic in diagnostics {
        by_file
            .entry(diagnostic.loc.position().map_or("handhold", |(file, ..)| file.as_str()))
            .or_default()
            .push(diagnostic);
    }
    let (mut cases, mut failures) = (String::new(), 0);
    for (file, diagnostics) in &by_file {
        let text: String = diagnostics.iter().map(|diagnostic| plain::render(diagnostic, files)).collect();
        let skipped = coverage.not_run.iter().find(|(name, _)| name == file);
        let body = match (diagnostics.iter().find(|diagnostic| diagnostic.severity >= Severity::Error), skipped) {
            (Some(error), _) => {
                failures += 1;
                let (message, kind) = (visible(&error.message), error.code.unwrap_or("error"));
                format!(r#"<failure message="{}" type="{kind}">{}</failure>"#, escape(message), escape(text))
            }
            (None, Some((_, reason))) => format!(r#"<skipped message="{}"/>"#, escape(visible(reason))),
            (None, None) => format!("<system-out>{}</system-out>", escape(text)),
        };
        cases +=
            &format!("    <testcase classname=\"handhold\" name=\"{}\">{body}</testcase>\n", escape(visible(file)));
    }
    let suite = format!(r#"<testsuite name="handhold" tests="{}" failures="{failures}">"#, by_file.len());
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  {suite}\n{cases}  </testsuite>\n</testsuites>\n"
    )
}
