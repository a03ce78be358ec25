//! The dialects, interfaces and extensions that a run may use: set on a builder, then frozen and shared.

use std::any::{Any, TypeId};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::attributes::AttrDef;
use crate::types::TypeDef;
use crate::{Op, OpDef};

type Item = &'static (dyn Any + Sync);

/// The ops, types and attributes under one prefix. An extension registers a further `Dialect` of the same name.
pub struct Dialect {
    pub name: &'static str,
    /// The `OPS` of each module that declares some.
    pub ops: &'static [&'static [fn() -> &'static OpDef]],
    pub types: &'static [&'static TypeDef],
    pub attrs: &'static [&'static AttrDef],
    /// Prefixes of op names that exist upstream but not here: such an op is unsupported, not misspelt.
    pub missing: &'static [&'static str],
    /// Only some of its ops are declared, and only their plain uses. All else under its prefix passes through as if the
    /// dialect were unknown, and so does a declared op in generic form whose properties its declaration does not cover.
    pub is_open: bool,
}

impl Dialect {
    /// A dialect with nothing in it, to fill with `..Dialect::new(name)`.
    pub const fn new(name: &'static str) -> Dialect {
        Dialect { name, ops: &[], types: &[], attrs: &[], missing: &[], is_open: false }
    }
}

/// The only place where a registry can change.
#[derive(Default)]
pub struct RegistryBuilder {
    dialects: Vec<&'static Dialect>,
    ops: FxHashMap<&'static str, &'static OpDef>,
    attached: FxHashMap<(TypeId, &'static OpDef), SmallVec<[Item; 1]>>,
    provided: FxHashMap<TypeId, Vec<Item>>,
}

impl RegistryBuilder {
    pub fn dialect(&mut self, dialect: &'static Dialect) -> &mut Self {
        self.dialects.push(dialect);
        self.ops.extend(dialect.ops.iter().copied().flatten().map(|def| (def().name, def())));
        self
    }

    /// Gives an op that is declared elsewhere an interface, such as a folder.
    pub fn attach<O: Op>(&mut self, interface: Item) -> &mut Self {
        self.attach_to(O::def(), interface)
    }

    pub fn attach_to(&mut self, def: &'static OpDef, interface: Item) -> &mut Self {
        self.attached.entry(((interface as &dyn Any).type_id(), def)).or_default().push(interface);
        self
    }

    /// Adds something that belongs to no one op, such as a pass. [`Registry::provided`] finds it by its type.
    pub fn provide(&mut self, item: Item) -> &mut Self {
        self.provided.entry((item as &dyn Any).type_id()).or_default().push(item);
        self
    }

    pub fn build(self) -> Registry {
        Registry(Arc::new(self))
    }
}

/// Everything that a run can need. It is read-only, so any number of threads and IRs share one.
///
/// ```compile_fail
/// static LATE: handhold_ir::Dialect = handhold_ir::Dialect::new("late");
/// let mut builder = handhold_ir::Registry::builder();
/// let registry = builder.build();
/// std::thread::scope(|scope| {
///     scope.spawn(|| handhold_ir::Ir::new(&registry));
///     builder.dialect(&LATE); // The builder is gone, and the registry has no such method.
/// });
/// ```
#[derive(Clone)]
pub struct Registry(Arc<RegistryBuilder>);

impl Registry {
    /// A builder that has the `builtin` dialect's module.
    pub fn builder() -> RegistryBuilder {
        let mut builder = RegistryBuilder::default();
        builder.dialect(&crate::builtin::DIALECT);
        builder
    }

    pub fn op(&self, name: &str) -> Option<&'static OpDef> {
        self.0.ops.get(name).copied()
    }

    /// The registered op called `name`, or else the unregistered one.
    pub fn op_or_unregistered(&self, name: &str) -> &'static OpDef {
        self.op(name).unwrap_or_else(|| OpDef::unregistered(name))
    }

    /// All ops, by name.
    pub fn ops(&self) -> Vec<&'static OpDef> {
        let mut ops: Vec<&'static OpDef> = self.unsorted_ops().collect();
        ops.sort_by_key(|def| def.name);
        ops
    }

    pub fn unsorted_ops(&self) -> impl Iterator<Item = &'static OpDef> {
        self.0.ops.values().copied()
    }

    /// Whether the dialect is registered, and not open.
    pub fn has_dialect(&self, name: &str) -> bool {
        self.0.dialects.iter().any(|dialect| dialect.name == name && !dialect.is_open)
    }

    /// Whether `name` may be an upstream op that a registered dialect says it lacks.
    pub fn lacks_op(&self, name: &str) -> bool {
        self.0.dialects.iter().flat_map(|dialect| dialect.missing).any(|prefix| name.starts_with(prefix))
    }

    pub(crate) fn type_def(&self, name: &str) -> Option<&'static TypeDef> {
        self.0.dialects.iter().flat_map(|dialect| dialect.types).copied().find(|def| def.name == name)
    }

    pub(crate) fn attr_def(&self, name: &str) -> Option<&'static AttrDef> {
        self.0.dialects.iter().flat_map(|dialect| dialect.attrs).copied().find(|def| def.name == name)
    }

    /// The interfaces of type `T` that were attached to `def`, in order.
    pub fn attached<T: Any>(&self, def: &'static OpDef) -> impl Iterator<Item = &'static T> {
        downcast(self.0.attached.get(&(TypeId::of::<T>(), def)).map_or(&[], |items| items))
    }

    /// The provided items of type `T`, in order.
    pub fn provided<T: Any>(&self) -> impl Iterator<Item = &'static T> {
        downcast(self.0.provided.get(&TypeId::of::<T>()).map_or(&[], |items| items))
    }
}

fn downcast<T: Any>(items: &[Item]) -> impl Iterator<Item = &'static T> {
    items.iter().filter_map(|&item| (item as &dyn Any).downcast_ref())
}
