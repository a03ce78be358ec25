//! The named parts of an op: groups of operands and results, attributes, regions and successors.

use crate::attributes::codec::AttrRule;
use crate::{Attr, Type, TypeKind};

#[derive(Clone, Copy)]
pub struct Field {
    /// As Rust code and formats call it.
    pub name: &'static str,
    /// As the text calls it, for an attribute.
    pub key: &'static str,
    pub arity: Arity,
    pub kind: FieldKind,
    /// Its position among the fields of its own kind.
    pub ordinal: usize,
    /// The position, among all fields, of the one that its type derives from.
    pub source: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Arity {
    One,
    Optional,
    Many,
}

#[derive(Clone, Copy)]
pub enum FieldKind {
    Operand(TypeRule),
    Result(TypeRule),
    /// With a default and [`Arity::One`], a new op gets the default; with [`Arity::Optional`], it is only implied.
    Attr {
        rule: AttrRule,
        default: Option<fn() -> Attr>,
    },
    Region(Blocks),
    Successor,
}

/// How many blocks a region has.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Blocks {
    Any,
    One,
    AtMostOne,
}

bitflags::bitflags! {
    /// What an op does to the memory behind a value. For a handle, `FREE` is consuming it.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Effects: u8 {
        const READ = 1;
        const WRITE = 1 << 1;
        const ALLOCATE = 1 << 2;
        const FREE = 1 << 3;
    }
}

/// The types that an operand or a result may have, and what the op does to it.
#[derive(Clone, Copy)]
pub struct TypeRule {
    pub summary: &'static str,
    pub accepts: fn(Type) -> bool,
    pub origin: TypeOrigin,
    pub effects: Effects,
}

/// What determines a type. The parser and builders infer from it, and the verifier holds ops to it.
#[derive(Clone, Copy)]
pub enum TypeOrigin {
    Free,
    Fixed(fn() -> Type),
    /// From the type of another field, which may be a typed attribute; pair by pair, if both are variadic.
    Derived(&'static str, fn(Type) -> Option<Type>),
}

pub const ANY: TypeRule = TypeRule::new("any type", |_| true);
pub const INDEX: TypeRule = TypeRule::new("index", |ty| matches!(ty.kind(), TypeKind::Index)).fixed(Type::index);
pub const BOOL: TypeRule = TypeRule::new("1-bit signless integer", |ty| ty == Type::int(1)).fixed(|| Type::int(1));

impl TypeRule {
    pub const fn new(summary: &'static str, accepts: fn(Type) -> bool) -> TypeRule {
        TypeRule { summary, accepts, origin: TypeOrigin::Free, effects: Effects::empty() }
    }

    /// For a rule that accepts one type only.
    pub const fn fixed(self, ty: fn() -> Type) -> TypeRule {
        TypeRule { origin: TypeOrigin::Fixed(ty), ..self }
    }

    pub const fn same_as(self, field: &'static str) -> TypeRule {
        self.derived(field, Some)
    }

    pub const fn derived(self, field: &'static str, derive: fn(Type) -> Option<Type>) -> TypeRule {
        TypeRule { origin: TypeOrigin::Derived(field, derive), ..self }
    }

    pub const fn read(self) -> TypeRule {
        self.affected(Effects::READ)
    }

    pub const fn written(self) -> TypeRule {
        self.affected(Effects::WRITE)
    }

    pub const fn allocated(self) -> TypeRule {
        self.affected(Effects::ALLOCATE)
    }

    pub const fn freed(self) -> TypeRule {
        self.affected(Effects::FREE)
    }

    /// For a handle that the op invalidates.
    pub const fn consumed(self) -> TypeRule {
        self.freed()
    }

    const fn affected(self, effects: Effects) -> TypeRule {
        TypeRule { effects: self.effects.union(effects), ..self }
    }
}

impl Field {
    /// The rule of an operand or a result.
    pub const fn type_rule(&self) -> Option<&TypeRule> {
        match &self.kind {
            FieldKind::Operand(rule) | FieldKind::Result(rule) => Some(rule),
            _ => None,
        }
    }

    pub fn default_attr(&self) -> Option<Attr> {
        match self.kind {
            FieldKind::Attr { default, .. } => default.map(|make| make()),
            _ => None,
        }
    }

    /// Works out how the fields of one op relate to each other.
    pub const fn linked<const N: usize>(mut fields: [Field; N]) -> [Field; N] {
        let (mut index, mut counts) = (0, [0; 5]);
        while index < N {
            let count = &mut counts[fields[index].kind.tag() as usize];
            (fields[index].ordinal, *count) = (*count, *count + 1);
            if let Some(&TypeRule { origin: TypeOrigin::Derived(name, _), .. }) = fields[index].type_rule() {
                fields[index].source = Field::position(&fields, name);
            }
            index += 1;
        }
        fields
    }

    const fn position(fields: &[Field], name: &str) -> Option<usize> {
        let mut index = 0;
        while index < fields.len() {
            // `==` does not work in a constant, and no two fields differ in case alone.
            if fields[index].name.eq_ignore_ascii_case(name) {
                return Some(index);
            }
            index += 1;
        }
        None
    }
}

/// Which sorts of field a definition has, so that work on the others can be skipped.
#[derive(Clone, Copy)]
pub(crate) struct FieldSummary {
    pub(crate) has_defaults: bool,
    pub(crate) has_derived_types: bool,
    pub(crate) has_effects: bool,
    pub(crate) has_regions_or_successors: bool,
}

impl FieldSummary {
    pub(super) const fn of(mut fields: &[Field]) -> FieldSummary {
        let mut summary = FieldSummary {
            has_defaults: false,
            has_derived_types: false,
            has_effects: false,
            has_regions_or_successors: false,
        };
        while let [field, rest @ ..] = fields {
            match field.kind {
                FieldKind::Operand(rule) | FieldKind::Result(rule) => summary.has_effects |= !rule.effects.is_empty(),
                FieldKind::Attr { default, .. } => summary.has_defaults |= default.is_some(),
                FieldKind::Region(_) | FieldKind::Successor => summary.has_regions_or_successors = true,
            }
            summary.has_derived_types |= field.source.is_some();
            fields = rest;
        }
        summary
    }
}

impl FieldKind {
    const fn tag(&self) -> u8 {
        match self {
            FieldKind::Operand(_) => 0,
            FieldKind::Result(_) => 1,
            FieldKind::Attr { .. } => 2,
            FieldKind::Region(_) => 3,
            FieldKind::Successor => 4,
        }
    }
}
