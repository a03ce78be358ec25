//! Fuses two loops with the same bounds that do not depend on each other.

use handhold_dialects::scf::{For, Forall, Yield};
use handhold_ir::{Diagnostic, Ir, OpId, Point, Result, Rewriter, ValueId, ensure};

use crate::memref::Access;

/// Checks that `target` can run where `source` does. Errors point at the op that is in the way.
fn check_order(ir: &Ir, target: OpId, source: OpId) -> Result {
    ensure!(target != source, ir.loc(source), "target and source need to be different loops");
    let Some(block) = ir.parent_block(source).filter(|&block| ir.parent_block(target) == Some(block)) else {
        return Err(Diagnostic::error(ir.loc(source), "target and source are not in the same block"));
    };
    let comes_after = |op: OpId| ir.ancestor_in_block(op, block).is_none_or(|op| ir.is_before(source, op));
    let is_early = |&value: &ValueId| {
        ir.defining_op(value).is_none_or(|op| ir.parent_block(op) != Some(block) || ir.is_before(op, source))
    };
    let mut users = ir.results(target).iter().flat_map(|&result| ir.users(result));
    ensure!(users.all(comes_after), ir.loc(target), "user of results of target should be properly dominated by source");
    match ir.pre_order(target).into_iter().find(|&op| !ir.operands(op).iter().all(is_early)) {
        Some(user) => {
            Err(Diagnostic::error(ir.loc(user), "values that the target uses should properly dominate the source"))
        }
        None => check_memory(ir, target, source),
    }
}

/// Refuses to move `target` past an op between the two loops whose accesses to memory conflict with its own.
fn check_memory(ir: &Ir, target: OpId, source: OpId) -> Result {
    let own = Access::all_of(ir, target);
    if own.is_empty() {
        return Ok(());
    }
    let (first, last) = if ir.is_before(target, source) { (target, source) } else { (source, target) };
    for op in std::iter::successors(ir.next_op(first), |&op| ir.next_op(op)).take_while(|&op| op != last) {
        let conflicts = Access::all_of(ir, op).iter().any(|other| own.iter().any(|own| own.conflicts_with(other)));
        ensure!(!conflicts, ir.loc(op), "the target would change places with this access to its memory");
    }
    Ok(())
}

/// Replaces both by one loop after `source`, whose body is that of `target` and then that of `source`.
pub fn fuse_siblings(rewriter: &mut Rewriter, target: OpId, source: OpId) -> Result<OpId> {
    check_order(rewriter, target, source)?;
    let loops = [target, source];
    let inits = loops.map(|op| rewriter.operands(op)[rewriter.loop_inits(op)].to_vec()).concat();
    rewriter.focus(source);
    rewriter.set_after(source);
    let sequential = loops.map(|op| rewriter.cast::<For>(op).map(|op| (op.bounds(rewriter), op.unsigned(rewriter))));
    let parallel = loops.map(|op| rewriter.cast::<Forall>(op).map(|op| (op.bounds(rewriter), op.mapping(rewriter))));
    let (fused, end) = match (sequential, parallel) {
        ([Some(a), Some(b)], _) if a == b => {
            let fused = For::new(rewriter, a.0, &inits);
            fused.edit(rewriter).unsigned(a.1).update(rewriter);
            (fused.0, rewriter.at(Point::End(fused.body(rewriter)), |rewriter| Yield::build().create(rewriter).0))
        }
        (_, [Some(a), Some(b)]) if a == b => {
            let fused = Forall::new(rewriter, a.0.each_ref().map(Vec::as_slice), &inits, a.1);
            (fused.0, fused.terminator(rewriter).0)
        }
        _ => {
            return Err(Diagnostic::error(
                rewriter.loc(target),
                "operations cannot be fused: they must be loops of one kind and range",
            ));
        }
    };
    let (indices, carried) = rewriter.loop_arguments(fused);
    let (indices, carried, results, mut first) =
        (indices.to_vec(), carried.to_vec(), rewriter.results(fused).to_vec(), 0);
    for op in loops {
        let (body, own) = (rewriter.body(op), first..first + rewriter.results(op).len());
        let own_end = rewriter.last_op(body).unwrap_or(op);
        rewriter.inline_block(body, Point::Before(end), &[&indices, &carried[own.clone()]].concat());
        let (yielded, updates) = (
            [rewriter.operands(end), rewriter.operands(own_end)].concat(),
            [own_end, end].map(|end| rewriter.child_blocks(end).next()),
        );
        rewriter.set_operands(end, &yielded);
        if let [Some(from), Some(to)] = updates {
            rewriter.inline_block(from, Point::End(to), &[]);
        }
        rewriter.erase_op(own_end);
        first = own.end;
        rewriter.replace_op(op, &results[own]);
    }
    Ok(fused)
}
