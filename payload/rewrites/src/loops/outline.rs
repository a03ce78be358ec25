//! Moves an op into a function of its own.

use handhold_dialects::{arith, func, scf};
use handhold_ir::{Mapping, OpId, Point, Result, Rewriter, Traits, Type, bail, ensure};

use crate::names::free_symbol;

/// Replaces `op`, which has one region, by an `scf.execute_region` that calls a new function with `op` in it.
/// The function is called `name`, with a suffix if that is taken.
pub fn outline(rewriter: &mut Rewriter, op: OpId, name: &str) -> Result<(func::Func, func::Call)> {
    let loc = rewriter.loc(op);
    ensure!(rewriter.regions(op).len() == 1, loc, "failed to outline: the op must have exactly one region");
    let is_movable =
        !rewriter.def(op).traits.intersects(Traits::SYMBOL | Traits::TERMINATOR) && rewriter.def(op).parents.is_empty();
    ensure!(is_movable, loc, "failed to outline: a '{}' cannot stand in a function's body", rewriter.name(op));
    let caller = rewriter.ancestors(op).find(|&outer| rewriter.has(outer, Traits::FUNCTION));
    let Some((caller, table)) = caller.and_then(|caller| Some((caller, rewriter.parent_op(caller)?))) else {
        bail!(loc, "failed to outline: the op is not inside a function")
    };

    rewriter.focus(op);
    let result_types = rewriter.types(rewriter.results(op));
    let wrapper = scf::ExecuteRegion::build().results(&result_types).create(rewriter);
    let (call_block, outer_results) =
        (rewriter.add_block(wrapper.body(rewriter), &[]), wrapper.results(rewriter).to_vec());
    for (index, &outer) in outer_results.iter().enumerate() {
        let inner = rewriter.results(op)[index];
        rewriter.replace_uses(inner, outer);
    }
    rewriter.move_op(op, Point::End(call_block));
    let captured = rewriter.captured_values(wrapper.0);

    rewriter.set_before(caller);
    let (name, input_types) = (free_symbol(rewriter, table, name), rewriter.types(&captured));
    let signature = Type::function(input_types.iter().copied(), result_types.iter().copied());
    let function = func::Func::build().sym_name(&name).function_type(signature).create(rewriter);
    let body = rewriter.add_block(function.body(rewriter), &input_types);
    rewriter.set_end(body);
    rewriter.insert(op);
    func::Return::build().values(rewriter.results(op)).create(rewriter);

    let mut inside = Mapping::default();
    inside.insert_all(&captured, rewriter.arguments(body));
    // Index constants are passed, but also copied, so that the bounds and sizes in the function stay static.
    for &value in &captured {
        if let Some(constant) = rewriter.defined_by::<arith::Constant>(value).filter(|_| rewriter.ty(value).is_index())
        {
            rewriter.set_start(body);
            rewriter.clone_op(constant, &mut inside);
        }
    }
    for user in rewriter.post_order(op) {
        let operands = inside.get_all(rewriter.operands(user));
        rewriter.set_operands(user, &operands);
    }

    rewriter.set_end(call_block);
    let call = func::Call::build().callee(&name).arguments(&captured).results(&result_types).create(rewriter);
    scf::Yield::build().values(call.results(rewriter)).create(rewriter);
    Ok((function, call))
}
