//! `handhold check`.

use std::path::PathBuf;

use handhold_checks::codes::Code;
use handhold_ir::Registry;
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::limits::LimitFlags;
use crate::RunOptions;
use crate::files::{File, library_files, write_stderr, write_stdout};
use crate::gate::baseline;
use crate::gate::config::Config;
use crate::gate::examine::{Examined, Examiner};
use crate::gate::libraries::Libraries;
use crate::gate::search::find_files;
use crate::gate::tally::Tally;
use crate::render::{Format, is_coloured, visible};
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

pub fn execute(arguments: Arguments, registry: &Registry) -> Result<Status, Abort> {
    let (config, mut tally) = (Config::load(registry, arguments.config.as_deref())?, Tally::default());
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
    let libraries = Libraries::new(registry, libraries);
    let outcomes = examine_all(&Examiner { registry, settings, libraries, run }, &paths);
    paths.iter().zip(outcomes).for_each(|(path, outcome)| tally.add(path, outcome));
    tally.apply_levels(&config);
    if arguments.deny.is_some() {
        tally.deny_warnings();
    }
    if let Some(path) = &arguments.write_baseline {
        baseline::write(path, &tally.findings, &tally.files)?;
    }
    if let Some(path) = arguments.write_baseline.or(arguments.baseline).or(config.baseline) {
        tally.in_baseline = baseline::drop_known(&path, &mut tally.findings, &tally.files)?;
    }
    let status = match tally.status() {
        Status::Fine if !tally.coverage.not_run.is_empty() && !arguments.allow_unsupported => Status::Unsupported,
        status => status,
    };
    tally.coverage.codes.extend(Code::all(registry));
    report(tally, arguments.format, status)
}

/// The outcomes are in the order of `paths`, however many threads there are.
fn examine_all(examiner: &Examiner, paths: &[PathBuf]) -> Vec<Result<Examined, Abort>> {
    let progress = ProgressBar::new(paths.len() as u64);
    let examine = |path: &PathBuf| {
        let outcome = super::with_deep_stack(|| examiner.examine(path));
        progress.inc(1);
        outcome
    };
    let outcomes = match paths {
        // Starting threads would take longer than a small file does.
        [only] => vec![examine(only)],
        _ => paths.par_iter().map(examine).collect(),
    };
    progress.finish_and_clear();
    outcomes
}

fn report(mut tally: Tally, format: Format, status: Status) -> Result<Status, Abort> {
    tally.findings.append(&mut tally.unreadable);
    write_stdout(&format.render(&tally.findings, &tally.files, &tally.coverage, is_coloured(std::io::stdout())))?;
    if tally.coverage.scripts == 0 && status == Status::Fine {
        return Err(Abort::usage("found no transform script to check"));
    }
    let not_run = tally.coverage.not_run.iter().map(|(file, reason)| format!("not run: {file}, {reason}"));
    not_run.chain([tally.summary()]).for_each(|line| write_stderr(&(visible(&line) + "\n")));
    Ok(status)
}
