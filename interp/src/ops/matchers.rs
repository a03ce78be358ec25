//! The ops that walk the payload and try named sequences on it: `foreach_match` and `collect_matching`.

use handhold_ir::attributes::codec::{ListOf, SymbolRef};
use handhold_ir::interfaces::SymbolUser;
use handhold_ir::syntax::{Draft, Hook, OpParser, OpPrinter, ResultNames};
use handhold_ir::{Attr, AttrKind, BlockId, Diagnostic, Ir, Name, OpId, Result, Type, bail, ensure, ops};
use smallvec::SmallVec;

use super::callable::{Effect, NamedSequence};
use super::declare::same_kind;
use super::predicates::OperationName;
use crate::types::{ANY_HANDLE, HandleKind, OP_HANDLE, checks_entities, handle_kind};
use crate::{Consumes, Contents, Entity, Failure, Gathered, Handles, Interpreter, OnFailure, Outcome, Pinned, Step};

ops! {
    ForeachMatch = "transform.foreach_match" {
        root: operand(OP_HANDLE), forwarded_inputs: operands(ANY_HANDLE), restrict_root: flag(),
        flatten_results: flag(), matchers: attr(ListOf<SymbolRef>), actions: attr(ListOf<SymbolRef>),
        updated: result(OP_HANDLE), forwarded_outputs: results(ANY_HANDLE),
    } [.format(" {*restrict_root$restrict_root*} \
            {*flatten_results$flatten_results*} in $root{?, $forwarded_inputs?}~@pairs($matchers, $actions) \
            attrs : fn-type(operands, results)")
        .with(&Hook { name: "pairs", parse: parse_pairs, print: print_pairs })
        .with(&ResultNames::Fields(&["updated_root", "yielded"]))
        .with(&SymbolUser(|ir, op| ForeachMatch(op).verify_pairs(ir))).with(&Consumes(|_, at| at.index() == 0))
        .with(&Step::delegates(|run, op| ForeachMatch(op).run(run)).allowing_repeats(|_, _| true))]

    CollectMatching = "transform.collect_matching"
    { root: operand(OP_HANDLE), matcher: attr(SymbolRef), results: results(ANY_HANDLE) }
    [.format(" $matcher in $root attrs : fn-type($root, $results)")
        .with(&SymbolUser(|ir, op| CollectMatching(op).verify_matcher(ir)))
        .with(&Step::delegates(|run, op| CollectMatching(op).run(run)))]
}

fn parse_pairs(parser: &mut OpParser, draft: &mut Draft) -> Result {
    let pairs = parser.list(|parser| {
        let matcher = parser.symbol_name()?;
        parser.expect("->")?;
        Ok((Attr::symbol(matcher), Attr::symbol(parser.symbol_name()?)))
    })?;
    draft.set_attr("matchers", Attr::array(pairs.iter().map(|pair| pair.0)));
    draft.set_attr("actions", Attr::array(pairs.iter().map(|pair| pair.1)));
    Ok(())
}

fn print_pairs(printer: &mut OpPrinter, op: OpId) {
    let pairs = ForeachMatch(op).pairs(printer.ir);
    printer.indented(|printer| {
        printer.indented(|printer| {
            for (index, (matcher, action)) in pairs.into_iter().enumerate() {
                printer.text(if index == 0 { "" } else { ", " });
                printer.newline();
                printer.display(format_args!("{} -> {}", reference(matcher), reference(action)));
            }
        })
    });
}

fn reference(path: &[Name]) -> Attr {
    Attr::new(AttrKind::SymbolRef(path.into()))
}

fn resolve(ir: &Ir, op: OpId, path: &[Name], role: &str) -> Result<NamedSequence> {
    let unresolved = || Diagnostic::error(ir.loc(op), format!("unresolved {role} symbol {}", reference(path)));
    NamedSequence::resolve(ir, op, path).ok_or_else(|| unresolved().with_code("unresolved-symbol"))
}

fn body_of(run: &Interpreter, path: &[Name]) -> Outcome<BlockId> {
    let body = NamedSequence::resolve(run.ir, run.op(), path).and_then(|sequence| sequence.block(run.ir));
    body.ok_or_else(|| run.definite(format!("unresolved external symbol {}", reference(path))))
}

/// The position of the first pair of types that are for different kinds of entity.
fn first_mismatch(left: &[Type], right: &[Type]) -> Option<usize> {
    left.iter().zip(right).position(|(&left, &right)| !same_kind(left, right))
}

/// A named sequence that a step tries on one op after another.
struct Matcher {
    block: BlockId,
    /// The names that it admits, if testing those is the first thing that it does and no observer needs to see that.
    names: Option<SmallVec<[&'static str; 4]>>,
    has_run: bool,
}

impl Matcher {
    fn new(run: &Interpreter, path: &[Name]) -> Outcome<Matcher> {
        let (block, ir): (BlockId, &Ir) = (body_of(run, path)?, run.ir);
        let candidate = ir.arguments(block).first().copied().filter(|&argument| !checks_entities(ir.ty(argument)));
        let test = ir.first_op(block).and_then(|first| ir.cast::<OperationName>(first));
        let guard = test.filter(|test| Some(test.operand_handle(ir)) == candidate && run.may_skip_rejections());
        Ok(Matcher { block, names: guard.map(|guard| guard.op_names(ir)), has_run: false })
    }

    /// What it yields, or `None` if it turns `op` down.
    fn try_on(
        &mut self,
        run: &mut Interpreter,
        op: OpId,
        forwarded: impl Fn(&Interpreter) -> Handles,
    ) -> Outcome<Option<Handles>> {
        let is_hopeless = self.names.as_ref().is_some_and(|names| !names.contains(&run.ir.name(op)));
        if std::mem::replace(&mut self.has_run, true) && is_hopeless {
            return Ok(None);
        }
        let mut arguments = forwarded(run);
        arguments.insert(0, Contents::from_iter([op]));
        let outcome = run.run_block(self.block, arguments, OnFailure::Reject);
        if let Some(sequence) = run.ir.contains_block(self.block).then(|| run.ir.block_owner(self.block)).flatten() {
            run.tell(|observer, run| observer.after_matcher(run, sequence, outcome.as_ref().err()));
        }
        match outcome {
            Ok(yielded) => Ok(Some(yielded)),
            Err(failure) if failure.is_silenceable() => Ok(None),
            Err(failure) => Err(failure),
        }
    }
}

impl ForeachMatch {
    /// Each matcher with its action.
    pub fn pairs(self, ir: &Ir) -> Vec<(&'static [Name], &'static [Name])> {
        self.matchers(ir).into_iter().zip(self.actions(ir)).collect()
    }

    fn verify_pairs(self, ir: &Ir) -> Result {
        let (loc, count) = (ir.loc(self.0), self.matchers(ir).len());
        ensure!(count == self.actions(ir).len(), loc, "expected the same number of matchers and actions");
        ensure!(count > 0, loc, "expected at least one match/action pair");
        self.pairs(ir).into_iter().try_for_each(|(matcher, action)| {
            let (matcher, action) = (resolve(ir, self.0, matcher, "matcher")?, resolve(ir, self.0, action, "action")?);
            self.verify_pair(ir, matcher, action)
        })
    }

    fn verify_pair(self, ir: &Ir, matcher: NamedSequence, action: NamedSequence) -> Result {
        let (loc, operands, outputs) =
            (ir.loc(self.0), ir.types(ir.operands(self.0)), ir.types(self.forwarded_outputs(ir)));
        let (matcher_name, action_name) = (matcher.sym_name(ir), action.sym_name(ir));
        let declared = |sequence: NamedSequence, message: String| {
            Err(Diagnostic::error(loc, message).with_note(ir.loc(sequence.0), "symbol declaration"))
        };
        matcher.verify_annotated(ir, self.0).and_then(|()| action.verify_annotated(ir, self.0))?;
        let (given, taken) = (operands.len(), matcher.inputs(ir).len());
        if given != taken {
            return declared(
                matcher,
                format!(
                    "the number of operands ({given}) doesn't match the number of matcher arguments ({taken}) for \
                     @{matcher_name}"
                ),
            );
        }
        if let Some(index) = (0..taken).find(|&index| matcher.effect(ir, index) == Some(Effect::Consumed)) {
            return declared(
                matcher,
                format!("'{}' op does not expect matcher symbol to consume its operand #{index}", ir.name(self.0)),
            );
        }
        if let Some(index) = first_mismatch(&operands, matcher.inputs(ir)) {
            return declared(
                matcher,
                format!(
                    "mismatching type interfaces for operand and matcher argument #{index} of matcher @{matcher_name}"
                ),
            );
        }
        let (given, taken) = (matcher.outputs(ir).len(), action.inputs(ir).len());
        ensure!(
            given == taken,
            loc,
            "mismatching number of matcher results and action arguments between @{matcher_name} ({given}) and \
             @{action_name} ({taken})"
        );
        if let Some(index) = first_mismatch(matcher.outputs(ir), action.inputs(ir)) {
            bail!(
                loc,
                "mismatching type interfaces for matcher result and action argument #{index} of matcher \
                 @{matcher_name} and action @{action_name}"
            );
        }
        let (given, taken) = (action.outputs(ir).len(), outputs.len());
        if given != taken {
            return declared(
                action,
                format!(
                    "the number of action results ({given}) for @{action_name} doesn't match the number of extra op \
                     results ({taken})"
                ),
            );
        }
        match first_mismatch(action.outputs(ir), &outputs) {
            Some(index) => declared(
                action,
                format!(
                    "mismatching type interfaces for action result #{index} of action @{action_name} and op result"
                ),
            ),
            None => Ok(()),
        }
    }

    fn run(self, run: &mut Interpreter) -> Outcome {
        let mut pairs = Vec::new();
        for (matcher, action) in self.pairs(run.ir) {
            pairs.push(Pair {
                matcher: Matcher::new(run, matcher)?,
                action: body_of(run, action)?,
                action_name: action,
            });
        }
        let mut walk = MatchWalk { op: self, pairs, gathered: Gathered::default(), failures: None };
        let roots = run.ops(self.root(run.ir));
        let updated = roots.iter().map(|&root| pin_op(run, root)).collect::<Outcome<Vec<_>>>()?;
        let pending = roots.iter().map(|&root| pin_op(run, root)).collect::<Outcome<Vec<_>>>()?;
        run.will_repeat(true);
        for root in pending {
            let root = resume_at(run, root)?;
            walk.visit(run, root, self.restrict_root(run.ir))?;
        }
        // The walk is what consumes the roots, so those that survive it come out fresh.
        let surviving = |root: Pinned| run.unpin(root).entities().find(|root| root.exists(run.ir));
        let survivors: Vec<Entity> = updated.into_iter().filter_map(surviving).collect();
        run.set(self.updated(run.ir), survivors);
        walk.gathered.set_results(run, 1);
        walk.failures.map_or(Ok(()), |failures| Err(Failure::silenceable(failures)))
    }
}

fn pin_op(run: &mut Interpreter, op: OpId) -> Outcome<Pinned> {
    run.pin(Contents::from_iter([op]))
}

/// The op that a walk had put aside. That an action consumed it does no harm, as long as it is still there.
fn resume_at(run: &mut Interpreter, pinned: Pinned) -> Outcome<OpId> {
    let contents = run.unpin(pinned);
    contents.entities().find_map(Entity::op).filter(|&op| run.ir.contains_op(op)).ok_or_else(|| {
        let error = lost_walk(run, "erased");
        give_up(if let Some(stale) = &contents.stale { stale.explain(error) } else { error })
    })
}

fn lost_walk(run: &Interpreter, verb: &str) -> Diagnostic {
    Diagnostic::error(run.loc(), format!("an action {verb} an op that the walk had still to visit"))
        .with_code("dangling-handle")
}

fn give_up(mut error: Diagnostic) -> Failure {
    error.help =
        vec!["an action may change only the matched op and what that holds; collect the matches first".to_owned()];
    Failure::definite(error)
}

struct Pair {
    matcher: Matcher,
    action: BlockId,
    action_name: &'static [Name],
}

struct MatchWalk {
    op: ForeachMatch,
    pairs: Vec<Pair>,
    gathered: Gathered,
    failures: Option<Diagnostic>,
}

impl MatchWalk {
    /// Post-order. The next op is fixed before each visit, so ops that an action puts in its match's place are skipped.
    fn visit(&mut self, run: &mut Interpreter, mut op: OpId, includes_op: bool) -> Outcome {
        let blocks: SmallVec<[BlockId; 2]> = run.ir.child_blocks(op).collect();
        if !blocks.is_empty() {
            let parent = pin_op(run, op)?;
            for block in blocks {
                let mut current = run.ir.contains_block(block).then(|| run.ir.first_op(block)).flatten();
                while let Some(child) = current {
                    current = handhold_ir::recurse(|| self.visit_child(run, block, child))?;
                }
            }
            op = resume_at(run, parent)?;
        }
        if includes_op { self.try_pairs(run, op) } else { Ok(()) }
    }

    /// Gives the op of `block` to go on with. From anywhere else, the walk would visit ops twice or leave its root.
    fn visit_child(&mut self, run: &mut Interpreter, block: BlockId, child: OpId) -> Outcome<Option<OpId>> {
        let Some(next) = run.ir.next_op(child) else { return self.visit(run, child, true).map(|()| None) };
        let (pinned, visited) = (pin_op(run, next)?, [Some(child), run.ir.previous_op(child)]);
        self.visit(run, child, true)?;
        let (heir, ir): (OpId, &Ir) = (resume_at(run, pinned)?, run.ir);
        let is_in_block = |&op: &OpId| ir.contains_op(op) && ir.parent_block(op) == Some(block);
        let is_ahead = || visited.into_iter().flatten().find(is_in_block).is_none_or(|last| ir.is_before(last, heir));
        if is_in_block(&heir) && (heir == next || is_ahead()) {
            return Ok(Some(heir));
        }
        Err(give_up(lost_walk(run, "moved").with_story(ir.loc(heir), "the walk would have gone on from this op")))
    }

    fn try_pairs(&mut self, run: &mut Interpreter, op: OpId) -> Outcome {
        let loc = run.ir.loc(op);
        let forwarded = |run: &Interpreter| run.arguments(self.op.forwarded_inputs(run.ir));
        for pair in &mut self.pairs {
            let Some(matched) = pair.matcher.try_on(run, op, forwarded)? else { continue };
            match run.run_block(pair.action, matched, OnFailure::Propagate) {
                Ok(yielded) if !self.op.flatten_results(run.ir) && yielded.iter().any(|result| result.len() != 1) => {
                    let problem =
                        "has results associated with multiple payload entities, but flattening was not requested";
                    return Err(run.definite(format!("action {} {problem}", reference(pair.action_name))));
                }
                Ok(yielded) => self.gathered.add(run, yielded)?,
                Err(failure) if failure.is_silenceable() => {
                    let action = run.ir.block_owner(pair.action).map_or(run.loc(), |action| run.ir.loc(action));
                    let (cause, all) = (failure.diagnostic(), self.failures.take());
                    self.failures = Some(
                        all.unwrap_or_else(|| Diagnostic::error(run.loc(), "actions failed"))
                            .with_note(action, format!("failed action: {}", cause.message))
                            .with_note(loc, "when applied to this matching payload")
                            .with_story(cause.loc, "the action failed here"),
                    );
                }
                Err(failure) => return Err(failure),
            }
            break;
        }
        Ok(())
    }
}

impl CollectMatching {
    fn verify_matcher(self, ir: &Ir) -> Result {
        let (loc, matcher) = (ir.loc(self.0), resolve(ir, self.0, self.matcher(ir), "matcher")?);
        let takes_one_op = matches!(*matcher.inputs(ir), [input] if handle_kind(input) == Some(HandleKind::Op));
        ensure!(takes_one_op, loc, "expected the matcher to take one operation handle argument");
        ensure!(
            matcher.effect(ir, 0) == Some(Effect::ReadOnly),
            loc,
            "expected the matcher argument to be marked readonly"
        );
        let (results, yielded) = (ir.types(self.results(ir)), matcher.outputs(ir));
        let (expected, found) = (results.len(), yielded.len());
        ensure!(
            expected == found,
            loc,
            "expected the matcher to yield as many values as op has results ({expected}), got {found}"
        );
        match first_mismatch(yielded, &results) {
            Some(index) => bail!(loc, "mismatching type interfaces for matcher result and op result #{index}"),
            None => Ok(()),
        }
    }

    fn run(self, run: &mut Interpreter) -> Outcome {
        let mut matcher = Matcher::new(run, self.matcher(run.ir))?;
        let candidates: Vec<OpId> =
            run.ops(self.root(run.ir)).into_iter().flat_map(|root| run.ir.post_order(root)).collect();
        let mut gathered = Gathered::default();
        run.will_repeat(true);
        for op in candidates {
            // A matcher can include a sequence that writes.
            if !run.ir.contains_op(op) {
                continue;
            }
            let Some(yielded) = matcher.try_on(run, op, |_| Handles::new())? else { continue };
            if let Some((index, count)) = yielded.iter().map(Contents::len).enumerate().find(|&(_, count)| count != 1) {
                return Err(
                    run.silenceable(format!("result #{index}, associated with {count} payload objects, expected 1"))
                );
            }
            gathered.add(run, yielded)?;
        }
        gathered.set_results(run, 0);
        Ok(())
    }
}
