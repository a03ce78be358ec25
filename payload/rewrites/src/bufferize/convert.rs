//! Turns each op on tensors into its counterpart on buffers, once every operand may be used in place.
//!
//! It goes through the ops in order, and puts each buffer in the place of its tensor at once. So an op that is still to
//! be converted already has buffers for operands, while its results are tensors yet.

use handhold_dialects::bufferization::{ToBuffer, ToTensor};
use handhold_dialects::memref;
use handhold_ir::{Attr, BlockId, DYNAMIC, Ir, NewOp, Op, OpId, Result, Rewriter, Type, Use, ValueId, require};
use rustc_hash::{FxHashMap, FxHashSet};

use super::interface::updated_operands;
use super::{Options, has_tensors};
use crate::build::{Build, dynamic_dims};
use crate::edit::{parts_as, with_result_types};
use crate::memref::only_forgets_layout;

pub(super) const ALIGNMENT: i64 = 64;

/// What the conversion of one op shares with that of the others.
pub struct Converter<'a> {
    pub(super) options: &'a Options,
    /// The global that holds each constant, by symbol table.
    pub(super) globals: FxHashMap<(OpId, Attr), OpId>,
    /// The functions that converted calls rely on the signature of.
    /// One that is not converted yet must keep general results.
    pub(super) called_early: FxHashSet<OpId>,
    /// The carried values that were found to need any layout. A loop that starts over does not find them out again.
    pub(super) widened: FxHashSet<ValueId>,
    /// The `to_tensor` ops that were made for users which stay on tensors.
    bridges: FxHashSet<OpId>,
    /// An op whose body stays on tensors, since no analysis has shown that it may work in place.
    pub(super) keeps_body: Option<OpId>,
}

/// A buffer with the sizes and elements of `ty`, in its memory space if it has one, that may have any layout.
pub(super) fn with_any_layout(ty: Type) -> Type {
    let layout = Attr::strided(&vec![DYNAMIC; ty.rank()], DYNAMIC);
    if ty.is_ranked() {
        Type::memref_with(ty.shape(), ty.element(), Some(layout), ty.memory_space())
    } else {
        contiguous(ty, ty.memory_space())
    }
}

pub(super) fn contiguous(ty: Type, space: Option<Attr>) -> Type {
    if ty.is_ranked() {
        Type::memref_with(ty.shape(), ty.element(), None, space)
    } else {
        Type::unranked_memref(ty.element(), space)
    }
}

pub(super) fn allocate(rewriter: &mut Rewriter, ty: Type, sizes: &[ValueId]) -> ValueId {
    memref::Alloc::build().dynamic_sizes(sizes).alignment(Some(ALIGNMENT)).result(ty).create(rewriter).result(rewriter)
}

pub(super) fn gives_tensors(ir: &Ir, op: OpId) -> bool {
    ir.results(op).iter().any(|&result| ir.ty(result).is_tensor())
}

/// Makes a `New` from the operands and attributes of `op`, and gives its results.
pub(super) fn counterpart<New: Op>(rewriter: &mut Rewriter, op: OpId, types: &[Type]) -> Vec<ValueId> {
    let new = rewriter.create(NewOp { result_types: types.into(), ..parts_as(rewriter, op, New::def()) });
    rewriter.results(new).to_vec()
}

/// Replaces `op` by a copy with these result types, so that its handles are told.
pub(super) fn retype(rewriter: &mut Rewriter, op: OpId, types: &[Type]) {
    let new = with_result_types(rewriter, op, types);
    rewriter.replace_op_with(op, new);
}

impl<'a> Converter<'a> {
    pub(super) fn new(options: &'a Options) -> Self {
        Converter {
            options,
            globals: FxHashMap::default(),
            called_early: FxHashSet::default(),
            widened: FxHashSet::default(),
            bridges: FxHashSet::default(),
            keeps_body: None,
        }
    }

    pub(super) fn convert_scope(&mut self, rewriter: &mut Rewriter, scope: OpId) -> Result {
        let converted = rewriter.pre_order(scope).into_iter().filter(|&op| self.options.converts(rewriter, op));
        let values = converted.flat_map(|op| rewriter.values_owned_by(op));
        for tensor in Vec::from_iter(values.filter(|&value| rewriter.ty(value).is_tensor())) {
            self.bridge_to_staying_users(rewriter, tensor);
        }
        self.convert_op(rewriter, scope)
    }

    /// Has the users that stay on tensors read `tensor` through a `to_tensor`, whose operand will become its buffer.
    fn bridge_to_staying_users(&mut self, rewriter: &mut Rewriter, tensor: ValueId) {
        let stays = |ir: &Ir, at: Use| !self.options.converts(ir, at.op);
        if rewriter.uses(tensor).any(|at| stays(rewriter, at)) {
            rewriter.new_loc = rewriter.value_loc(tensor);
            rewriter.set_after_value(tensor);
            let original = rewriter
                .defined_by::<ToTensor>(tensor)
                .map_or_else(ToTensor::build, |original| original.edit(rewriter));
            let bridge = original.buffer(tensor).result(rewriter.ty(tensor)).create(rewriter);
            let result = bridge.result(rewriter);
            rewriter.replace_uses_if(tensor, result, stays);
            self.bridges.insert(bridge.0);
        }
    }

    pub(super) fn convert_block(&mut self, rewriter: &mut Rewriter, block: BlockId) -> Result {
        rewriter
            .ops_in(block)
            .collect::<Vec<_>>()
            .into_iter()
            .try_for_each(|op| handhold_ir::recurse(|| self.convert_op(rewriter, op)))
    }

    /// Converts the ops that `op` holds.
    pub fn convert_regions(&mut self, rewriter: &mut Rewriter, op: OpId) -> Result {
        if self.keeps_body == Some(op) {
            return Ok(());
        }
        rewriter.regions(op).to_vec().into_iter().try_for_each(|region| match *rewriter.blocks(region) {
            [] => Ok(()),
            [block] => self.convert_block(rewriter, block),
            _ => self.convert_blocks(rewriter, op, region),
        })
    }

    /// Gives the op a buffer for each operand that no converted op defines.
    fn take_buffers(&self, rewriter: &mut Rewriter, op: OpId) {
        for index in 0..rewriter.operands(op).len() {
            let tensor = rewriter.operands(op)[index];
            if rewriter.ty(tensor).is_tensor() {
                rewriter.set_after_value(tensor);
                let buffer = ToBuffer::build()
                    .tensor(tensor)
                    .result(with_any_layout(rewriter.ty(tensor)))
                    .create(rewriter)
                    .result(rewriter);
                rewriter.set_operand(Use::new(op, index), buffer);
            }
        }
        rewriter.set_before(op);
    }

    pub(super) fn convert_op(&mut self, rewriter: &mut Rewriter, op: OpId) -> Result {
        let is_bridge = self.bridges.contains(&op) || rewriter.is::<ToBuffer>(op) && has_tensors(rewriter, op);
        let Some(behaviour) = self.options.conversion(rewriter, op).filter(|_| !is_bridge) else {
            return self.convert_regions(rewriter, op);
        };
        rewriter.focus(op);
        self.take_buffers(rewriter, op);
        (behaviour.convert)(self, rewriter, op)
    }

    /// Converts an op that updates buffers where it would give their tensors anew.
    pub(super) fn drop_tensor_results(&mut self, rewriter: &mut Rewriter, op: OpId) -> Result {
        self.convert_regions(rewriter, op)?;
        if gives_tensors(rewriter, op) {
            let buffers = rewriter.operands(op)[updated_operands(rewriter, op)].to_vec();
            rewriter.focus(op);
            with_result_types(rewriter, op, &[]);
            rewriter.replace_op(op, &buffers);
        }
        Ok(())
    }

    /// Copies between buffers, by the op that the options choose.
    pub fn copy(&self, rewriter: &mut Rewriter, source: ValueId, target: ValueId) -> Result {
        if self.options.linalg_copies {
            return crate::linalg::copy(rewriter, source, target).map(drop);
        }
        memref::Copy::build().source(source).target(target).create(rewriter);
        Ok(())
    }

    /// A copy of `buffer` in a new allocation of type `ty`.
    pub(super) fn reallocate(&self, rewriter: &mut Rewriter, buffer: ValueId, ty: Type) -> Result<ValueId> {
        let sizes: Vec<ValueId> = dynamic_dims(ty).map(|dim| rewriter.dim_op(buffer, dim)).collect();
        let copy = allocate(rewriter, ty, &sizes);
        self.copy(rewriter, buffer, copy).map(|()| copy)
    }

    /// `buffer` as a `ty`: by a cast if that cannot fail, or else by a copy.
    pub(super) fn convert_layout(
        &self,
        rewriter: &mut Rewriter,
        user: OpId,
        buffer: ValueId,
        ty: Type,
    ) -> Result<ValueId> {
        let from = rewriter.ty(buffer);
        let is_sure = !from.is_ranked() || !ty.is_ranked() || only_forgets_layout(from, ty);
        if from == ty || (is_sure && memref::cast_is_valid(from, ty)) {
            return Ok(rewriter.cast_memref(buffer, ty));
        }
        require!(
            ty.is_ranked() && ty.layout().is_none_or(|_| ty.has_static_shape()),
            rewriter,
            user,
            "cannot be given a buffer of type '{from}' as a '{ty}'"
        );
        self.reallocate(rewriter, buffer, ty)
    }
}
