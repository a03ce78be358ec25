//! The constants that ops of most dialects fold to.

use handhold_ir::interfaces::ConstantMaker;
use handhold_ir::{Attr, OpId, Rewriter, Type};

use crate::{arith, complex, ub};

pub(crate) static MAKERS: [ConstantMaker; 9] = [
    ConstantMaker { dialect: "affine", make },
    ConstantMaker { dialect: "arith", make },
    ConstantMaker { dialect: "bufferization", make },
    ConstantMaker { dialect: "complex", make },
    ConstantMaker { dialect: "linalg", make },
    ConstantMaker { dialect: "math", make },
    ConstantMaker { dialect: "memref", make },
    ConstantMaker { dialect: "tensor", make },
    ConstantMaker { dialect: "vector", make },
];

fn make(rewriter: &mut Rewriter, value: Attr, ty: Type) -> Option<OpId> {
    Some(match () {
        _ if ub::is_poison(value) => ub::Poison::build().value(value).result(ty).create(rewriter).0,
        _ if arith::Constant::can_hold(value, ty) => {
            arith::Constant::build().value(value).result(ty).create(rewriter).0
        }
        _ => {
            complex::Constant::build()
                .value(value.as_array().filter(|_| ty.is_complex())?)
                .result(ty)
                .create(rewriter)
                .0
        }
    })
}
