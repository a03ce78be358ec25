//! Diagnostics as text.

mod documents;
mod human;
mod plain;

use std::collections::BTreeMap;

use handhold_checks::codes::Code;
use handhold_ir::Diagnostic;

use crate::files::Files;

#[derive(Clone, Copy, PartialEq, Eq, Default, Debug, clap::ValueEnum)]
pub enum Format {
    /// Each finding with its story, on the source lines
    #[default]
    Human,
    /// `file:line:col: severity: text [code]`
    Short,
    /// One object with all findings
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Workflow commands that annotate a pull request
    Github,
    /// JUnit XML, with a test case for each file
    Junit,
    #[value(skip)]
    MlirOpt,
}

/// What a command did and did not look at.
#[derive(Default, serde::Serialize)]
pub struct Coverage {
    /// The findings that it knows of, those of extensions included.
    #[serde(skip)]
    pub codes: Vec<Code>,
    /// The files that hold scripts.
    pub files: Vec<String>,
    pub scripts: usize,
    /// The ops and declared sequences that nothing is known of, with how often each is used.
    pub unknown: BTreeMap<String, usize>,
    /// Under `--run`: how many parts of files ran.
    pub ran: usize,
    /// Under `--run`: the files that could not, each with the reason.
    pub not_run: Vec<(String, String)>,
}

impl Coverage {
    pub fn add(&mut self, other: Coverage) {
        self.files.extend(other.files);
        self.scripts += other.scripts;
        other.unknown.into_iter().for_each(|(name, uses)| *self.unknown.entry(name).or_default() += uses);
        self.ran += other.ran;
        self.not_run.extend(other.not_run);
    }
}

impl Format {
    /// Whether all diagnostics must be written at once.
    pub fn is_document(self) -> bool {
        matches!(self, Format::Json | Format::Sarif | Format::Junit)
    }

    pub fn render(self, diagnostics: &[Diagnostic], files: &Files, coverage: &Coverage, is_coloured: bool) -> String {
        let each = |render: &dyn Fn(&Diagnostic) -> String| diagnostics.iter().map(render).collect();
        match self {
            Format::Human => each(&|diagnostic| human::render(diagnostic, files, is_coloured)),
            Format::Short => each(&plain::headline),
            Format::MlirOpt => each(&|diagnostic| plain::render(diagnostic, files)),
            Format::Github => each(&plain::workflow_command),
            Format::Json => documents::json(diagnostics, coverage),
            Format::Sarif => documents::sarif(diagnostics, files, coverage),
            Format::Junit => documents::junit(diagnostics, files, coverage),
        }
    }
}

pub fn is_coloured(stream: impl std::io::IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none()
}

/// The located parts of a diagnostic that a person should read, in order.
fn narrative(diagnostic: &Diagnostic) -> impl Iterator<Item = &handhold_ir::Note> {
    // These findings have `mlir-opt`'s notes for the sake of lit tests, and a story that says the same and more.
    let is_retold = matches!(diagnostic.code, Some("use-after-consume" | "lost-replacement"));
    diagnostic.notes.iter().filter(move |_| !is_retold).chain(&diagnostic.story)
}

/// `text [code]`
pub fn message_with_code(diagnostic: &Diagnostic) -> String {
    diagnostic.code.map_or_else(|| diagnostic.message.clone(), |code| format!("{} [{code}]", diagnostic.message))
}

/// `text` with its control characters spelt out, so that no input can move the cursor or forge a line.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && character != '\t' {
            shown.extend(character.escape_default())
        } else {
            shown.push(character)
        }
    }
    shown
}
