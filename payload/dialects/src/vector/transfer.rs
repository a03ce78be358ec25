//! `transfer_read` and `transfer_write`: vectors to and from a slice of a tensor or memref.

use handhold_ir::affine::{AffineExpr, AffineMap};
use handhold_ir::attributes::codec::{AttrCodec, BoolList, Map};
use handhold_ir::interfaces::{OpEffects, Speculation};
use handhold_ir::syntax::{Draft, Hook, OpParser, OpPrinter};
use handhold_ir::{Attr, Effects, INDEX, Ir, OpId, Result, Type, ValueId, bail, ensure, ops, require};

use super::UNIT;
use super::{MASK, dims, with_dims};
use crate::common::rules::{RANKED_TENSOR, TENSOR_OR_MEMREF, VECTOR, element_of};
use crate::common::verify_indices;

const TAIL: Hook = Hook { name: "tail", parse: parse_tail, print: print_tail };
const ON_TENSORS: Speculation = Speculation(|ir, op| ir.ty(base(ir, op)).is_tensor());
const ON_MEMREFS: OpEffects = OpEffects(|ir, op, report| {
    if ir.ty(base(ir, op)).is_memref() {
        report(if ir.is::<TransferRead>(op) { Effects::READ } else { Effects::WRITE }, Some(base(ir, op)));
    }
});

ops! {
    TransferRead = "vector.transfer_read" {
        base: operand(TENSOR_OR_MEMREF), indices: operands(INDEX), permutation_map: attr(Map),
        padding: operand(element_of("base")), mask: optional_operand(MASK), in_bounds: attr(BoolList),
        vector: result(VECTOR),
    } [.format(" $base[$indices], $padding{?, $mask?}@tail($base, $vector)").with(&TAIL).with(&ON_TENSORS)
        .with(&ON_MEMREFS)
        .verify_form(verify)]

    TransferWrite = "vector.transfer_write" {
        vector: operand(VECTOR), base: operand(TENSOR_OR_MEMREF), indices: operands(INDEX), permutation_map: attr(Map),
        mask: optional_operand(MASK), in_bounds: attr(BoolList), result: optional_result(RANKED_TENSOR),
    } [.format(" $vector, $base[$indices]{?, $mask?}@tail($vector, $base)").with(&TAIL).with(&ON_TENSORS)
        .with(&ON_MEMREFS)
        .verify_form(verify)
        .infer(|ir, state| Ok(ir.types(state.operands("base")).into_iter().filter(|ty| ty.is_tensor()).collect()))]
}

fn base(ir: &Ir, op: OpId) -> ValueId {
    ir.field_values(op, "base")[0]
}

/// The map of a transfer that states none: the innermost dimensions of `base`, if it has enough.
fn default_transfer_map(base: Type, vector: Type) -> Option<AffineMap> {
    if base.rank() == 0 && vector.shape() == [1] {
        return Some(AffineMap::new(0, 0, [AffineExpr::constant(0)]));
    }
    let rank = vector.rank().checked_sub(base.element().rank()).filter(|&rank| rank <= base.rank())?;
    Some(AffineMap::minor_identity(base.rank(), rank))
}

/// A transfer's mask has the dimensions that are not broadcast, in the order that they have in memory.
pub fn transfer_mask_type(vector: Type, map: AffineMap) -> Type {
    let dims = dims(vector);
    let read: Vec<_> = (0..map.dims()).filter_map(|dim| dims.get(map.result_of_dim(dim)?).copied()).collect();
    with_dims(if read.is_empty() { vec![UNIT] } else { read }, Type::i1())
}

fn map_and_bounds(ir: &Ir, op: OpId) -> (AffineMap, smallvec::SmallVec<[bool; 4]>) {
    match ir.cast::<TransferRead>(op) {
        Some(read) => (read.permutation_map(ir), read.in_bounds(ir)),
        None => (TransferWrite(op).permutation_map(ir), TransferWrite(op).in_bounds(ir)),
    }
}

fn verify(ir: &Ir, op: OpId) -> Result {
    let (source, vector) = (ir.ty(base(ir, op)), ir.ty(ir.field_values(op, "vector")[0]));
    let ((map, in_bounds), element) = (map_and_bounds(ir, op), source.element());
    verify_indices(ir, op, base(ir, op), ir.field_values(op, "indices"))?;
    require!(ir.attr(op, "masked").is_none(), ir, op, "masked attribute has been removed. Use in_bounds instead.");
    let row_bits = |ty: Type| {
        let lane = ty
            .element()
            .complex_part()
            .map_or(ty.element().storage_width(), |part| part.width().map(|width| 2 * width));
        Some(i128::from(lane?) * i128::from(*ty.shape().last().unwrap_or(&1)))
    };
    let divides =
        row_bits(vector).zip(row_bits(element)).is_none_or(|(row, unit)| row.checked_rem(unit).unwrap_or(0) == 0);
    require!(
        divides,
        ir,
        op,
        "requires the bitwidth of the minor 1-D vector to be a multiple of that of the source element"
    );
    require!(!element.is_memref() && !element.is_complex(), ir, op, "requires valid padding vector elemental type");
    let fits = vector.rank().checked_sub(element.rank()) == Some(map.results().len()) && map.dims() == source.rank();
    require!(
        fits && map.symbols() == 0,
        ir,
        op,
        "requires a permutation_map from the dims of the source to those of the vector"
    );
    require!(
        in_bounds.len() == map.results().len(),
        ir,
        op,
        "expects in_bounds of the same rank as permutation_map results"
    );
    let mut seen = vec![false; map.dims()];
    for result in map.results() {
        let is_valid = match result.as_dim() {
            Some(dim) => !std::mem::replace(&mut seen[dim], true),
            None => result.as_constant() == Some(0) && ir.is::<TransferRead>(op),
        };
        require!(is_valid, ir, op, "requires a permutation_map of distinct dims, or of zeros where a read broadcasts");
    }
    if let Some(&mask) = ir.field_values(op, "mask").first() {
        require!(!element.is_vector(), ir, op, "does not support masks with vector element type");
        let (found, expected) = (ir.ty(mask), transfer_mask_type(vector, map));
        require!(
            found == expected,
            ir,
            op,
            "inferred mask type '{expected}' and mask operand type '{found}' don't match"
        );
    }
    Ok(())
}

fn parse_tail(parser: &mut OpParser, draft: &mut Draft) -> Result {
    parser.attr_dict(draft)?;
    parser.expect(":")?;
    let (loc, types) = (parser.loc(), parser.types()?);
    ensure!(types.len() == 2, loc, "requires two types");
    draft.listed.iter().zip(types).for_each(|(field, ty)| draft.add_types(field, [ty]));
    let (base, vector) = (draft.types("base")[0], draft.types("vector")[0]);
    ensure!((TENSOR_OR_MEMREF.accepts)(base), loc, "requires memref or ranked tensor type");
    ensure!(vector.is_vector(), loc, "requires vector type");
    let Some(map) = draft.attr("permutation_map").map_or_else(|| default_transfer_map(base, vector), Attr::as_map)
    else {
        bail!(loc, "expected a custom permutation_map when rank(source) != rank(destination)");
    };
    draft.set_attr("permutation_map", Attr::map(map));
    if draft.attr("in_bounds").is_none() {
        draft.set_attr("in_bounds", BoolList::encode(&vec![false; map.results().len()]));
    }
    if draft.operand_count("mask") > 0 {
        draft.add_types("mask", [transfer_mask_type(vector, map)]);
    }
    Ok(())
}

fn print_tail(printer: &mut OpPrinter, op: OpId) {
    let ir = printer.ir;
    let (map, in_bounds) = map_and_bounds(ir, op);
    let hidden =
        [map.is_minor_identity().then_some("permutation_map"), (!in_bounds.contains(&true)).then_some("in_bounds")];
    printer.attr_dict(op, &hidden.map(Option::unwrap_or_default));
    printer.list_in(" : ", printer.listed, "", |printer, field| printer.value_types(ir.field_values(op, field)));
}
