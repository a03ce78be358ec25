//! Has a structured op work on copies of the subviews that it is given.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::{Fill, Generic, Structured};
use handhold_dialects::memref::{Alloc, Alloca, Dealloc, SubView, View};
use handhold_dialects::{arith, complex, memref};
use handhold_ir::{Attr, AttrKind, DYNAMIC, Ir, NewOp, Op, Result, Rewriter, Traits, Type, Use, ValueId};

use crate::arithmetic::folded_binary;
use crate::bounds::constant_upper_bound;
use crate::build::Build;
use crate::edit::{when, without};
use crate::memref::element_bytes;
use crate::vector::build::BuildVector;

#[derive(Clone, Default, Debug)]
pub struct PromoteOptions {
    /// The operands to copy. If empty, all that are subviews.
    pub operands: Vec<i64>,
    /// For each operand, whether the op sees all of the buffer, filled up with zeros.
    pub full_tiles: Vec<bool>,
    pub full_tiles_by_default: bool,
    /// Size each buffer like its subview, and not by a constant bound of that.
    pub exact_sizes: bool,
    pub on_stack: bool,
    pub memory_space: Option<Attr>,
    pub alignment: Option<i64>,
    /// Use this memory of a GPU, with one buffer of a constant size for the whole function.
    pub gpu_memory: Option<GpuMemory>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum GpuMemory {
    /// Shared by threads, so each copy stands between barriers.
    Workgroup,
    Private,
}

impl PromoteOptions {
    /// The subview that operand `number` of `op` is, if it is to be copied.
    fn chosen_view(&self, ir: &Ir, op: Structured, number: usize) -> Option<SubView> {
        let is_wanted = self.operands.is_empty() || self.operands.contains(&(number as i64));
        ir.defined_by(ir.operands(op.0)[number]).filter(|_| is_wanted)
    }

    fn is_full(&self, number: usize) -> bool {
        *self.full_tiles.get(number).unwrap_or(&self.full_tiles_by_default)
    }

    /// For each dimension of `view`, its size and that of its copy.
    fn sizes(&self, ir: &Ir, view: SubView) -> Option<Vec<(Index, Index)>> {
        let bound = |size: Index| {
            constant_upper_bound(ir, size).filter(|&most| most >= 0 && !self.exact_sizes).map_or(size, Index::Static)
        };
        let sizes = without(&Slice::of(ir, view).sizes, &view.dropped_dims(ir)?);
        Some(sizes.into_iter().map(|size| (size, bound(size))).collect())
    }
}

/// The loops that full tiles may make longer.
fn grown_loops(ir: &Ir, op: Structured, options: &PromoteOptions) -> Vec<usize> {
    let mut grown = Vec::new();
    for (number, map) in op.maps(ir).into_iter().enumerate().filter(|&(number, _)| options.is_full(number)) {
        let sizes = options.chosen_view(ir, op, number).and_then(|view| options.sizes(ir, view)).unwrap_or_default();
        let larger = map.results().iter().zip(sizes).filter(|(_, (own, full))| own.folded(ir) != full.folded(ir));
        grown.extend(larger.filter_map(|(result, _)| result.as_dim()));
    }
    grown
}

/// Gives `None`, and changes nothing, if no operand can be promoted. Refuses full tiles whose zeros would do harm.
pub fn promote(rewriter: &mut Rewriter, op: Structured, options: &PromoteOptions) -> Result<Option<()>> {
    super::neutral_padding::check(rewriter, op, &grown_loops(rewriter, op, options), &[])?;
    rewriter.focus(op.0);
    Ok(rewriter.attempt(|rewriter| promote_operands(rewriter, op, options).ok_or(())).ok())
}

fn promote_operands(rewriter: &mut Rewriter, op: Structured, options: &PromoteOptions) -> Option<()> {
    let (operands, mut promoted) = (rewriter.operands(op.0).to_vec(), Vec::new());
    for (number, &operand) in operands.iter().enumerate() {
        let Some(view) = options.chosen_view(rewriter, op, number) else { continue };
        let (bytes, full) = allocate(rewriter, view, options)?;
        let sizes = Vec::from_iter((0..rewriter.ty(operand).rank()).map(|dim| rewriter.dim_value(operand, dim).into()));
        let part = rewriter.slice(full, &Slice::at_origin(sizes));
        let is_full = options.is_full(number);
        if is_full {
            let zero = zero(rewriter, rewriter.ty(full).element())?;
            Fill::new(rewriter, zero, full).ok()?;
        }
        rewriter.set_operand(Use::new(op.0, number), if is_full { full } else { part });
        promoted.push((number, bytes, part));
    }
    when(op.has_buffer_semantics(rewriter) && !promoted.is_empty())?;
    for &(number, _, part) in &promoted {
        if !rewriter.is::<Generic>(op.0) || op.needs_contents(rewriter, number) {
            copy(rewriter, operands[number], part, options)?;
        }
    }
    let (after, inputs) = (rewriter.point_after(op.0)?, op.inputs(rewriter).len());
    rewriter.at(after, |rewriter| {
        for &(number, _, part) in promoted.iter().filter(|promoted| promoted.0 >= inputs) {
            copy(rewriter, part, operands[number], options)?;
        }
        for &(_, bytes, _) in promoted.iter().filter(|_| !options.on_stack && options.gpu_memory.is_none()) {
            Dealloc::build().memref(bytes).create(rewriter);
        }
        Some(())
    })
}

fn copy(rewriter: &mut Rewriter, source: ValueId, target: ValueId, options: &PromoteOptions) -> Option<()> {
    let Some(memory) = options.gpu_memory else { return super::copy(rewriter, source, target).ok().map(drop) };
    let wait = |rewriter: &mut Rewriter| {
        if memory == GpuMemory::Workgroup {
            rewriter.create(NewOp::new(rewriter.registry().op_or_unregistered("gpu.barrier"), rewriter.new_loc));
        }
    };
    wait(rewriter);
    memref::Copy::build().source(source).target(target).create(rewriter);
    wait(rewriter);
    Some(())
}

fn allocate_on_gpu(rewriter: &mut Rewriter, view: SubView, sizes: &[Index], memory: GpuMemory) -> Option<ValueId> {
    let space = format!("gpu.address_space<{}>", if memory == GpuMemory::Workgroup { "workgroup" } else { "private" });
    let space = Attr::new(AttrKind::Opaque { text: space.into(), ty: None });
    let shape: Vec<i64> = sizes.iter().map(|size| size.constant(rewriter)).collect::<Option<_>>()?;
    let ty = Type::memref_with(&shape, rewriter.ty(view.result(rewriter)).element(), None, Some(space));
    let function = rewriter.ancestors(view.0).find(|&outer| rewriter.has(outer, Traits::FUNCTION))?;
    let start = rewriter.block_start(rewriter.child_blocks(function).next()?);
    Some(rewriter.at(start, |rewriter| match memory {
        GpuMemory::Workgroup => Alloc::build().result(ty).create(rewriter).result(rewriter),
        GpuMemory::Private => Alloca::build().result(ty).create(rewriter).result(rewriter),
    }))
}

fn zero(rewriter: &mut Rewriter, ty: Type) -> Option<ValueId> {
    let Some(part) = ty.complex_part() else { return rewriter.zero(ty) };
    let zero = rewriter.zero(part)?;
    Some(complex::Create::build().real(zero).imaginary(zero).result(ty).create(rewriter).result(rewriter))
}

/// Bytes enough for a copy of `view`, and those as a memref of its elements.
fn allocate(rewriter: &mut Rewriter, view: SubView, options: &PromoteOptions) -> Option<(ValueId, ValueId)> {
    let element = rewriter.ty(view.result(rewriter)).element();
    let sizes: Vec<Index> = options.sizes(rewriter, view)?.into_iter().map(|(_, full)| full).collect();
    if let Some(memory) = options.gpu_memory {
        return allocate_on_gpu(rewriter, view, &sizes, memory).map(|buffer| (buffer, buffer));
    }
    let (sizes, width) = (rewriter.index_values(&sizes), rewriter.index_value(element_bytes(element)?));
    let length = sizes
        .iter()
        .copied()
        .chain([width])
        .reduce(|length, size| folded_binary::<arith::MulI>(rewriter, length, size))?;
    let length = [Index::Dynamic(length).folded_from(rewriter, 0)];
    let (ty, length) =
        (Type::memref_with(&Index::statics(&length), Type::int(8), None, options.memory_space), Index::values(&length));
    let mut state = Alloc::build().dynamic_sizes(&length).symbols(&[]).alignment(options.alignment).result(ty).0;
    if options.on_stack {
        // The two ops have the same fields.
        state.def = Alloca::def();
    }
    let allocation = state.create(rewriter).ok()?;
    let bytes = rewriter.results(allocation)[0];
    let (ty, start) =
        (Type::memref_with(&vec![DYNAMIC; sizes.len()], element, None, options.memory_space), rewriter.index_value(0));
    Some((
        bytes,
        View::build().source(bytes).byte_shift(start).sizes(&sizes).result(ty).create(rewriter).result(rewriter),
    ))
}
