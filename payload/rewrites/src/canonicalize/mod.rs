//! The canonicalization patterns, one module for each dialect.

mod arith;
mod bufferization;
mod cf;
mod memref;
mod reshapes;
mod vector;

use handhold_ir::{Registry, RegistryBuilder};

use crate::{Pattern, PatternSet};

/// Provided to the registry: patterns that `canonicalize` applies.
pub struct Canonicalization(pub &'static [Pattern]);

pub(crate) fn register(builder: &mut RegistryBuilder) {
    static ALL: &[Canonicalization] = &[
        Canonicalization(arith::PATTERNS),
        Canonicalization(bufferization::PATTERNS),
        Canonicalization(cf::PATTERNS),
        Canonicalization(reshapes::PATTERNS),
        Canonicalization(memref::PATTERNS),
        Canonicalization(vector::masks::PATTERNS),
        Canonicalization(vector::lanes::PATTERNS),
        Canonicalization(vector::memory::PATTERNS),
        Canonicalization(vector::reductions::PATTERNS),
    ];
    ALL.iter().for_each(|patterns| _ = builder.provide(patterns));
}

/// Adds every canonicalization pattern of `registry` to `set`.
pub fn add_patterns(registry: &Registry, set: &mut PatternSet) {
    registry.provided().for_each(|Canonicalization(patterns)| set.add(patterns));
}
