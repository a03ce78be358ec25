//! Bufferizes the loops and conditionals of `scf`.

use handhold_dialects::scf::{Condition, ExecuteRegion, For, Forall, If, IndexSwitch, While, Yield};
use handhold_ir::{BlockId, Ir, OpId, Point, RegistryBuilder, Result, Rewriter, Type, Use, ValueId, require};

use crate::bufferize::convert::{gives_tensors, retype, with_any_layout};
use crate::bufferize::interface::yields_results;
use crate::bufferize::{Alias, Aliases, Analysis, Bufferizable, Converter};
use crate::build::Build;
use crate::edit::drop_arguments;
use crate::loops::loop_with_inits;

pub(super) const YIELD: Bufferizable =
    Bufferizable { aliases: yield_aliases, must_be_in_place: |_| true, ..Bufferizable::DEFAULT };

const CONDITIONAL: Bufferizable =
    Bufferizable { yields_results: true, convert: convert_conditional, ..Bufferizable::DEFAULT };

const LOOP: Bufferizable = Bufferizable {
    writes: |_, _| true,
    aliases: init_aliases,
    review: review_iterations,
    convert: convert_loop,
    ..Bufferizable::DEFAULT
};

pub(super) fn register(builder: &mut RegistryBuilder) {
    builder.attach::<If>(&CONDITIONAL).attach::<IndexSwitch>(&CONDITIONAL).attach::<ExecuteRegion>(&CONDITIONAL);
    builder.attach::<Yield>(&YIELD).attach::<Condition>(&YIELD).attach::<While>(&LOOP);
    builder.attach::<For>(&Bufferizable {
        reads: |analysis, at| {
            let (ir, this) = (analysis.ir, For(at.op));
            let carried = this.iter_args(ir)[at.index() - ir.loop_inits(at.op).start];
            this.trip_count(ir).is_none_or(|trips| trips == 0) || analysis.is_read(carried)
        },
        ..LOOP
    });
    builder.attach::<Forall>(&Bufferizable { convert: convert_forall, ..Bufferizable::DEFAULT });
}

fn yield_aliases(analysis: &Analysis, at: Use) -> Aliases {
    let ir = analysis.ir;
    let Some(parent) = ir.parent_op(at.op).filter(|&parent| yields_results(ir, parent)) else { return Aliases::new() };
    let is_only_way_out = ir.regions(parent).len() == 1 && ir.child_blocks(parent).count() == 1;
    let alias = if is_only_way_out { Alias::whole } else { Alias::choice };
    ir.results(parent).get(at.index()).copied().map(alias).into_iter().collect()
}

/// The values that a block of the loop `op` gets from the iteration before.
fn carried_arguments(ir: &Ir, op: OpId, block: BlockId) -> &[ValueId] {
    &ir.arguments(block)[usize::from(ir.is::<For>(op))..]
}

/// The position of the first operand that the terminator `end` hands on.
fn first_handed_on(ir: &Ir, end: OpId) -> usize {
    usize::from(ir.is::<Condition>(end))
}

fn init_aliases(analysis: &Analysis, at: Use) -> Aliases {
    let (ir, op) = (analysis.ir, at.op);
    let number = at.index() - ir.loop_inits(op).start;
    let keeps_its_buffer = ir.child_blocks(op).all(|block| {
        let handed_on = ir.last_op(block).and_then(|end| ir.operands(end).get(first_handed_on(ir, end) + number));
        let pair = carried_arguments(ir, op, block).get(number).zip(handed_on);
        pair.is_some_and(|(&given, &handed_on)| analysis.are_equivalent(given, handed_on))
    });
    let result = ir.results(op).get(number).copied().filter(|&result| ir.ty(result) == ir.ty(ir.operand(at)));
    result.map(if keeps_its_buffer { Alias::whole } else { Alias::possible }).into_iter().collect()
}

/// An iteration must hand on its own buffer or a new one, as the loop's results may only alias their inits.
fn review_iterations(analysis: &Analysis, op: OpId) -> Result<Vec<Use>> {
    let (ir, mut copied) = (analysis.ir, Vec::new());
    for (block, end) in ir.child_blocks(op).filter_map(|block| Some((block, ir.last_op(block)?))) {
        for at in analysis.tensor_operands(end) {
            let number = at.index() - first_handed_on(ir, end);
            let own = carried_arguments(ir, op, block).get(number).copied();
            if own.is_some_and(|own| analysis.are_equivalent(own, ir.operand(at))) {
                continue;
            }
            let may_differ = analysis.options.allow_return_allocs_from_loops;
            require!(may_differ, ir, end, "operand #{number} is not equivalent to the corresponding iter bbArg");
            let is_local = |&alias: &ValueId| {
                Some(alias) == own || (ir.is_defined_inside(alias, op) && !ir.arguments(block).contains(&alias))
            };
            if ir.is::<While>(op) || !analysis.sharing.members(&ir.operand(at)).iter().all(is_local) {
                copied.push(at);
            }
        }
    }
    Ok(copied)
}

/// Casts the operands of `op`, from the one at `first` on, to `types`.
fn cast_operands(rewriter: &mut Rewriter, op: OpId, first: usize, types: &[Type]) {
    for (at, &ty) in (first..).map(|index| Use::new(op, index)).zip(types) {
        let value = rewriter.at(Point::Before(op), |rewriter| rewriter.cast_memref(rewriter.operand(at), ty));
        rewriter.set_operand(at, value);
    }
}

/// For each position, the one type that all `lists` have there, or else a buffer type that each can be cast to.
pub(super) fn common_types(rewriter: &Rewriter, op: OpId, lists: &[&[ValueId]]) -> Result<Vec<Type>> {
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

fn set_types(rewriter: &mut Rewriter, values: &[ValueId], types: &[Type]) {
    values.iter().zip(types).for_each(|(&value, &ty)| rewriter.set_type(value, ty));
}

fn convert_conditional(converter: &mut Converter, rewriter: &mut Rewriter, op: OpId) -> Result {
    converter.convert_regions(rewriter, op)?;
    if gives_tensors(rewriter, op) {
        let ends = rewriter.child_blocks(op).filter_map(|block| rewriter.last_op(block));
        let ends: Vec<OpId> = ends.filter(|&end| rewriter.successors(end).is_empty()).collect();
        let types = common_types(rewriter, op, &Vec::from_iter(ends.iter().map(|&end| rewriter.operands(end))))?;
        ends.into_iter().for_each(|end| cast_operands(rewriter, end, 0, &types));
        retype(rewriter, op, &types);
    }
    Ok(())
}

/// On buffers it shares nothing: its body uses the inits themselves.
fn convert_forall(converter: &mut Converter, rewriter: &mut Rewriter, op: OpId) -> Result {
    if !gives_tensors(rewriter, op) {
        return converter.convert_regions(rewriter, op);
    }
    let forall = Forall(op);
    let (buffers, shared) = (forall.inits(rewriter).to_vec(), forall.shared_outs(rewriter).to_vec());
    shared.iter().zip(&buffers).for_each(|(&shared, &buffer)| rewriter.replace_uses(shared, buffer));
    drop_arguments(rewriter, forall.body(rewriter), forall.induction_vars(rewriter).len(), &vec![true; shared.len()]);
    let new = loop_with_inits(rewriter, op, &[]);
    rewriter.replace_op(op, &buffers);
    converter.convert_regions(rewriter, new)
}

/// Tries the types of the inits first.
/// If an iteration hands on another layout, starts over with one that fits both.
fn convert_loop(converter: &mut Converter, rewriter: &mut Rewriter, op: OpId) -> Result {
    if !gives_tensors(rewriter, op) {
        return converter.convert_regions(rewriter, op);
    }
    let (inits, carried) =
        (rewriter.operands(op)[rewriter.loop_inits(op)].to_vec(), rewriter.loop_arguments(op).1.to_vec());
    let first_guess = |(&init, argument): (&ValueId, &ValueId)| match converter.widened.contains(argument) {
        true => with_any_layout(rewriter.ty(init)),
        false => rewriter.ty(init),
    };
    let mut types: Vec<Type> = inits.iter().zip(&carried).map(first_guess).collect();
    let (end, results) = loop {
        let transaction = rewriter.begin();
        set_types(rewriter, &carried, &types);
        let outcome = convert_iteration(converter, rewriter, op).and_then(|(end, results)| {
            Ok((common_types(rewriter, op, &[&carried, rewriter.operands(end)])?, end, results))
        });
        match outcome {
            Ok((joined, end, results)) if joined == types => {
                rewriter.commit(transaction);
                break (end, results);
            }
            _ => rewriter.rollback(transaction),
        }
        let tried = std::mem::replace(&mut types, outcome?.0);
        converter.widened.extend((0..types.len()).filter(|&at| types[at] != tried[at]).map(|at| carried[at]));
    };
    cast_operands(rewriter, op, rewriter.loop_inits(op).start, &types);
    cast_operands(rewriter, end, 0, &types);
    retype(rewriter, op, &results.unwrap_or(types));
    Ok(())
}

/// Gives the terminator that starts the next iteration and, for a `scf.while`, the types of the results.
fn convert_iteration(
    converter: &mut Converter,
    rewriter: &mut Rewriter,
    op: OpId,
) -> Result<(OpId, Option<Vec<Type>>)> {
    let (mut end, mut results) = (op, None);
    for block in rewriter.child_blocks(op).collect::<Vec<_>>() {
        if end != op {
            let types = results.insert(rewriter.types(&rewriter.operands(end)[1..]).to_vec());
            set_types(rewriter, &rewriter.arguments(block).to_vec(), types);
        }
        converter.convert_block(rewriter, block)?;
        end = rewriter.last_op(block).unwrap_or(op);
    }
    Ok((end, results))
}
