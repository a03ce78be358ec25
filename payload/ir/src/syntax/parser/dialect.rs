//! What starts with `#` or `!`: aliases, and the types and attributes of dialects.

use super::{Alias, Parser};
use crate::attributes::ParametricDef;
use crate::syntax::upstream::is_upstream_dialect;
use crate::{Attr, AttrKind, Diagnostic, Result, Type, TypeKind, bail, ensure};

/// How much longer than its file an alias may be, once the aliases in it are written out.
const MAX_ALIAS_GROWTH: usize = 1 << 24;

enum Extended {
    Alias(Attr),
    Known(&'static ParametricDef, Vec<Attr>),
    Opaque(Box<str>),
}

/// Whether `dialect<body>` may be written `dialect.body`.
fn is_pretty(body: &str) -> bool {
    let rest = body.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '.' || c == '_');
    body.starts_with(|c: char| c.is_ascii_alphabetic())
        && (rest.is_empty() || rest.starts_with('<') && rest.ends_with('>'))
}

impl<'a> Parser<'a> {
    pub(super) fn dialect_type(&mut self) -> Result<Type> {
        let token = self.peek_prefixed()?;
        let has_body = self.byte(token.len()) == b'<';
        if let Some(&ty) = self.known_types.get(token).filter(|_| !has_body) {
            self.advance(token.len());
            return Ok(ty);
        }
        let ty = match self.extended(token)? {
            Extended::Alias(attr) => return Ok(attr.as_type().unwrap_or_else(Type::none)),
            Extended::Known(def, params) => Type::dialect(def, params),
            Extended::Opaque(text) => Type::new(TypeKind::Opaque(text)),
        };
        if !has_body && !matches!(ty.kind(), TypeKind::Dialect { params, .. } if !params.is_empty()) {
            self.known_types.insert(token, ty);
        }
        Ok(ty)
    }

    pub(super) fn dialect_attr(&mut self, ty: Option<Type>) -> Result<Attr> {
        Ok(match self.extended(self.peek_prefixed()?)? {
            Extended::Alias(attr) => attr,
            Extended::Known(def, params) => {
                let loc = self.loc();
                let written = self.trailing_type(ty)?.map(Attr::of_type);
                let fits = !def.typed || written.is_none_or(|ty| params.last() == Some(&ty));
                ensure!(fits, loc, "attribute type different than expected");
                Attr::dialect(def, params)
            }
            Extended::Opaque(text) => {
                Attr::new(AttrKind::Opaque { text, ty: self.trailing_type(ty)?.filter(|&ty| ty != Type::none()) })
            }
        })
    }

    fn extended(&mut self, token: &'a str) -> Result<Extended> {
        let loc = self.loc();
        let has_body = self.byte(token.len()) == b'<';
        let (is_type, name) = (token.starts_with('!'), &token[1..]);
        let (dialect, mnemonic) = name.split_once('.').unwrap_or((name, ""));
        if dialect == name && !has_body {
            let Some(&alias) = self.aliases.get(token) else { bail!(loc, "undefined symbol alias id '{name}'") };
            self.reach_depth(self.depth + alias.depth)?;
            self.expanded = self.expanded.saturating_add(alias.size);
            self.advance(token.len());
            return Ok(Extended::Alias(alias.value));
        }
        let kind = if is_type { "type" } else { "attribute" };
        if !self.registry.has_dialect(dialect) {
            if !self.allow_unregistered && !is_upstream_dialect(dialect) {
                let message = format!("`{token}` {kind} created with unregistered dialect");
                return Err(
                    Diagnostic::error(loc, message).with_help("pass --allow-unregistered-dialect to keep it as it is")
                );
            }
            self.cursor.offset += token.len();
            let body = if has_body { self.opaque_body(is_upstream_dialect(dialect))? } else { self.take(0).into() };
            let inner = body.get(1..body.len().saturating_sub(1)).unwrap_or_default();
            let pretty = mnemonic.is_empty() && is_pretty(inner);
            return Ok(Extended::Opaque(
                if pretty { format!("{dialect}.{inner}") } else { format!("{name}{body}") }.into(),
            ));
        }
        self.advance(token.len());
        let wrapped = mnemonic.is_empty() && self.eat("<");
        let long_name = wrapped.then(|| self.keyword().map(|mnemonic| format!("{dialect}.{mnemonic}"))).transpose()?;
        let name = long_name.as_deref().unwrap_or(name);
        let def = if is_type { self.registry.type_def(name) } else { self.registry.attr_def(name) };
        let Some(def) = def else { bail!(loc, "unknown {kind} `{name}` in dialect `{dialect}`") };
        let params = self.nested(def.parse)?;
        if wrapped {
            self.expect(">")?;
        }
        Ok(Extended::Known(def, params))
    }

    /// Reads `<…>` with balanced brackets. Alias definitions are not kept, so with `expand` their uses are written out.
    fn opaque_body(&mut self, expand: bool) -> Result<String> {
        let (mut closers, mut body) = (Vec::new(), String::new());
        let (mut length, mut copied) = (0, 0);
        let rest = &self.text[self.cursor.offset..];
        loop {
            length += match self.byte(length) {
                0 => return Err(self.error("unbalanced '<' character in pretty dialect name")),
                b'"' => self.string_length(length)?,
                b'-' if self.byte(length + 1) == b'>' => 2,
                b'>' if self.byte(length + 1) == b'=' && closers.last() != Some(&b'>') => 2,
                open @ (b'<' | b'[' | b'(' | b'{') => {
                    closers.push(if open == b'(' { b')' } else { open + 2 });
                    1
                }
                close @ (b'>' | b']' | b')' | b'}') => {
                    let balanced = closers.pop() == Some(close);
                    ensure!(balanced, self.loc(), "unbalanced '{}' character in pretty dialect name", close as char);
                    1
                }
                b'#' | b'!' if expand => {
                    let end = self.run(length + 1, crate::syntax::is_suffix_char);
                    if let Some(alias) = self.aliases.get(&rest[length..end]).filter(|_| self.byte(end) != b'<') {
                        ensure!(body.len() <= MAX_ALIAS_GROWTH, self.loc(), "aliases expand to too much text");
                        self.expanded = self.expanded.saturating_add(alias.size);
                        body.extend([&rest[copied..length], &alias.value.to_string()]);
                        copied = end;
                    }
                    end - length
                }
                _ => 1,
            };
            if closers.is_empty() {
                self.advance_lines(length);
                return Ok(body + &rest[copied..length]);
            }
        }
    }

    /// Reads `#name = attribute` or `!name = type`.
    pub(super) fn alias_definition(&mut self) -> Result {
        let (loc, start, name) = (self.loc(), self.cursor.offset, self.peek_prefixed()?);
        ensure!(!self.aliases.contains_key(name), loc, "redefinition of alias id '{}'", &name[1..]);
        ensure!(!name.contains('.'), loc, "names with a '.' are reserved for dialect-defined names");
        self.advance(name.len());
        self.expect("=")?;
        (self.deepest, self.expanded, self.is_defining_alias) = (0, 0, true);
        let value = if name.starts_with('!') { self.ty().map(Attr::of_type) } else { self.attr() };
        self.is_defining_alias = false;
        let value = value?;
        // Locations are written as aliases again, so they do not grow.
        let size = if value.as_loc().is_some() { 0 } else { self.expanded.saturating_add(self.cursor.offset - start) };
        ensure!(size <= self.text.len() + MAX_ALIAS_GROWTH, loc, "alias '{name}' expands to too much text");
        self.aliases.insert(name, Alias { value, depth: self.deepest, size });
        Ok(())
    }
}
