//! The names of values and blocks. A region is numbered whole before any region inside it, and regions side by side
//! start from the same numbers, as in `mlir-opt`.

use std::fmt::Write;
use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use slotmap::SecondaryMap;

use super::Printer;
use crate::syntax::{ArgumentNames, ResultNames, is_suffix_char};
use crate::{BlockId, FieldKind, Ir, OpId, RegionId, Traits, ValueId};

#[derive(Clone, Copy, PartialEq)]
enum Label {
    Number(u32),
    Argument(u32),
    /// An index into the texts.
    Text(u32),
}

/// Results that follow an unnamed or named one share its label, and are told apart by `#position`.
#[derive(Clone, Copy)]
struct ValueName {
    label: Label,
    position: u32,
}

/// The position of a value that is alone under its label.
const ALONE: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
struct Counters {
    values: u32,
    arguments: u32,
    conflicts: u32,
}

/// A table with a slot for every value of the IR suits an op that holds many of them, and would make printing any other
/// slow.
enum Table {
    Whole(SecondaryMap<ValueId, ValueName>),
    Part(FxHashMap<ValueId, ValueName>),
}

const SMALL_TABLE: usize = 1024;

impl Default for Table {
    fn default() -> Table {
        Table::Part(FxHashMap::default())
    }
}

/// The names in one op, or only those directly in it.
#[derive(Default)]
pub(super) struct Names {
    /// The names around that op, where they were given apart.
    outer: Option<Arc<Names>>,
    values: Table,
    pub(super) blocks: FxHashMap<BlockId, usize>,
    texts: Texts,
    counters: Counters,
    /// The texts in use in the region being named and in those around it.
    taken: HashTable<u32>,
}

/// Many short strings in one.
#[derive(Default)]
struct Texts {
    all: String,
    ends: Vec<u32>,
}

impl Texts {
    fn get(&self, index: u32) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.all[start as usize..self.ends[index as usize] as usize]
    }

    fn hash(&self, index: u32) -> u64 {
        FxBuildHasher.hash_one(self.get(index))
    }
}

/// The op that holds all that printing `op` can mention.
pub(super) fn naming_root(ir: &Ir, op: OpId) -> OpId {
    let is_closed = |outer: OpId| {
        ir.has(outer, Traits::ISOLATED) && (outer != op || ir.operands(op).is_empty() && ir.results(op).is_empty())
    };
    ir.op_and_ancestors(op).find(|&outer| is_closed(outer) || ir.parent_op(outer).is_none()).unwrap_or(op)
}

impl Names {
    /// Names all that printing `root` can mention.
    pub(super) fn all_in(ir: &Ir, root: OpId, generic: bool) -> Names {
        let mut names = Names::default();
        let mut namer = Namer { ir, names: &mut names, generic, scope: Vec::new() };
        namer.name_results(root);
        namer.name_regions(root);
        names
    }

    /// Names only the values directly in the one region of `op`, whose own results `outer` has named.
    pub(super) fn directly_in(ir: &Ir, op: OpId, outer: &Arc<Names>) -> Names {
        let mut names = Names { outer: Some(outer.clone()), counters: outer.counters, ..Names::default() };
        Namer { ir, names: &mut names, generic: false, scope: Vec::new() }.name_own_values(op, ir.regions(op)[0]);
        names
    }

    /// Forgets all names, and names all that is inside `op`, whose own results `outer` has named.
    pub(super) fn restart_in(&mut self, ir: &Ir, op: OpId, outer: &Arc<Names>) {
        match &mut self.values {
            // Clearing costs as much as the table is large.
            Table::Part(table) if table.capacity() < SMALL_TABLE => table.clear(),
            _ => *self = Names::default(),
        }
        if !self.outer.as_ref().is_some_and(|own| Arc::ptr_eq(own, outer)) {
            self.outer = Some(outer.clone());
        }
        (self.counters, self.blocks) = (outer.counters, FxHashMap::default());
        self.texts.all.clear();
        self.texts.ends.clear();
        Namer { ir, names: self, generic: false, scope: Vec::new() }.name_regions(op);
    }

    /// Calls each value that `ops` define or use by the number that it is given.
    pub(super) fn numbered(ir: &Ir, ops: &[OpId], mut number: impl FnMut(ValueId) -> u32) -> Names {
        let mut names = Names::default();
        for &op in ops {
            for value in ir.operands(op).iter().copied().chain(ir.values_owned_by(op)) {
                names.set(ir, value, Label::Number(number(value)), ALONE);
            }
            names
                .blocks
                .extend(ir.regions(op).iter().flat_map(|&region| ir.blocks(region).iter().copied().zip(0..).skip(1)));
        }
        names
    }

    /// These names, then those around them.
    fn levels(&self) -> impl Iterator<Item = &Names> {
        std::iter::successors(Some(self), |names| names.outer.as_deref())
    }

    fn find(&self, value: ValueId) -> Option<(&Names, ValueName)> {
        self.levels().find_map(|names| match &names.values {
            Table::Whole(table) => Some((names, *table.get(value)?)),
            Table::Part(table) => Some((names, *table.get(&value)?)),
        })
    }

    fn set(&mut self, ir: &Ir, value: ValueId, label: Label, position: u32) {
        match &mut self.values {
            Table::Whole(table) => _ = table.insert(value, ValueName { label, position }),
            Table::Part(table) => {
                table.insert(value, ValueName { label, position });
                if table.len() > SMALL_TABLE.max(ir.value_count() / 32) {
                    let mut whole = SecondaryMap::with_capacity(ir.value_count());
                    whole.extend(table.drain());
                    self.values = Table::Whole(whole);
                }
            }
        }
    }

    fn write_label(&self, label: Label, printer: &mut Printer) {
        if let Label::Argument(_) = label {
            printer.text("%arg")
        } else {
            printer.text("%")
        }
        match label {
            Label::Number(number) | Label::Argument(number) => printer.int(number),
            Label::Text(index) => printer.text(self.texts.get(index)),
        }
    }

    pub(super) fn write(&self, value: ValueId, printer: &mut Printer) {
        let Some((names, name)) = self.find(value) else { return printer.text("<<UNKNOWN SSA VALUE>>") };
        names.write_label(name.label, printer);
        if name.position != ALONE {
            printer.text("#");
            printer.int(name.position);
        }
    }

    /// Writes `%a, %b:2`.
    pub(super) fn write_results(&self, results: &[ValueId], printer: &mut Printer) {
        let label = |value| self.find(value).map(|(_, name)| name.label);
        printer.list(results.chunk_by(|&a, &b| label(a) == label(b)), |printer, group| {
            self.find(group[0]).into_iter().for_each(|(names, name)| names.write_label(name.label, printer));
            if group.len() > 1 {
                printer.text(":");
                printer.int(group.len());
            }
        });
    }
}

struct Namer<'a> {
    ir: &'a Ir,
    names: &'a mut Names,
    /// In generic form there are no hints, and no number is used twice.
    generic: bool,
    /// The members of `taken` in order, with their hashes.
    scope: Vec<(u64, u32)>,
}

impl Namer<'_> {
    fn number(&mut self) -> Label {
        self.names.counters.values += 1;
        Label::Number(self.names.counters.values - 1)
    }

    /// `hint`, with a suffix if it is taken.
    fn unique(&mut self, hint: &str) -> Label {
        let names = &mut *self.names;
        let (all, start) = (&mut names.texts.all, names.texts.ends.last().map_or(0, |&end| end as usize));
        let (plain, rest) = hint.split_at(hint.bytes().position(|byte| !is_suffix_char(byte)).unwrap_or(hint.len()));
        all.push_str(plain);
        for byte in rest.bytes() {
            match byte {
                b' ' => all.push('_'),
                _ if is_suffix_char(byte) => all.push(byte.into()),
                _ => _ = write!(all, "{byte:X}"),
            }
        }
        let stem = all.len();
        let hash = loop {
            let candidate = &names.texts.all[start..];
            let hash = FxBuildHasher.hash_one(candidate);
            if names
                .levels()
                .all(|level| level.taken.find(hash, |&other| level.texts.get(other) == candidate).is_none())
            {
                break hash;
            }
            names.texts.all.truncate(stem);
            names.texts.all.push('_');
            names.texts.all.push_str(itoa::Buffer::new().format(names.counters.conflicts));
            names.counters.conflicts += 1;
        };
        let index = names.texts.ends.len() as u32;
        names.texts.ends.push(names.texts.all.len() as u32);
        names.taken.insert_unique(hash, index, |&other| names.texts.hash(other));
        self.scope.push((hash, index));
        Label::Text(index)
    }

    fn name_group(&mut self, values: &[ValueId], hint: &str) {
        if values.is_empty() {
            return;
        }
        let label = if hint.is_empty() { self.number() } else { self.unique(hint) };
        for (position, &value) in values.iter().enumerate() {
            self.names.set(self.ir, value, label, if values.len() == 1 { ALONE } else { position as u32 });
        }
    }

    fn name_results(&mut self, op: OpId) {
        let ir = self.ir;
        match ir.def(op).interface::<ResultNames>().filter(|_| !self.generic) {
            Some(ResultNames::Fields(hints)) => {
                hints.iter().enumerate().for_each(|(field, hint)| self.name_group(ir.result_group(op, field), hint));
            }
            Some(ResultNames::Computed(hint)) => self.name_group(ir.results(op), &hint(ir, op)),
            None if ir.def(op).result_groups.count > 1 && !self.generic => {
                let results = ir.value_fields(op).filter(|(field, _)| matches!(field.kind, FieldKind::Result(_)));
                results.for_each(|(field, values)| self.name_group(values, field.key));
            }
            None => self.name_group(ir.results(op), ""),
        }
    }

    fn name_regions(&mut self, op: OpId) {
        let ir = self.ir;
        for &region in ir.regions(op).iter().rev() {
            let (counters, scope) = (self.names.counters, self.scope.len());
            self.name_own_values(op, region);
            for &block in ir.blocks(region).iter().rev() {
                let backwards = std::iter::successors(ir.last_op(block), |&inner| ir.previous_op(inner));
                for inner in backwards.filter(|&inner| !ir.regions(inner).is_empty()) {
                    crate::recurse(|| self.name_regions(inner));
                }
            }
            if !self.generic {
                self.names.counters = counters;
            }
            for (hash, index) in self.scope.drain(scope..) {
                if let Ok(entry) = self.names.taken.find_entry(hash, |&other| other == index) {
                    entry.remove();
                }
            }
        }
    }

    fn name_own_values(&mut self, owner: OpId, region: RegionId) {
        let ir = self.ir;
        let hints = ir.def(owner).interface::<ArgumentNames>().filter(|_| !self.generic);
        for (number, &block) in ir.blocks(region).iter().enumerate() {
            if number > 0 {
                self.names.blocks.insert(block, number);
            }
            for (index, &argument) in ir.arguments(block).iter().enumerate() {
                let label = match hints.and_then(|hints| hints.0(ir, owner, index)) {
                    _ if number > 0 => self.number(),
                    Some(hint) => self.unique(hint),
                    None => {
                        self.names.counters.arguments += 1;
                        Label::Argument(self.names.counters.arguments - 1)
                    }
                };
                self.names.set(ir, argument, label, ALONE);
            }
            ir.ops_in(block).for_each(|op| self.name_results(op));
        }
    }
}
