//! The ways to make a module smaller at one op. What they leave need not be valid; that is tried afterwards.

use handhold_dialects::func::Func;
use handhold_ir::{Attr, Ir, OpId, Point, Rewriter, Traits, Type, ValueId, recurse};

/// Gives nothing where it does not apply.
pub type Edit = fn(&mut Rewriter, OpId) -> Option<()>;

pub const EDITS: &[Edit] = &[erase, unwrap, shorten_signature, drop_annotations];

/// A value of the same type that is at hand wherever a result of `op` is.
fn stand_in(ir: &Ir, op: OpId, ty: Type) -> Option<ValueId> {
    let in_reach = ir.op_and_ancestors(op).take_while(|&outer| !ir.has(outer, Traits::ISOLATED));
    let arguments = in_reach.filter_map(|outer| ir.parent_block(outer)).flat_map(|block| ir.arguments(block));
    let is_foreign = |value: &&ValueId| ir.defining_op(**value) != Some(op);
    ir.operands(op).iter().filter(is_foreign).chain(arguments).copied().find(|&value| ir.ty(value) == ty)
}

/// What uses the op's results gets a stand-in, or else goes too.
fn erase(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    (!rewriter.has(op, Traits::TERMINATOR)).then_some(())?;
    let stand_ins = Vec::from_iter(
        rewriter.results(op).iter().map(|&result| (result, stand_in(rewriter, op, rewriter.ty(result)))),
    );
    // In a graph region, users may lead back here.
    rewriter.set_operands(op, &[]);
    for (result, stand_in) in stand_ins {
        stand_in.into_iter().for_each(|value| rewriter.replace_uses(result, value));
        while let Some(user) = { rewriter.users(result).next() } {
            recurse(|| erase(rewriter, user))?;
            rewriter.contains_op(op).then_some(())?;
        }
    }
    rewriter.erase_op(op);
    Some(())
}

/// Puts the body of a loop, a branch or a sequence in its place.
fn unwrap(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let block = rewriter.child_blocks(op).next().filter(|_| !rewriter.has(op, Traits::ISOLATED))?;
    let arguments = rewriter.arguments(block).iter().map(|&argument| stand_in(rewriter, op, rewriter.ty(argument)));
    let arguments = arguments.collect::<Option<Vec<_>>>()?;
    let terminator = rewriter.last_op(block).filter(|&last| rewriter.has(last, Traits::TERMINATOR))?;
    rewriter.inline_block(block, Point::Before(op), &arguments);
    let yielded = rewriter.operands(terminator).to_vec();
    (rewriter.types(&yielded) == rewriter.types(rewriter.results(op))).then_some(())?;
    rewriter.erase_op(terminator);
    rewriter.replace_op(op, &yielded);
    Some(())
}

/// Drops a function's results, and the arguments that are then unused.
fn shorten_signature(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let body = rewriter.child_blocks(op).next().filter(|_| rewriter.is::<Func>(op))?;
    let exit = rewriter.last_op(body).filter(|&last| rewriter.successors(last).is_empty())?;
    rewriter.set_operands(exit, &[]);
    for (index, argument) in rewriter.arguments(body).to_vec().into_iter().enumerate().rev() {
        if !rewriter.has_uses(argument) {
            rewriter.erase_argument(body, index);
        }
    }
    let signature = Attr::of_type(Type::function(rewriter.types(rewriter.arguments(body)), []));
    (rewriter.attr(op, "function_type") != Some(signature)).then_some(())?;
    rewriter.set_attr(op, "function_type", signature);
    ["arg_attrs", "res_attrs"].into_iter().for_each(|name| rewriter.remove_attr(op, name));
    Some(())
}

fn drop_annotations(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (def, attrs) = (rewriter.def(op), rewriter.attrs(op));
    let inherent = attrs.entries().iter().copied().filter(|(name, _)| def.is_inherent(name)).collect();
    (inherent != attrs).then(|| rewriter.set_attrs(op, inherent))
}
