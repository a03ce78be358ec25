//! Drops dimensions of size one from the vectors that ops work on.

use handhold_dialects::common::{Index, Slice};
use handhold_dialects::vector::facts::{Transfer, masking_op, position};
use handhold_dialects::vector::*;
use handhold_dialects::{memref, scf};
use handhold_ir::affine::{AffineExpr, AffineMap};
use handhold_ir::{Attr, DYNAMIC, Ir, NewOp, OpId, Point, Rewriter, Type, Use, ValueId};

use super::build::BuildVector;
use super::sink::is_elementwise;
use super::without_outer;
use crate::Pattern;
use crate::bounds::Facts;
use crate::build::{Build, d, s};
use crate::edit::{replace, replace_with, when, without};
use crate::loops::loop_with_inits;

/// Extracts past the leading ones, and broadcasts the results back.
pub static LEADING: &[Pattern] = &[
    Pattern::on::<ExtractStridedSlice>("slice without leading ones", extract_slice),
    Pattern::on::<InsertStridedSlice>("insert a slice without leading ones", insert_slice),
    Pattern::on::<Insert>("insert without leading ones", insert),
    Pattern::on::<ConstantMask>("make a mask without leading ones", constant_mask),
    Pattern::on::<TransferRead>("read without leading ones", transfer),
    Pattern::on::<TransferWrite>("write without leading ones", transfer),
    Pattern::on::<Contract>("contract without a leading one", contract),
    Pattern::on_any("compute without leading ones", is_elementwise, |rewriter, op| {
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

/// Casts all of them away, and back.
pub static ALL: &[Pattern] = &[
    Pattern::on::<Transpose>("transpose without unit dimensions", transpose),
    Pattern::on::<scf::For>("carry a vector without unit dimensions", carried),
    Pattern::on_any("compute without unit dimensions", is_elementwise, |rewriter, op| {
        let ty = vector_result(rewriter, op).filter(|&ty| squeezed(ty) != ty && ty.rank() > 1)?;
        let new = elementwise(rewriter, op, squeeze, squeezed);
        let result = rewriter.shape_cast(new, ty);
        replace(rewriter, op, &[result])
    }),
];

/// Has transfers access a view without them.
pub static IN_MEMORY: &[Pattern] = &[
    Pattern::on::<TransferRead>("read from a view without unit dimensions", through_view),
    Pattern::on::<TransferWrite>("write to a view without unit dimensions", through_view),
];

const UNIT: (i64, bool) = (1, false);

/// The type of the only result, if that is a vector.
fn vector_result(ir: &Ir, op: OpId) -> Option<Type> {
    let &[result] = ir.results(op) else { return None };
    Some(ir.ty(result)).filter(|ty| ty.is_vector())
}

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

fn squeezed(ty: Type) -> Type {
    let kept: Vec<_> = dims(ty).into_iter().filter(|&size| size != UNIT).collect();
    with_dims(if kept.is_empty() { vec![UNIT] } else { kept }, ty.element())
}

fn squeeze(rewriter: &mut Rewriter, vector: ValueId) -> ValueId {
    rewriter.shape_cast(vector, squeezed(rewriter.ty(vector)))
}

fn broadcast_back(rewriter: &mut Rewriter, op: OpId, value: ValueId) -> Option<()> {
    let result = rewriter.broadcast(value, vector_result(rewriter, op)?);
    replace(rewriter, op, &[result])
}

fn elementwise(
    rewriter: &mut Rewriter,
    op: OpId,
    narrow: impl Fn(&mut Rewriter, ValueId) -> ValueId,
    retype: impl Fn(Type) -> Type,
) -> ValueId {
    let parts = rewriter.parts(op);
    let operand =
        |&operand: &ValueId| if rewriter.ty(operand).is_vector() { narrow(rewriter, operand) } else { operand };
    let operands = parts.operands.iter().map(operand).collect();
    let new = rewriter.create(NewOp {
        operands,
        result_types: parts.result_types.iter().map(|&ty| retype(ty)).collect(),
        ..parts
    });
    rewriter.results(new)[0]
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
    let old = Transfer::of(rewriter, op).filter(|_| masking_op(rewriter, op).is_none())?;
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

fn transpose(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (source, ty) = (
        Transpose(op).source(rewriter),
        vector_result(rewriter, op).filter(|&ty| squeezed(ty) != ty && ty.rank() > 0)?,
    );
    let sizes = dims(rewriter.ty(source));
    let renumber = |&dim: &i64| {
        (sizes[dim as usize] != UNIT).then(|| sizes[..dim as usize].iter().filter(|&&size| size != UNIT).count() as i64)
    };
    let mut order: Vec<i64> = Transpose(op).permutation(rewriter).iter().filter_map(renumber).collect();
    order.resize(order.len().max(1), 0);
    let source = squeeze(rewriter, source);
    let transposed = rewriter.transpose(source, &order);
    let result = rewriter.shape_cast(transposed, ty);
    replace(rewriter, op, &[result])
}

fn carried(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let mut inits = scf::For(op).inits(rewriter).to_vec();
    let number =
        rewriter.types(&inits).into_iter().position(|ty| ty.is_vector() && ty.rank() > 0 && squeezed(ty) != ty)?;
    let (ty, argument) = (rewriter.ty(inits[number]), scf::For(op).iter_args(rewriter)[number]);
    let body = rewriter.body(op);
    let (first, end) = (rewriter.first_op(body)?, rewriter.last_op(body)?);
    inits[number] = squeeze(rewriter, inits[number]);
    rewriter.set_type(argument, squeezed(ty));
    let wide = rewriter.at(Point::Before(first), |rewriter| rewriter.shape_cast(argument, ty));
    rewriter.replace_uses_if(argument, wide, |ir, at| ir.defining_op(wide) != Some(at.op));
    let next = rewriter.at(Point::Before(end), |rewriter| squeeze(rewriter, rewriter.operands(end)[number]));
    rewriter.set_operand(Use::new(end, number), next);
    let new = loop_with_inits(rewriter, op, &inits);
    let mut results = rewriter.results(new).to_vec();
    results[number] = rewriter.shape_cast(results[number], ty);
    rewriter.name_heir(op, new);
    replace(rewriter, op, &results)
}

fn through_view(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (old, (root, outer_mask)) = (Transfer::of(rewriter, op)?, rewriter.focus_unmasked(op));
    let (buffer, is_unit) =
        (rewriter.ty(old.base), Vec::from_iter(dims(old.vector_type).into_iter().map(|size| size == UNIT)));
    let dropped: Vec<bool> = buffer.shape().iter().map(|&size| size == 1).collect();
    let (shape, ty) = (
        without(buffer.shape(), &dropped),
        with_dims(without(&dims(old.vector_type), &is_unit), old.vector_type.element()),
    );
    when(
        buffer.is_memref()
            && buffer.element() == ty.element()
            && old.map.is_minor_identity()
            && dropped.contains(&true),
    )?;
    when(shape.len() == ty.rank() && old.indices.iter().all(|&index| rewriter.constant_int(index) == Some(0)))?;
    when(old.in_bounds.iter().all(|&is_in_bounds| is_in_bounds))?;
    when(outer_mask.is_none() || ty.rank() > 0 && Mask(root).passthru(rewriter).is_none())?;
    let own_mask = match old.mask.filter(|_| outer_mask.is_none()) {
        Some(mask) => Some(mask_without(rewriter, mask, &is_unit, ty)?),
        None => None,
    };
    let (strides, offset) = buffer.strides_and_offset()?;
    let strides = without(&strides, &dropped);
    let is_plain = offset == 0 && strides == Type::row_major_strides(&shape) && !strides.contains(&DYNAMIC);
    let layout = (!is_plain).then(|| layout_map(&strides, offset));
    let (sizes, view_type) = (rewriter.dims(old.base), buffer.with_shape(&shape).with_layout(layout));
    let whole = rewriter.slice(old.base, &Slice::at_origin(sizes));
    let view = rewriter
        .defined_by::<memref::SubView>(whole)?
        .edit(rewriter)
        .result(view_type)
        .create(rewriter)
        .result(rewriter);
    let (indices, map) = (vec![rewriter.index_value(0); shape.len()], AffineMap::identity(shape.len()));
    let in_bounds = vec![true; shape.len()];
    let narrow_mask =
        |rewriter: &mut Rewriter| outer_mask.map(|mask| rewriter.shape_cast(mask, ty.with_element(Type::i1())));
    if let Some(read) = rewriter.cast::<TransferRead>(op) {
        let mask = narrow_mask(rewriter);
        let new =
            read.edit(rewriter).base(view).indices(&indices).permutation_map(map).mask(own_mask).in_bounds(&in_bounds);
        let new = new.vector(ty).create(rewriter);
        let vector = rewriter.masked_value(new, mask);
        let result = rewriter.shape_cast(vector, old.vector_type);
        return replace(rewriter, root, &[result]);
    }
    let (vector, mask) = (rewriter.shape_cast(TransferWrite(op).vector(rewriter), ty), narrow_mask(rewriter));
    let new = TransferWrite(op).edit(rewriter).vector(vector).base(view).indices(&indices).permutation_map(map);
    let new = new.mask(own_mask).in_bounds(&in_bounds).create(rewriter);
    let new = rewriter.masked(new, mask);
    replace_with(rewriter, root, new)
}

/// `mask` without the dimensions that `dropped` marks, if it is known to be set in those.
fn mask_without(rewriter: &mut Rewriter, mask: ValueId, dropped: &[bool], like: Type) -> Option<ValueId> {
    let sizes = rewriter.defined_by::<CreateMask>(mask)?.sizes(rewriter).to_vec();
    when(
        like.rank() > 0
            && sizes.iter().zip(dropped).all(|(&size, &dropped)| !dropped || rewriter.constant_int(size) == Some(1)),
    )?;
    Some(
        CreateMask::build()
            .sizes(&without(&sizes, dropped))
            .result(like.with_element(Type::i1()))
            .create(rewriter)
            .result(rewriter),
    )
}

/// A strided layout written as a map, with a symbol for each dynamic number.
fn layout_map(strides: &[i64], offset: i64) -> Attr {
    let mut symbols = 0..usize::MAX;
    let mut term =
        |number| if number == DYNAMIC { s(symbols.next().unwrap_or(0)) } else { AffineExpr::constant(number) };
    let start = term(offset);
    let address = strides.iter().enumerate().fold(start, |sum, (dim, &stride)| sum + d(dim) * term(stride));
    let address = if strides.contains(&DYNAMIC) { address } else { address.simplify() };
    Attr::map(AffineMap::new(strides.len(), symbols.start, [address]))
}
