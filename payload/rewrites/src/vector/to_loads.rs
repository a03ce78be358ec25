//! Lowers transfers to loads and stores.

use handhold_dialects::vector::facts::Transfer;
use handhold_dialects::vector::*;
use handhold_ir::{OpId, Rewriter};

use super::build::BuildVector;
use super::transfers::{on_transfers_with_limit, unmasked};
use crate::Pattern;
use crate::edit::{replace, replace_with, when};

/// Makes each contiguous transfer of at most `most_dims` dimensions a plain or masked load or store.
pub fn patterns(most_dims: usize) -> [Pattern; 2] {
    on_transfers_with_limit("load-or-store-directly", to_load_or_store, most_dims)
}

fn to_load_or_store(rewriter: &mut Rewriter, op: OpId, most_dims: usize) -> Option<()> {
    let Transfer { base, indices, map, in_bounds, mask, vector_type } = unmasked(rewriter, op)?;
    let (buffer, skipped) = (rewriter.ty(base), map.dims().checked_sub(map.results().len())?);
    when(buffer.is_memref() && buffer.has_unit_inner_stride() && vector_type.rank() <= most_dims)?;
    when(map.results().iter().zip(skipped..).all(|(result, dim)| result.as_dim().is_none_or(|own| own == dim)))?;
    let is_broadcast = |dim: usize| map.results().get(dim).is_some_and(|result| result.as_dim().is_none());
    let sizes =
        dims(vector_type).into_iter().enumerate().map(|(dim, size)| if is_broadcast(dim) { UNIT } else { size });
    let ty = with_dims(sizes, vector_type.element());
    when(
        [ty, ty.element()].contains(&buffer.element())
            && !in_bounds.contains(&false)
            && (mask.is_none() || ty.rank() == 1),
    )?;
    let Some(read) = rewriter.cast::<TransferRead>(op) else {
        let value = TransferWrite(op).vector(rewriter);
        let store = match mask {
            Some(mask) => MaskedStore::build().base(base).indices(&indices).mask(mask).value(value).create(rewriter).0,
            None => Store::build().value(value).base(base).indices(&indices).create(rewriter).0,
        };
        return replace_with(rewriter, op, store);
    };
    let loaded = match mask {
        Some(mask) => {
            let padding = rewriter.broadcast(read.padding(rewriter), ty);
            MaskedLoad::build().base(base).indices(&indices).mask(mask).value(padding).create(rewriter).result(rewriter)
        }
        None => Load::build().base(base).indices(&indices).result(ty).create(rewriter).result(rewriter),
    };
    let result = if ty == vector_type { loaded } else { rewriter.broadcast(loaded, vector_type) };
    replace(rewriter, op, &[result])
}
