//! Remembers the *forms* of ops that passed: a kind, attributes, and the types of operands, results and the arguments
//! of the first block. A payload has many ops but few forms, so most need no second look.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use crate::{Dict, Ir, OpDef, OpId, Result, Type, ValueId};

/// Then a thread forgets them all, which keeps its table in the processor's cache.
const MOST_FORMS: usize = 3584;

/// Ops with more values than this are rare, and would make the table large.
const MOST_VALUES: usize = 24;

/// What an op's form leaves to be checked.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Pending {
    /// Its own verifiers, and all that follows them.
    Rules,
    /// Its place, its blocks and its uses.
    Surroundings,
    /// Only that its operands are defined before it.
    Operands,
}

#[derive(Clone, Copy, PartialEq)]
struct Head {
    def: &'static OpDef,
    attrs: Dict,
    /// How many operands, results and arguments there are.
    counts: [u8; 3],
}

struct Form {
    head: Head,
    /// Where its types start in [`Forms::types`].
    start: u32,
    pending: Pending,
}

struct Forms {
    table: HashTable<Form>,
    types: Vec<Type>,
}

thread_local! {
    /// All that a form holds is interned, so it is good for any IR.
    static PASSED: RefCell<Forms> = const { RefCell::new(Forms { table: HashTable::new(), types: Vec::new() }) };
}

fn hash(head: Head, types: &[Type]) -> u64 {
    let mut hasher = FxHasher::default();
    (head.def, head.attrs).hash(&mut hasher);
    types.iter().for_each(|ty| ty.hash(&mut hasher));
    hasher.finish()
}

impl Form {
    fn types<'a>(&self, all: &'a [Type]) -> &'a [Type] {
        &all[self.start as usize..][..self.head.counts.iter().sum::<u8>().into()]
    }
}

impl Forms {
    #[inline(always)]
    fn find(&self, head: Head, types: &[Type]) -> Option<Pending> {
        let found = self.table.find(hash(head, types), |form| form.head == head && form.types(&self.types) == types);
        found.map(|form| form.pending)
    }

    #[cold]
    fn add(&mut self, head: Head, types: &[Type], pending: Pending) {
        if self.table.len() == MOST_FORMS {
            self.table.clear();
            self.types.clear();
        }
        let form = Form { head, start: self.types.len() as u32, pending };
        self.types.extend(types);
        self.table.insert_unique(hash(head, types), form, |form| hash(form.head, form.types(&self.types)));
    }
}

/// What `judge` says of `op`, or said of an earlier op of its form. It must depend on nothing else, which a build with
/// debug assertions checks.
#[inline(always)]
pub(super) fn judge_once(ir: &Ir, op: OpId, judge: impl Fn() -> Result<Pending>) -> Result<Pending> {
    let entry = ir.regions(op).first().and_then(|&region| ir.entry_block(region));
    let values: [&[ValueId]; 3] = [ir.operands(op), ir.results(op), entry.map_or(&[], |block| ir.arguments(block))];
    // Each symbol has a form of its own.
    if values.iter().map(|list| list.len()).sum::<usize>() > MOST_VALUES || ir.symbol_name(op).is_some() {
        return judge();
    }
    let head = Head { def: ir.def(op), attrs: ir.attrs(op), counts: values.map(|list| list.len() as u8) };
    let (mut room, mut count) = ([Type::index(); MOST_VALUES], 0);
    for list in values {
        for &value in list {
            room[count] = ir.ty(value);
            count += 1;
        }
    }
    let types = &room[..count];
    if let Some(pending) = PASSED.with_borrow(|passed| passed.find(head, types)) {
        debug_assert!(judge().ok() == Some(pending), "a verifier of `{}` looks past the op's form", head.def.name);
        return Ok(pending);
    }
    judge().inspect(|&pending| PASSED.with_borrow_mut(|passed| passed.add(head, types, pending)))
}
