//! The invariants that hold between an op and its surroundings, whatever its dialect.

use crate::symbols::SYMBOL_VISIBILITY;
use crate::{BlockId, Diagnostic, Dominance, Ir, OpId, Result, Traits, ValueDef, ValueId, bail, ensure, require};

/// Whether `op`, whose fields fit, has no blocks to check and passes [`verify_place`] wherever it is.
pub(super) fn fits_anywhere(ir: &Ir, op: OpId) -> bool {
    let def = ir.def(op);
    def.parents.is_empty()
        && !def.summary.has_regions_or_successors
        && !ir.has(op, Traits::TERMINATOR)
        && ir.symbol_name(op).is_none()
}

pub(super) fn verify_place(ir: &Ir, op: OpId) -> Result {
    let def = ir.def(op);
    if !def.parents.is_empty() && !ir.parent_op(op).is_some_and(|parent| def.parents.contains(&ir.name(parent))) {
        let choice = if def.parents.len() > 1 { "to be one of " } else { "" };
        return Err(ir.op_error(op, format_args!("expects parent op {choice}'{}'", def.parents.join(", "))));
    }
    if ir.next_op(op).is_some() {
        require!(!ir.has(op, Traits::TERMINATOR), ir, op, "must be the last operation in the parent block");
        require!(ir.successors(op).is_empty(), ir, op, "with block successors must terminate its parent block");
    }
    for &successor in ir.successors(op) {
        let region = ir.parent_region(op).filter(|_| ir.contains_block(successor));
        let is_local = region.is_some() && ir.block_region(successor) == region;
        require!(is_local, ir, op, "is branching to a block of a different region");
        if region.and_then(|region| ir.entry_block(region)) == Some(successor) {
            let owner = ir.parent_op(op).unwrap_or(op);
            bail!(ir.loc(owner), "entry block of region may not have predecessors");
        }
    }
    verify_symbol(ir, op)
}

fn verify_symbol(ir: &Ir, op: OpId) -> Result {
    let Some(name) = ir.symbol_name(op) else { return Ok(()) };
    let is_symbol = ir.has(op, Traits::SYMBOL);
    if let Some(visibility) = ir.attr(op, SYMBOL_VISIBILITY).filter(|_| is_symbol) {
        let is_known = matches!(visibility.as_str(), Some("public" | "private" | "nested"));
        let choices = r#"["public", "private", "nested"]"#;
        require!(is_known, ir, op, "visibility expected to be one of {choices}, but got {visibility}");
    }
    let (Some(block), Some(parent)) = (ir.parent_block(op), ir.parent_op(op)) else { return Ok(()) };
    if !ir.has(parent, Traits::SYMBOL_TABLE) {
        let is_misplaced = is_symbol && ir.def(parent).is_registered();
        require!(!is_misplaced, ir, op, "symbol's parent must have the SymbolTable trait");
        return Ok(());
    }
    let Some(&other) = ir.symbols_in(block, name).iter().find(|&&other| other != op) else { return Ok(()) };
    let (first, second) = if ir.is_before(op, other) { (op, other) } else { (other, op) };
    Err(Diagnostic::error(ir.loc(second), format!("redefinition of symbol named '{name}'"))
        .with_note(ir.loc(first), "see existing symbol definition here"))
}

/// The blocks of `op` that must end in a terminator.
fn terminated_blocks(ir: &Ir, op: OpId) -> impl Iterator<Item = BlockId> {
    let is_exempt = ir.def(op).traits.intersects(Traits::NO_TERMINATOR | Traits::UNREGISTERED);
    let regions = ir.regions(op).iter().map(|&region| ir.blocks(region));
    regions.filter(move |blocks| blocks.len() > 1 || !is_exempt).flatten().copied()
}

pub(super) fn verify_blocks(ir: &Ir, op: OpId) -> Result {
    let is_one_block = ir.regions(op).iter().all(|&region| ir.blocks(region).len() <= 1);
    require!(is_one_block || !ir.has(op, Traits::GRAPH_REGIONS), ir, op, "expects graph regions of 0 or 1 blocks");
    let is_filled = terminated_blocks(ir, op).all(|block| ir.last_op(block).is_some());
    ensure!(is_filled, ir.loc(op), "empty block: expect at least a terminator");
    Ok(())
}

pub(super) fn verify_terminators(ir: &Ir, op: OpId) -> Result {
    let mut wrong = None;
    for last in terminated_blocks(ir, op).filter_map(|block| ir.last_op(block)) {
        let may_end = ir.def(last).traits.intersects(Traits::TERMINATOR | Traits::UNREGISTERED);
        ensure!(may_end, ir.loc(last), "block with no terminator, has '{}'", ir.name(last));
        wrong = wrong.or(ir.def(op).terminator.filter(|&expected| ir.name(last) != expected).zip(Some(last)));
    }
    let Some((expected, last)) = wrong else { return Ok(()) };
    let error = ir.op_error(op, format_args!("expects regions to end with '{expected}', found '{}'", ir.name(last)));
    Err(error
        .with_note(ir.loc(op), format!("in custom textual format, the absence of terminator implies '{expected}'")))
}

pub(super) fn verify_operands(ir: &Ir, op: OpId, dominance: &mut Dominance) -> Result {
    match ir.parent_block(op) {
        Some(block) if !has_plain_operands(ir, op) => verify_dominance(ir, op, block, dominance),
        _ => Ok(()),
    }
}

pub(super) fn has_plain_operands(ir: &Ir, op: OpId) -> bool {
    let Some(block) = ir.parent_block(op) else { return false };
    ir.operands(op).iter().all(|&value| is_plainly_visible(ir, value, op, block))
}

/// The usual case: `value` is defined earlier in `block` or in one around it, with no isolated op between.
#[inline(always)]
fn is_plainly_visible(ir: &Ir, value: ValueId, mut user: OpId, mut block: BlockId) -> bool {
    let (home, definer) = match ir.value_def(value) {
        ValueDef::Result(definer, _) => (ir.parent_block(definer), Some(definer)),
        ValueDef::Argument(home, _) => (Some(home), None),
        ValueDef::Missing => return false,
    };
    while Some(block) != home {
        let Some(owner) = ir.block_owner(block).filter(|&owner| !ir.has(owner, Traits::ISOLATED)) else { return false };
        let Some(outer) = ir.parent_block(owner) else { return false };
        (user, block) = (owner, outer);
    }
    definer.is_none_or(|definer| ir.is_before(definer, user))
}

#[inline(never)]
fn verify_dominance(ir: &Ir, op: OpId, block: BlockId, dominance: &mut Dominance) -> Result {
    for (index, &value) in ir.operands(op).iter().enumerate() {
        if !dominance.value_dominates(ir, value, op) && dominance.is_reachable(ir, block) {
            return Err(Diagnostic::error(ir.loc(op), format!("operand #{index} does not dominate this use"))
                .with_note(ir.value_loc(value), format!("operand defined here ({})", describe_place(ir, value, op))));
        }
        let Some(home) = ir.value_block(value).and_then(|home| ir.block_region(home)) else { continue };
        let regions =
            std::iter::successors(ir.block_region(block), |&region| ir.parent_region(ir.region_owner(region)?));
        let mut crossed = regions.take_while(|&region| region != home).filter_map(|region| ir.region_owner(region));
        if let Some(wall) = crossed.find(|&op| ir.has(op, Traits::ISOLATED)) {
            let error = ir.op_error(op, "using value defined outside the region");
            return Err(error.with_note(ir.loc(wall), "required by region isolation constraints"));
        }
    }
    Ok(())
}

fn describe_place(ir: &Ir, value: ValueId, user: OpId) -> &'static str {
    let (home, region) = (ir.value_block(value), ir.parent_region(user));
    let home_region = home.and_then(|home| ir.block_region(home));
    let owner = home.and_then(|home| ir.block_owner(home));
    if ir.defining_op(value).is_none() {
        "a block argument"
    } else if home == ir.parent_block(user) {
        "op in the same block"
    } else if home_region == region {
        "op in the same region"
    } else if ir.ancestors(user).any(|outer| ir.parent_region(outer) == home_region) {
        "op in a parent region"
    } else if owner.is_some_and(|owner| ir.op_and_ancestors(owner).any(|outer| ir.parent_region(outer) == region)) {
        "op in a child region"
    } else {
        "op is neither in a parent nor in a child region"
    }
}
