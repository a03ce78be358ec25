//! The ops that walk the payload and try named sequences on it: `foreach_match` and `collect_matching`.

mod matcher;
mod walk;

use handhold_ir::attributes::codec::{AttrCodec, ListOf, SymbolRef};
use handhold_ir::interfaces::SymbolUser;
use handhold_ir::syntax::{Draft, Hook, OpParser, OpPrinter, ResultNames};
use handhold_ir::{Attr, Diagnostic, Ir, Name, OpId, Result, Type, bail, ensure, ops};

use self::matcher::Matcher;
use super::callable::{Effect, NamedSequence};
use super::declare::same_kind;
use crate::types::{ANY_HANDLE, HandleKind, OP_HANDLE, handle_kind};
use crate::{Consumes, Contents, Gathered, Handles, Interpreter, Outcome, Step};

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
    SymbolRef::encode(path)
}

fn resolve(ir: &Ir, op: OpId, path: &[Name], role: &str) -> Result<NamedSequence> {
    let unresolved = || Diagnostic::error(ir.loc(op), format!("unresolved {role} symbol {}", reference(path)));
    NamedSequence::resolve(ir, op, path).ok_or_else(|| unresolved().with_code("unresolved-symbol"))
}

/// The position of the first pair of types that are for different kinds of entity.
fn first_mismatch(left: &[Type], right: &[Type]) -> Option<usize> {
    left.iter().zip(right).position(|(&left, &right)| !same_kind(left, right))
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
