//! Loads and stores of whole vectors, of the lanes that a mask picks, and of scattered lanes.

use handhold_ir::attributes::codec::Bool;
use handhold_ir::{INDEX, Ir, OpId, Result, Traits, Type, TypeRule, ops, require};

use super::{LANES, MASK};
use crate::common::rules::{RANKED_MEMREF, RANKED_TENSOR, STATIC_MEMREF, TENSOR_OR_MEMREF, VECTOR};
use crate::common::{Alignment, verify_indices, verify_types};

const FIXED_MASK: TypeRule =
    TypeRule::new("fixed-length vector of 1-bit signless integer values", |ty| (MASK.accepts)(ty) && !ty.is_scalable());
const OFFSETS: TypeRule =
    TypeRule::new("vector of integer or index values", |ty| (LANES.accepts)(ty) && ty.element().is_int_or_index());
const MASKED_LOAD: &str =
    " $base[$indices], $mask, $value attrs : type($base), type($mask), type($value) into type($result)";
const MASKED_STORE: &str = " $base[$indices], $mask, $value attrs : type($base), type($mask), type($value)";

ops! {
    Load = "vector.load" {
        base: operand(RANKED_MEMREF.read()), indices: operands(INDEX), nontemporal: implied_attr(Bool, false),
        alignment: optional_attr(Alignment), result: result(VECTOR),
    } [.format(" $base[$indices] attrs : type($base), type($result)").verify(|ir, op| verify_plain(ir, op, "result"))]

    Store = "vector.store" {
        value: operand(VECTOR), base: operand(RANKED_MEMREF.written()), indices: operands(INDEX),
        nontemporal: implied_attr(Bool, false), alignment: optional_attr(Alignment),
    } [.format(" $value, $base[$indices] attrs : type($base), type($value)")
        .verify(|ir, op| verify_plain(ir, op, "value"))]

    /// `value` fills the lanes that the mask leaves out.
    MaskedLoad = "vector.maskedload" {
        base: operand(RANKED_MEMREF.read()), indices: operands(INDEX), mask: operand(MASK), value: operand(LANES),
        alignment: optional_attr(Alignment), result: result(LANES.same_as("value")),
    } [.format(MASKED_LOAD).verify(|ir, op| verify_masked(ir, op, usize::MAX))]

    MaskedStore = "vector.maskedstore" {
        base: operand(RANKED_MEMREF.written()), indices: operands(INDEX), mask: operand(MASK), value: operand(LANES),
        alignment: optional_attr(Alignment),
    } [.format(MASKED_STORE).verify(|ir, op| verify_masked(ir, op, usize::MAX))]

    ExpandLoad = "vector.expandload" {
        base: operand(RANKED_MEMREF.read()), indices: operands(INDEX), mask: operand(FIXED_MASK), value: operand(LANES),
        alignment: optional_attr(Alignment), result: result(LANES.same_as("value")),
    } [.format(MASKED_LOAD).verify(|ir, op| verify_masked(ir, op, 1))]

    CompressStore = "vector.compressstore" {
        base: operand(RANKED_MEMREF.written()), indices: operands(INDEX), mask: operand(FIXED_MASK),
        value: operand(LANES), alignment: optional_attr(Alignment),
    } [.format(MASKED_STORE).verify(|ir, op| verify_masked(ir, op, 1))]

    Gather = "vector.gather" {
        base: operand(TENSOR_OR_MEMREF.read()), indices: operands(INDEX), offsets: operand(OFFSETS),
        mask: operand(MASK), value: operand(LANES), alignment: optional_attr(Alignment),
        result: result(LANES.same_as("value")),
    } [.verify(verify_scattered).format(" $base[$indices] [$offsets], $mask, $value \
            attrs : type($base), type($offsets), type($mask), type($value) into type($result)")]

    Scatter = "vector.scatter" {
        base: operand(TENSOR_OR_MEMREF.written()), indices: operands(INDEX), offsets: operand(OFFSETS),
        mask: operand(MASK), value: operand(LANES), alignment: optional_attr(Alignment),
        result: optional_result(RANKED_TENSOR),
    } [.verify(verify_scattered).format(" $base[$indices] [$offsets], $mask, $value \
            attrs : type($base), type($offsets), type($mask), type($value) {?-> type($result)?}")]

    TypeCast = "vector.type_cast" { source: operand(STATIC_MEMREF), result: result(RANKED_MEMREF) }
    [.traits(Traits::PURE).format(" $source attrs : type($source) to type($result)").verify(verify_type_cast)]
}

fn type_of(ir: &Ir, op: OpId, field: &str) -> Type {
    ir.ty(ir.field_values(op, field)[0])
}

fn verify_base(ir: &Ir, op: OpId, element: Type, vector: Type) -> Result {
    require!(element == vector.element(), ir, op, "base and vector element types should match");
    verify_indices(ir, op, ir.field_values(op, "base")[0], ir.field_values(op, "indices"))
}

fn verify_plain(ir: &Ir, op: OpId, field: &str) -> Result {
    let (base, vector) = (type_of(ir, op, "base"), type_of(ir, op, field));
    let is_one_lane = !vector.is_scalable() && vector.element_count() == Some(1);
    require!(is_one_lane || base.has_unit_inner_stride(), ir, op, "most minor memref dim must have unit stride");
    require!(
        !base.element().is_vector() || base.element() == vector,
        ir,
        op,
        "base memref and vector types should match"
    );
    require!(
        base.element().is_vector() || base.rank() >= vector.rank(),
        ir,
        op,
        "memref has lower rank than the vector"
    );
    verify_base(ir, op, base.element().element(), vector)
}

/// The mask must agree with the value in its first `compared` dimensions.
fn verify_masked(ir: &Ir, op: OpId, compared: usize) -> Result {
    let (value, mask) = (type_of(ir, op, "value"), type_of(ir, op, "mask"));
    verify_base(ir, op, type_of(ir, op, "base").element(), value)?;
    let fits = value.shape().iter().take(compared).eq(mask.shape().iter().take(compared));
    require!(fits, ir, op, "expected the shape of '{value}' to match the mask");
    Ok(())
}

fn verify_scattered(ir: &Ir, op: OpId) -> Result {
    verify_masked(ir, op, usize::MAX)?;
    let (value, base) = (type_of(ir, op, "value"), type_of(ir, op, "base"));
    require!(
        value.shape() == type_of(ir, op, "offsets").shape(),
        ir,
        op,
        "expected the shape of '{value}' to match the indices"
    );
    match ir.is::<Scatter>(op) && !ir.results(op).is_empty() {
        true => verify_types(ir, op, "results", ir.results(op), &[base]),
        false => Ok(()),
    }
}

fn verify_type_cast(ir: &Ir, op: OpId) -> Result {
    let (source, result) = (type_of(ir, op, "source"), type_of(ir, op, "result"));
    let is_contiguous = source.strides_and_offset() == source.with_layout(None).strides_and_offset();
    require!(is_contiguous && result.layout().is_none(), ir, op, "expects memrefs with the identity layout");
    let flat = |ty: Type| ([ty.shape(), ty.element().shape()].concat(), ty.element().element(), ty.memory_space());
    require!(flat(source) == flat(result), ir, op, "expects the same scalars, concatenated shape and memory space");
    Ok(())
}
