//! Links modules of named sequences together.

use handhold_ir::symbols::SYMBOL_NAME;
use handhold_ir::{Attr, Diagnostic, Ir, Mapping, Name, OpId, Point, Result, Rewriter, bail, ensure};
use handhold_rewrites::passes::rename_references;
use rustc_hash::FxHashMap;

use crate::ops::callable::NamedSequence;

/// Copies the symbols of `library` into the symbol table `target`. The result is not verified.
///
/// A declaration gives way to a definition of its name. Where two definitions collide, a private one is renamed.
pub fn link(ir: &mut Ir, target: OpId, library: OpId) -> Result {
    let copy = ir.clone_detached(library, &mut Mapping::default());
    let linked = separate_collisions(ir, target, copy).and_then(|()| move_symbols(ir, target, copy));
    Rewriter::new(ir).erase_op(copy);
    linked
}

fn symbols_of(ir: &Ir, table: OpId) -> Vec<(OpId, Name)> {
    ir.children(table).filter_map(|op| Some((op, ir.symbol_name(op)?))).collect()
}

/// Whether `op` is a named sequence without a body.
pub fn is_declaration(ir: &Ir, op: OpId) -> bool {
    ir.is::<NamedSequence>(op) && ir.child_blocks(op).next().is_none()
}

/// Whether `declaration` may be dropped in favour of `other`.
fn gives_way(ir: &Ir, declaration: OpId, other: OpId) -> bool {
    is_declaration(ir, declaration)
        && ir.is::<NamedSequence>(other)
        && (ir.visibility(other) == "public" || is_declaration(ir, other))
}

fn separate_collisions(ir: &mut Ir, target: OpId, source: OpId) -> Result {
    let mut renames = [(source, FxHashMap::default()), (target, FxHashMap::default())];
    for (theirs, name) in symbols_of(ir, source) {
        let Some(ours) = ir.symbol_in(target, name) else { continue };
        if gives_way(ir, ours, theirs) || gives_way(ir, theirs, ours) {
            continue;
        }
        let Some(side) = [theirs, ours].iter().position(|&op| ir.visibility(op) == "private") else {
            let error = Diagnostic::error(ir.loc(ours), format!("doubly defined symbol @{name}"));
            return Err(error.with_note(ir.loc(theirs), "previously defined here"));
        };
        let is_free = |fresh: &Name| [source, target].iter().all(|&table| ir.symbol_in(table, *fresh).is_none());
        let fresh = (0..).map(|suffix: usize| Name::new(&format!("{name}_{suffix}"))).find(is_free).unwrap_or(name);
        ir.set_attr([theirs, ours][side], SYMBOL_NAME, Attr::string(fresh.as_str()));
        renames[side].1.insert(name, fresh);
    }
    renames
        .iter()
        .filter(|(_, names)| !names.is_empty())
        .for_each(|(table, names)| rename_references(ir, *table, names));
    Ok(())
}

fn move_symbols(ir: &mut Ir, target: OpId, source: OpId) -> Result {
    let Some(block) = ir.child_blocks(target).next() else {
        bail!(ir.loc(target), "expected a symbol table with a body")
    };
    for (theirs, name) in symbols_of(ir, source) {
        let ours = ir.symbol_in(target, name);
        ir.move_op(theirs, Point::End(block));
        if let Some(ours) = ours {
            let (dropped, kept) = if gives_way(ir, theirs, ours) { (theirs, ours) } else { (ours, theirs) };
            merge_signatures(ir, NamedSequence(dropped), NamedSequence(kept))?;
            Rewriter::new(ir).erase_op(dropped);
        }
    }
    Ok(())
}

fn merge_signatures(ir: &mut Ir, declaration: NamedSequence, kept: NamedSequence) -> Result {
    let (loc, declared, defined) = (ir.loc(declaration.0), declaration.function_type(ir), kept.function_type(ir));
    ensure!(declared == defined, loc, "external definition has a mismatching signature ('{defined}')");
    for index in 0..kept.inputs(ir).len() {
        match (declaration.effect(ir, index), kept.effect(ir, index)) {
            (Some(effect), None) => kept.set_effect(ir, index, effect),
            (declared, defined) if declared == defined => {}
            _ => bail!(loc, "external definition has mismatching consumption annotations for argument #{index}"),
        }
    }
    Ok(())
}
