//! Rewrite patterns, and sets of them indexed by the ops that they start from.

use std::borrow::Cow;
use std::cell::RefCell;

use handhold_ir::{Op, OpDef, OpId, Rewriter};
use rustc_hash::FxHashMap;

/// Gets a rewriter focused on the op. It runs in a transaction: `None` means no match, and takes any change back.
pub type Rewrite = fn(&mut Rewriter, OpId) -> Option<()>;

/// A [`Rewrite`] that also gets a limit, which the script chooses.
pub(crate) type LimitedRewrite = fn(&mut Rewriter, OpId, usize) -> Option<()>;

#[derive(Clone, Copy)]
enum Body {
    Plain(Rewrite),
    Limited(LimitedRewrite, usize),
}

#[derive(Clone, Copy)]
enum Root {
    Op(fn() -> &'static OpDef),
    Where(fn(&'static OpDef) -> bool),
}

#[derive(Clone, Copy)]
pub struct Pattern {
    /// What findings and statistics call it, in kebab case.
    pub name: &'static str,
    body: Body,
    root: Root,
    benefit: u8,
}

impl Pattern {
    pub const fn on<O: Op>(name: &'static str, rewrite: Rewrite) -> Pattern {
        Pattern { name, body: Body::Plain(rewrite), root: Root::Op(O::def), benefit: 1 }
    }

    /// A pattern for every kind of op that `kinds` accepts.
    pub const fn on_any(name: &'static str, kinds: fn(&'static OpDef) -> bool, rewrite: Rewrite) -> Pattern {
        Pattern { name, body: Body::Plain(rewrite), root: Root::Where(kinds), benefit: 1 }
    }

    /// Patterns of higher benefit are tried first. The default is 1.
    pub(crate) const fn benefit(self, benefit: u8) -> Pattern {
        Pattern { benefit, ..self }
    }

    pub(crate) fn with_limit<O: Op>(name: &'static str, rewrite: LimitedRewrite, limit: usize) -> Pattern {
        Pattern { name, body: Body::Limited(rewrite, limit), root: Root::Op(O::def), benefit: 1 }
    }

    pub(crate) fn apply(&self, rewriter: &mut Rewriter, op: OpId) -> Option<()> {
        match self.body {
            Body::Plain(rewrite) => rewrite(rewriter, op),
            Body::Limited(rewrite, limit) => rewrite(rewriter, op, limit),
        }
    }
}

type Index = FxHashMap<&'static OpDef, Vec<Pattern>>;

/// The addresses of a set's lists, where all are static.
type Identity = Vec<*const [Pattern]>;

/// Then a thread forgets them all.
const MOST_KEPT_INDEXES: usize = 64;

thread_local! {
    /// A script makes the same set again for each function, and indexing it costs more than a small function does.
    static KEPT_INDEXES: RefCell<FxHashMap<Identity, Index>> = RefCell::default();
}

#[derive(Default)]
pub struct PatternSet {
    lists: Vec<Cow<'static, [Pattern]>>,
    /// Filled as ops are met, so that a large set costs nothing for the ops that a payload lacks.
    by_op: Index,
}

impl PatternSet {
    pub fn add(&mut self, patterns: &'static [Pattern]) {
        self.lists.push(patterns.into());
        self.by_op.clear();
    }

    /// Adds patterns that were made at run time.
    pub fn add_owned(&mut self, patterns: impl IntoIterator<Item = Pattern>) {
        self.lists.push(patterns.into_iter().collect());
        self.by_op.clear();
    }

    fn identity(&self) -> Option<Identity> {
        self.lists.iter().map(|list| matches!(list, Cow::Borrowed(_)).then(|| std::ptr::from_ref(&**list))).collect()
    }

    /// In the order to try them: by benefit, then those for this op alone, then as they were added.
    pub(crate) fn patterns_for(&mut self, def: &'static OpDef) -> &[Pattern] {
        if self.by_op.is_empty() {
            let kept = self.identity().and_then(|identity| KEPT_INDEXES.with_borrow_mut(|kept| kept.remove(&identity)));
            self.by_op = kept.unwrap_or_default();
        }
        self.by_op.entry(def).or_insert_with(|| {
            let applies = |pattern: &&Pattern| match pattern.root {
                Root::Op(root) => root() == def,
                Root::Where(accepts) => accepts(def),
            };
            let mut patterns: Vec<Pattern> =
                self.lists.iter().flat_map(|list| list.iter()).filter(applies).copied().collect();
            patterns
                .sort_by_key(|pattern| (std::cmp::Reverse(pattern.benefit), matches!(pattern.root, Root::Where(_))));
            patterns
        })
    }
}

impl Drop for PatternSet {
    fn drop(&mut self) {
        let Some(identity) = self.identity().filter(|_| !self.by_op.is_empty()) else { return };
        KEPT_INDEXES.with_borrow_mut(|kept| {
            if kept.len() == MOST_KEPT_INDEXES {
                kept.clear();
            }
            kept.insert(identity, std::mem::take(&mut self.by_op));
        });
    }
}

impl From<&'static [Pattern]> for PatternSet {
    fn from(patterns: &'static [Pattern]) -> PatternSet {
        PatternSet { lists: vec![patterns.into()], by_op: Index::default() }
    }
}

#[cfg(test)]
mod tests {
    use handhold_dialects::func::Return;

    use super::*;

    static BOTH: &[Pattern] =
        &[Pattern::on::<Return>("first", |_, _| None), Pattern::on::<Return>("second", |_, _| None)];

    #[test]
    fn a_kept_index_serves_only_a_set_of_the_same_lists() {
        let count = |lists: &[&'static [Pattern]]| {
            let mut set = PatternSet::default();
            lists.iter().for_each(|list| set.add(list));
            set.patterns_for(Return::def()).len()
        };
        assert_eq!([count(&[BOTH]), count(&[&BOTH[..1]]), count(&[BOTH, BOTH]), count(&[BOTH])], [2, 1, 4, 2]);
    }
}
