//! Passes: named rewrites of one op, which flags, pipelines and `transform.apply_registered_pass` run.

mod cleanup;
mod pipeline;
mod symbols;

use handhold_ir::{Diagnostic, Ir, Loc, OpId, Registry, RegistryBuilder, Result, Rewriter, Traits};

pub use pipeline::{PassCall, PassOptions, Pipeline};
pub use symbols::rename_references;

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
        symbols::PASSES,
        crate::bufferize::PASSES,
        crate::linalg::PASSES,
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
    /// The pass that is called, if it exists and takes these options. Errors point at `loc`.
    pub fn resolve(&self, registry: &Registry, loc: Loc) -> Result<&'static Pass> {
        let unsupported = || Diagnostic::unsupported(loc, format_args!("the pass `{}`", self.name));
        let pass = Pass::find(registry, &self.name).ok_or_else(unsupported)?;
        self.options.allow_only(pass.options, loc)?;
        Ok(pass)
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
        if let Some((_, title)) = pass.anchor.filter(|&(anchor, _)| anchor != ir.name(op)) {
            return Err(ir.op_error(op, format_args!("trying to schedule pass '{title}' on an unsupported operation")));
        }
        let actor = ir.set_actor(Some(pass.name));
        let outcome = (pass.run)(&mut Rewriter::new(ir), op, &self.options, limits);
        ir.set_actor(actor);
        outcome
    }
}
