//! Builtin types.

use smallvec::SmallVec;

use super::{MAX_REMEMBERED_LENGTH, Parser};
use crate::types::{FloatKind, MAX_INT_WIDTH, Signedness};
use crate::{Attr, AttrKind, DYNAMIC, Result, Type, TypeKind, bail, ensure};

type Shape = SmallVec<[i64; 6]>;

/// Splits `i8`, `si8` or `ui8`.
fn int_keyword(word: &str) -> Option<(Signedness, &str)> {
    let (signedness, digits) = match word.as_bytes() {
        [b'i', ..] => (Signedness::Signless, &word[1..]),
        [b's', b'i', ..] => (Signedness::Signed, &word[2..]),
        [b'u', b'i', ..] => (Signedness::Unsigned, &word[2..]),
        _ => return None,
    };
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some((signedness, digits))
}

fn is_dialect_type(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Dialect { .. } | TypeKind::Opaque(_))
}

impl<'a> Parser<'a> {
    pub(crate) fn at_type(&self) -> bool {
        let word = self.peek_keyword();
        matches!(self.byte(0), b'(' | b'!')
            || matches!(word, "index" | "none" | "tensor" | "memref" | "vector" | "complex" | "tuple")
            || int_keyword(word).is_some()
            || FloatKind::from_name(word).is_some()
    }

    pub fn ty(&mut self) -> Result<Type> {
        let word = self.peek_keyword();
        let simple = match word {
            "f32" => Type::f32(),
            "index" => Type::index(),
            "none" => Type::none(),
            "tensor" => return self.bracketed_type(word, Parser::tensor),
            "memref" => return self.bracketed_type(word, Parser::memref),
            "vector" => return self.bracketed_type(word, Parser::vector),
            "complex" => return self.bracketed_type(word, Parser::complex),
            "tuple" => return self.bracketed_type(word, Parser::tuple),
            "" if self.at("!") => return self.dialect_type(),
            "" if self.at("(") => return self.function_type(),
            _ => match (FloatKind::from_name(word), int_keyword(word)) {
                (Some(kind), _) => Type::float(kind),
                (_, Some((signedness, digits))) => match (digits.parse(), signedness) {
                    (Ok(width @ ..=MAX_INT_WIDTH), Signedness::Signless) => Type::int(width),
                    (Ok(width @ ..=MAX_INT_WIDTH), _) => Type::new(TypeKind::Int { width, signedness }),
                    _ => bail!(self.loc(), "integer bitwidth is limited to {MAX_INT_WIDTH} bits"),
                },
                _ => return Err(self.expected("non-function type")),
            },
        };
        self.advance(word.len());
        Ok(simple)
    }

    /// Reads one type or more.
    pub fn types(&mut self) -> Result<Vec<Type>> {
        self.list(Parser::ty)
    }

    /// Reads `: type`.
    pub fn colon_type(&mut self) -> Result<Type> {
        self.expect(":")?;
        self.ty()
    }

    /// Reads what follows an arrow: one type, or a list in parentheses.
    pub fn result_types(&mut self) -> Result<Vec<Type>> {
        if self.at("(") { self.list_in("(", ")", Parser::ty) } else { Ok(vec![self.ty()?]) }
    }

    /// Reads `-> types`, if an arrow is next.
    pub fn optional_arrow_types(&mut self) -> Result<Vec<Type>> {
        Ok(self.after("->", Parser::result_types)?.unwrap_or_default())
    }

    /// Reads `(inputs) -> results`.
    pub fn signature(&mut self) -> Result<(Vec<Type>, Vec<Type>)> {
        let inputs = self.list_in("(", ")", Parser::ty)?;
        self.expect("->")?;
        Ok((inputs, self.result_types()?))
    }

    fn function_type(&mut self) -> Result<Type> {
        self.nested(Parser::signature).map(|(inputs, results)| Type::function(inputs, results))
    }

    /// The text from here to the matching `>`, if it is short and means the same wherever it stands.
    fn self_contained_text(&self) -> Option<&'a str> {
        let mut depth = 0;
        for (index, &byte) in self.rest().iter().take(MAX_REMEMBERED_LENGTH).enumerate() {
            match byte {
                b'<' => depth += 1,
                b'>' if depth <= 1 => return Some(self.peek(index + 1)),
                b'>' => depth -= 1,
                b'\n' | b'\r' | b'"' | b'/' | b'(' | b'!' => break,
                _ => {}
            }
        }
        None
    }

    fn bracketed_type(&mut self, keyword: &str, content: fn(&mut Self) -> Result<Type>) -> Result<Type> {
        // Most types end at the first `>`, which is quicker to find than the matching one.
        let short = memchr::memchr(b'>', self.rest()).map(|end| self.peek(end + 1));
        let known = |text: Option<&'a str>| text.and_then(|text| Some((text.len(), *self.known_types.get(text)?)));
        let short = short.filter(|text| text.len() <= MAX_REMEMBERED_LENGTH);
        if !self.is_defining_alias
            && let Some((length, ty)) = known(short).or_else(|| known(self.self_contained_text()))
        {
            self.advance(length);
            return Ok(ty);
        }
        let text = self.self_contained_text();
        self.advance(keyword.len());
        let ty = self.nested(|parser| parser.enclosed("<", ">", content))?;
        self.known_types.extend(text.map(|text| (text, ty)));
        Ok(ty)
    }

    /// Reads a decimal size, even if it runs into what looks like a keyword or a hexadecimal number.
    fn size(&mut self) -> Result<i64> {
        let loc = self.loc();
        match self.take(self.run(0, |byte| byte.is_ascii_digit())).parse() {
            Ok(size) => Ok(size),
            Err(_) => bail!(loc, "invalid dimension"),
        }
    }

    fn times(&mut self) -> Result {
        if self.byte(0) != b'x' {
            return Err(self.expected("'x' in dimension list"));
        }
        self.advance(1);
        Ok(())
    }

    /// Reads `4x?x`, or gives `None` for `*x`.
    fn shape(&mut self) -> Result<Option<Shape>> {
        if self.eat("*") {
            return self.times().map(|()| None);
        }
        let mut shape = Shape::new();
        while self.at("?") || self.byte(0).is_ascii_digit() {
            shape.push(if self.eat("?") { DYNAMIC } else { self.size()? });
            self.times()?;
        }
        Ok(Some(shape))
    }

    fn element_type(&mut self, container: &str, valid: fn(Type) -> bool) -> Result<Type> {
        let loc = self.loc();
        let element = self.ty()?;
        ensure!(element.is_scalar() || valid(element), loc, "invalid {container} element type: '{element}'");
        Ok(element)
    }

    fn tensor(&mut self) -> Result<Type> {
        let shape = self.shape()?;
        let element = self.element_type("tensor", |ty| ty.is_complex() || ty.is_vector() || is_dialect_type(ty))?;
        match (shape, self.after(",", Parser::attr)?) {
            (Some(shape), encoding) => Ok(Type::tensor_with(&shape, element, encoding)),
            (None, None) => Ok(Type::unranked_tensor(element)),
            (None, Some(_)) => Err(self.error("cannot apply encoding to unranked tensor")),
        }
    }

    fn memref(&mut self) -> Result<Type> {
        let loc = self.loc();
        let shape = self.shape()?;
        let valid = |ty: Type| ty.is_complex() || ty.is_vector() || ty.is_memref() || is_dialect_type(ty);
        let element = self.element_type("memref", valid)?;
        let (mut layout, mut space) = (None, None::<Attr>);
        while self.eat(",") {
            let attr = self.attr()?;
            let rank = match attr.kind() {
                AttrKind::Map(map) => map.dims(),
                AttrKind::Strided { strides, .. } => strides.len(),
                kind => {
                    use AttrKind::{Dialect, Dict, Int, Opaque, String};
                    let supported =
                        matches!(kind, Int { .. } | String { .. } | Dict(_) | Dialect { .. } | Opaque { .. });
                    ensure!(supported, loc, "unsupported memory space Attribute");
                    ensure!(space.replace(attr).is_none(), loc, "multiple memory spaces specified in memref type");
                    continue;
                }
            };
            let Some(shape) = &shape else { bail!(loc, "cannot have affine map for unranked memref type") };
            ensure!(space.is_none(), loc, "expected memory space to be last in memref type");
            ensure!(rank == shape.len(), loc, "memref layout has rank {rank}, but the type has rank {}", shape.len());
            layout = Some(attr);
        }
        Ok(match shape {
            Some(shape) => Type::memref_with(&shape, element, layout, space),
            None => Type::unranked_memref(element, space),
        })
    }

    fn vector(&mut self) -> Result<Type> {
        let (mut shape, mut scalable) = (Shape::new(), SmallVec::<[bool; 8]>::new());
        while self.at("[") || self.byte(0).is_ascii_digit() {
            let loc = self.loc();
            scalable.push(self.at("["));
            let size = if self.at("[") { self.enclosed("[", "]", Parser::size)? } else { self.size()? };
            ensure!(size > 0, loc, "vector types must have positive constant sizes");
            shape.push(size);
            self.times()?;
        }
        Ok(Type::scalable_vector(&shape, &scalable, self.element_type("vector", is_dialect_type)?))
    }

    fn complex(&mut self) -> Result<Type> {
        let loc = self.loc();
        let part = self.ty()?;
        ensure!(part.is_int_or_float(), loc, "invalid element type for complex");
        Ok(Type::complex(part))
    }

    fn tuple(&mut self) -> Result<Type> {
        Ok(Type::tuple(if self.at(">") { Vec::new() } else { self.types()? }))
    }
}
