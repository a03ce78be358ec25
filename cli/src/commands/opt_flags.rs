//! Reads `mlir-opt`'s flags, which take one dash or two, and of which each pass is one.

use std::path::PathBuf;

use clap::Parser;
use handhold_ir::syntax::PrintOptions;
use handhold_ir::{Diagnostic, Loc, Registry};
use handhold_rewrites::Limits;
use handhold_rewrites::passes::{Pass, PassCall, PassOptions, PassTool, Pipeline};

use super::limits::LimitFlags;
use super::opt::DriverPass;
use crate::files::SPLIT_MARKER;
use crate::status::Abort;

#[derive(Default)]
pub struct Flags {
    pub input: Option<PathBuf>,
    pub output: Option<PathBuf>,
    pub stages: Vec<Pipeline>,
    pub split_marker: Option<String>,
    pub output_split_marker: Option<String>,
    /// If diagnostics are verified: whether those that no comment mentions are let through.
    pub only_expected: Option<bool>,
    pub allow_unregistered: bool,
    pub print: PrintOptions,
    pub limits: Limits,
    pub wants_help: bool,
}

impl Flags {
    pub fn parse(words: Vec<String>, registry: &Registry) -> Result<Flags, Abort> {
        let (mut flags, mut words, mut limit_flags) =
            (Flags::default(), words.into_iter(), vec!["handhold opt".to_owned()]);
        while let Some(word) = words.next() {
            let Some(flag) = word.strip_prefix("--").or(word.strip_prefix('-')).filter(|flag| !flag.is_empty()) else {
                if flags.input.replace(word.into()).is_some() {
                    return Err(Abort::usage("more than one input file is given"));
                }
                continue;
            };
            let (name, value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
            let mut argument = || {
                let given = value.map(str::to_owned).or_else(|| words.next());
                given.ok_or_else(|| Abort::usage(format_args!("the flag `{word}` needs a value")))
            };
            match name {
                "o" => flags.output = Some(argument()?.into()),
                "p" | "pass-pipeline" => flags.add_pipeline(&argument()?)?,
                "output-split-marker" => flags.output_split_marker = Some(argument()?),
                _ if name.starts_with("max-") => limit_flags.push(format!("--{name}={}", argument()?)),
                _ => flags.set(name, value, registry)?,
            }
        }
        if limit_flags.len() > 1 {
            flags.limits = LimitFlags::parse_from(limit_flags).into();
        }
        // Everything that the run can need is known to exist before it starts.
        for call in flags.stages.iter().flat_map(Pipeline::calls) {
            match DriverPass::find(&call.name) {
                Some(pass) => call.options.allow_only(pass.options, Loc::UNKNOWN)?,
                None => call.resolve(registry, Loc::UNKNOWN).map(drop)?,
            }
        }
        Ok(flags)
    }

    fn set(&mut self, name: &str, value: Option<&str>, registry: &Registry) -> Result<(), Abort> {
        let is_on = || PassOptions(vec![(name.to_owned(), value.unwrap_or_default().to_owned())]).flag(name, true);
        match name {
            "h" | "help" => self.wants_help = true,
            "split-input-file" => {
                self.split_marker = Some(value.filter(|marker| !marker.is_empty()).unwrap_or(SPLIT_MARKER).to_owned())
            }
            "verify-diagnostics" => self.only_expected = Some(value == Some("only-expected")),
            "allow-unregistered-dialect" => self.allow_unregistered = is_on()?,
            "mlir-print-op-generic" => self.print.generic = is_on()?,
            "mlir-print-debuginfo" => self.print.debug_info = is_on()?,
            "mlir-print-local-scope" => self.print.local_scope = is_on()?,
            "mlir-print-skip-regions" => self.print.skip_regions = is_on()?,
            // These change nothing that we write.
            "mlir-disable-threading" | "mlir-print-op-on-diagnostic" | "mlir-print-assume-verified" | "verify-each" => {
                is_on().map(drop)?
            }
            _ if DriverPass::find(name).is_some()
                || Pass::find(registry, name).is_some()
                || registry.provided::<PassTool>().next().is_some() && !name.starts_with("mlir-") =>
            {
                self.add_pass(name, value.unwrap_or_default(), registry)
            }
            _ => return Err(Diagnostic::unsupported(Loc::UNKNOWN, format_args!("the flag or pass `--{name}`")).into()),
        }
        Ok(())
    }

    /// A pass that is for one kind of op runs on each such op.
    fn add_pass(&mut self, name: &str, options: &str, registry: &Registry) {
        let stage = Pipeline::Pass(PassCall { name: name.to_owned(), options: PassOptions::parse(options) });
        self.stages.push(match Pass::find(registry, name).and_then(|pass| pass.anchor) {
            None | Some(("builtin.module", _)) => stage,
            Some((anchor, _)) => Pipeline::Nested { anchor: anchor.to_owned(), stages: vec![stage] },
        });
    }

    fn add_pipeline(&mut self, text: &str) -> Result<(), Abort> {
        match <[Pipeline; 1]>::try_from(Pipeline::parse(text)?) {
            Ok([Pipeline::Nested { anchor, stages }]) if anchor == "builtin.module" || anchor == "any" => {
                self.stages.extend(stages)
            }
            _ => {
                return Err(Abort::usage(
                    "expected the pass pipeline to be wrapped in its anchor, as in 'builtin.module(...)'",
                ));
            }
        }
        Ok(())
    }
}
