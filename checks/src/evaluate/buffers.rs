//! The `memref` and `bufferization` ops.

use handhold_dialects::bufferization::{AllocTensor, CloneBuffer, MaterializeInDestination, ToBuffer, ToTensor};
use handhold_dialects::common::result_type;
use handhold_dialects::memref;
use handhold_ir::{OpId, RegistryBuilder, ValueId};

use super::data::{Datum, View, dot};
use super::tensors::{collapsed, kept_dims};
use super::{Eval, Machine, unsupported};

pub(super) fn register(builder: &mut RegistryBuilder) {
    evaluate!(builder, |machine, ir, op| {
        memref::Alloc | memref::Alloca => machine.uninitialized(op.0, op.dynamic_sizes(ir))?,
        memref::AllocaScope => machine.run(op.body(ir), Vec::new())?,
        memref::Dealloc => {
            let buffer = machine.view(op.memref(ir))?.buffer;
            machine.memory[buffer] = Vec::new();
        },
        memref::GetGlobal => machine.global(op)?,
        memref::Load => machine.load(op.memref(ir), op.indices(ir))?,
        memref::Store => machine.store(op.value(ir), op.memref(ir), &machine.ints(op.indices(ir))?)?,
        memref::Copy => machine.copied(&machine.get(op.source(ir))?, machine.get(op.target(ir))?)?,
        memref::Cast | memref::MemorySpaceCast => machine.get(op.source(ir))?,
        memref::AssumeAlignment => machine.get(op.memref(ir))?,
        memref::Dim => machine.dim(op.source(ir), op.index(ir))?,
        memref::Rank => machine.get(op.memref(ir))?.shape().len() as i64,
        memref::SubView => machine.subview(op)?,
        memref::ReinterpretCast => {
            let [offsets, sizes, strides] = machine.slice_of(op.0)?;
            View { offset: offsets[0], sizes, strides, ..machine.view(op.source(ir))? }
        },
        memref::ExpandShape => {
            expand(machine.view(op.source(ir))?, machine.indices(&op.sizes(ir))?, &op.reassociation(ir))
        },
        memref::CollapseShape => collapse(machine.view(op.source(ir))?, &op.reassociation(ir)),
        memref::ExtractStridedMetadata => {
            let View { buffer, offset, sizes, strides } = machine.view(op.source(ir))?;
            let base = View { buffer, offset: 0, sizes: Vec::new(), strides: Vec::new() };
            let numbers = std::iter::once(offset).chain(sizes).chain(strides);
            Vec::from_iter(std::iter::once(Datum::from(base)).chain(numbers.map(Datum::from)))
        },

        AllocTensor => match op.copy(ir) {
            Some(original) => machine.get(original)?,
            None => machine.uninitialized(op.0, op.dynamic_sizes(ir))?,
        },
        ToTensor => machine.fresh_copy(op.0, op.buffer(ir))?,
        ToBuffer => machine.fresh_copy(op.0, op.tensor(ir))?,
        CloneBuffer => machine.fresh_copy(op.0, op.input(ir))?,
        MaterializeInDestination => machine.copied(&machine.get(op.source(ir))?, machine.get(op.dest(ir))?)?,
    });
}

fn expand(source: View, sizes: Vec<i64>, groups: &[Vec<usize>]) -> View {
    let mut strides = vec![1; sizes.len()];
    for (group, mut stride) in groups.iter().zip(source.strides.iter().copied()) {
        for &dim in group.iter().rev() {
            strides[dim] = stride;
            stride = stride.wrapping_mul(sizes[dim]);
        }
    }
    View { sizes, strides, ..source }
}

fn collapse(source: View, groups: &[Vec<usize>]) -> View {
    let stride =
        |group: &Vec<usize>| group.iter().rfind(|&&dim| source.sizes[dim] != 1).map_or(1, |&dim| source.strides[dim]);
    View { sizes: collapsed(&source.sizes, groups), strides: groups.iter().map(stride).collect(), ..source }
}

impl Machine<'_> {
    fn view(&self, memref: ValueId) -> Eval<View> {
        match self.get(memref)? {
            Datum::Buffer(view) => Ok(View::clone(&view)),
            _ => unsupported("it takes a view of something that is no buffer"),
        }
    }

    fn subview(&self, op: memref::SubView) -> Eval<View> {
        let ([offsets, sizes, steps], whole) = (self.slice_of(op.0)?, self.view(op.source(self.ir))?);
        let kept = kept_dims(op.static_sizes(self.ir), result_type(self.ir, op.0));
        let (sizes, strides) =
            kept.iter().map(|&dim| (sizes[dim], steps[dim].wrapping_mul(whole.strides[dim]))).unzip();
        Ok(View { offset: whole.offset.wrapping_add(dot(&offsets, &whole.strides)), sizes, strides, ..whole })
    }

    /// A new tensor or buffer, of the op's result type, with the elements of `source`.
    fn fresh_copy(&mut self, op: OpId, source: ValueId) -> Eval<Datum> {
        let source = self.get(source)?;
        let room = self.allocate(result_type(self.ir, op), source.shape())?;
        self.copied(&source, room)
    }

    /// Only constant globals, which need no identity.
    fn global(&mut self, op: memref::GetGlobal) -> Eval<Datum> {
        let (ir, ty) = (self.ir, result_type(self.ir, op.0));
        let global = ir.resolve_symbol(op.0, &[op.name(ir)]).and_then(|global| ir.cast::<memref::Global>(global));
        let Some(value) = global.filter(|global| global.constant(ir)).and_then(|global| global.initial_value(ir))
        else {
            return self.unknown(op);
        };
        let (contents, buffer) = (self.constant_of(value, ty)?, self.allocate(ty, ty.shape())?);
        self.copied(&contents, buffer)
    }
}
