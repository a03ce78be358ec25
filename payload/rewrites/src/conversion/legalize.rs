//! The search for patterns that lead to legal ops, and the account of one that fails.

use handhold_dialects::builtin::UnrealizedConversionCast as Cast;
use handhold_ir::interfaces::Folded;
use handhold_ir::{Change, Diagnostic, Ir, OpId, Result, Rewriter, Severity, Traits, recurse};

use super::{Conversion, ConversionPattern, Converter, Refusal, casts};
use crate::fold;

const FOLD: ConversionPattern = ConversionPattern {
    name: "fold",
    applies: |ir, op| !ir.has(op, Traits::CONSTANT),
    retyped: None,
    rewrite: |converter, op| {
        let values = match fold::fold(converter, op) {
            Some(Folded::To(replacements)) => fold::folded_values(converter, op, &replacements),
            _ => None,
        };
        values.map(|values| converter.replace_op(op, &values)).ok_or(Refusal::Because(String::new()))
    },
};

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
        let converter = Converter { rewriter, types: conversion.types, casts: Vec::new() };
        let mut legalizer = Legalizer { converter, conversion, active: Vec::new(), most_ops };
        for op in ops {
            let Err(mut error) = legalizer.legalize(op) else { continue };
            let is_illegal = conversion.is_legal(&legalizer.converter, op) == Some(false);
            if error.severity == Severity::Unsupported || error.code.is_some() {
                return Err(error);
            } else if is_illegal || !conversion.target.is_partial {
                error.message +=
                    if is_illegal && conversion.target.is_partial { " that was explicitly marked illegal" } else { "" };
                return Err(error);
            }
        }
        legalizer.settle_casts()
    })
}

impl Conversion<'_> {
    fn is_legal(&self, ir: &Ir, op: OpId) -> Option<bool> {
        let (target, name, dialect) = (&self.target, ir.name(op), ir.def(op).dialect());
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
    fn legalize(&mut self, op: OpId) -> Result {
        let ir = &*self.converter;
        if !ir.contains_op(op) || self.conversion.is_legal(ir, op) == Some(true) {
            return Ok(());
        }
        let (name, loc) = (ir.name(op), ir.loc(op));
        if ir.op_count() > self.most_ops {
            return Err(Diagnostic::error(loc, "the conversion passes `--max-new-ops`").with_code("limit-exceeded"));
        }
        let mut error = Diagnostic::error(loc, format!("failed to legalize operation '{name}'"));
        let patterns = [&FOLD].into_iter().chain(self.conversion.patterns.iter().copied());
        for pattern in Vec::from_iter(patterns.filter(|pattern| (pattern.applies)(ir, op))) {
            let (transaction, actor) = (self.converter.begin(), self.converter.set_actor(Some(pattern.name)));
            let outcome = self.apply(pattern, op);
            self.converter.set_actor(actor);
            let Err(cause) = outcome else {
                self.converter.note_rewrite(pattern.name);
                self.converter.commit(transaction);
                return Ok(());
            };
            self.converter.rollback(transaction);
            if cause.severity == Severity::Unsupported || cause.code.is_some() {
                return Err(cause);
            } else if !cause.message.is_empty() {
                error = error.with_story(loc, format!("`{name}`: the pattern `{}` {}", pattern.name, cause.message));
                error.story.extend(cause.story.iter().cloned());
            }
        }
        Err(if error.story.is_empty() {
            error.with_story(loc, format!("`{name}` is not legal, and no pattern is for it"))
        } else {
            error
        })
    }

    /// An error's message says what the pattern did.
    fn apply(&mut self, pattern: &ConversionPattern, op: OpId) -> Result {
        let loc = self.converter.loc(op);
        if self.active.contains(&pattern.name) {
            return Err(Diagnostic::error(loc, if pattern.name == FOLD.name { "" } else { "would need itself again" }));
        }
        let watch = self.converter.watch();
        let casts_before = self.converter.casts.len();
        self.converter.focus(op);
        let outcome = (pattern.rewrite)(&mut self.converter, op);
        let made = self.converter.changes(&watch).iter().filter_map(|change| match *change {
            Change::OpCreated(new) => Some(new).filter(|new| !self.converter.casts[casts_before..].contains(new)),
            _ => None,
        });
        let made: Vec<OpId> = made.chain([op]).collect();
        self.converter.unwatch(watch);
        outcome.map_err(|refusal| match refusal {
            Refusal::NoConversion(ty) => {
                Diagnostic::error(loc, format!("needs a conversion of the type `{ty}`, which has none"))
            }
            Refusal::Because(reason) => Diagnostic::error(loc, reason),
            Refusal::Unsupported(what) => Diagnostic::unsupported(loc, what),
        })?;
        self.active.push(pattern.name);
        let outcome = made.into_iter().try_for_each(|new| {
            recurse(|| self.legalize(new)).map_err(|mut cause| {
                if cause.severity != Severity::Unsupported && cause.code.is_none() {
                    cause.message = format!("leads to a `{}`", self.converter.name(new));
                }
                cause
            })
        });
        self.active.pop();
        outcome
    }

    fn settle_casts(&mut self) -> Result {
        let Converter { rewriter, types, casts } = &mut self.converter;
        casts::reconcile(rewriter, casts);
        let Some(materialize) = types.materialize else { return Ok(()) };
        for cast in Vec::from_iter(casts.iter().filter(|&&op| rewriter.contains_op(op)).map(|&op| Cast(op))) {
            let (input, output) = (cast.inputs(rewriter)[0], cast.outputs(rewriter)[0]);
            let (from, to) = (rewriter.ty(input), rewriter.ty(output));
            rewriter.focus(cast);
            // What it builds is not converted in turn, so it cannot come to need itself.
            let Some(value) =
                materialize(rewriter, input, to).filter(|&value| value != output && rewriter.ty(value) == to)
            else {
                let error = Diagnostic::error(
                    rewriter.loc(cast.0),
                    format!("failed to legalize the cast from '{from}' to '{to}'"),
                );
                let blame = |error: Diagnostic, user| {
                    error.with_story(rewriter.loc(user), format!("`{}` still takes the `{to}`", rewriter.name(user)))
                };
                return Err(rewriter.users(output).take(3).fold(error, blame));
            };
            rewriter.replace_op(cast, &[value]);
        }
        Ok(())
    }
}
