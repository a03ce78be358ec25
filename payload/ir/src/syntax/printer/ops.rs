//! Ops in generic form, regions and blocks.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Printer;
use super::aliases::Aliases;
use super::file::BATCH;
use super::names::Names;
use crate::syntax::upstream::is_upstream_dialect;
use crate::syntax::{Format, PROPERTIES, default_dialect};
use crate::{Attr, BlockId, Ir, Loc, Name, OpId, RegionId, Traits};

#[derive(Clone, Copy, Default, Debug)]
pub struct PrintOptions {
    /// Use no op's custom syntax. Only this form is safe for IR that does not verify.
    pub generic: bool,
    /// Write locations.
    pub debug_info: bool,
    /// Use no aliases.
    pub local_scope: bool,
    pub skip_regions: bool,
}

/// Which parts of a region are written.
#[derive(Clone, Copy, Debug)]
pub struct RegionStyle {
    /// False if the op's own syntax has named the entry block's arguments.
    pub entry_arguments: bool,
    /// False to leave out the entry block's terminator.
    pub terminator: bool,
}

/// A [`Printer`] that also writes regions, and knows the names of values.
pub struct OpPrinter<'a> {
    pub(super) printer: Printer,
    pub ir: &'a Ir,
    /// The fields that the format lists for the hook that is running.
    pub listed: &'static [&'static str],
    pub(super) names: Arc<Names>,
    /// Whether `names` lacks what is inside the next op, which is then named on its own. That keeps the tables small,
    /// and lets threads share the work.
    pub(super) names_are_shallow: bool,
    /// The last op's names, kept for their room.
    spare_names: Arc<Names>,
    pub(super) options: PrintOptions,
    indent: usize,
    default_dialect: &'static str,
    /// Aliases are numbered as if an op in generic form had its regions first and its attributes last. A pass that only
    /// collects them writes it so; any other notes when that would have made a difference.
    pub(super) collecting: bool,
    pub(super) misnumbered: bool,
    /// What was written before the text in the buffer, if long blocks may be written on several threads.
    pub(super) parts: Option<Vec<Printer>>,
    /// Where each op starts in the buffer, if that is wanted.
    pub(super) starts: Option<Vec<(usize, OpId)>>,
}

impl Deref for OpPrinter<'_> {
    type Target = Printer;

    fn deref(&self) -> &Printer {
        &self.printer
    }
}

impl DerefMut for OpPrinter<'_> {
    fn deref_mut(&mut self) -> &mut Printer {
        &mut self.printer
    }
}

fn is_long(ir: &Ir, block: BlockId) -> bool {
    ir.ops_in(block).nth(2 * BATCH).is_some()
}

/// Whether the ops directly in `op` are worth naming one by one.
fn is_wide(ir: &Ir, op: OpId) -> bool {
    // Each such op adds a table to look names up in, so there must be few around any one op.
    const DEEPEST: usize = 4;
    let &[region] = ir.regions(op) else { return false };
    (ir.has(op, Traits::SYMBOL_TABLE) || ir.entry_block(region).is_some_and(|block| is_long(ir, block)))
        && ir.ancestors(op).nth(DEEPEST).is_none()
}

impl<'a> OpPrinter<'a> {
    pub(super) fn new(ir: &'a Ir, options: PrintOptions, names: Arc<Names>) -> OpPrinter<'a> {
        OpPrinter {
            printer: Printer::default(),
            ir,
            listed: &[],
            names,
            names_are_shallow: false,
            spare_names: Arc::default(),
            options,
            indent: 0,
            default_dialect: "builtin",
            collecting: false,
            misnumbered: false,
            parts: None,
            starts: None,
        }
    }

    /// A printer with an empty buffer, at the same place in the IR.
    pub(super) fn fork(&self) -> OpPrinter<'a> {
        OpPrinter {
            indent: self.indent,
            default_dialect: self.default_dialect,
            names_are_shallow: self.names_are_shallow,
            ..OpPrinter::new(self.ir, self.options, self.names.clone())
        }
    }

    /// Starts a line at the current indentation.
    pub fn newline(&mut self) {
        self.newline_at(self.indent);
    }

    fn newline_at(&mut self, mut indent: usize) {
        const SPACES: &str = "                                ";
        self.space_owed = false;
        self.out.push('\n');
        while indent > 0 {
            let step = indent.min(SPACES.len());
            self.out.push_str(&SPACES[..step]);
            indent -= step;
        }
    }

    /// Runs `write` one level further in.
    pub fn indented(&mut self, write: impl FnOnce(&mut Self)) {
        self.indent += 2;
        write(self);
        self.indent -= 2;
    }

    /// Writes ` loc(…)` if locations are wanted.
    pub(super) fn trailing_location(&mut self, loc: Loc, deferred: bool) {
        if self.options.debug_info {
            self.set_deferring(deferred);
            self.text(" loc(");
            if deferred {
                self.location(loc)
            } else {
                self.location_in_place(loc)
            }
            self.text(")");
            self.set_deferring(false);
        }
    }

    fn set_deferring(&mut self, deferring: bool) {
        if let Some(aliases) = &mut self.aliases {
            aliases.deferring = deferring;
        }
    }

    /// Writes each op on a line of its own, one level further in.
    pub(super) fn op_lines(&mut self, ops: impl Iterator<Item = OpId>) {
        self.indented(|printer| {
            for op in ops {
                printer.newline();
                printer.operation(op);
            }
        });
    }

    pub(super) fn operation(&mut self, op: OpId) {
        if !self.names_are_shallow || self.ir.regions(op).is_empty() {
            return self.named_operation(op);
        }
        if is_wide(self.ir, op) {
            let inner = Arc::new(Names::directly_in(self.ir, op, &self.names));
            let outer = std::mem::replace(&mut self.names, inner);
            self.named_operation(op);
            self.names = outer;
            return;
        }
        Arc::get_mut(&mut self.spare_names).expect("batches have ended").restart_in(self.ir, op, &self.names);
        std::mem::swap(&mut self.names, &mut self.spare_names);
        self.names_are_shallow = false;
        self.named_operation(op);
        self.names_are_shallow = true;
        std::mem::swap(&mut self.names, &mut self.spare_names);
    }

    fn named_operation(&mut self, op: OpId) {
        if let Some(starts) = &mut self.starts {
            starts.push((self.printer.out.len(), op));
        }
        if self.options.debug_info {
            // The alias of an op's location comes before any that the op itself uses.
            let length = self.out.len();
            self.trailing_location(self.ir.loc(op), true);
            self.take_back(length);
        }
        if !self.ir.results(op).is_empty() {
            self.names.write_results(self.ir.results(op), &mut self.printer);
            self.text(" = ");
        }
        self.op_without_results(op);
        self.trailing_location(self.ir.loc(op), true);
    }

    /// Writes an op from its name on.
    pub fn op_without_results(&mut self, op: OpId) {
        let def = self.ir.def(op);
        match (!self.options.generic).then(|| Format::of(def)).flatten() {
            Some(format) => {
                let short =
                    (def.dialect() == self.default_dialect).then(|| def.name.get(def.dialect().len() + 1..)).flatten();
                self.text(short.filter(|short| short.bytes().all(|byte| byte != b'.')).unwrap_or(def.name));
                self.formatted(&format.elements, format, op);
                self.space_owed = false;
            }
            None => self.generic(op),
        }
    }

    fn generic(&mut self, op: OpId) {
        let (ir, def) = (self.ir, self.ir.def(op));
        let entries = ir.attrs(op).entries().iter().copied();
        let is_property = |&(name, _): &(Name, Attr)| name.as_str() == PROPERTIES || def.is_inherent(&name);
        if self.collecting {
            self.generic_regions(op);
            self.op_signature(op);
            // The properties of an op that `mlir-opt` does not know either get no aliases of their own.
            return self
                .dict(entries.filter(|(name, _)| name.as_str() != PROPERTIES || is_upstream_dialect(def.dialect())));
        }
        self.string(def.name);
        self.list_in("(", ir.operands(op).iter().copied(), ")", OpPrinter::value);
        if !ir.successors(op).is_empty() {
            self.list_in("[", ir.successors(op).iter().copied(), "]", OpPrinter::successor);
        }
        let before_properties = self.alias_count();
        match ir.attr(op, PROPERTIES) {
            Some(properties) => self.printer.list_in(" <", [properties], ">", Printer::attr),
            None if entries.clone().any(|entry| is_property(&entry)) => {
                self.printer.list_in(" <", [entries.clone().filter(is_property)], ">", Printer::dict);
            }
            None => {}
        }
        self.misnumbered |= self.alias_count() > before_properties;
        self.generic_regions(op);
        let before_attrs = self.alias_count();
        self.optional_dict(" ", entries.filter(|entry| !is_property(entry)));
        self.misnumbered |= self.alias_count() > before_attrs;
        self.text(" : ");
        self.op_signature(op);
    }

    pub(super) fn alias_count(&self) -> usize {
        self.aliases.as_ref().map_or(0, Aliases::len)
    }

    fn generic_regions(&mut self, op: OpId) {
        if !self.ir.regions(op).is_empty() {
            let style = RegionStyle { entry_arguments: true, terminator: true };
            self.list_in(" (", self.ir.regions(op), ")", |printer, &region| printer.region_with(region, style, true));
        }
    }

    /// Writes `{ … }`.
    pub fn region(&mut self, region: RegionId, style: RegionStyle) {
        self.region_with(region, style, false);
    }

    fn region_with(&mut self, region: RegionId, style: RegionStyle, label_empty_entry: bool) {
        if self.options.skip_regions {
            return self.text("{...}");
        }
        let ir = self.ir;
        let inner = ir.region_owner(region).map_or("", |owner| default_dialect(ir.def(owner)));
        let outer = (std::mem::replace(&mut self.default_dialect, inner), self.listed);
        let mut predecessors = FxHashMap::<BlockId, Vec<BlockId>>::default();
        for &block in ir.blocks(region) {
            ir.block_successors(block).iter().for_each(|&next| predecessors.entry(next).or_default().push(block));
        }
        self.text("{");
        for (number, &block) in ir.blocks(region).iter().enumerate() {
            let has_arguments = style.entry_arguments && !ir.arguments(block).is_empty();
            if number > 0 || has_arguments || label_empty_entry && ir.first_op(block).is_none() {
                self.label(block, predecessors.get(&block).map_or(&[], |all| all), number == 0);
            }
            let hidden =
                ir.last_op(block).filter(|&last| number == 0 && !style.terminator && ir.has(last, Traits::TERMINATOR));
            let ops = ir.ops_in(block).filter(|&op| Some(op) != hidden);
            crate::recurse(|| match self.parts.is_some() && is_long(ir, block) {
                true => self.in_batches(&ops.collect::<Vec<_>>()),
                false => self.op_lines(ops),
            });
        }
        self.newline();
        self.text("}");
        (self.default_dialect, self.listed) = outer;
    }

    fn label(&mut self, block: BlockId, predecessors: &[BlockId], is_entry: bool) {
        self.newline();
        self.successor(block);
        let arguments = self.ir.arguments(block);
        if !arguments.is_empty() {
            self.list_in("(", arguments, ")", |printer, &argument| printer.argument(argument, crate::Dict::EMPTY));
        }
        self.text(":");
        match predecessors.len() {
            0 if is_entry => {}
            0 => self.text("  // no predecessors"),
            1 => self.text("  // pred: "),
            count => self.display(format_args!("  // {count} preds: ")),
        }
        self.list(predecessors.iter().copied(), OpPrinter::successor);
    }
}
