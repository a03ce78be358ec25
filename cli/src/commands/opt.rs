//! `handhold opt`: `mlir-opt`'s behaviour, for lit tests.

use std::mem::ManuallyDrop;
use std::path::Path;

use handhold_checks::use_after_free::check_uses;
use handhold_interp::{DEFAULT_ENTRY, Output};
use handhold_ir::syntax::{self, Source};
use handhold_ir::{Diagnostic, Ir, OpId, Registry};
use handhold_rewrites::Limits;
use handhold_rewrites::passes::{Pass, PassCall, PassOptions};

use super::console::{Console, Stop};
use super::opt_flags::Flags;
use crate::expectations::Expectations;
use crate::files::{SPLIT_MARKER, write_pieces, write_stdout};
use crate::render::Format;
use crate::status::{Abort, Status};
use crate::{Checks, RunOptions, Session};

const HELP: &str = "Take mlir-opt's flags and give its output, for lit tests

Usage: handhold opt [FLAGS] [FILE]

Flags take one dash or two:
  -o OUT  --pass-pipeline=PIPELINE  --split-input-file[=MARKER]  --output-split-marker=MARKER
  --verify-diagnostics[=only-expected]  --allow-unregistered-dialect
  --mlir-print-op-generic  --mlir-print-debuginfo  --mlir-print-local-scope  --mlir-print-skip-regions
  --pass-tool=PROGRAM  --pass-tool-timeout=SECONDS
  --max-…=N, the limits that `handhold run --help` lists

Passes, as --NAME or --NAME='OPTION=VALUE …':
";

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    pub flags: Vec<String>,
}

struct Driver<'a> {
    session: &'a mut Session,
    console: &'a mut Console,
    limits: Limits,
}

/// A pass that needs more than the IR: files, the loaded libraries, or somewhere to report to.
pub struct DriverPass {
    name: &'static str,
    pub options: &'static [&'static str],
    run: fn(&mut Driver, OpId, &PassOptions) -> Result<(), Stop>,
}

const DRIVER_PASSES: &[DriverPass] = &[
    DriverPass {
        name: "transform-interpreter",
        options: &["entry-point", "debug-payload-root-tag", "debug-bind-trailing-args", "disable-expensive-checks"],
        run: interpret,
    },
    DriverPass {
        name: "transform-preload-library",
        options: &["transform-library-paths"],
        run: |driver, _, options| {
            options
                .list("transform-library-paths")
                .try_for_each(|path| driver.console.load_library(driver.session, Path::new(path)))
        },
    },
    DriverPass {
        name: "transform-dialect-check-uses",
        options: &[],
        run: |driver, op, _| {
            check_uses(&driver.session.ir, op).into_iter().for_each(|warning| driver.console.diagnostic(warning));
            Ok(())
        },
    },
];

impl DriverPass {
    pub fn find(name: &str) -> Option<&'static DriverPass> {
        DRIVER_PASSES.iter().find(|pass| pass.name == name)
    }
}

fn interpret(driver: &mut Driver, op: OpId, options: &PassOptions) -> Result<(), Stop> {
    let bindings = options.list("debug-bind-trailing-args").map(str::parse).collect::<Result<_, String>>();
    let options = RunOptions {
        entry: options.text("entry-point").unwrap_or(DEFAULT_ENTRY).to_owned(),
        root_tag: options.text("debug-payload-root-tag").filter(|tag| !tag.is_empty()).map(str::to_owned),
        bindings: bindings.map_err(|problem| Diagnostic::error(driver.session.ir.loc(op), problem))?,
        checks: if options.flag("disable-expensive-checks", false).map_err(Abort::from)? {
            Checks::Basic
        } else {
            Checks::Full
        },
        limits: driver.limits,
        ..RunOptions::default()
    };
    Ok(driver.session.apply(op, op, &options, driver.console)?)
}

impl AsRef<Ir> for Driver<'_> {
    fn as_ref(&self) -> &Ir {
        &self.session.ir
    }
}

impl Driver<'_> {
    fn run_pass(&mut self, op: OpId, call: &PassCall) -> Result<(), Stop> {
        if let Some(pass) = DriverPass::find(&call.name) {
            return (pass.run)(self, op, &call.options);
        }
        call.run(&mut self.session.ir, op, &self.limits)?;
        Ok(self.session.verify(op)?)
    }

    fn process(&mut self, source: Source, flags: &Flags) -> Result<OpId, Stop> {
        let module = self.session.load_source(source)?;
        self.session.warnings(module).into_iter().for_each(|warning| self.console.diagnostic(warning));
        flags.stages.iter().try_for_each(|stage| stage.run(self, module, Driver::run_pass))?;
        Ok(module)
    }
}

fn help(registry: &Registry) -> String {
    let passes = registry.provided::<Pass>().map(|pass| (pass.name, pass.options));
    let mut passes: Vec<_> = passes.chain(DRIVER_PASSES.iter().map(|pass| (pass.name, pass.options))).collect();
    passes.sort();
    passes.iter().fold(HELP.to_owned(), |help, (name, options)| {
        help + format!("  {name:40} {}", options.join(" ")).trim_end() + "\n"
    })
}

pub fn execute(arguments: Arguments, registry: &Registry) -> Result<Status, Abort> {
    let flags = Flags::parse(arguments.flags, registry)?;
    if flags.wants_help {
        return write_stdout(&help(registry)).map(|()| Status::Fine);
    }
    let mut console = Console::new(Format::MlirOpt);
    console.print_options = flags.print;
    let read = console.read(flags.input.as_deref().unwrap_or(Path::new("-")));
    let Some(file) = console.settle(read)? else { return Ok(console.status()) };
    let mut chunks = flags.split_marker.as_ref().map_or(vec![file.whole()], |marker| file.chunks(marker));
    let last = chunks.pop().unwrap_or(file.whole());
    let mut kept = Vec::new();
    let mut emit = |text: Vec<String>| match flags.output {
        Some(_) => {
            kept.extend(text);
            Ok(())
        }
        None => write_pieces(None, &text),
    };
    for chunk in chunks {
        let mut text = process_chunk(chunk, &flags, registry, &mut console)?.text(&flags);
        text.push(format!("{}\n", flags.output_split_marker.as_deref().unwrap_or(SPLIT_MARKER)));
        emit(text)?;
    }
    // Freeing a large IR op by op would only delay the exit.
    let processed = ManuallyDrop::new(process_chunk(last, &flags, registry, &mut console)?);
    let status = console.status();
    // Nothing more quotes the input, so the output can take its room.
    drop((file, console));
    emit(processed.text(&flags))?;
    if flags.output.is_some() && status == Status::Fine {
        write_pieces(flags.output.as_deref(), &kept)?;
    }
    Ok(status)
}

struct Processed {
    session: Session,
    /// None after an error.
    module: Option<OpId>,
}

impl Processed {
    fn text(&self, flags: &Flags) -> Vec<String> {
        let print = |module| syntax::print_in_pieces(&self.session.ir, module, &flags.print);
        self.module.into_iter().flat_map(|module| print(module).into_iter().chain(["\n".into()])).collect()
    }
}

fn process_chunk(chunk: Source, flags: &Flags, registry: &Registry, console: &mut Console) -> Result<Processed, Abort> {
    console.expectations = flags.only_expected.map(|only_expected| Expectations::new(chunk, only_expected));
    let mut session = Session::new(registry);
    session.allow_unregistered = flags.allow_unregistered;
    let outcome = Driver { session: &mut session, console, limits: flags.limits }.process(chunk, flags);
    let module = console.settle(outcome)?;
    for error in console.expectations.take().into_iter().flat_map(Expectations::into_errors) {
        console.diagnostic(error);
    }
    Ok(Processed { session, module })
}
