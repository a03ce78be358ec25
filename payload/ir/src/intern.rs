//! Process-wide interning: equal names, types and attributes share one address, and compare and hash by it.
//!
//! Entries live until the process ends. In return they are `Copy`, need no context to read, and cross threads and IRs.

use std::any::Any;
use std::borrow::Borrow;
use std::cell::Cell;
use std::fmt;
use std::hash::{BuildHasher, Hash};
use std::sync::{Mutex, PoisonError};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

const SHARDS: usize = 16;

/// Each entry keeps its hash, so that growing a table does not read large constants again.
type Shard<T> = Mutex<HashTable<(u64, &'static T)>>;

const RECENT_SLOTS: usize = 1024;

type Recent = Option<(u64, &'static dyn Any)>;

thread_local! {
    /// What this thread interned lately, by hash. It spares most lookups the locks, which threads would fight over.
    static RECENT: [Cell<Recent>; RECENT_SLOTS] = const { [const { Cell::new(None) }; RECENT_SLOTS] };
}

pub(crate) struct Interner<T: 'static>([Shard<T>; SHARDS]);

impl<T> Interner<T> {
    pub(crate) const fn new() -> Self {
        Interner([const { Mutex::new(HashTable::new()) }; SHARDS])
    }

    pub(crate) fn intern(&self, value: T) -> &'static T
    where
        T: Hash + Eq,
    {
        self.find_or_add(FxBuildHasher.hash_one(&value), value, |value, entry| value == entry, |value| value)
    }

    /// Interns by a borrowed form, so that a hit allocates nothing.
    pub(crate) fn intern_borrowed<K: Hash + Eq + ?Sized>(&self, key: &K, own: impl FnOnce(&K) -> T) -> &'static T
    where
        T: Borrow<K>,
    {
        self.find_or_add(FxBuildHasher.hash_one(key), key, |key, entry| *key == entry.borrow(), own)
    }

    /// Interns what `own` makes of `key`, unless an entry with this hash is the `same`.
    pub(crate) fn find_or_add<K>(
        &self,
        hash: u64,
        key: K,
        same: impl Fn(&K, &T) -> bool,
        own: impl FnOnce(K) -> T,
    ) -> &'static T {
        let slot = hash as usize % RECENT_SLOTS;
        let recent = RECENT.with(|recent| recent[slot].get()).filter(|&(known, _)| known == hash);
        if let Some(found) = recent.and_then(|(_, entry)| entry.downcast_ref()).filter(|entry| same(&key, entry)) {
            return found;
        }
        let mut table = self.0[(hash >> 32) as usize % SHARDS].lock().unwrap_or_else(PoisonError::into_inner);
        let entry = table.entry(hash, |&(known, entry)| known == hash && same(&key, entry), |&(known, _)| known);
        let (_, entry) = *entry.or_insert_with(|| (hash, Box::leak(Box::new(own(key))))).get();
        RECENT.with(|recent| recent[slot].set(Some((hash, entry))));
        entry
    }
}

/// Makes a wrapper of one `&'static` reference compare and hash by address.
macro_rules! identity_by_address {
    ($wrapper:ty) => {
        impl PartialEq for $wrapper {
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self.0, other.0)
            }
        }

        impl Eq for $wrapper {}

        impl std::hash::Hash for $wrapper {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                std::ptr::hash(self.0, state)
            }
        }
    };
}
pub(crate) use identity_by_address;

/// An interned identifier: an attribute's key, a symbol, a file. Names order by their text.
#[derive(Clone, Copy)]
pub struct Name(&'static NameData);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct NameData {
    /// The first eight bytes, which decide most comparisons.
    head: u64,
    text: &'static str,
}

impl NameData {
    fn new(text: &str) -> NameData {
        let head = std::array::from_fn(|index| text.as_bytes().get(index).copied().unwrap_or(0));
        NameData { head: u64::from_be_bytes(head), text: text.to_owned().leak() }
    }
}

impl Borrow<str> for NameData {
    fn borrow(&self) -> &str {
        self.text
    }
}

identity_by_address!(Name);

impl Name {
    pub fn new(text: &str) -> Name {
        static NAMES: Interner<NameData> = Interner::new();
        Name(NAMES.intern_borrowed(text, NameData::new))
    }

    pub fn as_str(self) -> &'static str {
        self.0.text
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Name {
        Name::new(text)
    }
}

impl std::ops::Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        self.0.text
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Name) -> std::cmp::Ordering {
        self.0.cmp(other.0)
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Name) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.text.fmt(out)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.text.fmt(out)
    }
}
