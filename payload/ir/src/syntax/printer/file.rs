//! A whole text: the alias definitions, which are only known last, then the ops, then the resources.

use rayon::prelude::*;

use super::aliases::Aliases;
use super::names::Names;
use super::{OpPrinter, PrintOptions, Printer};
use crate::builtin::Module;
use crate::{BlockId, Ir, OpId};

/// How many of a module's ops one thread writes at a time.
const BATCH: usize = 256;

/// The text of `op`. If it has no parent, that is a whole file: with aliases, resources and a final newline.
pub fn print(ir: &Ir, op: OpId, options: &PrintOptions) -> String {
    print_in_pieces(ir, op, options).concat()
}

/// What [`print()`] gives, without the copy that joining it takes.
pub fn print_in_pieces(ir: &Ir, op: OpId, options: &PrintOptions) -> Vec<String> {
    let options = *options;
    if options.local_scope || ir.parent_block(op).is_some() {
        let mut printer = OpPrinter::new(ir, options, Names::new(ir, op, options.generic));
        printer.operation(op);
        return vec![printer.printer.out];
    }
    let body = ir.cast::<Module>(op).and_then(|_| ir.child_blocks(op).next());
    body.and_then(|body| in_batches(ir, op, body, options)).unwrap_or_else(|| in_one_piece(ir, op, options))
}

fn with_aliases(ir: &Ir, options: PrintOptions, names: Names) -> OpPrinter<'_> {
    let mut printer = OpPrinter::new(ir, options, names);
    printer.aliases = Some(Aliases::default());
    printer
}

fn in_one_piece(ir: &Ir, op: OpId, options: PrintOptions) -> Vec<String> {
    let mut printer = with_aliases(ir, options, Names::new(ir, op, options.generic));
    printer.operation(op);
    let mut stale = printer.misnumbered;
    if stale {
        printer.printer = Printer { aliases: Some(Aliases::default()), ..Printer::default() };
        printer.collecting = true;
        printer.operation(op);
        printer.collecting = false;
    }
    stale |= printer.aliases.as_mut().is_some_and(Aliases::settle) || !printer.distinct.is_empty();
    let mut body = printer.take_text();
    printer.distinct.clear();
    printer.alias_definitions(false);
    let head = printer.take_text();
    if stale {
        body.clear();
        printer.out = body;
        printer.operation(op);
        body = printer.take_text();
    }
    vec![head, body, printer.ending()]
}

/// Writes the ops of a large module on all threads, unless their text depends on each other's by more than the numbers
/// of aliases.
fn in_batches(ir: &Ir, module: OpId, body: BlockId, options: PrintOptions) -> Option<Vec<String>> {
    if options.generic || options.debug_info || options.skip_regions {
        return None;
    }
    let ops: Vec<OpId> = ir.ops_in(body).map(|op| ir.results(op).is_empty().then_some(op)).collect::<Option<_>>()?;
    if ops.len() < 2 * BATCH {
        return None;
    }
    let is_independent = |printer: &OpPrinter| !printer.misnumbered && printer.distinct.is_empty();
    let write_batch = |batch: &[OpId]| {
        let mut printer = with_aliases(ir, options, Names::default());
        printer.indented(|printer| {
            for &op in batch {
                printer.names.start_at(ir, op);
                printer.newline();
                printer.operation(op);
            }
        });
        is_independent(&printer).then_some(printer.printer)
    };
    let batches: Vec<Printer> = ops.par_chunks(BATCH).map(write_batch).collect::<Option<_>>()?;

    let mut frame = with_aliases(ir, options, Names::default());
    frame.hollow = Some((body, 0));
    frame.operation(module);
    batches.iter().for_each(|batch| frame.adopt_aliases(batch));
    if !is_independent(&frame) || frame.aliases.as_mut()?.settle() {
        return None;
    }
    let mut opening = frame.take_text();
    let closing = opening.split_off(frame.hollow?.1);
    frame.alias_definitions(false);
    let mut pieces = vec![frame.take_text(), opening];
    pieces.extend(batches.into_iter().map(|batch| frame.renumbered(batch)));
    pieces.extend([closing, frame.ending()]);
    Some(pieces)
}

impl OpPrinter<'_> {
    fn ending(&mut self) -> String {
        self.text("\n");
        self.alias_definitions(true);
        self.file_metadata();
        self.take_text()
    }
}
