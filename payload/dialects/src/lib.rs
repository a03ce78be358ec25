//! The payload dialects, one folder each: op definitions, verifiers and folders.
//!
//! A new op is one entry in an `ops!` block of its dialect, which registers and exports it.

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
    affine::register(builder);
    arith::register(builder);
    bufferization::register(builder);
    builder.dialect(&builtin::DIALECT);
    builder.dialect(&cf::DIALECT);
    complex::register(builder);
    builder.dialect(&func::DIALECT);
    index::register(builder);
    linalg::register(builder);
    builder.dialect(&llvm::DIALECT);
    math::register(builder);
    memref::register(builder);
    builder.dialect(&pdl::DIALECT);
    scf::register(builder);
    tensor::register(builder);
    builder.dialect(&ub::DIALECT);
    vector::register(builder);
    constants::MAKERS.iter().for_each(|maker| _ = builder.provide(maker));
}
