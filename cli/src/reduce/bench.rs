//! Decides whether a text still shows what is being looked for, by running a program on it.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use crate::process::{Finished, run_bounded};
use crate::status::{Abort, Status};

/// The commands whose findings are looked for, in this order.
const FINDERS: [&[&str]; 3] = [&["run"], &["run", "--validate"], &["check"]];

/// What a smaller file must still do.
pub enum Goal<'a> {
    Test(&'a str),
    Finding(&'static [&'static str], Finding),
}

/// What makes two findings the same, in files whose lines and names differ.
#[derive(PartialEq)]
pub struct Finding {
    is_error: bool,
    code: Option<String>,
    wording: String,
}

impl Finding {
    fn from_json(finding: &Value) -> Finding {
        let is_plain = |word: &&str| !word.contains(|letter: char| letter.is_ascii_digit() || "%@".contains(letter));
        let words = finding["message"].as_str().unwrap_or_default().split(' ').filter(is_plain);
        Finding {
            is_error: finding["severity"] == "error" || finding["severity"] == "unsupported",
            code: finding["code"].as_str().map(str::to_owned),
            wording: Vec::from_iter(words).join(" "),
        }
    }

    pub fn name(&self) -> &str {
        self.code.as_ref().unwrap_or(&self.wording)
    }
}

/// Tries happen in another process, so that a crash or a hang is an outcome like any other.
pub struct Bench {
    candidate: tempfile::NamedTempFile,
    patience: Duration,
}

impl Bench {
    pub fn new(patience: Duration) -> Result<Bench, Abort> {
        Ok(Bench { candidate: tempfile::NamedTempFile::with_suffix(".mlir").map_err(Abort::usage)?, patience })
    }

    fn run(&self, command: &mut Command, text: &str) -> Result<Option<Finished>, Abort> {
        let path = self.candidate.path();
        std::fs::write(path, text).map_err(|error| Abort::io("write", path, error))?;
        run_bounded(command.arg(path), "", self.patience)
            .map_err(|error| Abort::io("run", Path::new(command.get_program()), error))
    }

    fn finding(&self, finder: &[&str], text: &str) -> Result<Option<Finding>, Abort> {
        let this_program = std::env::current_exe().map_err(Abort::usage)?;
        let Some(finished) = self.run(Command::new(this_program).args(finder).arg("--format=json"), text)? else {
            return Ok(None);
        };
        if finished.status.code().is_none_or(|code| code == i32::from(Status::Bug.code())) {
            return Ok(Some(Finding { is_error: true, code: None, wording: "a crash".to_owned() }));
        }
        let report = if finder == ["check"] { &finished.stdout } else { &finished.stderr };
        let report: Value = serde_json::from_str(report).unwrap_or_default();
        let findings = report["findings"].as_array().into_iter().flatten().map(Finding::from_json);
        Ok(findings
            .filter(|finding| finding.is_error || finding.code.is_some())
            .min_by_key(|finding| !finding.is_error))
    }

    pub fn meets(&self, goal: &Goal, text: &str) -> Result<bool, Abort> {
        Ok(match goal {
            Goal::Finding(finder, finding) => self.finding(finder, text)?.as_ref() == Some(finding),
            Goal::Test(test) => {
                let finished = self.run(Command::new("sh").args(["-c", &format!("{test} \"$1\""), "sh"]), text)?;
                finished.is_some_and(|finished| finished.status.success())
            }
        })
    }

    /// The first error that a finder gives, or else the first warning.
    pub fn goal_for(&self, text: &str) -> Result<Goal<'static>, Abort> {
        let mut warning = None;
        for finder in FINDERS {
            match self.finding(finder, text)? {
                Some(finding) if finding.is_error => return Ok(Goal::Finding(finder, finding)),
                other => warning = warning.or(other.map(|finding| Goal::Finding(finder, finding))),
            }
        }
        warning
            .ok_or_else(|| Abort::usage("the file gives no finding within the time-out; say what to keep with --test"))
    }
}
