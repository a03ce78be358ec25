//! The lexer: white space, punctuation, keywords, names and strings.

use std::borrow::Cow;

use super::Parser;
use crate::syntax::{is_keyword_char, is_keyword_start, is_suffix_char};
use crate::{Name, Result};

impl<'a> Parser<'a> {
    pub(super) fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.cursor.offset..]
    }

    /// The byte that lies `ahead` bytes into the next token, or 0 past the end.
    #[inline]
    pub(super) fn byte(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.cursor.offset + ahead).copied().unwrap_or(0)
    }

    pub(super) fn column(&self) -> u32 {
        (self.cursor.offset - self.cursor.line_start + 1) as u32
    }

    pub(crate) fn at_end(&self) -> bool {
        self.cursor.offset == self.text.len()
    }

    /// Moves past a token of `length` bytes on one line, and past the white space and comments after it.
    #[inline]
    pub(super) fn advance(&mut self, length: usize) {
        self.cursor.offset += length;
        self.cursor.previous_end = (self.cursor.line, self.column());
        let bytes = self.text.as_bytes();
        let mut offset = self.cursor.offset;
        while let Some(&byte) = bytes.get(offset).filter(|&&byte| byte <= b'/') {
            match byte {
                b' ' | b'\t' | b'\r' | 0 => offset += 1,
                b'\n' => {
                    offset += 1;
                    self.cursor.line = self.cursor.line.saturating_add(1);
                    self.cursor.line_start = offset;
                }
                b'/' if bytes.get(offset + 1) == Some(&b'/') => {
                    offset = memchr::memchr2(b'\n', b'\r', &bytes[offset..]).map_or(bytes.len(), |end| offset + end);
                }
                _ => break,
            }
        }
        self.cursor.offset = offset;
    }

    /// Like [`Parser::advance`], for text that may span lines.
    pub(super) fn advance_lines(&mut self, length: usize) {
        for newline in memchr::memchr_iter(b'\n', &self.rest()[..length]) {
            self.cursor.line = self.cursor.line.saturating_add(1);
            self.cursor.line_start = self.cursor.offset + newline + 1;
        }
        self.advance(length);
    }

    /// The next `length` bytes, which must end at a character's end.
    pub(super) fn peek(&self, length: usize) -> &'a str {
        &self.text[self.cursor.offset..self.cursor.offset + length]
    }

    pub(super) fn take(&mut self, length: usize) -> &'a str {
        let token = self.peek(length);
        self.advance(length);
        token
    }

    /// Where the run of matching bytes that starts `from` bytes ahead ends.
    #[inline]
    pub(super) fn run(&self, from: usize, matches: impl Fn(u8) -> bool) -> usize {
        let rest = self.rest().get(from..).unwrap_or_default();
        from + rest.iter().position(|&byte| !matches(byte)).unwrap_or(rest.len())
    }

    /// Whether this punctuation, or this whole keyword, is next.
    #[inline]
    pub fn at(&self, token: &str) -> bool {
        let first = token.as_bytes().first().copied().unwrap_or(0);
        self.byte(0) == first
            && token.bytes().enumerate().skip(1).all(|(ahead, byte)| self.byte(ahead) == byte)
            && !(is_keyword_start(first) && is_keyword_char(self.byte(token.len())))
    }

    /// Reads `token` if it is next.
    #[inline]
    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.at(token);
        if found {
            self.advance(token.len());
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, token: &str) -> Result {
        if self.eat(token) { Ok(()) } else { Err(self.missing(token)) }
    }

    #[cold]
    fn missing(&self, token: &str) -> crate::Diagnostic {
        match token.bytes().next().is_some_and(is_keyword_start) {
            true => self.error(format!("expected '{token}'")),
            false => self.expected(format_args!("'{token}'")),
        }
    }

    /// Whether `first` is next, and `second` after it.
    pub fn at_both(&mut self, first: &str, second: &str) -> bool {
        let start = self.cursor;
        let found = self.eat(first) && self.at(second);
        self.cursor = start;
        found
    }

    /// The next token if it is a keyword, and otherwise nothing.
    pub fn peek_keyword(&self) -> &'a str {
        if is_keyword_start(self.byte(0)) { self.peek(self.run(1, is_keyword_char)) } else { "" }
    }

    pub fn keyword(&mut self) -> Result<&'a str> {
        match self.peek_keyword().len() {
            0 => Err(self.error("expected valid keyword")),
            length => Ok(self.take(length)),
        }
    }

    pub fn keyword_or_string(&mut self) -> Result<Name> {
        if self.at("\"") { self.name_string() } else { self.keyword().map(Name::new) }
    }

    /// The next token, which starts with one of `%`, `^`, `#` and `!`.
    pub(super) fn peek_prefixed(&self) -> Result<&'a str> {
        match self.byte(1) {
            b'0'..=b'9' => Ok(self.peek(self.run(1, |byte| byte.is_ascii_digit()))),
            byte if is_suffix_char(byte) => Ok(self.peek(self.run(1, is_suffix_char))),
            _ => Err(self.error(format!("expected a name after '{}'", self.byte(0) as char))),
        }
    }

    /// Reads `@name` or `@"name"`.
    pub fn symbol_name(&mut self) -> Result<Name> {
        if !self.at("@") || !(is_keyword_start(self.byte(1)) || self.byte(1) == b'"') {
            return Err(self.error("expected valid '@'-identifier for symbol name"));
        }
        self.cursor.offset += 1;
        self.keyword_or_string()
    }

    /// The length, quotes included, of the string that starts `from` bytes ahead.
    pub(super) fn string_length(&self, from: usize) -> Result<usize> {
        let bytes = &self.rest()[from..];
        let mut length = 1;
        loop {
            let found = bytes.get(length..).and_then(|rest| memchr::memchr3(b'"', b'\\', b'\n', rest));
            match found.map(|skipped| (length + skipped, bytes[length + skipped])) {
                Some((end, b'"')) => return Ok(end + 1),
                Some((escape, b'\\')) => length = escape + 2,
                _ => return Err(self.error("expected '\"' in string literal")),
            }
        }
    }

    /// Reads a quoted string, which may hold any bytes.
    pub fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        if !self.at("\"") {
            return Err(self.error("expected string"));
        }
        let length = self.string_length(0)?;
        let quoted = &self.rest()[1..length - 1];
        let bytes = match memchr::memchr(b'\\', quoted) {
            None => Cow::Borrowed(quoted),
            Some(_) => Cow::Owned(unescape(quoted).ok_or_else(|| self.error("unknown escape in string literal"))?),
        };
        self.advance(length);
        Ok(bytes)
    }

    /// Reads a quoted string that names something.
    pub(crate) fn name_string(&mut self) -> Result<Name> {
        let loc = self.loc();
        match str::from_utf8(&self.string()?) {
            Ok(text) => Ok(Name::new(text)),
            Err(_) => Err(crate::Diagnostic::unsupported(loc, "a name that is not UTF-8")),
        }
    }
}

fn unescape(quoted: &[u8]) -> Option<Vec<u8>> {
    let mut input = quoted.iter().copied();
    let mut bytes = Vec::with_capacity(quoted.len());
    let digit = |byte: u8| (byte as char).to_digit(16).map(|digit| digit as u8);
    while let Some(byte) = input.next() {
        bytes.push(match byte {
            b'\\' => match input.next()? {
                b'n' => b'\n',
                b't' => b'\t',
                plain @ (b'"' | b'\\') => plain,
                high => digit(high)? << 4 | digit(input.next()?)?,
            },
            _ => byte,
        });
    }
    Some(bytes)
}
