//! The interfaces that make an op a transform op.

use handhold_ir::{Effects, FieldKind, Ir, OpId, Result, Use, ValueId};
use handhold_rewrites::PatternSet;

use crate::{Interpreter, Outcome, Produced};

/// What a step does to the payload. The sanitizer holds it to this.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Access {
    Reads,
    Writes,
    /// It runs other steps, which answer for themselves.
    Delegates,
}

#[derive(Clone, Copy)]
pub(crate) enum Body {
    Whole(fn(&mut Interpreter, OpId) -> Outcome),
    Each(fn(&mut Interpreter, OpId, OpId) -> Outcome<Produced>),
}

/// How a transform op runs. An op without one parses, but is unsupported once it is reached.
///
/// The function gets the interpreter and the transform op. Its operands are already known to be valid. Results that it
/// does not set are empty.
#[derive(Clone, Copy)]
pub struct Step {
    pub access: Access,
    /// It may stand in a matcher.
    pub is_matcher: bool,
    /// It copes with consumed handles that overlap or that hold an entity twice.
    pub allows_repeats: fn(&Ir, OpId) -> bool,
    /// Where it replaces an op by no op of the same kind, handles drop the op without complaint.
    pub drops_lost_ops: bool,
    pub(crate) body: Body,
}

impl Step {
    const fn new(access: Access, body: Body) -> Step {
        Step { access, is_matcher: false, allows_repeats: |_, _| false, drops_lost_ops: false, body }
    }

    pub const fn reads(run: fn(&mut Interpreter, OpId) -> Outcome) -> Step {
        Step::new(Access::Reads, Body::Whole(run))
    }

    pub const fn writes(run: fn(&mut Interpreter, OpId) -> Outcome) -> Step {
        Step::new(Access::Writes, Body::Whole(run))
    }

    pub const fn delegates(run: fn(&mut Interpreter, OpId) -> Outcome) -> Step {
        Step::new(Access::Delegates, Body::Whole(run))
    }

    /// A step that rewrites each op of its first operand in turn, as [`Interpreter::each`] does. The function also gets
    /// that payload op, and must keep no payload IDs for later targets: what it erases may be freed in between.
    pub const fn writes_each(run: fn(&mut Interpreter, OpId, OpId) -> Outcome<Produced>) -> Step {
        Step::new(Access::Writes, Body::Each(run))
    }

    pub const fn reads_each(run: fn(&mut Interpreter, OpId, OpId) -> Outcome<Produced>) -> Step {
        Step::new(Access::Reads, Body::Each(run))
    }

    pub const fn matcher(self) -> Step {
        Step { is_matcher: true, ..self }
    }

    pub const fn allowing_repeats(self, allows_repeats: fn(&Ir, OpId) -> bool) -> Step {
        Step { allows_repeats, ..self }
    }

    pub(crate) const fn dropping_lost_ops(self) -> Step {
        Step { drops_lost_ops: true, ..self }
    }

    /// Whether it works through its targets one by one, so that their order matters.
    pub fn is_for_each_target(&self) -> bool {
        matches!(self.body, Body::Each(_))
    }
}

/// For an op inside `transform.apply_patterns`: adds its patterns to the set.
pub struct Patterns(pub fn(&Ir, OpId, &mut PatternSet) -> Result);

/// For an op whose fields cannot say which operands it consumes, as that depends on its body or its callee.
pub struct Consumes(pub fn(&Ir, Use) -> bool);

/// Whether this use invalidates the handle.
pub fn consumes(ir: &Ir, at: Use) -> bool {
    if let Some(Consumes(consumes)) = ir.def(at.op).interface() {
        return handhold_ir::recurse(|| consumes(ir, at));
    }
    let mut end = 0;
    let mut operand_fields = ir.value_fields(at.op).filter(|(field, _)| matches!(field.kind, FieldKind::Operand(_)));
    let field = operand_fields.find(|(_, values)| {
        end += values.len();
        at.index() < end
    });
    field.and_then(|(field, _)| field.type_rule()).is_some_and(|rule| rule.effects.contains(Effects::FREE))
}

/// Whether any use of `handle` consumes it.
pub fn is_consumed(ir: &Ir, handle: ValueId) -> bool {
    ir.uses(handle).any(|at| consumes(ir, at))
}
