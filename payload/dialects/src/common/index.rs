//! Sizes, offsets and bounds, each of which is a number in an attribute or an operand.

use handhold_ir::interfaces::Mixed;
use handhold_ir::{Attr, DYNAMIC, Ir, OpId, Result, Type, ValueId, require};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Index {
    Static(i64),
    Dynamic(ValueId),
}

impl Index {
    pub const ZERO: Index = Index::Static(0);
    pub const ONE: Index = Index::Static(1);

    /// The list that `statics` stands for: each [`DYNAMIC`] in it is the next of `values`.
    pub fn join(statics: &[i64], values: &[ValueId]) -> Vec<Index> {
        let mut values = values.iter().copied();
        let mut next = |number: i64| if number == DYNAMIC { values.next().map(Index::Dynamic) } else { None };
        statics.iter().map(|&number| next(number).unwrap_or(Index::Static(number))).collect()
    }

    /// Each of `numbers` or, where that is [`DYNAMIC`], the one of `values` at its position.
    pub fn static_or(numbers: &[i64], values: &[ValueId]) -> Vec<Index> {
        let pick = |(&number, &value)| if number == DYNAMIC { Index::Dynamic(value) } else { Index::Static(number) };
        numbers.iter().zip(values).map(pick).collect()
    }

    /// The attribute's half of a list: [`DYNAMIC`] for each value.
    pub fn statics(list: &[Index]) -> Vec<i64> {
        list.iter().map(|index| index.as_static().unwrap_or(DYNAMIC)).collect()
    }

    /// The operands' half of a list.
    pub fn values(list: &[Index]) -> Vec<ValueId> {
        list.iter().filter_map(|index| index.as_value()).collect()
    }

    pub fn from_statics(numbers: &[i64]) -> Vec<Index> {
        numbers.iter().map(|&number| Index::Static(number)).collect()
    }

    pub fn from_values(values: &[ValueId]) -> Vec<Index> {
        values.iter().map(|&value| Index::Dynamic(value)).collect()
    }

    /// `value`, or the number that it is.
    pub(crate) fn of(ir: &Ir, value: ValueId) -> Index {
        Index::Dynamic(value).folded(ir)
    }

    /// The list with each constant value as a number.
    pub fn fold_all(ir: &Ir, list: &[Index]) -> Vec<Index> {
        list.iter().map(|index| index.folded(ir)).collect()
    }

    pub fn as_static(self) -> Option<i64> {
        if let Index::Static(number) = self { Some(number) } else { None }
    }

    pub fn as_value(self) -> Option<ValueId> {
        if let Index::Dynamic(value) = self { Some(value) } else { None }
    }

    /// The number, whether it is static or a constant value.
    pub fn constant(self, ir: &Ir) -> Option<i64> {
        match self {
            Index::Static(number) => Some(number),
            Index::Dynamic(value) => ir.constant_int(value),
        }
    }

    pub fn is(self, ir: &Ir, number: i64) -> bool {
        self.constant(ir) == Some(number)
    }

    pub fn folded(self, ir: &Ir) -> Index {
        self.folded_from(ir, DYNAMIC + 1)
    }

    /// As [`Index::folded`], but a constant below `least` stays a value.
    pub fn folded_from(self, ir: &Ir, least: i64) -> Index {
        self.constant(ir).filter(|&number| number >= least).map_or(self, Index::Static)
    }

    /// Whether the two are one value or one number.
    pub fn equals(self, ir: &Ir, other: Index) -> bool {
        self.folded(ir) == other.folded(ir)
    }
}

impl From<i64> for Index {
    fn from(number: i64) -> Index {
        Index::Static(number)
    }
}

impl From<ValueId> for Index {
    fn from(value: ValueId) -> Index {
        Index::Dynamic(value)
    }
}

impl From<Index> for Mixed {
    fn from(index: Index) -> Mixed {
        match index {
            Index::Static(number) => Mixed::Constant(Attr::index(number)),
            Index::Dynamic(value) => Mixed::Value(value),
        }
    }
}

/// Checks that a list of `what` has `length` entries, and a value for each dynamic one.
pub fn verify_mixed_list(ir: &Ir, op: OpId, what: &str, length: usize, statics: &[i64], values: &[ValueId]) -> Result {
    require!(statics.len() == length, ir, op, "expected {length} {what} values, got {}", statics.len());
    let dynamic = statics.iter().filter(|&&number| number == DYNAMIC).count();
    require!(values.len() == dynamic, ir, op, "expected {dynamic} dynamic {what} values, got {}", values.len());
    Ok(())
}

/// Checks that there is one of `sizes` for each dynamic dimension of `ty`.
pub(crate) fn verify_dynamic_sizes(ir: &Ir, op: OpId, ty: Type, sizes: &[ValueId]) -> Result {
    let (found, expected) = (sizes.len(), ty.dynamic_dim_count());
    require!(found == expected, ir, op, "incorrect number of dynamic sizes, has {found}, expected {expected}");
    Ok(())
}
