//! Where a command's diagnostics and prints go, and the exit status that they add up to.

use std::io::stderr;
use std::path::Path;
use std::sync::Arc;

use handhold_interp::Output;
use handhold_ir::syntax::PrintOptions;
use handhold_ir::{Diagnostic, OpId, Severity};

use crate::expectations::Expectations;
use crate::files::{File, Files, SPLIT_MARKER, library_files, write_stderr, write_stdout};
use crate::render::{Coverage, Format, is_coloured};
use crate::status::{Abort, Status};
use crate::{Errors, Session};

const SEVERAL_PARTS: &str =
    "the file has several parts, which only `check` and `opt --split-input-file` read one by one";

/// Why a piece of work stopped.
pub enum Stop {
    Errors(Errors),
    Abort(Abort),
}

impl From<Errors> for Stop {
    fn from(errors: Errors) -> Stop {
        Stop::Errors(errors)
    }
}

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Stop {
        Stop::Errors(vec![error])
    }
}

impl From<Abort> for Stop {
    fn from(abort: Abort) -> Stop {
        Stop::Abort(abort)
    }
}

#[derive(Default)]
pub struct Console {
    pub files: Files,
    pub coverage: Coverage,
    pub print_options: PrintOptions,
    /// While it is set, diagnostics go to it and are not shown.
    pub expectations: Option<Expectations>,
    format: Format,
    /// Filled for a format that is one document, and while `holds_all` is set.
    pub held: Vec<Diagnostic>,
    pub holds_all: bool,
    status: Status,
    write_failure: Option<Abort>,
}

impl Console {
    pub fn new(format: Format) -> Console {
        Console { format, ..Console::default() }
    }

    pub fn read(&mut self, path: &Path) -> Result<Arc<File>, Stop> {
        Ok(self.files.add(File::read(path)??))
    }

    /// Reads, parses and verifies a whole file.
    pub fn load(&mut self, session: &mut Session, path: &Path) -> Result<OpId, Stop> {
        let file = self.read(path)?;
        let module = session.load_source(file.whole()).map_err(|errors| match file.chunks(SPLIT_MARKER).len() {
            1 => errors,
            _ => errors.into_iter().map(|error| error.with_help(SEVERAL_PARTS)).collect(),
        })?;
        session.warnings(module).into_iter().for_each(|warning| self.diagnostic(warning));
        Ok(module)
    }

    /// Loads a file of named sequences, or each one in a folder.
    pub fn load_library(&mut self, session: &mut Session, path: &Path) -> Result<(), Stop> {
        for file in library_files(path)? {
            let module = self.load(session, &file)?;
            session.add_library(module)?;
        }
        Ok(())
    }

    /// Reports the errors of work that stopped on them. What ends the whole command is passed on.
    pub fn settle<T>(&mut self, outcome: Result<T, Stop>) -> Result<Option<T>, Abort> {
        match outcome {
            Ok(done) => return self.write_failure.take().map_or(Ok(Some(done)), Err),
            Err(Stop::Errors(errors)) => errors.into_iter().for_each(|error| self.diagnostic(error)),
            Err(Stop::Abort(abort)) => return Err(abort),
        }
        Ok(None)
    }

    /// Writes what was held back.
    pub fn finish(&self) {
        if self.format.is_document() {
            self.write(&self.held);
        }
    }

    fn write(&self, diagnostics: &[Diagnostic]) {
        write_stderr(&self.format.render(diagnostics, &self.files, &self.coverage, is_coloured(stderr())));
    }

    pub fn status(&self) -> Status {
        self.status
    }
}

impl Output for Console {
    fn diagnostic(&mut self, diagnostic: Diagnostic) {
        // No expectation can make a pass of what is unsupported.
        if let Some(expectations) = self.expectations.as_mut().filter(|_| diagnostic.severity != Severity::Unsupported)
        {
            return expectations.observe(&diagnostic, &self.files);
        }
        self.status = self.status.max(Status::of(&diagnostic));
        if !self.format.is_document() {
            self.write(std::slice::from_ref(&diagnostic));
        }
        if self.format.is_document() || self.holds_all {
            self.held.push(diagnostic);
        }
    }

    fn print(&mut self, text: &str) {
        self.write_failure = self.write_failure.take().or(write_stdout(text).err());
    }

    fn print_options(&self) -> PrintOptions {
        self.print_options
    }
}
