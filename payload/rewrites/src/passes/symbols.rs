//! The passes over a symbol table.

use handhold_dialects::func::Func;
use handhold_ir::symbols::{SYMBOL_NAME, SYMBOL_VISIBILITY};
use handhold_ir::{Attr, AttrKind, Ir, Mapping, Name, OpId, Result, Rewriter, Traits, require};
use rustc_hash::FxHashMap;

use super::{Pass, PassOptions};
use crate::{Limits, cse, dce};

pub(super) const PASSES: &[Pass] = &[
    Pass::new("symbol-dce", |rewriter, op, _, _| {
        let is_table = rewriter.has(op, Traits::SYMBOL_TABLE);
        require!(is_table, rewriter, op, "was scheduled to run under SymbolDCE, but does not define a symbol table");
        dce::erase_dead_symbols(rewriter, op);
        Ok(())
    }),
    Pass { options: &["exclude"], ..Pass::new("symbol-privatize", privatize) },
    Pass {
        anchor: Some(("builtin.module", "DuplicateFunctionEliminationPass")),
        ..Pass::new("duplicate-function-elimination", merge_duplicate_functions)
    },
];

fn privatize(rewriter: &mut Rewriter, op: OpId, options: &PassOptions, _: &Limits) -> Result {
    let excluded: Vec<Name> = options.list("exclude").map(Name::new).collect();
    let is_included = |&child: &OpId| {
        rewriter.has(child, Traits::SYMBOL) && rewriter.symbol_name(child).is_some_and(|name| !excluded.contains(&name))
    };
    for symbol in rewriter.children(op).filter(is_included).collect::<Vec<_>>() {
        rewriter.set_attr(symbol, SYMBOL_VISIBILITY, Attr::string("private"));
    }
    Ok(())
}

fn merge_duplicate_functions(rewriter: &mut Rewriter, module: OpId, _: &PassOptions, _: &Limits) -> Result {
    let mut originals: FxHashMap<_, Vec<OpId>> = FxHashMap::default();
    let (mut renames, mut duplicates) = (FxHashMap::default(), Vec::new());
    let ir: &Ir = rewriter;
    for function in ir.children(module).filter(|&op| ir.is::<Func>(op) && ir.children(op).next().is_some()) {
        let shape: Vec<_> = ir.children(function).map(|op| (ir.def(op), ir.attrs(op))).collect();
        let alike = originals.entry((ir.attrs(function).without(SYMBOL_NAME), shape)).or_default();
        let body = |op: OpId| ir.regions(op)[0];
        match alike
            .iter()
            .find(|&&other| cse::equivalent_regions(ir, body(other), body(function), &mut Mapping::default()))
        {
            Some(&original) => {
                renames.extend(ir.symbol_name(function).zip(ir.symbol_name(original)));
                duplicates.push(function);
            }
            None => alike.push(function),
        }
    }
    duplicates.into_iter().for_each(|function| rewriter.erase_op(function));
    rename_references(rewriter, module, &renames);
    Ok(())
}

/// Makes the references in the scope of `table` that start with a key of `renames` start with its value.
pub fn rename_references(ir: &mut Ir, table: OpId, renames: &FxHashMap<Name, Name>) {
    let mut users = Vec::new();
    ir.walk_symbol_scope(table, &mut |op| users.push(op));
    for op in users {
        let attrs = ir.attrs(op).entries().iter().map(|&(key, value)| (key, renamed(value, renames))).collect();
        ir.set_attrs(op, attrs);
    }
}

fn renamed(attr: Attr, renames: &FxHashMap<Name, Name>) -> Attr {
    handhold_ir::recurse(|| match attr.kind() {
        AttrKind::SymbolRef(path) => {
            let mut path = path.clone();
            path.iter_mut().take(1).for_each(|root| *root = renames.get(root).copied().unwrap_or(*root));
            Attr::new(AttrKind::SymbolRef(path))
        }
        AttrKind::Array(items) => Attr::array(items.iter().map(|&item| renamed(item, renames))),
        AttrKind::Dict(dict) => Attr::dict(dict.entries().iter().map(|&(key, v)| (key, renamed(v, renames))).collect()),
        _ => attr,
    })
}
