//! The canonicalization patterns of `memref`.

use handhold_dialects::arith::input_of;
use handhold_dialects::common::{Index, Slice, result_type};
use handhold_dialects::memref::*;
use handhold_ir::{Attr, DYNAMIC, Dominance, Effects, Ir, Mapping, OpId, Rewriter, Traits, Type, Use, ValueId, Walk};

use crate::Pattern;
use crate::build::Build;
use crate::edit::{replace, replace_by_block, when, with_static_sizes};
use crate::memref::reduced_view;
use crate::memref::refined;

pub(super) static PATTERNS: &[Pattern] = &[
    Pattern::on::<Alloc>("make-constant-sizes-static", |rewriter, op| static_sizes(rewriter, op, "dynamic_sizes")),
    Pattern::on::<Alloca>("make-constant-sizes-static", |rewriter, op| static_sizes(rewriter, op, "dynamic_sizes")),
    Pattern::on::<View>("make-constant-sizes-static", |rewriter, op| static_sizes(rewriter, op, "sizes")),
    Pattern::on::<Alloc>("erase-buffer-that-is-never-read", unread_buffer),
    Pattern::on::<Alloca>("erase-buffer-that-is-never-read", unread_buffer),
    Pattern::on::<Realloc>("erase-buffer-that-is-never-read", unread_buffer),
    Pattern::on::<AllocaScope>("inline-scope-that-makes-no-difference", inline_scope),
    Pattern::on::<AllocaScope>("hoist-stack-allocations-out-of-scope", hoist_allocas),
    Pattern::on::<Copy>("erase-copy-that-does-nothing", |rewriter, op| {
        let is_empty = rewriter.operands(op).iter().any(|&end| rewriter.ty(end).shape().contains(&0));
        (is_empty || Copy(op).source(rewriter) == Copy(op).target(rewriter)).then(|| rewriter.erase_op(op))
    }),
    Pattern::on::<Dim>("load-size-from-shape-of-reshape", dim_of_reshape),
    Pattern::on::<ReinterpretCast>("reinterpret-original-buffer", reinterpret_original),
    Pattern::on::<ReinterpretCast>("make-constant-operands-static", static_reinterpretation),
    Pattern::on::<SubView>("make-constant-operands-static", |rewriter, op| {
        let (slice, source) = (Slice::of(rewriter, op), SubView(op).source(rewriter));
        let folded = Some(slice.folded(rewriter)).filter(|folded| *folded != slice)?;
        folded.overrun(rewriter.ty(source).shape()).is_none().then(|| replace_subview(rewriter, op, source, &folded))?
    }),
    Pattern::on::<SubView>("view-source-of-cast", |rewriter, op| {
        when(rewriter.operands(op).iter().all(|&operand| rewriter.constant_int(operand).is_none()))?;
        let (slice, source) =
            (Slice::of(rewriter, op), Cast::more_static_source(rewriter, SubView(op).source(rewriter))?);
        slice.overrun(rewriter.ty(source).shape()).is_none().then(|| replace_subview(rewriter, op, source, &slice))?
    }),
    Pattern::on::<SubView>("drop-view-of-everything", |rewriter, op| {
        let (source, rank) = (SubView(op).source(rewriter), result_type(rewriter, op).rank());
        let shape = rewriter.ty(source).shape();
        (shape.len() == rank && Slice::of(rewriter, op).is_whole(rewriter, shape))
            .then(|| replace_by_cast(rewriter, op, source))?
    }),
    Pattern::on::<View>("view-allocation-behind-cast", |rewriter, op| {
        let source = input_of::<Cast>(rewriter, View(op).source(rewriter))?;
        rewriter.defined_by::<Alloc>(source).map(|_| rewriter.set_operand(Use::new(op, 0), source))
    }),
    Pattern::on::<CollapseShape>("collapse-source-of-cast", |rewriter, op| {
        let source = Cast::more_static_source(rewriter, CollapseShape(op).source(rewriter))?;
        let ty = collapsed_type(rewriter.ty(source), &CollapseShape(op).reassociation(rewriter), false)?;
        let collapse = CollapseShape(op).edit(rewriter).source(source).result(ty).create(rewriter);
        replace_by_cast(rewriter, op, collapse.result(rewriter))
    }),
    Pattern::on::<ExpandShape>("expand-source-of-cast", expand_cast_source),
];

/// Replaces the one result of `op` by `value`, through a `memref.cast` if the types differ.
pub(super) fn replace_by_cast(rewriter: &mut Rewriter, op: OpId, value: ValueId) -> Option<()> {
    let ty = result_type(rewriter, op);
    when(rewriter.ty(value) == ty || cast_is_valid(rewriter.ty(value), ty))?;
    let cast = rewriter.cast_memref(value, ty);
    replace(rewriter, op, &[cast])
}

fn static_sizes(rewriter: &mut Rewriter, op: OpId, field: &str) -> Option<()> {
    let new = with_static_sizes(rewriter, op, field)?;
    replace_by_cast(rewriter, op, rewriter.results(new)[0])
}

fn unread_buffer(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let writes_or_frees = |at: Use| rewriter.is::<Dealloc>(at.op) || rewriter.is::<Store>(at.op) && at.index() == 1;
    let uses = rewriter.uses(rewriter.results(op)[0]);
    let users = uses.map(|at| writes_or_frees(at).then_some(at.op)).collect::<Option<Vec<OpId>>>()?;
    users.into_iter().chain([op]).for_each(|dead| rewriter.erase_op(dead));
    Some(())
}

fn is_last_before_terminator(ir: &Ir, op: OpId) -> bool {
    let is_only_block = ir.parent_region(op).is_some_and(|region| ir.blocks(region).len() == 1);
    is_only_block && ir.next_op(op).is_some_and(|next| ir.has(next, Traits::TERMINATOR))
}

/// The ops in `scope`, outside any inner scope, that pass `test`.
fn own_ops(ir: &Ir, scope: OpId, test: impl Fn(OpId) -> bool) -> Vec<OpId> {
    let mut found = Vec::new();
    let _never_stopped = ir.walk(scope, &mut |op| {
        found.extend((op != scope && test(op)).then_some(op));
        if op != scope && ir.has(op, Traits::ALLOCATION_SCOPE) { Walk::Skip } else { Walk::Enter }
    });
    found
}

fn inline_scope(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let may_allocate = |inner| rewriter.is::<Alloca>(inner) || !rewriter.own_effects(inner, &mut |_: Effects, _| {});
    let ends_with_parent =
        rewriter.has(rewriter.parent_op(op)?, Traits::ALLOCATION_SCOPE) && is_last_before_terminator(rewriter, op);
    when(ends_with_parent || own_ops(rewriter, op, may_allocate).is_empty())?;
    replace_by_block(rewriter, op, AllocaScope(op).body(rewriter), &[])
}

fn hoist_allocas(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let is_in_scope =
        |inner: OpId| rewriter.parent_op(inner).is_some_and(|parent| rewriter.has(parent, Traits::ALLOCATION_SCOPE));
    let is_last = |&inner: &OpId| is_last_before_terminator(rewriter, inner);
    let outermost = rewriter
        .op_and_ancestors(op)
        .take_while(is_last)
        .find(|&inner| is_in_scope(inner))
        .filter(|&outermost| outermost != op)?;
    let is_free = |inner| rewriter.operands(inner).iter().all(|&size| !rewriter.is_defined_inside(size, outermost));
    let allocas = own_ops(rewriter, op, |inner| rewriter.is::<Alloca>(inner) && is_free(inner));
    rewriter.set_before(outermost);
    for &alloca in &allocas {
        let hoisted = rewriter.clone_op(alloca, &mut Mapping::default());
        rewriter.replace_op_with(alloca, hoisted);
    }
    allocas.first().map(drop)
}

fn dim_of_reshape(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (reshape, index) = (rewriter.defined_by::<Reshape>(Dim(op).source(rewriter))?, Dim(op).index(rewriter));
    when(Dominance::default().value_dominates(rewriter, index, reshape.0))?;
    // The shape may be overwritten later, so it is read where the reshape reads it.
    rewriter.set_after(reshape);
    let size = Load::build().memref(reshape.shape(rewriter)).indices(&[index]).create(rewriter).result(rewriter);
    let size = rewriter.cast_index(size, Type::index());
    replace(rewriter, op, &[size])
}

/// The offset, sizes and strides of `ty` where it states them, and otherwise those `given`, as numbers if constant.
fn layout_numbers(ir: &Ir, ty: Type, given: Slice) -> Option<Vec<Index>> {
    let Slice { offsets, sizes, strides } = refined(given, ty)?;
    Some(Index::fold_all(ir, &[offsets, sizes, strides].concat()))
}

fn metadata(ir: &Ir, op: OpId) -> Option<Vec<Index>> {
    let this = ExtractStridedMetadata(op);
    let [offsets, sizes, strides] = [&[this.offset(ir)], this.sizes(ir), this.strides(ir)].map(Index::from_values);
    layout_numbers(ir, ir.ty(this.source(ir)), Slice { offsets, sizes, strides })
}

fn reinterpretation(ir: &Ir, op: OpId) -> Option<Vec<Index>> {
    layout_numbers(ir, result_type(ir, op), Slice::of(ir, op))
}

/// A fold, that is here because it makes constants.
pub(super) fn known_metadata(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let mut changed = None;
    let results = rewriter.results(op)[1..].to_vec();
    for (result, known) in results.into_iter().zip(metadata(rewriter, op)?) {
        if known.as_static().is_some() && rewriter.has_uses(result) {
            let constant = rewriter.index_value(known);
            rewriter.replace_uses(result, constant);
            changed = Some(());
        }
    }
    let source = input_of::<Cast>(rewriter, rewriter.operands(op)[0])
        .filter(|&source| rewriter.ty(source).strides_and_offset().is_some());
    source.map(|source| rewriter.set_operand(Use::new(op, 0), source)).or(changed)
}

fn reinterpret_original(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let extract = rewriter.defined_by::<ExtractStridedMetadata>(ReinterpretCast(op).source(rewriter))?;
    let original = extract.source(rewriter);
    let restores = metadata(rewriter, extract.0) == reinterpretation(rewriter, op);
    if restores && replace_by_cast(rewriter, op, original).is_some() {
        return Some(());
    }
    rewriter.set_operand(Use::new(op, 0), original);
    Some(())
}

fn static_reinterpretation(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (all, ty) = (reinterpretation(rewriter, op)?, result_type(rewriter, op));
    let (offsets, sizes, strides) = (all[..1].to_vec(), all[1..=ty.rank()].to_vec(), all[1 + ty.rank()..].to_vec());
    let is_valid = offsets.iter().chain(&sizes).all(|index| index.as_static().is_none_or(|number| number >= 0));
    when(is_valid && Index::values(&all).len() + 1 < rewriter.operands(op).len())?;
    let layout = Attr::strided(&Index::statics(&strides), Index::statics(&offsets)[0]);
    let mut new =
        ReinterpretCast(op).edit(rewriter).result(ty.with_shape(&Index::statics(&sizes)).with_layout(Some(layout)));
    Slice { offsets, sizes, strides }.store(&mut new.0);
    let new = new.create(rewriter);
    replace_by_cast(rewriter, op, new.result(rewriter))
}

/// Replaces a subview by one of `source` that drops the same dimensions.
fn replace_subview(rewriter: &mut Rewriter, op: OpId, source: ValueId, slice: &Slice) -> Option<()> {
    let view = reduced_view(rewriter, source, slice, &SubView(op).dropped_dims(rewriter)?)?;
    replace_by_cast(rewriter, op, view)
}

fn expand_cast_source(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let expand = ExpandShape(op);
    let source = Cast::more_static_source(rewriter, expand.source(rewriter))?;
    let sizes = Index::fold_all(rewriter, &expand.sizes(rewriter));
    let shape = Some(Index::statics(&sizes)).filter(|shape| shape.iter().all(|&size| size >= 0 || size == DYNAMIC))?;
    let ty = expanded_type(rewriter.ty(source), &shape, &expand.reassociation(rewriter))?;
    let new = expand.edit(rewriter).source(source).output_shape(&Index::values(&sizes)).static_output_shape(&shape);
    let new = new.result(ty).create(rewriter);
    handhold_ir::verify_ops(rewriter, &[new.0]).ok()?;
    replace_by_cast(rewriter, op, new.result(rewriter))
}
