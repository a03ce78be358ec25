//! Changes the types that flow through `scf` ops, and nothing else about them.

use handhold_dialects::scf::{Condition, For, If, While, Yield};
use handhold_ir::{Ir, OpId, ValueId};

use super::{ConversionPattern, Converter, Refusal};

pub const SCF: &[ConversionPattern] = &[ConversionPattern {
    name: "scf-structural",
    applies: |ir, op| {
        let passes_values = |op: OpId| ir.is::<For>(op) || ir.is::<If>(op) || ir.is::<While>(op);
        passes_values(op)
            || (ir.is::<Yield>(op) || ir.is::<Condition>(op)) && ir.parent_op(op).is_some_and(passes_values)
    },
    // The bounds of a loop are converted along with what it carries, but are no reason to convert it.
    retyped: Some(|ir, op| {
        let controlling = if ir.is::<For>(op) { 3 } else { usize::from(has_condition(ir, op)) };
        [&ir.operands(op)[controlling..], ir.results(op)].concat()
    }),
    rewrite: retype_flow,
}];

fn has_condition(ir: &Ir, op: OpId) -> bool {
    ir.is::<If>(op) || ir.is::<Condition>(op)
}

fn retype_flow(converter: &mut Converter, op: OpId) -> Result<(), Refusal> {
    let mut operands = converter.operands(op).to_vec();
    let flowing = operands.split_off(has_condition(converter, op).into());
    operands.extend(converter.converted(&flowing)?);
    if let Some(bound) = operands.first().map(|&first| converter.ty(first)).filter(|_| converter.is::<For>(op))
        && !bound.is_signless_or_index()
    {
        return Err(Refusal::Because(format!("would count in `{bound}`")));
    }
    converter.set_operands(op, &operands);
    let arguments = converter.child_blocks(op).flat_map(|block| converter.arguments(block));
    let carried: Vec<ValueId> = arguments.chain(converter.results(op)).copied().collect();
    carried.into_iter().try_for_each(|value| converter.retype(value))
}
