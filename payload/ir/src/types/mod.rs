//! Interned types.

use crate::Attr;
use crate::intern::{Interner, identity_by_address};

/// A size, stride or offset that is only known at run time: `?` in the text.
pub const DYNAMIC: i64 = i64::MIN;

#[derive(Clone, Copy, Debug)]
pub struct Type(&'static TypeKind);

identity_by_address!(Type);

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Signedness {
    Signless,
    Signed,
    Unsigned,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum TypeKind {
    Index,
    Int { width: u32, signedness: Signedness },
    Function { inputs: Box<[Type]>, results: Box<[Type]> },
    Tensor { shape: Box<[i64]>, element: Type, encoding: Option<Attr> },
}

impl Type {
    pub fn new(kind: TypeKind) -> Type {
        static TYPES: Interner<TypeKind> = Interner::new();
        Type(TYPES.intern(kind))
    }

    pub fn kind(self) -> &'static TypeKind {
        self.0
    }

    pub fn index() -> Type {
        Type::new(TypeKind::Index)
    }

    pub fn int(width: u32) -> Type {
        Type::new(TypeKind::Int { width, signedness: Signedness::Signless })
    }
}
