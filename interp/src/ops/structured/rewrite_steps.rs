//! How the ops that turn one structured op into another run.

use handhold_dialects::linalg::Generic;
use handhold_ir::OpId;
use handhold_rewrites::linalg;

use super::rewrites::Interchange;
use crate::{Interpreter, Outcome, Produced, produced};

pub(super) fn generalize(cx: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    let target = cx.structured(target)?;
    Ok(produced![linalg::generalize(&mut cx.rewriter(), target).0])
}

pub(super) fn interchange(cx: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (generic, order) = (cx.target::<Generic>(target)?, Interchange(op).iterator_interchange(cx.ir));
    if !order.is_empty() {
        linalg::interchange(&mut cx.rewriter(), generic, order)?;
    }
    Ok(produced![target])
}
