//! Turns parallel loops into other kinds of loop.

use handhold_dialects::scf::{For, Forall, Parallel, Reduce, Yield};
use handhold_ir::{OpId, Point, Result, Rewriter, Type, ValueId, require};

use crate::build::Build;
use crate::edit::replace_by_block;

/// Moves the body of `op`, a loop without results, to `point`, and erases the loop.
fn move_body(rewriter: &mut Rewriter, op: OpId, point: OpId, indices: &[ValueId]) {
    rewriter.move_op(op, Point::Before(point));
    replace_by_block(rewriter, op, rewriter.blocks(rewriter.regions(op)[0])[0], indices);
}

fn bounds(rewriter: &mut Rewriter, op: OpId) -> Result<[Vec<ValueId>; 3]> {
    require!(rewriter.results(op).is_empty(), rewriter, op, "has results, so it cannot become another kind of loop");
    rewriter.focus(op);
    Ok(match rewriter.cast::<Forall>(op) {
        Some(forall) => forall.bounds(rewriter).map(|list| rewriter.index_values(&list)),
        None => ["lower", "upper", "step"].map(|field| rewriter.field_values(op, field).to_vec()),
    })
}

/// Replaces a `scf.forall` or `scf.parallel` without results by nested `scf.for` loops, which it gives outermost first.
pub fn to_nested_fors(rewriter: &mut Rewriter, op: OpId) -> Result<Vec<For>> {
    let (bounds, mut innermost) = (bounds(rewriter, op)?, None);
    let open = |dim: usize| {
        let new = For::new(rewriter, bounds.each_ref().map(|list| list[dim]), &[]);
        let end = rewriter.at(Point::End(new.body(rewriter)), |rewriter| Yield::build().create(rewriter));
        rewriter.set_before(end);
        innermost = Some(end.0);
        new
    };
    let loops: Vec<For> = (0..bounds[0].len()).map(open).collect();
    let indices: Vec<ValueId> = loops.iter().map(|new| new.induction_var(rewriter)).collect();
    move_body(rewriter, op, innermost.or(rewriter.next_op(op)).unwrap_or(op), &indices);
    Ok(loops)
}

pub fn forall_to_parallel(rewriter: &mut Rewriter, op: Forall) -> Result<Parallel> {
    require!(!op.static_step(rewriter).is_empty(), rewriter, op, "has no dimensions");
    let [lower, upper, step] = bounds(rewriter, op.0)?;
    let new = Parallel::build().lower(&lower).upper(&upper).step(&step).create(rewriter);
    rewriter.attr(op.0, "mapping").into_iter().for_each(|mapping| rewriter.set_attr(new.0, "mapping", mapping));
    let body = rewriter.add_block(rewriter.regions(new.0)[0], &vec![Type::index(); step.len()]);
    let end = rewriter.at(Point::End(body), |rewriter| Reduce::build().create(rewriter));
    move_body(rewriter, op.0, end.0, &rewriter.arguments(body).to_vec());
    Ok(new)
}
