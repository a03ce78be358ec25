//! Reading text. [`Parser`] reads tokens, types and attributes straight from the bytes, as its caller asks for them:
//! what `4x?xf32` means depends on where it stands, so there is no token stream.

mod affine;
mod attributes;
mod custom;
mod dialect;
mod draft;
mod elements;
mod locations;
mod metadata;
mod numbers;
mod operands;
mod ops;
mod scopes;
mod skim;
mod tokens;
mod types;

pub use draft::Draft;
pub use operands::{AffineOperands, Argument, MixedList, Operand};
pub use ops::{OpParser, ParseOptions, parse};
pub use skim::skim;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::attributes::Resource;
use crate::{Attr, Diagnostic, Dict, Loc, Name, Result, Type};

/// How deep regions, types, attributes and affine expressions may nest.
pub const MAX_NESTING: usize = 4096;

/// Longer types and dictionaries are rare enough to parse each time.
const MAX_REMEMBERED_LENGTH: usize = 256;

/// Text to read, and where it stands in its file.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub first_line: u32,
}

/// A place in the text, always at the start of a token.
#[derive(Clone, Copy)]
struct Cursor {
    offset: usize,
    line: u32,
    line_start: usize,
    /// The line and column just after the token before: where a missing token is reported.
    previous_end: (u32, u32),
}

/// What `#name = …` or `!name = …` defined. A type is held as a type attribute.
#[derive(Clone, Copy)]
struct Alias {
    value: Attr,
    depth: usize,
    /// The length of the definition with all the aliases in it written out.
    size: usize,
}

pub struct Parser<'a> {
    text: &'a str,
    cursor: Cursor,
    file: Loc,
    registry: crate::Registry,
    allow_unregistered: bool,
    depth: usize,
    /// The greatest depth, and the size of the aliases used, since the current alias definition began.
    deepest: usize,
    expanded: usize,
    /// Remembered types and dictionaries would hide the aliases in them from those two counts.
    is_defining_alias: bool,
    /// By name, with its `#` or `!`.
    aliases: FxHashMap<&'a str, Alias>,
    distinct: FxHashMap<u64, Attr>,
    resources: IndexMap<Name, Resource, FxBuildHasher>,
    external_resources: Vec<super::ExternalResource>,
    /// Shaped types by their text, which spares most of a file's types from being parsed and interned again.
    known_types: FxHashMap<&'a str, Type>,
    known_dicts: FxHashMap<&'a str, Dict>,
}

impl<'a> Parser<'a> {
    fn new(registry: &crate::Registry, source: Source<'a>, allow_unregistered: bool) -> Parser<'a> {
        let mut parser = Parser {
            text: source.text,
            cursor: Cursor { offset: 0, line: source.first_line, line_start: 0, previous_end: (0, 0) },
            file: Loc::file(source.name),
            registry: registry.clone(),
            allow_unregistered,
            depth: 0,
            deepest: 0,
            expanded: 0,
            is_defining_alias: false,
            aliases: FxHashMap::default(),
            distinct: FxHashMap::default(),
            resources: IndexMap::default(),
            external_resources: Vec::new(),
            known_types: FxHashMap::default(),
            known_dicts: FxHashMap::default(),
        };
        parser.advance(0);
        parser.cursor.previous_end = (parser.cursor.line, parser.column());
        parser
    }

    /// Where the next token starts, or where the last one ended if there is no next.
    pub fn loc(&self) -> Loc {
        let (line, column) = if self.at_end() { self.cursor.previous_end } else { (self.cursor.line, self.column()) };
        self.file.at(line, column)
    }

    /// An error at the next token.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.loc(), message)
    }

    /// An error that says `expected {what}`, just after the last token.
    pub fn expected(&self, what: impl std::fmt::Display) -> Diagnostic {
        let (line, column) = self.cursor.previous_end;
        Diagnostic::error(self.file.at(line, column), format!("expected {what}"))
    }

    fn reach_depth(&mut self, depth: usize) -> Result {
        self.deepest = self.deepest.max(depth);
        crate::ensure!(depth <= MAX_NESTING, self.loc(), "nesting is deeper than the limit of {MAX_NESTING} levels");
        Ok(())
    }

    /// Reads something that may hold more of its own kind.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.reach_depth(self.depth + 1)?;
        self.depth += 1;
        let result = crate::recurse(|| read(self));
        self.depth -= 1;
        result
    }
}

/// The combinators that [`Parser`] and the op parser share; each hands its own type to the closure.
macro_rules! combinators {
    () => {
        /// Reads `open`, the content, and `close`.
        pub fn enclosed<T>(&mut self, open: &str, close: &str, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
            self.expect(open)?;
            let content = read(self)?;
            self.expect(close)?;
            Ok(content)
        }

        /// Reads one item or more, with commas between them.
        pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
            let mut items = Vec::with_capacity(4);
            items.push(read(self)?);
            while self.eat(",") {
                items.push(read(self)?);
            }
            Ok(items)
        }

        /// Reads a list, which may be empty, between `open` and `close`.
        pub fn list_in<T>(
            &mut self,
            open: &str,
            close: &str,
            read: impl FnMut(&mut Self) -> Result<T>,
        ) -> Result<Vec<T>> {
            self.enclosed(open, close, |parser| if parser.at(close) { Ok(Vec::new()) } else { parser.list(read) })
        }

        /// Reads the rest if `token` is next.
        pub fn after<T>(&mut self, token: &str, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
            self.eat(token).then(|| read(self)).transpose()
        }
    };
}

impl Parser<'_> {
    combinators!();
}

impl OpParser<'_> {
    combinators!();
}

fn parse_all<'a, T>(registry: &crate::Registry, text: &'a str, read: fn(&mut Parser<'a>) -> Result<T>) -> Result<T> {
    let mut parser = Parser::new(registry, Source { name: "<text>", text, first_line: 1 }, true);
    let value = read(&mut parser)?;
    if parser.at_end() { Ok(value) } else { Err(parser.error("found trailing characters")) }
}

/// Reads a text that is one attribute.
pub fn parse_attribute(registry: &crate::Registry, text: &str) -> Result<Attr> {
    parse_all(registry, text, Parser::attr)
}

/// Reads a text that is one type.
pub fn parse_type(registry: &crate::Registry, text: &str) -> Result<Type> {
    parse_all(registry, text, Parser::ty)
}
