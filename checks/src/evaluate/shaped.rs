//! The `tensor`, `memref` and `bufferization` ops.

use std::sync::Arc;

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::{memref, tensor};
use handhold_ir::{OpId, Type};

use super::data::{Array, Datum, View, dot};
use super::{Eval, Machine, fault, unsupported};

fn view(datum: &Datum) -> Eval<&View> {
    if let Datum::Buffer(view) = datum {
        Ok(view)
    } else {
        unsupported("it takes a view of something that is no buffer")
    }
}

/// The dimensions of `full` that a slice of type `ty` keeps.
fn kept_dims(full: &[i64], ty: Type) -> Vec<usize> {
    let mut kept = Vec::new();
    for (dim, &size) in full.iter().enumerate() {
        let must_keep = full.len() - dim == ty.rank() - kept.len();
        kept.extend(ty.shape().get(kept.len()).filter(|&&wanted| must_keep || wanted == size).map(|_| dim));
    }
    kept
}

impl Machine<'_> {
    /// The shape of the op's result, with its dynamic sizes taken from `field`.
    fn result_shape(&self, op: OpId, field: &str) -> Eval<Vec<i64>> {
        self.indices(&Index::join(self.ir.ty(self.ir.results(op)[0]).shape(), self.ir.field_values(op, field)))
    }

    /// A load, or a store of the op's first operand.
    pub(super) fn access(&mut self, op: OpId, index: &[i64]) -> Eval<Vec<Datum>> {
        match self.ir.results(op).is_empty() {
            true => self.write(&mut self.operand(op, 1)?, index, self.operand(op, 0)?.scalar()?).map(|()| Vec::new()),
            false => Ok(vec![Datum::Scalar(self.read(&self.operand(op, 0)?, index)?)]),
        }
    }

    pub(super) fn shaped(&mut self, op: OpId) -> Eval<Vec<Datum>> {
        let ir = self.ir;
        let indices = |machine: &Self| machine.ints(ir.field_values(op, "indices"));
        match ir.name(op) {
            "memref.load" | "memref.store" | "tensor.extract" => self.access(op, &indices(self)?),
            "tensor.insert" => {
                let mut dest = self.operand(op, 1)?;
                self.write(&mut dest, &indices(self)?, self.operand(op, 0)?.scalar()?).map(|()| vec![dest])
            }
            "memref.copy" | "bufferization.materialize_in_destination" => {
                let mut dest = self.operand(op, 1)?;
                self.copy(&self.operand(op, 0)?, &mut dest).map(|()| vec![dest])
            }
            "memref.dealloc" => {
                let buffer = view(&self.operand(op, 0)?)?.buffer;
                self.memory[buffer] = Vec::new();
                Ok(Vec::new())
            }
            "memref.alloca_scope" => self.run(memref::AllocaScope(op).body(ir), Vec::new()),
            "memref.extract_strided_metadata" => {
                let source = view(&self.operand(op, 0)?)?.clone();
                let base =
                    Datum::Buffer(Arc::new(View { offset: 0, sizes: Vec::new(), strides: Vec::new(), ..source }));
                let numbers = std::iter::once(source.offset).chain(source.sizes).chain(source.strides);
                Ok(std::iter::once(base).chain(numbers.map(Datum::from)).collect())
            }
            _ => match *ir.results(op) {
                [result] => self.shaped_result(op, ir.ty(result)).map(|result| vec![result]),
                _ => self.unknown(op),
            },
        }
    }

    fn shaped_result(&mut self, op: OpId, ty: Type) -> Eval<Datum> {
        let (ir, source) =
            (self.ir, self.ir.operands(op).first().map_or(Ok(Datum::from(0)), |&first| self.get(first))?);
        let (dialect, name) = ir.name(op).split_once('.').unwrap_or_default();
        match name {
            "alloc_tensor" if !ir.field_values(op, "copy").is_empty() => Ok(source),
            "empty" | "alloc" | "alloca" | "alloc_tensor" => {
                self.allocate(ty, &self.result_shape(op, "dynamic_sizes")?)
            }
            "cast" | "memory_space_cast" | "assume_alignment" => Ok(source),
            "to_tensor" | "to_buffer" | "clone" => {
                let mut copy = self.allocate(ty, source.shape())?;
                self.copy(&source, &mut copy).map(|()| copy)
            }
            "get_global" => self.global(memref::GetGlobal(op), ty),
            "dim" => source
                .shape()
                .get(self.int(ir.operands(op)[1])? as usize)
                .map_or_else(|| fault("there is no such dimension"), |&size| Ok(size.into())),
            "rank" => Ok((source.shape().len() as i64).into()),
            "splat" => self.tabulate(&self.result_shape(op, "dynamic_sizes")?, |_, _| source.scalar()),
            "from_elements" => self.gather_elements(op, ty),
            "generate" => self.tabulate(&self.result_shape(op, "dynamic_sizes")?, |machine, index| {
                machine.element_from_body(op, index)
            }),
            "pad" => self.pad(tensor::Pad(op), &source),
            "concat" => self.concat(tensor::Concat(op), ty),
            "extract_slice" => {
                let [offsets, sizes, strides] = self.slice_of(op)?;
                let whole =
                    self.tabulate(&sizes, |machine, index| machine.read(&source, &place(index, &offsets, &strides)))?;
                self.reshaped(
                    &whole,
                    &kept_dims(&Slice::of(ir, op).shape(), ty).iter().map(|&dim| sizes[dim]).collect::<Vec<_>>(),
                )
            }
            "insert_slice" => {
                let mut dest = self.operand(op, 1)?;
                self.insert_slice(op, &mut dest).map(|()| dest)
            }
            "subview" => {
                let ([offsets, sizes, steps], whole) = (self.slice_of(op)?, view(&source)?);
                let kept = kept_dims(&Slice::of(ir, op).shape(), ty);
                let (sizes, strides) =
                    kept.iter().map(|&dim| (sizes[dim], steps[dim].wrapping_mul(whole.strides[dim]))).unzip();
                Ok(Datum::Buffer(Arc::new(View {
                    offset: whole.offset.wrapping_add(dot(&offsets, &whole.strides)),
                    sizes,
                    strides,
                    ..*whole
                })))
            }
            "reinterpret_cast" => {
                let [offsets, sizes, strides] = self.slice_of(op)?;
                Ok(Datum::Buffer(Arc::new(View { offset: offsets[0], sizes, strides, ..*view(&source)? })))
            }
            "expand_shape" | "collapse_shape" => self.regroup(op, &source, dialect == "memref"),
            _ => self.unknown(op),
        }
    }

    /// Only constant globals, which need no identity.
    fn global(&mut self, op: memref::GetGlobal, ty: Type) -> Eval<Datum> {
        let ir = self.ir;
        let global = ir.resolve_symbol(op.0, &[op.name(ir)]).and_then(|global| ir.cast::<memref::Global>(global));
        let Some(value) = global.filter(|global| global.constant(ir)).and_then(|global| global.initial_value(ir))
        else {
            return self.unknown(op.0);
        };
        let (contents, mut buffer) = (self.constant_of(Some(value), ty)?, self.allocate(ty, ty.shape())?);
        self.copy(&contents, &mut buffer).map(|()| buffer)
    }

    pub(super) fn gather_elements(&mut self, op: OpId, ty: Type) -> Eval<Datum> {
        let elements = self.all(self.ir.operands(op))?.iter().map(Datum::scalar).collect::<Eval<_>>()?;
        Ok(Datum::Array(Arc::new(Array { shape: ty.shape().to_vec(), elements })))
    }

    fn element_from_body(&mut self, op: OpId, index: &[i64]) -> Eval<super::Scalar> {
        self.run(self.ir.body(op), index.iter().map(|&at| at.into()).collect())?[0].scalar()
    }

    fn slice_of(&self, op: OpId) -> Eval<[Vec<i64>; 3]> {
        let Slice { offsets, sizes, strides } = Slice::of(self.ir, op);
        Ok([self.indices(&offsets)?, self.indices(&sizes)?, self.indices(&strides)?])
    }

    pub(super) fn insert_slice(&mut self, op: OpId, dest: &mut Datum) -> Eval<()> {
        let [offsets, sizes, strides] = self.slice_of(op)?;
        let part = self.reshaped(&self.operand(op, 0)?, &sizes)?;
        self.points(&sizes)?
            .try_for_each(|index| self.write(dest, &place(&index, &offsets, &strides), self.read(&part, &index)?))
    }

    fn pad(&mut self, op: tensor::Pad, source: &Datum) -> Eval<Datum> {
        let ir = self.ir;
        let (low, high) = (
            self.indices(&Index::join(op.static_low(ir), op.low(ir)))?,
            self.indices(&Index::join(op.static_high(ir), op.high(ir)))?,
        );
        if low.iter().chain(&high).any(|&amount| amount < 0) {
            return fault("it pads by a negative amount");
        }
        let shape: Vec<i64> =
            (0..low.len()).map(|dim| low[dim].saturating_add(source.shape()[dim]).saturating_add(high[dim])).collect();
        self.tabulate(&shape, |machine, index| {
            let inner: Vec<i64> = index.iter().zip(&low).map(|(at, low)| at.saturating_sub(*low)).collect();
            if source.holds(&inner) { machine.read(source, &inner) } else { machine.element_from_body(op.0, index) }
        })
    }

    fn concat(&mut self, op: tensor::Concat, ty: Type) -> Eval<Datum> {
        let (parts, dim) = (self.all(op.inputs(self.ir))?, op.dim(self.ir) as usize);
        let mut shape = parts[0].shape().to_vec();
        shape[dim] = parts.iter().map(|part| part.shape()[dim]).sum();
        let (mut whole, mut offsets) = (self.allocate(ty, &shape)?, vec![0; shape.len()]);
        for part in parts {
            if (0..shape.len()).any(|other| other != dim && part.shape()[other] != shape[other]) {
                return fault("the operands of `tensor.concat` disagree on a size");
            }
            let ones = vec![1; shape.len()];
            self.points(part.shape())?.try_for_each(|index| {
                self.write(&mut whole, &place(&index, &offsets, &ones), self.read(&part, &index)?)
            })?;
            offsets[dim] += part.shape()[dim];
        }
        Ok(whole)
    }

    fn regroup(&mut self, op: OpId, source: &Datum, is_view: bool) -> Eval<Datum> {
        let (ir, groups) = (self.ir, tensor::CollapseShape(op).reassociation(self.ir));
        let expanded = ir.attr(op, "static_output_shape").and_then(|shape| shape.as_int_array());
        let sizes = match expanded {
            Some(shape) => self.indices(&Index::join(shape, ir.field_values(op, "output_shape")))?,
            None => groups.iter().map(|group| group.iter().map(|&dim| source.shape()[dim]).product()).collect(),
        };
        if !is_view {
            return self.reshaped(source, &sizes);
        }
        let (old, mut strides) = (view(source)?, vec![1; sizes.len()]);
        for (outer, group) in groups.iter().enumerate() {
            if expanded.is_none() {
                strides[outer] =
                    group.iter().rev().find(|&&dim| old.sizes[dim] != 1).map_or(1, |&dim| old.strides[dim]);
                continue;
            }
            group.iter().rev().fold(old.strides[outer], |stride, &dim| {
                strides[dim] = stride;
                stride.wrapping_mul(sizes[dim])
            });
        }
        Ok(Datum::Buffer(Arc::new(View { sizes, strides, ..*old })))
    }
}

/// Where an index into a slice lies in the whole.
pub(super) fn place(index: &[i64], offsets: &[i64], strides: &[i64]) -> Vec<i64> {
    index
        .iter()
        .zip(offsets)
        .zip(strides)
        .map(|((at, offset), stride)| offset.wrapping_add(at.wrapping_mul(*stride)))
        .collect()
}
