//! Writing text. [`Printer`] writes types, attributes and locations into a buffer.

mod aliases;
mod attributes;
mod custom;
mod elements;
mod file;
mod metadata;
mod names;
mod ops;
mod parts;
mod steady;
mod types;

pub use file::{Excerpts, print, print_in_pieces};
pub use ops::{OpPrinter, PrintOptions, RegionStyle};
pub use steady::{Line, SteadyPrinter};

use std::fmt::{self, Write};

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use self::aliases::Aliases;
use crate::attributes::Resource;
use crate::syntax::{is_keyword_char, is_keyword_start};
use crate::{DYNAMIC, Type};

#[derive(Default)]
pub struct Printer {
    out: String,
    /// Whether a space is owed to whatever is written next.
    space_owed: bool,
    /// `None` writes everything in place.
    aliases: Option<Aliases>,
    /// Distinct attributes and resources, in the order of their first use.
    distinct: IndexSet<u64, FxBuildHasher>,
    resources: IndexSet<Resource, FxBuildHasher>,
    /// The text of floats and shaped types that were written before.
    known_floats: FxHashMap<(u128, Type), String>,
    known_types: FxHashMap<Type, Box<str>>,
}

/// The combinators that [`Printer`] and the op printer share; each hands its own type to the closure.
macro_rules! combinators {
    () => {
        /// Writes items with commas between them.
        pub fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
            for (index, item) in items.into_iter().enumerate() {
                if index > 0 {
                    self.text(", ");
                }
                write(self, item);
            }
        }

        pub fn list_in<T>(
            &mut self,
            open: &str,
            items: impl IntoIterator<Item = T>,
            close: &str,
            write: impl FnMut(&mut Self, T),
        ) {
            self.text(open);
            self.list(items, write);
            self.text(close);
        }
    };
}

impl OpPrinter<'_> {
    combinators!();
}

impl Printer {
    combinators!();

    /// The text that `write` writes, without aliases.
    pub fn render(write: impl FnOnce(&mut Printer)) -> String {
        let mut printer = Printer::default();
        write(&mut printer);
        printer.out
    }

    /// The buffer, with any space that is owed paid.
    #[inline]
    fn buffer(&mut self) -> &mut String {
        if std::mem::take(&mut self.space_owed) {
            self.out.push(' ');
        }
        &mut self.out
    }

    /// Asks for one space, which is written only if more text follows.
    pub fn space(&mut self) {
        self.space_owed = true;
    }

    /// Writes `text`. A space at its start serves as the one that is owed.
    #[inline]
    pub fn text(&mut self, text: &str) {
        match text.as_bytes().first() {
            None => {}
            Some(b' ') => {
                self.space_owed = false;
                self.out.push_str(text);
            }
            Some(_) => self.buffer().push_str(text),
        }
    }

    pub fn display(&mut self, value: impl fmt::Display) {
        // Writing to a string cannot fail.
        let _ = write!(self.buffer(), "{value}");
    }

    pub fn int(&mut self, value: impl itoa::Integer) {
        self.buffer().push_str(itoa::Buffer::new().format(value));
    }

    /// Writes `[1, 2]`.
    pub fn ints(&mut self, values: &[i64]) {
        self.list_in("[", values, "]", |printer, &value| printer.int(value));
    }

    /// Writes a number, or `?`.
    pub fn size(&mut self, size: i64) {
        if size == DYNAMIC { self.text("?") } else { self.int(size) }
    }

    /// Writes a quoted string.
    pub fn string(&mut self, bytes: impl AsRef<[u8]>) {
        self.text("\"");
        for &byte in bytes.as_ref() {
            match byte {
                b'\\' => self.out.push_str("\\\\"),
                b' '..=b'~' if byte != b'"' => self.out.push(byte.into()),
                _ => self.display(format_args!("\\{byte:02X}")),
            }
        }
        self.text("\"");
    }

    /// Writes a name, in quotes unless it is a keyword.
    pub fn keyword_or_string(&mut self, name: &str) {
        let bare = name.bytes().next().is_some_and(is_keyword_start) && name.bytes().all(is_keyword_char);
        if bare { self.text(name) } else { self.string(name) }
    }

    /// Writes `@name`.
    pub fn symbol_name(&mut self, name: &str) {
        self.text("@");
        self.keyword_or_string(name);
    }
}
