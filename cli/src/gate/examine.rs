//! Checks one file, and runs it if asked.

use handhold_checks::script::{self, Report, Settings};
use handhold_interp::ops::callable::NamedSequence;
use handhold_interp::{DEFAULT_ENTRY, find_entry, library};
use handhold_ir::builtin::Module;
use handhold_ir::syntax::{Source, skim};
use handhold_ir::{Diagnostic, Ir, Loc, OpId, Registry, Severity, Walk, verify_fields};

use super::allow;
use crate::files::{File, SPLIT_MARKER};
use crate::{Errors, RunOptions, Session, Transcript};

pub struct Examiner<'a> {
    pub registry: &'a Registry,
    pub settings: Settings,
    pub libraries: Vec<std::sync::Arc<File>>,
    /// If files with a payload are to be run.
    pub run: Option<RunOptions>,
}

#[derive(Default)]
pub struct Examined {
    pub report: Report,
    /// How many of its parts ran.
    pub ran: usize,
    /// Why one of them could not.
    pub not_run: Option<String>,
}

impl Examiner<'_> {
    pub fn examine(&self, file: &File) -> Examined {
        let mut examined = Examined::default();
        for chunk in file.chunks(SPLIT_MARKER).into_iter().filter(|chunk| chunk.text.contains("transform.")) {
            let Report { mut findings, scripts, unknown } = self.check(chunk);
            let is_sound = findings.iter().all(|finding| finding.severity < Severity::Error);
            if let Some(options) = self.run.as_ref().filter(|_| is_sound && scripts > 0) {
                self.run(chunk, options, &mut findings, &mut examined);
            }
            examined.report.findings.append(&mut findings);
            examined.report.scripts += scripts;
            unknown.into_iter().for_each(|(name, uses)| *examined.report.unknown.entry(name).or_default() += uses);
        }
        allow::apply(file, &mut examined.report.findings, |code| self.run.is_some() || !code.needs_run);
        examined
    }

    fn check(&self, chunk: Source) -> Report {
        let mut ir = Ir::new(self.registry);
        let (module, mut errors) = skim(&mut ir, chunk, "transform");
        let own_scripts = script::scripts_in(&ir, module).len();
        if verify_fields(&ir, module).is_empty() {
            errors.extend(self.link_libraries(&mut ir, module, chunk.name).err());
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

    /// Links the libraries into each module that declares a sequence without defining it.
    fn link_libraries(&self, ir: &mut Ir, module: OpId, file_name: &str) -> handhold_ir::Result {
        let declarations =
            NamedSequence::all_in(ir, module).into_iter().filter(|sequence| sequence.block(ir).is_none());
        let mut tables: Vec<OpId> = declarations.filter_map(|sequence| ir.parent_op(sequence.0)).collect();
        tables.dedup();
        let is_same_file = |library: &File| same_file::is_same_file(&library.name, file_name).unwrap_or(false);
        for library in self.libraries.iter().filter(|library| !tables.is_empty() && !is_same_file(library)) {
            let (outer, _) = skim(ir, library.whole(), "transform");
            let inner = ir.children(outer).find(|&op| ir.is::<Module>(op)).unwrap_or(outer);
            if verify_fields(ir, inner).is_empty() {
                tables.iter().try_for_each(|&table| library::link(ir, table, inner))?;
            }
        }
        Ok(())
    }

    fn run(&self, chunk: Source, options: &RunOptions, findings: &mut Vec<Diagnostic>, examined: &mut Examined) {
        let mut transcript = Transcript::default();
        let errors = match self.try_run(chunk, options, &mut transcript) {
            Ok(false) => return,
            outcome => outcome.err().unwrap_or_default(),
        };
        let is_lacking =
            |error: &&Diagnostic| error.severity == Severity::Unsupported || error.message.ends_with("' is unknown");
        if let Some(lacking) = errors.iter().find(is_lacking) {
            examined.not_run.get_or_insert_with(|| format!("line {}: {}", lacking.loc.line(), lacking.message));
            return;
        }
        examined.ran += 1;
        // The run has settled what the analysis could only suspect.
        findings
            .retain(|suspicion| errors.iter().all(|error| (error.loc, error.code) != (suspicion.loc, suspicion.code)));
        findings
            .extend(transcript.diagnostics.into_iter().filter(|said| said.severity != Severity::Remark).chain(errors));
    }

    /// Returns false if there is no payload.
    fn try_run(&self, chunk: Source, options: &RunOptions, transcript: &mut Transcript) -> Result<bool, Errors> {
        let mut session = Session::new(self.registry);
        let module = session.load_source(chunk)?;
        let mut entries = std::iter::once(DEFAULT_ENTRY).chain(self.settings.entry_points.iter().map(String::as_str));
        if !has_payload(&session.ir, module) {
            return Ok(false);
        }
        let Some(name) = entries.find(|name| find_entry(&session.ir, module, name).is_some()) else {
            let reason = format!("it has no @{DEFAULT_ENTRY}, nor any of the `entry-points` of handhold.toml");
            return Err(vec![Diagnostic::new(
                Severity::Unsupported,
                Loc::file(chunk.name).at(chunk.first_line, 1),
                reason,
            )]);
        };
        for library in &self.libraries {
            let library = session.load_source(library.whole())?;
            session.add_library(library)?;
        }
        let entry = session.entry(module, name)?;
        if NamedSequence(entry).inputs(&session.ir).len() > 1 {
            return Err(vec![Diagnostic::unsupported(
                session.ir.loc(entry),
                "checking a run whose entry point takes more than the root",
            )]);
        }
        session.run_entry(entry, module, options, transcript, &mut []).map(|()| true)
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
