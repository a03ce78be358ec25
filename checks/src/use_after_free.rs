//! `--transform-dialect-check-uses`: a warning for each use of a handle that a consuming use of that same value may
//! precede. It knows nothing of aliases; `handhold check` does.

use handhold_interp::consumes;
use handhold_interp::ops::control::{Alternatives, Sequence};
use handhold_interp::ops::pdl::WithPatterns;
use handhold_ir::{BlockId, Diagnostic, Ir, OpId, Severity, Use, ValueId};
use rustc_hash::FxHashSet;

pub fn check_uses(ir: &Ir, root: OpId) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    ir.walk_post_order(root, &mut |op| {
        for (index, &value) in ir.operands(op).iter().enumerate().filter(|_| ir.def(op).dialect() == "transform") {
            let is_earlier = |&at: &Use| consumes(ir, at) && may_precede(ir, at.op, op, value);
            let consumers: Vec<Use> = ir.uses(value).filter(is_earlier).collect();
            if !consumers.is_empty() {
                let warning =
                    Diagnostic::new(Severity::Warning, ir.loc(op), format!("operand #{index} may be used after free"));
                let warning = warning.with_note(ir.value_loc(value), "allocated here");
                warnings
                    .push(consumers.iter().fold(warning, |warning, at| warning.with_note(ir.loc(at.op), "freed here")));
            }
        }
    });
    warnings
}

/// Whether `first` may run before `second` with no new definition of `value` between them.
fn may_precede(ir: &Ir, first: OpId, second: OpId, value: ValueId) -> bool {
    let home = ir.value_block(value);
    for outer_first in ir.op_and_ancestors(first) {
        let Some((block, region)) = ir.parent_block(outer_first).zip(ir.parent_region(outer_first)) else { break };
        if let Some(outer_second) = ir.op_and_ancestors(second).find(|&op| ir.parent_region(op) == Some(region)) {
            let target = ir.parent_block(outer_second);
            let is_in_order = target == Some(block) && ir.is_before(outer_first, outer_second);
            let encloses_second = outer_first == first && outer_second == first && first != second;
            if is_in_order
                || encloses_second
                || reaches(ir, block, target, home)
                || repeats_between(ir, outer_first, value)
            {
                return true;
            }
        }
        if home.and_then(|home| ir.block_region(home)) == Some(region) {
            break;
        }
    }
    false
}

/// Whether an op around `op`, but inside the scope of `value`, may run its regions again.
fn repeats_between(ir: &Ir, op: OpId, value: ValueId) -> bool {
    let runs_once = |op: OpId| {
        ir.is::<Sequence>(op)
            || ir.is::<Alternatives>(op)
            || ir.is::<WithPatterns>(op)
            || ir.interface::<handhold_interp::Step>(op).is_none()
    };
    ir.ancestors(op).take_while(|&outer| !ir.is_defined_inside(value, outer)).any(|outer| !runs_once(outer))
}

/// Whether branches lead from the end of `from` to `to` without passing through `barrier`.
fn reaches(ir: &Ir, from: BlockId, to: Option<BlockId>, barrier: Option<BlockId>) -> bool {
    let (mut pending, mut seen) = (ir.block_successors(from).to_vec(), FxHashSet::default());
    while let Some(block) = pending.pop() {
        if Some(block) != barrier && seen.insert(block) {
            pending.extend(ir.block_successors(block));
        }
    }
    to.is_some_and(|to| seen.contains(&to))
}
