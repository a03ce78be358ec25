//! Making masks, and running an op under one.

use handhold_ir::attributes::codec::DenseI64;
use handhold_ir::syntax::{Draft, Hook, OpParser, OpPrinter};
use handhold_ir::{ANY, INDEX, Ir, OpId, Result, Traits, Type, TypeRule, ensure, ops, require};

use super::UNIT;
use super::{Contract, Gather, MASK, MultiReduction, OuterProduct, Reduction, TransferRead, TransferWrite};
use super::{dims, transfer_mask_type, with_dims};
use crate::common::verify_types;

const ANY_MASK: TypeRule =
    TypeRule::new("vector of 1-bit signless integer values", |ty| ty.is_vector() && ty.element().is_bool());

ops! {
    ConstantMask = "vector.constant_mask" { sizes as "mask_dim_sizes": attr(DenseI64), result: result(ANY_MASK) }
    [.traits(Traits::PURE).format(" $sizes attrs : type($result)").verify(verify_constant_mask)]

    CreateMask = "vector.create_mask" { sizes: operands(INDEX), result: result(ANY_MASK) }
    [.traits(Traits::PURE).format(" $sizes attrs : type($result)").verify(|ir, op| {
        let expected = ir.ty(CreateMask(op).result(ir)).rank().max(1);
        require!(ir.operands(op).len() == expected, ir, op, "must specify an operand for each result vector dimension");
        Ok(())
    })]

    Mask = "vector.mask" { mask: operand(MASK), passthru: optional_operand(ANY), results: results(ANY), body: block() }
    [.traits(Traits::RECURSIVE_EFFECTS).terminator("vector.yield").verify_regions(verify_mask)
        .format(" $mask{?, $passthru?} @rest").with(&Hook { name: "rest", parse: parse_mask, print: print_mask })]

    Yield = "vector.yield" { values: operands(ANY) }
    [.traits(Traits::PURE.union(Traits::TERMINATOR).union(Traits::RETURN_LIKE))
        .format(" attrs {?$values : type($values)?}")]
}

fn verify_constant_mask(ir: &Ir, op: OpId) -> Result {
    let sizes = ConstantMask(op).sizes(ir);
    let dims = Some(dims(ir.ty(ConstantMask(op).result(ir))))
        .filter(|dims| !dims.is_empty())
        .unwrap_or(smallvec::smallvec![UNIT]);
    require!(sizes.len() == dims.len(), ir, op, "must specify array attr of size equal vector result rank");
    for (&size, (extent, scalable)) in sizes.iter().zip(dims) {
        require!(
            (0..=extent).contains(&size),
            ir,
            op,
            "array attr of size out of bounds of vector result dimension size"
        );
        require!(
            !scalable || size == 0 || size == extent,
            ir,
            op,
            "only supports 'none set' or 'all set' scalable dimensions"
        );
    }
    require!(
        !sizes.contains(&0) || sizes.iter().all(|&size| size == 0),
        ir,
        op,
        "expected all mask dim sizes to be zeros, or none"
    );
    Ok(())
}

/// The type of the mask that `op` may run under, if it may run under one.
pub fn expected_mask_type(ir: &Ir, op: OpId) -> Option<Type> {
    if ir.is::<TransferRead>(op) || ir.is::<TransferWrite>(op) {
        return Some(transfer_mask_type(
            ir.ty(ir.field_values(op, "vector")[0]),
            ir.attr(op, "permutation_map")?.as_map()?,
        ));
    }
    let lanes = match op {
        _ if ir.is::<Contract>(op) => with_dims(Contract(op).loop_dims(ir)?, Type::i1()),
        _ if ir.is::<Reduction>(op) || ir.is::<MultiReduction>(op) => ir.ty(ir.operands(op)[0]),
        _ if ir.is::<OuterProduct>(op) => ir.ty(ir.results(op)[0]),
        _ => ir.ty(ir.cast::<Gather>(op)?.offsets(ir)),
    };
    Some(lanes.with_element(Type::i1()))
}

fn verify_mask(ir: &Ir, op: OpId) -> Result {
    let (body, results) = (Mask(op).body(ir), ir.types(ir.results(op)));
    require!(ir.arguments(body).is_empty(), ir, op, "region should have no arguments");
    require!(ir.ops_in(body).nth(2).is_none(), ir, op, "expects only one operation to mask");
    let yielded = ir.last_op(body).map_or(&[][..], |last| ir.operands(last));
    verify_types(ir, op, "yielded values", yielded, &results)?;
    let Some(masked) = ir.ops_before_terminator(body).next() else { return Ok(()) };
    let Some(expected) = expected_mask_type(ir, masked) else {
        require!(!ir.def(masked).is_registered(), ir, op, "expects a MaskableOpInterface within the mask region");
        return Ok(());
    };
    require!(ir.results(masked) == yielded, ir, op, "expects to yield all the results of the masked operation");
    require!(ir.ty(Mask(op).mask(ir)) == expected, ir, op, "expects a '{expected}' mask for the maskable operation");
    let Some(passthru) = Mask(op).passthru(ir) else { return Ok(()) };
    require!(ir.is::<TransferRead>(masked), ir, op, "doesn't expect a passthru argument for this maskable operation");
    verify_types(ir, op, "passthru values", &[passthru], &results)
}

fn parse_mask(parser: &mut OpParser, draft: &mut Draft) -> Result {
    let region = parser.region(&[])?;
    let block = parser.ensure_block(region);
    let only =
        parser.ir.first_op(block).filter(|&first| parser.ir.next_op(first).is_none() && !parser.ir.is::<Yield>(first));
    parser.ensure_terminator(region, draft)?;
    if let Some((masked, terminator)) = only.zip(parser.ir.last_op(block)).filter(|(masked, last)| masked != last) {
        let results = parser.ir.results(masked).to_vec();
        parser.ir.set_operands(terminator, &results);
    }
    draft.add_region("body", region);
    parser.attr_dict(draft)?;
    draft.add_types("mask", [parser.colon_type()?]);
    let results = parser
        .after("->", |parser| if parser.at("(") { parser.result_types() } else { parser.types() })?
        .unwrap_or_default();
    if draft.operand_count("passthru") > 0 {
        ensure!(!results.is_empty(), draft.loc(), "expects a result if passthru operand is provided");
        draft.add_types("passthru", [results[0]]);
    }
    draft.add_types("results", results);
    Ok(())
}

fn print_mask(printer: &mut OpPrinter, op: OpId) {
    let ir = printer.ir;
    printer.list_in("{ ", ir.children(op).next(), " }", OpPrinter::op_without_results);
    printer.attr_dict(op, &[]);
    printer.text(" : ");
    printer.value_types(&[Mask(op).mask(ir)]);
    if !ir.results(op).is_empty() {
        printer.text(" -> ");
        printer.value_types(ir.results(op));
    }
}
