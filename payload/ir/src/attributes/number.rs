//! Integer, boolean and float attributes.

use num_bigint::{BigInt, Sign};
use num_traits::ToPrimitive;

use crate::types::FloatKind;
use crate::{Attr, AttrKind, Type};

impl Attr {
    /// `value`, wrapped to the width of `ty`.
    pub fn int(value: i64, ty: Type) -> Attr {
        let value = match ty.width() {
            Some(0) => 0,
            Some(width @ 1..=63) if ty.is_unsigned() => value & (u64::MAX >> (64 - width)) as i64,
            Some(width @ 1..=63) => value << (64 - width) >> (64 - width),
            Some(65..) if value < 0 && ty.is_unsigned() => return Attr::big_int(value.into(), ty),
            _ => value,
        };
        Attr::new(AttrKind::Int { value, ty })
    }

    /// `value`, wrapped to the width of `ty`.
    pub fn big_int(mut value: BigInt, ty: Type) -> Attr {
        let width = u64::from(ty.storage_width().unwrap_or(64));
        let signed = width <= 64 || !ty.is_unsigned();
        let kept = width.max(64);
        if value.bits() >= kept || !signed && value.sign() == Sign::Minus {
            let modulus = BigInt::from(1) << kept;
            value &= &modulus - 1;
            if signed && value.bit(kept - 1) {
                value -= modulus;
            }
        }
        match value.to_i64() {
            Some(value) => Attr::int(value, ty),
            None => Attr::new(AttrKind::BigInt { value, ty }),
        }
    }

    pub fn index(value: i64) -> Attr {
        Attr::int(value, Type::index())
    }

    pub fn i64(value: i64) -> Attr {
        Attr::int(value, Type::i64())
    }

    pub fn i32(value: i32) -> Attr {
        Attr::int(value.into(), Type::i32())
    }

    pub fn bool(value: bool) -> Attr {
        Attr::int(value.into(), Type::i1())
    }

    /// The float of type `ty` that is nearest to `value`.
    pub fn float(value: f64, ty: Type) -> Attr {
        Attr::float_bits(ty.float_kind().unwrap_or(FloatKind::F64).encode(value), ty)
    }

    pub fn float_bits(bits: u128, ty: Type) -> Attr {
        Attr::new(AttrKind::Float { bits, ty })
    }

    /// The constant of type `ty` whose every element is `value`, for scalars and static shapes of scalars.
    pub fn number(value: i64, ty: Type) -> Option<Attr> {
        let element = ty.element();
        let scalar = match element {
            _ if element.is_float() => Attr::float(value as f64, element),
            _ if element.is_int_or_index() => Attr::int(value, element),
            _ => return None,
        };
        if ty.is_shaped() { ty.has_static_shape().then(|| Attr::splat(ty, scalar)) } else { Some(scalar) }
    }

    pub fn zero(ty: Type) -> Option<Attr> {
        Attr::number(0, ty)
    }

    /// An integer, sign-extended unless its type is unsigned: `true` is -1.
    pub fn as_int(self) -> Option<i64> {
        match self.kind() {
            AttrKind::Int { value, .. } => Some(*value),
            _ => None,
        }
    }

    /// An integer, zero-extended: `true` is 1.
    pub fn as_uint(self) -> Option<u64> {
        let value = self.as_int()?;
        match self.ty()?.storage_width()? {
            width @ 1..=64 => Some(value as u64 & u64::MAX >> (64 - width)),
            _ => value.try_into().ok(),
        }
    }

    /// An integer of any width, negative only if its type is not unsigned.
    pub fn as_big_int(self) -> Option<BigInt> {
        match self.kind() {
            AttrKind::Int { value, ty } if ty.is_unsigned() => Some((*value as u64).into()),
            AttrKind::Int { value, .. } => Some((*value).into()),
            AttrKind::BigInt { value, .. } => Some(value.clone()),
            _ => None,
        }
    }

    pub fn as_bool(self) -> Option<bool> {
        match self.kind() {
            AttrKind::Int { value, ty } if ty.is_bool() => Some(*value != 0),
            _ => None,
        }
    }

    /// A float's value: exact for every type but `f80` and `f128`.
    pub fn as_float(self) -> Option<f64> {
        Some(self.ty()?.float_kind()?.decode(self.as_float_bits()?))
    }

    pub fn as_float_bits(self) -> Option<u128> {
        match self.kind() {
            AttrKind::Float { bits, .. } => Some(*bits),
            _ => None,
        }
    }
}
