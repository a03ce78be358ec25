//! Passes: named rewrites of one op, which flags, pipelines and `transform.apply_registered_pass` run.

mod cleanup;
mod pipeline;
mod symbols;
mod tool;

use handhold_ir::{Diagnostic, Ir, Loc, OpId, Registry, RegistryBuilder, Result, Rewriter, Severity, Traits};

pub use pipeline::{PassCall, PassOptions, Pipeline};
pub use symbols::rename_references;
pub use tool::{PassTool, ToolFailure};

use crate::Limits;

/// Provided to the registry.
pub struct Pass {
    pub name: &'static str,
    /// The names of its options.
    pub options: &'static [&'static str],
    /// The one kind of op that it runs on, and what diagnostics then call the pass.
    pub anchor: Option<(&'static str, &'static str)>,
    pub run: fn(&mut Rewriter, OpId, &PassOptions, &Limits) -> Result,
}

impl Pass {
    pub const fn new(name: &'static str, run: fn(&mut Rewriter, OpId, &PassOptions, &Limits) -> Result) -> Pass {
        Pass { name, options: &[], anchor: None, run }
    }

    pub fn find(registry: &Registry, name: &str) -> Option<&'static Pass> {
        registry.provided::<Pass>().find(|pass| pass.name == name)
    }
}

pub(crate) fn register(builder: &mut RegistryBuilder) {
    for pass in [
        cleanup::PASSES,
        crate::conversion::PASSES,
        crate::conversion::llvm::PASSES,
        symbols::PASSES,
        crate::bufferize::PASSES,
        crate::linalg::PASSES,
        crate::shapes::PASSES,
        crate::lower::PASSES,
        crate::memref::aliases::PASSES,
    ]
    .into_iter()
    .flatten()
    {
        builder.provide(pass);
    }
}

impl PassCall {
    /// The pass that is called, if it takes these options; or nothing, if the [`PassTool`] is to run it.
    /// Errors point at `loc`.
    pub fn resolve(&self, registry: &Registry, loc: Loc) -> Result<Option<&'static Pass>> {
        let has_tool = registry.provided::<PassTool>().next().is_some();
        match Pass::find(registry, &self.name) {
            Some(pass) if !has_tool => self.options.allow_only(pass.options, loc).map(|()| Some(pass)),
            pass if has_tool => Ok(pass.filter(|pass| self.options.allow_only(pass.options, loc).is_ok())),
            _ => Err(Diagnostic::unsupported(loc, format_args!("the pass `{}`", self.name))
                .with_help("`--pass-tool mlir-opt-22` runs such a pass in that program")),
        }
    }

    /// Runs the pass on `op`. The result is not verified.
    pub fn run(&self, ir: &mut Ir, op: OpId, limits: &Limits) -> Result {
        let pass = self.resolve(ir.registry(), ir.loc(op))?;
        if !ir.def(op).is_registered() {
            return Err(ir.op_error(op, "trying to schedule a pass on an unregistered operation"));
        }
        if !ir.has(op, Traits::ISOLATED) {
            return Err(ir.op_error(op, "trying to schedule a pass on an operation not marked as 'IsolatedFromAbove'"));
        }
        let tool = ir.registry().provided::<PassTool>().next();
        let Some(pass) = pass else {
            return tool.map_or(Ok(()), |tool| tool.run(&mut Rewriter::new(ir), op, self));
        };
        if let Some((_, title)) = pass.anchor.filter(|&(anchor, _)| anchor != ir.name(op)) {
            return Err(ir.op_error(op, format_args!("trying to schedule pass '{title}' on an unsupported operation")));
        }
        let actor = ir.set_actor(Some(pass.name));
        let (rewriter, built_in) =
            (&mut Rewriter::new(ir), |rewriter: &mut Rewriter| (pass.run)(rewriter, op, &self.options, limits));
        let outcome = match tool {
            Some(tool) => rewriter.attempt(built_in).or_else(|error| {
                if error.severity == Severity::Unsupported { tool.run(rewriter, op, self) } else { Err(error) }
            }),
            None => built_in(rewriter),
        };
        ir.set_actor(actor);
        outcome
    }
}
