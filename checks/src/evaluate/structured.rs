//! The `linalg` ops.

use handhold_dialects::linalg::{LoopIndex, Pack, Packing, Softmax, Structured, Unpack};
use handhold_ir::affine::AffineMap;
use handhold_ir::{OpId, RegistryBuilder};

use super::affine::apply;
use super::data::{Datum, Scalar};
use super::{Eval, Machine, fault};

pub(super) fn register(builder: &mut RegistryBuilder) {
    evaluate!(builder, |machine, ir, op| {
        LoopIndex => machine.point.get(op.dim(ir) as usize).copied().unwrap_or(0),
        Softmax => machine.softmax(op)?,
        Pack => machine.pack(op)?,
        Unpack => machine.unpack(op)?,
    });
}

/// Where the element at `index` of a packed tensor of shape `packed` lies in the plain one.
fn plain_index(packing: &Packing, packed: &[i64], index: &[i64]) -> Vec<i64> {
    let rank = packed.len() - packing.tiled_dims.len();
    let mut plain = packing.to_plain_order(&index[..rank]);
    for (tile, &dim) in (rank..).zip(&packing.tiled_dims) {
        plain[dim as usize] = plain[dim as usize] * packed[tile] + index[tile];
    }
    plain
}

/// For each dimension of `plain`: how many tiles `packed` has, and how many it takes to cover it.
fn tile_counts(packing: &Packing, plain: &[i64], packed: &[i64]) -> impl Iterator<Item = (i64, i64)> {
    let ((outer, tiles), mut needed) = (packed.split_at(plain.len()), plain.to_vec());
    for (&tile, &dim) in tiles.iter().zip(&packing.tiled_dims) {
        needed[dim as usize] = (plain[dim as usize] as u64).div_ceil(tile as u64) as i64;
    }
    packing.to_plain_order(outer).into_iter().zip(needed)
}

impl Machine<'_> {
    fn sizes_disagree<T>(&self, op: OpId) -> Eval<T> {
        fault(format!("the operands of `{}` disagree on a size", self.ir.name(op)))
    }

    /// The size of each of `count` loops, from the operands that `maps` index with it.
    pub(super) fn loop_sizes(&self, op: OpId, operands: &[Datum], maps: &[AffineMap], count: usize) -> Eval<Vec<i64>> {
        let mut sizes = vec![None; count];
        for (operand, map) in operands.iter().zip(maps) {
            for (result, &size) in map.results().iter().zip(operand.shape()) {
                if result.as_dim().is_some_and(|dim| *sizes[dim].get_or_insert(size) != size) {
                    return self.sizes_disagree(op);
                }
            }
        }
        Ok(sizes.into_iter().map(Option::unwrap_or_default).collect())
    }

    pub(super) fn structured(&mut self, op: Structured) -> Eval<Vec<Datum>> {
        let ir = self.ir;
        let (mut operands, maps, first_init) = (self.all(ir.operands(op.0))?, op.maps(ir), op.inputs(ir).len());
        let outer_point = std::mem::take(&mut self.point);
        for point in self.points(&self.loop_sizes(op.0, &operands, &maps, op.loop_count(ir))?)? {
            let indices: Vec<Vec<i64>> = maps.iter().map(|&map| apply(map, &point)).collect::<Eval<_>>()?;
            // A vector that a map does not index is one element.
            let element = |(operand, index): (&Datum, &Vec<i64>)| match operand.shape().len() == index.len() {
                true => self.read(operand, index).map(Datum::Scalar),
                false => Ok(operand.clone()),
            };
            let elements = operands.iter().zip(&indices).map(element).collect::<Eval<_>>()?;
            self.point = point;
            for (position, yielded) in (first_init..).zip(self.run(op.body(ir), elements)?) {
                self.write(&mut operands[position], &indices[position], yielded.scalar()?)?;
            }
        }
        self.point = outer_point;
        Ok(operands.split_off(first_init))
    }

    fn softmax(&mut self, op: Softmax) -> Eval<Datum> {
        let ir = self.ir;
        let (source, mut dest, axis) = (self.get(op.input(ir))?, self.get(op.output(ir))?, op.dimension(ir) as usize);
        let (mut rows, element) = (source.shape().to_vec(), ir.ty(op.input(ir)).element());
        let length = std::mem::replace(&mut rows[axis], 1);
        for start in self.points(&rows)? {
            self.spend(length as _)?;
            let row: Vec<Vec<i64>> =
                (0..length).map(|at| [&start[..axis], &[at], &start[axis + 1..]].concat()).collect();
            let number = |index: &Vec<i64>| {
                Ok(if let Scalar::Float(value) = self.read(&source, index)? { Some(value) } else { None })
            };
            let values: Option<Vec<f64>> = row.iter().map(number).collect::<Eval<_>>()?;
            let most = values.iter().flatten().copied().fold(f64::NEG_INFINITY, f64::max);
            let sum: f64 = values.iter().flatten().map(|value| (value - most).exp()).sum();
            for (at, index) in row.iter().enumerate() {
                let share = |values: &Vec<f64>| super::scalars::float((values[at] - most).exp() / sum, element);
                self.write(&mut dest, index, values.as_ref().map_or(Scalar::Undefined, share))?;
            }
        }
        Ok(dest)
    }

    /// The op's layout, once its tiles are known to be those of `packed`.
    fn packing(&self, op: OpId, packed: &Datum) -> Eval<Packing> {
        let packing = Packing::of(self.ir, op);
        let tiles = self.indices(&packing.tiles)?;
        let fits = packed.shape().ends_with(&tiles) && tiles.iter().all(|&tile| tile > 0);
        if fits { Ok(packing) } else { self.sizes_disagree(op) }
    }

    fn pack(&mut self, op: Pack) -> Eval<Datum> {
        let (ir, plain, packed) = (self.ir, self.get(op.source(self.ir))?, self.get(op.dest(self.ir))?);
        let packing = self.packing(op.0, &packed)?;
        if tile_counts(&packing, plain.shape(), packed.shape()).any(|(has, needs)| has != needs) {
            return self.sizes_disagree(op.0);
        }
        self.tabulate(packed.shape(), |machine, index| match plain_index(&packing, packed.shape(), index) {
            index if plain.holds(&index) => machine.read(&plain, &index),
            _ => match op.padding_value(ir) {
                Some(padding) => machine.get(padding)?.scalar(),
                None => fault("the tiles of `linalg.pack` do not divide a size"),
            },
        })
    }

    fn unpack(&mut self, op: Unpack) -> Eval<Datum> {
        let (packed, mut plain) = (self.get(op.source(self.ir))?, self.get(op.dest(self.ir))?);
        let packing = self.packing(op.0, &packed)?;
        if tile_counts(&packing, plain.shape(), packed.shape()).any(|(has, needs)| has < needs) {
            return self.sizes_disagree(op.0);
        }
        for index in self.points(packed.shape())? {
            let at = plain_index(&packing, packed.shape(), &index);
            if plain.holds(&at) {
                self.write(&mut plain, &at, self.read(&packed, &index)?)?;
            }
        }
        Ok(plain)
    }
}
