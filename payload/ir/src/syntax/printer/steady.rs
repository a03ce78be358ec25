//! Printing for comparison over time: a value has one name for as long as it lives.

use slotmap::SecondaryMap;

use super::names::Names;
use super::{OpPrinter, PrintOptions};
use crate::{Ir, OpId, ValueId};

/// Numbers values in the order in which it first prints them.
#[derive(Default)]
pub struct SteadyPrinter {
    numbers: SecondaryMap<ValueId, u32>,
    count: u32,
}

/// One line of printed IR, with the op that starts on it.
pub type Line = (String, Option<OpId>);

impl SteadyPrinter {
    pub fn number(&mut self, value: ValueId) -> u32 {
        let (Some(entry), count) = (self.numbers.entry(value), &mut self.count) else { return u32::MAX };
        *entry.or_insert_with(|| std::mem::replace(count, *count + 1))
    }

    pub fn print(&mut self, ir: &Ir, op: OpId, options: PrintOptions) -> Vec<Line> {
        let ops = if options.skip_regions { vec![op] } else { ir.pre_order(op) };
        let mut printer = OpPrinter::new(ir, options, Names::numbered(ir, &ops, |value| self.number(value)).into());
        printer.starts = Some(Vec::new());
        printer.operation(op);
        let (mut starts, mut end) = (printer.starts.into_iter().flatten().peekable(), 0);
        let line = |text: &str| {
            end += text.len() + 1;
            let started = std::iter::from_fn(|| starts.next_if(|&(start, _)| start < end));
            (text.to_owned(), started.reduce(|first, _| first).map(|(_, op)| op))
        };
        printer.printer.out.split('\n').map(line).collect()
    }
}
