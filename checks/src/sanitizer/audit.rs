//! Holds a step's changes, as the journal has them, against what the step declared.

use handhold_interp::{Access, Entity, Interpreter, Place, PlannedStep, handle_name};
use handhold_ir::{Change, Diagnostic, Ir, OpId, Result, ValueId, Watch};

pub(super) fn check(run: &mut Interpreter, step: &PlannedStep, watch: &Watch) -> Result {
    if has_silent_erasure(run.ir, watch) {
        run.index_handles();
        check_erasures(run, step, watch)?;
    }
    if only_reads(step) { check_no_writes(run, step, watch) } else { Ok(()) }
}

/// Whether [`check`] would pass these changes, whatever the handles hold.
pub(super) fn is_beyond_doubt(ir: &Ir, step: &PlannedStep, watch: &Watch) -> bool {
    !only_reads(step) && !has_silent_erasure(ir, watch)
}

fn only_reads(step: &PlannedStep) -> bool {
    step.step.is_some_and(|step| step.access == Access::Reads)
}

fn has_silent_erasure(ir: &Ir, watch: &Watch) -> bool {
    ir.may_have_erased_raw()
        && ir.changes(watch).iter().any(|change| matches!(change, Change::OpErased { notified: false, .. }))
}

fn check_no_writes(run: &Interpreter, step: &PlannedStep, watch: &Watch) -> Result {
    let Some((op, verb)) = run.ir.changes(watch).iter().find_map(|change| describe(run.ir, change)) else {
        return Ok(());
    };
    let message = format!("'{}' op declares that it only reads the payload, but it changed it", step.name);
    Err(Diagnostic::error(step.loc, message)
        .with_code("undeclared-write")
        .with_story(run.ir.loc(op), format!("it {verb} this `{}`", run.ir.name(op)))
        .with_help("declare the op with `Step::writes`"))
}

/// The op that a change is about, and what was done to it.
fn describe(ir: &Ir, change: &Change) -> Option<(OpId, &'static str)> {
    match *change {
        Change::OpCreated(op) => Some((op, "made")),
        Change::OpRemoved { op, .. } => Some((op, if ir.contains_op(op) { "moved" } else { "erased" })),
        Change::OpReplaced { op, .. } => Some((op, "replaced")),
        _ => Some((ir.subject_of(change)?, "changed")),
    }
}

/// What the step consumed is already stale, so any handle that still holds an erased entity was left dangling.
fn check_erasures(run: &Interpreter, step: &PlannedStep, watch: &Watch) -> Result {
    let ir: &Ir = run.ir;
    let mut untracked = None;
    let mut replaced = rustc_hash::FxHashSet::default();
    for change in ir.changes(watch) {
        let (op, actor) = match *change {
            Change::OpErased { op, notified: false, actor, .. } if !replaced.contains(&op) => (op, actor),
            Change::OpReplaced { op, .. } => {
                replaced.insert(op);
                continue;
            }
            _ => continue,
        };
        for entity in std::iter::once(op.into()).chain(ir.values_owned_by(op).map(Entity::from)) {
            for handle in run.holders(entity).filter_map(|id| run.handle_by_id(id)?.value) {
                let erasure = Erasure { ir, step, actor, entity: Place::of(ir, entity), handle };
                if let Some(operand) = ir.operands(step.op).iter().position(|&operand| operand == handle) {
                    return Err(erasure.undeclared_consume(operand));
                }
                untracked = untracked.or_else(|| Some(erasure.untracked_erase(run.later_use(handle)?)));
            }
        }
    }
    untracked.map_or(Ok(()), Err)
}

struct Erasure<'a> {
    ir: &'a Ir,
    step: &'a PlannedStep,
    actor: Option<&'static str>,
    entity: Place,
    handle: ValueId,
}

impl Erasure<'_> {
    fn finding(&self, code: &'static str, whose: &str) -> Diagnostic {
        let through = self.actor.map(|actor| format!(", through the pattern `{actor}`,")).unwrap_or_default();
        let (step, entity) = (self.step.name, self.entity);
        Diagnostic::error(
            self.step.loc,
            format!("'{step}' op{through} erased without notice a payload {entity} that {whose} holds"),
        )
        .with_code(code)
        .with_story(entity.loc, format!("this {entity} was erased"))
        .with_story(
            self.ir.value_loc(self.handle),
            format!("{} was bound to it here", handle_name(self.ir, self.handle)),
        )
    }

    fn undeclared_consume(&self, operand: usize) -> Diagnostic {
        self.finding("undeclared-consume", &format!("its read-only operand #{operand}"))
            .with_help("declare the operand as consumed, or erase through the rewriter")
    }

    fn untracked_erase(&self, later_use: OpId) -> Diagnostic {
        self.finding("untracked-erase", "another handle")
            .with_story(self.ir.loc(later_use), "and it is used later, here")
            .with_help("erase and replace through the rewriter, so that handles follow")
    }
}
