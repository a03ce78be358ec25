//! Moves a structured op into a tiled layout, and rearranges such a layout.

use handhold_dialects::common::Index;
use handhold_dialects::linalg::{Generic, Pack, Packing, Structured, Unpack};
use handhold_ir::affine::{AffineMap, is_permutation, permute};
use handhold_ir::{Attr, DYNAMIC, Result, Rewriter, ValueId, require};

use super::classify::contraction_dims;
use super::generalize::with_body_of;
use super::{generalize, interchange};
use crate::build::{Build, d, s};
use crate::fold::materialize;

/// An empty tensor that can hold `source` packed.
fn packed_destination(rewriter: &mut Rewriter, source: ValueId, packing: &Packing) -> ValueId {
    let ty = rewriter.ty(source);
    let size = |(dim, &size): (usize, &i64)| match size {
        DYNAMIC => rewriter.dim_op(source, dim).into(),
        size => Index::Static(size),
    };
    let mut outer: Vec<Index> = ty.shape().iter().enumerate().map(size).collect();
    for (&dim, &tile) in packing.tiled_dims.iter().zip(&packing.tiles) {
        outer[dim as usize] = rewriter.apply(s(0).ceil_div(s(1)), &[outer[dim as usize], tile]);
    }
    rewriter.empty_tensor(&[packing.to_outer_order(&outer), packing.tiles.clone()].concat(), ty.element())
}

/// Cuts each loop whose entry in `sizes` is not 0 into tiles, whose loops come last, and packs the operands to match.
pub fn pack(rewriter: &mut Rewriter, op: Structured, sizes: &[Index]) -> Result<Generic> {
    let (mut maps, mut iterators, mut operands) =
        (op.maps(rewriter), op.iterators(rewriter), rewriter.operands(op.0).to_vec());
    require!(
        sizes.len() == iterators.len(),
        rewriter,
        op,
        "needs one packed size for each of its {} loops",
        iterators.len()
    );
    require!(op.has_tensor_semantics(rewriter), rewriter, op, "can only be packed if it works on tensors");
    require!(
        op.index_ops(rewriter).is_empty(),
        rewriter,
        op,
        "cannot be packed, as its body reads the indices of its loops"
    );
    require!(
        sizes.iter().all(|size| size.constant(rewriter).is_none_or(|size| size >= 0)),
        rewriter,
        op,
        "cannot be packed by a negative size"
    );
    crate::shapes::check_sizes(rewriter, op.0, sizes)?;
    let grown = super::neutral_padding::grown_loops(rewriter, op, sizes, true);
    super::neutral_padding::check(rewriter, op, &grown, &[])?;
    let mut packings =
        vec![Packing { outer_order: Vec::new(), tiled_dims: Vec::new(), tiles: Vec::new() }; operands.len()];
    for (position, &size) in sizes.iter().enumerate().filter(|(_, size)| !size.is(rewriter, 0)) {
        iterators.push(iterators[position]);
        for (map, packing) in maps.iter_mut().zip(&mut packings) {
            let users = map.results().iter().filter(|result| result.uses_dim(position)).count();
            let dim = map.result_of_dim(position);
            require!(
                users == usize::from(dim.is_some()),
                rewriter,
                op,
                "cannot pack loop {position}, which indexes no dimension alone"
            );
            packing.tiled_dims.extend(dim.map(|dim| dim as i64));
            packing.tiles.extend(dim.map(|_| size));
            *map = AffineMap::new(
                iterators.len(),
                0,
                map.results().iter().copied().chain(dim.map(|_| d(iterators.len() - 1))),
            );
        }
    }
    rewriter.focus(op);
    for (operand, packing) in operands.iter_mut().zip(&packings).filter(|(_, packing)| !packing.tiles.is_empty()) {
        let (dest, ty) = (packed_destination(rewriter, *operand, packing), rewriter.ty(*operand));
        let is_exact = ty.has_static_shape()
            && packing.tiles.iter().all(|tile| tile.constant(rewriter).is_some())
            && !packing.needs_padding(rewriter, ty.shape(), rewriter.ty(dest).shape());
        let padding = Attr::zero(ty.element())
            .filter(|_| !is_exact)
            .and_then(|zero| materialize(rewriter, "linalg", zero, ty.element()));
        *operand = Pack::new(rewriter, *operand, dest, packing, padding).result(rewriter);
    }
    let (first_init, inits) = (op.inputs(rewriter).len(), op.inits(rewriter).to_vec());
    let generic = with_body_of(rewriter, op, &operands, &maps, &iterators);
    let unpack = |(number, (&init, packing)): (usize, (&ValueId, &Packing))| {
        let result = generic.results(rewriter)[number];
        if packing.tiles.is_empty() { result } else { Unpack::new(rewriter, result, init, packing).result(rewriter) }
    };
    let results: Vec<ValueId> = inits.iter().zip(&packings[first_init..]).enumerate().map(unpack).collect();
    rewriter.replace_op(op, &results);
    Ok(generic)
}

/// Packs the innermost matrix product in `op`. Each list is for its `m`, `n` and `k`: the tile size, or else a multiple
/// to round the whole loop up to, and its place among the three innermost loops.
pub fn pack_matmul(
    rewriter: &mut Rewriter,
    op: Structured,
    sizes: &[Index],
    multiples: &[i64],
    places: &[i64],
) -> Result<Generic> {
    let dims = contraction_dims(rewriter, op).unwrap_or_default();
    let (Some(&m), Some(&n), Some(&k)) = (dims.m.last(), dims.n.last(), dims.k.last()) else {
        return Err(rewriter.op_error(op, "holds no matrix product"));
    };
    rewriter.attempt(|rewriter| {
        let mut order: Vec<i64> = (0..op.loop_count(rewriter))
            .filter(|position| ![m, n, k].contains(position))
            .map(|position| position as i64)
            .collect();
        let (outer, mut packed) = (order.len(), vec![Index::ZERO; order.len() + 3]);
        order.resize(outer + 3, 0);
        places.iter().zip([m, n, k]).for_each(|(&place, position)| order[outer + place as usize] = position as i64);
        let generic = generalize(rewriter, op);
        interchange(rewriter, generic, &order)?;
        let extents = crate::tiling::loop_sizes(rewriter, Structured(generic.0));
        rewriter.focus(generic);
        for (which, position) in places.iter().map(|&place| outer + place as usize).enumerate() {
            packed[position] = match multiples.get(which).filter(|&&multiple| multiple != 0) {
                Some(&multiple) => rewriter.apply(d(0).ceil_div(multiple) * multiple, &[extents[position]]),
                None => sizes[which],
            };
        }
        pack(rewriter, Structured(generic.0), &packed)
    })
}

/// Permutes the outer and inner dimensions of the layout that `pack` makes for `op`, and that `unpack` reads after it.
/// An empty permutation changes nothing.
pub fn transpose_packing(
    rewriter: &mut Rewriter,
    (pack, op, unpack): (Pack, Structured, Option<Unpack>),
    outer: &[i64],
    inner: &[i64],
) -> Result<(Pack, Generic, Option<Unpack>)> {
    let (old, source, packed) = (Packing::of(rewriter, pack), pack.source(rewriter), pack.result(rewriter));
    let rank = rewriter.ty(source).rank();
    let complete =
        |order: &[i64], length: usize| if order.is_empty() { (0..length as i64).collect() } else { order.to_vec() };
    let (outer_order, inner_order) = (complete(outer, rank), complete(inner, old.tiles.len()));
    let fits = outer_order.len() == rank
        && inner_order.len() == old.tiles.len()
        && is_permutation(outer)
        && is_permutation(inner);
    require!(fits, rewriter, pack, "has other ranks than the permutations");
    let at = rewriter.uses(packed).next().filter(|at| at.op == op.0 && rewriter.has_one_use(packed));
    let Some(at) = at else { return Err(rewriter.op_error(pack, "must have the structured op as its only user")) };
    let result = rewriter.results(op.0).get(at.index().wrapping_sub(op.inputs(rewriter).len())).copied();
    let is_unpacked =
        |result| unpack.is_some_and(|unpack| unpack.source(rewriter) == result && rewriter.has_one_use(result));
    require!(
        result.map_or(unpack.is_none(), is_unpacked),
        rewriter,
        op,
        "must have the result of a transposed init read by the unpack alone"
    );
    let transposed = |old: Packing| Packing {
        outer_order: permute(&complete(&old.outer_order, rank), &outer_order),
        tiled_dims: permute(&old.tiled_dims, &inner_order),
        tiles: permute(&old.tiles, &inner_order),
    };
    rewriter.focus(pack);
    let packing = transposed(old);
    let (dest, padding) = (packed_destination(rewriter, source, &packing), pack.padding_value(rewriter));
    let new_pack = Pack::new(rewriter, source, dest, &packing, padding);
    let order: Vec<i64> =
        outer_order.iter().copied().chain(inner_order.iter().map(|position| rank as i64 + position)).collect();
    let (mut operands, mut maps, iterators) =
        (rewriter.operands(op.0).to_vec(), op.maps(rewriter), op.iterators(rewriter));
    operands[at.index()] = new_pack.result(rewriter);
    maps[at.index()] = maps[at.index()].with_results(permute(maps[at.index()].results(), &order));
    rewriter.focus(op);
    let generic = with_body_of(rewriter, op, &operands, &maps, &iterators);
    rewriter.replace_op_with(op, generic);
    let new_unpack = unpack.map(|unpack| {
        rewriter.focus(unpack);
        let (source, dest, packing) =
            (unpack.source(rewriter), unpack.dest(rewriter), transposed(Packing::of(rewriter, unpack)));
        let new = Unpack::new(rewriter, source, dest, &packing);
        rewriter.replace_op_with(unpack, new);
        new
    });
    rewriter.replace_op_with(pack, new_pack);
    Ok((new_pack, generic, new_unpack))
}
