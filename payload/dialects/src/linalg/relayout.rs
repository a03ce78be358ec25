//! `linalg.pack` and `linalg.unpack`, which move a tensor into and out of a tiled layout.

use handhold_ir::affine::{BinaryOp, invert_permutation, is_permutation, permute};
use handhold_ir::attributes::codec::DenseI64;
use handhold_ir::interfaces::{DestinationStyle, Speculation};
use handhold_ir::syntax::ResultNames;
use handhold_ir::{
    ANY, Attr, DYNAMIC, INDEX, Ir, OpId, OpState, Result, Rewriter, Traits, Type, ValueId, ops, require,
};

use crate::common::rules::RANKED_TENSOR;
use crate::common::{Index, verify_mixed_list};

ops! {
    Pack = "linalg.pack" {
        source: operand(RANKED_TENSOR),
        dest: operand(RANKED_TENSOR),
        padding_value: optional_operand(ANY),
        outer_dims_perm: implied_attr(DenseI64, &[]),
        inner_dims_pos: attr(DenseI64),
        inner_tiles: operands(INDEX),
        static_inner_tiles: attr(DenseI64),
        result: result(RANKED_TENSOR.same_as("dest")),
    } [.traits(Traits::NO_EFFECTS).with(&DestinationStyle("dest")).with(&ResultNames::Fields(&["pack"]))
        .format(" $source {?padding_value($padding_value : type($padding_value))?} \
            {?outer_dims_perm = $outer_dims_perm?} \
            inner_dims_pos = $inner_dims_pos inner_tiles = mixed($inner_tiles, $static_inner_tiles) \
            into $dest attrs : type($source) -> type($dest)")
        .with(&Speculation(|ir, op|
            Pack(op).padding_value(ir).is_some() || has_static_tiles(ir, op, Pack(op).dest(ir))))
        .verify(|ir, op| Pack(op).verify(ir))]

    Unpack = "linalg.unpack" {
        source: operand(RANKED_TENSOR),
        dest: operand(RANKED_TENSOR),
        outer_dims_perm: implied_attr(DenseI64, &[]),
        inner_dims_pos: attr(DenseI64),
        inner_tiles: operands(INDEX),
        static_inner_tiles: attr(DenseI64),
        result: result(RANKED_TENSOR.same_as("dest")),
    } [.traits(Traits::NO_EFFECTS).with(&DestinationStyle("dest")).with(&ResultNames::Fields(&["unpack"]))
        .format(" $source {?outer_dims_perm = $outer_dims_perm?} inner_dims_pos = $inner_dims_pos \
            inner_tiles = mixed($inner_tiles, $static_inner_tiles) into $dest attrs : type($source) -> type($dest)")
        .with(&Speculation(|ir, op| has_static_tiles(ir, op, Unpack(op).source(ir))))
        .verify(|ir, op| verify_packing(ir, op, ir.ty(Unpack(op).dest(ir)), ir.ty(Unpack(op).source(ir))))]
}

/// A tiled layout. A packed tensor has the plain one's dimensions, counted in tiles and permuted, then those of a tile.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Packing {
    /// Empty for the identity.
    pub outer_order: Vec<i64>,
    /// The plain dimension of each dimension of a tile.
    pub tiled_dims: Vec<i64>,
    pub tiles: Vec<Index>,
}

fn list(ir: &Ir, op: OpId, key: &str) -> &'static [i64] {
    ir.attr(op, key).and_then(Attr::as_int_array).unwrap_or_default()
}

impl Packing {
    pub fn of(ir: &Ir, op: impl Into<OpId>) -> Packing {
        let op = op.into();
        let tiles = Index::join(list(ir, op, "static_inner_tiles"), ir.field_values(op, "inner_tiles"));
        Packing {
            outer_order: list(ir, op, "outer_dims_perm").into(),
            tiled_dims: list(ir, op, "inner_dims_pos").into(),
            tiles,
        }
    }

    /// Fills in the fields of an op under construction.
    pub fn store(&self, state: &mut OpState) {
        if let Some(field) = state.def.field_index("inner_tiles") {
            state.set_operands(field, &Index::values(&self.tiles));
        }
        state.set_attr("static_inner_tiles", Some(Attr::i64_array(&Index::statics(&self.tiles))));
        state.set_attr("inner_dims_pos", Some(Attr::i64_array(&self.tiled_dims)));
        state.set_attr("outer_dims_perm", (!self.outer_order.is_empty()).then(|| Attr::i64_array(&self.outer_order)));
    }

    /// The tile size of the plain dimension `dim`, if it is tiled.
    pub fn tile_of(&self, dim: usize) -> Option<Index> {
        self.tiled_dims.iter().position(|&tiled| tiled == dim as i64).map(|position| self.tiles[position])
    }

    /// One item for each plain dimension, put in the order of the packed tensor.
    pub fn to_outer_order<T: Clone>(&self, items: &[T]) -> Vec<T> {
        if self.outer_order.is_empty() { items.to_vec() } else { permute(items, &self.outer_order) }
    }

    /// The reverse of [`Packing::to_outer_order`].
    pub fn to_plain_order<T: Clone>(&self, items: &[T]) -> Vec<T> {
        if self.outer_order.is_empty() {
            items.to_vec()
        } else {
            permute(items, &invert_permutation(&self.outer_order))
        }
    }

    pub fn packed_shape(&self, plain: &[i64]) -> Vec<i64> {
        let tile_count = |(dim, &size): (usize, &i64)| match self.tile_of(dim) {
            Some(Index::Static(tile)) if size != DYNAMIC => BinaryOp::CeilDiv.evaluate(size, tile).unwrap_or(DYNAMIC),
            Some(_) => DYNAMIC,
            None => size,
        };
        let outer: Vec<i64> = plain.iter().enumerate().map(tile_count).collect();
        [self.to_outer_order(&outer), Index::statics(&self.tiles)].concat()
    }

    /// Whether some static size of `plain` is known to leave a partial tile in `packed`.
    pub fn needs_padding(&self, ir: &Ir, plain: &[i64], packed: &[i64]) -> bool {
        let counts = self.to_plain_order(&packed[..plain.len()]);
        self.tiled_dims.iter().zip(&self.tiles).any(|(&dim, tile)| {
            let (size, divisor) = (plain[dim as usize], tile.constant(ir).unwrap_or(counts[dim as usize]));
            size != DYNAMIC && divisor != DYNAMIC && size.checked_rem(divisor).is_some_and(|rest| rest != 0)
        })
    }

    /// Whether packing to `packed` only adds unit dimensions and padding.
    pub fn only_pads(&self, packed: &[i64]) -> bool {
        let (outer, count) = (packed.len() - self.tiles.len(), self.tiles.len() as i64);
        self.tiled_dims.iter().copied().eq(0..count) && packed[..outer].iter().all(|&size| size == 1)
    }
}

fn has_static_tiles(ir: &Ir, op: OpId, packed: ValueId) -> bool {
    let (tiles, shape) = (Packing::of(ir, op).tiles, ir.ty(packed).shape());
    tiles.iter().all(|tile| tile.constant(ir).is_some()) && !shape[shape.len() - tiles.len()..].contains(&DYNAMIC)
}

fn verify_packing(ir: &Ir, op: OpId, plain: Type, packed: Type) -> Result {
    let (packing, rank) = (Packing::of(ir, op), plain.rank());
    let Packing { outer_order, tiled_dims, tiles } = &packing;
    verify_mixed_list(
        ir,
        op,
        "tile",
        tiled_dims.len(),
        list(ir, op, "static_inner_tiles"),
        ir.field_values(op, "inner_tiles"),
    )?;
    let is_positive = |tile: &Index| !tile.is(ir, 0) && tile.as_static().is_none_or(|size| size > 0);
    require!(tiles.iter().all(is_positive), ir, op, "invalid tile factor: it must be positive");
    let is_fresh =
        |(position, dim): (usize, &i64)| (0..rank as i64).contains(dim) && !tiled_dims[..position].contains(dim);
    require!(tiled_dims.iter().enumerate().all(is_fresh), ir, op, "invalid inner_dims_pos vector");
    let is_order = outer_order.is_empty() || (outer_order.len() == rank && is_permutation(outer_order));
    require!(is_order, ir, op, "outer_dims_perm must be a permutation or empty");
    require!(packed.rank() == rank + tiles.len(), ir, op, "packed rank != (unpacked rank + num tiling factors)");
    let agrees = |(tile, &size): (&Index, &i64)| tile.as_static().unwrap_or(DYNAMIC) == size;
    let fits = tiles.iter().zip(&packed.shape()[rank..]).all(agrees);
    require!(fits, ir, op, "mismatch in inner tile sizes specified and shaped of tiled dimension in the packed type");
    let expected = packed.with_shape(&packing.packed_shape(plain.shape()));
    require!(
        expected.shape_is_compatible(packed),
        ir,
        op,
        "expected '{expected}' for the packed domain value, got '{packed}'"
    );
    Ok(())
}

impl Pack {
    pub fn new(
        rewriter: &mut Rewriter,
        source: ValueId,
        dest: ValueId,
        packing: &Packing,
        padding: Option<ValueId>,
    ) -> Pack {
        let mut builder = Pack::build().source(source).dest(dest).padding_value(padding);
        packing.store(&mut builder.0);
        builder.create(rewriter)
    }

    fn verify(self, ir: &Ir) -> Result {
        let (plain, packed) = (ir.ty(self.source(ir)), ir.ty(self.dest(ir)));
        verify_packing(ir, self.0, plain, packed)?;
        match self.padding_value(ir).map(|value| ir.ty(value)) {
            Some(ty) => require!(
                ty == plain.element(),
                ir,
                self,
                "expected padding_value has '{}' but got: '{ty}'",
                plain.element()
            ),
            None => {
                let is_partial = Packing::of(ir, self).needs_padding(ir, plain.shape(), packed.shape());
                require!(!is_partial, ir, self, "only full tiles are supported when padding_value is not set");
            }
        }
        Ok(())
    }
}

impl Unpack {
    pub fn new(rewriter: &mut Rewriter, source: ValueId, dest: ValueId, packing: &Packing) -> Unpack {
        let mut builder = Unpack::build().source(source).dest(dest);
        packing.store(&mut builder.0);
        builder.create(rewriter)
    }
}
