//! Dense constants of integers, floats and complex numbers, stored as raw bytes.

use num_bigint::{BigInt, Sign};

use crate::{Attr, AttrKind, Type};

/// The elements in row-major order, each in whole little-endian bytes with its spare bits clear.
/// If all are equal only one is stored. As an attribute, a complex element is an array of its two parts.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Dense {
    ty: Type,
    bytes: Box<[u8]>,
}

impl Dense {
    /// The bytes that one element takes, if a dense constant can hold it.
    pub(crate) fn element_size(element: Type) -> Option<usize> {
        match element.complex_part() {
            Some(part) => Dense::element_size(part).map(|size| 2 * size),
            None => element.storage_width().map(|width| width.div_ceil(8).max(1) as usize),
        }
    }

    /// Appends the stored form of a scalar or complex attribute.
    pub(crate) fn push_element(bytes: &mut Vec<u8>, element: Attr) {
        let width = element.ty().and_then(Type::storage_width).unwrap_or(0);
        let end = bytes.len() + width.div_ceil(8).max(1) as usize;
        let negative = match element.kind() {
            AttrKind::Int { value, .. } => {
                bytes.extend(value.to_le_bytes());
                *value < 0
            }
            AttrKind::BigInt { value, .. } => {
                bytes.extend(value.to_signed_bytes_le());
                value.sign() == Sign::Minus
            }
            AttrKind::Float { bits, .. } => {
                bytes.extend(bits.to_le_bytes());
                false
            }
            _ => return element.as_array().into_iter().flatten().for_each(|&part| Dense::push_element(bytes, part)),
        };
        bytes.resize(end, if negative { 0xFF } else { 0 });
        if !width.is_multiple_of(8) {
            bytes[end - 1] &= (1 << (width % 8)) - 1;
        }
    }

    pub fn ty(&self) -> Type {
        self.ty
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn stride(&self) -> usize {
        Dense::element_size(self.ty.element()).unwrap_or(1)
    }

    pub fn is_splat(&self) -> bool {
        self.bytes.len() == self.stride()
    }

    /// The number of elements, which for a splat may be far more than is stored.
    pub fn len(&self) -> usize {
        self.ty.element_count().map_or(usize::MAX, |count| count as usize)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn splat_value(&self) -> Option<Attr> {
        self.is_splat().then(|| decode(&self.bytes, self.ty.element()))
    }

    pub fn get(&self, index: usize) -> Option<Attr> {
        let stored = self.bytes.chunks_exact(self.stride()).nth(if self.is_splat() { 0 } else { index })?;
        (index < self.len()).then(|| decode(stored, self.ty.element()))
    }

    pub fn elements(&self) -> impl Iterator<Item = Attr> {
        (0..self.len()).map_while(|index| self.get(index))
    }

    /// The same elements under another type with as many, of the same width.
    pub fn reshaped(&self, ty: Type) -> Attr {
        Attr::dense_bytes(ty, self.bytes.to_vec())
    }
}

fn decode(bytes: &[u8], ty: Type) -> Attr {
    if let Some(part) = ty.complex_part() {
        return Attr::array(bytes.chunks(bytes.len() / 2).map(|half| decode(half, part)));
    }
    let low = bytes.iter().take(16).rev().fold(0u128, |value, &byte| value << 8 | u128::from(byte));
    match bytes.len() {
        _ if ty.is_float() => Attr::float_bits(low, ty),
        ..=8 => Attr::int(low as i64, ty),
        _ => Attr::big_int(BigInt::from_bytes_le(Sign::Plus, bytes), ty),
    }
}

impl Attr {
    /// A dense constant from all its elements, or from one that they all equal.
    pub fn dense(ty: Type, elements: impl IntoIterator<Item = Attr>) -> Attr {
        let mut bytes = Vec::new();
        elements.into_iter().for_each(|element| Dense::push_element(&mut bytes, element));
        Attr::dense_bytes(ty, bytes)
    }

    pub fn splat(ty: Type, element: Attr) -> Attr {
        Attr::dense(ty, [element])
    }

    /// A dense constant from the stored form of its elements.
    pub(crate) fn dense_bytes(ty: Type, mut bytes: Vec<u8>) -> Attr {
        let size = Dense::element_size(ty.element()).unwrap_or(1);
        if bytes.len() > size && bytes[size..] == bytes[..bytes.len() - size] {
            bytes.truncate(size);
        }
        Attr::new(AttrKind::Dense(Dense { ty, bytes: bytes.into() }))
    }

    /// The one value of a splat.
    pub fn as_splat(self) -> Option<Attr> {
        self.as_dense()?.splat_value()
    }

    /// The one value of a splat; any other attribute itself.
    pub fn splat_or_self(self) -> Attr {
        self.as_splat().unwrap_or(self)
    }
}
