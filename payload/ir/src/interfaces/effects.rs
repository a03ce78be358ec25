//! What an op does besides computing its results.

use crate::{Effects, Ir, OpId, Traits, ValueId};

/// Receives effects, with the value that they are on, if any.
pub type EffectSink<'a> = dyn FnMut(Effects, Option<ValueId>) + 'a;

/// For an op whose effects its fields cannot declare.
pub struct OpEffects(pub fn(&Ir, OpId, &mut EffectSink));

/// For an op that is speculatable only sometimes, such as a division.
pub struct Speculation(pub fn(&Ir, OpId) -> bool);

impl Ir {
    /// Reports the op's own effects. Returns false if they are unknown.
    pub fn own_effects(&self, op: OpId, report: &mut EffectSink) -> bool {
        if let Some(OpEffects(effects)) = self.def(op).interface() {
            effects(self, op, report);
            return true;
        }
        let mut known = self.def(op).traits.intersects(Traits::NO_EFFECTS | Traits::RECURSIVE_EFFECTS);
        if self.def(op).summary.has_effects {
            known = true;
            for (field, values) in self.value_fields(op) {
                let effects = field.type_rule().map_or(Effects::empty(), |rule| rule.effects);
                values.iter().filter(|_| !effects.is_empty()).for_each(|&value| report(effects, Some(value)));
            }
        }
        known
    }

    /// Whether all effects of the op, and of what it runs, are known and pass `harmless`, which also gets their op.
    pub fn all_effects(&self, op: OpId, harmless: &mut dyn FnMut(OpId, Effects, Option<ValueId>) -> bool) -> bool {
        let mut passed = true;
        let known = self.own_effects(op, &mut |effects, value| passed &= harmless(op, effects, value));
        known
            && passed
            && (!self.has(op, Traits::RECURSIVE_EFFECTS)
                || crate::recurse(|| self.children(op).all(|child| self.all_effects(child, harmless))))
    }

    /// All that the op may do to memory, what it runs included. An op with unknown effects may do everything.
    pub fn effects(&self, op: OpId) -> Effects {
        let mut all = Effects::empty();
        let known = self.all_effects(op, &mut |_, effects, _| {
            all |= effects;
            true
        });
        if known { all } else { Effects::all() }
    }

    pub fn has_no_effects(&self, op: OpId) -> bool {
        self.all_effects(op, &mut |_, effects, _| effects.is_empty())
    }

    pub fn is_speculatable(&self, op: OpId) -> bool {
        let itself = match self.def(op).interface() {
            Some(Speculation(test)) => test(self, op),
            None => self.has(op, Traits::SPECULATABLE),
        };
        itself
            && (!self.has(op, Traits::RECURSIVE_EFFECTS)
                || crate::recurse(|| self.children(op).all(|child| self.is_speculatable(child))))
    }

    /// Whether erasing `op` changes nothing: its results are unused, and it only reads, or touches what it allocates.
    pub fn is_trivially_dead(&self, op: OpId) -> bool {
        self.is_unused(op) && self.is_dead_if_unused(op)
    }

    pub fn is_dead_if_unused(&self, op: OpId) -> bool {
        let allocates = |op: OpId, value: ValueId| {
            let mut found = false;
            self.own_effects(op, &mut |effects, on| found |= on == Some(value) && effects.contains(Effects::ALLOCATE));
            found && self.defining_op(value) == Some(op)
        };
        !self.def(op).traits.intersects(Traits::TERMINATOR | Traits::SYMBOL | Traits::UNREGISTERED)
            && self.all_effects(op, &mut |op, effects, value| {
                Effects::READ.contains(effects) || value.is_some_and(|value| allocates(op, value))
            })
    }
}
