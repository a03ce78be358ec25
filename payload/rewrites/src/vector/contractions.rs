//! Lowers `vector.contract` and `vector.outerproduct` toward ops on one dimension.

use handhold_dialects::arith::FastMath;
use handhold_dialects::vector::*;
use handhold_ir::affine::AffineMap;
use handhold_ir::{OpId, Rewriter, ValueId};

use super::build::BuildVector;
use super::unrollable;
use crate::Pattern;
use crate::edit::{replace, when};

const UNROLL: Pattern =
    Pattern::on::<Contract>("unroll-one-loop-of-contraction", |rewriter, op| lower(rewriter, op, unroll));

pub static TO_OUTER_PRODUCTS: &[Pattern] = &[
    Pattern::on::<Contract>("contract-by-outer-products", |rewriter, op| lower(rewriter, op, outer_products)),
    UNROLL,
];
pub static TO_DOT_PRODUCTS: &[Pattern] =
    &[Pattern::on::<Contract>("contract-by-dot-products", |rewriter, op| lower(rewriter, op, dot_products)), UNROLL];
pub static TO_ELEMENTWISE: &[Pattern] = &[
    Pattern::on::<Contract>("contract-unit-dimensions-lane-by-lane", |rewriter, op| lower(rewriter, op, elementwise)),
    UNROLL,
];
pub static OUTER_PRODUCTS: &[Pattern] = &[Pattern::on::<OuterProduct>("unroll-outer-product", outer_product)];

/// A vector, and the loop that each of its dimensions stands for.
#[derive(Clone)]
struct Indexed {
    value: ValueId,
    loops: Vec<usize>,
}

struct Contraction {
    lhs: Indexed,
    rhs: Indexed,
    acc: Indexed,
    mask: Option<Indexed>,
    iterators: Vec<IteratorType>,
    sizes: Vec<Extent>,
    kind: CombiningKind,
}

fn lower(rewriter: &mut Rewriter, op: OpId, how: fn(&mut Rewriter, Contraction) -> Option<ValueId>) -> Option<()> {
    let (contract, (root, mask)) = (Contract(op), rewriter.focus_unmasked(op));
    let (maps, sizes) = (contract.indexing_maps(rewriter), contract.loop_dims(rewriter)?);
    let [lhs, rhs, acc] = [0, 1, 2]
        .map(|number| Some(Indexed { value: rewriter.operands(op)[number], loops: maps[number].dim_positions()? }));
    let mask = mask.map(|value| Indexed { value, loops: (0..sizes.len()).collect() });
    let (iterators, kind) = (contract.iterator_types(rewriter), contract.kind(rewriter));
    let result = how(
        rewriter,
        Contraction { lhs: lhs?, rhs: rhs?, acc: acc?, mask, iterators: iterators.into_vec(), sizes, kind },
    )?;
    replace(rewriter, root, &[result])
}

impl Indexed {
    fn place_of(&self, dim: usize) -> Option<usize> {
        self.loops.iter().position(|&own| own == dim)
    }

    /// The vector with its dimensions in the order of `loops`, if those are its own.
    fn arranged(&self, rewriter: &mut Rewriter, loops: &[usize]) -> Option<ValueId> {
        let order: Vec<i64> = loops.iter().map(|&dim| Some(self.place_of(dim)? as i64)).collect::<Option<_>>()?;
        (order.len() == self.loops.len())
            .then(|| if order.is_sorted() { self.value } else { rewriter.transpose(self.value, &order) })
    }

    /// The part at `index` in the loop `dim`, or all of it if it lacks that loop.
    fn part(&self, rewriter: &mut Rewriter, dim: usize, index: i64) -> Option<ValueId> {
        self.place_of(dim).map_or(Some(self.value), |place| part(rewriter, self.value, place, index))
    }

    /// Its map, once the loop `dim` of `count` is gone.
    fn map_without(&self, dim: usize, count: usize) -> AffineMap {
        AffineMap::projection(
            count - 1,
            self.loops.iter().filter(|&&own| own != dim).map(|&own| own - usize::from(own > dim)),
        )
    }
}

fn part(rewriter: &mut Rewriter, vector: ValueId, place: usize, index: i64) -> Option<ValueId> {
    if place == 0 {
        return Some(rewriter.extract(vector, &[index]));
    }
    let (ty, mut kept) = (rewriter.ty(vector), dims(rewriter.ty(vector)));
    kept.remove(place);
    let zero = rewriter.zero(with_dims(kept.iter().copied(), ty.element()))?;
    unrollable(kept[0])?.try_fold(zero, |whole, row| {
        let inner = rewriter.extract(vector, &[row]);
        let inner = part(rewriter, inner, place - 1, index)?;
        Some(rewriter.insert_at(inner, whole, &[row]))
    })
}

fn put_part(rewriter: &mut Rewriter, value: ValueId, whole: ValueId, place: usize, index: i64) -> Option<ValueId> {
    if place == 0 {
        return Some(rewriter.insert_at(value, whole, &[index]));
    }
    unrollable(dims(rewriter.ty(whole))[0])?.try_fold(whole, |whole, row| {
        let (old, new) = (rewriter.extract(whole, &[row]), rewriter.extract(value, &[row]));
        let inner = put_part(rewriter, new, old, place - 1, index)?;
        Some(rewriter.insert_at(inner, whole, &[row]))
    })
}

impl Contraction {
    /// For a product of matrices, or of a matrix and a vector: the loop that is summed over, then the factor and the
    /// loop that give the result its rows, then the other factor and any loop that gives it its columns.
    fn as_product(&self) -> Option<(usize, &Indexed, usize, &Indexed, Option<usize>)> {
        use IteratorType::{Parallel, Reduction};
        when(matches!(
            self.iterators[..],
            [Parallel, Parallel, Reduction] | [Parallel, Reduction] | [Reduction, Parallel]
        ))?;
        let (summed, &row) = (self.iterators.iter().position(|&kind| kind == Reduction)?, self.acc.loops.first()?);
        let (rows, columns) =
            if self.lhs.place_of(row).is_some() { (&self.lhs, &self.rhs) } else { (&self.rhs, &self.lhs) };
        (self.acc.loops.len() + 1 == self.iterators.len())
            .then(|| (summed, rows, row, columns, self.acc.loops.get(1).copied()))
    }

    fn has_one_element_type(&self, rewriter: &Rewriter) -> bool {
        rewriter.ty(self.lhs.value).element() == rewriter.ty(self.acc.value).element()
    }
}

fn outer_products(rewriter: &mut Rewriter, contraction: Contraction) -> Option<ValueId> {
    let (summed, rows, row, columns, column) = contraction.as_product()?;
    let lhs = rows.arranged(rewriter, &[summed, row])?;
    let rhs = columns.arranged(rewriter, &[&[summed], column.as_slice()].concat())?;
    let mask = contraction
        .mask
        .as_ref()
        .and_then(|mask| mask.arranged(rewriter, &[&[summed, row], column.as_slice()].concat()));
    unrollable(contraction.sizes[summed])?.try_fold(contraction.acc.value, |sum, index| {
        let factors = [lhs, rhs].map(|factor| rewriter.extract(factor, &[index]));
        let [a, b] = factors.map(|factor| rewriter.promote(factor, rewriter.ty(sum).element()));
        let mask = mask.map(|mask| rewriter.extract(mask, &[index]));
        let product = OuterProduct::build().lhs(a?).rhs(b?).acc(Some(sum)).kind(contraction.kind).create(rewriter);
        handhold_ir::verify_ops(rewriter, &[product.0]).ok()?;
        Some(rewriter.masked_value(product, mask))
    })
}

fn dot_product(
    rewriter: &mut Rewriter,
    a: ValueId,
    b: ValueId,
    acc: Option<ValueId>,
    mask: Option<ValueId>,
) -> Option<ValueId> {
    let products = rewriter.combine(CombiningKind::Mul, a, b, FastMath::NONE)?;
    let sum = Reduction::build().kind(CombiningKind::Add).source(products).acc(acc).create(rewriter);
    Some(rewriter.masked_value(sum, mask))
}

fn dot_products(rewriter: &mut Rewriter, contraction: Contraction) -> Option<ValueId> {
    let (summed, rows, row, columns, column) = contraction.as_product()?;
    let is_plain = contraction.mask.is_none()
        && contraction.kind == CombiningKind::Add
        && contraction.has_one_element_type(rewriter);
    when(is_plain && summed + 1 == contraction.sizes.len())?;
    let lhs = rows.arranged(rewriter, &[row, summed])?;
    let rhs = columns.arranged(rewriter, &[column.as_slice(), &[summed]].concat())?;
    let (mut result, mut extracted) = (rewriter.zero(rewriter.ty(contraction.acc.value))?, Vec::new());
    for i in unrollable(contraction.sizes[row])? {
        let a = rewriter.extract(lhs, &[i]);
        for j in unrollable(column.map_or(UNIT, |column| contraction.sizes[column]))? {
            if i == 0 {
                extracted.push(if column.is_some() { rewriter.extract(rhs, &[j]) } else { rhs });
            }
            let sum = dot_product(rewriter, a, extracted[j as usize], None, None)?;
            result = rewriter.insert_at(sum, result, &[i, j][..contraction.acc.loops.len()]);
        }
    }
    rewriter.combine(CombiningKind::Add, result, contraction.acc.value, FastMath::NONE)
}

/// `a * b` combined with `acc`, where `mask` is set.
fn multiply_into(
    rewriter: &mut Rewriter,
    [a, b]: [ValueId; 2],
    acc: Option<ValueId>,
    kind: CombiningKind,
    mask: Option<ValueId>,
) -> Option<ValueId> {
    let Some(acc) = acc else { return rewriter.combine(CombiningKind::Mul, a, b, FastMath::NONE) };
    let combined =
        if kind == CombiningKind::Add && rewriter.ty(acc).is_vector() && rewriter.ty(acc).element().is_float() {
            Fma::build().lhs(a).rhs(b).acc(acc).create(rewriter).result(rewriter)
        } else {
            let product = rewriter.combine(CombiningKind::Mul, a, b, FastMath::NONE)?;
            rewriter.combine(kind, product, acc, FastMath::NONE)?
        };
    Some(rewriter.blend(mask, combined, acc))
}

fn elementwise(rewriter: &mut Rewriter, contraction: Contraction) -> Option<ValueId> {
    when(contraction.mask.is_none() && contraction.has_one_element_type(rewriter))?;
    let is_summed = |dim: &usize| contraction.acc.place_of(*dim).is_none();
    when((0..contraction.sizes.len()).filter(is_summed).all(|dim| contraction.sizes[dim] == UNIT))?;
    let factors = [&contraction.lhs, &contraction.rhs].map(|factor| {
        let missing = contraction.acc.loops.iter().copied().filter(|&dim| factor.place_of(dim).is_none());
        let mut whole = Indexed { value: factor.value, loops: missing.chain(factor.loops.iter().copied()).collect() };
        if whole.loops.len() > factor.loops.len() {
            let ty =
                with_dims(whole.loops.iter().map(|&dim| contraction.sizes[dim]), rewriter.ty(factor.value).element());
            whole.value = rewriter.broadcast(factor.value, ty);
        }
        let summed: Vec<usize> = factor.loops.iter().copied().filter(is_summed).collect();
        let arranged = whole.arranged(rewriter, &[&summed[..], &contraction.acc.loops].concat())?;
        Some(rewriter.extract(arranged, &vec![0; summed.len()]))
    });
    multiply_into(rewriter, [factors[0]?, factors[1]?], Some(contraction.acc.value), contraction.kind, None)
}

/// Unrolls a batch loop, or else a free loop of a factor, or else a loop that is summed over.
fn unroll(rewriter: &mut Rewriter, contraction: Contraction) -> Option<ValueId> {
    let Contraction { lhs, rhs, acc, mask, iterators, sizes, .. } = &contraction;
    when(contraction.kind == CombiningKind::Add && contraction.has_one_element_type(rewriter))?;
    let is_shared = |dim: usize| lhs.place_of(dim).is_some() && rhs.place_of(dim).is_some();
    let batch = (0..sizes.len()).find(|&dim| is_shared(dim) && iterators[dim] == IteratorType::Parallel);
    let free = batch.or_else(|| lhs.loops.iter().chain(&rhs.loops).copied().find(|&dim| !is_shared(dim)));
    if free.is_none() && lhs.loops.len() == 1 {
        return dot_product(rewriter, lhs.value, rhs.value, Some(acc.value), mask.as_ref().map(|mask| mask.value));
    }
    let dim = free.unwrap_or(lhs.loops[0]);
    let maps = [lhs, rhs, acc].map(|operand| operand.map_without(dim, sizes.len()));
    let iterators = [&iterators[..dim], &iterators[dim + 1..]].concat();
    let start = if acc.place_of(dim).is_some() { rewriter.zero(rewriter.ty(acc.value))? } else { acc.value };
    unrollable(sizes[dim])?.try_fold(start, |result, index| {
        let (a, b) = (lhs.part(rewriter, dim, index)?, rhs.part(rewriter, dim, index)?);
        let sum = if acc.place_of(dim).is_some() { acc.part(rewriter, dim, index)? } else { result };
        let mask = mask.as_ref().map_or(Some(None), |mask| mask.part(rewriter, dim, index).map(Some))?;
        let inner =
            Contract::build().lhs(a).rhs(b).acc(sum).indexing_maps(&maps).iterator_types(&iterators).create(rewriter);
        handhold_ir::verify_ops(rewriter, &[inner.0]).ok()?;
        let inner = rewriter.masked_value(inner, mask);
        acc.place_of(dim).map_or(Some(inner), |place| put_part(rewriter, inner, result, place, index))
    })
}

fn outer_product(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (product, (root, mask)) = (OuterProduct(op), rewriter.focus_unmasked(op));
    let (lhs, rhs, acc, kind) =
        (product.lhs(rewriter), product.rhs(rewriter), product.acc(rewriter), product.kind(rewriter));
    let ty = rewriter.ty(product.result(rewriter));
    let result = if ty.rank() == 1 {
        let spread = rewriter.broadcast(rhs, ty);
        multiply_into(rewriter, [lhs, spread], acc, kind, mask)?
    } else {
        let zero = rewriter.zero(ty)?;
        unrollable(dims(ty)[0])?.try_fold(zero, |result, row| {
            let scalar = rewriter.extract(lhs, &[row]);
            let spread = rewriter.broadcast(scalar, rewriter.ty(rhs));
            let [acc, mask] = [acc, mask].map(|whole| whole.map(|whole| rewriter.extract(whole, &[row])));
            let line = multiply_into(rewriter, [spread, rhs], acc, kind, mask)?;
            Some(rewriter.insert_at(line, result, &[row]))
        })?
    };
    replace(rewriter, root, &[result])
}
