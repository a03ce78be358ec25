//! Why a handle may no longer be used, kept as data that outlives the payload, and the findings made from it.

use std::sync::Arc;

use handhold_ir::{Diagnostic, Ir, Loc, Name, ValueDef, ValueId};

use crate::{Entity, Handle};

/// One execution of a step.
#[derive(Clone, Debug)]
pub struct StepSite {
    pub loc: Loc,
    pub name: &'static str,
    /// The named sequences that were running, innermost first, each with the place that called it.
    pub calls: Vec<(Name, Loc)>,
}

/// An op's name without `transform.`.
pub fn short_name(name: &str) -> &str {
    name.strip_prefix("transform.").unwrap_or(name)
}

impl StepSite {
    pub fn short_name(&self) -> &'static str {
        short_name(self.name)
    }

    /// `, in @callee, called from line 12`, for each call.
    pub fn context(&self) -> String {
        const MOST_SHOWN: usize = 8;
        let shown = self
            .calls
            .iter()
            .take(MOST_SHOWN)
            .map(|(name, from)| format!(", in @{name}, called from {}", line_of(*from, self.loc)));
        shown.chain((self.calls.len() > MOST_SHOWN).then(|| format!(", {} calls deep", self.calls.len()))).collect()
    }
}

/// A payload entity as a finding describes it.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub loc: Loc,
    /// The op, or the op that has the value as a result or as a block argument.
    pub op: &'static str,
    pub op_loc: Loc,
    role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Role {
    Op,
    Result(usize),
    Argument { index: usize, block: usize, region: usize },
}

impl Place {
    pub fn of(ir: &Ir, entity: Entity) -> Place {
        let owner = entity.owner(ir);
        let role = match entity.value().map(|value| ir.value_def(value)) {
            Some(ValueDef::Result(_, index)) => Role::Result(index),
            Some(ValueDef::Argument(block, index)) => {
                let region = ir.block_region(block);
                let block = ir.block_position(block);
                let region = owner.and_then(|op| ir.regions(op).iter().position(|&other| Some(other) == region));
                Role::Argument { index, block: block.unwrap_or(0), region: region.unwrap_or(0) }
            }
            _ => Role::Op,
        };
        let (op, op_loc) = owner.map_or(("block", Loc::UNKNOWN), |op| (ir.name(op), ir.loc(op)));
        Place { loc: entity.loc(ir), op, op_loc, role }
    }

    /// As `mlir-opt` puts it: `result #0`.
    pub fn role(&self) -> String {
        match self.role {
            Role::Op => "op".to_owned(),
            Role::Result(index) => format!("result #{index}"),
            Role::Argument { index, block, region } => {
                format!("block argument #{index} of block #{block} in region #{region}")
            }
        }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.role {
            Role::Op => write!(out, "`{}`", self.op),
            Role::Result(_) => write!(out, "result of `{}`", self.op),
            Role::Argument { .. } => write!(out, "block argument of `{}`", self.op),
        }
    }
}

/// A step consuming one of its operands.
#[derive(Clone, Debug)]
pub struct Consumption {
    pub site: StepSite,
    pub operand: usize,
    pub handle: Option<Name>,
}

/// How consuming one handle reached an entity of another.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// The value that the consumed handle held, if it was a value handle.
    pub through_value: Option<Place>,
    /// The consumed op that is or holds the entity. There is none if the entity is the consumed value itself.
    pub ancestor: Option<Place>,
    pub entity: Place,
}

#[derive(Clone, Debug)]
pub enum Stale {
    /// With no reach, the handle itself was consumed, and was empty or checks were basic.
    Consumed {
        by: Arc<Consumption>,
        reach: Option<Reach>,
        inner: Option<Arc<Stale>>,
    },
    Erased {
        by: StepSite,
        entity: Place,
        notified: bool,
        actor: Option<&'static str>,
    },
    /// Renamed in place or, if `replaced`, replaced by an op that the handle's type does not allow.
    ChangedKind {
        by: StepSite,
        op: Loc,
        from: &'static str,
        to: &'static str,
        replaced: bool,
    },
}

/// `` `%name` ``, or "the handle" if the text gave it no name.
pub fn handle_name(ir: &Ir, value: ValueId) -> String {
    quoted(ir.source_name(value))
}

/// `line 12`, or `file:12` if that is not the file of `here`.
fn line_of(loc: Loc, here: Loc) -> String {
    match loc.position() {
        Some((file, line, _)) if here.position().is_none_or(|(other, ..)| other != file) => format!("{file}:{line}"),
        _ => format!("line {}", loc.line()),
    }
}

fn quoted(name: Option<Name>) -> String {
    name.map_or("the handle".to_owned(), |name| format!("`{name}`"))
}

impl Stale {
    /// The finding for a use, at `used_at`, of `value`, whose handle is stale in this way.
    pub fn finding(&self, ir: &Ir, used_at: Loc, value: ValueId, handle: &Handle) -> Diagnostic {
        let (name, bound_at) = (handle_name(ir, value), ir.value_loc(value));
        let noun = if handle.contents.entities().any(|entity| entity.value().is_some()) { "value" } else { "op" };
        let plural = if handle.bound_len == 1 { "" } else { "s" };
        let opening = self
            .headline(used_at, bound_at, handle.bound_len == 0)
            .with_story(used_at, format!("{name} is used here"))
            .with_story(bound_at, format!("it was bound here, to {} {noun}{plural}", handle.bound_len));
        self.explain(opening)
    }

    /// The error and the notes, as `mlir-opt` words them where it has the finding.
    pub(crate) fn headline(&self, used_at: Loc, bound_at: Loc, was_empty: bool) -> Diagnostic {
        let (by, reach) = match self {
            Stale::Consumed { by, reach, .. } => (by, reach),
            Stale::Erased { entity, .. } => {
                let message = format!("op uses a handle to a payload {entity} that no longer exists");
                return Diagnostic::error(used_at, message).with_code("dangling-handle");
            }
            Stale::ChangedKind { from, to, .. } => {
                let message = format!("op uses a handle whose payload `{from}` has become a `{to}`");
                return Diagnostic::error(used_at, message).with_code("op-name-mismatch");
            }
        };
        let empty = if was_empty { "associated with empty payload and " } else { "" };
        let message = format!("op uses a handle {empty}invalidated by a previously executed transform op");
        let error = Diagnostic::error(used_at, message).with_code("use-after-consume");
        let consumer = format!("invalidated by this transform op that consumes its operand #{}", by.operand);
        let Some(Reach { through_value, ancestor, entity }) = reach else {
            return error.with_note(by.site.loc, consumer);
        };
        let extent = match ancestor {
            Some(_) => "all handles to payload IR entities associated with this operand and entities nested in them",
            None => "handles to the same values as associated with it",
        };
        let is_op = entity.role == Role::Op;
        let mut error = error
            .with_note(bound_at, if is_op { "handle to invalidated ops" } else { "invalidated handle" })
            .with_note(by.site.loc, format!("{consumer} and invalidates {extent}"));
        if let Some(ancestor) = ancestor {
            error = match is_op {
                true => error.with_note(ancestor.loc, "ancestor payload op"),
                false => error
                    .with_note(ancestor.loc, "ancestor op associated with the consumed handle")
                    .with_note(entity.op_loc, format!("op defining the value as {}", entity.role())),
            };
        }
        error = error.with_note(entity.loc, if is_op { "nested payload op" } else { "payload value" });
        match through_value.filter(|_| is_op) {
            Some(value) => error.with_note(value.loc, "consumed handle points to this payload value"),
            None => error,
        }
    }

    /// Adds what happened to the handle, and what to do about it.
    pub(crate) fn explain(&self, error: Diagnostic) -> Diagnostic {
        match self {
            Stale::Consumed { by, reach, inner } => {
                let error = by.explain(error);
                let help = error.help.clone();
                let mut error = match (inner, reach) {
                    (Some(inner), _) => inner.explain(error),
                    (None, Some(reach)) => reach.explain(error),
                    (None, None) => error,
                };
                error.help = help;
                error
            }
            Stale::Erased { by, entity, notified, actor } => {
                let actor = actor.map(|actor| format!(", through `{actor}`")).unwrap_or_default();
                let (how, help) = match notified {
                    true => (
                        "",
                        "an erased block argument, `foreach` element or gathered result cannot be skipped: reorder the \
                         steps, or match again",
                    ),
                    false => {
                        (" without notice", "the op or pattern must erase through the rewriter, or consume the handle")
                    }
                };
                error
                    .with_story(entity.loc, format!("it held this {entity}"))
                    .with_story(by.loc, format!("`{}` erased that{how}{actor}{}", by.short_name(), by.context()))
                    .with_help(help)
            }
            Stale::ChangedKind { by, op, from, to, replaced } => {
                let (how, help) = match replaced {
                    true => ("replaced that by", "give the handle the type `!transform.any_op` to let it follow"),
                    false => (
                        "changed that, without notice, into",
                        "the op or pattern must replace ops through the rewriter",
                    ),
                };
                error
                    .with_story(*op, format!("it held this `{from}`"))
                    .with_story(by.loc, format!("`{}` {how} a `{to}`{}", by.short_name(), by.context()))
                    .with_help(help)
            }
        }
    }
}

impl Consumption {
    /// Adds the consuming step to a finding's story, and what to do about it.
    pub fn explain(&self, finding: Diagnostic) -> Diagnostic {
        let (step, context) = (self.site.short_name(), self.site.context());
        let line = self.site.calls.last().map_or(self.site.loc, |&(_, outermost)| outermost);
        let line = line_of(line, finding.loc);
        finding
            .with_story(self.site.loc, format!("`{step}` consumed {}{context}", quoted(self.handle)))
            .with_help(format!("use a handle that the step at {line} returns, if it has one, or match again after it"))
    }
}

impl Reach {
    fn explain(&self, error: Diagnostic) -> Diagnostic {
        let (held, entity) = (self.through_value.or(self.ancestor).unwrap_or(self.entity), self.entity);
        let rest = match (held.loc, held.op, held.role) == (entity.loc, entity.op, entity.role) {
            true => String::new(),
            false => format!(", and so invalidated the {entity} of {}", line_of(entity.loc, held.loc)),
        };
        error.with_story(held.loc, format!("which held this {held}{rest}"))
    }
}
