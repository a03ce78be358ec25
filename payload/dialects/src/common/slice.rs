//! Ops that name a slice by offsets, sizes and strides, and the unit dimensions that such a slice may drop.

use handhold_ir::{Attr, DYNAMIC, Ir, OpId, OpState, Result, Type, ValueId, ensure, require};
use smallvec::SmallVec;

use super::{Index, verify_mixed_list};

/// The operand field and the attribute of each list. Every op with a slice gives them these names, and has no
/// operands after them.
const LISTS: [(&str, &str); 3] =
    [("offsets", "static_offsets"), ("sizes", "static_sizes"), ("strides", "static_strides")];

#[derive(Clone, PartialEq, Eq, Default, Debug)]
pub struct Slice {
    pub offsets: Vec<Index>,
    pub sizes: Vec<Index>,
    pub strides: Vec<Index>,
}

fn halves(ir: &Ir, op: OpId) -> [(&'static [i64], &[ValueId]); 3] {
    let statics = |key| ir.attr(op, key).and_then(Attr::as_int_array).unwrap_or_default();
    let first = ir.def(op).operand_groups.count - LISTS.len();
    let half = |list: usize| (statics(LISTS[list].1), ir.operand_group(op, first + list));
    [half(0), half(1), half(2)]
}

impl Slice {
    /// With strides of 1.
    pub fn new(offsets: Vec<Index>, sizes: Vec<Index>) -> Slice {
        Slice { strides: vec![Index::ONE; sizes.len()], offsets, sizes }
    }

    /// With offsets of 0 and strides of 1.
    pub fn at_origin(sizes: Vec<Index>) -> Slice {
        Slice::new(vec![Index::ZERO; sizes.len()], sizes)
    }

    pub fn of(ir: &Ir, op: impl Into<OpId>) -> Slice {
        let [offsets, sizes, strides] = halves(ir, op.into()).map(|(statics, values)| Index::join(statics, values));
        Slice { offsets, sizes, strides }
    }

    /// Fills in the six fields of an op under construction.
    pub fn store(&self, state: &mut OpState) {
        for ((field, key), list) in LISTS.into_iter().zip([&self.offsets, &self.sizes, &self.strides]) {
            let Some((field, key)) = state.def.field_index(field).zip(state.def.field_index(key)) else { continue };
            let values: SmallVec<[ValueId; 4]> = list.iter().filter_map(|index| index.as_value()).collect();
            state.set_operands(field, &values);
            let statics = list.iter().map(|index| index.as_static().unwrap_or(DYNAMIC));
            state.set_field_attr(key, Some(Attr::int_array(Type::i64(), statics)));
        }
    }

    /// The sizes, as those of a type.
    pub fn shape(&self) -> Vec<i64> {
        Index::statics(&self.sizes)
    }

    /// With constant values as numbers, but for negative offsets and sizes and for strides of 0.
    pub fn folded(&self, ir: &Ir) -> Slice {
        let fold = |list: &[Index]| list.iter().map(|index| index.folded_from(ir, 0)).collect();
        let stride = |&stride: &Index| if stride.is(ir, 0) { stride } else { stride.folded(ir) };
        Slice {
            offsets: fold(&self.offsets),
            sizes: fold(&self.sizes),
            strides: self.strides.iter().map(stride).collect(),
        }
    }

    pub fn equals(&self, ir: &Ir, other: &Slice) -> bool {
        self == other || self.folded(ir) == other.folded(ir)
    }

    pub fn has_unit_strides(&self, ir: &Ir) -> bool {
        self.strides.iter().all(|stride| stride.is(ir, 1))
    }

    pub fn has_zero_offsets(&self, ir: &Ir) -> bool {
        self.offsets.iter().all(|offset| offset.is(ir, 0))
    }

    /// Whether this is all of something with the static shape `shape`.
    pub fn is_whole(&self, ir: &Ir, shape: &[i64]) -> bool {
        let is_full = |(size, &extent): (&Index, &i64)| extent != DYNAMIC && size.is(ir, extent);
        self.has_zero_offsets(ir) && self.has_unit_strides(ir) && self.sizes.iter().zip(shape).all(is_full)
    }

    /// Says how the static part of this slice leaves `shape`, if it does.
    pub fn overrun(&self, shape: &[i64]) -> Option<String> {
        overrun(
            [&self.offsets, &self.sizes, &self.strides].map(|list| Index::statics(list)).each_ref().map(Vec::as_slice),
            shape,
        )
    }

    /// Checks that the op has this many offsets, sizes and strides, and that no offset or size is negative.
    pub(crate) fn verify_lists(ir: &Ir, op: OpId, lengths: [usize; 3]) -> Result {
        verify_halves(ir, op, &halves(ir, op), lengths)
    }

    /// Checks the op's slice of `whole`, which has the sizes of `part` but for unit ones that `part` may drop.
    pub(crate) fn verify(ir: &Ir, op: OpId, whole: Type, part: Type) -> Result {
        let lists @ [(offsets, _), (sizes, _), (strides, _)] = halves(ir, op);
        verify_halves(ir, op, &lists, [whole.rank(); 3])?;
        verify_rank_reduction(ir, op, sizes, whole.element(), part)?;
        overrun([offsets, sizes, strides], whole.shape()).map_or(Ok(()), |overrun| Err(ir.op_error(op, overrun)))
    }
}

fn verify_halves(ir: &Ir, op: OpId, lists: &[(&[i64], &[ValueId]); 3], lengths: [usize; 3]) -> Result {
    for (list, what) in ["offset", "size", "stride"].into_iter().enumerate() {
        let (statics, values) = lists[list];
        verify_mixed_list(ir, op, what, lengths[list], statics, values)?;
        let is_valid = what == "stride" || statics.iter().all(|&number| number >= 0 || number == DYNAMIC);
        require!(is_valid, ir, op, "expected {what}s to be non-negative");
    }
    Ok(())
}

fn overrun([offsets, sizes, strides]: [&[i64]; 3], shape: &[i64]) -> Option<String> {
    (0..shape.len()).find_map(|dim| {
        let known = |list: &[i64]| list.get(dim).copied().filter(|&number| number != DYNAMIC);
        let (offset, extent) = (known(offsets)?, known(shape)?);
        if offset >= extent && (offset, extent) != (0, 0) {
            return Some(format!("offset {dim} is out-of-bounds: {offset} >= {extent}"));
        }
        let last = i128::from(offset) + (i128::from(known(sizes)?) - 1) * i128::from(known(strides)?);
        (last >= extent.into()).then(|| format!("slice along dimension {dim} runs out-of-bounds: {last} >= {extent}"))
    })
}

/// Which dimensions of `full` must go, all of size 1, to leave `reduced`. Of equal candidates, the last go.
pub fn rank_reduction_mask(full: &[i64], reduced: &[i64]) -> Option<Vec<bool>> {
    let mut rest = reduced.iter().peekable();
    let dropped = full.iter().map(|size| rest.next_if_eq(&size).map_or((*size == 1).then_some(true), |_| Some(false)));
    let mask = dropped.collect::<Option<_>>()?;
    rest.next().is_none().then_some(mask)
}

/// Which of the static `sizes` of a valid tensor slice its type, of shape `reduced`, drops.
/// Of equal candidates, the first.
pub fn dropped_dims(sizes: &[i64], reduced: &[i64]) -> Vec<bool> {
    let mut rest = reduced.iter().rev().peekable();
    let mut mask: Vec<bool> =
        sizes.iter().rev().map(|&size| rest.next_if(|&&kept| size != 1 || kept == 1).is_none()).collect();
    mask.reverse();
    mask
}

/// Checks that `part` has `element` and the sizes `full`, but for unit ones that it may drop.
fn verify_rank_reduction(ir: &Ir, op: OpId, full: &[i64], element: Type, part: Type) -> Result {
    let loc = ir.loc(op);
    ensure!(part.rank() <= full.len(), loc, "expected rank to be smaller or equal to the other rank");
    if full != part.shape() && rank_reduction_mask(full, part.shape()).is_none() {
        let expected = if part.is_memref() { Type::memref(full, element) } else { Type::tensor(full, element) };
        handhold_ir::bail!(loc, "expected type to be '{expected}' or a rank-reduced version. (size mismatch)");
    }
    ensure!(part.element() == element, loc, "expected element type to be '{element}'");
    Ok(())
}
