//! `handhold check`.

use std::path::{Path, PathBuf};

use handhold_ir::{Diagnostic, Loc, Registry, Severity};
use ignore::WalkBuilder;
use ignore::gitignore::GitignoreBuilder;
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::limits::LimitFlags;
use crate::RunOptions;
use crate::files::{File, Files, library_files, write_stderr, write_stdout};
use crate::gate::baseline;
use crate::gate::config::{Config, Level};
use crate::gate::examine::{Examined, Examiner};
use crate::render::{Coverage, Format, is_coloured, visible};
use crate::status::{Abort, Status};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files, and folders to search for .mlir files [default: `paths` of handhold.toml, or else the current folder]
    paths: Vec<PathBuf>,
    /// The settings to use, in place of the nearest handhold.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A file of named sequences that scripts may include, or a folder of such files
    #[arg(long, value_name = "PATH")]
    library: Vec<PathBuf>,
    /// How to write findings, which go to standard output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Fail on warnings too
    #[arg(long, value_name = "WHAT", value_parser = ["warnings"])]
    deny: Option<String>,
    /// Report only the findings that this file does not list
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accept the present findings, and list them in this file
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,
    /// Also run each file that has a payload, under the sanitizer
    #[arg(long)]
    run: bool,
    /// Do not exit 3 when a file cannot be run
    #[arg(long, requires = "run")]
    allow_unsupported: bool,
    #[command(flatten)]
    limits: LimitFlags,
}

/// What all files have given so far.
#[derive(Default)]
struct Tally {
    files: Files,
    findings: Vec<Diagnostic>,
    coverage: Coverage,
    /// Files and folders that could not be read.
    unreadable: Vec<Diagnostic>,
    in_baseline: usize,
}

pub fn execute(arguments: Arguments, registry: &Registry) -> Result<Status, Abort> {
    let (config, mut tally) = (Config::load(arguments.config.as_deref())?, Tally::default());
    let mut libraries = Vec::new();
    for path in config.libraries.iter().chain(&arguments.library) {
        for file in library_files(path)? {
            libraries.push(tally.files.add(File::read(&file)?.map_err(Abort::usage)?));
        }
    }
    let settings = config.settings();
    let run = arguments.run.then(|| RunOptions {
        warn_no_effect: true,
        limits: arguments.limits.into(),
        ..RunOptions::default()
    });
    let paths = find_files(&arguments.paths, &config, &mut tally.unreadable)?;
    tally.examine(&Examiner { registry, settings, libraries, run }, &paths);
    tally.apply_levels(&config, arguments.deny.is_some());
    if let Some(path) = &arguments.write_baseline {
        baseline::write(path, &tally.findings, &tally.files)?;
    }
    if let Some(path) = arguments.write_baseline.or(arguments.baseline).or(config.baseline) {
        tally.in_baseline = baseline::drop_known(&path, &mut tally.findings, &tally.files)?;
    }
    tally.report(arguments.format, arguments.allow_unsupported)
}

/// A file that is named is checked whatever it is called, and even if it is ignored.
fn find_files(given: &[PathBuf], config: &Config, unreadable: &mut Vec<Diagnostic>) -> Result<Vec<PathBuf>, Abort> {
    let current = [PathBuf::from(".")];
    let roots = [given, &config.paths].into_iter().find(|paths| !paths.is_empty()).unwrap_or(&current);
    let resolve = |path: &Path| Path::new(".").join(path).canonicalize().unwrap_or_default();
    let (home, mut excluded) = (resolve(&config.folder), GitignoreBuilder::new(""));
    config.exclude.iter().try_for_each(|pattern| excluded.add_line(None, pattern).map(drop)).map_err(Abort::usage)?;
    let excluded = excluded.build().map_err(Abort::usage)?;
    let is_excluded = |path: &Path| {
        !excluded.is_empty()
            && resolve(path)
                .strip_prefix(&home)
                .is_ok_and(|path| excluded.matched_path_or_any_parents(path, false).is_ignore())
    };
    let mut files = Vec::new();
    for root in roots {
        if !root.is_dir() {
            files.push(root.clone());
            continue;
        }
        for entry in WalkBuilder::new(root).require_git(false).sort_by_file_path(Path::cmp).build() {
            match entry.as_ref().map(|entry| entry.path()) {
                Ok(path) if path.extension().is_none_or(|extension| extension != "mlir") || path.is_dir() => {}
                Ok(path) => files.push(path.strip_prefix(".").unwrap_or(path).to_owned()),
                Err(error) => unreadable.push(Diagnostic::error(Loc::UNKNOWN, format!("cannot read {error}"))),
            }
        }
    }
    let mut seen = std::collections::BTreeSet::new();
    files.retain(|file| !is_excluded(file) && seen.insert(file.clone()));
    Ok(files)
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Tally {
    fn examine(&mut self, examiner: &Examiner, paths: &[PathBuf]) {
        let progress = ProgressBar::new(paths.len() as u64);
        let examine = |path: &PathBuf| {
            let read = File::read(path)
                .map(|text| text.map(|file| (super::with_deep_stack(|| examiner.examine(&file)), file)));
            progress.inc(1);
            // Only the files that findings quote are kept in memory.
            read.map(|text| {
                text.map(|(examined, file)| {
                    (file.name.clone(), Some(file).filter(|_| !examined.report.findings.is_empty()), examined)
                })
            })
        };
        let outcomes: Vec<_> = if paths.len() == 1 {
            paths.iter().map(examine).collect()
        } else {
            paths.par_iter().map(examine).collect()
        };
        progress.finish_and_clear();
        for (path, outcome) in paths.iter().zip(outcomes) {
            match outcome {
                Ok(Ok((name, file, examined))) => self.add(name, file, examined),
                Ok(Err(not_text)) => self.findings.push(not_text.with_code("invalid-script")),
                Err(abort) => {
                    self.unreadable.push(Diagnostic::error(Loc::file(&path.to_string_lossy()).at(1, 1), abort.message))
                }
            }
        }
    }

    fn add(&mut self, name: String, file: Option<File>, Examined { report, ran, not_run }: Examined) {
        file.into_iter().for_each(|file| drop(self.files.add(file)));
        self.findings.extend(report.findings);
        self.coverage.not_run.extend(not_run.map(|reason| (name.clone(), reason)));
        self.coverage.files.extend((report.scripts > 0).then_some(name));
        self.coverage.scripts += report.scripts;
        self.coverage.ran += ran;
        report.unknown.into_iter().for_each(|(name, uses)| *self.coverage.unknown.entry(name).or_default() += uses);
    }

    fn apply_levels(&mut self, config: &Config, denies_warnings: bool) {
        self.findings.retain_mut(|finding| {
            let level = finding.code.and_then(|code| config.levels.get(code)).copied();
            finding.severity = match level {
                _ if denies_warnings => Severity::Error,
                Some(Level::Error) => Severity::Error,
                Some(Level::Warning) => Severity::Warning,
                Some(Level::Allow) | None => finding.severity,
            };
            level != Some(Level::Allow)
        });
    }

    fn report(mut self, format: Format, allows_unsupported: bool) -> Result<Status, Abort> {
        let mut status = self.findings.iter().map(Status::of).max().unwrap_or_default();
        if !self.coverage.not_run.is_empty() && !allows_unsupported && status == Status::Fine {
            status = Status::Unsupported;
        }
        if !self.unreadable.is_empty() {
            status = Status::UsageOrIo;
        }
        self.findings.append(&mut self.unreadable);
        write_stdout(&format.render(&self.findings, &self.files, &self.coverage, is_coloured(std::io::stdout())))?;
        if self.coverage.scripts == 0 && status == Status::Fine {
            return Err(Abort::usage("found no transform script to check"));
        }
        self.coverage
            .not_run
            .iter()
            .for_each(|(file, reason)| write_stderr(&(visible(&format!("not run: {file}, {reason}")) + "\n")));
        write_stderr(&(visible(&self.summary()) + "\n"));
        Ok(status)
    }

    fn summary(&self) -> String {
        let Coverage { files, scripts, unknown, ran, not_run } = &self.coverage;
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
