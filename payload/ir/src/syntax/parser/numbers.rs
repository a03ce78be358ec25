//! Integer and float literals.

use num_bigint::BigInt;

use super::Parser;
use crate::types::{FloatKind, Signedness};
use crate::{Attr, Loc, Result, Type, bail, ensure};

/// No type is wide enough for more digits, and converting them would take long.
const MAX_DIGITS: usize = 1 << 16;

/// A literal whose type is not known yet.
#[derive(Clone, Copy)]
pub(super) struct Number<'a> {
    loc: Loc,
    negative: bool,
    /// Without a sign or `0x`.
    digits: &'a str,
    radix: u32,
    pub(super) is_float: bool,
}

impl<'a> Parser<'a> {
    pub fn at_number(&self) -> bool {
        self.byte(0).is_ascii_digit() || self.byte(0) == b'-' && self.byte(1) != b'>'
    }

    pub(super) fn number(&mut self) -> Result<Number<'a>> {
        let negative = self.at_number() && self.eat("-");
        let loc = self.loc();
        let is_digit = |byte: u8| byte.is_ascii_digit();
        let whole = self.run(0, is_digit);
        ensure!(whole > 0, loc, "expected a number");
        if self.rest().starts_with(b"0x") && self.byte(2).is_ascii_hexdigit() {
            let digits = &self.take(self.run(2, |byte| byte.is_ascii_hexdigit()))[2..];
            return Ok(Number { loc, negative, digits, radix: 16, is_float: false });
        }
        let mut length = whole;
        if self.byte(whole) == b'.' {
            length = self.run(whole + 1, is_digit);
            let exponent = length + 1 + usize::from(matches!(self.byte(length + 1), b'+' | b'-'));
            if matches!(self.byte(length), b'e' | b'E') && is_digit(self.byte(exponent)) {
                length = self.run(exponent, is_digit);
            }
        }
        Ok(Number { loc, negative, digits: self.take(length), radix: 10, is_float: length > whole })
    }

    /// Reads an integer that fits 64 signed bits.
    pub fn integer(&mut self) -> Result<i64> {
        ensure!(self.at_number(), self.loc(), "expected integer value");
        let number = self.number()?;
        ensure!(!number.is_float, number.loc, "expected integer value");
        match number.small().and_then(|value| value.try_into().ok()) {
            Some(value) => Ok(value),
            None => bail!(number.loc, "integer value too large"),
        }
    }

    /// Reads an integer that is not negative and fits `T`.
    pub fn unsigned<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let loc = self.loc();
        match u64::try_from(self.integer()?).ok().and_then(|value| value.try_into().ok()) {
            Some(value) => Ok(value),
            None => bail!(loc, "integer value is out of range"),
        }
    }

    /// Reads `[1, 2]`.
    pub fn ints(&mut self) -> Result<Vec<i64>> {
        self.list_in("[", "]", Parser::integer)
    }

    /// Reads a literal of the integer, index or float type `ty`.
    pub fn scalar(&mut self, ty: Type) -> Result<Attr> {
        match self.boolean(ty)? {
            Some(value) => Ok(Attr::int(value.into(), ty)),
            None => self.number()?.to_attr(ty),
        }
    }

    /// Reads `true` or `false`, if one is next.
    pub(super) fn boolean(&mut self, ty: Type) -> Result<Option<bool>> {
        let loc = self.loc();
        let value = if self.eat("true") { Some(true) } else { self.eat("false").then_some(false) };
        ensure!(value.is_none() || ty.width() == Some(1), loc, "expected i1 type for 'true' or 'false' values");
        Ok(value)
    }

    /// Reads an element of `array<element: …>`.
    pub fn array_int(&mut self, element: Type) -> Result<i64> {
        match self.boolean(element)? {
            Some(value) => Ok(value.into()),
            None => self.number()?.to_int(element).map(|value| if element.is_bool() { value & 1 } else { value }),
        }
    }
}

impl Number<'_> {
    fn small(self) -> Option<i128> {
        let magnitude = i128::from(u64::from_str_radix(self.digits, self.radix).ok()?);
        Some(if self.negative { -magnitude } else { magnitude })
    }

    /// Checks that a magnitude of `bits` bits, which may be a power of two, fits `ty`.
    fn check_range(self, bits: u64, power_of_two: bool, ty: Type) -> Result {
        ensure!(!self.is_float, self.loc, "floating point value not valid for specified type");
        let Some(width) = ty.storage_width().filter(|_| !ty.is_float()).map(u64::from) else {
            bail!(self.loc, "integer literal not valid for specified type");
        };
        ensure!(
            !(self.negative && ty.is_unsigned()),
            self.loc,
            "negative integer literal not valid for unsigned integer type"
        );
        let fits = match ty.signedness() {
            _ if self.negative => bits > 0 && bits < width + u64::from(power_of_two),
            Some(Signedness::Signed) | None => bits < width.max(1),
            _ => bits <= width,
        };
        ensure!(fits, self.loc, "integer constant out of range for attribute");
        Ok(())
    }

    /// The value for a type of at most 64 bits, sign-extended unless the type is unsigned.
    pub(super) fn to_int(self, ty: Type) -> Result<i64> {
        let magnitude = self.small().map_or(u128::MAX, i128::unsigned_abs);
        self.check_range((128 - magnitude.leading_zeros()).into(), magnitude.is_power_of_two(), ty)?;
        let value = if self.negative { (magnitude as i64).wrapping_neg() } else { magnitude as i64 };
        let spare = 64u32.saturating_sub(ty.storage_width().unwrap_or(64)).min(63);
        Ok(if ty.is_unsigned() { value } else { value << spare >> spare })
    }

    pub(super) fn to_float_bits(self, kind: FloatKind) -> Result<u128> {
        if let Some(magnitude) = self.is_float.then(|| self.digits.parse::<f64>().ok()).flatten() {
            return Ok(kind.encode(if self.negative { -magnitude } else { magnitude }));
        }
        ensure!(self.radix == 16, self.loc, "unexpected decimal integer literal for a floating point value");
        ensure!(!self.negative, self.loc, "hexadecimal float literal should not have a leading minus");
        match u128::from_str_radix(self.digits, 16) {
            Ok(bits) if 128 - bits.leading_zeros() <= kind.width() => Ok(bits),
            _ => bail!(self.loc, "hexadecimal float constant out of range for type"),
        }
    }

    pub(super) fn to_attr(self, ty: Type) -> Result<Attr> {
        if let Some(kind) = ty.float_kind() {
            return Ok(Attr::float_bits(self.to_float_bits(kind)?, ty));
        }
        if self.is_float || ty.width().is_none_or(|width| width <= 64) {
            return Ok(Attr::int(self.to_int(ty)?, ty));
        }
        ensure!(self.digits.len() <= MAX_DIGITS, self.loc, "an integer may have at most {MAX_DIGITS} digits");
        let magnitude = BigInt::parse_bytes(self.digits.as_bytes(), self.radix).unwrap_or_default();
        self.check_range(magnitude.bits(), magnitude.magnitude().count_ones() == 1, ty)?;
        Ok(Attr::big_int(if self.negative { -magnitude } else { magnitude }, ty))
    }
}
