//! What each op does with the buffer of a tensor operand, if it gets that very buffer.

use handhold_dialects::bufferization::{AllocTensor, ToBuffer, ToTensor};
use handhold_dialects::common::Slice;
use handhold_dialects::linalg::Structured;
use handhold_dialects::scf::{For, Forall};
use handhold_dialects::vector::TransferWrite;
use handhold_ir::{Attr, Ir, OpId, Traits, Use, ValueId};
use smallvec::SmallVec;

use super::Options;
use super::analysis::Analysis;

/// A value that may share an operand's buffer.
#[derive(Clone, Copy, Debug)]
pub(super) struct Alias {
    pub(super) value: ValueId,
    /// It is that whole buffer, not a part of it.
    pub(super) is_equivalent: bool,
    /// It does share it, and is not one choice of several.
    pub(super) is_definite: bool,
}

pub(super) type Aliases = SmallVec<[Alias; 1]>;

pub(super) fn is_bufferizable(ir: &Ir, op: OpId, options: &Options) -> bool {
    let name = ir.name(op);
    match ir.def(op).dialect() {
        "tensor" => !matches!(name, "tensor.bitcast" | "tensor.gather" | "tensor.scatter"),
        "linalg" => Structured::of(ir, op).is_some() || name == "linalg.softmax",
        "arith" => matches!(name, "arith.constant" | "arith.index_cast" | "arith.select"),
        "scf" => !matches!(name, "scf.parallel" | "scf.reduce" | "scf.reduce.return"),
        "vector" => matches!(
            name,
            "vector.transfer_read" | "vector.transfer_write" | "vector.gather" | "vector.mask" | "vector.yield"
        ),
        "bufferization" => true,
        "cf" => is_branch(ir, op) && ir.parent_op(op).is_some_and(|parent| is_bufferizable(ir, parent, options)),
        "func" => options.boundaries.is_some() && matches!(name, "func.func" | "func.call" | "func.return"),
        _ => false,
    }
}

pub(super) fn is_branch(ir: &Ir, op: OpId) -> bool {
    !ir.successors(op).is_empty() && ir.def(op).dialect() == "cf"
}

/// The block argument that a branch passes its operand to.
fn receiver(ir: &Ir, at: Use) -> Option<&ValueId> {
    let arguments = ir.successors(at.op).iter().rev().flat_map(|&block| ir.arguments(block).iter().rev());
    arguments.into_iter().nth(ir.operands(at.op).len() - 1 - at.index())
}

/// Whether the op's results are what the terminators of its regions yield, once.
pub(super) fn yields_results(ir: &Ir, op: OpId) -> bool {
    matches!(ir.name(op), "scf.if" | "scf.index_switch" | "scf.execute_region" | "vector.mask")
}

/// Whether the body of `op` may run more than once.
pub(super) fn repeats(ir: &Ir, op: OpId) -> bool {
    let Some(forall) = ir.cast::<Forall>(op) else { return ir.is_loop(op) && ir.def(op).dialect() == "scf" };
    let [lower, upper, step] = forall.bounds(ir);
    let runs_once =
        |dim: usize| Some(lower[dim].constant(ir)?.saturating_add(step[dim].constant(ir)?) >= upper[dim].constant(ir)?);
    !(0..lower.len()).all(|dim| runs_once(dim) == Some(true))
}

fn overwrites_all(ir: &Ir, write: TransferWrite) -> bool {
    let (tensor, vector) = (ir.ty(write.base(ir)), ir.ty(write.vector(ir)));
    tensor.has_static_shape()
        && write.mask(ir).is_none()
        && write.permutation_map(ir).is_identity()
        && ir.parent_op(write.0).is_none_or(|parent| ir.name(parent) != "vector.mask")
        && write.indices(ir).iter().all(|&index| ir.constant_int(index) == Some(0))
        && tensor.shape().iter().zip(vector.shape()).all(|(size, lanes)| size <= lanes)
}

impl Analysis<'_> {
    pub(super) fn is_known(&self, op: OpId) -> bool {
        is_bufferizable(self.ir, op, self.options) || is_branch(self.ir, op)
    }

    pub(super) fn reads(&self, at: Use) -> bool {
        let (ir, op) = (self.ir, at.op);
        if let Some(structured) = Structured::of(ir, op) {
            return structured.reads_operand(ir, at.index());
        }
        match (ir.name(op), at.index()) {
            _ if !self.is_known(op) => true,
            _ if is_branch(ir, op) => false,
            ("tensor.cast" | "tensor.expand_shape" | "tensor.extract_slice" | "tensor.dim" | "tensor.rank", _) => false,
            ("arith.index_cast" | "arith.select" | "bufferization.dealloc_tensor", _) => false,
            ("linalg.softmax" | "bufferization.materialize_in_destination" | "tensor.parallel_insert_slice", index) => {
                index == 0
            }
            ("tensor.insert_slice", 1) => !Slice::of(ir, op).is_whole(ir, ir.ty(ir.operand(at)).shape()),
            ("vector.transfer_write", _) => !overwrites_all(ir, TransferWrite(op)),
            ("scf.for", index) => {
                For(op).trip_count(ir).is_none_or(|trips| trips == 0) || self.is_read(For(op).iter_args(ir)[index - 3])
            }
            ("func.call", index) => {
                self.summaries.of_callee(ir, op).is_none_or(|callee| callee.arguments[index].is_read)
            }
            _ => true,
        }
    }

    pub(super) fn writes(&self, at: Use) -> bool {
        let (ir, op) = (self.ir, at.op);
        match ir.name(op) {
            _ if !self.is_known(op) => true,
            "tensor.parallel_insert_slice" | "bufferization.materialize_in_destination" => at.index() == 1,
            "vector.transfer_write" | "scf.for" | "scf.while" => true,
            "bufferization.to_buffer" => !ToBuffer(op).read_only(ir),
            "func.call" => {
                self.summaries.of_callee(ir, op).is_none_or(|callee| callee.arguments[at.index()].is_written)
            }
            _ => ir.init_range(op).contains(&at.index()),
        }
    }

    pub(super) fn must_be_in_place(&self, at: Use) -> bool {
        let name = self.ir.name(at.op);
        matches!(name, "scf.yield" | "scf.condition" | "vector.yield" | "bufferization.to_buffer")
            || (name == "bufferization.materialize_in_destination" && at.index() == 1)
    }

    pub(super) fn aliases(&self, at: Use) -> Aliases {
        let (ir, op, index) = (self.ir, at.op, at.index());
        let alias = |value: Option<&ValueId>, is_equivalent, is_definite| {
            value.map(|&value| Alias { value, is_equivalent, is_definite }).into_iter().collect()
        };
        let (first, any) =
            (ir.results(op).first(), || ir.results(op).iter().filter(|&&result| ir.ty(result).is_tensor()));
        let may_alias = |&value: &ValueId| Alias { value, is_equivalent: false, is_definite: false };
        match ir.name(op) {
            _ if !self.is_known(op) => any().map(may_alias).collect(),
            _ if is_branch(ir, op) => alias(receiver(ir, at), true, false),
            "tensor.extract_slice" => alias(first, false, true),
            "tensor.cast"
            | "tensor.expand_shape"
            | "tensor.collapse_shape"
            | "arith.index_cast"
            | "vector.transfer_write" => alias(first, true, true),
            "tensor.reshape" => alias(first.filter(|_| index == 0), true, true),
            "bufferization.materialize_in_destination" => alias(first.filter(|_| index == 1), true, true),
            "arith.select" => alias(first, true, false),
            "scf.for" | "scf.while" => {
                let number = index - ir.loop_inits(op).start;
                let result = ir.results(op).get(number).filter(|&&result| ir.ty(result) == ir.ty(ir.operand(at)));
                alias(result, self.keeps_its_buffer(op, number), self.keeps_its_buffer(op, number))
            }
            "scf.yield" | "vector.yield" => match ir.parent_op(op).filter(|&parent| yields_results(ir, parent)) {
                Some(parent) => alias(
                    ir.results(parent).get(index),
                    true,
                    ir.regions(parent).len() == 1 && ir.child_blocks(parent).count() == 1,
                ),
                None => Aliases::new(),
            },
            "func.call" => match self.summaries.of_callee(ir, op) {
                Some(callee) => {
                    let returned = |&(number, is_equivalent): &(usize, bool)| Alias {
                        value: ir.results(op)[number],
                        is_equivalent,
                        is_definite: is_equivalent,
                    };
                    callee.arguments[index].returned_as.iter().map(returned).collect()
                }
                None => any().map(may_alias).collect(),
            },
            _ => alias(
                index
                    .checked_sub(ir.init_range(op).start)
                    .filter(|&number| number < ir.inits(op).len())
                    .and_then(|number| ir.results(op).get(number)),
                true,
                true,
            ),
        }
    }

    /// Whether every iteration of the loop hands on, as its value `number`, the buffer that it got.
    pub(super) fn keeps_its_buffer(&self, op: OpId, number: usize) -> bool {
        let ir = self.ir;
        ir.child_blocks(op).all(|block| {
            let (Some(end), arguments) = (ir.last_op(block), ir.arguments(block)) else { return false };
            let given = arguments.get(number + usize::from(ir.is::<For>(op)));
            let handed_on = ir.operands(end).get(number + usize::from(ir.name(end) == "scf.condition"));
            given.zip(handed_on).is_some_and(|(&given, &handed_on)| self.are_equivalent(given, handed_on))
        })
    }

    /// The operands whose buffer `value` may share.
    pub(super) fn aliased_operands(&self, value: ValueId) -> SmallVec<[(Use, Alias); 2]> {
        let (ir, Some(op)) = (self.ir, self.ir.defining_op(value)) else { return SmallVec::new() };
        let ends = ir.child_blocks(op).filter(|_| yields_results(ir, op)).filter_map(|block| ir.last_op(block));
        let uses = ends.chain([op]).flat_map(|user| self.tensor_operands(user));
        uses.filter_map(|at| Some((at, self.aliases(at).into_iter().find(|alias| alias.value == value)?))).collect()
    }

    pub(super) fn tensor_operands(&self, op: OpId) -> impl Iterator<Item = Use> {
        (0..self.ir.operands(op).len())
            .map(move |index| Use::new(op, index))
            .filter(|&at| self.ir.ty(self.ir.operand(at)).is_tensor())
    }

    pub(super) fn is_writable(&self, value: ValueId) -> bool {
        let (ir, Some(op)) = (self.ir, self.ir.value_owner(value).filter(|&op| self.is_known(op))) else {
            return false;
        };
        match ir.name(op) {
            "bufferization.to_tensor" => ToTensor(op).writable(ir),
            "func.func" => super::functions::argument_attr(ir, op, value, "bufferization.writable")
                .and_then(Attr::as_bool)
                .unwrap_or(true),
            _ => !ir.has(op, Traits::CONSTANT),
        }
    }

    /// Whether making `value` gives its elements their contents, as against passing them on or leaving them undefined.
    pub(super) fn is_definition(&self, value: ValueId) -> bool {
        let (ir, Some(op)) = (self.ir, self.ir.defining_op(value).filter(|&op| self.is_known(op))) else { return true };
        match ir.name(op) {
            "tensor.empty" => return false,
            "bufferization.alloc_tensor" => return AllocTensor(op).copy(ir).is_some(),
            _ => {}
        }
        let sources = self.aliased_operands(value);
        let is_written_inside =
            |inner: ValueId| ir.is_defined_inside(inner, op) && handhold_ir::recurse(|| self.is_definition(inner));
        let has_inner_definition = |at: Use| {
            at.op != op && self.origins(ir.operand(at), &is_written_inside).into_iter().any(|(_, found)| found)
        };
        sources.is_empty() || sources.iter().any(|&(at, _)| self.writes(at) || has_inner_definition(at))
    }
}
