//! Interned attributes.

pub mod codec;
mod dense;
mod dict;
pub mod enums;
mod number;

pub use dense::Dense;
pub use dict::Dict;

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};

use num_bigint::BigInt;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::affine::{AffineMap, IntegerSet};
use crate::intern::{Interner, identity_by_address};
use crate::syntax::{Parser, Printer};
use crate::{Loc, Name, Result, Type};

#[derive(Clone, Copy)]
pub struct Attr(&'static AttrKind);

identity_by_address!(Attr);

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum AttrKind {
    Unit,
    /// Made by [`Attr::int`]: sign-extended from the type's width (so `true` is -1), unless the type is unsigned.
    Int {
        value: i64,
        ty: Type,
    },
    /// Only for a value, of a type wider than 64 bits, that `Int` cannot hold.
    BigInt {
        value: BigInt,
        ty: Type,
    },
    Float {
        bits: u128,
        ty: Type,
    },
    String {
        bytes: Box<[u8]>,
        ty: Option<Type>,
    },
    Type(Type),
    Array(Box<[Attr]>),
    Dict(Dict),
    /// `@root::@nested::…`
    SymbolRef(Box<[Name]>),
    /// `array<i32: 1, 2>`, or `array<i1: true>` with values 0 and 1.
    IntArray {
        element: Type,
        values: Box<[i64]>,
    },
    /// `array<f32: 1.0>`
    FloatArray {
        element: Type,
        bits: Box<[u128]>,
    },
    Dense(Dense),
    /// One string if all are the same.
    DenseStrings {
        ty: Type,
        values: Box<[Attr]>,
    },
    /// `indices` and `values` are dense constants.
    Sparse {
        ty: Type,
        indices: Attr,
        values: Attr,
    },
    /// `dense_resource<key>`. The text of the blob follows the file's ops, and belongs to the [`Resource`].
    Resource {
        ty: Type,
        resource: Resource,
    },
    Strided {
        strides: Box<[i64]>,
        offset: i64,
    },
    Map(AffineMap),
    Set(IntegerSet),
    Loc(Loc),
    /// Equal only to itself; `id` is unique in the process.
    Distinct {
        id: u64,
        inner: Attr,
    },
    Dialect {
        def: &'static AttrDef,
        params: Box<[Attr]>,
    },
    /// An attribute of a dialect that we lack: its text after the `#`.
    Opaque {
        text: Box<str>,
        ty: Option<Type>,
    },
}

/// A named blob of one file. Uses come before the blob in the text, so it is filled in later.
#[derive(Clone, Copy, Debug)]
pub struct Resource(&'static (Name, std::sync::OnceLock<Box<str>>));

identity_by_address!(Resource);

impl Resource {
    pub fn new(key: Name) -> Resource {
        Resource(Box::leak(Box::new((key, std::sync::OnceLock::new()))))
    }

    pub fn key(self) -> Name {
        self.0.0
    }

    /// `0x`, four bytes of alignment and the data, in hexadecimal.
    pub(crate) fn blob(self) -> Option<&'static str> {
        self.0.1.get().map(|blob| &**blob)
    }

    /// The first blob given stays.
    pub fn define(self, blob: impl Into<Box<str>>) {
        self.0.1.get_or_init(|| blob.into());
    }
}

/// How a dialect's own attribute is named, read and written.
pub type AttrDef = ParametricDef;

/// A dialect's own type or attribute: a name, and parameters that are attributes. Defs with one name are equal.
pub struct ParametricDef {
    /// With the dialect, as in `transform.op`.
    pub name: &'static str,
    /// Reads what follows the name, angle brackets included.
    pub parse: fn(&mut Parser) -> Result<Vec<Attr>>,
    pub print: fn(&[Attr], &mut Printer),
    /// Whether the last parameter is the attribute's own type, which follows it after a colon.
    pub typed: bool,
    /// Behaviour that a layer above gives it, found again by its type.
    pub interface: Option<&'static (dyn std::any::Any + Sync)>,
}

impl std::fmt::Debug for ParametricDef {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(self.name)
    }
}

impl ParametricDef {
    pub const fn new(
        name: &'static str,
        parse: fn(&mut Parser) -> Result<Vec<Attr>>,
        print: fn(&[Attr], &mut Printer),
    ) -> ParametricDef {
        ParametricDef { name, parse, print, typed: false, interface: None }
    }

    /// Without parameters.
    pub const fn plain(name: &'static str) -> ParametricDef {
        ParametricDef::new(name, |_| Ok(Vec::new()), |_, _| {})
    }

    /// With one parameter, written `<…>` in the short form of `C`.
    pub const fn wrapping<C: codec::AttrCodec>(name: &'static str) -> ParametricDef {
        ParametricDef::new(
            name,
            |parser| parser.enclosed("<", ">", |parser| Ok(vec![codec::parse_checked::<C>(parser)?])),
            |params, printer| printer.list_in("<", params, ">", |printer, &param| C::print(param, printer)),
        )
    }
}

impl PartialEq for ParametricDef {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.name, other.name) || self.name == other.name
    }
}

impl Eq for ParametricDef {}

impl Hash for ParametricDef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.len().hash(state);
    }
}

/// Declares accessors that give the content of one kind of attribute.
macro_rules! accessors {
    ($($(#[$doc:meta])* $name:ident -> $ty:ty: $pattern:pat => $value:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name(self) -> Option<$ty> {
            match self.kind() {
                $pattern => Some($value),
                _ => None,
            }
        }
    )*};
}

impl Attr {
    pub fn new(kind: AttrKind) -> Attr {
        static ATTRS: Interner<AttrKind> = Interner::new();
        match kind {
            AttrKind::IntArray { element, values } => Attr::ints(element, &values),
            _ => Attr(ATTRS.intern(kind)),
        }
    }

    /// Nearly every op that is built has some of these, so one that is known allocates nothing.
    fn ints(element: Type, values: &[i64]) -> Attr {
        static ARRAYS: Interner<AttrKind> = Interner::new();
        let same = |_: &(), kind: &AttrKind| matches!(kind, AttrKind::IntArray { element: of, values: own } if *of == element && own.iter().eq(values));
        let own = |()| AttrKind::IntArray { element, values: values.into() };
        Attr(ARRAYS.find_or_add(FxBuildHasher.hash_one((element, values)), (), same, own))
    }

    pub fn kind(self) -> &'static AttrKind {
        self.0
    }

    pub fn unit() -> Attr {
        Attr::new(AttrKind::Unit)
    }

    pub fn string(text: impl AsRef<[u8]>) -> Attr {
        Attr::new(AttrKind::String { bytes: text.as_ref().into(), ty: None })
    }

    pub fn of_type(ty: Type) -> Attr {
        Attr::new(AttrKind::Type(ty))
    }

    pub fn array(items: impl IntoIterator<Item = Attr>) -> Attr {
        Attr::new(AttrKind::Array(items.into_iter().collect()))
    }

    pub fn dict(dict: Dict) -> Attr {
        Attr::new(AttrKind::Dict(dict))
    }

    /// `@name`
    pub fn symbol(name: impl Into<Name>) -> Attr {
        Attr::new(AttrKind::SymbolRef([name.into()].into()))
    }

    pub fn int_array(element: Type, values: impl IntoIterator<Item = i64>) -> Attr {
        let mut list = SmallVec::<[i64; 8]>::new();
        values.into_iter().for_each(|value| list.push(value));
        Attr::ints(element, &list)
    }

    /// `array<i64: …>`
    pub fn i64_array(values: &[i64]) -> Attr {
        Attr::ints(Type::i64(), values)
    }

    pub fn strided(strides: &[i64], offset: i64) -> Attr {
        Attr::new(AttrKind::Strided { strides: strides.into(), offset })
    }

    pub fn map(map: AffineMap) -> Attr {
        Attr::new(AttrKind::Map(map))
    }

    pub fn set(set: IntegerSet) -> Attr {
        Attr::new(AttrKind::Set(set))
    }

    pub fn dialect(def: &'static AttrDef, params: impl IntoIterator<Item = Attr>) -> Attr {
        Attr::new(AttrKind::Dialect { def, params: params.into_iter().collect() })
    }

    accessors! {
        as_bytes -> &'static [u8]: AttrKind::String { bytes, .. } => bytes;
        as_type -> Type: AttrKind::Type(ty) => *ty;
        as_array -> &'static [Attr]: AttrKind::Array(items) => items;
        as_dict -> Dict: AttrKind::Dict(dict) => *dict;
        as_symbol_path -> &'static [Name]: AttrKind::SymbolRef(path) => path;
        as_int_array -> &'static [i64]: AttrKind::IntArray { values, .. } => values;
        as_dense -> &'static Dense: AttrKind::Dense(dense) => dense;
        as_map -> AffineMap: AttrKind::Map(map) => *map;
        as_set -> &'static IntegerSet: AttrKind::Set(set) => set;
        as_loc -> Loc: AttrKind::Loc(loc) => *loc;
        /// The text after the `#` of an attribute of a dialect that we lack.
        as_opaque -> &'static str: AttrKind::Opaque { text, .. } => text;
    }

    pub fn is_unit(self) -> bool {
        matches!(self.kind(), AttrKind::Unit)
    }

    /// A string that is valid UTF-8.
    pub fn as_str(self) -> Option<&'static str> {
        str::from_utf8(self.as_bytes()?).ok()
    }

    /// A reference with no nested part.
    pub fn as_symbol(self) -> Option<Name> {
        match self.as_symbol_path()? {
            &[name] => Some(name),
            _ => None,
        }
    }

    /// The parameters of this attribute, if `def` defines it.
    pub fn params_of(self, def: &AttrDef) -> Option<&'static [Attr]> {
        match self.kind() {
            AttrKind::Dialect { def: own, params } if *own == def => Some(params),
            _ => None,
        }
    }

    /// Whether this is a dense, sparse or resource constant.
    pub fn is_elements(self) -> bool {
        use AttrKind::{Dense, DenseStrings, Resource, Sparse};
        matches!(self.kind(), Dense(_) | DenseStrings { .. } | Sparse { .. } | Resource { .. })
    }

    /// The type of the value that this attribute is, if it is one.
    pub fn ty(self) -> Option<Type> {
        match self.kind() {
            AttrKind::Int { ty, .. }
            | AttrKind::BigInt { ty, .. }
            | AttrKind::Float { ty, .. }
            | AttrKind::DenseStrings { ty, .. }
            | AttrKind::Sparse { ty, .. }
            | AttrKind::Resource { ty, .. } => Some(*ty),
            AttrKind::Dense(dense) => Some(dense.ty()),
            AttrKind::String { ty, .. } | AttrKind::Opaque { ty, .. } => Some(ty.unwrap_or_else(Type::none)),
            AttrKind::Dialect { def, params } if def.typed => params.last()?.as_type(),
            _ => None,
        }
    }
}

impl fmt::Display for Attr {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&Printer::render(|printer| printer.attr(*self)))
    }
}

impl fmt::Debug for Attr {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
