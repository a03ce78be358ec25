//! The canonicalization patterns of `bufferization`.

use handhold_dialects::arith::input_of;
use handhold_dialects::bufferization::{AllocTensor, CloneBuffer, Dealloc, ToBuffer, ToTensor};
use handhold_dialects::common::{Index, fold_memref_casts};
use handhold_dialects::{memref, tensor};
use handhold_ir::{Attr, Effects, Ir, OpId, Rewriter, ValueId};
use indexmap::{IndexMap, IndexSet};

use super::memref::replace_by_cast;
use crate::Pattern;
use crate::arithmetic::arith;
use crate::build::{Build, dynamic_dims};
use crate::edit::{replace, replace_if_same_type, replace_with, when, with_static_sizes};
use crate::memref::only_forgets_layout;

pub(super) static PATTERNS: &[Pattern] = &[
    Pattern::on::<ToTensor>("cancel-round-trip-through-buffer", |rewriter, op| {
        // With anything in between, the buffer may have been written.
        let earlier = rewriter
            .defined_by::<ToBuffer>(ToTensor(op).buffer(rewriter))
            .filter(|earlier| rewriter.next_op(earlier.0) == Some(op))?;
        replace_if_same_type(rewriter, op, &[earlier.tensor(rewriter)])
    }),
    Pattern::on::<ToBuffer>("take-buffer-of-source-of-cast", buffer_of_cast),
    Pattern::on::<ToBuffer>("cancel-round-trip-through-tensor", buffer_of_tensor),
    Pattern::on::<tensor::Dim>("read-size-from-buffer", |rewriter, op| {
        let buffer = input_of::<ToTensor>(rewriter, rewriter.operands(op)[0])
            .filter(|&buffer| rewriter.ty(buffer).is_memref())?;
        let dim = memref::Dim::build().source(buffer).index(rewriter.operands(op)[1]).create(rewriter);
        replace_with(rewriter, op, dim)
    }),
    Pattern::on::<memref::Dim>("read-size-from-tensor", |rewriter, op| {
        let source = input_of::<ToBuffer>(rewriter, rewriter.operands(op)[0])
            .filter(|&source| rewriter.ty(source).is_tensor())?;
        let dim = tensor::Dim::build().source(source).index(rewriter.operands(op)[1]).create(rewriter);
        replace_with(rewriter, op, dim)
    }),
    Pattern::on::<memref::Load>("read-element-from-tensor", |rewriter, op| {
        let earlier = rewriter.defined_by::<ToBuffer>(rewriter.operands(op)[0])?;
        let source = Some(earlier.tensor(rewriter)).filter(|&source| rewriter.ty(source).is_ranked_tensor())?;
        let extract = tensor::Extract::build().tensor(source).indices(&rewriter.operands(op)[1..]).create(rewriter);
        replace_with(rewriter, op, extract)
    }),
    Pattern::on::<tensor::Dim>("read-size-from-allocation", |rewriter, op| {
        let (alloc, dim) =
            (rewriter.defined_by::<AllocTensor>(rewriter.operands(op)[0])?, tensor::Dim(op).constant_dim(rewriter)?);
        let size = match alloc.copy(rewriter) {
            Some(copied) => rewriter.dim_value(copied, dim),
            None => Index::join(rewriter.ty(alloc.result(rewriter)).shape(), alloc.dynamic_sizes(rewriter))[dim]
                .as_value()?,
        };
        replace(rewriter, op, &[size])
    }),
    Pattern::on::<AllocTensor>("make-constant-sizes-static", |rewriter, op| {
        let new = with_static_sizes(rewriter, op, "dynamic_sizes")?;
        let cast = rewriter.cast_tensor(rewriter.results(new)[0], rewriter.ty(AllocTensor(op).result(rewriter)));
        replace(rewriter, op, &[cast])
    }),
    Pattern::on::<CloneBuffer>("clone-source-of-cast", |rewriter, op| fold_memref_casts(rewriter, op).map(drop)),
    Pattern::on::<CloneBuffer>("drop-clone-and-deallocation", redundant_clone),
    Pattern::on::<Dealloc>("free-each-buffer-once-and-only-if-it-may-be", simplify_freed),
    Pattern::on::<Dealloc>("retain-each-buffer-once", simplify_retained),
];

fn buffer_of_cast(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let source = input_of::<tensor::Cast>(rewriter, ToBuffer(op).tensor(rewriter))
        .filter(|&source| rewriter.ty(source).is_ranked())?;
    let ty = Some(rewriter.ty(ToBuffer(op).result(rewriter)))
        .filter(|ty| ty.is_memref())?
        .with_shape(rewriter.ty(source).shape());
    let buffer = ToBuffer(op).edit(rewriter).tensor(source).result(ty).create(rewriter);
    replace_by_cast(rewriter, op, buffer.result(rewriter))
}

fn buffer_of_tensor(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let buffer = input_of::<ToTensor>(rewriter, ToBuffer(op).tensor(rewriter))?;
    let (from, to) = (rewriter.ty(buffer), rewriter.ty(ToBuffer(op).result(rewriter)));
    if from == to || to.is_unranked() || only_forgets_layout(from, to) && memref::cast_is_valid(from, to) {
        return replace_by_cast(rewriter, op, buffer);
    }
    when(from.is_ranked_memref() && to.is_ranked_memref())?;
    let sizes: Vec<ValueId> = dynamic_dims(to).map(|dim| rewriter.dim_value(buffer, dim)).collect();
    let copy = memref::Alloc::build().dynamic_sizes(&sizes).result(to).create(rewriter);
    handhold_ir::verify_ops(rewriter, &[copy.0]).ok()?;
    memref::Copy::build().source(buffer).target(copy.result(rewriter)).create(rewriter);
    replace_with(rewriter, op, copy)
}

/// The buffer of which `value` is sure to be a view; `memref::origin` gives one that it may share memory with.
fn base_buffer(ir: &Ir, value: ValueId) -> ValueId {
    let viewed = |&view: &ValueId| {
        let op = ir
            .defining_op(view)
            .filter(|&op| ir.def(op).dialect() == "memref" && ir.has(op, handhold_ir::Traits::PURE))?;
        ir.operands(op).first().copied().filter(|_| !ir.is::<memref::DistinctObjects>(op))
    };
    // Views can form a cycle in a graph region.
    std::iter::successors(Some(value), viewed).take(ir.op_count() + 1).last().unwrap_or(value)
}

fn frees(ir: &Ir, op: OpId, wanted: impl Fn(Option<ValueId>) -> bool) -> bool {
    let mut found = false;
    ir.own_effects(op, &mut |effects, value| found |= effects.contains(Effects::FREE) && wanted(value));
    found
}

fn redundant_clone(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (source, clone) = (CloneBuffer(op).input(rewriter), CloneBuffer(op).result(rewriter));
    let only_dealloc = |buffer: ValueId| {
        let mut all = rewriter.users(buffer).filter(|&user| frees(rewriter, user, |freed| freed == Some(buffer)));
        Some(all.next()).filter(|_| all.next().is_none())
    };
    let deallocs = [only_dealloc(clone)?, only_dealloc(base_buffer(rewriter, source))?];
    let mut local =
        deallocs.into_iter().flatten().filter(|&dealloc| rewriter.parent_block(dealloc) == rewriter.parent_block(op));
    let redundant = local.next().filter(|&first| local.next().is_none() && rewriter.is_before(op, first))?;
    let mut between =
        std::iter::successors(Some(op), |&earlier| rewriter.next_op(earlier)).take_while(|&later| later != redundant);
    when(!between.any(|other| frees(rewriter, other, |_| true)))?;
    replace_by_cast(rewriter, op, source)?;
    rewriter.erase_op(redundant);
    Some(())
}

fn simplify_freed(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let old: Vec<(ValueId, ValueId)> =
        Dealloc(op).memrefs(rewriter).iter().copied().zip(Dealloc(op).conditions(rewriter).iter().copied()).collect();
    if old.is_empty() {
        let never = rewriter.constant_value(Attr::bool(false));
        rewriter.replace_op(op, &vec![never; rewriter.results(op).len()]);
        return Some(());
    }
    let (mut new, mut unused) = (IndexMap::<ValueId, ValueId>::new(), Vec::new());
    for &(buffer, condition) in &old {
        let is_allocated = |&source: &ValueId| {
            rewriter.defining_op(source).is_some_and(|maker| rewriter.effects(maker) == Effects::ALLOCATE)
        };
        let allocation = input_of::<memref::ExtractStridedMetadata>(rewriter, buffer).filter(is_allocated);
        if is_allocated(&buffer) && rewriter.has_one_use(buffer) {
            unused.extend(rewriter.defining_op(buffer));
        } else if rewriter.constant_int(condition) != Some(0) {
            let known = new.entry(allocation.unwrap_or(buffer)).or_insert(condition);
            if *known != condition {
                *known = arith!(rewriter, OrI(*known, condition));
            }
        }
    }
    let (buffers, conditions): (Vec<ValueId>, Vec<ValueId>) = new.into_iter().unzip();
    (buffers != Dealloc(op).memrefs(rewriter))
        .then(|| Dealloc(op).edit(rewriter).memrefs(&buffers).conditions(&conditions).update(rewriter))?;
    unused.into_iter().for_each(|allocation| rewriter.erase_op(allocation));
    Some(())
}

fn simplify_retained(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let mut distinct = IndexSet::<ValueId>::new();
    let positions: Vec<usize> =
        Dealloc(op).retained(rewriter).iter().map(|&buffer| distinct.insert_full(buffer).0).collect();
    when(distinct.len() < positions.len())?;
    let new = Dealloc(op).edit(rewriter).retained(&Vec::from_iter(distinct)).updated_conditions(&[]).create(rewriter);
    let results: Vec<ValueId> = positions.into_iter().map(|position| rewriter.results(new.0)[position]).collect();
    replace(rewriter, op, &results)
}
