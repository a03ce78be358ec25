//! Interned attributes.

mod dict;

pub use dict::Dict;

use crate::intern::{Interner, identity_by_address};
use crate::{Name, Type};

#[derive(Clone, Copy, Debug)]
pub struct Attr(&'static AttrKind);

identity_by_address!(Attr);

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum AttrKind {
    Unit,
    Type(Type),
    Array(Box<[Attr]>),
    Dict(Dict),
    /// `@root::@nested::…`
    SymbolRef(Box<[Name]>),
    /// `array<i32: 1, 2>`
    IntArray {
        element: Type,
        values: Box<[i64]>,
    },
}

impl Attr {
    pub fn new(kind: AttrKind) -> Attr {
        static ATTRS: Interner<AttrKind> = Interner::new();
        Attr(ATTRS.intern(kind))
    }

    pub fn kind(self) -> &'static AttrKind {
        self.0
    }
}
