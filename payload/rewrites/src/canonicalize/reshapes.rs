//! Merges two `expand_shape` or `collapse_shape` ops, of tensors or of memrefs, into one.

use handhold_dialects::common::{Index, Reassociation, compose_reassociations, find_reassociation};
use handhold_dialects::{memref, tensor};
use handhold_ir::attributes::codec::AttrCodec;
use handhold_ir::{DYNAMIC, Ir, Op, OpDef, OpId, Rewriter, Type, ValueId};

use crate::Pattern;
use crate::arithmetic::arith;
use crate::build::Build;
use crate::edit::{replace_with, when};

pub(super) static PATTERNS: &[Pattern] = &[Pattern::on_any("merge-two-reshapes", is_reshape, merge)];

type Groups = Vec<Vec<usize>>;

fn is_reshape(def: &'static OpDef) -> bool {
    [tensor::ExpandShape::def(), tensor::CollapseShape::def(), memref::ExpandShape::def(), memref::CollapseShape::def()]
        .contains(&def)
}

struct Reshape {
    source: ValueId,
    ty: Type,
    groups: Groups,
    /// The sizes of the result, if this is an expansion.
    sizes: Option<Vec<Index>>,
}

impl Reshape {
    fn of(ir: &Ir, op: OpId) -> Option<Reshape> {
        when(is_reshape(ir.def(op)))?;
        let (source, ty) = (ir.operands(op)[0], ir.ty(ir.results(op)[0]));
        let sizes = ir.attr(op, "static_output_shape").and_then(|sizes| sizes.as_int_array());
        let sizes = sizes.map(|sizes| Index::join(sizes, &ir.operands(op)[1..]));
        let groups = Reassociation::decode(ir.attr(op, "reassociation")?)?;
        (ty.has_identity_layout() && ir.ty(source).has_identity_layout()).then_some(Reshape {
            source,
            ty,
            groups,
            sizes,
        })
    }

    fn create(self, rewriter: &mut Rewriter) -> OpId {
        macro_rules! create {
            ($dialect:ident) => {
                match self.sizes {
                    Some(sizes) => {
                        let expand = $dialect::ExpandShape::build().source(self.source).reassociation(&self.groups);
                        let expand =
                            expand.output_shape(&Index::values(&sizes)).static_output_shape(&Index::statics(&sizes));
                        expand.result(self.ty).create(rewriter).0
                    }
                    None => {
                        let collapse = $dialect::CollapseShape::build().source(self.source).reassociation(&self.groups);
                        collapse.result(self.ty).create(rewriter).0
                    }
                }
            };
        }
        if self.ty.is_memref() { create!(memref) } else { create!(tensor) }
    }
}

fn merge(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let last = Reshape::of(rewriter, op)?;
    let first = Reshape::of(rewriter, rewriter.defining_op(last.source)?)?;
    let (source, from, to) = (first.source, rewriter.ty(first.source), last.ty);
    let shrinks = from.rank() > to.rank();
    let (groups, sizes) = match (first.sizes, last.sizes) {
        (None, None) => (compose_reassociations(&first.groups, &last.groups), None),
        (Some(_), Some(sizes)) => (compose_reassociations(&last.groups, &first.groups), Some(sizes)),
        _ if from == to => return None,
        (Some(_), None) if shrinks => (regroup(&first.groups, &last.groups)?, None),
        (Some(middle), None) => {
            let groups = regroup(&last.groups, &first.groups)?;
            if from.rank() == to.rank() {
                let cast = match to.is_memref() {
                    true => rewriter.cast_memref(source, to),
                    false => rewriter.cast_tensor(source, to),
                };
                return from.shape_is_compatible(to).then(|| rewriter.replace_op(op, &[cast]));
            }
            (groups, Some(last.groups.iter().map(|group| product(rewriter, &middle, group)).collect::<Option<_>>()?))
        }
        (None, Some(_)) if shrinks => (collapse_within(&first.groups, &last.groups, from.shape(), to.shape())?, None),
        (None, sizes) => (collapse_within(&last.groups, &first.groups, to.shape(), from.shape())?, sizes),
    };
    let merged = Reshape { source, ty: to, groups, sizes }.create(rewriter);
    handhold_ir::verify_ops(rewriter, &[merged]).ok()?;
    replace_with(rewriter, op, merged)
}

fn product(rewriter: &mut Rewriter, sizes: &[Index], group: &[usize]) -> Option<Index> {
    let sizes: Vec<Index> = group.iter().map(|&dim| sizes[dim]).collect();
    let fixed = sizes.iter().filter_map(|size| size.as_static()).try_fold(1, i64::checked_mul)?;
    let mut factors = Index::values(&sizes);
    if fixed != 1 && !factors.is_empty() {
        factors.push(rewriter.index_value(fixed));
    }
    let multiply = |a, b| arith!(rewriter, MulI(a, b));
    Some(factors.into_iter().reduce(multiply).map_or(fixed.into(), Index::Dynamic))
}

/// Given two groupings of the same dimensions: which groups of `fine` make up each of `coarse`, unless they straddle.
fn regroup(fine: &Groups, coarse: &Groups) -> Option<Groups> {
    let mut next = 0;
    let members = |group: &Vec<usize>| {
        let (start, end) = (next, fine.iter().position(|own| own.last() == group.last())?);
        next = end + 1;
        Some((start..=end).collect())
    };
    coarse.iter().map(members).collect()
}

/// The groups that collapse `high` to `low`, given that both collapse to the same shape by their own groups.
fn collapse_within(high_groups: &Groups, low_groups: &Groups, high: &[i64], low: &[i64]) -> Option<Groups> {
    if high_groups.is_empty() {
        return find_reassociation(high, low);
    }
    let mut groups = Vec::new();
    for (high_dims, low_dims) in high_groups.iter().zip(low_groups) {
        let (start, high, low) =
            (high_dims[0], &high[high_dims[0]..][..high_dims.len()], &low[low_dims[0]..][..low_dims.len()]);
        let is_undecided = |shape: &[i64]| shape.iter().filter(|&&size| size == DYNAMIC).count() > 1;
        let local = match () {
            () if is_undecided(high) && is_undecided(low) => return None,
            () if high == low => (0..high.len()).map(|dim| vec![dim]).collect(),
            () => find_reassociation(high, low)?,
        };
        groups.extend(local.into_iter().map(|group| group.into_iter().map(|dim| start + dim).collect()));
    }
    Some(groups)
}
