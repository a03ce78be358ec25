//! Which values may be the dimensions and symbols of an affine op.
//!
//! A symbol has one value throughout the nearest op with [`Traits::AFFINE_SCOPE`], or else throughout the root. A
//! dimension may also depend on the induction variables of affine loops.

use handhold_ir::affine::AffineMap;
use handhold_ir::{DYNAMIC, Ir, OpId, Result, Traits, ValueId, require};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Apply, DelinearizeIndex, For, LinearizeIndex, Parallel};
use crate::{memref, tensor};

fn is_scope(ir: &Ir, op: OpId) -> bool {
    ir.has(op, Traits::AFFINE_SCOPE) || ir.parent_op(op).is_none()
}

fn is_top_level(ir: &Ir, value: ValueId) -> bool {
    ir.value_block(value).and_then(|block| ir.block_owner(block)).is_none_or(|owner| is_scope(ir, owner))
}

/// Whether `value` is defined outside the scope that `user` stands in.
fn is_outside_scope(ir: &Ir, value: ValueId, user: OpId) -> bool {
    let home = ir.value_block(value).and_then(|block| ir.block_owner(block));
    let nearer = ir.ancestors(user).find(|&op| Some(op) == home || is_scope(ir, op));
    nearer.is_some_and(|op| Some(op) != home && !ir.is_defined_inside(value, op))
}

/// What `value` needs in order to be a symbol: other values that must be symbols too. `None` if it cannot be one.
fn symbol_premises(ir: &Ir, value: ValueId, user: OpId) -> Option<&[ValueId]> {
    if !ir.ty(value).is_index() {
        return None;
    }
    if is_top_level(ir, value) || is_outside_scope(ir, value, user) {
        return Some(&[]);
    }
    let op = ir.defining_op(value)?;
    if !ir.is::<memref::Dim>(op) && !ir.is::<tensor::Dim>(op) {
        return (ir.has_no_effects(op) && ir.is_speculatable(op)).then(|| ir.operands(op));
    }
    let (source, index) = (ir.operands(op)[0], ir.operands(op)[1]);
    if is_top_level(ir, source) {
        return Some(&[]);
    }
    /// In a graph region, casts may form a cycle.
    const MOST_CASTS: usize = 1 << 12;
    let before_cast = |&op: &OpId| ir.defining_op(ir.cast::<memref::Cast>(op)?.source(ir));
    let producer = std::iter::successors(ir.defining_op(source), before_cast).take(MOST_CASTS).last()?;
    let sizes = (ir.cast::<memref::Alloc>(producer).map(|alloc| alloc.dynamic_sizes(ir)))
        .or_else(|| Some(ir.cast::<memref::View>(producer)?.sizes(ir)))
        .or_else(|| Some(ir.cast::<memref::SubView>(producer)?.sizes(ir)))?;
    let (before, rest) =
        ir.ty(ir.results(producer)[0]).shape().split_at_checked(ir.constant_int(index)?.try_into().ok()?)?;
    let position = before.iter().filter(|&&size| size == DYNAMIC).count();
    if *rest.first()? == DYNAMIC { sizes.get(position..=position) } else { Some(&[]) }
}

/// What `value`, which is no symbol, needs in order to be a dimension.
fn dim_premises(ir: &Ir, value: ValueId) -> Option<&[ValueId]> {
    let owner = ir.value_owner(value).filter(|_| ir.ty(value).is_index())?;
    if ir.defining_op(value).is_none() {
        let is_affine_loop = ir.is::<For>(owner) || ir.is::<Parallel>(owner);
        return (is_affine_loop && ir.loop_arguments(owner).0.contains(&value)).then_some(&[]);
    }
    (ir.is::<Apply>(owner) || ir.is::<LinearizeIndex>(owner) || ir.is::<DelinearizeIndex>(owner))
        .then(|| ir.operands(owner))
}

/// Whether `premises` accepts `value`, each value that this rests on, and so on.
fn holds<'ir>(value: ValueId, premises: impl Fn(ValueId) -> Option<&'ir [ValueId]>) -> bool {
    /// Most questions are settled within so many steps, before a set would pay.
    const UNRECORDED: usize = 16;
    let (mut seen, mut pending) = (FxHashSet::default(), SmallVec::<[ValueId; 8]>::from_slice(&[value]));
    for step in 0.. {
        let Some(value) = pending.pop() else { break };
        if step < UNRECORDED || seen.insert(value) {
            let Some(needed) = premises(value) else { return false };
            needed.iter().for_each(|&value| pending.push(value));
        }
    }
    true
}

/// Whether `value` may be a symbol of an op that stands where `user` does.
pub(super) fn is_valid_symbol(ir: &Ir, value: ValueId, user: OpId) -> bool {
    holds(value, |value| symbol_premises(ir, value, user))
}

/// Whether `value` may be a dimension of an op that stands where `user` does.
pub(super) fn is_valid_dim(ir: &Ir, value: ValueId, user: OpId) -> bool {
    holds(value, |value| match dim_premises(ir, value) {
        _ if is_top_level(ir, value) => ir.ty(value).is_index().then_some(&[]),
        None => is_valid_symbol(ir, value, user).then_some(&[]),
        premises => premises,
    })
}

pub(super) fn verify_input_count(ir: &Ir, op: OpId, map: AffineMap, operands: &[ValueId]) -> Result {
    require!(
        operands.len() == map.inputs(),
        ir,
        op,
        "operand count and affine map dimension and symbol count must match"
    );
    Ok(())
}

/// Checks that `operands` are the dimensions and then the symbols of `map`.
pub(super) fn verify_inputs(ir: &Ir, op: OpId, map: AffineMap, operands: &[ValueId]) -> Result {
    verify_input_count(ir, op, map, operands)?;
    let (dims, symbols) = operands.split_at(map.dims());
    require!(dims.iter().all(|&dim| is_valid_dim(ir, dim, op)), ir, op, "operand cannot be used as a dimension id");
    require!(
        symbols.iter().all(|&symbol| is_valid_symbol(ir, symbol, op)),
        ir,
        op,
        "operand cannot be used as a symbol"
    );
    Ok(())
}
