//! MLIR's text syntax.

mod format;
mod parser;
mod printer;
mod upstream;

pub use format::Format;
pub use parser::{MAX_NESTING, Parser, Source};
pub use printer::Printer;

const fn is_keyword_start(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

const fn is_keyword_char(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')
}

/// Whether `byte` may be in the name of a value, block or alias.
const fn is_suffix_char(byte: u8) -> bool {
    is_keyword_char(byte) || byte == b'-'
}
