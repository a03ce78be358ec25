//! The canonicalization patterns, one module for each dialect.

mod arith;
mod bufferization;
mod cf;
mod memref;
mod reshapes;

use handhold_ir::{OpDef, Registry, RegistryBuilder};

use crate::{Pattern, PatternSet};

/// Provided to the registry: patterns that `canonicalize` applies.
pub struct Canonicalization(pub &'static [Pattern]);

/// Prefixes of the ops whose folders and patterns are not written. The driver refuses them: leaving them as they are
/// would be valid, but would silently differ from `mlir-opt`.
const NOT_CANONICALIZED: &[&str] = &["vector."];

pub(crate) fn register(builder: &mut RegistryBuilder) {
    static ALL: &[Canonicalization] = &[
        Canonicalization(arith::PATTERNS),
        Canonicalization(bufferization::PATTERNS),
        Canonicalization(cf::PATTERNS),
        Canonicalization(reshapes::PATTERNS),
        Canonicalization(memref::PATTERNS),
    ];
    ALL.iter().for_each(|patterns| _ = builder.provide(patterns));
}

/// Adds every canonicalization pattern of `registry` to `set`.
pub fn add_patterns(registry: &Registry, set: &mut PatternSet) {
    registry.provided().for_each(|Canonicalization(patterns)| set.add(patterns));
}

pub(crate) fn is_implemented_for(def: &OpDef) -> bool {
    !NOT_CANONICALIZED.iter().any(|prefix| def.name.starts_with(prefix))
}
