//! The constants that ops of most dialects fold to.

use handhold_ir::interfaces::ConstantMaker;
use handhold_ir::{Attr, Dict, OpId, Rewriter, Type};

use crate::linalg::create_scalar_op;
use crate::{arith, ub};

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
    let name = match () {
        _ if ub::is_poison(value) => "ub.poison",
        _ if arith::Constant::can_hold(value, ty) => "arith.constant",
        _ => ty.is_complex().then_some("complex.constant")?,
    };
    let result = create_scalar_op(rewriter, name, &[], ty, Dict::EMPTY.with("value", value)).ok()?;
    rewriter.defining_op(result)
}
