//! Errors, warnings and remarks as plain values.

use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::Loc;

pub type Result<T = (), E = Diagnostic> = std::result::Result<T, E>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Severity {
    Remark,
    Warning,
    Error,
    /// An error that is ours and not the input's: it needs something that Handhold does not implement.
    Unsupported,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Note {
    pub loc: Loc,
    pub message: String,
}

/// A located message. It is boxed so that a `Result` that holds one stays small.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Details {
    pub severity: Severity,
    pub loc: Loc,
    pub message: String,
    /// The stable name of a finding, such as `use-after-consume`.
    pub code: Option<&'static str>,
    /// The notes that `mlir-opt` gives too, which `expected-note` lines match.
    pub notes: Vec<Note>,
    /// Our own located explanation, which expectations ignore.
    pub story: Vec<Note>,
    /// What to do about it.
    pub help: Vec<String>,
}

impl Diagnostic {
    pub fn new(severity: Severity, loc: Loc, message: impl Into<String>) -> Diagnostic {
        let message = message.into();
        Diagnostic(Box::new(Details { severity, loc, message, code: None, notes: vec![], story: vec![], help: vec![] }))
    }

    #[cold]
    pub fn error(loc: Loc, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Error, loc, message)
    }

    /// Says that `what`, such as "the op `gpu.launch`", is not implemented.
    pub fn unsupported(loc: Loc, what: impl fmt::Display) -> Diagnostic {
        Diagnostic::new(Severity::Unsupported, loc, format!("{what} is not supported"))
    }

    pub fn with_code(mut self, code: &'static str) -> Diagnostic {
        self.code = Some(code);
        self
    }

    pub fn with_note(mut self, loc: Loc, message: impl Into<String>) -> Diagnostic {
        self.notes.push(Note { loc, message: message.into() });
        self
    }

    pub fn with_story(mut self, loc: Loc, message: impl Into<String>) -> Diagnostic {
        self.story.push(Note { loc, message: message.into() });
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Diagnostic {
        self.help.push(help.into());
        self
    }
}

impl Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Severity::Remark => "remark",
            Severity::Warning => "warning",
            Severity::Error | Severity::Unsupported => "error",
        })
    }
}

/// The headline alone: `file:line:col: severity: text [code]`.
impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((file, line, column)) = self.loc.position() {
            write!(out, "{file}:{line}:{column}: ")?;
        }
        write!(out, "{}: {}", self.severity, self.message)?;
        self.code.map_or(Ok(()), |code| write!(out, " [{code}]"))
    }
}

impl std::error::Error for Diagnostic {}

/// Returns an error at `loc` with a formatted message.
#[macro_export]
macro_rules! bail {
    ($loc:expr, $($message:tt)+) => {
        return Err($crate::Diagnostic::error($loc, format!($($message)+)).into())
    };
}

/// Returns an error at `loc` with a formatted message, unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $loc:expr, $($message:tt)+) => {
        if !$condition {
            $crate::bail!($loc, $($message)+);
        }
    };
}
