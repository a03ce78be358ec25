//! Loads IR and runs scripts on it. Nothing here touches a file.

use handhold_checks::{Check, NoEffect, Sanitizer, Validator};
use handhold_interp::ops::callable::{NamedSequence, WITH_NAMED_SEQUENCE};
use handhold_interp::{Binding, DEFAULT_ENTRY, Interpreter, Observer, Output, find_entry, find_tagged, library};
use handhold_ir::builtin::Module;
use handhold_ir::syntax::{self, ParseOptions, PrintOptions, Source};
use handhold_ir::{Diagnostic, Ir, OpId, Registry, Rewriter, verify};
use handhold_rewrites::Limits;

/// Why something failed: at least one error.
pub type Errors = Vec<Diagnostic>;

/// How much of the sanitizer watches a run.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug, clap::ValueEnum)]
pub enum Checks {
    /// The generation check alone: nothing crashes or reads the wrong op, but aliases of a consumed handle go unnoticed
    Basic,
    /// The whole sanitizer, and the checks of extensions
    #[default]
    Full,
}

/// How to run a script. The default runs `@__transform_main` on the whole payload, under the whole sanitizer.
#[derive(Clone, Debug)]
pub struct RunOptions {
    /// The named sequence to run.
    pub entry: String,
    /// Apply the script to the op with this `transform.target_tag`, not to the whole payload.
    pub root_tag: Option<String>,
    /// For the entry point's arguments after the first.
    pub bindings: Vec<Binding>,
    /// How much to check.
    pub checks: Checks,
    /// Warn of matches that find nothing and of steps on empty handles.
    pub warn_no_effect: bool,
    /// Evaluate the functions that each step touches, and fail if it changes what one computes.
    pub validate: bool,
    /// Where a runaway script is stopped.
    pub limits: Limits,
}

impl Default for RunOptions {
    fn default() -> RunOptions {
        RunOptions {
            entry: DEFAULT_ENTRY.to_owned(),
            root_tag: None,
            bindings: Vec::new(),
            checks: Checks::default(),
            warn_no_effect: false,
            validate: false,
            limits: Limits::default(),
        }
    }
}

/// An [`Output`] that keeps what a script says.
#[derive(Default, Debug)]
pub struct Transcript {
    /// Remarks and warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// What `transform.print` wrote.
    pub printed: String,
}

impl Output for Transcript {
    fn diagnostic(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    fn print(&mut self, text: &str) {
        self.printed.push_str(text);
    }
}

/// One IR, with the payloads, scripts and libraries that are loaded into it. Threads each have their own, and share
/// the registry.
///
/// ```
/// use handhold::{RunOptions, Session, Transcript};
///
/// let registry = handhold::registry().build();
/// let mut session = Session::new(&registry);
/// let payload = session.load("payload.mlir", "func.func private @f()")?;
/// let script = session.load("script.mlir", r#"
///     module attributes {transform.with_named_sequence} {
///       transform.named_sequence @__transform_main(%root: !transform.any_op) {
///         %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
///         transform.annotate %f "seen" : !transform.any_op
///         transform.yield
///       }
///     }"#)?;
/// session.apply(script, payload, &RunOptions::default(), &mut Transcript::default())?;
/// assert!(session.print(payload).contains("@f() attributes {seen}"));
/// # Ok::<(), handhold::Errors>(())
/// ```
pub struct Session {
    /// All that is loaded, to read or to change.
    pub ir: Ir,
    /// Whether ops of unknown dialects may be loaded, in generic form. They may, unless this is cleared.
    pub(crate) allow_unregistered: bool,
    library: Option<OpId>,
}

impl Session {
    /// A session with nothing loaded.
    pub fn new(registry: &Registry) -> Session {
        Session { ir: Ir::new(registry), allow_unregistered: true, library: None }
    }

    /// Parses and verifies `text`, and returns its module. Diagnostics call the file `name`. Ops of unknown
    /// dialects pass through, if they are in generic form.
    pub fn load(&mut self, name: &str, text: &str) -> Result<OpId, Errors> {
        self.load_source(Source { name, text, first_line: 1 })
    }

    /// As [`Session::load`], for a part of a file.
    pub(crate) fn load_source(&mut self, source: Source) -> Result<OpId, Errors> {
        let options = ParseOptions { allow_unregistered: self.allow_unregistered };
        let module = syntax::parse(&mut self.ir, source, &options).map_err(|error| vec![error])?;
        self.verify(module).map(|()| module)
    }

    pub(crate) fn verify(&self, op: OpId) -> Result<(), Errors> {
        let errors = verify(&self.ir, op);
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }

    /// The verifier's warnings about the scripts in `module`.
    pub(crate) fn warnings(&self, module: OpId) -> Vec<Diagnostic> {
        NamedSequence::all_in(&self.ir, module).into_iter().flat_map(|sequence| sequence.warnings(&self.ir)).collect()
    }

    /// Makes the named sequences of a loaded module available to every script.
    pub fn add_library(&mut self, module: OpId) -> Result<(), Errors> {
        match self.library {
            Some(library) => self.link(library, module),
            None => {
                self.library = Some(module);
                Ok(())
            }
        }
    }

    fn link(&mut self, target: OpId, library: OpId) -> Result<(), Errors> {
        if self.ir.attr(library, WITH_NAMED_SEQUENCE).is_some() {
            self.ir.set_attr(target, WITH_NAMED_SEQUENCE, handhold_ir::Attr::unit());
        }
        library::link(&mut self.ir, target, library).map_err(|error| vec![error])?;
        self.verify(target)
    }

    /// The named sequence `name`, from `script` or else from the libraries, with the libraries linked in.
    pub fn entry(&mut self, script: OpId, name: &str) -> Result<OpId, Errors> {
        let Some(entry) = find_entry(&self.ir, script, name) else {
            return self
                .library
                .and_then(|library| find_entry(&self.ir, library, name))
                .ok_or_else(|| vec![self.no_entry(script, name)]);
        };
        let Some((library, table)) = self.library.zip(self.ir.nearest_symbol_table(entry)) else { return Ok(entry) };
        // Linking renames a private entry point that collides, and drops one that is only declared.
        self.link(table, library)?;
        Some(entry)
            .filter(|&entry| self.ir.contains_op(entry))
            .or_else(|| find_entry(&self.ir, table, name))
            .ok_or_else(|| vec![self.no_entry(script, name)])
    }

    fn no_entry(&self, script: OpId, name: &str) -> Diagnostic {
        let error =
            Diagnostic::error(self.ir.loc(script), format!("could not find a nested named sequence with name: {name}"));
        let sequences = NamedSequence::all_in(&self.ir, script);
        let names: Vec<String> =
            sequences.iter().take(10).map(|sequence| format!("@{}", sequence.sym_name(&self.ir))).collect();
        if names.is_empty() {
            error.with_help(
                "this file holds no `transform.named_sequence`; name the one that does, as with `run --script`",
            )
        } else {
            error.with_help(format!("choose another entry point; there is {}", names.join(", ")))
        }
    }

    /// Runs the script in `script` on `payload`; the two may be one module. On success the payload is valid. After
    /// a failure it has what the steps up to then did to it.
    pub fn apply(
        &mut self,
        script: OpId,
        payload: OpId,
        options: &RunOptions,
        output: &mut dyn Output,
    ) -> Result<(), Errors> {
        let entry = self.entry(script, &options.entry)?;
        self.run_entry(entry, payload, options, output, &mut [])
    }

    /// Loads the text `script`, runs it on `payload`, lets `measure` look at the result, and takes it all back, whether
    /// or not the script succeeded. That costs what the script changed, not the size of the payload, and the IDs from
    /// before stay good. Remarks, warnings and prints are dropped.
    ///
    /// An autotuner:
    ///
    /// ```
    /// use handhold::{RunOptions, Session};
    ///
    /// let mut session = Session::new(&handhold::registry().build());
    /// let payload = session.load("payload.mlir", "
    ///     func.func @clear(%buffer: memref<12xf32>, %zero: f32) {
    ///       linalg.fill ins(%zero : f32) outs(%buffer : memref<12xf32>)
    ///       return
    ///     }")?;
    /// let tiling = |size: i64| format!(r#"
    ///     !op = !transform.any_op
    ///     module attributes {{transform.with_named_sequence}} {{
    ///       transform.named_sequence @__transform_main(%root: !op) {{
    ///         %fill = transform.structured.match ops{{["linalg.fill"]}} in %root : (!op) -> !op
    ///         transform.structured.tile_using_for %fill tile_sizes [{size}] : (!op) -> (!op, !op)
    ///         transform.yield
    ///       }}
    ///     }}"#);
    ///
    /// let original = session.print(payload);
    /// let op_count = |tiled: &Session| tiled.ir.pre_order(payload).len();
    /// let costs = [5, -1, 4, 7].into_iter().filter_map(|size| {
    ///     let cost = session.try_script(&tiling(size), payload, &RunOptions::default(), op_count);
    ///     Some((cost.ok()?, size))
    /// });
    /// // Only 4 leaves no partial tile, and -1 fails.
    /// assert_eq!(costs.min().map(|(_, size)| size), Some(4));
    /// assert_eq!(session.print(payload), original);
    /// # Ok::<(), handhold::Errors>(())
    /// ```
    pub fn try_script<T>(
        &mut self,
        script: &str,
        payload: OpId,
        options: &RunOptions,
        measure: impl FnOnce(&Session) -> T,
    ) -> Result<T, Errors> {
        let transaction = self.ir.begin();
        let outcome = self
            .load("script", script)
            .and_then(|script| self.apply(script, payload, options, &mut Transcript::default()))
            .map(|()| measure(self));
        self.ir.rollback(transaction);
        outcome
    }

    /// As [`Session::apply`], from an [`entry`](Session::entry) point, with further observers, which hear of each event
    /// first.
    ///
    /// ```
    /// use handhold::interp::{Interpreter, Observer, PlannedStep};
    /// use handhold::{RunOptions, Session, Transcript};
    ///
    /// struct Steps(Vec<&'static str>);
    ///
    /// impl Observer for Steps {
    ///     fn before_step(&mut self, _: &mut Interpreter, step: &PlannedStep) -> handhold::ir::Result {
    ///         self.0.push(step.name);
    ///         Ok(())
    ///     }
    /// }
    ///
    /// let mut session = Session::new(&handhold::registry().build());
    /// let module = session.load("both.mlir", "
    ///     module attributes {transform.with_named_sequence} {
    ///       transform.named_sequence @show(%root: !transform.any_op {transform.readonly}) {
    ///         transform.print %root : !transform.any_op
    ///         transform.yield
    ///       }
    ///     }")?;
    /// let (entry, mut steps) = (session.entry(module, "show")?, Steps(Vec::new()));
    /// session.run_entry(entry, module, &RunOptions::default(), &mut Transcript::default(), &mut [&mut steps])?;
    /// assert_eq!(steps.0, ["transform.print"]);
    /// # Ok::<(), handhold::Errors>(())
    /// ```
    pub fn run_entry(
        &mut self,
        entry: OpId,
        payload: OpId,
        options: &RunOptions,
        output: &mut dyn Output,
        observers: &mut [&mut dyn Observer],
    ) -> Result<(), Errors> {
        let tagged = options.root_tag.as_ref().map(|tag| find_tagged(&self.ir, payload, tag));
        let root = tagged.unwrap_or(Ok(payload)).map_err(|error| vec![error])?;
        let (mut sanitizer, mut no_effect, mut validator): (Sanitizer, NoEffect, Validator) = Default::default();
        let mut extensions = Check::observers(self.ir.registry());
        let mut interpreter = Interpreter::new(&mut self.ir, root, options.limits, output);
        observers.iter_mut().for_each(|observer| interpreter.observe(*observer));
        if options.checks == Checks::Full {
            interpreter.observe(&mut sanitizer);
            extensions.iter_mut().for_each(|observer| interpreter.observe(observer.as_mut()));
        }
        if options.validate {
            interpreter.observe(&mut validator);
        }
        if options.warn_no_effect {
            interpreter.observe(&mut no_effect);
        }
        let outcome = interpreter.run(entry, &options.bindings);
        no_effect.warnings().chain(validator.warnings()).for_each(|warning| output.diagnostic(warning));
        outcome.map_err(|failure| failure.into_diagnostics().collect::<Errors>())?;
        // The sanitizer has verified each change as it came.
        if options.checks == Checks::Basic { self.verify(payload) } else { Ok(()) }
    }

    /// Erases the scripts that are embedded in `module`, and the modules that held nothing else.
    pub fn erase_scripts(&mut self, module: OpId) {
        let rewriter = &mut Rewriter::new(&mut self.ir);
        for sequence in NamedSequence::all_in(rewriter, module) {
            let Some(table) = rewriter.parent_op(sequence.0) else { continue };
            rewriter.erase_op(sequence);
            rewriter.remove_attr(table, WITH_NAMED_SEQUENCE);
            let is_empty = rewriter.is::<Module>(table) && rewriter.children(table).next().is_none();
            if is_empty && table != module {
                rewriter.erase_op(table);
            }
        }
    }

    /// The text of `op`, as `mlir-opt` prints it.
    pub fn print(&self, op: OpId) -> String {
        syntax::print(&self.ir, op, &PrintOptions::default())
    }
}
