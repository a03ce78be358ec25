//! Builders for `tensor` ops.

use handhold_dialects::arith::DivSI;
use handhold_dialects::common::{Index, collapse_shape, yielded};
use handhold_dialects::tensor::{CollapseShape, ExpandShape, Generate, Pad, Yield};
use handhold_ir::{BlockId, DYNAMIC, Mapping, OpId, Point, Rewriter, Type, ValueId};

use crate::build::Build;

/// Gives a pad or a generate the body that yields `value` everywhere.
fn add_constant_body(rewriter: &mut Rewriter, op: OpId, value: ValueId) {
    let indices = vec![Type::index(); rewriter.ty(rewriter.results(op)[0]).rank()];
    let body = rewriter.add_block(rewriter.regions(op)[0], &indices);
    rewriter.at(Point::End(body), |rewriter| Yield::build().value(value).create(rewriter));
}

pub(crate) fn generate_filled(rewriter: &mut Rewriter, sizes: &[Index], value: ValueId) -> Generate {
    let ty = Type::tensor(&Index::statics(sizes), rewriter.ty(value));
    let generate = Generate::build().dynamic_sizes(&Index::values(sizes)).result(ty).create(rewriter);
    add_constant_body(rewriter, generate.0, value);
    generate
}

/// A pad whose region has no block yet. Without `ty`, its type follows from the static amounts.
pub(crate) fn new_pad(
    rewriter: &mut Rewriter,
    source: ValueId,
    [low, high]: [&[Index]; 2],
    ty: Option<Type>,
    nofold: bool,
) -> Pad {
    let (static_low, static_high, plain) = (Index::statics(low), Index::statics(high), rewriter.ty(source));
    let ty = ty
        .unwrap_or_else(|| Type::tensor(&Pad::infer_shape(plain.shape(), &static_low, &static_high), plain.element()));
    let builder = Pad::build().source(source).low(&Index::values(low)).high(&Index::values(high));
    builder.static_low(&static_low).static_high(&static_high).nofold(nofold).result(ty).create(rewriter)
}

/// A pad that adds `value` around `source`.
pub(crate) fn pad_with(
    rewriter: &mut Rewriter,
    source: ValueId,
    amounts: [&[Index]; 2],
    ty: Option<Type>,
    value: ValueId,
    nofold: bool,
) -> Pad {
    let pad = new_pad(rewriter, source, amounts, ty, nofold);
    add_constant_body(rewriter, pad.0, value);
    pad
}

pub(crate) fn collapse(rewriter: &mut Rewriter, source: ValueId, groups: &[Vec<usize>]) -> ValueId {
    let ty = rewriter.ty(source).with_shape(&collapse_shape(rewriter.ty(source).shape(), groups));
    CollapseShape::build().source(source).reassociation(groups).result(ty).create(rewriter).result(rewriter)
}

pub(crate) fn expand(rewriter: &mut Rewriter, source: ValueId, groups: &[Vec<usize>], sizes: &[Index]) -> ValueId {
    let statics = Index::statics(sizes);
    let builder = ExpandShape::build().source(source).reassociation(groups).output_shape(&Index::values(sizes));
    let ty = rewriter.ty(source).with_shape(&statics);
    builder.static_output_shape(&statics).result(ty).create(rewriter).result(rewriter)
}

/// Copies the ops of `body` to the rewriter's place, with `arguments` for its own, and gives what the copy yields.
pub(crate) fn clone_body(rewriter: &mut Rewriter, body: BlockId, arguments: &[ValueId]) -> Vec<ValueId> {
    let mut mapping = Mapping::default();
    mapping.insert_all(rewriter.arguments(body), arguments);
    for op in rewriter.ops_before_terminator(body).collect::<Vec<_>>() {
        rewriter.clone_op(op, &mut mapping);
    }
    mapping.get_all(yielded(rewriter, body)).to_vec()
}

/// Expands `source` to `shape`. `None` if a group has two dynamic sizes, which do not follow from the source's.
pub(crate) fn expand_to(
    rewriter: &mut Rewriter,
    source: ValueId,
    groups: &[Vec<usize>],
    shape: &[i64],
) -> Option<ValueId> {
    let mut sizes = Index::from_statics(shape);
    let known = if shape.contains(&DYNAMIC) { rewriter.dims(source) } else { Vec::new() };
    for (group, total) in groups.iter().zip(known) {
        let (dynamic, fixed): (Vec<usize>, Vec<usize>) = group.iter().partition(|&&dim| shape[dim] == DYNAMIC);
        if let Some(&dim) = dynamic.first() {
            let others = fixed
                .iter()
                .try_fold(1i64, |product, &dim| product.checked_mul(shape[dim]))
                .filter(|_| dynamic.len() == 1)?;
            let quotient =
                DivSI::build().lhs(rewriter.index_value(total)).rhs(rewriter.index_value(others)).create(rewriter);
            sizes[dim] = rewriter.folded(quotient).into();
        }
    }
    Some(expand(rewriter, source, groups, &sizes))
}
