//! An extension of Handhold: a payload op, a transform op, a pattern and a pass. `docs/extending.md` walks through it.

mod checks;
pub mod faulty;

use handhold::checks::evaluate::Evaluate;
use handhold::interp::types::OP_HANDLE;
use handhold::interp::{Patterns, Step, nothing};
use handhold::ir::{ANY, Dialect, OpId, RegistryBuilder, Rewriter, Traits, ops};
use handhold::rewrites::passes::Pass;
use handhold::rewrites::{Pattern, greedy};

ops! {
    /// A payload op that gives its operand back.
    Identity = "demo.identity" { input: operand(ANY), output: result(ANY.same_as("input")) }
    [.traits(Traits::PURE).format(" $input attrs : type($input)")
        .with(&Evaluate(|machine, op| Ok(vec![machine.get(Identity(op).input(machine.ir))?])))]

    /// Replaces each commutative op in its target by one with the operands the other way round.
    SwapOperands = "transform.demo.swap_operands" { target: operand(OP_HANDLE) }
    [.format(" $target attrs : type($target)").with(&Step::writes_each(|run, _, target| {
        swap_within(&mut run.rewriter(), target, |rewriter, old, new| rewriter.replace_op_with(old, new));
        nothing()
    }))]

    DropIdentities = "transform.apply_patterns.demo.drop_identities" {}
    [.format(" attrs").with(&Patterns(|_, _, set| {
        set.add(PATTERNS);
        Ok(())
    }))]
}

const PATTERNS: &[Pattern] = &[Pattern::on::<Identity>("drop-identity", |rewriter, op| {
    let input = Identity(op).input(rewriter);
    rewriter.replace_op(op, &[input]);
    Some(())
})];

static DROP_IDENTITIES: Pass = Pass::new("demo-drop-identities", |rewriter, op, _, limits| {
    greedy::rewrite_within(rewriter, op, &mut PATTERNS.into(), &greedy::Config::new(*limits)).map(drop)
});

/// Makes the swapped twin of each commutative op in `target`, and lets `replace` put it in the op's place.
fn swap_within(rewriter: &mut Rewriter, target: OpId, replace: fn(&mut Rewriter, OpId, OpId)) {
    for op in rewriter.post_order(target) {
        if rewriter.has(op, Traits::COMMUTATIVE) {
            let mut parts = rewriter.parts(op);
            parts.operands.reverse();
            rewriter.focus(op);
            let swapped = rewriter.create(parts);
            replace(rewriter, op, swapped);
        }
    }
}

static DIALECT: Dialect = Dialect { ops: &[OPS, faulty::OPS], ..Dialect::new("demo") };

/// Adds the ops, their faulty twins, the pass and the checks.
pub fn register(builder: &mut RegistryBuilder) {
    builder.dialect(&DIALECT).provide(&DROP_IDENTITIES);
    builder.provide(&checks::COPIED_IDENTITY).provide(&checks::SWAPPED_BACK);
}
