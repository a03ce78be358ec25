//! Turns each op on tensors into its counterpart on buffers, once every operand may be used in place.
//!
//! It goes through the ops in order, and puts each buffer in the place of its tensor at once. So an op that is still to
//! be converted already has buffers for operands, while its results are tensors yet.

use handhold_dialects::bufferization::{AllocTensor, MaterializeInDestination, ToBuffer, ToTensor};
use handhold_dialects::common::Slice;
use handhold_dialects::linalg::{CopyOp, create_named};
use handhold_dialects::{memref, tensor};
use handhold_ir::{
    Attr, BlockId, DYNAMIC, Dict, Ir, NewOp, Op, OpId, Point, Result, Rewriter, Traits, Type, Use, ValueId, require,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::behaviour::is_bufferizable;
use super::{Options, has_tensors};
use crate::build::Build;
use crate::edit::{parts_as, with_result_types};

const ALIGNMENT: i64 = 64;

pub(super) struct Converter<'a> {
    pub(super) options: &'a Options,
    /// The global that holds each constant, by symbol table.
    globals: FxHashMap<(OpId, Attr), OpId>,
    /// The functions that converted calls rely on the signature of.
    /// One that is not converted yet must keep general results.
    pub(super) called_early: FxHashSet<OpId>,
    bridges: FxHashSet<OpId>,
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

fn allocate(rewriter: &mut Rewriter, ty: Type, sizes: &[ValueId]) -> ValueId {
    memref::Alloc::build().dynamic_sizes(sizes).alignment(Some(ALIGNMENT)).result(ty).create(rewriter).result(rewriter)
}

/// The view of `buffer` by the slice of `op`, with the dimensions of `shape`.
fn subview(rewriter: &mut Rewriter, op: OpId, buffer: ValueId, shape: &[i64]) -> Result<ValueId> {
    let view = crate::memref::subview(rewriter, buffer, &Slice::of(rewriter, op), shape);
    view.ok_or_else(|| rewriter.op_error(op, "takes a slice of a buffer without strides"))
}

/// Makes the op called `name` from the operands and attributes of `op`.
fn counterpart(rewriter: &mut Rewriter, op: OpId, name: &str, types: &[Type]) -> Vec<ValueId> {
    let new = rewriter.create(NewOp { result_types: types.into(), ..parts_as(rewriter, op, name) });
    rewriter.results(new).to_vec()
}

impl<'a> Converter<'a> {
    pub(super) fn new(options: &'a Options) -> Self {
        Converter {
            options,
            globals: FxHashMap::default(),
            called_early: FxHashSet::default(),
            bridges: FxHashSet::default(),
        }
    }

    pub(super) fn convert_scope(&mut self, rewriter: &mut Rewriter, scope: OpId) -> Result {
        let converted = rewriter.pre_order(scope).into_iter().filter(|&op| is_bufferizable(rewriter, op, self.options));
        let defined = |op: OpId| {
            rewriter.results(op).iter().chain(rewriter.child_blocks(op).flat_map(|block| rewriter.arguments(block)))
        };
        for tensor in
            converted.flat_map(defined).copied().filter(|&value| rewriter.ty(value).is_tensor()).collect::<Vec<_>>()
        {
            self.bridge_to_staying_users(rewriter, tensor);
        }
        self.convert_op(rewriter, scope)
    }

    /// Has the users that stay on tensors read `tensor` through a `to_tensor`, whose operand will become its buffer.
    fn bridge_to_staying_users(&mut self, rewriter: &mut Rewriter, tensor: ValueId) {
        let stays = |ir: &Ir, at: Use| !is_bufferizable(ir, at.op, self.options);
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

    pub(super) fn convert_regions(&mut self, rewriter: &mut Rewriter, op: OpId) -> Result {
        let has_buffers = is_bufferizable(rewriter, op, self.options);
        rewriter.regions(op).to_vec().into_iter().try_for_each(|region| match *rewriter.blocks(region) {
            [] => Ok(()),
            [block] => self.convert_block(rewriter, block),
            _ => self.convert_blocks(rewriter, op, region, has_buffers),
        })
    }

    /// Gives the op a buffer for each operand that no converted op defines.
    fn take_buffers(&self, rewriter: &mut Rewriter, op: OpId) {
        for (index, tensor) in rewriter.operands(op).to_vec().into_iter().enumerate() {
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
        if !is_bufferizable(rewriter, op, self.options) || is_bridge {
            return self.convert_regions(rewriter, op);
        }
        let gives_tensors = rewriter.results(op).iter().any(|&result| rewriter.ty(result).is_tensor());
        rewriter.focus(op);
        if has_tensors(rewriter, op) {
            self.take_buffers(rewriter, op);
        }
        match rewriter.def(op).dialect() {
            "func" => return self.convert_function_op(rewriter, op),
            "scf" | "vector" if gives_tensors && !rewriter.regions(op).is_empty() => {
                return self.convert_control_flow(rewriter, op);
            }
            "tensor" | "bufferization" => {}
            _ => self.convert_regions(rewriter, op)?,
        }
        rewriter.focus(op);
        let values = match rewriter.def(op).dialect() {
            "tensor" => self.convert_tensor_op(rewriter, op)?,
            "bufferization" if !matches!(rewriter.name(op), "bufferization.clone" | "bufferization.dealloc") => {
                self.convert_bridge(rewriter, op)?
            }
            "arith" if gives_tensors => self.convert_arith_op(rewriter, op)?,
            _ if gives_tensors => {
                let buffers = if rewriter.is_destination_style(op) {
                    rewriter.inits(op)
                } else {
                    rewriter.field_values(op, "base")
                }
                .to_vec();
                with_result_types(rewriter, op, &[]);
                buffers
            }
            _ => return Ok(()),
        };
        rewriter.replace_op(op, &values);
        Ok(())
    }

    pub(super) fn copy(&self, rewriter: &mut Rewriter, source: ValueId, target: ValueId) -> Result {
        if self.options.linalg_copies {
            return create_named(rewriter, CopyOp::def(), &[source], target, Dict::EMPTY).map(drop);
        }
        memref::Copy::build().source(source).target(target).create(rewriter);
        Ok(())
    }

    /// A copy of `buffer` in a new allocation of type `ty`.
    pub(super) fn reallocate(&self, rewriter: &mut Rewriter, buffer: ValueId, ty: Type) -> Result<ValueId> {
        let size = |dim: usize| rewriter.dim_op(buffer, dim);
        let sizes: Vec<ValueId> = (0..ty.rank()).filter(|&dim| ty.shape()[dim] == DYNAMIC).map(size).collect();
        let copy = allocate(rewriter, ty, &sizes);
        self.copy(rewriter, buffer, copy).map(|()| copy)
    }

    fn convert_bridge(&self, rewriter: &mut Rewriter, op: OpId) -> Result<Vec<ValueId>> {
        let operands = rewriter.operands(op).to_vec();
        Ok(match rewriter.name(op) {
            "bufferization.alloc_tensor" if rewriter.is_unused(op) => Vec::new(),
            "bufferization.alloc_tensor" => {
                let (this, source) = (AllocTensor(op), AllocTensor(op).copy(rewriter));
                let space =
                    this.memory_space(rewriter).or(source.and_then(|source| rewriter.ty(source).memory_space()));
                let ty = contiguous(rewriter.ty(this.result(rewriter)), space);
                vec![match source {
                    Some(source) => self.reallocate(rewriter, source, ty)?,
                    None => allocate(rewriter, ty, &this.dynamic_sizes(rewriter).to_vec()),
                }]
            }
            "bufferization.materialize_in_destination" => {
                self.copy(rewriter, operands[0], operands[1])?;
                MaterializeInDestination(op).result(rewriter).map(|_| operands[1]).into_iter().collect()
            }
            "bufferization.to_buffer" => {
                vec![self.convert_layout(rewriter, op, operands[0], rewriter.ty(ToBuffer(op).result(rewriter)))?]
            }
            "bufferization.dealloc_tensor" => counterpart(rewriter, op, "memref.dealloc", &[]),
            _ => operands,
        })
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
        let only_forgets = |((own, own_offset), (wanted, offset)): ((Vec<i64>, i64), (Vec<i64>, i64))| {
            own.into_iter()
                .zip(wanted)
                .chain([(own_offset, offset)])
                .all(|(own, wanted)| own == wanted || wanted == DYNAMIC)
        };
        let is_sure = !from.is_ranked()
            || !ty.is_ranked()
            || from.strides_and_offset().zip(ty.strides_and_offset()).is_some_and(only_forgets);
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

    fn convert_tensor_op(&self, rewriter: &mut Rewriter, op: OpId) -> Result<Vec<ValueId>> {
        let (operands, types) = (rewriter.operands(op).to_vec(), rewriter.types(rewriter.results(op)));
        let (first, own) = (rewriter.ty(operands[0]), types.first().copied().unwrap_or_else(Type::none));
        let fresh = |ty: Type| contiguous(ty, first.memory_space());
        Ok(match rewriter.name(op) {
            "tensor.dim" => counterpart(rewriter, op, "memref.dim", &types),
            "tensor.rank" => counterpart(rewriter, op, "memref.rank", &types),
            "tensor.extract" => counterpart(rewriter, op, "memref.load", &types),
            "tensor.insert" => [counterpart(rewriter, op, "memref.store", &[]), vec![operands[1]]].concat(),
            "tensor.extract_slice" => vec![subview(rewriter, op, operands[0], own.shape())?],
            "tensor.cast" if first.is_ranked() && own.is_ranked() => {
                vec![rewriter.cast_memref(operands[0], first.with_shape(own.shape()))]
            }
            "tensor.cast" => vec![rewriter.cast_memref(operands[0], with_any_layout(fresh(own)))],
            "tensor.insert_slice" | "tensor.parallel_insert_slice" => {
                if types.is_empty() {
                    rewriter.set_before(rewriter.parent_op(op).unwrap_or(op));
                }
                let target = subview(rewriter, op, operands[1], first.shape())?;
                self.copy(rewriter, operands[0], target)?;
                operands[1..=types.len()].to_vec()
            }
            "tensor.expand_shape" => {
                let ty = memref::expanded_type(first, own.shape(), &tensor::ExpandShape(op).reassociation(rewriter));
                let ty = ty.ok_or_else(|| rewriter.op_error(op, "expands a buffer without strides"))?;
                counterpart(rewriter, op, "memref.expand_shape", &[ty])
            }
            _ => {
                let groups =
                    rewriter.cast::<tensor::CollapseShape>(op).map(|collapse| collapse.reassociation(rewriter));
                let view_type = groups.as_ref().map_or(first.layout().is_none().then(|| fresh(own)), |groups| {
                    memref::collapsed_type(first, groups, true)
                });
                if view_type.is_none() {
                    let copy = self.reallocate(rewriter, operands[0], fresh(first))?;
                    rewriter.set_operand(Use::new(op, 0), copy);
                }
                counterpart(
                    rewriter,
                    op,
                    &rewriter.name(op).replace("tensor", "memref"),
                    &[view_type.unwrap_or(fresh(own))],
                )
            }
        })
    }

    fn convert_arith_op(&mut self, rewriter: &mut Rewriter, op: OpId) -> Result<Vec<ValueId>> {
        let (operands, own) = (rewriter.operands(op).to_vec(), rewriter.ty(rewriter.results(op)[0]));
        if let Some(value) = rewriter.attr(op, "value").filter(|_| rewriter.has(op, Traits::CONSTANT)) {
            let plain =
                |dense: &handhold_ir::attributes::Dense| dense.reshaped(Type::tensor(own.shape(), own.element()));
            let value = value.as_dense().filter(|_| own.encoding().is_some()).map_or(value, plain);
            let global = self.global_for(rewriter, op, value, contiguous(own, None))?;
            return Ok(vec![
                memref::GetGlobal::build()
                    .name(global.sym_name(rewriter))
                    .result(global.ty(rewriter))
                    .create(rewriter)
                    .result(rewriter),
            ]);
        }
        let ty = match operands[..] {
            [condition, yes, no] => {
                require!(!rewriter.ty(condition).is_shaped(), rewriter, op, "only i1 condition values are supported");
                let ty = if rewriter.ty(yes) == rewriter.ty(no) {
                    rewriter.ty(yes)
                } else {
                    with_any_layout(rewriter.ty(yes))
                };
                let choices = [condition, rewriter.cast_memref(yes, ty), rewriter.cast_memref(no, ty)];
                rewriter.set_operands(op, &choices);
                ty
            }
            _ => rewriter.ty(operands[0]).with_element(own.element()),
        };
        Ok(counterpart(rewriter, op, rewriter.name(op), &[ty]))
    }

    fn global_for(&mut self, rewriter: &mut Rewriter, user: OpId, value: Attr, ty: Type) -> Result<memref::Global> {
        let table = rewriter
            .nearest_symbol_table(user)
            .ok_or_else(|| rewriter.op_error(user, "is in no module that could hold its value"))?;
        if let Some(&known) = self.globals.get(&(table, value)).filter(|&&known| rewriter.contains_op(known)) {
            return Ok(memref::Global(known));
        }
        let sizes: Vec<String> = ty.shape().iter().map(i64::to_string).collect();
        let name =
            rewriter.unique_symbol_name(table, &format!("__constant_{}x{}", sizes.join("x"), ty.element()), &mut 0);
        let builder = memref::Global::build()
            .sym_name(&name)
            .sym_visibility(Some("private"))
            .ty(ty)
            .initial_value(Some(value))
            .constant(true);
        let start: Point = rewriter.block_start(rewriter.body(table));
        let global = rewriter.at(start, |rewriter| builder.alignment(Some(ALIGNMENT)).create(rewriter));
        self.globals.insert((table, value), global.0);
        Ok(global)
    }
}
