//! The [`Bufferizable`](super::Bufferizable) interfaces of the built-in ops, one module for each dialect.

mod arith;
mod bufferization;
mod cf;
mod func;
pub(super) mod linalg;
mod new_tensors;
mod scf;
mod tensor;
mod vector;

use handhold_ir::RegistryBuilder;

pub(crate) fn register(builder: &mut RegistryBuilder) {
    arith::register(builder);
    bufferization::register(builder);
    cf::register(builder);
    func::register(builder);
    linalg::register(builder);
    new_tensors::register(builder);
    scf::register(builder);
    tensor::register(builder);
    vector::register(builder);
}
