//! Links into a file that is being checked only those libraries that it needs.

use std::sync::Arc;

use handhold_interp::library::{self, is_declaration};
use handhold_interp::ops::callable::NamedSequence;
use handhold_ir::builtin::Module;
use handhold_ir::syntax::skim;
use handhold_ir::{Ir, Name, OpId, Registry, Result, verify_fields};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::files::File;

pub struct Libraries {
    pub files: Vec<Arc<File>>,
    /// By the position of their files: those that define each symbol, and the sequences that each only declares.
    definers: FxHashMap<Name, Vec<usize>>,
    declared: Vec<Vec<Name>>,
}

/// The table of a library's symbols, unless it is malformed.
fn load(ir: &mut Ir, library: &File) -> Option<OpId> {
    let (outer, _) = skim(ir, library.whole(), "transform");
    let inner = ir.children(outer).find(|&op| ir.is::<Module>(op)).unwrap_or(outer);
    verify_fields(ir, inner).is_empty().then_some(inner)
}

impl Libraries {
    pub fn new(registry: &Registry, files: Vec<Arc<File>>) -> Libraries {
        let (mut definers, mut declared) = (FxHashMap::<Name, Vec<usize>>::default(), vec![Vec::new(); files.len()]);
        for (position, file) in files.iter().enumerate() {
            let mut ir = Ir::new(registry);
            for op in load(&mut ir, file).into_iter().flat_map(|table| ir.children(table)) {
                match ir.symbol_name(op) {
                    Some(name) if is_declaration(&ir, op) => declared[position].push(name),
                    Some(name) => definers.entry(name).or_default().push(position),
                    None => {}
                }
            }
        }
        Libraries { files, definers, declared }
    }

    /// Links into each table in `module` that declares a sequence without defining it.
    pub fn link(&self, ir: &mut Ir, module: OpId, file_name: &str) -> Result {
        let declarations = NamedSequence::all_in(ir, module).into_iter().filter(|own| is_declaration(ir, own.0));
        let mut tables: Vec<OpId> = declarations.filter_map(|sequence| ir.parent_op(sequence.0)).collect();
        tables.dedup();
        let names = tables.iter().flat_map(|&table| ir.children(table)).filter_map(|op| ir.symbol_name(op)).collect();
        let is_another = |library: &&File| !same_file::is_same_file(&library.name, file_name).unwrap_or(false);
        for library in self.defining(names).filter(is_another) {
            if let Some(symbols) = load(ir, library) {
                tables.iter().try_for_each(|&table| library::link(ir, table, symbols))?;
            }
        }
        Ok(())
    }

    /// The files that define any of `names`, or what such a file declares, in order.
    fn defining(&self, mut names: Vec<Name>) -> impl Iterator<Item = &File> {
        let mut needed = FxHashSet::default();
        while let Some(name) = names.pop() {
            let added = self.definers.get(&name).into_iter().flatten().filter(|&&position| needed.insert(position));
            names.extend(added.flat_map(|&position| &self.declared[position]));
        }
        let mut positions = Vec::from_iter(needed);
        positions.sort_unstable();
        positions.into_iter().map(|position| &*self.files[position])
    }
}
