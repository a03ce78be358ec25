//! Rewrite patterns, and sets of them indexed by the ops that they start from.

use std::borrow::Cow;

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

#[derive(Default)]
pub struct PatternSet {
    lists: Vec<Cow<'static, [Pattern]>>,
    /// Filled as ops are met, so that a large set costs nothing for the ops that a payload lacks.
    by_op: FxHashMap<&'static OpDef, Vec<Pattern>>,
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

    /// In the order to try them: by benefit, then those for this op alone, then as they were added.
    pub(crate) fn patterns_for(&mut self, def: &'static OpDef) -> &[Pattern] {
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

impl From<&'static [Pattern]> for PatternSet {
    fn from(patterns: &'static [Pattern]) -> PatternSet {
        PatternSet { lists: vec![patterns.into()], ..PatternSet::default() }
    }
}
