//! Remembers the forms of ops that passed a rule. A payload has many ops but few forms, so most need no second look.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use crate::op::Verifier;
use crate::{Dict, Ir, OpDef, OpId, Result, Type, ValueId};

/// Then a thread forgets them all, which keeps its table in the processor's cache.
const MOST_FORMS: usize = 3584;

/// Ops with more values than this are rare, and would make the table large.
const MOST_VALUES: usize = 24;

#[derive(Clone, Copy)]
struct Head {
    rule: Verifier,
    def: &'static OpDef,
    attrs: Dict,
    /// How many operands, results and arguments there are.
    counts: [u8; 3],
}

impl PartialEq for Head {
    fn eq(&self, other: &Head) -> bool {
        std::ptr::fn_addr_eq(self.rule, other.rule)
            && (self.def, self.attrs, self.counts) == (other.def, other.attrs, other.counts)
    }
}

struct Form {
    hash: u64,
    head: Head,
    types: Box<[Type]>,
}

thread_local! {
    /// All that a form holds is interned, so it is good for any IR.
    static PASSED: RefCell<HashTable<Form>> = const { RefCell::new(HashTable::new()) };
}

/// Runs `rule`, unless an op of the same *form* has passed it: the same kind, attributes, and types of operands,
/// results and arguments of the first block. The rule must depend on nothing else, which a build with debug assertions
/// checks.
pub fn verify_form(ir: &Ir, op: OpId, rule: Verifier) -> Result {
    let entry = ir.regions(op).first().and_then(|&region| ir.entry_block(region));
    let values: [&[ValueId]; 3] = [ir.operands(op), ir.results(op), entry.map_or(&[], |block| ir.arguments(block))];
    if values.iter().map(|list| list.len()).sum::<usize>() > MOST_VALUES {
        return rule(ir, op);
    }
    let head = Head { rule, def: ir.def(op), attrs: ir.attrs(op), counts: values.map(|list| list.len() as u8) };
    let (mut hasher, mut room, mut count) = (FxHasher::default(), [Type::index(); MOST_VALUES], 0);
    (head.def, head.attrs).hash(&mut hasher);
    for list in values {
        for &value in list {
            room[count] = ir.ty(value);
            room[count].hash(&mut hasher);
            count += 1;
        }
    }
    let (hash, types) = (hasher.finish(), &room[..count]);
    if PASSED.with_borrow(|passed| passed.find(hash, |form| form.head == head && *form.types == *types).is_some()) {
        debug_assert!(rule(ir, op).is_ok(), "a rule of `{}` depends on more than the op's form", head.def.name);
        return Ok(());
    }
    rule(ir, op)?;
    PASSED.with_borrow_mut(|passed| {
        if passed.len() == MOST_FORMS {
            passed.clear();
        }
        passed.insert_unique(hash, Form { hash, head, types: types.into() }, |form| form.hash);
    });
    Ok(())
}
