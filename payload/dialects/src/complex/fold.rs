//! The folders of `complex` ops.

use handhold_ir::interfaces::Fold;
use handhold_ir::{Folded, Ir, Op, OpId, RegistryBuilder, ValueId};

use super::*;
use crate::arith::{exact_float, input_of, operands_of};
use crate::common::folds::unchanged;

pub(super) fn register(builder: &mut RegistryBuilder) {
    builder.attach::<Create>(&Fold(|ir, op| {
        let whole = input_of::<Re>(ir, Create(op).real(ir));
        Folded::to(whole.filter(|_| whole == input_of::<Im>(ir, Create(op).imaginary(ir)))?)
    }));
    builder.attach::<Re>(&Fold(|ir, op| part(ir, op, 0)));
    builder.attach::<Im>(&Fold(|ir, op| part(ir, op, 1)));
    builder.attach::<Add>(&Fold(|ir, op| {
        let (a, b) = (Add(op).lhs(ir), Add(op).rhs(ir));
        undone::<Sub>(ir, a, b).or_else(|| undone::<Sub>(ir, b, a)).or_else(|| identity(ir, op, 0.0))
    }));
    builder.attach::<Sub>(&Fold(|ir, op| {
        undone::<Add>(ir, Sub(op).lhs(ir), Sub(op).rhs(ir)).or_else(|| identity(ir, op, 0.0))
    }));
    builder.attach::<Mul>(&Fold(|ir, op| identity(ir, op, 1.0)));
    builder.attach::<Div>(&Fold(|ir, op| identity(ir, op, 1.0)));
    builder.attach::<Neg>(&Fold(inverse_of::<Neg>));
    builder.attach::<Conj>(&Fold(inverse_of::<Conj>));
    builder.attach::<Log>(&Fold(inverse_of::<Exp>));
    builder.attach::<Exp>(&Fold(inverse_of::<Log>));
    builder.attach::<Bitcast>(&Fold(|ir, op| unchanged(ir, op)));
}

fn part(ir: &Ir, op: OpId, position: usize) -> Option<Folded> {
    let whole = ir.operands(op)[0];
    match ir.defined_by::<Create>(whole) {
        Some(create) => Folded::to(ir.operands(create.0)[position]),
        None => Folded::to(*ir.constant(whole)?.as_array()?.get(position)?),
    }
}

/// The `a` of a `value` that is `T(a, term)`.
fn undone<T: Op>(ir: &Ir, value: ValueId, term: ValueId) -> Option<Folded> {
    Folded::to(operands_of::<T>(ir, value).filter(|parts| parts.1 == term)?.0)
}

fn identity(ir: &Ir, op: OpId, real: f64) -> Option<Folded> {
    let parts = ir.constant(ir.operands(op)[1])?.as_array()?;
    parts.iter().map(|&part| exact_float(part)).eq([Some(real), Some(0.0)]).then(|| Folded::to(ir.operands(op)[0]))?
}

fn inverse_of<T: Op>(ir: &mut Ir, op: OpId) -> Option<Folded> {
    Folded::to(input_of::<T>(ir, ir.operands(op)[0])?)
}
