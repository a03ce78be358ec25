//! The tiles of `tensor.pad`: a pad of a slice, or nothing but padding.

use handhold_dialects::arith::{CmpI, IntPredicate};
use handhold_dialects::common::{Index, Slice};
use handhold_dialects::linalg::IteratorType;
use handhold_dialects::scf::{If, Yield};
use handhold_dialects::tensor::Pad;
use handhold_ir::{Ir, Mapping, OpId, Point, Result, Rewriter, Type, ValueId};

use super::{Tileable, Tiled};
use crate::arithmetic::arith;
use crate::build::{Build, d};
use crate::shapes::reify;
use crate::tensor::{generate_filled, new_pad};

pub(super) struct PadTiling;

/// What a tile takes from the source, and adds around it.
#[derive(Default)]
struct Parts {
    offsets: Vec<Index>,
    sizes: Vec<Index>,
    low: Vec<Index>,
    high: Vec<Index>,
    /// Whether the tile is known to miss the source.
    is_outside: bool,
    /// Whether it does so at run time.
    misses: Option<ValueId>,
}

impl Parts {
    fn add_dim(&mut self, rewriter: &mut Rewriter, pad: Pad, offset: Index, length: Index) {
        let dim = self.offsets.len();
        let (low, high) = (pad.low_padding(rewriter)[dim], pad.high_padding(rewriter)[dim]);
        let (has_low, has_high) = (!low.is(rewriter, 0), !high.is(rewriter, 0));
        if !has_low && !has_high {
            return self.push([offset, length, low, high]);
        }
        let minus = |rewriter: &mut Rewriter, a, b| rewriter.apply(d(0) - d(1), &[a, b]);
        let (both, extent) = ([d(0), d(1)], rewriter.dim(pad.source(rewriter), dim));
        let (mut new_low, mut start) = (Index::ZERO, offset);
        if has_low {
            let ahead = minus(rewriter, low, offset);
            new_low = rewriter.max(&both, &[Index::ZERO, ahead]);
            let past = minus(rewriter, offset, low);
            start = rewriter.max(&both, &[past, Index::ZERO]);
        }
        let start = rewriter.min(&both, &[start, extent]);
        let limits = [minus(rewriter, extent, start), minus(rewriter, length, new_low)];
        let mut size = rewriter.min(&both, &limits);
        if has_low {
            size = rewriter.max(&both, &[size, Index::ZERO]);
        }
        self.is_outside |= size.is(rewriter, 0);
        if !self.is_outside {
            let (size, zero) = (rewriter.index_value(size), rewriter.index_value(0));
            let is_empty =
                CmpI::build().predicate(IntPredicate::Eq).lhs(size).rhs(zero).create(rewriter).result(rewriter);
            let either = |earlier| arith!(rewriter, OrI(is_empty, earlier));
            self.misses = Some(self.misses.map_or(is_empty, either));
        }
        let rest = has_high.then(|| minus(rewriter, length, size));
        let new_high = rest.map_or(Index::ZERO, |rest| minus(rewriter, rest, new_low));
        self.push([start, size, new_low, new_high]);
    }

    fn push(&mut self, entries: [Index; 4]) {
        let lists = [&mut self.offsets, &mut self.sizes, &mut self.low, &mut self.high];
        lists.into_iter().zip(entries).for_each(|(list, entry)| list.push(entry));
    }

    fn pad_of_slice(&self, rewriter: &mut Rewriter, pad: Pad, ty: Type) -> Tiled {
        let source = rewriter.slice(pad.source(rewriter), &Slice::new(self.offsets.clone(), self.sizes.clone()));
        let new = new_pad(rewriter, source, [&self.low, &self.high], None, pad.nofold(rewriter));
        crate::build::copy_discardable_attrs(rewriter, pad.0, new.0);
        let regions = (rewriter.regions(pad.0)[0], rewriter.regions(new.0)[0]);
        rewriter.clone_region_into(regions.0, regions.1, &mut Mapping::default());
        Tiled { values: vec![rewriter.cast_tensor(new.result(rewriter), ty)], ..Tiled::of(rewriter, new.0, &[source]) }
    }
}

impl Tileable for PadTiling {
    fn iterators(&self, ir: &Ir, op: OpId) -> Vec<IteratorType> {
        vec![IteratorType::Parallel; Pad(op).static_low(ir).len()]
    }

    fn domain(&self, rewriter: &mut Rewriter, op: OpId) -> Vec<Index> {
        reify(rewriter, Pad(op).result(rewriter)).unwrap_or_default()
    }

    fn tile(&self, rewriter: &mut Rewriter, op: OpId, tile: &Slice) -> Result<Tiled> {
        let pad = Pad(op);
        let padding = pad
            .constant_padding(rewriter)
            .ok_or_else(|| rewriter.op_error(op, "cannot be tiled: its padding is not constant"))?;
        let mut parts = Parts::default();
        tile.offsets.iter().zip(&tile.sizes).for_each(|(&offset, &size)| parts.add_dim(rewriter, pad, offset, size));
        let ty = Type::tensor(&tile.shape(), rewriter.ty(padding));
        let only_padding = |rewriter: &mut Rewriter| {
            let inner = rewriter.defining_op(padding).filter(|&constant| rewriter.encloses(op, constant));
            let copy = inner.map(|constant| rewriter.clone_op(constant, &mut Mapping::default()));
            generate_filled(rewriter, &tile.sizes, copy.map_or(padding, |copy| rewriter.results(copy)[0]))
        };
        if parts.is_outside {
            let generate = only_padding(rewriter);
            return Ok(Tiled::of(rewriter, generate.0, &[]));
        }
        let Some(misses) = parts.misses else { return Ok(parts.pad_of_slice(rewriter, pad, ty)) };
        let guard = If::build().condition(misses).results(&[ty]).create(rewriter);
        let [outside, inside] = [0, 1].map(|region| rewriter.add_block(rewriter.regions(guard.0)[region], &[]));
        rewriter.at(Point::End(outside), |rewriter| {
            let filled = only_padding(rewriter).result(rewriter);
            Yield::build().values(&[filled]).create(rewriter)
        });
        let tiled = rewriter.at(Point::End(inside), |rewriter| parts.pad_of_slice(rewriter, pad, ty));
        rewriter.at(Point::End(inside), |rewriter| Yield::build().values(&tiled.values).create(rewriter));
        Ok(Tiled { values: guard.results(rewriter).to_vec(), ..tiled })
    }
}
