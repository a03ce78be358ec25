//! MLIR's text syntax: [`parse`] and [`print()`], in the generic form and in each op's custom form.
//!
//! # Formats
//!
//! One format string drives both the parser and the printer of an op. It is a template of the text after the op's name:
//!
//! ```text
//! " $lhs, $rhs {?overflow$overflow_flags?} attrs : type($result)"
//! ```
//!
//! | Part | Meaning |
//! |---|---|
//! | a space | One space, if any text follows; so an absent part leaves no gap |
//! | `~` | A space that is always written |
//! | `$field`, `${field}` | Operands, an attribute in its codec's short form, regions or successors |
//! | `type($field)`, `type(operands)`, `type(results)` | Types, with commas between them |
//! | `fn-type($a, $b)`, `fn-type(operands, results)` | `(types) -> types` |
//! | `semi-fn-type($a, $b)` | The same, or `type` alone if there are no results |
//! | `mixed($dynamic, $static)` | `[%a, 4]`; with a third field of booleans, `[%a, [4]]` |
//! | `attrs`, `keyword-attrs` | The attributes that the format does not cover, but for defaults: `{…}`, `attributes {…}` |
//! | `{? … ?}`, `{? … \| … ?}` | An optional group, and what stands in its place if it is absent |
//! | `{* … *}` | An optional group that may change places with the like groups next to it |
//! | `@name($a, $b)` | The op's [`Hook`] of that name, which covers those fields |
//! | anything else | A keyword or punctuation; in backquotes if it would mean something above |
//!
//! A group is read if its first part is next in the input. It is written if any field in it is present, not empty and
//! not at its default. A flag in a group has no text of its own: the group sets it.
//!
//! Types that the format leaves out follow from the fields' rules, or from the op's `infer`. A `$region` of an op that
//! declares a terminator gets one if it lacks it, and is written without it if it says nothing.

mod format;
pub mod function;
mod parser;
mod printer;
mod upstream;

pub use format::Format;
pub use parser::{AffineOperands, Argument, Draft, MAX_NESTING, MixedList, OpParser, Operand, Parser};
pub use parser::{ParseOptions, Source, parse, parse_attribute, parse_type, skim};
pub use printer::{
    Excerpts, Line, OpPrinter, PrintOptions, Printer, RegionStyle, SteadyPrinter, print, print_in_pieces,
};

use crate::{Ir, OpId, Result};

/// The key under which an unregistered op keeps its `<…>` properties. No attribute in the text can have it.
pub const PROPERTIES: &str = "";

/// An entry of a file's `external_resources`: data for other tools, which is written out again as it was read.
#[derive(Clone, Copy)]
pub(crate) struct ExternalResource {
    group: crate::Name,
    key: crate::Name,
    value: crate::Attr,
}

/// Hand-written syntax for the part of a format that says `@name`.
pub struct Hook {
    pub name: &'static str,
    pub parse: fn(&mut OpParser, &mut Draft) -> Result,
    pub print: fn(&mut OpPrinter, OpId),
}

/// What the op's results are called in custom syntax, in place of numbers. Without this, an op with several result
/// fields calls them by their keys.
pub enum ResultNames {
    /// One name for each result field.
    Fields(&'static [&'static str]),
    /// A name for the first result, or nothing.
    Computed(fn(&Ir, OpId) -> String),
}

/// What the argument at this position of the op's entry blocks is called, in place of `arg0`.
pub struct ArgumentNames(pub fn(&Ir, OpId, usize) -> Option<&'static str>);

/// The dialect whose ops need no prefix directly inside this op.
pub struct DefaultDialect(pub &'static str);

fn default_dialect(def: &crate::OpDef) -> &'static str {
    def.interface::<DefaultDialect>().map_or("", |dialect| dialect.0)
}

const KEYWORD_START: u8 = 1;
const KEYWORD_CHAR: u8 = 2;
const SUFFIX_CHAR: u8 = 4;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < classes.len() {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => KEYWORD_START | KEYWORD_CHAR | SUFFIX_CHAR,
            b'0'..=b'9' | b'$' | b'.' => KEYWORD_CHAR | SUFFIX_CHAR,
            b'-' => SUFFIX_CHAR,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline]
fn is_keyword_start(byte: u8) -> bool {
    CLASSES[usize::from(byte)] & KEYWORD_START != 0
}

#[inline]
fn is_keyword_char(byte: u8) -> bool {
    CLASSES[usize::from(byte)] & KEYWORD_CHAR != 0
}

/// Whether `byte` may be in the name of a value, block or alias.
#[inline]
fn is_suffix_char(byte: u8) -> bool {
    CLASSES[usize::from(byte)] & SUFFIX_CHAR != 0
}
