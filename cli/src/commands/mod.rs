//! The command line.

mod check;
mod console;
mod explain;
mod limits;
mod ops;
mod opt;
mod opt_flags;
mod pass_tool;
mod reduce;
mod run;
mod watch;

use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use handhold_ir::{Registry, RegistryBuilder};

use crate::files::{write_stderr, write_stdout};
use crate::render::visible;
use crate::status::{Abort, Status};
use pass_tool::PassToolFlags;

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
    Run(Box<run::Arguments>),
    /// Check the scripts in files and folders, with no payload: the CI gate
    Check(check::Arguments),
    /// Take mlir-opt's flags and give its output, for lit tests
    #[command(disable_help_flag = true)]
    Opt(opt::Arguments),
    /// Show the manual page of a finding, or list the findings
    Explain(explain::Arguments),
    /// List the ops that parse, and say which transform ops run
    Ops(ops::Arguments),
    /// Shrink a file for as long as it gives the same finding, or passes a test
    Reduce(reduce::Arguments),
    /// Write the completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man page of the program, or of one command
    Man { command: Option<String> },
}

impl Command {
    fn execute(self, registry: &Registry) -> Result<Status, Abort> {
        match self {
            Command::Run(arguments) => run::execute(*arguments, registry),
            Command::Check(arguments) => check::execute(arguments, registry),
            Command::Opt(arguments) => opt::execute(arguments, registry),
            Command::Explain(arguments) => explain::execute(arguments, registry),
            Command::Ops(arguments) => ops::execute(arguments, registry),
            Command::Reduce(arguments) => reduce::execute(arguments, registry),
            Command::Completions { shell } => describe(|mut program, text| {
                clap_complete::generate(shell, &mut program, "handhold", text);
                Ok(())
            }),
            Command::Man { command } => describe(|program, text| {
                let find = |name: String| {
                    program
                        .find_subcommand(&name)
                        .ok_or_else(|| Abort::usage(format_args!("there is no command `{name}`")))
                };
                clap_mangen::Man::new(command.map_or(Ok(&program), find)?.clone()).render(text).map_err(Abort::usage)
            }),
        }
    }

    fn pass_tool_flags(&mut self) -> Option<PassToolFlags> {
        match self {
            Command::Run(arguments) => Some(arguments.pass_tool.clone()),
            Command::Opt(arguments) => PassToolFlags::take_from(&mut arguments.flags),
            _ => None,
        }
    }
}

/// Prints what `write` makes of the command line's own definition.
fn describe(write: impl FnOnce(clap::Command, &mut Vec<u8>) -> Result<(), Abort>) -> Result<Status, Abort> {
    let (mut program, mut text) = (CommandLine::command(), Vec::new());
    program.build();
    write(program, &mut text)?;
    write_stdout(&String::from_utf8_lossy(&text)).map(|()| Status::Fine)
}

fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, work)
}

/// The whole `handhold` command line, over the ops, patterns and passes in `builder`. It reads the process's
/// arguments.
pub fn main(mut builder: RegistryBuilder) -> ExitCode {
    let mut command = CommandLine::parse().command;
    if let Some(tool) = command.pass_tool_flags().and_then(PassToolFlags::tool) {
        builder.provide(Box::leak(Box::new(tool)));
    }
    let registry = builder.build();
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
