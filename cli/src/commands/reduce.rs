//! `handhold reduce`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use handhold_ir::Registry;

use indicatif::ProgressBar;

use super::console::{Console, Stop};
use crate::Session;
use crate::files::{write_output, write_stderr};
use crate::process::{Finished, run_bounded};
use crate::reduce::reduce;
use crate::render::{Format, visible};
use crate::status::{Abort, Status};

/// The commands whose findings are looked for, in this order.
const FINDERS: [&[&str]; 3] = [&["run"], &["run", "--validate"], &["check"]];

#[derive(clap::Args)]
pub struct Arguments {
    /// The file with the script and its payload; it is only read
    file: PathBuf,
    /// Keep what makes this shell command succeed, which gets the file's path as its last argument
    #[arg(long, value_name = "COMMAND")]
    test: Option<String>,
    /// Where the smallest file so far is kept [default: FILE, with the extension `reduced.mlir`]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// A try that takes longer counts as a miss
    #[arg(long, value_name = "SECONDS", default_value_t = 10)]
    timeout: u64,
}

/// What a smaller file must still do.
enum Goal<'a> {
    Test(&'a str),
    Finding(&'static [&'static str], Finding),
}

/// What makes two findings the same, in files whose lines and names differ.
#[derive(PartialEq)]
struct Finding {
    is_error: bool,
    code: Option<String>,
    wording: String,
}

/// Tries happen in another process, so that a crash or a hang is an outcome like any other.
struct Bench {
    candidate: tempfile::NamedTempFile,
    patience: Duration,
}

impl Bench {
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
        let report: serde_json::Value = serde_json::from_str(report).unwrap_or_default();
        let read = |finding: &serde_json::Value| Finding {
            is_error: ["error", "unsupported"].iter().any(|&severity| finding["severity"] == severity),
            code: finding["code"].as_str().map(str::to_owned),
            wording: finding["message"]
                .as_str()
                .unwrap_or_default()
                .split(' ')
                .filter(|word| !word.contains(|letter: char| letter.is_ascii_digit() || "%@".contains(letter)))
                .collect::<Vec<_>>()
                .join(" "),
        };
        let findings = report["findings"].as_array().into_iter().flatten().map(read);
        Ok(findings
            .filter(|finding| finding.is_error || finding.code.is_some())
            .min_by_key(|finding| !finding.is_error))
    }

    fn meets(&self, goal: &Goal, text: &str) -> Result<bool, Abort> {
        Ok(match goal {
            Goal::Finding(finder, finding) => self.finding(finder, text)?.as_ref() == Some(finding),
            Goal::Test(test) => {
                let finished = self.run(Command::new("sh").args(["-c", &format!("{test} \"$1\""), "sh"]), text)?;
                finished.is_some_and(|finished| finished.status.success())
            }
        })
    }

    /// The first error that a finder gives, or else the first warning.
    fn goal_for(&self, text: &str) -> Result<Goal<'static>, Abort> {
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

pub fn execute(arguments: Arguments, registry: &Registry) -> Result<Status, Abort> {
    let mut console = Console::new(Format::default());
    let outcome = shrink(&arguments, &mut Session::new(registry), &mut console);
    console.settle(outcome)?;
    Ok(console.status())
}

fn shrink(arguments: &Arguments, session: &mut Session, console: &mut Console) -> Result<(), Stop> {
    let output = arguments.output.clone().unwrap_or_else(|| arguments.file.with_extension("reduced.mlir"));
    if output == Path::new("-") || same_file::is_same_file(&output, &arguments.file).unwrap_or(false) {
        return Err(Abort::usage("the output must be a file, and not the input").into());
    }
    let module = console.load(session, &arguments.file)?;
    let candidate = tempfile::NamedTempFile::with_suffix(".mlir").map_err(Abort::usage)?;
    let (bench, whole) = (Bench { candidate, patience: Duration::from_secs(arguments.timeout) }, session.print(module));
    let goal = arguments.test.as_deref().map_or_else(|| bench.goal_for(&whole), |test| Ok(Goal::Test(test)))?;
    if let Goal::Finding(_, finding) = &goal {
        write_stderr(&format!("keeping: {}\n", visible(finding.code.as_ref().unwrap_or(&finding.wording))));
    }
    let (progress, mut lines, mut tries) = (ProgressBar::new_spinner(), 0, 0);
    let mut judge = |text: &str| {
        let is_kept = bench.meets(&goal, text)?;
        if is_kept {
            write_output(Some(&output), &format!("{}\n", text.trim_end()))?;
            lines = text.trim_end().lines().count();
        }
        tries += 1;
        progress.set_message(format!("{lines} lines after {tries} tries"));
        Ok::<_, Abort>(is_kept)
    };
    if !judge(&whole)? {
        return Err(
            Abort::usage("the test fails or times out on the whole file, once it is printed without comments").into()
        );
    }
    reduce(session, module, &mut judge)?;
    progress.finish_and_clear();
    let (before, output) = (whole.lines().count(), output.display());
    write_stderr(&format!("{before} lines became {lines} in {tries} tries: {output}\n"));
    Ok(())
}
