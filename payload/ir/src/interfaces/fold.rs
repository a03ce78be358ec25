//! Folding: simplifying one op without making any but constants.

use smallvec::SmallVec;

use crate::{Attr, Ir, OpId, Rewriter, Traits, Type, ValueId};

/// A value, or a constant that no op need hold yet.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Mixed {
    Value(ValueId),
    Constant(Attr),
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Folded {
    /// The folder changed the op itself.
    InPlace,
    /// One replacement for each result.
    To(SmallVec<[Mixed; 2]>),
}

/// A folder. It runs in a transaction, so whatever it changed before it gave `None` is taken back.
pub struct Fold(pub fn(&mut Ir, OpId) -> Option<Folded>);

/// Provided to the registry: makes the op that holds a constant which an op of `dialect` folded to.
pub struct ConstantMaker {
    pub dialect: &'static str,
    pub make: fn(&mut Rewriter, Attr, Type) -> Option<OpId>,
}

impl Folded {
    /// The fold of an op with one result.
    pub fn to(replacement: impl Into<Mixed>) -> Option<Folded> {
        Some(Folded::To(smallvec::smallvec![replacement.into()]))
    }
}

impl From<ValueId> for Mixed {
    fn from(value: ValueId) -> Mixed {
        Mixed::Value(value)
    }
}

impl From<Attr> for Mixed {
    fn from(constant: Attr) -> Mixed {
        Mixed::Constant(constant)
    }
}

impl Ir {
    /// The constant that `value` is, if a constant op defines it.
    pub fn constant(&self, value: ValueId) -> Option<Attr> {
        self.attr(self.defining_op(value).filter(|&op| self.has(op, Traits::CONSTANT))?, "value")
    }

    /// As [`Ir::constant`], for an integer or an index.
    pub fn constant_int(&self, value: ValueId) -> Option<i64> {
        self.constant(value)?.as_int()
    }
}
