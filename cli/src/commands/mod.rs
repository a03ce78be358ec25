//! The command line.

mod check;
mod console;
mod explain;
mod limits;
mod ops;
mod opt;
mod opt_flags;
mod run;

use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use handhold_ir::{Registry, RegistryBuilder};

use crate::files::write_stderr;
use crate::render::visible;
use crate::status::{Abort, Status};

/// Room for input that nests as deeply as the parser allows. It is only reserved; pages are taken as they are used.
const STACK_BYTES: usize = 256 << 20;

/// Runs and checks MLIR Transform dialect scripts, under a sanitizer that tracks handles
#[derive(Parser)]
#[command(
    name = "handhold",
    version,
    after_help = "Exit status: 0 fine, 1 an error in the input, 2 usage or I/O, 3 unsupported, 70 a bug in Handhold."
)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Apply a script, and print the payload without it
    Run(run::Arguments),
    /// Check the scripts in files and folders, with no payload: the CI gate
    Check(check::Arguments),
    /// Take mlir-opt's flags and give its output, for lit tests
    #[command(disable_help_flag = true)]
    Opt(opt::Arguments),
    /// Show the manual page of a finding, or list the findings
    Explain(explain::Arguments),
    /// List the ops that parse, and say which transform ops run
    Ops(ops::Arguments),
}

impl Command {
    fn execute(self, registry: &Registry) -> Result<Status, Abort> {
        match self {
            Command::Run(arguments) => run::execute(arguments, registry),
            Command::Check(arguments) => check::execute(arguments, registry),
            Command::Opt(arguments) => opt::execute(arguments, registry),
            Command::Explain(arguments) => explain::execute(arguments),
            Command::Ops(arguments) => ops::execute(arguments, registry),
        }
    }
}

fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, work)
}

/// The whole `handhold` command line, over the ops, patterns and passes in `builder`.
pub fn main(builder: RegistryBuilder) -> ExitCode {
    let (command, registry) = (CommandLine::parse().command, builder.build());
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| with_deep_stack(|| command.execute(&registry))));
    let bug = || Abort {
        status: Status::Bug,
        message: "this is a bug in Handhold or an extension, and not in your input".to_owned(),
    };
    let status = outcome.unwrap_or_else(|_| Err(bug())).unwrap_or_else(|abort| {
        write_stderr(&format!("error: {}\n", visible(&abort.message)));
        abort.status
    });
    ExitCode::from(status.code())
}
