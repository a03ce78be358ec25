//! Dense, sparse and resource constants. Their type follows their elements, so each literal is skipped, and read
//! straight into its stored form once the type is known.

use super::{Cursor, Parser};
use crate::attributes::{Dense, Resource};
use crate::{Attr, AttrKind, Diagnostic, Name, Result, Type, bail, ensure};

/// Each element of a wider type would take far more memory than its text.
const MAX_ELEMENT_SIZE: usize = 1 << 10;

/// The elements read so far.
struct Elements {
    ty: Type,
    /// The stored size of an element, or `None` for strings.
    size: Option<usize>,
    bytes: Vec<u8>,
    strings: Vec<Attr>,
}

impl Elements {
    fn new(ty: Type) -> Elements {
        Elements { ty, size: Dense::element_size(ty), bytes: Vec::new(), strings: Vec::new() }
    }

    fn finish(mut self, ty: Type) -> Attr {
        if self.size.is_some() {
            return Attr::dense_bytes(ty, self.bytes);
        }
        if self.strings.windows(2).all(|pair| pair[0] == pair[1]) {
            self.strings.truncate(1);
        }
        Attr::new(AttrKind::DenseStrings { ty, values: self.strings.into() })
    }
}

const HEX_DIGITS: [u8; 256] = {
    let mut table = [0xFF; 256];
    let mut digit = 0;
    while digit < 16 {
        table[b"0123456789abcdef"[digit] as usize] = digit as u8;
        table[b"0123456789ABCDEF"[digit] as usize] = digit as u8;
        digit += 1;
    }
    table
};

pub(super) fn decode_hex(text: &[u8]) -> Option<Vec<u8>> {
    let (pairs, odd) = text.strip_prefix(b"0x")?.as_chunks::<2>();
    let mut seen = 0;
    let decode = |&[high, low]: &[u8; 2]| {
        let (high, low) = (HEX_DIGITS[usize::from(high)], HEX_DIGITS[usize::from(low)]);
        seen |= high | low;
        high << 4 | low
    };
    let bytes = pairs.iter().map(decode).collect();
    (odd.is_empty() && seen < 16).then_some(bytes)
}

impl Parser<'_> {
    /// Skips `<…>` and reads the type after it. Gives the type, and the place after it; the cursor is left past the
    /// `<`.
    fn literal_type(&mut self, known: Option<Type>) -> Result<(Type, Cursor)> {
        self.expect("<")?;
        let start = self.cursor;
        while !self.eat(">") {
            match (self.byte(0), memchr::memchr3(b'>', b'"', b'/', self.rest())) {
                (b'"', _) => self.advance(self.string_length(0)?),
                (_, Some(length @ 1..)) => self.advance_lines(length),
                _ => return Err(self.expected("'>'")),
            }
        }
        let loc = self.loc();
        let ty = known.map_or_else(|| self.colon_type(), Ok)?;
        ensure!(ty.is_shaped(), loc, "elements literal must be a shaped type");
        ensure!(ty.has_static_shape(), loc, "elements literal type must have static shape");
        if Dense::element_size(ty.element()).is_some_and(|size| size > MAX_ELEMENT_SIZE) {
            return Err(Diagnostic::unsupported(
                loc,
                format_args!("a constant with elements of type {}", ty.element()),
            ));
        }
        Ok((ty, std::mem::replace(&mut self.cursor, start)))
    }

    fn scalar_element(&mut self, ty: Type, size: usize, bytes: &mut Vec<u8>) -> Result {
        let bits = match (self.boolean(ty)?, ty.float_kind()) {
            (Some(value), _) => value.into(),
            (None, Some(kind)) => self.number()?.to_float_bits(kind)?,
            (None, None) if size <= 8 => {
                self.number()?.to_int(ty)? as u128 & ((1 << ty.storage_width().unwrap_or(0)) - 1)
            }
            (None, None) => return self.scalar(ty).map(|wide| Dense::push_element(bytes, wide)),
        };
        bytes.extend_from_slice(&bits.to_le_bytes()[..size]);
        Ok(())
    }

    fn element(&mut self, elements: &mut Elements) -> Result {
        match (elements.size, elements.ty.complex_part()) {
            (None, _) => self.string().map(|bytes| elements.strings.push(Attr::string(bytes))),
            (Some(size), None) => self.scalar_element(elements.ty, size, &mut elements.bytes),
            (Some(size), Some(part)) => self.enclosed("(", ")", |parser| {
                parser.scalar_element(part, size / 2, &mut elements.bytes)?;
                parser.expect(",")?;
                parser.scalar_element(part, size / 2, &mut elements.bytes)
            }),
        }
    }

    /// Reads an element or nested lists of them, and gives their shape, innermost size first.
    fn nested_elements(&mut self, elements: &mut Elements) -> Result<Vec<i64>> {
        if !self.eat("[") {
            return self.element(elements).map(|()| Vec::new());
        }
        self.nested(|parser| {
            let (mut shape, mut count) = (Vec::new(), 0);
            while !parser.eat("]") {
                if count > 0 {
                    parser.expect(",")?;
                }
                let inner = parser.nested_elements(elements)?;
                // `==` would call `memcmp` on two dangling pointers, which takes longer than reading the element.
                ensure!(
                    count == 0 || inner.iter().eq(&shape),
                    parser.loc(),
                    "ranks are not consistent between elements"
                );
                (shape, count) = (inner, count + 1);
            }
            shape.push(count);
            Ok(shape)
        })
    }

    /// Reads a literal and gives its shape, which is empty for a splat.
    fn literal(&mut self, elements: &mut Elements) -> Result<Vec<i64>> {
        Ok(self.nested_elements(elements)?.into_iter().rev().collect())
    }

    fn hex_literal(&mut self, ty: Type, size: usize) -> Result<Attr> {
        let loc = self.loc();
        let Some(mut bytes) = decode_hex(&self.string()?) else {
            bail!(loc, "expected string containing hex digits starting with `0x`");
        };
        let count = ty.element_count().map_or(usize::MAX, |count| count as usize);
        if ty.element().width() == Some(1) {
            let splat = matches!(bytes[..], [0 | 0xFF]);
            ensure!(splat || bytes.len() == count.div_ceil(8), loc, "elements hex data size is invalid for '{ty}'");
            bytes = (0..if splat { 1 } else { count }).map(|index| bytes[index / 8] >> (index % 8) & 1).collect();
        }
        let fits = bytes.len() == size || Some(bytes.len()) == count.checked_mul(size);
        ensure!(fits, loc, "elements hex data size is invalid for provided type: '{ty}'");
        Ok(Attr::dense_bytes(ty, bytes))
    }

    fn typed_literal(&mut self, ty: Type) -> Result<Attr> {
        let loc = self.loc();
        let mut elements = Elements::new(ty.element());
        match elements.size {
            Some(size) if self.at("\"") => return self.hex_literal(ty, size),
            _ if self.at(">") => {
                ensure!(ty.element_count() == Some(0), loc, "parsed zero elements, but type is '{ty}'")
            }
            _ => {
                let shape = self.literal(&mut elements)?;
                let fits = shape.is_empty() || shape == ty.shape();
                ensure!(fits, loc, "inferred shape of elements literal ({shape:?}) does not match type '{ty}'");
            }
        }
        Ok(elements.finish(ty))
    }

    pub(super) fn dense(&mut self, known: Option<Type>) -> Result<Attr> {
        let (ty, end) = self.literal_type(known)?;
        let attr = self.typed_literal(ty)?;
        self.expect(">")?;
        self.cursor = end;
        Ok(attr)
    }

    pub(super) fn sparse(&mut self, known: Option<Type>) -> Result<Attr> {
        let loc = self.loc();
        let (ty, end) = self.literal_type(known)?;
        let rank = ty.rank() as i64;
        let mut positions = Elements::new(Type::i64());
        let mut shape = vec![0, rank];
        if !self.at(">") {
            shape = Some(self.literal(&mut positions)?).filter(|shape| !shape.is_empty()).unwrap_or(vec![1, rank]);
            self.expect(",")?;
        }
        let fits = shape[1..] == [rank] || shape.len() == 1 && rank == 1;
        ensure!(fits, loc, "expected the indices to have one row of {rank} for each value");
        let indices = positions.finish(Type::tensor(&shape, Type::i64()));
        let coordinates = indices.as_dense().into_iter().flat_map(Dense::elements).filter_map(Attr::as_int);
        let inside = coordinates.zip(ty.shape().iter().cycle()).all(|(index, &size)| (0..size).contains(&index));
        ensure!(inside, loc, "a sparse index is not contained within the value shape");
        let values = self.typed_literal(Type::tensor(&shape[..1], ty.element()))?;
        self.expect(">")?;
        self.cursor = end;
        Ok(Attr::new(AttrKind::Sparse { ty, indices, values }))
    }

    pub(super) fn resource(&mut self, key: Name) -> Resource {
        *self.resources.entry(key).or_insert_with(|| Resource::new(key))
    }

    pub(super) fn dense_resource(&mut self, known: Option<Type>) -> Result<Attr> {
        let key = self.enclosed("<", ">", Parser::keyword_or_string)?;
        let loc = self.loc();
        let ty = known.map_or_else(|| self.colon_type(), Ok)?;
        ensure!(ty.is_shaped(), loc, "`dense_resource` expected a shaped type");
        Ok(Attr::new(AttrKind::Resource { ty, resource: self.resource(key) }))
    }
}
