//! `handhold run`.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use handhold_checks::codes::Code;
use handhold_interp::{Binding, DEFAULT_ENTRY};
use handhold_ir::syntax::{PrintOptions, print_in_pieces};
use handhold_ir::{OpId, Registry};

use super::console::{Console, Stop};
use super::limits::LimitFlags;
use super::pass_tool::PassToolFlags;
use super::watch::{WatchFlags, Watchers};
use crate::files::write_pieces;
use crate::render::Format;
use crate::status::{Abort, Status};
use crate::{Checks, RunOptions, Session};

#[derive(clap::Args)]
pub struct Arguments {
    /// The file to transform, which holds the script too unless --script is given; `-` is standard input
    payload: PathBuf,
    /// The file that holds the script
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// A file of named sequences that the script may include, or a folder of such files
    #[arg(long, value_name = "PATH")]
    library: Vec<PathBuf>,
    /// The named sequence to run
    #[arg(long, value_name = "NAME", default_value = DEFAULT_ENTRY)]
    entry: String,
    /// Apply the script to the op whose `transform.target_tag` is TAG
    #[arg(long, value_name = "TAG")]
    root_tag: Option<String>,
    /// Bind the entry point's next argument: to the ops called `op.name`, their results (`^op.name`) or integers
    /// (`#1;2`)
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    bind: Vec<Binding>,
    /// How much to check
    #[arg(long, value_enum, default_value_t)]
    checks: Checks,
    /// Evaluate the payload on seeded inputs, and name the first step that changes what a function computes
    #[arg(long)]
    validate: bool,
    /// How to write diagnostics, which go to standard error
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Write the payload to this file, which is replaced only on success
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    pub pass_tool: PassToolFlags,
    #[command(flatten)]
    watch: WatchFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

pub fn execute(arguments: Arguments, registry: &Registry) -> Result<Status, Abort> {
    let mut console = Console::new(arguments.format);
    console.coverage.codes.extend(Code::all(registry));
    // Freeing a large IR op by op would only delay the exit.
    let mut session = ManuallyDrop::new(Session::new(registry));
    let inputs: Vec<_> = [&arguments.payload].into_iter().chain(&arguments.script).chain(&arguments.library).collect();
    let mut watchers = Watchers::new(&arguments.watch, &inputs, arguments.output.as_ref())?;
    console.holds_all = arguments.watch.report.is_some();
    let outcome = transform(&arguments, &mut session, &mut console, &mut watchers);
    watchers.end_run();
    let transformed = console.settle(outcome)?;
    console.finish();
    watchers.finish(&console)?;
    let status = console.status();
    // Nothing more quotes the inputs, so the output can take their room.
    drop(console);
    if let Some((payload, handles)) = transformed.filter(|_| status == Status::Fine) {
        let mut text = print_in_pieces(&session.ir, payload, &PrintOptions::default());
        text.extend(handles);
        write_pieces(arguments.output.as_deref(), &text)?;
    }
    Ok(status)
}

/// Returns the payload, and the listing of handles that `--stop-after` asks for.
fn transform(
    arguments: &Arguments,
    session: &mut Session,
    console: &mut Console,
    watchers: &mut Watchers,
) -> Result<(OpId, Option<String>), Stop> {
    let payload = console.load(session, &arguments.payload)?;
    let script = arguments.script.as_ref().map_or(Ok(payload), |path| console.load(session, path))?;
    arguments.library.iter().try_for_each(|path| console.load_library(session, path))?;
    let options = RunOptions {
        entry: arguments.entry.trim_start_matches('@').to_owned(),
        root_tag: arguments.root_tag.clone(),
        bindings: arguments.bind.clone(),
        checks: arguments.checks,
        warn_no_effect: true,
        validate: arguments.validate,
        limits: arguments.limits.into(),
    };
    let entry = session.entry(script, &options.entry)?;
    let observers = &mut watchers.observers(session.ir.loc(entry));
    let outcome = session.run_entry(entry, payload, &options, console, observers);
    let handles = watchers.stop.take().and_then(|stop| stop.handles);
    match (&handles, arguments.watch.stop_after) {
        (Some(_), _) => session.verify(payload)?,
        (None, Some(line)) if outcome.is_ok() => {
            return Err(Abort::usage(format_args!("no step that starts on line {line} ran")).into());
        }
        _ => outcome?,
    }
    session.erase_scripts(payload);
    Ok((payload, handles))
}
