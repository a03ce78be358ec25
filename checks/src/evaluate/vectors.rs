//! The `vector` ops, on vectors of fixed size.

use handhold_dialects::common::Index;
use handhold_dialects::vector::{self, CombiningKind};
use handhold_ir::affine::AffineMap;
use handhold_ir::{OpId, Type};

use super::data::{Datum, Scalar, dot, unflatten};
use super::scalars::{compute, int};
use super::shaped::place;
use super::{Eval, Machine, fault, unsupported};

fn combine(kind: CombiningKind, left: Scalar, right: Scalar, ty: Type) -> Eval<Scalar> {
    let suffix = match kind {
        CombiningKind::Add | CombiningKind::Mul if ty.is_float() => "f",
        CombiningKind::Add | CombiningKind::Mul | CombiningKind::And | CombiningKind::Or | CombiningKind::Xor => "i",
        _ => "",
    };
    compute(&format!("{}{suffix}", kind.keyword()), &[left, right], ty, ty)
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
    pub(super) fn vector(&mut self, op: OpId) -> Eval<Vec<Datum>> {
        let (ir, mask) = (self.ir, self.mask.take());
        if ir.operands(op).iter().chain(ir.results(op)).any(|&value| ir.ty(value).is_scalable()) {
            return unsupported("it has scalable vectors");
        }
        let mask = ir.field_values(op, "mask").first().map(|&mask| self.get(mask)).transpose()?.or(mask);
        let ty = ir.results(op).first().map_or(Type::none(), |&result| ir.ty(result));
        match ir.name(op) {
            "vector.mask" if vector::Mask(op).passthru(ir).is_none() => {
                self.mask = mask;
                let results = self.run(vector::Mask(op).body(ir), Vec::new());
                self.mask = None;
                results
            }
            "vector.transfer_write" | "vector.store" | "vector.maskedstore" => self.transfer(op, mask, true),
            "vector.transfer_read" | "vector.load" | "vector.maskedload" => self.transfer(op, mask, false),
            "vector.contract" | "vector.multi_reduction" | "vector.reduction" | "vector.outerproduct" => {
                self.reduce(op, ty, mask).map(|result| vec![result])
            }
            "vector.gather" => self.gather(op, ty, mask).map(|result| vec![result]),
            "vector.deinterleave" => {
                let source = self.operand(op, 0)?;
                let half = |odd| {
                    self.tabulate(ty.shape(), |machine, at| {
                        machine.read(&source, &along_row(at, |lane| 2 * lane + odd))
                    })
                };
                (0..2).map(half).collect()
            }
            _ if mask.is_none() => self.rearrange(op, ty).map(|result| vec![result]),
            _ => self.unknown(op),
        }
    }

    fn rearrange(&mut self, op: OpId, ty: Type) -> Eval<Datum> {
        let (ir, operands) = (self.ir, self.all(self.ir.operands(op))?);
        let ones = vec![1; operands.last().map_or(0, |last| last.shape().len()).max(ty.rank())];
        let position = || {
            self.indices(&Index::join(vector::Extract(op).static_position(ir), ir.field_values(op, "dynamic_position")))
        };
        match ir.name(op).trim_start_matches("vector.") {
            "broadcast" => self.tabulate(ty.shape(), |machine, index| {
                machine.read(&operands[0], &broadcast_from(index, operands[0].shape()))
            }),
            "shape_cast" => self.reshaped(&operands[0], ty.shape()),
            "from_elements" => self.gather_elements(op, ty),
            "interleave" => self.tabulate(ty.shape(), |machine, index| {
                let source = &operands[index[index.len() - 1] as usize % 2];
                machine.read(source, &along_row(index, |lane| lane / 2)[..source.shape().len()])
            }),
            "bitcast" if ty.element().is_int() && ir.ty(ir.operands(op)[0]).element().is_int() => {
                let [from, to] = [ir.ty(ir.operands(op)[0]), ty].map(|ty| ty.element().width().map_or(0, i64::from));
                self.tabulate(ty.shape(), |machine, index| {
                    let mut value = 0;
                    for bit in 0..to.min(64) {
                        let place = index.last().unwrap_or(&0) * to + bit;
                        let Scalar::Int(lane) = machine.read(&operands[0], &along_row(index, |_| place / from))? else {
                            return Ok(Scalar::Undefined);
                        };
                        value |= (lane >> (place % from).min(63) & 1) << bit;
                    }
                    Ok(int(value, ty.element()))
                })
            }
            "step" => self.tabulate(ty.shape(), |_, index| Ok(Scalar::Int(index[0]))),
            "transpose" => {
                let inverse = handhold_ir::affine::invert_permutation(vector::Transpose(op).permutation(ir));
                self.tabulate(ty.shape(), |machine, index| {
                    machine.read(&operands[0], &handhold_ir::affine::permute(index, &inverse))
                })
            }
            "constant_mask" | "create_mask" => {
                let sizes = ir
                    .cast::<vector::ConstantMask>(op)
                    .map_or_else(|| self.ints(ir.operands(op)), |op| Ok(op.sizes(ir).to_vec()))?;
                let is_set = |index: &[i64]| {
                    sizes.iter().enumerate().all(|(dim, &size)| index.get(dim).copied().unwrap_or(0) < size)
                };
                self.tabulate(ty.shape(), |_, index| Ok(int(is_set(index).into(), Type::i1())))
            }
            "fma" => self.tabulate(ty.shape(), |machine, index| {
                let inputs: Vec<Scalar> =
                    operands.iter().map(|operand| machine.read(operand, index)).collect::<Eval<_>>()?;
                compute("fma", &inputs, ty.element(), ty.element())
            }),
            "extract" => {
                let position = position()?;
                let part = self
                    .tabulate(ty.shape(), |machine, index| machine.read(&operands[0], &[&position, index].concat()))?;
                if ty.is_vector() { Ok(part) } else { self.read(&part, &[]).map(Datum::Scalar) }
            }
            "extract_strided_slice" => {
                let mut offsets = vector::ExtractStridedSlice(op).offsets(ir);
                offsets.resize(ty.rank(), 0);
                self.tabulate(ty.shape(), |machine, index| machine.read(&operands[0], &place(index, &offsets, &ones)))
            }
            "insert" | "insert_strided_slice" => {
                let mut offsets =
                    ir.cast::<vector::InsertStridedSlice>(op).map_or_else(position, |op| Ok(op.offsets(ir)))?;
                offsets.resize(ty.rank(), 0);
                let (mut dest, leading) = (operands[1].clone(), vec![0; ty.rank() - operands[0].shape().len()]);
                for index in self.points(operands[0].shape())? {
                    self.write(
                        &mut dest,
                        &place(&[&leading[..], &index].concat(), &offsets, &ones),
                        self.read(&operands[0], &index)?,
                    )?;
                }
                Ok(dest)
            }
            "shuffle" if ty.rank() == operands[0].shape().len() => {
                let (picks, count) = (vector::Shuffle(op).mask(ir), operands[0].shape()[0]);
                self.tabulate(ty.shape(), |machine, index| match picks[index[0] as usize] {
                    pick if pick < 0 => Ok(Scalar::Undefined),
                    pick => machine.read(
                        &operands[usize::from(pick >= count)],
                        &[&[if pick < count { pick } else { pick - count }], &index[1..]].concat(),
                    ),
                })
            }
            _ => self.unknown(op),
        }
    }

    /// Each lane is so many elements after the one at the offsets, in row-major order.
    fn gather(&mut self, op: OpId, ty: Type, mask: Option<Datum>) -> Eval<Datum> {
        let (ir, operands) = (self.ir, self.all(self.ir.operands(op))?);
        let [base, .., steps, _, passthru] = &operands[..] else { return self.unknown(op) };
        if ir.parent_op(op).is_some_and(|parent| ir.is::<vector::Mask>(parent)) {
            return self.unknown(op);
        }
        let offsets = self.ints(&ir.operands(op)[1..operands.len() - 3])?;
        let (start, count) = (dot(&offsets, &Type::row_major_strides(base.shape())), base.shape().iter().product());
        self.tabulate(ty.shape(), |machine, index| {
            if !machine.is_enabled(&mask, index)? {
                return machine.read(passthru, index);
            }
            match start.saturating_add(machine.read(steps, index)?.int()?) {
                flat if (0..count).contains(&flat) => machine.read(base, &unflatten(flat, base.shape())),
                _ => fault("a gather reads outside its source"),
            }
        })
    }

    fn is_enabled(&self, mask: &Option<Datum>, index: &[i64]) -> Eval<bool> {
        mask.as_ref().map_or(Ok(true), |mask| {
            Ok(self.read(mask, if mask.shape() == [1] && index.is_empty() { &[0] } else { index })?.int()? != 0)
        })
    }

    /// A lane that is out of bounds reads padding and writes nothing, unless the op promised that there is none.
    fn transfer(&mut self, op: OpId, mask: Option<Datum>, writes: bool) -> Eval<Vec<Datum>> {
        let ir = self.ir;
        let field = |name: &str| ir.field_values(op, name).first().map(|&value| self.get(value)).transpose();
        let (Some(mut base), start) = (field("base")?, self.ints(ir.field_values(op, "indices"))?) else {
            return self.unknown(op);
        };
        let lanes = if writes { field("vector")?.or(field("value")?) } else { field("padding")?.or(field("value")?) };
        let lanes = lanes.unwrap_or(Datum::Scalar(Scalar::Undefined));
        let shape = if writes { lanes.shape() } else { ir.ty(ir.results(op)[0]).shape() }.to_vec();
        let map = ir
            .attr(op, "permutation_map")
            .and_then(|map| map.as_map())
            .unwrap_or_else(|| AffineMap::minor_identity(start.len(), shape.len().min(start.len())));
        let in_bounds = ir.attr(op, "in_bounds").and_then(|list| list.as_array()).unwrap_or_default();
        let promises = |lane: usize| in_bounds.get(lane).is_none_or(|promise| promise.as_bool() == Some(true));
        let mut result = self.tabulate(&shape, |machine, index| machine.read(&lanes, index))?;
        for index in self.points(&shape)? {
            let (mut at, mut along) = (start.clone(), Vec::new());
            let mut is_outside = false;
            for (lane, dim) in
                map.results().iter().enumerate().filter_map(|(lane, result)| Some((lane, result.as_dim()?)))
            {
                at[dim] += index[lane];
                is_outside |= !promises(lane) && !(0..base.shape()[dim]).contains(&at[dim]);
                along.push((dim, index[lane]));
            }
            along.sort();
            if is_outside || !self.is_enabled(&mask, &along.iter().map(|&(_, at)| at).collect::<Vec<_>>())? {
                continue;
            }
            if !ir.name(op).contains("transfer") {
                // A plain load or store runs on into the next row.
                for dim in (1..at.len()).rev().filter(|&dim| base.shape()[dim] > 0) {
                    (at[dim - 1], at[dim]) =
                        (at[dim - 1].saturating_add(at[dim] / base.shape()[dim]), at[dim] % base.shape()[dim]);
                }
            }
            match writes {
                true => self.write(&mut base, &at, self.read(&lanes, &index)?)?,
                false => self.write(&mut result, &index, self.read(&base, &at)?)?,
            }
        }
        Ok(vec![if writes { base } else { result }])
    }

    /// Each of these ops is a loop nest that combines the product of its inputs into an accumulator.
    fn reduce(&mut self, op: OpId, ty: Type, mask: Option<Datum>) -> Eval<Datum> {
        let (ir, element) = (self.ir, ty.element());
        let (kind, accumulator) =
            (vector::Contract(op).kind(ir), ir.field_values(op, "acc").first().map(|&acc| self.get(acc)).transpose()?);
        let inputs = &ir.operands(op)[..ir.operands(op).len() - usize::from(accumulator.is_some())];
        let (rank, project) =
            (ir.ty(inputs[0]).rank(), |dims: usize, kept: Vec<usize>| AffineMap::projection(dims, kept));
        let maps = match ir.name(op) {
            "vector.contract" => vector::Contract(op).indexing_maps(ir),
            "vector.outerproduct" => [vec![0], (1..ty.rank()).collect(), (0..ty.rank()).collect()]
                .map(|kept| project(ty.rank(), kept))
                .to_vec(),
            _ => {
                let reduced = ir.cast::<vector::MultiReduction>(op).map(|op| op.reduction_dims(ir));
                let kept = (0..rank).filter(|&dim| reduced.is_some_and(|reduced| !reduced.contains(&(dim as i64))));
                vec![AffineMap::identity(rank), project(rank, kept.collect())]
            }
        };
        if inputs.iter().any(|&input| ir.ty(input).element() != element && !element.is_float()) {
            return self.unknown(op);
        }
        let (inputs, mut sizes) = (self.all(inputs)?, vec![1; maps[0].dims()]);
        for (input, map) in inputs.iter().zip(&maps) {
            map.results()
                .iter()
                .zip(input.shape())
                .for_each(|(result, &size)| result.as_dim().into_iter().for_each(|dim| sizes[dim] = size));
        }
        let mut is_started = std::collections::BTreeSet::new();
        let (has_start, mut result) = (
            accumulator.is_some(),
            accumulator.map_or_else(|| self.tabulate(ty.shape(), |_, _| Ok(Scalar::Undefined)), Ok)?,
        );
        for point in self.points(&sizes)? {
            if self.is_enabled(&mask, &point)? {
                let mut factors =
                    inputs.iter().zip(&maps).map(|(input, &map)| self.read(input, &self.map(map, &point)?));
                let first = factors.next().unwrap_or(Ok(Scalar::Undefined))?;
                let (term, at) = (
                    factors
                        .try_fold(first, |product, factor| combine(CombiningKind::Mul, product, factor?, element))?,
                    self.map(maps[inputs.len()], &point)?,
                );
                let total = if has_start || !is_started.insert(at.clone()) {
                    combine(kind, self.read(&result, &at)?, term, element)?
                } else {
                    term
                };
                self.write(&mut result, &at, total)?;
            }
        }
        if ty.is_vector() { Ok(result) } else { self.read(&result, &[]).map(Datum::Scalar) }
    }
}
