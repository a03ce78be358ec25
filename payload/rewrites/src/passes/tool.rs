//! Runs the passes that the registry lacks in another program.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use handhold_ir::builtin::Module;
use handhold_ir::syntax::{self, ParseOptions, PrintOptions, Source};
use handhold_ir::{Diagnostic, Ir, Loc, OpId, Result, Rewriter, bail, ensure, verify};

use super::PassCall;
use crate::process::run_bounded;

const QUOTED_LINES: usize = 5;

/// A program with the command line of `mlir-opt`. Provide one to the registry to have it used.
pub struct PassTool {
    pub program: PathBuf,
    pub patience: Duration,
}

impl PassCall {
    /// A script names one pass, and must not be able to spell out more of a pipeline.
    fn pipeline_text(&self, anchor: &str, loc: Loc) -> Result<String> {
        let is_plain = |name: &str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter));
        ensure!(is_plain(&self.name), loc, "`{}` is not the name of a pass", self.name);
        let option = |(name, value): &(String, String)| match value.as_str() {
            _ if !is_plain(name) || value.contains(['{', '}', '"', '\'']) => {
                bail!(loc, "the option `{name}` cannot be handed to another program: it has quotes or braces")
            }
            "" => Ok(name.clone()),
            _ if value.contains(char::is_whitespace) => Ok(format!("{name}='{value}'")),
            _ => Ok(format!("{name}={value}")),
        };
        let options = self.options.0.iter().map(option).collect::<Result<Vec<_>>>()?;
        Ok(format!("{anchor}({}{{{}}})", self.name, options.join(" ")))
    }
}

impl PassTool {
    /// `target` keeps its identity, and gets the contents and attributes that come back. On failure it is untouched.
    pub(super) fn run(&self, rewriter: &mut Rewriter, target: OpId, call: &PassCall) -> Result {
        let loc = rewriter.loc(target);
        let failed = |problem: String| {
            Diagnostic::error(
                loc,
                format!("the pass `{}` failed in `{}`: {problem}", call.name, self.program.display()),
            )
        };
        let mut command = Command::new(&self.program);
        command.arg(format!("--pass-pipeline={}", call.pipeline_text(rewriter.name(target), loc)?));
        command.args(["--no-implicit-module", "--allow-unregistered-dialect"]);
        command.args(["--mlir-print-op-generic", "--mlir-print-debuginfo"]);
        let options = PrintOptions { generic: true, debug_info: true, local_scope: true, skip_regions: false };
        let finished = run_bounded(&mut command, &syntax::print(rewriter, target, &options), self.patience)
            .map_err(|error| failed(format!("it cannot be run: {error}")))?
            .ok_or_else(|| {
                failed(format!("it took more than {:?}", self.patience)).with_help("raise `--pass-tool-timeout`")
            })?;
        if !finished.status.success() {
            let said = finished.stderr.lines().take(QUOTED_LINES);
            return Err(said.fold(failed(finished.status.to_string()), |error, line| error.with_note(loc, line)));
        }
        rewriter
            .attempt(|rewriter| take_over(rewriter, target, &finished.stdout))
            .map_err(|cause| failed("its output is not valid".to_owned()).with_note(cause.loc, cause.message.clone()))
    }
}

fn take_over(rewriter: &mut Rewriter, target: OpId, text: &str) -> Result {
    let source = Source { name: "<pass tool>", text, first_line: 1 };
    let module = syntax::parse(rewriter, source, &ParseOptions { allow_unregistered: true })?;
    let only_child = |ir: &Ir| ir.children(module).next().filter(|&child| ir.next_op(child).is_none());
    let new = if rewriter.is::<Module>(target) { Some(module) } else { only_child(rewriter) };
    let is_alike = |&new: &OpId| {
        rewriter.def(new) == rewriter.def(target) && rewriter.regions(new).len() == rewriter.regions(target).len()
    };
    let Some(new) = new.filter(|_| !text.trim().is_empty()).filter(is_alike) else {
        bail!(rewriter.loc(target), "expected one '{}' op", rewriter.name(target))
    };
    for (old, new) in rewriter.regions(target).to_vec().into_iter().zip(rewriter.regions(new).to_vec()) {
        // Blocks use one another's values, so they go together, inside the op that goes.
        let spare = rewriter.create_region();
        for (from, to) in [(old, spare), (new, old), (spare, new)] {
            rewriter.move_blocks(from, to);
        }
    }
    let attrs = rewriter.attrs(new);
    rewriter.set_attrs(target, attrs);
    rewriter.erase_op(module);
    verify(rewriter, target).into_iter().next().map_or(Ok(()), Err)
}
