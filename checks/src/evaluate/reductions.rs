//! The `vector` ops that combine lanes. Each is a loop nest that combines the product of its inputs into an
//! accumulator.

use handhold_dialects::arith;
use handhold_dialects::common::result_type;
use handhold_dialects::vector::facts::masking_op;
use handhold_dialects::vector::{CombiningKind, Contract, MultiReduction, OuterProduct, Reduction};
use handhold_ir::affine::AffineMap;
use handhold_ir::{Op, OpDef, OpId, RegistryBuilder, Type, ValueId};
use rustc_hash::FxHashSet;

use super::affine::apply;
use super::data::{Datum, Scalar};
use super::scalars::Arithmetic;
use super::{Eval, Machine, unsupported};

pub(super) fn register(builder: &mut RegistryBuilder) {
    evaluate!(builder, |machine, ir, op| {
        Contract => {
            machine.reduce(op.0, op.kind(ir), &[op.lhs(ir), op.rhs(ir)], Some(op.acc(ir)), &op.indexing_maps(ir))?
        },
        OuterProduct => {
            let rank = result_type(ir, op.0).rank();
            let maps = [0..1, 1..rank, 0..rank].map(|dims| AffineMap::projection(rank, dims));
            machine.reduce(op.0, op.kind(ir), &[op.lhs(ir), op.rhs(ir)], op.acc(ir), &maps)?
        },
        MultiReduction => {
            let rank = ir.ty(op.source(ir)).rank();
            let kept = (0..rank).filter(|&dim| !op.reduction_dims(ir).contains(&(dim as i64)));
            let maps = [AffineMap::identity(rank), AffineMap::projection(rank, kept)];
            machine.reduce(op.0, op.kind(ir), &[op.source(ir)], Some(op.acc(ir)), &maps)?
        },
        Reduction => {
            let rank = ir.ty(op.source(ir)).rank();
            let maps = [AffineMap::identity(rank), AffineMap::projection(rank, [])];
            machine.reduce(op.0, op.kind(ir), &[op.source(ir)], op.acc(ir), &maps)?
        },
    });
}

fn combining_op(kind: CombiningKind, ty: Type) -> &'static OpDef {
    match kind {
        CombiningKind::Add if ty.is_float() => arith::AddF::def(),
        CombiningKind::Mul if ty.is_float() => arith::MulF::def(),
        CombiningKind::Add => arith::AddI::def(),
        CombiningKind::Mul => arith::MulI::def(),
        CombiningKind::And => arith::AndI::def(),
        CombiningKind::Or => arith::OrI::def(),
        CombiningKind::Xor => arith::XOrI::def(),
        CombiningKind::MinUI => arith::MinUI::def(),
        CombiningKind::MinSI => arith::MinSI::def(),
        CombiningKind::MaxUI => arith::MaxUI::def(),
        CombiningKind::MaxSI => arith::MaxSI::def(),
        CombiningKind::MinNumF => arith::MinNumF::def(),
        CombiningKind::MaxNumF => arith::MaxNumF::def(),
        CombiningKind::MinimumF => arith::MinimumF::def(),
        CombiningKind::MaximumF => arith::MaximumF::def(),
    }
}

impl Machine<'_> {
    fn combine(&self, kind: CombiningKind, pair: [Scalar; 2], ty: Type) -> Eval<Scalar> {
        match self.ir.registry().attached::<Arithmetic>(combining_op(kind, ty)).next() {
            Some(arithmetic) => arithmetic.compute(&pair, ty, ty),
            None => unsupported(format_args!("it combines by `{}`", kind.keyword())),
        }
    }

    /// `maps` has one for each input, and then that of the result.
    fn reduce(
        &mut self,
        op: OpId,
        kind: CombiningKind,
        inputs: &[ValueId],
        accumulator: Option<ValueId>,
        maps: &[AffineMap],
    ) -> Eval<Datum> {
        let (ir, ty) = (self.ir, result_type(self.ir, op));
        let (element, mask) = (ty.element(), masking_op(ir, op).map(|around| around.mask(ir)));
        if inputs.iter().any(|&input| ir.ty(input).element() != element && !element.is_float()) {
            return self.unknown(op);
        }
        let inputs = self.all(inputs)?;
        let mut result = match accumulator {
            Some(accumulator) => self.get(accumulator)?,
            None => self.of_type(ty, ty.shape(), |_, _| Ok(Scalar::Undefined))?,
        };
        let mut started = FxHashSet::default();
        for point in self.points(&self.loop_sizes(op, &inputs, maps, maps[0].dims())?)? {
            if !self.is_enabled(mask, &point)? {
                continue;
            }
            let factor = |position: usize| self.read(&inputs[position], &apply(maps[position], &point)?);
            let mut term = factor(0)?;
            for position in 1..inputs.len() {
                term = self.combine(CombiningKind::Mul, [term, factor(position)?], element)?;
            }
            let at = apply(maps[inputs.len()], &point)?;
            if accumulator.is_some() || !started.insert(at.clone()) {
                term = self.combine(kind, [self.read(&result, &at)?, term], element)?;
            }
            self.write(&mut result, &at, term)?;
        }
        Ok(result)
    }
}
