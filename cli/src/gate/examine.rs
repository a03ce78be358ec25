//! Checks one file, and runs it if asked.

use std::path::Path;

use handhold_checks::script::{self, Report, Settings};
use handhold_interp::ops::callable::NamedSequence;
use handhold_interp::{DEFAULT_ENTRY, find_entry};
use handhold_ir::builtin::Module;
use handhold_ir::syntax::{Source, skim};
use handhold_ir::{Diagnostic, Ir, Loc, OpId, Registry, Severity, Walk, verify_fields};

use super::allow;
use super::libraries::Libraries;
use crate::files::{File, SPLIT_MARKER};
use crate::render::Coverage;
use crate::status::Abort;
use crate::{Errors, RunOptions, Session, Transcript};

pub struct Examiner<'a> {
    pub registry: &'a Registry,
    pub settings: Settings,
    pub libraries: Libraries,
    /// If files with a payload are to be run.
    pub run: Option<RunOptions>,
}

#[derive(Default)]
pub struct Examined {
    pub findings: Vec<Diagnostic>,
    pub coverage: Coverage,
    /// The file, if there are findings to quote it. Others are not kept in memory.
    pub quoted: Option<File>,
}

/// What came of running one part of a file.
enum Run {
    NoPayload,
    /// It needs something that Handhold lacks, as this says.
    Lacking(Diagnostic),
    Ended {
        said: Vec<Diagnostic>,
        errors: Errors,
    },
}

impl Examiner<'_> {
    pub fn examine(&self, path: &Path) -> Result<Examined, Abort> {
        let mut examined = Examined::default();
        match File::read(path)? {
            Err(not_text) => examined.findings.push(not_text.with_code("invalid-script")),
            Ok(file) => {
                let chunks = file.chunks(SPLIT_MARKER).into_iter().filter(|chunk| chunk.text.contains("transform."));
                chunks.for_each(|chunk| self.examine_chunk(chunk, &mut examined));
                allow::apply(self.registry, &file, &mut examined.findings, |code| {
                    self.run.is_some() || !code.needs_run
                });
                examined.coverage.files.extend((examined.coverage.scripts > 0).then(|| file.name.clone()));
                // One reason is enough for a file.
                examined.coverage.not_run.truncate(1);
                examined.quoted = Some(file).filter(|_| !examined.findings.is_empty());
            }
        }
        Ok(examined)
    }

    fn examine_chunk(&self, chunk: Source, examined: &mut Examined) {
        let Report { mut findings, scripts, unknown } = self.check(chunk);
        let mut coverage = Coverage { scripts, unknown, ..Coverage::default() };
        let can_run = scripts > 0 && findings.iter().all(|finding| finding.severity < Severity::Error);
        match self.run.as_ref().filter(|_| can_run).map(|options| self.run(chunk, options)) {
            None | Some(Run::NoPayload) => {}
            Some(Run::Lacking(why)) => {
                coverage.not_run.push((chunk.name.to_owned(), format!("line {}: {}", why.loc.line(), why.message)));
            }
            Some(Run::Ended { said, errors }) => {
                coverage.ran = 1;
                // The run has settled what the analysis could only suspect.
                findings.retain(|doubt| errors.iter().all(|error| (error.loc, error.code) != (doubt.loc, doubt.code)));
                findings.extend(said.into_iter().filter(|said| said.severity != Severity::Remark).chain(errors));
            }
        }
        examined.findings.append(&mut findings);
        examined.coverage.add(coverage);
    }

    fn check(&self, chunk: Source) -> Report {
        let mut ir = Ir::new(self.registry);
        let (module, mut errors) = skim(&mut ir, chunk, "transform");
        let own_scripts = script::scripts_in(&ir, module).len();
        if verify_fields(&ir, module).is_empty() {
            errors.extend(self.libraries.link(&mut ir, module, chunk.name).err());
        }
        let mut report = script::check(&ir, module, errors, &self.settings);
        // What a library holds is reported when it is checked itself, but for what only this file's calls bring about.
        let is_ours = |finding: &Diagnostic| {
            let mut places = std::iter::once(finding.loc).chain(finding.story.iter().map(|part| part.loc));
            places.any(|loc| loc.position().is_none_or(|(file, ..)| file.as_str() == chunk.name))
        };
        report.findings.retain(is_ours);
        Report { scripts: own_scripts, ..report }
    }

    fn run(&self, chunk: Source, options: &RunOptions) -> Run {
        let (mut session, mut transcript) = (Session::new(self.registry), Transcript::default());
        let outcome = match session.load_source(chunk) {
            Ok(module) if !has_payload(&session.ir, module) => return Run::NoPayload,
            Ok(module) => self
                .entry(&mut session, module, chunk)
                .and_then(|entry| session.run_entry(entry, module, options, &mut transcript, &mut [])),
            Err(errors) => Err(errors),
        };
        let errors = outcome.err().unwrap_or_default();
        // An op that does not parse here may be one of the team's own.
        let is_lacking =
            |error: &&Diagnostic| error.severity == Severity::Unsupported || error.code == Some("unknown-op-name");
        match errors.iter().find(is_lacking) {
            Some(why) => Run::Lacking(why.clone()),
            None => Run::Ended { said: transcript.diagnostics, errors },
        }
    }

    /// The first of the entry points that `module` has, with the libraries linked in.
    fn entry(&self, session: &mut Session, module: OpId, chunk: Source) -> Result<OpId, Errors> {
        let mut names = std::iter::once(DEFAULT_ENTRY).chain(self.settings.entry_points.iter().map(String::as_str));
        let Some(name) = names.find(|name| find_entry(&session.ir, module, name).is_some()) else {
            let start = Loc::file(chunk.name).at(chunk.first_line, 1);
            let reason = format!("it has no @{DEFAULT_ENTRY}, nor any of the `entry-points` of handhold.toml");
            return Err(vec![Diagnostic::new(Severity::Unsupported, start, reason)]);
        };
        for library in &self.libraries.files {
            let library = session.load_source(library.whole())?;
            session.add_library(library)?;
        }
        let entry = session.entry(module, name)?;
        if NamedSequence(entry).inputs(&session.ir).len() > 1 {
            let what = "checking a run whose entry point takes more than the root";
            return Err(vec![Diagnostic::unsupported(session.ir.loc(entry), what)]);
        }
        Ok(entry)
    }
}

fn has_payload(ir: &Ir, module: OpId) -> bool {
    let visit = &mut |op: OpId| match ir.def(op).dialect() {
        "transform" => Walk::Skip,
        _ if ir.is::<Module>(op) => Walk::Enter,
        _ => Walk::Stop,
    };
    ir.walk(module, visit).is_break()
}
