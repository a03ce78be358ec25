//! Builders for `arith` on numbers of any type, such as the integers that loops count in.

use handhold_dialects::arith::{DivSI, RemSI};
use handhold_dialects::common::Index;
use handhold_dialects::linalg::create_from_operands;
use handhold_dialects::vector::VScale;
use handhold_ir::{Attr, Dict, Op, OpDef, OpState, Rewriter, Type, ValueId};

use crate::build::Build;

/// Makes an op of the kind `def` that takes `operands`, one for each field, and gives a `ty`.
pub(crate) fn elementwise_op(
    rewriter: &mut Rewriter,
    def: &'static OpDef,
    operands: &[ValueId],
    ty: Type,
) -> Option<ValueId> {
    create_from_operands(rewriter, def, operands, ty, Dict::EMPTY).ok()
}

/// Makes the binary `arith` op `O`, without folding it.
pub(crate) fn binary<O: Op>(rewriter: &mut Rewriter, lhs: ValueId, rhs: ValueId) -> ValueId {
    let mut state = OpState::new(O::def(), rewriter.new_loc);
    [lhs, rhs].into_iter().enumerate().for_each(|(field, operand)| state.set_operands(field, &[operand]));
    let op = state.create(rewriter).expect("the result of a binary op has the type of its operands");
    rewriter.results(op)[0]
}

/// `arith!(rewriter, AddI(a, b))`, perhaps with overflow flags after the operands, which may make ops of their own.
macro_rules! arith {
    ($rewriter:ident, $op:ident($lhs:expr, $rhs:expr $(, $flags:expr)?)) => {{
        let (lhs, rhs) = ($lhs, $rhs);
        let builder = handhold_dialects::arith::$op::build().lhs(lhs).rhs(rhs)$(.overflow($flags))?;
        builder.create($rewriter).result($rewriter)
    }};
}
pub(crate) use arith;

/// As [`binary`], but gives what the op folds to.
pub(crate) fn folded_binary<O: Op>(rewriter: &mut Rewriter, lhs: ValueId, rhs: ValueId) -> ValueId {
    let result = binary::<O>(rewriter, lhs, rhs);
    rewriter.defining_op(result).map_or(result, |op| rewriter.folded(op))
}

pub(crate) fn integer(rewriter: &mut Rewriter, number: i64, ty: Type) -> ValueId {
    rewriter.constant_value(Attr::int(number, ty))
}

/// The place in each of the dimensions of these `sizes` that `flat` counts through.
pub(crate) fn divide_out(rewriter: &mut Rewriter, mut flat: ValueId, sizes: &[Index]) -> Vec<ValueId> {
    let mut places = Vec::new();
    for &size in sizes.iter().skip(1).rev() {
        let size = rewriter.index_value(size);
        places.push(binary::<RemSI>(rewriter, flat, size));
        flat = binary::<DivSI>(rewriter, flat, size);
    }
    [flat].into_iter().chain(places.into_iter().rev()).collect()
}

/// Whether `number` is a signed value of the integer or index type `ty`.
pub(crate) fn fits_in(number: i64, ty: Type) -> bool {
    Attr::int(number, ty).as_int() == Some(number)
}

/// The negation of an `i1`.
pub(crate) fn not(rewriter: &mut Rewriter, condition: ValueId) -> ValueId {
    arith!(rewriter, XOrI(condition, rewriter.constant_value(Attr::bool(true))))
}

pub(crate) fn times_vscale(rewriter: &mut Rewriter, size: ValueId) -> ValueId {
    arith!(rewriter, MulI(size, VScale::build().create(rewriter).result(rewriter)))
}
