//! Named sequences, and including one.

use handhold_dialects::func::verify_function;
use handhold_ir::attributes::codec::{DictList, FunctionTypeAttr, Str, SymbolName, SymbolRef};
use handhold_ir::interfaces::SymbolUser;
use handhold_ir::syntax::function;
use handhold_ir::{Attr, BlockId, Blocks, Diagnostic, Ir, Name, OpId, Result, Severity, Traits, Type, Walk};
use handhold_ir::{bail, ensure, ops, require};
use rustc_hash::FxHashMap;

use super::control::{FailureMode, YIELD, Yield};
use super::declare::same_kind;
use crate::types::ANY_HANDLE;
use crate::{Consumes, Interpreter, Outcome, Step, is_consumed};

pub const WITH_NAMED_SEQUENCE: &str = "transform.with_named_sequence";

ops! {
    NamedSequence = "transform.named_sequence" {
        sym_name: attr(SymbolName), function_type: attr(FunctionTypeAttr), sym_visibility: optional_attr(Str),
        arg_attrs: optional_attr(DictList), res_attrs: optional_attr(DictList), body: region(Blocks::AtMostOne),
    } [.traits(Traits::FUNCTION.union(Traits::SYMBOL).union(Traits::ISOLATED).union(Traits::NO_TERMINATOR))
        .format(" @function").with(&function::FUNCTION).verify(|ir, op| NamedSequence(op).verify(ir))]

    Include = "transform.include" {
        target: attr(SymbolRef), failure_propagation_mode: attr(FailureMode), arguments: operands(ANY_HANDLE),
        arg_attrs: optional_attr(DictList), res_attrs: optional_attr(DictList), results: results(ANY_HANDLE),
    } [.format(" $target failures($failure_propagation_mode) ($arguments) attrs : fn-type($arguments, $results)")
        .with(&SymbolUser(|ir, op| Include(op).verify_call(ir)))
        .with(&Consumes(|ir, at| {
            let path = ir.attr(at.op, "target").and_then(Attr::as_symbol_path);
            let callee = path.and_then(|path| NamedSequence::resolve(ir, at.op, path));
            callee.is_some_and(|callee| callee.effect(ir, at.index()) == Some(Effect::Consumed))
        }))
        .with(&Step::delegates(|run, op| Include(op).run(run)).matcher())]
}

/// What a named sequence says that it does to an argument.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Effect {
    Consumed,
    ReadOnly,
}

impl Effect {
    pub(crate) fn attr_name(self) -> &'static str {
        if self == Effect::Consumed { "transform.consumed" } else { "transform.readonly" }
    }
}

impl NamedSequence {
    pub fn resolve(ir: &Ir, user: OpId, path: &[Name]) -> Option<NamedSequence> {
        ir.cast(ir.resolve_symbol(user, path)?)
    }

    /// The named sequences in `root`, in the order of the text.
    pub fn all_in(ir: &Ir, root: OpId) -> Vec<NamedSequence> {
        let mut found = Vec::new();
        let _never_stopped = ir.walk(root, &mut |op| {
            found.extend(ir.cast::<NamedSequence>(op));
            if ir.has(op, Traits::FUNCTION) { Walk::Skip } else { Walk::Enter }
        });
        found
    }

    pub fn inputs(self, ir: &Ir) -> &'static [Type] {
        self.function_type(ir).as_function().unwrap_or_default().0
    }

    pub(crate) fn outputs(self, ir: &Ir) -> &'static [Type] {
        self.function_type(ir).as_function().unwrap_or_default().1
    }

    /// Its body, unless it is only declared.
    pub fn block(self, ir: &Ir) -> Option<BlockId> {
        ir.entry_block(self.body(ir))
    }

    fn is_marked(self, ir: &Ir, argument: usize, effect: Effect) -> bool {
        function::attrs_at(ir, self.0, "arg_attrs", argument).get(effect.attr_name()).is_some()
    }

    pub fn effect(self, ir: &Ir, argument: usize) -> Option<Effect> {
        [Effect::Consumed, Effect::ReadOnly].into_iter().find(|&effect| self.is_marked(ir, argument, effect))
    }

    pub fn set_effect(self, ir: &mut Ir, argument: usize, effect: Effect) {
        let mut all: Vec<_> =
            (0..self.inputs(ir).len()).map(|index| function::attrs_at(ir, self.0, "arg_attrs", index)).collect();
        all[argument] = all[argument].with(effect.attr_name(), Attr::unit());
        self.edit(ir).arg_attrs(Some(&all)).update(ir);
    }

    /// The sequences that it names, each with the op that does.
    pub fn calls(self, ir: &Ir) -> Vec<(OpId, NamedSequence)> {
        let mut calls = Vec::new();
        ir.walk_pre_order(self.0, &mut |op| {
            if ir.def(op).interface::<SymbolUser>().is_some() {
                ir.for_each_symbol_ref(op, &mut |path| {
                    calls.extend(NamedSequence::resolve(ir, op, path).map(|callee| (op, callee)))
                });
            }
        });
        calls
    }

    /// A warning for each argument that is marked as consumed but is not.
    pub fn warnings(self, ir: &Ir) -> impl Iterator<Item = Diagnostic> {
        let arguments = self.block(ir).map_or(&[][..], |block| ir.arguments(block)).iter().enumerate();
        let spared = arguments.filter(move |&(index, &argument)| {
            self.is_marked(ir, index, Effect::Consumed) && !is_consumed(ir, argument)
        });
        spared.map(move |(index, _)| {
            let message = format!("op argument #{index} is not consumed in the body but is marked as consumed");
            Diagnostic::new(Severity::Warning, ir.loc(self.0), message).with_code("wrong-annotation")
        })
    }

    /// Checks that a sequence which `caller` calls says what it does to each argument.
    pub(crate) fn verify_annotated(self, ir: &Ir, caller: OpId) -> Result {
        let is_annotated = (0..self.inputs(ir).len()).all(|index| self.effect(ir, index).is_some());
        ensure!(
            is_annotated,
            ir.loc(caller),
            "must provide consumed/readonly status for arguments of external or called ops"
        );
        Ok(())
    }

    fn verify(self, ir: &Ir) -> Result {
        let loc = ir.loc(self.0);
        let table = ir.parent_op(self.0).and_then(|parent| ir.nearest_symbol_table(parent));
        if let Some(table) = table.filter(|&table| ir.attr(table, WITH_NAMED_SEQUENCE).is_none()) {
            let message = format!("expects the parent symbol table to have the '{WITH_NAMED_SEQUENCE}' attribute");
            return Err(Diagnostic::error(loc, message).with_note(ir.loc(table), "symbol table operation"));
        }
        if let Some(outer) = ir.ancestors(self.0).find(|&outer| ir.def(outer).dialect() == "transform") {
            let error = Diagnostic::error(loc, "cannot be defined inside another transform op");
            return Err(error.with_note(ir.loc(outer), "ancestor transform op"));
        }
        match self.block(ir) {
            Some(block) => verify_function(ir, self.0).and_then(|()| self.verify_yield(ir, block))?,
            None => self.verify_annotated(ir, self.0)?,
        }
        for index in (0..self.inputs(ir).len()).filter(|&index| self.is_marked(ir, index, Effect::ReadOnly)) {
            ensure!(
                !self.is_marked(ir, index, Effect::Consumed),
                loc,
                "argument #{index} cannot be both readonly and consumed"
            );
            let uses = self.block(ir).into_iter().flat_map(|block| ir.uses(ir.arguments(block)[index]));
            if let Some(consumer) = uses.into_iter().find(|&at| crate::consumes(ir, at)) {
                let error = Diagnostic::error(
                    loc,
                    format!("argument #{index} is consumed in the body but is not marked as such"),
                );
                return Err(error.with_code("wrong-annotation").with_story(ir.loc(consumer.op), "it is consumed here"));
            }
        }
        Ok(())
    }

    fn verify_yield(self, ir: &Ir, block: BlockId) -> Result {
        let Some(terminator) = ir.last_op(block) else { bail!(ir.loc(self.0), "expected a non-empty body block") };
        if !ir.is::<Yield>(terminator) {
            let error = Diagnostic::error(ir.loc(self.0), format!("expected '{YIELD}' as terminator"));
            return Err(error.with_note(ir.loc(terminator), "terminator"));
        }
        let (loc, yielded, outputs) = (ir.loc(terminator), ir.types(ir.operands(terminator)), self.outputs(ir));
        ensure!(
            yielded.len() == outputs.len(),
            loc,
            "expected terminator to have as many operands as the parent op has results"
        );
        for (index, (found, expected)) in yielded.iter().zip(outputs).enumerate() {
            let message = "must match the type of the corresponding parent op result";
            ensure!(
                found == expected,
                loc,
                "the type of the terminator operand #{index} {message} ('{found}' vs '{expected}')"
            );
        }
        Ok(())
    }
}

enum Visit {
    Running,
    Done,
}

/// Checks that no named sequence in `table` reaches itself, through includes, matchers or actions.
pub(super) fn verify_no_recursion(ir: &Ir, table: OpId) -> Result {
    let mut visits: FxHashMap<OpId, Visit> = FxHashMap::default();
    let mut sequences = ir.children(table).filter_map(|op| ir.cast(op));
    sequences.try_for_each(|sequence| visit_calls(ir, sequence, &mut visits, &mut Vec::new()))
}

/// `path` holds each running caller with the op that makes its call.
fn visit_calls(
    ir: &Ir,
    sequence: NamedSequence,
    visits: &mut FxHashMap<OpId, Visit>,
    path: &mut Vec<(NamedSequence, OpId)>,
) -> Result {
    match visits.get(&sequence.0) {
        Some(Visit::Done) => return Ok(()),
        Some(Visit::Running) => return Err(recursion_error(ir, sequence, path)),
        None => visits.insert(sequence.0, Visit::Running),
    };
    for (call, callee) in sequence.calls(ir) {
        path.push((sequence, call));
        handhold_ir::recurse(|| visit_calls(ir, callee, visits, path))?;
        path.pop();
    }
    visits.insert(sequence.0, Visit::Done);
    Ok(())
}

fn recursion_error(ir: &Ir, start: NamedSequence, path: &[(NamedSequence, OpId)]) -> Diagnostic {
    let cycle = &path[path.iter().position(|&(caller, _)| caller == start).unwrap_or(0)..];
    let last = cycle.last().map_or(start, |&(caller, _)| caller);
    let mut error =
        Diagnostic::error(ir.loc(last.0), "recursion not allowed in named sequences").with_code("recursion");
    for &(caller, call) in cycle.iter().rev().take(32) {
        if caller != last {
            error = error.with_note(ir.loc(caller.0), "operation on recursion stack");
        }
        error = error.with_story(
            ir.loc(call),
            format!("@{} goes on to the next sequence of the cycle here", caller.sym_name(ir)),
        );
    }
    error
}

impl Include {
    pub fn callee(self, ir: &Ir) -> Option<NamedSequence> {
        NamedSequence::resolve(ir, self.0, self.target(ir))
    }

    fn verify_call(self, ir: &Ir) -> Result {
        let Some(callee) = self.callee(ir) else {
            return Err(ir
                .op_error(self, "does not reference a named transform sequence")
                .with_code("unresolved-symbol"));
        };
        let (arguments, results) = (ir.types(self.arguments(ir)), ir.types(self.results(ir)));
        ensure!(arguments.len() == callee.inputs(ir).len(), ir.loc(self.0), "incorrect number of operands for callee");
        for (index, (provided, expected)) in arguments.iter().zip(callee.inputs(ir)).enumerate() {
            require!(
                provided == expected,
                ir,
                self,
                "operand type mismatch: expected operand type '{expected}', but provided '{provided}' for operand \
                 number {index}"
            );
        }
        ensure!(results.len() == callee.outputs(ir).len(), ir.loc(self.0), "incorrect number of results for callee");
        for (index, (&ours, &theirs)) in results.iter().zip(callee.outputs(ir)).enumerate() {
            require!(
                same_kind(ours, theirs),
                ir,
                self,
                "type of result #{index} must implement the same transform dialect interface as the corresponding \
                 callee result"
            );
        }
        callee.verify_annotated(ir, self.0)
    }

    fn run(self, run: &mut Interpreter) -> Outcome {
        let Some(body) = self.callee(run.ir).and_then(|callee| callee.block(run.ir)) else {
            return Err(run
                .definite("unresolved external named sequence")
                .with_help("name the file that defines it with `--library`"));
        };
        let arguments = run.arguments(self.arguments(run.ir));
        let yielded = run.run_block(body, arguments, self.failure_propagation_mode(run.ir).into())?;
        run.set_results(0, yielded);
        Ok(())
    }
}
