//! Which of an op's operands and results belong to which of its fields.

use std::ops::Range;

use super::{Arity, Field, FieldKind, OpDef, Traits};
use crate::{Attr, Ir, OpId, ValueId};

pub(crate) const OPERAND_SEGMENTS: &str = "operandSegmentSizes";
pub(crate) const RESULT_SEGMENTS: &str = "resultSegmentSizes";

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

    /// How many of `total` values each varying group has, if no attribute says.
    #[inline]
    fn share(self, total: usize) -> usize {
        let spare = total.saturating_sub(self.count - self.varying_count);
        if self.varying_count > 1 { spare / self.varying_count } else { spare }
    }
}

/// Deals an op's operands, or its results, out to their fields in turn.
pub(crate) struct Dealer<'a> {
    pub(crate) rest: &'a [ValueId],
    pub(crate) sizes: Option<&'static [i64]>,
    share: usize,
}

impl<'a> Dealer<'a> {
    #[inline]
    pub(crate) fn deal(&mut self, field: &Field) -> &'a [ValueId] {
        let count = match self.sizes {
            Some(sizes) => sizes.get(field.ordinal).map_or(0, |&size| size as usize),
            None if field.arity == Arity::One => 1,
            None => self.share,
        };
        self.rest.split_off(..count).unwrap_or_default()
    }
}

impl OpDef {
    #[inline]
    pub(crate) fn groups(&self, results: bool) -> Groups {
        if results { self.result_groups } else { self.operand_groups }
    }

    /// Whether an attribute gives the sizes of its result groups, or of its operand groups.
    #[inline]
    pub(crate) fn has_segments(&self, results: bool) -> bool {
        (self.groups(results).varying_count() > 1 && !self.traits.contains(Traits::EQUAL_GROUPS))
            || (!results && self.traits.contains(Traits::SEGMENTED))
    }
}

/// The place of group `ordinal` among groups of these sizes.
#[inline]
fn segment(sizes: &[i64], ordinal: usize) -> Range<usize> {
    // A scan, since a plain sum is vectorized, which costs more than it saves on so few numbers.
    let mut ranges = sizes.iter().scan(0usize, |end, &size| {
        let start = std::mem::replace(end, end.checked_add(size as usize)?);
        Some(start..*end)
    });
    ranges.nth(ordinal).unwrap_or_default()
}

impl Ir {
    /// The sizes of the op's operand groups or result groups, if its definition has an attribute for them.
    #[inline(always)]
    fn segment_sizes(&self, op: OpId, results: bool) -> Option<&'static [i64]> {
        match results {
            _ if !self.def(op).has_segments(results) => None,
            true => Some(self.attr(op, RESULT_SEGMENTS).and_then(Attr::as_int_array).unwrap_or_default()),
            false => Some(self.attrs(op).operand_segments()),
        }
    }

    #[inline(always)]
    pub(crate) fn dealer(&self, op: OpId, results: bool) -> Dealer<'_> {
        let rest = if results { self.results(op) } else { self.operands(op) };
        Dealer { rest, sizes: self.segment_sizes(op, results), share: self.def(op).groups(results).share(rest.len()) }
    }

    #[inline]
    fn group_range(&self, op: OpId, results: bool, ordinal: usize) -> Range<usize> {
        // Nothing up to this group varies.
        if self.def(op).groups(results).varying.trailing_zeros() as usize > ordinal {
            return ordinal..ordinal + 1;
        }
        match self.segment_sizes(op, results) {
            Some(sizes) => segment(sizes, ordinal),
            None => self.shared_range(op, results, ordinal),
        }
    }

    /// For an op whose varying groups have one length.
    fn shared_range(&self, op: OpId, results: bool, ordinal: usize) -> Range<usize> {
        let groups = self.def(op).groups(results);
        let share = groups.share(if results { self.results(op) } else { self.operands(op) }.len());
        let size = |group: usize| if (groups.varying >> group) & 1 == 1 { share } else { 1 };
        let start = (0..ordinal).fold(0, |start, group| start + size(group));
        start..start + size(ordinal)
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

    /// The values of one of the op's fields. Empty unless it is an operand or a result.
    #[inline]
    pub fn values_of(&self, op: OpId, field: &Field) -> &[ValueId] {
        match field.kind {
            FieldKind::Operand(_) => self.operand_group(op, field.ordinal),
            FieldKind::Result(_) => self.result_group(op, field.ordinal),
            _ => &[],
        }
    }

    /// Each operand and result field of `op`, with its values.
    #[inline]
    pub fn value_fields(&self, op: OpId) -> impl Iterator<Item = (&'static Field, &[ValueId])> {
        let (mut operands, mut results) = (self.dealer(op, false), self.dealer(op, true));
        self.def(op).fields.iter().filter_map(move |field| match field.kind {
            FieldKind::Operand(_) => Some((field, operands.deal(field))),
            FieldKind::Result(_) => Some((field, results.deal(field))),
            _ => None,
        })
    }

    /// The positions, among the op's operands or results, of the field called `name`. Empty if it has no such field.
    pub fn field_range(&self, op: OpId, name: &str) -> Range<usize> {
        let field = self.def(op).field(name).filter(|field| field.type_rule().is_some());
        field.map_or(0..0, |field| self.group_range(op, matches!(field.kind, FieldKind::Result(_)), field.ordinal))
    }

    /// The values of the operand or result field called `name`, for code that serves a family of ops.
    pub fn field_values(&self, op: OpId, name: &str) -> &[ValueId] {
        self.def(op).field(name).map_or(&[], |field| self.values_of(op, field))
    }

    /// The value of an attribute field, or its default.
    #[inline]
    pub fn field_attr(&self, op: OpId, field: &Field) -> Option<Attr> {
        self.attr(op, field.key).or_else(|| field.default_attr())
    }
}
