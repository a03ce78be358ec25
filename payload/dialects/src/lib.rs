//! The payload dialects, one folder each: op definitions, verifiers and folders.

pub mod affine;
pub mod arith;
pub mod bufferization;
pub mod builtin;
pub mod cf;
pub mod common;
pub mod complex;
mod constants;
pub mod func;
pub mod index;
pub mod linalg;
pub mod llvm;
pub mod math;
pub mod memref;
pub mod pdl;
pub mod scf;
pub mod tensor;
pub mod ub;
pub mod vector;

use handhold_ir::RegistryBuilder;

/// Adds every payload dialect.
pub fn register(builder: &mut RegistryBuilder) {
    builder.dialect(&affine::DIALECT);
    builder.dialect(&arith::DIALECT);
    bufferization::register(builder);
    builder.dialect(&builtin::DIALECT);
    builder.dialect(&cf::DIALECT);
    builder.dialect(&complex::DIALECT);
    builder.dialect(&func::DIALECT);
    builder.dialect(&index::DIALECT);
    builder.dialect(&linalg::DIALECT);
    builder.dialect(&llvm::DIALECT);
    builder.dialect(&math::DIALECT);
    builder.dialect(&memref::DIALECT);
    builder.dialect(&pdl::DIALECT);
    builder.dialect(&scf::DIALECT);
    builder.dialect(&tensor::DIALECT);
    builder.dialect(&ub::DIALECT);
    builder.dialect(&vector::DIALECT);
    affine::fold::register(builder);
    arith::fold::register(builder);
    arith::fold_casts::register(builder);
    arith::fold_floats::register(builder);
    complex::fold::register(builder);
    index::fold::register(builder);
    linalg::fold::register(builder);
    math::fold::register(builder);
    memref::fold::register(builder);
    scf::fold::register(builder);
    tensor::fold::register(builder);
    vector::fold::register(builder);
    constants::MAKERS.iter().for_each(|maker| _ = builder.provide(maker));
}
