//! Holds an op to the fields of its definition.

use crate::op::{Dealer, OPERAND_SEGMENTS, RESULT_SEGMENTS};
use crate::{
    Arity, Attr, Blocks, Field, FieldKind, Ir, OpId, Result, Traits, Type, TypeOrigin, TypeRule, ValueId, require,
};

/// What the op's form does not settle: that its operands exist, and its regions and successors.
#[inline(always)]
pub(super) fn verify_links(ir: &Ir, op: OpId) -> Result {
    if let Some(index) = ir.operands(op).iter().position(|&operand| !ir.contains_value(operand)) {
        return Err(ir.op_error(op, format_args!("operand #{index} was erased while still in use")));
    }
    let def = ir.def(op);
    let has_any = def.summary.has_regions_or_successors || !ir.regions(op).is_empty() || !ir.successors(op).is_empty();
    if has_any && def.is_registered() { verify_nested_parts(ir, op) } else { Ok(()) }
}

/// Operands, results and attributes.
pub(super) fn verify_flat_parts(ir: &Ir, op: OpId) -> Result {
    let (def, attrs, mut operands, mut results) = (ir.def(op), ir.attrs(op), ir.dealer(op, false), ir.dealer(op, true));
    verify_count(ir, op, false, &operands)?;
    verify_count(ir, op, true, &results)?;
    for (index, field) in def.fields.iter().enumerate() {
        match &field.kind {
            FieldKind::Operand(rule) => verify_types(ir, op, field, rule, operands.deal(field))?,
            FieldKind::Result(rule) => verify_types(ir, op, field, rule, results.deal(field))?,
            FieldKind::Attr { rule, default } => {
                let (key, summary) = (field.key, rule.summary);
                match attrs.get_named(def.key(index).name) {
                    Some(attr) => require!(
                        (rule.accepts)(attr),
                        ir,
                        op,
                        "attribute '{key}' failed to satisfy constraint: {summary}"
                    ),
                    None => {
                        require!(field.arity != Arity::One || default.is_some(), ir, op, "requires attribute '{key}'")
                    }
                }
            }
            FieldKind::Region(_) | FieldKind::Successor => {}
        }
    }
    if def.summary.has_derived_types {
        for field in def.fields.iter().filter(|field| field.source.is_some()) {
            verify_derived_types(ir, op, field)?;
        }
    }
    Ok(())
}

#[inline(always)]
fn verify_count(ir: &Ir, op: OpId, results: bool, values: &Dealer) -> Result {
    let (groups, found) = (ir.def(op).groups(results), values.rest.len());
    let (what, key) = if results { ("results", RESULT_SEGMENTS) } else { ("operands", OPERAND_SEGMENTS) };
    let (varying, fixed) = (groups.varying_count(), groups.count - groups.varying_count());
    if let Some(sizes) = values.sizes {
        require!(sizes.len() == groups.count, ir, op, "'{key}' attribute must have {} elements", groups.count);
        let total = sizes.iter().try_fold(0usize, |total, &size| total.checked_add(size.try_into().ok()?));
        require!(total == Some(found), ir, op, "has {found} {what}, which does not match the sizes in '{key}'");
    } else if varying == 0 {
        require!(found == fixed, ir, op, "expected {fixed} {what}, but found {found}");
    } else {
        require!(found >= fixed, ir, op, "expected {fixed} or more {what}, but found {found}");
        require!(
            varying == 1 || (found - fixed) % varying == 0,
            ir,
            op,
            "expected variadic groups of {what} of one length"
        );
    }
    Ok(())
}

#[inline(never)]
fn verify_nested_parts(ir: &Ir, op: OpId) -> Result {
    let (mut regions, mut successors) = (ir.regions(op), ir.successors(op));
    for field in ir.def(op).fields {
        let wanted = |left: usize| if field.arity == Arity::Many { left } else { 1 };
        match field.kind {
            FieldKind::Region(blocks) => {
                let Some(own) = regions.split_off(..wanted(regions.len())) else {
                    return Err(ir.op_error(op, format_args!("requires a region for '{}'", field.name)));
                };
                for count in own.iter().map(|&region| ir.blocks(region).len()) {
                    let (fits, expected) = match blocks {
                        Blocks::Any => (true, ""),
                        Blocks::One => (count == 1, "1 block"),
                        Blocks::AtMostOne => (count <= 1, "0 or 1 blocks"),
                    };
                    require!(fits, ir, op, "expects region '{}' to have {expected}, but it has {count}", field.name);
                }
            }
            FieldKind::Successor => {
                let own = successors.split_off(..wanted(successors.len()));
                require!(own.is_some(), ir, op, "requires a successor for '{}'", field.name);
            }
            _ => {}
        }
    }
    require!(regions.is_empty(), ir, op, "requires {} regions", ir.regions(op).len() - regions.len());
    require!(successors.is_empty(), ir, op, "requires {} successors", ir.successors(op).len() - successors.len());
    if ir.def(op).terminator.is_some() && !ir.has(op, Traits::NO_TERMINATOR) {
        require!(ir.child_blocks(op).all(|block| ir.last_op(block).is_some()), ir, op, "expects a non-empty block");
    }
    Ok(())
}

#[inline(always)]
fn verify_types(ir: &Ir, op: OpId, field: &Field, rule: &TypeRule, values: &[ValueId]) -> Result {
    let what = || if matches!(field.kind, FieldKind::Operand(_)) { "operand" } else { "result" };
    let fits = match field.arity {
        Arity::One => values.len() == 1,
        Arity::Optional => values.len() <= 1,
        Arity::Many => true,
    };
    require!(fits, ir, op, "{} group '{}' cannot have {} values", what(), field.name, values.len());
    for (offset, &value) in values.iter().enumerate() {
        let ty = ir.ty(value);
        if !(rule.accepts)(ty) {
            let (what, index) = (what(), ir.field_range(op, field.name).start + offset);
            let many = if field.arity == Arity::Many { "variadic of " } else { "" };
            return Err(ir.op_error(op, format_args!("{what} #{index} must be {many}{}, but got '{ty}'", rule.summary)));
        }
    }
    Ok(())
}

fn verify_derived_types(ir: &Ir, op: OpId, field: &Field) -> Result {
    let Some(source) = field.source.map(|index| &ir.def(op).fields[index]) else { return Ok(()) };
    let Some(TypeOrigin::Derived(name, derive)) = field.type_rule().map(|rule| rule.origin) else { return Ok(()) };
    let (values, sources) = (ir.values_of(op, field), ir.values_of(op, source));
    let is_pairwise = source.arity == Arity::Many && field.arity == Arity::Many;
    require!(!is_pairwise || sources.len() == values.len(), ir, op, "requires as many '{}' as '{name}'", field.name);
    for (index, &value) in values.iter().enumerate() {
        let from: Option<Type> = match source.kind {
            FieldKind::Attr { .. } => ir.field_attr(op, source).and_then(Attr::ty),
            _ => sources.get(if is_pairwise { index } else { 0 }).map(|&source| ir.ty(source)),
        };
        if let Some(from) = from.filter(|&from| derive(from) != Some(ir.ty(value))) {
            let (own, ty) = (field.name, ir.ty(value));
            return Err(ir.op_error(op, format_args!("type '{ty}' of '{own}' does not fit type '{from}' of '{name}'")));
        }
    }
    Ok(())
}
