//! What all the files of one `check` add up to.

use std::path::Path;

use handhold_ir::{Diagnostic, Loc, Severity};

use super::config::{Config, Level};
use super::examine::Examined;
use crate::files::Files;
use crate::render::Coverage;
use crate::status::{Abort, Status};

#[derive(Default)]
pub struct Tally {
    pub files: Files,
    pub findings: Vec<Diagnostic>,
    pub coverage: Coverage,
    /// Files and folders that could not be read. No level or baseline silences these.
    pub unreadable: Vec<Diagnostic>,
    pub in_baseline: usize,
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Tally {
    pub fn add(&mut self, path: &Path, outcome: Result<Examined, Abort>) {
        match outcome {
            Ok(Examined { findings, coverage, quoted }) => {
                self.findings.extend(findings);
                self.coverage.add(coverage);
                if let Some(file) = quoted {
                    self.files.add(file);
                }
            }
            Err(abort) => {
                self.unreadable.push(Diagnostic::error(Loc::file(&path.to_string_lossy()).at(1, 1), abort.message));
            }
        }
    }

    pub fn apply_levels(&mut self, config: &Config) {
        self.findings.retain_mut(|finding| {
            match finding.code.and_then(|code| config.levels.get(code)) {
                Some(Level::Allow) => return false,
                Some(Level::Warning) => finding.severity = Severity::Warning,
                Some(Level::Error) => finding.severity = Severity::Error,
                None => {}
            }
            true
        });
    }

    pub fn deny_warnings(&mut self) {
        self.findings.iter_mut().for_each(|finding| finding.severity = Severity::Error);
    }

    pub fn status(&self) -> Status {
        let unreadable = self.unreadable.iter().map(|_| Status::UsageOrIo);
        self.findings.iter().map(Status::of).chain(unreadable).max().unwrap_or_default()
    }

    pub fn summary(&self) -> String {
        let Coverage { files, scripts, unknown, ran, not_run, .. } = &self.coverage;
        let errors = self.findings.iter().filter(|finding| finding.severity >= Severity::Error).count();
        let (scripts, files) = (counted(*scripts, "sequence"), counted(files.len(), "file"));
        let mut summary = format!(
            "checked {scripts} in {files}: {}, {}",
            counted(errors, "error"),
            counted(self.findings.len() - errors, "warning")
        );
        if self.in_baseline > 0 {
            summary += &format!(", {} in the baseline", self.in_baseline);
        }
        if *ran > 0 || !not_run.is_empty() {
            summary +=
                &format!("; ran {}, and could not run {}", counted(*ran, "payload"), counted(not_run.len(), "file"));
        }
        if !unknown.is_empty() {
            let names: Vec<&str> = unknown.keys().map(String::as_str).collect();
            let uses = counted(unknown.values().sum(), "use");
            summary += &format!("; nothing is known of {} ({uses}): {}", counted(names.len(), "op"), names.join(", "));
        }
        summary
    }
}
