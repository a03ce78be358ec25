//! Interned types.

mod float;
mod shaped;

pub use float::{FloatKind, FloatOp};
pub use shaped::{dynamic_add, dynamic_mul};

use std::fmt;

use crate::Attr;
use crate::attributes::ParametricDef;
use crate::intern::{Interner, identity_by_address};

/// A size, stride or offset that is only known at run time: `?` in the text.
pub const DYNAMIC: i64 = i64::MIN;

/// The widest integer type.
pub(crate) const MAX_INT_WIDTH: u32 = (1 << 24) - 1;

/// How a dialect's own type is named, read and written.
pub type TypeDef = ParametricDef;

#[derive(Clone, Copy)]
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
    None,
    Int {
        width: u32,
        signedness: Signedness,
    },
    Float(FloatKind),
    Complex(Type),
    Tuple(Box<[Type]>),
    Function {
        inputs: Box<[Type]>,
        results: Box<[Type]>,
    },
    Tensor {
        shape: Box<[i64]>,
        element: Type,
        encoding: Option<Attr>,
    },
    UnrankedTensor {
        element: Type,
    },
    /// An identity layout and memory space 0 are always `None`; [`Type::memref_with`] sees to that.
    MemRef {
        shape: Box<[i64]>,
        element: Type,
        layout: Option<Attr>,
        space: Option<Attr>,
    },
    UnrankedMemRef {
        element: Type,
        space: Option<Attr>,
    },
    /// `scalable` has one entry for each dimension.
    Vector {
        shape: Box<[i64]>,
        scalable: Box<[bool]>,
        element: Type,
    },
    Dialect {
        def: &'static TypeDef,
        params: Box<[Attr]>,
    },
    /// A type of a dialect that we lack: its text after the `!`.
    Opaque(Box<str>),
}

/// Interns `$kind` once, for the types that nearly every op asks for.
macro_rules! cached {
    ($kind:expr) => {{
        static TYPE: std::sync::OnceLock<Type> = std::sync::OnceLock::new();
        *TYPE.get_or_init(|| Type::new($kind))
    }};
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
        cached!(TypeKind::Index)
    }

    pub fn none() -> Type {
        cached!(TypeKind::None)
    }

    /// A signless integer.
    pub fn int(width: u32) -> Type {
        let kind = TypeKind::Int { width, signedness: Signedness::Signless };
        match width {
            1 => cached!(kind),
            32 => cached!(kind),
            64 => cached!(kind),
            _ => Type::new(kind),
        }
    }

    pub fn i1() -> Type {
        Type::int(1)
    }

    pub fn i32() -> Type {
        Type::int(32)
    }

    pub fn i64() -> Type {
        Type::int(64)
    }

    pub fn float(kind: FloatKind) -> Type {
        match kind {
            FloatKind::F32 => cached!(TypeKind::Float(kind)),
            _ => Type::new(TypeKind::Float(kind)),
        }
    }

    pub fn f32() -> Type {
        Type::float(FloatKind::F32)
    }

    pub fn f64() -> Type {
        Type::float(FloatKind::F64)
    }

    pub fn complex(part: Type) -> Type {
        Type::new(TypeKind::Complex(part))
    }

    pub fn tuple(members: impl IntoIterator<Item = Type>) -> Type {
        Type::new(TypeKind::Tuple(members.into_iter().collect()))
    }

    pub fn function(inputs: impl IntoIterator<Item = Type>, results: impl IntoIterator<Item = Type>) -> Type {
        Type::new(TypeKind::Function { inputs: inputs.into_iter().collect(), results: results.into_iter().collect() })
    }

    pub fn dialect(def: &'static TypeDef, params: impl IntoIterator<Item = Attr>) -> Type {
        Type::new(TypeKind::Dialect { def, params: params.into_iter().collect() })
    }

    /// The parameters of this type, if `def` defines it.
    pub fn params_of(self, def: &TypeDef) -> Option<&'static [Attr]> {
        match self.kind() {
            TypeKind::Dialect { def: own, params } if *own == def => Some(params),
            _ => None,
        }
    }

    pub fn is_index(self) -> bool {
        matches!(self.kind(), TypeKind::Index)
    }

    /// An integer of any signedness.
    pub fn is_int(self) -> bool {
        matches!(self.kind(), TypeKind::Int { .. })
    }

    pub fn is_signless(self) -> bool {
        self.signedness() == Some(Signedness::Signless)
    }

    pub fn is_unsigned(self) -> bool {
        self.signedness() == Some(Signedness::Unsigned)
    }

    pub fn is_bool(self) -> bool {
        self == Type::i1()
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind(), TypeKind::Float(_))
    }

    pub fn is_complex(self) -> bool {
        self.complex_part().is_some()
    }

    pub fn is_int_or_index(self) -> bool {
        self.is_int() || self.is_index()
    }

    pub fn is_signless_or_index(self) -> bool {
        self.is_signless() || self.is_index()
    }

    pub fn is_int_or_float(self) -> bool {
        self.is_int() || self.is_float()
    }

    /// An integer, an index or a float.
    pub fn is_scalar(self) -> bool {
        self.is_int_or_index() || self.is_float()
    }

    pub(crate) fn signedness(self) -> Option<Signedness> {
        match self.kind() {
            TypeKind::Int { signedness, .. } => Some(*signedness),
            _ => None,
        }
    }

    /// The width of an integer or a float.
    pub fn width(self) -> Option<u32> {
        match self.kind() {
            TypeKind::Int { width, .. } => Some(*width),
            TypeKind::Float(kind) => Some(kind.width()),
            _ => None,
        }
    }

    /// Like [`Type::width`], but an index counts as the 64 bits that its constants have.
    pub fn storage_width(self) -> Option<u32> {
        if self.is_index() { Some(64) } else { self.width() }
    }

    pub fn float_kind(self) -> Option<FloatKind> {
        match self.kind() {
            TypeKind::Float(kind) => Some(*kind),
            _ => None,
        }
    }

    pub fn complex_part(self) -> Option<Type> {
        match self.kind() {
            TypeKind::Complex(part) => Some(*part),
            _ => None,
        }
    }

    /// The inputs and results of a function type.
    pub fn as_function(self) -> Option<(&'static [Type], &'static [Type])> {
        match self.kind() {
            TypeKind::Function { inputs, results } => Some((inputs, results)),
            _ => None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&crate::syntax::Printer::render(|printer| printer.ty(*self)))
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
