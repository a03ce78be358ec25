//! The ops that run their own regions: `sequence`, `foreach` and `alternatives`.

use handhold_ir::syntax::{DefaultDialect, Draft, Hook, OpParser, OpPrinter};
use handhold_ir::{BlockId, Blocks, Diagnostic, Ir, OpId, Result, Traits, Use, ValueId, enum_attr, ops, require};

use crate::types::{ANY_HANDLE, HandleKind, OP_HANDLE, handle_kind};
use crate::{
    Consumes, Contents, Gathered, Handles, Interpreter, OnFailure, Outcome, Step, consumes, is_consumed, op_text,
};

pub(crate) const YIELD: &str = "transform.yield";

enum_attr! {
    pub enum FailureMode: i32 { Propagate = 1 => "propagate", Suppress = 2 => "suppress" }
}

impl From<FailureMode> for OnFailure {
    fn from(mode: FailureMode) -> OnFailure {
        if mode == FailureMode::Suppress { OnFailure::Suppress } else { OnFailure::Propagate }
    }
}

/// For an op that passes each operand to the argument of its block at the same position.
pub(crate) const CONSUMES_AS_ITS_BODY_DOES: Consumes = Consumes(|ir, at| {
    let argument = ir.child_blocks(at.op).next().and_then(|body| ir.arguments(body).get(at.index()));
    argument.is_some_and(|&argument| is_consumed(ir, argument))
});

ops! {
    Sequence = "transform.sequence" {
        failure_propagation_mode: attr(FailureMode),
        root: optional_operand(OP_HANDLE),
        extra_bindings: operands(ANY_HANDLE),
        results: results(OP_HANDLE),
        body: block(),
    } [.format("~@bindings($root, $extra_bindings) {?-> type($results)?} failures($failure_propagation_mode) \
            keyword-attrs $body")
        .with(&Hook { name: "bindings", parse: parse_bindings, print: print_bindings })
        .terminator(YIELD).with(&DefaultDialect("transform")).verify(|ir, op| Sequence(op).verify(ir))
        .with(&CONSUMES_AS_ITS_BODY_DOES).with(&Step::delegates(|run, op| Sequence(op).run(run)).matcher())]

    Foreach = "transform.foreach" {
        targets: operands(ANY_HANDLE), with_zip_shortest: flag(), results: results(ANY_HANDLE), body: block(),
    } [.format(" $targets {?with_zip_shortest$with_zip_shortest?} : type($targets) {?-> type($results)?} $body attrs")
        .terminator(YIELD).verify(|ir, op| Foreach(op).verify(ir))
        .with(&CONSUMES_AS_ITS_BODY_DOES).with(&Step::delegates(|run, op| Foreach(op).run(run)))]

    Alternatives = "transform.alternatives" {
        scope: optional_operand(OP_HANDLE.consumed()), results: results(OP_HANDLE), alternatives: regions(Blocks::One),
    } [.format(" {?$scope : type($scope)?} {?-> type($results)?} keyword-attrs $alternatives")
        .traits(Traits::ISOLATED).terminator(YIELD).verify(|ir, op| Alternatives(op).verify(ir))
        .with(&Step::delegates(|run, op| Alternatives(op).run(run)))]

    Yield = "transform.yield" { values: operands(ANY_HANDLE) }
    [.traits(Traits::TERMINATOR).format("~$values attrs {?: type($values)?}")]
}

fn parse_bindings(parser: &mut OpParser, draft: &mut Draft) -> Result {
    if parser.at("%") {
        let operands = parser.operands()?;
        parser.expect(":")?;
        let types =
            if parser.at("(") { parser.enclosed("(", ")", |parser| parser.types())? } else { parser.types()? };
        let (root, extra) = types.split_at(types.len().min(1));
        draft.add_typed("root", (operands[..1].to_vec(), root.to_vec()));
        draft.add_typed("extra_bindings", (operands[1..].to_vec(), extra.to_vec()));
    }
    Ok(())
}

fn print_bindings(printer: &mut OpPrinter, op: OpId) {
    let operands = printer.ir.operands(op);
    if !operands.is_empty() {
        let (open, close) = if operands.len() > 1 { (" : (", ")") } else { (" : ", "") };
        printer.values_in("", operands, open);
        printer.value_types(operands);
        printer.text(close);
    }
}

/// Checks an op that, with no operands, starts a script and binds the payload's root itself.
pub(crate) fn verify_possible_top_level(ir: &Ir, op: OpId) -> Result {
    let Some(body) = ir.child_blocks(op).next() else { return Err(ir.op_error(op, "expects at least one region")) };
    let (arguments, operands) = (ir.arguments(body), ir.operands(op));
    let Some((&first, rest)) = arguments.split_first() else {
        return Err(ir.op_error(op, "expects the entry block to have at least one argument"));
    };
    let is_op_handle = handle_kind(ir.ty(first)) == Some(HandleKind::Op);
    require!(
        is_op_handle,
        ir,
        op,
        "expects the first entry block argument to be of type implementing TransformHandleTypeInterface"
    );
    let is_alike = operands.first().is_none_or(|&root| ir.ty(root) == ir.ty(first));
    require!(is_alike, ir, op, "expects the type of the block argument to match the type of the operand");
    let are_handles = rest.iter().all(|&argument| handle_kind(ir.ty(argument)).is_some());
    require!(
        are_handles,
        ir,
        op,
        "expects trailing entry block arguments to be of type implementing TransformHandleTypeInterface, \
         TransformValueHandleTypeInterface or TransformParamTypeInterface"
    );
    let is_top_level = |&parent: &OpId| {
        ir.is::<Sequence>(parent) || ir.is::<Alternatives>(parent) || ir.is::<super::pdl::WithPatterns>(parent)
    };
    match ir.ancestors(op).find(is_top_level).filter(|_| operands.len() != arguments.len()) {
        Some(parent) => Err(ir
            .op_error(op, "expects operands to be provided for a nested op")
            .with_note(ir.loc(parent), "nested in another possible top-level op")),
        None => Ok(()),
    }
}

/// The operands of such an op, or else the payload's root.
pub(crate) fn operands_or_root(run: &Interpreter, op: OpId) -> Outcome<Handles> {
    let mut arguments = run.arguments(run.ir.operands(op));
    if arguments.is_empty() {
        arguments.push(Contents::from_iter([run.root()]));
    }
    let expected = run.ir.child_blocks(op).next().map_or(0, |body| run.ir.arguments(body).len());
    match arguments.len() == expected {
        true => Ok(arguments),
        false => {
            Err(run.definite(format!("op binds {} handles to a block with {expected} arguments", arguments.len())))
        }
    }
}

/// Checks that `block` yields values of the types of the op's results.
pub(crate) fn verify_yield(ir: &Ir, op: OpId, block: BlockId) -> Result {
    let Some(terminator) = ir.last_op(block) else { return Ok(()) };
    if ir.types(ir.operands(terminator)) != ir.types(ir.results(op)) {
        let error = ir.op_error(op, "expects the types of the terminator operands to match the types of the result");
        return Err(error.with_note(ir.loc(terminator), "terminator"));
    }
    Ok(())
}

fn verify_one_consumer(ir: &Ir, handle: ValueId, error: impl Fn() -> Diagnostic) -> Result {
    let mut consumers = ir.uses(handle).filter(|&at| consumes(ir, at));
    let Some((first, second)) = consumers.next().zip(consumers.next()) else { return Ok(()) };
    let note =
        |error: Diagnostic, at: Use| error.with_note(ir.loc(at.op), format!("used here as operand #{}", at.index()));
    Err(note(note(error(), first), second))
}

impl Sequence {
    fn verify(self, ir: &Ir) -> Result {
        verify_possible_top_level(ir, self.0)?;
        let (body, is_rooted) = (self.body(ir), self.root(ir).is_some());
        require!(
            is_rooted || self.extra_bindings(ir).is_empty(),
            ir,
            self,
            "does not expect extra operands when used as top-level"
        );
        for (index, &argument) in ir.arguments(body).iter().enumerate() {
            verify_one_consumer(ir, argument, || {
                ir.op_error(self, format_args!("block argument #{index} has more than one potential consumer"))
            })?;
        }
        for child in ir.ops_before_terminator(body) {
            if ir.def(child).dialect() != "transform" {
                let error = ir.op_error(self, "expected children ops to implement TransformOpInterface");
                return Err(error.with_note(ir.loc(child), "op without interface"));
            }
            for (index, &result) in ir.results(child).iter().enumerate() {
                verify_one_consumer(ir, result, || {
                    ir.op_error(child, format_args!("result #{index} has more than one potential consumer"))
                })?;
            }
        }
        verify_yield(ir, self.0, body)
    }

    fn run(self, run: &mut Interpreter) -> Outcome {
        let arguments = operands_or_root(run, self.0)?;
        let yielded = run.run_block(self.body(run.ir), arguments, self.failure_propagation_mode(run.ir).into())?;
        run.set_results(0, yielded);
        Ok(())
    }
}

impl Foreach {
    fn verify(self, ir: &Ir) -> Result {
        let (targets, arguments) = (self.targets(ir), ir.arguments(self.body(ir)));
        require!(
            targets.len() == arguments.len(),
            ir,
            self,
            "expects the same number of targets as the body has block arguments"
        );
        require!(
            ir.types(targets) == ir.types(arguments),
            ir,
            self,
            "expects co-indexed targets and the body's block arguments to have the same op/value/param type"
        );
        let yielded = handhold_dialects::common::yielded(ir, self.body(ir));
        require!(
            yielded.len() == self.results(ir).len(),
            ir,
            self,
            "expects the same number of results as the yield terminator has operands"
        );
        require!(
            ir.types(yielded) == ir.types(self.results(ir)),
            ir,
            self,
            "expects co-indexed results and yield operands to have the same op/value/param type"
        );
        Ok(())
    }

    fn iteration_count(self, run: &Interpreter) -> Outcome<usize> {
        let targets = self.targets(run.ir);
        let mut lengths = targets.iter().map(|&target| (target, run.contents(target).len()));
        let first = lengths.next().map_or(0, |(_, length)| length);
        if self.with_zip_shortest(run.ir) {
            return Ok(lengths.map(|(_, length)| length).fold(first, usize::min));
        }
        let Some((target, length)) = lengths.find(|&(_, length)| length != first) else { return Ok(first) };
        let target =
            run.ir.defining_op(target).map_or_else(|| crate::handle_name(run.ir, target), |op| op_text(run.ir, op));
        Err(run.silenceable(format!(
            "prior targets' payload size ({first}) differs from payload size ({length}) of target {target}"
        )))
    }

    /// Each element and each result is pinned by itself, so that one going stale leaves the others usable.
    fn run(self, run: &mut Interpreter) -> Outcome {
        let (body, count) = (self.body(run.ir), self.iteration_count(run)?);
        let mut pending = Vec::new();
        for target in run.arguments(self.targets(run.ir)) {
            let elements = target.entities().take(count).map(|element| run.pin(Contents::from_iter([element])));
            pending.push(elements.collect::<Outcome<Vec<_>>>()?.into_iter());
        }
        let mut gathered = Gathered::default();
        for iteration in 1..=count {
            let arguments = pending.iter_mut().filter_map(Iterator::next).map(|element| run.unpin(element)).collect();
            run.will_repeat(iteration < count);
            let yielded = run.run_block(body, arguments, OnFailure::Propagate)?;
            gathered.add(run, yielded)?;
        }
        gathered.set_results(run, 0);
        Ok(())
    }
}

impl Alternatives {
    fn verify(self, ir: &Ir) -> Result {
        verify_possible_top_level(ir, self.0)?;
        for block in ir.child_blocks(self.0) {
            let takes_scope =
                matches!(*ir.arguments(block), [scope] if handle_kind(ir.ty(scope)) == Some(HandleKind::Op));
            require!(takes_scope, ir, self, "expects each region to take one op handle, for the scope");
            verify_yield(ir, self.0, block)?;
        }
        Ok(())
    }

    fn run(self, run: &mut Interpreter) -> Outcome {
        let arguments = operands_or_root(run, self.0)?;
        let scope: Vec<OpId> = arguments[0].entities().filter_map(crate::Entity::op).collect();
        for &op in &scope {
            let problem = match run.keep_apart_from_script(op) {
                Err(_) => "scope must not contain the transforms being applied",
                Ok(()) if !run.ir.has(op, Traits::ISOLATED) => "only isolated-from-above ops can be alternative scopes",
                Ok(()) => continue,
            };
            return Err(run.definite(problem).with_note(run.ir.loc(op), "scope"));
        }
        let mut all_failed = run.silenceable("all alternatives failed");
        for (index, block) in run.ir.child_blocks(self.0).collect::<Vec<_>>().into_iter().enumerate() {
            match run.attempt(&scope, |run| run.run_block(block, arguments.clone(), OnFailure::Propagate)) {
                Ok(yielded) => {
                    run.set_results(0, yielded);
                    return Ok(());
                }
                Err(failure) if failure.is_silenceable() => {
                    let (loc, reason) = (failure.diagnostic().loc, &failure.diagnostic().message);
                    let message = format!("alternative #{index} failed here: {reason}");
                    all_failed.diagnostic_mut().story.push(handhold_ir::Note { loc, message });
                }
                Err(failure) => return Err(failure),
            }
        }
        Err(all_failed)
    }
}
