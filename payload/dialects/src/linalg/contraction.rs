//! The rules for the maps that a matrix product or a general contraction may state.

use handhold_ir::affine::AffineMap;
use handhold_ir::{Ir, OpId, Result, require};

use super::{Structured, default_maps};

fn three_maps(ir: &Ir, op: OpId) -> Result<[AffineMap; 3]> {
    require!(ir.operands(op).len() == 3 && ir.inits(op).len() == 1, ir, op, "expects two inputs and one init");
    Structured(op)
        .maps(ir)
        .as_slice()
        .try_into()
        .map_err(|_| ir.op_error(op, "indexing_maps attribute must have 3 affine maps"))
}

/// Each operand may transpose its last two dimensions, and an input may broadcast any but the one that is summed over.
pub(super) fn verify_matmul(ir: &Ir, op: OpId) -> Result {
    let maps = three_maps(ir, op)?.into_iter().zip(default_maps(ir.def(op), 2, 0));
    for (number, (map, default)) in maps.enumerate().filter(|(_, (map, default))| map != default) {
        let (own, usual, summed) = (map.results(), default.results(), default.dims() - 1);
        let is_known = map.dims() == default.dims() && own.iter().all(|result| usual.contains(result));
        require!(
            is_known && map.is_projected_permutation(),
            ir,
            op,
            "unexpected dim expression in indexing map #{number}"
        );
        let may_broadcast = number < 2 && map.result_of_dim(summed).is_some();
        require!(
            own.len() == usual.len() || may_broadcast,
            ir,
            op,
            "invalid broadcast requested in indexing map #{number}"
        );
        let has_batch_first = usual.len() < 3 || map.result_of_dim(0).is_none_or(|position| position == 0);
        require!(has_batch_first, ir, op, "invalid batch dimension expression in indexing map #{number}");
    }
    Ok(())
}

pub(super) fn verify_contract(ir: &Ir, op: OpId) -> Result {
    let maps = three_maps(ir, op)?;
    let loops = maps[0].dims();
    require!(
        maps.iter().all(|map| map.is_projected_permutation()),
        ir,
        op,
        "provided affine_map is not a projected permutation"
    );
    require!(maps.iter().all(|map| map.dims() == loops), ir, op, "iteration spaces of provided affine_maps differ");
    let uses = |dim| maps.map(|map| map.result_of_dim(dim).is_some());
    if let Some(dim) = (0..loops).find(|&dim| matches!(uses(dim), [false, _, false] | [_, false, false])) {
        return Err(
            ir.op_error(op, format_args!("iteration space dim at index {dim} is neither contracted nor parallel"))
        );
    }
    require!(
        (0..loops).any(|dim| uses(dim) == [true, true, false]),
        ir,
        op,
        "'indexing_maps' do not specify a contracting dimension"
    );
    Ok(())
}
