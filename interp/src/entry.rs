//! Finds a script's entry point and starts it.

use handhold_ir::{Attr, Diagnostic, Ir, Name, OpId, Result, Walk, bail};

use crate::ops::callable::NamedSequence;
use crate::types::{HandleKind, handle_kind};
use crate::{Contents, Failure, Interpreter, OnFailure, Outcome};

pub const DEFAULT_ENTRY: &str = "__transform_main";

pub(crate) const TARGET_TAG: &str = "transform.target_tag";

/// The named sequence called `name`: directly in `root`, or else the first one nested in it.
pub fn find_entry(ir: &Ir, root: OpId, name: &str) -> Option<OpId> {
    let name = Name::new(name);
    let mut found = None;
    let _stopped = ir.walk(root, &mut |op| {
        let mut named = ir.child_blocks(op).flat_map(|block| ir.symbols_in(block, name));
        found = named.find(|&&symbol| ir.is::<NamedSequence>(symbol)).copied();
        match found {
            Some(_) => Walk::Stop,
            // A named sequence sits in a symbol table, and those do not sit in functions.
            None if op != root && ir.has(op, handhold_ir::Traits::FUNCTION) => Walk::Skip,
            None => Walk::Enter,
        }
    });
    found
}

/// The one op in `root` whose `transform.target_tag` is `tag`.
pub fn find_tagged(ir: &Ir, root: OpId, tag: &str) -> Result<OpId> {
    let mut tagged =
        ir.post_order(root).into_iter().filter(|&op| ir.attr(op, TARGET_TAG).and_then(Attr::as_str) == Some(tag));
    match (tagged.next(), tagged.next()) {
        (Some(op), None) => Ok(op),
        (Some(first), Some(second)) => {
            let error = Diagnostic::error(ir.loc(second), format!("repeated operation with the target tag '{tag}'"));
            Err(error.with_note(ir.loc(first), "previously seen operation"))
        }
        _ => bail!(ir.loc(root), "could not find the operation with {TARGET_TAG}=\"{tag}\" attribute"),
    }
}

/// What an argument of the entry point after the first is bound to.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Binding {
    /// The payload ops of this name.
    Ops(String),
    /// The results of the payload ops of this name.
    Results(String),
    Integers(Vec<i64>),
}

impl std::str::FromStr for Binding {
    type Err = String;

    /// Reads `op.name`, `^op.name` or `#1;2;3`.
    fn from_str(text: &str) -> Result<Binding, String> {
        if let Some(integers) = text.strip_prefix('#') {
            let parse = |item: &str| item.parse().map_err(|_| format!("couldn't parse integer pass argument {item}"));
            return integers.split(';').map(parse).collect::<Result<_, _>>().map(Binding::Integers);
        }
        Ok(text.strip_prefix('^').map_or(Binding::Ops(text.to_owned()), |name| Binding::Results(name.to_owned())))
    }
}

impl Binding {
    fn resolve(&self, ir: &Ir, root: OpId) -> (HandleKind, Contents) {
        let named =
            |name: &str| -> Vec<OpId> { ir.post_order(root).into_iter().filter(|&op| ir.name(op) == name).collect() };
        match self {
            Binding::Ops(name) => (HandleKind::Op, named(name).into_iter().collect()),
            Binding::Results(name) => {
                (HandleKind::Value, named(name).iter().flat_map(|&op| ir.results(op)).copied().collect())
            }
            Binding::Integers(values) => (HandleKind::Param, values.iter().map(|&value| Attr::i64(value)).collect()),
        }
    }
}

impl Interpreter<'_> {
    /// Runs the named sequence `entry`, with its first argument bound to the root and the others to `bindings`.
    pub fn run(mut self, entry: OpId, bindings: &[Binding]) -> Outcome {
        let (block, arguments) = self.entry_arguments(entry, bindings).map_err(Failure::definite)?;
        self.run_block(block, arguments, OnFailure::Propagate)?;
        self.notify(|observer, run| observer.finish(run))
    }

    fn entry_arguments(&self, entry: OpId, bindings: &[Binding]) -> Result<(handhold_ir::BlockId, crate::Handles)> {
        let (ir, loc) = (&*self.ir, self.ir.loc(entry));
        let Some(block) = ir.child_blocks(entry).next() else { bail!(loc, "unresolved external named sequence") };
        let Some(extra) = ir.arguments(block).len().checked_sub(1) else {
            bail!(loc, "the entry point must take the payload root as its first argument")
        };
        let given = bindings.len();
        let message = "extra value bindings, but";
        handhold_ir::ensure!(
            extra == given,
            loc,
            "operation expects {extra} {message} {given} were provided to the interpreter"
        );
        let root = (HandleKind::Op, Contents::from_iter([self.root]));
        let resolved = std::iter::once(root).chain(bindings.iter().map(|binding| binding.resolve(ir, self.root)));
        let check = |(&argument, (kind, contents)): (&handhold_ir::ValueId, (HandleKind, Contents))| {
            let expected = match handle_kind(ir.ty(argument)) {
                Some(expected) if expected == kind || contents.is_empty() => return Ok(contents),
                Some(HandleKind::Op) => "top-level operation handle",
                Some(HandleKind::Value) => "the top-level value handle",
                _ => "top-level parameter",
            };
            bail!(ir.value_loc(argument), "wrong kind of value provided for {expected}")
        };
        Ok((block, ir.arguments(block).iter().zip(resolved).map(check).collect::<Result<_>>()?))
    }
}
