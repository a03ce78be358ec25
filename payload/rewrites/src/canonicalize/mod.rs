//! The canonicalization patterns, one module for each dialect.

mod affine;
mod arith;
mod bufferization;
mod builtin;
mod cf;
mod complex;
mod func;
mod index;
mod linalg;
mod memref;
mod reshapes;
pub(crate) mod scf;
mod tensor;
mod vector;

use handhold_dialects::memref::ExtractStridedMetadata;
use handhold_ir::interfaces::Fold;
use handhold_ir::{Folded, Registry, RegistryBuilder, Rewriter};

use crate::{Pattern, PatternSet};

/// Provided to the registry: patterns that `canonicalize` applies.
pub struct Canonicalization(pub &'static [Pattern]);

pub(crate) fn register(builder: &mut RegistryBuilder) {
    builder.attach::<ExtractStridedMetadata>(&Fold(|ir, op| {
        let mut rewriter = Rewriter::new(ir);
        rewriter.focus(op);
        memref::known_metadata(&mut rewriter, op).map(|()| Folded::InPlace)
    }));
    static ALL: &[Canonicalization] = &[
        Canonicalization(arith::PATTERNS),
        Canonicalization(complex::PATTERNS),
        Canonicalization(index::PATTERNS),
        Canonicalization(bufferization::PATTERNS),
        Canonicalization(builtin::PATTERNS),
        Canonicalization(cf::PATTERNS),
        Canonicalization(func::PATTERNS),
        Canonicalization(reshapes::PATTERNS),
        Canonicalization(memref::PATTERNS),
        Canonicalization(affine::INDICES),
        Canonicalization(affine::OTHERS),
        Canonicalization(affine::bases::PATTERNS),
        Canonicalization(linalg::PATTERNS),
        Canonicalization(linalg::fills::PATTERNS),
        Canonicalization(linalg::relayout::PATTERNS),
        Canonicalization(scf::branches::PATTERNS),
        Canonicalization(scf::loops::PATTERNS),
        Canonicalization(scf::parallel::FORALL),
        Canonicalization(scf::parallel::PARALLEL),
        Canonicalization(scf::whiles::PATTERNS),
        Canonicalization(tensor::CASTS),
        Canonicalization(tensor::DIMS),
        Canonicalization(tensor::EMPTY),
        Canonicalization(tensor::OTHERS),
        Canonicalization(tensor::pads::PATTERNS),
        Canonicalization(tensor::reshapes::PATTERNS),
        Canonicalization(tensor::slices::EXTRACT),
        Canonicalization(tensor::slices::INSERT),
        Canonicalization(tensor::slices::PARALLEL_INSERT),
        Canonicalization(vector::masks::PATTERNS),
        Canonicalization(vector::lanes::PATTERNS),
        Canonicalization(vector::memory::PATTERNS),
        Canonicalization(vector::memory::TRANSFERS),
        Canonicalization(vector::reductions::PATTERNS),
    ];
    ALL.iter().for_each(|patterns| _ = builder.provide(patterns));
}

/// Adds every canonicalization pattern of `registry` to `set`.
pub fn add_patterns(registry: &Registry, set: &mut PatternSet) {
    registry.provided().for_each(|Canonicalization(patterns)| set.add(patterns));
}

/// The patterns for the transfers that vectorization makes.
pub const AFTER_VECTORIZATION: &[Pattern] = vector::memory::TRANSFERS;

/// The patterns for the ops that tiling makes.
pub const AFTER_TILING: &[&[Pattern]] = &[
    affine::INDICES,
    linalg::PATTERNS,
    linalg::fills::PATTERNS,
    linalg::relayout::PATTERNS,
    memref::PATTERNS,
    scf::loops::PATTERNS,
    scf::parallel::PARALLEL,
    tensor::CASTS,
    tensor::EMPTY,
    tensor::pads::PATTERNS,
    tensor::slices::EXTRACT,
    tensor::slices::INSERT,
];

/// The patterns of `affine.apply`, `affine.min` and `affine.max`.
pub const AFFINE_INDICES: &[Pattern] = affine::INDICES;

/// The patterns that tidy the sizes and subscripts of a structured op that has become loops.
pub(crate) const AFTER_LOWERING_TO_LOOPS: &[&[Pattern]] = &[affine::APPLY, tensor::DIMS];
