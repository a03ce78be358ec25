//! How an op is declared. One [`OpDef`], written with [`ops!`](crate::ops), drives its parser, printer, verifier, typed
//! view and builder.

mod field;
mod groups;
mod macros;
mod state;

use std::any::{Any, TypeId};
use std::borrow::Borrow;
use std::sync::OnceLock;

pub use field::{ANY, Arity, BOOL, Blocks, Effects, Field, FieldKind, INDEX, TypeOrigin, TypeRule};
pub(crate) use groups::Dealer;
pub use groups::Groups;
pub(crate) use groups::{OPERAND_SEGMENTS, RESULT_SEGMENTS};
pub use state::OpState;

use self::field::FieldSummary;
use crate::intern::Interner;
use crate::syntax::Format;
use crate::{Attr, Ir, Name, OpId, Result, Type};

bitflags::bitflags! {
    /// Facts about a kind of op that need no code of its own.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Traits: u32 {
        /// It has no memory effects but those that its fields declare. Without this or an
        /// [`OpEffects`](crate::interfaces::OpEffects), and with no effect on any field, an op may do anything.
        const NO_EFFECTS = 1;
        /// It may run where it would not have: it neither traps nor loops forever.
        const SPECULATABLE = 1 << 1;
        const PURE = Self::NO_EFFECTS.bits() | Self::SPECULATABLE.bits();
        /// It has the effects of the ops in its regions, and is speculatable only if they are.
        const RECURSIVE_EFFECTS = 1 << 2;
        const TERMINATOR = 1 << 3;
        /// Its blocks need no terminator.
        const NO_TERMINATOR = 1 << 4;
        /// Nothing inside it uses a value from outside.
        const ISOLATED = 1 << 5;
        /// Uses in its regions may come before their definitions.
        const GRAPH_REGIONS = 1 << 6;
        const SYMBOL = 1 << 7;
        const SYMBOL_TABLE = 1 << 8;
        /// A symbol with a `function_type` and a body.
        const FUNCTION = 1 << 9;
        /// Its one result is its `value` attribute.
        const CONSTANT = 1 << 10;
        const COMMUTATIVE = 1 << 11;
        /// It only changes the type of its operands; handles look through it for a replacement.
        const CAST = 1 << 12;
        /// Values defined at the top of its regions are affine symbols.
        const AFFINE_SCOPE = 1 << 13;
        /// Stack allocations inside it end with it.
        const ALLOCATION_SCOPE = 1 << 14;
        /// On vectors and tensors, it works element by element.
        const ELEMENTWISE = 1 << 15;
        /// A terminator that hands its operands to its parent as they are.
        const RETURN_LIKE = 1 << 16;
        /// Its variadic operand groups have one length, as do its result groups, so no attribute gives their sizes.
        const EQUAL_GROUPS = 1 << 17;
        /// It has `operandSegmentSizes` even though at most one of its groups varies.
        const SEGMENTED = 1 << 18;
        /// No dialect defines it; only its name is known.
        const UNREGISTERED = 1 << 19;
        /// Its verifiers read only its attributes and the types of its operands, results and first block's arguments,
        /// so they run once for all ops that agree in those.
        const VERIFIED_BY_FORM = 1 << 20;
        /// Of the ops inside it, its verifiers read only the terminators, so other changes there do not concern it.
        const ANY_BODY = 1 << 21;
    }
}

pub type Verifier = fn(&Ir, OpId) -> Result;
pub type Inference = fn(&Ir, &OpState) -> Result<Vec<Type>>;

/// A kind of op. There is one for each name, so two compare by address.
pub struct OpDef {
    pub name: &'static str,
    pub fields: &'static [Field],
    pub traits: Traits,
    /// The custom syntax; [`crate::syntax`] describes the language.
    pub format: Option<&'static str>,
    pub compiled_format: OnceLock<Format>,
    /// Runs once the fields of all ops are known to fit their declarations, before the ops inside are verified. Its
    /// blocks are not empty, but may still end in the wrong op.
    pub verify: Option<Verifier>,
    /// Runs after the ops inside are verified.
    pub verify_regions: Option<Verifier>,
    /// Gives all result types, where the fields' rules cannot.
    pub infer: Option<Inference>,
    /// The ops that it may sit directly in; any, if empty.
    pub parents: &'static [&'static str],
    /// The op that ends each of its blocks.
    pub terminator: Option<&'static str>,
    pub operand_groups: Groups,
    pub result_groups: Groups,
    pub(crate) summary: FieldSummary,
    dialect: &'static str,
    /// One for each field.
    keys: OnceLock<Box<[Key]>>,
    interfaces: [Option<(TypeId, &'static (dyn Any + Sync))>; 10],
}

/// What an attribute field is called in an op's dictionary, and its default.
#[derive(Clone, Copy)]
pub struct Key {
    pub name: Name,
    pub default: Option<Attr>,
}

const fn dialect_of(name: &str) -> &str {
    let mut length = 0;
    while length < name.len() && name.as_bytes()[length] != b'.' {
        length += 1;
    }
    name.split_at(length).0
}

/// A typed view of one kind of op.
pub trait Op: Copy + Into<OpId> {
    fn def() -> &'static OpDef;

    /// The caller vouches for the op's kind; [`Ir::cast`] checks it.
    fn from_id(op: OpId) -> Self;
}

impl OpDef {
    pub const fn new(name: &'static str, fields: &'static [Field]) -> OpDef {
        OpDef {
            name,
            fields,
            traits: Traits::empty(),
            format: None,
            compiled_format: OnceLock::new(),
            verify: None,
            verify_regions: None,
            infer: None,
            parents: &[],
            terminator: None,
            operand_groups: Groups::of(fields, false),
            result_groups: Groups::of(fields, true),
            summary: FieldSummary::of(fields),
            dialect: dialect_of(name),
            keys: OnceLock::new(),
            interfaces: [None; 10],
        }
    }

    /// Starts from the traits, syntax, verifiers and interfaces of `template`, which a family of ops shares.
    pub const fn like(mut self, template: &OpDef) -> OpDef {
        (self.traits, self.format, self.terminator) = (template.traits, template.format, template.terminator);
        (self.verify, self.verify_regions) = (template.verify, template.verify_regions);
        self.interfaces = template.interfaces;
        self
    }

    /// Adds traits. Call it again, or use `union`, for more: `|` does not work in a constant.
    pub const fn traits(mut self, traits: Traits) -> OpDef {
        self.traits = self.traits.union(traits);
        self
    }

    pub const fn format(mut self, format: &'static str) -> OpDef {
        self.format = Some(format);
        self
    }

    pub const fn verify(mut self, verify: Verifier) -> OpDef {
        self.verify = Some(verify);
        self
    }

    /// As [`OpDef::verify`], for an op that is [`Traits::VERIFIED_BY_FORM`].
    pub const fn verify_form(self, verify: Verifier) -> OpDef {
        self.traits(Traits::VERIFIED_BY_FORM).verify(verify)
    }

    pub const fn verify_regions(mut self, verify: Verifier) -> OpDef {
        self.verify_regions = Some(verify);
        self
    }

    pub const fn infer(mut self, infer: Inference) -> OpDef {
        self.infer = Some(infer);
        self
    }

    pub const fn parents(mut self, parents: &'static [&'static str]) -> OpDef {
        self.parents = parents;
        self
    }

    pub const fn terminator(mut self, terminator: &'static str) -> OpDef {
        self.terminator = Some(terminator);
        self
    }

    /// Adds the implementation of an interface: any value, found again by its type.
    pub const fn with<T: Any + Sync>(mut self, interface: &'static T) -> OpDef {
        let mut free = 0;
        while self.interfaces[free].is_some() {
            free += 1;
        }
        self.interfaces[free] = Some((TypeId::of::<T>(), interface));
        self
    }

    #[inline]
    pub fn interface<T: Any>(&self) -> Option<&'static T> {
        self.interfaces().next()
    }

    pub fn interfaces<T: Any>(&self) -> impl Iterator<Item = &'static T> {
        let all = self.interfaces.iter().map_while(Option::as_ref);
        all.filter(|(id, _)| *id == TypeId::of::<T>()).filter_map(|&(_, found)| (found as &dyn Any).downcast_ref())
    }

    /// The definition of an op that no dialect defines.
    pub fn unregistered(name: &str) -> &'static OpDef {
        struct ByName(OpDef);
        impl Borrow<str> for ByName {
            fn borrow(&self) -> &str {
                self.0.name
            }
        }
        static UNREGISTERED: Interner<ByName> = Interner::new();
        let define = |name: &str| ByName(OpDef::new(Box::leak(name.into()), &[]).traits(Traits::UNREGISTERED));
        &UNREGISTERED.intern_borrowed(name, define).0
    }

    pub fn is_registered(&self) -> bool {
        !self.traits.contains(Traits::UNREGISTERED)
    }

    pub fn dialect(&self) -> &'static str {
        self.dialect
    }

    /// The position of the field called `name` among all fields.
    pub fn field_index(&self, name: &str) -> Option<usize> {
        // The two are mostly one string in the binary.
        self.fields
            .iter()
            .position(|field| field.name.len() == name.len() && (std::ptr::eq(field.name, name) || field.name == name))
    }

    pub fn field(&self, name: &str) -> Option<&'static Field> {
        self.field_index(name).map(|index| &self.fields[index])
    }

    /// The key of the field at `index`.
    #[inline]
    pub fn key(&self, index: usize) -> Key {
        let intern = |field: &Field| Key { name: Name::new(field.key), default: field.default_attr() };
        self.keys.get_or_init(|| self.fields.iter().map(intern).collect())[index]
    }

    /// Whether the attribute `key` belongs to the op's definition, as against being discardable.
    pub fn is_inherent(&self, key: &str) -> bool {
        self.fields.iter().any(|field| matches!(field.kind, FieldKind::Attr { .. }) && field.key == key)
            || (key == OPERAND_SEGMENTS && self.has_segments(false))
            || (key == RESULT_SEGMENTS && self.has_segments(true))
    }
}

impl PartialEq for OpDef {
    fn eq(&self, other: &OpDef) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for OpDef {}

impl std::hash::Hash for OpDef {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state)
    }
}

impl std::fmt::Debug for OpDef {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(self.name)
    }
}
