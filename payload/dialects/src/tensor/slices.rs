//! Ops that read and write slices.

use handhold_ir::attributes::codec::DenseI64;
use handhold_ir::interfaces::{DestinationStyle, ReplacementSources};
use handhold_ir::syntax::ResultNames;
use handhold_ir::{
    DYNAMIC, INDEX, Ir, Op, OpDef, OpId, OpState, Result, Rewriter, Traits, Type, ValueId, ops, require,
};

use super::Dim;
use crate::common::rules::RANKED_TENSOR;
use crate::common::{Index, Slice, dropped_dims};

const INSERTION: &str = " $source into ${dest}mixed($offsets, $static_offsets) mixed($sizes, $static_sizes) \
    mixed($strides, $static_strides) attrs : type($source) into type($dest)";

ops! {
    ExtractSlice = "tensor.extract_slice" {
        source: operand(RANKED_TENSOR),
        offsets: operands(INDEX),
        sizes: operands(INDEX),
        strides: operands(INDEX),
        static_offsets: attr(DenseI64),
        static_sizes: attr(DenseI64),
        static_strides: attr(DenseI64),
        result: result(RANKED_TENSOR),
    } [.traits(Traits::PURE).with(&ResultNames::Fields(&["extracted_slice"]))
        .format(" ${source}mixed($offsets, $static_offsets) mixed($sizes, $static_sizes) \
            mixed($strides, $static_strides) attrs : type($source) to type($result)")
        .with(&ReplacementSources(|ir, op| first_operand_if(ir, op, ExtractSlice(op).only_drops_dims(ir))))
        .verify_form(verify_extraction)]

    InsertSlice = "tensor.insert_slice" {
        source: operand(RANKED_TENSOR),
        dest: operand(RANKED_TENSOR),
        offsets: operands(INDEX),
        sizes: operands(INDEX),
        strides: operands(INDEX),
        static_offsets: attr(DenseI64),
        static_sizes: attr(DenseI64),
        static_strides: attr(DenseI64),
        result: result(RANKED_TENSOR.same_as("dest")),
    } [.traits(Traits::PURE).format(INSERTION).with(&ResultNames::Fields(&["inserted_slice"]))
        .with(&DestinationStyle("dest"))
        .with(&ReplacementSources(|ir, op| first_operand_if(ir, op, InsertSlice(op).only_adds_dims(ir))))
        .verify_form(verify_insertion)]

    ParallelInsertSlice = "tensor.parallel_insert_slice" {
        source: operand(RANKED_TENSOR),
        dest: operand(RANKED_TENSOR),
        offsets: operands(INDEX),
        sizes: operands(INDEX),
        strides: operands(INDEX),
        static_offsets: attr(DenseI64),
        static_sizes: attr(DenseI64),
        static_strides: attr(DenseI64),
    } [.format(INSERTION).with(&crate::scf::ParallelUpdate("dest")).verify(|ir, op| {
        let is_placed = ir.parent_op(op).is_some_and(|parent| ir.is::<crate::scf::InParallel>(parent));
        require!(is_placed, ir, op, "expected to be directly inside 'scf.forall.in_parallel'");
        verify_insertion(ir, op)
    })]
}

fn verify_extraction(ir: &Ir, op: OpId) -> Result {
    Slice::verify(ir, op, ir.ty(ir.operands(op)[0]), ir.ty(ir.results(op)[0]))
}

fn verify_insertion(ir: &Ir, op: OpId) -> Result {
    Slice::verify(ir, op, ir.ty(ir.operands(op)[1]), ir.ty(ir.operands(op)[0]))
}

fn first_operand_if(ir: &Ir, op: OpId, condition: bool) -> smallvec::SmallVec<[ValueId; 2]> {
    ir.operands(op)[..usize::from(condition)].into()
}

/// Whether `size` is known to be that of dimension `dim` of `tensor`.
fn is_size_of(ir: &Ir, size: Index, tensor: ValueId, dim: usize) -> bool {
    let extent = ir.ty(tensor).shape()[dim];
    let reads_it = |read: Dim| read.source(ir) == tensor && read.constant_dim(ir) == Some(dim);
    let is_allocated_with = |empty: super::Empty| empty.sizes(ir)[dim] == size;
    (extent != DYNAMIC && size.is(ir, extent))
        || size.as_value().and_then(|size| ir.defined_by(size)).is_some_and(reads_it)
        || ir.defined_by(tensor).is_some_and(is_allocated_with)
}

fn covers(ir: &Ir, op: OpId, tensor: ValueId) -> bool {
    Slice::of(ir, op).sizes.into_iter().enumerate().all(|(dim, size)| is_size_of(ir, size, tensor, dim))
}

impl super::Empty {
    pub fn new(rewriter: &mut Rewriter, sizes: &[Index], element: Type) -> Self {
        let ty = Type::tensor(&Index::statics(sizes), element);
        Self::build().dynamic_sizes(&Index::values(sizes)).result(ty).create(rewriter)
    }

    pub fn sizes(self, ir: &Ir) -> Vec<Index> {
        Index::join(ir.ty(self.result(ir)).shape(), self.dynamic_sizes(ir))
    }
}

impl ExtractSlice {
    /// Keeps every dimension.
    pub fn new(rewriter: &mut Rewriter, source: ValueId, slice: &Slice) -> Self {
        let ty = rewriter.ty(source).with_shape(&slice.shape());
        Self::of_type(rewriter, ty, source, slice)
    }

    pub fn of_type(rewriter: &mut Rewriter, ty: Type, source: ValueId, slice: &Slice) -> Self {
        let mut builder = Self::build().source(source);
        slice.store(&mut builder.0);
        builder.result(ty).create(rewriter)
    }

    /// Which dimensions of the source the result lacks.
    pub fn dropped_dims(self, ir: &Ir) -> Vec<bool> {
        dropped_dims(self.static_sizes(ir), ir.ty(self.result(ir)).shape())
    }

    /// Whether the result has all of the source's elements.
    fn only_drops_dims(self, ir: &Ir) -> bool {
        covers(ir, self.0, self.source(ir))
    }
}

/// Makes either op that inserts a slice: their first fields are the source and the destination.
fn create_insertion(rewriter: &mut Rewriter, def: &'static OpDef, tensors: [ValueId; 2], slice: &Slice) -> OpId {
    let mut state = OpState::new(def, rewriter.new_loc);
    tensors.into_iter().enumerate().for_each(|(field, tensor)| state.set_operands(field, &[tensor]));
    slice.store(&mut state);
    state.create(rewriter).expect("the result of an insertion has the type of its destination")
}

impl InsertSlice {
    pub fn new(rewriter: &mut Rewriter, source: ValueId, dest: ValueId, slice: &Slice) -> Self {
        Self(create_insertion(rewriter, Self::def(), [source, dest], slice))
    }

    /// Which dimensions of the destination the source lacks.
    pub fn dropped_dims(self, ir: &Ir) -> Vec<bool> {
        dropped_dims(self.static_sizes(ir), ir.ty(self.source(ir)).shape())
    }

    /// Whether the source overwrites all of the destination.
    pub fn only_adds_dims(self, ir: &Ir) -> bool {
        covers(ir, self.0, self.dest(ir))
    }
}

impl ParallelInsertSlice {
    pub fn new(rewriter: &mut Rewriter, source: ValueId, dest: ValueId, slice: &Slice) -> Self {
        Self(create_insertion(rewriter, Self::def(), [source, dest], slice))
    }
}
