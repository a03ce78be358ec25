//! The `#map = …` lines. Aliases are numbered in the order of first use, but those that hold others come later.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Printer;
use crate::{Attr, AttrKind, Loc, Type, TypeKind};

/// Longer tuples get an alias.
const MAX_INLINE_TUPLE: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Aliased {
    Attr(Attr),
    Type(Type),
    Loc(Loc),
}

/// In the order in which aliases of one depth are defined.
const PREFIXES: [&str; 5] = ["!tuple", "#distinct", "#loc", "#map", "#set"];

impl Aliased {
    fn prefix(self) -> Option<usize> {
        match self {
            Aliased::Type(ty) => matches!(ty.kind(), TypeKind::Tuple(all) if all.len() > MAX_INLINE_TUPLE).then_some(0),
            Aliased::Loc(_) => Some(2),
            Aliased::Attr(attr) => match attr.kind() {
                AttrKind::Distinct { inner, .. } if !inner.is_unit() => Some(1),
                AttrKind::Map(_) => Some(3),
                AttrKind::Set(_) => Some(4),
                _ => None,
            },
        }
    }
}

struct Alias {
    prefix: usize,
    number: usize,
    /// One more than the depth of the deepest alias in it.
    depth: usize,
    /// Whether only ops' own locations use it, so that it can be defined after them.
    deferred: bool,
}

#[derive(Default)]
pub(super) struct Aliases {
    all: IndexMap<Aliased, Alias, FxBuildHasher>,
    counts: [usize; PREFIXES.len()],
    /// The greatest depth of an alias used since this was last cleared.
    deepest: usize,
    /// Whether an op's own location is being written.
    pub(super) deferring: bool,
    /// Where in the text each use of an alias starts, and the alias.
    uses: Vec<(usize, Aliased)>,
    /// Whether it is too late for new aliases.
    settled: bool,
}

impl Aliases {
    pub(super) fn len(&self) -> usize {
        self.all.len()
    }

    /// Puts the aliases in their final order. Says whether any number changed, which makes text with them stale.
    pub(super) fn settle(&mut self) -> bool {
        self.all.sort_by(|_, a, _, b| (a.depth, a.prefix).cmp(&(b.depth, b.prefix)));
        self.settled = true;
        let mut counts = [0; PREFIXES.len()];
        let mut changed = false;
        for alias in self.all.values_mut() {
            changed |= std::mem::replace(&mut alias.number, counts[alias.prefix]) != counts[alias.prefix];
            counts[alias.prefix] += 1;
        }
        changed
    }
}

impl Printer {
    fn in_full(&mut self, item: Aliased) {
        crate::recurse(|| match item {
            Aliased::Attr(attr) => self.attr_in_full(attr),
            Aliased::Type(ty) => self.type_in_full(ty),
            Aliased::Loc(loc) => {
                self.text("loc(");
                self.location_in_full(loc);
                self.text(")");
            }
        });
    }

    fn alias_name(&mut self, prefix: usize, number: usize) {
        self.text(PREFIXES[prefix]);
        if number > 0 {
            self.int(number);
        }
    }

    /// Writes the alias of `item`, if it is of a kind that has one.
    pub(super) fn alias(&mut self, item: Aliased) -> bool {
        let (Some(prefix), Some(aliases)) = (item.prefix(), &mut self.aliases) else { return false };
        if aliases.settled && !aliases.all.contains_key(&item) {
            return false;
        }
        let deferred = aliases.deferring;
        let next = Alias { prefix, number: aliases.counts[prefix], depth: 0, deferred };
        let entry = aliases.all.entry(item);
        let index = entry.index();
        let alias = entry.or_insert(next);
        let is_new = alias.depth == 0;
        let visit = is_new || alias.deferred && !deferred;
        alias.deferred &= deferred;
        aliases.counts[prefix] += usize::from(is_new);
        let outer = aliases.deepest;
        if visit {
            // Writing it once finds the aliases in it.
            aliases.deepest = 0;
            let length = self.buffer().len();
            self.in_full(item);
            self.take_back(length);
        }
        let Some(aliases) = &mut self.aliases else { return false };
        let alias = &mut aliases.all[index];
        if is_new {
            alias.depth = aliases.deepest + 1;
        }
        aliases.deepest = outer.max(alias.depth);
        let number = alias.number;
        aliases.uses.push((self.out.len() + usize::from(self.space_owed), item));
        self.alias_name(prefix, number);
        true
    }

    /// Removes all but the first `length` bytes of the text.
    pub(super) fn take_back(&mut self, length: usize) {
        self.out.truncate(length);
        if let Some(aliases) = &mut self.aliases {
            aliases.uses.truncate(aliases.uses.partition_point(|&(start, _)| start < length));
        }
    }

    pub(super) fn take_text(&mut self) -> String {
        let text = std::mem::take(&mut self.out);
        self.take_back(0);
        text
    }

    /// Goes on as if what `later` wrote had been written here.
    pub(super) fn adopt_aliases(&mut self, later: &Printer) {
        self.resources.extend(&later.resources);
        let (Some(own), Some(later)) = (&mut self.aliases, &later.aliases) else { return };
        for (&item, alias) in &later.all {
            own.all.entry(item).or_insert_with(|| {
                own.counts[alias.prefix] += 1;
                Alias { number: own.counts[alias.prefix] - 1, ..*alias }
            });
        }
    }

    /// The text of `later`, whose aliases this printer adopted, with the numbers that they have here.
    pub(super) fn renumbered(&self, later: Printer) -> String {
        let (Some(own), Some(theirs)) = (&self.aliases, &later.aliases) else { return later.out };
        if theirs.all.iter().all(|(item, alias)| own.all[item].number == alias.number) {
            return later.out;
        }
        Printer::render(|printer| {
            let mut copied = 0;
            for (start, item) in &theirs.uses {
                let old = &theirs.all[item];
                printer.text(&later.out[copied..*start]);
                printer.alias_name(old.prefix, own.all[item].number);
                copied = start
                    + PREFIXES[old.prefix].len()
                    + old.number.checked_ilog10().map_or(0, |digits| digits as usize + 1);
            }
            printer.text(&later.out[copied..]);
        })
    }

    /// Writes the definitions that come before the ops, or those that come after.
    pub(super) fn alias_definitions(&mut self, deferred: bool) {
        let Some(aliases) = &mut self.aliases else { return };
        aliases.deferring = deferred;
        let chosen = aliases.all.iter().filter(|(_, alias)| alias.deferred == deferred);
        let chosen: Vec<_> = chosen.map(|(&item, alias)| (item, alias.prefix, alias.number)).collect();
        for (item, prefix, number) in chosen {
            self.alias_name(prefix, number);
            self.text(" = ");
            self.in_full(item);
            self.text("\n");
        }
    }
}
