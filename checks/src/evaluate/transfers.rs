//! The `vector` ops that read and write tensors and buffers.

use handhold_dialects::common::result_type;
use handhold_dialects::vector::facts::{Transfer, masking_op};
use handhold_dialects::vector::{Gather, Load, MaskedLoad, MaskedStore, Store, TransferRead, TransferWrite};
use handhold_ir::affine::AffineMap;
use handhold_ir::{Ir, OpId, RegistryBuilder, Type, ValueId};

use super::data::{Datum, Scalar, dot, unflatten};
use super::{Eval, Machine, fault};

pub(super) fn register(builder: &mut RegistryBuilder) {
    evaluate!(builder, |machine, ir, op| {
        TransferRead => machine.read_lanes(&machine.transfer(op.0)?, Some(op.padding(ir)))?,
        TransferWrite => machine.write_lanes(&machine.transfer(op.0)?, op.vector(ir))?,
        Load => machine.read_lanes(&Access::plain(ir, op.base(ir), op.indices(ir), None, op.result(ir)), None)?,
        Store => {
            let access = Access::plain(ir, op.base(ir), op.indices(ir), None, op.value(ir));
            machine.write_lanes(&access, op.value(ir))?
        },
        MaskedLoad => {
            let access = Access::plain(ir, op.base(ir), op.indices(ir), Some(op.mask(ir)), op.value(ir));
            machine.read_lanes(&access, Some(op.value(ir)))?
        },
        MaskedStore => {
            let access = Access::plain(ir, op.base(ir), op.indices(ir), Some(op.mask(ir)), op.value(ir));
            machine.write_lanes(&access, op.value(ir))?
        },
        Gather => machine.gather(op)?,
    });
}

struct Access {
    transfer: Transfer,
    /// At the end of a row it goes on into the next.
    runs_on: bool,
}

impl Access {
    /// Of a load or a store of `vector`.
    fn plain(ir: &Ir, base: ValueId, indices: &[ValueId], mask: Option<ValueId>, vector: ValueId) -> Access {
        let vector_type = ir.ty(vector);
        let rank = vector_type.rank().min(indices.len());
        let (map, in_bounds) = (AffineMap::minor_identity(indices.len(), rank), vec![true; rank].into());
        Access {
            transfer: Transfer { base, indices: indices.into(), map, in_bounds, mask, vector_type },
            runs_on: true,
        }
    }
}

/// Carries what lies past the end of each row over to the dimension outside it.
fn carry_over(index: &mut [i64], shape: &[i64]) {
    for dim in (1..index.len()).rev().filter(|&dim| shape[dim] > 0) {
        (index[dim - 1], index[dim]) =
            (index[dim - 1].saturating_add(index[dim] / shape[dim]), index[dim] % shape[dim]);
    }
}

impl Machine<'_> {
    fn transfer(&self, op: OpId) -> Eval<Access> {
        Transfer::of(self.ir, op).map_or_else(|| self.unknown(op), |transfer| Ok(Access { transfer, runs_on: false }))
    }

    /// Visits each lane with its index in the base, but for those that are masked off, or are out of bounds where the
    /// op allows for that.
    fn for_each_lane(
        &mut self,
        Access { transfer, runs_on }: &Access,
        mut visit: impl FnMut(&mut Self, &[i64], &[i64]) -> Eval<()>,
    ) -> Eval<()> {
        let (shape, start) = (self.get(transfer.base)?.shape().to_vec(), self.ints(&transfer.indices)?);
        for lane in self.points(transfer.vector_type.shape())? {
            let (mut index, mut in_mask, mut is_outside) = (start.clone(), Vec::new(), false);
            for (dim, along) in (0..shape.len()).filter_map(|dim| Some((dim, transfer.map.result_of_dim(dim)?))) {
                index[dim] = index[dim].saturating_add(lane[along]);
                is_outside |= !transfer.in_bounds[along] && !(0..shape[dim]).contains(&index[dim]);
                in_mask.push(lane[along]);
            }
            if *runs_on {
                carry_over(&mut index, &shape);
            }
            if !is_outside && self.is_enabled(transfer.mask, &in_mask)? {
                visit(self, &lane, &index)?;
            }
        }
        Ok(())
    }

    /// A lane that is not read takes `padding`, a scalar or a vector.
    fn read_lanes(&mut self, access: &Access, padding: Option<ValueId>) -> Eval<Datum> {
        let padding = padding.map_or(Ok(Scalar::Undefined.into()), |padding| self.get(padding))?;
        let base = self.get(access.transfer.base)?;
        let mut vector =
            self.tabulate(access.transfer.vector_type.shape(), |machine, at| machine.read(&padding, at))?;
        self.for_each_lane(access, |machine, lane, index| {
            machine.write(&mut vector, lane, machine.read(&base, index)?)
        })?;
        Ok(vector)
    }

    /// Gives the base with the lanes written.
    fn write_lanes(&mut self, access: &Access, vector: ValueId) -> Eval<Datum> {
        let (vector, mut base) = (self.get(vector)?, self.get(access.transfer.base)?);
        self.for_each_lane(access, |machine, lane, index| {
            machine.write(&mut base, index, machine.read(&vector, lane)?)
        })?;
        Ok(base)
    }

    /// Each lane is so many elements after the one at the indices, in row-major order.
    fn gather(&mut self, op: Gather) -> Eval<Datum> {
        let ir = self.ir;
        if masking_op(ir, op.0).is_some() {
            return self.unknown(op);
        }
        let (base, offsets, passthru) = (self.get(op.base(ir))?, self.get(op.offsets(ir))?, self.get(op.value(ir))?);
        let start = dot(&self.ints(op.indices(ir))?, &Type::row_major_strides(base.shape()));
        let count = base.shape().iter().fold(1i64, |count, &size| count.saturating_mul(size));
        self.tabulate(result_type(ir, op.0).shape(), |machine, lane| {
            if !machine.is_enabled(Some(op.mask(ir)), lane)? {
                return machine.read(&passthru, lane);
            }
            match start.saturating_add(machine.read(&offsets, lane)?.int()?) {
                flat if (0..count).contains(&flat) => machine.read(&base, &unflatten(flat, base.shape())),
                _ => fault("a gather reads outside its source"),
            }
        })
    }
}
