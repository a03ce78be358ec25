//! Interned dictionaries: an op's attributes, or a dictionary attribute.

use smallvec::SmallVec;

use crate::intern::{Interner, identity_by_address};
use crate::{Attr, Name};

/// Attributes by name, sorted by name.
#[derive(Clone, Copy, Debug)]
pub struct Dict(&'static Vec<(Name, Attr)>);

identity_by_address!(Dict);

static NO_ENTRIES: Vec<(Name, Attr)> = Vec::new();

impl Dict {
    pub const EMPTY: Dict = Dict(&NO_ENTRIES);

    /// Of two entries with one name, the later one stays. The list is left sorted.
    pub(crate) fn from_entries(entries: &mut SmallVec<[(Name, Attr); 6]>) -> Dict {
        static DICTS: Interner<Vec<(Name, Attr)>> = Interner::new();
        if entries.is_empty() {
            return Dict::EMPTY;
        }
        if !entries.is_sorted_by(|a, b| a.0 < b.0) {
            entries.reverse();
            entries.sort_by_key(|&(name, _)| name);
            entries.dedup_by_key(|&mut (name, _)| name);
        }
        Dict(DICTS.intern_borrowed(&entries[..], <[_]>::to_vec))
    }

    pub fn entries(self) -> &'static [(Name, Attr)] {
        self.0
    }

    pub fn get(self, name: &str) -> Option<Attr> {
        self.0.iter().find(|(key, _)| key.as_str() == name).map(|&(_, value)| value)
    }

    pub fn with(self, name: impl Into<Name>, value: Attr) -> Dict {
        self.0.iter().copied().chain([(name.into(), value)]).collect()
    }

    pub fn without(self, name: &str) -> Dict {
        self.0.iter().copied().filter(|(key, _)| key.as_str() != name).collect()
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
