//! The folders of `vector` ops.

use handhold_ir::attributes::codec::{AttrCodec, BoolList};
use handhold_ir::interfaces::Fold;
use handhold_ir::{Attr, Folded, Ir, Mixed, Op, OpId, OpState, RegistryBuilder, Type, ValueId};

use super::facts::*;
use super::fold_extract::{extract, fold_position};
use super::shapes::POISON_INDEX;
use super::*;
use crate::arith::evaluate::{is_int, is_poison};
use crate::arith::input_of;
use crate::common::folds::{source, take_instead, unchanged};
use crate::common::{fold_memref_casts, result_type};
use crate::{tensor, ub};

/// A larger constant is copied to change a part of it only if nothing else uses it.
const MOST_LANES_COPIED: i64 = 256;
/// And a splat larger than this is never written out.
const MOST_LANES_EXPANDED: i64 = 1 << 20;

pub(super) fn register(builder: &mut RegistryBuilder) {
    for def in [Load::def, Store::def, MaskedLoad::def, MaskedStore::def] {
        builder.attach_to(def(), &Fold(keep_rows_contiguous));
    }
    builder.attach::<Extract>(&Fold(extract));
    builder.attach::<Insert>(&Fold(insert));
    builder.attach::<Broadcast>(&Fold(|ir, op| unchanged(ir, op).or_else(|| broadcast(ir, op))));
    builder.attach::<ShapeCast>(&Fold(|ir, op| unchanged(ir, op).or_else(|| shape_cast(ir, op))));
    builder.attach::<BitCast>(&Fold(|ir, op| unchanged(ir, op).or_else(|| bitcast(ir, op))));
    builder.attach::<Transpose>(&Fold(|ir, op| {
        uniform_source(ir, op).or_else(|| keeps_lane_order(ir, Transpose(op)).then(|| unchanged(ir, op))?)
    }));
    builder.attach::<Shuffle>(&Fold(|ir, op| shuffle(ir, Shuffle(op))));
    builder.attach::<InsertStridedSlice>(&Fold(|ir, op| unchanged(ir, op)));
    builder.attach::<ExtractStridedSlice>(&Fold(|ir, op| {
        unchanged(ir, op)
            .or_else(|| slice_of_insertion(ir, ExtractStridedSlice(op)))
            .or_else(|| slice_of_constant(ir, op))
    }));
    builder.attach::<ConstantMask>(&Fold(|ir, op| {
        Folded::to(Attr::splat(result_type(ir, op), Attr::bool(uniform_mask(ir, ir.results(op)[0])?)))
    }));
    builder.attach::<FromElements>(&Fold(|ir, op| from_elements(ir, op)));
    builder.attach::<ToElements>(&Fold(|ir, op| {
        let repeated = splat_source(ir, source(ir, op)).map(|scalar| vec![scalar; ir.results(op).len()]);
        let lanes = repeated.or_else(|| Some(ir.defined_by::<FromElements>(source(ir, op))?.elements(ir).to_vec()))?;
        Some(Folded::To(lanes.into_iter().map(Mixed::from).collect()))
    }));
    builder.attach::<Mask>(&Fold(|ir, op| mask(ir, Mask(op))));
    builder.attach::<TransferRead>(&Fold(|ir, op| read_after_write(ir, op).or_else(|| simplify_transfer(ir, op))));
    builder.attach::<TransferWrite>(&Fold(|ir, op| write_after_read(ir, op).or_else(|| simplify_transfer(ir, op))));
}

/// For an op that only moves the lanes of a source in which all are the same.
fn uniform_source(ir: &Ir, op: OpId) -> Option<Folded> {
    let constant = ir.constant(source(ir, op))?;
    let lane = Some(constant.splat_or_self()).filter(|lane| lane.ty().is_some_and(Type::is_scalar));
    Folded::to(if ub::is_poison(constant) { constant } else { Attr::splat(result_type(ir, op), lane?) })
}

fn broadcast(ir: &mut Ir, op: OpId) -> Option<Folded> {
    let (cast, ty) = (dims(ir.ty(source(ir, op))), result_type(ir, op));
    let only_changes_leading_ones = |&original: &ValueId| {
        can_broadcast(ir.ty(original), ty)
            && dims(ir.ty(original)).iter().rev().zip(cast.iter().rev()).all(|(a, b)| a == b)
    };
    match input_of::<ShapeCast>(ir, source(ir, op)).filter(only_changes_leading_ones) {
        Some(original) => take_instead(ir, op, 0, original),
        None => uniform_source(ir, op),
    }
}

fn shape_cast(ir: &mut Ir, op: OpId) -> Option<Folded> {
    let transposed = ir.defined_by::<Transpose>(source(ir, op)).filter(|&transpose| keeps_lane_order(ir, transpose));
    match input_of::<ShapeCast>(ir, source(ir, op)).or(transposed.map(|transpose| transpose.source(ir))) {
        Some(original) => take_instead(ir, op, 0, original),
        None => uniform_source(ir, op)
            .or_else(|| Folded::to(ir.constant(source(ir, op))?.as_dense()?.reshaped(result_type(ir, op)))),
    }
}

fn bitcast(ir: &mut Ir, op: OpId) -> Option<Folded> {
    if let Some(original) = input_of::<BitCast>(ir, source(ir, op)) {
        return take_instead(ir, op, 0, original);
    }
    let (lane, ty) = (ir.constant(source(ir, op))?.as_splat()?, result_type(ir, op));
    let (from, to) = (lane.ty()?, ty.element());
    let (narrow, wide) = (from.width().filter(|&width| width > 0)?, to.width().filter(|&width| width <= 64)?);
    let is_half_to_single = from.float_kind() == Some(handhold_ir::types::FloatKind::F16) && to == Type::f32();
    (is_half_to_single || from.is_int() && to.is_int() && narrow < wide && wide % narrow == 0).then_some(())?;
    let bits = lane.as_float_bits().or(lane.as_uint().map(u128::from))?;
    let repeated = (0..wide / narrow).fold(0, |all, _| all << narrow | bits);
    Folded::to(Attr::splat(
        ty,
        if to.is_float() { Attr::float_bits(repeated, to) } else { Attr::int(repeated as i64, to) },
    ))
}

fn shuffle(ir: &Ir, op: Shuffle) -> Option<Folded> {
    let (sides, mask) = ([op.lhs(ir), op.rhs(ir)], op.mask(ir));
    let [left, right] = sides.map(|side| ir.ty(side).shape().first().copied());
    let (left, right) = (left?, right?);
    let mut whole_sides = sides.into_iter().zip([0..left, left..left + right]);
    if let Some((side, _)) = whole_sides.find(|(_, rows)| rows.clone().eq(mask.iter().copied())) {
        return Folded::to(side);
    }
    let constants = [ir.constant(sides[0])?, ir.constant(sides[1])?];
    if constants.into_iter().all(ub::is_poison) {
        return Folded::to(constants[0]);
    }
    let ty = Some(result_type(ir, op.0)).filter(|ty| ty.rank() == 1)?;
    // Poison may be any value, so it takes that of the first lane that has one.
    let filler = constants.into_iter().find_map(|constant| constant.as_dense()?.get(0))?;
    let lane = |&index: &i64| {
        let (constant, index) = if index < left { (constants[0], index) } else { (constants[1], index - left) };
        if index == POISON_INDEX || ub::is_poison(constant) {
            Some(filler)
        } else {
            constant.as_dense()?.get(index as usize)
        }
    };
    Folded::to(Attr::dense(ty, mask.iter().map(lane).collect::<Option<Vec<_>>>()?))
}

/// The constant `dest` with the constant `value` put at `offsets`.
pub fn inserted_constant(ir: &Ir, value: ValueId, dest: ValueId, offsets: &[i64]) -> Option<Attr> {
    let (part, whole, ty) = (ir.constant(value)?, ir.constant(dest)?.as_dense()?, ir.ty(dest));
    let most = if ir.has_one_use(dest) { MOST_LANES_EXPANDED } else { MOST_LANES_COPIED };
    (!ty.is_scalable() && ty.element_count()? <= most).then_some(())?;
    let mut lanes: Vec<Attr> = whole.elements().collect();
    for (number, lane) in box_lanes(ty.shape(), offsets, ir.ty(value).shape()).enumerate() {
        lanes[lane?] = part
            .as_dense()
            .map_or(Some(part).filter(|part| part.ty() == Some(ty.element())), |dense| dense.get(number))?;
    }
    Some(Attr::dense(ty, lanes))
}

fn insert(ir: &mut Ir, op: OpId) -> Option<Folded> {
    let (value, dest) = (Insert(op).value(ir), Insert(op).dest(ir));
    if let Some(whole) = unchanged(ir, op) {
        return Some(whole);
    }
    let in_place = fold_position(ir, op, dest);
    let place = |insert: Insert| (insert.static_position(ir), insert.dynamic_position(ir));
    if let Some(overwritten) = ir.defined_by::<Insert>(dest).filter(|&earlier| place(earlier) == place(Insert(op))) {
        return take_instead(ir, op, 1, overwritten.dest(ir));
    }
    if Insert(op).static_position(ir).contains(&POISON_INDEX) {
        return Folded::to(ub::poison());
    }
    let offsets = static_position(ir, op).map(|position| [position, &vec![0; ir.ty(value).rank()]].concat());
    offsets.and_then(|offsets| Folded::to(inserted_constant(ir, value, dest, &offsets)?)).or(in_place)
}

impl ExtractStridedSlice {
    /// An offset for every dimension.
    pub fn all_offsets(self, ir: &Ir) -> Vec<i64> {
        let mut offsets = self.offsets(ir).into_vec();
        offsets.resize(ir.ty(self.source(ir)).rank(), 0);
        offsets
    }
}

fn slice_of_insertion(ir: &mut Ir, op: ExtractStridedSlice) -> Option<Folded> {
    let (offsets, sizes) = (op.all_offsets(ir), result_type(ir, op.0).shape());
    let mut insert = ir.defined_by::<InsertStridedSlice>(op.source(ir))?;
    for _ in 0..ir.op_count() {
        let part = Some(ir.ty(insert.value(ir)).shape()).filter(|part| part.len() == sizes.len())?;
        let inside: Vec<i64> = offsets.iter().zip(insert.offsets(ir)).map(|(own, other)| own - other).collect();
        let extents =
            || inside.iter().zip(sizes).zip(part).map(|((&start, size), &extent)| (start, start + size, extent));
        if extents().all(|(start, end, extent)| start >= 0 && end <= extent) {
            op.edit(ir).source(insert.value(ir)).offsets(&inside[..op.offsets(ir).len()]).update(ir);
            return Some(Folded::InPlace);
        }
        extents().any(|(start, end, extent)| end <= 0 || start >= extent).then_some(())?;
        insert = ir.defined_by(insert.dest(ir))?;
    }
    None
}

fn slice_of_constant(ir: &Ir, op: OpId) -> Option<Folded> {
    uniform_source(ir, op).or_else(|| {
        let (dense, ty) = (ir.constant(source(ir, op))?.as_dense()?, result_type(ir, op));
        let offsets = ExtractStridedSlice(op).all_offsets(ir);
        let lanes = box_lanes(dense.ty().shape(), &offsets, ty.shape()).map(|lane| dense.get(lane?));
        Folded::to(Attr::dense(ty, lanes.collect::<Option<Vec<_>>>()?))
    })
}

fn from_elements(ir: &Ir, op: OpId) -> Option<Folded> {
    let (lanes, ty) = (ir.operands(op), result_type(ir, op));
    if let Some(split) = ir
        .defined_by::<ToElements>(lanes[0])
        .filter(|split| split.elements(ir) == lanes && ir.ty(split.source(ir)) == ty)
    {
        return Folded::to(split.source(ir));
    }
    let constant = |&lane: &ValueId| ir.constant(lane).filter(|_| ty.element().is_scalar() && !is_poison(ir, lane));
    Folded::to(Attr::dense(ty, lanes.iter().map(constant).collect::<Option<Vec<_>>>()?))
}

fn mask(ir: &mut Ir, op: Mask) -> Option<Folded> {
    let body = op.body(ir);
    let yielded = ir.operands(ir.last_op(body)?).iter().map(|&value| value.into()).collect();
    let masked = ir.ops_before_terminator(body).next();
    match masked {
        None => op.passthru(ir).is_none().then_some(())?,
        Some(masked) => uniform_mask(ir, op.mask(ir))?.then(|| ir.move_op(masked, handhold_ir::Point::Before(op.0)))?,
    }
    Some(Folded::To(yielded))
}

fn read_after_write(ir: &Ir, op: OpId) -> Option<Folded> {
    let read = Transfer::of(ir, op).filter(|_| masking_op(ir, op).is_none())?;
    let mut write = ir.defined_by::<TransferWrite>(read.base)?;
    for _ in 0..ir.op_count() {
        let written = Transfer::of(ir, write.0)?;
        // Lanes that a mask leaves out are the padding, so that must be what the write had in them.
        let pads_alike = || {
            let lane = crate::arith::evaluate::uniform(ir, write.vector(ir));
            lane.is_some() && lane == ir.constant(TransferRead(op).padding(ir))
        };
        if written.covers_same(&read) && !written.in_bounds.contains(&false) && (read.mask.is_none() || pads_alike()) {
            return Folded::to(write.vector(ir));
        }
        write = ir.defined_by(written.base).filter(|_| written.is_apart_from(ir, &read))?;
    }
    None
}

fn write_after_read(ir: &Ir, op: OpId) -> Option<Folded> {
    let (write, ty) = (Transfer::of(ir, op)?, ir.ty(TransferWrite(op).result(ir)?));
    let read = Transfer::of(ir, ir.defined_by::<TransferRead>(TransferWrite(op).vector(ir))?.0)?;
    let restores = read.base == write.base && read.covers_same(&write) && write.mask.is_none();
    let is_whole = |transfer: &Transfer| {
        transfer.is_complete()
            && transfer.map.is_minor_identity()
            && transfer.indices.iter().all(|&index| is_int(ir, index, 0))
    };
    let copies = ty.rank() > 0
        && ir.ty(read.base) == ty
        && write.vector_type.shape() == ty.shape()
        && is_whole(&read)
        && is_whole(&write);
    (restores || copies).then(|| Folded::to(read.base))?
}

fn simplify_transfer(ir: &mut Ir, op: OpId) -> Option<Folded> {
    let transfer = Transfer::of(ir, op)?;
    let (shape, lanes, results) = (ir.ty(transfer.base).shape(), dims(transfer.vector_type), transfer.map.results());
    let fits = |lane: usize| {
        let (dim, (size, scalable)) = (results[lane].as_dim()?, lanes[lane]);
        let end = ir.constant_int(transfer.indices[dim]).and_then(|start| start.checked_add(size));
        Some(transfer.in_bounds[lane] || !scalable && end.is_some_and(|end| end <= shape[dim]))
    };
    let all_fit = (0..results.len()).all(|lane| fits(lane) != Some(false));
    let in_bounds: smallvec::SmallVec<[bool; 4]> =
        (0..results.len()).map(|lane| fits(lane).unwrap_or(all_fit || transfer.in_bounds[lane])).collect();
    if in_bounds != transfer.in_bounds {
        ir.set_attr(op, "in_bounds", BoolList::encode(&in_bounds));
        return Some(Folded::InPlace);
    }
    if ir.field_values(op, "mask").first().is_some_and(|&mask| uniform_mask(ir, mask) == Some(true)) {
        let mut state = OpState::of(ir, op);
        state.set_operands(ir.def(op).field_index("mask")?, &[]);
        return state.update(ir, op).ok().map(|()| Folded::InPlace);
    }
    let more_static = tensor::Cast::more_static_source(ir, transfer.base).filter(|_| ir.is::<TransferRead>(op));
    fold_memref_casts(ir, op).or_else(|| take_instead(ir, op, 0, more_static?))
}

/// Looks through a cast of the base, unless that is what says that its rows have no gaps.
fn keep_rows_contiguous(ir: &mut Ir, op: OpId) -> Option<Folded> {
    let base = *ir.field_values(op, "base").first()?;
    let source = ir.ty(ir.defined_by::<crate::memref::Cast>(base)?.source(ir));
    let needs_no_cast = source.is_ranked() && (source.has_unit_inner_stride() || !ir.ty(base).has_unit_inner_stride());
    needs_no_cast.then(|| fold_memref_casts(ir, op))?
}
