//! Spells a softmax out as the four structured ops that it stands for.

use handhold_dialects::arith::{AddF, DivF, MaxNumF, SubF};
use handhold_dialects::linalg::{Fill, Generic, IteratorType, Softmax};
use handhold_dialects::math::Exp;
use handhold_ir::affine::AffineMap;
use handhold_ir::{Attr, Result, Rewriter, ValueId, require};

use crate::arithmetic::binary;
use crate::build::Build;

/// Subtracts the maximum, takes exponentials, and divides by their sum. Gives the op that divides.
pub fn decompose_softmax(rewriter: &mut Rewriter, op: Softmax) -> Result<Generic> {
    let (input, output, axis) = (op.input(rewriter), op.output(rewriter), op.dimension(rewriter) as usize);
    let (rank, element) = (rewriter.ty(input).rank(), rewriter.ty(input).element());
    let is_plain = rewriter.ty(input).is_tensor() && rewriter.ty(output).is_tensor() && element.is_float();
    require!(is_plain, rewriter, op, "can only be decomposed if it works on tensors of floats");
    let (all, rows) = (AffineMap::identity(rank), AffineMap::projection(rank, (0..rank).filter(|&dim| dim != axis)));
    let parallel = vec![IteratorType::Parallel; rank];
    let mut reducing = parallel.clone();
    reducing[axis] = IteratorType::Reduction;
    rewriter.focus(op);
    let mut sizes = rewriter.dims(input);
    sizes.remove(axis);
    let empty = rewriter.empty_tensor(&sizes, element);

    type Scalar = fn(&mut Rewriter, ValueId, ValueId) -> ValueId;
    let generic = |rewriter: &mut Rewriter, inputs: &[ValueId], init, maps: &[AffineMap], loops, scalar: Scalar| {
        Generic::without_body(rewriter, inputs, &[init], maps, loops)
            .with_body(rewriter, |rewriter, elements| vec![scalar(rewriter, elements[0], elements[1])])
    };
    let reduce = |rewriter: &mut Rewriter, source: ValueId, start: f64, scalar: Scalar| -> Result<ValueId> {
        let start = rewriter.constant_value(Attr::float(start, element));
        let init = Fill::new(rewriter, start, empty)?.results(rewriter)[0];
        Ok(generic(rewriter, &[source], init, &[all, rows], &reducing, scalar).results(rewriter)[0])
    };
    let maxima = reduce(rewriter, input, -f64::NAN, binary::<MaxNumF>)?;
    let exponential: Scalar = |rewriter, value, maximum| {
        let difference = binary::<SubF>(rewriter, value, maximum);
        Exp::build().input(difference).create(rewriter).result(rewriter)
    };
    let powers =
        generic(rewriter, &[input, maxima], output, &[all, rows, all], &parallel, exponential).results(rewriter)[0];
    let sums = reduce(rewriter, powers, 0.0, binary::<AddF>)?;
    let quotients = generic(rewriter, &[powers, sums], output, &[all, rows, all], &parallel, binary::<DivF>);
    rewriter.replace_op_with(op, quotients);
    Ok(quotients)
}
