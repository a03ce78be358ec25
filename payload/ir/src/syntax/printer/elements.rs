//! The elements of dense constants.

use super::Printer;
use crate::attributes::Dense;
use crate::{Attr, AttrKind};

/// Larger constants are written in hexadecimal.
const MAX_DECIMAL_ELEMENTS: usize = 100;
/// The size in bytes from which a constant is taken for weights.
const LARGE: usize = 1 << 18;

impl Printer {
    pub(super) fn elements(&mut self, attr: Attr, allow_hex: bool) {
        match attr.kind() {
            AttrKind::Dense(dense) => match dense.splat_value() {
                Some(value) => self.element(value),
                None if allow_hex && dense.len() > MAX_DECIMAL_ELEMENTS => self.hex(dense),
                None => self.nested_elements(dense.ty().shape(), dense.elements()),
            },
            AttrKind::DenseStrings { values, .. } if values.len() == 1 => self.element(values[0]),
            AttrKind::DenseStrings { ty, values } => self.nested_elements(ty.shape(), values.iter().copied()),
            _ => self.attr(attr),
        }
    }

    fn element(&mut self, element: Attr) {
        match (element.as_array(), element.as_int()) {
            (Some(parts), _) => {
                self.list_in("(", [parts[0]], ",", Printer::element);
                self.list_in("", [parts[1]], ")", Printer::element);
            }
            (_, Some(value)) if element.ty().and_then(|ty| ty.width()) == Some(1) => self.display(value != 0),
            _ => self.attr_in_full(element),
        }
    }

    fn nested_elements(&mut self, shape: &[i64], elements: impl Iterator<Item = Attr>) {
        let mut position = vec![0; shape.len()];
        let mut closed = shape.len();
        self.list(elements, |printer, element| {
            printer.buffer().extend(std::iter::repeat_n('[', closed));
            printer.element(element);
            let carries = |(index, size): &(&mut i64, &i64)| **index + 1 == **size;
            closed = position.iter_mut().zip(shape).rev().take_while(carries).map(|(index, _)| *index = 0).count();
            if let Some(index) = position.iter_mut().rev().nth(closed) {
                *index += 1;
            }
            printer.out.extend(std::iter::repeat_n(']', closed));
        });
    }

    fn hex(&mut self, dense: &Dense) {
        const DIGITS: &[u8; 16] = b"0123456789ABCDEF";
        let packed: Vec<u8>;
        let mut bytes = dense.bytes();
        if dense.ty().element().width() == Some(1) {
            packed = bytes.chunks(8).map(|bits| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit)).collect();
            bytes = &packed;
        }
        self.text("\"0x");
        if bytes.len() >= LARGE && self.out.capacity() - self.out.len() < 2 * bytes.len() {
            // Weights come in numbers. Room that stays untouched costs no memory, while each doubling leaves a copy.
            _ = self.out.try_reserve(self.out.len().max((32 * bytes.len()).min(1 << 30)));
        }
        let mut pairs = [[0; 2]; 2048];
        for chunk in bytes.chunks(pairs.len()) {
            for (pair, &byte) in pairs.iter_mut().zip(chunk) {
                *pair = [DIGITS[usize::from(byte >> 4)], DIGITS[usize::from(byte & 15)]];
            }
            self.out.push_str(str::from_utf8(pairs[..chunk.len()].as_flattened()).unwrap_or_default());
        }
        self.text("\"");
    }
}
