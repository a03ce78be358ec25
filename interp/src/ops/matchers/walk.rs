//! The walk of `foreach_match`, which must keep its place while actions change the payload.

use handhold_ir::{BlockId, Diagnostic, Ir, Name, OpId};
use smallvec::SmallVec;

use super::matcher::{Matcher, body_of};
use super::{ForeachMatch, reference};
use crate::{Contents, Entity, Failure, Gathered, Interpreter, OnFailure, Outcome, Pinned};

impl ForeachMatch {
    pub(super) fn run(self, run: &mut Interpreter) -> Outcome {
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

/// From another block, or from an `heir` of `next` that it has passed, a walk would leave its root or visit ops twice.
/// If `next` itself has only moved within `block`, the walk follows it, as that of `mlir-opt` does.
fn check_resumption(
    run: &Interpreter,
    block: BlockId,
    visited: &mut SmallVec<[OpId; 8]>,
    next: OpId,
    heir: OpId,
) -> Outcome {
    let ir: &Ir = run.ir;
    let is_in_block = |op: OpId| ir.contains_op(op) && ir.parent_block(op) == Some(block);
    while heir != next && visited.last().is_some_and(|&last| !is_in_block(last)) {
        visited.pop();
    }
    let verb = match is_in_block(heir) {
        true if heir == next || visited.last().is_none_or(|&last| ir.is_before(last, heir)) => return Ok(()),
        _ if heir == next => "moved",
        _ => "replaced",
    };
    Err(give_up(lost_walk(run, verb).with_story(ir.loc(heir), "the walk would have gone on from this op")))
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
                handhold_ir::recurse(|| self.visit_block(run, block))?;
            }
            op = resume_at(run, parent)?;
        }
        if includes_op { self.try_pairs(run, op) } else { Ok(()) }
    }

    fn visit_block(&mut self, run: &mut Interpreter, block: BlockId) -> Outcome {
        let mut current = run.ir.contains_block(block).then(|| run.ir.first_op(block)).flatten();
        let mut visited = SmallVec::<[OpId; 8]>::new();
        while let Some(child) = current {
            let next = run.ir.next_op(child).map(|next| pin_op(run, next).map(|pinned| (next, pinned))).transpose()?;
            self.visit(run, child, true)?;
            visited.push(child);
            let Some((next, pinned)) = next else { break };
            let heir = resume_at(run, pinned)?;
            check_resumption(run, block, &mut visited, next, heir)?;
            current = Some(heir);
        }
        Ok(())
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
