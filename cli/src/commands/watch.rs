//! The flags of `run` that show what the schedule did.

use std::path::{Path, PathBuf};

use handhold_interp::Observer;
use handhold_ir::Loc;

use super::console::Console;
use crate::files::{write_output, write_stderr};
use crate::status::Abort;
use crate::trace::{Progress, Recorder, Statistics, StopAfter, Wanted, export_spans, page};

#[derive(clap::Args)]
#[command(next_help_heading = "Seeing what the script did")]
pub struct WatchFlags {
    /// Write a line for each step to standard error
    #[arg(long)]
    trace: bool,
    /// As --trace, with what each step changed in the payload
    #[arg(long)]
    diff: bool,
    /// Stop once the step on this line of the script has run, and print the payload and the live handles
    #[arg(long, value_name = "LINE")]
    pub stop_after: Option<u32>,
    /// Write the time of each kind of step, and the hits of patterns and matchers, to standard error
    #[arg(long)]
    stats: bool,
    /// Write the same to a file, as JSON
    #[arg(long, value_name = "FILE")]
    stats_json: Option<PathBuf>,
    /// Write a page that steps through the run, even if that fails
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// Write a trace that Perfetto opens
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
}

pub struct Watchers<'a> {
    flags: &'a WatchFlags,
    recorder: Option<Recorder>,
    statistics: Option<Statistics>,
    pub stop: Option<StopAfter>,
    progress: Option<Progress>,
    /// The profile is complete when this is dropped.
    _profile: Option<tracing_chrome::FlushGuard>,
}

fn is_among(path: &Path, others: &[&PathBuf]) -> bool {
    others.iter().any(|other| same_file::is_same_file(other, path).unwrap_or(false))
}

fn ensure_writable(path: &Path, inputs: &[&PathBuf]) -> Result<(), Abort> {
    if is_among(path, inputs) {
        return Err(Abort::io("write", path, "it is an input"));
    }
    std::fs::File::options()
        .append(true)
        .create(true)
        .open(path)
        .map(drop)
        .map_err(|error| Abort::io("write", path, error))
}

impl<'a> Watchers<'a> {
    /// Fails at once if something could not be written at the end.
    pub fn new(flags: &'a WatchFlags, inputs: &[&PathBuf], output: Option<&PathBuf>) -> Result<Watchers<'a>, Abort> {
        let paths: Vec<&PathBuf> = [&flags.report, &flags.stats_json, &flags.profile].into_iter().flatten().collect();
        for (position, path) in paths.iter().enumerate() {
            ensure_writable(path, inputs)?;
            if is_among(path, &paths[..position]) || is_among(path, output.as_slice()) {
                return Err(Abort::io("write", path, "another flag names it too"));
            }
        }
        let wanted = Wanted { trace: flags.trace || flags.diff, diff: flags.diff, report: flags.report.is_some() };
        Ok(Watchers {
            flags,
            recorder: (wanted.trace || wanted.report).then(|| Recorder::new(wanted)),
            statistics: (flags.stats || flags.stats_json.is_some()).then(Statistics::default),
            stop: None,
            progress: Progress::on_terminal().filter(|_| !wanted.trace),
            _profile: export_spans(flags.profile.as_deref())?,
        })
    }

    pub fn observers(&mut self, entry: Loc) -> Vec<&mut dyn Observer> {
        fn given(observer: &mut Option<impl Observer>) -> Option<&mut dyn Observer> {
            Some(observer.as_mut()?)
        }
        self.stop = self.flags.stop_after.map(|line| StopAfter::new(line, entry));
        [given(&mut self.recorder), given(&mut self.statistics), given(&mut self.progress), given(&mut self.stop)]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Writes what belongs before the run's errors.
    pub fn end_run(&mut self) {
        self.progress = None;
        self.recorder.iter_mut().for_each(Recorder::flush);
    }

    pub fn finish(self, console: &Console) -> Result<(), Abort> {
        if let Some(statistics) = &self.statistics {
            if self.flags.stats {
                write_stderr(&statistics.table());
            }
            self.flags.stats_json.iter().try_for_each(|path| write_output(Some(path), &statistics.json()))?;
        }
        let Some((path, recorder)) = self.flags.report.as_ref().zip(self.recorder) else { return Ok(()) };
        write_output(Some(path), &page(&recorder, &console.held, &console.files))
    }
}
