//! Vectorizes a `tensor.extract` in a body: as one broadcast element, a contiguous read, or a gather.

use handhold_dialects::affine::Apply;
use handhold_dialects::arith::AddI;
use handhold_dialects::linalg::{LoopIndex, Structured};
use handhold_dialects::tensor::Extract;
use handhold_dialects::vector::{ConstantMask, Gather, dims, with_dims};
use handhold_ir::affine::{AffineExpr, AffineMap};
use handhold_ir::{Attr, Ir, OpId, Rewriter, Type, ValueId, recurse};
use rustc_hash::FxHashMap;

use super::generic::{Lanes, spread};
use crate::arithmetic::arith;
use crate::build::Build;
use crate::edit::when;
use crate::vector::build::{Access, BuildVector};

/// By how much values of the body grow from one lane to the next in the loop `dim`, the only one with several lanes.
struct Strides<'a> {
    ir: &'a Ir,
    op: Structured,
    dim: usize,
    /// A value may be reached on exponentially many paths.
    known: FxHashMap<ValueId, Option<i64>>,
}

impl Strides<'_> {
    fn of(&mut self, value: ValueId) -> Option<i64> {
        if !self.ir.is_defined_inside(value, self.op.0) {
            return Some(0);
        }
        if !self.known.contains_key(&value) {
            let stride = recurse(|| self.of_result(self.ir.defining_op(value)?));
            self.known.insert(value, stride);
        }
        self.known[&value]
    }

    fn of_result(&mut self, op: OpId) -> Option<i64> {
        let ir = self.ir;
        if let Some(index) = ir.cast::<LoopIndex>(op) {
            return Some((index.dim(ir) == self.dim as i64).into());
        }
        let strides: Vec<i64> = ir.operands(op).iter().map(|&operand| self.of(operand)).collect::<Option<_>>()?;
        match ir.cast::<Apply>(op).map(|apply| apply.map(ir)) {
            _ if strides.iter().all(|&stride| stride == 0) => Some(0),
            Some(map) if !map.results()[0].any(|part| !is_linear(part)) => {
                map.evaluate(&strides)?[0].checked_sub(map.evaluate(&vec![0; strides.len()])?[0])
            }
            _ => ir.is::<AddI>(op).then(|| strides[0].checked_add(strides[1]))?,
        }
    }
}

fn is_linear(expr: AffineExpr) -> bool {
    use handhold_ir::affine::{BinaryOp, ExprKind};
    match expr.kind() {
        ExprKind::Binary(op, _, rhs) => op == BinaryOp::Add || op == BinaryOp::Mul && rhs.as_constant().is_some(),
        _ => true,
    }
}

/// The stride of the last index, if the others are the same in all lanes.
fn last_stride(ir: &Ir, lanes: &Lanes, op: Extract) -> Option<i64> {
    let Some((&last, leading)) = op.indices(ir).split_last() else { return Some(0) };
    let mut wide = (0..lanes.sizes.len()).filter(|&dim| lanes.sizes[dim].0 > 1);
    let dim = wide.next().filter(|_| wide.next().is_none())?;
    let mut strides = Strides { ir, op: lanes.op, dim, known: FxHashMap::default() };
    let is_shared = |(&index, &extent): (&ValueId, &i64)| extent == 1 || strides.of(index) == Some(0);
    when(leading.iter().zip(ir.ty(op.tensor(ir)).shape()).all(is_shared))?;
    let stride = strides.of(last)?;
    (stride == 0 || dim + 1 == lanes.sizes.len()).then_some(stride)
}

pub(super) fn vectorize(rewriter: &mut Rewriter, lanes: &mut Lanes, op: Extract) -> Option<ValueId> {
    let (base, indices) = (op.tensor(rewriter), lanes.values.get_all(op.indices(rewriter)));
    let ty = lanes.vector_type(&lanes.all_loops(), rewriter.ty(base).element())?;
    let Some(stride @ (0 | 1)) = last_stride(rewriter, lanes, op) else {
        return gather(rewriter, lanes, base, &indices, ty);
    };
    let first_lane = |index: ValueId| {
        let Some(widest) = dims(rewriter.ty(index)).into_iter().max() else { return index };
        let row = rewriter.shape_cast(index, with_dims([widest], Type::index()));
        rewriter.extract(row, &[0])
    };
    let indices: Vec<ValueId> = indices.into_iter().map(first_lane).collect();
    let read_rank = if stride == 0 { 0 } else { ty.rank().min(indices.len()) };
    let broadcast = std::iter::repeat_n(AffineExpr::constant(0), ty.rank() - read_rank);
    let map = AffineMap::new(
        indices.len(),
        0,
        broadcast.chain((indices.len() - read_rank..indices.len()).map(AffineExpr::dim)),
    );
    let padding = rewriter.poison(ty.element());
    let all = (stride == 0).then(|| {
        ConstantMask::build().sizes(&[1]).result(Type::vector(&[1], Type::i1())).create(rewriter).result(rewriter)
    });
    let read = rewriter.read(&Access { base, indices, map, in_bounds: vec![true; ty.rank()] }, ty, padding);
    if stride == 0 { Some(rewriter.masked_value(read, all)) } else { lanes.masked(rewriter, read) }
}

fn gather(rewriter: &mut Rewriter, lanes: &mut Lanes, base: ValueId, indices: &[ValueId], ty: Type) -> Option<ValueId> {
    let offsets_type = Some(ty.with_element(Type::index())).filter(|ty| ty.rank() > 0)?;
    let all = rewriter.constant_value(Attr::splat(ty.with_element(Type::i1()), Attr::bool(true)));
    let (passthru, origin) = (rewriter.zero(ty)?, rewriter.at_origin(base, 0, false).indices);
    let mut offsets = spread(rewriter, indices[0], offsets_type);
    for (dim, &index) in indices.iter().enumerate().skip(1) {
        let extent = rewriter.dim_op(base, dim);
        let extent = spread(rewriter, extent, offsets_type);
        let scaled = arith!(rewriter, MulI(offsets, extent));
        let index = spread(rewriter, index, offsets_type);
        offsets = arith!(rewriter, AddI(index, scaled));
    }
    let gather =
        Gather::build().base(base).indices(&origin).offsets(offsets).mask(all).value(passthru).create(rewriter);
    lanes.masked(rewriter, gather.0)
}
