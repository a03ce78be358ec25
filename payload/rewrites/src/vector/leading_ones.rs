//! Drops the leading dimensions of size one from the vectors that ops work on.

use handhold_dialects::common::Index;
use handhold_dialects::vector::facts::position;
use handhold_dialects::vector::*;
use handhold_ir::{OpId, Rewriter, Type, ValueId};

use super::build::BuildVector;
use super::sink::is_elementwise;
use super::transfers::unmasked;
use super::unit_dims::{elementwise, vector_result};
use super::without_outer;
use crate::Pattern;
use crate::bounds::Facts;
use crate::edit::{replace, replace_with, when};

/// Extracts past the leading ones, and broadcasts the results back.
pub static PATTERNS: &[Pattern] = &[
    Pattern::on::<ExtractStridedSlice>("slice-without-leading-ones", extract_slice),
    Pattern::on::<InsertStridedSlice>("insert-slice-without-leading-ones", insert_slice),
    Pattern::on::<Insert>("insert-without-leading-ones", insert),
    Pattern::on::<ConstantMask>("make-mask-without-leading-ones", constant_mask),
    Pattern::on::<TransferRead>("read-without-leading-ones", transfer),
    Pattern::on::<TransferWrite>("write-without-leading-ones", transfer),
    Pattern::on::<Contract>("contract-without-leading-one", contract),
    Pattern::on_any("compute-without-leading-ones", is_elementwise, |rewriter, op| {
        let count = Some(leading_ones(vector_result(rewriter, op)?)).filter(|&count| count > 0)?;
        let new = elementwise(
            rewriter,
            op,
            |rewriter, operand| skip(rewriter, operand, count),
            |ty| without_outer(ty, count),
        );
        broadcast_back(rewriter, op, new)
    }),
];

/// How many can go, so that one dimension is left.
fn leading_ones(ty: Type) -> usize {
    if ty.is_vector() {
        dims(ty).iter().take(ty.rank().saturating_sub(1)).take_while(|&&size| size == UNIT).count()
    } else {
        0
    }
}

fn skip(rewriter: &mut Rewriter, vector: ValueId, count: usize) -> ValueId {
    if count == 0 { vector } else { rewriter.extract(vector, &vec![0; count]) }
}

fn trim(rewriter: &mut Rewriter, value: ValueId) -> ValueId {
    skip(rewriter, value, leading_ones(rewriter.ty(value)))
}

fn broadcast_back(rewriter: &mut Rewriter, op: OpId, value: ValueId) -> Option<()> {
    let result = rewriter.broadcast(value, vector_result(rewriter, op)?);
    replace(rewriter, op, &[result])
}

fn extract_slice(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (slice, source) = (ExtractStridedSlice(op), ExtractStridedSlice(op).source(rewriter));
    let count = Some(leading_ones(rewriter.ty(source))).filter(|&count| count > 0)?;
    let (source, offsets, sizes) = (trim(rewriter, source), slice.offsets(rewriter), slice.sizes(rewriter));
    let part =
        rewriter.extract_box(source, offsets.get(count..).unwrap_or_default(), sizes.get(count..).unwrap_or_default());
    broadcast_back(rewriter, op, part)
}

/// The value and the destination of an insertion without their leading ones, if either has any.
fn trimmed_pair(rewriter: &mut Rewriter, op: OpId) -> Option<[ValueId; 2]> {
    let pair = [rewriter.operands(op)[0], rewriter.operands(op)[1]];
    Some(pair.map(|value| trim(rewriter, value))).filter(|trimmed| *trimmed != pair)
}

fn insert_slice(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let ([value, dest], offsets) = (trimmed_pair(rewriter, op)?, InsertStridedSlice(op).offsets(rewriter));
    let inserted = rewriter.insert_box(value, dest, &offsets[offsets.len() - rewriter.ty(dest).rank()..]);
    broadcast_back(rewriter, op, inserted)
}

fn insert(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let ([value, dest], dropped) = (trimmed_pair(rewriter, op)?, leading_ones(vector_result(rewriter, op)?));
    let mut place: Vec<Index> = position(rewriter, op).into_iter().skip(dropped).collect();
    place.resize(rewriter.ty(dest).rank() - rewriter.ty(value).rank(), Index::Static(0));
    let new = Insert::build().value(value).dest(dest).dynamic_position(&Index::values(&place));
    let inserted = new.static_position(&Index::statics(&place)).create(rewriter).result(rewriter);
    broadcast_back(rewriter, op, inserted)
}

fn constant_mask(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let ty = vector_result(rewriter, op)?;
    let count = Some(leading_ones(ty)).filter(|&count| count > 0)?;
    let mask = ConstantMask::build().sizes(&ConstantMask(op).sizes(rewriter)[count..]).result(without_outer(ty, count));
    let mask = mask.create(rewriter).result(rewriter);
    broadcast_back(rewriter, op, mask)
}

fn transfer(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let old = unmasked(rewriter, op)?;
    let count = leading_ones(old.vector_type);
    when(count > 0 && rewriter.ty(old.base).element() == old.vector_type.element())?;
    // A dimension that goes takes its check of the bounds with it.
    let is_inside = |dim: usize| {
        let mut facts = Facts::new(rewriter);
        let (size, index) = (facts.size(old.base, dim), facts.index(old.indices[dim]));
        facts.proves(&size, &index, 1)
    };
    when((0..count).all(|lane| old.in_bounds[lane] || old.map.results()[lane].as_dim().is_none_or(is_inside)))?;
    let (ty, map) =
        (without_outer(old.vector_type, count), old.map.with_results(old.map.results()[count..].iter().copied()));
    let mask = old.mask.map(|mask| match (rewriter.ty(mask), transfer_mask_type(ty, map)) {
        (wide, narrow) if dims(wide).ends_with(&dims(narrow)) => skip(rewriter, mask, wide.rank() - narrow.rank()),
        (_, narrow) => rewriter.shape_cast(mask, narrow),
    });
    let in_bounds = &old.in_bounds[count..];
    if let Some(read) = rewriter.cast::<TransferRead>(op) {
        let new = read.edit(rewriter).permutation_map(map).mask(mask).in_bounds(in_bounds).vector(ty).create(rewriter);
        return broadcast_back(rewriter, op, new.vector(rewriter));
    }
    let vector = trim(rewriter, TransferWrite(op).vector(rewriter));
    let new = TransferWrite(op)
        .edit(rewriter)
        .vector(vector)
        .permutation_map(map)
        .mask(mask)
        .in_bounds(in_bounds)
        .create(rewriter);
    replace_with(rewriter, op, new)
}

fn contract(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (mut maps, mut iterators) = (Contract(op).indexing_maps(rewriter), Contract(op).iterator_types(rewriter));
    let ty = vector_result(rewriter, op).filter(|&ty| leading_ones(ty) > 0)?;
    let (dim, (root, mask)) = (maps[2].results()[0].as_dim()?, rewriter.focus_unmasked(op));
    when(iterators.remove(dim) == IteratorType::Parallel && (mask.is_none() || dim == 0))?;
    let mut operands = rewriter.operands(op).to_vec();
    for (operand, map) in operands.iter_mut().zip(&mut maps) {
        if let Some(place) = map.result_of_dim(dim) {
            if dims(rewriter.ty(*operand))[..place].iter().any(|&size| size != UNIT) {
                let others = (0..map.results().len()).filter(|&other| other != place);
                let order: Vec<i64> = [place].into_iter().chain(others).map(|dim| dim as i64).collect();
                *operand = rewriter.transpose(*operand, &order);
            }
            when(map.results().len() > 1)?;
            *operand = skip(rewriter, *operand, 1);
        }
        let kept = map.results().iter().copied().filter(|result| result.as_dim() != Some(dim));
        *map = map.with_results(kept).retain_inputs(|input| input != dim);
    }
    let mask = mask.map(|mask| skip(rewriter, mask, 1));
    let new = Contract(op).edit(rewriter).lhs(operands[0]).rhs(operands[1]).acc(operands[2]).indexing_maps(&maps);
    let new = new.iterator_types(&iterators).result(without_outer(ty, 1)).create(rewriter);
    let result = rewriter.masked_value(new, mask);
    broadcast_back(rewriter, root, result)
}
