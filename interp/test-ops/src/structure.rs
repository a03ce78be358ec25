//! Test ops with regions, branches or deliberately wrong declarations.

use handhold_interp::types::{ANY_HANDLE, OP_HANDLE};
use handhold_interp::{OnFailure, Step};
use handhold_ir::{Blocks, Traits, ops, require};

const TIMES_ENTERED: usize = 4;

ops! {
    ReEnterRegion = "transform.test_re_enter_region" { arguments: operands(ANY_HANDLE), body: block() }
    [.format(" {?$arguments : type($arguments)?} keyword-attrs $body").verify(|ir, op| {
        let fits = ir.operands(op).len() == ir.arguments(ReEnterRegion(op).body(ir)).len();
        require!(fits, ir, op, "expects as many operands as block arguments");
        Ok(())
    }).with(&Step::delegates(|run, op| {
        let (body, arguments) = (ReEnterRegion(op).body(run.ir), run.arguments(run.ir.operands(op)));
        (1..=TIMES_ENTERED).try_for_each(|time| {
            run.will_repeat(time < TIMES_ENTERED);
            run.run_block(body, arguments.clone(), OnFailure::Propagate).map(drop)
        })
    }))]

    WithRegions = "transform.test_transform_op_with_regions"
    { bodies: regions(Blocks::Any) } [.format(" keyword-attrs $bodies")]

    BranchingTerminator = "transform.test_branching_transform_op_terminator"
    { targets: successors() } [.traits(Traits::TERMINATOR)]

    RequiredMemoryEffects = "transform.test_required_memory_effects" {
        input: operand(OP_HANDLE.consumed()), has_operand_effect: flag(), has_result_effect: flag(),
        modifies_payload: flag(), output: result(OP_HANDLE),
    } [.format(" $input attrs : fn-type(operands, results)").verify(|ir, op| {
        let (op, needs) = (RequiredMemoryEffects(op), "TransformOpInterface");
        require!(op.has_operand_effect(ir), ir, op, "{needs} requires memory effects on operands to be specified");
        require!(op.modifies_payload(ir), ir, op,
            "{needs} expects ops consuming operands to have a 'write' effect on the payload resource");
        require!(op.has_result_effect(ir), ir, op,
            "{needs} requires 'allocate' memory effect to be specified for results");
        Ok(())
    }).with(&Step::writes_each(|_, _, target| Ok(handhold_interp::produced![target])))]

    NoInterface = "transform.test_transform_unrestricted_op_no_interface" {}
    [.verify(|ir, op| Err(ir.op_error(op, "expects at least one region")))]
}
