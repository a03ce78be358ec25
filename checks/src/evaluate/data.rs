//! What values hold: scalars, arrays (tensors and vectors), and views of buffers.

use std::sync::Arc;

use handhold_ir::{DYNAMIC, Type};

use super::{Eval, Machine, fault, unsupported};

/// Every dynamic size of every input, so that sizes which must agree do. It divides by no usual tile size.
const DYNAMIC_SIZE: i64 = 7;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Scalar {
    /// Sign-extended from its type's width.
    Int(i64),
    Float(f64),
    /// Uninitialized or poison. A rewrite may put anything in its place.
    Undefined,
}

/// A tensor or a vector.
#[derive(Clone, PartialEq, Debug)]
pub struct Array {
    pub shape: Vec<i64>,
    /// In row-major order.
    pub elements: Vec<Scalar>,
}

/// Elements of a buffer, at an offset and with strides.
#[derive(Clone, Debug)]
pub struct View {
    pub(super) buffer: usize,
    pub(super) offset: i64,
    pub(super) sizes: Vec<i64>,
    pub(super) strides: Vec<i64>,
}

/// What one value holds.
#[derive(Clone, Debug)]
pub enum Datum {
    Scalar(Scalar),
    Array(Arc<Array>),
    Buffer(Arc<View>),
}

/// A buffer that was freed has no elements.
pub(super) type Memory = Vec<Vec<Scalar>>;

impl Scalar {
    pub(super) fn int(self) -> Eval<i64> {
        if let Scalar::Int(value) = self { Ok(value) } else { fault("an index or a condition is undefined") }
    }
}

impl std::fmt::Display for Scalar {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Scalar::Int(value) => value.fmt(out),
            Scalar::Float(value) => value.fmt(out),
            Scalar::Undefined => out.write_str("an undefined value"),
        }
    }
}

impl From<i64> for Datum {
    fn from(value: i64) -> Datum {
        Datum::Scalar(Scalar::Int(value))
    }
}

impl From<Scalar> for Datum {
    fn from(scalar: Scalar) -> Datum {
        Datum::Scalar(scalar)
    }
}

impl From<Array> for Datum {
    fn from(array: Array) -> Datum {
        Datum::Array(Arc::new(array))
    }
}

impl From<View> for Datum {
    fn from(view: View) -> Datum {
        Datum::Buffer(Arc::new(view))
    }
}

impl Datum {
    pub(super) fn scalar(&self) -> Eval<Scalar> {
        if let Datum::Scalar(scalar) = self { Ok(*scalar) } else { unsupported("it has arrays of arrays") }
    }

    /// Empty for a scalar.
    pub fn shape(&self) -> &[i64] {
        match self {
            Datum::Scalar(_) => &[],
            Datum::Array(array) => &array.shape,
            Datum::Buffer(view) => &view.sizes,
        }
    }

    pub(super) fn holds(&self, index: &[i64]) -> bool {
        index.len() == self.shape().len() && index.iter().zip(self.shape()).all(|(at, &size)| (0..size).contains(at))
    }

    fn position(&self, index: &[i64]) -> Eval<usize> {
        match self {
            _ if !self.holds(index) => fault(format!("the index {index:?} is outside the shape {:?}", self.shape())),
            Datum::Buffer(view) => Ok(view.offset.wrapping_add(dot(index, &view.strides)) as usize),
            _ => Ok(index.iter().zip(self.shape()).fold(0, |flat, (&at, &size)| flat * size + at) as usize),
        }
    }
}

pub(super) fn dot(left: &[i64], right: &[i64]) -> i64 {
    left.iter().zip(right).fold(0, |sum, (&left, &right)| sum.wrapping_add(left.wrapping_mul(right)))
}

/// The index that has position `flat` in row-major order.
pub(super) fn unflatten(mut flat: i64, shape: &[i64]) -> Vec<i64> {
    let mut index = vec![0; shape.len()];
    for (at, &size) in index.iter_mut().zip(shape).rev().filter(|(_, size)| **size > 0) {
        (*at, flat) = (flat.rem_euclid(size), flat.div_euclid(size));
    }
    index
}

impl Machine<'_> {
    /// Every index of `shape`, in row-major order.
    pub(super) fn points(&mut self, shape: &[i64]) -> Eval<impl Iterator<Item = Vec<i64>> + use<>> {
        if shape.iter().any(|&size| size < 0) {
            return fault(format!("the shape {shape:?} has a negative size"));
        }
        let (count, shape) = (shape.iter().fold(1i64, |count, &size| count.saturating_mul(size)), shape.to_vec());
        self.spend(count as usize)?;
        Ok((0..count).map(move |flat| unflatten(flat, &shape)))
    }

    /// The array of this shape that has `element` at each index.
    pub fn tabulate(
        &mut self,
        shape: &[i64],
        mut element: impl FnMut(&mut Self, &[i64]) -> Eval<Scalar>,
    ) -> Eval<Datum> {
        let elements = self.points(shape)?.map(|index| element(self, &index)).collect::<Eval<_>>()?;
        Ok(Array { shape: shape.to_vec(), elements }.into())
    }

    /// As [`Machine::tabulate`], but a scalar if `ty` is one.
    pub(super) fn of_type(
        &mut self,
        ty: Type,
        shape: &[i64],
        mut element: impl FnMut(&mut Self, &[i64]) -> Eval<Scalar>,
    ) -> Eval<Datum> {
        if ty.is_shaped() { self.tabulate(shape, element) } else { element(self, &[]).map(Datum::Scalar) }
    }

    /// A scalar is the same at every index.
    pub fn read(&self, from: &Datum, index: &[i64]) -> Eval<Scalar> {
        let element = match from {
            Datum::Scalar(scalar) => Some(scalar),
            Datum::Array(array) => array.elements.get(from.position(index)?),
            Datum::Buffer(view) => self.memory[view.buffer].get(from.position(index)?),
        };
        element.copied().map_or_else(|| fault("it reads outside a live buffer"), Ok)
    }

    /// An array is copied first if anything else holds it; a buffer is changed for all.
    pub fn write(&mut self, to: &mut Datum, index: &[i64], value: Scalar) -> Eval<()> {
        let position = to.position(index)?;
        let element = match to {
            Datum::Scalar(scalar) => Some(scalar),
            Datum::Array(array) => {
                self.spend(if Arc::strong_count(array) > 1 { array.elements.len() / 16 } else { 0 })?;
                Arc::make_mut(array).elements.get_mut(position)
            }
            Datum::Buffer(view) => self.memory[view.buffer].get_mut(position),
        };
        *element.map_or_else(|| fault("it writes outside a live buffer"), Ok)? = value;
        Ok(())
    }

    pub(super) fn contents(&mut self, datum: &Datum) -> Eval<Array> {
        let elements = self.points(datum.shape())?.map(|index| self.read(datum, &index)).collect::<Eval<_>>()?;
        Ok(Array { shape: datum.shape().to_vec(), elements })
    }

    /// The same elements in the same order, as an array of another shape.
    pub(super) fn reshaped(&mut self, datum: &Datum, shape: &[i64]) -> Eval<Datum> {
        let elements = self.contents(datum)?.elements;
        if self.points(shape)?.count() != elements.len() {
            return fault(format!("it reshapes {:?} to {shape:?}", datum.shape()));
        }
        Ok(Array { shape: shape.to_vec(), elements }.into())
    }

    /// An uninitialized tensor, vector or buffer of type `ty`.
    pub(super) fn allocate(&mut self, ty: Type, shape: &[i64]) -> Eval<Datum> {
        if !ty.is_ranked() || ty.is_scalable() || !ty.element().is_scalar() {
            return unsupported(format_args!("it has the type '{ty}'"));
        }
        if !ty.is_memref() {
            return self.tabulate(shape, |_, _| Ok(Scalar::Undefined));
        }
        let Some((stated, offset)) = ty.strides_and_offset() else {
            return unsupported(format_args!("it has the layout of '{ty}'"));
        };
        let extents: Vec<i64> = shape.iter().map(|&size| size.max(1)).collect();
        let strides = if stated.contains(&DYNAMIC) { Type::row_major_strides(&extents) } else { stated };
        let (offset, last) = (offset.max(0), dot(&extents.iter().map(|size| size - 1).collect::<Vec<_>>(), &strides));
        let length = self.points(&[offset.saturating_add(last).saturating_add(1)])?.count();
        self.memory.push(vec![Scalar::Undefined; length]);
        Ok(View { buffer: self.memory.len() - 1, offset, sizes: shape.to_vec(), strides }.into())
    }

    /// Gives `to` with the elements of `from`.
    pub(super) fn copied(&mut self, from: &Datum, mut to: Datum) -> Eval<Datum> {
        if from.shape() != to.shape() {
            return fault(format!("it copies {:?} to {:?}", from.shape(), to.shape()));
        }
        let elements = self.contents(from)?.elements;
        self.points(from.shape())?
            .zip(elements)
            .try_for_each(|(index, element)| self.write(&mut to, &index, element))?;
        Ok(to)
    }

    /// Floats are small multiples of a quarter, so that most sums are exact in any order.
    pub(super) fn seeded(&mut self, ty: Type, seed: u64) -> Eval<Datum> {
        let (mut random, element) = (fastrand::Rng::with_seed(seed), ty.element());
        let mut draw = || match element.is_float() {
            true => Scalar::Float(f64::from(random.i8(-8..=8)) / 4.0),
            false => super::scalars::int(random.i64(if element.is_index() { 1..5 } else { 1..8 }), element),
        };
        if !ty.is_shaped() {
            return if ty.is_scalar() {
                Ok(Datum::Scalar(draw()))
            } else {
                unsupported(format_args!("it takes a '{ty}'"))
            };
        }
        let shape: Vec<i64> =
            ty.shape().iter().map(|&size| if size == DYNAMIC { DYNAMIC_SIZE } else { size }).collect();
        let mut datum = self.allocate(ty, &shape)?;
        self.points(&shape)?.try_for_each(|index| self.write(&mut datum, &index, draw()))?;
        Ok(datum)
    }
}
