//! The canonicalization patterns of `tensor.expand_shape` and `tensor.collapse_shape`.

use handhold_dialects::arith::MulI;
use handhold_dialects::common::{Index, collapse_shape, compose_reassociations, find_reassociation};
use handhold_dialects::tensor::{Cast, CollapseShape, ExpandShape, FromElements, Splat};
use handhold_ir::{DYNAMIC, OpId, Rewriter, ValueId};

use crate::Pattern;
use crate::build::Build;
use crate::edit::{replace_with, replace_with_casts, when};
use crate::tensor::{collapse, expand};

pub const PATTERNS: &[Pattern] = &[
    Pattern::on::<ExpandShape>("expand-of-expand", |rewriter, op| {
        let earlier = rewriter.defined_by::<ExpandShape>(ExpandShape(op).source(rewriter))?;
        let groups = compose_reassociations(&ExpandShape(op).reassociation(rewriter), &earlier.reassociation(rewriter));
        ExpandShape(op).edit(rewriter).source(earlier.source(rewriter)).reassociation(&groups).update(rewriter);
        Some(())
    }),
    Pattern::on::<ExpandShape>("expand-of-collapse", expand_of_collapse),
    Pattern::on::<ExpandShape>("expand-of-cast", expand_of_cast),
    Pattern::on::<ExpandShape>("reshape-of-elements", reshape_of_elements),
    Pattern::on::<CollapseShape>("collapse-of-collapse", |rewriter, op| {
        let earlier = rewriter.defined_by::<CollapseShape>(CollapseShape(op).source(rewriter))?;
        let groups = compose_reassociations(&earlier.reassociation(rewriter), &CollapseShape(op).reassociation(rewriter));
        CollapseShape(op).edit(rewriter).source(earlier.source(rewriter)).reassociation(&groups).update(rewriter);
        Some(())
    }),
    Pattern::on::<CollapseShape>("collapse-of-expand", collapse_of_expand),
    Pattern::on::<CollapseShape>("reshape-of-elements", reshape_of_elements),
    Pattern::on::<CollapseShape>("collapse-of-cast", |rewriter, op| {
        let source = Cast::more_static_source(rewriter, CollapseShape(op).source(rewriter))?;
        let new = collapse(rewriter, source, &CollapseShape(op).reassociation(rewriter));
        replace_with_casts(rewriter, op, &[new])
    }),
];

/// A splat or a list of elements is made in the new shape at once.
fn reshape_of_elements(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (source, ty) = (rewriter.operands(op)[0], rewriter.ty(rewriter.results(op)[0]));
    let is_listed = |&producer: &OpId| rewriter.is::<Splat>(producer) || rewriter.is::<FromElements>(producer);
    let producer = rewriter.defining_op(source).filter(is_listed)?;
    when(ty.has_static_shape() && rewriter.ty(source).has_static_shape())?;
    let new = rewriter.create(handhold_ir::NewOp { result_types: [ty][..].into(), ..rewriter.parts(producer) });
    replace_with(rewriter, op, new)
}

/// The groups that collapse the shape `high` to `low`, if each collapses to one middle shape by the given groups.
fn direct_groups(high: &[i64], high_groups: &[Vec<usize>], low: &[i64], low_groups: &[Vec<usize>]) -> Option<Vec<Vec<usize>>> {
    if high_groups.is_empty() {
        return find_reassociation(high, low);
    }
    let mut groups = Vec::new();
    for (from, to) in high_groups.iter().zip(low_groups) {
        let (sizes, wanted) = (&high[from[0]..][..from.len()], &low[to[0]..][..to.len()]);
        when([sizes, wanted].iter().any(|sizes| sizes.iter().filter(|&&size| size == DYNAMIC).count() < 2))?;
        let local = if sizes == wanted { (0..sizes.len()).map(|dim| vec![dim]).collect() } else { find_reassociation(sizes, wanted)? };
        groups.extend(local.into_iter().map(|group| group.into_iter().map(|dim| from[0] + dim).collect::<Vec<_>>()));
    }
    Some(groups)
}

fn expand_of_collapse(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (this, earlier) = (ExpandShape(op), rewriter.defined_by::<CollapseShape>(ExpandShape(op).source(rewriter))?);
    let (source, ty) = (earlier.source(rewriter), rewriter.ty(this.result(rewriter)));
    let (shape, first, second) = (rewriter.ty(source).shape(), earlier.reassociation(rewriter), this.reassociation(rewriter));
    when(rewriter.ty(source) != ty)?;
    let new = match shape.len() > ty.rank() {
        true => collapse(rewriter, source, &direct_groups(shape, &first, ty.shape(), &second)?),
        false => expand(rewriter, source, &direct_groups(ty.shape(), &second, shape, &first)?, &this.sizes(rewriter), Some(ty)),
    };
    replace_with_casts(rewriter, op, &[new])
}

fn size_product(rewriter: &mut Rewriter, sizes: &[Index]) -> Index {
    let statics = sizes.iter().filter_map(|size| size.as_static()).fold(1i64, i64::saturating_mul);
    let mut factors = Index::values(sizes);
    if factors.is_empty() {
        return Index::Static(statics);
    }
    factors.extend((statics != 1).then(|| rewriter.index_value(statics)));
    let multiply = |a: ValueId, b: ValueId| MulI::build().lhs(a).rhs(b).create(rewriter).result(rewriter);
    factors.into_iter().reduce(multiply).map_or(Index::ONE, Index::Dynamic)
}

fn collapse_of_expand(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (this, earlier) = (CollapseShape(op), rewriter.defined_by::<ExpandShape>(CollapseShape(op).source(rewriter))?);
    let (source, ty) = (earlier.source(rewriter), rewriter.ty(this.result(rewriter)));
    let (rank, first, second) = (rewriter.ty(source).rank(), earlier.reassociation(rewriter), this.reassociation(rewriter));
    when(rewriter.ty(source) != ty)?;
    // Each coarse group must end where a fine one does.
    let (fine, coarse) = if rank > ty.rank() { (&first, &second) } else { (&second, &first) };
    let members = |group: &Vec<usize>| (0..fine.len()).filter(|&number| group.contains(&fine[number][0])).collect::<Vec<_>>();
    when(coarse.iter().all(|group| fine.iter().any(|other| other.last() == group.last())))?;
    let groups: Vec<Vec<usize>> = coarse.iter().map(members).collect();
    let new = match rank.cmp(&ty.rank()) {
        std::cmp::Ordering::Equal => source,
        std::cmp::Ordering::Greater => collapse(rewriter, source, &groups),
        std::cmp::Ordering::Less => {
            let middle = earlier.sizes(rewriter);
            let sizes: Vec<Index> = second.iter().map(|group| size_product(rewriter, &middle[group[0]..][..group.len()])).collect();
            expand(rewriter, source, &groups, &sizes, Some(ty))
        }
    };
    replace_with_casts(rewriter, op, &[new])
}

/// Where the source has a static size behind a cast, constant sizes of the result become static too.
fn expand_of_cast(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (this, source) = (ExpandShape(op), ExpandShape(op).source(rewriter));
    let known = rewriter.ty(Cast::more_static_source(rewriter, source)?).shape();
    let (groups, old) = (this.reassociation(rewriter), this.sizes(rewriter));
    let mut sizes = old.clone();
    for (group, _) in groups.iter().zip(known).filter(|(_, size)| **size != DYNAMIC) {
        group.iter().for_each(|&dim| sizes[dim] = sizes[dim].folded_from(rewriter, 0));
    }
    let ty = rewriter.ty(source).with_shape(&collapse_shape(&Index::statics(&sizes), &groups));
    when(sizes != old && ty.shape_is_compatible(rewriter.ty(source)))?;
    let source = rewriter.cast_tensor(source, ty);
    let new = expand(rewriter, source, &groups, &sizes, None);
    replace_with_casts(rewriter, op, &[new])
}
