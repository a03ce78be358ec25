//! Turns each of the three Winograd transforms into loops that multiply small tiles by constant matrices.

use handhold_dialects::arith::{AddF, MulF};
use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::{Fill, Generic, IteratorType, Matmul, create_named};
use handhold_dialects::linalg::{WinogradFilterTransform, WinogradInputTransform, WinogradOutputTransform};
use handhold_dialects::scf::For;
use handhold_dialects::tensor::{ExtractSlice, InsertSlice};
use handhold_ir::affine::AffineMap;
use handhold_ir::{Attr, DYNAMIC, Dict, Op, OpId, Result, Rewriter, Type, ValueId, require};

use super::winograd_matrices::{Matrices, Matrix, transposed};
use crate::arithmetic::binary;
use crate::build::{Build, d};

/// A two-dimensional part of a tensor.
struct Plane {
    slice: Slice,
    shape: [i64; 2],
}

impl Plane {
    /// Spans `shape` in the dimensions `first` and `first + 1`.
    fn new(offsets: &[Index], first: usize, shape: [i64; 2]) -> Plane {
        let mut sizes = vec![Index::ONE; offsets.len()];
        sizes[first..first + 2].copy_from_slice(&Index::from_statics(&shape));
        Plane { slice: Slice::new(offsets.to_vec(), sizes), shape }
    }

    fn read(&self, rewriter: &mut Rewriter, tensor: ValueId) -> ValueId {
        ExtractSlice::of_type(rewriter, rewriter.ty(tensor).with_shape(&self.shape), tensor, &self.slice)
            .result(rewriter)
    }
}

/// `matrix · tile · matrixᵀ`, without the factor for an axis that is not `transformed`, and added to `onto` if that is
/// given.
fn multiply(
    rewriter: &mut Rewriter,
    mut tile: ValueId,
    matrix: &Matrix,
    transformed: [bool; 2],
    zero: ValueId,
    onto: Option<ValueId>,
) -> Result<ValueId> {
    let element = rewriter.ty(tile).element();
    for axis in (0..2).filter(|&axis| transformed[axis]) {
        let mut shape = rewriter.ty(tile).shape().to_vec();
        shape[axis] = matrix.len() as i64;
        let init = match onto.filter(|_| axis == 1 || !transformed[1]) {
            Some(init) => init,
            None => {
                let empty = rewriter.empty_tensor(&Index::from_statics(&shape), element);
                Fill::new(rewriter, zero, empty)?.results(rewriter)[0]
            }
        };
        let factor = if axis == 0 { matrix.clone() } else { transposed(matrix) };
        let ty = Type::tensor(&[factor.len() as i64, factor[0].len() as i64], element);
        // Adding 0 takes the sign off a zero.
        let entries = factor.iter().flatten().map(|&entry| Attr::float(entry + 0., element));
        let mut factors = [rewriter.constant_value(Attr::dense(ty, entries)), tile];
        factors.rotate_left(axis);
        let product = create_named(rewriter, Matmul::def(), &factors, init, Dict::EMPTY)?;
        tile = rewriter.results(product.0)[0];
    }
    Ok(tile)
}

/// `init + gain * tile`
fn accumulate(rewriter: &mut Rewriter, tile: ValueId, gain: f64, init: ValueId) -> ValueId {
    let gain = rewriter.constant_value(Attr::float(gain, rewriter.ty(tile).element()));
    let maps = [AffineMap::new(2, 0, []), AffineMap::identity(2), AffineMap::identity(2)];
    let sum = Generic::without_body(rewriter, &[gain, tile], &[init], &maps, &[IteratorType::Parallel; 2]);
    let body = |rewriter: &mut Rewriter, elements: &[ValueId]| {
        let scaled = binary::<MulF>(rewriter, elements[0], elements[1]);
        vec![binary::<AddF>(rewriter, scaled, elements[2])]
    };
    sum.with_body(rewriter, body).results(rewriter)[0]
}

/// Makes loops of these `counts` that carry `init`, and leaves the rewriter in the innermost.
fn open_loops(rewriter: &mut Rewriter, counts: &[i64], mut init: ValueId) -> Vec<For> {
    let zero = rewriter.index_value(0);
    let (counts, one) = (rewriter.index_values(&Index::from_statics(counts)), rewriter.index_value(1));
    let open = |count| {
        let new = For::new(rewriter, [zero, count, one], &[init]);
        init = new.iter_args(rewriter)[0];
        rewriter.set_end(new.body(rewriter));
        new
    };
    counts.into_iter().map(open).collect()
}

/// Gives the outermost loop.
pub fn decompose_winograd(rewriter: &mut Rewriter, op: OpId) -> Result<For> {
    let (is_filter, is_output) =
        (rewriter.is::<WinogradFilterTransform>(op), rewriter.is::<WinogradOutputTransform>(op));
    require!(
        is_filter || is_output || rewriter.is::<WinogradInputTransform>(op),
        rewriter,
        op,
        "is no Winograd transform"
    );
    let (fmr, [source, init]) =
        (WinogradFilterTransform(op).fmr(rewriter), [0, 1].map(|number| rewriter.operands(op)[number]));
    let (tiles, element) = (rewriter.ty(if is_output { source } else { init }).shape(), rewriter.ty(source).element());
    let is_plain = !tiles.contains(&DYNAMIC) && element.is_float() && rewriter.ty(init).element() == element;
    require!(is_plain, rewriter, op, "must have a static number of tiles, and one type of floats, to be decomposed");
    let ((m, r), matrices, alphas) = (fmr.sizes(), Matrices::of(fmr), [tiles[0], tiles[1]]);
    let transformed = alphas.map(|alpha| alpha != 1);
    let where_transformed = |size: i64| transformed.map(|transformed| if transformed { size } else { 1 });
    require!(alphas == where_transformed(m + r - 1), rewriter, op, "has tiles of another size than {}", m + r - 1);
    rewriter.focus(op);
    rewriter.attempt(|rewriter| {
        let counts = if is_filter { &[tiles[3], tiles[2]] } else { &tiles[2..] };
        let loops = open_loops(rewriter, counts, init);
        let at: Vec<Index> = loops.iter().map(|level| level.induction_var(rewriter).into()).collect();
        let dest = loops[loops.len() - 1].iter_args(rewriter)[0];
        let of_tiles = || Plane::new(&[&[Index::ZERO; 2], &at[..]].concat(), 0, alphas);
        let of_image = |rewriter: &mut Rewriter, shape| {
            let [row, column] = [0, 1].map(|axis| rewriter.apply_op(d(0) * where_transformed(m)[axis], &[at[axis]]));
            Plane::new(&[at[2], row.into(), column.into(), at[3]], 1, shape)
        };
        let origin = Index::Dynamic(loops[0].lower(rewriter));
        let (read, matrix) = match () {
            _ if is_filter => (Plane::new(&[at[0], origin, origin, at[1]], 1, where_transformed(r)), &matrices.filter),
            _ if is_output => (of_tiles(), &matrices.output),
            _ => (of_image(rewriter, alphas), &matrices.input),
        };
        let (tile, zero) = (read.read(rewriter, source), rewriter.constant_value(Attr::float(0., element)));
        let written = match () {
            _ if is_filter => Plane::new(&[origin, origin, at[1], at[0]], 0, alphas),
            _ if is_output => of_image(rewriter, where_transformed(m)),
            _ => of_tiles(),
        };
        let earlier = is_output.then(|| written.read(rewriter, dest));
        let gain: f64 = transformed.into_iter().filter(|&transformed| transformed).map(|_| matrices.gain).product();
        let onto = earlier.filter(|_| gain == 1. && transformed.contains(&true));
        let mut value = multiply(rewriter, tile, matrix, transformed, zero, onto)?;
        if let (Some(earlier), None) = (earlier, onto) {
            value = accumulate(rewriter, value, gain, earlier);
        }
        value = InsertSlice::new(rewriter, value, dest, &written.slice).result(rewriter);
        crate::loops::yield_through(rewriter, &loops, value);
        rewriter.replace_op_with(op, loops[0]);
        Ok(loops[0])
    })
}
