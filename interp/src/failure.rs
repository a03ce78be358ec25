//! The ways in which a step fails.

use handhold_ir::{Diagnostic, Loc, Severity};
use handhold_rewrites::Limits;

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Kind {
    /// A rewrite's precondition did not hold. Silenceable, and reported at the step once that is known.
    Refusal,
    Silenceable,
    Definite,
}

/// A silenceable failure is one that a script may suppress or try an alternative after; a definite one ends the run.
/// What is unsupported or past a limit is always definite.
#[derive(Clone, Debug)]
pub struct Failure {
    kind: Kind,
    first: Diagnostic,
    /// One step may fail on several targets.
    others: Vec<Diagnostic>,
}

impl Failure {
    pub fn silenceable(diagnostic: Diagnostic) -> Failure {
        Failure::of(Kind::Silenceable, diagnostic)
    }

    pub fn definite(diagnostic: Diagnostic) -> Failure {
        Failure::of(Kind::Definite, diagnostic)
    }

    fn of(kind: Kind, first: Diagnostic) -> Failure {
        Failure { kind, first, others: Vec::new() }
    }

    pub fn is_silenceable(&self) -> bool {
        let is_final = self.first.severity == Severity::Unsupported || self.first.code == Some(Limits::EXCEEDED);
        self.kind != Kind::Definite && !is_final
    }

    pub fn diagnostic(&self) -> &Diagnostic {
        &self.first
    }

    pub fn diagnostic_mut(&mut self) -> &mut Diagnostic {
        &mut self.first
    }

    pub fn with_note(mut self, loc: Loc, message: impl Into<String>) -> Failure {
        self.first = self.first.with_note(loc, message);
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Failure {
        self.first = self.first.with_help(help);
        self
    }

    pub fn into_diagnostics(self) -> impl Iterator<Item = Diagnostic> {
        std::iter::once(self.first).chain(self.others)
    }

    /// Adds a silenceable failure to those in `gathered`, or returns a definite one.
    pub fn gather(self, gathered: &mut Option<Failure>) -> Outcome {
        match gathered {
            _ if !self.is_silenceable() => return Err(self),
            Some(earlier) => earlier.others.extend(self.into_diagnostics()),
            None => *gathered = Some(self),
        }
        Ok(())
    }

    /// Moves a rewrite's error from the payload to the step that asked for the rewrite.
    pub(crate) fn at_step(mut self, step: Loc) -> Failure {
        if self.kind == Kind::Refusal {
            self.kind = Kind::Silenceable;
            let payload = std::mem::replace(&mut self.first.loc, step);
            if payload != step && payload.position().is_some() {
                self.first = self.first.with_story(payload, "it was applied to this op");
            }
        }
        self
    }
}

/// So that `?` works on a rewrite: its error is silenceable, points at the step, and mentions the payload op.
impl From<Diagnostic> for Failure {
    fn from(refusal: Diagnostic) -> Failure {
        Failure::of(Kind::Refusal, refusal)
    }
}

/// The error for a payload op that stands among the steps of a script.
pub fn not_a_transform_op(loc: Loc, name: &str) -> Diagnostic {
    Diagnostic::error(loc, format!("'{name}' is not a transform op, so a script cannot run it"))
        .with_code("not-a-transform-op")
}
