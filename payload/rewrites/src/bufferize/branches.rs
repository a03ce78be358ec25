//! Converts a region of several blocks, whose arguments take the types of the buffers that branches pass.

use handhold_dialects::cf::{edges, set_edges};
use handhold_ir::{BlockId, Ir, OpId, RegionId, Result, Rewriter, Type, ValueId, require};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::convert::{Converter, with_any_layout};
use crate::build::Build;

/// Each block after those that dominate it.
fn in_flow_order(ir: &Ir, region: RegionId) -> IndexSet<BlockId> {
    let (mut order, mut pending) = (IndexSet::new(), Vec::from_iter(ir.entry_block(region)));
    while let Some(block) = pending.pop() {
        if order.insert(block) {
            pending.extend(ir.block_successors(block).iter().rev());
        }
    }
    order.extend(ir.blocks(region));
    order
}

/// The types of the buffers that the branches which are converted pass for an argument of `block`.
fn passed_types(ir: &Ir, block: BlockId, index: usize) -> Vec<Type> {
    let arriving = ir.branches_to(block).flat_map(|branch| edges(ir, branch)).flatten().filter(|edge| edge.0 == block);
    arriving.map(|(_, values)| ir.ty(values[index])).filter(|ty| ty.is_memref()).collect()
}

impl Converter<'_> {
    /// An argument gets the type of the first buffer that reaches it.
    /// If another one differs, starts over with any layout.
    pub(super) fn convert_blocks(&mut self, rewriter: &mut Rewriter, op: OpId, region: RegionId) -> Result {
        let has_buffers = self.options.converts(rewriter, op);
        let (order, mut general) = (in_flow_order(rewriter, region), FxHashSet::<ValueId>::default());
        let tensors_of = |ir: &Ir, block: BlockId| {
            let arguments = ir.arguments(block).iter().copied().enumerate();
            Vec::from_iter(arguments.filter(|&(_, argument)| has_buffers && ir.ty(argument).is_tensor()))
        };
        loop {
            let (known, mut retyped) = (general.len(), Vec::new());
            let outcome = rewriter.attempt(|rewriter| {
                for &block in &order {
                    for (index, argument) in tensors_of(rewriter, block) {
                        let ty = passed_types(rewriter, block, index).first().copied().unwrap_or(rewriter.ty(argument));
                        let is_exact = ty.is_memref() && !general.contains(&argument);
                        rewriter.set_type(argument, if is_exact { ty } else { with_any_layout(ty) });
                        retyped.push((block, index, argument));
                    }
                    self.convert_block(rewriter, block).map_err(Some)?;
                }
                let is_mixed = |&&(block, index, argument): &&(BlockId, usize, ValueId)| {
                    passed_types(rewriter, block, index).iter().any(|&ty| ty != rewriter.ty(argument))
                };
                general.extend(retyped.iter().filter(is_mixed).map(|&(.., argument)| argument));
                if general.len() == known { Ok(()) } else { Err(None) }
            });
            match outcome {
                Ok(()) if retyped.is_empty() => return Ok(()),
                Ok(()) => return order.iter().try_for_each(|&block| cast_passed_buffers(rewriter, op, block)),
                Err(Some(error)) => return Err(error),
                Err(None) => {}
            }
        }
    }
}

fn cast_passed_buffers(rewriter: &mut Rewriter, owner: OpId, block: BlockId) -> Result {
    let Some((branch, mut all)) = rewriter.last_op(block).and_then(|last| Some((last, edges(rewriter, last)?))) else {
        return Ok(());
    };
    rewriter.focus(branch);
    for (next, values) in &mut all {
        for (value, ty) in values.iter_mut().zip(rewriter.types(rewriter.arguments(*next))) {
            let is_alike = rewriter.ty(*value).memory_space() == ty.memory_space();
            require!(is_alike, rewriter, owner, "joins buffers of different memory spaces");
            *value = rewriter.cast_memref(*value, ty);
        }
    }
    set_edges(rewriter, branch, &all);
    Ok(())
}
