//! Interned dictionaries: an op's attributes, or a dictionary attribute.

use std::borrow::Borrow;

use smallvec::SmallVec;

use crate::intern::{Interner, identity_by_address};
use crate::op::OPERAND_SEGMENTS;
use crate::symbols::SYMBOL_NAME;
use crate::{Attr, Name};

/// Attributes by name, sorted by name.
#[derive(Clone, Copy, Debug)]
pub struct Dict(&'static DictData);

identity_by_address!(Dict);

/// The entries, with the answers to what is asked of every op.
#[derive(Debug)]
struct DictData {
    entries: &'static [(Name, Attr)],
    operand_segments: &'static [i64],
    symbol_name: Option<Name>,
    has_prefixed_names: bool,
}

static NO_ENTRIES: DictData =
    DictData { entries: &[], operand_segments: &[], symbol_name: None, has_prefixed_names: false };

impl DictData {
    fn new(entries: &[(Name, Attr)]) -> DictData {
        DictData {
            entries: entries.to_vec().leak(),
            operand_segments: find(entries, OPERAND_SEGMENTS).and_then(Attr::as_int_array).unwrap_or_default(),
            symbol_name: find(entries, SYMBOL_NAME).and_then(Attr::as_str).map(Name::new),
            has_prefixed_names: entries.iter().any(|(name, _)| name.contains('.')),
        }
    }
}

impl Borrow<[(Name, Attr)]> for DictData {
    fn borrow(&self) -> &[(Name, Attr)] {
        self.entries
    }
}

#[inline]
fn find(entries: &[(Name, Attr)], name: &str) -> Option<Attr> {
    entries.iter().find(|(key, _)| key.as_str() == name).map(|&(_, value)| value)
}

impl Dict {
    pub const EMPTY: Dict = Dict(&NO_ENTRIES);

    /// Of two entries with one name, the later one stays. The list is left sorted.
    pub(crate) fn from_entries(entries: &mut SmallVec<[(Name, Attr); 6]>) -> Dict {
        static DICTS: Interner<DictData> = Interner::new();
        if entries.is_empty() {
            return Dict::EMPTY;
        }
        if !entries.is_sorted_by(|a, b| a.0 < b.0) {
            entries.reverse();
            entries.sort_by_key(|&(name, _)| name);
            entries.dedup_by_key(|&mut (name, _)| name);
        }
        Dict(DICTS.intern_borrowed(&entries[..], DictData::new))
    }

    pub fn entries(self) -> &'static [(Name, Attr)] {
        self.0.entries
    }

    #[inline]
    pub fn get(self, name: &str) -> Option<Attr> {
        find(self.entries(), name)
    }

    /// As [`Dict::get`], but quicker.
    #[inline]
    pub fn get_named(self, name: Name) -> Option<Attr> {
        self.entries().iter().find(|(key, _)| *key == name).map(|&(_, value)| value)
    }

    pub fn with(self, name: impl Into<Name>, value: Attr) -> Dict {
        let mut entries = SmallVec::from_slice(self.entries());
        entries.push((name.into(), value));
        Dict::from_entries(&mut entries)
    }

    pub fn without(self, name: &str) -> Dict {
        self.entries().iter().copied().filter(|(key, _)| key.as_str() != name).collect()
    }

    pub(crate) fn operand_segments(self) -> &'static [i64] {
        self.0.operand_segments
    }

    pub(crate) fn symbol_name(self) -> Option<Name> {
        self.0.symbol_name
    }

    /// Whether some name starts with that of a dialect.
    pub(crate) fn has_prefixed_names(self) -> bool {
        self.0.has_prefixed_names
    }
}

impl Default for Dict {
    fn default() -> Dict {
        Dict::EMPTY
    }
}

/// Of two entries with one name, the later one stays.
impl FromIterator<(Name, Attr)> for Dict {
    fn from_iter<I: IntoIterator<Item = (Name, Attr)>>(entries: I) -> Dict {
        Dict::from_entries(&mut entries.into_iter().collect::<SmallVec<[_; 6]>>())
    }
}
