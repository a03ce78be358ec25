//! Where an op came from.

use std::fmt;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::intern::{Interner, identity_by_address};
use crate::{Attr, Name};

/// A source location. The line and column stand outside the interned part, so a parsed op interns nothing for it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Loc {
    origin: Origin,
    line: u32,
    column: u32,
}

#[derive(Clone, Copy, Debug)]
struct Origin(&'static LocKind);

identity_by_address!(Origin);

#[derive(PartialEq, Eq, Hash, Debug)]
pub enum LocKind {
    Unknown,
    /// Starts at the location's own line and column, and may run to `end`.
    File {
        file: Name,
        end: Option<(u32, u32)>,
    },
    Named {
        name: Name,
        child: Loc,
    },
    CallSite {
        callee: Loc,
        caller: Loc,
    },
    Fused {
        parts: Box<[Loc]>,
        metadata: Option<Attr>,
    },
}

static UNKNOWN: LocKind = LocKind::Unknown;

impl Loc {
    pub const UNKNOWN: Loc = Loc { origin: Origin(&UNKNOWN), line: 0, column: 0 };

    pub fn new(kind: LocKind) -> Loc {
        static ORIGINS: Interner<LocKind> = Interner::new();
        match kind {
            LocKind::Unknown => Loc::UNKNOWN,
            kind => Loc { origin: Origin(ORIGINS.intern(kind)), line: 0, column: 0 },
        }
    }

    /// Line 0, column 0 of `file`; [`Loc::at`] moves it.
    pub fn file(file: &str) -> Loc {
        Loc::new(LocKind::File { file: Name::new(file), end: None })
    }

    /// All of these locations at once. Repeated and unknown parts are dropped, and parts that are fused with the same
    /// metadata are opened up.
    pub fn fused(parts: impl IntoIterator<Item = Loc>, metadata: Option<Attr>) -> Loc {
        let mut distinct = IndexSet::<Loc, FxBuildHasher>::default();
        for part in parts {
            match part.kind() {
                LocKind::Fused { parts, metadata: inner } if *inner == metadata => distinct.extend(parts),
                LocKind::Unknown => {}
                _ => distinct.extend([part]),
            }
        }
        if distinct.is_empty() {
            distinct.insert(Loc::UNKNOWN);
        }
        match (distinct.len(), metadata) {
            (1, None) => distinct[0],
            _ => Loc::new(LocKind::Fused { parts: distinct.into_iter().collect(), metadata }),
        }
    }

    pub fn at(self, line: u32, column: u32) -> Loc {
        Loc { line, column, ..self }
    }

    pub fn kind(self) -> &'static LocKind {
        self.origin.0
    }

    /// The first file, line and column that this location mentions: where a diagnostic points.
    pub fn position(self) -> Option<(Name, u32, u32)> {
        crate::recurse(|| match self.kind() {
            LocKind::Unknown => None,
            LocKind::File { file, .. } => Some((*file, self.line, self.column)),
            LocKind::Named { child, .. } => child.position(),
            LocKind::CallSite { callee, caller } => callee.position().or_else(|| caller.position()),
            LocKind::Fused { parts, .. } => parts.iter().find_map(|part| part.position()),
        })
    }

    /// The line of [`Loc::position`], or 0.
    pub fn line(self) -> u32 {
        self.position().map_or(0, |(_, line, _)| line)
    }
}

impl Default for Loc {
    fn default() -> Loc {
        Loc::UNKNOWN
    }
}

impl fmt::Display for Loc {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "loc({})", crate::syntax::Printer::render(|printer| printer.location(*self)))
    }
}
