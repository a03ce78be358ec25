//! The `affine` ops.

use handhold_dialects::affine::{self, Apply, DelinearizeIndex, For, If, LinearizeIndex, Load, Max, Min, Store};
use handhold_ir::affine::AffineMap;
use handhold_ir::{OpId, RegistryBuilder, Type, ValueId};

use super::data::{Datum, dot, unflatten};
use super::{Eval, Machine, fault};

pub(super) fn register(builder: &mut RegistryBuilder) {
    evaluate!(builder, |machine, ir, op| {
        Apply | Min => machine.extremum(op.map(ir), op.operands(ir), i64::min)?,
        Max => machine.extremum(op.map(ir), op.operands(ir), i64::max)?,
        Load => machine.read(&machine.get(op.memref(ir))?, &machine.applied(op.map(ir), op.indices(ir))?)?,
        Store => machine.store(op.value(ir), op.memref(ir), &machine.applied(op.map(ir), op.indices(ir))?)?,
        For => {
            let lower = machine.extremum(op.lower_map(ir), op.lower(ir), i64::max)?;
            let upper = machine.extremum(op.upper_map(ir), op.upper(ir), i64::min)?;
            machine.counted_loop(op.body(ir), [lower, upper, op.step(ir)], op.inits(ir))?
        },
        If => {
            let set = op.condition(ir);
            let mut constraints = machine.applied(set.constraints, op.operands(ir))?.into_iter().zip(&set.equalities);
            let holds = constraints.all(|(value, &is_equality)| value == 0 || (value > 0 && !is_equality));
            machine.run_branch(if holds { Some(op.then_block(ir)) } else { ir.entry_block(op.else_region(ir)) })?
        },
        DelinearizeIndex => {
            let (inner, flat) = (machine.inner_basis(op.0, op.multi_index(ir))?, machine.int(op.linear_index(ir))?);
            let outermost = flat.div_euclid(inner.iter().fold(1i64, |product, &size| product.saturating_mul(size)));
            Vec::from_iter(std::iter::once(outermost).chain(unflatten(flat, &inner)).map(Datum::from))
        },
        LinearizeIndex => {
            let shape = [&[1], &machine.inner_basis(op.0, op.multi_index(ir))?[..]].concat();
            dot(&machine.ints(op.multi_index(ir))?, &Type::row_major_strides(&shape))
        },
    });
}

pub(super) fn apply(map: AffineMap, inputs: &[i64]) -> Eval<Vec<i64>> {
    map.evaluate(inputs).map_or_else(|| fault("an affine map overflows or divides by zero"), Ok)
}

impl Machine<'_> {
    fn applied(&self, map: AffineMap, operands: &[ValueId]) -> Eval<Vec<i64>> {
        apply(map, &self.ints(operands)?)
    }

    fn extremum(&self, map: AffineMap, operands: &[ValueId], pick: fn(i64, i64) -> i64) -> Eval<i64> {
        Ok(self.applied(map, operands)?.into_iter().reduce(pick).unwrap_or(0))
    }

    /// The basis without the size of the outermost of `indices`, which an op may leave out.
    fn inner_basis(&self, op: OpId, indices: &[ValueId]) -> Eval<Vec<i64>> {
        let mut basis = self.indices(&affine::basis(self.ir, op))?;
        if basis.iter().any(|&size| size <= 0) {
            return fault("a basis is not positive");
        }
        Ok(basis.split_off((basis.len() + 1).saturating_sub(indices.len()).min(basis.len())))
    }
}
