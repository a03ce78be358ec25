//! Symbols: names that ops have within a table, and references to them.

use crate::{Attr, AttrKind, Ir, Name, OpId, Traits, Walk};

pub const SYMBOL_NAME: &str = "sym_name";
pub const SYMBOL_VISIBILITY: &str = "sym_visibility";

impl Ir {
    pub fn symbol_name(&self, op: OpId) -> Option<Name> {
        self.attrs(op).symbol_name()
    }

    /// `public`, `private` or `nested`.
    pub fn visibility(&self, op: OpId) -> &'static str {
        self.attr(op, SYMBOL_VISIBILITY).and_then(Attr::as_str).unwrap_or("public")
    }

    /// `op` or the nearest op around it that is a symbol table.
    pub fn nearest_symbol_table(&self, op: OpId) -> Option<OpId> {
        self.op_and_ancestors(op).find(|&op| self.has(op, Traits::SYMBOL_TABLE))
    }

    /// The symbol called `name` directly in `table`, in constant time.
    pub fn symbol_in(&self, table: OpId, name: Name) -> Option<OpId> {
        self.symbols_in(self.child_blocks(table).next()?, name).first().copied()
    }

    /// What `@a::@b` means when `user` says it.
    pub fn resolve_symbol(&self, user: OpId, path: &[Name]) -> Option<OpId> {
        path.iter().try_fold(self.nearest_symbol_table(user)?, |table, &name| {
            self.has(table, Traits::SYMBOL_TABLE).then(|| self.symbol_in(table, name))?
        })
    }

    /// Visits each symbol reference in the attributes of `op`.
    pub fn for_each_symbol_ref(&self, op: OpId, visit: &mut dyn FnMut(&'static [Name])) {
        self.attrs(op).entries().iter().for_each(|&(_, attr)| references_in(attr, visit));
    }

    /// Visits `root` and each op in it that resolves symbols in the same table as its children do.
    pub fn walk_symbol_scope(&self, root: OpId, visit: &mut dyn FnMut(OpId)) {
        let _never_stopped = self.walk(root, &mut |op| {
            visit(op);
            if op != root && self.has(op, Traits::SYMBOL_TABLE) { Walk::Skip } else { Walk::Enter }
        });
    }
}

fn references_in(attr: Attr, visit: &mut dyn FnMut(&'static [Name])) {
    match attr.kind() {
        AttrKind::SymbolRef(path) => visit(path),
        AttrKind::Array(items) => crate::recurse(|| items.iter().for_each(|&item| references_in(item, visit))),
        AttrKind::Dict(dict) => crate::recurse(|| dict.entries().iter().for_each(|&(_, v)| references_in(v, visit))),
        _ => {}
    }
}
