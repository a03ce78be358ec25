//! The reads and writes of values that may share a buffer, found once and kept with their place in the function.

use std::ops::RangeInclusive;

use handhold_ir::{Ir, OpId, Traits, Use, ValueId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Analysis;

/// Numbers the ops directly in a function of one block. Elsewhere the text says too little of time, and all are 0.
#[derive(Default)]
pub(super) struct Timeline(FxHashMap<OpId, usize>);

impl Timeline {
    pub(super) fn of(ir: &Ir, scope: OpId) -> Timeline {
        let is_straight = ir.has(scope, Traits::FUNCTION) && ir.child_blocks(scope).nth(1).is_none();
        Timeline(if is_straight { ir.children(scope).zip(1..).collect() } else { FxHashMap::default() })
    }

    fn moment(&self, ir: &Ir, op: OpId) -> usize {
        ir.op_and_ancestors(op).find_map(|outer| self.0.get(&outer).copied()).unwrap_or(0)
    }
}

pub(super) struct Read {
    pub(super) at: Use,
    pub(super) definitions: SmallVec<[ValueId; 2]>,
    /// From the first definition to the read. A write at any other moment cannot disturb it.
    pub(super) span: RangeInclusive<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Write {
    pub(super) at: Use,
    pub(super) moment: usize,
    /// The iterations of a parallel loop would all write one buffer.
    pub(super) is_shared: bool,
}

/// What is done to one class of values.
#[derive(Default)]
pub(super) struct Accesses {
    /// Those of contents that are defined.
    pub(super) reads: Vec<Read>,
    /// Those that are in place.
    pub(super) writes: Vec<Write>,
    pub(super) is_read: bool,
    pub(super) has_shared_write: bool,
    pub(super) is_read_only: bool,
}

impl Accesses {
    pub(super) fn add_write(&mut self, write: Write) {
        self.has_shared_write |= write.is_shared;
        self.writes.push(write);
    }

    pub(super) fn absorb(&mut self, other: Accesses) {
        self.reads.extend(other.reads);
        other.writes.into_iter().for_each(|write| self.add_write(write));
        self.is_read |= other.is_read;
        self.is_read_only |= other.is_read_only;
    }
}

impl Analysis<'_> {
    /// Before any of its uses is in place.
    pub(super) fn accesses_to(&self, value: ValueId) -> Accesses {
        let (ir, is_read_only) = (self.ir, !self.is_writable(value));
        let mut readers = ir.uses(value).filter(|&at| self.needs_contents(at)).peekable();
        let is_read = readers.peek().is_some();
        let definitions = if is_read { self.definitions(value) } else { SmallVec::new() };
        let made = |&definition: &ValueId| ir.value_owner(definition).map_or(0, |op| self.timeline.moment(ir, op));
        let reads = definitions.iter().map(made).min().map_or(Vec::new(), |first| {
            let read =
                |at: Use| Read { at, definitions: definitions.clone(), span: first..=self.timeline.moment(ir, at.op) };
            readers.map(read).collect()
        });
        Accesses { reads, is_read, is_read_only, ..Accesses::default() }
    }

    /// What using the operand in place writes, if anything.
    pub(super) fn write_by(&self, at: Use) -> Option<Write> {
        self.writes(at).then(|| Write {
            at,
            moment: self.timeline.moment(self.ir, at.op),
            is_shared: self.options.check_parallel_regions && self.is_shared_by_iterations(at),
        })
    }
}
