//! The canonicalization patterns of `tensor.expand_shape` and `tensor.collapse_shape`.

use handhold_dialects::common::{Index, collapse_shape};
use handhold_dialects::tensor::{Cast, CollapseShape, ExpandShape, FromElements, Splat};
use handhold_ir::{DYNAMIC, OpId, Rewriter};

use crate::Pattern;
use crate::build::Build;
use crate::edit::{replace_with, replace_with_casts, when};
use crate::tensor::{collapse, expand};

pub(crate) const PATTERNS: &[Pattern] = &[
    Pattern::on::<ExpandShape>("expand-of-cast", expand_of_cast),
    Pattern::on::<ExpandShape>("reshape-of-elements", reshape_of_elements),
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
    let new = expand(rewriter, source, &groups, &sizes);
    replace_with_casts(rewriter, op, &[new])
}
