//! The `tensor` ops, and what those of `memref` and `vector` have in common with them.

use handhold_dialects::common::{Index, Slice, result_type};
use handhold_dialects::tensor;
use handhold_ir::{BlockId, OpId, RegistryBuilder, Type, ValueId};

use super::data::{Array, Datum, Scalar};
use super::{Eval, Machine, fault};

pub(super) fn register(builder: &mut RegistryBuilder) {
    evaluate!(builder, |machine, ir, op| {
        tensor::Empty => machine.uninitialized(op.0, op.dynamic_sizes(ir))?,
        tensor::Splat => {
            let element = machine.get(op.input(ir))?.scalar()?;
            machine.tabulate(&machine.result_shape(op.0, op.dynamic_sizes(ir))?, |_, _| Ok(element))?
        },
        tensor::Generate => {
            let shape = machine.result_shape(op.0, op.dynamic_sizes(ir))?;
            machine.tabulate(&shape, |machine, index| machine.element_from_body(op.body(ir), index))?
        },
        tensor::FromElements => machine.array_of(op.elements(ir), result_type(ir, op.0))?,
        tensor::Cast => machine.get(op.source(ir))?,
        tensor::Dim => machine.dim(op.source(ir), op.index(ir))?,
        tensor::Rank => machine.get(op.tensor(ir))?.shape().len() as i64,
        tensor::Extract => machine.load(op.tensor(ir), op.indices(ir))?,
        tensor::Insert => machine.store(op.scalar(ir), op.dest(ir), &machine.ints(op.indices(ir))?)?,
        tensor::ExtractSlice => machine.extract_slice(op)?,
        tensor::InsertSlice => {
            let mut dest = machine.get(op.dest(ir))?;
            machine.insert_slice(op.0, op.source(ir), &mut dest)?;
            dest
        },
        tensor::ExpandShape => machine.reshaped(&machine.get(op.source(ir))?, &machine.indices(&op.sizes(ir))?)?,
        tensor::CollapseShape => {
            let source = machine.get(op.source(ir))?;
            machine.reshaped(&source, &collapsed(source.shape(), &op.reassociation(ir)))?
        },
        tensor::Pad => machine.pad(op)?,
        tensor::Concat => machine.concat(op)?,
    });
}

/// The dimensions of `full` that a slice of type `ty` keeps.
pub(super) fn kept_dims(full: &[i64], ty: Type) -> Vec<usize> {
    let mut kept = Vec::new();
    for (dim, &size) in full.iter().enumerate() {
        let must_keep = full.len() - dim == ty.rank() - kept.len();
        kept.extend(ty.shape().get(kept.len()).filter(|&&wanted| must_keep || wanted == size).map(|_| dim));
    }
    kept
}

pub(super) fn collapsed(shape: &[i64], groups: &[Vec<usize>]) -> Vec<i64> {
    groups.iter().map(|group| group.iter().fold(1i64, |size, &dim| size.saturating_mul(shape[dim]))).collect()
}

/// Where an index into a slice lies in the whole.
fn place(index: &[i64], offsets: &[i64], strides: &[i64]) -> Vec<i64> {
    let dims = index.iter().zip(offsets).zip(strides);
    dims.map(|((at, offset), stride)| offset.wrapping_add(at.wrapping_mul(*stride))).collect()
}

impl Machine<'_> {
    fn result_shape(&self, op: OpId, dynamic_sizes: &[ValueId]) -> Eval<Vec<i64>> {
        self.indices(&Index::join(result_type(self.ir, op).shape(), dynamic_sizes))
    }

    /// The result of an op that allocates.
    pub(super) fn uninitialized(&mut self, op: OpId, dynamic_sizes: &[ValueId]) -> Eval<Datum> {
        self.allocate(result_type(self.ir, op), &self.result_shape(op, dynamic_sizes)?)
    }

    pub(super) fn load(&self, source: ValueId, indices: &[ValueId]) -> Eval<Scalar> {
        self.read(&self.get(source)?, &self.ints(indices)?)
    }

    /// Gives `dest` with the element written.
    pub(super) fn store(&mut self, value: ValueId, dest: ValueId, index: &[i64]) -> Eval<Datum> {
        let mut dest = self.get(dest)?;
        self.write(&mut dest, index, self.get(value)?.scalar()?).map(|()| dest)
    }

    pub(super) fn dim(&self, source: ValueId, dim: ValueId) -> Eval<i64> {
        let size = self.get(source)?.shape().get(self.int(dim)? as usize).copied();
        size.map_or_else(|| fault("there is no such dimension"), Ok)
    }

    pub(super) fn array_of(&self, elements: &[ValueId], ty: Type) -> Eval<Array> {
        let elements = self.all(elements)?.iter().map(Datum::scalar).collect::<Eval<_>>()?;
        Ok(Array { shape: ty.shape().to_vec(), elements })
    }

    fn element_from_body(&mut self, body: BlockId, index: &[i64]) -> Eval<Scalar> {
        self.run(body, index.iter().map(|&at| at.into()).collect())?[0].scalar()
    }

    /// The op's offsets, sizes and strides.
    pub(super) fn slice_of(&self, op: OpId) -> Eval<[Vec<i64>; 3]> {
        let Slice { offsets, sizes, strides } = Slice::of(self.ir, op);
        Ok([self.indices(&offsets)?, self.indices(&sizes)?, self.indices(&strides)?])
    }

    pub(super) fn read_slice(&mut self, whole: &Datum, [offsets, sizes, strides]: [&[i64]; 3]) -> Eval<Datum> {
        self.tabulate(sizes, |machine, index| machine.read(whole, &place(index, offsets, strides)))
    }

    /// `part` may lack unit dimensions of the slice.
    pub(super) fn write_slice(&mut self, whole: &mut Datum, slice: [&[i64]; 3], part: &Datum) -> Eval<()> {
        let [offsets, sizes, strides] = slice;
        let part = self.reshaped(part, sizes)?;
        self.points(sizes)?
            .try_for_each(|index| self.write(whole, &place(&index, offsets, strides), self.read(&part, &index)?))
    }

    fn extract_slice(&mut self, op: tensor::ExtractSlice) -> Eval<Datum> {
        let (ir, [offsets, sizes, strides]) = (self.ir, self.slice_of(op.0)?);
        let part = self.read_slice(&self.get(op.source(ir))?, [&offsets, &sizes, &strides])?;
        let kept = kept_dims(op.static_sizes(ir), result_type(ir, op.0));
        self.reshaped(&part, &Vec::from_iter(kept.into_iter().map(|dim| sizes[dim])))
    }

    pub(super) fn insert_slice(&mut self, op: OpId, source: ValueId, dest: &mut Datum) -> Eval<()> {
        let [offsets, sizes, strides] = self.slice_of(op)?;
        self.write_slice(dest, [&offsets, &sizes, &strides], &self.get(source)?)
    }

    fn pad(&mut self, op: tensor::Pad) -> Eval<Datum> {
        let (ir, source) = (self.ir, self.get(op.source(self.ir))?);
        let (low, high) = (self.indices(&op.low_padding(ir))?, self.indices(&op.high_padding(ir))?);
        if low.iter().chain(&high).any(|&amount| amount < 0) {
            return fault("it pads by a negative amount");
        }
        let shape: Vec<i64> =
            (0..low.len()).map(|dim| low[dim].saturating_add(source.shape()[dim]).saturating_add(high[dim])).collect();
        self.tabulate(&shape, |machine, index| {
            let inner: Vec<i64> = index.iter().zip(&low).map(|(at, low)| at.saturating_sub(*low)).collect();
            if source.holds(&inner) {
                machine.read(&source, &inner)
            } else {
                machine.element_from_body(op.body(ir), index)
            }
        })
    }

    fn concat(&mut self, op: tensor::Concat) -> Eval<Datum> {
        let (parts, dim) = (self.all(op.inputs(self.ir))?, op.dim(self.ir) as usize);
        let mut shape = parts[0].shape().to_vec();
        shape[dim] = parts.iter().fold(0, |total, part| part.shape()[dim].saturating_add(total));
        let mut whole = self.allocate(result_type(self.ir, op.0), &shape)?;
        let (mut offsets, strides) = (vec![0; shape.len()], vec![1; shape.len()]);
        for part in parts {
            if (0..shape.len()).any(|other| other != dim && part.shape()[other] != shape[other]) {
                return fault("the operands of `tensor.concat` disagree on a size");
            }
            self.write_slice(&mut whole, [&offsets, part.shape(), &strides], &part)?;
            offsets[dim] = offsets[dim].saturating_add(part.shape()[dim]);
        }
        Ok(whole)
    }
}
