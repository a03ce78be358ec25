//! The arenas that hold ops, blocks, regions and values.
//!
//! An ID is a slot and a generation. [`Ir::contains_op`] and [`Ir::contains_value`] are the lookups: they fail once the
//! entity is erased, whatever takes its slot. The other queries expect a live ID, but still read what an erased entity
//! last held while a [`Watch`] or a [`Transaction`] that saw the erasure is open.

mod clone;
mod edit;
mod journal;
mod links;
mod lists;
mod marks;
mod queries;
mod values;
mod walk;

use rustc_hash::{FxHashMap, FxHashSet};
use slotmap::{SecondaryMap, SlotMap};
use smallvec::SmallVec;

pub use clone::Mapping;
pub use edit::NewOp;
pub use journal::{Change, Transaction, Watch};
pub use links::UseId;
pub use lists::List;
pub use marks::Marks;
pub use walk::Walk;

use self::links::UseLink;
use self::lists::Pool;
use self::values::ValueData;
use crate::{Dict, Loc, Name, OpDef, Registry};

slotmap::new_key_type! {
    pub struct OpId;
    pub struct BlockId;
    pub struct RegionId;
    pub struct ValueId;
}

impl OpId {
    /// A small number that no two live ops share, for dense side tables.
    pub fn slot(self) -> usize {
        slotmap::Key::data(&self).as_ffi() as u32 as usize
    }
}

/// One operand of one op.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Use {
    pub op: OpId,
    index: u32,
}

impl Use {
    pub fn new(op: OpId, index: usize) -> Use {
        Use { op, index: index as u32 }
    }

    pub fn index(self) -> usize {
        self.index as usize
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ValueDef {
    Result(OpId, usize),
    Argument(BlockId, usize),
    /// Nothing defines it: a forward reference while parsing, or a value that was erased while still in use.
    Missing,
}

/// A place in a block: before an op, or at the block's end.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Point {
    Before(OpId),
    End(BlockId),
}

/// Packed, as [`ValueData`] is, since the two are most of a large IR.
#[repr(Rust, packed(4))]
struct OpData {
    def: &'static OpDef,
    loc: Loc,
    attrs: Dict,
    block: Option<BlockId>,
    previous: Option<OpId>,
    next: Option<OpId>,
    /// Grows along the block, with gaps, so that two ops compare without a scan.
    order: u64,
    operands: List,
    results: List,
    regions: List,
    has_successors: bool,
    erased: bool,
}

#[derive(Default)]
struct BlockData {
    region: Option<RegionId>,
    first: Option<OpId>,
    last: Option<OpId>,
    arguments: List,
    erased: bool,
}

#[derive(Default)]
struct RegionData {
    op: Option<OpId>,
    blocks: List,
    /// The position at which a block last came or went.
    last_edited: u32,
}

/// A program. It has one writer, and every change to it goes through its journal.
pub struct Ir {
    registry: Registry,
    ops: SlotMap<OpId, OpData>,
    blocks: SlotMap<BlockId, BlockData>,
    regions: SlotMap<RegionId, RegionData>,
    values: SlotMap<ValueId, ValueData>,
    operand_lists: Pool<ValueId>,
    /// One for each position in `operand_lists`.
    use_links: Vec<UseLink>,
    /// Results, arguments, and the replacements that the journal holds.
    value_lists: Pool<ValueId>,
    value_locs: Pool<Loc>,
    region_lists: Pool<RegionId>,
    block_lists: Pool<BlockId>,
    /// Apart from the ops, since most payloads have none.
    successors: SecondaryMap<OpId, List>,
    has_had_several_blocks: bool,
    has_erased_raw: bool,
    /// The ops of each block that have a `sym_name`. More than one under a key is a redefinition.
    symbols: FxHashMap<(BlockId, Name), SmallVec<[OpId; 1]>>,
    /// The ops that name each block as a successor, erased ones included until their slots are freed.
    branches: SecondaryMap<BlockId, FxHashSet<OpId>>,
    source_names: FxHashMap<ValueId, Name>,
    pub(crate) external_resources: Vec<crate::syntax::ExternalResource>,
    journal: journal::Journal,
}

impl Ir {
    pub fn new(registry: &Registry) -> Ir {
        Ir {
            registry: registry.clone(),
            ops: SlotMap::default(),
            blocks: SlotMap::default(),
            regions: SlotMap::default(),
            values: SlotMap::default(),
            operand_lists: Pool::default(),
            use_links: Vec::new(),
            value_lists: Pool::default(),
            value_locs: Pool::default(),
            region_lists: Pool::default(),
            block_lists: Pool::default(),
            successors: SecondaryMap::new(),
            has_had_several_blocks: false,
            has_erased_raw: false,
            symbols: FxHashMap::default(),
            branches: SecondaryMap::new(),
            source_names: FxHashMap::default(),
            external_resources: Vec::new(),
            journal: journal::Journal::default(),
        }
    }

    /// Makes room for about this many more ops, and what they hold. Room that stays unused is never touched.
    pub(crate) fn reserve(&mut self, ops: usize) {
        self.ops.reserve(ops);
        self.values.reserve(3 * ops / 2);
        self.blocks.reserve(ops / 4);
        self.regions.reserve(ops / 4);
        self.operand_lists.reserve(2 * ops);
        self.use_links.reserve(2 * ops);
        self.value_lists.reserve(2 * ops);
        self.value_locs.reserve(ops / 2);
    }

    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    pub fn contains_op(&self, op: OpId) -> bool {
        self.ops.get(op).is_some_and(|data| !data.erased)
    }

    pub fn contains_block(&self, block: BlockId) -> bool {
        self.blocks.get(block).is_some_and(|data| !data.erased)
    }

    pub fn contains_value(&self, value: ValueId) -> bool {
        self.values.get(value).is_some_and(|data| !data.erased)
    }

    /// How many op slots are taken, by live ops and by erased ones that the journal still holds.
    pub fn op_count(&self) -> usize {
        self.ops.len()
    }

    pub(crate) fn value_count(&self) -> usize {
        self.values.len()
    }
}
