//! Spells a structured op on buffers out as loops of loads and stores.

use handhold_dialects::affine::AppliedMap;
use handhold_dialects::common::Index;
use handhold_dialects::linalg::{LoopIndex, Structured};
use handhold_dialects::memref::{Load, Store};
use handhold_dialects::scf::For;
use handhold_ir::affine::{AffineExpr, AffineMap};
use handhold_ir::{Result, Rewriter, ValueId, require};

use crate::Pattern;
use crate::build::Build;
use crate::loops::empty_nest;
use crate::tensor::clone_body;

pub(super) const PATTERNS: &[Pattern] =
    &[Pattern::on_any("structured-to-loops", Structured::includes, |rewriter, op| {
        structured_to_loops(rewriter, Structured(op)).ok().map(drop)
    })];

fn subscripts(rewriter: &mut Rewriter, map: AffineMap, indices: &[ValueId]) -> Vec<ValueId> {
    let subscript = |&result: &AffineExpr| {
        let AppliedMap { map, operands } = AppliedMap::new(map.with_results([result]), indices).canonical(rewriter);
        rewriter.apply_map(map, &operands)
    };
    map.results().iter().map(subscript).collect()
}

/// Replaces `op` by the loops that it gives, outermost first.
pub fn structured_to_loops(rewriter: &mut Rewriter, op: Structured) -> Result<Vec<For>> {
    require!(op.has_buffer_semantics(rewriter), rewriter, op, "can only become loops if it works on buffers");
    let sizes = crate::tiling::loop_sizes(rewriter, op);
    rewriter.focus(op);
    let bounds: Vec<[ValueId; 3]> = sizes
        .into_iter()
        .map(|size| [Index::ZERO, size, Index::ONE].map(|bound| rewriter.index_value(bound)))
        .collect();
    let loops = empty_nest(rewriter, &bounds);
    let indices: Vec<ValueId> = loops.iter().map(|new| new.induction_var(rewriter)).collect();
    let (operands, maps) = (rewriter.operands(op.0).to_vec(), op.maps(rewriter));
    let is_own = |index: &LoopIndex| rewriter.parent_op(index.0) == Some(op.0);
    for index in op.index_ops(rewriter).into_iter().filter(is_own).collect::<Vec<_>>() {
        rewriter.replace_op(index, &[indices[index.dim(rewriter) as usize]]);
    }
    let load = |(&operand, &map): (&ValueId, &AffineMap)| {
        if !rewriter.ty(operand).is_memref() {
            return operand;
        }
        let at = subscripts(rewriter, map, &indices);
        Load::build().memref(operand).indices(&at).create(rewriter).result(rewriter)
    };
    let elements: Vec<ValueId> = operands.iter().zip(&maps).map(load).collect();
    let inits = rewriter.init_range(op.0);
    let places: Vec<Vec<ValueId>> =
        maps[inits.clone()].iter().map(|&map| subscripts(rewriter, map, &indices)).collect();
    for ((value, &init), at) in
        clone_body(rewriter, op.body(rewriter), &elements).into_iter().zip(&operands[inits]).zip(places)
    {
        Store::build().value(value).memref(init).indices(&at).create(rewriter);
    }
    rewriter.erase_op(op);
    Ok(loops)
}
