//! Normalizes parallel loops, and turns them into other kinds of loop.

use handhold_dialects::common::Index;
use handhold_dialects::scf::{For, Forall, Parallel, Reduce, Yield};
use handhold_ir::{OpId, Point, Result, Rewriter, Type, ValueId, require};

use crate::build::{Build, d, s};
use crate::edit::inline_before;

/// Makes nested loops that only pass `inits` along, and leaves the rewriter before the innermost terminator.
fn carrying_nest(rewriter: &mut Rewriter, bounds: &[[ValueId; 3]], inits: &[ValueId]) -> Vec<For> {
    let (mut carried, mut end) = (inits.to_vec(), None::<Yield>);
    let open = |&bounds: &[ValueId; 3]| {
        let new = For::new(rewriter, bounds, &carried);
        end.into_iter().for_each(|outer| outer.edit(rewriter).values(new.results(rewriter)).update(rewriter));
        carried = new.iter_args(rewriter).to_vec();
        rewriter.set_end(new.body(rewriter));
        let inner = Yield::build().values(&carried).create(rewriter);
        rewriter.set_before(inner);
        end = Some(inner);
        new
    };
    bounds.iter().map(open).collect()
}

/// Makes nested empty loops with these lower bounds, upper bounds and steps, and leaves the rewriter in the innermost.
pub(crate) fn empty_nest(rewriter: &mut Rewriter, bounds: &[[ValueId; 3]]) -> Vec<For> {
    carrying_nest(rewriter, bounds, &[])
}

fn bounds(rewriter: &mut Rewriter, op: OpId) -> Result<[Vec<ValueId>; 3]> {
    rewriter.focus(op);
    let Some(forall) = rewriter.cast::<Forall>(op) else {
        return Ok(["lower", "upper", "step"].map(|field| rewriter.field_values(op, field).to_vec()));
    };
    require!(forall.inits(rewriter).is_empty(), rewriter, op, "has shared outputs, so it must be bufferized first");
    Ok(forall.bounds(rewriter).map(|list| rewriter.index_values(&list)))
}

/// Replaces a `scf.parallel`, or a `scf.forall` without results, by nested `scf.for` loops, which it gives outermost
/// first.
pub fn to_nested_fors(rewriter: &mut Rewriter, op: OpId) -> Result<Vec<For>> {
    let ([lower, upper, step], body) = (bounds(rewriter, op)?, rewriter.body(op));
    let (bounds, inits): (Vec<_>, _) = (
        (0..step.len()).map(|dim| [lower[dim], upper[dim], step[dim]]).collect(),
        rewriter.field_values(op, "inits").to_vec(),
    );
    let loops = carrying_nest(rewriter, &bounds, &inits);
    let indices: Vec<ValueId> = loops.iter().map(|new| new.induction_var(rewriter)).collect();
    let Some((innermost, end)) =
        loops.last().and_then(|&innermost| Some((innermost, rewriter.last_op(innermost.body(rewriter))?)))
    else {
        inline_before(rewriter, body, op, &[]);
        rewriter.erase_op(op);
        return Ok(loops);
    };
    if let Some(reduce) = rewriter.last_op(body).filter(|&last| rewriter.is::<Reduce>(last)) {
        let reductions: Vec<_> = rewriter
            .child_blocks(reduce)
            .zip(innermost.iter_args(rewriter).to_vec())
            .zip(rewriter.operands(reduce).to_vec())
            .collect();
        let combined: Vec<ValueId> = reductions
            .into_iter()
            .flat_map(|((block, sum), term)| inline_before(rewriter, block, reduce, &[sum, term]))
            .collect();
        rewriter.set_operands(end, &combined);
    }
    inline_before(rewriter, body, end, &indices);
    rewriter.replace_op(op, &loops[0].results(rewriter).to_vec());
    Ok(loops)
}

pub fn forall_to_parallel(rewriter: &mut Rewriter, op: Forall) -> Result<Parallel> {
    require!(!op.static_step(rewriter).is_empty(), rewriter, op, "has no dimensions");
    let [lower, upper, step] = bounds(rewriter, op.0)?;
    let new = Parallel::build().lower(&lower).upper(&upper).step(&step).create(rewriter);
    rewriter.attr(op.0, "mapping").into_iter().for_each(|mapping| rewriter.set_attr(new.0, "mapping", mapping));
    let body = rewriter.add_block(rewriter.regions(new.0)[0], &vec![Type::index(); step.len()]);
    let end = rewriter.at(Point::End(body), |rewriter| Reduce::build().create(rewriter));
    inline_before(rewriter, op.body(rewriter), end.0, &rewriter.arguments(body).to_vec());
    rewriter.erase_op(op);
    Ok(new)
}

/// Makes each dimension of the loop count from 0 in steps of 1.
pub fn normalize_forall(rewriter: &mut Rewriter, forall: Forall) -> Forall {
    if forall.is_normalized(rewriter) {
        return forall;
    }
    rewriter.focus(forall);
    let [lower, upper, steps] = forall.bounds(rewriter);
    let dims = 0..lower.len();
    let counts: Vec<Index> = dims
        .clone()
        .map(|dim| rewriter.apply((s(1) - s(0)).ceil_div(s(2)), &[lower[dim], upper[dim], steps[dim]]))
        .collect();
    let (inits, mapping) = (forall.inits(rewriter).to_vec(), forall.mapping(rewriter));
    let new = Forall::new(
        rewriter,
        [&vec![Index::ZERO; dims.len()], &counts, &vec![Index::ONE; dims.len()]],
        &inits,
        mapping,
    );
    let (body, placeholder) = (new.body(rewriter), new.terminator(rewriter));
    let mut arguments = rewriter.arguments(body).to_vec();
    rewriter.set_before(placeholder);
    for dim in dims {
        let index = rewriter.apply(s(0) + d(0) * s(1), &[arguments[dim].into(), lower[dim], steps[dim]]);
        arguments[dim] = rewriter.index_value(index);
    }
    rewriter.erase_op(placeholder);
    rewriter.inline_block(forall.body(rewriter), Point::End(body), &arguments);
    rewriter.replace_op_with(forall, new);
    new
}
