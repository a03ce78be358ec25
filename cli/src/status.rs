//! Exit statuses, and the errors that end a command early.

use std::fmt::Display;
use std::path::Path;

use handhold_ir::{Diagnostic, Severity};

/// Ordered by precedence: a command exits with the greatest that it met.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Debug)]
pub enum Status {
    #[default]
    Fine,
    InputError,
    Unsupported,
    UsageOrIo,
    Bug,
}

impl Status {
    pub fn of(diagnostic: &Diagnostic) -> Status {
        match diagnostic.severity {
            Severity::Remark | Severity::Warning => Status::Fine,
            Severity::Error => Status::InputError,
            Severity::Unsupported => Status::Unsupported,
        }
    }

    pub fn code(self) -> u8 {
        match self {
            Status::Fine => 0,
            Status::InputError => 1,
            Status::UsageOrIo => 2,
            Status::Unsupported => 3,
            Status::Bug => 70,
        }
    }
}

/// A failure that is about the command and not about a place in its input.
#[derive(Debug)]
pub struct Abort {
    pub status: Status,
    pub message: String,
}

impl Abort {
    pub fn usage(message: impl Display) -> Abort {
        Abort { status: Status::UsageOrIo, message: message.to_string() }
    }

    /// `doing` is such as "read".
    pub fn io(doing: &str, path: &Path, error: impl Display) -> Abort {
        Abort::usage(format_args!("cannot {doing} {}: {error}", path.display()))
    }
}

/// For a diagnostic about the command line, which has no location.
impl From<Diagnostic> for Abort {
    fn from(diagnostic: Diagnostic) -> Abort {
        let status = if diagnostic.severity == Severity::Unsupported { Status::Unsupported } else { Status::UsageOrIo };
        Abort { status, message: diagnostic.message.clone() }
    }
}
