//! The `vector` ops that make lanes or move them about, and masks.

use handhold_dialects::common::result_type;
use handhold_dialects::vector::{self, facts};
use handhold_ir::affine::{invert_permutation, permute};
use handhold_ir::{OpId, RegistryBuilder, Type, ValueId};

use super::data::{Datum, Scalar};
use super::scalars::{boolean, int};
use super::{Eval, Machine};

pub(super) fn register(builder: &mut RegistryBuilder) {
    evaluate!(builder, |machine, ir, op| {
        vector::Step => machine.tabulate(result_type(ir, op.0).shape(), |_, index| Ok(Scalar::Int(index[0])))?,
        vector::FromElements => machine.array_of(op.elements(ir), result_type(ir, op.0))?,
        vector::ShapeCast => machine.reshaped(&machine.get(op.source(ir))?, result_type(ir, op.0).shape())?,
        vector::Broadcast => {
            let shape = ir.ty(op.source(ir)).shape();
            machine.rearranged(op.0, op.source(ir), |index| broadcast_from(index, shape))?
        },
        vector::Transpose => {
            let inverse = invert_permutation(op.permutation(ir));
            machine.rearranged(op.0, op.source(ir), |index| permute(index, &inverse))?
        },
        vector::Extract => {
            let position = machine.indices(&facts::position(ir, op.0))?;
            machine.rearranged(op.0, op.source(ir), |index| [&position, index].concat())?
        },
        vector::ExtractStridedSlice => {
            let (source, shape) = (machine.get(op.source(ir))?, result_type(ir, op.0).shape());
            machine.read_slice(&source, [&op.all_offsets(ir), shape, &vec![1; shape.len()]])?
        },
        vector::Insert => machine.inserted(op.value(ir), op.dest(ir), machine.indices(&facts::position(ir, op.0))?)?,
        vector::InsertStridedSlice => machine.inserted(op.value(ir), op.dest(ir), op.offsets(ir).into_vec())?,
        vector::Interleave => {
            let sides = machine.all(&[op.lhs(ir), op.rhs(ir)])?;
            machine.tabulate(result_type(ir, op.0).shape(), |machine, index| {
                let side = &sides[index[index.len() - 1] as usize % 2];
                machine.read(side, &along_row(index, |lane| lane / 2)[..side.shape().len()])
            })?
        },
        vector::Deinterleave => {
            let mut half = |odd| machine.rearranged(op.0, op.source(ir), |at| along_row(at, |lane| 2 * lane + odd));
            vec![half(0)?, half(1)?]
        },
        vector::Shuffle => machine.shuffle(op)?,
        vector::BitCast => machine.bitcast(op)?,

        vector::ConstantMask => machine.leading_mask(op.0, op.sizes(ir))?,
        vector::CreateMask => machine.leading_mask(op.0, &machine.ints(op.sizes(ir))?)?,
        // The op inside looks the mask up.
        vector::Mask => match op.passthru(ir) {
            None => machine.run(op.body(ir), Vec::new())?,
            Some(_) => machine.unknown(op)?,
        },
    });
}

/// The index into a source of shape `shape` that `index` is broadcast from.
fn broadcast_from(index: &[i64], shape: &[i64]) -> Vec<i64> {
    index[index.len() - shape.len()..].iter().zip(shape).map(|(&at, &size)| if size == 1 { 0 } else { at }).collect()
}

/// `index` with another place in the innermost dimension.
fn along_row(index: &[i64], moved: impl Fn(i64) -> i64) -> Vec<i64> {
    index.split_last().map_or(Vec::new(), |(&lane, outer)| [outer, &[moved(lane)]].concat())
}

impl Machine<'_> {
    /// Whether the lane at `index` is set in `mask`. Without a mask, all are.
    pub(super) fn is_enabled(&self, mask: Option<ValueId>, index: &[i64]) -> Eval<bool> {
        let Some(mask) = mask.map(|mask| self.get(mask)).transpose()? else { return Ok(true) };
        Ok(self.read(&mask, if mask.shape() == [1] && index.is_empty() { &[0] } else { index })?.int()? != 0)
    }

    /// The op's result, each lane of which is the one of `source` that `origin` names.
    fn rearranged(&mut self, op: OpId, source: ValueId, origin: impl Fn(&[i64]) -> Vec<i64>) -> Eval<Datum> {
        let (source, ty) = (self.get(source)?, result_type(self.ir, op));
        self.of_type(ty, ty.shape(), |machine, index| machine.read(&source, &origin(index)))
    }

    fn inserted(&mut self, value: ValueId, dest: ValueId, mut offsets: Vec<i64>) -> Eval<Datum> {
        let (part, mut dest) = (self.get(value)?, self.get(dest)?);
        let ones = vec![1; dest.shape().len()];
        offsets.resize(ones.len(), 0);
        let sizes = [&ones[part.shape().len()..], part.shape()].concat();
        self.write_slice(&mut dest, [&offsets, &sizes, &ones], &part).map(|()| dest)
    }

    /// The mask whose lanes below `sizes` are set.
    fn leading_mask(&mut self, op: OpId, sizes: &[i64]) -> Eval<Datum> {
        let is_set = |index: &[i64]| sizes.iter().enumerate().all(|(dim, size)| index.get(dim).unwrap_or(&0) < size);
        self.tabulate(result_type(self.ir, op).shape(), |_, index| Ok(boolean(is_set(index))))
    }

    fn shuffle(&mut self, op: vector::Shuffle) -> Eval<Datum> {
        let (ir, lhs, rhs) = (self.ir, self.get(op.lhs(self.ir))?, self.get(op.rhs(self.ir))?);
        let Some(&rows) = lhs.shape().first() else { return self.unknown(op) };
        self.tabulate(result_type(ir, op.0).shape(), |machine, index| {
            let (side, row) = match op.mask(ir)[index[0] as usize] {
                row if row < 0 => return Ok(Scalar::Undefined),
                row if row < rows => (&lhs, row),
                row => (&rhs, row - rows),
            };
            machine.read(side, &[&[row], &index[1..]].concat())
        })
    }

    /// Between integers only, a bit at a time.
    fn bitcast(&mut self, op: vector::BitCast) -> Eval<Datum> {
        let (source, ty) = (op.source(self.ir), result_type(self.ir, op.0));
        let bits = |ty: Type| ty.element().width().filter(|&width| ty.element().is_int() && width > 0).map(i64::from);
        let Some((from, to)) = bits(self.ir.ty(source)).zip(bits(ty)) else { return self.unknown(op) };
        let source = self.get(source)?;
        self.tabulate(ty.shape(), |machine, index| {
            let mut value = 0;
            for bit in 0..to.min(64) {
                let place = index.last().unwrap_or(&0) * to + bit;
                let Scalar::Int(lane) = machine.read(&source, &along_row(index, |_| place / from))? else {
                    return Ok(Scalar::Undefined);
                };
                value |= (lane >> (place % from).min(63) & 1) << bit;
            }
            Ok(int(value, ty.element()))
        })
    }
}
