//! The [`Bounds`] of the built-in ops.

use handhold_dialects::affine::{self, AppliedMap};
use handhold_dialects::common::{Index, Slice, result_type};
use handhold_dialects::{arith, memref, scf, tensor};
use handhold_ir::affine::BinaryOp;
use handhold_ir::{DYNAMIC, Ir, OpId, RegistryBuilder, ValueId, recurse};

use super::{Bounds, Facts, Term, same_shape_source};
use crate::shapes::given_sizes;

const DIM: Bounds = Bounds {
    value: |facts, op, _| {
        let &[source, dim] = facts.ir.operands(op) else { return None };
        Some(facts.size(source, facts.ir.constant_int(dim)?.try_into().ok()?))
    },
    ..Bounds::DEFAULT
};

const CAST: Bounds = Bounds {
    same_sizes_as: |ir, op, _| Some(ir.operands(op)[0]).filter(|&source| ir.ty(source).is_ranked()),
    ..Bounds::DEFAULT
};

const GIVEN_SIZES: Bounds =
    Bounds { size: |facts, op, dim| Some(facts.index(*given_sizes(facts.ir, op).get(dim)?)), ..Bounds::DEFAULT };

const SLICE: Bounds = Bounds { size: slice_size, ..Bounds::DEFAULT };

const SCF_LOOP: Bounds = Bounds { value: bound_scf_variable, ..Bounds::DEFAULT };

pub(crate) fn register(builder: &mut RegistryBuilder) {
    builder.attach::<affine::Apply>(&Bounds {
        value: |facts, op, _| facts.results(&AppliedMap::of(facts.ir, op)).pop(),
        ..Bounds::DEFAULT
    });
    builder.attach::<affine::Min>(&Bounds { value: bound_minimum, ..Bounds::DEFAULT });
    builder.attach::<affine::Max>(&Bounds { value: bound_maximum, ..Bounds::DEFAULT });
    builder.attach::<affine::For>(&Bounds { value: bound_affine_variable, ..Bounds::DEFAULT });
    builder.attach::<arith::AddI>(&Bounds {
        value: |facts, op, _| index_operands(facts, op).and_then(|[lhs, rhs]| lhs.plus(&rhs)),
        ..Bounds::DEFAULT
    });
    builder.attach::<arith::SubI>(&Bounds {
        value: |facts, op, _| index_operands(facts, op).and_then(|[lhs, rhs]| lhs.minus(&rhs)),
        ..Bounds::DEFAULT
    });
    builder.attach::<arith::MulI>(&Bounds {
        value: |facts, op, _| index_operands(facts, op).and_then(|[lhs, rhs]| facts.binary(BinaryOp::Mul, lhs, rhs)),
        ..Bounds::DEFAULT
    });
    builder.attach::<scf::For>(&Bounds { same_sizes_as: kept_shape_init, ..SCF_LOOP });
    builder.attach::<scf::Parallel>(&SCF_LOOP);
    builder.attach::<scf::Forall>(&Bounds {
        same_sizes_as: |ir, _, shaped| ir.tied_init(shaped).or_else(|| ir.loop_init_of(shaped)),
        ..SCF_LOOP
    });
    builder.attach::<tensor::Dim>(&DIM).attach::<memref::Dim>(&DIM);
    builder.attach::<tensor::Cast>(&CAST).attach::<memref::Cast>(&CAST);
    builder.attach::<tensor::Empty>(&GIVEN_SIZES).attach::<tensor::Generate>(&GIVEN_SIZES);
    builder.attach::<memref::Alloc>(&GIVEN_SIZES).attach::<memref::Alloca>(&GIVEN_SIZES);
    builder.attach::<tensor::ExtractSlice>(&SLICE).attach::<memref::SubView>(&SLICE);
    builder.attach::<tensor::Pad>(&Bounds { size: padded_size, ..Bounds::DEFAULT });
    builder.attach::<tensor::ExpandShape>(&Bounds {
        size: |facts, op, dim| Some(facts.index(*tensor::ExpandShape(op).sizes(facts.ir).get(dim)?)),
        ..Bounds::DEFAULT
    });
}

/// The two operands of `op`, unless they are integers, which wrap around.
fn index_operands(facts: &mut Facts, op: OpId) -> Option<[Term; 2]> {
    let ir = facts.ir;
    result_type(ir, op).is_index().then(|| [0, 1].map(|side| facts.index(ir.operands(op)[side])))
}

fn bound_minimum(facts: &mut Facts, op: OpId, minimum: ValueId) -> Option<Term> {
    let own = facts.index(minimum);
    facts.results(&AppliedMap::of(facts.ir, op)).iter().for_each(|choice| facts.assume(choice, &own, 0));
    None
}

fn bound_maximum(facts: &mut Facts, op: OpId, maximum: ValueId) -> Option<Term> {
    let own = facts.index(maximum);
    facts.results(&AppliedMap::of(facts.ir, op)).iter().for_each(|choice| facts.assume(&own, choice, 0));
    None
}

fn bound_affine_variable(facts: &mut Facts, _: OpId, variable: ValueId) -> Option<Term> {
    let ir = facts.ir;
    let (counted, own) = (affine::For::of_induction_var(ir, variable)?, facts.index(variable));
    let lower = facts.results(&AppliedMap::new(counted.lower_map(ir), counted.lower(ir)));
    let upper = facts.results(&AppliedMap::new(counted.upper_map(ir), counted.upper(ir)));
    lower.iter().for_each(|lower| facts.assume(&own, lower, 0));
    upper.iter().for_each(|upper| facts.assume(upper, &own, 1));
    None
}

/// With a constant step, the variable is its lower bound plus some number of steps.
fn bound_scf_variable(facts: &mut Facts, op: OpId, variable: ValueId) -> Option<Term> {
    let [lower, upper, step] = induction_range(facts.ir, op, variable)?.map(|bound| facts.index(bound));
    let own = facts.index(variable);
    facts.assume(&own, &lower, 0);
    facts.assume(&upper, &own, 1);
    let step = step.as_constant().filter(|&step| step > 1)?;
    lower.combine(1, &facts.fresh(None), step)
}

/// The lower bound, upper bound and step of the induction variable `value` of the `scf` loop `op`.
pub(crate) fn induction_range(ir: &Ir, op: OpId, value: ValueId) -> Option<[Index; 3]> {
    let position = ir.loop_arguments(op).0.iter().position(|&variable| variable == value)?;
    if let Some(forall) = ir.cast::<scf::Forall>(op) {
        return Some(forall.bounds(ir).map(|list| list[position]));
    }
    let is_signed_loop =
        ir.is::<scf::Parallel>(op) || ir.cast::<scf::For>(op).is_some_and(|sequential| !sequential.unsigned(ir));
    is_signed_loop.then(|| ["lower", "upper", "step"].map(|field| ir.field_values(op, field)[position].into()))
}

/// The init of what a `scf.for` carries or gives as `shaped`, if no iteration changes its sizes.
fn kept_shape_init(ir: &Ir, op: OpId, shaped: ValueId) -> Option<ValueId> {
    const LONGEST_HISTORY: usize = 1 << 12;
    let (this, carried) = (scf::For(op), scf::For(op).iter_args(ir));
    let number = ir.result_number(shaped).or_else(|| carried.iter().position(|&own| own == shaped))?;
    let earlier = |&value: &ValueId| ir.defining_op(value).and_then(|_| recurse(|| same_shape_source(ir, value)));
    let mut history = std::iter::successors(this.yielded(ir).get(number).copied(), earlier).take(LONGEST_HISTORY);
    history.any(|value| value == carried[number]).then(|| this.inits(ir)[number])
}

/// A slice may drop dimensions, but never a dynamic one.
fn slice_size(facts: &mut Facts, op: OpId, dim: usize) -> Option<Term> {
    let dynamic_before = result_type(facts.ir, op).shape().get(..dim)?.iter().filter(|&&size| size == DYNAMIC).count();
    Some(facts.index(*Index::values(&Slice::of(facts.ir, op).sizes).get(dynamic_before)?))
}

fn padded_size(facts: &mut Facts, op: OpId, dim: usize) -> Option<Term> {
    let (ir, pad) = (facts.ir, tensor::Pad(op));
    let size = facts.size(pad.source(ir), dim);
    size.plus(&facts.index(pad.low_padding(ir)[dim]))?.plus(&facts.index(pad.high_padding(ir)[dim]))
}
