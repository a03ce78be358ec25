//! Runs the passes that the registry lacks in another program.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use handhold_ir::builtin::Module;
use handhold_ir::syntax::{self, ParseOptions, PrintOptions, Source};
use handhold_ir::{Diagnostic, Loc, Mapping, Name, NewOp, Op, OpId, Point, Result, Rewriter, bail, ensure, verify};
use indexmap::IndexSet;

use super::PassCall;
use crate::process::run_bounded;

/// A program with the command line of `mlir-opt`. Provide one to the registry to have it used.
pub struct PassTool {
    pub program: PathBuf,
    pub patience: Duration,
    /// Gets what the program wrote to its standard error in a run that succeeded: warnings, remarks, statistics.
    pub relay: fn(&str),
}

impl PassCall {
    /// A script names one pass, and must not be able to spell out more of a pipeline.
    fn pipeline_text(&self, loc: Loc) -> Result<String> {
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
        Ok(format!("{}{{{}}}", self.name, options.join(" ")))
    }
}

impl PassTool {
    /// `target` keeps its identity, and gets the contents and attributes that come back. On failure it is untouched.
    pub(super) fn run(&self, rewriter: &mut Rewriter, target: OpId, call: &PassCall) -> Result {
        let (loc, input) = (rewriter.loc(target), outgoing_text(rewriter, target));
        let failed = |problem: String| {
            Diagnostic::error(
                loc,
                format!("the pass `{}` failed in `{}`: {problem}", call.name, self.program.display()),
            )
        };
        let pass = call.pipeline_text(loc)?;
        let run_within = |anchors: &[&str]| {
            let pipeline = anchors.iter().rfold(pass.clone(), |inner, anchor| format!("{anchor}({inner})"));
            let mut command = Command::new(&self.program);
            command.arg(format!("--pass-pipeline=builtin.module({pipeline})"));
            command.args(["--allow-unregistered-dialect", "--mlir-print-op-generic", "--mlir-print-debuginfo"]);
            run_bounded(&mut command, &input, self.patience)
                .map_err(|error| failed(format!("it cannot be run: {error}")))?
                .ok_or_else(|| {
                    failed(format!("it took more than {:?}", self.patience)).with_help("raise `--pass-tool-timeout`")
                })
        };
        let anchors = Vec::from_iter((!rewriter.is::<Module>(target)).then(|| rewriter.name(target)));
        let mut finished = run_within(&anchors)?;
        // Only the program knows which ops its pass is for.
        let wanted_anchor = finished.stderr.split_once("restricted to '").and_then(|(_, rest)| rest.split_once('\''));
        if let Some((anchor, _)) = wanted_anchor.filter(|_| !finished.status.success() && anchors.is_empty()) {
            finished = run_within(&[anchor])?;
        }
        if !finished.status.success() {
            let said = finished.stderr.lines().find(|line| line.contains("error")).or(finished.stderr.lines().next());
            return Err(failed(
                said.into_iter().fold(finished.status.to_string(), |status, said| format!("{status}: {said}")),
            ));
        }
        (self.relay)(&finished.stderr);
        rewriter
            .attempt(|rewriter| take_over(rewriter, target, &finished.stdout))
            .map_err(|cause| failed("its output is not valid".to_owned()).with_note(cause.loc, cause.message.clone()))
    }
}

/// A file of its own, resources included: the module, or a module of the op and then the symbols that it needs.
fn outgoing_text(rewriter: &mut Rewriter, target: OpId) -> String {
    let (transaction, mapping) = (rewriter.begin(), &mut Mapping::default());
    let file = if rewriter.is::<Module>(target) {
        rewriter.clone_detached(target, mapping)
    } else {
        let mut needed = IndexSet::from([target]);
        for index in 0.. {
            let Some(&user) = needed.get_index(index) else { break };
            let mut need = |path: &[Name]| needed.extend(rewriter.resolve_symbol(target, &path[..1]));
            rewriter.walk_pre_order(user, &mut |op| rewriter.for_each_symbol_ref(op, &mut need));
        }
        let (region, block) = (rewriter.create_region(), rewriter.create_block());
        rewriter.append_block(region, block);
        let module =
            NewOp { regions: [region].into_iter().collect(), ..NewOp::new(Module::def(), rewriter.loc(target)) };
        rewriter.at(Point::End(block), |rewriter| needed.into_iter().for_each(|op| _ = rewriter.clone_op(op, mapping)));
        rewriter.create_op(module)
    };
    let text =
        syntax::print(rewriter, file, &PrintOptions { generic: true, debug_info: true, ..PrintOptions::default() });
    rewriter.rollback(transaction);
    text
}

fn take_over(rewriter: &mut Rewriter, target: OpId, text: &str) -> Result {
    let source = Source { name: "<pass tool>", text, first_line: 1 };
    let module = syntax::parse(rewriter, source, &ParseOptions { allow_unregistered: true })?;
    let is_target = |&child: &OpId| rewriter.symbol_name(child) == rewriter.symbol_name(target);
    let new = if rewriter.is::<Module>(target) { Some(module) } else { rewriter.children(module).find(is_target) };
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
