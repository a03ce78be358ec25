//! The findings that a team has accepted for now. One is known by its file, its code and the text of its line, so it
//! stays known when lines move.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use handhold_ir::Diagnostic;
use serde::{Deserialize, Serialize};

use super::resolve;
use crate::files::{File, Files, write_output};
use crate::status::Abort;

const VERSION: u32 = 1;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Known {
    /// From the baseline's folder, so that it does not matter where the command runs.
    file: PathBuf,
    code: String,
    severity: String,
    text: String,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    findings: Vec<Known>,
}

fn identify(finding: &Diagnostic, files: &Files, baseline: &Path) -> Known {
    let file = resolve(Path::new(finding.loc.position().map_or("", |(file, ..)| file.as_str())));
    let folder = resolve(baseline.parent().unwrap_or(Path::new("")));
    let text = files.line_at(finding.loc).unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
    let file = pathdiff::diff_paths(&file, folder).unwrap_or(file);
    Known { file, code: finding.code.unwrap_or_default().to_owned(), severity: finding.severity.to_string(), text }
}

pub fn write(path: &Path, findings: &[Diagnostic], files: &Files) -> Result<(), Abort> {
    let mut findings: Vec<Known> = findings.iter().map(|finding| identify(finding, files, path)).collect();
    findings.sort();
    let text = serde_json::to_string_pretty(&Stored { version: VERSION, findings })
        .map_err(|error| Abort::io("write", path, error))?;
    write_output(Some(path), &(text + "\n"))
}

/// Drops the findings that the baseline at `path` has, each as often as it has it. Returns how many that was.
pub fn drop_known(path: &Path, findings: &mut Vec<Diagnostic>, files: &Files) -> Result<usize, Abort> {
    let text = File::read(path)?.map_err(Abort::usage)?.text;
    let stored: Stored = serde_json::from_str(&text).map_err(|error| Abort::io("read the baseline", path, error))?;
    if stored.version != VERSION {
        let problem = format!("it has version {}, not {VERSION}", stored.version);
        return Err(Abort::io("read the baseline", path, problem));
    }
    let mut left: BTreeMap<Known, usize> = BTreeMap::new();
    stored.findings.into_iter().for_each(|known| *left.entry(known).or_default() += 1);
    let count = findings.len();
    findings.retain(|finding| {
        left.get_mut(&identify(finding, files, path)).filter(|left| **left > 0).map(|left| *left -= 1).is_none()
    });
    Ok(count - findings.len())
}
