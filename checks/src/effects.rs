//! `--transform-infer-effects`: marks each argument of each named sequence as consumed or read-only, by its body.

use handhold_interp::is_consumed;
use handhold_interp::ops::callable::{Effect, NamedSequence};
use handhold_ir::{Ir, OpId};
use handhold_rewrites::passes::Pass;

pub(crate) static INFER_EFFECTS: Pass = Pass::new("transform-infer-effects", |rewriter, root, _, _| {
    infer_effects(rewriter, root);
    Ok(())
});

fn infer_effects(ir: &mut Ir, root: OpId) {
    for sequence in NamedSequence::all_in(ir, root) {
        let arguments = sequence.block(ir).map(|block| ir.arguments(block).to_vec()).unwrap_or_default();
        for (index, argument) in arguments.into_iter().enumerate() {
            if sequence.effect(ir, index).is_none() {
                let effect = if is_consumed(ir, argument) { Effect::Consumed } else { Effect::ReadOnly };
                sequence.set_effect(ir, index, effect);
            }
        }
    }
}
