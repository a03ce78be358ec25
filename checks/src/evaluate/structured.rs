//! The `linalg` ops.

use handhold_dialects::linalg::{LoopIndex, Packing, Softmax, Structured};
use handhold_ir::OpId;

use super::data::{Datum, Scalar};
use super::{Eval, Machine, fault};

impl Machine<'_> {
    pub(super) fn linalg(&mut self, op: OpId) -> Eval<Vec<Datum>> {
        match (Structured::of(self.ir, op), self.ir.name(op)) {
            (Some(op), _) => self.structured(op),
            (_, "linalg.index") => {
                Ok(vec![self.point.get(LoopIndex(op).dim(self.ir) as usize).copied().unwrap_or(0).into()])
            }
            (_, "linalg.softmax") => self.softmax(Softmax(op)),
            (_, "linalg.pack") => self.relayout(op, true),
            (_, "linalg.unpack") => self.relayout(op, false),
            _ => self.unknown(op),
        }
    }

    fn structured(&mut self, op: Structured) -> Eval<Vec<Datum>> {
        let ir = self.ir;
        let (mut operands, maps, first_init) = (self.all(ir.operands(op.0))?, op.maps(ir), op.inputs(ir).len());
        let mut sizes: Vec<Option<i64>> = vec![None; op.loop_count(ir)];
        for (operand, map) in operands.iter().zip(&maps) {
            for (dim, &size) in
                map.results().iter().zip(operand.shape()).filter_map(|(result, size)| Some((result.as_dim()?, size)))
            {
                if *sizes[dim].get_or_insert(size) != size {
                    return fault(format!("the operands of `{}` disagree on a size", ir.name(op.0)));
                }
            }
        }
        let outer_point = std::mem::take(&mut self.point);
        for point in self.points(&sizes.into_iter().map(|size| size.unwrap_or(0)).collect::<Vec<_>>())? {
            let indices: Vec<Vec<i64>> = maps.iter().map(|&map| self.map(map, &point)).collect::<Eval<_>>()?;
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

    fn softmax(&mut self, op: Softmax) -> Eval<Vec<Datum>> {
        let (source, mut dest, axis) = (self.operand(op.0, 0)?, self.operand(op.0, 1)?, op.dimension(self.ir) as usize);
        let (mut rows, element) = (source.shape().to_vec(), self.ir.ty(op.input(self.ir)).element());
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
        Ok(vec![dest])
    }

    fn relayout(&mut self, op: OpId, packs: bool) -> Eval<Vec<Datum>> {
        let (packing, source, mut dest) = (Packing::of(self.ir, op), self.operand(op, 0)?, self.operand(op, 1)?);
        let padding = self
            .ir
            .field_values(op, "padding_value")
            .first()
            .map_or(Ok(Scalar::Undefined), |&value| self.get(value)?.scalar())?;
        let packed_shape = if packs { dest.shape() } else { source.shape() }.to_vec();
        let rank = packed_shape.len() - packing.tiled_dims.len();
        let mut plain_shape = if packs { source.shape() } else { dest.shape() }.to_vec();
        let is_padded = !packs || !self.ir.field_values(op, "padding_value").is_empty();
        for (&tile, &dim) in packed_shape[rank..].iter().zip(&packing.tiled_dims) {
            let size = &mut plain_shape[dim as usize];
            if tile <= 0 || !is_padded && *size % tile != 0 {
                return fault(format!("the tiles of `{}` do not divide a size", self.ir.name(op)));
            }
            *size = (*size + tile - 1) / tile;
        }
        let outer = packing.to_plain_order(&packed_shape[..rank]);
        let tiles = self.indices(&packing.tiles)?;
        if tiles != packed_shape[rank..]
            || outer.iter().zip(&plain_shape).any(|(has, needs)| has < needs || packs && has > needs)
        {
            return fault(format!("the operands of `{}` disagree on a size", self.ir.name(op)));
        }
        for packed in self.points(&packed_shape)? {
            let mut plain = packing.to_plain_order(&packed[..rank]);
            for (tile, &dim) in (rank..).zip(&packing.tiled_dims) {
                plain[dim as usize] = plain[dim as usize] * packed_shape[tile] + packed[tile];
            }
            if packs {
                let element = if source.holds(&plain) { self.read(&source, &plain)? } else { padding };
                self.write(&mut dest, &packed, element)?;
            } else if dest.holds(&plain) {
                self.write(&mut dest, &plain, self.read(&source, &packed)?)?;
            }
        }
        Ok(vec![dest])
    }
}
