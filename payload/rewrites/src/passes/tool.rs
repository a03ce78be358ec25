//! Runs the passes that the registry lacks in another program.

use std::time::Duration;

use handhold_ir::builtin::Module;
use handhold_ir::syntax::{self, ParseOptions, PrintOptions, Source};
use handhold_ir::{Diagnostic, Loc, Mapping, Name, NewOp, Op, OpId, Point, Result, Rewriter, bail, ensure, verify};
use indexmap::IndexSet;

use super::PassCall;

/// A program with the command line of `mlir-opt`. Provide one to the registry to have it used.
pub struct PassTool {
    /// What errors call it.
    pub name: String,
    pub launch: Box<Launch>,
}

/// Runs the program with these arguments and this standard input, and gives its standard output.
type Launch = dyn Fn(&[&str], &str) -> Result<String, ToolFailure> + Sync;

pub enum ToolFailure {
    NotStarted(std::io::Error),
    TimedOut(Duration),
    Exited { status: String, stderr: String },
}

impl ToolFailure {
    /// Only the program knows which ops its pass is for.
    fn wanted_anchor(&self) -> Option<&str> {
        let ToolFailure::Exited { stderr, .. } = self else { return None };
        Some(stderr.split_once("restricted to '")?.1.split_once('\'')?.0)
    }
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
        let failed = |problem: &str| {
            Diagnostic::error(loc, format!("the pass `{}` failed in `{}`: {problem}", call.name, self.name))
        };
        let pass = call.pipeline_text(loc)?;
        let run_within = |anchor: Option<&str>| {
            let stage = anchor.map_or(pass.clone(), |anchor| format!("{anchor}({pass})"));
            let pipeline = format!("--pass-pipeline=builtin.module({stage})");
            (self.launch)(
                &[&pipeline, "--allow-unregistered-dialect", "--mlir-print-op-generic", "--mlir-print-debuginfo"],
                &input,
            )
        };
        let anchor = (!rewriter.is::<Module>(target)).then(|| rewriter.name(target));
        let outcome = run_within(anchor).or_else(|failure| match failure.wanted_anchor() {
            Some(wanted) if anchor.is_none() => run_within(Some(wanted)),
            _ => Err(failure),
        });
        let output = outcome.map_err(|failure| match failure {
            ToolFailure::NotStarted(error) => failed(&format!("it cannot be run: {error}")),
            ToolFailure::TimedOut(patience) => {
                failed(&format!("it took more than {patience:?}")).with_help("raise `--pass-tool-timeout`")
            }
            ToolFailure::Exited { status, stderr } => {
                let said = stderr.lines().find(|line| line.contains("error")).or(stderr.lines().next());
                failed(&said.into_iter().fold(status, |status, said| format!("{status}: {said}")))
            }
        })?;
        rewriter
            .attempt(|rewriter| take_over(rewriter, target, &output))
            .map_err(|cause| failed("its output is not valid").with_note(cause.loc, cause.message.clone()))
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
