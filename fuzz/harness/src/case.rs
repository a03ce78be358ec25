//! One generated payload and script, and running it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use handhold::interp::{DEFAULT_ENTRY, Observer};
use handhold::ir::{Diagnostic, OpId, Rewriter, verify};
use handhold::rewrites::Limits;
use handhold::{Checks, RunOptions, Session, Transcript};

use crate::choices::Choices;
use crate::scripts::{Style, Writer};
use crate::statistics::Recorder;
use crate::{Counterexample, Fuzzer, payloads};

pub(crate) struct Case<'a> {
    fuzzer: &'a Fuzzer,
    pub(crate) session: Session,
    payload_text: String,
    pub(crate) payload: OpId,
    pub(crate) script: OpId,
    pub(crate) checks: Checks,
}

/// What a run said. It succeeded if there are no errors.
pub(crate) struct Said {
    pub(crate) errors: Vec<Diagnostic>,
    pub(crate) warnings: Vec<Diagnostic>,
}

impl Said {
    pub(crate) fn code(&self) -> Option<&'static str> {
        self.errors.first()?.code
    }
}

impl<'a> Case<'a> {
    /// `None` if the script does not verify, as when a `sequence` consumes one handle twice.
    pub(crate) fn generate(
        fuzzer: &'a Fuzzer,
        choices: &mut Choices,
        style: Style,
        body: impl FnOnce(&mut Writer),
    ) -> Option<Case<'a>> {
        let (mut session, payload_text) = (Session::new(&fuzzer.registry), payloads::generate(choices));
        let payload = session.load("payload", &payload_text).expect("the families of payloads are valid");
        let script = Writer::script(Rewriter::new(&mut session.ir), choices, &fuzzer.menu, style, body);
        verify(&session.ir, script).is_empty().then_some(Case {
            fuzzer,
            session,
            payload_text,
            payload,
            script,
            checks: Checks::Full,
        })
    }

    pub(crate) fn text(&self) -> String {
        format!("{}{}", self.payload_text, self.session.print(self.script))
    }

    pub(crate) fn fails(&self, complaint: String) -> Counterexample {
        let comment: String = complaint.lines().map(|line| format!("// {line}\n")).collect();
        Counterexample { text: comment + &self.text(), complaint }
    }

    /// Runs the script under the sanitizer. A panic is a counterexample.
    pub(crate) fn run(&mut self, observer: &mut dyn Observer) -> Result<Said, Counterexample> {
        let limits = Limits { new_ops: 3000, steps: 5000, handle_entries: 20_000, ..Limits::default() };
        let options = RunOptions { limits, checks: self.checks, warn_no_effect: true, ..RunOptions::default() };
        let (mut transcript, mut recorder) = (Transcript::default(), Recorder::default());
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let entry = self.session.entry(self.script, DEFAULT_ENTRY)?;
            self.session.run_entry(entry, self.payload, &options, &mut transcript, &mut [observer, &mut recorder])
        }));
        let outcome = outcome.map_err(|_| self.fails(format!("`{}` panicked", recorder.running)))?;
        let said = Said { errors: outcome.err().unwrap_or_default(), warnings: transcript.diagnostics };
        self.fuzzer.statistics().add(recorder, &said);
        Ok(said)
    }
}
