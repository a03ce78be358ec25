//! Which of an op's operands and results belong to which of its fields.

use std::ops::Range;

use super::{Arity, Field, FieldKind, OpDef, Traits};
use crate::{Attr, AttrKind, Ir, OpId, ValueId};

pub const OPERAND_SEGMENTS: &str = "operandSegmentSizes";
pub const RESULT_SEGMENTS: &str = "resultSegmentSizes";

/// The operand fields or the result fields of a definition.
#[derive(Clone, Copy, Debug)]
pub struct Groups {
    pub count: usize,
    /// Bit `n` is set if group `n` is optional or variadic.
    varying: u64,
    varying_count: usize,
}

impl Groups {
    pub(super) const fn of(fields: &[Field], results: bool) -> Groups {
        let (mut groups, mut index) = (Groups { count: 0, varying: 0, varying_count: 0 }, 0);
        while index < fields.len() {
            let field = &fields[index];
            if matches!((&field.kind, results), (FieldKind::Operand(_), false) | (FieldKind::Result(_), true)) {
                groups.varying |= (!matches!(field.arity, Arity::One) as u64) << groups.count;
                groups.count += 1;
            }
            index += 1;
        }
        groups.varying_count = groups.varying.count_ones() as usize;
        groups
    }

    #[inline]
    pub fn varying_count(self) -> usize {
        self.varying_count
    }

    /// The range of group `ordinal` among `total` values, of which each varying group has an equal share.
    fn share(self, ordinal: usize, total: usize) -> Range<usize> {
        if self.varying_count == 1 {
            let (position, length) = (self.varying.trailing_zeros() as usize, (total + 1).saturating_sub(self.count));
            let start = |group: usize| if group > position { group - 1 + length } else { group };
            return start(ordinal)..start(ordinal + 1);
        }
        let each = total.saturating_sub(self.count - self.varying_count()) / self.varying_count();
        let varying_before = (self.varying & ((1 << ordinal) - 1)).count_ones() as usize;
        let start = ordinal - varying_before + varying_before * each;
        start..start + if (self.varying >> ordinal) & 1 == 1 { each } else { 1 }
    }
}

impl OpDef {
    /// Whether an attribute gives the sizes of its result groups, or of its operand groups.
    #[inline]
    pub fn has_segments(&self, results: bool) -> bool {
        let groups = if results { self.result_groups } else { self.operand_groups };
        (groups.varying_count() > 1 && !self.traits.contains(Traits::EQUAL_GROUPS))
            || (!results && self.traits.contains(Traits::SEGMENTED))
    }
}

impl Ir {
    pub(crate) fn segment_sizes(&self, op: OpId, results: bool) -> Option<&'static [i64]> {
        match self.attr(op, if results { RESULT_SEGMENTS } else { OPERAND_SEGMENTS })?.kind() {
            AttrKind::IntArray { values, .. } => Some(values),
            _ => None,
        }
    }

    #[inline]
    fn group_range(&self, op: OpId, results: bool, ordinal: usize) -> Range<usize> {
        let def = self.def(op);
        let groups = if results { def.result_groups } else { def.operand_groups };
        // Nothing up to this group varies.
        if groups.varying.trailing_zeros() as usize > ordinal {
            return ordinal..ordinal + 1;
        }
        self.varying_range(op, results, ordinal)
    }

    fn varying_range(&self, op: OpId, results: bool, ordinal: usize) -> Range<usize> {
        let def = self.def(op);
        if def.has_segments(results) {
            let sizes = self.segment_sizes(op, results).unwrap_or_default();
            let start = sizes.iter().take(ordinal).sum::<i64>() as usize;
            start..start + sizes.get(ordinal).map_or(0, |&size| size as usize)
        } else if results {
            def.result_groups.share(ordinal, self.results(op).len())
        } else {
            def.operand_groups.share(ordinal, self.operands(op).len())
        }
    }

    /// The values of the op's `ordinal`th operand field.
    #[inline]
    pub fn operand_group(&self, op: OpId, ordinal: usize) -> &[ValueId] {
        self.operands(op).get(self.group_range(op, false, ordinal)).unwrap_or_default()
    }

    /// The values of the op's `ordinal`th result field.
    #[inline]
    pub fn result_group(&self, op: OpId, ordinal: usize) -> &[ValueId] {
        self.results(op).get(self.group_range(op, true, ordinal)).unwrap_or_default()
    }

    /// Each operand and result field of `op`, with its values.
    pub fn value_fields(&self, op: OpId) -> impl Iterator<Item = (&'static Field, &[ValueId])> {
        let (mut operands, mut results) = (0.., 0..);
        self.def(op).fields.iter().filter_map(move |field| match field.kind {
            FieldKind::Operand(_) => Some((field, self.operand_group(op, operands.next()?))),
            FieldKind::Result(_) => Some((field, self.result_group(op, results.next()?))),
            _ => None,
        })
    }

    /// The positions, among the op's operands or results, of the field called `name`. Empty if it has no such field.
    pub fn field_range(&self, op: OpId, name: &str) -> Range<usize> {
        let fields = self.def(op).fields;
        match self.def(op).field_index(name).filter(|&index| fields[index].type_rule().is_some()) {
            Some(index) => {
                self.group_range(op, matches!(fields[index].kind, FieldKind::Result(_)), Field::ordinal(fields, index))
            }
            None => 0..0,
        }
    }

    /// The values of the operand or result field called `name`, for code that serves a family of ops.
    pub fn field_values(&self, op: OpId, name: &str) -> &[ValueId] {
        let def = self.def(op);
        let Some(index) = def.field_index(name) else { return &[] };
        match def.fields[index].kind {
            FieldKind::Operand(_) => self.operand_group(op, Field::ordinal(def.fields, index)),
            FieldKind::Result(_) => self.result_group(op, Field::ordinal(def.fields, index)),
            _ => &[],
        }
    }

    /// The value of an attribute field, or its default.
    pub fn field_attr(&self, op: OpId, field: &Field) -> Option<Attr> {
        self.attr(op, field.key).or_else(|| field.default_attr())
    }
}
