//! Checks that the verifiers of several dialects make.

use handhold_ir::attributes::codec::I64;
use handhold_ir::{Attr, Ir, OpId, Result, Type, ValueId, codecs, require};

codecs! {
    Alignment("64-bit signless integer attribute whose value is a positive power of two"): i64, i64 =
        |attr| I64::decode(attr).filter(|&bytes| bytes > 0 && bytes.count_ones() == 1), Attr::i64;
}

/// Whether the two are both scalars, or containers of one kind that may have the same shape.
pub(crate) fn have_same_container(a: Type, b: Type) -> bool {
    (a.is_tensor(), a.is_memref(), a.scalable_dims()) == (b.is_tensor(), b.is_memref(), b.scalable_dims())
        && a.shape_is_compatible(b)
}

/// Checks that all operands and results are alike but for their element types.
pub(crate) fn verify_same_shape(ir: &Ir, op: OpId) -> Result {
    let mut types = ir.operands(op).iter().chain(ir.results(op)).map(|&value| ir.ty(value));
    let same = types.next().is_none_or(|first| types.all(|ty| have_same_container(first, ty)));
    require!(same, ir, op, "requires the same shape for all operands and results");
    Ok(())
}

/// Checks that there is an index for each dimension of `source`.
pub(crate) fn verify_indices(ir: &Ir, op: OpId, source: ValueId, indices: &[ValueId]) -> Result {
    let (rank, found) = (ir.ty(source).rank(), indices.len());
    require!(rank == found, ir, op, "requires {rank} indices, but has {found}");
    Ok(())
}

/// Checks an op whose first operand and only result must pass `compatible`.
pub(crate) fn verify_cast(ir: &Ir, op: OpId, compatible: impl Fn(Type, Type) -> bool) -> Result {
    let (from, to) = super::end_types(ir, op);
    require!(compatible(from, to), ir, op, "operand type '{from}' and result type '{to}' are cast incompatible");
    Ok(())
}

/// Checks that `found` are the types `expected`; `what` names the values, in the plural.
pub fn verify_types(ir: &Ir, op: OpId, what: &str, found: &[ValueId], expected: &[Type]) -> Result {
    require!(found.len() == expected.len(), ir, op, "has {} {what}, but needs {}", found.len(), expected.len());
    for (index, (&value, &expected)) in found.iter().zip(expected).enumerate() {
        let ty = ir.ty(value);
        require!(ty == expected, ir, op, "type mismatch among its {what}: #{index} is '{ty}', not '{expected}'");
    }
    Ok(())
}
