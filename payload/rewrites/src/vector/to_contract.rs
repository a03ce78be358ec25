//! Recognizes contractions, and folds the ops around one into it.

use handhold_dialects::arith::{ExtF, ExtSI, MulF, MulI, input_of, operands_of};
use handhold_dialects::vector::*;
use handhold_ir::affine::{AffineMap, invert_permutation, permute};
use handhold_ir::{Op, OpId, Rewriter, Type, ValueId};

use super::build::BuildVector;
use crate::Pattern;
use crate::edit::{replace, replace_with, when};

pub static PATTERNS: &[Pattern] = &[
    Pattern::on::<MultiReduction>("contract-instead-of-reducing-product", sum_of_products),
    Pattern::on::<Contract>("fold-broadcasts-into-contraction", broadcast_factors),
    Pattern::on::<Contract>("fold-transpositions-into-contraction", transposed_factors),
    Pattern::on::<Transpose>("fold-transposition-of-result-into-its-contraction", transposed_result),
];

pub static EXTENSIONS: &[Pattern] = &[
    Pattern::on::<Contract>("fold-extensions-into-contraction", extended_factors::<ExtF>),
    Pattern::on::<Contract>("fold-extensions-into-contraction", extended_factors::<ExtSI>),
];

pub static OUTER_PRODUCTS: &[Pattern] = &[
    Pattern::on::<MulF>("take-outer-product-instead-of-multiplying-broadcasts", product_of_broadcasts),
    Pattern::on::<MulI>("take-outer-product-instead-of-multiplying-broadcasts", product_of_broadcasts),
];

fn product_of_broadcasts(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (a, b, ty) = (rewriter.operands(op)[0], rewriter.operands(op)[1], rewriter.ty(rewriter.results(op)[0]));
    let row = |matrix| {
        input_of::<Broadcast>(rewriter, matrix)
            .filter(|&row| rewriter.ty(row).is_vector() && dims(rewriter.ty(row))[..] == dims(rewriter.ty(matrix))[1..])
    };
    let factors = |(left, right)| {
        let turned = rewriter.defined_by::<Transpose>(left).filter(|turned| turned.permutation(rewriter) == [1, 0])?;
        row(turned.source(rewriter)).zip(row(right))
    };
    let (lhs, rhs) = [(a, b), (b, a)].into_iter().find_map(factors)?;
    let product = OuterProduct::build().lhs(lhs).rhs(rhs).result(ty).create(rewriter);
    replace_with(rewriter, op, product)
}

fn sum_of_products(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (reduction, source) = (MultiReduction(op), MultiReduction(op).source(rewriter));
    let (lhs, rhs) = operands_of::<MulF>(rewriter, source).or(operands_of::<MulI>(rewriter, source))?;
    let (rank, reduced) = (rewriter.ty(source).rank(), reduction.reduction_dims(rewriter));
    when(reduction.kind(rewriter) == CombiningKind::Add && !reduced.is_empty())?;
    let is_kept = |dim: &usize| !reduced.contains(&(*dim as i64));
    let iterators: Vec<_> =
        (0..rank).map(|dim| if is_kept(&dim) { IteratorType::Parallel } else { IteratorType::Reduction }).collect();
    let maps =
        [AffineMap::identity(rank), AffineMap::identity(rank), AffineMap::projection(rank, (0..rank).filter(is_kept))];
    let contract = Contract::build().lhs(lhs).rhs(rhs).acc(reduction.acc(rewriter)).indexing_maps(&maps);
    let contract = contract.iterator_types(&iterators).create(rewriter);
    replace_with(rewriter, op, contract)
}

fn broadcast_factors(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (mut maps, iterators) = (Contract(op).indexing_maps(rewriter), Contract(op).iterator_types(rewriter));
    let (old, loops) = ([Contract(op).lhs(rewriter), Contract(op).rhs(rewriter)], Contract(op).loop_dims(rewriter)?);
    let mut factors = old;
    for (factor, map) in factors.iter_mut().zip(&mut maps) {
        let Some(source) = input_of::<Broadcast>(rewriter, *factor).filter(|&source| rewriter.ty(source).rank() > 0)
        else {
            continue;
        };
        let (wide, narrow) = (dims(rewriter.ty(*factor)), dims(rewriter.ty(source)));
        let (added, kept) = map.results().split_at(wide.len() - narrow.len());
        let repeats_a_term = |dim: usize| iterators[dim] == IteratorType::Reduction && loops[dim].0 != 1;
        if !added.is_empty()
            && wide.ends_with(&narrow)
            && !added.iter().filter_map(|result| result.as_dim()).any(repeats_a_term)
        {
            (*factor, *map) = (source, map.with_results(kept.iter().copied()));
        }
    }
    when(factors != old)?;
    let is_used = |dim: usize| maps.iter().any(|map| map.result_of_dim(dim).is_some());
    let maps: Vec<AffineMap> = maps.iter().map(|map| map.retain_inputs(is_used)).collect();
    let iterators: Vec<_> = (0..loops.len()).filter(|&dim| is_used(dim)).map(|dim| iterators[dim]).collect();
    let (root, mut mask) = rewriter.focus_unmasked(op);
    if iterators.len() < loops.len() {
        let kept = with_dims((0..loops.len()).filter(|&dim| is_used(dim)).map(|dim| loops[dim]), Type::i1());
        when(mask.is_none() || (0..loops.len() - iterators.len()).all(|dim| !is_used(dim) && loops[dim] == UNIT))?;
        mask = mask.map(|mask| rewriter.shape_cast(mask, kept));
    }
    let new = Contract(op)
        .edit(rewriter)
        .lhs(factors[0])
        .rhs(factors[1])
        .indexing_maps(&maps)
        .iterator_types(&iterators)
        .create(rewriter);
    handhold_ir::verify_ops(rewriter, &[new.0]).ok()?;
    let result = rewriter.masked_value(new, mask);
    replace(rewriter, root, &[result])
}

fn transposed_factors(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (mut maps, old) =
        (Contract(op).indexing_maps(rewriter), [Contract(op).lhs(rewriter), Contract(op).rhs(rewriter)]);
    let mut factors = old;
    for (factor, map) in factors.iter_mut().zip(&mut maps) {
        if let Some(transpose) = rewriter.defined_by::<Transpose>(*factor) {
            *map = map.with_results(permute(map.results(), &invert_permutation(transpose.permutation(rewriter))));
            *factor = transpose.source(rewriter);
        }
    }
    let new = (factors != old)
        .then(|| Contract(op).edit(rewriter).lhs(factors[0]).rhs(factors[1]).indexing_maps(&maps).create(rewriter))?;
    replace_with(rewriter, op, new)
}

fn transposed_result(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (source, order) = (Transpose(op).source(rewriter), Transpose(op).permutation(rewriter));
    let contract = rewriter.defined_by::<Contract>(source).filter(|_| rewriter.has_one_use(source))?;
    let earlier = rewriter.defined_by::<Transpose>(contract.acc(rewriter))?;
    when(invert_permutation(earlier.permutation(rewriter)) == order)?;
    let (mut maps, acc) = (contract.indexing_maps(rewriter), earlier.source(rewriter));
    maps[2] = maps[2].with_results(permute(maps[2].results(), order));
    let new = contract.edit(rewriter).acc(acc).indexing_maps(&maps).result(rewriter.ty(acc)).create(rewriter);
    replace_with(rewriter, op, new)
}

fn extended_factors<Extension: Op>(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let narrow = |factor: ValueId| input_of::<Extension>(rewriter, factor);
    let (lhs, rhs) = (narrow(Contract(op).lhs(rewriter))?, narrow(Contract(op).rhs(rewriter))?);
    when(rewriter.ty(lhs).element() == rewriter.ty(rhs).element())?;
    let new = Contract(op).edit(rewriter).lhs(lhs).rhs(rhs).create(rewriter);
    replace_with(rewriter, op, new)
}
