//! `handhold reduce`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use handhold_ir::Registry;
use indicatif::ProgressBar;

use super::console::{Console, Stop};
use crate::Session;
use crate::files::{write_output, write_stderr};
use crate::reduce::{Bench, Goal, reduce};
use crate::render::{Format, visible};
use crate::status::{Abort, Status};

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
    let (bench, whole) = (Bench::new(Duration::from_secs(arguments.timeout))?, session.print(module));
    let goal = arguments.test.as_deref().map_or_else(|| bench.goal_for(&whole), |test| Ok(Goal::Test(test)))?;
    if let Goal::Finding(_, finding) = &goal {
        write_stderr(&format!("keeping: {}\n", visible(finding.name())));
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
