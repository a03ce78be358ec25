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
    retyped: Some(|ir, op| [&ir.operands(op)[controlling_operands(ir, op)..], ir.results(op)].concat()),
    rewrite: retype_flow,
}];

/// Bounds and conditions, which come first and keep their types.
fn controlling_operands(ir: &Ir, op: OpId) -> usize {
    if ir.is::<For>(op) { 3 } else { usize::from(ir.is::<If>(op) || ir.is::<Condition>(op)) }
}

fn retype_flow(converter: &mut Converter, op: OpId) -> Result<(), Refusal> {
    let mut operands = converter.operands(op).to_vec();
    let flowing = operands.split_off(controlling_operands(converter, op));
    operands.extend(converter.converted(&flowing)?);
    converter.set_operands(op, &operands);
    let arguments = converter.child_blocks(op).flat_map(|block| converter.arguments(block));
    let carried = arguments.skip(usize::from(converter.is::<For>(op))).chain(converter.results(op));
    carried.copied().collect::<Vec<ValueId>>().into_iter().try_for_each(|value| converter.retype(value))
}
