//! Builtin attributes, but for dense constants, affine structures and locations.

use std::sync::atomic::{AtomicU64, Ordering};

use super::{MAX_REMEMBERED_LENGTH, Parser};
use crate::{Attr, AttrKind, DYNAMIC, Dict, Name, Result, Type, ensure};

const KEYWORDS: [&str; 12] = [
    "true",
    "false",
    "unit",
    "dense",
    "sparse",
    "dense_resource",
    "array",
    "strided",
    "affine_map",
    "affine_set",
    "loc",
    "distinct",
];

impl Parser<'_> {
    pub(crate) fn at_attr(&self) -> bool {
        matches!(self.byte(0), b'"' | b'@' | b'#' | b'[' | b'{')
            || self.at_number()
            || self.at_type()
            || KEYWORDS.contains(&self.peek_keyword())
    }

    pub fn attr(&mut self) -> Result<Attr> {
        self.attr_with(None)
    }

    /// Reads an attribute whose type is known, and so is not written.
    pub fn attr_of_type(&mut self, ty: Type) -> Result<Attr> {
        self.attr_with(Some(ty))
    }

    /// The known type, or the one after a colon.
    pub(super) fn trailing_type(&mut self, known: Option<Type>) -> Result<Option<Type>> {
        if known.is_some() { Ok(known) } else { self.after(":", Parser::ty) }
    }

    fn attr_with(&mut self, ty: Option<Type>) -> Result<Attr> {
        match self.byte(0) {
            b'"' => {
                let bytes = self.string()?.into();
                let ty = self.trailing_type(ty)?.filter(|&ty| ty != Type::none());
                Ok(Attr::new(AttrKind::String { bytes, ty }))
            }
            b'@' => {
                let mut path = vec![self.symbol_name()?];
                while self.eat("::") {
                    path.push(self.symbol_name()?);
                }
                Ok(Attr::new(AttrKind::SymbolRef(path.into())))
            }
            b'#' => self.dialect_attr(ty),
            b'[' => self.nested(|parser| parser.list_in("[", "]", Parser::attr)).map(Attr::array),
            b'{' => self.dict().map(Attr::dict),
            _ if self.at_number() => {
                let number = self.number()?;
                let default = if number.is_float { Type::f64 } else { Type::i64 };
                let ty = self.trailing_type(ty)?.unwrap_or_else(default);
                ensure!(
                    !number.is_float || ty.is_float(),
                    self.loc(),
                    "floating point value not valid for specified type"
                );
                number.to_attr(ty)
            }
            _ => self.keyword_attr(ty),
        }
    }

    fn keyword_attr(&mut self, ty: Option<Type>) -> Result<Attr> {
        let word = self.peek_keyword();
        if !KEYWORDS.contains(&word) {
            return if self.at_type() { self.ty().map(Attr::of_type) } else { Err(self.expected("attribute value")) };
        }
        self.advance(word.len());
        match word {
            "true" | "false" => Ok(Attr::bool(word == "true")),
            "unit" => Ok(Attr::unit()),
            "dense" => self.nested(|parser| parser.dense(ty)),
            "sparse" => self.nested(|parser| parser.sparse(ty)),
            "dense_resource" => self.nested(|parser| parser.dense_resource(ty)),
            "array" => self.enclosed("<", ">", Parser::dense_array),
            "strided" => self.enclosed("<", ">", Parser::strided),
            "affine_map" => self.enclosed("<", ">", Parser::affine_map).map(Attr::map),
            "affine_set" => self.enclosed("<", ">", Parser::integer_set).map(Attr::set),
            "loc" => self.enclosed("(", ")", Parser::location).map(|loc| Attr::new(AttrKind::Loc(loc))),
            _ => self.nested(Parser::distinct),
        }
    }

    /// Reads `{name = value, flag}`.
    pub fn dict(&mut self) -> Result<Dict> {
        let near = &self.rest()[..self.rest().len().min(MAX_REMEMBERED_LENGTH)];
        let text = memchr::memchr3(b'}', b'\n', b'\r', near).map(|end| self.peek(end + 1));

        let text = text.filter(|_| !self.is_defining_alias);
        if let Some((text, &dict)) = text.and_then(|text| self.known_dicts.get_key_value(text)) {
            self.advance(text.len());
            return Ok(dict);
        }
        let (line, column) = (self.cursor.line, self.column());
        let dict = self.new_dict()?;
        let is_all_of_it = |text: &&str| self.cursor.previous_end == (line, column + text.len() as u32);
        self.known_dicts.extend(text.filter(is_all_of_it).map(|text| (text, dict)));
        Ok(dict)
    }

    fn new_dict(&mut self) -> Result<Dict> {
        let loc = self.loc();
        let entries = self.nested(|parser| parser.list_in("{", "}", Parser::dict_entry))?;
        let dict: Dict = entries.iter().copied().collect();
        if dict.entries().len() < entries.len() {
            let mut seen = rustc_hash::FxHashSet::default();
            let repeated = entries.iter().find(|(name, _)| !seen.insert(*name)).map_or("", |(name, _)| name.as_str());
            crate::bail!(loc, "duplicate key '{repeated}' in dictionary attribute");
        }
        Ok(dict)
    }

    /// Reads a dictionary, if one is next.
    pub fn optional_dict(&mut self) -> Result<Dict> {
        if self.at("{") { self.dict() } else { Ok(Dict::EMPTY) }
    }

    fn dict_entry(&mut self) -> Result<(Name, Attr)> {
        if !self.at("\"") && self.peek_keyword().is_empty() {
            return Err(self.expected("attribute name"));
        }
        let name = self.keyword_or_string()?;
        ensure!(!name.is_empty(), self.loc(), "expected valid attribute name");
        Ok((name, self.after("=", Parser::attr)?.unwrap_or_else(Attr::unit)))
    }

    fn dense_array(&mut self) -> Result<Attr> {
        let loc = self.loc();
        let element = self.ty()?;
        ensure!(element.is_int_or_float(), loc, "expected integer or float type, got: '{element}'");
        let width = element.width().unwrap_or(0);
        ensure!(width == 1 || width % 8 == 0, loc, "element type bitwidth must be a multiple of 8");
        if let Some(kind) = element.float_kind() {
            let bits = self.after(":", |parser| parser.list(|parser| parser.number()?.to_float_bits(kind)))?;
            return Ok(Attr::new(AttrKind::FloatArray { element, bits: bits.unwrap_or_default().into() }));
        }
        if width > 64 {
            return Err(crate::Diagnostic::unsupported(loc, "a dense array of integers wider than 64 bits"));
        }
        let values = self.after(":", |parser| parser.list(|parser| parser.array_int(element)))?;
        Ok(Attr::int_array(element, values.unwrap_or_default()))
    }

    fn stride(&mut self) -> Result<i64> {
        if self.eat("?") { Ok(DYNAMIC) } else { self.integer() }
    }

    fn strided(&mut self) -> Result<Attr> {
        let strides = self.list_in("[", "]", Parser::stride)?;
        let offset = self.after(",", |parser| {
            parser.expect("offset")?;
            parser.expect(":")?;
            parser.stride()
        })?;
        Ok(Attr::strided(&strides, offset.unwrap_or(0)))
    }

    fn distinct(&mut self) -> Result<Attr> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let loc = self.loc();
        let number = self.enclosed("[", "]", Parser::unsigned)?;
        let inner = self.enclosed("<", ">", |parser| if parser.at(">") { Ok(Attr::unit()) } else { parser.attr() })?;
        let fresh = || Attr::new(AttrKind::Distinct { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), inner });
        let attr = *self.distinct.entry(number).or_insert_with(fresh);
        let same = matches!(attr.kind(), AttrKind::Distinct { inner: first, .. } if *first == inner);
        ensure!(same, loc, "referenced attribute does not match previous definition");
        Ok(attr)
    }
}
