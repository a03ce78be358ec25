//! Whether two values are known to be equal, or two slices to be apart.

use handhold_dialects::common::Slice;
use handhold_ir::{Ir, ValueId};

pub(crate) fn are_equal(ir: &Ir, a: ValueId, b: ValueId) -> bool {
    a == b || ir.constant(a).is_some_and(|constant| ir.constant(b) == Some(constant))
}

/// Whether in some dimension the two slices have constant ranges that do not meet.
pub(crate) fn are_disjoint(ir: &Ir, a: &Slice, b: &Slice) -> bool {
    let range = |slice: &Slice, dim: usize| {
        let [first, size, stride] =
            [&slice.offsets, &slice.sizes, &slice.strides].map(|list| list.get(dim)?.constant(ir).map(i128::from));
        Some((first?, first? + (size? - 1) * stride.filter(|&stride| stride > 0)?))
    };
    (0..a.offsets.len()).any(|dim| range(a, dim).zip(range(b, dim)).is_some_and(|(a, b)| a.1 < b.0 || b.1 < a.0))
}
