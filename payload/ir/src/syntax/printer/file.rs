//! A whole text: the alias definitions, which are only known last, then the ops, then the resources.

use std::sync::Arc;

use rayon::prelude::*;

use super::aliases::Aliases;
use super::names::{Names, naming_root};
use super::{OpPrinter, PrintOptions, Printer};
use crate::{Ir, OpId};

/// How many of a long block's ops one thread writes at a time.
pub(super) const BATCH: usize = 256;

/// The text of `op`. If it has no parent, that is a whole file: with aliases, resources and a final newline.
pub fn print(ir: &Ir, op: OpId, options: &PrintOptions) -> String {
    Excerpts::default().print(ir, op, options)
}

/// What [`print()`] gives, without the copy that joining it takes.
pub fn print_in_pieces(ir: &Ir, op: OpId, options: &PrintOptions) -> Vec<String> {
    if is_excerpt(ir, op, options) {
        return vec![print(ir, op, options)];
    }
    whole_file(ir, op, *options, !(options.generic || options.debug_info))
}

fn is_excerpt(ir: &Ir, op: OpId, options: &PrintOptions) -> bool {
    options.local_scope || ir.parent_block(op).is_some()
}

/// Prints one op after another. Their names depend on their whole function, which is named again only if the IR
/// changed.
#[derive(Default)]
pub struct Excerpts {
    names: Arc<Names>,
    /// The op under which names were given, whether for the generic form, and the IR's revision then.
    named: Option<(OpId, bool, u64)>,
}

impl Excerpts {
    /// As [`print()`]. All calls must be on one IR.
    pub fn print(&mut self, ir: &Ir, op: OpId, options: &PrintOptions) -> String {
        if !is_excerpt(ir, op, options) {
            return print_in_pieces(ir, op, options).concat();
        }
        let wanted = (naming_root(ir, op), options.generic, ir.revision());
        if self.named.replace(wanted) != Some(wanted) {
            self.names = Arc::new(Names::all_in(ir, wanted.0, options.generic));
        }
        let mut printer = OpPrinter::new(ir, *options, self.names.clone());
        printer.operation(op);
        printer.printer.out
    }
}

impl Printer {
    fn with_aliases() -> Printer {
        Printer { aliases: Some(Aliases::default()), ..Printer::default() }
    }

    /// Gives up what only further writing would need.
    fn into_part(self) -> Printer {
        Printer { known_floats: Default::default(), known_types: Default::default(), ..self }
    }
}

fn whole_file(ir: &Ir, op: OpId, options: PrintOptions, may_split: bool) -> Vec<String> {
    // In generic form no number is used twice, so the names in one op depend on all others.
    let is_shallow = !options.generic && ir.results(op).is_empty();
    let names = if is_shallow { Names::default() } else { Names::all_in(ir, op, options.generic) };
    let mut printer = OpPrinter::new(ir, options, Arc::new(names));
    printer.names_are_shallow = is_shallow;
    (printer.printer, printer.parts) = (Printer::with_aliases(), may_split.then(Vec::new));
    printer.operation(op);
    match printer.parts.take().filter(|parts| !parts.is_empty()) {
        Some(parts) => printer.join(parts).unwrap_or_else(|| whole_file(ir, op, options, false)),
        None => printer.finish(op),
    }
}

impl OpPrinter<'_> {
    /// Completes the file after `op` was written once, and writes it again if its aliases turn out to have other
    /// numbers.
    fn finish(mut self, op: OpId) -> Vec<String> {
        let mut stale = self.misnumbered;
        if stale {
            (self.printer, self.collecting) = (Printer::with_aliases(), true);
            self.operation(op);
            self.collecting = false;
        }
        stale |= self.aliases.as_mut().is_some_and(Aliases::settle) || !self.distinct.is_empty();
        let mut body = self.take_text();
        self.distinct.clear();
        self.alias_definitions(false);
        let head = self.take_text();
        if stale {
            body.clear();
            self.out = body;
            self.operation(op);
            body = self.take_text();
        }
        vec![head, body, self.ending()]
    }

    /// Writes the ops of a long block on all threads. Each batch becomes a part, with aliases of its own.
    pub(super) fn in_batches(&mut self, ops: &[OpId]) {
        let write_batch = |batch: &[OpId]| {
            let mut printer = self.fork();
            (printer.printer, printer.parts) = (Printer::with_aliases(), Some(Vec::new()));
            printer.op_lines(batch.iter().copied());
            printer.end_part();
            (printer.parts.unwrap_or_default(), printer.misnumbered)
        };
        let batches: Vec<(Vec<Printer>, bool)> = ops.par_chunks(BATCH).map(write_batch).collect();
        self.end_part();
        for (parts, misnumbered) in batches {
            self.parts.get_or_insert_default().extend(parts);
            self.misnumbered |= misnumbered;
        }
    }

    fn ending(&mut self) -> String {
        self.text("\n");
        self.alias_definitions(true);
        self.file_metadata();
        self.take_text()
    }

    fn end_part(&mut self) {
        let part = std::mem::replace(&mut self.printer, Printer::with_aliases());
        self.parts.get_or_insert_default().push(part.into_part());
    }

    /// The file that `parts` and the rest make, unless they depend on each other by more than the numbers of aliases.
    fn join(mut self, mut parts: Vec<Printer>) -> Option<Vec<String>> {
        parts.push(std::mem::replace(&mut self.printer, Printer::with_aliases()));
        parts.iter().for_each(|part| self.adopt_aliases(part));
        if self.misnumbered || parts.iter().any(|part| !part.distinct.is_empty()) || self.aliases.as_mut()?.settle() {
            return None;
        }
        self.alias_definitions(false);
        let mut pieces = vec![self.take_text()];
        pieces.par_extend(parts.into_par_iter().map(|part| self.renumbered(part)));
        pieces.push(self.ending());
        Some(pieces)
    }
}
