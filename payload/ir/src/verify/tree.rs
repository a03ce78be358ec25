//! Verifies an op with all that it holds.

use rayon::prelude::*;

use super::forms::Pending;
use super::{is_settled, verify_own_fields, verify_own_rules, verify_regions, verify_uses};
use crate::{Diagnostic, Dominance, Ir, OpId, Result, Traits};

/// Below this many isolated ops in one parent, starting threads costs more than it saves.
const FEWEST_FOR_THREADS: usize = 256;

/// How many of them one thread takes at a time.
const BATCH: usize = 16;

type Errors = Vec<Diagnostic>;

/// An op with more to check than its fields. In a list, those inside it follow it, the isolated ones last.
#[derive(Clone, Copy)]
struct Open {
    op: OpId,
    pending: Pending,
    inside: u32,
}

/// Verifies `root` and all that it holds. No errors means that it is valid.
pub fn verify(ir: &Ir, root: OpId) -> Errors {
    let mut open = Vec::new();
    let sweeps =
        |open: &[Open]| [Sweep::OwnRules, Sweep::Uses].into_iter().try_for_each(|sweep| sweep.isolated(ir, open));
    sift(ir, root, &mut open).and_then(|()| sweeps(&open)).err().unwrap_or_default()
}

/// Checks only that `root` and all in it fit their declared fields, which makes typed views safe to read.
pub fn verify_fields(ir: &Ir, root: OpId) -> Errors {
    sift(ir, root, &mut Vec::new()).err().unwrap_or_default()
}

/// Checks the fields of `op` and of all in it, and adds those that have more to check to `open`.
fn sift(ir: &Ir, op: OpId, open: &mut Vec<Open>) -> Result<(), Errors> {
    let (pending, position) = (verify_own_fields(ir, op).map_err(|error| vec![error])?, open.len());
    if !is_settled(ir, op, pending) {
        open.push(Open { op, pending, inside: 0 });
        if !ir.regions(op).is_empty() {
            crate::recurse(|| sift_children(ir, op, open))?;
            open[position].inside = (open.len() - position - 1) as u32;
        }
    }
    Ok(())
}

fn sift_children(ir: &Ir, op: OpId, open: &mut Vec<Open>) -> Result<(), Errors> {
    let mut isolated = Vec::new();
    for child in ir.children(op) {
        if ir.has(child, Traits::ISOLATED) { isolated.push(child) } else { sift(ir, child, open)? }
    }
    each_apart(&isolated, open, |&child, open| sift(ir, child, open))
}

/// Runs `verify` on all of `items`, whichever fail. What it lists, and its errors, come in their order.
fn each_apart<T: Sync>(
    items: &[T],
    open: &mut Vec<Open>,
    verify: impl Fn(&T, &mut Vec<Open>) -> Result<(), Errors> + Sync,
) -> Result<(), Errors> {
    let in_turn = |items: &[T], open: &mut Vec<Open>| -> Errors {
        items.iter().filter_map(|item| verify(item, open).err()).flatten().collect()
    };
    let errors = if items.len() < FEWEST_FOR_THREADS {
        in_turn(items, open)
    } else {
        let apart = |batch: &[T]| {
            let mut open = Vec::new();
            (in_turn(batch, &mut open), open)
        };
        let (errors, lists): (Vec<Errors>, Vec<Vec<Open>>) = items.par_chunks(BATCH).map(apart).unzip();
        lists.into_iter().for_each(|list| open.extend(list));
        errors.concat()
    };
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

/// One pass over the ops that are open.
#[derive(Clone, Copy)]
enum Sweep {
    OwnRules,
    Uses,
}

impl Sweep {
    fn isolated(self, ir: &Ir, tree: &[Open]) -> Result<(), Errors> {
        self.tree(ir, tree, &mut Dominance::default())
    }

    fn tree(self, ir: &Ir, tree: &[Open], dominance: &mut Dominance) -> Result<(), Errors> {
        let Some((&Open { op, pending, .. }, inside)) = tree.split_first() else { return Ok(()) };
        let before_children = match self {
            Sweep::OwnRules => verify_own_rules(ir, op, pending),
            Sweep::Uses => verify_uses(ir, op, dominance),
        };
        before_children.map_err(|error| vec![error])?;
        if !inside.is_empty() {
            crate::recurse(|| self.children(ir, inside, dominance))?;
        }
        match self {
            Sweep::OwnRules => verify_regions(ir, op, pending).map_err(|error| vec![error]),
            Sweep::Uses => Ok(()),
        }
    }

    fn children(self, ir: &Ir, mut rest: &[Open], dominance: &mut Dominance) -> Result<(), Errors> {
        let mut isolated = Vec::new();
        while let Some(tree) = rest.first().copied().and_then(|child| rest.split_off(..=child.inside as usize)) {
            if ir.has(tree[0].op, Traits::ISOLATED) { isolated.push(tree) } else { self.tree(ir, tree, dominance)? }
        }
        each_apart(&isolated, &mut Vec::new(), |tree, _| self.isolated(ir, tree))
    }
}
