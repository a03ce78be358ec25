//! Converts the loops, conditionals and masks that have tensors for results.

use handhold_dialects::scf::Forall;
use handhold_ir::{OpId, Point, Result, Rewriter, Type, Use, ValueId, require};

use super::behaviour::yields_results;
use super::convert::{Converter, with_any_layout};
use crate::build::Build;
use crate::edit::{drop_arguments, drop_operands, with_result_types, without};
use crate::loops::loop_with_inits;

/// Casts the operands of `op`, from the one at `first` on, to `types`.
fn cast_operands(rewriter: &mut Rewriter, op: OpId, first: usize, types: &[Type]) {
    for (at, &ty) in (first..).map(|index| Use::new(op, index)).zip(types) {
        let value = rewriter.at(Point::Before(op), |rewriter| rewriter.cast_memref(rewriter.operand(at), ty));
        rewriter.set_operand(at, value);
    }
}

/// For each position, the one type that all `lists` have there, or else a buffer type that each can be cast to.
fn common_types(rewriter: &Rewriter, op: OpId, lists: &[&[ValueId]]) -> Result<Vec<Type>> {
    let common = |position: usize| {
        let (first, mut types) =
            (rewriter.ty(lists[0][position]), lists.iter().map(|list| rewriter.ty(list[position])));
        require!(
            types.clone().all(|ty| ty.memory_space() == first.memory_space()),
            rewriter,
            op,
            "joins buffers of different memory spaces"
        );
        Ok(if types.all(|ty| ty == first) { first } else { with_any_layout(first) })
    };
    (0..lists.first().map_or(0, |list| list.len())).map(common).collect()
}

fn terminators(rewriter: &Rewriter, op: OpId) -> Vec<OpId> {
    rewriter
        .child_blocks(op)
        .filter_map(|block| rewriter.last_op(block))
        .filter(|&end| rewriter.successors(end).is_empty())
        .collect()
}

fn set_types(rewriter: &mut Rewriter, values: &[ValueId], types: &[Type]) {
    values.iter().zip(types).for_each(|(&value, &ty)| rewriter.set_type(value, ty));
}

/// Replaces `op` by a copy with these result types, so that its handles are told.
fn retype(rewriter: &mut Rewriter, op: OpId, types: &[Type]) {
    let new = with_result_types(rewriter, op, types);
    rewriter.replace_op_with(op, new);
}

impl Converter<'_> {
    pub(super) fn convert_control_flow(&mut self, rewriter: &mut Rewriter, op: OpId) -> Result {
        if let Some(forall) = rewriter.cast::<Forall>(op) {
            let (buffers, shared) = (forall.inits(rewriter).to_vec(), forall.shared_outs(rewriter).to_vec());
            shared.iter().zip(&buffers).for_each(|(&shared, &buffer)| rewriter.replace_uses(shared, buffer));
            drop_arguments(
                rewriter,
                forall.body(rewriter),
                forall.induction_vars(rewriter).len(),
                &vec![true; shared.len()],
            );
            let new = loop_with_inits(rewriter, op, &[]);
            rewriter.replace_op(op, &buffers);
            return self.convert_regions(rewriter, new);
        }
        if !yields_results(rewriter, op) {
            return self.convert_loop(rewriter, op);
        }
        self.convert_regions(rewriter, op)?;
        let ends = terminators(rewriter, op);
        if rewriter.def(op).dialect() == "vector" {
            drop_masked_buffers(rewriter, op, ends[0]);
            return Ok(());
        }
        let types = common_types(rewriter, op, &ends.iter().map(|&end| rewriter.operands(end)).collect::<Vec<_>>())?;
        ends.into_iter().for_each(|end| cast_operands(rewriter, end, 0, &types));
        retype(rewriter, op, &types);
        Ok(())
    }

    /// Tries the types of the inits first.
    /// If an iteration hands on another layout, starts over with one that fits both.
    fn convert_loop(&mut self, rewriter: &mut Rewriter, op: OpId) -> Result {
        let (inits, carried) =
            (rewriter.operands(op)[rewriter.loop_inits(op)].to_vec(), rewriter.loop_arguments(op).1.to_vec());
        let mut types = rewriter.types(&inits).to_vec();
        let (end, results) = loop {
            let transaction = rewriter.begin();
            set_types(rewriter, &carried, &types);
            let outcome = self.convert_iteration(rewriter, op).and_then(|(end, results)| {
                Ok((common_types(rewriter, op, &[&carried, rewriter.operands(end)])?, end, results))
            });
            match outcome {
                Ok((joined, end, results)) if joined == types => {
                    rewriter.commit(transaction);
                    break (end, results);
                }
                _ => rewriter.rollback(transaction),
            }
            types = outcome?.0;
        };
        cast_operands(rewriter, op, rewriter.loop_inits(op).start, &types);
        cast_operands(rewriter, end, 0, &types);
        retype(rewriter, op, &results.unwrap_or(types));
        Ok(())
    }

    /// Gives the terminator that starts the next iteration and, for a `scf.while`, the types of the results.
    fn convert_iteration(&mut self, rewriter: &mut Rewriter, op: OpId) -> Result<(OpId, Option<Vec<Type>>)> {
        let (mut end, mut results) = (op, None);
        for block in rewriter.child_blocks(op).collect::<Vec<_>>() {
            if end != op {
                let types = results.insert(rewriter.types(&rewriter.operands(end)[1..]).to_vec());
                set_types(rewriter, &rewriter.arguments(block).to_vec(), types);
            }
            self.convert_block(rewriter, block)?;
            end = rewriter.last_op(block).unwrap_or(op);
        }
        Ok((end, results))
    }
}

/// A masked write to a buffer has no result, so the mask has none for it either.
fn drop_masked_buffers(rewriter: &mut Rewriter, op: OpId, end: OpId) {
    let yielded = rewriter.operands(end).to_vec();
    let dropped: Vec<bool> = yielded.iter().map(|&value| rewriter.ty(value).is_memref()).collect();
    drop_operands(rewriter, end, 0, &dropped);
    let new = with_result_types(rewriter, op, &without(&rewriter.types(&yielded), &dropped));
    let mut kept = rewriter.results(new).iter().copied();
    let values: Vec<ValueId> = yielded
        .into_iter()
        .zip(dropped)
        .filter_map(|(value, dropped)| if dropped { Some(value) } else { kept.next() })
        .collect();
    rewriter.replace_op(op, &values);
}
