//! The search for patterns that lead to legal ops, and the account of one that fails.

use handhold_dialects::builtin::UnrealizedConversionCast as Cast;
use handhold_ir::interfaces::Folded;
use handhold_ir::{Change, Diagnostic, Ir, Loc, OpId, Result, Rewriter, Severity, Traits, Type, recurse};
use rustc_hash::FxHashSet;

use super::{Conversion, ConversionPattern, Converter, Refusal, casts};
use crate::Limits;
use crate::fold;

const FOLD: ConversionPattern = ConversionPattern {
    name: "fold",
    applies: |ir, op| !ir.has(op, Traits::CONSTANT),
    retyped: None,
    rewrite: |converter, op| {
        const MOST_FOLDS_IN_PLACE: usize = 16;
        let no_fold = || Refusal::Because(String::new());
        for folds in 0..MOST_FOLDS_IN_PLACE {
            match fold::fold(converter, op) {
                Some(Folded::To(replacements)) => {
                    let values = fold::folded_values(converter, op, &replacements).ok_or_else(no_fold)?;
                    converter.replace_op(op, &values);
                    break;
                }
                None if folds == 0 => return Err(no_fold()),
                None => break,
                Some(_) => {}
            }
        }
        Ok(())
    },
};

/// The ops that are given are folded ahead of all patterns; those that patterns make, when their turn comes.
#[derive(Clone, Copy, PartialEq)]
enum Folding {
    Tried,
    Untried,
}

struct Legalizer<'a, 'ir> {
    converter: Converter<'a, 'ir>,
    conversion: &'a Conversion<'a>,
    /// The patterns whose products are being legalized. None may be used for its own, so the search ends.
    active: Vec<&'static str>,
    most_ops: usize,
}

/// Converts `scope` and all that it holds, or changes nothing. The error's story leads to the cause.
pub fn convert(rewriter: &mut Rewriter, scope: OpId, conversion: &Conversion) -> Result {
    rewriter.attempt(|rewriter| {
        let (ops, most_ops) =
            (rewriter.pre_order(scope), rewriter.op_count().saturating_add(conversion.limits.new_ops));
        let converter =
            Converter { rewriter, types: conversion.types, casts: Vec::new(), undeclared_names: Default::default() };
        let mut legalizer = Legalizer { converter, conversion, active: Vec::new(), most_ops };
        // From the last on, so that each op is folded with the operands that it was given.
        for &op in ops.iter().rev() {
            if legalizer.is_open(op) && (FOLD.applies)(&legalizer.converter, op) {
                legalizer.try_pattern(&FOLD, op).or_else(|cause| if is_final(&cause) { Err(cause) } else { Ok(()) })?;
            }
        }
        for op in ops {
            legalizer.require(op, Folding::Tried)?;
        }
        legalizer.settle_casts(&mut Vec::new())
    })
}

/// Whether it ends the whole conversion, as against one try.
fn is_final(error: &Diagnostic) -> bool {
    error.severity == Severity::Unsupported || error.code.is_some()
}

impl Conversion<'_> {
    fn is_legal(&self, ir: &Ir, op: OpId) -> Option<bool> {
        let (target, name, dialect) = (&self.target, ir.name(op), ir.def(op).dialect());
        if target.only_dialect.is_some_and(|only| only != dialect) {
            return Some(true);
        }
        let listed = |legal: &[&str], illegal: &[&str], word| match illegal.contains(&word) {
            true => Some(false),
            false => legal.contains(&word).then_some(true),
        };
        let retyped =
            self.patterns.iter().filter(|pattern| (pattern.applies)(ir, op)).find_map(|pattern| pattern.retyped);
        let is_kept = |&value: &_| (self.types.convert)(ir.ty(value)).is_ok_and(|ty| ty == ir.ty(value));
        let by_types = retyped.map(|values| values(ir, op).iter().all(is_kept));
        by_types.or(listed(&target.legal_ops, &target.illegal_ops, name)).or(listed(
            &target.legal_dialects,
            &target.illegal_dialects,
            dialect,
        ))
    }
}

impl Legalizer<'_, '_> {
    fn is_open(&self, op: OpId) -> bool {
        self.converter.contains_op(op) && self.conversion.is_legal(&self.converter, op) != Some(true)
    }

    /// Legalizes `op`, unless the target lets it stay.
    fn require(&mut self, op: OpId, folding: Folding) -> Result {
        let Err(mut error) = self.legalize(op, folding) else { return Ok(()) };
        if self.conversion.target.is_partial && !is_final(&error) {
            if self.conversion.is_legal(&self.converter, op) != Some(false) {
                return Ok(());
            }
            error.message += " that was explicitly marked illegal";
        }
        Err(error)
    }

    fn legalize(&mut self, op: OpId, folding: Folding) -> Result {
        if !self.is_open(op) {
            return Ok(());
        }
        let ir = &*self.converter;
        let (name, loc) = (ir.name(op), ir.loc(op));
        if ir.op_count() > self.most_ops {
            return Err(Diagnostic::error(loc, "the conversion passes `--max-new-ops`").with_code(Limits::EXCEEDED));
        }
        let mut error = Diagnostic::error(loc, format!("failed to legalize operation '{name}'"));
        let patterns =
            (folding == Folding::Untried).then_some(&FOLD).into_iter().chain(self.conversion.patterns.iter().copied());
        for pattern in Vec::from_iter(patterns.filter(|pattern| (pattern.applies)(ir, op))) {
            let Err(cause) = self.try_pattern(pattern, op) else { return Ok(()) };
            if is_final(&cause) {
                return Err(cause);
            } else if pattern.name != FOLD.name {
                error = error.with_story(loc, format!("`{name}`: the pattern `{}` {}", pattern.name, cause.message));
                error.story.extend(cause.story.iter().cloned());
            }
        }
        Err(match self.converter.cast::<Cast>(op) {
            _ if !error.story.is_empty() => error,
            Some(cast) => {
                error.with_story(loc, format!("{} is not legal, and has no way out", describe(&self.converter, cast)))
            }
            None => error.with_story(loc, format!("`{name}` is not legal, and no pattern converts it")),
        })
    }

    /// Applies the pattern and legalizes what it makes, or changes nothing.
    fn try_pattern(&mut self, pattern: &ConversionPattern, op: OpId) -> Result {
        let (transaction, actor) = (self.converter.begin(), self.converter.set_actor(Some(pattern.name)));
        let casts = self.converter.casts.len();
        let outcome = self.apply(pattern, op);
        self.converter.set_actor(actor);
        if outcome.is_ok() {
            self.converter.note_rewrite(pattern.name);
            self.converter.commit(transaction);
        } else {
            self.converter.rollback(transaction);
            self.converter.casts.truncate(casts);
        }
        outcome
    }

    /// What `build` gives, and the ops that it makes, but for the converter's casts.
    fn watching<T>(&mut self, build: impl FnOnce(&mut Converter) -> T) -> (T, Vec<OpId>) {
        let (watch, casts_before) = (self.converter.watch(), self.converter.casts.len());
        let built = build(&mut self.converter);
        let casts: FxHashSet<&OpId> = self.converter.casts[casts_before..].iter().collect();
        let made = self.converter.changes(&watch).iter().filter_map(|change| match *change {
            Change::OpCreated(new) => Some(new).filter(|new| !casts.contains(new)),
            _ => None,
        });
        let made = made.collect();
        self.converter.unwatch(watch);
        (built, made)
    }

    /// An error's message says what the pattern did.
    fn apply(&mut self, pattern: &ConversionPattern, op: OpId) -> Result {
        let loc = self.converter.loc(op);
        if self.active.contains(&pattern.name) {
            return Err(Diagnostic::error(loc, "would need itself again"));
        }
        self.converter.focus(op);
        let (outcome, made) = self.watching(|converter| (pattern.rewrite)(converter, op));
        outcome.map_err(|refusal| match refusal {
            Refusal::NoConversion(ty) => lacking_conversion(&self.converter, op, loc, ty),
            Refusal::Because(reason) => Diagnostic::error(loc, reason),
            Refusal::Unsupported(what) => Diagnostic::unsupported(loc, what),
            Refusal::Error(error) if error.severity == Severity::Unsupported => error,
            Refusal::Error(error) => Diagnostic::error(loc, format!("refuses: {}", error.message)),
        })?;
        self.active.push(pattern.name);
        let outcome = made.into_iter().chain([op]).try_for_each(|new| {
            recurse(|| self.legalize(new, Folding::Untried)).map_err(|mut cause| {
                if !is_final(&cause) {
                    cause.message = format!("leads to a `{}`", self.converter.name(new));
                }
                cause
            })
        });
        self.active.pop();
        outcome
    }

    /// Cancels the casts that were made, and materializes those that are left.
    fn settle_casts(&mut self, waiting: &mut Vec<(Type, Type)>) -> Result {
        let casts = std::mem::take(&mut self.converter.casts);
        casts::reconcile(&mut self.converter, &casts);
        casts.into_iter().try_for_each(|cast| self.materialize(Cast(cast), waiting))
    }

    /// Replaces a cast by what the type converter builds, and legalizes that. `waiting` has the pairs of types whose
    /// materializations need this one.
    fn materialize(&mut self, cast: Cast, waiting: &mut Vec<(Type, Type)>) -> Result {
        const DEEPEST: usize = 64;
        let ir = &*self.converter;
        let Some(build) = self.conversion.types.materialize.filter(|_| ir.contains_op(cast.0)) else { return Ok(()) };
        let (input, output, loc) = (cast.inputs(ir)[0], cast.outputs(ir)[0], ir.loc(cast.0));
        let (from, to, title) = (ir.ty(input), ir.ty(output), describe(ir, cast));
        let error = Diagnostic::error(loc, format!("failed to legalize the cast from '{from}' to '{to}'"));
        if waiting.contains(&(from, to)) || waiting.len() == DEEPEST {
            let how = if waiting.len() == DEEPEST { "ever more casts" } else { "itself again" };
            return Err(error.with_story(loc, format!("{title} would need {how}")));
        }
        self.converter.focus(cast);
        let (value, made) = self.watching(|converter| build(converter, input, to));
        let ir = &*self.converter;
        let Some(value) = value.filter(|&value| value != output && ir.ty(value) == to) else {
            let error = error.with_story(loc, format!("{title} has no way out: nothing builds it"));
            let blame = |error: Diagnostic, user| {
                error.with_story(ir.loc(user), format!("`{}` still takes the `{to}`", ir.name(user)))
            };
            return Err(ir.users(output).take(3).fold(error, blame));
        };
        self.converter.replace_op(cast, &[value]);
        waiting.push((from, to));
        for new in made {
            let Some(name) = self.converter.contains_op(new).then(|| self.converter.name(new)) else { continue };
            let outcome = self.require(new, Folding::Untried).and_then(|()| self.settle_casts(waiting));
            if let Err(cause) = outcome {
                let mut error = error.with_story(loc, format!("{title} is built with a `{name}`"));
                error.story.extend(cause.story.iter().cloned());
                return Err(if is_final(&cause) { cause } else { error });
            }
        }
        waiting.pop();
        Ok(())
    }
}

fn describe(ir: &Ir, cast: Cast) -> String {
    let list = |values| Vec::from_iter(ir.types(values).iter().map(Type::to_string)).join(", ");
    format!("the cast from `{}` to `{}`", list(cast.inputs(ir)), list(cast.outputs(ir)))
}

/// Names the type, and the cast that a value of it is stuck at: one that is there, or else the one that it would need.
fn lacking_conversion(ir: &Ir, op: OpId, loc: Loc, ty: Type) -> Diagnostic {
    let error = Diagnostic::error(loc, format!("needs a conversion of the type `{ty}`, which has none"));
    let passed = ir.contains_op(op).then(|| {
        let ends = ir.child_blocks(op).filter_map(|block| ir.last_op(block));
        [op].into_iter().chain(ends).flat_map(|user| ir.operands(user)).find(|&&value| ir.ty(value) == ty)
    });
    let Some(&value) = passed.flatten() else { return error };
    error.with_story(
        ir.value_loc(value),
        match ir.defined_by::<Cast>(value) {
            Some(cast) => format!("the value comes from {}, which has no way out", describe(ir, cast)),
            None => format!("the cast of this value from `{ty}` has no way out: there is no type to cast it to"),
        },
    )
}
